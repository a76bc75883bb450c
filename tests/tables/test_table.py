import bz2
import gzip
import io
import json
import lzma
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xcsmix.tables import json_lines, source
from xcsmix.tables.options import TableError
from xcsmix.tables.schema import Schema
from xcsmix.tables.table import SAMPLE_ROWS, open_table

DAY = 86400
FEBRUARY = 19754 * DAY
CLEAN = """day,city,temp,price
2024-01-31,Zürich,-1.5,1200.25
2024-02-01,"São Paulo",,980
2024-02-13,,20.25,15.5
"""
EXPECTED = {
    "day": [FEBRUARY - DAY, FEBRUARY, FEBRUARY + 12 * DAY],
    "city": ["Zürich", "São Paulo", None],
    "temp": [-1.5, None, 20.25],
    "price": [1200.25, 980.0, 15.5],
}
SEMICOLONS = CLEAN.replace(",", ";")
ALIGNED = """\
day         city           temp    price
2024-01-31  Zürich         -1.5  1200.25
2024-02-01  "São Paulo"      NA      980
2024-02-13  NA            20.25     15.5
"""
ARFF = """\
% Prices, by city

@RELATION 'price list'
@ATTRIBUTE day DATE "MM/dd/yyyy"
@attribute 'city' {Zürich, 'São Paulo'} % a remark
@attribute\ttemp\tREAL
@attribute price numeric
@DATA
01/31/2024,Zürich,-1.5,1200.25
"02/01/2024", 'São Paulo', ?, 980 % it's a remark
02/13/2024,?,20.25,15.5
"""
KEEL = """\
@relation prices
@attribute day date
@attribute city{Zürich, São Paulo}
@attribute temp real[-1.5, 20.25]
@attribute price real [15.5, 1200.25]
@inputs day, city, temp
@outputs price
@data
2024-01-31T00:00:00, Zürich, -1.5, 1200.25
2024-02-01T00:00:00, São Paulo, <null>, 980
2024-02-13T00:00:00, <null>, 20.25, 15.5
"""
JSON_LINES = """\
{"day": "2024-01-31", "city": "Z\\u00fcrich", "temp": -1.5, "price": 1200.25}

{"price": 980, "day": "2024-02-01", "city": "São Paulo", "temp": NaN}
{"day": "2024-02-13", "temp": "20.25", "price": 1.55e1}
"""


def with_row_names(table, separator, names):
    header, *rows = table.splitlines()
    return "\n".join([header, *(a + separator + b for a, b in zip(names, rows, strict=True))])


def with_dates(*dates):
    return (
        CLEAN.replace("2024-01-31", dates[0])
        .replace("2024-02-01", dates[1])
        .replace("2024-02-13", dates[2])
    )


SAVED_AS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1200", "1.200"),
    "thousands spaces": SEMICOLONS.replace("1200", "1\u00a0200"),
    "thousands commas": CLEAN.replace("1200.25", '"1,200.25"'),
    "currency": CLEAN.replace("1200", "$1200").replace("980", "$980").replace("15.5", "$15.5"),
    "units": CLEAN.replace("-1.5", "−1.5 °C").replace("20.25", "20.25 °C"),
    "brackets": CLEAN.replace("-1.5", "(1.5)"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without a BOM": CLEAN.encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "separate accents": CLEAN.replace("ü", "u\u0308"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "padding": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,,\n"),
    "title": "Prices, by city\n\n" + CLEAN,
    "padded title": "price;;;\nExported;today;;\n" + SEMICOLONS,
    "Excel's sep line": "sep=;\n" + SEMICOLONS,
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "index column": "," + CLEAN.replace("\n2024", "\n7,2024"),
    "repeated header": CLEAN + "day,city,temp,price\n",
    "totals": CLEAN + "Total,,18.75,2195.75\n",
    "NA": CLEAN.replace(",,", ",NA,"),
    "question marks": CLEAN.replace(",,", ",?,"),
    "target in capitals": CLEAN.replace("price", "PRICE"),
    "day first": with_dates("31/01/2024", "01/02/2024", "13/02/2024"),
    "month first": with_dates("1/31/2024", "2/1/2024", "2/13/2024"),
    "month names": with_dates("31 Jan 2024", '"February 1, 2024"', "13-Feb-24"),
    "aligned": "# the price of it\n" + ALIGNED + "# the end of it\n",
    "aligned under a rule": ALIGNED.replace("price\n", "price\n---- ---- ---- ----\n"),
    "aligned with tabs": ALIGNED.replace("   ", "\t"),
    "aligned with times": ALIGNED.replace("-31 ", "-31 00:00:00").replace("-13 ", "-13 00:00 "),
    "numpy's header": "# " + ALIGNED,
    "comments": "# a note\n" * 200 + CLEAN.replace("980\n", "980\n#restart\n# old,a,1,2\n"),
    "R's row names": with_row_names(CLEAN, ",", ['"1"', '"2"', '"3"']),
    "row names and a trailing delimiter": with_row_names(CLEAN.replace("\n", ",\n"), ",", "123"),
    "aligned by hard spaces": ALIGNED.replace("  ", " \u00a0"),
    "JSON Lines under a comment": "// exported\n" + JSON_LINES,
    "R's write.table": with_row_names(ALIGNED, " ", ['"Mazda RX4"', "Fiat", "Volvo"]),
    "Weka": ARFF,
    "MOA": ARFF.replace("25\n", "25,\n").replace("15.5\n", "15.5,\n\n"),
    "KEEL": KEEL,
    "JSON Lines": JSON_LINES,
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}


