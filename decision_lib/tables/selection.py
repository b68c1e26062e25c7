"""A `where`, and a source's `window`: which rows pass, and which parts of a file cannot hold any."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from decision_lib.core.arrays import Array, Floats, Mask
from decision_lib.core.cached import cached_property
from decision_lib.core.errors import InputError
from decision_lib.core.labels import label_key, tidy
from decision_lib.core.prose import one_of, quoted
from decision_lib.core.rounding import rounded_label, widened
from decision_lib.core.said import tr
from decision_lib.spec.data import Bounds, Source
from decision_lib.tables.batch import Batch, Labels, Wanted
from decision_lib.tables.cells import as_text, is_number, is_text, is_time
from decision_lib.tables.grid import Chunk
from decision_lib.tables.numbers import as_floats
from decision_lib.tables.reading import Reading
from decision_lib.tables.window import Span, in_utc, span_of

_TICK = timedelta(microseconds=1)


@dataclass(frozen=True)
class OneOf:
    column: str
    words: str
    values: tuple[str, ...]
    or_empty: bool = False

    @staticmethod
    def key_of(value: str) -> str:
        return label_key(rounded_label(tidy(value)))

    @staticmethod
    def labels(reading: Reading, chunk: Chunk, column: int) -> Labels:
        return reading.labels(chunk, column, most=math.inf).rounded()

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(map(self.key_of, self.values))

    def passes(self, reading: Reading, chunk: Chunk, column: int) -> Mask:
        return self._among(self.labels(reading, chunk, column))

    @property
    def wanted(self) -> Wanted:
        return Wanted(labels=(self.column,))

    def holds(self, batch: Batch) -> Mask:
        return self._among(batch.labels[self.column].rounded())

    def _among(self, labels: Labels) -> Mask:
        return labels.look_up(dict.fromkeys(self.keys, True), unknown=False, empty=self.or_empty)

    def may_pass(self, extremes: pa.Array) -> bool:
        if self.or_empty:
            return True
        if pa.types.is_integer(extremes.type):
            low, high = extremes.to_pylist()
            return any(low <= int(key) <= high for key in self.keys if key.removeprefix("-").isdecimal())
        if not is_text(extremes.type):
            return True
        low, high = as_text(extremes).to_pylist()  # the order of text says nothing of its keys
        return low != high or "," in low or self.key_of(low) in self.keys


@dataclass(frozen=True)
class NumberRange:
    column: str
    words: str
    low: float
    high: float

    def passes(self, reading: Reading, chunk: Chunk, column: int) -> Mask:
        return self._within(reading.numbers(chunk, column))

    @property
    def wanted(self) -> Wanted:
        return Wanted(numbers=(self.column,))

    def holds(self, batch: Batch) -> Mask:
        return self._within(batch.numbers[self.column])

    def _within(self, numbers: Floats) -> Mask:
        return (self.low <= numbers) & (numbers <= self.high)

    def may_pass(self, extremes: pa.Array) -> bool:
        if not is_number(extremes.type):
            return True
        least, greatest = as_floats(extremes)
        return not (greatest < self.low or self.high < least)


@dataclass(frozen=True)
class TimeRange:
    column: str
    words: str
    first: datetime
    last: datetime

    def passes(self, reading: Reading, chunk: Chunk, column: int) -> Mask:
        return self._within(reading.times(chunk, column))

    @property
    def wanted(self) -> Wanted:
        return Wanted(times=(self.column,))

    def holds(self, batch: Batch) -> Mask:
        return self._within(batch.times[self.column])

    def _within(self, times: Array) -> Mask:
        return (np.datetime64(self.first) <= times) & (times <= np.datetime64(self.last))

    def may_pass(self, extremes: pa.Array) -> bool:
        if not is_time(extremes.type):
            return True
        least, greatest = extremes.to_numpy(zero_copy_only=False).astype("datetime64[us]")
        return not (greatest < np.datetime64(self.first) or np.datetime64(self.last) < least)


Condition: TypeAlias = OneOf | NumberRange | TimeRange


@dataclass(frozen=True)
class Selection:
    where: tuple[Condition, ...] = ()
    time_column: str | None = None
    span: Span | None = None

    @staticmethod
    def of(source: Source, role: str, time_column: str | None, as_of: datetime | None) -> "Selection":
        # Labels first: they refuse nothing, and rows that they leave out need not hold a number or a date.
        where = tuple(sorted(conditions_of(source.where), key=lambda condition: not isinstance(condition, OneOf)))
        if source.window is None:
            return Selection(where)
        if time_column is None:
            raise InputError(f"The {role} source has a `window`, which needs each row's time. Set `columns.time`.")
        return Selection(where, time_column, span_of(source.window, as_of or datetime.now(UTC)))

    @property
    def conditions(self) -> tuple[Condition, ...]:
        if self.span is None or self.time_column is None:
            return self.where
        words = tr("{column} {span}", column=self.time_column, span=self.span.words)
        return *self.where, TimeRange(self.time_column, words, self.span.start, self.span.end - _TICK)

    def __str__(self) -> str:
        return "; ".join(condition.words for condition in self.conditions)


def conditions_of(where: Mapping[str, Bounds | tuple[str, ...]]) -> list[Condition]:
    return [_condition(column, rule) for column, rule in where.items()]


def _condition(column: str, rule: Bounds | tuple[str, ...]) -> Condition:
    if not isinstance(rule, Bounds):
        return OneOf(column, tr("{column} is {values}", column=column, values=one_of(rule) or tr("nothing")), rule)
    if rule.min is None and rule.max is None:
        raise InputError(f"`where` has no bound for {quoted(column)}. Give `min`, `max` or both.")
    words = _bounded(column, rule)
    with suppress(ValueError):
        return NumberRange(column, words, *widened(float(rule.min or "-inf"), float(rule.max or "inf")))
    try:
        return TimeRange(
            column, words, _moment(rule.min or "0001-01-01", time.min), _moment(rule.max or "9999-12-31", time.max)
        )
    except (ValueError, OverflowError):
        raise InputError(
            f"`where` says that {words}, but bounds are either numbers or dates.\n"
            "Write a number as 1234.5, and a date as 2025-03-31 or 2025-03-31T12:00."
        ) from None


def _bounded(column: str, rule: Bounds) -> str:
    if rule.min is None:
        return tr("{column} is at most {max}", column=column, max=rule.max)
    if rule.max is None:
        return tr("{column} is at least {min}", column=column, min=rule.min)
    return tr("{column} is at least {min} and at most {max}", column=column, min=rule.min, max=rule.max)


def _moment(text: str, time_of_day: time) -> datetime:
    """A bound without a time of day includes that whole day."""
    try:
        return datetime.combine(date.fromisoformat(text), time_of_day)
    except ValueError:
        return in_utc(datetime.fromisoformat(text))
