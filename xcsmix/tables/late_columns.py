"""The keys and indices that a file first shows after its columns have been settled."""

from collections.abc import Callable, Sequence

from xcsmix._left_out import LeftOut, Loss
from xcsmix.tables.options import TableError

_MOST_TOLD_OF = 5


class LateColumns:
    """Rare ones are left out. Without a `cure` all are, since a model has settled the columns."""

    def __init__(self, notify: Callable[[str], None], cure: str | None) -> None:
        self._notify, self._cure = notify, cure
        self._told_of: set[str] = set()
        self._left_out = LeftOut()

    def leave_out(self, names: Sequence[str], out_of: int, line: int) -> None:
        if self._cure and self._left_out.first_too_great([Loss(line, None, names, out_of)]):
            raise TableError(
                f"line {line}: the first rows lack {', '.join(names[:_MOST_TOLD_OF])}, and too "
                f"much would be left out; {self._cure}"
            )
        for name in names:
            if name not in self._told_of and len(self._told_of) < _MOST_TOLD_OF:
                self._told_of.add(name)
                self._notify(f"line {line}: the first rows lack {name}, so it is left out")
