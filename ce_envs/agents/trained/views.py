"""`View`: what the entries of one seat's observation mean."""

from typing import NamedTuple

import numpy as np
from gymnasium.spaces import flatdim

from ce_envs.agents.protocol import ObservationLayout, Seat
from ce_envs.arrays import Floats32

_ROUNDING = 1e-4


class Entry(NamedTuple):
    """What one entry of an observation shows."""

    part: str
    """`"payoffs"`, `"move"`, `"reward"`, `"load"` or `"signal"`."""
    age: int = 0
    """In a frame, how many rounds ago it was, from 1."""
    player: int = 0
    """Whose move it is: 0 for the seat's own, and then the others in seat order. Or which load it is."""
    action: int = 0


class View(NamedTuple):
    """A layout as its own seat sees it."""

    actions: int
    """How many actions the seat has."""
    others: tuple[int, ...]
    """How many each other player has, in seat order; empty if their actions are not shown."""
    feedback: str
    """The feedback level."""
    history: int
    """How many frames there are: one for each past round."""
    signal: bool
    """Whether a recommendation comes last."""
    loads: int = 0
    """In a game without a table, how many loads are shown in place of the others' actions."""
    neighbour_actions: int = 0
    """If those are its neighbours' moves, how many entries each of them takes."""

    @classmethod
    def of_layout(cls, layout: ObservationLayout, index: int, actions: int) -> "View":
        """The view from seat `index`, which has that many actions."""
        others = _without(layout.action_counts or (), index)
        view = cls(actions, others, layout.feedback, layout.history, layout.signal)
        return view._with_loads_of(layout).at(layout.feedback)

    @classmethod
    def of_seat(cls, seat: Seat) -> "View":
        """The view that an agent in this seat is given."""
        others = _without(seat.action_counts or (), seat.index)
        view = cls(seat.num_actions, others, seat.feedback, 1, seat.signal)
        view = view._with_loads_of(ObservationLayout.of(seat.observation_space)).at(seat.feedback)
        history = (flatdim(seat.observation_space) - view._outside_frames) // view._frame_width
        return view._replace(history=history).at(seat.feedback)

    def _with_loads_of(self, layout: ObservationLayout | None) -> "View":
        """In a game without a table, loads take the place of the others' actions."""
        if layout is None or layout.loads is None:
            return self
        neighbour_actions = max(layout.action_counts or [0]) if layout.neighbours else 0
        return self._replace(others=(), loads=layout.loads, neighbour_actions=neighbour_actions)

    def at(self, feedback: str) -> "View":
        """The same seat's view at this feedback level, which is no higher than its own."""
        shows_others = feedback != "bandit" and self.history > 0
        view = self._replace(feedback=feedback)
        return view if shows_others else view._replace(others=(), loads=0, neighbour_actions=0)

    @property
    def _payoff_entries(self) -> int:
        return self.actions if self.feedback == "full" else 0

    @property
    def _outside_frames(self) -> int:
        return self._payoff_entries + self.actions * self.signal

    @property
    def _frame_width(self) -> int:
        return self.actions + 1 + sum(self.others) + self.loads

    @property
    def _load_width(self) -> int:
        return self.neighbour_actions or 1

    @property
    def width(self) -> int:
        """How many entries an observation has."""
        return max(1, self._outside_frames + self.history * self._frame_width)

    def entries(self) -> list[Entry]:
        """What each entry of an observation shows, in order."""
        entries = [Entry("payoffs", action=action) for action in range(self._payoff_entries)]
        for age in range(1, self.history + 1):
            for player, count in enumerate([self.actions, *self.others]):
                entries += [Entry("move", age, player, action) for action in range(count)]
                entries += [Entry("reward", age)] * (player == 0)
            entries += [Entry("load", age, *divmod(place, self._load_width)) for place in range(self.loads)]
        return entries + [Entry("signal", action=action) for action in range(self.actions * self.signal)]

    def can_be_made_from(self, offered: "View", padded: bool) -> bool:
        """Whether a match's observations of the `offered` view, at the same level, hold all that this shows.

        One frame is enough for any history, as the older ones can be remembered. With padding, the match may
        have fewer actions and fewer players. It may always have fewer loads or neighbours.
        """
        if (self.signal and not offered.signal) or (self.history and not offered.history):
            return False
        if self.history and not self._has_room_for_loads(offered):
            return False
        own, given = (
            (self.actions, *self.others),
            (offered.actions, *(offered.others if self.history else ())),
        )
        if len(given) > len(own) or (len(given) < len(own) and not padded):
            return False
        return all(
            room >= count if padded else room == count for room, count in zip(own, given, strict=False)
        )

    def _has_room_for_loads(self, offered: "View") -> bool:
        kinds = {(view.loads > 0, view.neighbour_actions > 0) for view in (self, offered)}
        return (
            len(kinds) == 1
            and offered._load_width <= self._load_width
            and offered.loads // offered._load_width <= self.loads // self._load_width
        )

    def last_round(self, observation: Floats32) -> tuple[Floats32, float, list[Floats32]]:
        """The newest frame: the seat's own move, its scaled reward, and the others' moves."""
        frame = observation[self._payoff_entries :][: self._frame_width]
        own, reward, *others, _ = np.split(frame, np.cumsum([self.actions, 1, *self.others]))
        return own, reward.item(), others

    def could_show(self, observation: Floats32, padded: bool = False) -> bool:
        """Whether this could be an observation of this view, as it left the environment."""
        if observation.shape != (self.width,) or observation.min() < 0 or observation.max() > 1:
            return False
        totals = []
        if self.history:
            own, reward, others = self.last_round(observation)
            moves = [own, *(move for move in others if move.any() or not padded)]
            if reward or any(move.any() for move in moves):  # Before the first round, all are zero.
                totals += [move.sum() for move in moves]
        if self.signal:
            totals.append(observation[-self.actions :].sum())
        return all(abs(total - 1) < _ROUNDING for total in totals)

    def __str__(self) -> str:
        others = f" against {' and '.join(map(str, self.others))}" if self.others else ""
        others += f" and {self.loads} loads" if self.loads else ""
        signal = " and a signal" if self.signal else ""
        return f"{self.actions} actions{others}, {self.feedback!r} feedback, history={self.history}{signal}"


def _without(counts: tuple[int, ...], index: int) -> tuple[int, ...]:
    return (*counts[:index], *counts[index + 1 :])
