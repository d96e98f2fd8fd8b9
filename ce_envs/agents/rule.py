"""Rules that know their seat, and the one class that makes any rule a two-method agent."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ce_envs.agents.protocol import Feedback, Seat, require_feedback
from ce_envs.arrays import Floats, Floats32, Ints, as_floats
from ce_envs.compiled import call, floats, greater, part, size, view
from ce_envs.compiled.columns import copy
from ce_envs.errors import InputError, check_choice, check_integer
from ce_envs.learners.base import SCALES, show_payoffs
from ce_envs.learners.rules.base import Rule
from ce_envs.learners.rules.scaling import Spread, fading, rounding_error

SeatOf: TypeAlias = Callable[[int], Seat]


def scale_for(seat: Seat, scale: str | None) -> str:
    """An agent's option `scale`, which by default is its game's."""
    scale = seat.default_scale if scale is None else scale
    check_choice("scale", scale, SCALES)
    return scale


class SeatRule(Rule):
    """A rule that is made for a seat, and may read the actions that were drawn.

    One instance serves as the pattern for many lanes and episodes. So its constructor must not use the
    seat's `seed` or `payoff_range`: those belong in `start`. Like seats of a crowd share a pattern too, so it
    may use the seat's `index` only if it reads the others' actions.

    Attributes:
        action: [lane]: its own action.
        reward: [lane]: what that earned, scaled to [0, 1] but for noise.
        actions: [player, lane]: everyone's action, if it needs `"actions"` feedback. A rule that watches
            only some `players` has rows for just those, from seat `first_watched` on.
    """

    needs = "bandit"
    reads_draws = True
    """Whether `run` reads `action`, `reward` or `actions`. If no one does, no actions are drawn."""
    any_range = False
    """Whether it still plays rightly on gains outside [0, 1]."""
    scale = "range"
    """With `"observed"`, its agent puts an `ObservedFeedback` in front of it."""

    players = size()
    first_watched = size()
    action = floats("lanes")
    reward = floats("lanes")
    actions = floats("players", "lanes")

    def __init__(
        self, seat: Seat, players: int | None = None, first_watched: int = 0, **sizes_and_parts: Any
    ) -> None:
        if players is None:
            players = seat.num_players if self.needs == "actions" else 0
        super().__init__(seat.num_actions, players=players, first_watched=first_watched, **sizes_and_parts)


class ObservedFeedback(SeatRule):
    """Scales what its `learner` is shown by what has been seen so far, instead of by the player's range.

    A payoff vector goes through a `Spread`. A reward is placed between the least and the greatest so far.
    Those two close in on the rewards of late, because a few early outliers would otherwise shrink all
    later differences, which are hard enough to learn from rewards alone.
    """

    in_game_units = True

    learner = part(SeatRule)
    spread = part(Spread)
    passes_gains = size()
    rounds = floats("lanes")
    least = floats("lanes")
    greatest = floats("lanes")

    def __init__(self, seat: Seat, learner: SeatRule) -> None:
        self.needs, self.gives_actions = learner.needs, learner.gives_actions
        spread, full = Spread(count=seat.num_actions), learner.needs == "full"
        super().__init__(
            seat, learner.players, learner.first_watched, learner=learner, spread=spread, passes_gains=full
        )

    def start(self, lanes: Ints, seat_of: SeatOf) -> None:
        """Start the parts."""
        self.spread.fit(lanes, seat_of)
        self.learner.start(lanes, seat_of)
        self.strategy[:, lanes] = self.learner.strategy[:, lanes]

    def run(self) -> None:
        """Until two rewards have differed, each counts as middling."""
        learner = self.learner
        if self.passes_gains:
            copy(self.gains, self.spread.values)
            call(self.spread)
            copy(self.spread.values, learner.gains)
        for b in range(self.lanes):
            self.rounds[b] += 1
            reward, kept = self.reward[b], fading(self.rounds[b])
            least = self.least[b] = reward - kept * greater(reward - self.least[b], 0.0)
            greatest = self.greatest[b] = reward + kept * greater(self.greatest[b] - reward, 0.0)
            differ = greatest - least > rounding_error(least, greatest, self.spread.cancelled[b])
            learner.reward[b] = (reward - least) / (greatest - least) if differ else 0.5
        copy(self.action, learner.action)
        copy(self.actions, learner.actions)
        call(learner)
        copy(view(learner.strategy, 0, (self.num_actions, self.lanes)), self.strategy)


class SignalRule(SeatRule):
    """A rule that has a strategy ready for each recommendation of a correlation device.

    Attributes:
        responses: [recommendation, action, lane]: what it plays, in place of `strategy`.
        recommendation: [lane]: what it was told in the round just played.
    """

    responses = floats("num_actions", "num_actions", "lanes")
    recommendation = floats("lanes")


class RuleAgent:
    """A single lane of a rule, as an agent. The engine runs the rule itself, and skips these methods."""

    def __init__(self, rule: SeatRule, seat: Seat) -> None:
        self.rule: Any = ObservedFeedback(seat, rule) if rule.scale == "observed" else rule
        self.seat = seat
        self.rule.start(np.zeros(1, np.int64), lambda lane: seat)

    def act(self, observation: Floats32) -> int | Floats:
        """The rule's strategy, or its action if it gives those."""
        rule = self.rule
        if isinstance(rule, SignalRule):
            rule.recommendation[0] = told = self.seat.recommendation(observation)
            strategy = rule.responses[told].flatten()
        else:
            strategy = rule.strategy.flatten()
        return int(strategy.argmax()) if rule.gives_actions else strategy

    def observe(self, feedback: Feedback) -> None:
        """Put the feedback where the rule reads it, and run the rule."""
        rule, seat = self.rule, self.seat
        require_feedback("this agent", rule.needs, feedback.level)
        if rule.needs == "full" and rule.any_range and not rule.in_game_units:
            rule.gains[:, 0] = seat.scale(as_floats("payoffs", feedback.payoffs, (seat.num_actions,)))
        elif rule.needs == "full":
            show_payoffs(rule, feedback.payoffs, seat.payoff_range)
        if rule.reads_draws:
            rule.action[0] = check_integer("action", feedback.action, 0, seat.num_actions - 1)
            rule.reward[0] = feedback.reward if rule.in_game_units else seat.scale(feedback.reward)
        if rule.players:
            if feedback.actions is None:
                raise InputError("this agent needs the others' actions, which 'actions' feedback gives")
            watched = slice(rule.first_watched, rule.first_watched + rule.players)
            played = zip(feedback.actions[watched], action_counts(seat)[watched], strict=True)
            rule.actions[:, 0] = [check_integer("action", action, 0, n - 1) for action, n in played]
        rule.execute()

    def check_seat(self, seat: Seat) -> None:
        """Raise unless what it has learned in its own seat means the same in this one."""
        own, rule = self.seat, self.rule
        seat.require(rule.needs, f"the agent in seat {seat.index}")
        seat.require_actions(own.num_actions)
        if isinstance(rule, SignalRule):
            seat.require_signal()
        if rule.players and (seat.index, seat.action_counts) != (own.index, own.action_counts):
            raise InputError(
                f"this live agent reads the others' actions from seat {own.index} of a game with "
                f"{own.action_counts} actions, so it cannot take seat {seat.index} of one with "
                f"{seat.action_counts}: give it its own seat, or make a new one from its name"
            )


def action_counts(seat: Seat) -> tuple[int, ...]:
    """Every player's number of actions, for a rule that reads the others' actions."""
    if seat.action_counts is None:
        raise InputError("this agent needs 'actions' feedback, and a seat that has its action_counts")
    return seat.action_counts
