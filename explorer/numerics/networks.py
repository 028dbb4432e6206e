"""The log loss of a fully connected network, and its gradient.

Parameters are one vector: each layer in turn as a (units, inputs + 1) matrix, with the biases in the last column.
Activity has a row per unit and a column per example, so the inner loops run along the examples and vectorise.
"""

import math
from typing import NamedTuple

import numba
import numpy as np

from explorer.core.arrays import Floats, Ints

ACTIVATIONS = ("tanh", "relu", "logistic", "identity")
_TANH, _RELU, _LOGISTIC, _IDENTITY = range(4)

_compiled = numba.njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")


class Batch(NamedTuple):
    """Rows to score, with room to work in."""

    sizes: Ints  # units per layer, from the inputs to the outputs
    activation: int
    targets: Floats  # (outputs, rows) of probabilities; a single output is the second of two classes
    activity: Floats  # every layer in turn, each followed by a row of ones
    errors: Floats  # the loss's gradient in each unit's input, laid out like `activity`


def make_batch(sizes: tuple[int, ...], activation: str, X: Floats, probabilities: Floats) -> Batch:
    activity = np.ones((sum(sizes) + len(sizes), len(X)))
    activity[: sizes[0]] = X.T
    targets = np.array(probabilities.T[-sizes[-1] :], order="C")
    return Batch(np.array(sizes), ACTIVATIONS.index(activation), targets, activity, np.zeros(activity.shape))


@numba.njit(inline="always", fastmath={"contract"})
def _exp(x: float) -> float:
    """To 13 digits for |x| <= 40, and constant beyond. Unlike the C library's, it vectorises."""
    t = min(max(x, -40.0), 40.0) / 128
    tail = 1 / 40320 + t * (1 / 362880 + t * (1 / 3628800 + t * (1 / 39916800 + t / 479001600)))
    p = 1 + t * (
        1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * (1 / 120 + t * (1 / 720 + t * (1 / 5040 + t * tail))))))
    )
    p = (p * p) * (p * p)
    p = (p * p) * (p * p)
    p = (p * p) * (p * p)
    return p * p


@_compiled
def _activate(values: Floats, activation: int) -> None:
    if activation == _TANH:
        for i in range(len(values)):
            values[i] = 1 - 2 / (1 + _exp(2 * values[i]))
    elif activation == _LOGISTIC:
        for i in range(len(values)):
            values[i] = 1 / (1 + _exp(-values[i]))
    elif activation == _RELU:
        for i in range(len(values)):
            values[i] = max(values[i], 0.0)


@_compiled
def _pass_back(errors: Floats, values: Floats, activation: int) -> None:
    if activation == _TANH:
        for i in range(len(values)):
            errors[i] *= 1 - values[i] * values[i]
    elif activation == _LOGISTIC:
        for i in range(len(values)):
            errors[i] *= values[i] * (1 - values[i])
    elif activation == _RELU:
        for i in range(len(values)):
            errors[i] *= values[i] > 0


@_compiled
def _cross_entropy(scores: Floats, targets: Floats, errors: Floats) -> float:
    outputs, rows = scores.shape
    top, total = np.full(rows, 0.0 if outputs == 1 else -np.inf), np.zeros(rows)
    for c in range(outputs):
        for i in range(rows):
            top[i] = max(top[i], scores[c, i])
    for i in range(rows if outputs == 1 else 0):
        total[i] = _exp(-top[i])
    for c in range(outputs):
        for i in range(rows):
            errors[c, i] = _exp(scores[c, i] - top[i])
        for i in range(rows):
            total[i] += errors[c, i]
    for c in range(outputs):
        for i in range(rows):
            errors[c, i] = (errors[c, i] / total[i] - targets[c, i]) / rows
        for i in range(rows):
            top[i] -= targets[c, i] * scores[c, i]
    value, product = 0.0, 1.0
    for i in range(rows):
        value += top[i]
        product *= total[i]  # each is from 1 to the number of classes, so many can share one logarithm
        if product > 1e200:
            value, product = value + math.log(product), 1.0
    return (value + math.log(product)) / rows


@_compiled
def loss_of(parameters: Floats, batch: Batch) -> float:
    sizes, activity = batch.sizes, batch.activity
    row = at = 0
    for layer in range(len(sizes) - 1):
        inputs, units = sizes[layer] + 1, sizes[layer + 1]
        out = activity[row + inputs : row + inputs + units]
        np.dot(parameters[at : at + units * inputs].reshape(units, inputs), activity[row : row + inputs], out)
        if layer < len(sizes) - 2:
            _activate(out.reshape(out.size), batch.activation)
        row, at = row + inputs, at + units * inputs
    return _cross_entropy(activity[row:-1], batch.targets, batch.errors[row:-1])


@_compiled
def loss_and_gradient(parameters: Floats, batch: Batch, gradient: Floats) -> float:
    value = loss_of(parameters, batch)
    sizes, activity = batch.sizes, batch.activity
    row, at = len(activity) - sizes[-1] - 1, len(parameters)
    for layer in range(len(sizes) - 2, -1, -1):
        inputs, units = sizes[layer] + 1, sizes[layer + 1]
        errors, below = batch.errors[row : row + units], activity[row - inputs : row]
        np.dot(errors, below.T, gradient[at - units * inputs : at].reshape(units, inputs))
        if layer:
            earlier = batch.errors[row - inputs : row]
            np.dot(parameters[at - units * inputs : at].reshape(units, inputs).T, errors, earlier)
            _pass_back(earlier.reshape(earlier.size), below.reshape(below.size), batch.activation)
        row, at = row - inputs, at - units * inputs
    return value
