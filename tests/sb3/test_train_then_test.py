"""One policy, played through its training environment and through `play`, sees and does the same."""

import pickle
import subprocess
import sys
from functools import partial

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from hypothesis import given
from hypothesis import strategies as st
from sb3_contrib import MaskablePPO, RecurrentPPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

import ce_envs
from ce_envs import InputError, Pretraining, RandomGames, Scenario, Suite, TorchAgent
from ce_envs.agents.trained.layers import Layers
from ce_envs.agents.trained.recognition import names_saved_model
from ce_envs.games import as_game
from ce_envs.sb3 import ModelAgent, SeatVecEnv, SelfPlayVecEnv, SuiteVecEnv

ID, GAME, ROUNDS = "ce_envs/RepeatedGame-v0", "random:actions=3x3", 12


def untrained(algorithm, env, **policy_options):
    """A small model with weights so large that every input matters to its play."""
    recurrent = {"lstm_hidden_size": 6, "n_lstm_layers": 2} if algorithm is RecurrentPPO else {}
    options = {"buffer_size": 10} if algorithm is DQN else {"n_steps": 8, "batch_size": 8}
    policy = {"net_arch": [8], **recurrent, **policy_options}
    model = algorithm(
        "MlpLstmPolicy" if recurrent else "MlpPolicy", env, policy_kwargs=policy, seed=0, **options
    )
    with torch.no_grad():
        for weights in model.policy.parameters():
            weights += 0.4 * torch.randn_like(weights)
    return model


def match(agent, game, seat=0, opponent="sequence:hold=1", feedback="full", **options):
    agents = [agent if each == seat else opponent for each in range(as_game(game).num_players)]
    return ce_envs.play(game, agents, ROUNDS, feedback, seed=3, trace=True, **options)


def suite_of(game, seat, opponent):
    return Suite("own", [Scenario("only", game, "learning", opponent, seat)], rounds=ROUNDS)


@pytest.mark.parametrize(
    ("algorithm", "activation", "track", "game", "seat", "history"),
    [
        (PPO, nn.Tanh, "full", "random:actions=2x3x4", 1, 1),
        (PPO, nn.ELU, "bandit", GAME, 0, 2),
        (RecurrentPPO, nn.ReLU, "actions", GAME, 1, 3),
        (RecurrentPPO, nn.ELU, "full", GAME, 0, 0),
    ],
)
def test_a_model_from_sampled_mode_plays_the_very_match_of_its_environment(
    algorithm, activation, track, game, seat, history, tmp_path
):
    """The match has full feedback, one frame, no padding and no wrapper. ELU is not mirrored in NumPy."""
    options = {"action_mode": "sampled", "reward": "regret", "history": history}
    env = VecNormalize(SuiteVecEnv(suite_of(game, seat, "sl_omwu"), 1, track, **options))
    model = untrained(algorithm, env, activation_fn=activation).learn(16)
    env.training = False
    env.seed(3)
    observation, state, drawn = env.reset(), None, []
    for _ in range(ROUNDS):
        weights, state = model.predict(observation, state, deterministic=True)
        observation, _, _, (info,) = env.step(weights)
        drawn.append(info["action"])
    (trained,) = env.get_attr("last_report")

    model.save(tmp_path / "model.zip"), env.save(tmp_path / "statistics.pkl")
    saved = f"{tmp_path / 'model.zip'}:deterministic=true,vec_normalize={tmp_path / 'statistics.pkl'}"
    for agent in ModelAgent(model, deterministic=True), saved:
        played = match(agent, trained.game, seat, "sl_omwu")
        assert played.trace.actions[:, seat].tolist() == drawn
        np.testing.assert_allclose(played.swap_regret, trained.swap_regret, atol=1e-4)
        assert played.agents[seat].pretraining == Pretraining("own", 16)


@pytest.mark.parametrize("algorithm", [PPO, MaskablePPO, DQN])
def test_a_padded_discrete_model_plays_as_often_as_its_environment_would(algorithm, tmp_path):
    """The environment itself says what becomes of a padded action: in the first round of many copies."""
    copies, game = 3000, "random:actions=2x3"
    env = SeatVecEnv(game, copies, "sequence:hold=1", pad_to=5)
    model = untrained(algorithm, SeatVecEnv(RandomGames([game, GAME]), 1, "sequence:hold=1", pad_to=5))
    model.exploration_rate = 0
    masks = {"action_masks": env.action_masks()} if algorithm is MaskablePPO else {}
    env.seed(0)
    shown = env.step(model.predict(env.reset(), **masks)[0])[0]
    model.save(tmp_path / "model.zip")
    for agent in model, tmp_path / "model.zip":
        np.testing.assert_allclose(
            match(agent, game).trace.strategies[0][0], shown[:, 5:7].mean(0), atol=0.025
        )


