"""Bounds on errors and divergences. Those on the Gibbs error are listed here, in menu order."""

from explorer.bounds.catoni import CATONI
from explorer.bounds.maurer import MAURER
from explorer.bounds.mcallester import MCALLESTER

BOUNDS = {bound.name: bound for bound in (MCALLESTER, MAURER, CATONI)}
