"""Sums over parameters, two of which vary."""

from collections.abc import Callable, Sequence

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.space import Plane


def summed_terms(
    term: Callable[[Floats], Floats], position: Floats, centre: Floats, plane: Plane, rows: Sequence[int]
) -> Floats:
    """The sum of term(parameter - centre) over some rows of a position."""
    fixed = term(position - centre)
    fixed[plane.x_weight] = fixed[plane.y_weight] = 0
    total = np.full((len(plane.y), len(plane.x)), fixed[rows].sum())
    for weight, values in ((plane.x_weight, plane.x[None, :]), (plane.y_weight, plane.y[:, None])):
        if weight[0] in rows:
            total += term(values - centre[weight])
    return total
