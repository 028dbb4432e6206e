"""What goes into a PAC-Bayes bound, and what comes out."""

from collections.abc import Callable
from dataclasses import dataclass

from explorer.core.errors import checked_number


@dataclass(frozen=True)
class Evidence:
    gibbs_error: float  # on the adaptation rows
    posterior_kl: float
    m: int
    sigma: float


@dataclass(frozen=True)
class BoundValue:
    """With probability 1 - `delta`, the randomised classifier errs at most `value` of the time."""

    name: str
    value: float
    empirical: float
    kl: float
    m: int
    delta: float
    sigma: float

    @property
    def vacuous(self) -> bool:
        return self.value >= 1

    @property
    def certifies(self) -> str:
        if self.m == 0:
            return "Nothing: there are no adaptation rows."
        statement = (
            f"With probability {100 * (1 - self.delta):.10g}% over an i.i.d. sample of m = {self.m}, the Gibbs "
            f"classifier (the fitted weights plus fresh Gaussian noise, σ = {self.sigma:g}, for each prediction) "
            f"has error at most {self.value:.4f} on the target population. The deterministic model's error is at "
            "most twice that."
        )
        return f"Nothing: the bound is vacuous. {statement}" if self.vacuous else statement


@dataclass(frozen=True)
class Bound:
    name: str
    label: str
    formula: Callable[[Evidence, float], float]

    def __call__(self, evidence: Evidence, delta: float) -> BoundValue:
        delta = checked_number("delta", delta, below=1)
        value = self.formula(evidence, delta) if evidence.m else 1.0
        return BoundValue(
            self.name, value, evidence.gibbs_error, evidence.posterior_kl, evidence.m, delta, evidence.sigma
        )
