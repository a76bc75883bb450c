"""The copy of a model that its rules show: only what at least five rows stand behind.

The stored rows are the judge, and are then left behind. What fewer rows stand behind is left out,
be it a name, a rule or a mean. A number that is one row's value gives way to a round one.
Text, records and JSON read nothing but this copy, and it takes only the arrays that are listed.
"""

import numpy as np

from xcsmix.engine.packing import part_of
from xcsmix.rules.document import exported
from xcsmix.rules.public.bounds import blur_conditions
from xcsmix.rules.public.evidence import Evidence
from xcsmix.rules.public.frames import blur_frames, withhold_rules
from xcsmix.rules.public.names import without_rare_names
from xcsmix.rules.public.provenance import Provenance
from xcsmix.rules.public.scales import blur_scales
from xcsmix.rules.reader import RuleReader


def public_copy(private: RuleReader, provenance: Provenance, chosen: np.ndarray) -> RuleReader:
    """Return the rules `chosen` of a whole population, in that order."""
    whole, options, vocabulary = private.arrays, private.options, private.vocabulary
    arrays = {key: whole[key][part_of(key, slots=chosen)].copy() for key in exported(whole)}
    if provenance.is_public and not whole["time"]:
        arrays["is_withheld"] = arrays["rules"]["count"] == 0
        return RuleReader(arrays, options, vocabulary)
    evidence = Evidence(private, provenance)
    blur_scales(arrays, evidence)
    arrays["is_withheld"] = ~evidence.supports_rules(chosen)
    blur_frames(arrays, evidence)
    blur_conditions(arrays, evidence)
    vocabulary = without_rare_names(arrays, evidence)
    withhold_rules(arrays, options)
    return RuleReader(arrays, options, vocabulary)
