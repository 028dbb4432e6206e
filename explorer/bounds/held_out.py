"""The one-sided Clopper-Pearson limit on a fixed model's error."""

import numpy as np
from scipy.special import betainccinv

from explorer.core.arrays import Sample
from explorer.core.certificates import Certificate
from explorer.core.errors import checked_number
from explorer.core.model import Model


def clopper_pearson(model: Model, held_out: Sample, delta: float) -> Certificate:
    delta, rows = checked_number("delta", delta, below=1), len(held_out)
    mistakes = int(np.count_nonzero(model.predict(held_out.X) != held_out.y)) if rows else 0
    value = float(betainccinv(mistakes + 1, rows - mistakes, delta)) if mistakes < rows else 1.0
    return Certificate(value, mistakes, rows, delta)
