"""What makes evidence add up."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from decision_lib.core.arrays import Floats
from decision_lib.core.threads import in_threads

Item = TypeVar("Item")
Result = TypeVar("Result")
Key = TypeVar("Key", bound=Hashable)


class Mergeable(Protocol):
    def merge(self, other: Self) -> Self:
        """Take in what another of its kind holds, and return itself."""


Part = TypeVar("Part", bound=Mergeable)


class Accumulator(ABC, Generic[Item, Result]):
    """Sees rows a batch at a time, and gives the same result however they were split, ordered or shared out.

    What it was set up with goes in the attribute `settings`. Every other attribute must be `Mergeable`, or None.
    """

    @abstractmethod
    def add(self, item: Item, /) -> None:
        """Take in one batch."""

    def merge(self, other: Self) -> Self:
        """Take in the batches that another one saw, and return itself. The other is then spent."""
        for name, mine in vars(self).items():
            if name != "settings" and mine is not None:
                mine.merge(getattr(other, name))
        return self

    @abstractmethod
    def result(self) -> Result:
        """Return what all the batches come to."""


Sums = TypeVar("Sums", bound=Accumulator[Any, Any])


def added_up(empty: Callable[[], Sums], batches: Iterable[object]) -> Sums:
    """Sum each batch by itself and merge them in order, so that not even the rounding depends on the threads."""

    def sums_of(batch: object) -> Sums:
        sums = empty()
        sums.add(batch)
        return sums

    total = empty()
    for sums in in_threads(sums_of, batches):
        total.merge(sums)
    return total


class Totals(dict[Key, Floats]):
    """Sums of numbers or of arrays, by key. One that nothing was added to is 0.

    >>> totals = Totals().merge({"rows": 2, "errors": 1}).merge({"rows": 3})
    >>> totals.ratio("errors", "rows"), totals.ratio("errors", "weight")
    (0.2, None)
    """

    def __missing__(self, key: Key) -> Floats:
        return np.zeros(())

    def merge(self, terms: Mapping[Key, ArrayLike]) -> Self:
        for key, term in terms.items():
            self[key] = self[key] + np.asarray(term)
        return self

    def add(self: Totals[str], **terms: ArrayLike) -> None:
        self.merge(terms)

    def ratio(self, key: Key, over: Key) -> float | None:
        return float(self[key] / self[over]) if self[over] else None


class Each(dict[Key, Part]):
    """Parts by key. Merging joins those of the same key, and adopts the rest."""

    def merge(self, other: Mapping[Key, Part]) -> Self:
        for key, theirs in other.items():
            self[key] = self[key].merge(theirs) if key in self else theirs
        return self


class Collected(list[Item]):
    """Items that are kept as they come."""

    def merge(self, other: list[Item]) -> Self:
        self.extend(other)
        return self
