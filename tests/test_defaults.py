"""Passing a default by name changes nothing, whether it comes from the docs or from a model."""

import ast
import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

from tests.streams import saved_bytes, wave
from xcsmix import XCSAgent, XCSClassifier, XCSFRegressor, river, sklearn
from xcsmix.parameters.supervised import PARAMETERS

DOCS = Path(__file__).parent.parent / "docs"
X, Y = wave(60)
AGENTS = {
    "Discrete": partial(XCSAgent, Discrete(5), Discrete(2)),
    "Shared": partial(XCSAgent, Box(0, 1, (3,)), Box(0, 1, (1,))),
    "Separate": partial(XCSAgent, Box(0, 1, (20,)), Discrete(2)),
    "Classic": partial(XCSAgent, Discrete(5), Discrete(2), preset="classic"),
}
SETUPS = [
    {},
    {"smooth": True},
    {"update": "nlms"},
    {"condition": "ternary"},
    {"forgetting": 0.9, "max_rules": 5000, "error_threshold": 0.1, "absent": "missing"},
]
MAKERS = [
    *(
        partial(kind, preset=preset, **setup)
        for kind in (XCSFRegressor, XCSClassifier)
        for preset in ("adaptive", "classic")
        for setup in SETUPS
    ),
    partial(XCSFRegressor.from_boxes, [[0, 0]], [[1, 1]]),
    *AGENTS.values(),
    partial(XCSAgent, Box(0, 1, (3,)), Discrete(2), preset="classic"),
    partial(XCSAgent, Box(0, 1, (3,)), Discrete(2), condition="ellipsoid"),
    partial(AGENTS["Shared"], exploration=1.0, longest_hold=100, gamma=0.9),
    partial(AGENTS["Discrete"], final_exploration=0.1),
]


def table_rows(page, first_heading):
    text = (DOCS / page).read_text("utf-8")
    table = text[text.index(f"| {first_heading} |") :].split("\n\n")[0].splitlines()
    heading, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table)
    return {row[0].strip("`"): dict(zip(heading, row, strict=True)) for row in rows}


def value_in(cell, for_classes=False):
    """Read cells such as "10,000", "`None`: it grows" and "5.0; 2.5 for classes"."""
    cell = cell.split("; ")[-1 if for_classes else 0]
    word = re.split("[ :]", cell)[0].strip("`").replace(",", "")
    return word == "on" if word in ("on", "off") else ast.literal_eval(word)


def assert_changes_nothing(make, values):
    usual = saved_bytes(make())
    assert [name for name in values if saved_bytes(make(**{name: values[name]})) != usual] == []
    assert saved_bytes(make(**values)) == usual


@pytest.mark.parametrize("make", MAKERS)
def test_what_a_model_lists(make):
    make = partial(make, seed=1)
    assert_changes_nothing(make, dict(make().parameters))


@pytest.mark.parametrize("setup", [{}, {"smooth": True}, {"preset": "classic"}])
def test_learning_does_not_change_the_list(setup):
    model = XCSFRegressor(seed=1, **setup)
    before = dict(model.parameters)
    assert model.fit(X, Y, passes=1).parameters == before


@pytest.mark.parametrize("kind", [XCSFRegressor, XCSClassifier])
@pytest.mark.parametrize("preset", ["adaptive", "classic"])
@pytest.mark.parametrize("setup", [{}, {"smooth": True}])
def test_what_the_table_of_parameters_lists(kind, preset, setup):
    values = {
        name: value_in(row[preset.title()] or row["Adaptive"], kind is XCSClassifier)
        for name, row in table_rows("parameters.md", "Parameter").items()
    }
    assert values.keys() == {"mixing", "seed", *PARAMETERS}
    assert_changes_nothing(partial(kind, preset=preset, **setup), values | setup)


@pytest.mark.parametrize("column", AGENTS)
def test_what_the_agents_table_lists(column):
    rows = table_rows("agent.md", "Keyword")
    values = {name: value_in(row[column]) for name, row in rows.items()}
    assert_changes_nothing(partial(AGENTS[column], seed=1), values)


def test_classic_rules_may_be_told_to_read_every_feature():
    assert_changes_nothing(partial(XCSFRegressor, preset="classic"), {"max_inputs": 2000})


@pytest.mark.parametrize("kind", [XCSFRegressor, XCSClassifier])
@pytest.mark.parametrize("preset", ["adaptive", "classic"])
def test_the_adapters_take_what_a_model_lists(kind, preset):
    model, y = kind(preset=preset, seed=1), np.round(Y)
    listed = dict(model.parameters)
    assert saved_bytes(getattr(river, kind.__name__)(**listed).model) == saved_bytes(model)
    estimator = getattr(sklearn, kind.__name__)(parameters=listed).partial_fit(X, y)
    model.learn_many(X, y.tolist())
    assert saved_bytes(estimator.model_) == saved_bytes(model)


def test_a_parameter_with_two_values_is_refused():
    with pytest.raises(ValueError, match="max_rules is 50, but 60"):
        sklearn.XCSFRegressor(max_rules=50, parameters={"max_rules": 60}).fit(X, Y)
