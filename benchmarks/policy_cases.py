"""A trained policy in a match, against the agent that a user would write around the library's own calls."""

from functools import partial

import numpy as np
import torch
from harness import Case
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from torch import nn

import ce_envs
from ce_envs.sb3 import ModelAgent, SeatVecEnv

GAME, ROUNDS = "random:actions=12", 1000


class ByHand:
    """Asks `step(batch, memory)` for the probabilities and the next memory."""

    def __init__(self, step, seat):
        self.step, self.memory = step, None

    def act(self, observation):
        with torch.no_grad():
            chances, self.memory = self.step(torch.from_numpy(observation[None]), self.memory)
        return chances[0].numpy()

    def observe(self, feedback):
        pass


class Recurrent(nn.Module):
    def __init__(self, inputs):
        super().__init__()
        self.cell, self.head = nn.GRUCell(inputs, 64), nn.Linear(64, 12)

    def forward(self, observations, state):
        state = self.cell(observations, state)
        return self.head(state), state


def feed_forward_step(policy, batch, memory):
    return policy.get_distribution(batch).distribution.probs, None


def recurrent_step(policy, batch, memory):
    memory = memory or (torch.zeros(policy.lstm_hidden_state_shape),) * 2
    distribution, memory = policy.get_distribution(batch, memory, torch.zeros(1))
    return distribution.distribution.probs, memory


def module_step(module, batch, memory):
    logits, memory = module(batch, memory) if isinstance(module, Recurrent) else (module(batch), None)
    return logits.softmax(1), memory


def regret(agent):
    return np.array(ce_envs.play(GAME, [agent, "holding"], ROUNDS, seed=0).swap_regret[0])


def cases():
    env = SeatVecEnv(GAME, 1)
    inputs = env.observation_space.shape[0]
    ppo, lstm = PPO("MlpPolicy", env, seed=0), RecurrentPPO("MlpLstmPolicy", env, seed=0)
    layers = nn.Sequential(nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 12))
    gru = Recurrent(inputs)
    for name, agent, step, target in (
        ("A trained PPO", ModelAgent(ppo), partial(feed_forward_step, ppo.policy), 2),
        ("A trained RecurrentPPO", ModelAgent(lstm), partial(recurrent_step, lstm.policy), 2),
        (
            "A trained `nn.Sequential`",
            ce_envs.TorchAgent(layers, env, "logits"),
            partial(module_step, layers),
            2,
        ),
        (
            "A trained GRU",
            ce_envs.TorchAgent(gru, env, "logits", recurrent=True),
            partial(module_step, gru),
            0.9,
        ),
    ):
        ours, theirs = partial(regret, agent), partial(regret, partial(ByHand, step))
        yield Case(f"{name} in `play`", "its library's own calls", ours, theirs, target, 1e-3, ROUNDS)
