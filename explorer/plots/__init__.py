"""Each figure of the app as a HoloViews object.

Every function takes the app's settings, or an app from `explorer.explore` and any settings to change::

    explorer.plots.data_space(data="moons", strength=0.01, m=30)
    explorer.plots.weight_space(app, penalty="l1")
"""

from typing import TYPE_CHECKING, Any

from explorer.core.errors import InputError

if TYPE_CHECKING:
    import holoviews as hv

__all__ = ["data_space", "error_by_size", "error_by_strength", "methods", "weight_space"]


def data_space(app: Any = None, /, **settings: Any) -> "hv.Overlay":
    """Class regions, the base's and the adapted boundaries, and the points."""
    return _figure("data", app, settings)


def weight_space(app: Any = None, /, **settings: Any) -> "hv.Overlay":
    """The loss, the penalties' level curves and the path over strength, on a slice through the solution."""
    return _figure("weights", app, settings)


def error_by_strength(app: Any = None, /, **settings: Any) -> "hv.Overlay":
    """Errors and bounds against the strength."""
    return _figure("strength", app, settings)


def error_by_size(app: Any = None, /, **settings: Any) -> "hv.Overlay":
    """Errors and bounds against the number of adaptation rows."""
    return _figure("m", app, settings)


def methods(app: Any = None, /, **settings: Any) -> "hv.Overlay":
    """Every method of the family on the same sample, each with its test error."""
    return _figure("compare", app, settings)


def _figure(name: str, app: Any, settings: dict[str, Any]) -> "hv.Overlay":
    # Imported here so that the live page, which needs no HoloViews, does not wait for it.
    from explorer.plots import adapt_page
    from explorer.plots.still import still_figure
    from explorer.study.settings import changed, from_python
    from explorer.study.weight_space import windows

    if app is not None:
        if not hasattr(app, "settings"):
            raise InputError(f"The first argument must be an app from explorer.explore(), not a {type(app).__name__}.")
        others = {key: value for key, value in settings.items() if key not in ("strength", "m")}
        settings = changed(app.settings, others).query | settings
    scenario = from_python(settings).scenario.replace(compare=name == "compare")
    window, _ = windows(scenario)
    drawing = adapt_page.backdrop(scenario) | adapt_page.frame(scenario, window)
    if name not in ("data", "compare"):
        drawing |= adapt_page.curves(scenario, "m" if name == "m" else "strength", window)
    return still_figure(next(chart for chart in adapt_page.CHARTS if chart.name == name), drawing)
