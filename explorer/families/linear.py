"""What the linear families share: the solver call, the objective's terms and the Gibbs classifier."""

from abc import ABC, abstractmethod

import numpy as np

from explorer.core.arrays import Floats, Sample
from explorer.core.certificates import Evidence
from explorer.core.errors import InputError
from explorer.core.fitting import Fit, LinearModel, Plane, Problem
from explorer.core.penalty import Penalty
from explorer.numerics.divergences import softmax_divergence
from explorer.numerics.gibbs import gibbs_errors
from explorer.numerics.planes import Axis
from explorer.penalties import SQUARED_L2
from explorer.solvers.multipliers import ACCEPTABLE, Rows, Solution


class LinearFamily(ABC):
    probabilistic: bool

    @abstractmethod
    def loss(self, model: LinearModel, sample: Sample) -> float: ...

    @abstractmethod
    def _solve(self, problem: Problem, strength: float, start: list[Solution] | None) -> list[Solution]:
        """Solutions whose moves, side by side, are the whole move."""

    def unavailable(self, penalty: Penalty) -> str:
        if penalty.adds_divergence and not self.probabilistic:
            return "The KL divergence compares class probabilities, and an SVM has none."
        return ""

    def train(self, sample: Sample, n_classes: int) -> LinearModel:
        zero = LinearModel.zero(sample.X.shape[1], n_classes)
        return self.adapt(Problem(zero, sample, SQUARED_L2, bias_weight=0.0), 1 / max(len(sample), 1)).model

    def adapt(self, problem: Problem, strength: float, start: Fit | None = None) -> Fit:
        if reason := self.unavailable(problem.penalty):
            raise InputError(f"{reason} Choose another penalty.")
        if not len(problem.sample):
            return self.unadapted(problem, strength)
        parts = self._solve(problem, strength, start.warm_start if start else None)
        model = LinearModel(problem.centre.parameters + np.hstack([part.move for part in parts]))
        residual = sum(part.residual for part in parts)
        loss, penalty = self.loss(model, problem.sample), _penalty(problem, model)
        return Fit(model, strength, loss, penalty, residual, residual <= ACCEPTABLE, parts)

    def unadapted(self, problem: Problem, strength: float) -> Fit:
        return Fit(problem.centre, strength, self.loss(problem.centre, problem.sample), 0.0, 0.0, True)

    def evidence(self, model: LinearModel, base: LinearModel, sample: Sample, sigma: float) -> Evidence:
        """For the prior N(base, sigma² I) and the posterior N(model, sigma² I), biases included."""
        spread = sigma * np.sqrt((sample.X**2).sum(axis=1) + 1)
        errors = gibbs_errors(model.decisions(sample.X), sample.y, spread)
        kl = (((model.parameters - base.parameters) / sigma) ** 2).sum() / 2
        return Evidence(float(errors.sum()) / max(len(sample), 1), float(kl), len(sample), sigma)


def _penalty(problem: Problem, model: LinearModel) -> float:
    move = model.parameters - problem.centre.parameters
    value = problem.penalty.value(move[:-1]) + problem.bias_weight * problem.penalty.value(move[-1])
    if problem.penalty.adds_divergence:
        inputs = problem.divergence_inputs
        value += softmax_divergence(problem.centre.scores(inputs), model.scores(inputs))
    return value


def rows_about(centre: LinearModel, X: Floats, targets: Floats, weights: Floats) -> Rows:
    design = np.ones((len(X), X.shape[1] + 1))
    design[:, :-1] = X
    return Rows(design, design @ centre.parameters, targets, weights)


def one_hot(sample: Sample, n_classes: int) -> Floats:
    return (sample.y[:, None] == np.arange(n_classes)).astype(np.float64)


def plane_axes(model: LinearModel, X: Floats, plane: Plane, first_column: int = 0) -> tuple[Axis, Axis]:
    def axis(row: int, column: int, values: Floats) -> Axis:
        lever = X[:, row].copy() if row < model.n_features else np.ones(len(X))
        return first_column + column, lever, values - model.parameters[row, column]

    return axis(*plane.x_weight, plane.x), axis(*plane.y_weight, plane.y)