def table_of(cells, delimiter=","):
    return f"x{delimiter}price\n" + "".join(f"{cell}{delimiter}7\n" for cell in cells)


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("chunk_bytes", [1, 7, 1 << 16])
def test_a_file_reads_the_same_however_it_was_saved_and_arrives(
    read, form, chunk_bytes, monkeypatch
):
    monkeypatch.setattr(source, "CHUNK_BYTES", chunk_bytes)
    assert read(SAVED_AS[form]) == EXPECTED


@pytest.mark.parametrize("level", range(1, 10))
def test_bzip2_is_read_at_every_level_and_text_that_starts_alike_is_not_taken_for_it(read, level):
    assert read(bz2.compress(CLEAN.encode(), level)) == EXPECTED
    assert read(f"BZh{level},price\n1,2\n") == {f"BZh{level}": [1], "price": [2]}


def test_the_limit_of_a_line_counts_characters_and_not_bytes(read):
    assert read(table_of(["東" * 400_000]))["x"] == ["東" * 400_000]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (bz2.compress(b"", 1), "empty"),
        ("x,price\n" + "1" * 4_100_000, "line 2 is longer than the limit"),
        ("1,2\n3,4\n", "line 1 holds numbers.*--no-header"),
        ("a,prize\n1,2\n", "no column 'price'.*did you mean 'prize'"),
        ("day,unit price\nMon,2\nTue,3\n", "no column 'price'.*'unit price'"),
        ("day,unit price\nMon am,2\nTue pm,3\n", "no column 'price'.*'unit price'"),
        ("day\tunit price\nMon\t2\nTue\t3\n", "no column 'price'.*'unit price'"),
        ("a;b\n1,5;2,5\n", "the columns are 'a', 'b'"),
        ("a:b:price\n1:2:3\n", "--delimiter"),
        ("note\n" * 60 + CLEAN, "line 61 looks like the header, but the limit is 59 lines"),
        ("a b price\n1 2 3\n4   6  \n", "line 3 has 2 cells"),
        ("x,price\n1,5,2\n1,7,3\n2,1,4\n", "line 2 has 3 cells"),
        ("price\n1\n", "no column to learn from"),
        ("a,a,price\n1,2,3\n", "columns 1 .* and 2 .* both answer to 'a'"),
        ("x,price\n1,2\n\n3\n", "line 4 has 1 cell where the header has 2"),
        ("x,price\n1,2\n3,4,5\n", "line 3 has 3 cells"),
        ('x,price\n1,2\n"a,3\nb,4\n', "line 3 has a quote that is not closed"),
        ('x,price\n1,2\n"a,3\nb,4\n"c,5\n', "line 3 has a quote that is not closed"),
        ('x,price\n"a\nb",1\nc,2\nd,oops\n', "line 5, column 'price': 'oops'"),
        (table_of(["oops", 1, 2]), "line 2, column 'x': 'oops' is not a number.*--missing"),
        (table_of([1, 2, "1_0"]), "line 4.*'1_0' is not a number"),
        (table_of([1, 2, "-inf"]), "line 4.*not a finite number"),
        (table_of([1, 2, "1e999"]), "line 4"),
        (table_of([1, 2, "1e200"]), "line 4.*past the limit"),
        (table_of(["1 kg", "2.5 kg", "300 g"]), "'300 g' is not a number in kg"),
        (table_of([*range(20), "12B"]), "line 22.*'12B' is far beyond.*--text"),
        (table_of(["1.2K"] * SAMPLE_ROWS + [950]), "'950' lacks the K"),
        (table_of(["01/02/2024"]), "line 2.*'01/02/2024'.*--dates dmy"),
        (table_of(["13/02/2024", "14/02/2024", "02/15/2024"]), "line 4.*--dates dmy"),
        (table_of(['"1,234"', 5]), "line 2.*'1,234'.*--decimal"),
        (table_of(["1.234", 5], ";"), "line 2.*'1.234'.*--decimal"),
        (table_of([1.5, 2.5, '"3,5"']), "line 4.*'3,5'.*--decimal"),
        ('[{"x": 1, "price": 2}]\n', "JSON, but not one object on each line"),
        ('[\n  {\n    "x": 1,\n    "price": 2\n  }\n]', "JSON, but not one object on each line"),
        ('{"x": 1, "price": 2}\n{"x": 1, "pri', "line 2 is not a whole JSON object"),
        ('{"x": 1, "prize": 2}\n', "did you mean 'prize'"),
        (ARFF + "?,?,1\n", "line 12 has 3 cells where 4 attributes are declared"),
        (ARFF + "?,'open,1,2\n", "line 12 has a quote that is not closed"),
        (ARFF + "{4 1}\n", "line 12 is not a sparse row"),
        (ARFF + "?,?,warm,1\n", "line 12, column 'temp': 'warm' is not a number"),
        (ARFF.replace("REAL", "relational"), "line 6: .* is not an attribute that is numeric"),
        (ARFF.replace("@DATA", ""), "lacks .* @data"),
        (b"PAR1\x15\x04cut", "Parquet data is damaged or cut short"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR,a,b", "not a text table"),
        (b"PK\x03\x04rest", "cut short"),
        (SAVED_AS["gzip"][:-12], "cut short"),
        (SAVED_AS["UTF-16"][:-1], "cut short"),
        ("x,price\n" + "1" * 1_100_000, "line 2 is longer than the limit"),
        (table_of(['"' + "a" * 200_000 + '"']), "line 2.*cell longer than the limit"),
        ("price" + "".join(f",x{i}" for i in range(2001)), "2,001 features are more"),
        ("price" + ",x" * 10_000, "limit of 10,000 columns"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_fault_is_named_with_its_place_and_cure(read, content, message):
    with pytest.raises(TableError, match=f"table.csv: .*{message}"):
        read(content)


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["01/02/2024"], {"dates": "dmy"}, [FEBRUARY]),
        (["01/02/2024"], {"dates": "mdy"}, [FEBRUARY - 30 * DAY]),
        (["01.02.2024"], {}, [FEBRUARY]),
        (['"1,234"'], {"decimal": ","}, [1.234]),
        (['"1,234"'], {"decimal": "."}, [1234]),
        (["1.234"], {}, [1.234]),
        (["06:30", "1:15 PM"], {}, [6.5 * 3600, 13.25 * 3600]),
        ([1, "-999", " -999.0", "broken"], {"missing": ["-999", "broken"]}, [1, None, None, None]),
        (["007", 8, "many"], {"text": ["X"]}, ["007", "8", "many"]),
        ([2, 4, "more"] * 10, {}, ["2", "4", "more"] * 10),
        (["#ff0000", "# 12", "#N/A"], {}, ["#ff0000", "# 12", None]),
        (["1.20M", "415.2K", "3.1 M", 950, "2B"], {}, [1.2e6, 415_200, 3.1e6, 950, 2e9]),
        (["$1.5M", "($20k)", "$7"], {}, [1.5e6, -20_000, 7]),
        (["1.2K", "3.4K", 950], {}, [1200, 3400, 950]),
        ([*range(20), "12B"], {"numbers": ["x"]}, [*range(20), 12e9]),
        (["1.5M", "2.5M"], {}, [1.5, 2.5]),
        (["1.5M"] * SAMPLE_ROWS + ["415.2K"], {}, [1.5] * SAMPLE_ROWS + [0.4152]),
        (["1B", "2B", "3K"], {}, ["1B", "2B", "3K"]),
        ([1, 2, "2B"] * 10, {}, ["1", "2", "2B"] * 10),
        (["1010-01", "1020-02"], {}, ["1010-01", "1020-02"]),
        (["2024Q1", "2023Q4"], {}, [FEBRUARY - 31 * DAY, FEBRUARY - 123 * DAY]),
        (["20240201T000000Z", "20240202T000000Z"], {}, [FEBRUARY, FEBRUARY + DAY]),
        (["Thu Feb  1 00:00:05 2024"], {}, [FEBRUARY + 5]),
        (["A11", "A12"], {}, ["A11", "A12"]),
        (["1A", "2A"], {}, ["1A", "2A"]),
        (["none", "some", "-"], {}, ["none", "some", "-"]),
        ([1, "none", "-"], {}, [1, None, None]),
        (["TRUE", "false"], {}, [1, 0]),
        (["total", "partial", "total"], {}, ["total", "partial", "total"]),
    ],
)
def test_cells_are_read_as_meant(read, cells, options, expected):
    assert read(table_of(cells), **options)["x"] == expected


