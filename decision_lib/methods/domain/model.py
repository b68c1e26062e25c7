"""The domain as a policy stores it."""

from collections.abc import Iterator
from functools import reduce
from typing import Literal

import numpy as np
from pydantic import model_validator

from decision_lib.core.arrays import Mask
from decision_lib.core.cached import cached_property
from decision_lib.core.value import Value
from decision_lib.methods.domain.categories import Categories
from decision_lib.methods.domain.distances import DISTANCE_RULES, Distances
from decision_lib.methods.domain.flags import Breaches, Flags
from decision_lib.methods.domain.ranges import LearnedRange, Limits, beyond, eased, out_of_range
from decision_lib.record.domain import FeatureExtent
from decision_lib.tables.batch import Batch

LEARNED_RULES = ("learned_range", "unseen_category", "missing_value", *DISTANCE_RULES)
WhySkipped = Literal["no_rows", "open_ended", "no_numbers", "few_rows", "few_subjects", "constant", "switched_off"]


class Domain(Value):
    learned_from: str | None = None
    learned_rows: int = 0
    chance_rate: float = 0
    """The share of new rows from the same source that would be flagged all the same."""
    chance_units: int = 0
    """How many subjects, or else rows, that share was measured on."""
    units_for_distances: int = 249
    """How many the distances needed when it was learned."""
    distances_wanted: bool = True
    declared: dict[str, Limits] = {}
    ranges: dict[str, LearnedRange] = {}
    categories: dict[str, Categories] = {}
    never_missing: tuple[str, ...] = ()
    distances: Distances | None = None
    dates: tuple[str, ...] = ()
    """The features whose numbers here are days since 1970."""
    tolerance: float = 0
    """The share of a number by which it may miss a limit, or a level. Version 0.1 allowed none."""

    @model_validator(mode="before")
    @classmethod
    def _without_sentences(cls, fields: object) -> object:
        """A stored policy may spell out `skipped_rules`, which the other fields imply."""
        if isinstance(fields, dict):
            return {name: value for name, value in fields.items() if name != "skipped_rules"}
        return fields

    @property
    def open_ended(self) -> list[str]:
        """The categorical features in which new levels are routine."""
        return [name for name, each in self.categories.items() if each.keys is None]

    @property
    def applied(self) -> list[str]:
        """The learned rules that check at least one feature."""
        learned = (self.ranges, self._known, self.never_missing, self.distances, self.distances)
        return [rule for rule, basis in zip(LEARNED_RULES, learned, strict=True) if basis]

    @property
    def skipped(self) -> dict[str, WhySkipped]:
        """The learned rules that leave out some features or all, and why."""
        if not self.learned_rows:
            return dict.fromkeys(LEARNED_RULES, "no_rows")
        skipped: dict[str, WhySkipped] = {"unseen_category": "open_ended"} if self.open_ended else {}
        return skipped if self.distances else skipped | dict.fromkeys(DISTANCE_RULES, self._why_no_distances())

    def _why_no_distances(self) -> WhySkipped:
        if not self.distances_wanted:
            return "switched_off"
        if not self.ranges:
            return "no_numbers"
        if self.chance_units < self.units_for_distances:
            return "few_rows" if self.chance_units == self.learned_rows else "few_subjects"
        return "constant"

    @property
    def holds_rows(self) -> bool:
        """Whether the stored domain includes rows of the data."""
        return self.distances is not None

    def flags(self, rows: Batch) -> Flags:
        return Flags.of(len(rows), self._breaches(rows.with_days(self.dates)))

    def outside_by_one_feature(self, rows: Batch) -> Mask:
        """Return the rows that a rule other than the distances flags."""
        rows = rows.with_days(self.dates)
        ranges = (out_of_range(rows.numbers[name], own) for by in self._accepted.values() for name, own in by.items())
        others = (broken for by_feature in self._novelties(rows).values() for _, broken in by_feature)
        return reduce(np.logical_or, (*ranges, *others), np.zeros(len(rows), bool))

    def _breaches(self, rows: Batch) -> Iterator[Breaches]:
        for rule, ranges in self._accepted.items():
            yield Breaches.worst_of(rule, ((name, *beyond(rows.numbers[name], own)) for name, own in ranges.items()))
        for rule, by_feature in self._novelties(rows).items():
            yield Breaches.worst_of(rule, ((name, np.flatnonzero(broken), 1) for name, broken in by_feature))
        if self.distances:
            yield from self.distances.breaches(rows.numbers, len(rows))

    def _novelties(self, rows: Batch) -> dict[str, Iterator[tuple[str, Mask]]]:
        return {
            "unseen_category": ((name, self._unseen(rows, name)) for name in self._known),
            "missing_value": ((name, self._empty(rows, name)) for name in self.never_missing),
        }

    @cached_property
    def _accepted(self) -> dict[str, dict[str, Limits | None]]:
        return {
            "declared_range": {name: eased(own, self.tolerance, typed=True) for name, own in self.declared.items()},
            "learned_range": {
                name: own.limits and eased(own.limits, self.tolerance) for name, own in self.ranges.items()
            },
        }

    @cached_property
    def _known(self) -> dict[str, dict[str, bool]]:
        return {name: dict.fromkeys(own.keys, False) for name, own in self.categories.items() if own.keys is not None}

    def _unseen(self, rows: Batch, name: str) -> Mask:
        labels = rows.labels[name].rounded() if self.tolerance else rows.labels[name]
        return labels.look_up(self._known[name], unknown=True, empty=False)

    def _empty(self, rows: Batch, name: str) -> Mask:
        return rows.labels[name].empty if name in self.categories else np.isnan(rows.numbers[name])

    def extents(self) -> tuple[FeatureExtent, ...]:
        return tuple(map(self._extent, self.ranges | self.declared | self.categories))

    def _extent(self, name: str) -> FeatureExtent:
        learned = self.ranges.get(name, LearnedRange(seen=None, limits=None))
        low, high = learned.limits or (None, None)
        return FeatureExtent(
            name=name,
            low=low,
            high=high,
            seen=learned.seen,
            declared=self.declared.get(name),
            categories=self.categories[name].count if name in self.categories else None,
            may_be_missing=name not in self.never_missing,
            date=name in self.dates,
        )
