"""Kinds of classifier, in menu order."""

from typing import Any

from explorer.core.family import Family
from explorer.families.gaussian import Gaussian
from explorer.families.kernel_svm import KernelSvm
from explorer.families.linear_svm import LinearSvm
from explorer.families.logistic import Logistic
from explorer.families.med import Med
from explorer.families.mixture import Mixture
from explorer.families.mlp import Mlp

_MEMBERS: tuple[Family[Any], ...] = (Logistic(), LinearSvm(), KernelSvm(), Gaussian(), Mixture(), Mlp(), Med())
FAMILIES = {family.name: family for family in _MEMBERS}
