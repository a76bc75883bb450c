"""What follows from having columns and targets: storing them, and showing rules in their terms."""

import json
from typing import Any, Self

import numpy as np

from xcsmix.core.data.state import Sizes
from xcsmix.encoding.columns import Columns
from xcsmix.encoding.targets import Classes, Numbers, Targets
from xcsmix.engine.packing import Arrays, check_options, live_slots, require
from xcsmix.learners.base import Learner
from xcsmix.learners.loading import reading, saved_mixer
from xcsmix.mixing import Mixer, _resolve
from xcsmix.parameters.supervised import CLASSIC, check_seed, choose, to_settings
from xcsmix.rules.document import FORMAT, seeded_state
from xcsmix.rules.explanation import Explanation, explain_set
from xcsmix.rules.reader import Vocabulary
from xcsmix.rules.sequence import Rules
from xcsmix.rules.text import word


class TableModel(Learner):
    _columns: Columns
    _targets: Targets

    @classmethod
    def from_rules(
        cls,
        rules: Rules | str,
        *,
        mixing: str | Mixer | None = None,
        seed: int | None = None,
        **parameters: Any,
    ) -> Self:
        """Make a model that starts from these rules, and goes on with `learn_one` or `learn_many`.

        Parameters
        ----------
        rules : Rules or str
            What `rules()` returned, a slice of that, or the text from its `to_json()`.
        mixing, seed, **parameters
            As for the constructor. Parameters and mixer default to the exporting model's.

        Examples
        --------
        >>> from xcsmix import XCSFRegressor
        >>> model = XCSFRegressor.from_boxes([[0]], [[4]]).fit([[1], [3]], [10.0, 14.0])
        >>> XCSFRegressor.from_rules(model.rules().to_json()).predict([[2]])
        array([12.])
        """
        for name in parameters.keys() & {"condition", "local_model", "preset"}:
            raise TypeError(f"from_rules takes no {name}: the rules decide it")
        # Checked first, so that a bad argument is not blamed on the rules.
        choose(CLASSIC, parameters)
        seed, mixer = check_seed(seed), None if mixing is None else _resolve(mixing)
        model = cls.__new__(cls)
        with reading("cannot read the rules"):
            document = _parse_rules(rules, model._kind)
            header: dict[str, Any] = {
                "seed": seed,
                "notes": {},
                "memory_owner": None,
                "sizes": None,
            }
            header = document | header
            header["options"] = choose(document["options"], parameters)
            header["features"] = document["features"] or Columns().to_json()
            model._from_parts(header, {}, mixer or saved_mixer(document))
            if document["rules"]:
                model._seed_with(document)
        return model

    def explain(self, x: Any) -> Explanation:
        """Return the rules that match one input, with their predictions and mixing weights.

        Examples
        --------
        >>> from xcsmix import XCSFRegressor
        >>> model = XCSFRegressor.from_boxes([[0], [0]], [[1], [2]], local_model="constant")
        >>> model.fit([[0.5], [0.6], [1.5]], [1.0, 3.0, 5.0]).explain([0.5])
        2.33333, from 2 matching rules
          0.667 * 2  0 <= x0 <= 1
          0.333 * 3  0 <= x0 <= 2
        """
        with self._lock:
            prediction, targets = self.predict_one(x), self._targets
            if isinstance(targets, Classes):
                return explain_set(self, self._state, prediction, targets.sorted_order)
            return explain_set(self, self._state, prediction, slice(None) if targets.shape else 0)

    def predict_one(self, x: Any) -> Any:
        raise NotImplementedError

    def _vocabulary(self) -> Vocabulary:
        targets = self._targets
        if isinstance(targets, Classes):
            return Vocabulary(self._columns, tuple(f"P({word(label)})" for label in targets.labels))
        if targets.shape:
            return Vocabulary(self._columns, tuple(f"y{i}" for i in range(targets.n_outputs)))
        return Vocabulary(self._columns, (word(self._notes.get("target", "y")),))

    def _rules_heading(self) -> dict[str, Any]:
        return super()._rules_heading() | {"targets": self._targets}

    def _seed_with(self, document: dict[str, Any]) -> None:
        columns, options = self._columns, self._options
        sizes = Sizes(columns.n_features, self._targets.n_outputs, window=options["window"])
        state = seeded_state(document, to_settings(options), sizes, columns, self._seed)
        self._adopt(state, self._mixer)
        self._note_boxes()

    def _note_boxes(self) -> None:
        """Let `fit` start a fixed population afresh from the boxes that it now has."""
        state = self._state
        if state is not None and not self._options["evolves"]:
            slots = live_slots(state)
            boxes = [state.lower[slots].tolist(), state.upper[slots].tolist()]
            self._options = self._options | {"boxes": boxes}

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
                lower.shape
                == upper.shape
                == (min(len(lower), self._options["max_rules"]), features)
                and bool((lower <= upper).all()),
                "the boxes are damaged",
            )
        if self._state is not None:
            require(
                self._state.sizes[:3] == (features, self._targets.n_outputs, 1),
                "the features or the targets do not fit the rules",
            )


def _parse_rules(rules: Rules | str, kind: str) -> dict[str, Any]:
    try:
        document = json.loads(rules.to_json() if isinstance(rules, Rules) else rules)
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"pass rules() or the text of its to_json() ({error})") from None
    is_ours = isinstance(document, dict) and document.get("format") == FORMAT["format"]
    require(is_ours, "the JSON was not written by rules().to_json()")
    require(document["version"] == FORMAT["version"], "they are from a newer xcsmix")
    require(document["kind"] == kind, f"they are of an {document['kind']}, not of an {kind}")
    return document
