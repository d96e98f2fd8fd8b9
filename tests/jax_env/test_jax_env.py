"""`jax_env` against `parallel_env`, its precision, and what it refuses."""

import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax_rollouts import KEY, quickly, rollout
from numpy.testing import assert_allclose, assert_array_equal

import ce_envs

MEASURES = "swap_regret", "internal_regret", "external_regret", "ce_gap"
UNEVEN = ce_envs.load_game("random", actions=(2, 3, 4), seed=0)


def assert_same_report(found, expected, tolerance=1e-9):
    assert found.rounds == expected.rounds
    for name in *MEASURES, "returns", "joint":
        assert_allclose(getattr(found, name), getattr(expected, name), tolerance, tolerance, err_msg=name)


def assert_plays_as_parallel_env(game, checked_infos=MEASURES, **options):
    env = ce_envs.jax_env(game, max_cycles=5, **options)
    other = ce_envs.RegretWrapper(ce_envs.parallel_env(game, max_cycles=5, **options))
    actions = np.random.default_rng(0).integers(env.game.num_actions, size=(13, env.num_agents))

    def step(*arguments):
        *outputs, infos = env.step(*arguments)
        return *outputs, {name: infos[name] for name in checked_infos}

    state, (observations, rewards, dones, infos) = rollout(env, actions, step=step)
    rounding = 1e-5 * np.ptp(env.game.payoffs)
    other.reset()
    for round, moves in enumerate(actions):
        seen, earned, _, ended, told = other.step(dict(zip(env.agents, moves, strict=True)))
        if ended["player_0"]:
            seen, _ = other.reset()
        for seat, agent in enumerate(env.agents):
            assert_array_equal(observations[agent][round], seen[agent], strict=True)
            assert seen[agent].shape == env.observation_space(agent).shape
            assert rewards[agent][round] == np.float32(earned[agent])
            assert dones[agent][round] == dones["__all__"][round] == ended[agent]
            for name in checked_infos:
                assert infos[name][round, seat] == pytest.approx(told[agent][name], abs=rounding)
    assert_same_report(env.report(state), other.report())


@pytest.mark.parametrize("name", ce_envs.list_games())
def test_the_catalogue_plays_as_in_parallel_env(name):
    """Regret is compared in the report. The infos would take most of the time to compile."""
    game = ce_envs.load_game(name)
    assert_plays_as_parallel_env(game.to_table() if hasattr(game, "to_table") else game, checked_infos=())


@pytest.mark.parametrize(
    "options", [{"history": 0}, {"history": 3, "pad_to": 5}], ids=["no history", "history and padding"]
)
def test_options_give_the_observations_of_parallel_env(options):
    assert_plays_as_parallel_env(UNEVEN, feedback=["bandit", "actions", "full"], **options)


def test_a_padded_action_plays_a_random_legal_one():
    env = ce_envs.jax_env("chicken", pad_to=4)
    state, _ = rollout(env, [[3, 1]] * 400)
    assert_allclose(env.report(state).joint, [[0, 0.5], [0, 0.5]], atol=0.08)
    assert env.get_avail_actions(state)["player_0"].tolist() == [True, True, False, False]


def test_copies_reset_by_themselves_and_a_batch_has_a_report_for_each():
    env = ce_envs.jax_env("chicken", max_cycles=3)
    start = env.reset(KEY)[1]

    def copy(action, head_start):
        state = start._replace(step=head_start)
        return env.step(KEY, state, {"player_0": action[None], "player_1": 1})[1]

    states = quickly(jax.vmap(jax.vmap(copy, (None, 0)), (0, None)))(jnp.arange(2), jnp.array([0, 2, 0]))
    reports = env.report(states)
    assert [[report.rounds for report in row] for row in reports] == [[1, 0, 1]] * 2
    assert [row[2].joint.tolist() for row in reports] == [[[0, 1], [0, 0]], [[0, 0], [0, 1]]]
    assert not reports[1][1].joint.any()


@pytest.mark.parametrize("basis", ["actions", "strategies"])
def test_regret_keeps_its_digits_over_a_million_rounds_in_float32(basis):
    """Near the equilibrium, regret is a tiny part of the sums. A constant seat makes rounding add up."""
    random, rounds = np.random.default_rng(0), 10**6
    game = ce_envs.Game(ce_envs.load_game("rock_paper_scissors").payoffs * 0.7 + 100.1)
    actions = random.integers(3, size=(2, rounds))
    weights = 1 + 1e-3 * random.random((rounds, 3))
    mixed = [
        weights / weights.sum(axis=1, keepdims=True),
        np.tile([0.33333, 0.333335, 0.333335], (rounds, 1)),
    ]
    played = np.float32(mixed if basis == "strategies" else np.eye(3)[actions])
    env = ce_envs.jax_env(game, max_cycles=rounds, basis=basis)
    moves = zip(actions, played, strict=True) if basis == "strategies" else actions

    def step(*arguments):
        return None, env.step_env(*arguments)[1]

    report = env.report(rollout(env, dict(zip(env.agents, moves, strict=True)), step=step, jit=jax.jit)[0])
    assert (report.rounds, report.basis) == (rounds, basis)
    for seat, table in enumerate([game.payoffs[0], game.payoffs[1].T]):
        own, payoffs = np.float64(played[seat]), np.float64(played[1 - seat]) @ table.T
        gains = np.array([own[:, j] @ (payoffs - payoffs[:, [j]]) for j in range(3)])
        assert report.swap_regret[seat] == pytest.approx(gains.max(axis=1).sum(), rel=5e-5)
        assert report.internal_regret[seat] == pytest.approx(gains.max(), rel=5e-5)


