import json
import re
import sys
from pathlib import Path

import numpy as np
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
    assert "holds an agent, which has no importances" in command("rules agent --importances", 1).err
    assert "rules in place of" in command("rules agent --compact").err


def test_compact_prints_the_short_set_with_its_cost_and_saves_it(command, rules):
    result = command("rules model --compact 2 --save short")
    assert result.out == f"{xcsmix.load('short').rules()}\n"
    assert f" in place of {xcsmix.load('model').n_rules:,}: right on " in result.err
    assert xcsmix.load("short").n_rules <= 2 and xcsmix.load("model").rules() == rules
    command("predict short classes.csv")
    assert "needs --compact" in command("rules model --save short", 1).err
    assert "for something else" in command("rules model --compact --save model", 1).err


def test_both_errors_of_a_short_regressor_are_of_the_same_rows(command, rows):
    X, y = rows
    command("learn numbers.csv --target y --save model")
    said = command("rules model --compact 1 --save short").err
    figures = re.search(r"RMSE of about (\S+) in place of (\S+) on the 300 stored rows", said)
    errors = [np.std(xcsmix.load(name).predict(X) - y) for name in ("short", "model")]
    assert list(map(float, figures.groups())) == pytest.approx(errors, rel=0.05)


def test_a_tables_dates_print_as_dates(command):
    days = np.datetime64("2021-01-01") + np.arange(300)
    lines = [f"{day},{5 if day <= days[99] else 9}.5" for day in days]
    Path("days.csv").write_text("\n".join(["day,y", *lines]))
    # Within one year, the day of the year would make the same cut.
    command("fit days.csv --target y --task regression --save model --ignore day_of_year(day)")
    result = command("rules model --compact")
    assert "if day <= 2021-04-10\n  then y = 5.5\n" in result.out
    assert "an RMSE of about" in result.err


def test_importances_come_as_text_json_and_a_picture(command, rules):
    shares = xcsmix.load("model").importances()
    assert json.loads(command("rules model --importances --json").out) == shares
    name, share = next(iter(shares.items()))
    assert (
        command("rules model --importances --top 1 --plot p.png").out == f"{share:6.1%}  {name}\n"
    )
    assert Path("p.png").stat().st_size > 0
