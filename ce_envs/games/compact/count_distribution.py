"""`CountDistribution`: correlated play in a crowd of like players."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ce_envs.arrays import Floats, Ints, as_distribution, as_floats
from ce_envs.errors import InputError
from ce_envs.games.compact.base import CompactGame
from ce_envs.games.compact.counts import count_vectors, profiles_of, rank_terms, ranks_of, vector_count
from ce_envs.games.limits import check_table, crowd_text


class CountDistribution:
    """A mediator draws how many players take each action, and deals those actions out in a random order.

    Attributes:
        counts: [vector, action]: how many players take each action.
        probabilities: [vector].
    """

    def __init__(self, counts: ArrayLike, probabilities: ArrayLike) -> None:
        given = as_floats("counts", counts)
        is_whole = (
            given.ndim == 2
            and given.size
            and ((given >= 0) & (given < 2**31)).all()
            and not (given % 1).any()
        )
        if not is_whole or np.ptp(given.sum(axis=1)) or not given.any():
            raise InputError(
                "counts must be rows of whole numbers, each with the number of players as its sum"
            )
        self.counts: Ints = given.astype(np.int64)
        self.probabilities = as_distribution("probabilities", probabilities, (len(given),))

    @classmethod
    def of_joint(cls, joint: ArrayLike) -> "CountDistribution":
        """How often each count vector occurs under a distribution with an axis for each player."""
        given = as_floats("joint", joint)
        if len(set(given.shape)) != 1:
            raise InputError(f"all players must have equally many actions, got the shape {given.shape}")
        masses = np.bincount(
            _ranks(given.shape).ravel(), as_distribution("joint", given, given.shape).ravel()
        )
        return cls(count_vectors(given.ndim, len(given))[masses > 0], masses[masses > 0])

    @property
    def num_actions(self) -> tuple[int, ...]:
        """Each player's number of actions."""
        return (self.counts.shape[1],) * int(self.counts[0].sum())

    def sample(self, rng: np.random.Generator) -> Ints:
        """An action for each player."""
        drawn = rng.choice(len(self.counts), p=self.probabilities)
        return rng.permutation(profiles_of(self.counts[[drawn]])[0])

    def to_joint(self) -> Floats:
        """The same distribution with one axis per player, if a table of that size is within the limits."""
        check_table(shape := self.num_actions)
        ranks = _ranks(shape)
        masses = np.bincount(ranks_of(self.counts), self.probabilities, vector_count(len(shape), shape[0]))
        return np.asarray((masses / np.bincount(ranks.ravel()))[ranks])

    def payoff_table(self, game: CompactGame) -> Floats:
        """[j, k]: a player's expected payoff from playing k when told j, times the chance of being told j."""
        if not game.is_anonymous or game.num_actions != self.num_actions:
            raise InputError(
                f"these counts need an anonymous game of {crowd_text(self.num_actions)}, got {game!r}"
            )
        table = np.zeros((self.counts.shape[1],) * 2)
        for told, unit in enumerate(np.eye(len(table), dtype=np.int64)):
            occurs = self.counts[:, told] > 0
            chances = self.probabilities[occurs] * self.counts[occurs, told] / game.num_players
            table[told] = game.payoffs_against_counts(self.counts[occurs] - unit) @ chances
        return table

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return self.to_joint()

    def __repr__(self) -> str:
        return (
            f"CountDistribution(counts={self.counts.tolist()}, probabilities={self.probabilities.tolist()})"
        )


def _ranks(shape: tuple[int, ...]) -> Ints:
    """For each action profile, the rank of its count vector."""
    terms, ranks = rank_terms(len(shape), shape[0]), np.zeros(shape, np.int64)
    for action in range(1, shape[0]):
        ranks += terms[action, sum(grid >= action for grid in np.indices(shape, sparse=True))]
    return ranks
