"""JSON Lines: an object on each line, whose keys are the columns."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from xcsmix.tables.late_columns import LateColumns
from xcsmix.tables.lines import Lines, is_remark
from xcsmix.tables.names import find_column
from xcsmix.tables.options import ReadOptions, TableError, quoted
from xcsmix.tables.rows import Header, Refuse, Rows, check_width

_LINES_SEARCHED = 10_000
_CURE = "add such keys as null to the first line, and start again"
_START = re.compile(r'\s*(\[\s*)?(\{\s*("(?:[^"\\]|\\.)*+"\s*:|\}|$)|\[\s*$)')
# Numbers stay as they were written, like the cells of any other format.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


def starts(line: str) -> bool:
    return _START.match(line) is not None


def open_rows(
    lines: Lines, wanted: Sequence[str], is_new: bool, options: ReadOptions, refuse: Refuse
) -> Rows:
    keys: dict[str, str] = {}
    regular: set[str] | None = None
    for text in lines.peek(_LINES_SEARCHED):
        with suppress(ValueError):  # It is reported in its turn.
            keys |= (record := _record(text))
            filled = set(filter(record.get, record))
            regular = filled if regular is None else regular & filled
        check_width(list(keys))
    if not keys:
        raise TableError(
            "this is JSON, but not one object on each line; jq -c '.[]' makes that of an array"
        )
    # A null says nothing of the object that other rows have in its place.
    parents = {key[: dot.start()] for key in keys for dot in re.finditer(r"\.", key)}
    names = [key for key in keys if key not in parents or keys[key]]
    absent = [name for name in wanted if find_column(name, names) is None]
    if len(absent) == len(wanted):  # If some are here, the others may be missing only so far.
        absent = []
    header = Header(names + absent, assumed=absent)
    late = LateColumns(options.notify, _CURE if is_new else None)
    columns = _Columns(header.names, regular or set(), late)
    return Rows(header, lines.blocks(columns.split, refuse), lines.wait)


class _Columns:
    """`regular` has the keys that all the first rows fill. If one gives way, it is renamed."""

    def __init__(self, names: list[str], regular: set[str], late: LateColumns) -> None:
        self._names = names
        self._regular = regular
        self._first_keys = set(names)
        self._late = late

    def split(self, text: str, line: int) -> list[str] | None:
        if is_remark(text):
            return None
        record = _record(text)
        if late := sorted(filter(record.get, record.keys() - self._first_keys)):
            for gone in sorted(self._regular - record.keys()):
                raise ValueError(
                    f"has {quoted(late[0])} where the first rows have {quoted(gone)}; "
                    f"rename it, or add {quoted(gone)} as null"
                )
            self._late.leave_out(list(map(quoted, late)), len(record), line)
        return [record.get(name, "") for name in self._names]


def _record(text: str) -> dict[str, str]:
    try:
        record = _DECODER.decode(text)
        if isinstance(record, dict):
            is_flat = set(map(type, record.values())) == {str}
            return record if is_flat else dict(_flattened(record, ""))
    except (ValueError, RecursionError):
        pass
    raise ValueError("is not a whole JSON object")


def _flattened(nest: dict[str, Any] | list[Any], prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in nest.items() if isinstance(nest, dict) else enumerate(nest):
        if isinstance(value, dict | list):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            cell = value if isinstance(value, str) else "" if value is None else json.dumps(value)
            yield f"{prefix}{key}", cell
