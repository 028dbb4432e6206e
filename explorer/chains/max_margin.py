"""MaxEnDNet. Under a Gaussian prior it is the max-margin Markov network. Under a Laplace prior it is a run of
those, each with a variance for every weight that is set from the round before:

    exact         variance ← (1 + √(1 + L v²)) / L      majorises the KL-norm, and ends at the optimum
    variational   variance ← √((variance + v²) / L)     the lecture's: ends at the optimum for 4L and half the strength
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from explorer.chains.problem import ChainFit, ChainProblem
from explorer.core.arrays import Floats
from explorer.core.progress import report
from explorer.models.chain import Chain
from explorer.solvers.chain_dual import fresh_dual, pull_and_loss, visit_all, with_room

_MOST_PASSES, _MOST_ROUNDS = 100_000, 500
_MOST_WORK = 1e11  # passes × positions × parameters


class _Ascent:
    def __init__(self, problem: ChainProblem, strength: float, start: ChainFit | None) -> None:
        sequences = problem.sequences
        self.problem, self.strength, self.cost = problem, strength, 1 / (strength * len(sequences))
        design, earlier = sequences.design(problem.intercept), start.warm_start if start else None
        self.dual = fresh_dual(design, sequences.starts, sequences.rows.y.astype(np.intp), earlier)
        self.rng = np.random.default_rng(0)
        self.passes_left = min(_MOST_PASSES, max(300, _MOST_WORK / len(design) / problem.centre.parameters.size))

    def tilt_and_gain(self) -> tuple[Floats, float]:
        """η, and the dual's linear term."""
        pull = np.zeros(self.problem.centre.parameters.shape)
        hamming = pull_and_loss(self.dual, pull)
        return self.cost * pull, self.cost * (hamming - float((pull * self.problem.centre.parameters).sum()))

    def solve(self, variances: Floats, tolerance: float) -> Floats:
        """The move, once a pass over the sequences finds a gap within `tolerance` of the dual's value."""
        (tilt, gain), centre, shares = self.tilt_and_gain(), self.problem.centre.parameters, self.dual.shares
        square = float((variances * tilt**2).sum())
        if square > max(gain, 0):  # a start from another strength overshoots
            shares[:, 1:] *= (keep := max(gain, 0) / square)
            shares[:, 0], tilt = np.maximum(1 - shares[:, 1:].sum(axis=1), 0), keep * tilt
        w, reach, value = centre + variances * tilt, self.cost * variances, 0.0
        while self.passes_left > 0:
            self.passes_left, self.dual = self.passes_left - 1, with_room(self.dual)
            gap = self.cost * visit_all(self.dual, self.rng.permutation(len(shares)), w, reach)
            if not value or gap <= tolerance * value or self.passes_left % 8 < 1:
                tilt, gain = self.tilt_and_gain()
                value = gain - float((variances * tilt**2).sum()) / 2
                if gap <= tolerance * value + 1e-12 * self.cost:
                    break
            report(f"Solving the dual: gap {gap / max(value, gap):.1%}")
        return w - centre

    def judged(self, move: Floats, problem: ChainProblem, strength: float) -> ChainFit:
        """The fit, with its true gap under the given prior and strength."""
        chain, (tilt, gain) = Chain(problem.centre.parameters + move), self.tilt_and_gain()
        fit = ChainFit(chain, strength, problem.mean_loss(chain, problem.sequences), problem.penalty(move))
        tilt, gain = tilt * self.strength / strength, gain * self.strength / strength
        keep = min(1.0, np.sqrt((problem.laplace or np.inf) * (1 - 1e-9) / max((tilt**2).max(), 1e-300)))
        gap = max(fit.objective - strength * (keep * gain - problem.conjugate(keep * tilt)), 0.0)
        converged = gap <= problem.tolerance * fit.objective + 1e-11
        return replace(fit, gap=gap, converged=converged, duals=self.dual.shares[:, 1:].copy())


def rounds(
    problem: ChainProblem, strength: float, start: ChainFit | None = None, whole: bool = False
) -> Iterator[ChainFit]:
    """The fit after each round, ending once the gap is closed. Early rounds are solved roughly, unless `whole`."""
    ascent, shape, variances = (
        _Ascent(problem, strength, start),
        problem.laplace,
        np.ones(problem.centre.parameters.shape),
    )
    if shape and not problem.variational and not whole:
        move = start.chain.parameters - problem.centre.parameters if start else 0 * variances
        variances = (1 + np.sqrt(1 + shape * move**2)) / shape
    tolerance = 0.1 if shape and not whole else problem.tolerance
    for _ in range(_MOST_ROUNDS):
        move = ascent.solve(variances, tolerance)
        fit = own = ascent.judged(move, problem, strength)
        if shape and problem.variational:  # its gap is that of the problem that it really solves
            own = ascent.judged(move, replace(problem, laplace=4 * shape), strength / 2)
            variances = np.sqrt((variances + move**2) / shape)
        elif shape:
            variances = (1 + np.sqrt(1 + shape * move**2)) / shape
        yield replace(fit, gap=own.gap, converged=own.converged, warm_start=ascent.dual)
        if own.converged or ascent.passes_left <= 0:
            return
        tolerance = (
            min(tolerance, max(0.1 * own.gap / own.objective, problem.tolerance / 5)) if shape else tolerance / 2
        )
