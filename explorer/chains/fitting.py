"""One fit, a path of them, and the choice of a strength."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from explorer.chains.crf import fit_crf
from explorer.chains.max_margin import rounds
from explorer.chains.problem import ChainFit, ChainProblem
from explorer.core.progress import counted

STRENGTHS = (100.0, 32.0, 10.0, 3.2, 1.0, 0.32, 0.1, 0.032, 0.01)
_FOLDS = 3


def fit_chain(problem: ChainProblem, strength: float, start: ChainFit | None = None) -> ChainFit:
    if not len(problem.sequences):
        return ChainFit(problem.centre, strength, 0.0, 0.0, duals=np.zeros((0, 1)) if problem.loss == "hinge" else None)
    if problem.loss == "log":
        return fit_crf(problem, strength, start)
    return deque(rounds(problem, strength, start), maxlen=1)[0]


def chain_path(problem: ChainProblem, strengths: Iterable[float]) -> Iterator[ChainFit]:
    """Each fit resumes from the one before, which works best from the largest strength down."""
    fit = None
    for strength in strengths:
        yield (fit := fit_chain(problem, strength, fit))


def choose_strength(problem: ChainProblem, order: np.ndarray) -> float:
    """The least cross-validated loss, with whole sequences held out; the largest strength, if they tie."""
    losses, sequences = np.zeros(len(STRENGTHS)), problem.sequences
    for fold in counted("Cross-validating", range(min(len(order), _FOLDS))):
        held = np.arange(len(order)) % _FOLDS == fold
        rest = replace(problem, sequences=sequences[order[~held]], tol=max(problem.tolerance, 1e-2))
        losses += [
            held.sum() * problem.mean_loss(fit.chain, sequences[order[held]]) for fit in chain_path(rest, STRENGTHS)
        ]
    return STRENGTHS[int(np.argmax(losses <= losses.min() + 1e-7))]
