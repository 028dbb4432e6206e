"""Models, the adaptation problem, its answer, and the families that get from one to the other."""

from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np

from explorer.core.arrays import Floats, Ints, Sample, frozen
from explorer.core.certificates import Evidence
from explorer.core.penalty import Penalty


@dataclass(frozen=True, eq=False)
class LinearModel:
    """`parameters` has a row per feature, then a row of biases, and a column per class.

    Two classes share one column, which scores the second class against a first class fixed at zero.
    """

    parameters: Floats

    def __post_init__(self) -> None:
        object.__setattr__(self, "parameters", frozen(self.parameters))

    @classmethod
    def zero(cls, n_features: int, n_classes: int) -> Self:
        return cls(np.zeros((n_features + 1, 1 if n_classes == 2 else n_classes)))

    @property
    def n_features(self) -> int:
        return len(self.parameters) - 1

    @property
    def n_classes(self) -> int:
        return max(2, self.parameters.shape[1])

    def decisions(self, X: Floats) -> Floats:
        """A column per column of `parameters`."""
        return X @ self.parameters[:-1] + self.parameters[-1]

    def scores(self, X: Floats) -> Floats:
        """A column per class; the highest wins."""
        decisions = self.decisions(X)
        return np.hstack([np.zeros_like(decisions), decisions]) if decisions.shape[1] == 1 else decisions

    def predict(self, X: Floats) -> Ints:
        return self.scores(X).argmax(axis=1)

    def error(self, sample: Sample) -> float:
        """The share of mistakes; NaN on no rows."""
        return np.count_nonzero(self.predict(sample.X) != sample.y) / len(sample) if len(sample) else np.nan


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise mean loss + strength * (P(weights' move) + bias_weight * P(biases' move)), moving from `centre`."""

    centre: LinearModel
    sample: Sample
    penalty: Penalty
    bias_weight: float = 1.0
    source_inputs: Floats | None = None

    @property
    def divergence_inputs(self) -> Floats:
        return self.sample.X if self.source_inputs is None else self.source_inputs


@dataclass(frozen=True, eq=False)
class Fit:
    model: LinearModel
    strength: float
    loss: float
    penalty: float
    residual: float  # distance from optimality, in units of the objective
    converged: bool
    warm_start: Any = None  # what the family's solver can resume from

    @property
    def objective(self) -> float:
        return self.loss + self.strength * self.penalty


Weight = tuple[int, int]  # a row and a column of `LinearModel.parameters`


@dataclass(frozen=True, eq=False)
class Plane:
    """A grid of values for two parameters. Functions on it come back with a row per y and a column per x."""

    x_weight: Weight
    y_weight: Weight
    x: Floats
    y: Floats


class Family(Protocol):
    """How one kind of model is trained, adapted and judged."""

    name: str
    label: str
    loss_label: str
    confidence_label: str
    probabilistic: bool

    def unavailable(self, penalty: Penalty) -> str:
        """Why this family cannot use the penalty; empty when it can."""

    def train(self, sample: Sample, n_classes: int) -> LinearModel:
        """A model from scratch, as scikit-learn would regularise it at C = 1."""

    def adapt(self, problem: Problem, strength: float, start: Fit | None = None) -> Fit: ...

    def unadapted(self, problem: Problem, strength: float) -> Fit:
        """The centre itself, with its terms."""

    def loss(self, model: LinearModel, sample: Sample) -> float: ...

    def loss_on_plane(self, model: LinearModel, sample: Sample, plane: Plane) -> Floats: ...

    def confidence(self, lead: Floats) -> Floats:
        """From 0 to 1, given how far the best score is ahead of the second best."""

    def evidence(self, model: LinearModel, base: LinearModel, sample: Sample, sigma: float) -> Evidence: ...
