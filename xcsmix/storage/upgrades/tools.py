"""What the steps share."""

from collections.abc import Collection
from typing import Any

import numpy as np


def with_fields(records: np.ndarray, added: dict[str, Any], dropped: Collection = ()) -> np.ndarray:
    """Return a copy of the records with other fields. A new one has its value's type."""
    columns = {name: records[name] for name in records.dtype.names or () if name not in dropped}
    columns |= {name: np.asarray(value) for name, value in added.items()}
    changed = np.zeros(records.shape, [(name, column.dtype) for name, column in columns.items()])
    for name, column in columns.items():
        changed[name] = column
    return changed
