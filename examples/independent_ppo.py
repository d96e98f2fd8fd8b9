"""Independent PPO in the manner of CleanRL: each player of a `parallel_env` has a network of its own.

In sampled mode a player gives its probabilities, and the environment draws the action from them. So the
swap regret in the infos is that of the policies themselves, without the noise of their draws.
"""

import numpy as np
import torch
from torch import nn

import ce_envs

STEPS, EPOCHS, GAMMA, LAMBDA, CLIP, ENTROPY = 128, 4, 0.5, 0.95, 0.2, 0.02


class Player:
    """An actor, a critic, and the rollout that they learn from next."""

    def __init__(self, inputs, actions):
        self.actor = nn.Sequential(nn.Linear(inputs, 32), nn.Tanh(), nn.Linear(32, actions))
        self.critic = nn.Sequential(nn.Linear(inputs, 32), nn.Tanh(), nn.Linear(32, 1), nn.Flatten(0))
        self.optimizer = torch.optim.Adam([*self.actor.parameters(), *self.critic.parameters()], lr=3e-3)
        self.rollout = []

    @torch.no_grad()
    def strategy(self, observation):
        """The probability of each action."""
        return self.actor(torch.from_numpy(observation)).softmax(-1).numpy()

    def learn(self):
        """PPO's update, on one episode. That was cut off by its time limit, so its last value counts too."""
        columns = zip(*self.rollout, strict=True)
        seen, actions, rewards, seen_next = (torch.tensor(np.array(column)) for column in columns)
        self.rollout = []
        with torch.no_grad():
            old_logs, values = self.actor(seen).log_softmax(-1).gather(1, actions[:, None]), self.critic(seen)
            advantages = rewards.float() + GAMMA * self.critic(seen_next) - values
            for step in reversed(range(len(advantages) - 1)):
                advantages[step] += GAMMA * LAMBDA * advantages[step + 1]
            returns = advantages + values
            advantages = ((advantages - advantages.mean()) / (advantages.std() + 1e-8))[:, None]
        for _ in range(EPOCHS):
            logs = self.actor(seen).log_softmax(-1)
            ratio = (logs.gather(1, actions[:, None]) - old_logs).exp()
            gain = torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages).mean()
            entropy = -(logs.exp() * logs).sum(-1).mean()
            loss = 0.5 * (self.critic(seen) - returns).square().mean() - gain - ENTROPY * entropy
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()


def main(game="chicken", episodes=100):
    """Train, print each player's swap regret in some of the episodes, and play the first against SL-OMWU."""
    torch.manual_seed(0)
    env = ce_envs.RegretWrapper(ce_envs.parallel_env(game, STEPS, action_mode="sampled", feedback="actions"))
    players = {
        name: Player(env.observation_space(name).shape[0], env.action_space(name).shape[0])
        for name in env.possible_agents
    }
    for episode in range(1, episodes + 1):
        observations, _ = env.reset(seed=episode)
        while env.agents:
            strategies = {name: player.strategy(observations[name]) for name, player in players.items()}
            next_observations, rewards, _, _, infos = env.step(strategies)
            for name, player in players.items():
                step = observations[name], infos[name]["action"], rewards[name], next_observations[name]
                player.rollout.append(step)
            observations = next_observations
        for player in players.values():
            player.learn()
        if episode == 1 or episode % 10 == 0:
            regrets = ", ".join(f"{info['swap_regret']:.2f}" for info in infos.values())
            print(f"episode {episode}: swap regret {regrets}; CE gap {env.report().ce_gap:.4f}")

    agent = ce_envs.TorchAgent(players["player_0"].actor, env, "logits", rounds=episodes * STEPS)
    print(ce_envs.play(game, [agent, *["sl_omwu"] * (len(players) - 1)], 1000, seed=0))


if __name__ == "__main__":
    main()
