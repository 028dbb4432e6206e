"""The error of a classifier whose scores get independent Gaussian noise."""

import math

import numba
import numpy as np
from scipy.special import ndtr

from explorer.core.arrays import Floats, Ints

_REACH = 7.5  # the normal tail beyond it is below 1e-13


def gibbs_errors(decisions: Floats, y: Ints, spread: Floats) -> Floats:
    """Each row's chance of a mistake when every column of `decisions` gets noise of standard deviation `spread`."""
    standardised = decisions / spread[:, None]
    if decisions.shape[1] == 1:
        return ndtr((1 - 2 * y) * standardised[:, 0])
    return _chance_overtaken(standardised[np.arange(len(y)), y][:, None] - standardised, y.astype(np.intp))


@numba.njit(cache=True, nogil=True)
def _chance_overtaken(leads: Floats, y: Ints) -> Floats:
    """E over t ~ N(0, 1) of 1 - product over rivals of Phi(t + lead), by the trapezoid rule.

    The rule converges geometrically here. The integrand sharpens with the number of classes, so the step shrinks.
    """
    rows, classes = leads.shape
    step = 0.9 / math.sqrt(classes)
    half = int(_REACH / step) + 1
    errors = np.zeros(rows)
    for node in range(-half, half + 1):
        t = node * step
        mass = step * math.exp(-t * t / 2) / math.sqrt(2 * math.pi)
        for i in range(rows):
            right = 1.0
            for c in range(classes):
                if c != y[i] and t + leads[i, c] < _REACH and right > 1e-14:
                    right *= 0.5 * math.erfc(-(t + leads[i, c]) / math.sqrt(2))
            errors[i] = min(errors[i] + mass * (1 - right), 1.0)
    return errors
