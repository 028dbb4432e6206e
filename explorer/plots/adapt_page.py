"""The Adapt page's drawings, grouped by how often they change."""

from explorer.core.scenario import Scenario
from explorer.plots import comparison, data_chart, error_charts, readouts, weight_chart
from explorer.plots.drawing import Drawing
from explorer.study.sweeps import sweep
from explorer.study.weight_space import Window

CHARTS = (data_chart.CHART, weight_chart.CHART, *error_charts.CHARTS, comparison.CHART)


def backdrop(scenario: Scenario) -> Drawing:
    """What neither slider changes."""
    if scenario["compare"]:
        return comparison.backdrop(scenario)
    return data_chart.backdrop(scenario) | weight_chart.backdrop(scenario) | error_charts.backdrop(scenario)


def frame(scenario: Scenario, window: Window) -> Drawing:
    """What follows a drag: everything that needs one fit."""
    if scenario["compare"]:
        return comparison.frame(scenario) | readouts.frame(scenario)
    plots = data_chart.frame(scenario) | weight_chart.frame(scenario, window) | error_charts.frame(scenario)
    return plots | readouts.frame(scenario)


def curves(scenario: Scenario, slider: str, window: Window) -> Drawing:
    """What needs a fit at every position of one slider."""
    swept = sweep(scenario, slider)
    drawing = error_charts.curves(slider, swept)
    return drawing | weight_chart.path(swept, window) if slider == "strength" else drawing