@pytest.mark.parametrize(
    "content",
    [
        "clay,0.5,4\nred sand,2,3\n",
        "# a remark, or two\nclay;0,5;4\nred sand;2;3\n",
        "clay\t0.5\t4\nred sand\t2\t3\n",
        "clay, 0.5, 4\nred sand, 2, 3\n",
        ' clay   0.5\t4\n"red sand"  2\t3\n',
        "clay 0,5 4\n'red sand' 2 3\n",
    ],
)
def test_columns_without_names_are_numbered(read, content):
    expected = {"1": ["clay", "red sand"], "2": [0.5, 2], "3": [4, 3]}
    assert read(content, target="3", no_header=True) == expected
    with pytest.raises(TableError, match="--no-header"):
        read(content, target="3")


@pytest.mark.parametrize(
    "rows", ["a,1.5,3\nb,2.5,1\n", "a,?,1\nb,2.5,3\nc,1,1\n", "3,3,3\n1,2,3\n", "a,b,c\nd,e,f\n"]
)
def test_a_row_of_data_is_never_the_header(read, rows):
    with pytest.raises(TableError, match="--no-header"):
        read(rows, target="3")


@pytest.mark.parametrize("header", ["0,1,2", "x,8,2", "2019,2020,2024"])
def test_names_may_be_numbers(read, header):
    names = header.split(",")
    assert read(f"{header}\n5,6,7\n", target=names[2]) == {
        name: [5 + place] for place, name in enumerate(names)
    }