def test_declared_strategies_give_the_report_of_mixed_actions_and_padding_is_shared_out():
    random = np.random.default_rng(0)
    env = ce_envs.jax_env(UNEVEN, basis="strategies", pad_to=4)
    chances = random.dirichlet(np.ones(4), (3, 20))
    state, _ = rollout(
        env, {agent: (np.zeros(20, int), chances[seat]) for seat, agent in enumerate(env.agents)}
    )
    other = ce_envs.RegretWrapper(ce_envs.parallel_env(UNEVEN, action_mode="mixed"))
    other.reset()
    for moves in chances.swapaxes(0, 1):
        played = [move[:n] + move[n:].sum() / n for move, n in zip(moves, UNEVEN.num_actions, strict=True)]
        other.step(dict(zip(env.agents, played, strict=True)))
    assert_same_report(env.report(state), other.report(), 1e-6)


@pytest.mark.parametrize(
    ("basis", "legal", "illegal"),
    [
        ("actions", 0.0, [2.0, -1.0, 0.5, np.nan, 2.0**32]),
        ("strategies", (0, [1.0, 0]), [(2, [1.0, 0]), (0, [0.5, 0.4]), (0, [1.5, -0.5]), (0, [np.nan, 1])]),
    ],
)
def test_an_illegal_move_does_not_pass_as_a_legal_one(basis, legal, illegal):
    env = ce_envs.jax_env("chicken", basis=basis)

    def two_rounds(move):
        moves = {"player_0": legal, "player_1": legal}
        observations, state, rewards, _, _ = env.step(KEY, env.reset(KEY)[1], moves | {"player_1": move})
        _, state, _, _, infos = env.step(KEY, state, moves)
        return state, (observations, rewards, infos)

    moves = [legal, *illegal]
    batch = np.array(moves) if basis == "actions" else tuple(map(np.array, zip(*moves, strict=True)))
    states, outputs = quickly(jax.vmap(two_rounds))(batch)
    for output in jax.tree.leaves(outputs):
        assert np.isfinite(output[0]).all() and np.isnan(output[1:]).all()
    with pytest.raises(ce_envs.InputError, match=r"copy \[1\] has had an illegal move"):
        env.report(states)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"noise": 0.1}, "noise"),
        ({"action_mode": "sampled"}, "action_mode='sampled'"),
        ({"reward": "regret"}, "reward='regret'"),
        ({"game": ce_envs.Schedule(["chicken"], 1)}, "Schedule"),
        ({"game": ce_envs.RandomGames(["random"])}, "RandomGames"),
        ({"game": ce_envs.games.congestion_game([[[0], [1]]] * 2, [[1, 2]] * 2)}, "one fixed table"),
        ({"game": "random:actions=100"}, "too many outcomes"),
        ({"game": [[[1e39]], [[0]]]}, "too large"),
        ({"max_cycles": 2**31}, "max_cycles"),
        ({"history": -1}, "history"),
        ({"basis": "strategy"}, "did you mean 'strategies'"),
        ({"opponents": "omwu"}, "by seat"),
        ({"opponents": {2: "omwu"}}, "seat must be at most 1"),
        ({"opponents": {0: "omwu", 1: "omwu"}}, "every seat"),
        ({"opponents": {1: "omwu:speed=1"}}, "speed"),
    ],
)
def test_what_it_does_not_have_is_refused_by_name(options, message):
    with pytest.raises(ce_envs.InputError, match=message):
        ce_envs.jax_env(**options)


def test_calls_of_the_wrong_shape_are_refused():
    env = ce_envs.jax_env()
    state, both = env.reset(KEY)[1], {"player_0": 0, "player_1": 0}
    for call, message in [
        (lambda: env.step(KEY, state, {"player_0": 0}), "keys"),
        (lambda: env.step(KEY, state, both | {"player_0": np.array([0.5, 0.5])}), "shape"),
        (lambda: env.step(KEY, state, both | {"player_0": (0, np.array([1, 0]))}), "basis"),
        (lambda: env.step(KEY, jax.tree.map(lambda leaf: leaf[None], state), both), "vmap"),
        (lambda: jax.jit(env.report)(state), "inside jit"),
    ]:
        with pytest.raises(ce_envs.InputError, match=message):
            call()


def test_jax_is_needed_only_to_make_an_environment():
    code = """
import sys
import ce_envs
ce_envs.jax_env, ce_envs.TextAgent
assert "jax" not in sys.modules
sys.modules["jax"] = None
ce_envs.jax_env()
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "MissingExtraError: JAX is not installed" in done.stderr and ".[jax]" in done.stderr
