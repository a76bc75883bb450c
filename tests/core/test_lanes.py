"""The vector instructions, against the same source as plain Python."""

import itertools
import math
import subprocess
import sys
from contextlib import nullcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from xcsmix.core.compiler import jit
from xcsmix.core.compiler.lanes import (
    LANES,
    add_up,
    in_fours,
    once,
    quick_exp,
    quick_log,
    side_by_side,
    where,
)
from xcsmix.core.compiler.native import bytes_between, count_bits, highest_bit, lowest_bit, root
from xcsmix.core.data.bits import AT_ONCE, list_bits

RECORD = np.dtype((np.record, [("level", float), ("count", np.int64)]))


def every_operation(members, records, table, scratch, found):
    for i in in_fours(len(members)):
        k, own = members[i], side_by_side(scratch, i)
        record, total = records[k], 0.0
        record.count += 1
        is_large = (record.level > 0.5) & (record.count >= 2) | (record.level == 0.0)
        record.level = where(is_large, -record.level, root(record.level)) / min(record.count, 3)
        for j in range(table.shape[2]):
            own[j] = max(table[k, 0][j] - 0.5, record.level)
            table[k, 1][j] *= own[j]
            total += own[j]
        found[i, 0], found[i, 1] = total, math.log(record.count) + math.exp(total)


def weighted_sums(members, weights, table, levels, found):
    for column in range(table.shape[1]):
        total = 0.0
        for i in in_fours(len(members)):
            table[i, column] = levels[members[i]] = abs(weights[i]) * table[i, column]
            total += once(i, table[i, column])
        found[column] = add_up(total)


def logarithms(values, found):
    for i in in_fours(len(values)):
        found[i] = quick_log(values[i])


def exponentials(values, found):
    for i in in_fours(len(values)):
        found[i] = quick_exp(values[i])


def every_index(cube, flags, small, at, found):
    plane, byte = cube[at], small[at]
    plane[1, at], cube[0, 1, 2], flags[at] = 7, cube[at, byte][-1], not flags[0]
    small[0], found[0], found[1] = 200 + at, plane.size + plane.shape[1], cube[at, 1:][0, at]
    found[2], found[-1] = cube[:, at][1, 2], cube[2, 3, byte] + plane.T[3, 1]


indexing_kernel = jit.kernel(every_index)


def call_indexing(cube, flags, small, at, found):
    indexing_kernel(cube, flags, small, at, found)


def every_range(start, stop, step, table, found):
    for place in range(start, stop, step):
        found[0] = 3 * found[0] + min(place, 2) - max(place, 0.5)
    for place in range(start, stop):
        found[1] = 3 * found[1] + place
    for rows in (table[start:stop], table[:stop], table[start:], table[1:-1]):
        for place in range(len(rows)):
            found[2] = 3 * found[2] + rows[place, 1]
    if start == stop:
        raise ValueError("empty")


ranging_kernel = jit.kernel(every_range)


@jit.kernel
def pass_on_ranges(start, stop, step, table, found):
    ranging_kernel(start, stop, step, table, found)
    found[3] = 1.0


def call_ranges(start, stop, step, table, found):
    pass_on_ranges(start, stop, step, table, found)


def list_word(word, places, at_once):
    return list_bits(word, 640, places, 3, at_once)


def compare_bytes(codes, word, first, last):
    return bytes_between(codes, word, first, last)


def look_at_bits(word):
    return lowest_bit(word), highest_bit(word), count_bits(word)


def compiled(*functions):
    return (jit.compile_function(function, cache=False, _nrt=False) for function in functions)


in_lanes, quick_logs, quick_exps = compiled(every_operation, logarithms, exponentials)
indexed, compared, bits_of = compiled(call_indexing, compare_bytes, look_at_bits)
summed, ranged, listed = compiled(weighted_sums, call_ranges, list_word)


@pytest.mark.parametrize("count", range(10))
def test_four_at_once_is_one_at_a_time_to_the_last_bit(count):
    def run(function):
        random, records = np.random.default_rng(count), np.zeros(12, RECORD)
        records["level"], records["count"] = random.random(12), np.arange(12)
        table, found = random.random((12, 2, 3)), np.zeros((count, 2))
        function(random.permutation(12)[:count], records, table, np.zeros((12, 3)), found)
        return records, table, found

    for own, plain in zip(run(in_lanes), run(every_operation), strict=True):
        assert_array_equal(own, plain)


