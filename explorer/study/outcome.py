"""The fit at a scenario's settings, with its errors and bounds."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from explorer.bounds import BOUNDS
from explorer.core.certificates import BoundValue
from explorer.core.fitting import Fit
from explorer.core.scenario import Scenario
from explorer.estimators import AdaptedClassifier
from explorer.estimators.adaptation import Adaptation, candidate_strengths
from explorer.families import FAMILIES
from explorer.io.base import Base
from explorer.io.sklearn_export import export
from explorer.penalties import PENALTIES
from explorer.study.data import base_of, data_of, data_settings

# Fixed beforehand, so dragging anything else costs no extra confidence.
DELTA, SIGMA = 0.05, 1.0


@dataclass(frozen=True, eq=False)
class Outcome:
    fit: Fit
    m: int
    adaptation_error: float
    test_error: float
    bounds: dict[str, BoundValue]


def fit_settings(scenario: Scenario) -> Scenario:
    """The part of a scenario that a fit depends on."""
    shapes = [penalty.option.key for penalty in PENALTIES.values() if penalty.option]
    return data_settings(scenario, "seed", "family", "method", "penalty", "bias_weight", "strength", "m", *shapes)


def adaptation_of(scenario: Scenario) -> Adaptation:
    data = data_of(scenario)
    return Adaptation(
        FAMILIES[scenario["family"]],
        base_of(scenario),
        data.pool[: scenario["m"]],
        scenario["method"],
        PENALTIES[scenario["penalty"]].shaped(scenario),
        scenario["bias_weight"],
        data.source.X,
    )


def judge(scenario: Scenario, adaptation: Adaptation, fit: Fit) -> Outcome:
    evidence = adaptation.family.evidence(fit.model, adaptation.base, adaptation.sample, SIGMA)
    bounds = {name: bound(evidence, DELTA) for name, bound in BOUNDS.items()}
    errors = fit.model.error(adaptation.sample), fit.model.error(data_of(scenario).test)
    return Outcome(fit, len(adaptation.sample), *errors, bounds)


def outcome_of(scenario: Scenario) -> Outcome:
    """Always solved from the base, so it does not depend on which way a slider came."""
    return _outcome(fit_settings(scenario))


@lru_cache(maxsize=512)
def _outcome(scenario: Scenario) -> Outcome:
    adaptation = adaptation_of(scenario)
    return judge(scenario, adaptation, adaptation.fit(scenario["strength"]))


def unadapted_error(scenario: Scenario) -> float:
    return base_of(scenario).error(data_of(scenario).test)


def chosen_strength(scenario: Scenario) -> float:
    return adaptation_of(scenario).choose_strength(candidate_strengths())


def classifier_of(scenario: Scenario) -> AdaptedClassifier:
    """The same fit through the public estimator, taking rows in their own units."""
    data = data_of(scenario)
    classes = np.array(data.classes)
    steps = (("impute", data.origin.imputer), ("scale", data.origin.scaler))
    base = export(Base(FAMILIES[scenario["family"]], base_of(scenario), classes, steps))
    options = scenario.only(["method", "penalty", "strength", "bias_weight", "laplace_lambda"])
    inputs = data.raw_source_inputs.copy() if PENALTIES[scenario["penalty"]].adds_divergence else None
    rows = data.raw_target.pool[: scenario["m"]]
    return AdaptedClassifier(base, source_inputs=inputs, **options).fit(rows.X, classes[rows.y])
