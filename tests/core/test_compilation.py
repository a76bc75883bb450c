"""The compile cache, bundles and addresses, and running on an untested numba or on none."""

import json
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from copy import deepcopy
from pathlib import Path

import numba
import numpy as np
import pytest

import xcsmix
from xcsmix.core.compiler import jit, processors
from xcsmix.core.compiler.addresses import address_of, ask_address
from xcsmix.core.compiler.bundle import Bundle, Entry
from xcsmix.core.compiler.release import IS_TESTED, TESTED
from xcsmix.core.xcs.conditions.symbols import symbol_bit

PACKAGE = Path(xcsmix.__file__).parent

LEARN = """
import json, warnings, numpy as np
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    import xcsmix
from xcsmix.core.xcs.batches import learn_rows
X = np.random.default_rng(0).uniform(size=(200, 2))
model = xcsmix.XCSFRegressor(preset="classic", seed=1, max_rules=60)
before = [*model.learn_many(X, X[:, 0] ** 2), model.predict_one(X[0])]
hits = len(learn_rows.stats.cache_hits) if hasattr(learn_rows, "stats") else None
print(json.dumps([before, hits, [str(warning.message) for warning in caught]]))
"""

TAKE_STEPS = """
import pickle, pathlib
from xcsmix.core.compiler import jit
path = pathlib.Path({path!r})
steps = pickle.loads(path.read_bytes())
for model, x, y in steps:
    model.learn_one(x, y)
path.write_bytes(pickle.dumps([model for model, _, _ in steps]))
print(int(jit.ENABLED))
"""

# numba needs its own modules, so they are refused to xcsmix alone.
UNTESTED_NUMBA = """
import builtins, numba
numba.__version__, plain_import = "0.999.0", builtins.__import__
allowed = {"numba", "numba.extending", "numba.core.errors", "llvmlite"}
allowed.add("numba.core.typing.templates")  # for bundles

def guarded_import(name, globals=None, locals=None, fromlist=(), level=0):
    # C code, such as pickle's, imports in its caller's name but with a list.
    is_ours = (globals or {}).get("__name__", "").startswith("xcsmix") and fromlist != []
    if is_ours and name.startswith(("numba", "llvmlite")) and name not in allowed:
        raise ImportError(f"{name} has moved")
    return plain_import(name, globals, locals, fromlist, level)

builtins.__import__ = guarded_import
"""

BREAKAGES = {
    "a moved module": "allowed.remove('numba.core.typing.templates')",
    "a moved name": "import numba.extending; del numba.extending.lower_setattr_generic",
    "a renamed option": "del numba.core.cpu._options_mixin._nrt",
    "a wrong answer": "numba.core.base.BaseContext.pack_value = lambda *_, **__: None",
}

