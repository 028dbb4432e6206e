"""A mixture of Gaussians for each class, adapted by EM under the matched-component bound on the divergence."""

from collections.abc import Iterator, Mapping
from typing import Any

from explorer.core.fitting import Fit, Problem
from explorer.core.options import Choice, Number, Option
from explorer.families.gaussian import Gaussian
from explorer.models.gaussian import COVARIANCES, GaussianModel


class Mixture(Gaussian):
    name = "mixture"
    label = "Gaussian mixture"
    convex = False

    def base_options(self, settings: Mapping[str, Any], n_features: int) -> Iterator[Option]:
        yield Number(key="components", label="Components per class", default=2, low=1, high=6)
        yield Choice(key="covariance", label="Covariance", default="full", choices=COVARIANCES, rare=True)

    def describe(self, problem: Problem[GaussianModel], fit: Fit[GaussianModel]) -> tuple[str, str]:
        _, note = super().describe(problem, fit)
        return "KL bound", f"{note} EM steps: {max(len(fit.trace) - 1, 0)}."
