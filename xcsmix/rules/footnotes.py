"""What a reader of compact rules must know besides them, to reach the model's answer."""

from collections.abc import Sequence

import numpy as np

from xcsmix.engine.examples import trusted_effects
from xcsmix.rules.formulas import summary_text
from xcsmix.rules.notation import feature_name, word
from xcsmix.rules.reader import RuleReader

_SHOWN = 20


def footnotes(reader: RuleReader, rules: Sequence[int]) -> list[str]:
    read = {reader.sources(i)[place] for i in rules for place in reader.used_inputs(i)}
    notes = [summary_text(reader, ~j) for j in sorted(read, reverse=True) if j < 0]
    notes += [
        _effects(reader, j, effects)
        for j, effects in zip(
            np.flatnonzero(reader.arrays["symbol_count"]).tolist(),
            trusted_effects(reader.arrays),
            strict=True,
        )
        if effects.any()
    ]
    if reader.options["smooth"]:
        notes.append("Close to a border, the rules on both sides are blended.")
    if reader.vocabulary.labels is not None:
        notes.append("The largest P wins. predict_proba calibrates them, and keeps their order.")
    return notes


def _effects(reader: RuleReader, j: int, effects: np.ndarray) -> str:
    categories = reader.vocabulary.columns.categories[j][: len(effects)]
    sizes = abs(effects[: len(categories)]).max(axis=1)
    ranked = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    listed = [
        f"{word(categories[code])} {'/'.join(f'{effect:+.3g}' for effect in effects[code])}"
        for code in ranked[:_SHOWN]
    ]
    if len(ranked) > _SHOWN:
        listed.append(f"and {len(ranked) - _SHOWN} smaller ones, which explain() gives")
    outputs = "/".join(reader.vocabulary.outputs)
    return f"Add to {outputs} the effect of {feature_name(reader, j)}: {', '.join(listed)}."
