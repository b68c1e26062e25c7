"""The interfaces of a forecast."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self, TypeAlias

import numpy as np

from decision_lib.core.arrays import Array, Floats, Ints, Mask, as_array
from decision_lib.formulas.traced import Case, Traced

ByRow: TypeAlias = float | Floats  # one value for all rows, or one for each


class Forecast(ABC):
    @classmethod
    def expect(cls, forecast: Forecast) -> Self:
        """Return a forecast as one of this family. The spec's checks have made sure that it is."""
        if not isinstance(forecast, cls):
            raise TypeError(f"{cls.__name__} was expected, not {type(forecast).__name__}")
        return forecast

    @property
    @abstractmethod
    def point(self) -> Array:
        """One number for each row: the score, the likeliest class, the mean."""

    @property
    def ranking(self) -> Array:
        """The `point`, turned round where a lower one means the event."""
        return self.point

    @property
    def is_distribution(self) -> bool:
        """False for a bare score, which ranks rows and has no probabilities."""
        return True

    @abstractmethod
    def take(self, index: Ints | Mask) -> Self: ...

    @abstractmethod
    def columns(self, classes: Sequence[str]) -> dict[str, Floats]:
        """What the table of decisions shows of the forecast."""

    @classmethod
    @abstractmethod
    def stitch(cls, parts: Sequence[Self], rows: Sequence[Ints]) -> Forecast:
        """Join the forecasts of disjoint sets of rows."""


def scatter(parts: Sequence[Array], rows: Sequence[Ints]) -> Array:
    if isinstance(rows[0], Case):
        return as_array(rows[0].joined(parts))
    place = np.empty(sum(map(len, rows)), np.intp)
    place[np.concatenate(rows)] = np.arange(len(place))
    return np.concatenate([part.T for part in parts], axis=-1).take(place, axis=-1).T


def first_true(holds: Mask) -> Ints:
    """Return `holds.argmax(axis=0)` where some line holds in each column. That would go through the columns singly.

    >>> first_true(np.array([[False, True, False], [True, True, False], [True, False, True]])).tolist()
    [1, 0, 2]
    """
    if isinstance(holds, Traced):
        return as_array(holds.argmax(axis=0))
    last = len(holds) - 1
    from_the_end = np.arange(last, -1, -1, dtype=np.min_scalar_type(last))
    return as_array(last - (holds * from_the_end[:, None]).max(axis=0).astype(np.intp))


class CategoricalForecast(Forecast):
    """The chances of some classes."""

    @property
    @abstractmethod
    def probabilities(self) -> Floats:
        """By row and class."""

    @property
    def likeliest(self) -> Ints:
        return as_array(self.probabilities.argmax(axis=1))


class ContinuousForecast(Forecast):
    """A distribution of a number."""

    has_atoms: ClassVar[bool] = False  # single values with a chance of their own, as counts are

    @property
    @abstractmethod
    def mean(self) -> Floats: ...

    @property
    @abstractmethod
    def spread(self) -> Floats:
        """About one standard deviation."""

    @abstractmethod
    def quantile(self, level: ByRow) -> Floats: ...

    @abstractmethod
    def chance_below(self, value: ByRow, *, inclusive: bool) -> Floats: ...

    @abstractmethod
    def expected_shortfall(self, quantity: ByRow) -> Floats:
        """E[max(y − quantity, 0)]."""

    def coverage(self, level: float) -> Floats:
        """Return the chance that it promises for the outcome not to exceed its quantile at a level."""
        if self.has_atoms:
            return self.chance_below(self.quantile(level), inclusive=True)
        return np.full(len(self.point), level)

    def extrapolated(self, level: ByRow) -> int:
        """Return for how many rows this quantile is not one that the model gave, or between two."""
        return 0

    def columns(self, classes: Sequence[str]) -> dict[str, Floats]:
        return {"mean": self.mean, "spread": self.spread}

    @classmethod
    def stitch(cls, parts: Sequence[Self], rows: Sequence[Ints]) -> Forecast:
        return Patchwork(tuple(parts), tuple(rows))


@dataclass(frozen=True)
class Patchwork(ContinuousForecast):
    """Forecasts of different shapes, each for its own rows."""

    parts: tuple[ContinuousForecast, ...]
    rows: tuple[Ints, ...]

    def _each(self, ask: Callable[[ContinuousForecast, ByRow], Floats], argument: ByRow = 0.0) -> Floats:
        own = [argument[rows] if isinstance(argument, np.ndarray) else argument for rows in self.rows]
        return scatter(list(map(ask, self.parts, own)), self.rows)

    @property
    def point(self) -> Floats:
        return self._each(lambda part, _: part.point)

    @property
    def mean(self) -> Floats:
        return self._each(lambda part, _: part.mean)

    @property
    def spread(self) -> Floats:
        return self._each(lambda part, _: part.spread)

    def quantile(self, level: ByRow) -> Floats:
        return self._each(lambda part, own: part.quantile(own), level)

    def chance_below(self, value: ByRow, *, inclusive: bool) -> Floats:
        return self._each(lambda part, own: part.chance_below(own, inclusive=inclusive), value)

    def expected_shortfall(self, quantity: ByRow) -> Floats:
        return self._each(lambda part, own: part.expected_shortfall(own), quantity)

    def coverage(self, level: float) -> Floats:
        return self._each(lambda part, _: part.coverage(level))

    def take(self, index: Ints | Mask) -> Self:
        owner = scatter([np.full(len(rows), part) for part, rows in enumerate(self.rows)], self.rows)[index]
        place = scatter([np.arange(len(rows)) for rows in self.rows], self.rows)[index]
        rows = tuple(np.flatnonzero(owner == part) for part in range(len(self.parts)))
        return type(self)(tuple(part.take(place[own]) for part, own in zip(self.parts, rows, strict=True)), rows)
