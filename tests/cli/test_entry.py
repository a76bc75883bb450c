import sys
from pathlib import Path

import numba
import pytest
from numba.core import event

from xcsmix.cli.console import CompileNotice

LEARN = "learn numbers.csv --target y"


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("lern", 2, "invalid choice"),
        ("learn numbers.csv", 1, "--target"),
        ("learn absent.csv --target y", 1, "absent.csv: No such file"),
        ("learn . --target y", 1, "directory"),
        ("learn numbers.csv --target z", 1, "the columns are 'b', 'a', 'y'"),
        ("learn header.csv --target y --task regression", 1, "no rows"),
        ("learn classes.csv --target y --task regression", 1, "line 2, column 'y'"),
        (f"{LEARN} --target a", 2, "one target"),
        (f"{LEARN} --ignore c", 1, "no column 'c' to ignore"),
        (f"{LEARN} --mixing best", 1, "one of precision"),
        (f"{LEARN} --seed -1", 1, "seed must be"),
        (f"{LEARN} --max-rules 0", 2, "above 0"),
        (f"{LEARN} --set forgeting=1", 2, "forgetting"),
        (f"{LEARN} --set forgetting=fast", 1, "forgetting must be a number"),
        (f"{LEARN} --encoding zip", 1, "unknown encoding"),
        (f"{LEARN} --checkpoint-every 5", 1, "needs --save"),
        (f"{LEARN} --save absent/model", 1, "no folder absent"),
        (f"{LEARN} --save ./numbers.csv", 1, "uses that file"),
        (f"{LEARN} --plot picture.txt", 1, ".png"),
        (f"{LEARN} --resume model --max-rules 7", 1, "keeps its max_rules"),
        (f"{LEARN} --resume model --task classification", 1, "keeps its task"),
        (f"{LEARN} --resume model --ignore a", 1, "the model uses 'a'"),
        ("learn numbers.csv --target a --resume model", 1, "predicts 'y', not 'a'"),
        ("predict numbers.csv model", 1, "numbers.csv"),
        ("predict model header.csv", 1, "no column 'b'"),
        ("predict model numbers.csv --proba", 1, "for classification"),
        ("predict model numbers.csv --interval 95", 1, "between 0 and 1"),
        ("compare numbers.csv", 1, "--target"),
    ],
)
def test_a_mistake_gets_one_line(command, line, status, message):
    Path("header.csv").write_text("a,y\n")
    if " model" in line:
        command(f"{LEARN} --save model")
    result = command(line, status)
    (error,) = result.err.splitlines()
    assert error.startswith("xcsmix: error: ")
    assert message in error
    assert not result.out


def test_a_missing_extra_is_named_before_any_learning(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "pip install" in command(f"{LEARN} --plot picture.png --save model", 1).err
    assert not Path("model").exists()


def test_no_arguments_give_the_help(command):
    assert "xcsmix demo" in command("").out


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing compiles")
def test_compiling_is_announced_once(capsys):
    with event.install_listener("numba:compile", CompileNotice()):
        increment = numba.njit(lambda x: x + 1)
        increment(1), increment(1.0)
    assert capsys.readouterr().err.count("compiling") == 1
