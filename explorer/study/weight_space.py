"""The loss and the penalties on a slice of weight space through the solution."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.fitting import LinearModel, Plane, Weight
from explorer.core.penalty import Penalty
from explorer.core.scenario import Scenario
from explorer.estimators.adaptation import Adaptation
from explorer.families.logistic import divergence_on_plane
from explorer.numerics.contours import Grid
from explorer.penalties import PENALTIES
from explorer.study.data import data_of
from explorer.study.outcome import adaptation_of, outcome_of
from explorer.study.settings import STRENGTH, weight_choices

OVERSCAN = 1.8  # the grid reaches this far beyond the window, which is square while the plot need not be
_NODES = 65
_STILL = 1e-7  # a smaller move is the solver's rounding


@dataclass(frozen=True)
class Window:
    """Which two weights are shown, and how far to each side of the centre."""

    x_weight: Weight
    y_weight: Weight
    radius: float

    def place(self, parameters: Floats) -> Floats:
        return np.array([parameters[self.x_weight], parameters[self.y_weight]])


@dataclass(frozen=True, eq=False)
class WeightSlice:
    centre: Floats
    solution: Floats
    loss_bands: list[Floats]  # nested polygons, inside each of which the loss is below a level
    loss_contour: list[Floats]  # through the solution
    level_curves: dict[str, list[Floats]]  # through the solution, by curve
    moved: int  # parameters that differ from the centre
    moved_here: bool
    parameters: int


def windows(scenario: Scenario) -> tuple[Window, Window]:
    """One for now, close enough to see the curves touch, and one to hold still in while a slider is dragged."""
    centre = adaptation_of(scenario).centre.parameters
    ends = scenario.replace(strength=STRENGTH.low), scenario.replace(m=len(data_of(scenario).pool))
    moves = [outcome_of(setting).fit.model.parameters - centre for setting in (scenario, *ends)]
    x, y = _shown_weights(scenario, moves)
    now, *others = (float(np.hypot(move[x], move[y])) for move in moves)
    wide = 1.2 * max(now, *others)
    wide = _rounded_up(wide) if wide > _STILL else 1.0
    close = wide if now <= _STILL else min(_rounded_up(1.6 * now), wide)
    return Window(x, y, close), Window(x, y, wide)


def _rounded_up(radius: float) -> float:
    """Neighbouring settings then share a window."""
    return float(2 ** (np.ceil(2 * np.log2(radius)) / 2))


def _shown_weights(scenario: Scenario, moves: list[Floats]) -> tuple[Weight, Weight]:
    """The user's choices, or else the weights that have moved most, or else the ones that will."""
    choices = weight_choices(data_of(scenario))
    x, y = (choices[scenario[key]].weight if scenario[key] in choices else None for key in ("x_weight", "y_weight"))
    order = np.lexsort([-np.abs(move[:-1]).round(7).ravel() for move in reversed(moves)])
    ranked = [divmod(int(index), moves[0].shape[1]) for index in order[:3]]
    free = sorted([weight for weight in ranked if weight not in (x, y)][: (x, y).count(None)])
    return x or free.pop(0), y or free.pop(0)


def weight_slice(scenario: Scenario, window: Window) -> WeightSlice:
    adaptation, model = adaptation_of(scenario), outcome_of(scenario).fit.model
    centre, solution = window.place(adaptation.centre.parameters), window.place(model.parameters)
    distance = float(np.hypot(*(solution - centre)))
    plane = _plane(window, centre, solution, distance)
    grid = Grid(plane.x, plane.y)
    at_solution = int(np.searchsorted(plane.y, solution[1])), int(np.searchsorted(plane.x, solution[0]))

    def through_solution(values: Floats) -> list[Floats]:
        # Just above the level, so that a flat minimum gets an outline.
        return grid.lines(values, values[at_solution] + 1e-10 * np.ptp(values))

    bands, contour, curves = [], [], {}
    if len(adaptation.sample):
        loss = adaptation.family.loss_on_plane(model, adaptation.sample, plane)
        bands, contour = grid.bands(loss, loss[at_solution]), through_solution(loss)
    if distance > _STILL:
        for name, penalty in shown_penalties(scenario, adaptation).items():
            curves[name] = through_solution(penalty_on_plane(adaptation, penalty, model, plane))
    moved = np.count_nonzero(np.abs(model.parameters - adaptation.centre.parameters) > 0)
    return WeightSlice(centre, solution, bands, contour, curves, int(moved), distance > _STILL, model.parameters.size)


def shown_penalties(scenario: Scenario, adaptation: Adaptation) -> dict[str, Penalty]:
    """By curve. The active penalty is always shown, and comes last so that it is drawn on top."""
    others = [name for name in scenario["curves"] if name != adaptation.penalty.curve]
    usable = [PENALTIES[name].shaped(scenario) for name in others if not adaptation.family.unavailable(PENALTIES[name])]
    return {penalty.curve: penalty for penalty in (*usable, adaptation.penalty)}


def penalty_on_plane(adaptation: Adaptation, penalty: Penalty, model: LinearModel, plane: Plane) -> Floats:
    """The whole penalty, biases included, with every other parameter at its fitted value."""
    centre = adaptation.centre.parameters
    fixed = penalty.term(model.parameters - centre, penalty.shape)
    fixed[plane.x_weight] = fixed[plane.y_weight] = 0
    sums = [fixed[:-1].sum(), fixed[-1].sum()]
    for weight, values in ((plane.x_weight, plane.x[None, :]), (plane.y_weight, plane.y[:, None])):
        group = int(weight[0] == model.n_features)
        sums[group] = sums[group] + penalty.term(values - centre[weight], penalty.shape)
    total = sums[0] ** penalty.power + adaptation.bias_weight * sums[1] ** penalty.power
    if penalty.adds_divergence and adaptation.source_inputs is not None:
        total = total + divergence_on_plane(adaptation.centre, model, adaptation.source_inputs, plane)
    return total


def _plane(window: Window, centre: Floats, solution: Floats, distance: float) -> Plane:
    """Nodes crowd about the centre and include both points, so corners are sharp and curves pass exactly through."""
    scale = max(distance, window.radius / 30)
    reach = np.arcsinh(OVERSCAN * window.radius / scale)
    steps = scale * np.sinh(reach * np.linspace(-1, 1, _NODES))
    x, y = (np.union1d(centre[axis] + steps, solution[axis]) for axis in (0, 1))
    return Plane(window.x_weight, window.y_weight, x, y)
