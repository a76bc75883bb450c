import re


def test_the_demo_beats_its_baseline_and_shows_rules_and_a_maze(command):
    text = command("demo").out
    rmse = {name: float(value) for name, value in re.findall(r"^(\w+ ?\w+) +([\d.]+) ", text, re.M)}
    assert rmse["precision"] < rmse["running mean"] / 2
    assert "then power = " in text
    assert "steps to food" in text
