"""Finding things out about the stream. Only this folder writes `findings`; other parts respond.

`order` looks at the steps from row to row, `runs` at neighbouring errors, `series` at each
category's own past, `tails` at the largest errors and `change` at a lasting rise in the loss. The
step calls them through `watching`.
"""
