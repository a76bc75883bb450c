"""What a model knows of its features: their names, kinds and categories."""

import re
from collections.abc import Container, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from xcsmix._limits import MAX_CATEGORIES, MAX_FEATURES
from xcsmix.encoding.inputs import refuse_too_many_features
from xcsmix.encoding.labels import Encode, decode_label, encode_label
from xcsmix.encoding.room import room_for
from xcsmix.tables.calendar import PARTS, split_part_name


@dataclass(frozen=True)
class Features:
    """Immutable, so that a refused call changes nothing.

    A feature's first value that is not missing settles its kind. It is then `numeric`, or it
    has `categories`, whose positions are their codes. Until then it is neither. Features past the
    last of the `names` are spare: see `room`.

    `ordered` is false once the order of the features is not one that the user gave, as when
    they came from mappings. Rows without names are then refused, since they would be misread.
    """

    names: tuple[Hashable, ...] | None = None
    numeric: tuple[bool, ...] = ()
    categories: tuple[tuple[str, ...], ...] = ()
    ordered: bool = True
    dates: frozenset[int] = frozenset()  # the numeric features that are seconds since 1970
    # These two are not saved.
    absent_is_zero: bool = field(default=False, kw_only=True)  # the model's option
    has_left_out_names: bool = field(default=False, kw_only=True)  # for lack of room

    @classmethod
    def positional(cls, n_features: int) -> Self:
        """Return `n_features` unnamed numeric features."""
        refuse_too_many_features(n_features)
        return cls(None, (True,) * n_features, ((),) * n_features)

    @cached_property
    def n_features(self) -> int:
        """The width of an encoded row, which takes in the spare features."""
        return len(self.numeric)

    @cached_property
    def n_known(self) -> int:
        return self.n_features if self.names is None else len(self.names)

    @cached_property
    def categorical(self) -> tuple[bool, ...]:
        return tuple(map(bool, self.categories))

    @cached_property
    def text_positions(self) -> tuple[int, ...]:
        return tuple(j for j, known in enumerate(self.categories) if known)

    @cached_property
    def full_positions(self) -> list[int]:
        """The features that have no room for another category."""
        return [j for j in self.text_positions if len(self.categories[j]) == MAX_CATEGORIES]

    @cached_property
    def is_full(self) -> bool:
        return self.has_left_out_names or bool(self.full_positions)

    @cached_property
    def known_keys(self) -> tuple[Hashable, ...]:
        """The names, or the positions if there are none."""
        return tuple(range(self.n_features)) if self.names is None else self.names

    @cached_property
    def keys(self) -> tuple[Hashable, ...]:
        """Something to call each feature by, even a spare one."""
        return (*self.known_keys, *(f"<spare {j}>" for j in range(self.n_known, self.n_features)))

    @cached_property
    def positions(self) -> dict[Hashable, int]:
        return {key: position for position, key in enumerate(self.known_keys)}

    @cached_property
    def absent_row(self) -> np.ndarray:
        """What each feature is when a row lacks it. No category is zero."""
        return np.where(self.categorical, np.nan, 0.0 if self.absent_is_zero else np.nan)

    @cached_property
    def awaited(self) -> frozenset[Hashable]:
        """The features that have had a value, and that cannot be worked out from a date."""
        parts = {position for position, _, _ in self._date_parts}
        return frozenset(
            key
            for j, key in enumerate(self.known_keys)
            if (self.numeric[j] or self.categorical[j]) and j not in parts
        )

    def spelt_like(self, name: Hashable) -> list[Hashable]:
        """Return the features that have this name, but for case and separators."""
        if name in self.positions:
            return [name]
        return self._spellings.get(_gist(name), [])

    def code_of(self, position: int, text: str) -> float | None:
        code = self._codes_of(position).get(text)
        return code if code is not None and code < len(self.categories[position]) else None

    def with_number(self, position: int) -> Self:
        return replace(self, numeric=_put(self.numeric, position, True))

    def with_dates(self, positions: Iterable[int]) -> Self:
        dates = self.dates.union(positions)
        return self if dates == self.dates else replace(self, dates=dates)

    def with_category(self, position: int, text: str) -> Self:
        known = self.categories[position]
        grown = replace(self, categories=_put(self.categories, position, (*known, text)))
        if len(self._codes_of(position)) > len(known):  # A call that was refused has added others.
            del self._codes[position]
        self._codes_of(position)[text] = float(len(known))
        vars(grown)["_codes"] = dict(self._codes)
        return grown

    def with_width(self, width: int) -> Self:
        """Add unsettled features at the end, or drop spare ones."""
        more = width - self.n_features
        numeric, categories = self.numeric + (False,) * more, self.categories + ((),) * more
        return replace(self, numeric=numeric[:width], categories=categories[:width])

    def without_spares(self) -> Self:
        return self.with_width(max(self.n_known, 1))

    def fill_date_parts(self, encoded: np.ndarray, given: Container[int]) -> np.ndarray:
        """Work out the parts that the command adds to a date, for a caller who has only that."""
        for position, part, date in self._date_parts:
            if position not in given and self.numeric[position] and self.numeric[date]:
                encoded[..., position] = PARTS[part](encoded[..., date])
        return encoded

    def to_json(self, encode: Encode = encode_label) -> dict[str, Any]:
        return {
            "names": None if self.names is None else list(map(encode, self.names)),
            "numeric": list(self.numeric),
            "categories": [list(known) for known in self.categories],
            "ordered": self.ordered,
            "dates": sorted(self.dates),
        }

    @classmethod
    def from_json(cls, record: Any) -> Self:
        """Undo `to_json`, or raise `ValueError`."""
        if not _describes_features(record):
            raise ValueError("the description of the features is damaged")
        refuse_too_many_features(len(record["numeric"]))
        names = None if record["names"] is None else tuple(map(decode_label, record["names"]))
        if names is not None and len(set(names)) < len(names):
            raise ValueError("the description of the features repeats a name")
        categories = tuple(map(tuple, record["categories"]))
        dates = frozenset(record["dates"])
        return cls(names, tuple(record["numeric"]), categories, record["ordered"], dates)

    @cached_property
    def _codes(self) -> dict[int, dict[str, float]]:
        """Each feature's codes by category, filled in as they are needed.

        `with_category` extends a table and hands it on, so it may run past the categories here.
        """
        return {}

    def _codes_of(self, position: int) -> dict[str, float]:
        if position not in self._codes:
            known = self.categories[position]
            self._codes[position] = {text: float(code) for code, text in enumerate(known)}
        return self._codes[position]

    @cached_property
    def _spellings(self) -> dict[str, list[Hashable]]:
        spellings: dict[str, list[Hashable]] = {}
        for key in self.known_keys:
            spellings.setdefault(_gist(key), []).append(key)
        return spellings

    @cached_property
    def _date_parts(self) -> list[tuple[int, str, int]]:
        """Each feature such as "hour(time)": its position, its part, and its date's position."""
        return [
            (position, found[0], self.positions[found[1]])
            for position, found in enumerate(map(split_part_name, self.known_keys))
            if found and found[1] in self.positions
        ]


