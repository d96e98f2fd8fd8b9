"""From what a seat has been told to a prompt. Nothing here has the game, so nothing can reveal it."""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from ce_envs.agents.protocol import Feedback, Seat
from ce_envs.errors import InputError, check_choice
from ce_envs.text import printable

TEMPLATE = """\
You are player {player} of {players} in a repeated game. In each round, all players act at once.
Your actions are: {actions}.
A round pays you between {least} and {most}. Earn as much as you can over {rounds} rounds.

{history}

This is round {round}.{recommendation}
End your reply with "Answer:" and then either the name of one action, or a list in square brackets \
with a probability for each action, in the order above."""

FIELDS = ("player", "players", "actions", "least", "most", "rounds", "round", "history", "recommendation")
_FIELD = re.compile(r"\{(\w+)\}")


class Prompt(str):
    """The text that `ask` gets. It also has the `action_names`, for a model that scores each of them."""

    action_names: tuple[str, ...]


class PastRound(NamedTuple):
    """A round, counted from 1; what the agent was told after it; and any action recommended for it."""

    round: int
    feedback: Feedback
    recommendation: int | None


class Situation(NamedTuple):
    """All that a prompt can be made of."""

    seat: Seat
    round: int
    """The coming round, counted from 1."""
    history: Sequence[PastRound]
    """The rounds that the agent remembers, oldest first."""
    recommendation: int | None
    """The action that a correlation device recommends, if there is one."""


Template: TypeAlias = str | Callable[[Situation], str]


def check_template(template: object) -> None:
    """Raise unless this is a function, or text whose fields all exist."""
    if isinstance(template, str):
        for field in _FIELD.findall(template):
            check_choice("template field", field, FIELDS)
    elif not callable(template):
        raise InputError(f"a template is text or a function of a Situation, got {template!r}")


def write_prompt(template: Template, situation: Situation) -> str:
    """Fill in the template. Braces around anything but a word, as in JSON, stay as they are."""
    if not isinstance(template, str):
        if not isinstance(prompt := template(situation), str):
            raise InputError(f"the template must return text, got {prompt!r}")
        return prompt
    seat, round, history, recommended = situation
    names = shown_names(seat)
    fields = {
        "player": seat.index + 1,
        "players": seat.num_players,
        "actions": ", ".join(names),
        "least": _payoff(seat, seat.payoff_range[0]),
        "most": _payoff(seat, seat.payoff_range[1]),
        "rounds": seat.rounds,
        "round": round,
        "history": "\n".join(_describe(seat, names, past) for past in history)
        or "There is no history to show.",
        "recommendation": "" if recommended is None else f" You are advised to play {names[recommended]}.",
    }
    return _FIELD.sub(lambda field: str(fields[field[1]]), template)


def shown_names(seat: Seat) -> tuple[str, ...]:
    """The seat's action names, with no line breaks or other control characters in them."""
    return tuple(map(printable, seat.action_names))


def _describe(seat: Seat, names: Sequence[str], past: PastRound) -> str:
    told = past.feedback
    advice = "" if past.recommendation is None else f"advised to play {names[past.recommendation]}, "
    line = (
        f"Round {past.round}: {advice}you played {names[told.action]} and got {_payoff(seat, told.reward)}."
    )
    if told.actions is not None and seat.all_action_names is not None:
        for player, action in enumerate(told.actions):
            if player != seat.index:
                line += f" Player {player + 1} played {printable(seat.all_action_names[player][action])}."
    if told.payoffs is not None:
        worth = (f"{name} = {_payoff(seat, value)}" for name, value in zip(names, told.payoffs, strict=True))
        line += f" Expected payoffs were: {', '.join(worth)}."
    return line


def _payoff(seat: Seat, value: float) -> str:
    """At least three digits, and enough to show a thousandth of the range and every whole unit."""
    low, high = seat.payoff_range
    step = min(1.0, (high - low) / 1000) or 1.0
    digits = math.ceil(math.log10(abs(value)) - math.log10(step) + 1e-9) if value else 0
    return f"{value + 0.0:.{min(max(digits, 3), 15)}g}"
