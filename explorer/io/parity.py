"""Check one of our models against the scikit-learn estimator that it is meant to equal."""

import warnings
from copy import copy
from typing import Any

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.family import Family
from explorer.core.model import Model
from explorer.models.gaussian import GaussianModel
from explorer.models.kernel import KernelModel

_PROBES = 32


def same_answers(family: Family[Any], model: Model, estimator: Any) -> bool:
    X = _probes(model)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the probes have no column names
        if family.probabilistic:
            ours, theirs = family.probabilities(model, X), estimator.predict_proba(X)
        elif isinstance(model, KernelModel) and model.n_classes > 2:
            # Pair by pair, since a vote can turn on rounding.
            estimator = copy(estimator).set_params(decision_function_shape="ovo", break_ties=False)
            ours, theirs = -model.decisions(X), estimator.decision_function(X)
        else:
            ours, theirs = model.decision_function(X), estimator.decision_function(X)
    tolerance = 1e-3 * np.abs(theirs).max() + 1e-9  # the estimator may work in single precision
    return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=0, atol=tolerance)


def _probes(model: Model) -> Floats:
    """Rows where the model is undecided, as far as its parameters tell."""
    rng = np.random.default_rng(0)
    if isinstance(model, GaussianModel):
        landmarks = model.means.reshape(-1, model.n_features)
    elif isinstance(model, KernelModel) and len(model.vectors):
        landmarks = model.vectors.X
    else:
        return rng.normal(size=(_PROBES, model.n_features)) * np.logspace(-6, 2, _PROBES)[:, None]
    (a, b), share = landmarks[rng.integers(len(landmarks), size=(2, _PROBES))], rng.random((_PROBES, 1))
    return a + share * (b - a)
