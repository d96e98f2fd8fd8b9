"""Rules that know the game, and move after they have seen the others' declared strategies."""

import math
from typing import Any

from ce_envs.agents.protocol import Seat
from ce_envs.agents.rule import SeatRule, action_counts
from ce_envs.arrays import to_unit
from ce_envs.compiled import floats, inner, size
from ce_envs.errors import InputError, check_integer
from ce_envs.games import Game
from ce_envs.games.changing import Playable
from ce_envs.games.limits import check_table


class InformedRule(SeatRule):
    """Plays against one seat, its `target`. Unlike other rules, it runs before the round, not after it.

    The players who are neither this one nor the target are called bystanders.

    Attributes:
        declared: [player, action, lane]: the others' strategies for this round. An informed player who has
            yet to move is shown with its last strategy.
        table: [bystanders' profile, target's action, own action, lane]: the target's payoffs, in [0, 1].
        stakes: [target's action, own action, lane]: those payoffs, averaged over the bystanders' play.
    """

    needs = "full"
    reads_draws = False

    index = size()
    target = size()
    target_actions = size()
    seats = size()
    most_actions = size()
    profiles = size()
    counts = floats("seats", "lanes")
    declared = floats("seats", "most_actions", "lanes")
    table = floats("profiles", "target_actions", "num_actions", "lanes")
    stakes = floats("target_actions", "num_actions", "lanes")

    def __init__(self, seat: Seat, target: int | None = None, **sizes_and_parts: Any) -> None:
        counts, players = action_counts(seat), seat.num_players
        check_table(counts)
        target = (seat.index - 1) % players if target is None else target
        if check_integer("target", target, 0, players - 1) == seat.index:
            raise InputError(f"an adversary needs another seat than its own, {seat.index}, as its target")
        super().__init__(
            seat,
            index=seat.index,
            target=target,
            target_actions=counts[target],
            seats=players,
            most_actions=max(counts),
            profiles=math.prod(counts) // (counts[target] * seat.num_actions),
            **sizes_and_parts,
        )
        self.counts[:, 0] = counts

    def inform(self, lane: int, seat: int, game: Playable) -> None:
        """Show a lane the game, in which it has that seat."""
        if not isinstance(game, Game):
            raise InputError("an adversary must know the payoffs, so it cannot play a changing game")
        if (seat, game.num_actions) != (self.index, tuple(self.counts[:, lane].tolist())):
            raise InputError("this live adversary was made for another seat: make a new one from its name")
        low, high = game.payoff_ranges[self.target].tolist()
        bystanders = [player for player in range(self.seats) if player not in (self.target, seat)]
        payoffs = game.payoffs[self.target].transpose(*bystanders, self.target, seat)
        self.table[..., lane] = to_unit(payoffs - low, high - low).reshape(self.table.shape[:-1])

    def execute(self) -> None:
        """Only the engine has the declared strategies, so Python cannot run this rule."""
        raise InputError(
            "an adversary must take a seat by itself: inside another agent it sees no strategies"
        )


@inner
def weigh_stakes(rule: InformedRule) -> None:
    """Fill `stakes` from the table and the bystanders' strategies."""
    stakes, table = rule.stakes, rule.table
    for b in range(rule.lanes):
        for profile in range(rule.profiles):
            chance, rest = 1.0, profile
            for player in range(rule.seats - 1, -1, -1):
                if player != rule.index and player != rule.target:
                    rest, action = divmod(rest, int(rule.counts[player, b]))
                    chance *= rule.declared[player, action, b]
            for j in range(rule.target_actions):
                for k in range(rule.num_actions):
                    so_far = stakes[j, k, b] if profile else 0.0
                    stakes[j, k, b] = so_far + chance * table[profile, j, k, b]
