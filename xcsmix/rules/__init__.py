"""Private: rules in the user's terms, as objects, text and JSON."""
