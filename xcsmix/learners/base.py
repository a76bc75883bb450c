"""What the regressor, the classifier and the agent share: a population and its mixer."""

import copy
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from xcsmix.core.compiler.native import Bundle
from xcsmix.core.data.state import Sizes, State
from xcsmix.core.population import allocation
from xcsmix.core.prediction.mix import UnusableWeightsError
from xcsmix.engine.packing import Arrays, live_slots, pack_state, require, unpack_state
from xcsmix.mixing import Mixer, _resolve
from xcsmix.parameters.supervised import check_seed
from xcsmix.rules.reader import RuleReader, Vocabulary, usefulness
from xcsmix.rules.sequence import Rules
from xcsmix.storage.model_file import write_model_file

KINDS = ("XCSFRegressor", "XCSClassifier", "XCSAgent")


class Learner:
    def __init__(
        self, options: dict[str, Any], mixing: str | Mixer | None, seed: int | None
    ) -> None:
        self._options = options
        self._seed = check_seed(seed)
        self._mixer = _resolve(options["mixing"] if mixing is None else mixing)
        self._mixer._check_population(options["evolves"])
        self._memory_owner: str | None = None  # the mixer whose learning the state holds
        self._state: State | None = None  # made at the first row, which gives the shapes
        self._notes: dict[str, Any] = {}  # the command's, saved with the model
        self._lock = threading.RLock()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} with {self.n_rules} rules, mixing by {self._mixer.name}>"

    @property
    def n_rules(self) -> int:
        """The number of distinct rules; one with several copies counts once."""
        with self._lock:
            state = self._state
            return 0 if state is None else int(np.count_nonzero(state.rules["numerosity"]))

    @property
    def mixing(self) -> str | Mixer:
        """The mixing model: a name, or the user's own mixer. It may be set at any time."""
        return self._mixer.name if self._mixer._built_in else self._mixer

    @mixing.setter
    def mixing(self, mixing: str | Mixer) -> None:
        mixer = _resolve(mixing)
        mixer._check_population(self._options["evolves"])
        with self._lock:
            if self._state is not None:
                self._adopt(self._state, mixer)
            self._mixer = mixer

    def rules(self) -> Rules:
        """Return the rules, most useful first: by fitness times the share of inputs matched.

        Returns
        -------
        Rules
            A sequence that prints as text, and has `to_records` and `to_json`. It is empty
            until the first row has been learned.

        Examples
        --------
        >>> from xcsmix import XCSFRegressor
        >>> model = XCSFRegressor.from_boxes([[0]], [[4]]).fit([[1], [3]], [10.0, 14.0])
        >>> rule = model.rules()[0]
        >>> rule.condition, rule.formula
        ('0 <= x0 <= 4', 'y = 12 + 2*(x0 - 2)')
        """
        with self._lock:
            state = self._state
            if state is None:
                return self._rules_in([])
            slots = live_slots(state)
            merits = usefulness(state.rules[slots], state.totals.time)
            return self._rules_in(slots[np.argsort(-merits, kind="stable")])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file, from which `xcsmix.load` resumes it exactly.

        The file is replaced atomically. It holds the rows in the model's window, so treat it
        as you would the data.

        Examples
        --------
        >>> import pathlib, tempfile, xcsmix
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     xcsmix.XCSFRegressor().save(pathlib.Path(folder, "model.xcs"))
        ...     xcsmix.load(pathlib.Path(folder, "model.xcs")).n_rules
        0
        """
        with self._lock:
            write_model_file(path, *self._to_parts())

    def __getstate__(self) -> dict[str, Any]:
        # Unlike a file, a pickle can hold any label and a user's mixer.
        with self._lock:
            attributes = {name: value for name, value in vars(self).items() if name != "_lock"}
            state = attributes.pop("_state")
            bundles = {
                name: (type(value), copy.deepcopy(attributes.pop(name).arrays))
                for name, value in list(attributes.items())
                if isinstance(value, Bundle)
            }
            return {
                "attributes": attributes | {"_mixer": self.mixing},
                "state": state and (pack_state(state), tuple(state.sizes)),
                "bundles": bundles,
            }

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        vars(self).update(pickled["attributes"], _state=None, _lock=threading.RLock())
        self._mixer, self._notes = _resolve(self._mixer), dict(self._notes)
        for name, (kind, arrays) in pickled["bundles"].items():
            setattr(self, name, kind({key: np.array(array) for key, array in arrays.items()}))
        if pickled["state"]:
            packed, sizes = pickled["state"]
            self._adopt(unpack_state(packed, Sizes(*sizes)), self._mixer)

    @property
    def _kind(self) -> str:
        return next(kind.__name__ for kind in type(self).__mro__ if kind.__name__ in KINDS)

    def _vocabulary(self) -> Vocabulary:
        raise NotImplementedError

    def _rules_in(self, slots: Any) -> Rules:
        state = self._state
        reader = state and RuleReader(state, np.asarray(slots, np.int64), self._vocabulary())
        return Rules(reader, range(len(slots)), self._rules_heading())

    def _rules_heading(self) -> dict[str, Any]:
        """Return what exported rules say of their model. A part may be anything with `to_json`."""
        return {
            "kind": self._kind,
            "options": {name: value for name, value in self._options.items() if name != "boxes"},
            "mixing": self._mixer.name,
            "mixing_is_users": not self._mixer._built_in,
            "features": self._state and self._vocabulary().columns,
        }

    def _to_parts(self) -> tuple[dict[str, Any], Arrays]:
        """Return the header and the arrays of a model file. A subclass adds its own."""
        state = self._state
        header = {
            "kind": self._kind,
            "options": self._options,
            "seed": self._seed,
            "mixing": self._mixer.name,
            "mixing_is_users": not self._mixer._built_in,
            "memory_owner": self._memory_owner,
            "notes": self._notes,
            "sizes": state and state.sizes._asdict(),
        }
        return header, {} if state is None else pack_state(state)

    def _from_parts(self, header: dict[str, Any], arrays: Arrays, mixer: Mixer) -> None:
        """Undo `_to_parts`, in place of `__init__`. A subclass checks and takes its own parts."""
        Learner.__init__(self, header["options"], mixer, header["seed"])
        self._notes, self._memory_owner = header["notes"], header["memory_owner"]
        require(isinstance(self._notes, dict), "the notes are damaged")
        if header["sizes"] is not None:
            self._adopt(unpack_state(arrays, Sizes(**header["sizes"])), mixer)

    def _adopt(self, state: State, mixer: Mixer) -> None:
        """Make `state` this model's, mixing by `mixer`."""
        state = self._equipped(state, mixer)
        if any(mixer._memory(state)):
            self._memory_owner = mixer.name
        self._state = state

    def _equipped(self, state: State, mixer: Mixer) -> State:
        """Install `mixer`. One that learns starts afresh, unless the memory is already its own."""
        memory, sizes = mixer._memory(state), state.sizes
        is_own = self._memory_owner == mixer.name
        if any(memory) and not (is_own and memory == (sizes.mixer_width, sizes.mixer_shared)):
            state = allocation.with_mixer_memory(state, *memory)
        mixer._install(state)
        return state

    @contextmanager
    def _mixing_by(self, mixing: str | Mixer | None) -> Iterator[State | None]:
        """Lock the model and give its state, with another mixer for the while."""
        mixer = self._mixer if mixing is None else _resolve(mixing)
        mixer._check_population(self._options["evolves"])
        with self._lock:
            state = self._state
            try:
                yield None if state is None else self._equipped(state, mixer)
            except UnusableWeightsError as error:
                raise blame(mixer, error) from None
            finally:
                if state is not None:
                    self._mixer._install(state)


def blame(mixer: Mixer, error: UnusableWeightsError, row: int | None = None) -> ValueError:
    where = "" if row is None else f" at row {row}"
    return ValueError(f"the mixer {mixer.name} gave {error}{where}")
