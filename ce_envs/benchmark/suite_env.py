"""`ce_envs/Suite-v0`: a suite's scored scenarios as an environment to train in."""

from collections import defaultdict
from typing import Any

import numpy as np

from ce_envs.agents.protocol import FEEDBACK_LEVELS
from ce_envs.arrays import Ints
from ce_envs.benchmark.suite import Scenario, Suite
from ce_envs.benchmark.suites import MOST_ACTIONS, MOST_PLAYERS, get_suite
from ce_envs.engine.chance import SCENARIO, SHUFFLE, derive, uniforms
from ce_envs.engine.tasks import Setting, Task, Tasks
from ce_envs.envs.seat import RepeatedGameEnv
from ce_envs.envs.seat_vector import RepeatedGameVectorEnv
from ce_envs.errors import InputError, check_choice
from ce_envs.games import CompactGame
from ce_envs.games.random_games import Family, draw_from_each
from ce_envs.games.shuffling import normalised_and_shuffled

_OWN_OPTIONS = ("action_mode", "reward", "history", "max_cycles", "opponent_episodes", "render_mode")


class _Generator:
    """A scenario, with all that its tasks share worked out."""

    def __init__(self, scenario: Scenario, family: Family) -> None:
        if scenario.signal is not None:
            raise InputError(f"the scenario {scenario.name!r} has a signal, which Suite-v0 cannot pad")
        seats = range(len(scenario.num_actions))
        given: Any = scenario.opponents
        self.family = family
        if isinstance(self.family.example, CompactGame):
            raise InputError(
                f"the scenario {scenario.name!r} has a game without a table, which Suite-v0 cannot pad: "
                "train on its games in ce_envs/RepeatedGame-v0"
            )
        self.opponents = dict(zip([seat for seat in seats if seat != scenario.seat], given, strict=True))
        self.setting = Setting(scenario.seat, scenario.noise, scenario.continuation, scenario.horizon)
        self.shuffle = family.example.actions, tuple(seats if scenario.shuffle_opponents else [scenario.seat])
        """The game's actions, and the seats for which they are shuffled."""


class SuiteTasks(Tasks):
    """Each episode draws a scored scenario, and then that scenario's game and shuffles.

    All of it follows from the episode's key. A run of the suite has a hash of the suite's draw instead, so
    no seed leads to one.
    """

    def __init__(self, suite: Suite) -> None:
        self.scenarios = [each for each in suite.scenarios if each.scored and each.kind != "self_play"]
        if not self.scenarios:
            raise InputError(f"the suite {suite.name!r} has no scored scenario with opponents to train on")
        # Scenarios that name one family share it, and so draw their games together.
        named = {each.game: Family(each.game) for each in self.scenarios if isinstance(each.game, str)}
        self._generators = [
            _Generator(each, named[each.game] if isinstance(each.game, str) else Family(each.game))
            for each in self.scenarios
        ]
        shapes = [scenario.num_actions for scenario in self.scenarios]
        self.name, self.examples = suite.name, [each.family.example for each in self._generators]
        self.players, self.actions = (
            max(MOST_PLAYERS, *map(len, shapes)),
            max(MOST_ACTIONS, *map(max, shapes)),
        )

    def draw(self, keys: Ints) -> list[Task]:
        """The task of the episode with each of those keys."""
        chosen = (uniforms(keys, SCENARIO, 1, 1)[:, 0, 0] * len(self._generators)).astype(np.int64)
        generators = [self._generators[index] for index in chosen.tolist()]
        seeds = [derive(key, "game") for key in keys.tolist()]
        games = draw_from_each([each.family for each in generators], seeds)
        luck, alike = uniforms(keys, SHUFFLE, self.players, self.actions), defaultdict(list)
        for place, generator in enumerate(generators):
            alike[generator.shuffle].append(place)
        tasks = {}
        for (actions, seats), places in alike.items():
            own_luck = luck[places]
            orders = {seat: own_luck[:, seat, : len(actions[seat])].argsort() for seat in seats}
            played = normalised_and_shuffled([games[place] for place in places], orders)
            for row, (place, game) in enumerate(zip(places, played, strict=True)):
                opponents, setting = generators[place].opponents, generators[place].setting
                tasks[place] = Task(game, opponents, setting, orders[setting.seat][row])
        return [tasks[place] for place in range(len(keys))]


def suite_arguments(suite: str | Suite, track: str, options: dict[str, Any]) -> dict[str, Any]:
    """The arguments with which an environment for one seat plays that suite."""
    check_choice("track", track, FEEDBACK_LEVELS)
    for name in options:
        check_choice("option of Suite-v0", name, _OWN_OPTIONS)
    suite = get_suite(suite)
    tasks = SuiteTasks(suite)
    histories = {scenario.history for scenario in tasks.scenarios}
    if len(histories) > 1 and "history" not in options:
        raise InputError(f"the scenarios of {suite.name!r} differ in their history: choose one with history=")
    coins = [suite.coin_rewards and track == "bandit", *[False] * (tasks.players - 1)]
    fixed = {"game": tasks, "feedback": track, "pad_to": tasks.actions, "coin_rewards": coins}
    return {"max_cycles": suite.rounds, "history": histories.pop(), **fixed, **options}


class SuiteEnv(RepeatedGameEnv):
    """`ce_envs/Suite-v0`. It is padded to 4 players with 12 actions each, or to the suite's most if more.

    Args:
        suite: A suite, or its name.
        track: The agent's feedback level.
        options: `action_mode`, `reward`, `history`, `max_cycles`, `opponent_episodes` and `render_mode`,
            as in `ce_envs/RepeatedGame-v0`. By default an episode is as long as a run of the suite.
    """

    def __init__(self, suite: str | Suite = "tune", track: str = "full", **options: Any) -> None:
        super().__init__(**suite_arguments(suite, track, options))


class SuiteVectorEnv(RepeatedGameVectorEnv):
    """`num_envs` copies of `SuiteEnv`, whose arguments it takes."""

    def __init__(
        self,
        num_envs: int = 1,
        suite: str | Suite = "tune",
        track: str = "full",
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        arguments = suite_arguments(suite, track, options)
        super().__init__(num_envs, max_episode_steps=max_episode_steps, **arguments)
