"""The numbers under the plots, in words."""

import math

from explorer.core.fitting import UNADAPTED
from explorer.core.scenario import Scenario
from explorer.datasets import DATASETS
from explorer.plots.drawing import Drawing
from explorer.study.data import data_of
from explorer.study.outcome import DELTA, SIGMA, Score, adaptation_of, fit_of, score_of, unadapted_error


def percent(share: float) -> str:
    return "–" if math.isnan(share) else f"{100 * share:.1f}%"


def _number(value: float) -> str:
    return f"{value:.4f}" if 1e-3 <= abs(value) < 1e4 or value == 0 else f"{value:.2e}"


def frame(scenario: Scenario) -> Drawing:
    score = score_of(scenario)
    return Drawing(texts=_objective(scenario) | _test_error(scenario, score) | _bound(scenario, score))


def _objective(scenario: Scenario) -> dict[str, str]:
    adaptation, fit = adaptation_of(scenario), fit_of(scenario)
    family, method = adaptation.family, adaptation.method
    charge, note = family.describe(adaptation.problem, fit)
    if method is UNADAPTED:
        note = "The base is kept as it is."
    elif not fit.converged:
        note = f"The solver stopped short of the optimum (residual {fit.residual:.1g})."
    charge = method.charge or charge
    if "prior" in method.reads and adaptation.problem.prior_precision:
        charge = f"({charge} − ln π)"
    terms = (
        f"= mean {family.loss_label} + λ × {charge}\n= {_number(fit.loss)} + {fit.strength:g} × {_number(fit.penalty)}"
    )
    return {
        "objective": _number(fit.objective),
        "objective-terms": f"= {method.objective.format(loss=family.loss_label)}" if method.objective else terms,
        "objective-note": note,
    }


def _test_error(scenario: Scenario, score: Score) -> dict[str, str]:
    rows = len(data_of(scenario).test)
    return {
        "test-error": percent(score.test_error),
        "test-error-note": f"{round(score.test_error * rows)} of {rows} test rows.\n"
        f"Unadapted: {percent(unadapted_error(scenario))}.",
    }


def _bound(scenario: Scenario, score: Score) -> dict[str, str]:
    if not (score.m and score.bounds):
        why = score.no_bounds or "With no adaptation rows nothing can be certified."
        return {"bound": "none", "bound-terms": "", "bound-note": why}
    maurer, paper = score.bounds["maurer"], score.bounds["mcallester"]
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
