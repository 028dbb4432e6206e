"""The scikit-learn face."""

from explorer.estimators.classifier import AdaptedClassifier, adaptation_path
from explorer.estimators.mixture import MixtureClassifier

__all__ = ["AdaptedClassifier", "MixtureClassifier", "adaptation_path"]
