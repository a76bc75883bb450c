"""What stands between the rules' mixed prediction and the answer.

The rules hold what lasts. These parts correct their mix by its own errors: `effects` and
`random_slopes` for many categories, `additive` for fine detail along a number, `fourier` for very
smooth targets, `bias` for rare large ones, `calibration` for class probabilities, `blend` for the
present, and `noise` for the spread. `forecast` applies them in that order. Each changes nothing
until the errors call for it. On the way back, `outliers` and `sampling` decide what the rules are
given.
"""
