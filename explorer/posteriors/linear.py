"""Independent noise on every weight and bias."""

from collections.abc import Iterator

import numpy as np

from explorer.core.arrays import Floats, Sample
from explorer.core.posterior import Coordinates, Posterior
from explorer.models.linear import LinearModel
from explorer.numerics.gibbs import gibbs_errors


class LinearPosterior(Posterior[LinearModel]):
    statement = "the fit plus Gaussian noise on every weight"
    doubles = True

    def squared_distance(self, model: LinearModel, centre: str) -> float:
        return float(((model.parameters - self.problem.base.parameters * (centre == "base")) ** 2).sum())

    def error(self, model: LinearModel, sample: Sample, sigma: float) -> tuple[float, int]:
        return float(gibbs_errors(model.decisions(sample.X), sample.y, sigma * _spreads(sample.X)).mean()), 0

    def draws(self, model: LinearModel, sigma: float, X: Floats, count: int) -> Iterator[Floats]:
        for noise in np.random.default_rng(0).normal(size=(count, *model.parameters.shape)):
            yield LinearModel(model.parameters + sigma * noise).decisions(X)

    def coordinates(self) -> Coordinates[LinearModel]:
        base, X = self.problem.base, self.problem.sample.X
        return Coordinates(
            np.column_stack([X, np.ones(len(X))]),
            base.decisions(X),
            _spreads(X),
            of=lambda model: model.parameters - base.parameters,
            model=lambda move: LinearModel(base.parameters + move),
        )


def _spreads(X: Floats) -> Floats:
    return np.sqrt((X**2).sum(axis=1) + 1)
