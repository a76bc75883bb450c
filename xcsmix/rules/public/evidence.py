"""How many rows stand behind a name, a rule or a value."""

from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np

from xcsmix.core.data.records import Flags, Floats, Integers
from xcsmix.core.xcs.population import OR_MISSING
from xcsmix.engine.examples import symbols_of
from xcsmix.rules.public.provenance import Provenance, tag
from xcsmix.rules.public.tally import CLASSES
from xcsmix.rules.reader import FEWEST_ROWS, MISSING, RuleReader, round_towards

MANY_VALUES = 32
ROWS_AT_ONCE = 256


class Evidence:
    """A whole model, and its stored rows with each counted once, whatever its weight."""

    def __init__(self, model: RuleReader, provenance: Provenance) -> None:
        self.model, self.arrays, self.options = model, model.arrays, model.options
        self.columns, self._published = model.vocabulary.columns, provenance.names
        self._seeded_ranges, self.tally = provenance.ranges, provenance.tally
        self.is_number = self.arrays["symbol_count"] == 0
        time, times = int(self.arrays["time"]), self.arrays["window_time"]
        places = np.flatnonzero(times >= provenance.repeats)
        places = places if model.vocabulary.is_agent else self._without_copies(places)
        self.X, self.Y = self.arrays["window_x"][:, places], self.arrays["window_y"][:, places]
        self.weights = self.arrays["window_weight"][places]
        self._actions = self.arrays["window_action"][places]
        self._occurrences = self.arrays.get("occurrences", np.ones(len(times)))[places]
        self.passes = max(time / max(time - provenance.repeats, 1), 1)
        self.passes = max(self.passes, len(times) / max(len(places), 1))
        self.is_seeded = bool(self.arrays["is_seeded"])
        self._has_past = self.is_seeded or time - provenance.repeats > len(places)
        self.sorted_columns = [line[~np.isnan(line)] for line in np.sort(self.X)]

    def supports_rules(self, chosen: Integers) -> Flags:
        learned = self._rows_learned[chosen]
        is_supported = learned.round() >= FEWEST_ROWS
        if self.options.get("merges_repeats"):  # it stores a step once, however often that recurs
            is_supported = learned > 0
        rows = np.minimum(
            learned / np.ceil(self.passes), self.arrays["rules"]["experience"][chosen]
        )
        in_doubt = np.flatnonzero(is_supported & (rows.round() < FEWEST_ROWS))
        is_supported[in_doubt] = self._match_enough_rows(chosen[in_doubt])
        return is_supported

    def common_categories(self, j: int) -> Flags:
        key, known = self.columns.keys[j], self.columns.categories[j]
        rows = np.maximum(self.rows_by_category(j)[:-1], self.tally.of(j, len(known))[0])
        return (rows >= FEWEST_ROWS) | [tag(key, name) in self._published for name in known]

    def rows_by_category(self, j: int) -> Integers:
        """The last count is of the categories that found no room."""
        room = len(self.columns.categories[j])
        return np.bincount(np.minimum(self.sorted_columns[j], room).astype(int), minlength=room + 1)

    def common_classes(self, labels: Sequence[Hashable]) -> Flags:
        stored = (self.Y[: len(labels)] > 0.5).sum(axis=1)
        rows = np.maximum(stored, self.tally.of(CLASSES, len(labels))[0])
        return (rows >= FEWEST_ROWS) | [tag(label) in self._published for label in labels]

    def is_rare_key(self, j: int) -> bool:
        """Return whether feature j is a key of mappings, such as a token, that few rows have."""
        key, values = self.columns.keys[j], self.sorted_columns[j]
        is_zero_absent = self.options["absent"] == "zero" and self.is_number[j]
        rows = np.count_nonzero(values) if is_zero_absent else len(values)
        is_rare = bool(rows < FEWEST_ROWS <= self.X.shape[1] - rows)
        return is_rare and not self.columns.ordered and tag(key, None) not in self._published

    def rows_at(self, j: int, values: Floats) -> Integers:
        stored = self.sorted_columns[j]
        return stored.searchsorted(values, "right") - stored.searchsorted(values)

    def are_lone_values(self, j: int, values: Floats) -> Flags:
        """Find the values of feature j that some stored rows have, but too few."""
        rows = self.rows_at(j, values)
        return (rows > 0) & (rows < FEWEST_ROWS)

    @cached_property
    def ranges(self) -> Floats:
        """Each number's lowest and highest: round, and without its four most extreme rows."""
        ranges = np.tile([np.inf, -np.inf], (len(self.X), 1))
        numbers = np.flatnonzero(self.is_number).tolist()
        for j in numbers:
            values, edges = self.sorted_columns[j], self.arrays["bin_edges"][j]
            if self._has_past and self.arrays["span"][j] > 0:  # edges are rows that may have left
                values = np.sort(np.r_[values, edges[~np.isin(edges, values)]])
            if len(values) >= FEWEST_ROWS:
                ranges[j] = inner_range(values)
        # The first rows after seeding replace the edges, but span less than the rules do.
        places = {tag(self.columns.keys[j], None): j for j in numbers}
        for name, low, high in self._seeded_ranges:
            if name in places:
                j = places[name]
                ranges[j] = min(ranges[j, 0], low), max(ranges[j, 1], high)
        return ranges.T

    @cached_property
    def is_flat(self) -> Flags:
        """The numbers that vary in too few rows, so that a slope would describe just those."""
        is_new = [tag(key, None) not in self._published for key in self.columns.keys]
        return self.is_number & (self.ranges[0] >= self.ranges[1]) & is_new

    @cached_property
    def _rows_learned(self) -> Floats:
        """Each rule's effective rows, (Σw)² / Σw², in which a heavy row is still only one."""
        rules = self.arrays["rules"]
        return rules["count"] ** 2 / np.maximum(rules["squared_count"], 1e-300)

    def _without_copies(self, places: Integers) -> Integers:
        """Equal rows are one row if a number all but identifies it, and otherwise coincidence."""
        lines = self.arrays["window_x"][:, places]
        # Effects are taken off the stored targets, so that those of equal rows then differ.
        if "effects.means" not in self.arrays or not self.arrays["effects.means"].any():
            lines = np.r_[lines, self.arrays["window_y"][:, places]]
        rows = np.ascontiguousarray(lines.T).view(f"V{8 * len(lines)}").ravel()
        distinct = np.unique(rows, return_index=True)[1]
        if len(distinct) < len(places):
            is_number = np.r_[self.is_number, [True] * (len(lines) - len(self.is_number))] > 0
            values = max((len(np.unique(line)) for line in lines[is_number]), default=0)
            if values > max(MANY_VALUES, len(distinct) / 2):
                return places[distinct]
        return places

    def _match_enough_rows(self, rules: Integers) -> Flags:
        counts = np.zeros(len(rules))
        for start in range(0, self.X.shape[1], ROWS_AT_ONCE):
            short = np.flatnonzero(counts < FEWEST_ROWS)
            if not len(short):
                break
            rows = slice(start, start + ROWS_AT_ONCE)
            counts[short] += self._matches(rules[short], rows) @ self._occurrences[rows]
        return counts.round() >= FEWEST_ROWS

    def _matches(self, rules: Integers, rows: slice) -> Flags:
        X, arrays = self.X[:, rows], self.arrays
        matches = arrays["rules"]["action"][rules, None] == self._actions[rows]
        matches |= bool(self.options.get("action_inputs"))  # a shared rule, even a retired one
        for j, values in enumerate(X):
            lower, upper, allowed = (
                arrays[n][rules, j, None] for n in ("lower", "upper", "allowed")
            )
            if self.is_number[j]:
                is_open = np.isinf(lower) & np.isinf(upper) & (allowed & MISSING > 0)
                is_inside = (lower <= values) & (values <= upper) & (allowed != MISSING)
                matches &= np.where(np.isnan(values), is_open | (allowed == OR_MISSING), is_inside)
            else:
                matches &= (allowed >> symbols_of(values).astype(np.uint64)) & np.uint64(1) > 0
        if "ellipsoids.to_ball" in arrays:
            offsets = np.nan_to_num(X - arrays["ellipsoids.centre"][rules, :, None])
            matches &= ((arrays["ellipsoids.to_ball"][rules] @ offsets) ** 2).sum(axis=1) <= 1
        return matches


def inner_range(values: Floats) -> tuple[float, float]:
    """An end stays exact only if enough rows share it. `values` are sorted."""
    low, high = sorted([values.item(FEWEST_ROWS - 1), values.item(-FEWEST_ROWS)])
    is_shared = [np.count_nonzero(values == end) >= FEWEST_ROWS for end in (low, high)]
    step = (high - low if len(values) > 2 * FEWEST_ROWS else 0) / 4 or float(values.std())
    return (
        low if is_shared[0] else round_towards(low, step, -1),
        high if is_shared[1] else round_towards(high, step, 1),
    )
