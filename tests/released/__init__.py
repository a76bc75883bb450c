"""What each format version wrote: files, pickles and rules JSON, with their answers.

Never rewrite a released folder. A new version adds its own, with `python -m tests.released.write`.
"""
