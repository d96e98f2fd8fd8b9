"""`ModelAgent` plays what the model's own `predict` would, or refuses."""

import copy
import pickle
import subprocess
import sys
from functools import partial

import gymnasium
import numpy as np
import pytest
import supersuit
import torch
from gymnasium import wrappers
from hypothesis import given
from hypothesis import strategies as st
from sb3_contrib import ARS, QRDQN, TQC, TRPO, CrossQ, MaskablePPO, RecurrentPPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import A2C, DDPG, DQN, PPO, SAC, TD3
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    SubprocVecEnv,
    VecEnvWrapper,
    VecFrameStack,
    VecMonitor,
    VecNormalize,
)

import ce_envs
from ce_envs import InputError
from ce_envs.sb3 import ModelAgent, SeatVecEnv, SelfPlayVecEnv, action_probabilities

GAME = "random:actions=3x3"
CYCLE = "sequence:hold=1"
SMALL = {"net_arch": [8]}
ROLLOUT = {"n_steps": 16, "batch_size": 16}
REPLAY = {"learning_starts": 8, "batch_size": 8, "buffer_size": 100}
OPTIONS = {
    A2C: {},
    ARS: {"n_delta": 1, "zero_policy": False},
    RecurrentPPO: {**ROLLOUT, "policy_kwargs": {**SMALL, "lstm_hidden_size": 8}},
    **dict.fromkeys([PPO, TRPO, MaskablePPO], ROLLOUT),
    **dict.fromkeys([DQN, QRDQN, SAC, TD3, DDPG, TQC, CrossQ], REPLAY),
}


def seat_env(game=GAME, **options):
    return SeatVecEnv(game, 1, **{"opponents": CYCLE, "max_cycles": 12, **options})


def gym_env(**options):
    return gymnasium.make("ce_envs/RepeatedGame-v0", game=GAME, opponents=CYCLE, max_cycles=12, **options)


def trained(env, algorithm=PPO, steps=32, **options):
    """Briefly trained, and then shaken, so that every input matters to its play."""
    policy = "MlpLstmPolicy" if algorithm is RecurrentPPO else "MlpPolicy"
    options = {"policy_kwargs": SMALL, "seed": 0, **OPTIONS[algorithm], **options}
    model = algorithm(policy, env, **copy.deepcopy(options))  # Some algorithms edit `policy_kwargs`.
    if steps:
        model.learn(steps)
    with torch.no_grad():
        for name, weights in model.policy.named_parameters():
            if "log_std" not in name:
                weights += 0.3 * torch.randn_like(weights)
    return model


def saved(model, folder):
    model.save(folder / "model.zip")
    return folder / "model.zip"


def seat_in(game=GAME, index=0, **options):
    agents = ["uniform"] * ce_envs.load_game(game).num_players
    seats = []
    agents[index] = lambda seat: seats.append(seat) or ce_envs.AgentSpec("uniform")(seat)
    ce_envs.play(game, agents, 1, seed=0, **options)
    return seats[0]


def first_strategies(agent, game=GAME, **options):
    return ce_envs.play(game, [agent, CYCLE], 12, seed=0, trace=True, **options).trace.strategies[0]


def episode(factory, env, **options):
    """The agent's strategies in a match, and what `env` shows through its wrappers given the same moves."""
    trace = ce_envs.play(GAME, [factory, CYCLE], 12, seed=0, trace=True, **options).trace
    seen = [env.reset()[0].copy()]
    seen += [env.step(np.array([action]))[0][0].copy() for action in trace.actions[:-1, 0]]
    return trace.strategies[0], np.array(seen)


def own_probabilities(model, observations):
    model.predict(observations)
    inputs = torch.as_tensor(observations)
    return model.policy.get_distribution(inputs).distribution.probs.detach().numpy()


def freeze_statistics(model):
    if (statistics := model.get_vec_normalize_env()) is not None:
        statistics.training = False
    if model.env.has_attr("update_running_mean"):
        model.env.envs[0].set_wrapper_attr("update_running_mean", False)


