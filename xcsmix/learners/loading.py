"""Making a learner from a file, or from exported rules."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from xcsmix._limits import MAX_CATEGORIES
from xcsmix.core.state.layout import Sizes
from xcsmix.core.state.state import State
from xcsmix.encoding.actions import described_actions
from xcsmix.encoding.columns import Columns
from xcsmix.encoding.spaces import Observations
from xcsmix.encoding.targets import targets_from_json
from xcsmix.engine.packing import pack_state
from xcsmix.learners.base import KINDS, Learner, kind_of, parts_of
from xcsmix.mixing import Mixer, _resolve
from xcsmix.parameters.agent import check_stored_options, with_choices
from xcsmix.parameters.checks import Range, check, check_seed, require
from xcsmix.parameters.plugged import PLUGGED, laid_out, with_plugins
from xcsmix.parameters.stored import check_options
from xcsmix.parameters.supervised import choose, for_core
from xcsmix.plugins.definition import Plugin
from xcsmix.rules.document import parse_document, seeded_arrays
from xcsmix.rules.public.provenance import Provenance
from xcsmix.rules.public.seeds import provenance_of_seed
from xcsmix.rules.sequence import Rules, plugins_of, whole_document
from xcsmix.storage.model_file import Arrays, Header, read_model_file


def load(
    path: str | os.PathLike[str],
    *,
    mixing: str | Mixer | None = None,
    condition: Any = None,
    local_model: Any = None,
    variation: Any = None,
) -> Any:
    """Read a model that `save` wrote. It goes on exactly as the saved one would have.

    The file holds no pickle, and loading it runs no code from it.

    Parameters
    ----------
    path : str or path
    mixing : str or mixer, optional
        A mixer to use instead of the saved one. A file holds only the name of a mixer of your
        own, so pass that mixer again.
    condition, local_model, variation : plug-in, optional
        Those that the model was made with. The file holds their names and numbers, not their code.

    Returns
    -------
    XCSFRegressor, XCSClassifier or XCSAgent

    Raises
    ------
    ValueError
        If the file is truncated, damaged, of another kind or from a newer xcsmix.

    Examples
    --------
    >>> import pathlib, tempfile, xcsmix
    >>> model = xcsmix.XCSClassifier()
    >>> model.learn_one([1.0], "cat")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     model.save(pathlib.Path(folder, "pets.xcs"))
    ...     xcsmix.load(pathlib.Path(folder, "pets.xcs")).predict_one([1.0])
    'cat'
    """
    mixer = None if mixing is None else _resolve(mixing)
    version, header, arrays = read_model_file(path)
    with _reading(f"cannot load {os.fspath(path)}"):
        require(header["kind"] in KINDS, f"it holds an unknown learner, {header['kind']!r:.60}")
        given = {"condition": condition, "local_model": local_model, "variation": variation}
        header["options"] = with_plugins(header["options"], given)
        return _build(KINDS[header["kind"]], version, header, arrays, mixer)


def seeded_model(
    learner: type,
    rules: Rules | str,
    mixing: str | Mixer | None,
    seed: int | None,
    parameters: dict[str, Any],
) -> Any:
    """The body of `from_rules`."""
    seed, mixer = check_seed(seed), None if mixing is None else _resolve(mixing)
    document = _document_of(learner, rules, parameters)
    with _reading("cannot read the rules"):
        check_options(document["options"])
    options = choose(document["options"], parameters)  # a bad argument is not the rules' fault
    with _reading("cannot read the rules"):
        options["is_held"] &= bool(document["rules"])  # or it would never have any
        header = _new_header(document, options, seed)
        header |= {"features": document["features"] or Columns().to_json(), "sizes": None}
        header |= {"concepts": [], "provenance": Provenance().to_json()}
        arrays: Arrays = {}
        if document["rules"]:
            columns = Columns.from_json(document["features"])
            for plugin in laid_out(options) if columns.text_positions else ():
                raise ValueError(f"they number their categories anew, which {plugin} cannot follow")
            outputs = len(document["scales"]["target_mean"])
            outputs = targets_from_json(document["targets"], options["one_hot"], outputs).n_outputs
            room = check(
                "categories", document["scales"]["categories"], Range(int, 0, MAX_CATEGORIES)
            )
            sizes = Sizes(columns.n_features, outputs, window=options["window"], categories=room)
            arrays = seeded_arrays(document, for_core(options), sizes, columns, seed)
            if parameters.get("outlier_limit"):
                arrays["outliers.is_lifted"][...] = False
            header["sizes"] = sizes._asdict()
        model = _build(learner, document["version"], header, arrays, mixer)
        parts = parts_of(model)
        if document["rules"]:
            labels, is_public = getattr(parts.targets, "labels", ()), document["is_public"] is True
            window, age = document["options"]["window"], int(document["scales"]["age"])
            parts.provenance = provenance_of_seed(
                arrays, parts.columns, labels, window, age, is_public
            )
    parts.engine.note_boxes()
    return model


def seeded_agent(
    learner: type,
    rules: Rules | str,
    mixing: str | Mixer | None,
    seed: int | None,
    parameters: dict[str, Any],
) -> Any:
    """The body of the agent's `from_rules`."""
    seed, mixer = check_seed(seed), None if mixing is None else _resolve(mixing)
    document = _document_of(learner, rules, parameters)
    with _reading("cannot read the rules"):
        check_stored_options(document["options"])
        require("actions" in document, "they do not say the spaces: export them again")
    options = with_choices(document["options"], parameters)
    with _reading("cannot read the rules"):
        actions, is_shared = described_actions(document["actions"]), options["action_inputs"] > 0
        names = actions.input_names() if is_shared else []
        observations = Observations.described(document["observations"])
        columns, provenance = observations.columns(names), Provenance()
        sizes = Sizes(columns.n_features, 1, 1 if is_shared else actions.count, options["window"])
        if document["rules"]:
            arrays = seeded_arrays(document, for_core(options), sizes, columns, seed)
            age, is_public = int(document["scales"]["age"]), document["is_public"] is True
            provenance = provenance_of_seed(arrays, columns, (), options["window"], age, is_public)
        else:
            symbols = [*observations.symbol_count, *[0] * len(names)]
            arrays = pack_state(State.new(for_core(options), sizes, symbols, seed))
        header = _new_header(document, options, seed)
        header |= {"sizes": sizes._asdict(), "provenance": provenance.to_json()}
        return _build(learner, document["version"], header, arrays, mixer)


