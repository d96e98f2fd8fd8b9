"""Memory-one strategies: one rule, and the classics of the prisoner's dilemma as settings of it.

Such a strategy is five chances of cooperating: in the first round, and after each outcome of the last round.
An outcome names the agent's own move first, so `cd` follows a round in which it cooperated and was cheated.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ce_envs.agents.protocol import Seat
from ce_envs.agents.reactive import with_mistakes
from ce_envs.agents.rule import SeatRule
from ce_envs.arrays import as_floats
from ce_envs.compiled import floats
from ce_envs.errors import InputError, check_number

Factory = TypeVar("Factory", bound=Callable[..., "MemoryOne"])

SITUATIONS = ("first", "cc", "cd", "dc", "dd")

USUAL_PAYOFFS = (3, 0, 5, 1)


class MemoryOne(SeatRule):
    """Cooperates with a chance that depends on the last round alone. By default it is tit-for-tat.

    To cooperate is to play action 0, and to defect is to play the last action. It answers the next player,
    and takes any action but 0 for a defection.

    Attributes:
        responses: [situation, action, lane]: the strategy in each of `SITUATIONS`, with its mistakes.
    """

    needs = "actions"

    responses = floats(len(SITUATIONS), "num_actions", "lanes")

    def __init__(
        self,
        seat: Seat,
        first: float = 1.0,
        cc: float = 1.0,
        cd: float = 0.0,
        dc: float = 1.0,
        dd: float = 0.0,
        mistakes: float = 0.0,
    ) -> None:
        super().__init__(seat, players=1, first_watched=(seat.index + 1) % seat.num_players)
        given = zip(SITUATIONS, (first, cc, cd, dc, dd), strict=True)
        cooperation = np.array([check_number(name, chance, 0, 1) for name, chance in given])
        meant = np.zeros((len(SITUATIONS), seat.num_actions))
        meant[:, 0] = cooperation
        meant[:, -1] += 1 - cooperation
        mistakes = check_number("mistakes", mistakes, 0, 1)
        self.responses[..., 0] = with_mistakes(meant, mistakes, seat.num_actions)
        self.strategy[:] = self.responses[0]

    def run(self) -> None:
        """Answer the moves that were made, whether they were meant or not."""
        for b in range(self.lanes):
            situation = 1 + 2 * (self.action[b] > 0) + (self.actions[0, b] > 0)
            for k in range(self.num_actions):
                self.strategy[k, b] = self.responses[situation, k, b]


def _classic(factory: Factory) -> Factory:
    """Tell the registry what feedback the function's rule needs."""
    vars(factory)["needs"] = MemoryOne.needs
    return factory


@_classic
def generous_tit_for_tat(seat: Seat, generosity: float = 1 / 3, mistakes: float = 0.0) -> MemoryOne:
    """Tit-for-tat that forgives a defection with the chance `generosity`."""
    generosity = check_number("generosity", generosity, 0, 1)
    return MemoryOne(seat, 1, 1, generosity, 1, generosity, mistakes)


@_classic
def suspicious_tit_for_tat(seat: Seat, mistakes: float = 0.0) -> MemoryOne:
    """Tit-for-tat that starts by defecting."""
    return MemoryOne(seat, 0, 1, 0, 1, 0, mistakes)


@_classic
def joss(seat: Seat, mistakes: float = 0.0) -> MemoryOne:
    """Tit-for-tat that cheats a cooperator one time in ten."""
    return MemoryOne(seat, 1, 0.9, 0, 0.9, 0, mistakes)


@_classic
def pavlov(seat: Seat, mistakes: float = 0.0) -> MemoryOne:
    """Cooperates if both players made the same move."""
    return MemoryOne(seat, 1, 1, 0, 0, 1, mistakes)


@_classic
def firm_but_fair(seat: Seat, mistakes: float = 0.0) -> MemoryOne:
    """Tit-for-tat that leaves mutual defection two times in three."""
    return MemoryOne(seat, 1, 1, 0, 1, 2 / 3, mistakes)


@_classic
def extortion(
    seat: Seat, factor: float = 3.0, payoffs: ArrayLike = USUAL_PAYOFFS, mistakes: float = 0.0
) -> MemoryOne:
    """In the long run it gains `factor` times as much as the other, over the payoff of mutual defection."""
    own = _dilemma(payoffs)
    return _zero_determinant(seat, own, own[3], 1 / check_number("factor", factor, 1), mistakes)


@_classic
def generous_zd(
    seat: Seat, factor: float = 2.0, payoffs: ArrayLike = USUAL_PAYOFFS, mistakes: float = 0.0
) -> MemoryOne:
    """In the long run it loses `factor` times as much as the other, from the payoff of mutual cooperation."""
    own = _dilemma(payoffs)
    return _zero_determinant(seat, own, own[0], 1 / check_number("factor", factor, 1), mistakes)


@_classic
def equalizer(
    seat: Seat, target: float | None = None, payoffs: ArrayLike = USUAL_PAYOFFS, mistakes: float = 0.0
) -> MemoryOne:
    """In the long run the other earns `target`, whatever it does: by default, midway between cc and dd."""
    own = _dilemma(payoffs)
    target = (own[0] + own[3]) / 2 if target is None else check_number("target", target, own[3], own[0])
    return _zero_determinant(seat, own, target, 0.0, mistakes)


def _dilemma(payoffs: ArrayLike) -> list[float]:
    """An agent never gets the game, so one that rests on the payoffs is told them."""
    own: list[float] = as_floats("payoffs", payoffs).ravel().tolist()
    if len(own) != 4 or not -np.inf < own[1] < own[3] < own[0] < own[2] < np.inf:
        raise InputError(
            "payoffs must be what cc, cd, dc and dd pay in a prisoner's dilemma, as in 3x0x5x1, "
            f"with cd < dd < cc < dc; got {own[:8]}"
        )
    return own


def _zero_determinant(
    seat: Seat, payoffs: list[float], baseline: float, slope: float, mistakes: float
) -> MemoryOne:
    """The strategy that enforces `other's - baseline = slope * (own - baseline)` on the long-run payoffs.

    Its chances differ from those of repeating its move by a multiple of each outcome's breach of that
    relation. We take half of the largest multiple that leaves them chances.
    """
    own = np.array(payoffs) - baseline
    breach = slope * own - own[[0, 2, 1, 3]]
    chances = np.array([1, 1, 0, 0]) + breach / (2 * np.abs(breach).max())
    cc, cd, dc, dd = chances.tolist()
    return MemoryOne(seat, 1, cc, cd, dc, dd, mistakes)
