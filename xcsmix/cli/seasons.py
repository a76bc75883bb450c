"""In under a year the day of the year only repeats the date, and misleads at New Year."""

import argparse
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from xcsmix.cli.console import say
from xcsmix.cli.reading_ahead import is_file, open_quietly
from xcsmix.tables.batch import Batch
from xcsmix.tables.calendar import part_name
from xcsmix.tables.options import ReadOptions, TableError
from xcsmix.tables.schema import Schema

_PART = "day_of_year"
_YEAR_SECONDS = 365 * 86_400


def drop_lone_seasons(schema: Schema, batches: Iterable[Batch]) -> None:
    """Take that part from each date whose rows span less. Read no further than it takes."""
    spans = {column.name: np.empty(0) for column in schema.features if _PART in column.parts}
    for batch in batches:
        for name, ends in list(spans.items()):
            moments = np.r_[ends, batch.features[name]]
            spans[name] = np.array([np.fmin.reduce(moments), np.fmax.reduce(moments)])
            if np.ptp(spans[name]) >= _YEAR_SECONDS:
                del spans[name]
        if not spans:
            return
    for column in (column for column in schema.features if column.name in spans):
        column.parts.remove(_PART)
        say(f"leaving out {part_name(_PART, column.name)}, since the rows span less than a year")


def look_ahead_for_seasons(args: argparse.Namespace, schema: Schema, options: ReadOptions) -> None:
    """A pipe cannot be read twice, and may run for years. So it keeps the part."""
    has_part = any(_PART in column.parts for column in schema.features)
    if has_part and is_file(args):
        ahead = open_quietly(args, {"target": args.target, "task": schema.task}, options)
        with suppress(TableError), ahead as table:  # The run reports a fault in its turn.
            drop_lone_seasons(schema, table)
