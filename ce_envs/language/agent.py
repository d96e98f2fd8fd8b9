"""`TextAgent`: a function from a prompt to a reply, as an agent."""

import json
import os
import textwrap
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ce_envs.agents.protocol import Feedback, Seat
from ce_envs.arrays import Floats, Floats32, as_floats
from ce_envs.errors import InputError, check_integer
from ce_envs.language.names import Names
from ce_envs.language.prompts import (
    TEMPLATE,
    PastRound,
    Prompt,
    Situation,
    Template,
    check_template,
    shown_names,
    write_prompt,
)
from ce_envs.language.replies import Unreadable, read_move
from ce_envs.language.transcripts import Transcript

_REMINDER = """

Your last reply could not be used, because {problem}. Reply with nothing but one of these names: {actions}. \
Or reply with nothing but a list of {count} probabilities."""


class TextAgent:
    """A factory of agents that put each round to a language model. It goes wherever an agent's name does.

    Args:
        ask: Takes the prompt, and returns the reply. A list of probabilities will do as a reply, too.
        history: How many past rounds a prompt shows; `None` for all.
        template: The prompt, with fields such as `{history}`; or a function from a `Situation` to the prompt.
        attempts: How often to ask in one round, before an unreadable reply is an error.
        model: A name for the model and its settings, for transcripts and the leaderboard.
        transcripts: A folder in which every call is kept. A match that is played again, with the same seed
            and `model`, takes its replies from there.
    """

    def __init__(
        self,
        ask: Callable[[Prompt], Any],
        *,
        history: int | None = 20,
        template: Template = TEMPLATE,
        attempts: int = 3,
        model: str | None = None,
        transcripts: str | os.PathLike[str] | None = None,
    ) -> None:
        if not callable(ask):
            raise InputError(f"TextAgent takes a function from a prompt to a reply, got {ask!r}")
        if (model, transcripts) != (None, None) and not (isinstance(model, str) and model.strip()):
            raise InputError(
                f"model must be a name, so that no transcript is taken for another model's; got {model!r}"
            )
        check_template(template)
        self.ask, self.template, self.attempts = ask, template, check_integer("attempts", attempts, 1)
        self.history = None if history is None else check_integer("history", history)
        self.transcripts = None if transcripts is None else Path(transcripts).expanduser().absolute()
        self.__name__ = model or "TextAgent"

    def __call__(self, seat: Seat) -> "_Player":
        """The agent for that seat."""
        return _Player(self, seat)


class _Player:
    def __init__(self, settings: TextAgent, seat: Seat) -> None:
        self._settings, self._seat, self._names = settings, seat, Names(shown_names(seat))
        self._history = deque[PastRound](maxlen=settings.history)
        self._round = 1
        self._recommendation: int | None = None
        folder = settings.transcripts
        self._transcript = None if folder is None else Transcript(folder, settings.__name__, seat)

    def act(self, observation: Floats32) -> int | Floats:
        settings, seat, transcript = self._settings, self._seat, self._transcript
        self._recommendation = seat.recommendation(observation) if seat.signal else None
        situation = Situation(seat, self._round, tuple(self._history), self._recommendation)
        prompt, reminder = write_prompt(settings.template, situation), ""
        # Kept replies use up no attempt, so a match that failed on them gets a new chance.
        kept = transcript.replies(self._round, prompt) if transcript else []
        for attempt in range(len(kept) + settings.attempts):
            reply = kept[attempt] if attempt < len(kept) else self._ask(prompt, reminder)
            try:
                return read_move(reply, self._names)
            except Unreadable as error:
                problem, actions = str(error), ", ".join(shown_names(seat))
                reminder = _REMINDER.format(problem=problem, actions=actions, count=seat.num_actions)
        raise InputError(
            f"{settings.__name__} gave no move in round {self._round}, after {settings.attempts} "
            f"attempt{'s' * (settings.attempts > 1)}. Its last reply could not be read, because {problem}: "
            f"{textwrap.shorten(reply[:1000], 200)!r}"
        )

    def _ask(self, prompt: str, reminder: str) -> str:
        sent = Prompt(prompt + reminder)
        sent.action_names = shown_names(self._seat)
        reply = _as_text(self._settings.ask(sent))
        if self._transcript:
            self._transcript.add(self._round, prompt, reminder, reply)
        return reply

    def observe(self, feedback: Feedback) -> None:
        self._history.append(PastRound(self._round, feedback, self._recommendation))
        self._round += 1

    def check_seat(self, seat: Seat) -> None:
        facts = "index", "feedback", "signal", "payoff_range", "action_names", "all_action_names"
        if changed := [name for name in facts if getattr(seat, name) != getattr(self._seat, name)]:
            raise InputError(
                f"this live agent played in a seat with another {changed[0]}: pass the TextAgent itself"
            )


def _as_text(reply: object) -> str:
    """Services give `None` for a reply that they withhold, which is as unreadable as an empty one."""
    if reply is None or isinstance(reply, str):
        return reply or ""
    if isinstance(reply, list | tuple | np.ndarray):
        return json.dumps(as_floats("a reply that is not text", reply).tolist())
    raise InputError(
        f"ask must return the reply's text or a list of probabilities, not a {type(reply).__name__}"
    )
