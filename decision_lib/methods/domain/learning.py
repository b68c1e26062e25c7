"""Learning the domain from the features of some rows."""

from collections.abc import Mapping, Sequence

import numpy as np

from decision_lib.core.arrays import Hashes, Ints, Mask
from decision_lib.core.rounding import LAST_BITS
from decision_lib.methods.domain.categories import learn_categories
from decision_lib.methods.domain.conformal import in_one_unit_only
from decision_lib.methods.domain.left_out import learn_distances
from decision_lib.methods.domain.model import Domain
from decision_lib.methods.domain.ranges import Limits, beyond, learn_ranges
from decision_lib.methods.domain.splits import UNITS_FOR_DISTANCES, drawn, joined_by_copies, number_units
from decision_lib.tables.batch import Batch


def learn_domain(
    rows: Batch | None,
    *,
    numeric: Sequence[str],
    categorical: Sequence[str],
    ranges: Mapping[str, Limits],
    units: Hashes | None,
    learned_from: str | None,
    dates: Sequence[str] = (),
    distances: bool = True,
) -> Domain:
    """Return the domain of some rows, or of the declared ranges alone where there are none.

    `units` is a hash for each row, equal for the rows of one subject. The chance rate is the share of rows that would
    have been flagged, had their unit been left out of the learning. `dates` are among the `numeric` features.

    Examples
    --------
    >>> def doses(*values): return Batch("doses.csv", np.arange(len(values)), numbers={"dose": np.array(values, float)})
    >>> rows = doses(1, 2, 3)
    >>> domain = learn_domain(rows, numeric=["dose"], categorical=[], ranges={}, units=None, learned_from=None)
    >>> domain.flags(doses(2.5, 9, np.nan)).describe().to_pylist()
    [None, 'learned_range: dose', 'missing_value: dose']
    """
    if rows is None or not len(rows) or not (numeric or categorical):
        return Domain(declared=dict(ranges), tolerance=LAST_BITS)
    rows = rows.with_days(dates)
    unit = number_units(np.arange(len(rows), dtype=np.uint64) if units is None else units)
    learned, beyond_range = learn_ranges({name: rows.numbers[name] for name in numeric}, unit)
    categories, new_level = learn_categories({name: rows.labels[name].rounded() for name in categorical}, unit)
    never_missing, first_gap = _learn_gaps(rows, numeric, categorical, unit)
    by_chance = beyond_range | new_level | first_gap
    domain = Domain(
        learned_from=learned_from,
        learned_rows=len(rows),
        chance_rate=by_chance.mean(),
        chance_units=unit.max() + 1,
        units_for_distances=UNITS_FOR_DISTANCES,
        distances_wanted=distances,
        declared=dict(ranges),
        ranges=learned,
        categories=categories,
        never_missing=never_missing,
        dates=dates,
        tolerance=LAST_BITS,
    )
    return _with_distances(domain, rows, unit, by_chance) if distances else domain


def _learn_gaps(
    rows: Batch, numeric: Sequence[str], categorical: Sequence[str], unit: Ints
) -> tuple[tuple[str, ...], Mask]:
    """Return the features that were never missing, and the rows that were the only ones to miss a feature."""
    empty = {name: np.isnan(rows.numbers[name]) for name in numeric}
    empty |= {name: rows.labels[name].codes < 0 for name in categorical}
    first_gap = np.zeros(len(rows), bool)
    for cells in empty.values():
        first_gap |= in_one_unit_only(cells, unit)
    return tuple(name for name, cells in empty.items() if not cells.any()), first_gap


def _with_distances(domain: Domain, rows: Batch, unit: Ints, by_chance: Mask) -> Domain:
    if not domain.ranges or domain.chance_units < UNITS_FOR_DISTANCES:
        return domain
    measured = drawn(unit, (rows.numbers[name] for name in domain.ranges))
    # A row that the learned ranges refuse is a wild one. Where most are, as in a wide and sparse table, none is.
    wild = np.concatenate([beyond(rows.numbers[name][measured], own.limits)[0] for name, own in domain.ranges.items()])
    if len(tame := np.delete(measured, wild)) > len(measured) / 2:
        measured = tame
    numbers = {name: rows.numbers[name][measured] for name in domain.ranges}
    unit = joined_by_copies(unit[measured], numbers.values())
    if not (learned := learn_distances(numbers, unit)):
        return domain
    distances, far = learned
    return domain.replace(
        distances=distances,
        chance_rate=min(domain.chance_rate + float((far & ~by_chance[measured]).mean()), 1.0),
        chance_units=int(unit.max()) + 1,
    )
