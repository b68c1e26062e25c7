"""Which version of the model scored each row. A policy decides, and is judged on, those of its own."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from decision_lib.core.labels import label_key
from decision_lib.core.prose import quoted_list
from decision_lib.core.said import tr
from decision_lib.tables import Batch, Table, Wanted
from decision_lib.tables.selection import OneOf


def rows_by_version(table: Table, column: str) -> Counter[str]:
    """Each version has the first of its spellings. Rows without one are under the empty name."""
    spellings: dict[str, str] = {}
    rows = Counter[str]()
    for batch in table.batches(Wanted(labels=(column,))):
        versions = batch.labels[column]
        for code, n in zip(*np.unique(versions.codes, return_counts=True), strict=True):
            rows["" if code < 0 else spellings.setdefault(versions.keys[code], versions.levels[code])] += int(n)
    return rows


def has_version(version: str | None, versions: Iterable[str]) -> bool:
    return version is not None and label_key(version) in map(label_key, versions)


def of_version(table: Table, column: str, version: str, *, or_empty: bool = False) -> Table:
    return table.where(OneOf(column, tr("{column} is {values}", column=column, values=version), (version,), or_empty))


def check_versions(batch: Batch, column: str, known: Sequence[str]) -> None:
    versions = batch.labels[column]
    if batch.finds(other := versions.look_up(dict.fromkeys(map(label_key, known), False), unknown=True, empty=False)):
        found = f'model version "{versions.levels[versions.codes[other][0]]}"'
        owners = "the policy belongs" if len(known) == 1 else "the approved policies belong"
        complaint = f"this row has {found}, and {owners} to {quoted_list(known, 8)}"
        mend = "Audit the new version to get a policy of its own. If it had one, restore the run that was approved."
        raise batch.refusal(other, column, complaint, mend)
