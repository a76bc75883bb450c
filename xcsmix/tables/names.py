"""Column names, matched as a person would match them."""

import difflib
import unicodedata
from collections.abc import Sequence

from xcsmix.tables.options import TableError, quoted

MISSING = frozenset(["", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"])
# As categories these mean something, but not among numbers or dates.
_MISSING_NUMBER = frozenset(["na", "n/a", "nan", "-nan", "+nan", "nat", "null", "none", "-", "."])


def lacks_number(text: str) -> bool:
    return text in MISSING or text.lower() in _MISSING_NUMBER


def tidy(cell: str) -> str:
    """Remove padding, and give accented letters one spelling."""
    return unicodedata.normalize("NFC", cell.strip().strip("\0").strip())


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", tidy(name)).casefold()


def bare(name: str) -> str:
    """Fold a name, and remove the # that numpy and loggers put before a header."""
    return folded(name).lstrip("# ") or folded(name)


def find_column(name: str, header: Sequence[str]) -> int | None:
    """Find a column by its exact name, or else by its name in another letter case."""
    if name and header.count(name) == 1:
        return header.index(name)
    for spell in (tidy, folded, bare):
        wanted = spell(name)
        places = [place for place, other in enumerate(header) if other and spell(other) == wanted]
        if len(places) > 1:
            first, second = places[:2]
            raise TableError(
                f"columns {first + 1} ({quoted(header[first])}) and {second + 1} "
                f"({quoted(header[second])}) both answer to {quoted(name)}; rename one"
            )
        if places:
            return places[0]
    return None


def require_column(name: str, header: Sequence[str], role: str) -> int:
    place = find_column(name, header)
    if place is not None:
        return place
    names = {folded(other): other for other in header if other}
    close = difflib.get_close_matches(folded(name), names, n=1)
    listed = ", ".join(map(quoted, list(names.values())[:12])) + (", ..." * (len(names) > 12))
    hint = f"did you mean {quoted(names[close[0]])}?" if close else f"the columns are {listed}"
    if len(names) == 1:
        hint = f"the only column is {listed} (is --delimiter needed?)"
    if name.isdecimal() and "1" not in header:
        hint += "; if the file has no header, give --no-header"
    raise TableError(f"there is no column {quoted(name)} {role}; {hint}")


def find_places(wanted: Sequence[str], header: Sequence[str], role: str) -> set[int]:
    """Find columns given one by one or as "a,b". A name that several columns share means all."""
    places = set()
    for item in wanted:
        is_one_name = item in header or find_column(item, header) is not None
        for name in [item] if is_one_name else filter(None, item.split(",")):
            exact = {place for place, other in enumerate(header) if other == name}
            places |= exact or {require_column(name, header, role)}
    return places
