"""What a player can get by committing to a strategy, and how much more it took from a learner."""

from typing import NamedTuple

import numpy as np

from ce_envs.arrays import Floats, Ints
from ce_envs.errors import InputError, check_integer
from ce_envs.games import Game, GameLike, as_game
from ce_envs.metrics.phi import Phi, PhiLike
from ce_envs.metrics.report import Report
from ce_envs.solvers.equilibria import TIME_LIMIT, phi_equilibrium


class Commitment(NamedTuple):
    """The leader's best commitment."""

    value: float
    """What the leader earns once the follower has chosen its best reply."""
    strategy: Floats
    """The leader's mixed strategy."""


class _Committed(Phi):
    """The identity alone. As a listed matrix, it would take the square of the leader's actions."""

    gains_per_profile = 1

    def regret(self, table: Floats) -> float:
        return 0.0

    def gains(self, payoffs: Floats) -> tuple[Ints, Floats]:
        return np.zeros((1, 1), np.int64), np.zeros((1, 1, payoffs.shape[1]))


def stackelberg(game: GameLike, leader: int = 0, *, time_limit: float = TIME_LIMIT) -> Commitment:
    """The best strategy for the `leader` of two players to commit to, with ties broken in its favour."""
    game = as_game(game)
    if game.num_players != 2:
        raise InputError(f"a Stackelberg value needs a game of 2 players, got {game.num_players}")
    follower = 1 - check_integer("leader", leader, 0, 1)
    # One program covers all replies: the leader's best distribution from which only the follower may deviate.
    deviations: list[PhiLike] = ["internal", "internal"]
    deviations[leader] = _Committed(game.num_actions[leader])
    joint = phi_equilibrium(game, deviations, np.eye(2)[leader], time_limit=time_limit)
    # Each reply that it uses is a best one to the leader's play beside it, and all are worth the same.
    reply = joint.sum(axis=leader).argmax()
    strategy = joint.take(reply, axis=follower)
    strategy /= strategy.sum()
    return Commitment(float(game.payoffs[leader].take(reply, axis=follower) @ strategy), strategy)


def stackelberg_excess(report: Report, leader: int = 0) -> float:
    """How much more than its Stackelberg value the `leader` took per round; negative if it took less."""
    if not isinstance(report, Report):
        raise InputError(f"expected a Report, such as `play` returns; got {type(report).__name__}")
    if not isinstance(report.game, Game):
        raise InputError("a Stackelberg value needs one table of payoffs that holds for every round")
    if not report.rounds:
        raise InputError("the report has no rounds")
    value = stackelberg(report.game, leader).value
    return float(report.returns[leader]) / report.rounds - value
