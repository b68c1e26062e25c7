from types import SimpleNamespace

import numpy as np

from decision_lib.methods.domain import learn_domain
from decision_lib.record.domain import DomainSummary
from decision_lib.spec.domain import DomainAction, DomainSettings
from decision_lib.tables.batch import Batch, Labels
from decision_lib.text.words import Words
from decision_lib.verdict.domain import described


def labels(cells):
    levels = tuple(dict.fromkeys(cell for cell in cells if cell is not None))
    code = {level: index for index, level in enumerate(levels)}
    return Labels(np.array([code.get(cell, -1) for cell in cells], np.int32), levels)


def batch(**columns):
    """Arrays are numeric features, and lists categorical ones."""
    return Batch(
        "rows.csv",
        np.arange(len(next(iter(columns.values())))),
        numbers={name: cells.astype(float) for name, cells in columns.items() if isinstance(cells, np.ndarray)},
        labels={name: labels(cells) for name, cells in columns.items() if isinstance(cells, list)},
    )


def matrix(values):
    return batch(**{f"x{j}": column for j, column in enumerate(np.asarray(values, float).T)})


def learn(rows, units=None, ranges=None):
    return learn_domain(
        rows,
        numeric=list(rows.numbers),
        categorical=list(rows.labels),
        ranges=ranges or {},
        units=np.asarray(np.arange(len(rows)) if units is None else units, np.uint64),
        learned_from="training",
    )


def reasons(domain, rows):
    return domain.flags(rows).describe().to_pylist()


def in_record(domain):
    """Return the domain as the record words it, where no audited row lay outside."""
    summary = DomainSummary.model_construct(
        **{name: getattr(domain, name) for name in ("learned_from", "learned_rows", "chance_rate")},
        **dict.fromkeys(("flag_rate", "flags", "inside", "outside", "action", "on_drift")),
        statement=(),
        features=domain.extents(),
        outside_as_usual=SimpleNamespace(rows=0, cost=None),
    )
    policy = SimpleNamespace(domain=domain, domain_action=DomainAction(), on_drift=DomainAction(), domain_prices=())
    return described(summary, SimpleNamespace(domain=DomainSettings()), policy, False, Words({}))
