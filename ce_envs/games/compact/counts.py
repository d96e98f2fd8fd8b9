"""Count vectors, which say how many players take each action, and the order in which tables list them.

Let s_j be the number of players on action j or a later one. Vectors are sorted by (s_1, s_2, ...). So the
count of action 0 plays no part in a vector's *rank*, and the vectors of fewer players are a prefix of those
of more: adding a player on action 0 keeps the rank.
"""

import math

import numpy as np

from ce_envs.arrays import Ints


def vector_count(players: int, actions: int) -> int:
    """How many count vectors there are."""
    return math.comb(players + actions - 1, actions - 1)


def count_vectors(players: int, actions: int) -> Ints:
    """[rank, action]: every count vector."""
    tails, parents = [np.array([players])], []
    for _ in range(actions - 1):
        choices = tails[-1] + 1
        parents.append(np.repeat(np.arange(len(choices)), choices))
        tails.append(np.arange(len(parents[-1])) - (np.cumsum(choices) - choices)[parents[-1]])
    counts = np.empty((len(tails[-1]), actions), np.int64)
    counts[:, -1], rows = tails[-1], np.arange(len(counts))
    for action in range(actions - 2, -1, -1):
        later, rows = tails[action + 1][rows], parents[action][rows]
        counts[:, action] = tails[action][rows] - later
    return counts


def rank_terms(players: int, actions: int) -> Ints:
    """[j, s]: what s players on action j or later add to a rank, for s up to `players`. Row 0 is zero."""
    terms = np.zeros((actions, players + 1), np.int64)
    row = np.arange(players + 1)
    for action in range(actions - 1, 0, -1):
        terms[action], row = row, np.cumsum(row)
    return terms


def ranks_of(counts: Ints) -> Ints:
    """The rank of each of these count vectors."""
    return np.asarray(_terms_of(counts, 0).sum(axis=1))


def ranks_with_one_more(counts: Ints) -> Ints:
    """[vector, action]: the rank of each of these count vectors after a player on that action has joined."""
    terms = _terms_of(counts, 0)
    return np.asarray(terms.sum(axis=1, keepdims=True) + (_terms_of(counts, 1) - terms).cumsum(axis=1))


def _terms_of(counts: Ints, added: int) -> Ints:
    tails = counts[:, ::-1].cumsum(axis=1)[:, ::-1] + added
    terms = rank_terms(int(tails.max(initial=0)), counts.shape[1])
    return np.asarray(terms[np.arange(len(terms)), tails])


def profiles_of(counts: Ints) -> Ints:
    """[vector, seat]: for each count vector, the action profile that is in rising order."""
    actions = np.tile(np.arange(counts.shape[1]), len(counts))
    return np.repeat(actions, counts.ravel()).reshape(len(counts), -1)
