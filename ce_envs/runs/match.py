"""`MatchSpec`: a match as data, which plays the same wherever it is sent."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from ce_envs.agents.pretraining import pretraining_of
from ce_envs.agents.protocol import AgentLike
from ce_envs.engine.chance import derive
from ce_envs.engine.options import Options
from ce_envs.engine.seeding import first_key
from ce_envs.errors import InputError, check_integer
from ce_envs.games.changing import Playable, PlayableLike, as_played
from ce_envs.games.random_games import Family
from ce_envs.match.match import MAX_ROUNDS
from ce_envs.match.play import play_match
from ce_envs.metrics.report import Report
from ce_envs.runs.libraries import seed_global_generators
from ce_envs.runs.records import seat_records
from ce_envs.runs.store import Record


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
        if not isinstance(self.agents, (list, tuple)):
            raise InputError(f"a match takes a list of agents, got {self.agents!r}")

    @property
    def horizon(self) -> int:
        """How many rounds the agents are told to plan for."""
        horizon = self.options.get("horizon")
        return self.rounds if horizon is None else check_integer("horizon", horizon, 0, MAX_ROUNDS)

    def played_game(self) -> Playable:
        """The game as the agents meet it: drawn, normalised and shuffled."""
        return as_played(Family(self.game).draw(self.game_seed), self.normalised, self.orders)

    def engine_options(self, game: Playable) -> Options:
        """The engine's options for the played game, checked."""
        options = {name: value for name, value in self.options.items() if name != "horizon"}
        if options.get("signal") is not None:
            for seat, order in self.orders.items():
                options["signal"] = np.take(options["signal"], order, axis=seat)
        return Options(game.num_actions, **options)

    def play(self, trace: bool = False) -> Report:
        """Seed the global generators, and play the match in this process."""
        game = self.played_game()
        seed_global_generators(derive(self.seed, bits=32) if self.global_seed is None else self.global_seed)
        options, key = self.engine_options(game), first_key(self.seed)
        return play_match(game, self.agents, self.rounds, options, key, self.horizon, trace=trace)

    def records(self, time_limit: float = math.inf) -> list[Record]:
        """Play, and give a record for each seat. The CE distance is left out if it would risk the limit."""
        started = time.perf_counter()
        report = self.play()
        seconds, agents = time.perf_counter() - started, report.agents
        (seats,) = seat_records(
            [report], [agents.gave_actions], seconds, time_limit if self.ce_distance else 0
        )
        return [record | _pretraining(agent) for record, agent in zip(seats, agents, strict=True)]


def _pretraining(agent: object) -> Record:
    """A field for a live agent that says what it trained on, and none for any other."""
    declared = pretraining_of(agent)
    return {"pretraining": asdict(declared)} if declared else {}


def is_built_in_game(game: object) -> bool:
    """Whether this is a name or a game of one of our own classes, and so holds none of the user's code."""
    return isinstance(game, str) or type(game).__module__.startswith("ce_envs.")
