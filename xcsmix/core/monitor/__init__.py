"""Finding things out about the stream. Only this folder writes `findings`; other parts respond.

With each row, `order` looks at the step from the last, `runs` at neighbouring errors, `copies` for
an earlier twin, `rarity` and `tails` at the largest errors, and `change` at a rise in the loss.
Now and then `review` asks what the stored rows' order means: `sorting`, `idleness` and `series`.
"""
