"""A plane through the base and the path, for models whose single weights mean nothing.

The first axis is the direction in which the loss falls fastest at the base, which is how a regularised path sets out.
The second is what is left of the move to a model. So each model lies exactly in its own plane, at its true distance
from the base, and its coordinates do not depend on which other model is being shown.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Generic

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.fitting import M, Problem
from explorer.core.space import Plane


class Span(ABC, Generic[M]):
    """Moves are flat vectors."""

    centre = np.zeros((2, 1))

    def __init__(self, problem: Problem[M]) -> None:
        self.problem = problem

    @abstractmethod
    def _move(self, model: M) -> Floats: ...

    @abstractmethod
    def _inner(self, a: Floats, b: Floats) -> float: ...

    @abstractmethod
    def _directions(self) -> Iterator[Floats]:
        """Downhill from the base, then spares for when a direction has no length."""

    @abstractmethod
    def _charge(self, a: Floats, b: Floats) -> float:
        """The active penalty is half the charge of a move with itself, plus its tilt, plus a constant."""

    @abstractmethod
    def _tilt(self, move: Floats) -> float: ...

    def position(self, model: M) -> Floats:
        if model is self.problem.base:
            return self.centre
        move = self._move(model)
        along = self._inner(self._downhill, move)
        return np.array([[along], [self._length(move - along * self._downhill)]])

    def _axes(self, model: M) -> tuple[Floats, Floats]:
        for direction in (self._move(model), *self._directions()):
            rest = direction - self._inner(self._downhill, direction) * self._downhill
            if (length := self._length(rest)) > 1e-6 * self._length(direction):
                return self._downhill, rest / length
        return self._downhill, 0 * self._downhill

    def _squared_distance(self, model: M, plane: Plane, active: bool) -> Floats:
        u, v = plane.x[None, :], plane.y[:, None]
        if not active:
            return (u**2 + v**2) / 2
        a, b = self._axes(model)
        bowl = self._charge(a, a) * u**2 / 2 + self._charge(a, b) * u * v + self._charge(b, b) * v**2 / 2
        return bowl + self._tilt(a) * u + self._tilt(b) * v

    @cached_property
    def _downhill(self) -> Floats:
        return next(way / length for way in self._directions() if (length := self._length(way)) > 0)

    def _length(self, vector: Floats) -> float:
        return float(np.sqrt(max(self._inner(vector, vector), 0.0)))
