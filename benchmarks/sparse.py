"""Do river's sparse pipelines work, and how fast?

    python -m benchmarks.sparse [FILE]

The SMS Spam Collection comes through river, which downloads it, or from a FILE with a label, a tab
and a message on each line. Seconds are the processor's.
"""

import sys
import time
import warnings
from pathlib import Path
from typing import Any

from river import datasets, feature_extraction, linear_model, naive_bayes

from benchmarks.report import print_table
from xcsmix.river import XCSClassifier

SEEDS = (1, 2, 3)


def read_messages(path: str | None) -> list[tuple[str, bool]]:
    if path is None:
        return [(x["body"], is_spam) for x, is_spam in datasets.SMSSpam()]
    lines = [line.split("\t", 1) for line in Path(path).read_text("utf-8").split("\n") if line]
    return [(body, label == "spam") for label, body in lines]


def score(classifier: Any, messages: list[tuple[str, bool]]) -> list[str]:
    """Return the accuracy of predicting each message and then learning it, and the seconds."""
    model, hits, start = feature_extraction.BagOfWords() | classifier, 0, time.process_time()
    for body, is_spam in messages:
        hits += model.predict_one(body) == is_spam
        model.learn_one(body, is_spam)
    return [f"{hits / len(messages):.1%}", f"{time.process_time() - start:.1f}"]


def main() -> None:
    warnings.filterwarnings("ignore", "the rows have brought more names")
    XCSClassifier().learn_one({"compiles": 1}, True)
    messages = read_messages(sys.argv[1] if sys.argv[1:] else None)
    models = {f"xcsmix, seed {seed}": XCSClassifier(absent="zero", seed=seed) for seed in SEEDS}
    models["river's MultinomialNB"] = naive_bayes.MultinomialNB()
    models["river's LogisticRegression"] = linear_model.LogisticRegression()
    print_table(
        [f"{len(messages):,} messages", "Accuracy", "Seconds"],
        ([name, *score(models.pop(name), messages)] for name in list(models)),
    )


if __name__ == "__main__":
    main()
