"""For every player at once, the expectation of a function of the *other* players' counts.

Averaging one player out of a table over count vectors leaves a table for one player fewer. Each half of the
players gets the table with the other half averaged out, and so on down to single players. Nothing is divided
or subtracted, so nothing cancels, and all tables in hand are together twice the size of the first.
"""

import numpy as np

from ce_envs.arrays import Floats
from ce_envs.compiled import Program, floats, fma, greater, inner, ints, size, view
from ce_envs.compiled.columns import copy
from ce_envs.games.compact.counts import count_vectors, ranks_with_one_more, vector_count

_DEPTH = 64
_LIFT = 1e-180
"""Values are raised by this share of the largest, so that zeros cannot decay into slow subnormal numbers."""


class LeaveOneOut(Program):
    """Its caller fills `chances` and the start of `values`, calls it, and reads `results`.

    Attributes:
        present: [1]: how many players there are. The caller may lower it from `most_players`, down to 1.
        chances: [player, action].
        values: By rank, for each count vector of all players but one. It is overwritten.
        results: [player]: the expected value under the others' chances.
        sizes: [n]: how many count vectors n players have.
        runs: [run, action]: where a stretch of ranks begins, after a player on that action has joined.
            Within a stretch, neighbouring ranks stay neighbours.
        pending: [depth, (first player, end, place in `values`)]: the groups that are still to be split.
    """

    actions = size(constant_up_to=2)
    most_players = size()
    run_count = size()
    room = size()
    present = ints(1)
    chances = floats("most_players", "actions")
    values = floats("room")
    results = floats("most_players")
    sizes = ints("most_players")
    runs = ints("run_count", "actions")
    pending = ints(_DEPTH, 3)

    def __init__(self, players: int, actions: int) -> None:
        sizes = np.array([vector_count(others, actions) for others in range(players)])
        counts = count_vectors(players - 1, actions)
        runs = ranks_with_one_more(counts[counts[:, -1] == 0] if actions > 1 else counts)
        runs = np.vstack([runs, np.full(actions, sizes[-1])])
        super().__init__(
            actions=actions,
            most_players=players,
            run_count=len(runs),
            room=2 * sizes[-1] + _DEPTH,
            present=np.array([players]),
            sizes=sizes,
            runs=runs,
        )

    def run(self) -> None:
        """Split groups in two until each is one player."""
        pending, lift = self.pending, _lift(view(self.values, 0, (self.sizes[self.present[0] - 1],)))
        pending[0, 0], pending[0, 1], pending[0, 2], depth = 0, self.present[0], 0, 0
        while depth >= 0:
            first, end, place = pending[depth, 0], pending[depth, 1], pending[depth, 2]
            if end - first == 1:
                result = self.values[place] - lift
                self.results[first] = result if abs(result) > lift else 0.0
                depth -= 1
                continue
            middle, length = (first + end) // 2, self.sizes[end - first - 1]
            later, earlier = view(self.values, place, (length,)), view(self.values, place + length, (length,))
            copy(later, earlier)
            for done in range(middle - first):
                _average_out(self, later, first + done, self.sizes[end - first - 2 - done])
            for done in range(end - middle):
                _average_out(self, earlier, middle + done, self.sizes[end - first - 2 - done])
            pending[depth, 0] = middle
            depth += 1
            pending[depth, 0], pending[depth, 1], pending[depth, 2] = first, middle, place + length


@inner
def _lift(values: Floats) -> float:
    largest = 0.0
    for k in range(len(values)):
        largest = greater(largest, abs(values[k]))
    for k in range(len(values)):
        values[k] += _LIFT * largest
    return _LIFT * largest


@inner
def _average_out(work: LeaveOneOut, table: Floats, player: int, length: int) -> None:
    """table[c] = sum over a of chances[player, a] * table[c and a player on a], for the first ranks."""
    if work.actions == 1:
        return
    first_chance, second_chance = work.chances[player, 0], work.chances[player, 1]
    if work.actions == 2:
        for k in range(length):
            table[k] = fma(second_chance, table[k + 1], first_chance * table[k])
        return
    run = 0
    while work.runs[run, 0] < length:
        count = work.runs[run + 1, 0] - work.runs[run, 0]
        target = view(table, work.runs[run, 0], (count,))
        for k in range(count):
            target[k] *= first_chance
        for action in range(1, work.actions):
            source, chance = view(table, work.runs[run, action], (count,)), work.chances[player, action]
            for k in range(count):
                target[k] = fma(chance, source[k], target[k])
        run += 1
