"""Weight space: coordinates for a family's models, and functions on a plane in it."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

from explorer.core.arrays import Floats
from explorer.core.model import Model
from explorer.core.penalty import Penalty

M_contra = TypeVar("M_contra", bound=Model, contravariant=True)

Weight = tuple[int, int]  # a row and a column of a position


class NamedWeight(NamedTuple):
    weight: Weight
    label: str
    group: int | None  # unless the user chooses, two weights of one group are shown; None is in no group


@dataclass(frozen=True, eq=False)
class Plane:
    """A grid of values for two coordinates. Functions on it come back with a row per y and a column per x."""

    x_weight: Weight
    y_weight: Weight
    x: Floats
    y: Floats


class Space(Protocol[M_contra]):
    """Of one problem. The plane passes through `model`, whose other coordinates stay as they are."""

    @property
    def centre(self) -> Floats:
        """The position that level curves are drawn about."""

    def position(self, model: M_contra) -> Floats:
        """A matrix of coordinates."""

    def loss(self, model: M_contra, plane: Plane) -> Floats: ...

    def penalty(self, model: M_contra, plane: Plane, penalty: Penalty, active: bool) -> Floats:
        """An `active` penalty is all that λ multiplies, the standard prior included."""
