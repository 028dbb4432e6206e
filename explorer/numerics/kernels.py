"""Kernels, and sums of them over one-against-one pairs of classes."""

from dataclasses import dataclass
from functools import cache

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from explorer.core.arrays import Floats, Ints

KERNELS = {"rbf": "RBF", "poly": "Polynomial", "linear": "Linear"}
_FEW_FEATURES = 8


@dataclass(frozen=True)
class Kernel:
    """As scikit-learn defines them."""

    name: str
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 1.0

    def __call__(self, A: Floats, B: Floats) -> Floats:
        if self.name != "rbf":
            return self._of_products(A @ B.T)
        exponents = _squared_distances(A, B)
        exponents *= -self.gamma
        return np.exp(np.maximum(exponents, -80, out=exponents), out=exponents)  # subnormal numbers are very slow

    def diagonal(self, X: Floats) -> Floats:
        return np.ones(len(X)) if self.name == "rbf" else self._of_products((X**2).sum(axis=1))

    def random_features(self, X: Floats, rng: np.random.Generator, count: int = 200) -> Floats:
        """Columns whose inner products are the kernel on average."""
        if self.name == "linear":
            return X

        def projected(scale: float) -> Floats:
            return X @ rng.normal(0, scale, (X.shape[1], count))

        if self.name == "rbf":
            angles = projected(np.sqrt(2 * self.gamma)) + rng.uniform(0, 2 * np.pi, count)
            return np.cos(angles.astype(np.float32)) * np.sqrt(np.float64(2 / count))
        forms = [projected(np.sqrt(self.gamma)) + rng.normal(0, np.sqrt(self.coef0), count) for _ in range(self.degree)]
        return np.prod(forms, axis=0) / np.sqrt(count)

    def _of_products(self, products: Floats) -> Floats:
        if self.name == "linear":
            return products
        shifted, power = self.gamma * products + self.coef0, np.ones_like(products)
        for _ in range(self.degree):  # numpy's power is slow on negative numbers
            power *= shifted
        return power


def _squared_distances(A: Floats, B: Floats) -> Floats:
    if A.shape[1] <= _FEW_FEATURES or not len(A):
        return cdist(A, B, "sqeuclidean")
    middle = A.mean(axis=0)  # expanding the square loses digits far from the origin
    A, B = A - middle, B - middle
    squares = -2 * A @ B.T
    squares += (A**2).sum(axis=1)[:, None]
    squares += (B**2).sum(axis=1)
    return np.maximum(squares, 0, out=squares)


@cache
def class_pairs(n_classes: int) -> tuple[Ints, Ints]:
    """The first and second class of each pair, in the order (0, 1), (0, 2), ..., (1, 2), ..."""
    first, second = np.triu_indices(n_classes, 1)
    return first, second


@cache
def pair_table(n_classes: int) -> tuple[Ints, Floats]:
    """For a class and a rival: their pair, and 1 if its decision is positive for the class, or else -1."""
    (first, second), classes = class_pairs(n_classes), np.arange(n_classes)
    pairs = np.zeros((n_classes, n_classes), dtype=np.intp)
    pairs[first, second] = pairs[second, first] = np.arange(len(first))
    return pairs, np.sign(classes[:, None] - classes).astype(np.float64)


def facing(decisions: Floats, y: Ints, n_classes: int) -> Floats:
    """Each row's decision against each rival, positive when it favours the row's class `y`; zero against itself."""
    pairs, signs = pair_table(n_classes)
    return np.take_along_axis(decisions, pairs[y], axis=1) * signs[y]


def pair_sums(gram: NDArray[np.floating], labels: Ints, alphas: Floats) -> Floats:
    """Every pair's decision less its bias. `gram` has a row per vector; the result has a row per column of `gram`."""
    n_classes = alphas.shape[1]
    pairs, signs = pair_table(n_classes)
    sums = np.zeros((n_classes * (n_classes - 1) // 2, gram.shape[1]))
    _add_rows(np.ascontiguousarray(gram), pairs[labels], alphas * signs[labels], sums)
    return sums.T


@numba.njit(cache=True, nogil=True, fastmath={"contract"})
def _add_rows(gram: NDArray[np.floating], pairs: Ints, coefficients: Floats, sums: Floats) -> None:
    for i in range(coefficients.shape[0]):
        for rival in range(coefficients.shape[1]):
            coefficient = coefficients[i, rival]
            if coefficient != 0:
                total, row = sums[pairs[i, rival]], gram[i]
                for j in range(len(row)):
                    total[j] += coefficient * row[j]
