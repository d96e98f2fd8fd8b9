"""`OutcomeTable`: where the joint action decides all that a step returns, each is played only once."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ce_envs.arrays import Bools
from ce_envs.compiled import Program, ints, part, size
from ce_envs.engine.engine import Engine
from ce_envs.engine.moves import Moves
from ce_envs.engine.round import Round
from ce_envs.engine.state import Outcome
from ce_envs.games import Game

_MOST_ENTRIES = 2**22


class _IndexProfiles(Program):
    moves = part(Moves)
    lanes = size()
    profiles = ints("lanes")

    def run(self) -> None:
        moves, profiles = self.moves, self.profiles
        for b in range(moves.lanes):
            profile = 0
            for seat in range(moves.players):
                profile = profile * moves.limits[seat] + moves.actions[b, seat]
            profiles[b] = profile


class OutcomeTable:
    """The outcome of an ordinary round that has had a lane for each action profile, in C order.

    Attributes:
        outcome: That outcome.
        profiles: For each of the given engine's lanes, the row of `outcome` that its last moves lead to.
    """

    def __init__(self, engine: Engine) -> None:
        options = engine.options
        everything = Engine(options, engine.games[:1], options.profiles)
        everything.moves.actions[:] = np.indices(options.action_counts).reshape(options.players, -1).T
        everything.step()
        self.outcome = everything.outcome
        index = _IndexProfiles(moves=engine.moves, lanes=engine.lanes)
        self.profiles = index.profiles
        self._round = Round(engine.state, engine.moves, engine.round.checks, [index], [])

    @cached_property
    def step(self) -> Callable[[], int]:
        """Stands in for the engine's `step`: checks the moves, finds their `profiles` and ticks."""
        return self._round.player()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "step"}

    def copy_to(self, outcome: Outcome, lanes: Bools) -> None:
        """Leave in those lanes of the engine's outcome what playing their last round would have."""
        for name in "observations", "payoffs", "rewards":
            getattr(outcome, name)[lanes] = getattr(self.outcome, name)[self.profiles[lanes]]

    @staticmethod
    def fits(engine: Engine) -> bool:
        """Whether the joint action decides everything, and the table would be small."""
        options, games = engine.options, engine.games
        if options.loads is not None:
            return False
        remembers = options.pays_regret or options.history > 1 or len(options.outside) < options.players
        draws = (
            options.noise
            or len(options.coin_seats)
            or options.signal is not None
            or options.shown_counts != list(options.action_counts)
        )
        one_table = isinstance(games[0], Game) and len(set(map(id, games))) == 1
        entries = options.profiles * options.players * max(*options.widths, *options.action_counts)
        return one_table and not (options.weighted or remembers or draws) and entries <= _MOST_ENTRIES
