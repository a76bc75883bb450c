"""The defaults: the textbook's step with every addition. Start at `step`."""
