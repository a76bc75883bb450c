"""What compacting costs in error, measured on the rows that the model stores."""

import numpy as np

from xcsmix.classifier import XCSClassifier
from xcsmix.cli.models import Model
from xcsmix.engine.examples import lasting_answers, places_in_force
from xcsmix.engine.packing import live_slots
from xcsmix.learners.base import parts_of


def describe_cost(whole: Model, short: Model) -> str:
    rules = f"{short.n_rules:,} rule{'s' * (short.n_rules != 1)} in place of {whole.n_rules:,}"
    states = [parts_of(model).engine.ready_state for model in (short, whole)]
    if not states[0].population.rules["is_compact"][live_slots(states[0])].all():
        rules += " (they overlap: for short rules, give --compact a number)"
    places = places_in_force(states[0])
    if not len(places):
        return rules
    X, Y = states[0].stream.window_x[:, places].T, states[0].stream.window_y[:, places].T
    answers = [lasting_answers(state, X) for state in states]
    rows = f"the {len(places):,} stored rows"
    if isinstance(whole, XCSClassifier):
        new, old = (np.mean(each.argmax(axis=1) == Y.argmax(axis=1)) for each in answers)
        cost = f"right on {new:.1%} of {rows} in place of {old:.1%}"
    else:
        new, old = (np.sqrt(np.mean((each - Y) ** 2)) for each in answers)
        cost = f"an RMSE of about {_rough(new)} in place of {_rough(old)} on {rows}"
    return f"{rules}: {cost}. Both have learned those rows, which flatters the larger most"


def _rough(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.10g}"
