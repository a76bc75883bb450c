"""Conditions: which inputs a rule matches, and how evolution changes that.

A condition has an interval for each numeric feature (`box`) and a set for each symbolic one
(`symbols`); a ternary condition is the case of two symbols. It may also have another `shape`
inside its box. A missing value lies in no bounded interval. It is the last symbol of every set,
so the set of a numeric feature can say that it is missing, or that it is not.
"""
