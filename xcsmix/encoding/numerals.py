"""Amounts and times in a text feature, where each would be a category of its own.

A few are learned well enough like that, and may be meant so. So a feature is judged as its
categories pass certain counts, which are higher the more its numerals look like codes.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from xcsmix._warn import warn
from xcsmix.encoding.cells import NumbersAsTextWarning, as_category, read_cell
from xcsmix.encoding.features import Features
from xcsmix.encoding.inputs import Table

MANY_FRACTIONS = 12
MANY_WHOLE = 32  # more than the hours of a day or the days of a month
MANY_CODES = 300  # of one length, as postcodes are
SHORTEST_CODE = 4
NUMERAL_SHARE = 0.75

_NUMERAL = re.compile(
    r"[-+−]?[$€£]?(\d+[.,]?\d*|\.\d+|\d{1,3}(,\d{3})+(\.\d+)?|\d{1,3}(\.\d{3})+,\d+)"
    r"(e[-+]?\d+)?\s?[%$€£]?",
    re.IGNORECASE,
)
_UNIT = re.compile(r"\s?°?[^\W\d_][^\s\d]{0,7}$")
_DATE, _CLOCK = r"\d{1,4}([-/.])\d\d?\2\d{1,4}", r"\d\d?:\d\d[-+:.\dZ ]*([AP]M|UTC)?"
_TIME = re.compile(f"({_DATE})([T ]{_CLOCK})?|{_CLOCK}")
_NO_VALUE = re.compile(r"\s*(#?n/?a|nan|null|[-?.]*)\s*", re.IGNORECASE)
_LONGEST_NUMERAL = 40


def judge_numerals(
    before: Features, after: Features, table: Table, sources: dict[int, int], row: int | None = None
) -> None:
    """Refuse a table, or the single `row`, that shows a text feature to hold amounts."""
    for position, source in () if after is before else sources.items():
        known = after.categories[position]
        old = len(before.categories[position]) if position < before.n_features else 0
        if old == len(known) or old >= MANY_CODES:
            continue
        if source in table.categorical or source in table.typed:
            continue
        cells = table.columns[source].tolist() if row is None else [table.columns[source]]
        name = after.keys[position]
        fault = None
        if count := _count_that_shows_amounts(known, old, _has_number(cells)):
            fault = _amounts_fault(known[:count], old > 0)
        elif len(known) >= MANY_CODES and _are_times(known[:MANY_CODES]):
            count, fault = MANY_CODES, _times_fault(known[0], old > 0)
        if count:
            place = list(map(as_category, cells)).index(known[count - 1]) if row is None else row
            raise ValueError(f"row {place}, column {name!r}: {fault}")
        if old < MANY_FRACTIONS <= len(known) and _numerals(known[:MANY_FRACTIONS]):
            warn(
                f"column {name!r} holds whole numbers as text, so each is learned as a category. "
                "That takes more rows, and says nothing of a number that has not occurred. If they "
                "are amounts, convert them with float()",
                NumbersAsTextWarning,
            )


def _count_that_shows_amounts(known: Sequence[str], old: int, has_number: bool) -> int | None:
    """Return how many categories it takes, if that is more than the `old` ones."""
    marks = len(list(takewhile(_NO_VALUE.fullmatch, known)))
    if has_number and marks and old <= marks < len(known) and _is_numeral(known[marks]):
        return marks + 1
    for count in (MANY_FRACTIONS, MANY_WHOLE, MANY_CODES):
        if old < count <= len(known) and (numerals := _numerals(known[:count])):
            if has_number or not all(map(str.isdecimal, numerals)):
                return count
            is_code = len(set(map(len, numerals))) == 1 and len(numerals[0]) >= SHORTEST_CODE
            if count >= (MANY_CODES if is_code else MANY_WHOLE):
                return count
    return None


def _numerals(categories: Sequence[str]) -> list[str]:
    """Return the numerals, if they are most of the categories. A leading zero marks codes."""
    numerals = [text for text in _without_unit(categories) if _is_numeral(text)]
    are_codes = any(len(text) > 1 and text[0] == "0" and text.isdecimal() for text in numerals)
    return [] if are_codes or len(numerals) < NUMERAL_SHARE * len(categories) else numerals


def _without_unit(categories: Sequence[str]) -> list[str]:
    """Take off a word that most of them end in, as in "12.5 kg"."""
    texts = [text.strip() for text in categories]
    units = Counter(found[0] for text in texts if (found := _UNIT.search(text[-_LONGEST_NUMERAL:])))
    for unit, count in units.most_common(1):
        if count >= NUMERAL_SHARE * len(texts):
            return [text.removesuffix(unit) for text in texts]
    return texts


def _is_numeral(text: str) -> bool:
    return len(text) <= _LONGEST_NUMERAL and _NUMERAL.fullmatch(text.strip()) is not None


def _are_times(categories: Sequence[str]) -> bool:
    times = [text for text in categories if _TIME.fullmatch(text.strip())]
    return len(times) >= NUMERAL_SHARE * len(categories)


def _has_number(cells: list[Any]) -> bool:
    return any(isinstance(cell, float) and cell == cell for cell in map(read_cell, cells))


def _times_fault(example: str, was_learned: bool) -> str:
    return (
        f"times such as {example[:60]!r} are text, so each would be a category. Leave the column "
        f"out, or pass them as datetime values{' to a new model' * was_learned}"
    )


def _amounts_fault(categories: Sequence[str], was_learned: bool) -> str:
    pairs = zip(categories, _without_unit(categories), strict=True)
    word = next((text for text, bare in pairs if not _is_numeral(bare)), None)
    beside = "" if word is None else f" beside the text {word[:60]!r}"
    return (
        f"numbers such as {categories[-1][:60]!r}{beside} would each be a category. If they are "
        "amounts, pass them as numbers, as from float(), with None for a missing value"
        f"{', to a new model' * was_learned}. If they are codes, use a categorical column, or put "
        "a letter before each"
    )
