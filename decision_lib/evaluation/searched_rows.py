"""The test rows that are searched for blind spots, where the validation rows are too old or are the same ones."""

from typing import Self

from decision_lib.core.arrays import Mask
from decision_lib.core.hashing import draw
from decision_lib.fitting.leads import MOST_ROWS
from decision_lib.stats.accumulator import Accumulator
from decision_lib.tables.rows import Rows


def are_searched(rows: Rows, share: float) -> Mask:
    return draw(rows.units, "searched test rows") < share


class SearchedRows(Accumulator[Rows, Rows | None]):
    """Half of the subjects, halved again for as long as their rows are too many."""

    def __init__(self) -> None:
        self.share = 0.5
        self._parts: list[Rows] = []

    def add(self, rows: Rows) -> None:
        self._keep([rows.take(rows.settled & are_searched(rows, self.share))])

    def merge(self, other: Self) -> Self:
        self.share = min(self.share, other.share)
        self._parts = self._thinned(self._parts)
        self._keep(self._thinned(other._parts))
        return self

    def result(self) -> Rows | None:
        return Rows.concatenate(self._parts) if self._parts else None

    def _keep(self, parts: list[Rows]) -> None:
        self._parts += filter(len, parts)
        while sum(map(len, self._parts)) > MOST_ROWS:
            self.share /= 2
            self._parts = self._thinned(self._parts)

    def _thinned(self, parts: list[Rows]) -> list[Rows]:
        return [kept for part in parts if len(kept := part.take(are_searched(part, self.share)))]
