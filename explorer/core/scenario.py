"""Settings that determine a result."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any


class Scenario(Mapping[str, Any]):
    """Checked settings by URL key. Frozen and hashable, so any part of one can key a cache."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = dict(values)
        self._hash: int | None = None

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(frozenset(self._values.items()))
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self._values == (other._values if isinstance(other, Scenario) else other)

    def __repr__(self) -> str:
        return f"Scenario({self._values})"

    def only(self, keys: Iterable[str]) -> "Scenario":
        return Scenario({key: self._values[key] for key in keys})

    def replace(self, **changes: Any) -> "Scenario":
        return Scenario(self._values | changes)
