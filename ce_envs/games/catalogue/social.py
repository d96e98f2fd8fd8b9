"""Dilemmas and crowds, for any number of players."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ce_envs.errors import check_integer, check_number
from ce_envs.games.catalogue.grids import Grid, action_grid, equal_shape, wants_table
from ce_envs.games.catalogue.registry import register
from ce_envs.games.compact.anonymous import AnonymousGame, check_anonymous
from ce_envs.games.compact.contest import ContestGame
from ce_envs.games.compact.counts import count_vectors
from ce_envs.games.compact.sums import SumGame
from ce_envs.games.game import Game


@register("dilemma", "symmetric", "potential", "many_player")
def public_goods(
    players: int = 3, actions: int = 2, multiplier: float = 1.5, table: bool | None = None
) -> Game:
    """Each gives 0 to `actions` - 1 coins to a pot that is multiplied and shared. With a `multiplier`
    between 1 and `players`, giving nothing is dominant and giving everything is best for all."""
    shape, multiplier = equal_shape(players, actions, crowd=True), check_number("multiplier", multiplier, 0)
    if not wants_table(table, shape):
        own, share = np.arange(actions), np.full(actions, multiplier / players)
        return SumGame(players, actions - 1 - own + share * own, share)
    given = action_grid(shape)
    return Game(actions - 1 - given + multiplier * given.sum(axis=0) / players)


@register("dilemma", "symmetric", "many_player")
def volunteers_dilemma(
    players: int = 3, benefit: float = 1.0, cost: float = 0.25, table: bool | None = None
) -> Game:
    """All get the `benefit` if anyone pays the `cost`; a correlating device can pick one volunteer."""
    benefit, cost = check_number("benefit", benefit, 0), check_number("cost", cost, 0)
    return _two_sided(
        players, ("wait", "volunteer"), table, lambda own, total: benefit * (total > 0) - cost * own
    )


@register("symmetric", "many_player")
def many_player_chicken(players: int = 3, table: bool | None = None) -> Game:
    """Daring pays 7 to a lone darer and 0 otherwise; yielding pays 6 if all yield and 2 otherwise."""

    def payoff(yields: Grid, total: Grid) -> Any:
        rivals_yield = total - yields == players - 1
        return np.where(yields, 2 + 4 * rivals_yield, 7 * rivals_yield)

    return _two_sided(players, ("dare", "yield"), table, payoff)


@register("symmetric", "potential", "many_player")
def el_farol(players: int = 4, capacity: int | None = None, table: bool | None = None) -> Game:
    """The bar pays 1 up to its `capacity` (by default 60% of the players) and -1 above it; home pays 0."""
    check_integer("players", players, 2)
    seats = 3 * players // 5 if capacity is None else check_integer("capacity", capacity, 0, players)
    return _two_sided(
        players, ("home", "bar"), table, lambda goes, total: goes * np.where(total <= seats, 1, -1)
    )


@register("symmetric", "potential", "many_player")
def minority_game(players: int = 5) -> Game:
    """Each picks a side, and those on the side with fewer than half of the players get 1. Whatever most
    players expect turns out wrong."""

    def payoff(right: Grid, total: Grid) -> Any:
        return 2 * np.where(right, total, players - total) < players

    return _two_sided(players, ("left", "right"), False, payoff)


@register("common_payoff", "symmetric", "coordination", "many_player")
def dispersion(players: int = 3, actions: int = 3, table: bool | None = None) -> Game:
    """All earn the number of different actions chosen: identical learners must break their symmetry."""
    shape = equal_shape(players, actions, crowd=True)
    if not wants_table(table, shape):
        check_anonymous(players, actions)
        is_free = count_vectors(players - 1, actions).T == 0
        return AnonymousGame(players, actions - is_free.sum(axis=0) + is_free)
    grid = action_grid(shape)
    different = 1 + np.count_nonzero(np.diff(np.sort(grid, axis=0), axis=0), axis=0)
    return Game(np.broadcast_to(different, grid.shape))


@register("coordination", "symmetric", "potential", "many_player")
def minimum_effort(players: int = 3, actions: int = 4, cost: float = 0.5, table: bool | None = None) -> Game:
    """All earn the least effort and pay a `cost` for each unit of their own: every common effort is an
    equilibrium, and the best is the riskiest."""
    shape, cost = equal_shape(players, actions, crowd=True), check_number("cost", cost, 0)
    names = [range(1, actions + 1)] * players
    if not wants_table(table, shape):
        efforts = 1 + np.arange(actions)
        return ContestGame(np.zeros(players), -cost * efforts, efforts, lowest_wins=True, actions=names)
    effort = 1 + action_grid(shape)
    return Game(effort.min(axis=0) - cost * effort, actions=names)


@register("dilemma", "symmetric")
def travelers_dilemma(actions: int = 9, bonus: float = 2.0) -> Game:
    """Both get the lower claim, and its maker takes a `bonus` from the other. Claims start at 2, and
    undercutting leads all the way down."""
    claim = 2 + action_grid(equal_shape(2, actions))
    payoffs = claim.min(axis=0) + check_number("bonus", bonus, 0) * np.sign(claim[::-1] - claim)
    return Game(payoffs, actions=[range(2, actions + 2)] * 2)


def _two_sided(
    players: int, names: tuple[str, str], table: bool | None, payoff: Callable[[Grid, Grid], ArrayLike]
) -> Game:
    """The game that pays `payoff(own action, how many take action 1)`, the player included."""
    shape = equal_shape(players, 2, crowd=True)
    if wants_table(table, shape):
        own = action_grid(shape)
        return Game(payoff(own, own.sum(axis=0)), actions=[names] * players)
    check_anonymous(players, 2)
    own, others = action_grid((2, players))
    return AnonymousGame(players, payoff(own, own + others), actions=[names] * players)
