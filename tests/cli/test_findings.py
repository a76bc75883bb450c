"""The command shows what the model has concluded about the stream."""

import re

import numpy as np
import pytest

import xcsmix

HEADING = "The model has found"


@pytest.fixture
def plane():
    random = np.random.default_rng(0)
    X = random.random((1200, 2))
    return X, random.normal(1 + X[:, 0] + X[:, 1], 0.05)


def write(X, y):
    np.savetxt("stream.csv", np.c_[X, y], delimiter=",", header="a,b,y", comments="")


def listed(text):
    return re.findall(r"^  - (.*)", text, re.MULTILINE)


def test_of_a_steady_stream_there_is_nothing_to_say(command, plane):
    write(*plane)
    assert HEADING not in command("learn stream.csv --target y --save m.xcs").out
    assert command("learn stream.csv --target y --json").json["findings"] == []
    assert "found" not in command("rules m.xcs --top 1").err


def test_a_change_is_dated_by_learn_and_recalled_by_rules(command, plane):
    X, y = plane
    write(X, np.where(np.arange(len(y)) < 800, y, -y))
    text = command("learn stream.csv --target y --save m.xcs").out
    *_, finding = findings = xcsmix.load("m.xcs").statistics()["findings"]
    assert int(finding.removeprefix("the relation changed at about row ")) == pytest.approx(
        800, abs=10
    )
    assert HEADING in text and listed(text) == findings
    assert command("learn stream.csv --target y --json").json["findings"] == findings
    rules = command("rules m.xcs --top 1 --json")
    assert finding in rules.err and len(rules.json["rules"]) == 1


def test_that_the_rows_are_sorted_is_said_once(command, plane):
    X, y = plane
    write(X[y.argsort()], np.sort(y))
    warned = command("learn stream.csv --target y")
    assert (warned.err.count("sorted"), warned.out.count("sorted")) == (1, 0)
    unwarned = command("learn stream.csv --target y --in-order")
    assert (unwarned.err.count("sorted"), unwarned.out.count("sorted")) == (0, 1)
    findings = command("learn stream.csv --target y --json").json["findings"]
    assert findings == listed(unwarned.out)


def test_fit_finds_a_long_tail_but_nothing_in_the_order(command, plane):
    X, y = plane
    random = np.random.default_rng(1)
    y = y + (random.random(len(y)) < 0.05) * random.lognormal(3, 1, len(y))
    write(X[y.argsort()], np.sort(y))
    line = "fit stream.csv --target y --max-rules 200"
    tail, sampling, *rest = findings = command(f"{line} --json").json["findings"]
    assert all("wild targets" in finding for finding in rest)
    assert "rare large errors" in tail and "a few rows tell most" in sampling
    assert listed(command(line).out) == findings
