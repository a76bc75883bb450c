import sys
from datetime import datetime
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import xcsmix
from xcsmix import XCSClassifier, XCSFRegressor


def test_a_regressor_gives_the_librarys_numbers_exactly(command, rows):
    command("learn numbers.csv --target y --save model")
    columns = command("predict model numbers.csv --mixing uniform --std --interval 0.9").columns
    model = xcsmix.load("model")
    model.mixing = "uniform"
    expected = [*model.predict(rows[0], return_std=True), *model.predict_interval(rows[0], 0.9)]
    assert list(columns) == ["prediction", "std", "low", "high"]
    assert np.array_equal(np.array(list(columns.values()), float), expected)


def test_a_classifier_writes_text_that_is_safe_in_a_spreadsheet(command):
    command("learn classes.csv --target y --save model")
    Path("new.csv").write_text("id;A;b\n@1;0,9;0\n007;-0,9;\n")
    columns = command("predict model new.csv --proba --keep id").columns
    assert list(columns) == ["id", "prediction", "p(=up)", "p(süd)"]
    assert (columns["id"], columns["prediction"]) == (["'@1", "007"], ["'=up", "süd"])
    assert float(columns["p(=up)"][0]) > 0.5 > float(columns["p(=up)"][1])


def test_dates_and_booleans_mean_the_same_in_python_and_in_any_later_file(command):
    lines = (f"{day}/01/2024,{day % 2 == 0},{day + 0.5}\n" for day in range(1, 29))
    Path("days.csv").write_text("day,open,y\n" + "".join(lines))
    Path("new.csv").write_text("day,open\n03/01/2024,TRUE\n")
    command("learn days.csv --target y --save model")
    expected = xcsmix.load("model").predict_one({"day": datetime(2024, 1, 3), "open": True})
    assert command("predict model new.csv").columns == {"prediction": [repr(expected)]}
    assert xcsmix.load("model").predict({"day": [datetime(2024, 1, 3)], "open": [1]}) == expected


def test_a_model_of_arrays_takes_the_columns_in_order(command, rows):
    X, y = rows
    model = XCSFRegressor(seed=1).fit(X, np.c_[y, -y], passes=1)
    model.save("model")
    assert "takes 2 by position" in command("predict model numbers.csv", 1).err
    columns = command("predict model numbers.csv --ignore y").columns
    assert list(columns) == ["prediction_0", "prediction_1"]
    assert np.array_equal(np.array(list(columns.values()), float).T, model.predict(X))


@pytest.mark.parametrize("cells", [("007", "7"), ("a", "b")])
def test_a_model_of_named_columns_keeps_its_text_as_text(command, cells):
    XCSClassifier(seed=1).fit({"code": list(cells) * 40}, [1, 2] * 40, passes=2).save("model")
    Path("new.csv").write_text("code\n" + "\n".join(cells))
    assert command("predict model new.csv").columns == {"prediction": ["1", "2"]}


def test_another_spelling_of_a_known_category_is_that_category(command):
    command("learn classes.csv --target a --save model")
    Path("new.csv").write_text("b,y\n0,=UP\n0,=up\n")
    result = command("predict model new.csv")
    assert "'=UP' and '=up' count as one" in result.err
    assert len(set(result.columns["prediction"])) == 1
    assert len(set(command("predict model new.csv --text y").columns["prediction"])) == 2


def test_predictions_stay_in_line_with_their_rows_when_some_are_bad(command):
    command("learn numbers.csv --target y --save model")
    Path("good.csv").write_text("a,b\n0,1\n1,0\n")
    Path("bad.csv").write_text("a,b\n0,1\noops,1\n5\n1,0\n1,oops\n")
    first, second = command("predict model good.csv").columns["prediction"]
    columns = command("predict model bad.csv --skip-bad-rows").columns
    assert columns["prediction"] == [first, "", "", second, ""]
    assert command("predict model bad.csv --skip-bad-rows --keep a").columns["a"] == ["0", "1"]


def test_an_untrained_mixer_is_refused(command):
    command("learn numbers.csv --target y --mixing gate --save model")
    assert "untrained" not in command("predict model numbers.csv --mixing gate").err
    assert "untrained" in command("predict model numbers.csv --mixing k1", 1).err


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_an_escape_character_reaches_neither_a_terminal_nor_a_picture(command, monkeypatch, task):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    other, label = (",z", ",1") if task == "classification" else ("", "")
    mark = "\x1b" * (task == "classification")
    rows = "".join(f"{row}{label},{mark}{row % 2}.5\n" for row in range(20))
    Path("odd.csv").write_text(f"x\x1b{other},y\x1b\n{rows}")
    for line in [
        "learn odd.csv --target y\x1b --save model --plot odd.svg",
        "predict model odd.csv --keep y\x1b",
        "rules model",
        "rules model --csv",
    ]:
        result = command(line)
        assert result.out and "\x1b" not in result.out + result.err
    assert ElementTree.parse("odd.svg").getroot().tag.endswith("svg")


@pytest.mark.parametrize("name", ["numbers.csv", "classes.csv"])
def test_each_row_can_be_explained(command, name):
    command(f"learn {name} --target y --save model")
    Path("new.csv").write_text("id,a,b\nfirst,0.5,\n\nsecond,-0.5,0.25\n")
    first, second = map(xcsmix.load("model").explain, [{"a": 0.5}, {"a": -0.5, "b": 0.25}])
    text = command("predict model new.csv --explain --keep id").out
    assert text == f"line 2, id first: {first}\n\nline 4, id second: {second}\n\n"


def test_quantiles_are_the_librarys(command, rows):
    command("learn numbers.csv --target y --save model")
    columns = command("predict model numbers.csv --quantiles 0.1,.5").columns
    expected = xcsmix.load("model").predict_quantiles(rows[0], [0.1, 0.5])
    assert np.array_equal(np.array([columns["q(0.1)"], columns["q(0.5)"]], float).T, expected)
    assert "between 0 and 1" in command("predict model numbers.csv --quantiles 10,90", 2).err


def test_a_model_with_spare_features_needs_only_its_named_columns(command):
    model, names = xcsmix.XCSFRegressor(absent="zero", max_rules=20), [f"w{j}" for j in range(34)]
    model.learn_many([{name: 1} for name in names], range(34))
    model.save("model")
    Path("words.csv").write_text(",".join(names) + "\n" + ",".join("0" * 33 + "1"))
    [said] = command("predict model words.csv").columns["prediction"]
    assert float(said) == model.predict_one({"w33": 1})
