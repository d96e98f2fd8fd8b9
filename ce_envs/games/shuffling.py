"""Games as a suite's agents meet them: normalised, and with their actions in other orders."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ce_envs.arrays import Ints
from ce_envs.games.changing import Playable, as_played
from ce_envs.games.game import Game, frozen_copy, unchecked_game, unit_rows


def normalised_and_shuffled(games: Sequence[Playable], orders: Mapping[int, Ints]) -> list[Playable]:
    """`as_played` for many games with the same actions. `orders[seat]` has a permutation for each game."""
    if not all(type(game) is Game for game in games):
        return [
            as_played(game, True, {seat: rows[index].tolist() for seat, rows in orders.items()})
            for index, game in enumerate(games)
        ]
    tables: Sequence[Any] = games
    count, shape = len(games), games[0].num_actions
    rows, ranges = unit_rows(np.array([game.payoffs for game in tables]).reshape(count, len(shape), -1))
    # For each profile of each shuffled game, its place among the game's own.
    places = np.zeros((count, 1), np.int64)
    for seat, n in enumerate(shape):
        order = orders[seat][:, None] if seat in orders else np.arange(n)
        places = (n * places[:, :, None] + order).reshape(count, -1)
    row_starts = np.arange(0, rows.size, rows.shape[2]).reshape(count, -1, 1)
    payoffs = frozen_copy(rows.take(row_starts + places[:, None]).reshape(count, len(shape), *shape))

    names_by_seat = [
        map(tuple, np.array(names, object)[orders[seat]].tolist()) if seat in orders else [names] * count
        for seat, names in enumerate(games[0].actions)
    ]
    shuffled = zip(tables, payoffs, frozen_copy(ranges), zip(*names_by_seat, strict=True), strict=True)
    return [
        unchecked_game(vars(game), payoffs=table, payoff_ranges=own_ranges, actions=names)
        for game, table, own_ranges, names in shuffled
    ]
