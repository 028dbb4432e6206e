"""Minimise the mean loss per sequence plus strength × the KL from a prior at the centre."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.sequences import Sequences
from explorer.models.chain import Chain
from explorer.numerics.chains import forward_backward, summed_hinges
from explorer.numerics.laplace import tilt_of
from explorer.penalties import KL_NORM

_SMALL = 5000  # positions × parameters
_TIGHT, _LOOSE = 1e-9, 1e-3


@dataclass(frozen=True, eq=False)
class ChainProblem:
    centre: Chain
    sequences: Sequences
    loss: str  # "hinge" or "log"
    laplace: float | None = None  # L, or None for the Gaussian prior
    variational: bool = False
    intercept: bool = True
    tol: float | None = None

    @property
    def tolerance(self) -> float:
        """For the duality gap, as a share of the objective."""
        small = len(self.sequences.rows) * self.centre.parameters.size <= _SMALL
        return self.tol or (_TIGHT if small else _LOOSE)

    def mean_loss(self, chain: Chain, sequences: Sequences) -> float:
        emissions, y = chain.emissions(sequences), sequences.rows.y
        if self.loss == "hinge" or not len(sequences):
            return summed_hinges(emissions, chain.transitions, sequences.starts, y) / max(len(sequences), 1)
        true = emissions[np.arange(len(y)), y].sum() + (chain.transitions * transition_counts(sequences, chain)).sum()
        return float(forward_backward(emissions, chain.transitions, sequences.starts)[0] - true) / len(sequences)

    def penalty(self, move: Floats) -> float:
        return float((move**2 / 2 if self.laplace is None else KL_NORM.term(move, self.laplace)).sum())

    def slopes(self, move: Floats) -> Floats:
        return move if self.laplace is None else tilt_of(move, self.laplace)

    def conjugate(self, tilt: Floats) -> float:
        """The prior's log moment-generating function, which is infinite beyond the Laplace prior's rate."""
        if self.laplace is None:
            return float((tilt**2).sum()) / 2
        return -float(np.log1p(-(tilt**2) / self.laplace).sum()) if (tilt**2).max() < self.laplace else np.inf


@dataclass(frozen=True, eq=False)
class ChainFit:
    chain: Chain
    strength: float
    loss: float
    penalty: float
    gap: float = 0.0
    converged: bool = True
    duals: Floats | None = None  # each sequence's shares on some wrong labellings; the CRF has none
    warm_start: Any = None

    @property
    def objective(self) -> float:
        return self.loss + self.strength * self.penalty


def transition_counts(sequences: Sequences, chain: Chain) -> Floats:
    y, counts = sequences.rows.y, np.zeros((chain.n_labels, chain.n_labels))
    followers = np.delete(np.arange(len(y)), sequences.starts[:-1])
    np.add.at(counts, (y[followers - 1], y[followers]), 1)
    return counts
