"""The compile cache, and running without the compiler."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import xcsmix

PACKAGE = Path(xcsmix.__file__).parent

LEARN = """
import json, numpy as np, xcsmix
from xcsmix.core.supervised.step import learn_rows
X = np.random.default_rng(0).uniform(size=(60, 2))
before = [
    xcsmix.XCSFRegressor(seed=1, max_rules=60, **options).learn_many(X, X[:, 0] ** 2).tolist()
    for options in ({"preset": "classic"}, {}, {"condition": "ellipsoid"})
]
stats = getattr(learn_rows, "stats", None)
print(json.dumps([before, stats and len(stats.cache_hits), stats and len(stats.cache_misses)]))
"""

CALL_A_CALLEE = """
from xcsmix.core.compiler import jit
from xcsmix.core.conditions.symbols import symbol_bit
caller = jit.entry(symbol_bit.py_func)
print([int(caller(3.0)), len(caller.stats.cache_hits)])
"""


def run(code, folder, **environment):
    environment = os.environ | {"PYTHONPATH": str(folder)} | environment
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", code]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def copy(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "xcsmix", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def test_a_second_process_hits_the_cache_and_the_interpreter_agrees_with_it():
    xcsmix.XCSFRegressor().learn_one([0.0], 0.0)
    compiled, hits, misses = run(LEARN, PACKAGE.parent, NUMBA_DISABLE_JIT="0")
    assert (hits, misses) == (1, 0)
    interpreted, hits, _ = run(LEARN, PACKAGE.parent, NUMBA_DISABLE_JIT="1")
    assert hits is None
    np.testing.assert_allclose(interpreted[0], compiled[0], atol=1e-9)
    # Replay sums in another order when compiled, and a rounding can turn a tie.
    np.testing.assert_allclose(interpreted[1:], compiled[1:], atol=0.2)


def test_editing_a_callee_misses_the_cache(copy):
    assert run(CALL_A_CALLEE, copy) == [8, 0]
    assert run(CALL_A_CALLEE, copy) == [8, 1]
    callee = copy / "xcsmix" / "core" / "data" / "bits.py"
    callee.write_text(callee.read_text().replace("np.uint64(1) <<", "np.uint64(3) <<"))
    assert run(CALL_A_CALLEE, copy) == [24, 0]


def test_the_core_runs_where_no_cache_can_be_written(copy):
    blocked = copy / "xcsmix" / "core" / "conditions" / "__pycache__"
    blocked.write_text("a file where the folder would go")
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert [run(CALL_A_CALLEE, copy, **nowhere) for _ in range(2)] == [[8, 0], [8, 0]]
