"""Keeping what is known of regions that the inputs have left."""
