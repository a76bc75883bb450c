"""Rules that read only a few of many features."""
