"""Li and Bilmes's eq. 7: true <= empirical + sqrt((KL + ln(m / delta) + 2) / (2m - 1)).

Maurer's bound implies it, so showing both costs one delta.
"""

import math

from explorer.core.certificates import Bound, Evidence


def _formula(evidence: Evidence, delta: float) -> float:
    nats = evidence.posterior_kl + math.log(evidence.m) - math.log(delta) + 2
    return evidence.gibbs_error + math.sqrt(nats / (2 * evidence.m - 1))


MCALLESTER = Bound("mcallester", "eq. 7", _formula)
