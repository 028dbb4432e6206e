"""The conditional random field, by L-BFGS on whitened features."""

import numpy as np
from scipy.optimize import minimize

from explorer.chains.problem import ChainFit, ChainProblem, transition_counts
from explorer.core.arrays import Floats
from explorer.core.progress import report
from explorer.models.chain import Chain
from explorer.numerics.chains import forward_backward
from explorer.solvers.multipliers import ACCEPTABLE

_MOST_STEPS = 2000
_WIDEST_WHITENED = 1000


def fit_crf(problem: ChainProblem, strength: float, start: ChainFit | None) -> ChainFit:
    centre, sequences, m = problem.centre, problem.sequences, len(problem.sequences)
    design, labels = sequences.design(problem.intercept), centre.n_labels
    truth, counts = sequences.rows.one_hot(labels), transition_counts(sequences, centre)
    observed, offsets = np.hstack([truth.T @ design, counts]), centre.emissions(sequences)
    stiffness = strength * (1.0 if problem.laplace is None else problem.laplace / 2)
    whitener = _Whitener(design, counts, m, stiffness)
    first = np.zeros(observed.shape) if start is None else start.chain.parameters - centre.parameters
    best = ChainFit(centre, strength, np.inf, 0.0, np.inf)

    def value_and_gradient(step: Floats) -> tuple[float, Floats]:
        nonlocal best
        report("Fitting the CRF")
        move = first + whitener(step.reshape(observed.shape))
        chain = Chain(centre.parameters + move)
        emissions = offsets + design @ move[:, :-labels].T
        total, marginals, expected = forward_backward(emissions, chain.transitions, sequences.starts)
        loss = (total - (emissions * truth).sum() - (chain.transitions * counts).sum()) / m
        pull, penalty = (observed - np.hstack([marginals.T @ design, expected])) / m, problem.penalty(move)
        gap = strength * (penalty + problem.conjugate(pull / strength)) - float((pull * move).sum())
        enough = max(problem.tolerance * (loss + strength * penalty), ACCEPTABLE)
        fit = ChainFit(chain, strength, float(loss), penalty, max(gap, 0.0), bool(gap <= enough))
        best = fit if fit.objective <= best.objective + 1e-14 else best
        return fit.objective, whitener(strength * problem.slopes(move) - pull).ravel()

    def stop_at_a_small_gap(intermediate_result: object) -> None:
        if best.gap <= problem.tolerance * best.objective:
            raise StopIteration

    options = {"maxiter": _MOST_STEPS, "ftol": 0, "gtol": 0}
    minimize(value_and_gradient, np.zeros(observed.size), jac=True, method="L-BFGS-B", callback=stop_at_a_small_gap,
             options=options)  # fmt: skip
    return best


class _Whitener:
    """A symmetric change of variables, from a rough guess at the Hessian."""

    def __init__(self, design: Floats, counts: Floats, m: int, stiffness: float) -> None:
        doubt = 0.25 / len(counts)  # a typical label's p(1 - p)
        self._transitions = 1 / np.sqrt(0.25 * (counts + counts.mean()) / m + stiffness)
        if design.shape[1] > _WIDEST_WHITENED:
            self._emissions = 1 / np.sqrt(doubt * (design**2).sum(axis=0) / m + stiffness)
        else:
            squares, axes = np.linalg.eigh(doubt * design.T @ design / m)
            self._emissions = (axes / np.sqrt(np.maximum(squares, 0) + stiffness)) @ axes.T

    def __call__(self, step: Floats) -> Floats:
        emissions, transitions = np.hsplit(step, [len(self._emissions)])
        whitened = emissions @ self._emissions if self._emissions.ndim == 2 else emissions * self._emissions
        return np.hstack([whitened, transitions * self._transitions])
