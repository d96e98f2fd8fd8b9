"""`ppo`, `a2c` and `dqn`, which learn during a match, and what can be done with them afterwards."""

import copy
import pickle
import zipfile

import gymnasium
import numpy as np
import pytest
import torch
from stable_baselines3 import A2C, DQN, PPO

import ce_envs
from ce_envs import InputError
from ce_envs.sb3 import ModelAgent, SeatVecEnv, action_probabilities

ID = "ce_envs/RepeatedGame-v0"
GAME = "random:actions=3x3"
ALGORITHMS = {"ppo": PPO, "a2c": A2C, "dqn": DQN}
BLANK = np.zeros(10, np.float32)


@pytest.mark.parametrize("agent", ["ppo", "a2c", "dqn"])
def test_online_agents_have_under_half_the_regret_of_uniform(agent):
    learner, blind = (
        ce_envs.play("random:actions=4x3", [a, "sl_omwu"], 4000, seed=0) for a in (agent, "uniform")
    )
    assert learner.swap_regret[0] < blind.swap_regret[0] / 2
    assert learner.agents[0].model.num_timesteps >= 3999


def test_two_ppos_are_independent_and_repeat_exactly():
    before = np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()  # noqa: NPY002
    first = ce_envs.play("stag_hunt", "ppo", 300, seed=0, trace=True)
    assert before == (np.random.get_state()[1].tolist(), torch.get_rng_state().tolist())  # noqa: NPY002
    np.random.seed(1), torch.manual_seed(1)  # noqa: NPY002
    again = ce_envs.play("stag_hunt", "ppo", 300, seed=0, trace=True)
    np.testing.assert_array_equal(first.trace.strategies, again.trace.strategies)
    seen = np.zeros(first.agents[0].seat.observation_space.shape, np.float32)
    left, right = (agent.probabilities(seen) for agent in first.agents)
    assert left.sum() == pytest.approx(1, abs=1e-12) and abs(left - right).max() > 1e-4


def test_an_online_agent_can_be_saved_and_frozen(tmp_path):
    agent = ce_envs.play("prisoners_dilemma", ["ppo", "constant"], 1000, seed=0).agents[0]
    agent.model.save(tmp_path / "model")
    for frozen in ce_envs.freeze(agent), ModelAgent(tmp_path / "model"):
        assert ce_envs.play("prisoners_dilemma", [frozen, "constant"], 20).joint[1, 0] > 0.8


@pytest.mark.parametrize("name", ALGORITHMS)
def test_afterwards_the_model_is_an_ordinary_one(name, tmp_path):
    agent = ce_envs.play(GAME, [name, "uniform"], 70, seed=0).agents[0]
    agent.model.save(tmp_path / "model")
    loaded = ALGORITHMS[name].load(tmp_path / "model")
    np.testing.assert_array_equal(action_probabilities(loaded, BLANK), agent.probabilities(BLANK))
    assert type(loaded.policy).__module__.startswith("stable_baselines3")
    with zipfile.ZipFile(tmp_path / "model.zip") as archive:
        assert b"ce_envs.sb3" not in archive.read("data")

    agent.model.set_env(SeatVecEnv(GAME, 1))
    assert agent.model.learn(70).num_timesteps >= 70


@pytest.mark.parametrize("name", ALGORITHMS)
def test_reading_a_model_in_mid_match_leaves_the_match_alone(name, tmp_path):
    frozen = []

    def look(report):
        agent = report.agents[0]
        agent.model.predict(BLANK)
        agent.model.save(tmp_path / "model")
        frozen.append((pickle.loads(pickle.dumps(ce_envs.freeze(agent))), agent.probabilities(BLANK)))

    watched = ce_envs.play(GAME, [name, "uniform"], 140, seed=0, callback=look, every=70)
    np.testing.assert_array_equal(watched.joint, ce_envs.play(GAME, [name, "uniform"], 140, seed=0).joint)
    assert len(frozen) == 2
    for agent, strategy in frozen:
        np.testing.assert_array_equal(agent.act(BLANK), strategy)


