"""Which features have been worth trying, so that births among many do not search blindly.

Each trial of a feature, as a cut or as an input, yields the squared error that it would save in
units of the noise's variance. That has a mean of 1 for a feature that says nothing. A feature's
relevance is the recent mean of the excess.
"""

import math
from typing import Annotated

from xcsmix.core.compiler.jit import kernel, summing_kernel
from xcsmix.core.data.fields import Saved, average
from xcsmix.core.data.parts import Axes, Options, Part
from xcsmix.core.data.random import below, chance, uniform
from xcsmix.core.data.records import Floats
from xcsmix.core.xcs.population import Population

TRIAL_MEMORY = 50
LARGEST_SAVING = 20.0
CHANCE_EXCESS = 0.3  # about two standard errors
BLIND_SHARE = 0.4


class Relevance(Part, name="relevance"):
    excess: Annotated[Floats, Saved("features", merge=average)]

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        return {} if known["wide"] else None


@kernel
def note_trial(relevance: Relevance, j: int, saving: float, noise: float) -> None:
    if 0.0 < noise < math.inf and saving >= 0.0:
        excess = min(saving / noise, LARGEST_SAVING) - 1.0
        relevance.excess[j] += (excess - relevance.excess[j]) / TRIAL_MEMORY


@summing_kernel
def draw_feature(p: Population, relevance: Relevance | None) -> int:
    """Draw blindly, or else in proportion to the relevance that is beyond chance."""
    if relevance and not chance(p.random, BLIND_SHARE):
        excess, total = relevance.excess, 0.0
        for j in range(len(excess)):
            total += max(excess[j] - CHANCE_EXCESS, 0.0)
        point = total * uniform(p.random)
        for j in range(len(excess)):
            point -= max(excess[j] - CHANCE_EXCESS, 0.0)
            if point < 0.0:
                return j
    return below(p.random, len(p.stream.span))
