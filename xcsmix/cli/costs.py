"""What compacting costs in error, as far as the two models can tell without new rows."""

import numpy as np

from xcsmix.classifier import XCSClassifier
from xcsmix.cli.models import Model
from xcsmix.engine.examples import lasting_answers, places_in_force
from xcsmix.engine.losses import population_losses, units_of
from xcsmix.engine.packing import live_slots
from xcsmix.learners.base import parts_of


def describe_cost(whole: Model, short: Model) -> str:
    rules = f"{short.n_rules:,} rule{'s' * (short.n_rules != 1)} in place of {whole.n_rules:,}"
    states = [parts_of(model).engine.ready_state for model in (short, whole)]
    if not states[0].rules["is_compact"][live_slots(states[0])].all():
        rules += " (they overlap: for short rules, give --compact a number)"
    if not isinstance(whole, XCSClassifier):
        unit = np.mean(units_of(states[0]) ** 2) / states[0].sizes.outputs
        new, old = (np.sqrt(population_losses(state).new * unit) for state in states)
        return f"{rules}: on new rows, an RMSE of about {_rough(new)} in place of {_rough(old)}"
    places = places_in_force(states[0])
    if not len(places):
        return rules
    X, truth = states[0].window_x[:, places].T, states[0].window_y[:, places].argmax(axis=0)
    new, old = (np.mean(lasting_answers(state, X).argmax(axis=1) == truth) for state in states)
    return (
        f"{rules}: right on {new:.1%} of the {len(places):,} stored rows in place of {old:.1%}. "
        "Both have learned those rows, which flatters the larger most"
    )


def _rough(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.10g}"
