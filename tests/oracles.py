"""Answers that owe nothing to the code under test."""

import json
import warnings
from pathlib import Path

import cvxpy as cp
import numpy as np
from scipy.special import log_softmax

REFERENCE = json.loads((Path(__file__).parent / "data" / "reference.json").read_text())


def cvxpy_optimum(
    loss, penalty, base, X, y, strength, bias_weight=1.0, laplace_lambda=1.0, source_inputs=None, prior_scale=np.inf
):
    """`base` has a row per feature and one of biases, with a single column for two classes."""
    n_classes = max(2, base.shape[1])
    move = cp.Variable(base.shape)
    constraints = []

    def decisions(rows, parameters):
        return np.c_[rows, np.ones(len(rows))] @ parameters

    def cross_entropy(rows, targets):
        z = decisions(rows, base + move)
        if n_classes == 2:
            return (cp.sum(cp.logistic(z)) - targets[:, 1] @ z[:, 0]) / len(rows)
        return (cp.sum(cp.log_sum_exp(z, axis=1)) - cp.sum(cp.multiply(targets, z))) / len(rows)

    def size(part):
        v = cp.vec(part, order="C")
        if penalty == "kl_norm":
            s = cp.Variable(v.size)
            constraints.append(cp.norm(cp.vstack([np.ones(v.size), np.sqrt(laplace_lambda) * v]), axis=0) <= s)
            return cp.sum(s - 1 - cp.log((s + 1) / 2))
        square = cp.sum_squares(v) / 2
        return {"squared_l2": square, "divergence": 1e-6 * square, "l2": cp.norm(v, 2), "l1": cp.norm(v, 1)}[penalty]

    labels = np.eye(n_classes)[y]
    if loss == "logistic":
        objective = cross_entropy(X, labels)
    elif loss == "one_against_rest":
        objective = cp.sum(cp.logistic(cp.multiply(1 - 2 * labels, decisions(X, base + move)))) / len(X)
    else:
        signs = 2 * labels[:, -base.shape[1] :] - 1
        objective = cp.sum(cp.pos(1 - cp.multiply(signs, decisions(X, base + move)))) / len(X)
    objective += strength * (size(move[:-1]) + bias_weight * size(move[-1]))
    if prior_scale < np.inf:
        objective += strength * cp.sum_squares((base + move)[:-1]) / (2 * prior_scale**2)
    if penalty == "divergence":
        inputs = X if source_inputs is None else source_inputs
        z = decisions(inputs, base)
        log_p = log_softmax(np.c_[np.zeros(len(z)), z] if n_classes == 2 else z, axis=1)
        objective += strength * (cross_entropy(inputs, np.exp(log_p)) + (np.exp(log_p) * log_p).sum() / len(inputs))
    return minimum(objective, constraints)


def minimum(objective, constraints=()):
    problem = cp.Problem(cp.Minimize(objective), list(constraints))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # at these tolerances Clarabel calls 1e-9 inaccurate
        problem.solve(solver="CLARABEL", tol_gap_abs=1e-10, tol_gap_rel=1e-10, tol_feas=1e-10)
    return problem.value
