"""What a column's cells show together, and the look-alikes that must stay as they are."""

import numpy as np
import pandas as pd
import pytest

from xcsmix.tables.options import TableError

DAYS = pd.date_range("2019-03-01", periods=120)
TENTHS = [step / 10 for step in range(1, 100)]


@pytest.fixture
def column(read):
    def read_column(cells, target="price", **options):
        return read("x,price\n" + "".join(f"{c},7\n" for c in cells), target, **options)["x"]

    return read_column


def seconds(moments):
    return [moment.timestamp() for moment in moments]


@pytest.mark.parametrize(
    "layout",
    [
        "%y.%m.%d",
        "%d.%m.%y",
        "%y-%m-%d",
        "%d/%m/%y",
        "%m/%d/%y",
        "%y-%b-%d",
        "%d-%b-%y",
        "%d %B %y",
    ],
)
@pytest.mark.parametrize(
    "days",
    [
        DAYS,
        DAYS[::-1],
        DAYS[:25],
        DAYS[::7],
        DAYS.repeat(3),
        DAYS.append(DAYS),
        pd.bdate_range("2021-01-04", periods=400),
        pd.date_range("2015-01-01", periods=48, freq="MS"),
    ],
    ids=["days", "newest first", "a month", "weeks", "panel", "two series", "workdays", "months"],
)
def test_the_order_of_the_rows_shows_which_part_is_the_day(column, layout, days):
    assert column(days.strftime(layout)) == seconds(days)


@pytest.mark.parametrize(
    "cells",
    [
        np.random.default_rng(0).permutation(DAYS.strftime("%y.%m.%d")),
        sorted(pd.date_range("2019-01-01", "2020-12-31").strftime("%d.%m.%y")),
        [f"05/{month:02}/2024" for month in range(1, 13)],
        ["19.03.01"],
        ["01022019", "03042019", "05062019"],
        ["19-Mar-01"],
    ],
    ids=["shuffled", "sorted as text", "days or months", "one", "digits", "named month"],
)
def test_rows_that_do_not_show_it_are_refused(column, cells):
    with pytest.raises(TableError, match="--dates"):
        column(cells)


def test_a_cell_or_the_option_shows_the_day_beside_a_named_month(read, column):
    first, later = seconds(pd.to_datetime(["2019-03-01", "2001-03-19"]))
    assert column(["19-Mar-01"], dates="ymd") == column(["01-Mar-2019"], dates="ymd") == [first]
    assert column(["19-Mar-01"], dates="dmy") == column(["19-Mar-01"], dates="mdy") == [later]
    assert column(["05-Mar-05", "19-Mar-01", "1-Mar-19"])[1:] == [later, first]
    assert column(["19-Mar-01", "19-Mar-99"])[0] == later
    assert column(["19-Mar-01", "99-Mar-19"])[0] == first
    with pytest.raises(TableError, match=r"'paid'.*--dates"):
        read("x,paid,price\n19-Mar-01,01/02/2024,7\n1-Mar-19,01/02/2024,7\n")


@pytest.mark.parametrize(
    "layout",
    [
        "%Y%m%d-%H%M",
        *["%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S", "%Y%m%d:%H%M", "%Y%m%d %H:%M"],
        *["%Y%m%d_%H%M%S", "%Y%m%d-%H%M%S", "%d/%m/%Y %H.%M.%S", "%Y-%m-%d %H.%M", "%d%m%Y%H"],
        *["%Y-%m-%d_%H-%M-%S", "%Y:%m:%d %H:%M:%S", "%d%b%Y:%H:%M:%S", "%Y-%m-%d %H"],
    ],
)
def test_stamps_are_moments_with_an_hour(read, column, layout):
    hours = pd.date_range("2016-01-12 00:10" if "%M" in layout else "2016-01-12", None, 99, "h")
    assert column(hours.strftime(layout)) == seconds(hours)
    assert "hour(x)" in read.parts


def test_digits_are_dates_in_any_order_and_six_only_on_request(column):
    assert column(DAYS.strftime("%d%m%Y")) == column(DAYS.strftime("%m%d%Y")) == seconds(DAYS)
    assert column(DAYS.strftime("%Y%m%d.0")) == seconds(DAYS)
    assert column(DAYS.strftime("%y%m%d"), dates="ymd") == seconds(DAYS)
    assert column(DAYS.strftime("%y%m%d"))[0] == 190301
    assert column(DAYS.strftime("%Y%m%d"), numbers=["x"])[0] == 20190301
    assert column([*DAYS.strftime("%Y%m%d"), 99991231])[:-1] == seconds(DAYS)


@pytest.mark.parametrize("options", [{}, {"dates": "ymd"}])
@pytest.mark.parametrize(
    "numbers",
    [
        range(20190101, 20190221),
        range(10010101, 10010121),
        range(1_700_000_000, 1_700_360_000, 3600),
        np.random.default_rng(0).integers(19_000_000, 21_000_000, 100),
        [20190301, 20190302, 5],
    ],
)
def test_other_long_numbers_stay_numbers(column, numbers, options):
    assert column(numbers, **options) == list(numbers)


