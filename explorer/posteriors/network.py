"""Independent noise on every weight and bias of every layer."""

from collections.abc import Iterator

import numpy as np

from explorer.core.arrays import Floats, Sample
from explorer.core.posterior import Posterior, row_noise, sampled_error
from explorer.models.network import Network


class NetworkPosterior(Posterior[Network]):
    statement = "the fit plus Gaussian noise on every weight"

    def squared_distance(self, model: Network, centre: str) -> float:
        return float(((model.parameters - self.problem.base.parameters * (centre == "base")) ** 2).sum())

    def error(self, model: Network, sample: Sample, sigma: float) -> tuple[float, int]:
        """Given a layer's input, its units' inputs are independent Gaussians, so one draw a unit is exact."""
        noises = np.split(row_noise(sum(model.sizes[1:]), len(sample)), np.cumsum(model.sizes[1:-1]))
        activity = sample.X.T[:, None]
        for depth, (layer, noise) in enumerate(zip(model.layers, noises, strict=True)):
            activity = model.activate(activity) if depth else activity
            spread = sigma * np.sqrt(np.einsum("jrn,jrn->rn", activity, activity) + 1)
            activity = np.tensordot(layer[:, :-1], activity, 1) + layer[:, -1, None, None] + spread * noise
        return sampled_error(np.vstack([0 * activity, activity]) if len(activity) == 1 else activity, sample)

    def draws(self, model: Network, sigma: float, X: Floats, count: int) -> Iterator[Floats]:
        for noise in np.random.default_rng(0).normal(size=(count, len(model.parameters))):
            yield model.at(model.parameters + sigma * noise).decisions(X)
