"""What an agent keeps beside its rules: its own settings, and where each stored step led.

The stream's window holds a step's observation, action and latest target. The same place here
holds the reward and the next observation, from which the target can be worked out afresh.
"""

from typing import Annotated

from xcsmix.core.data.fields import Derived, Saved, Scratch, Setting
from xcsmix.core.data.parts import Axes, Options, Part
from xcsmix.core.data.records import Flags, Floats, Integers
from xcsmix.core.guided.replay.part import Replay
from xcsmix.core.xcs.population import count_terms
from xcsmix.core.xcs.settings import QUADRATIC

# How a rule relates to the actions. It advocates one, as in the textbook. Or it is shared by all,
# and the last features are the action: an indicator for each but the first, or a Box's numbers.
ADVOCATED, INDICATED, CONTINUOUS = range(3)
CODINGS = {"advocated": ADVOCATED, "indicated": INDICATED, "continuous": CONTINUOUS}


class AgentSettings:
    gamma: float  # γ
    action_coding: int
    action_inputs: int  # how many of the features are the action
    lookahead: int  # rewards that a target sums before it bootstraps; of shared rules, on average
    replays: int  # stored steps learned again after each new one
    retired_rules: int  # see `retirement`
    merges_repeats: bool
    gradient: bool
    clip_values: bool  # to what the rewards so far could add up to
    measures_updated_error: bool  # a rule's error is that of its prediction after the update
    specifies: bool
    min_rows: int  # stored steps that a child of the genetic algorithm must match
    exploration: float
    final_exploration: float
    exploration_steps: int
    is_optimistic: bool  # see `optimism`
    longest_hold: int  # of a random action
    final_hold: int
    grows_rules: bool
    grows_window: bool
    cuts_at_data: bool  # or it mutates as the textbook does
    min_match_set: int  # a smaller action set breeds at once


class Progress:
    steps: int
    held_action: int
    hold: int  # steps that the random action has still to be repeated
    least_reward: float  # of the steps that ended no episode
    greatest_reward: float
    recurrence: float  # the share of recent steps that were stored already
    has_met_masks: bool
    # See `refitting`.
    swept_to: int  # the time of the step whose target was refreshed last
    refitted: int  # the slot of the rule that was refitted last
    refits_owed: float


class Transitions(Part, name="transitions"):
    replay: Replay | None

    progress: Annotated[Progress, Saved()]
    held_inputs: Annotated[Floats, Saved("action_inputs")]  # a continuous `held_action`
    least_final: Annotated[float, Saved()]  # of the rewards that ended an episode
    greatest_final: Annotated[float, Saved()]
    # See `refitting`. A stretch is a sum of rewards, each discounted by its age.
    stretch: Annotated[float, Saved()]
    best_stretch: Annotated[float, Saved()]
    has_explored: Annotated[bool, Saved()]
    reward: Annotated[Floats, Saved("window")]
    next_x: Annotated[Floats, Saved("window", "features")]
    terminated: Annotated[Flags, Saved("window")]
    continues: Annotated[Flags, Saved("window")]  # the next place holds the episode's next step
    was_greedy: Annotated[Flags, Saved("window")]  # when it was learned; under shared rules
    forbidden: Annotated[Flags, Saved("window", "choices")]  # by the action mask
    next_forbidden: Annotated[Flags, Saved("window", "choices")]
    # Of this outcome of its observation and action:
    frequency: Annotated[Floats, Saved("window", within=(1e-100, 1e9))]
    absence: Annotated[Floats, Saved("window")]  # −log of the chance that it stayed away so long
    # The target before outcomes are averaged. Under shared rules, their value of the step.
    own_target: Annotated[Floats, Saved("window")]
    # What speaks for the step's action: see `curiosity`, or under shared rules `advantages`.
    promise: Annotated[Floats, Saved("window")]

    settings: Annotated[AgentSettings, Setting()]
    lowest: Annotated[Floats, Derived("action_inputs")]  # of a continuous action
    highest: Annotated[Floats, Derived("action_inputs")]
    # A hash table from an observation to its steps, as chains of times: see `outcomes`.
    key: Annotated[Integers, Derived("window")]
    latest: Annotated[Integers, Derived("window", fill=-1)]
    earlier: Annotated[Integers, Derived("window")]

    # The caller's arguments are copied to these. A continuous action also returns in `inputs`.
    observation: Annotated[Floats, Scratch("features")]
    next_observation: Annotated[Floats, Scratch("features")]
    inputs: Annotated[Floats, Scratch("action_inputs")]
    barred: Annotated[Flags, Scratch("choices")]
    next_barred: Annotated[Flags, Scratch("choices")]

    is_answering: Annotated[bool, Scratch()]  # so retired rules have their say
    stored_x: Annotated[Floats, Scratch("features")]
    query: Annotated[Floats, Scratch("features")]
    q_values: Annotated[Floats, Scratch("choices")]
    appeal: Annotated[Floats, Scratch("choices")]
    leverages: Annotated[Floats, Scratch("choices")]  # mixed, as the values are
    chances: Annotated[Floats, Scratch("choices")]
    visits: Annotated[Floats, Scratch("choices")]
    # For each member of a set of shared rules, its value and slopes at its own mean action.
    base_value: Annotated[Floats, Scratch("members")]
    slopes: Annotated[Floats, Scratch("members", "action_inputs")]
    standardised: Annotated[Floats, Scratch("action_inputs")]
    term_order: Annotated[Integers, Scratch("terms")]  # see `advantages`
    # See `successors`.
    successors: Annotated[Floats, Scratch("outlook_lines", "successors")]
    successor_gram: Annotated[Floats, Scratch("outlook_terms", "outlook_lines")]
    outlook: Annotated[Floats, Scratch("outlook_terms")]
    # Lists of places, for `specify` and for an observation's steps.
    places: Annotated[Integers, Scratch("window")]
    inside: Annotated[Integers, Scratch("window")]
    misses: Annotated[Integers, Scratch("window")]

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        if "action_coding" not in options:
            return None
        inputs, is_indicated = options["action_inputs"], options["action_coding"] == INDICATED
        observed, is_shared = known["features"] - inputs, options["action_coding"] != ADVOCATED
        outlook_terms = count_terms(observed, QUADRATIC) if is_shared else 0
        return {
            "outlook_terms": outlook_terms,
            "outlook_lines": outlook_terms + 1,
            "successors": known["listed"] if is_shared else 0,
            "action_inputs": inputs,
            "choices": inputs + 1 if is_indicated else known["actions"],
        }
