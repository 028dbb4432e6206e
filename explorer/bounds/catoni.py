"""Catoni's form at c = 1: true <= (1 - exp(-empirical - (KL + ln(1 / delta)) / m)) / (1 - exp(-1)).

Tuning c on the data would void it. It may fail where Maurer's holds, so the lesser of the two costs two deltas.
"""

import math

from explorer.bounds.pac_bayes import Bound


def _formula(error: float, kl: float, m: int, delta: float) -> float:
    return math.expm1(-error - (kl - math.log(delta)) / m) / math.expm1(-1)


CATONI = Bound("catoni", "Catoni", _formula)
