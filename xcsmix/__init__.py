"""Streaming XCS and XCSF learning classifier systems with swappable mixing models."""
