"""The kernel methods' dual problems. Coefficients are alphas signed by class, and C = 1/(λm)."""

from dataclasses import dataclass, replace

import numpy as np

from explorer.core.arrays import Floats, Ints
from explorer.core.fitting import Fit, Problem
from explorer.core.progress import counted
from explorer.models.kernel import Expansion, KernelModel
from explorer.numerics.kernels import class_pairs
from explorer.solvers.dual import Dual, solve_dual
from explorer.solvers.multipliers import ACCEPTABLE, TOLERANCE

_WEAKEST = 1e-8  # C must be finite, and small enough for a gap to be measured
_STRONGEST = 1e100


@dataclass(frozen=True, eq=False)
class _Pair:
    """One pair's view of all the vectors."""

    expansion: Expansion
    index: int
    first: int
    second: int

    def new(self) -> Ints:
        y = self.expansion.sample.y
        return self.expansion.n_old + np.flatnonzero((y == self.first) | (y == self.second))

    def old(self) -> Ints:
        base = self.expansion.base
        members = np.flatnonzero((base.vectors.y == self.first) | (base.vectors.y == self.second))
        return members[base.alphas[members, self.rivals(members)] > 0]

    def signs(self, members: Ints) -> Floats:
        return np.where(self.expansion.vectors.y[members] == self.second, 1.0, -1.0)

    def rivals(self, members: Ints) -> Ints:
        return self.first + self.second - self.expansion.vectors.y[members]

    def caps(self, members: Ints) -> Floats:
        """The base's C, or more for a vector that was trained with a sample weight."""
        expansion, rivals = self.expansion, self.rivals(members)
        return np.maximum(
            expansion.base.caps[expansion.vectors.y[members], rivals], expansion.base_alphas[members, rivals]
        )


@dataclass(frozen=True, eq=False)
class _Answer:
    members: Ints
    alphas: Floats
    bias: float
    gap: float
    value: float  # of the primal, in the dual's units


class _Solver:
    def __init__(self, problem: Problem[KernelModel], strength: float, start: Fit[KernelModel] | None) -> None:
        self.problem, self.expansion = problem, problem.derived(Expansion)
        self.at_base = self.expansion.sums_at_rows(self.expansion.base_alphas)
        # Completing the square turns the standard prior into a greater strength about a shrunken base.
        self.shrink = 1 / (1 + problem.prior_precision) if problem.method == "regularized" else 1.0
        self.unit = 1.0 if problem.method == "boosted" else min(max(strength, _WEAKEST), _STRONGEST) / self.shrink
        self.cap = 1 / (self.unit * len(problem.sample))
        self.guess = self.expansion.base_alphas.copy()
        if start is not None and start.warm_start and problem.method != "boosted":
            n_old, earlier = self.expansion.n_old, start.model.alphas[: len(self.guess)]
            self.guess[: len(earlier)] = earlier
            self.guess[n_old:] *= self.cap / start.warm_start  # so that what was on a bound still is

    def regularized(self, pair: _Pair) -> _Answer:
        new, bias = pair.new(), self.problem.base.biases[pair.index]
        offsets = self.shrink * self.at_base[new - self.expansion.n_old, pair.index] + bias
        stiffness = self.problem.bias_weight * self.shrink
        answer = self._solve(pair, [new], self.cap, offsets, 0.0, 1 / stiffness if stiffness > 1e-30 else None)
        return replace(answer, bias=bias + answer.bias)

    def retrained(self, pair: _Pair) -> _Answer:
        return self._solve(pair, [pair.new()], self.cap, 0.0, 0.0)

    def regularized_ii(self, pair: _Pair) -> _Answer:
        old, new = pair.old(), pair.new()
        caps = np.append(pair.caps(old), np.full(len(new), self.cap))
        return self._solve(pair, [old, new], caps, 0.0, self.problem.base.biases[pair.index])

    def boosted(self, pair: _Pair) -> _Answer:
        new, bias = pair.new(), self.problem.base.biases[pair.index]
        wrong = new[pair.signs(new) * (self.at_base[new - self.expansion.n_old, pair.index] + bias) <= 0]
        members = np.append(pair.old(), wrong)
        answer = self._solve(pair, [members], pair.caps(members), 0.0, bias)
        # With no mistakes the optimum is the base, which another solver found to another tolerance.
        return answer if len(wrong) else replace(answer, members=wrong, alphas=np.zeros(0), bias=bias)

    def _solve(
        self,
        pair: _Pair,
        groups: list[Ints],
        caps: Floats | float,
        offsets: Floats | float,
        nearest: float,
        bias_variance: float | None = None,
    ) -> _Answer:
        """Each group has a bias of its own, and the last one's is returned."""
        members, ends = np.concatenate(groups), np.cumsum([0, *map(len, groups)])
        if not len(members):
            return _Answer(members, np.zeros(0), nearest, 0.0, 0.0)
        signs = pair.signs(members)
        gram, targets = self.expansion.block(members), signs - offsets
        low, high = np.minimum(signs * caps, 0), np.maximum(signs * caps, 0)
        start = signs * self.guess[members, pair.rivals(members)]
        if bias_variance is not None:
            # A penalised bias is one more coefficient, which takes up the others' sum and never meets its bounds.
            reach, bordered = 3 * self.cap * len(members), np.zeros((len(members) + 1,) * 2)
            bordered[:-1, :-1], bordered[-1, -1] = gram, bias_variance
            gram, targets, start = bordered, np.append(targets, 0.0), np.append(start, -start.sum())
            low, high, ends = np.append(low, -reach), np.append(high, reach), ends + np.array([0, 1])
        tolerance = TOLERANCE / (self.unit * len(self.problem.base.biases))
        solution = solve_dual(Dual(gram, targets, low, high, ends), start, nearest, tolerance)
        c = solution.coefficients
        value = float(targets @ c - c @ gram @ c / 2) + solution.gap
        return _Answer(members, np.abs(c[: len(members)]), solution.biases[-1], solution.gap, value)