WRAPPED = {
    "normalize": lambda: VecNormalize(seat_env()),
    "clip": lambda: VecMonitor(VecNormalize(seat_env(), clip_obs=0.5, epsilon=0.1)),
    "rewards only": lambda: VecNormalize(seat_env(), norm_obs=False),
    "stack": lambda: VecFrameStack(seat_env(), 3),
    "normalize, stack": lambda: VecFrameStack(VecNormalize(seat_env()), 2),
    "stack, normalize": lambda: VecNormalize(VecFrameStack(seat_env(), 2)),
    "gymnasium stack": lambda: wrappers.FrameStackObservation(gym_env(), 3),
    "padded, flattened": lambda: wrappers.FlattenObservation(
        wrappers.FrameStackObservation(gym_env(), 3, padding_type=np.ones(10, np.float32))
    ),
    "gymnasium stack, normalize": lambda: VecNormalize(
        DummyVecEnv([lambda: wrappers.FrameStackObservation(gym_env(), 2)])
    ),
    "gymnasium normalize": lambda: wrappers.NormalizeObservation(gym_env()),
    "harmless": lambda: wrappers.RecordEpisodeStatistics(wrappers.ClipReward(gym_env(), 0, 0.5)),
}


@pytest.mark.parametrize("wrapped", WRAPPED)
def test_wrappers_from_training_are_followed(wrapped, tmp_path):
    model = trained(WRAPPED[wrapped]())
    freeze_statistics(model)
    live = ModelAgent(model)
    for agent in live, pickle.loads(pickle.dumps(live)), ModelAgent(saved(model, tmp_path), env=model.env):
        for _ in range(2):  # Each match starts with an empty stack.
            strategies, seen = episode(agent, model.env)
            np.testing.assert_allclose(strategies, own_probabilities(model, seen), atol=1e-6)


def test_a_normalized_model_earns_what_evaluate_policy_measures(tmp_path):
    settings = {"opponents": CYCLE, "max_cycles": 30}
    env = VecNormalize(VecMonitor(SeatVecEnv("rock_paper_scissors", 8, **settings)))
    model = PPO("MlpPolicy", env, n_steps=32, gamma=0, learning_rate=0.003, seed=0).learn(2500)
    env.training = False
    expected, _ = evaluate_policy(model, env, 40, deterministic=False)
    env.save(tmp_path / "statistics.pkl")
    assert expected > 25
    path = saved(model, tmp_path)
    for agent in (
        ModelAgent(model),
        ModelAgent(path, vec_normalize=tmp_path / "statistics.pkl"),
        ModelAgent(PPO.load(path), vec_normalize=env),
        ModelAgent(PPO.load(path, VecNormalize.load(tmp_path / "statistics.pkl", env.venv))),
    ):
        returns = [
            ce_envs.play("rock_paper_scissors", [agent, CYCLE], 30, seed=s).returns[0] for s in range(5)
        ]
        assert np.mean(returns) == pytest.approx(expected, abs=1)


def test_the_statistics_travel_to_the_workers_of_evaluate(tmp_path):
    model = trained(VecNormalize(seat_env()))
    path = saved(model, tmp_path)
    suite = ce_envs.Suite.from_games("one", [GAME], seeds=1, rounds=12)
    agent, statistics = ModelAgent(model), model.env.obs_rms

    class ByHand:
        policy, mean, deviation = PPO.load(path).policy, statistics.mean, np.sqrt(statistics.var + 1e-8)

        def __init__(self, seat):
            pass

        def act(self, observation):
            scores = np.float32((observation - self.mean) / self.deviation).clip(-10, 10)
            return self.policy.get_distribution(torch.tensor(scores[None])).distribution.probs[0].tolist()

        def observe(self, feedback):
            pass

    statistics.mean = statistics.mean + 1
    ours, expected = (ce_envs.evaluate(entrant, suite, workers=1) for entrant in (agent, ByHand))
    assert ours.complete and ours.score == pytest.approx(expected.score, rel=1e-4)


@pytest.mark.parametrize("algorithm", [PPO, A2C, DQN, QRDQN, RecurrentPPO, ARS])
@pytest.mark.parametrize("history", [0, 1])
def test_a_saved_model_without_its_statistics_is_refused(algorithm, history, tmp_path):
    path = saved(trained(VecNormalize(seat_env(history=history)), algorithm), tmp_path)
    for source in path, algorithm.load(path):
        with pytest.raises(InputError, match="vec_normalize="):
            ModelAgent(source)


def test_a_file_that_could_hide_vec_normalize_needs_its_environment(tmp_path):
    model = trained(seat_env(history=0), DQN)
    with pytest.raises(InputError, match="cannot show VecNormalize"):
        ModelAgent(saved(model, tmp_path))
    strategies, seen = episode(ModelAgent(saved(model, tmp_path), env=model.env), model.env, history=0)
    np.testing.assert_array_equal(strategies.argmax(1), model.predict(seen, deterministic=True)[0])


