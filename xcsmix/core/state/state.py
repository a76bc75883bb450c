"""All the parts of one model."""

import copy
from typing import Any, Self

import numpy as np

from xcsmix.core.adaptive.system import Adaptive
from xcsmix.core.agent.outcomes import link_all_steps
from xcsmix.core.agent.transitions import Transitions
from xcsmix.core.boosting.rules import Boosting, index_rules
from xcsmix.core.corrections.calibration import Calibration
from xcsmix.core.corrections.effects import Effects
from xcsmix.core.corrections.forecast import Corrections
from xcsmix.core.corrections.kalman import Kalman
from xcsmix.core.corrections.outliers import Outliers
from xcsmix.core.corrections.sampling import Sampling
from xcsmix.core.corrections.smoothers import Smoothers
from xcsmix.core.data.fields import Scratch
from xcsmix.core.data.parts import Arrays, Options, Part
from xcsmix.core.data.random import seeded
from xcsmix.core.guided.breeding.rate import GaRate
from xcsmix.core.guided.breeding.regret import Regrets
from xcsmix.core.guided.breeding.sequential import SequentialTest
from xcsmix.core.guided.memory.errors import Rehearsal
from xcsmix.core.guided.memory.retention import Retention
from xcsmix.core.guided.replay.part import Replay
from xcsmix.core.guided.replay.search import index_all_rows
from xcsmix.core.guided.wide.linear import GlobalModel
from xcsmix.core.guided.wide.relevance import Relevance
from xcsmix.core.monitor.change import Cusum
from xcsmix.core.monitor.copies import Copies, link_all_marks
from xcsmix.core.monitor.findings import Findings
from xcsmix.core.monitor.order import Order
from xcsmix.core.monitor.review import Review
from xcsmix.core.monitor.runs import Runs
from xcsmix.core.monitor.tails import Tails, recall_tails
from xcsmix.core.state.layout import Layout, Sizes
from xcsmix.core.xcs.evolution.slots import rebuild_tables
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.stream import Stream

PADDING = 16  # elements: two cache lines


