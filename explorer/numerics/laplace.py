"""The Laplace prior of rate √L, and its posterior when tilted by exp(η u)."""

import numpy as np

from explorer.core.arrays import Floats


def tilt_of(mean: Floats, shape: float) -> Floats:
    """The η whose posterior has this mean. It is also the KL-norm's gradient."""
    return shape * mean / (1 + np.sqrt(1 + shape * mean**2))


def mean_of(tilt: Floats, shape: float) -> Floats:
    return 2 * tilt / (shape - tilt**2)


def density(u: Floats, tilt: float, shape: float) -> Floats:
    return (shape - tilt**2) / (2 * np.sqrt(shape)) * np.exp(tilt * u - np.sqrt(shape) * np.abs(u))


def tilted_draws(mean: Floats, shape: float, count: int, rng: np.random.Generator) -> Floats:
    """Differences of two exponentials, whose scales are written so that a large mean loses no digits."""
    spread = (1 + np.sqrt(1 + shape * mean**2)) / np.sqrt(shape)
    up, down = rng.standard_exponential((2, count, *mean.shape), dtype=np.float32)
    return up * ((spread + mean) / 2) - down * ((spread - mean) / 2)
