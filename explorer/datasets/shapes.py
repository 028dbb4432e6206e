"""The toy shapes."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Ints
from explorer.datasets.toy import Toy


def _polar(radius: Floats | float, angle: NDArray[np.floating]) -> Floats:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _gaussians(y: Ints, rng: Generator) -> Floats:
    return _polar(-1.5, np.pi * y)


def _blobs(y: Ints, rng: Generator) -> Floats:
    return _polar(2.0, np.pi / 2 * y)


def _moons(y: Ints, rng: Generator) -> Floats:
    return (1 - 2 * y)[:, None] * (_polar(2.0, rng.uniform(0, np.pi, len(y))) - [1.0, 0.5])


def _circles(y: Ints, rng: Generator) -> Floats:
    return _polar(1.0 + 1.4 * y, rng.uniform(0, 2 * np.pi, len(y)))


def _xor(y: Ints, rng: Generator) -> Floats:
    return _polar(2.0, np.pi * (0.25 + y / 2 + rng.integers(2, size=len(y))))


def _spirals(y: Ints, rng: Generator) -> Floats:
    along = np.sqrt(rng.uniform(0.02, 1, len(y)))
    return _polar(3 * along, np.pi * (2.5 * along + y))


def _wide(y: Ints, rng: Generator) -> Floats:
    centre = np.zeros(40)
    centre[:4] = 1.5, 0.3, 0.5, -0.5
    return (2 * y - 1)[:, None] * centre


_CURVED = "No straight line separates these. Try a kernel, a mixture or a network."

TOYS = (
    Toy(name="gaussians", label="Two Gaussians", shape=_gaussians, noise=0.9, rotation=60.0,
        about="Two round clouds. The best boundary is a straight line."),
    Toy(name="blobs", label="Four blobs", shape=_blobs, n_classes=4, noise=0.7,
        about="Four round clouds, a class each."),
    Toy(name="moons", label="Moons", shape=_moons, noise=0.3, rotation=60.0,
        about="Two interlocking arcs. A straight line gets most of them."),
    Toy(name="circles", label="Circles", shape=_circles, noise=0.25, about=_CURVED),
    Toy(name="xor", label="XOR", shape=_xor, noise=0.6, about=_CURVED),
    Toy(name="spirals", label="Spirals", shape=_spirals, noise=0.15, about=_CURVED),
    Toy(name="wide", label="Wide, few informative", shape=_wide, noise=1.0, rotation=90.0, shift_x=0.0,
        about="Of 40 features, x1 to x4 matter, and the shift touches only x1 and x2. Try ℓ1."),
)  # fmt: skip
