"""One run of a suite: the match that it is, and the record that its seats' records come to."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ce_envs.agents.protocol import AgentFactory
from ce_envs.benchmark.suite import Scenario, Suite
from ce_envs.engine.chance import derive
from ce_envs.match.match import curve_rounds
from ce_envs.metrics.sums import REGRETS
from ce_envs.runs.match import MatchSpec
from ce_envs.runs.store import Record


@dataclass(frozen=True)
class Run:
    """All of a run's randomness is a one-way hash of the suite's draw, the scenario's name and the seed."""

    suite: Suite
    scenario: Scenario
    seed: int

    @property
    def key(self) -> tuple[str, int]:
        """What tells it from the suite's other runs."""
        return self.scenario.name, self.seed

    def _seed_for(self, *purpose: object, bits: int = 62) -> int:
        draw = () if self.suite.draw is None else (self.suite.name, self.suite.draw)
        return derive(*draw, *self.key, *purpose, bits=bits)

    def _order(self, seat: int) -> list[int]:
        return sorted(range(self.scenario.num_actions[seat]), key=lambda k: self._seed_for("order", seat, k))

    def match(self, agent: AgentFactory, track: str) -> MatchSpec:
        """The match in which this agent gets that track's feedback. Opponents always get full feedback."""
        scenario, own = self.scenario, self.scenario.agent_seats
        seats = range(len(scenario.num_actions))
        given: Any = scenario.opponents
        opponents = iter(given)
        orders = {seat: self._order(seat) for seat in (seats if scenario.shuffle_opponents else own)}
        coins = self.suite.coin_rewards and track == "bandit"
        options = {
            "feedback": [track if seat in own else "full" for seat in seats],
            "coin_rewards": [coins and seat in own for seat in seats],
            # Only the agent knows its actions by their shuffled numbers: opponents see the game's own.
            "labels": {scenario.seat: orders[scenario.seat]} if given else {},
            "neutral_names": True,
            **scenario.options,
        }
        return MatchSpec(
            scenario.game,
            [agent if seat in own else next(opponents) for seat in seats],
            self.suite.rounds,
            self._seed_for("match"),
            options,
            game_seed=self._seed_for("game"),
            global_seed=self._seed_for("globals", bits=32),
            normalised=True,
            orders=orders,
            ce_distance=scenario.kind == "self_play",
        )

    def record(self, outcome: Record) -> Record:
        """The run's own fields, from the outcome of its match."""
        scenario = self.scenario
        which = {
            "scenario": scenario.name,
            "kind": scenario.kind,
            "scored": scenario.scored,
            "seed": self.seed,
        }
        if outcome["status"] != "ok":
            return which | outcome
        seats = [outcome["seats"][seat] for seat in scenario.agent_seats]
        first, returns = seats[0], np.array([seat["returns"] for seat in seats])
        # If chance has ended the match early, its curve stays level from there.
        marks, worst = curve_rounds(self.suite.rounds), np.max([seat["curves"][0] for seat in seats], axis=0)
        return {
            **which,
            "status": "ok",
            "rounds_played": first["rounds"],
            **{name: max(seat[name] for seat in seats) for name in REGRETS},
            "mean_return": float(returns.mean() / first["rounds"]),
            "ce_distance": first["ce_distance"],
            "welfare": float(returns.sum() / first["rounds"]) if scenario.kind == "self_play" else None,
            "gave": "actions" if any(seat["gave"] == "actions" for seat in seats) else "probabilities",
            "curve_rounds": list(marks),
            "curve": [float(f"{point:.4g}") for point in np.interp(marks, first["curve_rounds"], worst)],
            "wall_time": first["wall_time"],
            "versions": first["versions"],
        }


def runs_of(suite: Suite) -> dict[tuple[str, int], Run]:
    """A suite's runs, by scenario name and seed."""
    return {(scenario.name, seed): Run(suite, scenario, seed) for scenario, seed in suite.runs}
