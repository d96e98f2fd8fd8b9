"""`JaxEnv`: a step finds the action profile, and looks up what it comes to."""

import math
from collections.abc import Mapping, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np

from ce_envs.agents.protocol import AgentLike
from ce_envs.errors import InputError, check_choice, check_integer
from ce_envs.games import Game
from ce_envs.games.changing import as_playable
from ce_envs.games.compact.base import CompactGame
from ce_envs.jax.host import HostOpponents, seat_tables
from ce_envs.jax.joint_play import Counts, Products, measures, reports
from ce_envs.jax.moves import ILLEGAL, read_move
from ce_envs.jax.opponents import Opponents, OpponentState
from ce_envs.jax.spaces import space_classes
from ce_envs.jax.xla import look_up, only_once, replace_if

ByName: TypeAlias = dict[str, jax.Array]

MAX_CYCLES = 2**31 - 1

_method = partial(jax.jit, static_argnums=0)


class State(NamedTuple):
    """One episode so far."""

    step: jax.Array
    """How many rounds it has had."""
    recent: jax.Array
    """The table's rows for the last rounds, newest first."""
    joint_play: Counts | Products
    opponents: OpponentState | None


Step: TypeAlias = tuple[ByName, State, ByName, ByName, ByName]


class JaxEnv:
    """What `jax_env` returns. Observations, actions, rewards and flags are dictionaries by agent.

    Attributes:
        agents: The names of the caller's seats, out of `player_0`, `player_1`, ...
        num_agents: How many those are.
    """

    name = "RepeatedGame"

    def __init__(
        self,
        game: Any,
        max_cycles: int,
        opponents: Mapping[int, AgentLike] | None,
        feedback: str | Sequence[str],
        history: int,
        pad_to: int | None,
        basis: str,
    ) -> None:
        check_choice("basis", basis, ("actions", "strategies"))
        self._game, self._max_cycles = (
            _table_game(game),
            check_integer("max_cycles", max_cycles, 1, MAX_CYCLES),
        )
        self._basis, self._declared, self._history, self._pad_to = (
            basis,
            basis == "strategies",
            history,
            pad_to,
        )
        others = _by_seat({} if opponents is None else opponents, self._game.num_players)
        self._seats = {f"player_{seat}": seat for seat in range(self._game.num_players) if seat not in others}
        self.agents, self.num_agents = list(self._seats), len(self._seats)

        # After the profiles' rows, each table gets one for an illegal move and one for a round yet to come.
        self._illegal = math.prod(self._game.num_actions)
        self._blank = self._illegal + 1
        self._tables = [
            table._replace(rewards=_with_extra_rows(table.rewards), latest=_with_extra_rows(table.latest))
            for table in seat_tables(self._game, feedback, history, pad_to)
        ]
        self._opponents = (
            Opponents(HostOpponents(self._game, others, max_cycles, history, self._declared))
            if others
            else None
        )
        self._spaces: dict[Any, tuple[dict[str, Any], dict[str, Any]]] = {}

    @property
    def game(self) -> Game:
        """The game. It is compiled into the methods, so it cannot be changed."""
        return self._game

    @property
    def max_cycles(self) -> int:
        """The rounds of an episode. This cannot be changed either."""
        return self._max_cycles

    @_method
    def reset(self, key: jax.Array) -> tuple[ByName, State]:
        """The first observations and the state of a new episode."""
        state = State(
            step=jnp.zeros((), jnp.int32),
            recent=jnp.full(max(self._history, 1), self._blank, jnp.int32),
            joint_play=(Products if self._declared else Counts).zeros(self._illegal),
            opponents=self._opponents.reset(key) if self._opponents else None,
        )
        return self.get_obs(state), state

    @_method
    def step(
        self, key: jax.Array, state: State, actions: Mapping[str, Any], reset_state: State | None = None
    ) -> Step:
        """Play a round, and return the observations, the state, the rewards, the flags and the infos.

        If `dones["__all__"]`, the observations and the state are those of a new episode, or of `reset_state`.
        """
        key, reset_key = jax.random.split(key)
        _, state, rewards, dones, infos = self.step_env(key, state, actions)
        state = replace_if(
            dones["__all__"], state, lambda: self.reset(reset_key)[1] if reset_state is None else reset_state
        )
        return self.get_obs(state), state, rewards, dones, infos

    @_method
    def step_env(self, key: jax.Array, state: State, actions: Mapping[str, Any]) -> Step:
        """`step` without the reset, so that the last state of an episode can go to `report`."""
        if not isinstance(actions, Mapping) or set(actions) != set(self.agents):
            given = list(actions) if isinstance(actions, Mapping) else "no dictionary"
            raise InputError(f"actions must be a dictionary with the keys {self.agents}, got {given}")
        if state.step.shape:
            raise InputError("step takes the state of one copy: for a batch, use jax.vmap(env.step)")
        profile, strategies, opponents = self._play(key, state, actions)
        before = state.joint_play
        state = State(
            step=state.step + 1,
            recent=jnp.concatenate([profile[None], state.recent[:-1]]),
            joint_play=before.add(profile) if isinstance(before, Counts) else before.add(strategies),
            opponents=opponents,
        )
        rewards = {agent: look_up(self._tables[seat].rewards, profile) for agent, seat in self._seats.items()}
        dones = dict.fromkeys([*self.agents, "__all__"], state.step >= self._max_cycles)
        infos = measures(self._game, list(self._seats.values()), state.joint_play.total(), state.step)
        return self.get_obs(state), state, rewards, dones, infos

    def _play(
        self, key: jax.Array, state: State, given: Mapping[str, Any]
    ) -> tuple[jax.Array, list[jax.Array], OpponentState | None]:
        """The round's row of the table, every player's strategy, and the opponents' next state."""
        counts, opponents = self._game.num_actions, state.opponents
        actions = [jnp.zeros((), jnp.int32)] * len(counts)
        strategies = [jnp.zeros(n) for n in counts]
        for agent, seat in self._seats.items():
            own_key = jax.random.fold_in(key, seat)
            actions[seat], strategies[seat] = read_move(
                agent, given[agent], counts[seat], self._shown(seat), self._declared, own_key
            )
        legal = reduce(jnp.logical_and, [action != ILLEGAL for action in actions])
        if self._opponents and opponents:
            opponents, actions, strategies = self._opponents.play(opponents, state.step, actions, strategies)

        profile = actions[0]
        for action, n in zip(actions[1:], counts[1:], strict=True):
            profile = profile * n + action
        profile = only_once(jnp.where(legal, profile, self._illegal))
        return profile, [jnp.where(legal, each, jnp.nan) for each in strategies], opponents

    @_method
    def get_obs(self, state: State) -> ByName:
        """The observations in that state."""
        observations = {}
        for agent, seat in self._seats.items():
            _, latest, frame_size, width = self._tables[seat]
            newest = latest if self._history else latest[:, :-frame_size]
            older = look_up(latest[:, -frame_size:], state.recent[1:])
            seen = jnp.concatenate([look_up(newest, state.recent[0]), older.ravel()])
            observations[agent] = jnp.pad(seen, (0, width - len(seen)))  # An empty one has a single 0.
        return observations

    def get_avail_actions(self, state: State) -> ByName:
        """For each agent, which of its actions are real, and not padding."""
        counts = self._game.num_actions
        return {agent: jnp.arange(self._shown(seat)) < counts[seat] for agent, seat in self._seats.items()}

    def report(self, state: Any) -> Any:
        """The `Report` on the running episode, for every seat. Call it outside `jit`.

        A batch of states gives a list of reports, nested like the batch's axes.
        """
        while hasattr(state, "env_state"):  # JaxMARL's wrappers keep it there.
            state = state.env_state
        if not isinstance(state, State):
            raise InputError(f"report takes a state from reset or step, got a {type(state).__name__}")
        if isinstance(state.step, jax.core.Tracer):
            raise InputError("report cannot run inside jit, vmap or scan: return the state, or use the infos")
        rounds, joint_play = jax.tree.map(partial(np.asarray, dtype=float), (state.step, state.joint_play))
        joint = joint_play.total()
        if len(illegal := np.argwhere(np.isnan(joint[..., 0]))):
            where = f" of copy {illegal[0].tolist()}" if rounds.shape else ""
            raise InputError(
                f"the episode{where} has had an illegal move: an action out of range"
                + ", or probabilities that are negative or do not sum to 1" * self._declared
            )
        listed = reports(self._game, self._basis, joint.reshape(rounds.size, self._illegal).T, rounds.ravel())
        return np.fromiter(listed, object).reshape(rounds.shape).tolist()

    def _shown(self, seat: int) -> int:
        return self._pad_to or self._game.num_actions[seat]

    def _all_spaces(self) -> tuple[dict[str, Any], dict[str, Any]]:
        discrete, box = classes = space_classes()
        if classes not in self._spaces:
            self._spaces[classes] = (
                {agent: box(0.0, 1.0, (self._tables[seat].width,)) for agent, seat in self._seats.items()},
                {agent: discrete(self._shown(seat)) for agent, seat in self._seats.items()},
            )
        return self._spaces[classes]

    @property
    def observation_spaces(self) -> dict[str, Any]:
        """For each agent, a `Box`."""
        return self._all_spaces()[0]

    @property
    def action_spaces(self) -> dict[str, Any]:
        """For each agent, a `Discrete`."""
        return self._all_spaces()[1]

    def observation_space(self, agent: str) -> Any:
        """The space of an agent's observations."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        """The space of an agent's actions."""
        return self.action_spaces[agent]

    def close(self) -> None:
        """Close any opponents that play in Python."""
        if self._opponents:
            self._opponents.host.close()


def _table_game(given: Any) -> Game:
    game = as_playable(given)
    if not isinstance(game, Game):
        raise InputError(f"jax_env plays one fixed table, and does not take a {type(game).__name__}")
    if isinstance(game, CompactGame):
        raise InputError(
            f"jax_env plays one fixed table: if this {type(game).__name__} is small, pass its to_table()"
        )
    if max(np.abs(game.payoffs).max(), np.ptp(game.payoffs)) > float(np.finfo(jnp.result_type(float)).max):
        raise InputError("this game's payoffs are too large for JAX's floats: play game.normalized()")
    return game


def _by_seat(opponents: Mapping[int, AgentLike], players: int) -> dict[int, AgentLike]:
    if not isinstance(opponents, Mapping):
        raise InputError(f"opponents are given by seat, as in {{1: 'sl_omwu'}}; got {opponents!r}")
    seated = {
        check_integer("an opponent's seat", seat, 0, players - 1): who for seat, who in opponents.items()
    }
    if len(seated) == players:
        raise InputError("the opponents take every seat: leave one for yourself, or use play")
    return seated


def _with_extra_rows(table: Any) -> Any:
    return np.concatenate([table, np.full_like(table[:1], np.nan), np.zeros_like(table[:1])])
