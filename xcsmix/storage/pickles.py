"""Pickles of format 1, which have no version and hold the objects of that day.

`moved` makes their class names lead to the stand-ins here, so the present classes are free to
change. These functions give the form that later pickles have, for `upgrades` to take from there.
"""

from typing import Any, NamedTuple


class _StandIn:
    """Takes whatever attributes a pickle sets."""

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"the pickle's {type(self).__name__} has no {name}")


class Columns(_StandIn):
    def describe(self) -> dict[str, Any]:
        return {
            "names": None if self.names is None else [{"object": name} for name in self.names],
            "numeric": list(self.numeric),
            "categories": [list(known) for known in self.categories],
            "ordered": self.ordered,
        }


class Numbers(_StandIn):
    def describe(self) -> Any:
        return None if self.shape is None else list(self.shape)


class Classes(_StandIn):
    def describe(self) -> Any:
        return [{"object": label} for label in self.labels]


class Actions(_StandIn):
    def describe(self) -> dict[str, Any]:
        return {"count": self.count, "start": self.start}


class Observations(_StandIn):
    def describe(self) -> dict[str, Any]:
        values = {"counts": self._counts.tolist(), "starts": self._starts.tolist()}
        return {"shape": list(self.shape), **(values if self.is_discrete else {})}


class Transitions(_StandIn):
    pass


class RuleReader(_StandIn):
    pass


class Vocabulary(NamedTuple):
    columns: Columns
    outputs: tuple[str, ...]
    actions: Any = None


_DESCRIBED = {
    "_columns": "features",
    "_targets": "targets",
    "_observations": "observations",
    "_actions": "actions",
}
_SIZES = ("features", "outputs", "actions", "window", "mixer_width", "mixer_shared")
_STEPS = ("reward", "next_x", "terminated", "continues", "key", "frequency", "own_target")


def versioned_model(pickled: dict[str, Any], kind: str) -> dict[str, Any]:
    if "version" in pickled:
        return pickled
    attributes = dict(pickled["attributes"])
    header = {name: attributes.pop(f"_{name}") for name in ("options", "seed", "memory_owner")}
    header |= {"kind": kind, "notes": attributes.pop("_notes")}
    for name in _DESCRIBED.keys() & attributes.keys():
        header[_DESCRIBED[name]] = attributes.pop(name).describe()
    packed, sizes = pickled["state"] or ({}, None)
    arrays: dict[str, Any] = dict(packed)
    header["sizes"] = sizes and dict(zip(_SIZES, sizes, strict=True))
    if pickled["bundles"]:
        _, steps = pickled["bundles"]["_memory"]
        filled = slice(int(arrays["totals"]["time"]))
        arrays |= {name: steps[name][filled] for name in _STEPS}
        arrays["progress"] = steps["progress"]
    mixing = attributes.pop("_mixer")
    return dict(version=1, header=header, arrays=arrays, mixing=mixing, attributes=attributes)


def versioned_rules(pickled: dict[str, Any]) -> dict[str, Any]:
    if "version" in pickled:
        return pickled
    reader = pickled["_reader"]
    header = {
        name: part.describe() if isinstance(part, Columns | Numbers | Classes) else part
        for name, part in pickled["_heading"].items()
    }
    return {
        "version": 1,
        "header": header,
        "arrays": reader.arrays if reader else {},
        "order": pickled["_order"],
        "outputs": reader and reader.vocabulary.outputs,
        "actions": reader and reader.vocabulary.actions,
    }
