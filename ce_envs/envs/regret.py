"""`RegretWrapper`: regret in the infos of a PettingZoo environment."""

from collections.abc import Mapping, Sequence
from typing import Any

from pettingzoo.utils import BaseParallelWrapper

from ce_envs.arrays import Floats32
from ce_envs.envs.aec import TakingTurns
from ce_envs.envs.base import Forwarding
from ce_envs.envs.handouts import StartInfo
from ce_envs.envs.parallel import Infos, RepeatedGame, Step
from ce_envs.errors import InputError
from ce_envs.metrics.phi import PhiLike, as_phis
from ce_envs.metrics.report import Report
from ce_envs.metrics.sums import MEASURES


class RegretWrapper(Forwarding, BaseParallelWrapper):  # type: ignore[misc]
    """Adds `swap_regret`, `internal_regret`, `external_regret` and `ce_gap` to every info.

    They are totals over the episode so far (`ce_gap` is per round), on actions in discrete mode and on
    strategies otherwise. Given `env(...)` instead of `parallel_env(...)`, it returns an AEC environment.

    Args:
        phi: A set of deviations, or one for each player. Adds `phi_regret`.
    """

    def __new__(cls, env: Any = None, phi: PhiLike | Sequence[PhiLike] | None = None) -> Any:
        return TakingTurns(cls(env.env, phi)) if isinstance(env, TakingTurns) else super().__new__(cls)

    def __init__(self, env: Any, phi: PhiLike | Sequence[PhiLike] | None = None) -> None:
        base = getattr(env, "unwrapped", None)
        if not isinstance(base, RepeatedGame) or hasattr(env, "agent_iter"):
            raise InputError("RegretWrapper takes what ce_envs.parallel_env or ce_envs.env returns")
        super().__init__(env)
        self._base = base
        self._given_phi = phi
        self._fit_phi()
        self._connect()

    def _fit_phi(self) -> None:
        """Each episode's game may have a shape of its own."""
        given = self._given_phi
        self._phi = None if given is None else as_phis(given, self._base.game.num_actions)

    def _connect(self) -> None:
        """A copy of the wrapper would have copies of these views, which no longer follow the engine."""
        self._measures = list(zip(self._base.possible_agents, self._base.track_regret(), strict=True))

    @property
    def agents(self) -> list[str]:
        """The agents whose episode is running."""
        return self._base.agents

    def report(self) -> Report:
        """The report on the current episode so far."""
        return self._base.episodes.report()

    @property
    def last_report(self) -> Report | None:
        """The report on the last episode that ended, or that a reset cut short."""
        return self._base.episodes.last_reports[0]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Floats32], Infos]:
        """Start an episode, with no regret."""
        observations, infos = self.env.reset(seed=seed, options=options)
        self._fit_phi()
        zeros = dict.fromkeys(MEASURES + ("phi_regret",) * (self._phi is not None), 0.0)
        for info in infos.values():
            (info.start if isinstance(info, StartInfo) else info).update(zeros)
        return observations, infos

    def step(self, actions: Mapping[str, Any]) -> Step:
        """Play one round, and add the regrets to its infos."""
        result: Step = self.env.step(actions)
        infos = result[4]
        for agent, measures in self._measures:
            info = infos[agent]
            info["swap_regret"], info["internal_regret"], info["external_regret"], info["ce_gap"] = (
                measures.tolist()
            )
        if self._phi is not None:
            regrets = self.report().phi_regret(self._phi).tolist()
            for agent, regret in zip(self._base.possible_agents, regrets, strict=True):
                infos[agent]["phi_regret"] = regret
        return result

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._connect()
