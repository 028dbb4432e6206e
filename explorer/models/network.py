"""Fully connected networks of any depth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from explorer.core.arrays import Floats, frozen
from explorer.core.model import Model

_ACTIVATE = {"tanh": np.tanh, "relu": lambda z: np.maximum(z, 0), "logistic": expit, "identity": lambda z: z}


@dataclass(frozen=True, eq=False)
class Network(Model):
    """`parameters` are laid out as in `numerics.networks`. Two classes share one output."""

    sizes: tuple[int, ...]
    activation: str
    parameters: Floats

    def __post_init__(self) -> None:
        object.__setattr__(self, "parameters", frozen(self.parameters))

    @classmethod
    def of_layers(cls, layers: Sequence[Floats], activation: str) -> Self:
        sizes = (layers[0].shape[1] - 1, *(len(layer) for layer in layers))
        return cls(sizes, activation, np.concatenate([layer.ravel() for layer in layers]))

    @classmethod
    def random(cls, sizes: Sequence[int], activation: str, rng: np.random.Generator) -> Self:
        """Glorot's uniform weights. Zeros would leave every hidden unit the same for ever."""
        layers = [rng.uniform(-1, 1, (units, n + 1)) * np.sqrt(6 / (n + units)) for n, units in pairwise(sizes)]
        return cls.of_layers(layers, activation)

    @property
    def n_features(self) -> int:
        return self.sizes[0]

    @property
    def n_classes(self) -> int:
        return max(2, self.sizes[-1])

    @property
    def layers(self) -> list[Floats]:
        ends = np.cumsum([(n + 1) * units for n, units in pairwise(self.sizes)])
        parts = np.split(self.parameters, ends[:-1])
        return [part.reshape(units, -1) for part, units in zip(parts, self.sizes[1:], strict=True)]

    @property
    def in_last_layer(self) -> NDArray[np.bool_]:
        return np.arange(len(self.parameters))[::-1] < (self.sizes[-2] + 1) * self.sizes[-1]

    @property
    def is_bias(self) -> NDArray[np.bool_]:
        return np.concatenate([np.tile(np.arange(n + 1) == n, units) for n, units in pairwise(self.sizes)])

    def at(self, parameters: Floats) -> Self:
        return replace(self, parameters=parameters)

    def activate(self, inputs: Floats) -> Floats:
        return _ACTIVATE[self.activation](inputs)

    def last_hidden(self, X: Floats) -> Floats:
        """What the last layer sees."""
        activity = X.T
        for layer in self.layers[:-1]:
            activity = self.activate(layer[:, :-1] @ activity + layer[:, -1:])
        return activity.T

    def decisions(self, X: Floats) -> Floats:
        last = self.layers[-1]
        return (last[:, :-1] @ self.last_hidden(X).T + last[:, -1:]).T