def test_loading_onto_a_bare_environment_does_not_hide_vec_normalize(tmp_path):
    path = saved(trained(VecNormalize(seat_env())), tmp_path)
    with pytest.raises(InputError, match="trained under VecNormalize"):
        ModelAgent(PPO.load(path, seat_env()))


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_saved_model_needs_no_statistics_that_only_scaled_rewards(algorithm, tmp_path):
    model = trained(VecNormalize(seat_env(), norm_obs=False), algorithm)
    np.testing.assert_array_equal(
        first_strategies(ModelAgent(saved(model, tmp_path))), first_strategies(ModelAgent(model))
    )


def test_the_wrong_statistics_are_refused(tmp_path):
    model = trained(VecNormalize(seat_env()))
    with pytest.raises(InputError, match=r"shape \(10,\).*\(4,\)"):
        ModelAgent(model, vec_normalize=VecNormalize(seat_env(feedback="bandit")))
    with pytest.raises(InputError, match=r"not written by VecNormalize\.save"):
        ModelAgent(model, vec_normalize=saved(model, tmp_path))
    with pytest.raises(InputError, match="not both"):
        ModelAgent(model, env=model.env, vec_normalize=model.env)


class Halved(VecEnvWrapper):
    def reset(self):
        return self.venv.reset() / 2

    def step_wait(self):
        observations, *rest = self.venv.step_wait()
        return observations / 2, *rest


def inverted():
    return wrappers.TransformObservation(gym_env(), lambda observation: 1 - observation, None)


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (inverted, "TransformObservation"),
        (lambda: Halved(seat_env()), "Halved"),
        (lambda: wrappers.TimeAwareObservation(wrappers.TimeLimit(gym_env(), 12)), "TimeAwareObservation"),
        (lambda: wrappers.RescaleAction(gym_env(action_mode="mixed"), -1.0, 1.0), "RescaleAction"),
    ],
)
def test_other_wrappers_are_refused_live_and_saved(make, name, tmp_path):
    model = trained(make())
    with pytest.raises(InputError, match=name):
        ModelAgent(model)
    with pytest.raises(InputError):
        first_strategies(ModelAgent(saved(model, tmp_path)))


def test_a_saved_model_without_its_frame_stack_is_refused(tmp_path):
    with pytest.raises(InputError, match="env="):
        first_strategies(ModelAgent(saved(trained(WRAPPED["stack"]()), tmp_path)))


def test_a_wrapper_can_be_vouched_for():
    class Logged(gymnasium.Wrapper):
        def step(self, action):
            return self.env.step(action)

    model = trained(Logged(gym_env()))
    with pytest.raises(InputError, match="pass as env an environment without it"):
        ModelAgent(model)
    strategies, seen = episode(ModelAgent(model, env=gym_env()), model.env)
    np.testing.assert_allclose(strategies, own_probabilities(model, seen), atol=1e-6)


def test_subprocesses_are_asked_about_their_wrappers():
    model = trained(SubprocVecEnv([gym_env], "fork"))
    running = ModelAgent(model)
    strategies, seen = episode(running, model.env)
    model.env.close()
    np.testing.assert_allclose(strategies, own_probabilities(model, seen), atol=1e-6)
    np.testing.assert_array_equal(first_strategies(ModelAgent(model)), strategies)

    model = trained(SubprocVecEnv([inverted], "fork"))
    with pytest.raises(InputError, match="ObservationWrapper"):
        ModelAgent(model)
    model.env.close()


def test_a_model_trained_under_supersuit_plays_both_seats():
    games = supersuit.pettingzoo_env_to_vec_env_v1(ce_envs.parallel_env(GAME, 12))
    model = trained(supersuit.concat_vec_envs_v1(games, 2, base_class="stable_baselines3"), seed=None)
    trace = ce_envs.play(GAME, ModelAgent(model), 1, trace=True).trace
    for strategies in trace.strategies:
        np.testing.assert_allclose(strategies, own_probabilities(model, np.zeros((1, 10), "f")), atol=1e-6)


