"""Private: the xcsmix command. Each subcommand's module has `add_arguments` and `run`."""

from xcsmix.cli.entry import main

__all__ = ["main"]
