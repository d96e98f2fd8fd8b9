"""Agents by name. Targets are lazy strings, so listing their names imports nothing."""

import copy
import inspect
import json
import pkgutil
import sys
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from ce_envs.agents.protocol import (
    FEEDBACK_LEVELS,
    Agent,
    AgentFactory,
    AgentLike,
    Seat,
    check_seat,
    is_live,
    require_feedback,
)
from ce_envs.agents.trained.recognition import model_factory
from ce_envs.agents.two_players import axelrod_options
from ce_envs.errors import InputError, check_choice, unknown
from ce_envs.games import format_spec, parse_spec


class Entry(NamedTuple):
    """A registered agent. `target(seat, **options)` makes the agent, or its rule."""

    target: str | Callable[..., Any]
    summary: str
    stated_needs: str | None = None

    @property
    def needs(self) -> str:
        """The least feedback level with which it plays: as stated, or else as its class says."""
        factory = (
            _resolve(self.target)[0]
            if isinstance(self.target, str) and not self.stated_needs
            else self.target
        )
        return self.stated_needs or getattr(factory, "needs", "bandit")


def _ours(target: str, summary: str) -> Entry:
    return Entry(f"ce_envs.agents.{target}", summary)


def _two_player(target: str, summary: str) -> Entry:
    """An agent from another library. Its feedback is stated here, so that listing it imports nothing."""
    return Entry(f"ce_envs.agents.{target}", summary, "actions")


def _stable_baselines(name: str) -> Entry:
    """Its feedback is stated here, so that listing it does not take PyTorch."""
    return Entry(
        f"ce_envs.sb3.online:{name}", f"Stable-Baselines3's {name.upper()}, learning online", "bandit"
    )


