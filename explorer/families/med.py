"""Maximum entropy discrimination: the distribution over weights nearest the prior that meets the margins on average.

Its mean minimises the hinge loss plus λ times that KL, so it is a linear SVM with a posterior.
"""

from dataclasses import replace

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.fitting import UNADAPTED, Fit, Method, Problem
from explorer.core.penalty import Penalty
from explorer.families.linear import centre_of
from explorer.families.linear_svm import LinearSvm
from explorer.families.tuning import BIAS_WEIGHT
from explorer.models.linear import LinearModel
from explorer.numerics.laplace import tilted_draws

_READS = ("strength", "penalty", "bias_weight")
_PRIORS = {"squared_l2": "Gaussian prior", "kl_norm": "Laplace prior"}


class Med(LinearSvm):
    name = "med"
    label = "Max. entropy (MED)"
    methods = (
        Method("regularized", "Prior at the base", "With the Gaussian prior, the mean is Regularised I.", _READS),
        Method("retrained", "Prior at zero", "With the Gaussian prior, the mean is the SVM.", _READS),
        UNADAPTED,
    )
    tuning = (
        replace(
            BIAS_WEIGHT, help=f"{BIAS_WEIGHT.help} Only at 1 do the biases share the prior, and vary in the draws."
        ),
    )
    penalty_labels = _PRIORS

    def unavailable(self, penalty: Penalty) -> str:
        return "" if penalty.name in _PRIORS else "It is not the KL from a prior."

    def undrawable(self, penalty: Penalty) -> str:
        return super().unavailable(penalty)

    def describe(self, problem: Problem[LinearModel], fit: Fit[LinearModel]) -> tuple[str, str]:
        count = 0 if fit.duals is None else np.count_nonzero(fit.duals.max(axis=1))
        each = " Each class has its own, against the rest." if fit.model.n_classes > 2 else ""
        return "KL(p‖p₀)", f"Dual weight is non-zero on {count} of {len(problem.sample)} rows.{each}"

    def draws(self, problem: Problem[LinearModel], model: LinearModel, count: int) -> list[LinearModel]:
        centre, rng = centre_of(problem).parameters, np.random.default_rng(0)
        move = model.parameters - centre
        moves: Floats = move + rng.normal(size=(count, *move.shape))
        if problem.penalty.option:
            moves = tilted_draws(move, problem.penalty.shape, count, rng)
        if problem.bias_weight != 1:
            moves[:, -1] = move[-1]
        return [LinearModel(centre + each) for each in moves]
