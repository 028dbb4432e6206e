"""`AdaptedClassifier` and `adaptation_path`."""

import warnings
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from explorer.bounds import BOUNDS
from explorer.core.arrays import Floats, Sample
from explorer.core.certificates import BoundValue
from explorer.core.errors import InputError, checked_number, listed, look_up
from explorer.core.fitting import Fit, LinearModel
from explorer.estimators.adaptation import METHODS, Adaptation, candidate_strengths
from explorer.families import FAMILIES
from explorer.families.logistic import probabilities
from explorer.io.base import Base
from explorer.io.sklearn_export import export
from explorer.io.sklearn_import import import_base
from explorer.penalties import PENALTIES


def _has_probabilities(model: "AdaptedClassifier") -> bool:
    if hasattr(model, "_adapted"):
        probabilistic = model._adapted.family.probabilistic
    else:
        probabilistic = model.base is None or hasattr(model.base, "predict_proba")
    if probabilistic:
        return True
    raise AttributeError("An SVM gives margins, not probabilities. Use decision_function.")


class AdaptedClassifier(ClassifierMixin, BaseEstimator):
    """A classifier fitted to a few new rows while being pulled toward a fitted base.

    It minimises ``mean loss + strength * (P(weights - base's) + bias_weight * P(biases - base's))``, with the log loss
    for a logistic base and the hinge for an SVM. The base is never changed, and ``clone`` keeps it fitted.

    Parameters
    ----------
    base : fitted estimator, Pipeline or search, or None
        None is a logistic model with every weight zero. A Pipeline's preprocessing stays as it was fitted.
    method : {"regularized", "retrained", "unadapted"}
        "retrained" pulls toward zero instead of the base; "unadapted" keeps the base.
    penalty : {"squared_l2", "l2", "l1", "kl_norm", "divergence"} or None
        P above. None means "squared_l2".
    strength : float or "auto"
        The paper's lambda. "auto" takes the least five-fold cross-validated loss on the rows given to ``fit``.
    bias_weight : float
        0 leaves the biases free.
    laplace_lambda : float
        The shape of "kl_norm": small is like squared l2, large is like l1.
    source_inputs : array-like or None
        Unlabelled rows that stand for the source, for "divergence". None uses the adaptation rows.
    random_state : int, RandomState or None
        Shuffles the folds of "auto". None deals the rows in order.

    Attributes
    ----------
    classes_, coef_, intercept_ : as in scikit-learn's linear classifiers, on the features after preprocessing.
    strength_ : the strength used.
    objective_ : the value minimised.
    residual_ : the solver's estimate of how far ``objective_`` is from the optimum.
    """

    def __init__(
        self,
        base: Any = None,
        method: str = "regularized",
        penalty: str | None = None,
        strength: float | str = "auto",
        bias_weight: float = 1.0,
        laplace_lambda: float = 1.0,
        source_inputs: Any = None,
        random_state: Any = None,
    ) -> None:
        self.base = base
        self.method = method
        self.penalty = penalty
        self.strength = strength
        self.bias_weight = bias_weight
        self.laplace_lambda = laplace_lambda
        self.source_inputs = source_inputs
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Adapt to the rows. They may lack classes; with no rows at all the result is the base."""
        automatic = isinstance(self.strength, str) and self.strength == "auto"
        strength = 0.0 if automatic else checked_number('strength, unless "auto",', self.strength, zero_allowed=True)
        base, adaptation = self._prepare(X, y)
        if automatic:
            strength = adaptation.choose_strength(candidate_strengths(adaptation.sample.X), self._generator())
        return self._adopt(base, adaptation, adaptation.fit(strength))

    def decision_function(self, X: Any) -> Floats:
        """A score per class, or for two classes one score that is positive for ``classes_[1]``."""
        features = self._features(X)
        decisions = self._adapted.model.decisions(features)
        return decisions[:, 0] if decisions.shape[1] == 1 else decisions

    def predict(self, X: Any) -> NDArray[Any]:
        features = self._features(X)
        return self.classes_[self._adapted.model.predict(features)]

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any) -> Floats:
        features = self._features(X)
        return probabilities(self._adapted.model, features)

    def bound(self, name: str = "maurer", delta: float = 0.05, sigma: float = 1.0) -> BoundValue:
        """A PAC-Bayes bound, "maurer" or "mcallester" (eq. 7), with the prior N(base, sigma² I).

        It holds for any strength, penalty and method, even ones chosen by looking at it. It needs i.i.d. rows that
        played no part in making the base, and ``sigma`` and ``delta`` fixed beforehand: to pick among J values of
        sigma, pass ``delta / J``. The result has ``value``, ``empirical``, ``kl``, ``vacuous`` and ``certifies``.
        """
        check_is_fitted(self)
        bound, sigma = look_up("bound", name, BOUNDS), checked_number("sigma", sigma)
        return bound(self._adapted.family.evidence(self._adapted.model, self._prior, self._sample, sigma), delta)

    def to_sklearn(self) -> Any:
        """An estimator or Pipeline that predicts the same with scikit-learn alone."""
        check_is_fitted(self)
        return export(self._adapted)

    def _prepare(self, X: Any, y: Any) -> tuple[Base, Adaptation]:
        look_up("method", self.method, METHODS)
        penalty = look_up("penalty", "squared_l2" if self.penalty is None else self.penalty, PENALTIES)
        penalty = penalty.shaped({"laplace_lambda": checked_number("laplace_lambda", self.laplace_lambda)})
        bias_weight = checked_number("bias_weight", self.bias_weight, zero_allowed=True)
        if self.base is None:
            X, y = self._validated(X, y=y)
            base = _zero_base(X.shape[1], y)
        else:
            base = import_base(self.base)
        inputs = None
        if self.source_inputs is not None and penalty.adds_divergence:
            inputs = base.features(self.source_inputs, "source_inputs")
            if not len(inputs):
                raise InputError("source_inputs has no rows. Give some, or None to use the adaptation rows.")
        sample = base.sample(X, y)
        sample = Sample(sample.X.copy(), sample.y)  # `bound` reads it later, whatever has happened to X
        return base, Adaptation(base.family, base.model, sample, self.method, penalty, bias_weight, inputs)

    def _adopt(self, base: Base, adaptation: Adaptation, fit: Fit) -> Self:
        if not fit.converged:
            warnings.warn(
                f"The solver stopped {fit.residual:.1g} from the optimum. Check that these rows are in the same units "
                "as the ones the base was trained on.",
                ConvergenceWarning,
                stacklevel=3,
            )
        self._adapted, self._prior, self._sample = replace(base, model=fit.model), base.model, adaptation.sample
        self._zero_based = self.base is None
        self.classes_ = base.classes
        self.coef_, self.intercept_ = fit.model.parameters[:-1].T.copy(), fit.model.parameters[-1].copy()
        self.strength_, self.objective_, self.residual_ = fit.strength, fit.objective, fit.residual
        if not self._zero_based:
            first = base.steps[0][1] if base.steps else None
            self.n_features_in_ = getattr(first, "n_features_in_", base.model.n_features)
            self.__dict__.pop("feature_names_in_", None)
            if base.columns is not None:
                self.feature_names_in_ = base.columns
        return self

    def _features(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self._adapted.features(self._validated(X, reset=False) if self._zero_based else X)

    def _validated(self, X: Any, **options: Any) -> Any:
        """With no base to say what the rows should look like, scikit-learn's rules do."""
        try:
            return validate_data(self, X, accept_sparse="csr", **options)
        except ValueError as error:
            raise InputError(str(error)) from error

    def _generator(self) -> np.random.Generator | None:
        if self.random_state is None or isinstance(self.random_state, np.random.Generator):
            return self.random_state
        try:
            return np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        except ValueError as error:
            raise InputError(f"random_state is unusable: {error}") from error

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_adapted")

    def __sklearn_clone__(self) -> Self:
        """The default would clone the base too, and so forget what it has learnt."""
        others = {name: value for name, value in self.get_params(deep=False).items() if name != "base"}
        return type(self)(base=self.base, **clone(others, safe=False))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _zero_base(n_features: int, y: NDArray[Any]) -> Base:
    try:
        check_classification_targets(y)
    except ValueError as error:
        raise InputError(str(error)) from error
    classes = np.unique(y)
    if len(classes) < 2:
        raise InputError(f"y has only one class, {listed(classes.tolist())}. Without a base it needs at least two.")
    return Base(FAMILIES["logistic"], LinearModel.zero(n_features, len(classes)), classes)


def adaptation_path(base: Any, X: Any, y: Any, strengths: Iterable[float], **options: Any) -> list[AdaptedClassifier]:
    """A fitted `AdaptedClassifier` for each strength, in the order given. Each solve resumes from its neighbour's.

    `options` are the other parameters of `AdaptedClassifier`.
    """
    template = AdaptedClassifier(base)
    if unknown := sorted(set(options) - (set(template.get_params(deep=False)) - {"strength"})):
        raise InputError(f"adaptation_path has no option {listed(unknown)}.")
    if isinstance(strengths, str) or not np.iterable(strengths):
        raise InputError(f"strengths must be a list of numbers; got {strengths!r}.")
    wanted = [checked_number("Each strength", strength, zero_allowed=True) for strength in strengths]
    prepared, adaptation = template.set_params(**options)._prepare(X, y)
    fits = {fit.strength: fit for fit in adaptation.path(sorted(set(wanted), reverse=True))}
    models = [copy(template)._adopt(prepared, adaptation, fits[strength]) for strength in wanted]
    for model in models:
        model.strength = model.strength_
    return models
