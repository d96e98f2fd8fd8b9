"""`Episodes`: an engine with a time limit, seeds and opponents. Every environment is a thin view of one."""

import difflib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ce_envs.arrays import Bools, Floats32, Ints
from ce_envs.engine.dealer import Dealer, GamesLike, Opponents, as_games, examples, padded_shape
from ce_envs.engine.engine import Engine
from ce_envs.engine.options import Options
from ce_envs.engine.outcome_table import OutcomeTable
from ce_envs.engine.round import REFUSED
from ce_envs.engine.seeding import Seeding, Seeds
from ce_envs.engine.tasks import Tasks
from ce_envs.errors import InputError, check_choice, check_integer
from ce_envs.games.changing import FOREVER
from ce_envs.metrics.report import Report
from ce_envs.metrics.sums import MEASURES

MAX_COPIES = 1_000_000
NOT_RUNNING = "{} cannot step, because no episode is running: call reset()"

_RESET_OPTIONS = ("game", "opponents", "reset_mask")
_CHANCE_OPTIONS = ("signal", "noise", "continuation", "coin_rewards")
_OPTIONS = ("action_mode", "reward", "history", "pad_to", *_CHANCE_OPTIONS, "opponent_episodes")
_FIXED_OPTIONS = (*_OPTIONS, "max_cycles", "seat", "feedback", "render_mode", "seed")


