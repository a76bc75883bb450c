"""Exports, contributions, sets, events and monotone rules. Each module is a benchmark."""
