"""A linear chain."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from explorer.core.arrays import Floats, Ints, frozen
from explorer.core.sequences import Sequences
from explorer.numerics.chains import decode


@dataclass(frozen=True, eq=False)
class Chain:
    """`parameters` has a row per label: its weight on each feature, its bias, then its transition to each label."""

    parameters: Floats

    def __post_init__(self) -> None:
        object.__setattr__(self, "parameters", frozen(self.parameters))

    @classmethod
    def zero(cls, n_features: int, n_labels: int) -> Self:
        return cls(np.zeros((n_labels, n_features + 1 + n_labels)))

    @property
    def n_labels(self) -> int:
        return len(self.parameters)

    @property
    def weights(self) -> Floats:
        return self.parameters[:, : -self.n_labels - 1]

    @property
    def biases(self) -> Floats:
        return self.parameters[:, -self.n_labels - 1]

    @property
    def transitions(self) -> Floats:
        return self.parameters[:, -self.n_labels :].copy()

    def emissions(self, sequences: Sequences) -> Floats:
        return sequences.rows.X @ self.weights.T + self.biases

    def predict(self, sequences: Sequences) -> Ints:
        return decode(self.emissions(sequences), self.transitions, sequences.starts)

    def error(self, sequences: Sequences) -> float:
        """The share of all positions that are wrong; NaN on none."""
        return float((self.predict(sequences) != sequences.rows.y).mean()) if len(sequences) else np.nan