REGISTRY = {
    "omwu": _ours("learning:omwu", "Optimistic multiplicative weights"),
    "sl_omwu": _ours("learning:sl_omwu", "Stoltz-Lugosi over OMWU: no internal regret"),
    "bm_omwu": _ours("learning:bm_omwu", "Blum-Mansour over OMWU: no swap regret"),
    "tree_omwu": _ours("learning:tree_omwu", "OMWU over rooted trees, for up to 7 actions"),
    "sl_switching": _ours("learning:sl_switching", "SL-OMWU with Corollary 3.5's step"),
    "mwu": _ours("learning:mwu", "Plain multiplicative weights"),
    "regret_matching": _ours("learning:regret_matching", "Blackwell's rule on internal regret"),
    "bm_prm": _ours("learning:bm_prm", "Blum-Mansour over predictive regret matching+"),
    "bm_barrier": _ours("learning:bm_barrier", "Blum-Mansour over log-barrier optimistic FTRL"),
    "fictitious_play": _ours("best_reply:FictitiousPlay", "Best reply to the average so far"),
    "best_response": _ours("best_reply:BestResponse", "Best reply to the last round"),
    "bm_table": _ours("estimating:RewardTable", "Fills in a payoff table and feeds BM-OMWU"),
    "exp3": _ours("estimating:Exp3", "Hedge on importance-weighted rewards"),
    "sl_exp3": _ours("estimating:SLExp3", "Stoltz-Lugosi on importance-weighted rewards"),
    "bm_exp3": _ours("estimating:BMExp3", "Blum-Mansour on importance-weighted rewards"),
    "ada_swap": _ours("adaptive:ada_swap", "Blum-Mansour over optimistic AdaHedge, with a forecast"),
    "ada_table": _ours("adaptive:AdaTable", "Fills in a payoff table and feeds ada_swap"),
    "barrier_swap": _ours("barrier_swap:BarrierSwap", "Blum-Mansour over a log barrier, on rewards alone"),
    "tree_swap": _ours("tree_swap:tree_swap", "TreeSwap: the average of Hedges at several time scales"),
    "hart_mas_colell": _ours("inertia:HartMasColell", "Regret matching with inertia, from the last action"),
    "q_learning": _ours("q_learning:QLearning", "Tabular epsilon-greedy Q-learning"),
    "meta_rl": _ours("meta_rl.agent:meta_rl", "A small network, pretrained to learn within a match"),
    "ppo": _stable_baselines("ppo"),
    "a2c": _stable_baselines("a2c"),
    "dqn": _stable_baselines("dqn"),
    "uniform": _ours("scripted:uniform", "Every action equally often"),
    "constant": _ours("scripted:constant", "Always one action"),
    "fixed": _ours("scripted:fixed", "One mixed strategy, given or drawn at random"),
    "drifting": _ours("scripted:drifting", "Glides between random strategies"),
    "switching": _ours("scripted:switching", "Jumps between random strategies"),
    "sequence": _ours("scripted:sequence", "Given actions in turn: a pattern or a manipulator"),
    "sampling": _ours("random_scripts:Sampling", "Samples from mixtures that switch at random times"),
    "holding": _ours("random_scripts:Holding", "Holds random actions for random stretches"),
    "payoff_minimiser": _ours("adversaries:PayoffMinimiser", "Sees a strategy, and makes it earn least"),
    "regret_maximiser": _ours("adversaries:RegretMaximiser", "Sees a strategy, and raises its regrets most"),
    "turncoat": _ours("adversaries:Turncoat", "best_response at first, and then regret_maximiser"),
    "tit_for_tat": _ours("reactive:TitForTat", "Copies the next player's last action"),
    "grim_trigger": _ours("reactive:GrimTrigger", "Punishes one deviation for ever"),
    "win_stay_lose_shift": _ours("reactive:WinStayLoseShift", "Moves on after a poor reward"),
    "memory_one": _ours("memory_one:MemoryOne", "Cooperates by chances that depend on the last round"),
    "generous_tit_for_tat": _ours("memory_one:generous_tit_for_tat", "Tit-for-tat that sometimes forgives"),
    "suspicious_tit_for_tat": _ours("memory_one:suspicious_tit_for_tat", "Tit-for-tat that defects first"),
    "joss": _ours("memory_one:joss", "Tit-for-tat that sometimes cheats"),
    "firm_but_fair": _ours("memory_one:firm_but_fair", "Tit-for-tat that tries to end mutual defection"),
    "pavlov": _ours("memory_one:pavlov", "Cooperates if both made the same move"),
    "extortion": _ours("memory_one:extortion", "Zero-determinant: takes a multiple of the other's gain"),
    "generous_zd": _ours("memory_one:generous_zd", "Zero-determinant: bears a multiple of the other's loss"),
    "equalizer": _ours("memory_one:equalizer", "Zero-determinant: fixes the other's payoff"),
    "axelrod": _two_player("axelrod:AxelrodPlayer", "A strategy of the Axelrod library, by strategy="),
    "roshambo": _two_player("roshambo:RoshamboBot", "A rock-paper-scissors bot of OpenSpiel's, by bot="),
    "obedient": _ours("signals:Obedient", "Follows the correlation device"),
    "per_signal": _ours("signals:per_signal", "One copy of an agent for each recommendation"),
}


def list_agents() -> list[str]:
    """The registered names."""
    return list(REGISTRY)


def register_agent(
    name: str, factory: Callable[..., Agent], needs: str = "bandit", summary: str = ""
) -> None:
    """Make `factory(seat, **options)` available under `name`, given at least the feedback it `needs`."""
    check_choice("feedback level", needs, FEEDBACK_LEVELS)
    if isinstance(getattr(REGISTRY.get(name), "target", None), str):
        raise InputError(f"{name!r} is a built-in agent; choose another name")
    REGISTRY[name] = Entry(factory, summary, needs)


@cache
def _tuned() -> dict[str, dict[str, dict[str, Any]]]:
    return dict(json.loads(files("ce_envs.agents").joinpath("settings.json").read_bytes()))


@cache
def _resolve(target: str) -> tuple[Callable[..., Agent], list[str] | None]:
    factory = pkgutil.resolve_name(target)
    return factory, _option_names(factory)


def _option_names(factory: Callable[..., Agent]) -> list[str] | None:
    """The options that a factory takes, or `None` if it takes any."""
    parameters = list(inspect.signature(factory).parameters.values())[1:]
    return None if any(p.kind is p.VAR_KEYWORD for p in parameters) else [p.name for p in parameters]


