"""`play_batch`: many matches at once."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from threading import Event
from typing import Any

import numpy as np

from ce_envs.agents.protocol import AgentFactory, AgentLike, close
from ce_envs.agents.registry import as_factory, make_agent
from ce_envs.agents.rule_of import is_pattern, rule_of
from ce_envs.arrays import Floats
from ce_envs.engine.options import Options
from ce_envs.engine.seating import SeatMaker, as_sources
from ce_envs.engine.seeding import first_key
from ce_envs.errors import InputError, check_choice, check_integer
from ce_envs.games import Game
from ce_envs.games.changing import Playable, PlayableLike, as_playable, compact_form
from ce_envs.match.batch_sizes import VECTOR_LANES, floats_per_lane, lanes_that_fit
from ce_envs.match.lineup import Lineup, players
from ce_envs.match.match import MAX_ROUNDS, Match
from ce_envs.match.play import play_match
from ce_envs.metrics.report import Report

_ENGINE_OPTIONS = ("history", "signal", "noise", "continuation", "coin_rewards")
_RECORDING_OPTIONS = ("window", "trace", "callback", "every")

_MOST_LANES = 128


def play_batch(
    games: Sequence[PlayableLike],
    agents: AgentLike | Sequence[AgentLike],
    rounds: int,
    feedback: str | Sequence[str] = "full",
    seed: int | None = None,
    *,
    workers: int | None = None,
    **options: Any,
) -> list[Report]:
    """`play` each game with fresh agents: report i is what `play` gives with `seed + i`.

    Compiled agents play side by side, in `workers` threads: by default, one for each core. Other `options`
    are `play`'s.
    """
    if isinstance(games, str | Game):
        raise InputError("play_batch takes a list of games; for one game, use play")
    batch = _Batch([as_playable(game) for game in games], agents, rounds, feedback, seed, options)
    threads = usable_cores() if workers is None else check_integer("workers", workers, 1)
    jobs = batch.jobs(threads)
    # Agents in Python gain nothing from threads, and may share global generators.
    if threads == 1 or not batch.compiled:
        for job in jobs:
            job()
        return batch.reports
    with ThreadPoolExecutor(threads) as pool:
        try:
            for future in [pool.submit(job) for job in jobs]:
                future.result()
        finally:  # After Ctrl-C or an error, the other threads stop too.
            batch.interrupted.set()
            pool.shutdown(cancel_futures=True)
    return batch.reports


def usable_cores() -> int:
    """How many cores this process may use, within any container's quota."""
    from joblib import cpu_count  # Slow to import.

    return int(cpu_count())


def _lanes_for(game_size: int, games: int) -> int:
    """How many games to play side by side: one, or whole vectors of them."""
    vectors = lanes_that_fit(game_size, games) // VECTOR_LANES
    return min(vectors * VECTOR_LANES, _MOST_LANES, games) if vectors else 1


