"""Li and Bilmes's eq. 7: true <= empirical + sqrt((KL + ln(m / delta) + 2) / (2m - 1)).

Maurer's bound implies it, so showing both costs one delta.
"""

import math

from explorer.bounds.pac_bayes import Bound


def _formula(error: float, kl: float, m: int, delta: float) -> float:
    return error + math.sqrt((kl + math.log(m) - math.log(delta) + 2) / (2 * m - 1))


MCALLESTER = Bound("mcallester", "eq. 7", _formula)