def _new_header(document: Header, options: dict[str, Any], seed: int | None) -> Header:
    return document | {"options": options, "seed": seed, "notes": {}, "memory_owner": None}


def _document_of(learner: type, rules: Rules | str, parameters: dict[str, Any]) -> dict[str, Any]:
    """Read the rules, and move into their options the plug-ins among the `parameters`."""
    given = plugins_of(rules) if isinstance(rules, Rules) else {}
    given |= {
        name: parameters.pop(name) for name in PLUGGED if isinstance(parameters.get(name), Plugin)
    }
    for name in parameters.keys() & {"condition", "local_model", "max_inputs", "preset"}:
        raise TypeError(f"from_rules takes no {name}: the rules decide it")
    with _reading("cannot read the rules"):
        document = parse_document(whole_document(rules) if isinstance(rules, Rules) else rules)
        kind, wanted = document["kind"], kind_of(learner)
        require(kind == wanted, f"they are of an {kind}, not of an {wanted}")
        if not document["options"]["variation"]:  # any rules can go on with one
            parameters["variation"] = given.pop("variation", parameters.get("variation"))
        document["options"] = with_plugins(document["options"], given)
        return document


def _build(learner: Any, version: int, header: Header, arrays: Arrays, mixer: Mixer | None) -> Any:
    model, mixer = learner.__new__(learner), mixer or _saved_mixer(header)
    saved = {"version": version, "header": header, "arrays": arrays}
    Learner.__setstate__(model, saved | {"mixing": mixer, "attributes": {}})
    return model


def _saved_mixer(header: Header) -> Mixer:
    require(
        not header["mixing_is_users"],
        f"it was made with the user's mixer {header['mixing']!r:.60}, whose code is not stored. "
        "Pass that mixer, or the name of another, as mixing=",
    )
    return _resolve(header["mixing"])


@contextmanager
def _reading(failure: str) -> Iterator[None]:
    """Turn every way in which foreign JSON can be malformed into one `ValueError`."""
    try:
        yield
    except KeyError as error:
        raise ValueError(f"{failure}: the entry {error} is missing") from error
    except (ValueError, TypeError, IndexError, AttributeError, OverflowError) as error:
        raise ValueError(f"{failure}: {error}") from error
