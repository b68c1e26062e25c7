"""Whether some other division of the rows, by action or by bin, has a part that is nearly a small group."""

from collections.abc import Collection

import numpy as np

from decision_lib.core.arrays import Ints, Mask
from decision_lib.core.census import Census, Key, Sparse, Split

TELLING_SHARE = 1 / 3  # of a part's rows
TELLING_SHARE_OF_A_BIN = 0.51  # a chart's ends have thin bins in any audit


class SmallGroups:
    def __init__(self, census: Census, minimum: int, hidden: Collection[Key]) -> None:
        people, is_hidden = census.people(census.members), np.array([key in hidden for key in census.keys], bool)
        self._census, self._minimum = census, minimum
        self._small = census.members[np.flatnonzero((people > 0) & (people < minimum))]
        self._shown = census.members[np.flatnonzero(~is_hidden)]
        self._in_hidden = is_hidden @ census.members > 0

    def singled_out_by(self, split: Split, parts: Sparse) -> bool:
        """`parts` counts the rows by cell, then part."""
        if not self._small.shape[0]:
            return False
        sizes = self._small @ self._census.rows
        if split[0] == "overruled":  # every group shown has its own figures for these rows
            return bool(np.any(self._conspicuous(parts, self._in_hidden, TELLING_SHARE) > sizes / 2))
        if split[0] == "chart":
            return bool(
                np.any(self._conspicuous(parts, self._not_subtracted(parts), TELLING_SHARE_OF_A_BIN) > sizes / 2)
            )
        return bool(np.any(self._conspicuous(parts, self._not_subtracted(parts), TELLING_SHARE)))

    def _not_subtracted(self, parts: Sparse) -> Mask:
        """A group that is shown, and lies wholly in one part, can be taken from it. Return the cells that remain."""
        in_one_part = ((self._shown @ parts) != 0).sum(axis=1) == 1
        return np.asarray(in_one_part @ self._shown == 0)

    def _conspicuous(self, parts: Sparse, cells: Mask, share: float) -> Ints:
        """Return how many of each small group's rows lie in parts of too few people, of which it is such a share."""
        left = parts.multiply(cells[:, None]).tocoo()
        most_people = np.minimum(left.data, self._census.people_by_cell[left.row])
        thin = np.bincount(left.col, most_people, left.shape[1]) < self._minimum
        own = (self._small @ left).tocoo()
        stands_out = thin[own.col] & (own.data >= share * left.sum(axis=0)[own.col])
        return np.bincount(own.row, own.data * stands_out, own.shape[0])
