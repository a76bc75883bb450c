"""Private: the compiled engine. It knows numbers only: no file, name or label.

Start reading at `xcs.step`, which is the textbook. `adaptive.step` is that of the defaults.
"""