def test_a_shared_padded_model_reads_its_seat():
    env = SelfPlayVecEnv("random:actions=2x3", 1, pad_to=4, feedback="actions")
    model = untrained(PPO, env)
    trace = ce_envs.play("random:actions=2x3", model, 2, seed=0, trace=True).trace
    env.reset()
    chances = model.policy.get_distribution(torch.tensor(env.step(trace.actions[0])[0])).distribution.probs
    for seat, n in enumerate((2, 3)):
        expected = chances[seat, :n] + chances[seat, n:].sum() / n
        np.testing.assert_allclose(trace.strategies[seat][1], expected.detach(), atol=1e-6)


def test_maskable_ppo_trains_on_games_of_different_sizes():
    """In each game the last action is the best, so the policy must tell the size from what it sees."""
    games = [ce_envs.Game([np.outer(np.eye(n)[-1], [1, 1]), np.zeros((n, 2))]) for n in (2, 3, 5)]
    env = SeatVecEnv(RandomGames(games), 12, "sequence:hold=1", max_cycles=10, pad_to=5)
    model = MaskablePPO("MlpPolicy", env, n_steps=32, batch_size=128, gamma=0, learning_rate=0.005, seed=0)
    model.learn(1900)
    assert not model.rollout_buffer.action_masks.all()
    for game in games:
        assert match(model, game).trace.strategies[0][1:, -1].min() > 0.9


def test_masks_of_ones_own_are_refused_on_padded_games_too():
    env = ActionMasker(gymnasium.make(ID, game=GAME, pad_to=4), lambda env: np.array([1, 1, 0, 0], bool))
    with pytest.raises(InputError, match="masks of its own"):
        ModelAgent(untrained(MaskablePPO, env).learn(8))


def test_a_wrong_path_or_option_is_named(tmp_path):
    (tmp_path / "text.zip").write_text("not a model")
    for agent, message in [
        (f"{tmp_path}/other.zip", "no saved model"),
        (tmp_path / "text.zip", "not a saved model"),
        ("ppo.zip:determinstic=true", "did you mean 'deterministic'"),
        ("ppo.zip:deterministic=no", "true or false"),
    ]:
        with pytest.raises(InputError, match=message):
            match(agent, GAME)


def test_a_path_is_told_from_a_name_with_options():
    paths = (
        "a.zip",
        "A.ZIP:shared=true",
        "runs/lr=0.1/12:30/a b.zip",
        r"C:\runs\a.zip",
        "a.zip:vec_normalize=b.zip",
    )
    others = "ppo", "mine:Agent:weights=a.zip", "per_signal:agent=a.zip", "tools.zip:Agent", "mine:zip"
    assert list(filter(names_saved_model, paths + others)) == list(paths)


class Remembering(nn.Module):
    def __init__(self, inputs, actions):
        super().__init__()
        self.cell, self.head = nn.GRUCell(inputs, 5), nn.Linear(5, actions)

    def forward(self, observations, state, action_mask):
        state = self.cell(observations, state)
        logits = 3 * self.head(state) * action_mask.sum(1, keepdim=True)
        return logits, state.sum(1), state


def feed_forward(inputs, actions):
    return nn.Sequential(nn.Linear(inputs, 8), nn.Dropout(), nn.Tanh(), nn.Linear(8, actions))


@pytest.mark.parametrize("make", [feed_forward, Remembering])
def test_a_module_plays_the_very_match_of_its_vector_environment(make):
    torch.manual_seed(0)
    options = {"game": GAME, "max_cycles": ROUNDS, "pad_to": 5, "history": 2, "feedback": "actions"}
    envs = gymnasium.make_vec(ID, 1, action_mode="sampled", **options)
    envs = wrappers.vector.RecordEpisodeStatistics(normalized := wrappers.vector.NormalizeObservation(envs))
    envs.reset(seed=0)
    for _ in range(5):
        envs.step(np.ones((1, 5)))
    normalized.obs_rms.var += 0.1
    normalized.update_running_mean = False
    module, recurrent = make(22, 5), make is Remembering
    agent = pickle.loads(pickle.dumps(TorchAgent(module, envs, "logits", recurrent=recurrent, rounds=5)))
    assert module.training and agent.pretraining == Pretraining("custom games", 5)

    module.eval()
    (observations, info), state = envs.reset(seed=3), None
    for _ in range(ROUNDS):
        inputs, mask = torch.tensor(observations), torch.tensor(info["action_mask"]).bool()
        logits, _, state = module(inputs, state, mask) if recurrent else (module(inputs), None, None)
        observations, *_, info = envs.step(logits.softmax(1).detach().numpy())
    trained, played = envs.unwrapped.report(0), match(agent, GAME, opponent="sl_omwu")
    np.testing.assert_allclose(played.swap_regret, trained.swap_regret, atol=1e-5)
    np.testing.assert_allclose(played.joint, trained.joint, atol=1e-5)


