"""Parts that the core calls by address, and that are compiled by themselves."""
