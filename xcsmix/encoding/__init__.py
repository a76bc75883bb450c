"""Private: users' rows, targets and spaces as the floats that an engine takes."""
