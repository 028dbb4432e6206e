"""The numbers under the plots, in words."""

import math

from explorer.core.scenario import Scenario
from explorer.datasets import DATASETS
from explorer.families import FAMILIES
from explorer.penalties import PENALTIES
from explorer.plots.drawing import Drawing
from explorer.study.data import data_of
from explorer.study.outcome import DELTA, SIGMA, Outcome, outcome_of, unadapted_error


def percent(share: float) -> str:
    return "–" if math.isnan(share) else f"{100 * share:.1f}%"


def _number(value: float) -> str:
    return f"{value:.4f}" if 1e-3 <= value < 1e4 or value == 0 else f"{value:.2e}"


def frame(scenario: Scenario) -> Drawing:
    outcome = outcome_of(scenario)
    return Drawing(texts=_objective(scenario, outcome) | _test_error(scenario, outcome) | _bound(scenario, outcome))


def _objective(scenario: Scenario, outcome: Outcome) -> dict[str, str]:
    fit, penalty = outcome.fit, PENALTIES[scenario["penalty"]]
    note = "Δ = weights − " + ("zero" if scenario["method"] == "retrained" else "the base’s")
    if penalty.adds_divergence:
        note = "Mean KL of the class probabilities over source rows, plus a ridge of 10⁻⁶."
    elif scenario["bias_weight"] != 1:
        note += f"; the biases’ term counts {scenario['bias_weight']:g} times."
    else:
        note += "; the biases have their own term." if penalty.power != 1 else ", biases included."
    if not fit.converged:
        note = f"The solver stopped {fit.residual:.1g} from the optimum."
    return {
        "objective": _number(fit.objective),
        "objective-terms": f"= mean {FAMILIES[scenario['family']].loss_label} + λ × {penalty.formula}\n"
        f"= {_number(fit.loss)} + {fit.strength:g} × {_number(fit.penalty)}",
        "objective-note": note,
    }


def _test_error(scenario: Scenario, outcome: Outcome) -> dict[str, str]:
    rows = len(data_of(scenario).test)
    return {
        "test-error": percent(outcome.test_error),
        "test-error-note": f"{round(outcome.test_error * rows)} of {rows} test rows.\n"
        f"Unadapted: {percent(unadapted_error(scenario))}.",
    }


def _bound(scenario: Scenario, outcome: Outcome) -> dict[str, str]:
    if not outcome.m:
        return {"bound": "none", "bound-terms": "", "bound-note": "With no adaptation rows nothing can be certified."}
    maurer, paper = outcome.bounds["maurer"], outcome.bounds["mcallester"]
    note = f"{1 - DELTA:.0%} limit on the error of the Gibbs classifier: the fit plus weight noise, σ = {SIGMA:g}.\n"
    if dependence := DATASETS[scenario["data"]].dependence:
        note += f"Only indicative here: {dependence}."
    else:
        note += "It holds for every λ at once, given independent rows."
    verdict = ""
    if maurer.value >= 1 - 1 / len(data_of(scenario).classes):
        verdict = "Vacuous. " if maurer.value >= 0.9995 else "No better than guessing. "
    return {
        "bound": percent(maurer.value),
        "bound-terms": f"From Gibbs error {percent(maurer.empirical)} on the m rows and KL {maurer.kl:.2f}.\n"
        f"{verdict}Eq. 7 gives {percent(paper.value)}{' (vacuous)' if paper.vacuous else ''}.",
        "bound-note": note,
    }
