"""What `explain` returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from xcsmix.engine.base import MatchSet
from xcsmix.rules.sequence import Rules

_SHOWN = 5


@dataclass(frozen=True, repr=False, eq=False)
class Explanation:
    """How one prediction came about: ``weights @ predictions`` is `value`.

    Attributes
    ----------
    prediction
        What `predict_one` returns; of the agent, the action's value.
    value : float or ndarray
        The mixed output. Of a classifier, the probabilities of `classes_`.
    rules : Rules
        The matching rules, heaviest first.
    predictions, weights : ndarray
        Each rule's output, with the adjustment applied, and its mixing weight.
    is_fallback : bool
        No rule matched, so the nearest one answered.
    adjustment : float or ndarray
        The part of `value` that is not from the rules' formulas: from calibration, the effects
        of many categories, fine detail along a feature, a smooth model's global part, and the
        latest errors of a drifting stream.
    """

    prediction: Any
    value: Any
    rules: Rules
    predictions: np.ndarray
    weights: np.ndarray
    is_fallback: bool
    adjustment: Any = 0.0

    def __repr__(self) -> str:
        count = len(self.rules)
        source = f"{count} matching rule{'s' * (count != 1)}"
        if self.is_fallback and count:
            source = "the nearest rule, since none matches"
        if self.is_fallback and count > 1:
            source = f"the {count} nearest rules, since none holds the input firmly"
        lines = [f"{_brief(self.prediction)}, from {source}"]
        for weight, value, rule in zip(
            self.weights, self.predictions, self.rules[:_SHOWN], strict=False
        ):
            lines.append(f"  {weight:.3f} * {_brief(value)}  {rule.condition}")
        if count > _SHOWN:
            lines.append(f"  {self.weights[_SHOWN:].sum():.3f} on the other {count - _SHOWN}")
        if np.any(self.adjustment):
            lines.append(f"  including an adjustment of {_brief(self.adjustment)}")
        return "\n".join(lines)


def with_adjustment(found: MatchSet, answer: np.ndarray, scales: bool) -> MatchSet:
    """Shift or scale all the rules' predictions alike, so that their mix is `answer`."""
    if np.array_equal(answer, found.mixed):
        return found
    if scales and (found.mixed > 0).all():
        return found._replace(predictions=found.predictions * answer / found.mixed, mixed=answer)
    shift = (answer - found.mixed) / found.weights.sum()
    return found._replace(predictions=found.predictions + shift, mixed=answer)


def explain_set(
    found: MatchSet | None, rules_in: Callable[[Any], Rules], prediction: Any, outputs: Any = 0
) -> Explanation:
    """Describe a set, given what reads the rules in its slots. `outputs` picks and orders them."""
    if found is None or not len(found.slots):
        return Explanation(prediction, 0.0, rules_in([]), np.empty(0), np.empty(0), True)
    order, value = np.argsort(-np.abs(found.weights), kind="stable"), found.mixed[outputs]
    return Explanation(
        prediction,
        value if value.ndim else value.item(),
        rules_in(found.slots[order]),
        found.predictions[order][:, outputs],
        found.weights[order],
        found.is_fallback,
    )


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"[{', '.join(f'{part:.4g}' for part in value)}]"
    return f"{value:.6g}" if isinstance(value, float) else repr(value)
