"""The solver's answers against cvxpy, the reference cases and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.svm import SVC

from explorer import AdaptedClassifier, adaptation_path
from tests.oracles import REFERENCE, cvxpy_optimum
from tests.problems import PAIRS, linear_base, random_problem

LINEAR = REFERENCE["linear_adaptation"]


@pytest.mark.parametrize("case", LINEAR["cases"], ids=lambda c: f"{c['loss']}-{c['penalty']}-{c['lam_w']}-{c['lam_b']}")
def test_reference_cases(case):
    base = linear_base(case["loss"], np.r_[LINEAR["w_tr"], LINEAR["b_tr"]][:, None], classes=[-1, 1])
    model = AdaptedClassifier(
        base,
        penalty={"sq_l2": "squared_l2", "kl": "kl_norm"}.get(case["penalty"], case["penalty"]),
        strength=case["lam_w"],
        bias_weight=case["lam_b"] / case["lam_w"],
        laplace_lambda=case["L"] or 1.0,
    ).fit(LINEAR["X"], LINEAR["y"])
    assert model.objective_ == pytest.approx(case["objective"], abs=1e-7)
    if case["unique"]:
        assert np.r_[model.coef_[0], model.intercept_] == pytest.approx(np.r_[case["w"], case["b"]], abs=1e-3)


@pytest.mark.parametrize(("loss", "penalty"), PAIRS)
@given(
    seed=st.integers(0, 10_000),
    shape=st.tuples(st.sampled_from([2, 3, 5]), st.sampled_from([1, 2, 6]), st.sampled_from([1, 4, 30])),
    strength=st.sampled_from([1e-4, 1e-2, 0.1, 3.0]),
    bias_weight=st.sampled_from([1.0, 0.2]),
)
def test_matches_cvxpy(loss, penalty, seed, shape, strength, bias_weight):
    parameters, X, y = random_problem(seed, *shape)
    options = {"strength": strength, "bias_weight": bias_weight, "laplace_lambda": 9.0}
    model = AdaptedClassifier(linear_base(loss, parameters), penalty=penalty, **options).fit(X, y)
    assert model.objective_ == pytest.approx(cvxpy_optimum(loss, penalty, parameters, X, y, **options), abs=1e-6)
    assert model.residual_ < 1e-7


@pytest.mark.parametrize(("loss", "penalty"), PAIRS)
@pytest.mark.parametrize("shape", [(6, 40, 50), (2, 520, 12)], ids=["block-preconditioner", "diagonal-preconditioner"])
def test_large_models_match_cvxpy(loss, penalty, shape):
    parameters, X, y = random_problem(1, *shape)
    parameters /= np.sqrt(shape[1])
    model = AdaptedClassifier(linear_base(loss, parameters), penalty=penalty, strength=0.05).fit(X, y)
    assert model.objective_ == pytest.approx(cvxpy_optimum(loss, penalty, parameters, X, y, 0.05), abs=1e-6)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_divergence_over_source_inputs(n_classes, rng):
    parameters, X, y = random_problem(2, n_classes, 3, 15)
    options = {"strength": 0.7, "source_inputs": rng.normal(size=(40, 3))}
    model = AdaptedClassifier(linear_base("logistic", parameters), penalty="divergence", **options).fit(X, y)
    expected = cvxpy_optimum("logistic", "divergence", parameters, X, y, **options)
    assert model.objective_ == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("loss", "penalty"), PAIRS)
def test_warm_started_path_reaches_each_optimum_in_the_order_asked(loss, penalty):
    parameters, X, y = random_problem(3, 3, 2, 25)
    strengths = [0.01, 10, 1e-4, 0.3, 0.01]
    path = adaptation_path(linear_base(loss, parameters), X, y, strengths, penalty=penalty)
    assert [model.strength_ for model in path] == [model.get_params()["strength"] for model in path] == strengths
    expected = [cvxpy_optimum(loss, penalty, parameters, X, y, strength) for strength in strengths]
    assert [model.objective_ for model in path] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_zero_base_is_logistic_regression(n_classes):
    _, X, y = random_problem(4, n_classes, 3, 60)
    ours = AdaptedClassifier(strength=0.02, bias_weight=0).fit(X, y)
    theirs = LogisticRegression(C=1 / (0.02 * 60), tol=1e-10, max_iter=1000).fit(X, y)
    assert ours.coef_ == pytest.approx(theirs.coef_, abs=1e-5)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=1e-5)


def test_retrained_hinge_is_the_svm():
    parameters, X, y = random_problem(5, 2, 3, 60)
    ours = AdaptedClassifier(linear_base("hinge", parameters), "retrained", strength=0.02, bias_weight=0).fit(X, y)
    theirs = SVC(kernel="linear", C=1 / (0.02 * 60), tol=1e-9).fit(X, y)
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X), abs=1e-4)


@pytest.mark.parametrize(("penalty", "dual_norm"), [("l2", 2), ("l1", np.inf)])
def test_a_norm_holds_the_base_exactly_until_the_gradient_outweighs_it(penalty, dual_norm):
    parameters, X, y = random_problem(6, 2, 4, 30)
    errors = expit(X @ parameters[:-1, 0] + parameters[-1, 0]) - y
    threshold = np.linalg.norm(X.T @ errors / 30, dual_norm)
    base = linear_base("logistic", parameters)
    above, below = adaptation_path(base, X, y, [1.01 * threshold, 0.99 * threshold], penalty=penalty, bias_weight=100)
    assert np.array_equal(above.coef_, base.coef_)
    assert np.count_nonzero(below.coef_ != base.coef_) == (1 if penalty == "l1" else 4)


@pytest.mark.parametrize(("loss", "penalty"), PAIRS)
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("strength", [0.003, 0.3, 30])
def test_a_gaussian_standard_prior(loss, penalty, n_classes, strength):
    parameters, X, y = random_problem(7, n_classes, 3, 20)
    options = {"strength": strength, "prior_scale": 0.7}
    model = AdaptedClassifier(linear_base(loss, parameters), penalty=penalty, prior="gaussian", **options).fit(X, y)
    assert model.objective_ == pytest.approx(cvxpy_optimum(loss, penalty, parameters, X, y, **options), abs=1e-6)


@pytest.mark.parametrize("penalty", ["squared_l2", "l2", "l1", "kl_norm"])
def test_one_against_the_rest_keeps_its_own_loss(penalty):
    base = SGDClassifier(loss="log_loss", alpha=0.1, random_state=0).fit(*random_problem(8, 3, 3, 60)[1:])
    (_, X, y), parameters = random_problem(9, 3, 3, 20), np.vstack([base.coef_.T, base.intercept_])
    model = AdaptedClassifier(base, penalty=penalty, strength=0.05).fit(X, y)
    assert model.objective_ == pytest.approx(
        cvxpy_optimum("one_against_rest", penalty, parameters, X, y, 0.05), abs=1e-6
    )
