"""Games in which the others matter only through the best of their actions, and how many take it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ce_envs.arrays import Floats
from ce_envs.errors import GameError
from ce_envs.games.checks import checked_flag, checked_rows
from ce_envs.games.compact.base import CompactGame
from ce_envs.games.limits import check_crowd, check_steps


class ContestGame(CompactGame):
    """Auctions, price wars and weakest links. The highest action is the best, unless `lowest_wins`.

    Let player i take action a, and let b be the best action of the others. It gets `own[a]`, and `common[k]`
    for the better k of a and b. If a wins, it also gets `values[i] + prizes[a] + runner_up[b]`, which is
    divided by the number of winners if there is a tie. A term that is not given is 0.
    """

    kind = "contest"
    values: Floats
    own: Floats
    common: Floats
    prizes: Floats
    runner_up: Floats
    lowest_wins: bool

    def __init__(
        self,
        values: ArrayLike,
        own: ArrayLike | None = None,
        common: ArrayLike | None = None,
        prizes: ArrayLike | None = None,
        runner_up: ArrayLike | None = None,
        lowest_wins: bool = False,
        **names: Any,
    ) -> None:
        self._keep(**checked_rows(values=values), lowest_wins=checked_flag("lowest_wins", lowest_wins))
        terms = {"own": own, "common": common, "prizes": prizes, "runner_up": runner_up}
        if not (given := {term: row for term, row in terms.items() if row is not None}):
            raise GameError(f"a contest needs at least one of {', '.join(terms)}")
        rows = checked_rows(**given)
        self._keep(**dict.fromkeys(terms, np.zeros_like(next(iter(rows.values())))) | rows)
        players, actions = len(self.values), len(self.own)
        if players < 2:
            raise GameError("a contest needs at least 2 players")
        check_crowd(players, actions)
        check_steps(3 * players**2 * actions * self.has_prizes)
        super().__init__((actions,) * players, **names)

    @property
    def has_prizes(self) -> bool:
        """Whether winning pays anything. If not, ties need not be counted."""
        return bool(self.values.any() or self.prizes.any() or self.runner_up.any())

    @property
    def is_anonymous(self) -> bool:
        """Whether all players have the same value."""
        return not np.ptp(self.values)

    def by_strength(self) -> dict[str, Floats]:
        """The four terms that depend on actions, from the worst action to the best."""
        step = -1 if self.lowest_wins else 1
        return {term: getattr(self, term)[::step].copy() for term in ("own", "common", "prizes", "runner_up")}

    def _arguments(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("values", *self.by_strength(), "lowest_wins")}

    def _data(self) -> tuple[NDArray[Any], ...]:
        return tuple(map(np.asarray, self._arguments().values()))

    def _bounds(self) -> Floats:
        own, common, prizes, runner_up = self.by_strength().values()

        def reached(extreme: np.ufunc) -> Floats:
            lost = own[:-1] + extreme.accumulate(common[:0:-1])[::-1]
            won = (own + common + prizes)[1:] + extreme.accumulate(runner_up[:-1])
            everybody = self.num_players
            tied = own + common + (prizes + runner_up) / everybody
            cases = [self.values / everybody + extreme.reduce(tied)]
            if len(own) > 1:  # Only an action that beats another can win alone, or beside one rival.
                paired = (own + common + (prizes + runner_up) / 2)[1:]
                cases += [self.values + extreme.reduce(won), self.values / 2 + extreme.reduce(paired)]
                cases += [np.full(everybody, extreme.reduce(lost))]
            return np.asarray(extreme.reduce(cases))

        return np.stack([reached(np.minimum), reached(np.maximum)], axis=1)
