"""The scikit-learn face."""

from explorer.estimators.classifier import AdaptedClassifier
from explorer.estimators.mixture import MixtureClassifier
from explorer.estimators.path import adaptation_path

__all__ = ["AdaptedClassifier", "MixtureClassifier", "adaptation_path"]
