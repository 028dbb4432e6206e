"""The fit at a scenario's settings, with its errors and bounds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from explorer.bounds import BOUNDS
from explorer.core.arrays import Floats
from explorer.core.certificates import BoundValue
from explorer.core.fitting import Fit, Problem
from explorer.core.model import Model
from explorer.core.scenario import Scenario
from explorer.estimators import AdaptedClassifier, MixtureClassifier
from explorer.estimators.adaptation import Adaptation, candidate_strengths
from explorer.families import FAMILIES
from explorer.io.base import Base
from explorer.io.sklearn_export import export, with_steps
from explorer.penalties import PENALTIES
from explorer.study.data import DRAW, base_of, base_settings, data_of

# Fixed beforehand, so dragging anything else costs no extra confidence.
DELTA, SIGMA = 0.05, 1.0
SHOWN_BOUNDS = ("maurer", "mcallester")  # these two share one delta
_SHAPES = tuple(penalty.option.key for penalty in PENALTIES.values() if penalty.option)


@dataclass(frozen=True, eq=False)
class Score:
    m: int
    objective: float
    adaptation_error: float
    test_error: float
    bounds: dict[str, BoundValue]  # empty without drawn rows, or with hand-placed ones


def fit_settings(scenario: Scenario) -> Scenario:
    """The part of a scenario that a fit depends on."""
    return base_settings(scenario, *DRAW, "method", "penalty", "strength", "m", *_SHAPES, *_tuning(scenario))


def _tuning(scenario: Scenario) -> Scenario:
    return scenario.only(option.key for option in FAMILIES[scenario["family"]].tuning)


def adaptation_of(scenario: Scenario) -> Adaptation:
    return _adaptation(fit_settings(scenario).replace(strength=0))


@lru_cache(maxsize=32)
def _adaptation(scenario: Scenario) -> Adaptation:
    data, penalty = data_of(scenario), PENALTIES[scenario["penalty"]].shaped(scenario)
    sample, method = data.rows(scenario["m"]), scenario["method"]
    problem = Problem(base_of(scenario), sample, method, penalty, source_inputs=data.source.X, **_tuning(scenario))
    return Adaptation(FAMILIES[scenario["family"]], problem)


def fit_of(scenario: Scenario) -> Fit[Any]:
    """Always solved from the base, so it does not depend on which way a slider came."""
    return _fit(fit_settings(scenario))


@lru_cache(maxsize=128)
def _fit(scenario: Scenario) -> Fit[Any]:
    return replace(adaptation_of(scenario).fit(scenario["strength"]), warm_start=None)


def draws_of(scenario: Scenario, count: int) -> list[Model]:
    adaptation = adaptation_of(scenario)
    return adaptation.family.draws(adaptation.problem, fit_of(scenario).model, count)


def score_of(scenario: Scenario) -> Score:
    return _score(fit_settings(scenario))


@lru_cache(maxsize=512)
def _score(scenario: Scenario) -> Score:
    return judge(scenario, adaptation_of(scenario), fit_of(scenario))


def judge(scenario: Scenario, adaptation: Adaptation, fit: Fit[Any]) -> Score:
    data, model, sample = data_of(scenario), fit.model, adaptation.sample
    test, pool = np.split(_reader(base_settings(scenario, *DRAW))(model), [len(data.test)])
    errors = model.error(sample, pool[: len(sample)]), model.error(data.test, test)
    if data.n_placed or not len(sample):
        return Score(len(sample), fit.objective, *errors, {})
    evidence = adaptation.family.posterior(adaptation.problem).evidence(model, SIGMA)
    return Score(len(sample), fit.objective, *errors, {name: BOUNDS[name](evidence, DELTA) for name in SHOWN_BOUNDS})


@lru_cache(maxsize=16)
def _reader(scenario: Scenario) -> Callable[[Model], Floats]:
    data = data_of(scenario)
    return FAMILIES[scenario["family"]].reader(base_of(scenario), data.pool, np.vstack([data.test.X, data.pool.X]))


def unadapted_error(scenario: Scenario) -> float:
    return _unadapted_error(base_settings(scenario, *DRAW))


@lru_cache(maxsize=64)
def _unadapted_error(scenario: Scenario) -> float:
    return base_of(scenario).error(data_of(scenario).test)


def chosen_strength(scenario: Scenario) -> float:
    return adaptation_of(scenario).choose_strength(candidate_strengths())


def classifier_of(scenario: Scenario) -> AdaptedClassifier:
    """The same fit through the public estimator, taking rows in their own units."""
    data = data_of(scenario)
    options = scenario.only(["method", "penalty", "strength", *_SHAPES, *_tuning(scenario)])
    inputs = data.raw_source_inputs.copy() if PENALTIES[scenario["penalty"]].adds_divergence else None
    model = AdaptedClassifier(_pipeline(scenario), source_inputs=inputs, platt=scenario["shade"] == "platt", **options)
    rows = data.rows(scenario["m"], raw=True)
    return model.fit(rows.X, np.array(data.classes)[rows.y])


def _pipeline(scenario: Scenario) -> Any:
    data, model = data_of(scenario), base_of(scenario)
    steps = (("impute", data.origin.imputer), ("scale", data.origin.scaler))
    base = Base(FAMILIES[scenario["family"]], model, np.array(data.classes), steps)
    if base.family.name != "mixture":
        return export(base)
    mixture = MixtureClassifier(scenario["components"], scenario["covariance"])
    return with_steps(base, mixture._adopt(base.model, base.classes))  # type: ignore[arg-type]
