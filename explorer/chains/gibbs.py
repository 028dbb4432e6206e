"""The Gibbs classifier of a chain, by Monte Carlo. Its loss is the share of a sequence's positions that are wrong."""

import numba
import numpy as np

from explorer.chains.problem import ChainProblem
from explorer.core.arrays import Floats, Ints
from explorer.core.certificates import Evidence
from explorer.core.progress import report
from explorer.models.chain import Chain
from explorer.numerics.chains import viterbi
from explorer.numerics.laplace import tilted_draws
from explorer.penalties import KL_NORM

_DRAWS, _RANDOM_NUMBERS, _BLOCK = 10_000, 4_000_000, 200_000


def chain_evidence(problem: ChainProblem, chain: Chain, sigma: float) -> Evidence:
    """The prior is of the problem's kind, with standard deviation `sigma`. Tilted to the fit, it is the posterior."""
    sequences, centre, rng = problem.sequences, problem.centre.parameters, np.random.default_rng(0)
    move, m, shape = chain.parameters - centre, len(sequences), 2 / sigma**2
    kl = float((KL_NORM.term(move, shape) if problem.laplace else move**2 / (2 * sigma**2)).sum())
    which = np.tile(np.arange(m), max(1, min(_DRAWS, _RANDOM_NUMBERS // move.size) // max(m, 1)))
    design, total = sequences.design(problem.intercept), 0.0
    for block in np.array_split(which, 1 + len(which) * move.size // _BLOCK):
        report("Sampling the Gibbs classifier")
        if problem.laplace:
            draws = centre + tilted_draws(move, shape, len(block), rng)
        else:
            draws = chain.parameters + sigma * rng.standard_normal((len(block), *move.shape), dtype=np.float32)
        total += _summed_losses(draws, block, design, sequences.starts, sequences.rows.y.astype(np.intp))
    statement = f"a chain drawn from the {'Laplace' if problem.laplace else 'Gaussian'} posterior, scored per position"
    return Evidence(total / max(len(which), 1), kl, m, sigma, len(which), statement)


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _summed_losses(draws: Floats, which: Ints, design: Floats, starts: Ints, y: Ints) -> float:
    labels, width, total = draws.shape[1], design.shape[1], 0.0
    for n in range(len(which)):
        a, length = starts[which[n]], starts[which[n] + 1] - starts[which[n]]
        emissions, path = np.empty((length, labels)), np.zeros(length, np.intp)
        for t in range(length):
            for label in range(labels):
                score = 0.0
                for j in range(width):
                    score += design[a + t, j] * draws[n, label, j]
                emissions[t, label] = score
        viterbi(emissions, draws[n, :, width:].copy(), path)
        for t in range(length):
            total += (path[t] != y[a + t]) / length
    return total
