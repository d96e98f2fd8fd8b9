"""OpenSpiel's rock-paper-scissors bots, from the RoShamBo programming competitions, as agents."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from ce_envs.agents.protocol import Feedback, Seat
from ce_envs.agents.two_players import check_two_players, others_action
from ce_envs.arrays import Floats32
from ce_envs.errors import InputError, MissingExtraError, unknown

try:
    import pyspiel
except ModuleNotFoundError as error:
    raise MissingExtraError.of("OpenSpiel", "roshambo") from error

THROWS = 1000
"""The length of the match that the bots were written for. Some index arrays of just this size."""


class RoshamboBot:
    """One of `pyspiel.roshambo_bot_names()`. Actions 0, 1 and 2 are rock, paper and scissors.

    In a match of more than 1,000 rounds, it starts afresh after each 1,000.
    """

    def __init__(self, seat: Seat, bot: str = "iocainebot") -> None:
        self._seat = seat
        self.check_seat(seat)
        names = {name.lower(): name for name in pyspiel.roshambo_bot_names()}
        if str(bot).lower() not in names:
            raise InputError(f"roshambo: {unknown('bot', bot, names)}")
        self.name, self._rounds = names[bot.lower()], 0
        self._start()

    def _start(self) -> None:
        self._random = _CRandom((self._seat.seed + 0x9E3779B9 * (self._rounds // THROWS)) % 2**32)
        with self._random.in_use():
            self._bot = pyspiel.make_roshambo_bot(0, self.name, THROWS)
        self._state = _repeated_game().new_initial_state()
        self._choose()

    def _choose(self) -> None:
        with self._random.in_use():
            self._move: int = self._bot.step(self._state)

    def act(self, observation: Floats32) -> int:
        """The bot's throw."""
        return self._move

    def observe(self, feedback: Feedback) -> None:
        """Show the bot both throws, and let it choose its next."""
        throws = [feedback.action, others_action(feedback, self._seat)]
        self._state.apply_actions(throws)
        self._rounds += 1
        if self._rounds % THROWS:
            self._choose()
        else:
            self._start()

    def check_seat(self, seat: Seat) -> None:
        """Raise unless it is the bot's own seat, in a game of two players with three actions each."""
        check_two_players("roshambo", seat, self._seat, actions=3)

    def __getstate__(self) -> tuple[Any, ...]:
        return self._seat, self.name, self._rounds, self._state.history()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        # A bot cannot be copied, but the same seed and the same throws make it again.
        self._seat, self.name, self._rounds, throws = state
        self._start()
        for pair in zip(throws[::2], throws[1::2], strict=True):
            self._state.apply_actions(pair)
            self._choose()


@cache
def _repeated_game() -> Any:
    return pyspiel.create_repeated_game("matrix_rps", {"num_repetitions": THROWS})


class _CRandom:
    """A stream of its own for C's `random()`, from which the bots draw."""

    _lock = threading.Lock()
    _libc = ctypes.PyDLL(None)
    _libc.initstate.argtypes = ctypes.c_uint, ctypes.c_void_p, ctypes.c_size_t
    _libc.setstate.argtypes = (ctypes.c_void_p,)
    _libc.initstate.restype = _libc.setstate.restype = ctypes.c_void_p

    def __init__(self, seed: int) -> None:
        self._state = (ctypes.c_int32 * 32)()  # The size that `srandom` uses.
        with self._lock:
            self._libc.setstate(self._libc.initstate(seed, self._state, ctypes.sizeof(self._state)))

    @contextmanager
    def in_use(self) -> Iterator[None]:
        with self._lock:
            previous = self._libc.setstate(self._state)
            try:
                yield
            finally:
                self._libc.setstate(previous)
