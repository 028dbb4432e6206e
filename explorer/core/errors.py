"""The one error that users are meant to see, and the checks that raise it most often."""

import math
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import TypeVar

T = TypeVar("T")


class InputError(ValueError):
    """The input cannot be used. The message says what was wrong and what to do."""


def listed(items: Iterable[object], most: int = 12) -> str:
    """Items for a message, cut short when there are many."""
    shown = [repr(item) for item in items]
    rest = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def look_up(what: str, name: object, known: Mapping[str, T]) -> T:
    if not isinstance(name, str) or name not in known:
        raise InputError(f"Unknown {what} {name!r}. Choose from {listed(known)}.")
    return known[name]


def checked_number(name: str, value: object, *, zero_allowed: bool = False, below: float = math.inf) -> float:
    """`value` as a float, if it is a positive (or zero) number under `below`."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if 0 < number < below or (zero_allowed and number == 0):
            return number
    wanted = "0 or more" if zero_allowed else "above 0"
    limit = "" if below == math.inf else f" and below {below:g}"
    raise InputError(f"{name} must be a finite number, {wanted}{limit}; got {value!r}.")


def checked_count(name: str, value: object, least: int = 0) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least:
        return int(value)
    raise InputError(f"{name} must be a whole number, {least} or more; got {value!r}.")


def checked_numbers(name: str, values: object, *, zero_allowed: bool = False) -> list[float]:
    if isinstance(values, str) or not isinstance(values, Iterable) or getattr(values, "ndim", 1) == 0:
        raise InputError(f"{name} must be a list of numbers; got {values!r}.")
    return [checked_number(f"Each of {name}", value, zero_allowed=zero_allowed) for value in values]
