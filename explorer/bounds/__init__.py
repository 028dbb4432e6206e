"""PAC-Bayes bounds on the Gibbs error, in menu order."""

from explorer.bounds.maurer import MAURER
from explorer.bounds.mcallester import MCALLESTER

BOUNDS = {bound.name: bound for bound in (MAURER, MCALLESTER)}