def constant(outputs, inputs):
    module = nn.Linear(inputs, len(outputs))
    module.weight.data[:], module.bias.data[:] = 0, torch.tensor(outputs)
    return module


@pytest.mark.parametrize(
    ("output", "mode", "masked", "expected"),
    [
        ("weights", "sampled", None, [0.25, 0.75]),
        ("weights", "discrete", True, [0.25, 0.75]),
        ("weights", "discrete", False, [0.4, 0.6]),
        ("logits", "discrete", True, [1 / (1 + np.e**2), 1 / (1 + np.e**-2)]),
        ("values", "discrete", True, [0, 1]),
        ("values", "discrete", False, [0.5, 0.5]),
    ],
)
def test_outputs_are_played_as_they_are_said_to_be(output, mode, masked, expected):
    env = ce_envs.parallel_env("random:actions=3x2", action_mode=mode, pad_to=3, feedback="bandit")
    agent = TorchAgent(
        constant([1.0, 3, 6], 4), ce_envs.RegretWrapper(env), output, masked=masked, player="player_1"
    )
    np.testing.assert_allclose(match(agent, "random:actions=3x2", 1).trace.strategies[1][0], expected)


class Counting(nn.Linear):
    calls = 0

    def forward(self, observations):
        self.calls += 1
        return super().forward(observations) + self.calls


def test_a_module_that_could_be_misread_is_refused():
    env, padded = (gymnasium.make(ID, game=GAME, feedback="bandit", pad_to=size) for size in (None, 3))
    for attempt, message in [
        (lambda: TorchAgent(nn.Linear(4, 3), padded, "logits"), "pass masked=True"),
        (lambda: TorchAgent(Remembering(4, 3), env, "logits"), "also takes 'state'"),
        (lambda: TorchAgent(Counting(4, 3), env, "logits"), "changes when it is called"),
        (lambda: TorchAgent(nn.Linear(5, 3), env, "logits"), r"failed on observations of shape \(1, 4\)"),
        (lambda: TorchAgent(nn.Linear(4, 2), env, "logits"), r"shape \(1, 3\), got \(1, 2\)"),
        (
            lambda: TorchAgent(nn.Linear(4, 2), gymnasium.make("CartPole-v1"), "logits"),
            "not the observations",
        ),
        (lambda: match(TorchAgent(constant([-1.0, -2, -3], 4), env, "weights"), GAME), "are they logits"),
        (lambda: match(nn.Linear(4, 3), GAME), "TorchAgent"),
    ]:
        with pytest.raises(InputError, match=message):
            attempt()


def test_a_module_plays_without_stable_baselines():
    code = f"""
import sys; sys.modules["stable_baselines3"] = None
import ce_envs, gymnasium, torch
agent = ce_envs.TorchAgent(torch.nn.Linear(10, 3), gymnasium.make("{ID}", game="{GAME}"), "logits")
assert ce_envs.play("{GAME}", [agent, "sequence:hold=1"], 3).rounds == 3
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@given(
    st.lists(st.sampled_from(["linear", "unbiased", "lstm", "deep", "tanh", "relu", "sigmoid"]), max_size=5),
    st.integers(0, 99),
)
def test_mirrored_layers_compute_what_pytorch_does(kinds, seed):
    torch.manual_seed(seed)
    makers = {
        "linear": partial(nn.Linear, 4, 4),
        "unbiased": partial(nn.Linear, 4, 4, bias=False),
        "lstm": partial(nn.LSTM, 4, 4, bias=False),
        "deep": partial(nn.LSTM, 4, 4, 2),
    } | {"tanh": nn.Tanh, "relu": nn.ReLU, "sigmoid": nn.Sigmoid}
    modules, inputs = [makers[kind]() for kind in kinds], 5 * torch.randn(6, 4)
    layers, memory, expected = Layers.mirror(*modules), None, inputs
    for module in modules:
        expected = module(expected)[0] if isinstance(module, nn.LSTM) else module(expected)
    for row, wanted in zip(inputs.numpy(), expected.detach().numpy(), strict=True):
        outputs, memory = layers(row, memory)
        np.testing.assert_allclose(outputs, wanted, atol=1e-5)


def test_what_may_do_anything_else_is_not_mirrored():
    hooked = nn.Linear(2, 2)
    hooked.register_forward_hook(lambda *arguments: None)
    for module in (
        hooked,
        Counting(2, 2),
        nn.Linear(2, 2).double(),
        nn.LSTM(2, 2, bidirectional=True),
        nn.GELU(),
    ):
        assert Layers.mirror(nn.Sequential(nn.Tanh(), module)) is None
