"""What a suite is: scenarios, seeds, a number of rounds and a draw."""

import itertools
import numbers
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ce_envs.agents.protocol import AgentLike, for_seats
from ce_envs.agents.registry import as_factory
from ce_envs.engine.options import Options
from ce_envs.errors import InputError, check_choice, check_integer
from ce_envs.games.changing import Playable, PlayableLike, as_playable
from ce_envs.games.random_games import Family, is_catalogue_name
from ce_envs.match.match import MAX_ROUNDS
from ce_envs.runs.code_digest import code_digest
from ce_envs.runs.identity import built_in_digest, game_identity, short_digest
from ce_envs.runs.match import is_built_in_game

CLASSES = ("self_play", "oblivious", "learning", "adversarial", "reactive")
REGRET_CLASSES = CLASSES[:-1]
"""Regret says nothing useful against reactive opponents."""
MAX_RUNS = 1_000_000
"""The most scenarios times seeds in a suite."""

_PLAY_DEFAULTS = {"history": 1, "signal": None, "noise": 0.0, "continuation": 1.0, "horizon": None}


@dataclass(frozen=True, eq=False)
class Scenario:
    """A game, the scored agent's seat and its opponents.

    Attributes:
        name: Unique within its suite.
        game: The game, which is normalised for play. It may be a `Schedule` or a `Drift`. A random family
            named without a `seed` is drawn anew for each run.
        kind: The opponents' class: one of `CLASSES`.
        opponents: One agent for all other seats, or a list with one for each; none in self-play.
        seat: The scored agent's seat.
        scored: Whether it counts in the score. By default, all but the reactive class do.
        shuffle_opponents: Whether each run shuffles the opponents' actions, as it does the agent's.
        history: As for `play`, and so are `signal`, `noise`, `continuation` and `horizon`. The noise is in
            normalised payoffs, and the signal is over the game's own order of actions.
        num_actions: How many actions each player has.
    """

    name: str
    game: PlayableLike
    kind: str
    opponents: AgentLike | Sequence[AgentLike] = ()
    seat: int = 0
    _: KW_ONLY
    scored: bool | None = None
    shuffle_opponents: bool = False
    history: int = 1
    signal: ArrayLike | None = None
    noise: float = 0.0
    continuation: float = 1.0
    horizon: int | None = None
    num_actions: tuple[int, ...] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        check_choice("opponent class", self.kind, CLASSES)
        if not is_catalogue_name(self.game):
            object.__setattr__(self, "game", as_playable(self.game))
        object.__setattr__(self, "num_actions", self.draw_game(0).num_actions)
        self._check_options()
        players = len(self.num_actions)
        check_integer(f"the seat of {self.name!r}", self.seat, 0, players - 1)
        if self.kind == "self_play" and self.opponents:
            raise InputError(f"the scenario {self.name!r} is self-play, which has no opponents")
        needed = 0 if self.kind == "self_play" else players - 1
        given = for_seats(self.opponents, needed, f"the scenario {self.name!r} needs {needed} opponents")
        object.__setattr__(self, "opponents", tuple(map(as_factory, given)))

    def _check_options(self) -> None:
        """Keep each as a plain value, so that equal scenarios have equal digests."""
        checked = Options(
            self.num_actions,
            history=self.history,
            signal=self.signal,
            noise=self.noise,
            continuation=self.continuation,
        )
        vars(self).update(
            scored=_flag("scored", self.kind in REGRET_CLASSES if self.scored is None else self.scored),
            shuffle_opponents=_flag("shuffle_opponents", self.shuffle_opponents),
            history=checked.history,
            signal=None if checked.signal is None else checked.signal.tolist(),
            noise=float(checked.noise),
            continuation=float(checked.continuation),
            horizon=None if self.horizon is None else check_integer("horizon", self.horizon, 0, MAX_ROUNDS),
        )

    @property
    def options(self) -> dict[str, Any]:
        """The options of `play` that it changes."""
        return {
            name: getattr(self, name)
            for name, usual in _PLAY_DEFAULTS.items()
            if getattr(self, name) != usual
        }

    @property
    def agent_seats(self) -> list[int]:
        """The seats that the scored agent takes."""
        return list(range(len(self.num_actions))) if self.kind == "self_play" else [self.seat]

    @property
    def is_built_in(self) -> bool:
        """Whether playing it runs none of the user's code."""
        opponents: Any = self.opponents
        return is_built_in_game(self.game) and built_in_digest(opponents) is not None

    def draw_game(self, seed: int) -> Playable:
        """The game, drawn with this seed if it is a random family."""
        return Family(self.game).draw(seed)

    def _identity(self) -> tuple[object, ...]:
        """A setting at its default is left out, so that a new one changes no stored digest."""
        game: Any = self.game
        opponents: Any = self.opponents
        changed = self.options
        if self.scored != (self.kind in REGRET_CLASSES):
            changed["scored"] = self.scored
        if self.shuffle_opponents:
            changed["shuffle_opponents"] = True
        who = built_in_digest(opponents) or code_digest(opponents)
        return self.name, game_identity(game), self.kind, self.seat, who, *changed.items()


