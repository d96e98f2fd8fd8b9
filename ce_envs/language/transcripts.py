"""Keeping every call to a model, so that none has to be paid for twice."""

import hashlib
import json
import re
from collections import defaultdict
from pathlib import Path

from ce_envs.agents.protocol import Seat
from ce_envs.errors import InputError

FORMAT = 1


class Transcript:
    """One model's calls from one seat of one match, as a file with a line of JSON for each.

    The seat's seed is part of the file's name. Matches with different seeds therefore share no reply, even
    to the same prompt, and stay independent samples.
    """

    def __init__(self, folder: Path, model: str, seat: Seat) -> None:
        digest = hashlib.sha256(
            json.dumps([model, seat.seed, seat.index, seat.feedback]).encode()
        ).hexdigest()
        # Not .jsonl, which `load_results` would take for results.
        self._path = folder / f"{re.sub(r'[^A-Za-z0-9]+', '_', model)[:60]}-{digest[:16]}.ndjson"
        self._model, self._replies = model, defaultdict[tuple[int, str], list[str]](list)
        folder.mkdir(parents=True, exist_ok=True)
        with self._path.open("a+b") as file:  # If it cannot be written, that shows before any call is made.
            file.seek(0)
            content = file.read()
            if content and not content.endswith(b"\n"):
                file.write(b"\n")
        for number, line in enumerate(content.splitlines(), 1):
            self._read(number, line)

    def _read(self, number: int, line: bytes) -> None:
        try:
            call = json.loads(line)
        except ValueError:
            return  # A crash has cut this line short, and its call will be made again.
        match call:
            case {"format": 1, "round": int(round), "prompt": str(prompt), "reply": str(reply)}:
                self._replies[round, prompt].append(reply)
            case _:
                raise InputError(f"{self._path}, line {number}: this is not a transcript of format {FORMAT}")

    def replies(self, round: int, prompt: str) -> list[str]:
        """What the model replied to this prompt in this round, when the match was played before."""
        return self._replies.get((round, prompt), [])

    def add(self, round: int, prompt: str, reminder: str, reply: str) -> None:
        """Keep a call. The model was sent the `prompt`, and after an unreadable reply the `reminder` too."""
        call = {"round": round, "prompt": prompt, "reminder": reminder, "reply": reply}
        with self._path.open("ab") as file:
            file.write(f"{json.dumps({'format': FORMAT, 'model': self._model, **call})}\n".encode())
