"""What the engine asks of a game, and the stages that turn its answers into rewards."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from ce_envs.arrays import Floats, Ints
from ce_envs.compiled import Program, inner, ints, size
from ce_envs.engine.state import Stage
from ce_envs.games.changing import Playable, phase_at

inner(phase_at)


class Payoffs(ABC):
    """The games in an engine's lanes. The engine never looks at a game but through these methods."""

    has_joint = False
    """Whether the action profiles are few enough to keep the joint play."""

    @abstractmethod
    def ranges(self) -> Floats:
        """[game, player, (least, greatest)], for one game or for one in each lane."""

    @abstractmethod
    def origins(self) -> Floats:
        """[game, player]: what `outcome.excess` is measured from."""

    @abstractmethod
    def against_actions(self) -> list[Program]:
        """Stages that fill `outcome.payoffs` from `outcome.actions`."""

    @abstractmethod
    def against_strategies(self) -> list[Program]:
        """Stages that fill `outcome.excess` from `state.strategies`."""

    @abstractmethod
    def observe(self, viewers: dict[str, Any]) -> list[Program]:
        """Stages that move the observations on by a round, given the fields of `Viewers`."""

    @abstractmethod
    def load(self, games: Sequence[Playable], lanes: Ints) -> bool:
        """Put these games into those lanes, or return `False` if that takes a new `Payoffs`."""

    @abstractmethod
    def settle(self) -> None:
        """Do what had to wait for the engine to note the `ranges` and `origins`."""

    def before_round(self) -> list[Program]:
        """Stages that make a changing game the coming round's."""
        return []


class PayActions(Stage):
    """Rewards each seat with its action's payoff."""

    def run(self) -> None:
        """Read the rewards out of the payoff vectors."""
        outcome = self.outcome
        for b in range(outcome.lanes):
            for seat in range(outcome.players):
                outcome.rewards[b, seat] = outcome.payoffs[b, seat, outcome.actions[b, seat]]


class MeasureFromOrigin(Stage):
    """Derives `excess` from `payoffs`."""

    def run(self) -> None:
        """Take off each player's origin."""
        parameters, outcome = self.parameters, self.outcome
        for seat in range(outcome.players):
            for k in range(parameters.action_counts[seat]):
                for b in range(outcome.lanes):
                    outcome.excess[seat, k, b] = outcome.payoffs[b, seat, k] - parameters.origin[seat, b]


class PayExpectations(Stage):
    """Derives `payoffs` from the `excess` against strategies, and pays `mixed` seats their expectation."""

    players = size()
    mixed = ints("players")

    def run(self) -> None:
        """Add each player's origin back."""
        parameters, outcome, strategies = self.parameters, self.outcome, self.state.strategies
        for b in range(outcome.lanes):
            for seat in range(outcome.players):
                origin, earned = parameters.origin[seat, b], 0.0
                for k in range(parameters.action_counts[seat]):
                    outcome.payoffs[b, seat, k] = origin + outcome.excess[seat, k, b]
                    earned += strategies[seat, k, b] * outcome.excess[seat, k, b]
                if self.mixed[seat]:
                    outcome.rewards[b, seat] = origin + earned