def solve_pairs(problem: Problem[KernelModel], strength: float, start: Fit[KernelModel] | None) -> Fit[KernelModel]:
    solver, base = _Solver(problem, strength, start), problem.base
    expansion = solver.expansion
    alphas = expansion.base_alphas * (0.0 if problem.method == "retrained" else solver.shrink)
    biases, gap, value = np.zeros(len(base.biases)), 0.0, 0.0
    pairs = [_Pair(expansion, i, *classes) for i, classes in enumerate(zip(*class_pairs(base.n_classes), strict=True))]
    for pair in counted("Solving each pair of classes", pairs):
        answer = getattr(solver, problem.method)(pair)
        alphas[answer.members, pair.rivals(answer.members)] = answer.alphas
        biases[pair.index], gap, value = answer.bias, gap + answer.gap, value + answer.value
    model = replace(base, vectors=expansion.vectors, alphas=alphas, biases=biases)
    loss = model.summed_hinges(expansion.sums_at_rows(alphas) + biases, problem.sample.y) / len(problem.sample)
    residual = solver.unit * gap / max(1.0, solver.unit * value)
    fit = Fit(model, strength, loss, 0.0, residual, residual <= ACCEPTABLE, warm_start=solver.cap)
    if problem.method == "boosted":
        return replace(fit, loss=value)
    if problem.method == "regularized_ii":
        return replace(fit, penalty=max(value - loss / solver.unit, 0.0))
    return replace(fit, penalty=_penalty(problem, expansion, model))


def _penalty(problem: Problem[KernelModel], expansion: Expansion, model: KernelModel) -> float:
    if problem.method == "retrained":
        return max(expansion.inner(model.alphas, model.alphas), 0.0) / 2
    change = model.alphas - expansion.base_alphas
    squares = expansion.inner(change, change) + problem.bias_weight * ((model.biases - problem.base.biases) ** 2).sum()
    if problem.prior_precision:
        squares += problem.prior_precision * expansion.inner(model.alphas, model.alphas)
    return max(float(squares), 0.0) / 2
