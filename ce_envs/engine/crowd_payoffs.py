"""`Payoffs` for games without tables, also for those that change from round to round."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ce_envs.arrays import Floats, Ints
from ce_envs.compiled import Program, call, floats, inner, ints, programs, size
from ce_envs.engine.crowd_observations import observe_crowd
from ce_envs.engine.payoffs import MeasureFromOrigin, Payoffs
from ce_envs.engine.state import Arrays, Stage, round_of
from ce_envs.games.changing import ChangingGame, Playable, phase_at
from ce_envs.games.limits import fits_table

MOST_PROFILES = 10_000
"""The most action profiles whose joint play is kept. Beyond that it would cost far more than the game."""


class _Blend(Stage):
    """Mixes the payoff vectors of a changing game's parts. Each part's program writes them to `scratch`."""

    chosen_count = size()
    part_count = size()
    phase_count = size()
    lanes = size()
    players = size()
    most_actions = size()
    chosen = ints("chosen_count")
    parts = programs("part_count")
    phases = ints("phase_count", 3)
    scratch = floats("lanes", "players", "most_actions")

    def run(self) -> None:
        payoffs = self.outcome.payoffs
        for b in self.chosen:
            payoffs[b] = 0.0
        for index in range(self.part_count):
            has_run = False
            for b in self.chosen:
                weight = _weight(self, index, b)
                if weight and not has_run:
                    call(self.parts[index])
                    has_run = True
                for seat in range(self.players if weight else 0):
                    for k in range(self.most_actions):
                        payoffs[b, seat, k] += weight * self.scratch[b, seat, k]


@inner
def _weight(stage: _Blend, index: int, lane: int) -> float:
    first, second, progress = phase_at(stage.phases, round_of(stage.state, lane))
    return (1 - progress) * (first == index) + progress * (second == index)


class CrowdPayoffs(Payoffs):
    """One game for all lanes, or one for each. Each game brings programs of its own, for its own lanes."""

    def __init__(self, games: Sequence[Playable], arrays: Arrays) -> None:
        self._arrays, self._ranges = arrays, np.array([game.payoff_ranges for game in games])
        lanes_of = defaultdict(list)
        for lane, game in enumerate(list(games) * (arrays.state.lanes // len(games))):
            lanes_of[id(game)].append(lane)
        distinct = {id(game): game for game in games}
        self._games = [(distinct[identity], np.array(lanes)) for identity, lanes in lanes_of.items()]
        counts = games[0].num_actions
        self.has_joint = fits_table(counts) and math.prod(counts) <= MOST_PROFILES

    def ranges(self) -> Floats:
        """These may be bounds."""
        return self._ranges

    def origins(self) -> Floats:
        """The games give their payoffs as they are, so there are no digits to be saved by a shift."""
        return np.zeros(self._ranges.shape[:2])

    def against_actions(self) -> list[Program]:
        """Each game's own program."""
        actions = self._arrays.outcome.actions
        return self._stages(lambda game, payoffs, lanes: game.against_actions(actions, payoffs, lanes))

    def against_strategies(self) -> list[Program]:
        """Each game's own program, and then a copy of the results into the layout of `excess`."""
        strategies = self._arrays.state.strategies
        stages = self._stages(
            lambda game, payoffs, lanes: game.against_strategies(strategies, payoffs, lanes)
        )
        return [*stages, MeasureFromOrigin(self._arrays)]

    def _stages(self, program: Callable[[Any, Floats, Ints], Program]) -> list[Program]:
        return [
            self._blend(game, lanes, program)
            if isinstance(game, ChangingGame)
            else program(game, self._arrays.outcome.payoffs, lanes)
            for game, lanes in self._games
        ]

    def _blend(
        self, game: ChangingGame, lanes: Ints, program: Callable[[Any, Floats, Ints], Program]
    ) -> Program:
        state = self._arrays.state
        sizes = {"lanes": state.lanes, "players": state.players, "most_actions": state.most_actions}
        counts = {"chosen_count": len(lanes), "part_count": len(game.games), "phase_count": len(game.phases)}
        blend = _Blend(self._arrays, chosen=lanes, phases=game.phases, **sizes, **counts)
        blend.parts = [program(part, blend.scratch, lanes) for part in game.games]
        return blend

    def observe(self, viewers: dict[str, Any]) -> list[Program]:
        """Each game says what its players see."""
        return [
            stage
            for game, lanes in self._games
            for stage in observe_crowd(game, lanes, self._arrays, viewers)
        ]

    def load(self, games: Sequence[Playable], lanes: Ints) -> bool:
        """Other games bring other programs."""
        return False

    def settle(self) -> None:
        """Nothing has waited."""
