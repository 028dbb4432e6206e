"""The dual of a support vector machine, with any linear term and a bias for each group of rows.

    minimise ½ c'Kc - targets'c    subject to    low <= c <= high,    c sums to zero within each group

With g = Kc - targets and b a group's bias, row i's share of the duality gap is (g_i + b) times c_i's distance from the
bound that the sign of g_i + b pushes it to. Pairwise steps (SMO) find which coefficients sit on a bound, and Newton
steps finish the others exactly. SMO alone crawls when K has low rank, as the linear kernel's does.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explorer.core.arrays import Floats, Ints
from explorer.core.progress import report
from explorer.solvers.dual_newton import polish
from explorer.solvers.newton_system import compiled

_ROUNDS = 400
_WORK_BETWEEN_REPORTS = 2e6  # rounds × entries of K


class Dual(NamedTuple):
    gram: Floats
    targets: Floats
    low: Floats
    high: Floats
    ends: Ints  # group j is the rows from ends[j] up to ends[j + 1]


@dataclass(frozen=True, eq=False)
class DualSolution:
    coefficients: Floats
    biases: Floats
    gap: float


def solve_dual(dual: Dual, start: Floats, nearest: float, tolerance: float) -> DualSolution:
    """Stop once the gap is below `tolerance`. Where a range of biases is optimal, take the one closest to `nearest`."""
    coefficients, biases = _feasible(dual, start), np.zeros(len(dual.ends) - 1)
    stride = max(1, min(_ROUNDS, int(_WORK_BETWEEN_REPORTS / dual.gram.size)))
    for _ in range(0, _ROUNDS, stride):
        gap, finished = _rounds(dual, coefficients, biases, nearest, tolerance, stride)
        if finished:
            break
        report("Solving the dual")
    return DualSolution(coefficients, biases, gap)


def _feasible(dual: Dual, start: Floats) -> Floats:
    coefficients = np.clip(start, dual.low, dual.high)
    for j in range(len(dual.ends) - 1):
        group = coefficients[dual.ends[j] : dual.ends[j + 1]]
        excess = group.sum()
        if abs(excess) > 1e-13 * np.abs(group).sum():
            heavier = group * excess > 0
            group[heavier] *= 1 - excess / group[heavier].sum()
    return coefficients


@compiled
def _rounds(
    dual: Dual, coefficients: Floats, biases: Floats, nearest: float, tolerance: float, rounds: int
) -> tuple[float, bool]:
    """The gap, and whether more rounds would be no use."""
    gradient = np.empty(len(coefficients))
    for turn in range(2 * rounds + 1):
        noise = _refresh(dual, coefficients, gradient)
        gap = _gap(dual, coefficients, gradient, nearest, biases)
        if turn and gap <= max(tolerance, noise):  # a group with tiny bounds hides in any gap, but sets its bias
            return gap, True
        if turn == 2 * rounds:
            break
        if turn % 2:
            polish(dual.gram, dual.low, dual.high, dual.ends, coefficients, gradient)
        else:
            _pair_steps(dual, coefficients, gradient)
    return gap, False


@compiled
def _refresh(dual: Dual, coefficients: Floats, gradient: Floats) -> float:
    """Work the gradient out afresh. Returns about how large a gap its rounding alone can make."""
    size = 0.0
    for j in range(len(gradient)):
        gradient[j] = -dual.targets[j]
    for i in range(len(gradient)):
        for bound in (dual.low[i], dual.high[i]):  # a bound that rounding has just missed would pin the bias
            if abs(coefficients[i] - bound) < 1e-13 * abs(bound):
                coefficients[i] = bound
        coefficient = coefficients[i]
        if coefficient != 0:
            size += abs(coefficient) * math.sqrt(dual.gram[i, i])
            for j in range(len(gradient)):
                gradient[j] += coefficient * dual.gram[i, j]
    return 1e-16 * size**2


@compiled
def _gap(dual: Dual, coefficients: Floats, gradient: Floats, nearest: float, biases: Floats) -> float:
    gap = 0.0
    for group in range(len(biases)):
        rows = range(dual.ends[group], dual.ends[group + 1])
        least, most, widest, surest = -math.inf, math.inf, -1.0, 0.0
        for i in rows:
            if coefficients[i] < dual.high[i]:
                least = max(least, -gradient[i])
            if coefficients[i] > dual.low[i]:
                most = min(most, -gradient[i])
            room = min(dual.high[i] - coefficients[i], coefficients[i] - dual.low[i])
            if room > widest:
                widest, surest = room, -gradient[i]
        biases[group] = min(max(nearest, least), most) if least <= most else min(max(surest, most), least)
        for i in rows:
            push = gradient[i] + biases[group]
            gap += push * (coefficients[i] - (dual.low[i] if push > 0 else dual.high[i]))
    return gap


@compiled
def _pair_steps(dual: Dual, coefficients: Floats, gradient: Floats) -> None:
    """Raise the coefficient that most wants to rise, and lower the partner that gains most, n times over."""
    gram, low, high = dual.gram, dual.low, dual.high
    diagonal = np.empty(len(gradient))
    for i in range(len(gradient)):
        diagonal[i] = gram[i, i]
    for _ in range(len(gradient) + 10):
        best, up, down, amount = 0.0, -1, -1, 0.0
        for group in range(len(dual.ends) - 1):
            rows = range(dual.ends[group], dual.ends[group + 1])
            i, lowest = -1, math.inf
            for j in rows:
                if gradient[j] < lowest and coefficients[j] < high[j]:
                    i, lowest = j, gradient[j]
            for j in rows:
                slope = gradient[j] - lowest
                if slope > 1e-13 and coefficients[j] > low[j]:
                    curvature = max(diagonal[i] + diagonal[j] - 2 * gram[i, j], 1e-14 * diagonal[i] + 1e-100)
                    if slope * slope > best * curvature:
                        best, up, down, amount = slope * slope / curvature, i, j, slope / curvature
        if up < 0:
            return
        above, below = high[up] - coefficients[up], coefficients[down] - low[down]
        amount = min(amount, above, below)
        coefficients[up] = high[up] if amount >= above * (1 - 1e-13) else coefficients[up] + amount
        coefficients[down] = low[down] if amount >= below * (1 - 1e-13) else coefficients[down] - amount
        for j in range(len(gradient)):
            gradient[j] += amount * (gram[up, j] - gram[down, j])