class _Batch:
    """Splits the games into jobs, each of which fills in some of `reports`."""

    def __init__(
        self,
        games: list[Playable],
        agents: Any,
        rounds: int,
        feedback: str | Sequence[str],
        seed: int | None,
        options: dict[str, Any],
    ) -> None:
        for name in options:
            check_choice("option", name, (*_ENGINE_OPTIONS, *_RECORDING_OPTIONS, "horizon"))
        self.games, self.rounds = games, check_integer("rounds", rounds, 0, MAX_ROUNDS)
        self.factories = [
            as_factory(each) for each in as_sources(agents if isinstance(agents, list | tuple) else [agents])
        ]
        horizon = options.get("horizon")
        self.horizon = rounds if horizon is None else check_integer("horizon", horizon, 0, MAX_ROUNDS)
        # Games without a seed need only differ from each other, and from every other batch.
        first = first_key(None) if seed is None else check_integer("seed", seed)
        seeds = range(first, first + len(games))
        self.keys = list(seeds if seed is None else map(first_key, seeds))
        self._engine_options = {
            "feedback": feedback,
            **{k: options[k] for k in _ENGINE_OPTIONS if k in options},
        }
        self._recording = {name: options[name] for name in _RECORDING_OPTIONS if name in options}
        self.reports: list[Any] = [None] * len(games)
        self.interrupted, self.compiled = Event(), True

    def jobs(self, threads: int) -> list[Callable[[], None]]:
        by_shape = defaultdict(list)
        for index, game in enumerate(self.games):
            # A crowd's like seats are side by side already.
            is_table = isinstance(game, Game) and compact_form(game) is None
            by_shape[game.num_actions, is_table, game.default_scale].append(index)
        jobs: list[Callable[[], None]] = []
        for (shape, is_table, _), indices in by_shape.items():
            options = Options(shape, **self._engine_options)
            state_size = self._state_size(options, self.games[indices[0]])
            self.compiled &= state_size is not None
            if state_size is None or not is_table or self._recording or options.continuation < 1:
                jobs += [partial(self._play_one, options, index) for index in indices]
                continue
            share = -(-len(indices) // threads)
            game_size = floats_per_lane(options, state_size)
            for start in range(0, len(indices), share):
                own = indices[start : start + share]
                lanes = _lanes_for(game_size, len(own))
                jobs.append(partial(self._play_side_by_side, options, own, lanes, state_size))
        return jobs

    def _state_size(self, options: Options, game: Playable) -> int | None:
        """How many numbers the agents of one game keep, or `None` if they cannot be lanes of rules."""
        make_seat, rows, size = SeatMaker(options), dict[tuple[int, int], int](), 0
        for index, factory in enumerate(players(self.factories, options.players)):
            if (likeness := (id(factory), options.action_counts[index])) not in rows:
                if not is_pattern(factory):
                    return None
                seat = make_seat(index, game, 0, self.horizon)
                agent = make_agent(factory, seat)
                close(agent)
                if (rule := rule_of(agent, seat)) is None:
                    return None
                rows[likeness] = rule.rows
            size += rows[likeness]
        return size

    def _play_one(self, options: Options, index: int) -> None:
        setting = self.games[index], self.factories, self.rounds, options, self.keys[index], self.horizon
        self.reports[index] = play_match(*setting, self.interrupted, **self._recording)

    def _play_side_by_side(self, options: Options, indices: list[int], lanes: int, state_size: int) -> None:
        factories, match = players(self.factories, options.players), None
        for start in range(0, len(indices), lanes):
            own = indices[start : start + lanes]
            games, keys = [self.games[index] for index in own], np.array([self.keys[index] for index in own])
            if match is None or match.engine.lanes != len(own):
                match = _SideBySide(options, games, factories, self.rounds, self.horizon, self.interrupted)
                # Where copying the agents' state would cost more than the match, they can play it again.
                match.keeps_state = state_size <= self.rounds
            else:
                match.engine.load(games, np.arange(len(own)))
            match.start(factories, keys, self.horizon)
            for index, report in zip(own, match.play(self.rounds), strict=True):
                self.reports[index] = report


class _SideBySide(Match):
    """A match whose agents are columns of groups. A report's live agents are made when they are asked for."""

    keeps_state = False

    def __init__(
        self,
        options: Options,
        games: Sequence[Playable],
        factories: list[AgentFactory],
        rounds: int,
        horizon: int,
        interrupted: Event,
    ) -> None:
        super().__init__(options, games, in_place=False, interrupted=interrupted)
        self._lineup = partial(_live_agents, options, factories, rounds, horizon)

    def lineups(self) -> Callable[[int], Lineup]:
        engine = self.engine
        groups = sorted(engine.seating.groups, key=lambda group: group.seats[0])
        states = [group.rule.state.copy() for group in groups] if self.keeps_state else None
        return partial(self._lineup, engine.games, engine.state.keys.tolist(), states)


def _live_agents(
    options: Options,
    factories: list[AgentFactory],
    rounds: int,
    horizon: int,
    games: list[Playable],
    keys: list[int],
    states: list[Floats] | None,
    lane: int,
) -> Any:
    game, key = games[lane], keys[lane]
    if states is None:
        return play_match(game, factories, rounds, options, key, horizon).agents
    fresh = play_match(game, factories, 0, options, key, horizon).agents
    for index, (agent, state) in enumerate(zip(fresh, states, strict=True)):
        rule: Any = rule_of(agent, SeatMaker(options)(index, game, key, horizon))
        rule.state[:, 0] = state[:, lane]
    return replace(fresh, round=rounds)
