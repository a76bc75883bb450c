"""Lets `python -m xcsmix` run the command."""

import sys

from xcsmix.cli import main

if __name__ == "__main__":
    sys.exit(main())
