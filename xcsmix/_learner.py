"""What the regressor, the classifier and the agent share: a population and its mixer."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from xcsmix._parameters import check_seed
from xcsmix.core import allocation
from xcsmix.core.mix import UnusableWeightsError
from xcsmix.core.state import State
from xcsmix.mixing import Mixer, _resolve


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
