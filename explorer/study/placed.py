"""Adaptation rows placed by hand, written as `class,feature:value,feature:value` and joined by `~`."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Sample
from explorer.core.dataset import Source
from explorer.core.errors import InputError, listed
from explorer.core.options import Option

VOID = "Void: hand-placed points are not a random sample."
_MOST = 50
_FARTHEST = 1e6


def placed_rows(text: str, source: Source) -> Sample:
    """In the features' own units."""
    X, y = [], []
    for point in filter(None, text.split("~")):
        label, *pairs = point.split(",")
        try:
            values = {name: float(value) for name, _, value in (pair.partition(":") for pair in pairs)}
        except ValueError:
            values = {}
        usable = len(values) == 2 and all(abs(value) <= _FARTHEST for value in values.values())
        if label not in source.classes or values.keys() != source.features.keys() or not usable:
            raise InputError(
                f"placed has the point {point!r}, which does not fit this data. Points need two features, and here "
                f"they are {listed(source.features)}, with a class from {listed(source.classes)}."
            )
        X.append([values[name] for name in source.features])
        y.append(source.classes.index(label))
    if len(y) > _MOST:
        raise InputError(f"placed can hold at most {_MOST} points.")
    return Sample(np.array(X).reshape(len(y), len(source.features)), np.array(y, dtype=np.intp))


@dataclass(frozen=True, kw_only=True)
class Placed(Option):
    source: Source

    def parse(self, value: object) -> str:
        placed_rows(str(value), self.source)
        return str(value).strip("~")
