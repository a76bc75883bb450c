"""The arrays and records of a model, and random numbers."""
