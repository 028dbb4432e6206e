"""Weight space: the loss, the penalties' level curves, and the path over strength."""

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.scenario import Scenario
from explorer.families import FAMILIES
from explorer.penalties import PENALTIES
from explorer.plots import style
from explorer.plots.drawing import Axes, Chart, Columns, Drawing, Key, Layer
from explorer.study.data import data_of
from explorer.study.settings import CURVES, weight_choices
from explorer.study.sweeps import Sweep
from explorer.study.weight_space import WeightSlice, Window, weight_slice

_ACTIVE_WIDTH, _OTHER_WIDTH = 3.5, 1.3

CHART = Chart(
    name="weights",
    title="Weight space",
    square=True,
    layers=(
        Layer(name="loss_bands", kind="areas", color=style.LOSS, alpha=0.055),
        Layer(name="loss_contour", kind="paths", color=style.LOSS, width=2.5),
        Layer(name="level_curves", kind="paths", width=None),
        Layer(name="path", kind="line", color=style.INK, dash=style.DOTTED),
        Layer(name="centre", kind="points", color=style.BASE, marker="square", size=9),
        Layer(name="solution", kind="points", color=style.INK, marker="circle", size=10),
    ),
)


def backdrop(scenario: Scenario) -> Drawing:
    active, family = PENALTIES[scenario["penalty"]].curve, FAMILIES[scenario["family"]]
    keys = []
    for name, label in CURVES.items():
        unavailable = family.unavailable(PENALTIES[name])
        keys.append(
            Key(
                label.removesuffix(" divergence"),
                style.curve_color(name),
                width=_ACTIVE_WIDTH if name == active else _OTHER_WIDTH,
                toggles=("curves", name),
                on=name == active or (name in scenario["curves"] and not unavailable),
                disabled="The active penalty is always drawn." if name == active else unavailable,
            )
        )
    keys += [
        Key("loss", style.LOSS, width=2.5, layer="loss_contour"),
        Key(_centre_name(scenario), style.BASE, "square", layer="centre"),
        Key("solution", style.INK, "circle", layer="solution"),
        Key("λ path (projected)", style.INK, dash=style.DOTTED, width=1.5, layer="path"),
    ]
    count = len(weight_choices(data_of(scenario)))
    return Drawing(legends={"weights": keys}, texts={"weights-title": f"Weight space: a slice of {count} parameters"})


def frame(scenario: Scenario, window: Window) -> Drawing:
    view = weight_slice(scenario, window)
    names = [name for name, lines in view.level_curves.items() for _ in lines]
    active = PENALTIES[scenario["penalty"]].curve
    curves = _paths([line for lines in view.level_curves.values() for line in lines]) | {
        "label": np.array([CURVES[name] for name in names], dtype=str),
        "color": np.array([style.curve_color(name) for name in names], dtype=str),
        "width": np.array([_ACTIVE_WIDTH if name == active else _OTHER_WIDTH for name in names]),
    }
    labels = {named.weight: named.label for named in weight_choices(data_of(scenario)).values()}
    x_range, y_range = ((float(at - window.radius), float(at + window.radius)) for at in view.centre)
    return Drawing(
        layers={
            "loss_bands": _paths(view.loss_bands),
            "loss_contour": _paths(view.loss_contour),
            "level_curves": curves,
            "centre": {"x": view.centre[:1], "y": view.centre[1:]},
            "solution": {"x": view.solution[:1], "y": view.solution[1:]},
        },
        axes={"weights": Axes(x_range, y_range, labels[window.x_weight], labels[window.y_weight])},
        texts={"weights-caption": _caption(scenario, view)},
    )


def path(sweep: Sweep, window: Window) -> Drawing:
    x, y = np.array([window.place(outcome.fit.model.parameters) for outcome in sweep.outcomes]).T
    return Drawing({"path": {"x": x, "y": y}})


def _centre_name(scenario: Scenario) -> str:
    return "zero" if scenario["method"] == "retrained" else "base"


def _caption(scenario: Scenario, view: WeightSlice) -> str:
    if not view.moved:
        if scenario["method"] == "unadapted":
            why = "the unadapted method keeps it"
        else:
            why = "no move saves as much loss as it costs" if scenario["m"] else "there are no rows to adapt to"
        centre = "zero" if scenario["method"] == "retrained" else "the base itself"
        return f"The solution is {centre}: {why}. The level curves have shrunk to a point."
    if not view.moved_here:
        return "These two weights have not moved, though others have, so the level curves are a point in this slice."
    caption = "At the solution the bold curve touches the loss contour. Other weights stay as fitted"
    return f"{caption} ({view.moved} moved in all)." if view.moved < view.parameters else f"{caption}."


def _paths(lines: list[Floats]) -> Columns:
    return {"xs": [line[:, 0] for line in lines], "ys": [line[:, 1] for line in lines]}
