"""Made-up files, laid out as data sets, loggers, pandas and Weka write them."""

from pathlib import Path

import pytest

from xcsmix.tables.options import TableError

FILES = Path(__file__).parent / "files"


def content(name):
    return (FILES / name).read_bytes()


def numbered(cells):
    """Tell categories apart without their names."""
    return [list(dict.fromkeys(cells)).index(cell) for cell in cells]


@pytest.mark.parametrize(
    ("name", "plain", "target", "notice"),
    [
        ("year-first.csv", "days.csv", "sales", "--dates ymd"),
        ("year-first-dashes.csv", "days.csv", "sales", "--dates ymd"),
        ("compact-dates.csv", "days.csv", "sales", "--numbers"),
        ("dotted-clocks.csv", "clocks.csv", "load", "after midnight"),
        ("stamps.csv", "hours.csv", "load", "hour(time)"),
        ("missing-code.csv", "gaps.csv", "crop", "-200 recurs"),
        ("missing-code.csv", "gaps.csv", "rain", "--numbers 'rain' keeps it"),
        ("title.csv", "clean.csv", "crop", "line 3 as the header"),
        ("title-aligned.txt", "clean.csv", "crop", "line 2 as the header"),
        ("units.csv", "clean.csv", "crop", "line 2 has words above numbers"),
        ("logger.dat", "clean.csv", "crop", "line 4 has words above numbers"),
        ("legend.csv", "clean.csv", "crop", "notes below the table, from line 123"),
        ("flags.csv", "clean.csv", "crop", "without the flag 'E'"),
        ("workbook.xlsx", "clean.csv", "crop", ""),
        ("periods.parquet", "days.csv", "sales", ""),
        ("int96.parquet", "far-dates.csv", "fee", ""),
        ("tensor.parquet", "clean.csv", "crop", "'patch' holds lists"),
        ("tensor-plain.parquet", "clean.csv", "crop", "'patch' holds lists"),
        ("two-digit-years.arff", "weeks.csv", "level", ""),
        ("zone-gmt.arff", "hours.csv", "load", ""),
        ("zone-names.arff", "hours.csv", "load", ""),
        ("weight-after-space.arff", "clean.csv", "soil", ""),
        ("weight-exponent.arff", "clean.csv", "soil", ""),
        ("comment-after-value.arff", "clean.csv", "soil", ""),
        ("spaced-list.arff", "clean.csv", "soil", ""),
    ],
)
def test_a_file_reads_as_its_plain_twin(read, name, plain, target, notice):
    expected = read(content(plain), target), list(read.parts), read.table.skipped
    assert (read(content(name), target), list(read.parts), read.table.skipped) == expected
    assert notice in "\n".join(read.notices)


@pytest.mark.parametrize(
    "name",
    [
        "quoted-key.jsonl",
        "integer-categories.parquet",
        "category-na.parquet",
        "digit-strings.parquet",
        "tabs-and-quotes.arff",
    ],
)
def test_categories_under_other_names_stay_categories(read, name):
    soil, *numbers = read(content("clean.csv"), "crop").values()
    own_soil, *own_numbers = read(content(name), "crop").values()
    assert (numbered(own_soil), own_numbers) == (numbered(soil), numbers)
    assert all(isinstance(cell, str) for cell in own_soil)


@pytest.mark.parametrize("name", ["integer-categories.parquet", "category-na.parquet"])
def test_a_categorical_target_has_classes(read, name):
    soil = read(content(name), "soil")["soil"]
    assert (len(soil), len(set(soil)), read.table.schema.task) == (120, 3, "classification")


def test_a_title_of_as_many_words_as_a_table_of_words_is_no_header(read):
    columns = read(content("title-words.txt"), "crop")
    assert list(columns) == ["soil", "rain", "sun", "crop"]
    assert (len(columns["crop"]), set(columns["crop"])) == (120, {"good", "poor"})


def test_libsvm_has_its_label_first_and_zeros_for_what_it_leaves_out(read):
    plain, sparse = read(content("clean.csv"), "crop"), read(content("sparse.libsvm"), "1")
    assert (sparse["1"], sparse["x4"]) == (plain["crop"], plain["rain"])
    assert sparse["x1"] == [soil == "clay" for soil in plain["soil"]]


@pytest.mark.parametrize(
    ("name", "target", "message"),
    [
        ("week-numbers.arff", "level", "line 6.*'YYYY-ww'"),
        ("undeclared.arff", "soil", "line 47.*'snad'"),
    ],
)
def test_what_cannot_be_read_is_named(read, name, target, message):
    with pytest.raises(TableError, match=message):
        read(content(name), target)
