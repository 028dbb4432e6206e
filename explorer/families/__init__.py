"""Kinds of classifier, in menu order."""

from explorer.core.fitting import Family
from explorer.families.linear_svm import LinearSvm
from explorer.families.logistic import Logistic

_MEMBERS: tuple[Family, ...] = (Logistic(), LinearSvm())
FAMILIES = {family.name: family for family in _MEMBERS}
