"""The arrays that a round works on: parameters, state and outcome. A `Stage` is one step of a round."""

from typing import Any, NamedTuple

from ce_envs.compiled import Program, Struct, floats, floats32, inner, ints, part, size, small_size


class _Sized(Struct):
    lanes = size(constant_up_to=1)
    players = size()
    most_actions = size()


class Parameters(_Sized):
    """What stays the same throughout an episode.

    Attributes:
        action_counts: [seat].
        low: [seat, lane]: the player's least payoff.
        span: [seat, lane]: from there to its greatest.
        origin: [seat, lane]: what `excess` is measured from. That is `low`, unless the game's default scale
            is `"observed"`: its least payoff may then be so far off that it would swallow the digits.
        labels: [lane, seat, action]: what the other seats see that action as.
    """

    action_counts = ints("players")
    low = floats("players", "lanes")
    span = floats("players", "lanes")
    origin = floats("players", "lanes")
    labels = ints("lanes", "players", "most_actions")


class State(_Sized):
    """What carries over from one round to the next, apart from the agents' own state.

    Attributes:
        time: [1]: the one clock. It counts every round played, in all episodes.
        started: [lane]: the time at which the episode began.
        keys: [lane]: the episode's key, which fixes all of its random draws.
        strategies: [seat, action, lane]: what each seat has declared for the round.
        signals: [seat, lane]: what a correlation device recommends for the round.
    """

    time = ints(1)
    started = ints("lanes")
    keys = ints("lanes")
    strategies = floats("players", "most_actions", "lanes")
    signals = ints("players", "lanes")


class Outcome(_Sized):
    """What the last round came to. The lane comes first in all that Python hands out.

    Attributes:
        actions: [lane, seat].
        rewards: [lane, seat].
        payoffs: [lane, seat, action]: what each action would have earned, in the game's units.
        excess: [seat, action, lane]: the same above the `origin`, so that small differences survive.
        observations: [lane, seat, entry].
    """

    most_shown = size()
    most_entries = size()
    actions = ints("lanes", "players")
    rewards = floats("lanes", "players")
    payoffs = floats("lanes", "players", "most_shown")
    excess = floats("players", "most_actions", "lanes")
    observations = floats32("lanes", "players", "most_entries")


class Arrays(NamedTuple):
    """The three together."""

    parameters: Parameters
    state: State
    outcome: Outcome


class Stage(Program):
    """One step of a round, for all lanes."""

    parameters = part(Parameters)
    state = part(State)
    outcome = part(Outcome)

    def __init__(self, arrays: Arrays, **values: Any) -> None:
        super().__init__(parameters=arrays.parameters, state=arrays.state, outcome=arrays.outcome, **values)


class Unrolled(Stage):
    """A stage whose loops are worth compiling for each small game in which all have equally many actions."""

    lanes = size(constant_up_to=1)
    seats = size(constant_up_to=2)
    common_count = small_size()

    def __init__(self, arrays: Arrays, **values: Any) -> None:
        counts = arrays.parameters.action_counts.tolist()
        common_count = counts[0] if len(set(counts)) == 1 else 0
        super().__init__(
            arrays, lanes=arrays.state.lanes, seats=len(counts), common_count=common_count, **values
        )


@inner
def action_count(stage: Unrolled, seat: int) -> int:
    """How many actions a seat has, as a constant where possible."""
    return stage.common_count if stage.common_count else int(stage.parameters.action_counts[seat])


@inner
def round_of(state: State, lane: int) -> int:
    """The coming round of a lane's episode, counted from 0."""
    return int(state.time[0] - state.started[lane])


@inner
def action_seen(stage: Stage, viewer: int, player: int, lane: int) -> int:
    """A player's last action, by the label that the viewer knows it under."""
    action = stage.outcome.actions[lane, player]
    return int(action if player == viewer else stage.parameters.labels[lane, player, action])
