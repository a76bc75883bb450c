"""Private: reading tables from files and pipes."""
