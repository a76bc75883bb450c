"""The boosted rules, and what they add to an answer."""

import math
from typing import Annotated

import numpy as np

from xcsmix.core.compiler.jit import entry, kernel, vector_kernel
from xcsmix.core.compiler.native import lowest_bit
from xcsmix.core.corrections.logistic import LEAST_SHARE, Logistic, weigh_evidence
from xcsmix.core.data.bits import assign, bit, without_lowest
from xcsmix.core.data.fields import Derived, Saved, Scratch, Setting, first
from xcsmix.core.data.parts import Axes, Options
from xcsmix.core.data.records import Flags, Floats, Integers, Words
from xcsmix.core.guided.replay.part import Replay
from xcsmix.core.monitor.findings import Findings, is_ordered
from xcsmix.core.xcs.conditions.index import index_bin
from xcsmix.core.xcs.population import ALL_SYMBOLS
from xcsmix.core.xcs.rows.stream import BINS, Stream

RULES, TESTS = 1024, 4
LOG_MIXED, LOG_BOOSTED, BOOSTED = range(3)  # the kinds of evidence


class Boosting(Logistic, name="boosting"):
    replay: Replay
    max_rules: Annotated[int, Setting()]
    count: Annotated[int, Saved(merge=first, resets=True, within=(0, RULES))]
    # A test asks for a feature to be in a set of the index's bins.
    features: Annotated[
        Integers, Saved(RULES, TESTS, merge=first, resets=True, within=(0, "feature"))
    ]
    shut_bins: Annotated[Words, Saved(RULES, TESTS, merge=first, resets=True)]
    scores: Annotated[Floats, Saved(RULES, "outputs", merge=first, resets=True, within=(-1e6, 1e6))]

    shutting: Annotated[Words, Derived("features", BINS, RULES // 64)]  # a bit for each rule
    is_tested: Annotated[Flags, Derived("features")]
    matched: Annotated[Words, Scratch(RULES // 64)]
    # For the window's rows: the summed scores, their softmax, and 1 + the time of the row that
    # these belong to.
    margins: Annotated[Floats, Derived("window", "outputs")]
    chances: Annotated[Floats, Derived("outputs", "window")]
    stamps: Annotated[Integers, Derived("window")]
    # See `breeding`.
    places: Annotated[Integers, Scratch("markable")]
    sample: Annotated[Floats, Scratch(2, "window")]
    histogram: Annotated[Floats, Scratch(2, BINS)]
    work: Annotated[Floats, Scratch("outputs")]

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        is_on = options["calibrates"] and options["one_hot"]
        return {} if is_on and not options["smooth"] else None  # their scores make steps

    def reset(self) -> None:
        super().reset()
        index_rules(self)


@kernel
def is_boosted(boosting: Boosting, found: Findings) -> bool:
    """In ordered rows the errors show the order, so they cannot judge these rules."""
    return boosting.count > 0 and not is_ordered(found)


@kernel
def add_boosted(stream: Stream, boosting: Boosting, x: Floats, answer: Floats) -> None:
    """Move the probabilities in `answer` by what the boosted rules say."""
    start_matching(boosting)
    for j in range(len(x)):
        if boosting.is_tested[j]:
            keep_passing(boosting, j, index_bin(stream, j, x[j]))
    boosted, least = boosting.work, LEAST_SHARE / len(answer)
    sum_scores(boosting, boosted)
    softmax(boosted, boosted)
    for label in range(len(answer)):
        evidence = boosting.evidence[label]
        evidence[LOG_MIXED] = math.log(answer[label] + least)
        evidence[LOG_BOOSTED], evidence[BOOSTED] = math.log(boosted[label] + least), boosted[label]
        answer[label] = math.log(answer[label])
    weigh_evidence(boosting, answer)


@vector_kernel
def start_matching(boosting: Boosting) -> None:
    for word in range(len(boosting.matched)):
        used = boosting.count - 64 * word
        boosting.matched[word] = ALL_SYMBOLS if used >= 64 else bit(max(used, 0)) - np.uint64(1)


@vector_kernel
def keep_passing(boosting: Boosting, j: int, own_bin: int) -> None:
    shutting = boosting.shutting[j, own_bin]
    for word in range(len(shutting)):
        boosting.matched[word] &= ~shutting[word]


@kernel
def sum_scores(boosting: Boosting, total: Floats) -> None:
    for label in range(len(total)):
        total[label] = 0.0
    for block, word in enumerate(boosting.matched):
        while word:
            scores, word = boosting.scores[64 * block + lowest_bit(word)], without_lowest(word)
            for label in range(len(total)):
                total[label] += scores[label]


@kernel
def softmax(margins: Floats, chances: Floats) -> None:
    highest, total = -math.inf, 0.0
    for margin in margins:
        highest = max(highest, margin)
    for label in range(len(margins)):
        chances[label] = math.exp(margins[label] - highest)
        total += chances[label]
    for label in range(len(margins)):
        chances[label] /= total


@kernel
def index_rule(boosting: Boosting, k: int, is_present: bool) -> None:
    for test in range(TESTS):
        j, bins = boosting.features[k, test], boosting.shut_bins[k, test]
        boosting.is_tested[j] |= bins != 0
        while bins:
            assign(boosting.shutting[j, lowest_bit(bins)], k, is_present)
            bins = without_lowest(bins)


@entry
def index_rules(boosting: Boosting) -> None:
    """Work out the derived arrays afresh."""
    for j in range(len(boosting.is_tested)):
        for words in boosting.shutting[j, : BINS if boosting.is_tested[j] else 0]:
            for word in range(len(words)):
                words[word] = 0
    for k in range(boosting.count):
        index_rule(boosting, k, True)
    forget_margins(boosting)


@kernel
def forget_margins(boosting: Boosting) -> None:
    for place in range(len(boosting.stamps)):
        boosting.stamps[place] = 0


@kernel
def forget_rules(boosting: Boosting) -> None:
    for k in range(boosting.count):
        index_rule(boosting, k, False)
        for label in range(boosting.scores.shape[1]):
            boosting.scores[k, label] = 0.0
    boosting.count = 0
    forget_margins(boosting)
