from collections import namedtuple
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from xcsmix import XCSClassifier, XCSFRegressor, load, merge
from xcsmix.encoding.columns import Columns


def encoded(X):
    _, columns = Columns().encode_rows(X, True)[-1]
    return columns.encode_rows(X, False)[0][0].tolist(), columns


@pytest.mark.parametrize("make", [pa.table, pa.record_batch])
def test_a_pyarrow_table_is_a_table(make):
    cells = {"n": [1, None, 3], "day": [None, datetime(2024, 1, 1), None], "c": ["b", None, "a"]}
    table = make(cells | {"c": pa.array(cells["c"]).dictionary_encode()})
    rows, columns = encoded(table)
    np.testing.assert_equal((rows, columns), encoded(pd.DataFrame(cells)))
    assert columns.encode_row(table.slice(2), False)[0][[0, 2]].tolist() == [3, 1]
    assert XCSFRegressor().learn_many(table, pa.chunked_array([[5, 5], [5]]))[-1] == 5
    assert XCSClassifier().learn_many(table, pa.array(["x"] * 3))[-1] == "x"


def test_bins_are_categories_and_periods_are_dates():
    months = pd.PeriodIndex(["1970-02", None, "1970-01"], freq="M")
    rows, columns = encoded(pd.DataFrame({"bin": pd.cut([1, 7, 99], [0, 5, 10]), "month": months}))
    assert columns.categories == (("(0, 5]", "(5, 10]"), ())
    np.testing.assert_equal(rows, [[0, 31 * 86400], [1, np.nan], [np.nan, 0]])


@pytest.mark.parametrize("form", [list, tuple, iter, lambda rows: [list(row) for row in rows]])
@pytest.mark.filterwarnings("ignore:.*converting a masked element")
def test_masked_rows_keep_their_masks(form):
    X = np.ma.masked_equal([[1, -999], [3, 4]], -999)
    rows = Columns().encode_rows(form(X), True)[0][0]
    np.testing.assert_equal(rows, [[1, np.nan], [3, 4]])


def test_declared_categories_of_numbers_are_categories_unless_the_model_has_them_as_numbers():
    frame = pd.DataFrame({"zone": pd.Categorical([30, None, 7])})
    rows, columns = encoded(frame)
    np.testing.assert_equal((rows, columns.categories), ([[0], [np.nan], [1]], (("30", "7"),)))
    assert Columns().encode_row(frame[2:], True)[1].categories == (("7",),)
    assert columns.encode_row({"zone": 7}, False)[0] == [1]
    numeric = encoded({"zone": [1.0]})[1]
    np.testing.assert_equal(numeric.encode_rows(frame, True)[0][0], [[30], [np.nan], [7]])


def test_a_named_tuple_goes_by_name_in_a_model_that_has_names():
    frame = pd.DataFrame({"a": [1.0], "b": [2.0], "c d": [3.0]})
    columns = encoded(frame[["a", "b"]])[1]
    swapped = namedtuple("Row", "b a")(2.0, 1.0)
    assert columns.encode_row(swapped, True)[0].tolist() == [1, 2]
    assert columns.encode_rows(frame.itertuples(), True)[0][0].tolist() == [[1, 2]]
    assert Columns.positional(2).encode_row(swapped, True)[0].tolist() == [2, 1]
    columns = encoded(frame)[1]
    assert columns.encode_rows(frame.itertuples(index=False), True)[0][0].tolist() == [[1, 2, 3]]
    with pytest.raises(ValueError, match="no field 'c d'"):
        columns.encode_rows(frame.itertuples(), True)


def test_categories_are_declared_alike_in_every_library():
    zones = pa.array([10, 30, None, 10]).dictionary_encode()
    for frame in (
        pd.DataFrame({"zone": pd.arrays.ArrowExtensionArray(zones)}),
        pa.table({"zone": zones}),
    ):
        rows, columns = encoded(frame)
        np.testing.assert_equal(
            (rows, columns.categories), ([[0], [1], [np.nan], [0]], (("10", "30"),))
        )


Pair, Swapped = namedtuple("Pair", "x z"), namedtuple("Swapped", "z x")


@pytest.mark.parametrize("way", ["learn_one", "learn_many", "fit"])
def test_a_new_model_takes_the_names_of_named_tuples(way):
    values = np.random.default_rng(0).random((300, 2)) * [10, 1]
    rows = [Swapped(z, x) if i % 2 else Pair(x, z) for i, (x, z) in enumerate(values.tolist())]
    model, y = XCSFRegressor(max_rules=100, seed=1), values @ [3, 1]
    for X, target in zip(rows, y, strict=True) if way == "learn_one" else [(rows, y)]:
        getattr(model, way)(X, target)
    for row in (Pair(8, 0.5), Swapped(x=8, z=0.5), {"z": 0.5, "x": 8}, [8, 0.5]):
        assert [model.predict_one(row), *model.predict([row])] == pytest.approx(
            [24.5] * 2, abs=0.05
        )
    assert list(model.importances()) == ["x", "z"]
    assert model.gradient([Swapped(0.5, 8)])[0] == pytest.approx([1, 3], abs=0.1)
    for fields in ("X z", "a b"):
        with pytest.raises(ValueError, match=r"no field 'x'.*no feature '[Xb]'"):
            model.predict_one(namedtuple("Other", fields)(8, 0.5))


def test_a_new_model_takes_the_names_of_targets_in_named_tuples():
    single, batch = XCSFRegressor(seed=1), XCSFRegressor(seed=1)
    targets = [Pair(1.0, 9.0), Swapped(9.0, 1.0)] * 3
    for target in targets:
        single.learn_one([0.0], target)
    batch.learn_many([[0.0]] * 6, targets)
    for model in (single, batch):
        assert model.predict_one([0.0]) == pytest.approx([1, 9])
        with pytest.raises(ValueError, match="but the model has"):
            model.learn_one([0.0], namedtuple("Other", "z y")(9.0, 1.0))


def test_named_targets_are_matched_by_name_also_after_saving(tmp_path):
    y = pd.DataFrame({"low": [1.0] * 5, "high": [9.0] * 5})
    model = XCSFRegressor(seed=1)
    model.learn_many([[0.0]] * 5, y)
    model.save(tmp_path / "model")
    model = load(tmp_path / "model")
    model.learn_many([[0.0]] * 5, y[["high", "low"]])
    model.learn_one([0.0], y.loc[0, ["high", "low"]])
    model.learn_one([0.0], [1.0, 9.0])
    named = list(y[["high", "low"]].itertuples(index=False))
    model.learn_one([0.0], named[0]), model.learn_many([[0.0]] * 5, named)
    assert model.predict_one([0.0]) == pytest.approx([1, 9])
    with pytest.raises(ValueError, match="but the model has \\('low', 'high'\\)"):
        model.learn_many([[0.0]] * 5, y.rename(columns={"low": "least"}))
    swapped = XCSFRegressor(seed=1)
    swapped.learn_many([[0.0]] * 5, y[["high", "low"]])
    with pytest.raises(ValueError, match="targets"):
        merge([model, swapped])


def test_a_masked_target_is_refused_in_any_shape():
    hidden = np.ma.masked_array([[1.0, 2.0]], [[True, False]])
    with pytest.raises(ValueError, match="column 0 is nan"):
        XCSFRegressor().learn_one([0.0], hidden[0])
    with pytest.raises(ValueError, match="missing"):
        XCSClassifier().learn_many([[0.0]], hidden[:, :1])
