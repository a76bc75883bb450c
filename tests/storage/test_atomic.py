import errno
import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from xcsmix import XCSFRegressor
from xcsmix.storage import atomic
from xcsmix.storage.atomic import replacing

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals and locks")

KILLED_SAVE = """
import os, runpy, signal, sys
with runpy.run_path(sys.argv[1])["replacing"](sys.argv[2]) as file:
    file.write(b"half")
    os.kill(os.getpid(), signal.SIGKILL)
"""


def save(path, content):
    with replacing(path) as file:
        file.write(content)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["model", "a[1]+.xcs", "n" * 250], ids=["plain", "signs", "long"])
def test_the_next_save_removes_what_a_killed_one_left(tmp_path, name):
    path = tmp_path / name
    save(path, b"old")
    killed = subprocess.run([sys.executable, "-c", KILLED_SAVE, atomic.__file__, path])
    assert killed.returncode == -signal.SIGKILL
    assert (len(contents(tmp_path)), path.read_bytes()) == (2, b"old")
    save(path, b"new")
    assert contents(tmp_path) == {name: b"new"}


def test_only_this_files_drafts_are_removed(tmp_path):
    others = [".other.0123456789ab.tmp", ".model.partial.0123456789ab.tmp", ".model.notes.tmp"]
    for name in [*others, ".model.0123456789ab.tmp"]:
        (tmp_path / name).write_bytes(b"half")
    save(tmp_path / "model", b"new")
    assert contents(tmp_path) == dict.fromkeys(others, b"half") | {"model": b"new"}


@pytest.mark.parametrize("other", ["n" * 50, "n" * 51], ids=["same path", "same start"])
def test_a_save_in_progress_outlives_another(tmp_path, other):
    with replacing(tmp_path / ("n" * 50)) as file:
        file.write(b"slow")
        save(tmp_path / other, b"quick")
    assert contents(tmp_path) == {other: b"quick"} | {"n" * 50: b"slow"}


@pytest.mark.parametrize("step", ["fcntl.flock", "os.replace"])
def test_a_save_outlives_another_that_comes_just_before_a_step(tmp_path, monkeypatch, step):
    module, name = step.split(".")
    original = getattr(sys.modules[module], name)

    def after_another_save(*arguments):
        monkeypatch.undo()
        save(tmp_path / "model", b"quick")
        original(*arguments)

    monkeypatch.setattr(step, after_another_save)
    save(tmp_path / "model", b"slow")
    assert contents(tmp_path) == {"model": b"slow"}


def test_many_saves_at_once_all_succeed(tmp_path):
    versions = [b"%d" % number * 1000 for number in range(100)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda content: save(tmp_path / "model", content), versions))
    assert os.listdir(tmp_path) == ["model"]
    assert (tmp_path / "model").read_bytes() in versions


def test_a_drive_without_locks_takes_saves_and_keeps_drafts(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", refuse)
    with replacing(tmp_path / "model") as file:
        file.write(b"slow")
        save(tmp_path / "model", b"quick")
    assert contents(tmp_path) == {"model": b"slow"}


@pytest.fixture
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def modes(folder):
    return {stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()}


@pytest.mark.usefixtures("usual_umask")
@pytest.mark.parametrize(
    ("old", "new"), [(None, 0o600), (0o644, 0o600), (0o666, 0o600), (0o640, 0o640), (0o400, 0o400)]
)
def test_a_saved_model_is_its_owners_unless_a_group_was_chosen(tmp_path, old, new):
    if old:
        save(tmp_path / "model", b"old")
        (tmp_path / "model").chmod(old)
    XCSFRegressor().save(tmp_path / "model")
    assert modes(tmp_path) == {new}


@pytest.mark.usefixtures("usual_umask")
def test_a_private_draft_is_private_from_its_first_moment(tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr("fcntl.flock", lambda *_: seen.append(modes(tmp_path)))
    with replacing(tmp_path / "model", private=True):
        assert seen == [{0o600}] == [modes(tmp_path)]


@pytest.mark.usefixtures("usual_umask")
def test_another_file_has_the_usual_permissions_or_its_old_ones(tmp_path):
    save(tmp_path / "picture", b"old")
    assert modes(tmp_path) == {0o644}
    (tmp_path / "picture").chmod(0o664)
    save(tmp_path / "picture", b"new")
    assert modes(tmp_path) == {0o664}
