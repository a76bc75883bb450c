import csv
import io

import pytest

from xcsmix.tables.csv.output import write_rows


@pytest.mark.parametrize(
    ("cell", "read_back"),
    [
        ("=1+1", "'=1+1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("-2+3", "'-2+3"),
        (" +cmd", "' +cmd"),
        ("a;=1+1", "a;'=1+1"),
        ('a, "b"\nc', 'a, "b"\nc'),
        ("-", "-"),
        ("-1.5", "-1.5"),
        *((number, number) for number in ["-1,5", "-.5", "-$12.50", "-1 234,5 €", "+3%", "-2 kg"]),
        ("-1+A1", "'-1+A1"),
        ("-1 cmd|x", "'-1 cmd|x"),
        ("\x1b[2J", "\x1b[2J"),
        (-0.1, "-0.1"),
    ],
)
def test_formulas_stay_text_and_the_rest_is_untouched(cell, read_back):
    output = io.StringIO()
    write_rows(output, [[cell]])
    assert list(csv.reader(io.StringIO(output.getvalue()))) == [[read_back]]
