"""The scikit-learn face."""

from explorer.estimators.classifier import AdaptedClassifier, adaptation_path

__all__ = ["AdaptedClassifier", "adaptation_path"]
