"""What stands between the rules' mixed prediction and the answer.

The rules hold what lasts. These modules correct their mix by its own errors: `effects` for many
categories, `tails` for rare large targets, `sharpness` for class probabilities, and `tracking` for
the present. `adjust` calls them in that order. Each changes nothing until the errors call for it.
"""
