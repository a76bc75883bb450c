"""Private: the parameters that users may set, the presets, and their checks."""
