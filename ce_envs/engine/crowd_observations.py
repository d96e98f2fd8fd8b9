"""What a seat sees of a game without a table: loads, or its neighbours' moves, and payoffs on a bent scale.

A load is shown as a share of the most that the resource could bear. A payoff cannot simply be shown as a
share of its range: where the worst case is thousands of times the typical payoff, all would look alike.
So its odds are divided by those of a typical payoff, which then shows as 1/2. The least payoff is still 0,
the greatest 1, and the order is kept.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ce_envs.arrays import Floats, Ints
from ce_envs.compiled import Program, floats, inner, ints, size
from ce_envs.engine.observations import Viewers, show_move, show_own_part
from ce_envs.engine.state import Arrays
from ce_envs.games.changing import Playable, compact_form
from ce_envs.games.compact.base import CompactGame
from ce_envs.learners.rules.scaling import within_unit

_ROUNDING = 1e-9


def loads_shown(games: Sequence[Playable], pad_to: int = 0) -> int | None:
    """How many entries of a frame are for the others; or `None` if these games are played as tables."""
    widths = []
    for game in map(compact_form, games):
        if game is None:
            return None
        if game.neighbours is None:
            widths.append(max(game.usage.visible.shape[1], pad_to))
        else:
            widths.append(game.neighbours.shape[1] * max(*game.num_actions, pad_to))
    return max(widths)


class _ObserveCrowd(Viewers):
    """Works on the `chosen` lanes, which all have one game.

    Attributes:
        high: [seat]: the greatest payoff.
        typical: [seat]: how far below that a typical payoff lies, as a share of the range; at most 1/2.
        watched: [seat, place]: the resources or the players that a seat sees, padded with -1.
    """

    chosen_count = size()
    players = size()
    places = size()
    chosen = ints("chosen_count")
    high = floats("players")
    typical = floats("players")
    watched = ints("players", "places")


@inner
def _bent_share(stage: _ObserveCrowd, seat: int, lane: int, excess: float, origin: float) -> float:
    payoff, span, typical = origin + excess, stage.parameters.span[seat, lane], stage.typical[seat]
    above = within_unit(payoff - stage.parameters.low[seat, lane], span) * typical
    below = within_unit(stage.high[seat] - payoff, span) * (1 - typical)
    return within_unit(above, above + below)


class _ObserveLoads(_ObserveCrowd):
    lanes = size()
    resources = size()
    most_loads = floats("resources")
    drawn_loads = floats("lanes", "resources")
    expected_loads = floats("lanes", "resources")

    def run(self) -> None:
        for b in self.chosen:
            for viewer in range(self.count):
                seat, rest = self.seats[viewer], show_own_part(self, viewer, b, _bent_share)
                loads = self.expected_loads if self.mixed[viewer] else self.drawn_loads
                for place in range(min(self.places, len(rest))):
                    resource = self.watched[seat, place]
                    if resource >= 0:
                        rest[place] = within_unit(loads[b, resource], self.most_loads[resource])


class _ObserveNeighbours(_ObserveCrowd):
    def run(self) -> None:
        for b in self.chosen:
            for viewer in range(self.count):
                seat, rest = self.seats[viewer], show_own_part(self, viewer, b, _bent_share)
                width = max(self.state.most_actions, self.padding[viewer])
                for place in range(self.places if len(rest) else 0):
                    if self.watched[seat, place] >= 0:
                        show_move(self, viewer, self.watched[seat, place], b, rest, place * width)


def _typical_payoffs(game: CompactGame) -> Floats:
    """[seat]: the mean payoff of a seat's actions, if the players spread evenly over theirs."""
    counts = np.array(game.num_actions)
    payoffs = np.zeros((1, len(counts), counts.max()))
    game.against_actions((np.arange(len(counts)) % counts)[None].copy(), payoffs).execute()
    means: Floats = payoffs[0].sum(axis=1) / counts
    return means


def observe_crowd(game: Playable, lanes: Ints, arrays: Arrays, viewers: dict[str, Any]) -> list[Program]:
    """The stages that move the observations on in those lanes. `viewers` are the fields of `Viewers`."""
    first, (low, high) = compact_form(game), game.payoff_ranges.T
    gap = high - _typical_payoffs(first)
    is_bent = (gap > _ROUNDING * abs(high)) & (gap < (high - low) / 2)
    typical = np.divide(gap, high - low, out=np.full(len(gap), 0.5), where=is_bent)
    watched = first.usage.visible if first.neighbours is None else first.neighbours
    values = viewers | {"chosen": lanes, "chosen_count": len(lanes), "players": game.num_players}
    values |= {"high": high.copy(), "typical": typical, "watched": watched, "places": watched.shape[1]}
    if first.neighbours is not None:
        return [_ObserveNeighbours(arrays, **values)]

    usage, mixed = first.usage, viewers["mixed"]
    sizes = {"lanes": arrays.state.lanes, "resources": len(usage.names)}
    stage = _ObserveLoads(arrays, most_loads=usage.most_loads, **sizes, **values)
    drawn = [] if mixed.all() else [usage.of_actions(arrays.outcome.actions, stage.drawn_loads, lanes)]
    expected = (
        [usage.of_strategies(arrays.state.strategies, stage.expected_loads, lanes)] if mixed.any() else []
    )
    return [*drawn, *expected, stage]
