"""ARFF as Weka, MOA and OpenML write it, dense or sparse, and KEEL's dialect of it."""

import re

from xcsmix.tables.java_dates import DatePattern
from xcsmix.tables.lines import Lines
from xcsmix.tables.names import tidy
from xcsmix.tables.options import TableError, quoted
from xcsmix.tables.rows import Declared, Header, Refuse, Rows, check_width

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{|[a-z]+)(.*)", re.IGNORECASE)
_CELL = re.compile(rf"""\s*({_QUOTED}|(?:[^,'"][^,]*)?)\s*(?:,|$)""")
_WORD = re.compile(rf"{_QUOTED}|[^\s,]+")
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*+")
_WEIGHT = re.compile(r"\{\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*\}$")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_KINDS = {
    **dict.fromkeys(["numeric", "real", "integer"], "number"),
    **dict.fromkeys(["{", "string"], "text"),
    "date": "date",
}


def starts(line: str) -> bool:
    return re.match(r"\s*@(relation|attribute)(\s|$)", line, re.IGNORECASE) is not None


def open_rows(lines: Lines, refuse: Refuse) -> Rows:
    attributes = _Attributes()
    while texts := lines.take():
        for index, text in enumerate(map(_without_comment, texts)):
            if text.lower().startswith("@attribute"):
                attributes.declare(text, lines.count - len(texts) + index + 1)
            elif text.lower() == "@data" and attributes.names:
                lines.put_back(texts[index + 1 :])
                declared = dict(enumerate(attributes.declared))
                header = Header(attributes.names, declared=declared, has_weights=True)
                return Rows(header, lines.blocks(attributes.split, refuse), lines.wait)
    raise TableError("this ARFF file lacks @attribute lines with a @data line below them")


class _Attributes:
    """The declared columns, which also say how a row is split."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.declared: list[Declared] = []
        self._absent: list[str] = []  # What a sparse row means by leaving a cell out.
        self._date_patterns: dict[int, DatePattern] = {}

    def declare(self, text: str, line: int) -> None:
        match = _ATTRIBUTE.fullmatch(text)
        if match is None or match[2].lower() not in _KINDS:
            raise TableError(
                f"line {line}: {quoted(text)} is not an attribute that is numeric, a string, "
                "a date or a list of {values}"
            )
        kind, rest = _KINDS[match[2].lower()], match[3].strip()
        categories, pattern = [], None
        if match[2] == "{":
            categories = _listed_values(rest, line)
        elif kind == "date" and rest:
            pattern = self._date_patterns[len(self.names)] = DatePattern(_unquoted(rest))
        self.names.append(tidy(_unquoted(match[1])))
        describe_misfit = pattern.describe_misfit if pattern else None
        self.declared.append(Declared(kind, {*categories} - {"?"}, describe_misfit=describe_misfit))
        self._absent.append("0" if kind == "number" else categories[0] if categories else "")
        check_width(self.names)

    def split(self, text: str, line: int) -> list[str] | None:
        if not (text := _without_comment(text) if "%" in text else text.strip()):
            return None
        weight = "1"
        if text.endswith("}") and (found := _WEIGHT.search(text, 1)):
            text, weight = text[: found.start()].rstrip().removesuffix(",").rstrip(), found[1]
            if float(weight) < 0:
                raise ValueError("has a negative weight")
        cells = self._sparse(text) if text.startswith("{") else self._dense(text)
        for place, pattern in self._date_patterns.items():
            cells[place] = pattern.to_iso(cells[place])
        cells.append(weight)
        return cells

    def _dense(self, text: str) -> list[str]:
        width = len(self.names)
        text = text.replace("<null>", "?")  # KEEL's
        has_quotes = "'" in text or '"' in text
        if has_quotes:
            cells = [_closed(word) if word[0] in "'\"" else word for word in _WORD.findall(text)]
        else:
            cells = text.replace(",", " ").split()
        if len(cells) == width:
            return cells
        if "," in text or width == 1:  # KEEL parts cells at commas alone, and quotes no spaces.
            cells = _cells(text) if has_quotes else text.split(",")
        if len(cells) < width or "".join(cells[width:]).strip():  # MOA ends rows with a comma.
            raise ValueError(f"has {len(cells)} cells where {width} attributes are declared")
        return cells[:width]

    def _sparse(self, text: str) -> list[str]:
        cells, words = self._absent.copy(), _WORD.findall(text[1:-1])
        places, values = words[::2], words[1::2]
        fits = all(place.isdecimal() and int(place) < len(cells) for place in places)
        if not (fits and text.endswith("}") and len(places) == len(values)):
            raise ValueError(f"is not a sparse row of the attributes 0 to {len(cells) - 1}")
        for place, value in zip(places, values, strict=True):
            cells[int(place)] = _unquoted(value)
        return cells


def _listed_values(text: str, line: int) -> list[str]:
    """Return the values as Weka parts them, and then as KEEL does."""
    listed, brace, _ = text.rpartition("}")
    if not brace:
        raise TableError(f"line {line}: the list of values has no }}; a value with % needs quotes")
    values = _WORD.findall(listed) + _CELL.findall(listed)
    return [tidy(_unquoted(value.strip())) for value in values if value]


def _closed(word: str) -> str:
    if len(word) == 1 or word[-1] != word[0]:
        raise ValueError("has a quote that is not closed")
    return _unquoted(word)


def _cells(text: str) -> list[str]:
    cells, position = [], 0
    while position < len(text):
        if (match := _CELL.match(text, position)) is None:
            raise ValueError("has a quote that is not closed")
        cells.append(_unquoted(match[1].strip()))
        position = match.end()
    return cells + [""] * text.endswith(",")


def _without_comment(text: str) -> str:
    match = _BEFORE_COMMENT.match(text)
    return (match[0] if match else text).strip()


def _unquoted(word: str) -> str:
    if len(word) < 2 or word[0] not in "'\"" or word[-1] != word[0]:
        return word
    if "\\" not in word:
        return word[1:-1]
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), word[1:-1])
