"""The rule on categories that were never seen."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from decision_lib.core.arrays import Ints, Mask
from decision_lib.core.value import Value
from decision_lib.methods.domain.conformal import RATE
from decision_lib.tables.batch import Labels

RARE_LEVELS_TOLERATED = 10  # in a small table a few levels occur once, and the list is still a closed one


class Categories(Value):
    count: int
    keys: tuple[str, ...] | None
    """Null where new levels are routine, as in a column of identifiers: none is then flagged."""


@dataclass(frozen=True)
class _SeenLevels:
    keys: tuple[str, ...]
    rare_levels: int  # those seen in one unit only
    rare_rows: Mask  # by Good and Turing, their share is the chance that the next row brings a new level


def _seen(labels: Labels, unit: Ints) -> _SeenLevels:
    index = {key: code for code, key in enumerate(dict.fromkeys(labels.keys))}
    level = labels.look_up(index, unknown=len(index), empty=len(index))
    owner = np.full(len(index) + 1, -1)
    owner[level] = unit
    rare = owner >= 0
    rare[level[owner[level] != unit]] = False
    rare[-1] = False
    keys = sorted(key for key, first in zip(index, owner.tolist(), strict=False) if first >= 0)
    return _SeenLevels(tuple(keys), int(rare.sum()), rare[level])


def learn_categories(columns: Mapping[str, Labels], unit: Ints) -> tuple[dict[str, Categories], Mask]:
    """Return each feature's levels, and the rows that these would flag by chance.

    Features join the rule from the most settled on, for as long as that chance stays within the rate of a rule.
    The chance is Good and Turing's: the share of rows whose level occurs in one unit only.

    Examples
    --------
    >>> site = Labels(np.array([0, 0, 1, 1, 2]), ("a", "b", "c"))
    >>> levels, by_chance = learn_categories({"site": site}, np.arange(5))
    >>> levels["site"].keys, by_chance.tolist()
    (('a', 'b', 'c'), [False, False, False, False, True])
    """
    seen = {name: _seen(labels, unit) for name, labels in columns.items()}
    checked, rare_levels, by_chance = set(), 0, np.zeros(len(unit), bool)
    for name in sorted(seen, key=lambda name: np.count_nonzero(seen[name].rare_rows)):
        rare_levels += seen[name].rare_levels
        together = by_chance | seen[name].rare_rows
        if together.mean() > RATE and rare_levels > RARE_LEVELS_TOLERATED:
            break
        checked.add(name)
        by_chance = together
    return {
        name: Categories(count=len(levels.keys), keys=levels.keys if name in checked else None)
        for name, levels in seen.items()
    }, by_chance
