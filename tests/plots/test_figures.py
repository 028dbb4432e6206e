import holoviews as hv
import numpy as np
import pytest

import explorer
from explorer.plots import adapt_page
from explorer.study.settings import from_python
from explorer.study.weight_space import windows


def texts(**settings):
    scenario = from_python(settings).scenario
    return (adapt_page.backdrop(scenario) | adapt_page.frame(scenario, windows(scenario)[0])).texts


@pytest.mark.parametrize("name", explorer.plots.__all__)
@pytest.mark.parametrize("settings", [{}, {"m": 0}, {"data": "digits", "test_points": True}], ids=str)
def test_each_figure_renders_with_a_title_and_labelled_axes(name, settings):
    overlay = getattr(explorer.plots, name)(**settings)
    figure = hv.render(overlay)
    assert isinstance(overlay, hv.Overlay) and figure.title.text and figure.legend[0].items
    assert {figure.xaxis.axis_label, figure.yaxis.axis_label}.isdisjoint({"x", "y", None})


def test_a_figure_of_an_app_shows_the_library_s_errors():
    app = explorer.explore(m=20, penalty="l2")
    curve = explorer.plots.error_by_strength(app).Curve.Test_error
    path = explorer.adaptation_path(app.model.base, *app.adaptation_rows, curve["x"], penalty="l2")
    assert curve["y"] == pytest.approx([100 * (1 - model.score(*app.test_rows)) for model in path])


def test_figures_side_by_side_keep_their_own_ranges():
    layout = hv.render(explorer.plots.data_space() + explorer.plots.weight_space())
    data, weights = (child[0] for child in layout.children)
    assert data.x_range.start > 100 and weights.x_range.end < 10


def test_mistakes_come_from_the_full_model():
    app = explorer.explore(data="penguins", m=30)
    X, y = app.adaptation_rows
    rings = explorer.plots.data_space(app).Points.Mistake.array()
    assert len(rings) and np.allclose(rings, X[app.model.predict(X) != y, :2])


def test_captions_say_what_the_picture_is():
    assert "the base itself" in texts(penalty="l2", strength=100)["weights-caption"]
    assert "no rows" in texts(m=0)["weights-caption"]
    assert "slice of 4 features" in texts(data="penguins")["data-title"]
    assert "projection of 64 features" in texts(data="digits")["data-title"]


def test_the_bound_is_no_guarantee_where_rows_are_dependent():
    assert "Only indicative" in texts()["bound-note"] and "Only indicative" not in texts(data="moons")["bound-note"]
    assert "(vacuous)" in texts(m=1)["bound-terms"]
