"""Copy a fitted scikit-learn classifier into a `Base`."""

import warnings
from copy import deepcopy
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC, LinearSVC

from explorer.core.errors import InputError
from explorer.core.fitting import Family, LinearModel
from explorer.families import FAMILIES
from explorer.io.base import Base


def import_base(estimator: Any) -> Base:
    steps, classifier = _unwrap(estimator)
    family = _family_of(classifier)
    weights = classifier.coef_.toarray() if sparse.issparse(classifier.coef_) else classifier.coef_
    biases = np.broadcast_to(classifier.intercept_, len(weights))  # a bare 0.0 when fitted without an intercept
    model = LinearModel(np.vstack([np.transpose(weights), biases]))
    if model.n_classes != len(classifier.classes_) or not np.isfinite(model.parameters).all():
        raise InputError("The base's coef_ and intercept_ are not finite, or do not match its classes_. Fit it again.")
    if model.parameters.shape[1] == 2:  # two classes scored separately: only the difference matters
        model = LinearModel(np.diff(model.parameters, axis=1))
    first = steps[0][1] if steps else classifier
    return Base(
        family,
        model,
        np.array(classifier.classes_),
        deepcopy(tuple(steps)),
        columns=getattr(first, "feature_names_in_", None),
        model_columns=getattr(classifier, "feature_names_in_", None),
    )


def _unwrap(estimator: Any) -> tuple[list[tuple[str, Any]], Any]:
    steps: list[tuple[str, Any]] = []
    while True:
        if isinstance(estimator, FrozenEstimator):
            estimator = estimator.estimator
        elif isinstance(estimator, Pipeline):
            steps += [(name, step) for name, step in estimator.steps[:-1] if hasattr(step, "transform")]
            estimator = estimator.steps[-1][1]
        elif hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        elif hasattr(estimator, "cv_results_"):
            raise InputError("The base is a search run with refit=False, so it holds no model. Use refit=True.")
        elif not hasattr(estimator, "fit") or isinstance(estimator, type):
            raise InputError(f"The base must be a fitted scikit-learn classifier, not a {type(estimator).__name__}.")
        elif not any(name.endswith("_") for name in vars(estimator)):
            raise InputError(
                f"The base, a {type(estimator).__name__}, is not fitted. Fit it on the source data first. If it was "
                "fitted, sklearn.clone has reset it, as happens in a parameter grid: wrap it in FrozenEstimator."
            )
        elif hasattr(estimator, "to_sklearn"):
            estimator = estimator.to_sklearn()
        else:
            return steps, estimator


def _family_of(classifier: Any) -> Family:
    if isinstance(classifier, LogisticRegression | LogisticRegressionCV):
        return FAMILIES["logistic"]
    if isinstance(classifier, LinearSVC):
        if classifier.loss != "hinge" or classifier.multi_class != "ovr":
            warnings.warn(
                "The base was not trained with the plain hinge loss, but it is adapted with it.", stacklevel=5
            )
        return FAMILIES["linear_svm"]
    if isinstance(classifier, SVC) and classifier.kernel == "linear" and len(classifier.classes_) == 2:
        return FAMILIES["linear_svm"]
    raise InputError(
        f"This {type(classifier).__name__} cannot be adapted. The base must be a LogisticRegression, a LinearSVC or "
        "a two-class SVC with a linear kernel, alone or at the end of a Pipeline or search."
    )
