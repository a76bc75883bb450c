"""Write the present format's folder: python -m tests.released.write"""

import json
import pickle
import sys
import tempfile
from pathlib import Path

import numpy as np

import xcsmix
from tests.released.cases import CASES, EXPORTED, PICKLED, answers, inputs_of, others


def present_version():
    with tempfile.TemporaryDirectory() as folder:
        xcsmix.XCSFRegressor().save(Path(folder, "model"))
        return int.from_bytes(Path(folder, "model").read_bytes()[8:12], "little")


def write_case(folder, case):
    folder.mkdir(parents=True)
    model = case.make()
    rules, why = model.rules(), model.explain(inputs_of(case, model)[0])
    record = {
        "answers": answers(case, model),
        "n_rules": model.n_rules,
        "rules": rules.to_records(),
        "explanation": {"text": str(why), "weights": why.weights.tolist()},
    }
    if case.has_file:
        model.save(folder / "model.xcs")
        (folder / "rules.json").write_text(rules.to_json() + "\n")
        if hasattr(model, "from_rules"):
            seeded = type(model).from_rules(rules.to_json(), **dict(case.given))
            record["answers_from_rules"] = answers(case, seeded)
    if folder.name in EXPORTED:
        model.export(folder / "export.xcs")
        record["answers_from_export"] = answers(case, xcsmix.load(folder / "export.xcs"))
    if folder.name in PICKLED:
        (folder / "model.pickle").write_bytes(pickle.dumps(model))
        (folder / "rules.pickle").write_bytes(pickle.dumps([rules, list(rules[:1]), why]))
    (folder / "expected.json").write_text(json.dumps(record) + "\n")


def write_others(folder):
    folder.mkdir(parents=True)
    record = {}
    for name, (make, question) in others().items():
        made = make()
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(made))
        record[name] = np.array(question(made), float).tolist()
    (folder / "expected.json").write_text(json.dumps(record) + "\n")


if __name__ == "__main__":
    root = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    root /= f"format-{present_version()}"
    for name, case in CASES.items():
        write_case(root / name, case)
    write_others(root / "others")
