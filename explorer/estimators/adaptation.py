"""One adaptation, at any strength. `AdaptedClassifier` and the app both fit through it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from explorer.core.arrays import Floats, Sample
from explorer.core.fitting import Family, Fit, LinearModel, Problem
from explorer.core.penalty import Penalty

METHODS = {"regularized": "Regularised", "retrained": "Retrained", "unadapted": "Unadapted"}
_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Adaptation:
    family: Family
    base: LinearModel
    sample: Sample
    method: str
    penalty: Penalty
    bias_weight: float
    source_inputs: Floats | None

    @property
    def centre(self) -> LinearModel:
        """What the penalty pulls toward."""
        return LinearModel.zero(self.base.n_features, self.base.n_classes) if self.method == "retrained" else self.base

    def on(self, sample: Sample) -> "Adaptation":
        return replace(self, sample=sample)

    def fit(self, strength: float, start: Fit | None = None) -> Fit:
        problem = Problem(self.centre, self.sample, self.penalty, self.bias_weight, self.source_inputs)
        if self.method == "unadapted":
            return self.family.unadapted(problem, strength)
        return self.family.adapt(problem, strength, start)

    def path(self, strengths: Iterable[float]) -> Iterator[Fit]:
        """Each fit starts from the one before, which works best from the largest strength down."""
        fit = None
        for strength in strengths:
            fit = self.fit(strength, fit)
            yield fit

    def choose_strength(self, candidates: Sequence[float], rng: np.random.Generator | None = None) -> float:
        """The candidate with the least cross-validated loss on the adaptation rows; the largest, if they tie."""
        strengths = sorted(candidates, reverse=True)
        m = len(self.sample)
        order = np.arange(m) if rng is None else rng.permutation(m)
        fold_of = np.empty(m, dtype=np.intp)
        fold_of[order[np.argsort(self.sample.y[order], kind="stable")]] = np.arange(m) % _FOLDS  # classes spread evenly
        losses = np.zeros(len(strengths))
        for fold in range(min(m, _FOLDS)):
            held_out, fits = self.sample[fold_of == fold], self.on(self.sample[fold_of != fold]).path(strengths)
            losses += [len(held_out) / m * self.family.loss(fit.model, held_out) for fit in fits]
        return strengths[int(np.argmax(losses <= losses.min() + 1e-7))]


def candidate_strengths(X: Floats | None = None) -> list[float]:
    """Half decades from 1e-4 to 100. Features far from unit size need more, since strength scales with their square."""
    size = float(np.sqrt(np.mean(X**2))) if X is not None and X.any() else 1.0
    extra = 2 * math.trunc(math.log10(size)) if size else 0
    powers = range(-4 + min(extra, 0), 2 + max(extra, 0))
    return [float(f"{digits}e{power}") for power in powers for digits in ("1", "3.2")] + [float(f"1e{powers.stop}")]
