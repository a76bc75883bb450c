"""The command as a process. No test waits on a clock: each waits for the output that it needs."""

import json
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import xcsmix

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals and pipes")


def test_a_pipe_gives_the_same_model_as_a_file_and_a_warm_run_compiles_nothing(command, start):
    command("learn numbers.csv --target y --save from_file")
    process = start("learn - --target y --save from_pipe")
    _, errors = process.communicate(Path("numbers.csv").read_bytes())
    assert process.returncode == 0
    assert b"compiling" not in errors
    assert Path("from_pipe").read_bytes() == Path("from_file").read_bytes()


@pytest.mark.parametrize("name", ["numbers.csv", "alike.csv"])
def test_a_pipe_that_repeats_learned_rows_is_refused(command, start, name):
    Path("alike.csv").write_text("x,y\n" + "0,no\n1,yes\n" * 20)
    command(f"learn {name} --target y --save model")
    before = Path("model").read_bytes()
    process = start("learn - --resume model --save model")
    _, errors = process.communicate(Path(name).read_bytes())
    assert (process.returncode, b"--again" in errors) == (1, True)
    assert Path("model").read_bytes() == before and not Path("model.partial").exists()


def test_each_row_is_answered_as_it_arrives_until_the_reader_leaves(command, start):
    command("learn classes.csv --target y --save model")
    command("predict model classes.csv")
    process = start("predict model -", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    for row, answer in [("a,b", "prediction"), ("0.9,0", "'=up"), ("-0.9,", "süd")]:
        process.stdin.write(f"{row}\n".encode())
        assert process.stdout.readline().decode() == f"{answer}\n"
    process.stdout.close()
    with suppress(BrokenPipeError):
        process.stdin.write(b"0,0\n")
    assert (process.wait(), process.stderr.read()) == (0, b"")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_on_a_quiet_pipe_saves_every_whole_row(start, rows, number):
    process = start("learn - --target y --save model --checkpoint-every 3 --json")
    lines = Path("numbers.csv").read_bytes().splitlines(keepends=True)
    process.stdin.write(b"".join(lines[:6]) + lines[6][:-9])
    while not Path("model").exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)
    process.send_signal(number)
    assert process.wait() == 128 + number
    assert json.load(process.stdout)["rows"] == 5
    X, y = rows
    expected = xcsmix.XCSFRegressor(seed=0)
    expected.learn_many(X[:5], y[:5])
    assert np.array_equal(xcsmix.load("model").predict(X), expected.predict(X))


def test_a_signal_before_the_first_row_is_no_error_and_saves_nothing(start):
    process = start("learn - --target y --save model")
    process.stdin.write(b"A title\nx,y\n")
    assert b"taking line 2 as the header" in process.stderr.readline()
    process.terminate()
    assert process.wait() == 143
    assert b"error" not in process.stderr.read()
    assert not Path("model").exists()