@dataclass(frozen=True, eq=False)
class Suite:
    """Everything that a score depends on. Scores compare only within one suite and version.

    Attributes:
        name: What the leaderboard calls it.
        scenarios: Its scenarios. If none is scored, the suite has its other tables, but no score.
        seeds: The seeds with which each scenario is played, or how many.
        rounds: The length of a run.
        version: Raise it when you change the suite.
        coin_rewards: Whether, on the bandit track, the agent's reward is 1 or 0, by a coin that has the
            payoff as its chance. An exact reward can tell which cell of the table it came from.
        draw: A master seed that draws every run anew: its game, its shuffles and its opponents' luck.
    """

    name: str
    scenarios: Sequence[Scenario]
    seeds: Sequence[int] = (0, 1, 2, 3, 4)
    rounds: int = 5000
    version: int = 1
    _: KW_ONLY
    coin_rewards: bool = False
    draw: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "scenarios", tuple(self.scenarios))
        given: Any = range(self.seeds) if isinstance(self.seeds, numbers.Integral) else self.seeds
        most_seeds = MAX_RUNS // max(len(self.scenarios), 1)
        if len(seeds := list(itertools.islice(given, most_seeds + 1))) > most_seeds:
            raise InputError(f"a suite may have at most {MAX_RUNS:,} runs, which is scenarios times seeds")
        object.__setattr__(self, "seeds", tuple(check_integer("a seed", seed) for seed in seeds))
        check_integer("rounds", self.rounds, 1)
        check_integer("version", self.version, 1)
        object.__setattr__(self, "coin_rewards", _flag("coin_rewards", self.coin_rewards))
        if self.draw is not None:
            object.__setattr__(self, "draw", check_integer("draw", self.draw, 0, 2**128))
        for what, items in ("scenario names", [each.name for each in self.scenarios]), ("seeds", self.seeds):
            if not items or len(set(items)) < len(items):
                raise InputError(f"a suite needs {what}, and they must all differ")

    @classmethod
    def from_games(cls, name: str, games: Sequence[PlayableLike], **settings: Any) -> "Suite":
        """A scenario of every class in each game. `settings` are a suite's, or options of `play`."""
        options = {key: settings.pop(key) for key in _PLAY_DEFAULTS if key in settings}
        opponents = (), "switching", "sl_omwu", "best_response", "sequence:hold=1"
        labels = [game if isinstance(game, str) else as_playable(game).name or "game" for game in games]
        labels = [f"{label} {i}" if labels.count(label) > 1 else label for i, label in enumerate(labels)]
        pairs = itertools.product(zip(labels, games, strict=True), zip(CLASSES, opponents, strict=True))
        scenarios = [
            Scenario(f"{label}/{kind}", game, kind, who, **options) for (label, game), (kind, who) in pairs
        ]
        return cls(name, scenarios, **settings)

    def scenario(self, name: str) -> Scenario:
        """The scenario of that name."""
        by_name = {scenario.name: scenario for scenario in self.scenarios}
        check_choice("scenario", name, by_name)
        return by_name[name]

    @property
    def runs(self) -> list[tuple[Scenario, int]]:
        """Each scenario with each seed."""
        return list(itertools.product(self.scenarios, self.seeds))

    @property
    def digest(self) -> str:
        """Changes when the suite's content does, even if its version was not raised.

        `evaluate` adds to it how the user's own opponents play.
        """
        parts = [self.seeds, self.rounds, *(scenario._identity() for scenario in self.scenarios)]
        if self.coin_rewards:
            parts.append("coin_rewards")
        if self.draw is not None:
            parts.append((self.name, self.draw))
        return short_digest(*parts)


def _flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, got {value!r}")
    return bool(value)
