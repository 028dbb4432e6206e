"""Contours of functions on a rectangular grid."""

import numpy as np
from contourpy import FillType, LineType, SerialContourGenerator, ZInterp

from explorer.core.arrays import Floats

_BANDS = 8


class Grid:
    """Values have a row per y and a column per x."""

    def __init__(self, x: Floats, y: Floats) -> None:
        self._x, self._y = np.meshgrid(x, y)

    def lines(self, values: Floats, level: float) -> list[Floats]:
        return [np.asarray(line) for line in self._generator(values).lines(level)]

    def bands(self, values: Floats, level: float) -> list[Floats]:
        """Nested outlines of where a convex function is below each of several levels, one of which is `level`.

        Levels are evenly spaced in the root of the height above the least value, so a bowl gets even rings.
        """
        least, spacing = values.min(), np.sqrt(np.ptp(values)) / _BANDS
        if spacing < 1e-7:
            return []
        roots = np.sqrt(level - least) % spacing + spacing * np.arange(_BANDS)
        generator = self._generator(values)
        filled = (generator.filled(least - 1, least + root**2 + 1e-10 * spacing**2)[0] for root in roots)
        return [_corners(np.asarray(polygon)) for polygons in filled for polygon in polygons]

    def _generator(self, values: Floats) -> SerialContourGenerator:
        # contourpy's own factory spends five times as long on checks as the contouring takes.
        return SerialContourGenerator(
            self._x, self._y, values, None, corner_mask=False, line_type=LineType.Separate,  # type: ignore[arg-type]
            fill_type=FillType.OuterOffset, quad_as_tri=False, z_interp=ZInterp.Linear,
        )  # fmt: skip


def _corners(polygon: Floats) -> Floats:
    """Without the many points that lie along the grid's edge."""
    keep = np.ones(len(polygon), dtype=bool)
    keep[1:-1] = ~((polygon[:-2] == polygon[1:-1]) & (polygon[1:-1] == polygon[2:])).any(axis=1)
    return polygon[keep]