def _gist(name: Hashable) -> str:
    return re.sub(r"[\s_\ufeff-]", "", str(name)).casefold()


def _put(items: tuple[Any, ...], position: int, item: Any) -> tuple[Any, ...]:
    return (*items[:position], item, *items[position + 1 :])


def _describes_features(record: Any) -> bool:
    match record:
        case {
            "names": None | list() as names,
            "numeric": list(numeric),
            "categories": list(categories),
            "ordered": bool(),
            "dates": list(dates),
        }:
            return (
                len(numeric) == len(categories)
                and (names is None or _are_spare(len(names), numeric, categories))
                and all(isinstance(flag, bool) for flag in numeric)
                and all(map(_are_categories, categories))
                and all(type(j) is int and 0 <= j < len(numeric) for j in dates)
                and not any(flag and known for flag, known in zip(numeric, categories, strict=True))
            )
    return False


def _are_spare(named: int, numeric: Sequence[Any], categories: Sequence[Any]) -> bool:
    """Return whether the features after the named ones can be spare."""
    fits = named <= len(numeric) <= max(room_for(named, MAX_FEATURES), 1)
    return fits and not any(numeric[named:]) and not any(categories[named:])


def _are_categories(known: Any) -> bool:
    return (
        isinstance(known, list)
        and all(isinstance(name, str | int) for name in known)  # an agent's are numbers
        and len(set(known)) == len(known) <= MAX_CATEGORIES
    )
