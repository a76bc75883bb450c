import datetime
import json
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from xcsmix._limits import MAX_CATEGORIES, MAX_FEATURES
from xcsmix.encoding.columns import Columns

NAN = np.nan
NUMBERS = np.array([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])


def learn(X, columns=None):
    [(block, columns)] = (columns or Columns()).encode_rows(X, learning=True)
    return block, columns


def read(columns, X):
    [(block, after)] = columns.encode_rows(X, learning=False)
    assert after is columns
    return block


def is_kernel_ready(array):
    return type(array) is np.ndarray and array.dtype == np.float64 and array.flags.carray


@pytest.mark.parametrize("known", [Columns(), Columns.positional(2)], ids=["new", "known"])
@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        np.ma.array,
        pd.DataFrame,
        lambda X: X.astype(np.float32),
        lambda X: X.astype(">f8"),
        lambda X: X.astype(int),
        lambda X: X.astype(object),
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        lambda X: np.broadcast_to(X, X.shape),
        lambda X: [[Decimal(value) for value in row] for row in X],
    ],
)
def test_every_form_of_numbers_gives_the_same_floats(convert, known):
    X = convert(NUMBERS)
    block, columns = learn(X, known)
    row, after_row = known.encode_row(X.iloc[0] if hasattr(X, "iloc") else X[0], learning=True)
    assert_array_equal(block, NUMBERS)
    assert_array_equal(row, NUMBERS[0])
    assert is_kernel_ready(block) and is_kernel_ready(row)
    assert columns == after_row == Columns.positional(2)


def test_a_float_array_is_not_copied():
    assert learn(NUMBERS, Columns.positional(2))[0] is NUMBERS


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, dict])
def test_columns_are_matched_by_name(frame):
    block, columns = learn(frame({"a": [1, None, 3], "b": ["u", "v", None]}))
    assert_array_equal(block, [[1, 0], [NAN, 1], [3, NAN]])
    assert (columns.names, columns.categorical) == (("a", "b"), (False, True))
    other = frame({"extra": [0, 0], "b": ["v", "new"], "a": [7, 8]})
    assert_array_equal(read(columns, other), [[7, 1], [8, 2]])


def test_a_frame_keeps_its_order_and_its_rows_agree_with_it():
    frame = pd.DataFrame({"b": [1.0, 2.0], "a": ["u", "u"]})
    block, columns = learn(frame)
    assert columns.names == ("b", "a")
    assert Columns().encode_row(frame.iloc[0], learning=True)[1] == columns
    assert_array_equal(columns.encode_row(frame.iloc[:1, ::-1], learning=False)[0], block[0])
    assert_array_equal(read(columns, [[1.0, "u"]]), block[:1])


def test_key_order_does_not_matter():
    x = {"x10": 1.0, "x2": 2.0, 5: 3.0, ("t", 1): 4.0}
    row, columns = Columns().encode_row(x, learning=True)
    assert columns.names == (5, "x2", "x10", ("t", 1))
    for known in (Columns(), columns):
        again, same = known.encode_row(dict(reversed(x.items())), learning=True)
        assert_array_equal(again, row)
        assert same == columns


def test_features_from_mappings_have_no_positions():
    columns = learn([{"b": 1.0, "a": 2.0}])[1]
    with pytest.raises(ValueError, match="no feature names"):
        columns.encode_row([1.0, 2.0], learning=False)
    with pytest.raises(ValueError, match="no feature names"):
        read(columns, NUMBERS)


@pytest.mark.parametrize("missing", [None, NAN, pd.NA, pd.NaT, np.datetime64("NaT")], ids=repr)
def test_missing_values_settle_nothing(missing):
    row, columns = Columns().encode_row([missing, 1], learning=True)
    assert_array_equal(row, [NAN, 1])
    assert columns.encode_row(["text", 1], learning=True)[1].categorical == (True, False)


def test_masked_values_are_missing():
    assert_array_equal(learn(np.ma.masked_equal([[1, 2]], 2))[0], [[1, NAN]])


def test_times_are_seconds():
    day = datetime.datetime(1970, 1, 2)
    zoned = day.replace(hour=1, tzinfo=datetime.timezone(datetime.timedelta(hours=1)))
    x = {"a": day, "b": day.date(), "c": zoned, "d": datetime.timedelta(days=1)}
    for X in ([x], pd.DataFrame([x]), pl.DataFrame([x])):
        assert_array_equal(learn(X)[0], [[86400] * 4])
    assert_array_equal(learn([[datetime.time(1, 2, 3)]])[0], [[3723]])


def test_an_id_column_is_bounded():
    block, columns = learn({"id": [f"id{i}" for i in range(4200)]})
    assert_array_equal(block[:, 0], np.minimum(np.arange(4200), MAX_CATEGORIES))
    assert len(columns.categories[0]) == MAX_CATEGORIES


def test_a_number_in_a_text_column_is_a_category():
    assert_array_equal(learn([["a"], [3], ["3"], [3.0]])[0][:, 0], [0, 1, 1, 1])


rows = st.lists(
    st.fixed_dictionaries(
        {},
        optional={
            "fraction": st.none() | st.floats(-9, 9),
            "number": st.none() | st.integers(-9, 9),
            "text": st.none() | st.sampled_from("abc"),
            "also": st.none() | st.sampled_from("xyz"),
        },
    ),
    min_size=1,
    max_size=8,
)


