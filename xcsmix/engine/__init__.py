"""Private: the engines, which own a model's state. They take floats, and know no name or file."""
