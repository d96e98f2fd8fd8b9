"""Independent PPO, written wholly in JAX, against SL-OMWU by swap regret. It needs `pip install optax`.

Each player has a network of its own, and both learn during one long match. All seeds train at once, under
`vmap`. Regret is measured on the probabilities that the networks give, as it is for SL-OMWU.
"""

import jax
import jax.numpy as jnp
import numpy as np
import optax

import ce_envs

BATCH, EPOCHS, HIDDEN = 128, 4, 32
DISCOUNT, TRACE_DECAY, CLIP, ENTROPY_BONUS = 0.9, 0.8, 0.2, 0.01
OPTIMISER = optax.adam(3e-3)


def new_network(key, inputs, actions):
    """One hidden layer. The outputs are a logit for each action, and then the value."""
    hidden = jax.random.normal(key, (inputs, HIDDEN)) / inputs**0.5
    return hidden, jnp.zeros(HIDDEN), jnp.zeros((HIDDEN, actions + 1)), jnp.zeros(actions + 1)


def evaluate(network, observations):
    hidden, hidden_bias, last, last_bias = network
    outputs = jnp.tanh(observations @ hidden + hidden_bias) @ last + last_bias
    return jax.nn.log_softmax(outputs[..., :-1]), outputs[..., -1]


def learn(network, optimiser_state, observations, actions, rewards, next_observation):
    """One player's PPO update, from a batch of consecutive rounds."""
    old_logs, values = evaluate(network, observations)
    errors = rewards + DISCOUNT * jnp.append(values[1:], evaluate(network, next_observation)[1]) - values

    def accumulate(later, error):
        return (error + DISCOUNT * TRACE_DECAY * later,) * 2

    advantages = jax.lax.scan(accumulate, 0.0, errors, reverse=True)[1]
    scores = (advantages - advantages.mean()) / (advantages.std() + 1e-8)

    def loss(network):
        logs, new_values = evaluate(network, observations)
        ratios = jnp.exp(logs - old_logs)[jnp.arange(BATCH), actions]
        gains = jnp.minimum(ratios * scores, ratios.clip(1 - CLIP, 1 + CLIP) * scores)
        entropies = -(jnp.exp(logs) * logs).sum(axis=1)
        return (0.5 * (new_values - values - advantages) ** 2 - gains - ENTROPY_BONUS * entropies).mean()

    def epoch(_, pair):
        updates, optimiser_state = OPTIMISER.update(jax.grad(loss)(pair[0]), pair[1])
        return optax.apply_updates(pair[0], updates), optimiser_state

    return jax.lax.fori_loop(0, EPOCHS, epoch, (network, optimiser_state))


def train(env, key):
    """The last state of a match. Arrays have an axis for the players, who must have equal spaces."""

    def stack(by_agent):
        return jnp.stack([by_agent[agent] for agent in env.agents])

    def batch(carry, key):
        networks, optimiser_states, *position = carry

        def one_round(position, key):
            (observations, state), (action_key, step_key) = position, jax.random.split(key)
            logs = jax.vmap(evaluate)(networks, observations)[0]
            actions = jax.random.categorical(action_key, logs)
            moves = {agent: (actions[i], jnp.exp(logs[i])) for i, agent in enumerate(env.agents)}
            # Unlike `step`, this does not start a new episode after the last round.
            seen, state, rewards, _, _ = env.step_env(step_key, state, moves)
            return [stack(seen), state], (observations, actions, stack(rewards))

        position, played = jax.lax.scan(one_round, position, jax.random.split(key, BATCH))
        learned = jax.vmap(learn, (0, 0, 1, 1, 1, 0))(networks, optimiser_states, *played, position[0])
        return (*learned, *position), None

    network_key, reset_key, key = jax.random.split(key, 3)
    sizes = env.observation_space("player_0").shape[0], env.action_space("player_0").n
    networks = jax.vmap(lambda key: new_network(key, *sizes))(jax.random.split(network_key, env.num_agents))
    observations, state = env.reset(reset_key)
    start = networks, jax.vmap(OPTIMISER.init)(networks), stack(observations), state
    return jax.lax.scan(batch, start, jax.random.split(key, env.max_cycles // BATCH))[0][-1]


def main(game="shapley_variant", seeds=32, batches=200):
    game, rounds = ce_envs.load_game(game).normalized(), batches * BATCH
    env = ce_envs.jax_env(game, max_cycles=rounds, basis="strategies")
    states = jax.jit(jax.vmap(lambda key: train(env, key)))(jax.random.split(jax.random.key(0), seeds))
    entries = {"PPO": env.report(states)} | {
        label: [ce_envs.play(game, name, rounds)]
        for label, name in {"SL-OMWU": "sl_omwu", "uniform": "uniform"}.items()
    }
    print(f"The worse player's swap regret after {rounds:,} rounds of {game.name}")
    for label, reports in entries.items():
        regrets = np.array([report.swap_regret.max() for report in reports])
        spread = f", from {regrets.min():.1f} to {regrets.max():.1f}" if len(regrets) > 1 else ""
        print(f"{label}: {regrets.mean():.1f}{spread}")


if __name__ == "__main__":
    main()