@pytest.mark.parametrize("name", ALGORITHMS)
def test_an_online_agent_says_to_freeze_it_and_then_works(name):
    agents = ce_envs.play(GAME, ["uniform", name], 70, seed=0).agents
    for use in (
        pickle.dumps,
        copy.deepcopy,
        lambda agents: gymnasium.make(ID, game=GAME, opponents=agents[1]).reset(),
        lambda agents: ce_envs.play(GAME, agents, 5),
        lambda agents: ce_envs.play(GAME, list(agents), 5),
    ):
        with pytest.raises(InputError, match=r"seat 1 .*ce_envs\.freeze"):
            use(agents)

    frozen = pickle.loads(pickle.dumps(agents.replace(1, ce_envs.freeze(agents[1]))))
    trace = ce_envs.play(GAME, list(frozen), 1, trace=True).trace
    np.testing.assert_allclose(trace.strategies[1][0], agents[1].probabilities(BLANK))
    env = gymnasium.make(ID, game=GAME, opponents=frozen[1])
    env.reset(seed=0)
    assert env.step(0)[1] in ce_envs.load_game(GAME).payoffs[0][0]


@pytest.mark.parametrize("game", ["random:actions=3x2", "random:actions=3x6", "random:actions=2x3"])
def test_a_frozen_agent_refuses_another_game(game):
    frozen = ce_envs.freeze(ce_envs.play(GAME, ["ppo", "uniform"], 5, seed=0).agents[0])
    with pytest.raises(InputError, match=r"model .*(trained with|has 3 actions|game, feedback)"):
        ce_envs.play(game, [frozen, "uniform"], 5)
    with pytest.raises(InputError, match=r"10 entries, but got shape \(9,\)"):
        frozen.act(BLANK[:9])


def test_check_seat_refuses_an_equal_width_and_accepts_richer_feedback():
    def seat_of(game, feedback):
        return ce_envs.play(game, ["ppo", "uniform"], 1, feedback).agents[0].seat

    full, bandit = (
        ce_envs.play(GAME, ["ppo", "uniform"], 70, level, seed=0).agents[0] for level in ("full", "bandit")
    )
    with pytest.raises(InputError, match="needs 'full' feedback"):
        ce_envs.freeze(full).check_seat(seat_of("random:actions=3x6", "actions"))

    frozen, observation = ce_envs.freeze(bandit), np.float32([0.1, 0.2, 0.3, 0, 1, 0, 0.2, 0, 0, 1])
    frozen.check_seat(seat_of(GAME, "full"))
    np.testing.assert_array_equal(frozen.act(observation), bandit.probabilities(observation[3:7]))


@pytest.mark.parametrize(
    "name", ["a2c:learning_rate=0.002", "dqn:learning_rate=0.002,exploration_fraction=0.5"]
)
def test_with_a_discount_an_agent_learns_to_cooperate_with_tit_for_tat(name):
    """Defecting pays at once, and cooperating pays more in the long run from a discount of 2/3 on."""
    for gamma, cooperates in (0, 0.0), (0.8, 1.0):
        agents = [f"{name},gamma={gamma}", "tit_for_tat"]
        trace = ce_envs.play("prisoners_dilemma", agents, 1200, "actions", seed=0, trace=True).trace
        assert trace.strategies[0][-100:, 0].mean() == pytest.approx(cooperates, abs=0.15)


@pytest.mark.parametrize("activation", [torch.nn.Tanh, torch.nn.ELU])
def test_rollouts_hold_the_values_and_probabilities_of_the_policy_as_it_has_learned(activation):
    """The first network is mirrored in NumPy, and the second is not."""
    options = {"n_steps": 16, "learning_rate": 0.01, "policy_kwargs": {"activation_fn": activation}}
    model = (
        ce_envs.play(GAME, [ce_envs.AgentSpec("ppo", gamma=0.9, **options), "uniform"], 47, seed=0)
        .agents[0]
        .model
    )
    rollout = model.rollout_buffer
    observations, actions = (torch.tensor(each[:15, 0]) for each in (rollout.observations, rollout.actions))
    values, log_probabilities, _ = model.policy.evaluate_actions(observations, actions.flatten())
    np.testing.assert_allclose(rollout.values[:15], values.detach(), atol=1e-5)
    np.testing.assert_allclose(rollout.log_probs[:15, 0], log_probabilities.detach(), atol=1e-5)


def test_where_the_range_says_nothing_rewards_are_scaled_by_those_seen():
    payoffs = np.array([[[0, -1e9], [1, -1e9]], [[0, 0], [0, 0]]])  # The second column is never played.
    game = ce_envs.Game(payoffs, default_scale="observed")
    report = ce_envs.play(game, ["a2c:learning_rate=0.005", "constant"], 400, "bandit", seed=0, trace=True)
    assert report.trace.strategies[0][-1, 1] > 0.95
