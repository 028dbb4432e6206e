"""Errors and bounds against each slider."""

from dataclasses import replace

import numpy as np

from explorer.bounds import BOUNDS
from explorer.core.arrays import Floats
from explorer.core.scenario import Scenario
from explorer.plots import style
from explorer.plots.drawing import Axes, Chart, Columns, Drawing, Key, Layer
from explorer.plots.readouts import percent
from explorer.study.data import data_of
from explorer.study.outcome import Outcome, outcome_of
from explorer.study.settings import SLIDERS, STRENGTH
from explorer.study.sweeps import Sweep

ERROR_RANGE = (-3.0, 116.0)

# In drawing order.
_LINES = {
    "unadapted": Key("unadapted", style.BASE, dash=style.DASHED, width=1.8),
    "retrained": Key("retrained", style.RETRAINED, dash=style.DOTTED, width=2),
    **{name: Key(f"{bound.label} bound", style.BOUND_COLORS.get(name, style.LOSS)) for name, bound in BOUNDS.items()},
    "adaptation": Key("adaptation error", style.ADAPTATION_ERROR),
    "test": Key("test error", style.INK, width=2.6),
}


def _chart(slider: str, title: str, symbol: str) -> Chart:
    details = ((symbol, "x"), *((key.label, f"{name}_text") for name, key in reversed(_LINES.items())))
    lines = (
        Layer(name=f"{slider}_{name}", kind="line", color=key.color, dash=key.dash, width=key.width,
              hover=details if name == "test" else ())
        for name, key in _LINES.items()
    )  # fmt: skip
    marks = (
        Layer(name=f"{slider}_rule", kind="rule", color=style.INK, alpha=0.45, width=1),
        Layer(name=f"{slider}_marks", kind="points", marker="circle", size=6, width=0),
        Layer(name=f"{slider}_mark", kind="points", color=style.INK, marker="circle", size=8, width=0),
    )
    return Chart(name=slider, title=title, layers=(*lines, *marks), log_x=slider == "strength", error_axis=True)


CHARTS = (_chart("strength", "Error against λ", "λ"), _chart("m", "Error against m", "m"))


def backdrop(scenario: Scenario) -> Drawing:
    pool = len(data_of(scenario).pool)
    return Drawing(
        axes={
            "strength": Axes((STRENGTH.low / 1.4, STRENGTH.high * 1.4), ERROR_RANGE, "strength λ", "error (%)"),
            "m": Axes((-0.02 * pool, 1.02 * pool), ERROR_RANGE, "adaptation size m (rows)", "error (%)"),
        },
        legends={slider: legend(slider) for slider in SLIDERS},
        texts={
            "strength-caption": "Far right keeps the base; far left trusts the rows.",
            "m-caption": "Bounds fall as rows arrive; each holds for one m.",
        },
    )


def legend(slider: str) -> list[Key]:
    return [replace(key, layer=f"{slider}_{name}") for name, key in reversed(_LINES.items())]


def frame(scenario: Scenario) -> Drawing:
    """The marks at the present setting."""
    errors = _errors(outcome_of(scenario))
    test = np.array([errors.pop("test")])
    layers: dict[str, Columns] = {}
    for slider in SLIDERS:
        at = np.array([float(scenario[slider])])
        layers[f"{slider}_rule"] = {"x": at}
        layers[f"{slider}_mark"] = {"x": at, "y": _height(test)}
        layers[f"{slider}_marks"] = {
            "x": at.repeat(len(errors)),
            "y": _height(np.array(list(errors.values()))),
            "color": np.array([_LINES[name].color for name in errors]),
        }
    return Drawing(layers)


def curves(slider: str, sweep: Sweep) -> Drawing:
    rows = [_errors(outcome) for outcome in sweep.outcomes]
    errors = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    errors |= {"retrained": sweep.retrained, "unadapted": np.full(len(rows), sweep.unadapted)}
    layers = {f"{slider}_{name}": {"x": sweep.values, "y": _height(values)} for name, values in errors.items()}
    layers[f"{slider}_test"] |= {
        f"{name}_text": np.array([percent(value) for value in values]) for name, values in errors.items()
    }
    return Drawing(layers)


def _errors(outcome: Outcome) -> dict[str, float]:
    bounds = {name: bound.value if outcome.m else np.nan for name, bound in outcome.bounds.items()}
    return {**bounds, "adaptation": outcome.adaptation_error, "test": outcome.test_error}


def _height(errors: Floats) -> Floats:
    """Percentages. Those past 100 are squeezed into the band marked vacuous, so they stay in sight."""
    return np.where(errors > 1, 114 - 14 / np.maximum(errors, 1), 100 * errors)
