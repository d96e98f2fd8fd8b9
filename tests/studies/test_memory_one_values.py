"""The exact value of memory-one strategies, in NumPy, PyTorch and JAX."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ce_envs
from ce_envs import InputError, memory_one_strategy, memory_one_values

P, Q = np.random.default_rng(0).uniform(0.1, 0.9, (2, 5))
chances = st.lists(st.floats(0, 1), min_size=5, max_size=5)


def summed_round_by_round(p, q, payoffs, discount):
    total, chance_of = np.zeros(2), {None: 1.0}
    for t in range(120):
        following = dict.fromkeys(itertools.product((0, 1), repeat=2), 0.0)
        for last, (a, b) in itertools.product(chance_of, following):
            x, y = (
                (p[0], q[0]) if last is None else (p[1 + 2 * last[0] + last[1]], q[1 + 2 * last[1] + last[0]])
            )
            following[a, b] += chance_of[last] * (1 - x if a else x) * (1 - y if b else y)
        chance_of = following
        total += discount**t * payoffs.reshape(2, 4) @ list(chance_of.values())
    return (1 - discount) * total


@given(chances, chances, st.floats(0, 0.8))
def test_the_value_is_the_discounted_sum(p, q, discount):
    payoffs = np.random.default_rng(1).normal(size=(2, 2, 2))
    expected = summed_round_by_round(p, q, payoffs, discount)
    np.testing.assert_allclose(memory_one_values(p, q, payoffs, discount), expected, atol=1e-10)


def test_names_and_batches():
    # Tit-for-tat is cheated once, and then both get 1.
    np.testing.assert_allclose(memory_one_values("tit_for_tat", "constant:action=1"), [0.96, 0.2 + 0.96])
    np.testing.assert_allclose(memory_one_values("grim_trigger", "pavlov"), [3, 3])
    np.testing.assert_allclose(memory_one_strategy("tit_for_tat:mistakes=0.1"), [0.9, 0.9, 0.1, 0.9, 0.1])
    both = np.array([P, Q])
    table = memory_one_values(both[:, None], both)
    np.testing.assert_allclose(table[0, 1], memory_one_values(P, Q))
    np.testing.assert_allclose(table[..., 0], table[..., 1].T)


def mixed_derivative(step=1e-4):
    """Of the first player's value, by its own chances and the second's, from differences."""
    moves = step * np.array([np.eye(5), -np.eye(5)])
    values = memory_one_values(P + moves[:, None, :, None], Q + moves[None, :, None, :])[..., 0]
    return (values[0, 0] - values[0, 1] - values[1, 0] + values[1, 1]) / (2 * step) ** 2


def test_pytorch_differentiates_it_twice():
    import torch

    p, q = torch.tensor(P), torch.tensor(Q)
    hessian = torch.autograd.functional.hessian(lambda p, q: memory_one_values(p, q)[0], (p, q))
    np.testing.assert_allclose(hessian[0][1], mixed_derivative(), atol=1e-5)
    against_a_name = memory_one_values(p.float().requires_grad_(), "pavlov")
    assert against_a_name.dtype == torch.float32 and against_a_name.requires_grad
    np.testing.assert_allclose(against_a_name.detach(), memory_one_values(P, "pavlov"), rtol=1e-5)
    assert memory_one_values(p + 1, q).isnan().all()


def test_jax_differentiates_it_twice_under_jit():
    jax = pytest.importorskip("jax")
    second = jax.jit(jax.jacfwd(jax.grad(lambda p, q: memory_one_values(p, q)[0]), 1))
    np.testing.assert_allclose(second(P, Q), mixed_derivative(), atol=1e-3)
    against_a_name = jax.jit(lambda p: memory_one_values("pavlov", p))(P)
    np.testing.assert_allclose(against_a_name, memory_one_values("pavlov", P), rtol=1e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((P[:4], Q), "axis of 5"),
        ((P, Q + 1), "sigmoid"),
        ((np.array([P] * 2), np.array([Q] * 3)), "broadcast"),
        ((P, Q, "shapley"), "two actions each"),
        ((P, Q, "chicken", 1), "under 1"),
        (("sl_omwu", Q), "last round's moves"),
        (("grim_trigger:mistakes=0.1", Q), "last round's moves"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        ce_envs.memory_one_values(*arguments)
