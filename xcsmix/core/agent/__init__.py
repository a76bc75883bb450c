"""XCS: Q-learning over action sets. Start at `step`."""
