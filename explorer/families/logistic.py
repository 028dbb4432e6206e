"""Logistic regression for two classes and softmax for more, under the log loss."""

import math

import numba
import numpy as np

from explorer.core.arrays import Floats, Sample
from explorer.core.fitting import LinearModel, Plane, Problem
from explorer.families.linear import LinearFamily, one_hot, plane_axes, rows_about
from explorer.numerics.divergences import log_probabilities
from explorer.numerics.planes import cross_entropy_plane
from explorer.numerics.signatures import BEND, CURVATURE, LOSS, SLOPE
from explorer.solvers.multipliers import Solution, minimise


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


def probabilities(model: LinearModel, X: Floats) -> Floats:
    return np.exp(log_probabilities(model.scores(X)))


def divergence_on_plane(base: LinearModel, model: LinearModel, inputs: Floats, plane: Plane) -> Floats:
    """The mean KL from `base` to `model` with two of its weights varied."""
    log_base = log_probabilities(base.scores(inputs))
    targets = np.exp(log_base)
    return _cross_entropy_on_plane(model, inputs, targets, plane) + (targets * log_base).sum() / len(inputs)


def _cross_entropy_on_plane(model: LinearModel, X: Floats, targets: Floats, plane: Plane) -> Floats:
    axes = plane_axes(model, X, plane, first_column=model.n_classes - model.parameters.shape[1])
    return cross_entropy_plane(log_probabilities(model.scores(X)), targets, *axes)


class Logistic(LinearFamily):
    name = "logistic"
    label = "Logistic / softmax"
    loss_label = "log loss"
    confidence_label = "confidence"
    probabilistic = True

    def loss(self, model: LinearModel, sample: Sample) -> float:
        log_p = log_probabilities(model.scores(sample.X))
        return abs(float(log_p[np.arange(len(sample)), sample.y].sum())) / max(len(sample), 1)

    def loss_on_plane(self, model: LinearModel, sample: Sample, plane: Plane) -> Floats:
        return _cross_entropy_on_plane(model, sample.X, one_hot(sample, model.n_classes), plane)

    def confidence(self, lead: Floats) -> Floats:
        """The difference between the two likeliest classes' probabilities, as a share of their sum."""
        return np.tanh(lead / 2)

    def _solve(self, problem: Problem, strength: float, start: list[Solution] | None) -> list[Solution]:
        centre, sample, penalty = problem.centre, problem.sample, problem.penalty
        X, targets, weights = sample.X, one_hot(sample, centre.n_classes), np.full(len(sample), 1 / len(sample))
        total = 1.0
        if penalty.adds_divergence:
            # Up to a constant the divergence is a cross-entropy, so its inputs are rows labelled by the base.
            inputs = problem.divergence_inputs
            X, targets = np.vstack([X, inputs]), np.vstack([targets, probabilities(centre, inputs)])
            weights = np.concatenate([weights, np.full(len(inputs), strength / len(inputs))])
            total += strength
        rows = rows_about(centre, X, targets[:, -centre.parameters.shape[1] :], weights / total)
        strengths = (strength / total, strength / total * problem.bias_weight)
        return [minimise(_cross_entropy, rows, penalty.kernel, penalty.shape, strengths, start[0] if start else None)]
