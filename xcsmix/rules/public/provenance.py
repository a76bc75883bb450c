"""What a model's arrays cannot say of where its knowledge came from."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from xcsmix.parameters.checks import require
from xcsmix.rules.public.tally import Tally


@dataclass(frozen=True)
class Provenance:
    """It is saved with the model, and decides with the stored rows what the rules may show."""

    repeats: int = 0  # its first so many steps were earlier passes of `fit` over the same rows
    names: frozenset[str] = frozenset()  # the tags of those that its seed made known
    ranges: frozenset[tuple[str, float, float]] = frozenset()  # of its seed's numbers, by tag
    is_public: bool = False  # it began as one public copy, and is that until it learns a row
    tally: Tally = field(default_factory=Tally)

    @classmethod
    def of_merged(cls, parts: Sequence["Provenance"]) -> "Provenance":
        """The tally starts empty, since it goes by each model's own codes."""
        return cls(
            sum(part.repeats for part in parts),
            frozenset(name for part in parts for name in part.names),
            frozenset(ends for part in parts for ends in part.ranges),
        )

    def to_json(self) -> dict[str, Any]:
        ranges = sorted(map(list, self.ranges))
        lists = {"names": sorted(self.names), "ranges": ranges, "tally": self.tally.to_json()}
        return vars(self) | lists

    @classmethod
    def from_json(cls, record: Any) -> "Provenance":
        repeats, names, ranges, is_public, tally = (record[own.name] for own in fields(cls))
        ranges = frozenset((str(name), float(low), float(high)) for name, low, high in ranges)
        is_sound = type(repeats) is int and 0 <= repeats < 2**62
        is_sound &= isinstance(is_public, bool)
        is_sound &= all(isinstance(name, str) for name in names)
        is_sound &= all(-math.inf < low <= high < math.inf for _, low, high in ranges)
        require(is_sound, "the provenance is damaged")
        return cls(repeats, frozenset(names), ranges, is_public, Tally.from_json(tally))


def tag(*names: Hashable) -> str:
    """Return the text that stands for (label,), (key, category), or (key, None) for a key."""
    return repr(names)
