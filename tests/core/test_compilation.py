"""The compile cache, and running without the compiler."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numba
import numpy as np
import pytest

import xcsmix
from xcsmix.core.compiler import cache, jit
from xcsmix.core.conditions.symbols import symbol_bit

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

GIVE_UP_ROOT = """
import os, xcsmix
from numba.core.registry import cpu_target
cpu_target.target_context.refresh()  # Its imports may be out of another user's reach.
if os.getuid() == 0:
    os.setuid(65534)
assert not os.access(os.path.join(xcsmix.__path__[0], "core", "__pycache__"), os.W_OK)
"""

FORK_DURING_A_COMPILE = """
import os, signal, threading
from numba.extending import overload
from xcsmix.core.compiler.jit import compile_function

compiling, forking = threading.Event(), threading.Event()
os.register_at_fork(before=forking.set)

def slow(): pass

@overload(slow)
def compile_slow():
    compiling.set()
    forking.wait()
    return lambda: 1

threading.Thread(target=compile_function(lambda: slow(), cache=False)).start()
compiling.wait()
if os.fork() == 0:
    signal.alarm(30)
    os._exit(compile_function(lambda x: x + 1, cache=False)(7))
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""

pytestmark = pytest.mark.skipif(not jit.ENABLED, reason="nothing compiles")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="POSIX users, limits and forks")


def run(code, folder, **environment):
    environment = os.environ | {"PYTHONPATH": str(folder)} | environment
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", code]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def copy_package(folder):
    shutil.copytree(PACKAGE, folder / "xcsmix", ignore=shutil.ignore_patterns("__pycache__"))
    return folder


def cached_files(folder):
    return list(folder.rglob("*.nb[ci]"))


