import pickle

import numpy as np
import pytest

import xcsmix
from tests.core.naive import compiled
from xcsmix import XCSClassifier, XCSFRegressor
from xcsmix.core.monitor.order import is_idle
from xcsmix.engine.journal import MOST_ENTRIES, Journal
from xcsmix.engine.packing import live_slots
from xcsmix.learners.base import parts_of
from xcsmix.storage.model_file import read_model_file, write_model_file


def eventful():
    """A change at 800 that ends at 1600, a column lost at 2000, and a new class at 2200."""
    random = np.random.default_rng(0)
    a, b, c = random.uniform(size=(3, 2400))
    y = np.where((a > b) ^ (np.arange(2400) // 800 == 1), "yes", "no").astype(object)
    c[2000:], y[2200] = np.nan, "maybe"
    return [{"a": a, "b": b, "c": c} for a, b, c in zip(a, b, c, strict=True)], y


def test_each_is_noted_soon_after_it_happens_and_logged(caplog):
    model = XCSClassifier(seed=1)
    model.learn_many(*eventful())
    events = model.events()
    assert [record.event for record in caplog.records] == events
    del events[1:-3]  # the return may be taken for a change at first
    assert [(event.kind, event.subject) for event in events] == [
        ("change", None),
        ("recurrence", None),
        ("missing_column", "c"),
        ("new_class", "maybe"),
    ]
    delays = np.array([event.row for event in events]) - [800, 1600, 2000, 2200]
    assert (delays >= 0).all() and (delays <= [64, 64, 64, 0]).all()
    assert len(caplog.records) <= 5
    assert caplog.messages[-1] == "row 2,200: the class 'maybe' is new"


@pytest.mark.parametrize("options", [{}, {"delay": 3}, {"preset": "classic"}], ids=str)
def test_they_are_the_same_however_the_rows_come(options, tmp_path, caplog):
    (X, y), many, one = eventful(), *(XCSClassifier(seed=1, **options) for _ in range(2))
    for rows in (slice(77), slice(77, None)):
        many.learn_many(X[rows], y[rows])
    caplog.clear()
    for row, (x, label) in enumerate(zip(X, y, strict=True)):
        one.learn_one(x, label)
        one.learn_one(x, label, weight=0)
        if row in (805, 2010, 2300):
            one.save(tmp_path / "model.xcs")
            one = pickle.loads(pickle.dumps(xcsmix.load(tmp_path / "model.xcs")))
    assert one.events() == many.events() == [record.event for record in caplog.records]
    assert {"missing_column", "new_class"} <= {event.kind for event in one.events()}


def test_a_batch_that_skips_quiet_looks_keeps_the_same_journal():
    random = np.random.default_rng(0)
    X, weights = random.uniform(size=(6000, 2)), 1.0 * (random.random(6000) > 0.05)
    X[1000:1500, 0], X[5000:, 1] = np.linspace(0, 1, 500), np.linspace(1, 2, 1000)
    y, (many, one) = random.normal(X[:, 0], 0.1), (XCSFRegressor(seed=1) for _ in range(2))
    for start in range(0, 6000, 750):
        rows = slice(start, start + 750)
        many.learn_many(X[rows], y[rows], weights=weights[rows])
        for x, target, weight in zip(X[rows], y[rows], weights[rows], strict=True):
            one.learn_one(x, target, weight=weight)
        assert len({str(parts_of(own).engine.journal.to_json()) for own in (many, one)}) == 1
    assert [event.kind for event in many.events()].count("input_shift") == 2


def test_inputs_that_move_are_no_change():
    random, model = np.random.default_rng(0), XCSFRegressor(seed=1, window=80_000)
    X = random.normal(size=(3000, 2))
    X[2000:, 0] += 3
    model.learn_many(X, np.sin(X[:, 0]) + X[:, 1] + random.normal(0, 0.3, len(X)))
    ((kind, row),) = [(event.kind, event.row) for event in model.events()]
    assert kind == "input_shift" and 2000 < row < 2500


def test_a_clock_is_no_news():
    model, time = XCSFRegressor(seed=1), np.arange(1000.0)
    model.learn_many({"time": time}, np.random.default_rng(0).normal(time / 100))
    assert model.events() == []


def test_a_steady_stream_with_gaps_and_many_classes_has_none():
    random, model = np.random.default_rng(0), XCSClassifier(seed=1)
    X = random.uniform(size=(3000, 3))
    X[random.random(X.shape) < [0, 0.4, 0.7]] = np.nan
    model.learn_many(X, (8 * X[:, 0]).astype(int))
    assert model.events() == []


def test_fit_starts_afresh_and_the_count_goes_on_from_its_table():
    (X, y), model = eventful(), XCSClassifier(preset="classic", seed=1)
    model.learn_many(X, y)
    assert model.fit(X[:300], y[:300], passes=2).events() == []
    model.learn_one(X[0], "new")
    assert [event.row for event in model.events()] == [300]


def test_a_refused_batch_leaves_none(caplog):
    (X, y), model = eventful(), XCSClassifier(seed=1)
    model.learn_many(X[:700], y[:700])
    with pytest.raises(ZeroDivisionError):
        model.learn_many(X[700:], y[700:], callback=lambda _, rows: rows > 1600 and 1 / 0)
    assert model.events() == [] and not caplog.records


def test_the_list_is_bounded():
    journal = Journal()
    for row in range(MOST_ENTRIES + 5):
        journal.note("change", row=row)
    assert [entry.row for entry in journal.entries] == list(range(5, MOST_ENTRIES + 5))


@pytest.mark.parametrize("entry", [[1, "new_class", 9], [1, "other", -1], ["1", "change", -1], []])
def test_a_damaged_list_is_refused(entry, tmp_path):
    XCSClassifier().fit([[0], [1]], [0, 1]).save(path := tmp_path / "model.xcs")
    _, header, arrays = read_model_file(path)
    header["journal"]["entries"] = [entry]
    write_model_file(path, header, arrays)
    with pytest.raises(ValueError, match="cannot load"):
        xcsmix.load(path)


def test_revisits_leave_no_rule_idle_which_would_be_a_sign_of_movement():
    """Their rules learn a sample of the rows, whose newest may be old by chance."""
    random, model = np.random.default_rng(0), XCSFRegressor(seed=1, window=80_000)
    X = random.normal(size=(80_000, 6))
    model.learn_many(X, random.normal(np.sin(X).sum(axis=1)))
    engine = parts_of(model).engine
    engine.revisit(10_000)
    p = engine.state.population
    assert not any(compiled(is_idle)(p, k) for k in live_slots(engine.state))


@pytest.mark.parametrize("level", [9.3, 5.0, -1e6 / 3])
def test_the_rounding_errors_of_a_constant_target_are_no_change(level):
    for seed in range(8):
        model = XCSFRegressor(max_rules=300, seed=seed)
        model.learn_many({"id": [f"id {i % 70}" for i in range(700)]}, np.full(700, level))
        assert not model.events()
