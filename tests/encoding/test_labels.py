import datetime
import enum
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xcsmix.encoding.labels import decode_label, encode_label

NUMPY_SCALARS = [
    np.int8(-3),
    np.uint64(2**64 - 1),
    np.float32(0.1),
    np.float64("inf"),
    np.True_,
    np.str_("é"),
    np.bytes_(b"a"),
    np.datetime64("2020-01-02T03:04:05.000000006"),
    np.timedelta64(3, "D"),
]
simple = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(allow_nan=False),
    st.text(),
    st.binary(),
    st.dates(),
    st.times(),
    st.datetimes(timezones=st.sampled_from([None, datetime.UTC])),
)
labels = st.recursive(
    simple, lambda part: st.tuples(part, part) | st.frozensets(part), max_leaves=5
)


def round_trip(label):
    return decode_label(json.loads(json.dumps(encode_label(label), allow_nan=False)))


@given(labels)
def test_a_label_keeps_its_value_and_type(label):
    assert (round_trip(label), type(round_trip(label))) == (label, type(label))


@pytest.mark.parametrize("label", NUMPY_SCALARS, ids=repr)
def test_a_numpy_scalar_keeps_its_value_and_type(label):
    assert (round_trip(label), round_trip(label).dtype) == (label, label.dtype)


@pytest.mark.parametrize("label", [object(), 1j, enum.IntEnum("Colour", "RED").RED, (1, object())])
def test_other_types_are_refused(label):
    with pytest.raises(TypeError, match="cannot store the label"):
        encode_label(label)


@pytest.mark.parametrize(
    "record",
    [[1], {}, {"date": 3}, {"bytes": "z"}, {"numpy": ["O", 1]}, {"numpy": ["U999999999", "a"]}],
)
def test_a_damaged_record_is_refused(record):
    with pytest.raises(ValueError, match="damaged"):
        decode_label(record)
