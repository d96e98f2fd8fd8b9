"""Repeated games inside `jax.jit` (the `jax` extra). JAX is imported only when an environment is made."""

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from ce_envs.agents.protocol import AgentLike
from ce_envs.errors import InputError, MissingExtraError
from ce_envs.games.loading import GameLike

if TYPE_CHECKING:
    from ce_envs.jax.env import JaxEnv


def jax_env(
    game: GameLike = "chicken",
    max_cycles: int = 1000,
    opponents: Mapping[int, AgentLike] | None = None,
    *,
    feedback: str | Sequence[str] = "full",
    history: int = 1,
    pad_to: int | None = None,
    basis: str = "actions",
    **others: Any,
) -> "JaxEnv":
    """A repeated game with JaxMARL's interface, whose methods are pure functions.

    Args:
        game: A `Game`, a name, a path or a payoff array.
        max_cycles: The rounds after which an episode ends, and the next one starts.
        opponents: Agents by seat, such as `{1: "sl_omwu"}`. The other seats are yours.
        feedback: `"bandit"`, `"actions"` or `"full"`; or one of these for each seat. Opponents get `"full"`.
        history: How many past rounds an observation holds.
        pad_to: Size spaces and observations as if every player had this many actions.
        basis: What regret is measured on: `"actions"`, or `"strategies"`. With the latter, each move is
            a pair of the action and the probabilities from which it was drawn.
        others: Any other option is refused.
    """
    if others:
        raise InputError(
            f"jax_env does not have {', '.join(f'{name}={value!r}' for name, value in others.items())}: "
            "its options are max_cycles, opponents, feedback, history, pad_to and basis"
        )
    if find_spec("jax") is None:
        raise MissingExtraError.of("JAX", "jax")
    from ce_envs.jax.env import JaxEnv

    return JaxEnv(game, max_cycles, opponents, feedback, history, pad_to, basis)
