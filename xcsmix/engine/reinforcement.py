"""The agent's engine. Its caller writes observations into `transitions`, to spare a copy."""

from collections.abc import Sequence
from typing import Any, Self

from xcsmix._limits import MAX_RULES
from xcsmix.core.data.records import Floats
from xcsmix.core.data.state import Sizes, State
from xcsmix.core.population import allocation
from xcsmix.core.prediction.mix import UnusableWeightsError
from xcsmix.core.reinforcement.step import REFUSED, choose_action, form_action_set, learn_step
from xcsmix.core.reinforcement.transitions import SAVED, Transitions, new_transitions
from xcsmix.engine.agent_compaction import compact_rules
from xcsmix.engine.base import Engine, MatchSet
from xcsmix.engine.packing import typed
from xcsmix.mixing import Mixer
from xcsmix.parameters.agent import check_stored_options
from xcsmix.parameters.checks import require, require_within
from xcsmix.parameters.supervised import to_settings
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
        if options["max_rules"] < actions:
            raise ValueError(f"max_rules must be at least {actions}, one an action")
        engine = cls(options, mixer, seed)
        sizes = Sizes(len(symbols), actions=actions, window=options["window"])
        engine.adopt(allocation.new_state(to_settings(options), sizes, symbols, engine.seed))
        engine.transitions = new_transitions(engine.state, options)
        return engine

    @property
    def steps(self) -> int:
        return int(self.transitions.progress.steps)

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
            return learn_step(self.state, self.transitions, action, reward, terminated)
        except UnusableWeightsError as error:
            raise self.mixer_error(error) from None

    def q_values(self) -> Floats:
        """Return the prediction array that a greedy `choose` has just formed."""
        return self.transitions.q_values.copy()

    def action_set(self, action: int) -> MatchSet:
        form_action_set(self.state, self.transitions, action)
        return self.last_match_set()

    def compact(self) -> None:
        with self.mixing_by(None):
            compact_rules(self.state, self.transitions)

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

    def _take_stored_steps(self, arrays: Arrays) -> None:
        state = self.state
        self.transitions = transitions = new_transitions(state, self.options)
        for name, part in self._stored_steps().items():
            part[...] = typed(arrays, name, part.dtype, part.shape)
        require_within("the count of steps", transitions.progress.steps, 0, 2**60)
        require_within("a frequency", transitions.frequency[: state.totals.time], 1e-100, 1e9)
        require_within("an action", transitions.progress.held_action, 0, state.sizes.actions - 1)

    def _stored_steps(self) -> Arrays:
        """Return views of the part of the transitions that is saved."""
        filled = slice(self.state.totals.time)
        arrays = self.transitions.arrays
        return {name: arrays[name][filled if field.axes else ...] for name, field in SAVED.items()}

    def _try_users_mixer(self) -> None:
        """Let it fail before anything has changed, the random stream included."""
        if not self.mixer.is_built_in:
            choose_action(self.state, self.transitions, False)
