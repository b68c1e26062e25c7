"""How a group's level is shown: as most rows spell it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from decision_lib.core.cached import cached_property
from decision_lib.core.labels import label_key
from decision_lib.record.figures import GroupName
from decision_lib.spec.columns import GroupBy
from decision_lib.stats.group_means import GroupMeans
from decision_lib.tables import Batch
from decision_lib.tables.groups import bin_names, group_labels, level_keys


class Spellings:
    def __init__(self, groups: Iterable[GroupBy] = (), batch: Batch | None = None) -> None:
        self.rows = Counter[tuple[str, str]]()  # by column and spelling
        if batch is not None:
            for group in dict.fromkeys(groups):
                labels = group_labels(group, batch)
                counts = np.bincount(labels.codes + 1, minlength=len(labels.levels) + 1)[1:].tolist()
                self.rows.update({(group.column, lv): n for lv, n in zip(labels.levels, counts, strict=True) if n})

    def merge(self, other: Self) -> Self:
        self.rows.update(other.rows)
        return self

    @cached_property
    def _by_key(self) -> dict[tuple[str, str], list[str]]:
        by_key: dict[tuple[str, str], list[str]] = {}
        for column, level in sorted(self.rows, key=lambda each: (-self.rows[each], each)):
            by_key.setdefault((column, label_key(level)), []).append(level)
        return by_key

    def name(self, grouping: Sequence[GroupBy], key: str) -> GroupName:
        return self.named(grouping, level_keys(key))

    def named(self, grouping: Sequence[GroupBy], keys: Sequence[str]) -> GroupName:
        parts = zip(grouping, keys, strict=True)
        levels = tuple(self._by_key[group.column, part][0] if part else None for group, part in parts)
        return GroupName(by=tuple(group.column for group in grouping), level=levels)

    def arranged(self, grouping: Sequence[GroupBy], table: GroupMeans) -> tuple[list[GroupName], GroupMeans]:
        """Return the groups' names and means in a reader's order: bins and numbers rising, the empty cell last."""

        def rank(group: GroupBy, key: str) -> tuple[int, float, str]:
            if key and group.bins:
                return 0, bin_names(group.bins).index(key), ""
            number = key.removeprefix("-").replace(".", "", 1).isdecimal()
            return (0, float(key), key) if number else (1 if key else 2, 0, key)

        keys = sorted(table.keys, key=lambda key: list(map(rank, grouping, level_keys(key))))
        return [self.name(grouping, key) for key in keys] if grouping else [], table.of(keys)

    def merged_columns(self) -> list[str]:
        """Return the columns in which one level is spelled in several ways."""
        return sorted({column for (column, _), levels in self._by_key.items() if len(levels) > 1})
