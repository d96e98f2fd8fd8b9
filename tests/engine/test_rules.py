"""Every built-in agent plays the same compiled, from Python and side by side, and really is compiled."""

import copy
import pickle
from functools import partial

import gymnasium
import numpy as np
import pytest
import reference

import ce_envs
from ce_envs.agents.rule import RuleAgent, SeatRule
from ce_envs.compiled import floats
from ce_envs.engine.engine import Engine

ID = "ce_envs/RepeatedGame-v0"
NEED_A_SIGNAL = ("obedient", "per_signal")
VARIANTS = [
    "q_learning:memory=2,discount=0.9,initial=3",
    "regret_matching:phi=external",
    "sl_switching:constant=0.0005,slack=0.000001",
    "per_signal:agent=bm_table",
    "per_signal:agent=switching",
    "bm_omwu:eta=300",
]
RULES = [
    name for name in ce_envs.list_agents() if name not in ("ppo", "a2c", "dqn", "axelrod", "roshambo")
] + VARIANTS
MEASURES = "swap_regret", "internal_regret", "external_regret", "returns", "joint"

INFORMED = ("payoff_minimiser", "regret_maximiser", "turncoat")  # Only the engine can show them strategies.

each_rule = pytest.mark.parametrize("name", RULES)
each_rule_that_python_can_run = pytest.mark.parametrize("name", [n for n in RULES if n not in INFORMED])


def options_for(name, shape):
    return {"signal": np.full(shape, 1 / np.prod(shape))} if name.startswith(NEED_A_SIGNAL) else {}


class InPython:
    """Hides an agent from the engine, which then has to ask it."""

    def __init__(self, seat, name):
        agent = ce_envs.Population([name])(seat)
        self.act, self.observe = agent.act, agent.observe


@pytest.fixture
def no_python(monkeypatch):
    """From here on, a built-in agent fails if it is asked or told anything in Python."""

    def forbid():
        for kind in RuleAgent, ce_envs.LearnerAgent:
            for method in "act", "observe":
                monkeypatch.setattr(kind, method, lambda *_: pytest.fail("a rule was run from Python"))

    return forbid


def assert_same(first, second):
    for measure in MEASURES:
        np.testing.assert_array_equal(getattr(first, measure), getattr(second, measure))
    np.testing.assert_array_equal(first.curves.swap_regret, second.curves.swap_regret)


@each_rule_that_python_can_run
@pytest.mark.parametrize("shape", [(3, 3), (5, 2, 6)])
def test_compiled_and_python_play_agree(name, shape, no_python):
    game = ce_envs.Game(reference.random_payoffs(shape)).normalized()
    match = partial(ce_envs.play, game, rounds=300, seed=1, **options_for(name, shape))
    asked = match(partial(InPython, name=name))
    no_python()
    compiled = match(name)
    assert_same(compiled, asked)
    assert compiled.agents.gave_actions == asked.agents.gave_actions


@each_rule
def test_a_batch_is_compiled_side_by_side_and_agrees(name, no_python, monkeypatch):
    shape = (3, 3) if name == "tree_omwu" else (5, 6)  # More trees would not fit side by side.
    games = [reference.random_payoffs(shape, seed) * (1 + seed) for seed in range(13)]
    options, lanes, start = options_for(name, shape), [], Engine.start
    no_python()
    alone = [ce_envs.play(game, name, 150, seed=5 + i, **options) for i, game in enumerate(games)]
    monkeypatch.setattr(Engine, "start", lambda self, *rest: lanes.append(self.lanes) or start(self, *rest))
    batch = ce_envs.play_batch(games, name, 150, seed=5, workers=1, **options)
    assert lanes == [13]
    for first, second in zip(batch, alone, strict=True):
        assert_same(first, second)


@pytest.mark.parametrize(("name", "rounds"), [("q_learning:memory=1", 2000), ("sl_omwu", 20)])
def test_the_agents_of_a_batch_carry_on(name, rounds):
    games = [reference.random_payoffs((3, 3), seed) for seed in range(300)]
    agents = ce_envs.play_batch(games, name, rounds, seed=0, workers=1)[140].agents
    alone = ce_envs.play(games[140], name, rounds, seed=140).agents
    assert_same(ce_envs.play(games[140], agents, 50), ce_envs.play(games[140], alone, 50))


