"""Local models: what a rule predicts inside its condition, and how it learns that.

The `frame` turns an input into terms φ. The prediction is w'φ for each output, and `rls` or
`delta_rule` updates w row by row.
"""
