"""Print a saved model's rules, most useful first."""

import argparse
import sys

import xcsmix
from xcsmix.cli.arguments import positive
from xcsmix.cli.console import say, use_utf8
from xcsmix.cli.models import Model, schema_of
from xcsmix.tables.csv.output import write_rows
from xcsmix.tables.options import printable, quoted
from xcsmix.tables.schema import MEANINGS

_RULES_ON_A_TERMINAL = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file from learn --save or maze --save")
    parser.add_argument(
        "--top",
        type=positive,
        metavar="N",
        help=f"only the first N; default: {_RULES_ON_A_TERMINAL} as text on a terminal, else all",
    )
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--csv", action="store_true", help="a row for each rule")
    form.add_argument("--json", action="store_true", help="at full precision, for from_rules")


def run(args: argparse.Namespace) -> None:
    model = xcsmix.load(args.model)
    if isinstance(model, Model):
        for column in schema_of(model).features:
            if column.kind in MEANINGS:
                say(f"{quoted(column.name)} is in {MEANINGS[column.kind]}")
            if "weekday" in column.parts:
                say("weekdays run from 1 for Monday to 7 for Sunday")
    rules = model.rules()
    is_glance = sys.stdout.isatty() and not (args.csv or args.json)
    shown = rules[: args.top or (_RULES_ON_A_TERMINAL if is_glance else None)]
    if args.json:
        print(shown.to_json())
    elif args.csv:
        use_utf8()
        records = shown.to_records()
        write_rows(sys.stdout, [*records[:1], *(record.values() for record in records)])
    else:
        print(printable(str(shown)), flush=True)
    if len(shown) < len(rules) and not args.top:
        say(f"these are {len(shown)} of {len(rules):,} rules; --top N shows more")
