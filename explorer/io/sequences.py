"""From a user's lists of arrays to `Sequences`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Sample
from explorer.core.errors import InputError, listed
from explorer.core.sequences import Sequences
from explorer.io.base import is_empty, numeric_rows


def read_features(sequences: Any, n_features: int | None) -> list[Floats]:
    arrays = []
    for i, sequence in enumerate(_items("sequences", sequences)):
        if is_empty(sequence):
            raise InputError(f"Sequence {i} is empty. Every sequence needs at least one position.")
        arrays.append(numeric_rows(sequence, f"Sequence {i}"))
        n_features = n_features or arrays[0].shape[1]
        if arrays[-1].shape[1] != n_features or not n_features:
            raise InputError(f"Sequence {i} has {arrays[-1].shape[1]} features at each position, not {n_features}.")
    return arrays


def read_labels(labelings: Any, features: list[Floats]) -> list[Any]:
    """All the labels, end to end."""
    given, labels = _items("labelings", labelings), []
    if len(given) != len(features):
        raise InputError(f"There are {len(features)} sequences but {len(given)} labelings.")
    for i, (labeling, rows) in enumerate(zip(given, features, strict=True)):
        own = np.asarray(list(labeling) if isinstance(labeling, str) else labeling, dtype=object)
        if own.shape != (len(rows),):
            raise InputError(f"Sequence {i} has {len(rows)} positions, but its labeling has the shape {own.shape}.")
        labels += own.tolist()
    return labels


def joined(
    features: list[Floats], n_features: int, classes: NDArray[Any], labels: list[Any] | None = None
) -> Sequences:
    lengths, known = [len(rows) for rows in features], {label: at for at, label in enumerate(classes.tolist())}
    y = (
        np.zeros(sum(lengths), dtype=np.intp)
        if labels is None
        else np.array([known.get(it, -1) for it in labels], np.intp)
    )
    if labels is not None and len(unknown := np.flatnonzero(y < 0)):
        owners = np.unique(np.searchsorted(np.cumsum(lengths), unknown, side="right")).tolist()
        raise InputError(
            f"The base does not know the labels {listed(dict.fromkeys(labels[at] for at in unknown))} "
            f"(sequences {listed(owners)}, counting from 0). Its labels are {listed(known)}."
        )
    return Sequences.of_lengths(Sample(np.vstack([np.zeros((0, n_features)), *features]), y), lengths)


def _items(name: str, given: Any) -> list[Any]:
    if isinstance(given, str | dict) or not np.iterable(given):
        raise InputError(f"{name} must be a list with an array for each sequence, not a {type(given).__name__}.")
    return list(given)
