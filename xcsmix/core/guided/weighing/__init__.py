"""What the defaults add to the mixer's weights."""
