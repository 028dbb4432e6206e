"""Maurer's form: kl(empirical || true) <= (KL + ln(2 sqrt(m) / delta)) / m."""

import math

from explorer.core.certificates import Bound, Evidence
from explorer.numerics.divergences import bernoulli_kl_inverse


def _formula(evidence: Evidence, delta: float) -> float:
    budget = (evidence.posterior_kl + math.log(2 * math.sqrt(evidence.m)) - math.log(delta)) / evidence.m
    return bernoulli_kl_inverse(evidence.gibbs_error, budget)


MAURER = Bound("maurer", "Maurer", _formula)
