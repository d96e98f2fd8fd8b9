"""`Dealer`: which game and which opponents each copy of an environment meets next."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ce_envs.agents.protocol import AgentLike, for_seats
from ce_envs.arrays import Ints
from ce_envs.engine.chance import derive
from ce_envs.engine.cohorts import Cohorts
from ce_envs.engine.engine import Engine
from ce_envs.engine.lanes import Lanes, LineUp
from ce_envs.engine.options import Options
from ce_envs.engine.seating import as_sources
from ce_envs.engine.tables import check_can_share_batch
from ce_envs.engine.tasks import Tasks
from ce_envs.errors import InputError, check_integer
from ce_envs.games.changing import FOREVER, ChangingGame, Playable, PlayableLike, as_playables, compact_form
from ce_envs.games.random_games import RandomGames

Opponents: TypeAlias = AgentLike | Sequence[AgentLike]
GamesLike: TypeAlias = PlayableLike | Sequence[PlayableLike] | RandomGames | Tasks
Games: TypeAlias = list[Playable] | RandomGames | Tasks


def as_games(games: GamesLike, copies: int | None) -> Games:
    """A distribution as it is; anything else as a list of one game for all copies, or of one for each."""
    if isinstance(games, RandomGames | Tasks):
        return games
    if isinstance(games, list | tuple) and any(isinstance(game, RandomGames) for game in games):
        raise InputError("a list cannot hold RandomGames: put all of the games into one RandomGames")
    playables = as_playables(games, copies)
    if copies is not None and len(playables) not in (1, copies):
        hint = "give one for each copy, or RandomGames(games) to draw one for each episode"
        raise InputError(f"num_envs is {copies}, but there are {len(playables)} games: {hint}")
    return playables


def as_games_of_one_copy(games: Any) -> GamesLike:
    """With no copies to share a list out among, each episode draws from it."""
    listed = as_games(games, None)
    return RandomGames(games) if isinstance(listed, list) and len(listed) > 1 else listed


def examples(games: Games) -> list[Playable]:
    """Games that show what shapes there are, as far as that is known."""
    return games if isinstance(games, list) else games.examples


def padded_shape(games: Games, options: dict[str, Any]) -> tuple[int, ...] | None:
    """The shape that all these games are shown as, if they need several engines and there is `pad_to`."""
    if options.get("pad_to") is None:
        return None
    shapes, has_signal = {game.num_actions for game in examples(games)}, options.get("signal") is not None
    if len(shapes) == 1 and (has_signal or not _may_need_several_engines(games)):
        return None
    if has_signal:
        raise InputError("a signal is over the profiles of one shape, so the games must all have that shape")
    players = games.players if isinstance(games, Tasks) else max(map(len, shapes))
    return (check_integer("pad_to", options["pad_to"], max(map(max, shapes))),) * players


def _may_need_several_engines(games: Games) -> bool:
    """Even though their examples have one shape. Games without tables always share one engine."""
    if isinstance(games, Tasks):
        return True
    known = examples(games)
    if all(compact_form(game) is not None for game in known):
        return False
    is_unforeseen = isinstance(games, RandomGames) and games.function is not None
    return is_unforeseen or (len(known) > 1 and any(isinstance(game, ChangingGame) for game in known))


class Dealer:
    """Makes the engine for some games, and starts its episodes.

    A *trial* is the episodes that one set of opponents plays. Its game is drawn when they are.

    Args:
        trial_length: How many episodes a trial has.
        padded: Whether the `options` are those of the `padded_shape`.
    """

    def __init__(
        self,
        games: Games,
        opponents: Opponents,
        trial_length: int,
        options: Options,
        copies: int,
        padded: bool,
    ) -> None:
        self._trial_length = check_integer("opponent_episodes", trial_length, 1)
        if self._trial_length > 1 and len(options.outside) == options.players:
            raise InputError("opponent_episodes needs opponents, but every seat is yours")
        self._options, self._tasks = options, games if isinstance(games, Tasks) else None
        self._line_ups = {0: {} if self._tasks else self._line_up(opponents)}
        self._line_up_of = np.zeros(copies, np.int64)
        self._episodes_left = np.zeros(copies, np.int64)
        if not padded:  # Before a game without a table could be made into one, for the others' sake.
            options.check_shapes(examples(games))
        first_games = games if isinstance(games, list) else games.examples[:1]
        self.engine: Lanes = (Cohorts if padded else Engine)(options, first_games, copies)
        self._random_games: dict[int, RandomGames] = {}
        if isinstance(games, RandomGames):
            self.change_games(games, np.arange(copies))

    @property
    def draws_games(self) -> bool:
        """Whether any copy's game can change without being asked to."""
        return bool(self._random_games or self._tasks)

    def _line_up(self, opponents: Opponents) -> LineUp:
        """A live opponent starts every trial as it was given."""
        others = np.flatnonzero(~self._options.is_outside).tolist()
        given = for_seats(opponents, len(others), f"there are {len(others)} opponents")
        return dict(zip(others, as_sources(given, copies=True), strict=True))

    def change(self, changes: dict[str, Any], copies: Ints) -> None:
        """Give those copies another `"game"` or other `"opponents"`, which begins a new trial."""
        if self._tasks and changes:
            raise InputError("the suite draws the game and the opponents, so a reset cannot change them")
        if "opponents" in changes and len(self._options.outside) == self._options.players:
            raise InputError("this environment has no opponents to change: every seat is yours")
        line_up = self._line_up(changes["opponents"]) if "opponents" in changes else None
        if "game" in changes and len(copies):
            lanes = self.engine.lanes
            given = as_games_of_one_copy(changes["game"]) if lanes == 1 else changes["game"]
            self.change_games(as_games(given, lanes), copies)
        if line_up is not None:
            self._line_up_of[copies] = newest = max(self._line_ups) + 1
            line_ups = {**self._line_ups, newest: line_up}
            self._line_ups = {index: line_ups[index] for index in set(self._line_up_of.tolist())}
            self.engine.forget_patterns()
        if changes:
            self.end_trials(copies)

    def change_games(self, games: Any, copies: Ints) -> None:
        """Give those copies a `RandomGames`, or their own games out of a list."""
        if isinstance(games, RandomGames):
            self.engine.check(games.examples)
            if isinstance(self.engine, Engine) and self.engine.lanes > 1 and self._options.loads is None:
                check_can_share_batch(games.examples)  # Now, and not when some later reset draws them.
            self._random_games.update(dict.fromkeys(copies.tolist(), games))
            return
        self.engine.load(games if len(games) == 1 else [games[copy] for copy in copies.tolist()], copies)
        for copy in copies.tolist() if self._random_games else ():
            self._random_games.pop(copy, None)

    def end_trials(self, copies: Ints | Sequence[int]) -> None:
        """Give those copies fresh opponents at their next start."""
        self._episodes_left[copies] = 0

    def start(self, copies: Ints, keys: Ints, rounds: int) -> None:
        """Begin those copies' episodes, of that many rounds at most."""
        if self._trial_length > 1:
            self._episodes_left[copies] -= self.engine.rounds[copies] > 0
            staying = self._episodes_left[copies] > 0
            if staying.any():
                self.engine.start(copies[staying], keys[staying], None, rounds)
            copies, keys = copies[~staying], keys[~staying]
        if len(copies):
            self._start_trials(copies, keys, min(rounds * self._trial_length, FOREVER))
            self._episodes_left[copies] = self._trial_length

    def _start_trials(self, copies: Ints, keys: Ints, rounds: int) -> None:
        engine = self.engine
        if self._tasks:
            assert isinstance(engine, Cohorts)
            tasks = self._tasks.draw(keys)
            engine.load_tasks(tasks, copies)
            engine.start(copies, keys, [task.opponents for task in tasks], rounds)
            return
        if self._random_games:
            self._draw_games(copies, keys)
        line_ups = self._line_up_of[copies]
        for line_up in set(line_ups.tolist()):
            alike = line_ups == line_up
            engine.start(copies[alike], keys[alike], self._line_ups[line_up], rounds)

    def _draw_games(self, copies: Ints, keys: Ints) -> None:
        seeds: dict[RandomGames, dict[int, int]] = defaultdict(dict)
        for copy, key in zip(copies.tolist(), keys.tolist(), strict=True):
            if copy in self._random_games:
                seeds[self._random_games[copy]][copy] = derive(key, "game")
        drawn: dict[int, Playable] = {}
        for games, by_copy in seeds.items():
            drawn.update(zip(by_copy, games.draw_all(list(by_copy.values())), strict=True))
        if drawn:
            self.engine.load(list(drawn.values()), np.array(list(drawn)))
