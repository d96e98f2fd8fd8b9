"""PyTorch's common layers in NumPy, for one input at a time.

A match asks a small network for one answer in each round. Nearly all of PyTorch's time then goes into
dispatching, which NumPy does several times as fast. Nothing here imports PyTorch.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ce_envs.arrays import Floats32

_HALF, _ZERO = np.float32(0.5), np.float32(0)
_Memory = tuple[Floats32, Floats32]


def _sigmoid(inputs: Floats32) -> Floats32:
    outputs: Floats32 = _HALF * np.tanh(_HALF * inputs) + _HALF  # This form cannot overflow.
    return outputs


def _relu(inputs: Floats32) -> Floats32:
    return np.maximum(inputs, _ZERO)


_ACTIVATIONS: dict[str, Callable[[Floats32], Floats32]] = {
    "Tanh": np.tanh,
    "ReLU": _relu,
    "Sigmoid": _sigmoid,
}
_IDLE = ("Identity", "Flatten", "Dropout")
"""In evaluation mode, these do nothing to a flat input."""


class _Linear:
    def __init__(self, weight: Any, bias: Any) -> None:
        self._weight = weight.detach().numpy()
        self._bias = _ZERO if bias is None else bias.detach().numpy()

    def __call__(self, inputs: Floats32) -> Floats32:
        outputs: Floats32 = self._weight.dot(inputs)
        outputs += self._bias
        return outputs


class _LSTM:
    """One level of an LSTM. Its memory is the hidden state and the cell state."""

    def __init__(self, module: Any, level: int) -> None:
        self._size = module.hidden_size
        self._from_inputs, self._from_hidden = (
            _Linear(
                getattr(module, f"weight_{source}_l{level}"), getattr(module, f"bias_{source}_l{level}", None)
            )
            for source in ("ih", "hh")
        )

    def step(self, inputs: Floats32, memory: _Memory | None) -> _Memory:
        n = self._size
        hidden, cell = memory or (np.zeros(n, np.float32),) * 2
        scores = self._from_inputs(inputs) + self._from_hidden(hidden)  # Input, forget, candidate, output.
        gates = _sigmoid(scores)
        cell = gates[n : 2 * n] * cell + gates[:n] * np.tanh(scores[2 * n : 3 * n])
        return gates[3 * n :] * np.tanh(cell), cell


class Layers:
    """Layers that follow one another. They share their weights with the modules that they mirror."""

    def __init__(self, layers: list[Any]) -> None:
        self._layers = layers

    @classmethod
    def mirror(cls, *modules: Any) -> "Layers | None":
        """The same function as these modules in evaluation mode; `None` if one of them is not known."""
        layers = [layer for module in modules for layer in _mirror(module)]
        return None if None in layers else cls(layers)

    def __call__(
        self, inputs: Floats32, memory: Any = None, actions: int = 0, random: object = None
    ) -> tuple[Floats32, Any]:
        """The outputs and the next memory, as for any `Network`. Layers need no mask and draw nothing."""
        earlier, later = iter(memory or ()), []
        for layer in self._layers:
            if type(layer) is _LSTM:
                later.append(layer.step(inputs, next(earlier, None)))
                inputs = later[-1][0]
            else:
                inputs = layer(inputs)
        return inputs, later


def _mirror(module: Any) -> Iterator[Any]:
    """A module's layers, with `None` for one that is not known. A subclass or a hook could do anything."""
    name = type(module).__name__
    is_plain = (
        type(module).__module__.startswith("torch.nn.modules.")
        and not (module._forward_hooks or module._forward_pre_hooks or "forward" in vars(module))
        and all(each.is_cpu and str(each.dtype) == "torch.float32" for each in module.parameters(False))
    )
    if not is_plain:
        yield None
    elif name == "Sequential":
        yield from (layer for child in module for layer in _mirror(child))
    elif name == "Linear":
        yield _Linear(module.weight, module.bias)
    elif name == "LSTM" and not (module.bidirectional or module.proj_size):
        yield from (_LSTM(module, level) for level in range(module.num_layers))
    elif name not in _IDLE:
        yield _ACTIVATIONS.get(name)
