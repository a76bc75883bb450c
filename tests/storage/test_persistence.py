import copy
import enum
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xcsmix
from tests.streams import as_labels, damage_json, saved_bytes, wave, weather
from xcsmix import XCSClassifier, XCSFRegressor
from xcsmix.storage.model_file import read_model_file, write_model_file

ROWS, Y = weather(600)
X, _ = wave(600)
SMALL = {"max_rules": 60, "window": 200, "seed": 3}
CASES = {
    "adaptive": (lambda: XCSFRegressor(**SMALL), ROWS, Y),
    "classic": (lambda: XCSFRegressor(preset="classic", ga_interval=5, **SMALL), ROWS, Y),
    "ellipsoid": (lambda: XCSFRegressor(condition="ellipsoid", **SMALL), ROWS, Y),
    "quadratic": (lambda: XCSFRegressor(local_model="quadratic", **SMALL), X, np.c_[Y, -Y]),
    "nlms": (lambda: XCSFRegressor(update="nlms", **SMALL), X, Y),
    "ternary": (lambda: XCSClassifier(condition="ternary", **SMALL), X > 0.5, Y > 1),
    "classes": (lambda: XCSClassifier(**SMALL), ROWS, as_labels(Y)),
    "boxes": (lambda: XCSFRegressor.from_boxes([[0, -np.inf]], [[0.7, 1]], seed=1), X, Y),
}


class Colour(enum.Enum):
    RED = 1


@xcsmix.mixer
def seasoned(rules, weights):
    for i in range(len(weights)):
        weights[i] = 1.0 + rules.experience[i]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model.xcs"


@pytest.mark.parametrize("way", ["file", "pickle", "copy"])
@pytest.mark.parametrize("case", CASES)
def test_a_model_resumes_bit_for_bit(case, way, path):
    make, rows, y = CASES[case]
    unbroken, model = make(), make()
    unbroken.learn_many(rows, y)
    for start, stop in [(0, 1), (1, 150), (150, 400), (400, 600)]:
        if way == "file":
            model.save(path)
            model = xcsmix.load(path)
        else:
            model = pickle.loads(pickle.dumps(model)) if way == "pickle" else copy.copy(model)
        model.learn_many(rows[start:stop], y[start:stop])
    assert type(model) is type(unbroken)
    assert saved_bytes(model) == saved_bytes(unbroken)


def test_a_file_holds_no_free_slots():
    model = XCSFRegressor(max_rules=20_000)
    model.learn_one([1.0], 1.0)
    assert len(saved_bytes(model)) < 25_000


def test_a_users_mixer_is_passed_again(path):
    model = XCSFRegressor(seasoned, **SMALL)
    model.learn_many(X, Y)
    model.save(path)
    with pytest.raises(ValueError, match=r"seasoned.*mixing="):
        xcsmix.load(path)
    assert saved_bytes(xcsmix.load(path, mixing=seasoned)) == saved_bytes(model)
    assert xcsmix.load(path, mixing="uniform").mixing == "uniform"


def test_a_label_that_no_file_can_hold_still_pickles(path):
    model = XCSClassifier(**SMALL)
    model.learn_one([1.0], Colour.RED)
    with pytest.raises(TypeError, match="Colour"):
        model.save(path)
    assert pickle.loads(pickle.dumps(model)).predict_one([1.0]) is Colour.RED


@pytest.fixture(scope="module")
def parts(path):
    found = {}
    for case in ("classic", "classes", "boxes"):
        make, rows, y = CASES[case]
        model = make()
        model.learn_many(rows, y)
        model.save(path)
        found[case] = read_model_file(path)[1:]
    return found


@pytest.mark.parametrize(
    ("array", "field", "value", "message"),
    [
        ("slots", ..., 62, "slot"),
        ("slots", ..., 0, "out of order"),
        ("rules", "action", 1, "action"),
        ("rules", "vote", 0, "vote"),
        ("rules", "numerosity", 2, "add up"),
        ("rules", "set_size", np.nan, "set size"),
        ("time", ..., -1, "clock"),
        ("time", ..., 5, "shape"),
        ("symbol_count", ..., 65, "symbols"),
        ("options", "local_model", "quadratic", "shape"),
        ("options", "max_rules", 10**9, "max_rules"),
        ("options", "one_hot", False, "one_hot"),
        ("lower", ..., np.nan, "interval"),
    ],
)
def test_a_bad_index_is_named(parts, path, array, field, value, message):
    header, arrays = copy.deepcopy(parts["classes"])
    (header | arrays)[array][field] = value
    write_model_file(path, header, arrays)
    with pytest.raises(ValueError, match=f"cannot load.*{message}"):
        xcsmix.load(path)


def damage_form(data, arrays):
    name = data.draw(st.sampled_from(sorted(arrays)))
    array = arrays.pop(name)
    forms = [array[None], np.zeros(array.shape, "f4"), np.atleast_1d(array)[..., 1:]]
    if (choice := data.draw(st.integers(0, len(forms)))) < len(forms):
        arrays[name] = forms[choice]


def damage_value(data, arrays):
    columns = [
        array[field]
        for array in arrays.values()
        for field in array.dtype.names or [...]
        if array.size
    ]
    column = columns[data.draw(st.integers(0, len(columns) - 1))]
    floats, integers = [np.nan, np.inf, -1.0, 0.0, 1e308], [-(2**63), -1, 0, 1, 64, 2**63 - 1]
    value = data.draw(st.sampled_from(floats if column.dtype.kind == "f" else integers))
    column[data.draw(st.sampled_from([..., (0,) * column.ndim]))] = np.array(value).astype(
        column.dtype
    )


@settings(max_examples=400)
@given(data=st.data())
def test_a_damaged_model_is_refused_or_runs_soundly(parts, path, data):
    """The checksum is made right again, so only the loader's own checks protect the kernels."""
    case = data.draw(st.sampled_from(sorted(parts)))
    header, arrays = copy.deepcopy(parts[case])
    damage = data.draw(st.sampled_from([damage_value, damage_json, damage_form]))
    damage(data, header if damage is damage_json else arrays)
    write_model_file(path, header, arrays)
    _, rows, y = CASES[case]
    try:
        model = xcsmix.load(path)
        model.learn_many(rows[:40], y[:40])
        predictions = getattr(model, "predict_proba", model.predict)(rows[:5])
    except ValueError as error:
        assert str(error).startswith(("cannot load", "the mixer", "row ", "X has"))
    else:
        assert len(predictions) == 5 and np.isfinite(predictions).all()
        assert (
            model.n_rules
            <= model._parts.engine.state.population.numerosity
            <= model._parts.engine.state.population.settings.max_rules
        )
