"""What two memory-one strategies earn against each other, exactly, in any array library."""

from typing import Any

import numpy as np
from array_api_compat import array_namespace, device, is_array_api_obj, is_numpy_array
from gymnasium.spaces import Discrete

from ce_envs.agents.memory_one import SITUATIONS, MemoryOne
from ce_envs.agents.protocol import AgentLike, Seat
from ce_envs.agents.reactive import GrimTrigger, TitForTat, with_mistakes
from ce_envs.agents.registry import make_agent
from ce_envs.agents.scripted import Script
from ce_envs.arrays import Floats, as_floats
from ce_envs.errors import InputError, check_number
from ce_envs.games import Game, GameLike, as_game

_SEAT = Seat(2, 2, 0, 1, (0.0, 1.0), "full", Discrete(1), seed=0, action_counts=(2, 2))
_SEEN_BY_THE_SECOND = [0, 1, 3, 2, 4]
"""The first player's cd is the second player's dc."""


def memory_one_strategy(agent: AgentLike) -> Floats:
    """A memory-one agent's five chances of cooperating: first, and after cc, cd, dc and dd."""
    rule = getattr(make_agent(agent, _SEAT), "rule", None)
    if isinstance(rule, MemoryOne):
        return rule.responses[:, 0, 0].copy()
    if type(rule) is TitForTat:
        return np.array(with_mistakes(np.array([1, 1, 0, 1, 0]), rule.mistakes[0], 2))
    if type(rule) is GrimTrigger and not rule.mistakes.any():
        return np.array([1.0, 1.0, 0.0, 0.0, 0.0])
    if type(rule) is Script and rule.length == 1 and not rule.random:
        return np.full(len(SITUATIONS), rule.strategy[0, 0])
    raise InputError(f"{agent} is not a strategy of the last round's moves alone, such as 'pavlov'")


def memory_one_values(
    first: Any, second: Any, game: GameLike = "prisoners_dilemma", discount: float = 0.96
) -> Any:
    """Both players' discounted payoffs per round, with shape (..., 2): `1 - discount` times the sum.

    The result is an array of the strategies' library, so PyTorch and JAX can differentiate it.

    Args:
        first: The first player's five chances of action 0, with shape (..., 5): in the first round, and after
            cc, cd, dc and dd, where its own move is named first. Or a memory-one agent, such as `"pavlov"`.
        second: The same for the second player. The leading axes of the two are broadcast.
        game: Two players with two actions each.
        discount: What a round is worth beside the one before it, from 0 to under 1.
    """
    payoffs = _two_by_two(as_game(game)).payoffs.reshape(2, 4).T.tolist()
    if check_number("discount", discount, 0, 1) == 1:
        raise InputError("discount must be under 1; for the long-run average, take 1 - 1e-9")
    p, q = _in_one_library(_checked("first", first), _checked("second", second))
    xp, like = array_namespace(p), {"dtype": p.dtype, "device": device(p)}
    p, q = xp.broadcast_arrays(p, q[..., _SEEN_BY_THE_SECOND])

    outcomes = xp.stack([p * q, p * (1 - q), (1 - p) * q, (1 - p) * (1 - q)], axis=-1)
    start, transitions = outcomes[..., :1, :], outcomes[..., 1:, :]
    visits = xp.linalg.solve((xp.eye(4, **like) - discount * transitions).mT, start.mT)[..., 0]
    # The visits sum to 1 / (1 - discount). Dividing by their own sum also cancels most of the rounding.
    values = (visits / xp.sum(visits, axis=-1, keepdims=True)) @ xp.asarray(payoffs, **like)
    # Traced code cannot raise on a value, so there a strategy that is no set of chances earns NaN.
    are_chances = xp.all((p >= 0) & (p <= 1) & (q >= 0) & (q <= 1), axis=-1, keepdims=True)
    return values * xp.where(are_chances, xp.ones_like(values), xp.nan)


def _two_by_two(game: Game) -> Game:
    if game.num_actions != (2, 2):
        raise InputError(f"memory-one values need two players with two actions each, got {game!r}")
    return game


def _checked(name: str, strategy: Any) -> Any:
    """The strategy as an array of its own library, or else of NumPy's."""
    if isinstance(strategy, str) or callable(strategy) or hasattr(strategy, "act"):
        return memory_one_strategy(strategy)
    if is_numpy_array(strategy) or not is_array_api_obj(strategy):
        strategy = as_floats(name, strategy)
        if not ((strategy >= 0) & (strategy <= 1)).all():
            raise InputError(f"{name} must hold chances from 0 to 1; pass logits through a sigmoid")
    if tuple(strategy.shape[-1:]) != (len(SITUATIONS),):
        raise InputError(
            f"{name} must end in an axis of 5 chances ({', '.join(SITUATIONS)}), "
            f"got shape {tuple(strategy.shape)}"
        )
    return strategy * 1.0  # Whole numbers become the library's usual floats.


def _in_one_library(*strategies: Any) -> list[Any]:
    """If either is not NumPy's, both in that one's library, precision and device."""
    foreign = [each for each in strategies if not is_numpy_array(each)] or strategies
    try:
        xp = array_namespace(*foreign)
        np.broadcast_shapes(*(each.shape for each in strategies))
    except (TypeError, ValueError):
        found = " and ".join(f"{type(each).__name__} {tuple(each.shape)}" for each in strategies)
        raise InputError(f"the strategies must be of one library, and broadcast; got {found}") from None
    dtype, place = xp.result_type(*foreign), device(foreign[0])
    return [
        xp.asarray(each, dtype=dtype, device=place) if is_numpy_array(each) else xp.astype(each, dtype)
        for each in strategies
    ]
