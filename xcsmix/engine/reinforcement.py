"""The agent's engine. Its caller writes observations into `transitions`, to spare a copy."""

from collections.abc import Callable, Sequence
from typing import Any, Self

from xcsmix._limits import MAX_RULES
from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import Sizes, State
from xcsmix.core.population import allocation
from xcsmix.core.prediction.mix import UnusableWeightsError
from xcsmix.core.reinforcement.outcomes import link_all_steps
from xcsmix.core.reinforcement.room import ENOUGH_ROOM, OUT_OF_RULES
from xcsmix.core.reinforcement.step import (
    REFUSED,
    choose_action,
    form_action_set,
    learn_step,
    recall_mask,
)
from xcsmix.core.reinforcement.transitions import SAVED, Transitions, new_transitions
from xcsmix.engine.agent_compaction import compact_rules
from xcsmix.engine.agent_growth import with_longer_window, with_more_rules
from xcsmix.engine.base import Engine, MatchSet
from xcsmix.engine.packing import typed
from xcsmix.mixing import Mixer
from xcsmix.parameters.agent import check_stored_options
from xcsmix.parameters.checks import require, require_within
from xcsmix.parameters.supervised import for_core
from xcsmix.storage.model_file import Arrays, Header


class AgentEngine(Engine):
    # Format 1 has agents with copies past their budget. They must answer as they did, so the
    # excess goes only when they next learn.
    overdraft = MAX_RULES

    state: State
    transitions: Transitions

    @classmethod
    def new(
        cls,
        options: dict[str, Any],
        mixer: Mixer,
        seed: int | None,
        symbols: Sequence[int],
        actions: int,
    ) -> Self:
        if options["action_coding"] != "advocated":
            symbols, actions = [*symbols, *[0] * options["action_inputs"]], 1
        if options["max_rules"] < actions:
            raise ValueError(f"max_rules must be at least {actions}, one an action")
        engine = cls(options, mixer, seed)
        sizes = Sizes(len(symbols), actions=actions, window=options["window"])
        engine.adopt(State.new(for_core(options), sizes, symbols, engine.seed))
        engine.transitions = new_transitions(engine.state, options)
        return engine

    @property
    def steps(self) -> int:
        return int(self.transitions.progress.steps)

    def bound_actions(self, lowest: Floats, highest: Floats) -> None:
        self.transitions.lowest[:], self.transitions.highest[:] = lowest, highest

    def recall_mask(self) -> None:
        """Bar the actions that were barred when the observation was learned, if it was."""
        if self.transitions.progress.has_met_masks:
            recall_mask(self.state, self.transitions)

    def choose(self, explores: bool) -> int | None:
        """Return the action for the observation, or None if the observation is refused."""
        try:
            if explores:
                self._try_users_mixer()
            action = choose_action(self.state, self.transitions, explores)
        except UnusableWeightsError as error:
            raise self.mixer_error(error) from None
        return None if action == REFUSED else action

    def learn(self, action: int, reward: float, terminated: bool) -> bool:
        """Learn a step, unless either observation is refused. Return whether it was learned."""
        try:
            self._try_users_mixer()
            result = learn_step(self.state, self.transitions, action, reward, terminated)
        except UnusableWeightsError as error:
            raise self.mixer_error(error) from None
        if result not in (ENOUGH_ROOM, REFUSED):
            self._grow(with_more_rules if result == OUT_OF_RULES else with_longer_window)
        return result != REFUSED

    def q_values(self) -> Floats:
        """Return the prediction array that a greedy `choose` has just formed."""
        return self.transitions.q_values.copy()

    def action_set(self, action: int) -> MatchSet:
        form_action_set(self.state, self.transitions, action)
        return self.last_match_set()

    def compact(self) -> None:
        before = self.checkpoint()
        try:
            with self.mixing_by(None):
                compact_rules(self.state, self.transitions)
        except BaseException:
            self.restore(before)
            raise

    def to_parts(self) -> tuple[Header, Arrays]:
        header, arrays = super().to_parts()
        return header, arrays | {name: part.copy() for name, part in self._stored_steps().items()}

    @classmethod
    def from_parts(cls, header: Header, arrays: Arrays, mixer: Mixer) -> Self:
        check_stored_options(header["options"])
        require(header["sizes"] is not None, "the rules are missing")
        engine = super().from_parts(header, arrays, mixer)
        engine._take_stored_steps(arrays)  # noqa: SLF001 (its own class)
        return engine

    def _grow(self, enlarge: Callable[[Header, Arrays], tuple[Header, Arrays]]) -> None:
        header, arrays = enlarge(*self.to_parts())
        try:
            larger = self.from_parts(header, arrays, self.mixer)
        except ValueError:  # It would pass the limit on a model's size, so it stays as it is.
            self.options = self.options | {"grows_rules": False, "grows_window": False}
            self.transitions.settings.grows_rules = self.transitions.settings.grows_window = False
            return
        self.options, self.state = larger.options, larger.state
        self.transitions = larger.transitions

    def _take_stored_steps(self, arrays: Arrays) -> None:
        state = self.state
        require_within(
            "the action's inputs", self.options["action_inputs"], 0, state.sizes.features - 1
        )
        self.transitions = transitions = new_transitions(state, self.options)
        for name, part in self._stored_steps().items():
            part[...] = typed(arrays, name, part.dtype, part.shape)
        require_within("the count of steps", transitions.progress.steps, 0, 2**60)
        require_within("a frequency", transitions.frequency[: state.stream.time], 1e-100, 1e9)
        progress = transitions.progress
        require_within("an action", progress.held_action, 0, len(transitions.q_values) - 1)
        require_within("the sweep", progress.swept_to, 0, state.stream.time)
        require_within("the refitted rule", progress.refitted, 0, len(state.population.rules) - 1)
        require_within("a share", [progress.refits_owed, progress.recurrence], 0, 1)
        link_all_steps(state, transitions)

    def _stored_steps(self) -> Arrays:
        """Return views of the part of the transitions that is saved."""
        filled = slice(self.state.stream.time)
        arrays = self.transitions.arrays
        return {
            name: arrays[name][filled if "window" in field.axes else ...]
            for name, field in SAVED.items()
        }

    def _try_users_mixer(self) -> None:
        """Let it fail before anything has changed, the random stream included."""
        if not self.mixer.is_built_in:
            inputs = self.transitions.inputs.copy()
            choose_action(self.state, self.transitions, False)
            self.transitions.inputs[:] = inputs
