"""The Axelrod library's strategies for the prisoner's dilemma, as agents."""

import re
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ce_envs.agents.memory_one import USUAL_PAYOFFS
from ce_envs.agents.protocol import Feedback, Seat
from ce_envs.agents.two_players import check_two_players, others_action
from ce_envs.arrays import Floats, Floats32, as_floats
from ce_envs.errors import InputError, MissingExtraError, check_number, unknown

try:
    import axelrod
except ModuleNotFoundError as error:
    raise MissingExtraError.of("Axelrod", "axelrod") from error

_MOVES = axelrod.Action.C, axelrod.Action.D


class AxelrodPlayer:
    """A strategy of Axelrod's. Action 0 is to cooperate, and action 1 is to defect.

    Args:
        seat: Its `rounds` is the match length that the strategy is told.
        strategy: A name, such as `"TitForTat"`; or a subclass or an instance of `axelrod.Player`.
        payoffs: What the strategy is told that cc, cd, dc and dd pay it.
        mistakes: The chance that a move comes out as the other one, which is Axelrod's `noise`.
        **parameters: The strategy's own.

    Attributes:
        player: The `axelrod.Player`, with its history.
    """

    def __init__(
        self,
        seat: Seat,
        strategy: Any = "TitForTat",
        payoffs: ArrayLike = USUAL_PAYOFFS,
        mistakes: float = 0.0,
        **parameters: Any,
    ) -> None:
        self._seat, self._mistakes = seat, check_number("mistakes", mistakes, 0, 1)
        self.check_seat(seat)
        self.player, self._opponent = _new_player(strategy, parameters), axelrod.Player()
        r, s, t, p = as_floats("payoffs", payoffs, (4,)).tolist()
        self.player.set_match_attributes(seat.rounds, axelrod.Game(r, s, t, p), self._mistakes)
        self.player.set_seed(seat.seed)
        self._meant: int | None = None

    def act(self, observation: Floats32) -> int | Floats:
        """The strategy's move; if it makes mistakes, the probabilities of both moves."""
        if self._meant is None:  # Asking a strategy twice in a round could change it.
            self._meant = _MOVES.index(self.player.strategy(self._opponent))
        if not self._mistakes:
            return self._meant
        return np.roll([1 - self._mistakes, self._mistakes], self._meant)

    def observe(self, feedback: Feedback) -> None:
        """Add the moves that were made to both histories."""
        own, other = _MOVES[feedback.action], _MOVES[others_action(feedback, self._seat)]
        self.player.update_history(own, other)
        self._opponent.update_history(other, own)
        self._meant = None

    def check_seat(self, seat: Seat) -> None:
        """Raise unless it is the strategy's own seat, in a game of two players with two actions each."""
        check_two_players("axelrod", seat, self._seat, actions=2)


def _new_player(strategy: Any, parameters: dict[str, Any]) -> Any:
    if isinstance(strategy, axelrod.Player):
        strategy, parameters = type(strategy), strategy.init_kwargs | parameters
    elif not (isinstance(strategy, type) and issubclass(strategy, axelrod.Player)):
        if (key := _plain(strategy)) not in _strategies():
            known = sorted({each.__name__ for each in _strategies().values()})
            raise InputError(f"axelrod: {unknown('strategy', strategy, known)}")
        strategy = _strategies()[key]
    try:
        player = strategy(**parameters)
    except (TypeError, ValueError) as error:
        raise InputError(f"axelrod: cannot make {strategy.__name__}: {error}") from error
    if not axelrod.Classifiers.obey_axelrod(player):
        raise InputError(f"axelrod: {strategy.__name__} reads or changes more than the moves of its match")
    return player


@cache
def _strategies() -> dict[str, Any]:
    """Each strategy under the name of its class, and under the one that Axelrod prints."""
    kinds = {name: kind for name, kind in vars(axelrod).items() if isinstance(kind, type)}
    by_class = {name: kind for name, kind in kinds.items() if axelrod.Player in kind.__mro__[1:]}
    by_title = {kind.name: kind for kind in axelrod.all_strategies}
    return {_plain(name): kind for name, kind in [*by_title.items(), *by_class.items()]}


def _plain(name: object) -> str:
    return re.sub(r"[\s_-]", "", str(name)).lower()