CALL_A_CALLEE = """
from xcsmix.core.compiler import jit
from xcsmix.core.xcs.conditions.symbols import symbol_bit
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
needs_internals = pytest.mark.skipif(not IS_TESTED, reason="an untested numba goes without")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="POSIX users, limits and forks")


def run(code, folder, **environment):
    environment = os.environ | {"PYTHONPATH": str(folder)} | environment
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", code]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def copy_package(folder):
    """Leave out numba's files, but keep Python's bytecode, which saves a second at each start."""
    shutil.copytree(PACKAGE, folder / "xcsmix", ignore=shutil.ignore_patterns("*.nb*", "*.tmp*"))
    return folder


def cached_files(folder):
    return list(folder.rglob("*.nb[ci]"))


def saved_numbers(model):
    _, arrays = model._parts.engine.to_parts()
    return {
        f"{key} {field}": np.array(array[field] if field else array)
        for key, array in arrays.items()
        for field in array.dtype.names or [""]
    }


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


@pytest.fixture(scope="module")
def learned():
    return run(LEARN, PACKAGE.parent)[0]


def test_a_second_process_hits_the_cache(learned):
    assert run(LEARN, PACKAGE.parent) == [learned, 1, []]


@pytest.mark.parametrize("options", [{"preset": "classic"}, {}, {"condition": "ellipsoid"}])
def test_the_interpreter_takes_the_same_step_from_the_same_state(options, tmp_path):
    """Whole runs drift apart: compiled sums have another order, and a rounding can turn a tie."""
    X = np.random.default_rng(0).uniform(size=(600, 2))
    model = xcsmix.XCSFRegressor(seed=1, max_rules=60, **options)
    steps, expected = [], []
    for row, (x, y) in enumerate(zip(X, np.sin(6 * X[:, 0]) * X[:, 1], strict=True)):
        before = deepcopy(model) if row % 15 == 1 else None
        model.learn_one(x, y)
        if before is not None:
            steps.append((before, x, y))
            expected.append(saved_numbers(model))
    path = tmp_path / "steps.pickle"
    path.write_bytes(pickle.dumps(steps))
    assert run(TAKE_STEPS.format(path=str(path)), PACKAGE.parent, NUMBA_DISABLE_JIT="1") == 0
    for stepped, wanted in zip(pickle.loads(path.read_bytes()), expected, strict=True):
        for name, found in saved_numbers(stepped).items():
            np.testing.assert_allclose(found, wanted[name], rtol=1e-9, atol=1e-12, err_msg=name)


def test_an_untested_numba_learns_the_same_without_its_internals(learned):
    for _ in range(2):  # the first compiles if the core has been edited
        before, hits, warned = run(UNTESTED_NUMBA + LEARN, PACKAGE.parent)
        assert warned == []
        np.testing.assert_allclose(before, learned, atol=1e-9)
    assert hits == 1


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_a_numba_that_fails_the_probe_learns_the_same_uncompiled(learned, breakage):
    before, hits, [warning] = run(UNTESTED_NUMBA + BREAKAGES[breakage] + LEARN, PACKAGE.parent)
    assert hits is None
    assert "0.999.0" in warning
    assert f"pip install 'numba=={TESTED}.*'" in warning
    np.testing.assert_allclose(before, learned, atol=1e-9)


@pytest.mark.parametrize("numba_is", ["", UNTESTED_NUMBA], ids=["installed", "untested"])
def test_editing_a_callee_misses_the_cache(copy, numba_is):
    assert [run(numba_is + CALL_A_CALLEE, copy) for _ in range(2)] == [[8, 0], [8, 1]]
    callee = copy / "xcsmix" / "core" / "data" / "bits.py"
    callee.write_text(callee.read_text().replace("np.uint64(1) <<", "np.uint64(3) <<"))
    assert run(numba_is + CALL_A_CALLEE, copy) == [24, 0]


@pytest.mark.parametrize("source", ["_limits.py", "core/xcs/models/rls.py"])
@needs_internals
def test_an_edit_anywhere_in_the_core_misses_the_cache_and_replaces_it(warm, source):
    [before] = cached_files(warm)
    with open(warm / "xcsmix" / source, "a") as file:
        file.write("# edited\n")
    assert run(CALL_A_CALLEE, warm) == [8, 0]
    [after] = cached_files(warm)
    assert after != before


@needs_internals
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
@needs_internals
def test_a_run_goes_on_when_the_disk_is_full(copy):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert run(full + CALL_A_CALLEE, copy, PYTHONDONTWRITEBYTECODE="1") == [8, 0]
    assert [path.stat().st_size for path in cached_files(copy)] == [100]
    assert run(CALL_A_CALLEE, copy) == [8, 0]


def test_the_core_runs_where_no_cache_can_be_written(copy):
    blocked = copy / "xcsmix" / "core" / "__pycache__"
    shutil.rmtree(blocked, ignore_errors=True)
    blocked.write_text("a file where the folder would go")
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert [run(CALL_A_CALLEE, copy, **nowhere) for _ in range(2)] == [[8, 0], [8, 0]]
    assert run(UNTESTED_NUMBA + CALL_A_CALLEE, copy, **nowhere) == [8, 0]


@posix_only
@needs_internals
def test_a_warm_cache_that_is_read_only_is_used(warmed):
    with tempfile.TemporaryDirectory() as name:  # Another user cannot enter pytest's folders.
        folder = Path(name)
        shutil.copytree(warmed, folder, dirs_exist_ok=True)
        for path in [folder, *folder.rglob("*")]:
            path.chmod(0o555)
        assert run(GIVE_UP_ROOT + CALL_A_CALLEE, folder, NUMBA_CACHE_DIR="") == [8, 1]


@needs_internals
def test_a_copy_of_the_cache_serves_an_installation_at_another_path(warmed, copy):
    inner = shutil.copytree(warmed / "xcsmix" / "core" / "__pycache__", copy / "copied")
    assert run(CALL_A_CALLEE, copy, NUMBA_CACHE_DIR=str(inner)) == [8, 1]
    shutil.copytree(inner, copy / "shared" / "core_of_another_path")
    assert run(CALL_A_CALLEE, copy, NUMBA_CACHE_DIR=str(copy / "shared")) == [8, 1]


@needs_internals
def test_a_wheels_code_is_used_whatever_the_cache_folder(warmed, copy):
    shutil.copytree(warmed / "xcsmix/core/__pycache__", copy / "xcsmix/core/compiled")
    assert run(CALL_A_CALLEE, copy, NUMBA_CACHE_DIR=str(copy / "empty")) == [8, 1]


@needs_internals
def test_portable_code_serves_each_processor_that_has_its_instructions(copy):
    def call(processor, features):
        code = CALL_A_CALLEE.replace("int(caller(3.0))", "int(bool(caller.compile('(f8,)')))")
        return run(code, copy, NUMBA_CPU_NAME=processor, NUMBA_CPU_FEATURES=features)[1]

    needed = sorted(processors._PORTABLE_FEATURES)
    assert call(processors.PORTABLE_PROCESSOR, "") == 0
    assert call("generic", ",".join([*needed, "+64bit"])) == 1
    assert (
        not needed or len(list(processors.machines_served_by(("", "", ",".join(needed[1:]))))) == 1
    )


@posix_only
@needs_internals
def test_a_child_forked_during_a_compile_can_compile():
    assert run(FORK_DURING_A_COMPILE, PACKAGE.parent) == 8


def test_a_zip_is_refused_by_name(copy):
    archive = shutil.make_archive(copy / "zipped", "zip", copy, "xcsmix")
    with pytest.raises(AssertionError, match=r"ImportError: .* cannot run from a zip"):
        run("import xcsmix", copy / "xcsmix" / "core", PYTHONPATH=archive)


class Numbers(Bundle):
    pass


class Holder(Bundle):
    pass


KINDS = {"is_on": bool, "small": np.int8, "count": np.int64, "level": float}
Numbers.lay_out({name: Entry(np.dtype(kind), 0) for name, kind in KINDS.items()})
Holder.lay_out({"link": Numbers})


def test_python_and_compiled_code_share_a_bundles_numbers():
    def change(own):
        own.is_on, own.small, own.count = not own.is_on, own.small - 1, own.count * 2**40
        own.level += own.small

    own = Numbers({"is_on": False, "small": -3, "count": 5, "level": 0.0})
    own.level = 0.5
    jit.compile_function(change, cache=False, _nrt=False)(own)
    assert [getattr(own, name) for name in KINDS] == [True, -4, 5 * 2**40, -3.5]


def test_one_compiled_function_serves_with_and_without_a_link():
    def look(holder):
        return (holder.link.count if holder.link else -1), not holder.link

    compiled = jit.compile_function(look, cache=False, _nrt=False)
    links = Numbers(dict.fromkeys(KINDS, 7)), None
    assert [compiled(Holder({"link": link})) for link in links] == [(7, False), (-1, True)]
    assert len(compiled.signatures) == 1


def test_a_function_asked_by_address_answers_or_raises():
    def halve(values, place):
        if place >= len(values):
            raise LookupError("past the end")
        return values[place] / 2

    def ask(address, values, place):
        return ask_address(address, (values, place)) + 1.0

    callee, caller = (jit.compile_function(own, cache=False, _nrt=False) for own in (halve, ask))
    address = address_of(callee, (numba.float64[::1], numba.int64), answers=True)
    assert caller(address, np.array([3.0, 5.0]), 1) == 3.5
    with pytest.raises(LookupError, match="past the end"):
        caller(address, np.array([3.0, 5.0]), 2)
