"""A trained PyTorch module as an agent that no longer learns."""

import copy
import inspect
from typing import Any

import numpy as np

from ce_envs.agents.protocol import ObservationLayout
from ce_envs.agents.trained.agent import Network, TrainedAgent
from ce_envs.agents.trained.conditions import Conditions
from ce_envs.agents.trained.layers import Layers
from ce_envs.agents.trained.readout import OUTPUTS, Readout
from ce_envs.agents.trained.wrappers import Wrapping
from ce_envs.arrays import Floats32
from ce_envs.errors import InputError, MissingExtraError, check_choice

try:
    import torch
except ModuleNotFoundError as error:
    raise MissingExtraError.of("PyTorch", "sb3") from error


class TorchAgent(TrainedAgent):
    """An agent factory that shows a module what `env` showed it, and plays its outputs as `env` would.

    The module and any normalising statistics are copied, so further training does not change the agent.

    Args:
        module: It maps observations [batch, entry] to outputs [batch, action], or to a tuple that starts
            with those. If its `forward` has the parameter `action_mask`, that gets booleans [batch, action].
        env: The environment that it trained on, with its wrappers.
        output: What the outputs are: `"logits"`; `"weights"`, such as probabilities; or `"values"`, of
            which the greatest is played.
        rounds: How many rounds it trained for, which the leaderboard shows.
        recurrent: Whether it is called as `module(observations, state)`, and returns the next state last.
            The first state is `None`. Only a `forward` with further parameters needs this.
        masked: Whether padded actions were masked out in training. Only padded discrete actions need this.
        player: In a PettingZoo environment, whose policy it is. By default, the first player's.
    """

    def __init__(
        self,
        module: torch.nn.Module,
        env: Any,
        output: str,
        *,
        rounds: int | None = None,
        recurrent: bool | None = None,
        masked: bool | None = None,
        player: str | None = None,
    ) -> None:
        if not isinstance(module, torch.nn.Module):
            raise InputError(f"expected a torch.nn.Module, got {type(module).__name__}")
        check_choice("kind of output", output, OUTPUTS)
        wrapping = Wrapping.of(env)
        observations, actions = wrapping.core_spaces(player)
        if (layout := ObservationLayout.of(observations)) is None:
            raise InputError(f"{observations} are not the observations of a ce_envs environment")
        conditions = Conditions(layout, observations, actions, wrapping.transforms())
        if masked is None and layout.padded and conditions.discrete:
            raise InputError(
                "the environment pads its actions: pass masked=True if the module was trained with the "
                "action mask, and masked=False if it could choose a padded action"
            )
        shape = wrapping.shape(observations)
        called = _CalledModule(module, shape, conditions.outputs, recurrent)
        called.check()
        mirror = None if recurrent or len(shape) > 1 else Layers.mirror(called.module)
        network: Network = mirror or called
        readout = Readout(output, conditions.spare_actions(bool(masked)))
        super().__init__(f"frozen_{type(module).__name__.lower()}", network, readout, conditions, rounds)


class _CalledModule:
    """A copy of the module, on the CPU and in evaluation mode, which is called with a batch of one."""

    def __init__(
        self, module: torch.nn.Module, shape: tuple[int, ...], outputs: int, recurrent: bool | None
    ) -> None:
        parameters = list(inspect.signature(module.forward).parameters)[1:]
        further = [name for name in parameters if name != "action_mask"]
        if recurrent is None and further:
            raise InputError(
                f"the module's forward also takes {further[0]!r}: pass recurrent=True if that is its state "
                "from the last round, and otherwise recurrent=False"
            )
        try:
            self.module = copy.deepcopy(module).cpu().eval().requires_grad_(False)
        except RuntimeError as error:
            raise InputError(
                f"the module cannot be copied, as it keeps results of its calls: {error}"
            ) from error
        self._shape, self._outputs, self._recurrent = (1, *shape), outputs, bool(recurrent)
        self._takes_mask = "action_mask" in parameters
        self._dtype = next((each.dtype for each in self.module.parameters()), torch.float32)

    def __call__(self, inputs: Floats32, memory: Any, actions: int, random: object) -> tuple[Floats32, Any]:
        batch = torch.from_numpy(inputs.reshape(self._shape))
        batch = batch if batch.dtype is self._dtype else batch.to(self._dtype)
        mask = {}
        if self._takes_mask:
            mask["action_mask"] = torch.from_numpy(np.arange(self._outputs)[None] < actions)
        with torch.inference_mode():
            result = self.module(batch, memory, **mask) if self._recurrent else self.module(batch, **mask)
        outputs = result[0] if isinstance(result, tuple) else result
        if not isinstance(outputs, torch.Tensor) or outputs.numel() != self._outputs:
            found = tuple(outputs.shape) if isinstance(outputs, torch.Tensor) else type(outputs).__name__
            raise InputError(f"the module must return a tensor of shape (1, {self._outputs}), got {found}")
        if self._recurrent and not isinstance(result, tuple):
            raise InputError("a recurrent module must return its outputs and its next state, as a tuple")
        return outputs.numpy().ravel(), result[-1] if self._recurrent else None

    def check(self) -> None:
        """Raise now if the module does not fit, or if it has a memory that matches and seats would share."""
        probe, answers = np.full(self._shape, 0.5, np.float32), []
        for _ in range(2):
            with torch.random.fork_rng(devices=[]):
                try:
                    answers.append(self(probe.copy(), None, self._outputs, None)[0].copy())
                except (RuntimeError, TypeError, AttributeError) as error:
                    state = ", and None as its state" * self._recurrent
                    raise InputError(
                        f"the module failed on observations of shape {self._shape}{state}: {error}"
                    ) from error
        if not np.array_equal(answers[0], answers[1], equal_nan=True):
            raise InputError(
                "the module changes when it is called: let its forward take its state and return the next, "
                "and pass recurrent=True"
            )
