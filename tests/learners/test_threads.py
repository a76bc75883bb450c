from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.testing import assert_array_equal

import xcsmix
from tests.streams import saved_bytes, wave

X, Y = wave(3000)


def new_model():
    return xcsmix.XCSFRegressor(max_rules=100, window=300, seed=1)


def test_readers_do_not_disturb_a_learner(tmp_path):
    model, alone = new_model(), new_model()
    alone.learn_many(X, Y)

    def learn():
        for start in range(0, len(X), 10):
            model.learn_many(X[start : start + 9], Y[start : start + 9])
            model.learn_one(X[start + 9], Y[start + 9])

    def read(action):
        while not learning.done():
            action()

    def save_and_load():
        model.save(tmp_path / "model")
        xcsmix.load(tmp_path / "model")

    actions = [
        lambda: model.predict(X[:50], mixing="fitness"),
        lambda: model.explain(X[0]),
        save_and_load,
    ]
    with ThreadPoolExecutor(4) as pool:
        learning = pool.submit(learn)
        list(pool.map(read, actions))
        learning.result()
    assert saved_bytes(model) == saved_bytes(alone)


def test_two_learners_lose_no_row():
    """Both give the same row, so that the order of their turns cannot matter."""
    model, alone = new_model(), new_model()
    for learner in (model, alone):
        learner.learn_many(X, Y)
    rows, y = np.tile(X[0], (20, 1)), np.full(20, Y[0])
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: model.learn_many(rows, y), range(200)))
    alone.learn_many(np.tile(rows, (200, 1)), np.tile(y, 200))
    assert saved_bytes(model) == saved_bytes(alone)


def test_simultaneous_predictions_equal_lone_ones():
    model = new_model()
    model.learn_many(X, Y)
    jobs = [(X[: 200 * size], mixing) for size in (1, 5) for mixing in ("uniform", None)] * 10
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda job: model.predict(job[0], mixing=job[1]), jobs))
    for (rows, mixing), result in zip(jobs, results, strict=True):
        assert_array_equal(result, model.predict(rows, mixing=mixing))
