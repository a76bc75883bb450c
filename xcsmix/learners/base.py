"""What the regressor, the classifier and the agent share: a population and its mixer."""

import os
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, TypeVar

import numpy as np

from xcsmix.encoding.labels import Encode, encode_label, keep_label
from xcsmix.engine.census import statistics_of
from xcsmix.engine.packing import pack_state
from xcsmix.engine.trimming import has_few_digits
from xcsmix.learners.parts import Parts
from xcsmix.mixing import Mixer, _resolve
from xcsmix.parameters.checks import check, require
from xcsmix.parameters.plugged import named
from xcsmix.parameters.supervised import breeds
from xcsmix.rules.public.provenance import Provenance
from xcsmix.rules.reader import RuleReader, Vocabulary
from xcsmix.rules.sequence import Rules, public_rules
from xcsmix.storage.model_file import Arrays, Header, write_model_file
from xcsmix.storage.pickles import versioned_model
from xcsmix.storage.upgrades import FORMAT_VERSION, upgrade

Kind = TypeVar("Kind", bound=type)

KINDS: dict[str, type] = {}


def loadable(kind: Kind) -> Kind:
    """Let `load` find a learner by the name that its files give."""
    KINDS[kind.__name__] = kind
    return kind


def kind_of(learner: type) -> str:
    """Return the name that a learner is saved under, also if it is a user's subclass."""
    return next(name for name, kind in KINDS.items() if issubclass(learner, kind))


def parts_of(model: "Learner") -> Parts[Any, Any]:
    """The one way into a learner for the rest of the package, which users are not to see."""
    return model._parts  # noqa: SLF001


def public_vocabulary(model: "Learner") -> Vocabulary:
    """Return the names of the features, categories and classes as the model's rules give them."""
    with parts_of(model).lock:
        reader = model._rules_in([])._reader  # noqa: SLF001
        return reader.vocabulary if reader else model._vocabulary()  # noqa: SLF001


def made_of(learner: Any, parts: Parts[Any, Any]) -> Any:
    model = learner.__new__(learner)
    vars(model)["_parts"] = parts
    return model


def chosen_mixer(mixing: str | Mixer | None, options: dict[str, Any]) -> Mixer:
    return _resolve(options["mixing"] if mixing is None else mixing)


