"""Which agents the engine may run as rules, without changing what they would have done in Python."""

from typing import Any

from ce_envs.agents.informed import InformedRule
from ce_envs.agents.learning import LearnerAgent
from ce_envs.agents.protocol import Seat
from ce_envs.agents.registry import AgentSpec
from ce_envs.agents.rule import RuleAgent, SeatRule
from ce_envs.learners.base import RuleLearner
from ce_envs.learners.rules.base import Rule


def _behaves_as(thing: Any, kind: type, *methods: str) -> bool:
    """Whether it is of that class, and neither a subclass nor an assignment has replaced those methods."""
    return isinstance(thing, kind) and all(
        getattr(type(thing), name) is getattr(kind, name) and name not in vars(thing) for name in methods
    )


def rule_of(agent: Any, seat: Seat) -> Rule | None:
    """The agent's own rule, if running it in this seat does just what the agent's methods do."""
    if _behaves_as(agent, RuleAgent, "act", "observe"):
        rule, payoff_range = agent.rule, agent.seat.payoff_range
    elif _behaves_as(agent, LearnerAgent, "act", "observe") and _behaves_as(
        agent.learner, RuleLearner, "strategy", "update"
    ):
        rule, payoff_range = agent.learner.rule, agent.learner.payoff_range
    else:
        return None
    scaled_alike = payoff_range == seat.payoff_range or rule.in_game_units
    return rule if rule.num_actions == seat.num_actions and scaled_alike else None


def suits_like_seats(rule: Rule) -> bool:
    """Whether a pattern for one seat serves any other with the same feedback and number of actions."""
    return not (isinstance(rule, InformedRule) or (isinstance(rule, SeatRule) and rule.players))


def is_pattern(factory: object) -> bool:
    """Whether a rule from this factory can be copied into other lanes, and there be given its `start`."""
    if not isinstance(factory, AgentSpec):
        return False
    target = factory.entry.target
    return isinstance(target, str) or (isinstance(target, type) and issubclass(target, Rule))
