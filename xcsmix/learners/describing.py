"""What a regressor or a classifier calls its outputs, and how it explains one prediction."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from xcsmix.encoding.targets import Classes
from xcsmix.learners.batches import TableParts
from xcsmix.rules.explanation import Explanation, explain_set, with_adjustment
from xcsmix.rules.notation import word
from xcsmix.rules.reader import Vocabulary
from xcsmix.rules.sequence import Rules


def vocabulary_of(parts: TableParts) -> Vocabulary:
    columns, targets = parts.columns, parts.targets
    if isinstance(targets, Classes):
        outputs = tuple(f"P({word(label)})" for label in targets.labels)
        outputs += ("P(a new class)",) * targets.spare
        return Vocabulary(columns, outputs, labels=targets.labels)
    if targets.shape:
        return Vocabulary(columns, tuple(f"y{i}" for i in range(targets.n_outputs)))
    return Vocabulary(columns, (word(parts.notes.get("target", "y")),))


def explain_last(
    parts: TableParts, prediction: Any, rules_in: Callable[[Any], Rules]
) -> Explanation:
    """Explain the `prediction` that `predict_one` has just made."""
    state, targets = parts.engine.state, parts.targets
    if state is None or not state.population.n_members:
        return explain_set(None, rules_in, prediction)
    found, answer = parts.engine.last_match_set(), state.population.lone_mean[0].copy()
    has_classes = isinstance(targets, Classes)
    shown = targets.sorted_order if has_classes else slice(None) if targets.shape else 0
    if has_classes and targets.spare:
        answer /= answer[shown].sum()
    why = explain_set(with_adjustment(found, answer, has_classes), rules_in, prediction, shown)
    return replace(why, adjustment=(answer - found.mixed)[shown])
