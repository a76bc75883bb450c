"""Private: tables and model files."""
