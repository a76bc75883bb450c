"""Class labels and feature names as JSON, with their types kept and without pickle."""

import datetime
import json
import math
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

Encode = Callable[[Hashable], Any]

_TIMES: dict[str, Any] = {
    "datetime": datetime.datetime,  # first, because it is a date too
    "date": datetime.date,
    "time": datetime.time,
}
_NUMPY_KINDS = "biufSUmM"


def encode_label(label: Hashable) -> Any:
    """Return `label` as strict JSON: as it is where JSON has its type, else as `{type: value}`."""
    if isinstance(label, np.generic) and label.dtype.kind in _NUMPY_KINDS:
        value = label.astype(np.int64) if label.dtype.kind in "mM" else label
        if not isinstance(value.item(), np.generic):  # a long double has no Python twin
            dtype = label.dtype.kind if label.dtype.kind in "SU" else label.dtype.name
            return {"numpy": [dtype, encode_label(value.item())]}
    elif label is None or type(label) in (str, int, bool):
        return label
    elif type(label) is float:
        return label if math.isfinite(label) else {"float": repr(label)}
    elif type(label) is bytes:
        return {"bytes": label.hex()}
    elif isinstance(label, tuple):
        return {"tuple": [encode_label(part) for part in label]}
    elif isinstance(label, frozenset):
        return {"frozenset": sorted(map(encode_label, label), key=json.dumps)}
    elif isinstance(label, datetime.date | datetime.time):
        tag = next(tag for tag, kind in _TIMES.items() if isinstance(label, kind))
        return {tag: label.isoformat()}
    raise TypeError(
        f"cannot store the label or feature name {label!r} of type {type(label).__name__}. "
        "Use text, numbers, bytes, None, dates, or tuples and frozensets of them"
    )


def keep_label(label: Hashable) -> Any:
    """Stand in for `encode_label` in a pickle, which can hold any label as it is."""
    return {"object": label}


def decode_label(record: Any) -> Hashable:
    """Undo `encode_label` or `keep_label`, or raise `ValueError`."""
    try:
        return _decode(record)
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise ValueError(f"a stored label or feature name is damaged: {error}") from None


def _decode(record: Any) -> Any:
    match record:
        case None | str() | int() | float():
            return record
        case {"object": Hashable() as label}:
            return label
        case {"float": str(text)}:
            return float(text)
        case {"bytes": str(text)}:
            return bytes.fromhex(text)
        case {"tuple": list(parts)}:
            return tuple(map(_decode, parts))
        case {"frozenset": list(parts)}:
            return frozenset(map(_decode, parts))
        case {"numpy": [str(dtype), value]}:
            return _decode_numpy(dtype, _decode(value))
        case dict() if len(record) == 1 and record.keys() <= _TIMES.keys():
            [(tag, text)] = record.items()
            return _TIMES[tag].fromisoformat(text)
    raise ValueError(f"{str(record)[:60]} is of no known type")


def _decode_numpy(name: str, value: Any) -> Any:
    is_known = name.startswith(("bool", "int", "uint", "float", "datetime64", "timedelta64"))
    if not (is_known or name in ("S", "U")) or "," in name or isinstance(value, tuple):
        raise ValueError(f"{name[:60]!r} is no type of numpy scalar")
    return np.array(value).astype(name)[()]
