"""The full-feedback learners as agents."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from ce_envs import learners
from ce_envs.agents.protocol import Feedback, Seat, require_feedback
from ce_envs.agents.rule import scale_for
from ce_envs.arrays import Floats, Floats32
from ce_envs.errors import InputError
from ce_envs.learners.barrier import LogBarrierRule
from ce_envs.learners.base import RuleLearner, check_actions
from ce_envs.learners.blackwell import PredictiveRule
from ce_envs.learners.initial import Initial
from ce_envs.learners.rules.base import Rule
from ce_envs.learners.rules.reductions import BlumMansourRule
from ce_envs.metrics.phi import PhiLike


class LearnerAgent:
    """Any learner as an agent: `lambda seat: LearnerAgent(MyLearner(seat.num_actions))`."""

    def __init__(self, learner: learners.Learner) -> None:
        self.learner = learner

    def act(self, observation: Floats32) -> Floats:
        """The learner's strategy."""
        return self.learner.strategy

    def observe(self, feedback: Feedback) -> None:
        """Show the learner the payoff vector."""
        if feedback.payoffs is None:
            require_feedback(type(self.learner).__name__, Rule.needs, feedback.level)
        else:
            self.learner.update(feedback.payoffs)

    def check_seat(self, seat: Seat) -> None:
        """Raise unless the seat gives payoff vectors, of the learner's length."""
        seat.require(Rule.needs, type(self.learner).__name__)
        if isinstance(self.learner, RuleLearner):
            seat.require_actions(self.learner.num_actions)


def as_agent(make_learner: Callable[..., learners.Learner]) -> Callable[..., LearnerAgent]:
    """Turn a function from a seat to a learner into an agent factory."""

    @wraps(make_learner)
    def factory(seat: Seat, **options: Any) -> LearnerAgent:
        return LearnerAgent(make_learner(seat, **options))

    vars(factory)["needs"] = Rule.needs
    return factory


def _step(eta: float | str | None, theorem: float) -> float | None:
    if isinstance(eta, str):
        if eta != "theorem":
            raise InputError(f"eta must be a number, 'theorem' or None, got {eta!r}")
        return theorem
    return eta


def _fitted(seat: Seat, scale: str | None, initial: Initial) -> dict[str, Any]:
    """The arguments that fit a multiplicative-weights learner to its seat."""
    scale = scale_for(seat, scale)
    return {"payoff_range": seat.payoff_range, "scale": scale, "initial": initial, "seed": seat.seed}


@as_agent
def omwu(
    seat: Seat,
    eta: float | str | None = None,
    constant: float = 1.0,
    initial: Initial = None,
    scale: str | None = None,
) -> learners.Learner:
    """OMWU. `eta="theorem"` is Theorem 1.1's step, with that `constant`."""
    step = _step(eta, learners.sl_theorem_step(seat.num_players, seat.rounds, constant))
    return learners.OMWU(seat.num_actions, step, **_fitted(seat, scale, initial))


@as_agent
def sl_omwu(
    seat: Seat,
    eta: float | str | None = None,
    constant: float = 1.0,
    initial: Initial = None,
    scale: str | None = None,
) -> learners.Learner:
    """SL-OMWU. `eta="theorem"` is Theorem 1.1's step, with that `constant`."""
    step = _step(eta, learners.sl_theorem_step(seat.num_players, seat.rounds, constant))
    return learners.SLOMWU(seat.num_actions, step, **_fitted(seat, scale, initial))


@as_agent
def bm_omwu(
    seat: Seat,
    eta: float | str | None = None,
    constant: float = 1.0,
    initial: Initial = None,
    scale: str | None = None,
) -> learners.Learner:
    """BM-OMWU. `eta="theorem"` is Theorem 1.3's step, with that `constant`."""
    step = _step(eta, learners.bm_theorem_step(seat.num_players, seat.num_actions, seat.rounds, constant))
    return learners.BMOMWU(seat.num_actions, step, **_fitted(seat, scale, initial))


@as_agent
def mwu(
    seat: Seat, eta: float | None = None, initial: Initial = None, scale: str | None = None
) -> learners.Learner:
    """Plain multiplicative weights."""
    return learners.MWU(seat.num_actions, eta, **_fitted(seat, scale, initial))


@as_agent
def tree_omwu(
    seat: Seat, eta: float | None = None, initial: Initial = None, scale: str | None = None
) -> learners.Learner:
    """OMWU over rooted trees."""
    return learners.TreeOMWU(seat.num_actions, eta, **_fitted(seat, scale, initial))


@as_agent
def sl_switching(
    seat: Seat, constant: float = 1.0, slack: float = 1.0, initial: Initial = None, scale: str | None = None
) -> learners.Learner:
    """SL-OMWU with Corollary 3.5's step."""
    setting = seat.num_actions, seat.num_players, seat.rounds
    return learners.SwitchingSLOMWU(*setting, constant, slack, **_fitted(seat, scale, initial))


@as_agent
def regret_matching(seat: Seat, phi: PhiLike = "internal", scale: str | None = None) -> learners.Learner:
    """Blackwell's learner for the deviations `phi`."""
    return learners.Blackwell(seat.num_actions, phi, seat.payoff_range, scale=scale_for(seat, scale))


@as_agent
def bm_prm(seat: Seat, scale: str | None = None) -> learners.Learner:
    """Blum-Mansour over predictive regret matching+."""
    return _blum_mansour(seat, PredictiveRule, scale)


@as_agent
def bm_barrier(seat: Seat, eta: float = 1.0, scale: str | None = None) -> learners.Learner:
    """Blum-Mansour over log-barrier optimistic FTRL."""
    return _blum_mansour(seat, partial(LogBarrierRule, eta=eta), scale)


def _blum_mansour(seat: Seat, make_row: Callable[[int], Rule], scale: str | None) -> RuleLearner:
    rule = BlumMansourRule(check_actions(seat.num_actions, pairs=True), make_row)
    return RuleLearner(rule, seat.payoff_range, scale_for(seat, scale))
