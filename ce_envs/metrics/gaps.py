"""How much a player could gain by deviating from a distribution over action profiles. No solver is needed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ce_envs.arrays import Floats, as_distribution
from ce_envs.errors import check_number
from ce_envs.games import CompactGame, CountDistribution, Game, GameLike, as_game, as_tabular
from ce_envs.metrics.phi import PhiLike, phi_regrets

Scalar = TypeVar("Scalar", bound=np.generic)


@dataclass(frozen=True)
class Deviation:
    """`player` gains `gain` by playing `action` when told `recommended`, or always if that is None."""

    player: int
    recommended: int | None
    action: int
    gain: float
    game: Game = field(repr=False, compare=False)

    def __str__(self) -> str:
        if self.gain <= 0:
            return "no player gains by deviating"
        # repr() escapes the control characters that names from a file may hold.
        player, names = self.game.players[self.player], self.game.actions[self.player]
        when = "always" if self.recommended is None else f"when told {names[self.recommended]!r}"
        return f"{player!r} gains {self.gain:.6g} by playing {names[self.action]!r} {when}"


def regret_tables(game: GameLike, joint: ArrayLike) -> list[Floats]:
    """For each player, G[j, k]: the expected gain from playing k whenever `joint` recommends j."""
    game = as_game(game)
    if isinstance(joint, CountDistribution) and isinstance(game, CompactGame) and game.is_anonymous:
        earned = joint.payoff_table(game)
        return [earned - earned.diagonal()[:, None] for _ in range(game.num_players)]
    game = as_tabular(game)
    joint = as_distribution("joint", joint, game.num_actions)
    return [
        regret_table(by_own_action(payoffs, seat), by_own_action(joint, seat))
        for seat, payoffs in enumerate(game.payoffs)
    ]


def regret_table(payoffs: Floats, joint: Floats) -> Floats:
    """One player's G. Both arguments have a row per own action and a column per profile of the others."""
    earned = joint @ (payoffs - payoffs[0]).T  # Taking off a row keeps small differences of large payoffs.
    return np.asarray(earned - earned.diagonal()[:, None])


def by_own_action(table: NDArray[Scalar], seat: int) -> NDArray[Scalar]:
    """A table over profiles, as a matrix with a row for each action of the player in `seat`."""
    return table.swapaxes(0, seat).reshape(table.shape[seat], -1)


def phi_gap(game: GameLike, joint: ArrayLike, phi: PhiLike | Sequence[PhiLike]) -> float:
    """The most that any player gains by a deviation in its set, in the game's units; at least 0."""
    return max(0.0, float(phi_regrets(regret_tables(game, joint), phi).max()))


def ce_gap(game: GameLike, joint: ArrayLike) -> float:
    """The most that any player gains by replacing one recommended action with another."""
    return phi_gap(game, joint, "internal")


def cce_gap(game: GameLike, joint: ArrayLike) -> float:
    """The most that any player gains by one fixed action, ignoring the recommendations; at least 0."""
    return phi_gap(game, joint, "external")


def best_deviation(game: GameLike, joint: ArrayLike, coarse: bool = False) -> Deviation:
    """The deviation behind `ce_gap`, or with `coarse` behind `cce_gap` (its gain may then be negative)."""
    game = as_game(game)
    gains = [table.sum(axis=0) if coarse else table for table in regret_tables(game, joint)]
    player = int(np.argmax([each.max() for each in gains]))
    recommended, action = divmod(int(gains[player].argmax()), game.num_actions[player])
    return Deviation(player, None if coarse else recommended, action, float(gains[player].max()), game)


def is_correlated_equilibrium(
    game: GameLike, joint: ArrayLike, coarse: bool = False, tolerance: float = 1e-7
) -> bool:
    """Whether no player gains more than `tolerance` times its own payoff range by deviating."""
    tolerance = check_number("tolerance", tolerance, least=0)
    tables = regret_tables(as_game(game).normalized(), joint)
    return bool(phi_regrets(tables, obedience(coarse)).max() <= tolerance)


def obedience(coarse: bool) -> str:
    """The set of deviations that defines a coarse or a plain correlated equilibrium."""
    return "external" if coarse else "internal"