class State:
    """It holds each part under its name. Those listed here are None when they are absent.

    `arrays` has the fields of them all, under the keys that a file gives them.
    """

    population: Population
    stream: Stream
    replay: Replay | None = None
    transitions: Transitions | None = None
    adaptive: Adaptive | None = None
    findings: Findings | None = None
    order: Order | None = None
    runs: Runs | None = None
    copies: Copies | None = None
    tails: Tails | None = None
    cusum: Cusum | None = None
    review: Review | None = None
    corrections: Corrections | None = None
    outliers: Outliers | None = None
    sampling: Sampling | None = None
    effects: Effects | None = None
    calibration: Calibration | None = None
    kalman: Kalman | None = None
    smoothers: Smoothers | None = None
    linear: GlobalModel | None = None
    relevance: Relevance | None = None
    regrets: Regrets | None = None
    sequential: SequentialTest | None = None
    ga_rate: GaRate | None = None
    retention: Retention | None = None
    rehearsal: Rehearsal | None = None
    boosting: Boosting | None = None

    def __init__(self, layout: Layout, arrays: Arrays) -> None:
        self.layout, self.sizes = layout, layout.sizes
        self.parts: list[Part] = []
        self.arrays: Arrays = {}
        for kind in layout.kinds:
            self.hold(self.linked(kind, {name: arrays[kind.prefix + name] for name in kind.fields}))

    @classmethod
    def new(cls, options: Options, sizes: Sizes, symbol_count: Any, seed: int | None) -> Self:
        """Return a model with no rules. `symbol_count` is 0 for each numeric feature."""
        symbolic = np.flatnonzero(symbol_count)
        layout = Layout(options, sizes, len(symbolic))
        state = cls(layout, layout.allocate())
        state.configure(options)
        p, stream = state.population, state.stream
        p.random[:], p.source[:] = seeded(seed), np.arange(p.source.shape[1])
        stream.symbol_count[:], stream.symbolic_features[:] = symbol_count, symbolic
        return state

    @property
    def options(self) -> Options:
        return self.layout.options

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays.values())

    @property
    def rows_seen(self) -> int:
        """The rows that it has been given, with those that its rules never got."""
        parts = self.copies, self.outliers, self.sampling
        return int(self.stream.time + sum(own.passed for own in parts if own))

    @property
    def system(self) -> Adaptive:
        """The parts of the defaults' step, where the caller knows that the model takes it."""
        assert self.adaptive is not None
        return self.adaptive

    def configure(self, options: Options) -> None:
        """Take options that call for the same parts."""
        self.layout = copy.copy(self.layout)
        self.layout.options = options
        for part in self.parts:
            part.configure(options)

    def rebuild(self) -> None:
        """Work out the derived arrays from the saved ones, which stay as they are."""
        rebuild_tables(self.population)
        if self.replay:
            index_all_rows(self.stream, self.replay)
        if self.boosting:
            index_rules(self.boosting)
        if self.tails and self.findings:
            recall_tails(self.findings, self.tails)
        if self.copies:
            link_all_marks(self.copies)
        if self.transitions:
            link_all_steps(self.stream, self.transitions)

    def copy(self) -> "State":
        """Return a copy that shares nothing with it."""
        own = {key: array.copy() for key, array in self.arrays.items() if not self._is_scratch(key)}
        return State(self.layout, own | self._new_scratch())

    def with_own_scratch(self) -> "State":
        """Return a view of the model as it now is, which another thread can predict with."""
        return State(self.layout, self.arrays | self._new_scratch())

    def with_mixer_memory(self, width: int, shared: int) -> "State":
        """Return the model with zeroed room for what a mixer learns."""
        layout = self._layout_for({}, self.sizes._replace(mixer_width=width, mixer_shared=shared))
        keys = ("mixer_state", "member_state", "mixer_shared")
        return State(layout, self.arrays | {key: np.zeros(layout.shapes[key]) for key in keys})

    def for_adaptive_step(self) -> "State":
        """Return a view that the defaults' step can predict with, also of a textbook model."""
        if self.adaptive:
            return self
        layout = self._layout_for({"is_adaptive": True}, self.sizes)
        added = layout.fields.keys() - self.arrays.keys()
        blanks = {key: layout.fields[key].blank(layout.shapes[key]) for key in added}
        return State(layout, self.arrays | blanks | self._new_scratch())

    def without(self, *names: str) -> "State":
        """Return the very same parts but for these. What it learns, this model has learned."""
        view = State.__new__(State)
        view.layout = self._layout_for({"without": [*self.options["without"], *names]}, self.sizes)
        view.sizes, view.parts, view.arrays = self.sizes, [], {}
        for part in (part for part in self.parts if type(part) in view.layout.kinds):
            is_whole = all(getattr(part, name) in (None, *view.parts) for name in part.links)
            view.hold(part if is_whole else view.linked(type(part), part.arrays))
        return view

    def _layout_for(self, changes: Options, sizes: Sizes) -> Layout:
        return Layout({**self.options, **changes}, sizes, len(self.stream.symbolic_features))

    def linked(self, kind: type[Part], arrays: Arrays) -> Part:
        links: dict[str, Any] = dict.fromkeys(kind.links)
        for name, link in kind.links.items():
            for part in self.parts:
                links[name] = part if isinstance(part, link.kind) else links[name]
        return kind(arrays | links)

    def hold(self, part: Part) -> None:
        self.parts.append(part)
        self.arrays |= {part.prefix + name: array for name, array in part.arrays.items()}
        setattr(self, part.name, part)

    def _is_scratch(self, key: str) -> bool:
        return isinstance(self.layout.fields[key].role, Scratch)

    def _new_scratch(self) -> Arrays:
        """Two threads that wrote to one cache line would slow each other down."""
        scratch = {}
        for key in filter(self._is_scratch, self.arrays):
            like = self.arrays[key]
            room = self.layout.fields[key].blank((like.size + 2 * PADDING,))
            scratch[key] = room[PADDING : PADDING + like.size].reshape(like.shape)
        scratch["mixer"][...] = self.arrays["mixer"]
        return scratch
