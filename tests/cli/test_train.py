from pathlib import Path

import pytest

import xcsmix


def test_an_agent_is_trained_saved_resumed_and_drawn(command):
    line = "train xcsmix/Woods101-v0 --tests 2 --save agent.xcs"
    first = command(f"{line} --memory 1 --steps 200")
    assert first.out.count("greedy return") == 2 and "200 steps in all" in first.out
    record = command(f"{line} --steps 3000 --resume agent.xcs --plot tests.png --json").json
    assert len(record["tests"]) == 4 and record["tests"][-1]["steps"] == record["steps"] == 3200
    assert record["tests"][-1]["least"] == 1000
    assert xcsmix.load("agent.xcs").n_rules == record["rules"]
    assert Path("tests.png").read_bytes().startswith(b"\x89PNG")
    assert "not made for" in command("train CartPole-v1 --resume agent.xcs", status=1).err


def test_testing_does_not_change_what_is_learned(command):
    line = "train Pendulum-v1 --steps 700 --test-episodes 1 --json --tests"
    assert command(f"{line} 1").json["tests"][-1] == command(f"{line} 3").json["tests"][-1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train Nowhere-v0", "cannot make Nowhere-v0"),
        ("train no_module:Nowhere-v0", "cannot make"),
        ("train Pendulum-v1 --preset classic", "needs preset='adaptive'"),
        ("train CartPole-v1 --resume a.xcs --gamma 0.5", "--gamma is for a new agent"),
        ("train CartPole-v1 --save nowhere/agent.xcs", "there is no folder"),
    ],
)
def test_a_mistake_gets_one_line(command, line, message):
    error = command(line, status=1).err
    assert message in error
    assert error.count("\n") == 1
