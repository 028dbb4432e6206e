"""The paper's eq. 4: norms of the move in the weights that bound the divergence of a log-linear model."""

import math
from typing import NamedTuple

import numpy as np

from explorer.core.arrays import Floats
from explorer.models.linear import LinearModel
from explorer.numerics.divergences import softmax_divergence


class DivergenceBounds(NamedTuple):
    divergence: float
    norm: float
    quadratic: float


def divergence_bounds(base: LinearModel, model: LinearModel, inputs: Floats) -> DivergenceBounds:
    """Expectations are over `inputs`. Beyond two classes the constants are √2 and 2 times as large."""
    move, factor = LinearModel(model.parameters - base.parameters), 1 if base.n_classes == 2 else 2
    alpha = np.linalg.norm(inputs, axis=1).mean()
    norm = math.sqrt(factor) * (alpha * np.linalg.norm(move.parameters[:-1]) + np.linalg.norm(move.parameters[-1]))
    quadratic = factor * (move.decisions(inputs) ** 2).sum(axis=1).mean() / 8
    return DivergenceBounds(
        softmax_divergence(base.scores(inputs), model.scores(inputs)), float(norm), float(quadratic)
    )
