"""Private: scoring predictors, the baselines that they must beat, and what flatters a score."""
