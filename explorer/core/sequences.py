"""Labelled sequences of any lengths, laid end to end."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from explorer.core.arrays import Floats, Ints, Sample


@dataclass(frozen=True, eq=False)
class Sequences:
    """Sequence i is the rows from `starts[i]` up to `starts[i + 1]`."""

    rows: Sample
    starts: Ints

    @classmethod
    def of_lengths(cls, rows: Sample, lengths: Sequence[int] | Ints) -> Self:
        return cls(rows, np.append(0, np.cumsum(lengths)).astype(np.intp))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, which: slice | Ints) -> Self:
        lengths = self.lengths[which]
        offsets = np.repeat(self.starts[:-1][which] - np.cumsum(lengths) + lengths, lengths)
        return self.of_lengths(self.rows[offsets + np.arange(lengths.sum())], lengths)

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        """A value per row, as a list with an array per sequence."""
        return np.split(values, self.starts[1:-1]) if len(self) else []

    def design(self, intercept: bool = True) -> Floats:
        return np.column_stack([self.rows.X, np.full(len(self.rows), float(intercept))])
