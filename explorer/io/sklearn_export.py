"""Turn a `Base` into objects that need scikit-learn alone."""

from copy import deepcopy
from typing import Any

from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.svm import LinearSVC

from explorer.io.base import Base


def export(base: Base) -> Any:
    classifier = LogisticRegression() if base.family.probabilistic else LinearSVC(loss="hinge")
    classifier.coef_ = base.model.parameters[:-1].T.copy()
    classifier.intercept_ = base.model.parameters[-1].copy()
    classifier.classes_ = base.classes.copy()
    classifier.n_features_in_ = base.model.n_features
    if base.model_columns is not None:
        classifier.feature_names_in_ = base.model_columns.copy()
    if not base.steps:
        return classifier
    steps: dict[str, Any] = {}
    for name, step in (*deepcopy(base.steps), ("classifier", classifier)):
        while name in steps:  # nested pipelines may repeat a name
            name += "-again"
        steps[name] = step
    return Pipeline(list(steps.items()))