class Regularised(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, 8)
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(space.shape[0], 8), torch.nn.BatchNorm1d(8), torch.nn.Dropout(0.5)
        )

    def forward(self, observations):
        return self.layers(observations)


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_dropout_and_batch_norm_are_in_evaluation_mode(algorithm, tmp_path):
    model = trained(seat_env(), algorithm, policy_kwargs={"features_extractor_class": Regularised, **SMALL})
    assert model.policy.training
    for agent in ModelAgent(model), ModelAgent(saved(model, tmp_path)):
        strategies, seen = episode(agent, model.env)
        model.policy.set_training_mode(True)
        np.testing.assert_allclose(action_probabilities(model, seen[3]), strategies[3])
        np.testing.assert_array_equal(strategies.argmax(1), model.predict(seen, deterministic=True)[0])
        if algorithm is PPO:
            np.testing.assert_allclose(strategies, own_probabilities(model, seen), atol=1e-6)


@pytest.mark.parametrize("algorithm", [PPO, A2C, TRPO, RecurrentPPO, DQN, QRDQN, ARS])
def test_probabilities_are_the_frequencies_of_predict(algorithm, tmp_path):
    options = {"exploration_final_eps": 0.3} if algorithm in (DQN, QRDQN) else {}
    model = trained(seat_env(), algorithm, **options)
    loaded = ModelAgent(saved(model, tmp_path))
    assert loaded.__name__ == f"frozen_{algorithm.__name__.lower()}"
    strategies, seen = episode(ModelAgent(model), model.env)
    np.testing.assert_array_equal(first_strategies(loaded), strategies)

    # Q-learners explore with a whole batch at once, so they need many calls; the others, a large batch.
    calls, batch = (600, 1) if options else (1, 20_000)
    state = None
    for strategy, observation in zip(strategies[:4], seen, strict=False):
        draws = [model.predict(np.tile(observation, (batch, 1)), state) for _ in range(calls)]
        state = draws[0][1]
        frequencies = np.bincount(np.ravel([actions for actions, _ in draws]), minlength=3) / (calls * batch)
        np.testing.assert_allclose(strategy, frequencies, atol=1.8 / np.sqrt(calls * batch))


def test_a_recurrent_model_remembers_within_a_match_and_only_there():
    model = trained(seat_env(), RecurrentPPO)
    factory, blank = ModelAgent(model), np.zeros(10, np.float32)
    agent = factory(seat_in())
    first, twin, second = agent.act(blank), copy.deepcopy(agent), agent.act(blank)
    assert abs(first - second).max() > 1e-3
    np.testing.assert_array_equal(twin.act(blank), second)
    np.testing.assert_array_equal(factory(seat_in()).act(blank), first)


def shares(weights):
    totals = weights.sum(-1, keepdims=True)
    return np.divide(weights, totals, out=np.full_like(weights, 1 / 3), where=totals > 0)


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        (PPO, {"use_sde": True}),
        (PPO, {"use_sde": True, "policy_kwargs": {"squash_output": True, **SMALL}}),
        (SAC, {"use_sde": True}),
        (TD3, {}),
        (DDPG, {}),
        (ARS, {}),
    ],
)
def test_weights_are_those_of_predict_where_it_repeats_itself(algorithm, options, tmp_path):
    model = trained(seat_env(action_mode="mixed"), algorithm, **options)
    path, observations = saved(model, tmp_path), np.random.default_rng(0).random((5, 10), np.float32)
    for factory, source in (ModelAgent(model), model), (ModelAgent(path), algorithm.load(path)):
        agent = factory(seat_in())
        for observation in observations:
            np.testing.assert_allclose(
                agent.act(observation), shares(source.predict(observation)[0]), atol=1e-6
            )


@pytest.mark.parametrize("algorithm", [PPO, SAC, TQC, CrossQ])
def test_drawn_weights_follow_predict_and_the_seats_seed(algorithm, tmp_path):
    model, blank = trained(seat_env(action_mode="mixed"), algorithm, steps=16), np.zeros(10, np.float32)
    path = saved(model, tmp_path)
    before = torch.get_rng_state().tolist(), np.random.get_state()[1].tolist()  # noqa: NPY002
    agent, twin = ModelAgent(path)(seat_in()), ModelAgent(model)(seat_in())
    ours = np.array([agent.act(blank) for _ in range(400)])
    np.testing.assert_array_equal(twin.act(blank), ours[0])
    assert before == (torch.get_rng_state().tolist(), np.random.get_state()[1].tolist())  # noqa: NPY002
    theirs = shares(model.predict(np.tile(blank, (10_000, 1)))[0])
    np.testing.assert_allclose([ours.mean(0), ours.std(0)], [theirs.mean(0), theirs.std(0)], atol=0.05)


