"""The Occam bound for Gaussian class means on a grid, as the shift grows."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from explorer.bounds.occam import MeanGrid, occam_bound
from explorer.core.arrays import Floats
from explorer.core.progress import counted
from explorer.core.scenario import Scenario
from explorer.models.gaussian import GaussianModel
from explorer.study.bounds.options import OCCAM_MODEL, SHIFT
from explorer.study.data import DRAW, base_of, data_of, data_settings
from explorer.study.outcome import fit_of
from explorer.study.settings import with_model

GRID = np.linspace(-5, 5, 41)  # in the source's standard deviations


@dataclass(frozen=True, eq=False)
class Occam:
    grid: MeanGrid
    fit: GaussianModel  # snapped to the grid
    target: GaussianModel  # with the class means of all the target rows
    m: int
    adaptation_error: float
    test_error: float

    def bounds(self, delta: float) -> tuple[float, float]:
        """Under the divergence prior, and under the standard one."""
        lengths = self.grid.length(self.fit), self.grid.standard_length
        divergence, standard = (occam_bound(self.adaptation_error, length, self.m, delta) for length in lengths)
        return divergence, standard

    @property
    def radius(self) -> float:
        """Of the set in which the divergence prior gives the shorter code: t KL < β."""
        return float(np.sqrt(2 * self.grid.beta / self.grid.sharpness))

    def plane(self) -> tuple[Floats, Floats]:
        """The fit and the target in the plane through them and the base, where KL is half a squared distance."""
        fit, target = self.grid.move(self.fit), self.grid.move(self.target)
        reach = np.linalg.norm(target)
        along = fit @ target / reach if reach else 0.0
        return np.array([along, np.sqrt(np.maximum(fit @ fit - along**2, 0))]), np.array([reach, 0])


def occam_of(scenario: Scenario) -> Occam:
    return _occam(data_settings(scenario, *DRAW, "strength", "m", "sharpness"))


def along_shift(scenario: Scenario) -> dict[float, Occam]:
    shifts = SHIFT.stops()[::2]
    return {shift: occam_of(scenario.replace(shift=shift)) for shift in counted("Tracing the shift", shifts)}


@lru_cache(maxsize=256)
def _occam(scenario: Scenario) -> Occam:
    gaussian = with_model(scenario, **OCCAM_MODEL)
    data, grid = data_of(scenario), _grid(base_of(gaussian), scenario["sharpness"])
    everyone, means = data.population, grid.base.means.copy()
    for label in np.unique(everyone.y):
        means[label] = everyone.X[everyone.y == label].mean(axis=0)
    fit, rows = grid.snapped(fit_of(gaussian).model.means), data.rows(scenario["m"])
    return Occam(grid, fit, replace(grid.base, means=means), len(rows), fit.error(rows), fit.error(data.test))


@lru_cache(maxsize=16)
def _grid(base: GaussianModel, sharpness: float) -> MeanGrid:
    return MeanGrid(base, GRID, sharpness)
