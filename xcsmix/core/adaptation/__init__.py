"""What stands between the rules' mixed prediction and the answer.

The rules hold what lasts. These modules correct their mix by its own errors: `effects` for many
categories, `profiles` for fine detail along a number, `waves` for very smooth targets, `tails` for
rare large ones, `sharpness` for class probabilities, and `tracking` for the present. `adjust`
applies them in that order. Each changes nothing until the errors call for it.
"""