@pytest.fixture
def copy(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    return copy_package(tmp_path)


@pytest.fixture(scope="module")
def warmed(tmp_path_factory):
    folder = copy_package(tmp_path_factory.mktemp("warmed"))
    assert run(CALL_A_CALLEE, folder, NUMBA_CACHE_DIR="") == [8, 0]
    return folder


@pytest.fixture
def warm(warmed, tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    return shutil.copytree(warmed, tmp_path / "warm")


def test_a_second_process_hits_the_cache_and_the_interpreter_agrees_with_it():
    xcsmix.XCSFRegressor().learn_one([0.0], 0.0)
    compiled, hits, misses = run(LEARN, PACKAGE.parent, NUMBA_DISABLE_JIT="0")
    assert (hits, misses) == (1, 0)
    interpreted, hits, _ = run(LEARN, PACKAGE.parent, NUMBA_DISABLE_JIT="1")
    assert hits is None
    np.testing.assert_allclose(interpreted[0], compiled[0], atol=1e-9)
    # Replay sums in another order when compiled, and a rounding can turn a tie.
    np.testing.assert_allclose(interpreted[1:], compiled[1:], atol=0.2)


def test_editing_a_callee_misses_the_cache(warm):
    assert run(CALL_A_CALLEE, warm) == [8, 1]
    callee = warm / "xcsmix" / "core" / "data" / "bits.py"
    callee.write_text(callee.read_text().replace("np.uint64(1) <<", "np.uint64(3) <<"))
    assert run(CALL_A_CALLEE, warm) == [24, 0]


@pytest.mark.parametrize("source", ["_limits.py", "core/models/rls.py"])
def test_an_edit_anywhere_in_the_core_misses_the_cache_and_replaces_it(warm, source):
    [before] = cached_files(warm)
    with open(warm / "xcsmix" / source, "a") as file:
        file.write("# edited\n")
    assert run(CALL_A_CALLEE, warm) == [8, 0]
    [after] = cached_files(warm)
    assert after != before


def test_the_files_of_numbas_own_cache_are_removed(copy):
    for name in ("core/__pycache__/step.f_0a-9.py311.nbi", "mixing/__pycache__/g_0a-5.py311.1.nbc"):
        (copy / "xcsmix" / name).parent.mkdir()
        (copy / "xcsmix" / name).touch()
    assert run(CALL_A_CALLEE, copy) == [8, 0]
    assert ["symbol_bit" in path.name for path in cached_files(copy)] == [True]


def test_a_damaged_file_is_compiled_again_and_mended(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def call():
        caller = jit.entry(symbol_bit.py_func)
        return caller(3.0), len(caller.stats.cache_hits)

    assert call() == (8, 0)
    [path] = cached_files(tmp_path)
    whole = path.read_bytes()
    for damaged in (b"", whole[:-1], whole[:999] + bytes([whole[999] ^ 1]) + whole[1000:]):
        path.write_bytes(damaged)
        assert [call(), call()] == [(8, 0), (8, 1)]


@posix_only
def test_a_run_goes_on_when_the_disk_is_full(copy):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert run(full + CALL_A_CALLEE, copy, PYTHONDONTWRITEBYTECODE="1") == [8, 0]
    assert [path.stat().st_size for path in cached_files(copy)] == [100]
    assert run(CALL_A_CALLEE, copy) == [8, 0]


def test_the_core_runs_where_no_cache_can_be_written(copy):
    blocked = copy / "xcsmix" / "core" / "__pycache__"
    blocked.write_text("a file where the folder would go")
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert [run(CALL_A_CALLEE, copy, **nowhere) for _ in range(2)] == [[8, 0], [8, 0]]


@posix_only
def test_a_warm_cache_that_is_read_only_is_used(warmed):
    with tempfile.TemporaryDirectory() as name:  # Another user cannot enter pytest's folders.
        folder = Path(name)
        shutil.copytree(warmed, folder, dirs_exist_ok=True)
        for path in [folder, *folder.rglob("*")]:
            path.chmod(0o555)
        assert run(GIVE_UP_ROOT + CALL_A_CALLEE, folder, NUMBA_CACHE_DIR="") == [8, 1]


def test_a_copy_of_the_cache_serves_an_installation_at_another_path(warmed, copy):
    inner = shutil.copytree(warmed / "xcsmix" / "core" / "__pycache__", copy / "copied")
    assert run(CALL_A_CALLEE, copy, NUMBA_CACHE_DIR=str(inner)) == [8, 1]
    shutil.copytree(inner, copy / "shared" / "core_of_another_path")
    assert run(CALL_A_CALLEE, copy, NUMBA_CACHE_DIR=str(copy / "shared")) == [8, 1]


def test_portable_code_serves_each_processor_that_has_its_instructions(copy):
    def call(processor, features):
        code = CALL_A_CALLEE.replace("int(caller(3.0))", "int(bool(caller.compile('(f8,)')))")
        return run(code, copy, NUMBA_CPU_NAME=processor, NUMBA_CPU_FEATURES=features)[1]

    needed = sorted(cache._PORTABLE_FEATURES)
    assert call(cache.PORTABLE_PROCESSOR, "") == 0
    assert call("generic", ",".join([*needed, "+64bit"])) == 1
    assert not needed or len(list(cache._machines_served_by(("", "", ",".join(needed[1:]))))) == 1


@posix_only
def test_a_child_forked_during_a_compile_can_compile():
    assert run(FORK_DURING_A_COMPILE, PACKAGE.parent) == 8


def test_an_untested_numba_compiles_without_our_pipeline(warm):
    newer = """
import sys, numba
numba.__version__, numba.version_info = "0.999.0", numba.version_info._replace(short=(0, 999))
sys.modules["xcsmix.core.compiler.linking"] = None
"""
    assert run(newer + CALL_A_CALLEE, warm) == [8, 0]


def test_a_zip_is_refused_by_name(copy):
    archive = shutil.make_archive(copy / "zipped", "zip", copy, "xcsmix")
    with pytest.raises(AssertionError, match=r"ImportError: .* cannot run from a zip"):
        run("import xcsmix", copy / "xcsmix" / "core", PYTHONPATH=archive)
