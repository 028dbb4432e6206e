"""Logistic regression for two classes and softmax for more, under the log loss."""

import math

import numba
import numpy as np

from explorer.core.arrays import Floats, Sample
from explorer.core.fitting import Problem
from explorer.core.model import Model
from explorer.core.space import Plane
from explorer.families.linear import LinearFamily, centre_of, charge_of, rows_about
from explorer.models.linear import LinearModel
from explorer.numerics.divergences import log_probabilities
from explorer.numerics.signatures import BEND, CURVATURE, LOSS, SLOPE
from explorer.solvers.multipliers import Solution, minimise
from explorer.spaces.linear import cross_entropy_on_plane


@numba.cfunc(LOSS, cache=True)
def _cross_entropy(
    scores: Floats, targets: Floats, weights: Floats, multipliers: Floats, stiffness: float, out: Floats
) -> tuple[float, float]:
    """Targets are probabilities. A single column is the second of two classes, the first scoring zero."""
    rows, columns = scores.shape
    value = 0.0
    for i in range(rows):
        top = 0.0 if columns == 1 else -math.inf
        for c in range(columns):
            top = max(top, scores[i, c])
        total = math.exp(-top) if columns == 1 else 0.0
        for c in range(columns):
            out[BEND, i, c] = math.exp(scores[i, c] - top)
            total += out[BEND, i, c]
        loss = top + math.log(total)
        for c in range(columns):
            p = out[BEND, i, c] / total
            loss -= targets[i, c] * scores[i, c]
            out[SLOPE, i, c] = p - targets[i, c]
            out[CURVATURE, i, c] = out[BEND, i, c] = p
        value += weights[i] * loss
    return value, 0.0


def log_loss(model: Model, sample: Sample) -> float:
    log_p = log_probabilities(model.scores(sample.X))
    return abs(float(log_p[np.arange(len(sample)), sample.y].sum())) / max(len(sample), 1)


class Logistic(LinearFamily):
    name = "logistic"
    label = "Logistic / softmax"
    loss_label = "log loss"
    probabilistic = True

    def loss(self, model: LinearModel, sample: Sample) -> float:
        return log_loss(model, sample)

    def loss_on_plane(self, model: LinearModel, sample: Sample, plane: Plane) -> Floats:
        return cross_entropy_on_plane(model, sample.X, sample.one_hot(model.n_classes), plane)

    def _solve(self, problem: Problem[LinearModel], strength: float, start: list[Solution] | None) -> list[Solution]:
        centre, sample = centre_of(problem), problem.sample
        X, targets, weights = sample.X, sample.one_hot(centre.n_classes), np.full(len(sample), 1 / len(sample))
        total = 1.0
        if problem.penalty.adds_divergence:
            # Up to a constant the divergence is a cross-entropy, so its inputs are rows labelled by the base.
            inputs = problem.divergence_inputs
            X, targets = np.vstack([X, inputs]), np.vstack([targets, self.probabilities(centre, inputs)])
            weights = np.concatenate([weights, np.full(len(inputs), strength / len(inputs))])
            total += strength
        rows = rows_about(centre, X, targets[:, -centre.parameters.shape[1] :], weights / total)
        return [minimise(_cross_entropy, rows, charge_of(problem, strength / total), start[0] if start else None)]
