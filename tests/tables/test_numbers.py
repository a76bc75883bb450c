import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xcsmix.tables.numbers import parse_number, parse_plain_numbers


@pytest.mark.parametrize(
    ("cell", "with_point", "with_comma"),
    [
        ("1,234", 1234, 1.234),
        ("0,234", None, 0.234),
        ("1.234,5", None, 1234.5),
        ("12,34,567.5", 1234567.5, None),
        ("1'234.5", 1234.5, None),
        ("2,5E-1", None, 0.25),
        ("12-", -12, -12),
        ("１２", 12, 12),
        ("10²", None, None),
        ("1 2", None, None),
        ("192.168.10.100", None, None),
        ("--1", None, None),
    ],
)
def test_each_decimal_mark_gives_its_own_reading(cell, with_point, with_comma):
    assert (parse_number(cell, "."), parse_number(cell, ",")) == (with_point, with_comma)


@settings(max_examples=500)
@given(st.text("0123456789.,-+e_ naif", max_size=6), st.sampled_from(".,"))
def test_the_fast_path_agrees_with_the_careful_one(cell, decimal):
    fast = parse_plain_numbers([cell], decimal)
    if fast is not None:
        assert parse_number(cell, decimal) == (None if math.isnan(fast[0]) else fast[0])
