"""`RandomGames`: a distribution over games, from which an environment draws one for each episode."""

import bisect
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ce_envs.arrays import as_distribution
from ce_envs.errors import InputError, check_integer
from ce_envs.games.catalogue.registry import game_info, list_games, seeded_games
from ce_envs.games.changing import Playable, PlayableLike, as_playable, as_playables
from ce_envs.games.specs import parse_spec

_GOLDEN_RATIO = 0x9E3779B97F4A7C15
"""As a fraction of 2**64. Its multiples spread evenly, even those by consecutive seeds."""


def is_catalogue_name(game: object) -> bool:
    """Whether this names a game of the catalogue, with or without parameters."""
    return isinstance(game, str) and game.partition(":")[0].strip() in list_games()


class Family:
    """The games that one name stands for.

    A random family of the catalogue, named without a `seed`, has a game for each seed. Anything else is
    one game, whatever the seed.
    """

    def __init__(self, game: PlayableLike) -> None:
        self._given = game
        self._build: Callable[[Sequence[int]], Sequence[Playable]] | None = None
        if isinstance(game, str) and is_catalogue_name(game):
            name, given = parse_spec(game)
            if "seed" in game_info(name).parameters and "seed" not in given:
                self._build = seeded_games(name, given)

    @cached_property
    def example(self) -> Playable:
        """The game for seed 0. All the others have its shape and its names of actions."""
        return as_playable(self._given)

    def draw(self, seed: int) -> Playable:
        """The game for that seed."""
        return self.draw_all([seed])[0]

    def draw_all(self, seeds: Sequence[int]) -> Sequence[Playable]:
        """The game for each of those seeds."""
        return [self.example] * len(seeds) if self._build is None else self._build(seeds)


def draw_from_each(families: Sequence[Family], seeds: Sequence[int]) -> list[Playable]:
    """Each family's game for the seed beside it. A family that comes up again draws its games together."""
    own_seeds = defaultdict(list)
    for family, seed in zip(families, seeds, strict=True):
        own_seeds[family].append(seed)
    drawn = {family: iter(family.draw_all(own)) for family, own in own_seeds.items()}
    return [next(drawn[family]) for family in families]


class RandomGames:
    """Gives each episode of each copy of an environment a new game.

    Args:
        games: A list to choose from, or a function from a `numpy.random.Generator` to a game. A random
            family in the list, such as `"random:actions=3"`, is drawn anew each time, unless it names a
            `seed`.
        weights: The probability of each entry of the list. By default they are equal.

    Attributes:
        examples: A game of each entry of the list, or one game of the function's.
    """

    def __init__(
        self,
        games: Sequence[PlayableLike] | PlayableLike | Callable[[np.random.Generator], PlayableLike],
        weights: ArrayLike | None = None,
    ) -> None:
        self.function: Any = games if callable(games) else None
        if self.function is not None:
            if weights is not None:
                raise InputError("weights are for a list of games: a function makes its own choices")
            self.examples = [self.draw(0)]
            return
        self._families = list(map(Family, _entries(games)))
        self.examples = [family.example for family in self._families]
        count = len(self._families)
        shares = (
            np.full(count, 1 / count) if weights is None else as_distribution("weights", weights, (count,))
        )
        self._thresholds = (shares.cumsum() / shares.cumsum()[-1]).tolist()

    def draw(self, seed: int) -> Playable:
        """The game for a seed. The name of a game from a random family has that seed in it."""
        return self.draw_all([seed])[0]

    def draw_all(self, seeds: Sequence[int]) -> list[Playable]:
        """The game for each of those seeds, sooner than by a loop over `draw`."""
        seeds = [check_integer("seed", seed) for seed in seeds]
        if self.function is not None:
            return [as_playable(self.function(np.random.default_rng(seed))) for seed in seeds]
        lucks = [(seed * _GOLDEN_RATIO % 2**64 >> 11) / 2**53 for seed in seeds]
        chosen = [self._families[bisect.bisect(self._thresholds, luck)] for luck in lucks]
        return draw_from_each(chosen, seeds)


def _entries(games: Any) -> list[Any]:
    """Names stay names, so that families can be told from games."""
    if isinstance(games, list | tuple) and not games:
        raise InputError("RandomGames needs at least one game")
    if isinstance(games, list | tuple) and any(isinstance(game, str) for game in games):
        return list(games)
    return [games] if isinstance(games, str) else as_playables(games, None)