@settings(max_examples=150)
@given(rows, st.integers(0, 8), st.booleans())
def test_any_split_equals_row_by_row(rows, cut, absent_is_zero):
    single = batch = Columns(absent_is_zero=absent_is_zero)
    remaining = iter(rows)
    for part in (rows[:cut], rows[cut:]):
        for block, after in batch.encode_rows(part, learning=True):
            assert is_kernel_ready(block)
            for row in block:
                expected, single = single.encode_row(next(remaining), learning=True)
                assert_array_equal(row, expected)
                assert after.categorical == single.categorical
            assert after == single
            batch = after
    assert next(remaining, None) is None
    loaded = Columns.from_json(json.loads(json.dumps(batch.to_json())))
    assert replace(loaded, absent_is_zero=absent_is_zero) == batch


@pytest.mark.parametrize("learning", [False, True])
@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        ([[1, 2], [3, np.inf]], ValueError, "row 1, column 'b'.*inf"),
        ([[1, None], [-1e151, 4]], ValueError, "row 1, column 'a'"),
        ([[1, 10**400]], ValueError, "row 0, column 'b'"),
        ([{"a": 1}, {"a": "2.5"}], ValueError, "row 1, column 'a'.*'2.5'"),
        ([{"a": [1, 2]}], TypeError, "row 0, column 'a'.*list"),
        ([[1j, 2]], TypeError, "row 0, column 'a'.*complex"),
        ([1.0, 2.0], ValueError, r"\(2,\).*\(n_rows, 2\)"),
        (np.ones((4, 3)), ValueError, r"\(4, 3\).*\(n_rows, 2\)"),
        ([[1, 2], [3]], ValueError, r"row 1 has shape \(1,\)"),
        ([{"a": 1}, [1, 2]], TypeError, "row 1 is a list"),
        ({"a": 1.0, "b": 2.0}, ValueError, "put it in a list"),
        ({"a": [1], "b": [1, 2]}, ValueError, "'b' has 2 rows"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), ValueError, "'a' occurs more than once"),
        (pl.LazyFrame({"a": [1]}), TypeError, "collect"),
        (None, ValueError, r"shape \(\)"),
    ],
)
def test_bad_tables_are_refused(X, error, message, learning):
    columns = learn(pd.DataFrame(NUMBERS, columns=["a", "b"]))[1]
    with pytest.raises(error, match=message):
        columns.encode_rows(X, learning)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([1.0], r"\(1,\).*\(2,\)"),
        (np.ones((1, 2)), r"shape \(1, 2\)"),
        (1.0, r"shape \(\)"),
        ([1.0, "2"], "column 1.*numeric"),
        ({"a": 1.0, "b": 2.0}, "no names"),
    ],
)
def test_bad_rows_are_refused(x, message):
    with pytest.raises(ValueError, match=message):
        Columns.positional(2).encode_row(x, learning=True)


def test_infinity_in_a_plain_row_is_named_on_request():
    with pytest.raises(ValueError, match="row 0, column 1"):
        Columns.positional(2).refuse_infinite(np.array([NAN, -np.inf]))


def test_a_prediction_needs_one_known_name_or_none_at_all():
    columns = learn([{"a": 1.0}])[1]
    assert_array_equal(columns.encode_row({}, learning=False)[0], [NAN])
    with pytest.raises(ValueError, match="none of the model's features"):
        read(columns, [{"A": 1.0}])


def test_before_learning_a_prediction_has_no_features_but_is_checked():
    assert read(Columns(), NUMBERS).shape == (3, 0)
    assert Columns().encode_row({"a": 1}, learning=False)[0].shape == (0,)
    with pytest.raises(ValueError, match="row 0, column 'a'"):
        Columns().encode_row({"a": np.inf}, learning=False)


@pytest.mark.parametrize("X", [[], {}, np.empty((0, 2)), pd.DataFrame(), pl.DataFrame({"a": []})])
def test_an_empty_table_gives_an_empty_block(X):
    assert learn(X, Columns.positional(2))[0].shape == (0, 2)
    assert learn(X)[1] == Columns()


@pytest.mark.parametrize("x", [np.zeros(MAX_FEATURES + 1), dict.fromkeys(range(MAX_FEATURES + 1))])
def test_too_many_features_are_refused(x):
    with pytest.raises(ValueError, match="limit"):
        Columns().encode_row(x, learning=True)


@pytest.mark.parametrize(
    "change",
    [
        {"names": ["a"]},
        {"names": ["a", "a"]},
        {"numeric": [1, 0]},
        {"numeric": [True, True]},
        {"categories": [[], ["u", "u"]]},
        {"categories": [[], [str(i) for i in range(MAX_CATEGORIES + 1)]]},
        {"ordered": None},
    ],
)
def test_a_damaged_description_is_refused(change):
    with pytest.raises(ValueError, match="description of the features"):
        Columns.from_json(learn([{"a": 1, "b": "u"}])[1].to_json() | change)


def test_a_new_category_extends_the_codes_and_does_not_rebuild_them():
    first = learn([["a"], ["b"]])[1]
    later = learn([[f"id{i}"] for i in range(50)], first)[1]
    assert later._codes_of(0) is first._codes_of(0)


def test_columns_that_part_ways_keep_their_own_codes():
    first = learn([["a"]])[1]
    one, other = learn([["b"], ["c"]], first)[1], learn([["c"]], first)[1]
    found = [read(columns, [["a"], ["b"], ["c"]])[:, 0].tolist() for columns in (first, one, other)]
    assert found == [[0, 1, 1], [0, 1, 2], [0, 2, 1]]
