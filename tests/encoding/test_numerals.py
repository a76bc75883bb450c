"""Amounts in a text feature are refused, and codes stay categories."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tests.streams import rmse, saved_bytes
from xcsmix import XCSFRegressor
from xcsmix.encoding.cells import NumbersAsTextWarning
from xcsmix.encoding.columns import Columns

pytestmark = pytest.mark.filterwarnings("ignore::xcsmix.encoding.cells.NumbersAsTextWarning")

X = np.random.default_rng(0).uniform(0, 10, 400).tolist()
MISREAD = {
    "fractions": [f"{x:.3f}" for x in X],
    "rounded": [f"{x:.1f}" for x in X],
    "commas": [f"{x:.2f}".replace(".", ",") for x in X],
    "whole": [f"{10 * x:.0f}" for x in X],
    "one length": [f"{10_000 + 5000 * x:.0f}" for x in X],
    "money": [f"${1000 * x:,.2f}" for x in X],
    "with a unit": [f"{x:.1f}°C" for x in X],
    "whole, with a unit": ["n/a" if x < 1 else f"{10 * x:.0f} km/h" for x in X],
    "with gaps": ["" if x < 3 else f"{x:e}" for x in X],
    "n/a first": ["n/a", *X],
    "marks first": ["", "?", None, *(round(x) % 3 for x in X)],
    "a word first": ["offline", *np.round(X, 1).tolist()],
    "times": [str(pd.Timestamp(2024, 1, 1) + pd.Timedelta(days=x)) for x in X],
    "dates": pd.date_range("2024", periods=400).strftime("%d/%m/%Y").tolist(),
}


@pytest.mark.parametrize("cells", MISREAD.values(), ids=MISREAD)
def test_amounts_are_refused_at_the_same_row_in_a_batch_and_one_by_one(cells):
    columns, learned = Columns(), 0
    with pytest.raises(ValueError, match=r"column 'x'.*would .*be a category"):
        for cell in cells:
            columns, learned = columns.encode_row({"x": cell}, True)[1], learned + 1
    for table in ({"x": cells}, [{"x": cell} for cell in cells], pd.DataFrame({"x": cells})):
        with pytest.raises(ValueError, match=f"row {learned}, column 'x'"):
            Columns().encode_rows(table, True)


def test_the_refusal_names_the_stray_text_and_changes_nothing():
    model = XCSFRegressor(seed=1)
    model.learn_one({"x": "n/a"}, 1.0)
    before = saved_bytes(model)
    with pytest.raises(ValueError, match=r"beside the text 'n/a'.*None.*new model"):
        model.learn_one({"x": 2.5}, 1.0)
    assert saved_bytes(model) == before


CODES = [str(code) for code in range(10_115, 10_915, 2)]


@pytest.mark.parametrize(
    "table",
    [
        {"x": CODES[:200]},
        {"x": [f"{code:05}" for code in range(9000, 9400)]},
        {"x": [f"zip {code}" for code in CODES]},
        {"x": [str(hour) for hour in range(24)]},
        {"x": [f"{row}{seat}" for row in range(1, 40) for seat in "ABCD"]},
        {"x": ["NA", "DE", "", "FR"]},
        {"x": ["none", 1, 2, "3+"]},
        {"x": [f"10.0.0.{host}" for host in range(100)]},
        pd.DataFrame({"x": CODES}, dtype="category"),
        pl.DataFrame({"x": CODES}, schema={"x": pl.Categorical}),
        np.array([(code,) for code in CODES], [("x", object)]),
    ],
)
def test_codes_stay_categories(table):
    columns = Columns().encode_rows(table, True)[-1][1]
    assert columns.categories == (tuple(map(str, table["x"])),)


def test_postcodes_are_learned_after_one_warning():
    random = np.random.default_rng(0)
    towns, prices = random.integers(20, size=1500), random.normal(size=20)
    rows, model = [{"zip": CODES[town]} for town in towns], XCSFRegressor(seed=1)
    with warnings.catch_warnings(record=True, action="always") as caught:
        for row, town in zip(rows, towns, strict=True):
            model.learn_one(row, prices[town])
    assert [warning.category for warning in caught] == [NumbersAsTextWarning]
    assert rmse(model.predict(rows), prices[towns]) < 0.1
