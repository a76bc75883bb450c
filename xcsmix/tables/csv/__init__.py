"""Delimited text: its lines, its header and its records."""