def test_a_file_without_names_may_lack_the_targets_column(read):
    read("yes,5,6\n", target="1", no_header=True)
    schema = read.saved_schema
    for content in ("7,8\n", "no,7,8\n"):
        assert read(content, target=None, schema=schema, no_header=True) == {"2": [7], "3": [8]}


def test_a_name_is_found_behind_numpys_mark(read):
    assert read("# price,x\n1.5,2\n") == {"x": [2], "price": [1.5]}


def test_arff_is_read_with_its_declared_types_and_sparse_rows(read):
    top = "@relation r\n@attribute zone {7,8}\n@attribute n integer\n@attribute price {NA,EU}\n"
    content = top + "@data\n{}\n{0 8, 2 EU}\n{1 1}, {5}\n8 1 'EU'\n"
    assert read(content) == {
        "zone": ["7", "8", "7", "8"],
        "n": [0, 0, 1, 1],
        "price": ["NA", "EU", "NA", "EU"],
    }
    assert read.weights == [1, 1, 5, 1]
    with pytest.raises(TableError, match="line 10 has a negative weight"):
        read(content + "8 1 EU {-2}\n")
    read(content, target="n")
    assert read.table.schema.task == "regression"


def test_json_is_flattened_and_a_late_key_is_noticed(read, monkeypatch):
    monkeypatch.setattr(json_lines, "_LINES_SEARCHED", 2)
    rows = [{"at": None}, {"at": {"xy": [1, 2], "in": True}}, {"late": 1}]
    content = "\n".join(json.dumps(row | {"price": 0.5}) for row in rows)
    assert read(content) == {
        "at.xy.0": [None, 1, None],
        "at.xy.1": [None, 2, None],
        "at.in": [None, 1, None],
        "price": [0.5] * 3,
    }
    assert read.notices == ["line 3: the first rows lack 'late', so it is left out"]


