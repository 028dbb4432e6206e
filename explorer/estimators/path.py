"""`adaptation_path`."""

from collections.abc import Iterable
from copy import copy
from typing import Any

from explorer.core.errors import InputError, checked_numbers, listed
from explorer.estimators.classifier import AdaptedClassifier


def adaptation_path(base: Any, X: Any, y: Any, strengths: Iterable[float], **options: Any) -> list[AdaptedClassifier]:
    """A fitted `AdaptedClassifier` for each strength, in the order given. Convex fits resume from their neighbours.

    `options` are the other parameters of `AdaptedClassifier`.
    """
    template = AdaptedClassifier(base)
    if unknown := sorted(set(options) - (set(template.get_params(deep=False)) - {"strength"})):
        raise InputError(f"adaptation_path has no option {listed(unknown)}.")
    wanted = checked_numbers("strengths", strengths, zero_allowed=True)
    prepared, adaptation = template.set_params(**options)._prepare(X, y)
    fits = {fit.strength: fit for fit in adaptation.path(sorted(set(wanted), reverse=True))}
    models = [copy(template)._adopt(prepared, adaptation, fits[strength]) for strength in wanted]
    for model in models:
        model.strength = model.strength_
    return models
