"""Firms, bidders and armies. Prices, quantities and bids are the whole numbers from 0 to `actions` - 1."""

import itertools
import math

import numpy as np

from ce_envs.arrays import Floats
from ce_envs.errors import check_integer, check_number
from ce_envs.games.catalogue.grids import Grid, Shape, action_grid, equal_shape, generator, wants_table
from ce_envs.games.catalogue.registry import register
from ce_envs.games.checks import checked_items
from ce_envs.games.compact.contest import ContestGame
from ce_envs.games.compact.sums import SumGame
from ce_envs.games.game import Game


@register("market", "symmetric", "many_player")
def bertrand(
    players: int = 2,
    actions: int = 7,
    cost: float = 1.0,
    demand: float | None = None,
    table: bool | None = None,
) -> Game:
    """The cheapest firms share `demand` - price sales (`demand` defaults to `actions`), so undercutting
    drives the price down to about the `cost`."""
    shape, prices = equal_shape(players, actions, crowd=True), np.arange(actions)
    sales = np.maximum(check_number("demand", actions if demand is None else demand, 0) - prices, 0)
    profits = (prices - check_number("cost", cost, 0)) * sales
    if not wants_table(table, shape):
        return ContestGame(np.zeros(players), prizes=profits, lowest_wins=True)
    price = action_grid(shape)
    return Game(profits[price] * _winning_share(-price) + 0.0)


@register("market", "symmetric", "potential", "many_player")
def cournot(
    players: int = 2, actions: int = 7, cost: float = 1.0, demand: float = 13.0, table: bool | None = None
) -> Game:
    """Firms choose quantities and sell at `demand` - total, which may be negative. In equilibrium each
    makes (`demand` - `cost`) / (`players` + 1)."""
    shape = equal_shape(players, actions, crowd=True)
    demand, cost = check_number("demand", demand, 0), check_number("cost", cost, 0)
    if not wants_table(table, shape):
        own = np.arange(actions)
        return SumGame(players, own * (demand - own - cost), -own)
    quantity = action_grid(shape)
    return Game(quantity * (demand - quantity.sum(axis=0) - cost) + 0.0)


@register("market", "auction", "random", "many_player")
def first_price_auction(
    players: int = 2,
    actions: int = 6,
    values: tuple[int, ...] | None = None,
    seed: int = 0,
    table: bool | None = None,
) -> Game:
    """The highest bidder pays its own bid, so it pays to bid below one's value. `values` are drawn from 1
    to `actions` - 1 unless given; ties are split."""
    shape = equal_shape(players, actions, crowd=True)
    worth = _values(shape, values, seed)
    if not wants_table(table, shape):
        return ContestGame(worth, prizes=-np.arange(actions))
    bid = action_grid(shape)
    return _auction(bid, bid.max(axis=0), worth)


@register("market", "auction", "random", "many_player")
def second_price_auction(
    players: int = 2,
    actions: int = 6,
    values: tuple[int, ...] | None = None,
    seed: int = 0,
    table: bool | None = None,
) -> Game:
    """The highest bidder pays the second-highest bid, so bidding one's value is weakly dominant. `values`
    are drawn from 1 to `actions` - 1 unless given; ties are split."""
    shape = equal_shape(players, actions, crowd=True)
    worth = _values(shape, values, seed)
    if not wants_table(table, shape):
        return ContestGame(worth, runner_up=-np.arange(actions))
    bid = action_grid(shape)
    return _auction(bid, np.sort(bid, axis=0)[-2], worth)


@register("zero_sum", "symmetric", "many_player")
def blotto(players: int = 2, coins: int = 4, fields: int = 3) -> Game:
    """Colonel Blotto: spread `coins` over `fields`. Most coins take a field, and those with most fields
    share a win of 1 that the others pay for. Equilibria mix many actions."""
    slots = check_integer("coins", coins, 0, 1000) + check_integer("fields", fields, 1, 20) - 1
    choice = action_grid(equal_shape(players, math.comb(slots, fields - 1)))
    dividers = [(-1, *places, slots) for places in itertools.combinations(range(slots), fields - 1)]
    spreads = (np.diff(dividers) - 1).astype(np.int16)
    taken = np.zeros_like(choice)
    for field in spreads.T:
        leads = (placed := field[choice]) == placed.max(axis=0)
        taken += leads & (leads.sum(axis=0) == 1)
    wins = taken == taken.max(axis=0)
    winners = wins.sum(axis=0)
    payoffs = np.where(wins, (winners < players) / winners, -1 / np.maximum(players - winners, 1))
    return Game(payoffs, actions=[[f"({' '.join(map(str, spread))})" for spread in spreads]] * players)


def _winning_share(score: Grid) -> Floats:
    """One prize, split evenly among the highest scores."""
    highest = score == score.max(axis=0)
    return np.asarray(highest / highest.sum(axis=0))


def _values(shape: Shape, values: tuple[int, ...] | None, seed: int) -> Floats:
    drawn = generator(seed).integers(1, max(shape[0], 2), len(shape))
    given = checked_items("values", drawn if values is None else values, len(shape))
    return np.array([check_number("a value", value, 0) for value in given])


def _auction(bid: Grid, price: Grid, worth: Floats) -> Game:
    return Game((worth.reshape(-1, *[1] * len(worth)) - price) * _winning_share(bid) + 0.0)