class Episodes:
    """Copies of a game in which the caller plays `seat`, or with `seat=None` every seat.

    Args:
        options: Those of `Options`, from `action_mode` to `reward`; and `opponent_episodes`, the number of
            episodes for which opponents keep what they have learned.

    Attributes:
        next_end: The engine's time at which the first of the running episodes ends.
        last_reports: For each copy, the report on its last episode that ended, or that a reset cut short.
    """

    def __init__(
        self,
        games: GamesLike,
        copies: int,
        max_cycles: int,
        feedback: str | Sequence[str],
        seat: int | None = None,
        opponents: Opponents = (),
        **options: Any,
    ) -> None:
        check_integer("num_envs", copies, 1, MAX_COPIES)
        for name in options:
            check_choice("option", name, _OPTIONS)
        trial_length, games = options.pop("opponent_episodes", 1), as_games(games, copies)
        padded = padded_shape(games, options)
        shape = padded or examples(games)[0].num_actions
        players = range(len(shape))
        self.seats = list(players) if seat is None else [check_integer("seat", seat, 0, players[-1])]
        self.feedback = feedback
        levels: Any = feedback if seat is None else [feedback if each == seat else "full" for each in players]
        if isinstance(games, Tasks):
            options |= {"suite": games.name, "neutral_names": True}
        self.options = Options(shape, feedback=levels, outside=self.seats, **options)
        if padded is None:
            self.options = self.options.fitted_to(examples(games))
        self.dealer = Dealer(games, opponents, trial_length, self.options, copies, padded is not None)
        self.engine = self.dealer.engine
        if self.options.pays_regret:
            self.engine.track()
        self.seeding = Seeding(copies)
        self.last_reports: list[Report | None] = [None] * copies
        self.every_copy = np.arange(copies)
        self.max_cycles = max_cycles

    @property
    def fits_outcome_table(self) -> bool:
        """Whether steps can be looked up, until a reset's options change the game."""
        engine = self.engine
        return isinstance(engine, Engine) and not self.dealer.draws_games and OutcomeTable.fits(engine)

    @property
    def max_cycles(self) -> int:
        """The rounds after which an episode is truncated."""
        return self._max_cycles

    @max_cycles.setter
    def max_cycles(self, rounds: int) -> None:
        self._max_cycles = check_integer("max_cycles", rounds, 1)
        self._find_next_end()

    def _find_next_end(self) -> None:
        lengths = np.minimum(self.engine.lengths, min(self._max_cycles, FOREVER))
        self.next_end = int((self.engine.state.started + lengths).min())

    def reset(self, seed: Seeds = None, options: Mapping[str, Any] | None = None) -> Ints:
        """What an environment's `reset` does; returns the copies that start anew.

        `options` may name another `"game"` and other `"opponents"`, which stay until they are changed
        again, and a `"reset_mask"` that marks the copies to reset.
        """
        options, seeds = options or {}, self.seeding.check(seed)
        copies = self._marked(options["reset_mask"]) if "reset_mask" in options else self.every_copy
        self.keep_reports(copies)
        self.change(options, copies)
        self.restart(copies, seeds)
        return copies

    def change(self, options: Mapping[str, Any], copies: Ints) -> None:
        """Give those copies the game and opponents in a reset's `options`. They must then `restart`."""
        _check_reset_options(options)
        self.dealer.change({name: options[name] for name in ("game", "opponents") if name in options}, copies)

    def _marked(self, mask: Any) -> Ints:
        mask = np.asarray(mask)
        if (mask.shape, mask.dtype) != (self.every_copy.shape, bool):
            raise InputError(f"reset_mask must be {self.engine.lanes} booleans, got {mask!r}")
        return np.flatnonzero(mask)

    def restart(self, copies: Ints, seeds: list[int | None] | None = None) -> None:
        """Start those copies' next episodes."""
        keys = self.seeding.next_keys(self.engine.state.keys, copies, seeds)
        if seeds:
            self.dealer.end_trials([copy for copy in copies.tolist() if seeds[copy] is not None])
        try:
            self.dealer.start(copies, keys, self._max_cycles)
        except BaseException:
            self.engine.abandon(copies, keys)
            raise
        if self.engine.unready:
            self.engine.unready.difference_update(copies.tolist())
        self._find_next_end()

    def put_move(self, seat: int, move: object) -> None:
        """Take an outside seat's move in each copy. Until `step`, nothing that a caller can see changes."""
        if self.options.weighted:
            self.engine.moves.put_weights(seat, move)
        else:
            self.engine.moves.put_actions(seat, move)

    def put_moves(self, moves: Any) -> None:
        """Take every seat's moves at once: actions [copy, seat], or weights [copy, seat, action]."""
        options, inbox = self.options, self.engine.moves
        try:
            moves = np.asarray(moves)
        except ValueError:
            raise InputError(
                "actions must be a rectangular array; pad the weights of players with fewer actions"
            ) from None
        shape = inbox.weights.shape if options.weighted else inbox.actions.shape
        if moves.shape != shape:
            raise InputError(f"actions must have shape {shape}, got {moves.shape}")
        if moves.dtype.kind == "i" and not options.weighted:
            inbox.actions[...] = moves
            return
        if moves.dtype.kind == "f" and options.weighted:
            inbox.weights[...] = moves  # Nothing reads the entries beyond a seat's own.
            return
        for seat, n in enumerate(options.shown_counts):
            self.put_move(seat, moves[:, seat, :n] if options.weighted else moves[:, seat])

    def step(self) -> bool:
        """Play a round with the moves that were put in, and say whether it was some episode's last."""
        return self.ended(self.engine.step())

    def ended(self, time: int) -> bool:
        """The same answer, from what a round returned."""
        if time == REFUSED:
            raise self.engine.moves.refuse()
        return time >= self.next_end

    def endings(self) -> tuple[Bools, Bools]:
        """Which copies chance has terminated, and which have run out of rounds."""
        rounds = self.engine.rounds
        return rounds >= self.engine.lengths, rounds >= min(self._max_cycles, FOREVER)

    def report(self, copy: int = 0) -> Report:
        """The report on a copy's current episode so far."""
        index = check_integer("the copy's index", copy, 0, self.engine.lanes - 1)
        return self.engine.reports(np.array([index]))[0]

    def keep_reports(self, copies: Ints) -> None:
        """Put the reports of those copies into `last_reports`, unless they have played nothing."""
        if self.engine.unready:  # Such a copy may have its new game already, and still its old sums.
            copies = np.setdiff1d(copies, list(self.engine.unready))
        if len(played := self.engine.have_played(copies)):
            for copy, report in zip(played.tolist(), self.engine.reports(played), strict=True):
                self.last_reports[copy] = report

    def observations(self, seat: int) -> Floats32:
        """[copy, entry]: a fresh array of one seat's observations."""
        return self.engine.outcome.observations[:, seat, : self.options.widths[seat]].copy()

    def action_masks(self, seat: int) -> Bools:
        """[copy, action]: which of the actions shown that seat really has."""
        return self.engine.action_masks[:, seat, : self.options.shown_counts[seat]].astype(bool)

    def infos(self, seat: int | None = None) -> dict[str, Any]:
        """Fresh arrays over the copies: for one seat, or with a second axis for all."""
        engine, options, infos = self.engine, self.options, dict[str, Any]()
        if self.feedback == "full":
            payoffs = engine.outcome.payoffs
            infos["payoffs"] = (
                payoffs if seat is None else payoffs[:, seat, : options.shown_counts[seat]]
            ).copy()
        if (measures := engine.measures) is not None:
            chosen = measures.swapaxes(1, 2) if seat is None else measures[:, seat]
            infos.update(zip(MEASURES, chosen.copy(), strict=True))
        seats = slice(None) if seat is None else seat
        if options.pad_to:
            infos["action_mask"] = engine.action_masks[:, seats].copy()
        if options.sampled:
            infos["action"] = engine.outcome.actions[:, seats].copy()
        return infos

    def split_infos(self, seat: int | None) -> list[dict[str, Any]]:
        """`infos` as a dictionary for each copy; with `seat=None`, for each seat of each copy."""
        infos = self.infos(seat)
        if seat is None:
            infos = {name: array.reshape(-1, *array.shape[2:]) for name, array in infos.items()}
        columns = [column.tolist() if column.ndim == 1 else column for column in infos.values()]
        return [dict(zip(infos, row, strict=True)) for row in zip(*columns, strict=True)]

    def close(self) -> None:
        """Close the opponents."""
        self.engine.close()


def _check_reset_options(options: Mapping[str, Any]) -> None:
    """Wrappers and checkers pass options of their own, so only those that look meant for us are refused."""
    for name in map(str, options):
        if name in _FIXED_OPTIONS:
            raise InputError(f"{name!r} is not an option of reset, which takes {', '.join(_RESET_OPTIONS)}")
        meant = difflib.get_close_matches(name.lower(), _RESET_OPTIONS, n=1, cutoff=0.8)
        if meant and name not in _RESET_OPTIONS:
            raise InputError(f"unknown option of reset {name!r}; did you mean {meant[0]!r}?")
