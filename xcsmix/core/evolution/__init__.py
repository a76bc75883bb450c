"""New rules: covering, selection, the genetic algorithms and subsumption."""