def run(env, steps=60):
    results = [env.reset(seed=0)]
    env.action_space.seed(0)
    return results + [env.step(env.action_space.sample()) for _ in range(steps)]


@each_rule_that_python_can_run
def test_compiled_opponents_in_a_vector_environment_agree(name, no_python):
    game = ce_envs.Game(reference.random_payoffs((5, 6))).normalized()
    make = partial(gymnasium.make_vec, ID, 5, game=game, continuation=0.95, **options_for(name, (5, 6)))
    asked = run(make(opponents=partial(InPython, name=name)))
    no_python()
    np.testing.assert_equal(run(make(opponents=name)), asked)


@pytest.mark.parametrize("with_python", [False, True])
def test_a_population_mixes_rules_and_settings_from_lane_to_lane(with_python, no_python):
    members = [name for name in RULES if not name.startswith(NEED_A_SIGNAL)] + ["omwu:eta=0.1", "omwu:eta=3"]
    members += [ce_envs.Population(["fixed", "exp3"]), *[reference.Spy] * 5 * with_python]
    settings = {"game": "random:actions=5x6", "opponents": ce_envs.Population(members), "continuation": 0.8}
    no_python()
    native, looped = (gymnasium.make_vec(ID, 20, mode, **settings) for mode in (None, "sync"))
    np.testing.assert_equal(run(native), run(looped))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_of_a_vector_environment_has_opponents_of_its_own(clone):
    members = ["per_signal", "sl_exp3", "q_learning", reference.Spy]
    options = {"signal": np.full((5, 6), 1 / 30), "continuation": 0.9}
    game = ce_envs.Drift("random:actions=5x6", "random:actions=5x6,seed=1", 9)
    env = gymnasium.make_vec(ID, 12, game=game, opponents=ce_envs.Population(members), **options)
    run(env, 7)
    twin, moves = clone(env), [env.action_space.sample() for _ in range(30)]
    np.testing.assert_equal([env.step(move) for move in moves], [twin.step(move) for move in moves])


@pytest.mark.parametrize(
    "options",
    [{"noise": 0.3}, {"trace": True}, {"signal": np.full((3, 3), 1 / 9)}, {"coin_rewards": True}, {}],
)
def test_no_option_of_play_leaves_compiled_code(options, no_python):
    game = ce_envs.Drift("shapley", "climbing", 100)
    asked = ce_envs.play(game, partial(InPython, name="sl_exp3"), 200, seed=0, **options)
    no_python()
    assert_same(ce_envs.play(game, "sl_exp3", 200, seed=0, **options), asked)


def test_an_overridden_method_is_not_skipped():
    class Stubborn(ce_envs.OMWU):
        def update(self, payoffs):
            pass

    patched = ce_envs.LearnerAgent(ce_envs.OMWU(2))
    patched.observe = lambda feedback: None
    report = ce_envs.play("prisoners_dilemma", [ce_envs.LearnerAgent(Stubborn(2)), patched], 50)
    np.testing.assert_allclose(report.joint, 0.25)


class FollowTheReward(SeatRule):
    """The agent that `docs/contributing.md` builds."""

    totals = floats("num_actions", "lanes")

    def run(self):
        for b in range(self.lanes):
            self.totals[int(self.action[b]), b] += self.reward[b]
            earned = self.totals[:, b].sum()
            for k in range(self.num_actions):
                self.strategy[k, b] = (1 + self.totals[k, b]) / (self.num_actions + earned)


def test_a_new_rule_needs_only_to_be_registered(no_python, monkeypatch):
    monkeypatch.setattr("ce_envs.agents.registry.REGISTRY", dict(ce_envs.agents.registry.REGISTRY))
    ce_envs.register_agent("follow", FollowTheReward)
    no_python()
    game = ce_envs.load_game("random:actions=5x6").normalized()
    trace = ce_envs.play(game, ["follow", "uniform"], 100, seed=0, trace=True).trace
    totals = 1 + np.cumsum(np.eye(5)[trace.actions[:, 0]] * trace.rewards[:, :1], axis=0)
    np.testing.assert_allclose(trace.strategies[0][1:], (totals / totals.sum(axis=1, keepdims=True))[:-1])
