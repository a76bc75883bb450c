"""A failed output costs no other, whichever subcommand writes it."""

import errno
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import xcsmix

pytestmark = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a full device")

LEARN = "learn numbers.csv --target y --json --save model"
COMPARE = "compare numbers.csv --target y --json --mixing precision --seeds 1"
MAZE = "maze woods101 --memory 0 --episodes 25 --json --save model"
FULL = "No space left on device"


@pytest.fixture
def fill_disk_at(monkeypatch):
    def fill(*names):
        def fsync(descriptor):
            for name in names:
                for draft in Path().glob(f".{name}.*"):
                    if os.path.samestat(draft.stat(), os.fstat(descriptor)):
                        raise OSError(errno.ENOSPC, FULL)

        monkeypatch.setattr(os, "fsync", fsync)

    return fill


@pytest.fixture
def spoil(monkeypatch, capsys):
    """Make a standard stream full, closed, or a pipe whose reader has left."""
    opened = []

    def replace(name, fault):
        if fault == "full":
            opened.append(open("/dev/full", "w"))  # noqa: SIM115
        elif fault == "left":
            reader, writer = os.pipe()
            os.close(reader)
            opened.append(open(writer, "w"))  # noqa: SIM115
        monkeypatch.setattr(sys, name, None if fault == "closed" else opened[-1])

    yield replace
    monkeypatch.undo()
    for stream in opened:
        with suppress(OSError):
            stream.close()


def is_picture(name):
    return Path(name).read_bytes().startswith(b"\x89PNG")


def scores(result):
    return result.json | {"rows_per_second": None}


@pytest.mark.parametrize("line", [LEARN, COMPARE, MAZE])
def test_a_picture_that_fails_leaves_the_old_one_the_scores_and_the_model(
    command, fill_disk_at, line
):
    Path("old.png").write_bytes(b"old")
    fill_disk_at("old.png")
    result = command(f"{line} --plot old.png", status=1)
    assert result.err.endswith(f"xcsmix: error: old.png: {FULL}\n")
    assert [path.read_bytes() for path in Path().glob("*old.png*")] == [b"old"]
    assert line == COMPARE or xcsmix.load("model").n_rules == result.json["rules"]
    assert scores(result) == scores(command(line))


@pytest.mark.parametrize("line", [LEARN, MAZE])
def test_a_save_that_fails_leaves_the_scores_and_the_picture(command, fill_disk_at, line):
    fill_disk_at("model")
    result = command(f"{line} --plot new.png", status=1)
    assert result.err.endswith(f"xcsmix: error: model: {FULL}\n")
    assert result.json["rules"] > 0
    assert is_picture("new.png")


def test_a_reader_that_leaves_does_not_hide_other_failures(command, fill_disk_at, spoil):
    fill_disk_at("model", "new.svg")
    spoil("stdout", "left")
    errors = command(f"{LEARN} --plot new.svg", status=1).err
    assert errors.endswith(f"xcsmix: error: model: {FULL}\nxcsmix: error: new.svg: {FULL}\n")


@pytest.mark.parametrize(
    ("line", "fault", "status"), [(LEARN, "closed", 1), (COMPARE, "left", 0), (MAZE, "full", 1)]
)
def test_scores_that_fail_leave_the_model_and_the_picture(command, spoil, line, fault, status):
    spoil("stdout", fault)
    errors = command(f"{line} --plot new.png", status).err
    assert errors.count("error: standard output: ") == status
    assert line == COMPARE or xcsmix.load("model").n_rules > 0
    assert is_picture("new.png")


@pytest.mark.parametrize(("fault", "cause"), [("closed", "it is closed"), ("full", FULL)])
@pytest.mark.parametrize(
    "line", ["predict model numbers.csv", "rules model", "rules model --csv", "demo"]
)
def test_a_failure_of_standard_output_is_named(command, spoil, line, fault, cause):
    command(LEARN)
    spoil("stdout", fault)
    assert command(line, status=1).err == f"xcsmix: error: standard output: {cause}\n"


@pytest.mark.parametrize("fault", ["closed", "full", "left"])
@pytest.mark.parametrize("line", [LEARN, COMPARE, MAZE])
def test_notices_that_fail_change_nothing(command, spoil, line, fault):
    expected = command(line)
    assert expected.err
    spoil("stderr", fault)
    assert scores(command(line)) == scores(expected)


@pytest.mark.parametrize(
    ("redirection", "status"), [("2>/dev/full", 0), ("2>&-", 0), (">/dev/full", 1), (">&-", 1)]
)
def test_the_process_ends_in_good_order(redirection, status):
    shell = ["sh", "-c", f'exec "$0" -m xcsmix {LEARN} {redirection}', sys.executable]
    environment = os.environ | {"PYTHONPATH": str(Path(xcsmix.__file__).parents[1])}
    done = subprocess.run(shell, env=environment, capture_output=True, text=True)
    assert done.returncode == status
    assert xcsmix.load("model").n_rules > 0
    if status:
        assert done.stderr.splitlines()[-1].startswith("xcsmix: error: standard output: ")
    else:
        assert json.loads(done.stdout)["rows"] == 300


def test_windows_reports_a_closed_pipe_as_an_invalid_argument(command, spoil, monkeypatch):
    def write(text):
        raise OSError(errno.EINVAL, "Invalid argument")

    command(LEARN)
    spoil("stdout", "left")
    monkeypatch.setattr(sys.stdout, "write", write)
    assert "Invalid argument" in command("rules model", 1).err
    monkeypatch.setattr(sys, "platform", "win32")
    assert command("rules model").err == ""
