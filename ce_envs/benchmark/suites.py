"""The published suites. Any change to one needs a new `VERSION`."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from ce_envs.agents.registry import import_attribute
from ce_envs.benchmark.crowd_suite import crowd_suite
from ce_envs.benchmark.generators import OPPONENTS, covariant, cycle, scored_scenarios, self_play_scenarios
from ce_envs.benchmark.suite import Scenario, Suite
from ce_envs.benchmark.text_suite import text_scenarios
from ce_envs.errors import InputError, check_choice
from ce_envs.games import Game

VERSION = 2
PUBLIC_DRAW = 211_106_008
"""The draw of the published rows."""

MOST_ACTIONS, MOST_PLAYERS = 12, 4
"""In any game of `standard`. `Suite-v0` is padded to these."""

# Opponents take turns down each list, so a family's place in it decides whom the agent meets there.
_TUNING = [
    *(cycle(actions) for actions in (3, 4, 6, 8, 10)),
    cycle(3, players=3),
    *(cycle(actions, rest=0.5) for actions in (10, 4, 6, 8)),
    *(covariant(shape, -0.9) for shape in ("2x2", "3x3", "4x4", "6x6", "8x8", "3x6")),
    *(covariant(shape, -0.7) for shape in ("10x10", "4x8", "6x6")),
    *(covariant(shape, -0.5) for shape in ("8x8", "6x4", "3x3x3")),
    covariant("4x4", -1.0),
    covariant("2x3x4", -0.4),
]
_HELD_OUT = [
    *(cycle(actions) for actions in (12, 5, 7)),
    *(cycle(actions, rest=0.5) for actions in (7, 12, 5)),
    covariant("12x12", -0.8),
    covariant("5x9", -0.6),
    covariant("3x3x3x3", -0.3),
    *(f"zero_sum:actions={shape}" for shape in ("7x7", "2x12", "12x5")),
    *(f"all_pay_auction:actions={shape}" for shape in ("9x9", "5x7")),
    *(f"polymatrix:actions={shape}" for shape in ("5x5x5", "2x3x4x5")),
]
"""Families and sizes that `tune` never has."""
_QUICK = [
    cycle(4),
    cycle(6, rest=0.5),
    covariant("6x6", -0.7),
    cycle(8),
    covariant("2x3x4", -0.4),
    covariant("4x8", -0.7),
    covariant("8x8", -0.5),
    covariant("3x3", -0.9),
    cycle(5, rest=0.5),
]
_LONG = [
    *(cycle(actions) for actions in (3, 8)),
    *(cycle(actions, rest=0.5) for actions in (5, 4, 6)),
    cycle(5),
    cycle(20),
    covariant("5x5", -0.7),
    covariant("30x30", -0.8),
    covariant("4x4x4", -0.4),
    covariant("6x15", -0.9),
    cycle(4),
]
# A good learner's regret keeps growing only against `sampling` and `payoff_minimiser`. In long runs they get
# fewer turns, or one of them would make up most of its score.
_LONG_OPPONENTS = OPPONENTS | {
    "oblivious": ("holding", "sampling", "holding", "holding"),
    "adversarial": (
        "regret_maximiser",
        "turncoat",
        "payoff_minimiser",
        "turncoat",
        "turncoat",
        "regret_maximiser",
    ),
}

_SELF_PLAY = [
    "shapley_variant",
    covariant("4x6", -0.7),
    "biased_rock_paper_scissors",
    "chicken",
    "bach_or_stravinsky",
    "stag_hunt",
    "climbing",
    "jordan_matching_pennies",
    cycle(5),
    "random:actions=2x3x4",
]

# Committing to the dominated second row steers a learner to the column that pays the leader most.
_LEADER = Game([[[2, 4], [1, 3]], [[1, 0], [0, 1]]], name="leader")


def _reactive() -> list[Scenario]:
    dilemma = "prisoners_dilemma"
    return [
        Scenario(f"{dilemma}/tit_for_tat", dilemma, "reactive", "tit_for_tat"),
        Scenario("rock_paper_scissors/pattern", "rock_paper_scissors", "reactive", "sequence:hold=1"),
        Scenario(f"{dilemma}/grim_trigger", dilemma, "reactive", "grim_trigger"),
        Scenario(f"{dilemma}/win_stay_lose_shift", dilemma, "reactive", "win_stay_lose_shift"),
        Scenario("stag_hunt/tit_for_tat", "stag_hunt", "reactive", "tit_for_tat"),
        Scenario("leader/follower", _LEADER, "reactive", "omwu"),
        Scenario("matching_pennies/pattern", "matching_pennies", "reactive", "sequence:hold=1"),
    ]


def _suite(name: str, scenarios: list[Scenario], seeds: int, rounds: int) -> Suite:
    return Suite(name, scenarios, range(seeds), rounds, VERSION, coin_rewards=True, draw=PUBLIC_DRAW)


def _standard() -> Suite:
    scenarios = [*scored_scenarios(_TUNING + _HELD_OUT), *self_play_scenarios(_SELF_PLAY), *_reactive()]
    return _suite("standard", scenarios, seeds=3, rounds=5000)


def _quick() -> Suite:
    scenarios = [*scored_scenarios(_QUICK), *self_play_scenarios(_SELF_PLAY[:1]), *_reactive()[:2]]
    return _suite("quick", scenarios, seeds=3, rounds=2000)


def _tune() -> Suite:
    return _suite("tune", scored_scenarios(_TUNING), seeds=3, rounds=5000)


def _long() -> Suite:
    return _suite("long", scored_scenarios(_LONG, _LONG_OPPONENTS), seeds=3, rounds=100_000)


def _text() -> Suite:
    return _suite("text", text_scenarios(), seeds=3, rounds=100)


SUITES: dict[str, Callable[[], Suite]] = {
    "standard": cache(_standard),
    "quick": cache(_quick),
    "tune": cache(_tune),
    "long": cache(_long),
    "text": cache(_text),
    "crowd": cache(lambda: crowd_suite(VERSION, PUBLIC_DRAW)),
}


def get_suite(name: str | Suite, draw: int | None = None) -> Suite:
    """A suite: standard, quick, tune, long, text or crowd by name; or your own, as `module:attribute` too.

    Args:
        draw: A master seed that draws every game, shuffle and opponent anew. By default, a built-in suite
            has the public draw, on which the published rows were played.
    """
    found: object = name
    if isinstance(name, str) and ":" in name:
        found = import_attribute(name)
    elif isinstance(name, str):
        check_choice("suite", name, SUITES)
        found = SUITES[name]()
    if not isinstance(found, Suite):
        raise InputError(f"a suite is a name or a Suite, got {found!r}")
    return found if draw is None else replace(found, draw=draw)