def test_parquet_reads_like_the_csv_that_it_was_made_from(read):
    frame = pd.read_csv(io.StringIO(CLEAN)).set_axis([5, 3, 9])
    assert read(frame.to_parquet(row_group_size=2)) == EXPECTED
    frame["day"] = pd.to_datetime(frame["day"], utc=True).dt.tz_convert("Asia/Tokyo")
    frame["temp"] = frame["temp"].astype("float32")
    frame["zone"], frame["tags"] = pd.Categorical(["1", "2", "1"]), [[1], [], [2]]
    frame["wait"], frame["at"] = pd.to_timedelta([1, None, 2], "min"), [{"x": 1}] * 3
    more = {"zone": ["1", "2", "1"], "wait": [60, None, 120], "at.x": [1, 1, 1]}
    assert read(frame.to_parquet()) == EXPECTED | more
    assert "column 'tags' holds lists, so it is left out" in read.notices


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (
            ["2024-12-31 13:30", "1969-12-28 23:00", "NA"],
            {},
            {
                "hour": [13.5, 23, np.nan],
                "weekday": [2, 7, np.nan],
                "day_of_year": [366, 362, np.nan],
            },
        ),
        (["2024-01-01T00:00"], {}, {"hour": [0], "weekday": [1], "day_of_year": [1]}),
        (["2024-01-01"], {}, {"weekday": [1], "day_of_year": [1]}),
        (["1749-01", "1749-02", "1749-03"], {}, {"day_of_year": [1, 32, 60]}),
        (["2024-01-01 06:00"], {"ignore": ["weekday(X),day_of_year(x)"]}, {"hour": [6]}),
    ],
)
def test_a_date_offers_the_parts_that_it_shows(read, cells, options, expected):
    read(table_of(cells), **options)
    np.testing.assert_equal(read.parts, {f"{part}(x)": expected[part] for part in expected})


def test_a_model_from_before_dates_had_parts_gets_none(read):
    read(CLEAN)
    record = read.table.schema.to_dict()
    for column in [*record["features"], record["target"]]:
        del column["parts"]
    assert read(CLEAN, schema=Schema.from_dict(record)) == EXPECTED
    assert read.parts == {}


def test_a_word_past_the_sample_is_reported_after_the_rows_above_it(read):
    rows = SAMPLE_ROWS + 500
    with pytest.raises(TableError, match=f"line {rows + 2}, column 'x': 'oops'"):
        read(table_of([*range(rows), "oops", 1]))
    assert read.columns["x"] == list(range(rows))


def test_a_column_that_starts_empty_takes_the_kind_of_its_first_value(read):
    assert read(table_of([""] * (SAMPLE_ROWS + 9) + ["late"]))["x"][-2:] == [None, "late"]


@pytest.mark.parametrize(
    ("cells", "notice"),
    [
        ([*range(900, 920), "12K"], "line 22, column 'x': '12K' is read as 12,000"),
        (["300.5K", "301K", 299], "line 4, column 'x': '299' is read as 299K"),
    ],
)
def test_a_doubtful_scale_gets_a_notice(read, cells, notice):
    read(table_of(cells))
    assert read.notices[0].startswith(notice)


def test_doubtful_categories_get_a_notice(read):
    read(table_of(["red", "blue", "Red", 5]))
    assert "line 4, column 'x': 'Red' and 'red'" in read.notices[0]
    assert "line 5, column 'x': '5' counts as a category" in read.notices[1]


