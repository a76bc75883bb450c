import sys

import pytest

import xcsmix


@pytest.fixture
def rules(command):
    command("learn classes.csv --target y --save model")
    return xcsmix.load("model").rules()


def test_each_form_holds_the_librarys_rules(command, rules):
    assert command("rules model").out == f"{rules}\n"
    assert command("rules model --json --top 3").out == f"{rules[:3].to_json()}\n"
    fitness = command("rules model --csv").columns["fitness"]
    assert list(map(float, fitness)) == [rule.fitness for rule in rules]


def test_a_terminal_gets_the_first_few_and_is_told_so(command, rules, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    result = command("rules model")
    assert result.out == f"{rules[:10]}\n"
    assert f"10 of {len(rules)} rules" in result.err


def test_an_agent_has_rules_to_print_but_reads_no_table(command):
    command("maze woods1 --episodes 5 --save agent")
    assert "then action " in command("rules agent").out
    assert "holds an agent" in command("predict agent numbers.csv", 1).err
