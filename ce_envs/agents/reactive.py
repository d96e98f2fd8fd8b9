"""Agents that answer what was done to them. Action 0 is the friendly one.

Each takes `mistakes`: the chance that it plays another action than it meant to, any other being as likely.
"""

from typing import Any

from ce_envs.agents.protocol import Seat
from ce_envs.agents.rule import SeatRule
from ce_envs.compiled import floats, inner, size
from ce_envs.errors import check_number


@inner
def with_mistakes(meant: Any, mistakes: float, num_actions: int) -> Any:
    """The probability of playing an action, from that of meaning to."""
    if num_actions == 1:
        return meant
    return meant * (1 - mistakes) + (1 - meant) * mistakes / (num_actions - 1)


class _Reactive(SeatRule):
    """A rule that may make mistakes. It starts by meaning action 0."""

    faultless = size()  # Only such a rule gives actions, so it must not share a group with the others.
    mistakes = floats("lanes")

    def __init__(self, seat: Seat, mistakes: float, **sizes: Any) -> None:
        mistakes = check_number("mistakes", mistakes, 0, 1)
        super().__init__(seat, faultless=not mistakes, **sizes)
        self.mistakes[:], self.gives_actions = mistakes, not mistakes
        for k in range(seat.num_actions):
            self.strategy[k] = with_mistakes(float(k == 0), mistakes, seat.num_actions)


@inner
def _choose(rule: _Reactive, action: int, lane: int) -> None:
    for k in range(rule.num_actions):
        rule.strategy[k, lane] = with_mistakes(1.0 * (k == action), rule.mistakes[lane], rule.num_actions)


class TitForTat(_Reactive):
    """Starts with action 0, and then copies the next player."""

    needs = "actions"

    def __init__(self, seat: Seat, mistakes: float = 0.0) -> None:
        super().__init__(seat, mistakes, players=1, first_watched=(seat.index + 1) % seat.num_players)

    def run(self) -> None:
        """An action that it does not have becomes its last."""
        for b in range(self.lanes):
            _choose(self, min(int(self.actions[0, b]), self.num_actions - 1), b)


class GrimTrigger(TitForTat):
    """Plays action 0 until the next player does not, and then its last action for ever."""

    def run(self) -> None:
        """Nothing ever leads back to action 0."""
        for b in range(self.lanes):
            if self.actions[0, b]:
                _choose(self, self.num_actions - 1, b)


class WinStayLoseShift(_Reactive):
    """Repeats its action while the scaled reward reaches `aspiration`, and otherwise tries the next."""

    aspiration = floats("lanes")

    def __init__(self, seat: Seat, aspiration: float = 0.5, mistakes: float = 0.0) -> None:
        super().__init__(seat, mistakes)
        self.aspiration[:] = check_number("aspiration", aspiration, 0, 1)

    def run(self) -> None:
        """After its last action comes its first."""
        for b in range(self.lanes):
            lost = self.reward[b] < self.aspiration[b]
            _choose(self, (int(self.action[b]) + lost) % self.num_actions, b)
