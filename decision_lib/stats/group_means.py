"""A finished breakdown: for each cell, its rows and the mean of each measure."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from decision_lib.core.arrays import Ints
from decision_lib.record.figures import Estimate, Undefined
from decision_lib.stats.means import Means
from decision_lib.stats.measure import Measure
from decision_lib.stats.support import NO_INTERVAL

Fields: TypeAlias = dict[str, Any]  # of a part of the record, which checks them

_UNDEFINED = {
    **dict.fromkeys(("error_rate", "shortfall_rate", "service_level"), Undefined.NO_ANSWERED_OUTCOME),
    "action_rate": Undefined.NONE_ANSWERED,
    "false_positive_rate": Undefined.NO_NEGATIVE,
    "false_negative_rate": Undefined.NO_POSITIVE,
    "recall": Undefined.NO_EVENT,
    "precision": Undefined.NONE_TRIED,
}
_BETWEEN = "\x1f"


def under(heading: str, measures: Mapping[str, Measure]) -> dict[str, Measure]:
    """Name measures so that `GroupMeans.under` finds them again."""
    return {heading + _BETWEEN + name: measure for name, measure in measures.items()}


def why_undefined(measure: str) -> Undefined:
    return _UNDEFINED.get(measure, Undefined.NO_OUTCOME)


@dataclass(frozen=True)
class GroupMeans:
    keys: list[str]
    rows: Ints
    means: Mapping[str, Means]

    @property
    def headings(self) -> list[str]:
        return list(dict.fromkeys(name.rpartition(_BETWEEN)[0] for name in self.means))

    def under(self, heading: str) -> GroupMeans:
        start = heading + _BETWEEN
        own = {name.removeprefix(start): means for name, means in self.means.items() if name.startswith(start)}
        return GroupMeans(self.keys, self.rows, own)

    def of(self, keys: Sequence[str]) -> GroupMeans:
        """Return the cells with these keys, empty ones too."""
        if list(keys) == self.keys:
            return self
        place = {key: index for index, key in enumerate(self.keys)}
        chosen = np.array([place.get(key, -1) for key in keys], np.intp)
        means = {name: means.take(chosen).times(chosen >= 0) for name, means in self.means.items()}
        return GroupMeans(list(keys), self.rows[chosen] * (chosen >= 0), means)

    def estimates(self, name: str) -> list[Estimate]:
        return [
            estimate if rows else estimate.replace(reason=Undefined.NO_ROWS)
            for rows, estimate in zip(self.rows, self.means[name].estimates(why_undefined(name)), strict=True)
        ]

    def estimate(self, name: str) -> Estimate | None:
        """Return the estimate of the only cell, if that was measured."""
        return self.estimates(name)[0] if name in self.means else None

    def cells(self) -> list[Fields]:
        """Return each cell's estimates by measure; or plain numbers, where a measure has no interval."""
        columns = {
            name: means.value.tolist() if means.support == NO_INTERVAL else self.estimates(name)
            for name, means in self.means.items()
        }
        return [{name: column[cell] for name, column in columns.items()} for cell in range(len(self.keys))]

    def figures(self, yardstick: Means | None = None) -> list[Fields]:
        """Return each cell's fields of `Figures`. The yardstick is the cost that normalises its own."""
        cost = self.means["cost"]
        total = np.where(cost.sums.w > 0, cost.sums.wx, np.nan)
        relative = np.full(len(total), np.nan)
        if yardstick:
            np.divide(cost.value, yardstick.value, out=relative, where=yardstick.value > 0)
        return [
            cell | {"rows": rows, "total_cost": summed, "normalized_cost": normalized}
            for cell, rows, summed, normalized in zip(
                self.cells(), self.rows.tolist(), total.tolist(), relative.tolist(), strict=True
            )
        ]
