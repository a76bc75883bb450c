"""Parses the command line, and turns whatever ends a subcommand into one line and a status."""

import argparse
import atexit
import gc
import re
import sys
import warnings
from collections.abc import Sequence
from importlib import metadata
from io import TextIOWrapper
from typing import NoReturn

from numba.core import event

from xcsmix.cli import (
    compare,
    compiling,
    demo,
    experiment,
    export,
    fit,
    learn,
    maze,
    predict,
    rules,
    train,
)
from xcsmix.cli.console import CompileNotice, say
from xcsmix.cli.outputs import standard_streams
from xcsmix.encoding.cells import NumbersAsTextWarning

_OBJECTS_PER_COLLECTION = 100_000  # more than a block has rows, or each block would set off several
_COMMANDS = {
    "demo": demo,
    "learn": learn,
    "fit": fit,
    "predict": predict,
    "compare": compare,
    "rules": rules,
    "export": export,
    "maze": maze,
    "train": train,
    "experiment": experiment,
    "compile": compiling,
}
_FAILED, _MISUSED, _INTERRUPTED = 1, 2, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        say(f"error: {message} (see {self.prog} --help)")
        sys.exit(_MISUSED)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    atexit.register(gc.freeze)  # or Python spends a third of a second collecting numba's objects
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with standard_streams():
        try:
            try:
                return _run(arguments)
            finally:
                sys.stdout.flush()
        except KeyboardInterrupt:
            say("interrupted")
            return _INTERRUPTED
        except ExceptionGroup as group:
            return max(map(_report, group.exceptions))
        except (OSError, ValueError, ModuleNotFoundError, MemoryError) as error:
            return _report(error)


def _report(error: Exception) -> int:
    """Say what went wrong, and return the exit status."""
    if isinstance(error, BrokenPipeError):  # The reader has all that it wants.
        return 0
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        say(f"error: {place}{error.strerror or error}")
    elif isinstance(error, MemoryError):
        say("error: out of memory; try a smaller --max-rules, or --ignore some columns")
    else:
        say(f"error: {error}")
    return _FAILED


def _run(arguments: Sequence[str] | None) -> int:
    parser = _make_parser()
    args = parser.parse_args(arguments)
    if args.command is None:
        parser.print_help()
        return 0
    with event.install_listener("numba:compile", CompileNotice()), warnings.catch_warnings():
        warnings.simplefilter("ignore", NumbersAsTextWarning)  # Here they are so only on request.
        warnings.showwarning = _show_warning
        return _COMMANDS[args.command].run(args) or 0


def _make_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="xcsmix",
        description="Learn readable rules from a stream of rows. Start with: xcsmix demo",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"xcsmix {_version()}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, module in _COMMANDS.items():
        summary = (module.__doc__ or "").partition("\n")[0]
        module.add_arguments(
            commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        )
    return parser


def _version() -> str:
    try:
        return metadata.version("xcsmix")
    except metadata.PackageNotFoundError:
        return "(not installed)"


def _show_warning(message: object, *_: object, **__: object) -> None:
    """Gymnasium colours its warnings, and `say` would spell the codes out."""
    say("warning: " + re.sub(r"\x1b\[[0-9;]*m(WARN: )?", "", str(message)))