def test_rows_without_a_target_and_bad_rows_are_counted(read):
    content = "x,price\n1,1.5\n2,\n3,NA\noops,4\n5\n\n6,6.5\n"
    assert read(content, skip_bad_rows=True) == {"x": [1, 6], "price": [1.5, 6.5]}
    assert read.table.skipped == 4
    assert len(read.notices) == 2


@pytest.mark.parametrize(
    ("targets", "task"),
    [
        (["yes", "no"], "classification"),
        (["+", "-", "+"], "classification"),
        ([0, 1, "1.0", 0], "classification"),
        ([-1, 1] * 3, "classification"),
        ([1, 2, 3] * 3, "classification"),
        ([3, 4, 5, 6] * 3, "regression"),
        ([0, 1, 2, 3], "regression"),
        ([0.5, 1] * 3, "regression"),
    ],
)
def test_the_task_is_recognised(read, targets, task):
    read(table_of(targets), target="x")
    assert read.table.schema.task == task


def test_numbered_classes_are_integers(read):
    assert list(map(repr, read(table_of([0, 1, "1.0", 0]), target="x")["x"])) == list("0110")


def test_a_wrong_guess_of_classes_is_reported(read):
    with pytest.raises(TableError, match=r"2\.5 does not; give --task regression"):
        read(table_of([0] * SAMPLE_ROWS + [2.5]), target="x")


def test_what_was_decided_holds_for_the_next_file(read):
    read("id,day,code,n,price\n1,13/02/2024,a,5,1\n", ignore=["ID"], missing=["-9"])
    schema = read.saved_schema
    later = read("N,Code,day,note\n-9,12,01/02/2024,hello\n", target=None, schema=schema)
    assert later == {"day": [FEBRUARY], "code": ["12"], "n": [None]}
    with pytest.raises(TableError, match=r"line 2.*--dates dmy"):
        read("n,code,day\n1,a,02/13/2024\n", target=None, schema=schema)
    with pytest.raises(TableError, match="no column 'code'"):
        read("n,day\n1,13/02/2024\n", target=None, schema=schema)


def test_a_decimal_mark_holds_only_for_files_with_the_same_delimiter(read):
    read("x;price\n1,5;2\n")
    schema = read.saved_schema
    assert read("x;price\n1.234;2\n", schema=schema)["x"] == [1234]
    assert read("x,price\n1.234,2\n", schema=schema)["x"] == [1.234]


@pytest.mark.parametrize("record", [None, {}, {"features": [{"name": "x", "kind": "colour"}]}])
def test_a_damaged_schema_is_refused(record):
    with pytest.raises(ValueError, match="damaged"):
        Schema.from_dict(record)


def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak(rows):
        (tmp_path / "ids.csv").write_text(table_of(f"customer-{row:012}" for row in range(rows)))
        with open_table(tmp_path / "ids.csv", target="price") as table:
            tracemalloc.start()
            assert sum(len(batch.lines) for batch in table) == rows
            most = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        return most

    assert peak(160_000) < 1.3 * peak(50_000)


@given(st.lists(st.floats(-1e150, 1e150), min_size=1, max_size=20))
def test_numbers_come_back_exactly(read, numbers):
    assert read(table_of(map(repr, numbers)), numbers=["x"])["x"] == numbers


DAMAGE = st.tuples(
    st.integers(0, 300),
    st.integers(0, 3),
    st.binary(max_size=3) | st.sampled_from([b'"', b",", b";", b"\n", b"\r", b"\0", b"9", b"."]),
)


@settings(max_examples=400)
@given(st.sampled_from(list(SAVED_AS)), st.lists(DAMAGE, min_size=1, max_size=4), st.booleans())
def test_damage_gives_sound_rows_or_a_one_line_error(read, form, damage, skip):
    content = bytearray(
        SAVED_AS[form] if isinstance(SAVED_AS[form], bytes) else SAVED_AS[form].encode()
    )
    for place, removed, inserted in damage:
        place %= len(content)
        content[place : place + removed] = inserted
    try:
        columns = read(bytes(content), skip_bad_rows=skip)
    except TableError as error:
        assert str(error).isprintable()
    else:
        assert len({len(cells) for cells in columns.values()}) <= 1
        assert None not in columns.get("price", [])
        floats = [cell for cells in columns.values() for cell in cells if isinstance(cell, float)]
        assert np.isfinite(floats).all()
