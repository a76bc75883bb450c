"""XCSF: learning a target from each row. Start at `step`."""
