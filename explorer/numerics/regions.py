"""Where each of several affine scores is highest, on the unit square.

`scores` has three rows (the value at the origin, the slope in x, the slope in y) and a column per class.
"""

import numba
import numpy as np

from explorer.core.arrays import Floats, Ints


@numba.njit(cache=True, nogil=True)
def winners(scores: Floats, pixels: int) -> tuple[Ints, Floats]:
    """The best class at each node of a grid, and its lead over the second best. Rows run up the y axis."""
    best, lead = np.zeros((pixels, pixels), np.intp), np.zeros((pixels, pixels))
    for row in range(pixels):
        for column in range(pixels):
            first = second = -np.inf
            for c in range(scores.shape[1]):
                score = scores[0, c] + (scores[1, c] * column + scores[2, c] * row) / (pixels - 1)
                if score > first:
                    first, second, best[row, column] = score, first, c
                elif score > second:
                    second = score
            lead[row, column] = first - second
    return best, lead


def boundaries(scores: Floats) -> Floats:
    """The segments along which two classes tie for best, shaped (segment, end, coordinate)."""
    first, second = np.triu_indices(scores.shape[1], 1)
    tie = (scores[:, first] - scores[:, second]).T
    squares = (tie[:, 1:] ** 2).sum(axis=1)
    first, tie, squares = first[squares > 0], tie[squares > 0], squares[squares > 0]
    # Each tie is the line point + t * along, in homogeneous coordinates (1, x, y).
    point = np.column_stack([np.ones(len(tie)), -tie[:, :1] * tie[:, 1:] / squares[:, None]])
    along = np.column_stack([np.zeros(len(tie)), -tie[:, 2], tie[:, 1]]) / np.sqrt(squares)[:, None]
    # It is cut by functions that must not be negative: the pair's lead over each class, and the square's four sides.
    sides = np.broadcast_to([[0, 1, 0], [0, 0, 1], [1, -1, 0], [1, 0, -1]], (len(tie), 4, 3))
    limits = np.concatenate([scores.T[first][:, None] - scores.T, sides], axis=1)
    margin = 1e-9 * np.abs(limits).sum(axis=2)  # keeps the pair's own tie, zero up to rounding, from cutting the line
    at, rate = np.einsum("plk,pk->pl", limits, point) + margin, np.einsum("plk,pk->pl", limits, along)
    crossing = -at / np.where(rate == 0, 1, rate)
    low = np.where(rate > 0, crossing, -np.inf).max(axis=1)
    high = np.where(rate < 0, crossing, np.inf).min(axis=1)
    kept = (high > low + 1e-6) & ((rate != 0) | (at >= 0)).all(axis=1)
    ends = np.column_stack([low, high])[kept]
    return point[kept, None, 1:] + ends[:, :, None] * along[kept, None, 1:]
