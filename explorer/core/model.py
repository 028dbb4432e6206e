"""What every fitted model can do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from explorer.core.arrays import Floats, Ints, Sample


@dataclass(frozen=True, eq=False)
class Model(ABC):
    """Immutable fitted parameters. `decisions` does the work on rows; the rest is read from what it returns."""

    @property
    @abstractmethod
    def n_features(self) -> int: ...

    @property
    @abstractmethod
    def n_classes(self) -> int: ...

    @abstractmethod
    def decisions(self, X: Floats) -> Floats:
        """The model's raw outputs, a row for each of `X`."""

    def ranked(self, decisions: Floats) -> Floats:
        """A column per class; the highest wins. A single output scores the second class against a first at zero."""
        return np.hstack([np.zeros_like(decisions), decisions]) if decisions.shape[1] == 1 else decisions

    def leads(self, decisions: Floats, y: Ints) -> Floats:
        """How far each row's class `y` is ahead of each class; infinite against itself."""
        scores, rows = self.ranked(decisions), np.arange(len(y))
        leads = scores[rows, y][:, None] - scores
        leads[rows, y] = np.inf
        return leads

    def margins(self, decisions: Floats) -> Floats:
        """A column per class, or one for two classes, that is positive where the class is favoured."""
        return decisions

    def scores(self, X: Floats) -> Floats:
        return self.ranked(self.decisions(X))

    def decision_function(self, X: Floats) -> Floats:
        """Shaped as in scikit-learn."""
        scores = self.scores(X)
        return scores[:, 1] - scores[:, 0] if self.n_classes == 2 else scores

    def predict(self, X: Floats) -> Ints:
        return self.scores(X).argmax(axis=1)

    def error(self, sample: Sample, decisions: Floats | None = None) -> float:
        """The share of mistakes; NaN on no rows. Pass the `decisions` on those rows if they are known."""
        if not len(sample):
            return np.nan
        predicted = self.predict(sample.X) if decisions is None else self.ranked(decisions).argmax(axis=1)
        return np.count_nonzero(predicted != sample.y) / len(sample)

    def __getstate__(self) -> dict[str, Any]:
        """Without cached factors and kernel matrices, which can dwarf the parameters."""
        return {field.name: getattr(self, field.name) for field in fields(self)}
