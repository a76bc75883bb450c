"""Titles, units and notes around a table, and the rows that only look like them."""

import pytest

from xcsmix.tables import source
from xcsmix.tables.options import TableError

HEADER = "soil,rain,sun,crop\n"
ROWS = "".join(f"{('clay', 'sand')[i % 2]},{i}.5,{i % 7},{2 * i}.25\n" for i in range(30))
WORDS = "clay,dry,good\nsand,wet,poor\n" * 9


def aligned(text):
    return text.replace(",", " ")


@pytest.mark.parametrize("chunk_bytes", [5, 1 << 16])
@pytest.mark.parametrize(
    "content",
    [
        "Trial,of,the,crop\n" + HEADER + ROWS,
        "One,two,three,four\nFive,crop,six,seven\n\n" + HEADER + ROWS,
        "Trial, crop, north, spring\n" + HEADER + "-,mm,h,kg\n" + ROWS,
        HEADER + "type,[mm],(h/day),kg m-2\n" + ROWS,
        HEADER + ",,,kg\n" + ROWS,
        HEADER + "5s,14n,14n,10n\n" + ROWS,
        HEADER + "Kind of soil,Rain,Sunshine,Yield\n,mm,h,kg\n,Tot,Tot,Avg\n" + ROWS,
        aligned(HEADER + "mm,h,kg\n" + ROWS),
        "lat,lon,height,zone\n52.1,13.4,38,GMT\n\n" + HEADER + ROWS,
        HEADER + ROWS + "*****\n© 2020\n",
        HEADER + ROWS + "Source: made up",
        HEADER + ROWS + "(30 rows)\n\n",
        HEADER + ROWS + "\nNotes, by us, in short, for you\n1 = poor\nrain,millimetres\n",
        HEADER + ROWS + ",,,\nLegend,,,\nrain,in the week,,\n",
        HEADER + ROWS + "Total,1,2,3\n\nDownloaded 2024-01-31 12:00\n",
        aligned(HEADER + ROWS + "\nAll values are invented\nSource: survey 2019\n"),
        HEADER + ROWS + "Mean,15,2.8,29.25\n",
        HEADER + ROWS + "MAX:,29.5,6,58.25\n",
        HEADER + ROWS + "\nAverage,15,2.8,29\nStd. Dev.,8,2,17\nMin,0.5,0,0.25\nMax,29.5,6,58\n",
        HEADER + ROWS + "count,30,30,30\n25%,7,1,14\nGrand total,450,85,877\nSource: made up\n",
    ],
    ids=range(20),
)
def test_text_around_the_rows_is_left_out_with_a_notice(read, content, chunk_bytes, monkeypatch):
    expected = read(HEADER + ROWS, "crop")
    monkeypatch.setattr(source, "CHUNK_BYTES", chunk_bytes)
    assert read(content, "crop") == expected
    assert read.notices and not read.table.skipped


@pytest.mark.parametrize("chunk_bytes", [5, 1 << 16])
@pytest.mark.parametrize(
    "labels",
    [
        ["Ann", "Bob", "Max"],
        ["Mad Max", "Mean Girls"],
        ["min", "mean", "max"],
        ["min", "mean", "max"] * 9,
        ["low", "average", "high", "average"],
        ["low", "low", "mean", "mean"],
    ],
)
def test_a_category_or_a_name_is_no_summary(read, labels, chunk_bytes, monkeypatch):
    monkeypatch.setattr(source, "CHUNK_BYTES", chunk_bytes)
    rows = "".join(f"{label},{-row}.5\n" for row, label in enumerate(labels))
    assert read("x,price\n" + rows)["x"] == labels


def test_a_summary_may_stand_below_dates(read):
    columns = read("day,price\n1970-01-01,1.5\n1970-01-02,2.5\nMean,2\nMax,2.5\n")
    assert columns == {"day": [0, 86_400], "price": [1.5, 2.5]}


def test_units_may_come_again_with_the_header(read):
    expected = read(HEADER + ROWS * 2, "crop")
    assert read((HEADER + "type,mm,h,kg\n" + ROWS) * 2, "crop") == expected


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (HEADER + "clay,oops,1,2\n" + ROWS, 2),
        (HEADER + "clay,oops,oops,oops\n" + ROWS, 2),
        (HEADER + "peat,oops,,\n" + ROWS, 2),
        (HEADER + "peat\n" + ROWS, 2),
        (HEADER + ROWS + "A remark\n" + ROWS, 32),
        (HEADER + ROWS + "\nclay,5.6\n", 33),
        (HEADER + ROWS + "peat,5.6\n", 32),
        (HEADER + ROWS + "clay", 32),
        (HEADER + ROWS + "clay;5.6;1;2\n", 32),
        (HEADER + ROWS + "clay,oops,1,2\n\nA note\n", 32),
        (HEADER + ROWS + "A remark\n" * 300, 32),
    ],
    ids=range(11),
)
def test_a_damaged_row_still_stops_the_run(read, content, line):
    with pytest.raises(TableError, match=rf"line {line}\b"):
        read(content, "crop")


@pytest.mark.parametrize("row", ["peat,NA,NA,NA", "peat,,,", "crop,1,2,3", "peat,none,None,."])
def test_an_odd_first_or_last_row_is_a_row(read, row):
    read(HEADER + ROWS, "crop")
    columns = read(f"{HEADER}{row}\n{ROWS}{row}\n", target=None, schema=read.saved_schema)
    assert len(columns["soil"]) == 32


@pytest.mark.parametrize("row", ["peat,damp,fair", "crop,dry,good", "clay,crop,fair"])
def test_a_table_of_words_keeps_its_first_and_last_rows(read, row):
    assert len(read(f"soil,rain,crop\n{row}\n{WORDS}\n{row}\n", "crop")["soil"]) == 20


def test_a_title_above_two_columns_is_no_header(read):
    assert read("Weekly crop\nrain crop\n1 2\n3 4\n5 6\n", "crop")["rain"] == [1, 3, 5]
