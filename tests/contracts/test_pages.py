"""Every data set, family and penalty can be drawn, at the corners of every control."""

from itertools import product

import numpy as np
import pytest

from explorer.core.options import Number
from explorer.datasets import DATASETS
from explorer.families import FAMILIES
from explorer.penalties import PENALTIES
from explorer.plots import adapt_page
from explorer.study.outcome import fit_of
from explorer.study.settings import changed, from_python
from explorer.study.weight_space import windows
from explorer.ui.wire import pack

COMBINATIONS = [(f, p) for f, p in product(FAMILIES, PENALTIES) if not FAMILIES[f].unavailable(PENALTIES[p])]


def check(settings):
    scenario = settings.scenario
    at_rest, dragging = windows(scenario)
    drawing = adapt_page.backdrop(scenario) | adapt_page.frame(scenario, at_rest)
    assert fit_of(scenario).converged, settings.query
    assert 0 < at_rest.radius <= dragging.radius < 1e5, settings.query
    for axes in drawing.axes.values():
        assert np.isfinite([axes.x_range, axes.y_range]).all() and axes.x_range[0] < axes.x_range[1]
    for name in ("boundary", "level_curves", "loss_contour", "loss_bands"):
        assert all(np.isfinite(line).all() for line in drawing.layers[name]["xs"]), settings.query
    assert pack({"drawing": drawing})
    assert not any(word in text.split() for text in drawing.texts.values() for word in ("nan", "nan%", "inf"))
    if "touches" in drawing.texts["weights-caption"]:
        assert max(drawing.layers["level_curves"]["width"]) > 3 and drawing.layers["loss_contour"]["xs"], settings.query


@pytest.mark.parametrize("data", DATASETS)
@pytest.mark.parametrize(("family", "penalty"), COMBINATIONS)
def test_corners_of_both_sliders(data, family, penalty):
    query = from_python({"data": data, "family": family, "penalty": penalty, "test_points": True}).query
    for strength, m in product((1e-4, 100), (0, 1, 10_000)):
        check(changed(query, {"strength": strength, "m": m}))


@pytest.mark.parametrize("data", ["vowels", "deterding", "penguins", "heart", "blobs", "spirals", "wide"])
@pytest.mark.parametrize("family", FAMILIES)
def test_corners_of_every_other_control(data, family):
    start = changed({"data": data, "penalty": "kl_norm", "strength": 0.01}, {"family": family})
    for key, option in start.options.items():
        if isinstance(option, Number):
            values = [option.low, option.high]
        elif key in ("classes", "features"):
            values = [list(option.choices)[-2:], list(option.choices)]
        elif key in ("method", "kernel", "covariance", "activation", "prior", "shade"):
            values = [value for value in option.choices if value not in option.unavailable]
        elif key == "adapt":
            values = list(option.choices)
        elif key in ("source", "x_axis", "x_weight", "y_weight"):
            values = list(option.choices)[-3:]
        else:
            continue
        for value in values:
            check(changed(start.query, {key: value}))


@pytest.mark.parametrize("data", ["vowels", "heart", "spirals"])
@pytest.mark.parametrize("family", FAMILIES)
def test_corners_of_every_method(data, family):
    for method, strength, m in product(FAMILIES[family].methods, (1e-4, 100), (0, 1, 10_000)):
        check(changed({"data": data, "family": family, "method": method.name}, {"strength": strength, "m": m}))
