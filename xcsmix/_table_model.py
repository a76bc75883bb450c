"""What follows from having columns and targets: storing them, and showing rules in their terms."""

from typing import Any

import numpy as np

from xcsmix._columns import Columns
from xcsmix._learner import Learner
from xcsmix._packing import Arrays, check_options, require
from xcsmix._targets import Classes, Numbers, Targets
from xcsmix.mixing import Mixer


class TableModel(Learner):
    _columns: Columns
    _targets: Targets

    def _to_parts(self) -> tuple[dict[str, Any], Arrays]:
        header, arrays = super()._to_parts()
        return header | {
            "features": self._columns.to_json(),
            "targets": self._targets.to_json(),
        }, arrays

    def _from_parts(self, header: dict[str, Any], arrays: Arrays, mixer: Mixer) -> None:
        check_options(header["options"])
        super()._from_parts(header, arrays, mixer)
        targets = Classes if self._kind == "XCSClassifier" else Numbers
        self._columns = Columns.from_json(header["features"])
        self._targets = targets.from_json(header["targets"])
        self._check_sizes()

    def _check_sizes(self) -> None:
        """Rows and targets reach the kernels unchecked, at the widths that these give."""
        features = self._columns.n_features
        if "boxes" in self._options:
            lower, upper = (np.array(bounds, float) for bounds in self._options["boxes"])
            require(
                lower.shape == upper.shape == (self._options["max_rules"], features)
                and bool((lower <= upper).all()),
                "the boxes are damaged",
            )
        if self._state is not None:
            require(
                self._state.sizes[:3] == (features, self._targets.n_outputs, 1),
                "the features or the targets do not fit the rules",
            )