def test_maskable_ppo_plays_only_where_masks_cannot_matter(tmp_path):
    free, masked = (
        trained(ActionMasker(gym_env(), lambda env, last=last: np.array([True, True, last])), MaskablePPO)
        for last in (True, False)
    )
    path = saved(free, tmp_path)
    for agent in ModelAgent(free), ModelAgent(path, env=gym_env()):
        strategies, seen = episode(agent, free.env)
        np.testing.assert_allclose(strategies, own_probabilities(free, seen), atol=1e-6)
    for model, env in (masked, None), (path, None), (masked, masked.env):
        with pytest.raises(InputError, match="action masks"):
            ModelAgent(model, env=env)


def test_what_is_no_model_that_can_be_followed_is_refused(tmp_path):
    class Contrary(PPO):
        def predict(self, *arguments, **options):
            return 0, None

    with pytest.raises(InputError, match="predict of its own"):
        ModelAgent(Contrary("MlpPolicy", seat_env()))
    with pytest.raises(InputError, match=r"PPO cannot load .* DQNPolicy"):
        ModelAgent(saved(trained(seat_env(), DQN), tmp_path), PPO)
    with pytest.raises(InputError, match="model or its path"):
        ModelAgent(trained(seat_env()).policy)


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_further_training_does_not_change_the_agent(algorithm):
    model = trained(VecNormalize(seat_env()), algorithm, learning_rate=0.1)
    agent = ModelAgent(model)
    before = first_strategies(agent)
    model.learn(64)
    model.exploration_rate = 0.5
    np.testing.assert_array_equal(first_strategies(agent), before)
    assert abs(first_strategies(ModelAgent(model)) - before).max() > 0.01


def test_an_opponent_can_be_remade_from_the_latest_weights():
    made = []

    def latest(seat):
        made.append(ModelAgent(model)(seat))
        return made[-1]

    model = trained(VecNormalize(seat_env(opponents=latest)), steps=0, learning_rate=0.1)
    model.learn(48)
    blank = np.zeros(10, np.float32)
    assert len(made) == 5 and abs(made[0].act(blank) - made[-1].act(blank)).max() > 0.01


@pytest.mark.parametrize(
    ("training", "game", "options", "message"),
    [
        ({}, "random:actions=3x6", {}, "3 actions against 3, .* has 3 actions against 6"),
        ({}, "random:actions=3x6", {"feedback": "actions"}, "needs 'full' feedback"),
        ({"game": "random:actions=3x6", "feedback": "actions"}, GAME, {}, "against 6"),
        ({"game": "random:actions=3x2x3"}, "random:actions=3x3x2", {}, "against 2 and 3"),
        ({"game": "random:actions=3x4"}, "random:actions=3x2x2", {}, "against 2 and 2"),
        ({"feedback": "actions"}, GAME, {"feedback": "actions", "history": 0}, "history=1"),
        ({"pad_to": 4}, "random:actions=3x5", {}, "at most 4 actions against 4"),
        ({"pad_to": 4}, "random:actions=5x3", {}, "has 4 actions, but seat 0 has 5"),
        ({"pad_to": 4}, "random:actions=2x2x2", {}, "against 2 and 2"),
        ({"feedback": "actions", "signal": np.eye(3) / 3}, GAME, {}, "and a signal"),
        ({}, "random:actions=2x3", {}, "has 3 actions, but seat 0 has 2"),
    ],
)
def test_a_model_is_refused_where_observations_mean_something_else(
    training, game, options, message, tmp_path
):
    model = trained(seat_env(**training), steps=0)
    for source in model, saved(model, tmp_path):
        with pytest.raises(InputError, match=message):
            ModelAgent(source)(seat_in(game, **options))


def test_a_shared_model_knows_that_it_is_one():
    model = trained(SelfPlayVecEnv("random:actions=2x3", 1, feedback="actions"))
    trace = ce_envs.play("random:actions=2x3", ModelAgent(model), 1, trace=True).trace
    first, second = own_probabilities(model, model.env.reset())
    np.testing.assert_allclose(trace.strategies[0][0], [first[0] + first[2], first[1]], atol=1e-6)
    np.testing.assert_allclose(trace.strategies[1][0], second, atol=1e-6)
    for game in "random:actions=3x2", "random:actions=2x2", "random:actions=2x3x2":
        with pytest.raises(InputError, match="trained with"):
            ce_envs.play(game, ModelAgent(model), 1)
    with pytest.raises(InputError, match="'actions' feedback, not 'full'"):
        ModelAgent(model, feedback="full")


