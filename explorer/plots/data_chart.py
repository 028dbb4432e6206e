"""Data space: regions, boundaries and points."""

import base64
import io
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor

from explorer.core.arrays import Floats, Sample
from explorer.core.scenario import Scenario
from explorer.families import FAMILIES
from explorer.plots import style
from explorer.plots.drawing import Axes, Chart, Columns, Drawing, Key, Layer, PaletteImage
from explorer.study.data import base_of, data_of
from explorer.study.data_space import Screen, screen_of
from explorer.study.outcome import outcome_of

_MOST_TEST_POINTS = 300
_DARKEST_SHADE = 60  # of 255
_DETAILS = (("", "picture"), ("row", "role"), ("label", "label"), ("predicted", "predicted"), ("x", "x"), ("y", "y"))

CHART = Chart(
    name="data",
    title="Data space",
    layers=(
        Layer(name="regions", kind="image"),
        Layer(name="source_points", kind="points", size=5, alpha=0.25, width=0),
        Layer(name="base_boundary", kind="paths", color=style.BASE, dash=style.DASHED, width=2),
        Layer(name="boundary", kind="paths", color=style.INK, width=2.2),
        Layer(name="test_points", kind="points", size=7, hollow=True, width=1.3, hover=_DETAILS),
        Layer(name="test_mistakes", kind="points", color=style.INK, marker="circle", hollow=True, size=12, width=0.8),
        Layer(name="adaptation_points", kind="points", size=10, width=1, hover=_DETAILS),
        Layer(name="mistakes", kind="points", color=style.INK, marker="circle", hollow=True, size=18, width=1.5),
    ),
)


def backdrop(scenario: Scenario) -> Drawing:
    """What neither slider changes."""
    data, screen = data_of(scenario), screen_of(scenario)
    keys = [Key(name, style.class_color(i), style.class_marker(i)) for i, name in enumerate(data.classes)]
    keys += [
        Key("base", style.BASE, dash=style.DASHED, layer="base_boundary"),
        Key("adapted", style.INK, layer="boundary"),
        Key("mistake", style.INK, "circle", hollow=True, layer="mistakes"),
        Key("test points", style.BASE, "square", hollow=True, toggles=("test_points",), on=scenario["test_points"]),
    ]
    x_range, y_range = ((float(screen.low[axis]), float(screen.high[axis])) for axis in (0, 1))
    title = "Data space" if screen.kind == "whole" else f"Data space: a {screen.kind} of {len(data.features)} features"
    return Drawing(
        layers={
            "source_points": _points(data.source, screen, data.classes),
            "base_boundary": _segments(screen.boundaries(base_of(scenario))),
        },
        axes={"data": Axes(x_range, y_range, *screen.labels)},
        legends={"data": keys},
        texts={"data-title": title, "data-caption": _caption(scenario, screen)},
    )


def frame(scenario: Scenario) -> Drawing:
    data, screen, model = data_of(scenario), screen_of(scenario), outcome_of(scenario).fit.model
    best, confidence = screen.regions(model, FAMILIES[scenario["family"]])
    palette = _palette(len(data.classes))
    shades = len(palette) // len(data.classes)
    pixels = PaletteImage((best * shades + (shades - 1) * confidence + 0.5).astype(np.uint8), palette)
    (x, y), (width, height) = screen.low[:, None], (screen.high - screen.low)[:, None]
    layers = {
        "regions": {"image": pixels, "x": x, "y": y, "width": width, "height": height},
        "boundary": _segments(screen.boundaries(model)),
    }
    test = data.test[: _MOST_TEST_POINTS if scenario["test_points"] else 0]
    for role, sample, rings in (
        ("adaptation", data.pool[: scenario["m"]], "mistakes"),
        ("test", test, "test_mistakes"),
    ):
        predicted = model.predict(sample.X)  # by the full model, wherever the point falls in the picture
        points = _points(sample, screen, data.classes)
        layers[f"{role}_points"] = points | {
            "role": np.full(len(sample), role),
            "predicted": np.array(data.classes)[predicted],
            "picture": _pictures(sample),
        }
        layers[rings] = {axis: points[axis][predicted != sample.y] for axis in "xy"}
    return Drawing(layers)


def _caption(scenario: Scenario, screen: Screen) -> str:
    if screen.kind == "whole":
        shade = FAMILIES[scenario["family"]].confidence_label
        caption = (
            f"Lower λ and the solid boundary leaves the dashed base. Shade is {shade}; faint points are the source."
        )
    else:
        caption = "Regions lie on a plane through the target’s mean. Points are projected; mistakes use all features."
    if scenario["test_points"] and len(data_of(scenario).test) > _MOST_TEST_POINTS:
        caption += f" {_MOST_TEST_POINTS} test points shown."
    return caption


def _points(sample: Sample, screen: Screen, classes: tuple[str, ...]) -> Columns:
    x, y = screen.place(sample.X).T
    positions = range(len(classes))
    return {
        "x": x,
        "y": y,
        "label": np.array(classes)[sample.y],
        "color": np.array([style.class_color(i) for i in positions])[sample.y],
        "marker": np.array([style.class_marker(i) for i in positions])[sample.y],
    }


def _segments(ends: Floats) -> Columns:
    return {"xs": list(ends[:, :, 0]), "ys": list(ends[:, :, 1])}


@lru_cache
def _palette(n_classes: int) -> NDArray[np.uint8]:
    """Each class in turn, from clear to its darkest shade."""
    shades = np.linspace(0, _DARKEST_SHADE, 256 // n_classes)
    colors = [ImageColor.getrgb(style.class_color(i)) for i in range(n_classes)]
    return np.array([(*color, shade) for color in colors for shade in shades], dtype=np.uint8)


def _pictures(sample: Sample) -> NDArray[np.str_]:
    if sample.images is None:
        return np.full(len(sample), "")
    return np.array([_picture(image.tobytes(), image.shape[1]) for image in sample.images], dtype=str)


@lru_cache(maxsize=4096)
def _picture(ink: bytes, width: int) -> str:
    """An image tag, for the tooltip. It is the one column shown as HTML, and holds nothing but pixels."""
    levels = np.frombuffer(ink, dtype=np.uint8).reshape(-1, width)
    file = io.BytesIO()
    Image.fromarray((255 - levels * (255 / max(levels.max(), 1))).astype(np.uint8)).save(file, "PNG")
    source = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
    return f'<img alt="the row as an image" width="64" style="image-rendering:pixelated" src="{source}">'
