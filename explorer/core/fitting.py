"""The adaptation problem, the methods that read it, and its answer."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from explorer.core.arrays import Floats, Sample
from explorer.core.model import Model
from explorer.core.penalty import Penalty

M = TypeVar("M", bound=Model)
T = TypeVar("T")

GAUSSIAN_PARTS = ("means", "covariances", "priors")


@dataclass(frozen=True)
class Method:
    name: str
    label: str
    about: str
    reads: tuple[str, ...] = ()  # the settings that make a difference to it, by key
    charge: str = ""  # what λ multiplies, if that is not the penalty on the move from the base
    objective: str = ""  # what is minimised, if that is not the mean loss plus λ times a charge

    @property
    def centred(self) -> bool:
        """Whether it minimises the loss plus a penalty about the base."""
        return "strength" in self.reads and not self.charge


UNADAPTED = Method("unadapted", "Unadapted", "Keeps the base as it is.", objective="mean {loss}")


@dataclass(frozen=True, eq=False)
class Problem(Generic[M]):
    """Everything but the strength. The settings are named as `AdaptedClassifier` and the URL name them."""

    base: M
    sample: Sample
    method: str
    penalty: Penalty
    bias_weight: float = 1.0
    prior: str = "flat"
    prior_scale: float = 1.0
    adapt: tuple[str, ...] = GAUSSIAN_PARTS
    hidden_weight: float = 1.0
    steps: int = 100
    source_inputs: Floats | None = None
    seed: int = 0
    _derived: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def divergence_inputs(self) -> Floats:
        return self.sample.X if self.source_inputs is None else self.source_inputs

    @property
    def prior_precision(self) -> float:
        """Of the standard prior π, which adds λ × precision × ½‖weights‖²."""
        return self.prior_scale**-2 if self.prior == "gaussian" else 0.0

    def derived(self, build: Callable[["Problem[M]"], T]) -> T:
        """`build(self)`, worked out once and shared by the fits at every strength."""
        if build not in self._derived:
            self._derived[build] = build(self)
        return self._derived[build]


@dataclass(frozen=True, eq=False)
class Fit(Generic[M]):
    model: M
    strength: float
    loss: float
    penalty: float = 0.0
    residual: float = 0.0  # distance from optimality, in units of the objective
    converged: bool = True
    warm_start: Any = None  # what the family's solver can resume from
    duals: Floats | None = None  # a linear SVM's, as shares of C, with a column for each of its own
    trace: tuple[float, ...] = ()  # the objective at the start and after each step, where a solver keeps it

    @property
    def objective(self) -> float:
        return self.loss + self.strength * self.penalty