@pytest.mark.parametrize("columns", [1, 3])
@pytest.mark.parametrize("count", range(10))
def test_what_lies_past_the_last_place_reaches_no_sum_and_no_rule(count, columns):
    def run(function):
        random, levels, found = np.random.default_rng(count), np.zeros(12), np.zeros(columns)
        weights, table = random.normal(size=count + LANES), random.random((count + LANES, columns))
        weights[count:] = table[count:] = np.nan
        function(random.permutation(12)[:count], weights, table, levels, found)
        return table[:count], levels, found

    for own, plain in zip(run(summed), run(weighted_sums), strict=True):
        assert_allclose(own, plain, rtol=1e-15, equal_nan=False)


@pytest.mark.parametrize("step", [1, 2, -1, -3])
def test_a_kernel_counts_slices_and_raises_as_python_does(step):
    table = np.arange(10.0).reshape(5, 2)
    for start, stop in itertools.product(range(-7, 8), repeat=2):
        own, plain = np.zeros(4), np.array([0, 0, 0, float(start != stop)])
        for function, found in ((ranged, own), (every_range, plain)):
            with pytest.raises(ValueError, match="empty") if start == stop else nullcontext():
                function(start, stop, step, table, found)
        assert_array_equal(own, plain)


@given(st.sets(st.integers(0, 63)), st.sampled_from([2, AT_ONCE]))
def test_a_words_bits_are_listed_in_order(bits, at_once):
    places = np.full(3 + 64 + 2 * AT_ONCE, -1)
    count = listed(np.uint64(sum(1 << b for b in bits)), places, at_once)
    assert places[:count].tolist() == [-1] * 3 + [640 + b for b in sorted(bits)]
    assert (places[count + AT_ONCE :] == -1).all()


@pytest.mark.parametrize("at", range(3))
def test_a_kernel_indexes_as_numpy_does(at):
    def run(function):
        cube, small = np.arange(60.0).reshape(3, 4, 5), np.array([2, 0, 1], np.uint8)
        function(cube, flags := np.zeros(3, bool), small, at, found := np.zeros(4))
        return cube, flags, small, found

    for own, plain in zip(run(indexed), run(every_index), strict=True):
        assert_array_equal(own, plain)


def with_room(function, values):
    own, found = (np.r_[values, np.ones(LANES)][: len(values)] for _ in range(2))
    function(own, found)
    return found


def test_the_quick_exponential_has_twelve_digits():
    values = -np.r_[np.geomspace(1e-300, 700, 999), np.linspace(0, 3, 1000), 1e300, np.inf]
    found = with_room(quick_exps, values)
    assert_allclose(found, np.exp(np.maximum(values, -700)), rtol=1e-12)


def test_the_quick_logarithm_has_thirteen_digits():
    values = np.r_[np.geomspace(1e-300, 1e300, 999), np.linspace(0.5, 2, 1000), 1.0]
    found = with_room(quick_logs, values)
    assert_allclose(found, np.log(values), rtol=1e-13)


@given(st.integers(0, 63), st.integers(0, 63), st.integers(0, 2))
def test_bytes_are_compared_a_word_at_a_time(one, other, word):
    codes = np.random.default_rng(0).integers(64, size=192, dtype=np.uint8)
    first, last = sorted((one, other))
    expected = sum(1 << b for b in range(64) if first <= codes[64 * word + b] <= last)
    assert compared(codes, word, first, last) == bytes_between(codes, word, first, last) == expected


def test_bits_are_found_and_counted():
    random = np.random.default_rng(0)
    for low, high in zip(*np.triu_indices(64), strict=True):
        between = [place for place in range(low, high) if random.random() < 0.8]
        places = {int(place) for place in (low, high, *between)}
        word = np.uint64(sum(1 << place for place in places))
        assert bits_of(word) == look_at_bits(word) == (low, high, len(places))


@pytest.mark.skipif(not jit.ENABLED, reason="nothing compiles")
def test_what_an_untested_numba_compiles_passes_these_tests_too():
    arguments = [__file__, "-q", "-p", "no:cacheprovider", "-k", "not untested"]
    code = f"import numba, pytest; numba.__version__ = '0.999.0'; exit(pytest.main({arguments}))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
