"""Private: the compiled engine. It knows numbers only: no file, name or label.

Start reading at `supervised.step`, which is one turn of match, mix, update and evolve.
"""
