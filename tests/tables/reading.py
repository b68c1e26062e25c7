"""Read a source into plain lists, with None for an empty cell."""

import numpy as np

from decision_lib.spec.data import Source
from decision_lib.tables import Batch, Wanted, open_source

PUMPS = Wanted(numbers=("p",), labels=("site", "failed"), identifiers=("id",))
CLEAN = "id,site,p,failed\n007,Zürich,0.25,yes\n8,NA,0.5,no\n9,None,0.07,\n"
EXPECTED = {
    "p": [0.25, 0.5, 0.07],
    "site": ["zürich", "na", "none"],
    "failed": ["yes", "no", None],
    "id": ["007", "8", "9"],
}


def table_at(path, *, time_column=None, as_of=None, **settings):
    return open_source(Source(path=str(path), **settings), role="test", time_column=time_column, as_of=as_of)


def columns_of(table, wanted=PUMPS):
    batches = list(table.batches(wanted))
    if not batches:
        raise table.no_rows()
    return as_lists(Batch.concatenate(batches))


def as_lists(batch):
    """Labels are given by their keys, which all spellings share."""
    return {
        **{name: [None if np.isnan(x) else x for x in column.tolist()] for name, column in batch.numbers.items()},
        **{name: [(*column.keys, None)[code] for code in column.codes] for name, column in batch.labels.items()},
        **{name: column.to_pylist() for name, column in batch.identifiers.items()},
        **{name: column.tolist() for name, column in batch.times.items()},
    }


def read(path, wanted=PUMPS, **settings):
    return columns_of(table_at(path, **settings), wanted)


def written(folder, content, name="scores.csv"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path
