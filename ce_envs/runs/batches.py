"""Matches of compiled built-in agents, played side by side in the lanes of one engine."""

import math
import pickle
import time
from collections.abc import Callable, Sequence
from functools import cache
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from ce_envs.agents.protocol import AgentFactory, Seat, close, for_seats
from ce_envs.agents.registry import AgentSpec, as_factory, make_agent
from ce_envs.agents.rule_of import rule_of
from ce_envs.agents.wrappers import Population
from ce_envs.engine.seating import SeatMaker, as_sources
from ce_envs.engine.seeding import first_key
from ce_envs.errors import InputError
from ce_envs.games import CompactGame, Game
from ce_envs.games.changing import Playable
from ce_envs.match.batch_sizes import VECTOR_LANES, floats_per_lane, lanes_that_fit
from ce_envs.match.match import Match
from ce_envs.runs.failures import failure, failure_of, time_limit_passed
from ce_envs.runs.identity import built_in_digest
from ce_envs.runs.match import MatchSpec, is_built_in_game
from ce_envs.runs.records import seat_records
from ce_envs.runs.store import Record

_MOST_LANES = 2048
_LEAST_WORK = 2 * 10**7
"""A batch is not split for another worker's sake below this many numbers times rounds: some 20 ms."""


class Plan(NamedTuple):
    """Where some matches are played, by their indices.

    Attributes:
        batches: Those of compiled built-in agents, in lists that `play_together` takes.
        isolated: The others, each of which needs a process that it may hang or crash.
    """

    batches: list[list[int]]
    isolated: list[int]


def plan(matches: Sequence[MatchSpec], workers: int) -> Plan:
    """Share the matches out among that many workers. This raises if a built-in agent refuses its seat."""
    kinds: dict[bytes, _Kind] = {}
    seen: dict[tuple[int, ...], tuple[_Kind, Playable]] = {}  # A study's matches share these objects.
    isolated = []
    for index, match in enumerate(matches):
        which = id(match.game), id(match.options), id(match.orders), match.rounds, match.ce_distance
        if which not in seen:
            game = match.played_game()
            if (key := _kind_of(match, game)) not in kinds:
                kinds[key] = _Kind(match, game)
            seen[which] = kinds[key], game
        kind, game = seen[which]
        if not kind.admit(index, match, game):
            isolated.append(index)
    share = math.ceil((len(matches) - len(isolated)) / workers)
    return Plan([batch for kind in kinds.values() for batch in kind.batches(share)], isolated)


def _kind_of(match: MatchSpec, game: Playable) -> bytes:
    """Equal only for matches that can share an engine."""
    of_game = game.num_actions, _is_table(game), getattr(game, "default_scale", None), is_built_in_game(game)
    return pickle.dumps((of_game, match.rounds, match.ce_distance, dict(match.options), dict(match.orders)))


def _is_table(game: Playable) -> bool:
    return isinstance(game, Game) and not isinstance(game, CompactGame)