class AgentSpec:
    """An agent with options, such as `AgentSpec("sl_omwu", eta=0.1)`. It is a factory.

    The agent is a registered name; or one of your own, as `module:attribute` or as the factory itself.
    """

    def __init__(self, name: str | Callable[..., Agent], /, **options: Any) -> None:
        self.name = name if isinstance(name, str) else str(getattr(name, "__name__", type(name).__name__))
        self.options = options
        if isinstance(name, str) and ":" not in name:
            check_choice("agent", name, REGISTRY)
            self.entry = REGISTRY[name]
        else:
            factory = _checked_factory(import_attribute(name) if isinstance(name, str) else name)
            self.entry = Entry(factory, "", FEEDBACK_LEVELS[0])

    def with_defaults(self, options: dict[str, Any]) -> "AgentSpec":
        """The same agent, with those of these options that it does not set itself."""
        spec = copy.copy(self)
        spec.options = options | self.options
        return spec

    def resolve(self) -> tuple[Callable[..., Agent], list[str] | None]:
        """The function that makes the agent, and the options that it takes."""
        target = self.entry.target
        return _resolve(target) if isinstance(target, str) else (target, _option_names(target))

    def settings(self, feedback: str) -> dict[str, Any]:
        """Its options, over the ones tuned for that feedback level or the nearest below."""
        tuned = _tuned().get(self.name, {}) if isinstance(self.entry.target, str) else {}
        levels = [level for level in FEEDBACK_LEVELS[: FEEDBACK_LEVELS.index(feedback) + 1] if level in tuned]
        return {**(tuned[levels[-1]] if levels else {}), **self.options}

    def check(self, feedback: str) -> Callable[..., Agent]:
        """The function that makes the agent, if it can play with these options and that feedback."""
        kin = {"sl": "sl_exp3", "bm": "bm_exp3"}.get(self.name[:2], "exp3")
        require_feedback(self.name, self.entry.needs, feedback, instead=kin)
        factory, known = self.resolve()
        for option in self.options:
            if known is not None and option not in known:
                raise InputError(f"{self.name}: {unknown('option', option, known)}")
        return factory

    def __call__(self, seat: Seat) -> Agent:
        """The agent for that seat."""
        from ce_envs.agents.rule import RuleAgent, SeatRule  # Loads Numba.

        made = self.check(seat.feedback)(seat, **self.settings(seat.feedback))
        return RuleAgent(made, seat) if isinstance(made, SeatRule) else made

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AgentSpec) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        return format_spec(self.name, self.options)

    def __repr__(self) -> str:
        return f"AgentSpec({', '.join([repr(self.name), *(f'{k}={v!r}' for k, v in self.options.items())])})"


def import_attribute(reference: str) -> Any:
    """`module:attribute`, found from the working directory too."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return pkgutil.resolve_name(reference)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise InputError(f"cannot load {reference!r}: {error}") from error


def as_factory(agent: AgentLike) -> AgentFactory:
    """A factory from a spec, a factory, a name or `module:attribute`; the last two may end in `:a=1,b=2`.

    A Stable-Baselines3 model, or the path of a saved one, becomes a `ModelAgent`.
    """
    if (trained := model_factory(agent)) is not None:
        return trained
    if not isinstance(agent, str):
        return _checked_factory(agent)
    if ":" in agent and "=" not in agent:
        return _checked_factory(import_attribute(agent))
    if agent.partition("=")[0].count(":") < 2:
        name, options = parse_spec(agent)
        return AgentSpec(name, **options)
    module, _, rest = agent.partition(":")
    attribute, options = parse_spec(rest)
    return AgentSpec(f"{module}:{attribute}", **options)


def _checked_factory(found: Any) -> AgentFactory:
    if (options := axelrod_options(found)) is not None:
        return AgentSpec("axelrod", **options)
    if is_live(found):
        raise InputError("this needs a fresh agent each time: pass its class or a factory, not an instance")
    if hasattr(found, "strategy") and hasattr(found, "update") and not hasattr(found, "act"):
        raise InputError(
            "a learner is not yet an agent: use its name, such as 'sl_omwu', or LearnerAgent(learner)"
        )
    if not callable(found):
        raise InputError(f"an agent is a name, an AgentSpec or a factory that takes a Seat; got {found!r}")
    factory: AgentFactory = found
    return factory


def make_agent(agent: AgentLike, seat: Seat) -> Agent:
    """The agent for `seat`. A live one is returned as it is."""
    made: Any = agent if is_live(agent) else as_factory(agent)(seat)
    if not is_live(made):
        raise InputError(f"an agent needs the methods act and observe, but the factory returned {made!r}")
    check_seat(made, seat)
    live: Agent = made
    return live
