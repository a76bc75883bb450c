"""How a single line falls into cells, and which lines are comments."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

ALIGNED = " \t"  # In place of a delimiter: any run of these separates cells.
DELIMITERS = (",", ";", "\t", "|")
_NUMERIC = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
_ALIGNED_CELL = re.compile(
    r"""(?:"((?:[^"\\]|\\.|"")*)"|'([^']*)')(?![^ \t])|([^ \t]+)""",
)
_HARD_SPACE = re.compile(r"(?<!\d)\xa0|\xa0(?!\d{3}\b)")  # unless it marks thousands
_DATE_AND_TIME = re.compile(r"(?<!\S)(\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4} +\d\d?(?::|\.\d\d\.)\d\d\S*)")


class Line(NamedTuple):
    number: int
    cells: list[str]
    is_comment: bool


def is_numeric(cell: str) -> bool:
    return _NUMERIC.fullmatch(cell.strip()) is not None


def split_aligned(text: str, width: int = 0) -> list[str]:
    """Split at runs of spaces. A date keeps its time if the row is too wide without that."""
    if text.isascii() and '"' not in text and "'" not in text:
        cells = text.split()
    else:
        found = _ALIGNED_CELL.findall(_HARD_SPACE.sub(" ", text))
        cells = [re.sub(r'[\\"]"', '"', double) + single + bare for double, single, bare in found]
    return split_aligned(_DATE_AND_TIME.sub(r'"\1"', text)) if 0 < width < len(cells) else cells


def filled_lines(top: Sequence[str], delimiter: str) -> Iterator[Line]:
    """Split the top of a file, but for its blank lines."""
    if delimiter == ALIGNED:
        for number, text in enumerate(top, 1):
            if cells := split_aligned(text.lstrip("# \t")):
                yield Line(number, cells, text.lstrip().startswith("#"))
        return
    reader = csv.reader((line + "\n" for line in top), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if "".join(cells).strip():
                is_comment = cells[0].startswith("#") and cells[0].strip() not in ("#", "#N/A")
                yield Line(reader.line_num, cells, is_comment)
    except csv.Error:
        yield Line(reader.line_num, [top[reader.line_num - 1][:100]], False)


def count_opening_comments(top: Sequence[str]) -> int:
    is_filler = [text.lstrip()[:1] in ("", "#") for text in top]
    return [*is_filler, False].index(False)