class Learner:
    _parts: Parts[Any, Any]

    def __repr__(self) -> str:
        mixer = self._parts.engine.mixer
        return f"<{type(self).__name__} with {self.n_rules} rules, mixing by {mixer.name}>"

    def __setattr__(self, name: str, value: Any) -> None:
        """Refuse what would be silently ignored. A user's subclass may use any name."""
        is_own = type(self) in KINDS.values() and "_parts" in vars(self)
        is_parameter = is_own and name in ("seed", "preset", *self._parts.engine.options)
        if is_parameter and not hasattr(type(self), name):
            raise AttributeError(f"{name} is fixed when a model is made: pass it then")
        super().__setattr__(name, value)

    @property
    def n_rules(self) -> int:
        """The number of distinct rules; one with several copies counts once."""
        with self._parts.lock:
            return self._parts.engine.n_rules

    @property
    def mixing(self) -> str | Mixer:
        """The mixing model: a name, or the user's own mixer. It may be set at any time."""
        with self._parts.lock:
            mixer = self._parts.engine.mixer
        return mixer.name if mixer.is_built_in else mixer

    @mixing.setter
    def mixing(self, mixing: str | Mixer) -> None:
        with self._parts.lock:
            self._parts.engine.use_mixer(_resolve(mixing))

    @property
    def evolving(self) -> bool:
        """Whether rules are born and deleted. Set it to False to hold the conditions still.

        The local models, the rules' statistics and the mixer go on learning as they did. Every
        mixer can then be used, also the two least-squares ones. An input that no rule matches is
        not covered, and no change in the stream is looked for. `fit`, `compact` and `merge`
        refuse a model that is held, since they would replace its rules.

        Examples
        --------
        >>> import numpy as np
        >>> from xcsmix import XCSFRegressor
        >>> X = np.random.default_rng(0).uniform(0, 6, (600, 1))
        >>> model = XCSFRegressor(max_rules=30, seed=1)
        >>> _ = model.learn_many(X, np.sin(X[:, 0]))
        >>> model.evolving = False
        >>> births = model.statistics()["births"]
        >>> _ = model.learn_many(X, np.cos(X[:, 0]))
        >>> model.statistics()["births"] == births
        True
        """
        with self._parts.lock:
            return breeds(self._parts.engine.options)

    @evolving.setter
    def evolving(self, evolving: bool) -> None:
        with self._parts.lock:
            engine = self._parts.engine
            if check("evolving", evolving, (True, False)) == breeds(engine.options):
                return
            require(engine.options["evolves"], "the rules of from_boxes cannot evolve")
            require(engine.n_rules, "there are no rules to hold still yet: let it learn first")
            engine.hold(not evolving)

    @property
    def parameters(self) -> Mapping[str, Any]:
        """A read-only mapping from each of the constructor's parameters to its value.

        That includes what the preset chose. A default that adapts is None, so passing the mapping
        to the constructor makes a like model. `parameters_in_force` says what those have come to.

        Examples
        --------
        >>> from xcsmix import XCSFRegressor
        >>> parameters = XCSFRegressor(preset="classic", ga_interval=50).parameters
        >>> parameters["ga_interval"], parameters["max_rules"], parameters["mixing"]
        (50.0, 2000, 'fitness')
        """
        if "parameters" in vars(self):
            return vars(self)["parameters"]  # type: ignore[no-any-return]
        with self._parts.lock:
            own = {"mixing": self.mixing, "seed": self._parts.engine.seed}
            return MappingProxyType(own | self._parameters())

    @parameters.setter
    def parameters(self, value: Any) -> None:
        """A user's subclass may have an attribute of its own under so common a name."""
        if type(self) in KINDS.values():
            raise AttributeError("parameters are fixed when a model is made: pass them then")
        vars(self)["parameters"] = value

    def statistics(self) -> dict[str, Any]:
        """Return the population's size and shape, and counts of what evolution has done so far.

        Returns
        -------
        dict
            births, coverings, deletions
                Copies of rules that were bred, made for an unmatched input, and removed.
            subsumptions
                Copies that a more general rule took over.
            macro_rules, micro_rules
                The distinct rules, and the rules with their copies.
            match_set_size, generality
                The mean number of distinct rules that match a row, and the mean share of the rows
                that a copy matches. They are measured on up to 1,000 rows of the window, and are
                NaN while it has none.
            findings
                What it has concluded about the stream and now acts on, as a list of phrases.

        Examples
        --------
        >>> from xcsmix import XCSFRegressor
        >>> model = XCSFRegressor.from_boxes([[0], [0]], [[1], [2]]).fit([[0.5], [1.5]], [1, 2])
        >>> found = model.statistics()
        >>> found["macro_rules"], found["match_set_size"], found["generality"], found["births"]
        (2, 1.5, 0.75, 0)
        """
        with self._parts.lock:
            return statistics_of(self._parts.engine, self._vocabulary().columns.keys)

    def rules(self) -> Rules:
        """Return the rules, most useful first: by fitness times the share of inputs matched.

        They show only what at least five rows stand behind. A rule that has learned fewer is left
        out, and a category or a class that has occurred in fewer has no name.

        Returns
        -------
        Rules
            A sequence that prints as text, and has `to_records` and `to_json`. It is empty
            until five rows have been learned.

        Examples
        --------
        >>> from xcsmix import XCSFRegressor
        >>> model = XCSFRegressor.from_boxes([[0]], [[4]])
        >>> rule = model.fit([[0], [1], [2], [3], [4]], [8, 10, 12, 14, 16]).rules()[0]
        >>> rule.condition, rule.formula
        ('0 <= x0 <= 4', 'y = 12 + 2*(x0 - 2)')
        """
        with self._parts.lock:
            return self._rules_in(self._parts.engine.ranked_slots(), keeps_places=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file, from which `xcsmix.load` resumes it exactly.

        The file is replaced atomically. It holds the rows in the model's window, so only its owner
        may read it.

        Examples
        --------
        >>> import pathlib, tempfile, xcsmix
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     xcsmix.XCSFRegressor().save(pathlib.Path(folder, "model.xcs"))
        ...     xcsmix.load(pathlib.Path(folder, "model.xcs")).n_rules
        0
        """
        with self._parts.lock:
            header, arrays = self._to_saved(encode_label)
            for own in filter(None, [header, header.get("behind")]):
                own["options"] = named(own["options"])
            # A stream's checkpoints would shrink little, and take many times as long.
            write_model_file(path, header, arrays, compressed=has_few_digits(arrays))

    def __getstate__(self) -> dict[str, Any]:
        """Return what a file holds, and what it cannot: any label, a user's code and attributes."""
        with self._parts.lock:
            header, arrays = self._to_saved(keep_label)
            return {
                "version": FORMAT_VERSION,
                "header": header,
                "arrays": arrays,
                "mixing": self.mixing,
                "attributes": {name: part for name, part in vars(self).items() if name != "_parts"},
            }

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        """Upgrade, check and build. Files and rules come this way too."""
        saved = versioned_model(pickled, kind_of(type(self)))
        header, arrays = upgrade(saved["version"], saved["header"], saved["arrays"])
        require(isinstance(header["notes"], dict), "the notes are damaged")
        self._parts = self._build_parts(header, arrays, _resolve(saved["mixing"]))
        self._parts.notes = dict(header["notes"])
        self._parts.provenance = Provenance.from_json(header["provenance"])
        vars(self).update(saved["attributes"])

    def _to_saved(self, encode: Encode) -> tuple[Header, Arrays]:
        header, arrays = self._parts.engine.to_parts()
        header |= {"kind": kind_of(type(self)), "notes": dict(self._parts.notes)}
        header["provenance"] = self._parts.provenance.to_json()
        return header | self._describe_terms(encode), arrays

    def _describe_terms(self, encode: Encode) -> Header:
        """Return the header's entries for the user's features and targets, or spaces."""
        raise NotImplementedError

    def _build_parts(self, header: Header, arrays: Arrays, mixer: Mixer) -> Parts[Any, Any]:
        """Undo `_to_saved`, or raise."""
        raise NotImplementedError

    def _parameters(self) -> dict[str, Any]:
        """Return all but the mixer and the seed."""
        raise NotImplementedError

    def _vocabulary(self) -> Vocabulary:
        raise NotImplementedError

    def _packed(self) -> Arrays:
        """Return the rules, and the rows to judge by what they may show."""
        return pack_state(self._parts.engine.ready_state)

    def _rules_in(self, slots: Any, keeps_places: bool = True) -> Rules:
        parts, heading = self._parts, self._rules_heading()
        if parts.engine.state is None:
            return Rules(None, [], heading)
        packed = self._packed()
        private = RuleReader(packed, parts.engine.options, self._vocabulary())
        chosen = packed["slots"].searchsorted(np.asarray(slots, np.int64)).tolist()
        return public_rules(private, parts.provenance, chosen, heading, keeps_places=keeps_places)

    def _rules_heading(self) -> Header:
        """Return what exported rules say of their model. A part may be anything with `to_json`."""
        engine = self._parts.engine
        options = {name: value for name, value in engine.options.items() if name != "boxes"}
        heading = {"kind": kind_of(type(self))} | engine.describe()
        return heading | {"options": options, "features": None}
