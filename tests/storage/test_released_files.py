"""Model files of every released format version still open whole.

Never rewrite these files. A new format version adds its own folder, with
`python -m tests.test_released_files`.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import xcsmix
from tests.streams import as_labels, wave, weather
from xcsmix.envs import Maze
from xcsmix.storage.model_file import FORMAT_VERSION

RELEASED = Path(__file__).parent.parent / "released"
SMALL = {"max_rules": 20, "window": 64, "seed": 1}


def trained_models():
    (rows, y), maze = weather(200), Maze("woods1")
    tables = {
        "regressor": (xcsmix.XCSFRegressor("gate", **SMALL), rows, y),
        "classic": (
            xcsmix.XCSFRegressor(preset="classic", condition="ellipsoid", **SMALL),
            rows,
            y,
        ),
        "classifier": (xcsmix.XCSClassifier(**SMALL), rows, as_labels(y)),
        "boxes": (xcsmix.XCSFRegressor.from_boxes([[0, 0]], [[1, np.inf]], window=64), *wave(200)),
    }
    for name, (model, X, targets) in tables.items():
        model.learn_many(X, targets)
        yield name, model
    agent = xcsmix.XCSAgent(maze.observation_space, maze.action_space, **SMALL | {"max_rules": 40})
    agent.train(maze, episodes=20)
    yield "agent", agent


def answers(name, model):
    if name == "agent":
        return np.array([model.q_values(view) for view in Maze("woods1").observations])
    X = wave(8, seed=1)[0] if name == "boxes" else weather(8, seed=1)[0]
    return model.predict_proba(X) if name == "classifier" else np.array(model.predict(X, True))


def learn_more(name, model):
    if name == "agent":
        model.train(Maze("woods1"), episodes=2)
    else:
        X, y = (wave if name == "boxes" else weather)(50, seed=2)
        model.learn_many(X, as_labels(y) if name == "classifier" else y)


def test_the_present_format_has_its_files():
    assert len(list((RELEASED / f"format-{FORMAT_VERSION}").glob("*.xcs"))) >= 5


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*/*.xcs")), ids=lambda path: path.stem)
def test_a_released_file_gives_the_same_answers_and_learns_on(path):
    model, expected = xcsmix.load(path), json.loads(path.with_suffix(".json").read_text())
    assert model.n_rules == expected["rules"]
    np.testing.assert_allclose(answers(path.stem, model), expected["answers"], rtol=1e-9)
    learn_more(path.stem, model)
    assert not np.allclose(answers(path.stem, model), expected["answers"], rtol=1e-9)


if __name__ == "__main__":
    folder = RELEASED / f"format-{FORMAT_VERSION}"
    folder.mkdir(parents=True)
    for name, model in trained_models():
        model.save(folder / f"{name}.xcs")
        record = {"rules": model.n_rules, "answers": answers(name, model).tolist()}
        (folder / f"{name}.json").write_text(json.dumps(record) + "\n")
