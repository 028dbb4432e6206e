"""Errors and bounds along each slider."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.scenario import Scenario
from explorer.families import FAMILIES
from explorer.study.data import data_of, data_settings
from explorer.study.outcome import Outcome, adaptation_of, fit_settings, judge, unadapted_error
from explorer.study.settings import STRENGTH

_MANY_PARAMETERS = 100  # larger models get coarser curves
_EVERY_SIZE_UP_TO = 64


class AbandonedError(Exception):
    """The sweep was no longer wanted."""


@dataclass(frozen=True, eq=False)
class Sweep:
    values: Floats  # of the slider, rising
    outcomes: list[Outcome]
    retrained: Floats  # test errors
    unadapted: float


def sweep(scenario: Scenario, slider: str, wanted: Callable[[], bool] = lambda: True) -> Sweep:
    """`slider` is "strength" or "m". `wanted` is asked between fits, and may abandon the sweep."""
    settings = fit_settings(scenario).replace(**{slider: 0})
    slot = _slot(settings, slider)
    if not slot:
        points = []
        for point in _along_strength(settings) if slider == "strength" else _along_size(settings):
            if not wanted():
                raise AbandonedError
            points.append(point)
        values, outcomes, retrained = zip(*sorted(points, key=lambda point: point[0]), strict=True)
        slot[:] = [Sweep(np.array(values, dtype=float), list(outcomes), np.array(retrained), unadapted_error(scenario))]
    return slot[0]


@lru_cache(maxsize=128)
def _slot(settings: Scenario, slider: str) -> list[Sweep]:
    """A place in the cache, which stays empty if the sweep is abandoned."""
    return []


def _along_strength(scenario: Scenario) -> Iterator[tuple[float, Outcome, float]]:
    adaptation = adaptation_of(scenario)
    stride = 3 if adaptation.base.parameters.size > _MANY_PARAMETERS else 1
    retrained = retrained_error(scenario, scenario["m"])
    for fit in adaptation.path(STRENGTH.stops()[::-stride]):
        yield fit.strength, judge(scenario, adaptation, replace(fit, warm_start=None)), retrained


def _along_size(scenario: Scenario) -> Iterator[tuple[float, Outcome, float]]:
    pool, adaptation, fit = data_of(scenario).pool, adaptation_of(scenario), None
    count = 20 if adaptation.base.parameters.size > _MANY_PARAMETERS else _EVERY_SIZE_UP_TO
    # Errors change fastest at small m, so the sizes are spaced by squares where they cannot all be had.
    sizes = np.arange(len(pool) + 1) if len(pool) <= count else len(pool) * np.linspace(0, 1, count) ** 2
    for m in np.unique(np.round(sizes).astype(int)).tolist():
        adaptation = adaptation.on(pool[:m])
        fit = adaptation.fit(scenario["strength"], fit)
        yield m, judge(scenario, adaptation, replace(fit, warm_start=None)), retrained_error(scenario, m)


def retrained_error(scenario: Scenario, m: int) -> float:
    """The test error of a model trained as the base was, on the first m target rows alone."""
    return _retrained_error(data_settings(scenario, "seed", "family"), m)


@lru_cache(maxsize=4096)
def _retrained_error(scenario: Scenario, m: int) -> float:
    data = data_of(scenario)
    return FAMILIES[scenario["family"]].train(data.pool[:m], len(data.classes)).error(data.test) if m else np.nan
