"""What each seat sees: one flat float32 vector in [0, 1].

In order: the last payoff vector (full feedback only); a frame for each of the last `history` rounds,
newest first; the recommendation (under a correlation device only). A frame is the seat's own action,
its reward and then, above bandit feedback, the others' actions in seat order. Padding stays 0.
In a game without a table, a number of `loads` stands in place of the others' actions.
"""

from collections.abc import Callable

from ce_envs.arrays import Floats32
from ce_envs.compiled import inner, ints, size, view
from ce_envs.engine.state import Stage, action_seen
from ce_envs.learners.rules.scaling import within_unit

BANDIT, ACTIONS, FULL = range(3)


def frame_size(sizes: tuple[int, ...], seat: int, level: int, loads: int | None = None) -> int:
    """How many entries one past round takes."""
    if level == BANDIT:
        return 1 + sizes[seat]
    return 1 + (sum(sizes) if loads is None else sizes[seat] + loads)


def observation_size(
    sizes: tuple[int, ...], seat: int, level: int, history: int, signal: bool, loads: int | None = None
) -> int:
    """How many entries an observation has; at least 1."""
    return max(1, sizes[seat] * ((level == FULL) + signal) + history * frame_size(sizes, seat, level, loads))


class Viewers(Stage):
    """The seats whose observations are kept.

    Attributes:
        seats: [viewer].
        levels: [viewer]: its feedback level.
        padding: [viewer]: the least number of entries that it is shown for a player's actions.
        mixed: [viewer]: whether it sees strategies, and not actions.
        frames: [viewer]: its `frame_size`.
        widths: [viewer]: its `observation_size`.
    """

    count = size()
    history = size()
    seats = ints("count")
    levels = ints("count")
    padding = ints("count")
    mixed = ints("count")
    frames = ints("count")
    widths = ints("count")


@inner
def _observation(stage: Viewers, viewer: int, lane: int) -> Floats32:
    outcome = stage.outcome
    start = (lane * outcome.players + stage.seats[viewer]) * outcome.most_entries
    seen: Floats32 = view(outcome.observations, start, (stage.widths[viewer],))
    return seen


class Observe(Viewers):
    """Moves the observations on by a round."""

    def run(self) -> None:
        """A frame ends with each other player's move."""
        for viewer in range(self.count):
            for b in range(self.outcome.lanes):
                rest, at = show_own_part(self, viewer, b, _share_of_range), 0
                for other in range(self.outcome.players if len(rest) else 0):
                    if other != self.seats[viewer]:
                        at = show_move(self, viewer, other, b, rest, at)


@inner
def _share_of_range(stage: Viewers, seat: int, lane: int, excess: float, origin: float) -> float:
    parameters = stage.parameters
    return within_unit(excess - (parameters.low[seat, lane] - origin), parameters.span[seat, lane])


@inner
def show_own_part(stage: Viewers, viewer: int, lane: int, scaled: Callable[..., float]) -> Floats32:
    """Write the payoff vector, push the frames back by one, and begin the newest with move and reward.

    `scaled(stage, seat, lane, excess, origin)` maps the payoff `origin + excess` to [0, 1].

    Returns:
        The rest of the newest frame, which is for what the others did.
    """
    outcome, seat, frame = stage.outcome, stage.seats[viewer], stage.frames[viewer]
    n, seen, first_frame = stage.parameters.action_counts[seat], _observation(stage, viewer, lane), 0
    if stage.levels[viewer] == FULL:
        origin, first_frame = stage.parameters.origin[seat, lane], max(n, stage.padding[viewer])
        for k in range(n):
            seen[k] = scaled(stage, seat, lane, outcome.excess[seat, k, lane], origin)
    at = frame
    if stage.history:
        older = (stage.history - 1) * frame
        frames = view(seen, first_frame, (older + frame,))
        for back in range(older):
            frames[older + frame - 1 - back] = frames[older - 1 - back]
        at = show_move(stage, viewer, seat, lane, frames, 0) + 1
        frames[at - 1] = scaled(stage, seat, lane, outcome.rewards[lane, seat], 0.0)
    rest: Floats32 = view(seen, first_frame + at, (frame - at,))
    return rest


@inner
def show_move(stage: Viewers, viewer: int, player: int, lane: int, frame: Floats32, at: int) -> int:
    """Write a player's move at that place, and return the place after it."""
    n = stage.parameters.action_counts[player]
    entries = view(frame, at, (n,))
    if stage.mixed[viewer]:
        for k in range(n):
            entries[k] = stage.state.strategies[player, k, lane]
    else:
        action = action_seen(stage, stage.seats[viewer], player, lane)
        for k in range(n):
            entries[k] = k == action
    return int(at + max(n, stage.padding[viewer]))


class ShowSignals(Viewers):
    """Puts the coming round's recommendations at the end of the observations."""

    def run(self) -> None:
        """Each seat sees only its own."""
        for viewer in range(self.count):
            seat = self.seats[viewer]
            n = max(self.parameters.action_counts[seat], self.padding[viewer])
            for b in range(self.outcome.lanes):
                entries = view(_observation(self, viewer, b), self.widths[viewer] - n, (n,))
                for k in range(n):
                    entries[k] = k == self.state.signals[seat, b]
