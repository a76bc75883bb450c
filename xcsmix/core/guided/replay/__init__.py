"""Fitting a rule to the window's rows in one go."""