@given(
    sizes=st.lists(st.integers(2, 4), min_size=2, max_size=3),
    levels=st.lists(st.integers(0, 2), min_size=2, max_size=2).map(sorted),
    history=st.integers(0, 2),
    signal=st.booleans(),
    data=st.data(),
)
def test_a_model_finds_its_inputs_in_any_richer_observation(sizes, levels, history, signal, data):
    game, index = f"random:actions={'x'.join(map(str, sizes))}", data.draw(st.integers(0, len(sizes) - 1))
    options = {"history": history, "signal": np.full(sizes, 1 / np.prod(sizes)) if signal else None}
    lower, higher = (["bandit", "actions", "full"][level] for level in levels)
    own, richer = (seat_env(game, seat=index, feedback=level, **options) for level in (lower, higher))
    model = trained(own, steps=0)
    agent = ModelAgent(model)(seat_in(game, index, feedback=higher, **options))
    own.seed(1), richer.seed(1)
    seen, offered = own.reset(), richer.reset()
    for action in 1, 0, 1:
        np.testing.assert_allclose(agent.act(offered[0]), own_probabilities(model, seen)[0], atol=1e-6)
        seen, offered = (env.step(np.array([action]))[0] for env in (own, richer))


def without_layout(model, folder):
    """The file as release 0.1.0 saved it, whose spaces said nothing of their layout."""
    bare = copy.copy(model)
    bare.observation_space = gymnasium.spaces.Box(0, 1, model.observation_space.shape)
    bare.action_space = gymnasium.spaces.Discrete(model.action_space.n)
    return saved(bare, folder)


@pytest.mark.parametrize("feedback", ["bandit", "actions", "full"])
@pytest.mark.parametrize("history", [1, 2])
def test_a_model_without_a_layout_plays_in_its_own_game(feedback, history, tmp_path):
    model = trained(seat_env(feedback=feedback, history=history))
    for level in feedback, "full":
        agent = ModelAgent(without_layout(model, tmp_path))
        strategies, seen = episode(agent, model.env, feedback=level, history=history)
        np.testing.assert_allclose(strategies, own_probabilities(model, seen), atol=1e-6)


def test_a_model_without_a_layout_is_refused_where_its_width_could_mislead(tmp_path):
    wide = "random:actions=3x6"
    path = without_layout(trained(seat_env()), tmp_path)
    with pytest.raises(InputError, match="pass feedback="):
        first_strategies(ModelAgent(path), wide)
    with pytest.raises(InputError, match="10 inputs"):
        first_strategies(ModelAgent(path, feedback="full"), wide)
    for steps in 32, 48:  # The latter ends with an episode, so its last observation is blank.
        path = without_layout(trained(seat_env(), steps=steps), tmp_path)
        with pytest.raises(InputError, match="feedback="):
            first_strategies(ModelAgent(path), wide, feedback="actions")

    model = trained(seat_env(wide, feedback="actions"))
    path = without_layout(model, tmp_path)
    np.testing.assert_array_equal(
        first_strategies(ModelAgent(path, feedback="actions"), wide),
        first_strategies(ModelAgent(model), wide),
    )
    with pytest.raises(InputError, match="last observation"):
        first_strategies(ModelAgent(path))


@pytest.mark.parametrize("feedback", ["bandit", "actions", "full"])
def test_a_shared_model_without_a_layout(feedback, tmp_path):
    model = trained(SelfPlayVecEnv("random:actions=2x3", 1, feedback=feedback))
    play = partial(ce_envs.play, rounds=9, seed=0, feedback=feedback)
    old = ModelAgent(without_layout(model, tmp_path), shared=True)
    np.testing.assert_array_equal(
        play("random:actions=2x3", old).joint, play("random:actions=2x3", ModelAgent(model)).joint
    )
    with pytest.raises(InputError, match="inputs"):
        play("random:actions=2x3x2", old)


def test_a_saved_frame_stack_is_not_taken_for_a_longer_history(tmp_path):
    path = saved(trained(VecFrameStack(seat_env(feedback="bandit"), 2)), tmp_path)
    with pytest.raises(InputError, match="changed by a wrapper"):
        first_strategies(ModelAgent(path), feedback="bandit", history=2)


def test_a_saved_model_loads_where_ce_envs_is_not_installed(tmp_path):
    path = saved(trained(seat_env()), tmp_path)
    code = f"import sys, stable_baselines3; stable_baselines3.PPO.load({str(path)!r})"
    code += "; assert 'ce_envs' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
