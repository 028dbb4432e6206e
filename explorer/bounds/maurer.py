"""Maurer's form: kl(empirical || true) <= (KL + ln(2 sqrt(m) / delta)) / m."""

import math

from explorer.bounds.pac_bayes import Bound
from explorer.numerics.divergences import bernoulli_kl_inverse


def _formula(error: float, kl: float, m: int, delta: float) -> float:
    return bernoulli_kl_inverse(error, (kl + math.log(2 * math.sqrt(m)) - math.log(delta)) / m)


MAURER = Bound("maurer", "Maurer", _formula)
