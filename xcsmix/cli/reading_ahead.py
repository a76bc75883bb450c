"""Reading a table before the run does, which only a file allows."""

import argparse
import os
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

from xcsmix.tables.options import ReadOptions
from xcsmix.tables.table import Table, open_table


def is_file(args: argparse.Namespace) -> bool:
    return args.file != "-" and os.path.isfile(args.file)


def open_quietly(
    args: argparse.Namespace, source: dict[str, Any], options: ReadOptions
) -> AbstractContextManager[Table]:
    """The run will tell of its notices."""
    return open_table(args.file, **source, options=replace(options, notify=lambda _: None))