class _Kind:
    """Matches that differ only in their agents, their seeds and their games' payoffs."""

    def __init__(self, match: MatchSpec, game: Playable) -> None:
        self._options, self._horizon = match.engine_options(game).fitted_to([game]), match.horizon
        self._make_seat, self._rounds = SeatMaker(self._options), match.rounds
        # Lanes all end in the same round. A game without a table has its like seats side by side already.
        self._shares_lanes = _is_table(game) and self._options.continuation == 1
        self._agent_sizes: dict[tuple[int, int, str], int | None] = {}
        self._lineup_sizes: dict[int, int | None] = {}
        self._indices: list[int] = []

    def admit(self, index: int, match: MatchSpec, game: Playable) -> bool:
        """Take the match, if it holds none of the user's code and all of its agents are compiled."""
        lineup = id(match.agents)
        if lineup not in self._lineup_sizes:
            setting = f"{game.name or 'the game'} has {game.num_players} players"
            agents = for_seats(match.agents, game.num_players, setting)
            sizes = [self._size_of(agent, seat, game) for seat, agent in enumerate(agents)]
            is_ours = is_built_in_game(game) and None not in sizes
            self._lineup_sizes[lineup] = sum(filter(None, sizes)) if is_ours else None
        if self._lineup_sizes[lineup] is None:
            return False
        self._indices.append(index)
        return True

    def _size_of(self, agent: Any, seat: int, game: Playable) -> int | None:
        """Like seats are tried only once, since a game may have thousands."""
        likeness = id(agent), self._options.action_counts[seat], self._options.feedback[seat]
        if likeness not in self._agent_sizes:
            own_seat = self._make_seat(seat, game, 0, self._horizon)
            self._agent_sizes[likeness] = _state_size(as_factory(agent), own_seat, game.name)
        return self._agent_sizes[likeness]

    def batches(self, share: int) -> list[list[int]]:
        """Its matches in even batches, if `share` matches fall to each worker."""
        count, widest = len(self._indices), self._widest(share)
        lanes = 1 if widest == 1 else math.ceil(count / math.ceil(count / widest) / 8) * 8
        return [self._indices[start : start + lanes] for start in range(0, count, lanes)]

    def _widest(self, share: int) -> int:
        """As many lanes as fit, but few enough to busy all workers."""
        if not self._shares_lanes or not self._indices:
            return 1
        size = floats_per_lane(self._options, max(filter(None, self._lineup_sizes.values())))
        wanted = max(share, _LEAST_WORK // (size * max(self._rounds, 1)), VECTOR_LANES)
        return min(wanted, lanes_that_fit(size, len(self._indices)), _MOST_LANES)


def _state_size(factory: AgentFactory, seat: Seat, game_name: str) -> int | None:
    """How many numbers the agent keeps, or `None` unless it is built in and compiled."""
    if type(factory) is Population:
        sizes = [_state_size(member, seat, game_name) for member in factory.members]
        return None if None in sizes else max(filter(None, sizes))
    if type(factory) is not AgentSpec:
        return None
    factory.check(seat.feedback)
    # An entry states its feedback if it rests on another library, which is not to be started here.
    if factory.entry.stated_needs or not built_in_digest([factory]):
        return None
    try:
        agent = make_agent(factory, seat)
    except InputError as error:
        raise InputError(f"{factory} in {game_name or 'this game'}: {error}") from None
    close(agent)
    rule = rule_of(agent, seat)
    return None if rule is None else rule.rows


def play_together(matches: Sequence[MatchSpec], time_limit: float, cancelled: Event | None = None) -> Record:
    """The `outcomes` of one of a plan's batches, which may take `time_limit` seconds for each match."""
    alarm = _Alarm(time_limit * len(matches), cancelled)
    try:
        outcomes = [{"status": "ok", "seats": seats} for seats in _records(matches, time_limit, alarm)]
    except KeyboardInterrupt:  # This is how a match hears the alarm.
        outcomes = [
            time_limit_passed(time_limit) if alarm.is_late() else failure("the run was cancelled")
        ] * len(matches)
    except Exception as error:
        if len(matches) == 1:
            outcomes = [failure_of(error)]
        else:  # One match must not take the others along.
            outcomes = [play_together([match], time_limit, cancelled)["outcomes"][0] for match in matches]
    return {"status": "ok", "outcomes": outcomes}


class _Alarm(Event):
    """Counts as set after some seconds, or once another event is."""

    def __init__(self, seconds: float, other: Event | None) -> None:
        super().__init__()
        self._end, self._other = time.monotonic() + seconds, other

    def is_late(self) -> bool:
        return time.monotonic() > self._end

    def is_set(self) -> bool:
        return self.is_late() or (self._other is not None and self._other.is_set())


def _records(matches: Sequence[MatchSpec], time_limit: float, alarm: Event) -> list[list[Record]]:
    started, first = time.perf_counter(), matches[0]
    games = _played_games(matches)
    lanes = _Lanes(first.engine_options(games[0]), games, in_place=False, interrupted=alarm)
    lanes.seat(matches)
    reports = lanes.play(first.rounds)
    seconds = (time.perf_counter() - started) / len(matches)
    gave_actions = lanes.engine.seating.gave_actions()
    return seat_records(reports, gave_actions, seconds, time_limit if first.ce_distance else 0)


def _played_games(matches: Sequence[MatchSpec]) -> list[Playable]:
    """Each game is made once, however many line-ups meet it."""
    made: dict[tuple[int, int, bool], Playable] = {}
    games = []
    for match in matches:
        which = id(match.game), match.game_seed, match.normalised
        if which not in made:
            made[which] = match.played_game()
        games.append(made[which])
    return games


class _Lanes(Match):
    """Matches in the lanes of one engine, each with a line-up of its own."""

    def seat(self, matches: Sequence[MatchSpec]) -> None:
        key_of, lineups = cache(first_key), {id(match.agents): match.agents for match in matches}
        players = self.engine.options.players
        seated = {
            identity: dict(enumerate(as_sources(for_seats(agents, players, ""))))
            for identity, agents in lineups.items()
        }
        keys = np.array([key_of(match.seed) for match in matches])
        own = [seated[id(match.agents)] for match in matches]
        self.engine.start(np.arange(len(matches)), keys, own, matches[0].horizon)

    def lineups(self) -> Callable[[int], Any]:
        """Records need no live agents."""
        return lambda lane: ()