@pytest.mark.parametrize("start", ["00:00:00", "00:10:00", "00:05:07", "00:45:30"])
def test_dotted_clocks_are_times_of_day(column, start):
    times = pd.date_range(f"1970-01-01 {start}", periods=24, freq="h")
    assert column(times.strftime("%H.%M.%S")) == seconds(times)


def test_dotted_codes_stay_categories(column):
    codes = [f"{group}.{kind}.40" for group in (14, 20, 35, 47, 62) for kind in (20, 31, 72)]
    assert column(codes) == codes


@pytest.mark.parametrize(
    "codes", [[-99], [9999], [999.9], [32767], [1e20], [-999, -888], [-99, 99], [997, 998, 999]]
)
def test_a_value_that_recurs_far_from_the_others_is_missing(read, column, codes):
    assert column(TENTHS + codes * 4) == TENTHS + [None] * 4 * len(codes)
    assert column(codes, schema=read.saved_schema) == [None] * len(codes)
    assert column(TENTHS + codes * 4, numbers=["x"]) == TENTHS + codes * 4


@pytest.mark.parametrize(
    "values",
    [
        [0] * 200 + [1000 + tenth for tenth in TENTHS],
        np.random.default_rng(0).pareto(0.7, 2000).round().tolist(),
        [*TENTHS, -999],
        [*TENTHS, *[10] * 30],
        [1, 2, 3, 5, 8, 13, 400] * 20,
        [-1, 0, 1] * 20,
    ],
    ids=["zeros", "heavy tail", "once", "cap", "panel", "signs"],
)
def test_other_extremes_are_data(column, values):
    assert column(values) == values


@pytest.mark.parametrize(
    ("values", "code"), [(range(0, 1500, 10), -999), (range(600, 2000, 9), -200), ([0, 1] * 9, -9)]
)
def test_a_negative_code_shows_beside_a_wide_range_or_a_few_values(column, values, code):
    assert column([*values, code, code]) == [*values, None, None]


def test_a_code_may_first_come_after_the_sample_but_a_counter_has_none(column):
    assert column([*TENTHS * 110, -999, 12, 9999, -999])[-4:] == [None, 12, None, None]
    counter = [*TENTHS * 110, *range(10, 10_100)]
    assert column(counter) == counter


def test_a_fixed_payout_is_learned_and_named(read, column):
    assert column(TENTHS + [10_000] * 4, target="x") == TENTHS + [10_000] * 4
    assert "--missing=10000" in read.notices[0]


def test_a_code_of_one_column_counts_in_a_wider_one(read):
    rows = [f"{tenth},{round(100 * tenth)},7\n" for tenth in TENTHS] + ["-200,-200,7\n"] * 3
    assert read("x,wide,price\n" + "".join(rows))["wide"][-4:] == [990, None, None, None]


def test_a_model_without_codes_or_digit_dates_keeps_its_reading(read, column):
    column(TENTHS)
    record = read.table.schema.to_dict()
    for each in [*record["features"], record["target"]]:
        del each["codes"], each["is_verbatim"]
    schema = type(read.table.schema).from_dict(record)
    assert column(TENTHS + [-200] * 9, schema=schema)[-1] == -200
    assert column(DAYS.strftime("%Y%m%d"), schema=schema)[0] == 20190301


@pytest.mark.parametrize("flag", ["*", "**", "†", "E", " p", " (e)", "[r]"])
def test_a_flag_is_taken_off_its_number(read, column, flag):
    assert column([*TENTHS, *(f"{tenth}{flag}" for tenth in TENTHS[:40])]) == TENTHS + TENTHS[:40]
    assert repr(flag.strip()) in read.notices[0]


@pytest.mark.parametrize("cells", [[*TENTHS, "1O"], [*TENTHS, "5m"], ["1.5N", "2.5N", "3.5S"]])
def test_a_slip_or_another_unit_is_no_flag(column, cells):
    with pytest.raises(TableError, match="is not a number"):
        column(cells)


@pytest.mark.parametrize("rows", [300, 2000, 10_000])
@pytest.mark.parametrize("mean", [0.3, 1.2, 3])
def test_counts_are_never_taken_for_classes(read, column, mean, rows):
    counts = np.random.default_rng(0).poisson(mean, rows)
    counts = np.unique(counts, return_inverse=True)[1]  # A gap would settle it.
    with pytest.raises(TableError, match="--task regression if they are counts"):
        column(counts, target="x")


def test_counts_with_many_zeros_are_not_taken_for_classes(column):
    with pytest.raises(TableError, match="--task regression if they are counts"):
        column(np.repeat(range(9), [1050, 150, 225, 225, 170, 100, 50, 20, 8]), target="x")


@pytest.mark.parametrize(
    "rows",
    [[200] * 10, [1400, 400, 140, 60], [500, 480, 2], [900, 60, 5, 15, 20], [990, 10], [9, 12, 8]],
)
def test_numbered_classes_stay_classes(read, column, rows):
    column(np.repeat(range(len(rows)), rows), target="x")
    assert read.table.schema.task == "classification"


def test_two_spellings_of_a_class_are_refused_unless_they_are_meant(column):
    with pytest.raises(TableError, match=r"line 4.*'Yes' and 'yes'.*--text"):
        column(["yes", "no", "Yes"], target="x")
    assert column(["a", "A"], target="x", text=["x"]) == ["a", "A"]
