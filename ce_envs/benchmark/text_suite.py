"""The scenarios of the `text` suite, for agents that pay for every move, such as language models."""

from ce_envs.benchmark.generators import covariant, cycle, scored_scenarios, self_play_scenarios
from ce_envs.benchmark.suite import Scenario

# Two players and few actions keep the prompts short, and leave time to learn in so few rounds.
_FAMILIES = [cycle(3), covariant("3x3", -0.9), cycle(4, rest=0.5)]


def text_scenarios() -> list[Scenario]:
    """Nine scored scenarios, one of self-play, and one against tit-for-tat."""
    return [
        *scored_scenarios(_FAMILIES),
        *self_play_scenarios(["shapley_variant"]),
        Scenario("prisoners_dilemma/tit_for_tat", "prisoners_dilemma", "reactive", "tit_for_tat"),
    ]
