import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import xcsmix
from xcsmix.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def columns(self):
        return {
            name: cells for name, *cells in zip(*csv.reader(io.StringIO(self.out)), strict=True)
        }


@pytest.fixture(autouse=True)
def rows(tmp_path, monkeypatch):
    """Work in a new folder that holds numbers.csv and classes.csv; give the former's rows."""
    monkeypatch.chdir(tmp_path)
    X = np.random.default_rng(0).uniform(-1, 1, (300, 2))
    y = np.sin(3 * X[:, 0]) + X[:, 1]
    np.savetxt("numbers.csv", np.c_[X, y], delimiter=",", header="b,a,y", comments="")
    labelled = (f"{b},{a},{'=up' if a > 0 else 'süd'}\n" for b, a in X)
    Path("classes.csv").write_text("b,a,y\n" + "".join(labelled), encoding="utf-8")
    return X, y


@pytest.fixture
def command(capsys):
    """Run a command line in this process."""

    def run(line, status=0):
        try:
            actual = main(line.split())
        except SystemExit as exit:
            actual = exit.code
        result = Result(actual, *capsys.readouterr())
        assert result.status == status, result.err
        return result

    return run


@pytest.fixture
def start():
    """Start a command line in a process of its own, with pipes."""
    started = []

    def popen(line, **variables):
        root = str(Path(xcsmix.__file__).parents[1])
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        environment = os.environ | {"PYTHONPATH": root} | variables
        arguments = [sys.executable, "-m", "xcsmix", *line.split()]
        started.append(subprocess.Popen(arguments, bufsize=0, env=environment, **pipes))
        return started[-1]

    yield popen
    for process in started:
        with process:
            process.kill()
