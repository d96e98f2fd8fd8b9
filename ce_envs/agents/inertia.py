"""Hart and Mas-Colell's regret matching, which needs no stationary distribution."""

from ce_envs.agents.protocol import Seat
from ce_envs.agents.rule import SeatRule, scale_for
from ce_envs.compiled import floats, greater
from ce_envs.errors import check_number
from ce_envs.learners.base import check_actions


class HartMasColell(SeatRule):
    """Leaves its last action for another with probability (mean regret for that swap) / mu, or else stays.

    With n actions, mu is `inertia * n`. A mean regret is at most 1, so staying always has a chance.

    Attributes:
        regrets: [j, k, lane]: what k would have gained, over the rounds in which j was drawn.
    """

    needs = "full"

    mu = floats("lanes")
    rounds = floats("lanes")
    regrets = floats("num_actions", "num_actions", "lanes")

    def __init__(self, seat: Seat, inertia: float = 1.0, scale: str | None = None) -> None:
        check_actions(seat.num_actions, pairs=True)
        super().__init__(seat)
        self.scale = scale_for(seat, scale)
        self.mu[:] = check_number("inertia", inertia, 1, 1e6) * seat.num_actions

    def run(self) -> None:
        """Add to the regrets of the action that was drawn, and match them."""
        for b in range(self.lanes):
            self.rounds[b] += 1
            last, scale, leaving = int(self.action[b]), self.mu[b] * self.rounds[b], 0.0
            for k in range(self.num_actions):
                self.regrets[last, k, b] += self.gains[k, b] - self.gains[last, b]
                self.strategy[k, b] = greater(self.regrets[last, k, b], 0.0) / scale
                leaving += self.strategy[k, b]
            self.strategy[last, b] = 1 - leaving
