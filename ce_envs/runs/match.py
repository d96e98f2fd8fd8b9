"""`MatchSpec`: a match as data, which plays the same wherever it is sent."""

import math
import platform
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from ce_envs.agents.pretraining import Pretraining
from ce_envs.agents.protocol import AgentLike
from ce_envs.engine.chance import derive
from ce_envs.engine.options import Options
from ce_envs.engine.seeding import first_key
from ce_envs.errors import InputError
from ce_envs.games import Game, game_info, list_games, load_game, parse_spec
from ce_envs.games.changing import ChangingGame, Playable, PlayableLike, as_playable
from ce_envs.match.play import play_match
from ce_envs.metrics.report import Report
from ce_envs.metrics.sums import REGRETS
from ce_envs.runs.libraries import seed_global_generators
from ce_envs.runs.store import Record

_LIBRARIES = ("ce_envs", "numpy", "numba", "torch", "stable_baselines3", "jax")
_DISTANCE_SECONDS = 60


@dataclass(frozen=True, eq=False)
class MatchSpec:
    """All that decides how a match goes.

    Attributes:
        game: The game. A catalogue name is built only where the match is played.
        agents: A name or a factory for each seat, or a list of one for all.
        rounds: How many rounds to play.
        seed: As for `play`.
        options: `play`'s `feedback`, `history`, `signal`, `noise`, `continuation`, `coin_rewards` and
            `horizon`, and the engine's `labels`.
        game_seed: The seed of a random family that is named without one.
        global_seed: The seed of Python's, NumPy's and PyTorch's generators. By default, from `seed`.
        normalised: Whether each player's payoffs are mapped to [0, 1].
        orders: For a seat whose actions are shuffled, which of the game's actions each of them is.
        ce_distance: Whether the records hold the distance to the nearest correlated equilibrium.
    """

    game: PlayableLike
    agents: Sequence[AgentLike]
    rounds: int
    seed: int = 0
    options: Mapping[str, Any] = field(default_factory=dict)
    game_seed: int = 0
    global_seed: int | None = None
    normalised: bool = False
    orders: Mapping[int, Sequence[int]] = field(default_factory=dict)
    ce_distance: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.agents, str) or not isinstance(self.agents, Sequence):
            raise InputError(f"a match takes a list of agents, got {self.agents!r}")

    def played_game(self) -> Playable:
        """The game as the agents meet it: drawn, normalised and shuffled."""
        game = draw_game(self.game, self.game_seed)
        if isinstance(game, Game):
            return self._shuffled(game.normalized() if self.normalised else game)
        tables = _normalised_together(game) if self.normalised else game.games
        return ChangingGame([self._shuffled(table) for table in tables], game.phases.tolist())

    def _shuffled(self, game: Game) -> Game:
        for seat, order in self.orders.items():
            game = game.permuted(seat, order)
        return game

    def play(self, trace: bool = False) -> Report:
        """Seed the global generators, and play the match in this process."""
        game, options = self.played_game(), dict(self.options)
        horizon = options.pop("horizon", None)
        if options.get("signal") is not None:
            for seat, order in self.orders.items():
                options["signal"] = np.take(options["signal"], order, axis=seat)
        seed_global_generators(derive(self.seed, bits=32) if self.global_seed is None else self.global_seed)
        checked, key = Options(game.num_actions, **options), first_key(self.seed)
        return play_match(game, self.agents, self.rounds, checked, key, horizon, trace=trace)

    def records(self, time_limit: float = math.inf) -> list[Record]:
        """Play, and give a record for each seat. The CE distance is left out if it would risk the limit."""
        started = time.perf_counter()
        report = self.play()
        spare_seconds = min(_DISTANCE_SECONDS, (time_limit - (time.perf_counter() - started)) / 4)
        wants_distance = self.ce_distance and spare_seconds > 0
        assert report.curves is not None
        shared = {
            "rounds": report.rounds,
            "ce_gap": report.ce_gap,
            "cce_gap": report.cce_gap,
            "ce_distance": report.quick_ce_distance(spare_seconds) if wants_distance else None,
            "curve_rounds": report.curves.rounds.tolist(),
            "wall_time": round(time.perf_counter() - started, 3),
            "versions": {"python": platform.python_version()}
            | {name: str(module.__version__) for name in _LIBRARIES if (module := sys.modules.get(name))},
        }
        measures = ("returns", *REGRETS)
        return [
            {
                "seat": seat,
                **{name: float(getattr(report, name)[seat]) for name in measures},
                "gave": "actions" if report.agents.gave_actions[seat] else "probabilities",
                "curve": report.curves.swap_regret[:, seat].tolist(),
                **_pretraining(report.agents[seat]),
                **shared,
            }
            for seat in range(report.game.num_players)
        ]


def _pretraining(agent: object) -> Record:
    """A field for a live agent that says what it trained on, and none for any other."""
    declared = getattr(agent, "pretraining", None)
    return {"pretraining": asdict(declared)} if isinstance(declared, Pretraining) else {}


def is_catalogue_name(game: object) -> bool:
    """Whether this names a game of the catalogue, with or without parameters."""
    return isinstance(game, str) and game.partition(":")[0] in list_games()


def is_built_in_game(game: object) -> bool:
    """Whether this is a name or a game of one of our own classes, and so holds none of the user's code."""
    return isinstance(game, str) or type(game).__module__.startswith("ce_envs.")


def draw_game(game: PlayableLike, seed: int) -> Playable:
    """The game, drawn with this seed if it names a random family and no seed of its own."""
    if not (isinstance(game, str) and is_catalogue_name(game)):
        return as_playable(game)
    name, given = parse_spec(game)
    drawn = "seed" in game_info(name).parameters and "seed" not in given
    return load_game(game, **({"seed": seed} if drawn else {}))


def _normalised_together(game: ChangingGame) -> list[Game]:
    """Its tables, on one scale for each player. That is the scale of the tables set side by side."""
    joined = Game(np.concatenate([table.payoffs for table in game.games], axis=1)).normalized()
    return [
        Game(payoffs, name=table.name, players=table.players, actions=table.actions)
        for table, payoffs in zip(game.games, np.split(joined.payoffs, len(game.games), axis=1), strict=True)
    ]
