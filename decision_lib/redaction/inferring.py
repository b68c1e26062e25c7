"""What to withhold from a record that does not say: one of format 1, or one whose minimum was changed afterwards.

Only its figures tell how its sets overlap, so whatever could be a small group is taken for one.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, combinations, islice, permutations

import numpy as np

from decision_lib.core.census import PERIOD, Key
from decision_lib.record.figures import Figures, Group, GroupName
from decision_lib.record.model import Record
from decision_lib.record.withholding import Withholding
from decision_lib.redaction.choosing import named_groups
from decision_lib.redaction.screen import puts_rows_outside
from decision_lib.redaction.singling import TELLING_SHARE
from decision_lib.redaction.suppression import Nest, groups_to_withhold

MOST_SUMS = 70_000  # every set of up to 16 groups; among more, the shortest sums


def inferred_withholding(record: Record) -> Withholding:
    minimum, names = record.report.min_group_rows, named_groups(record)
    rows = {check.key: check.rows for gate in record.gates for check in gate.groups}
    rows |= {group.key: group.rows for group in record.groups}
    known = rows | {group.key: _known(group) for group in record.groups}
    small = [size for size in known.values() if 0 < size < minimum]
    nests = list(_nests(record.groups)) if small or any(size < minimum for size in rows.values()) else []
    hidden = groups_to_withhold(rows, minimum, groups_to_withhold(known, minimum, nests=nests), nests)

    sides = (record.domain.inside, record.domain.outside) if record.domain else ()
    by_action = Counter[str]()
    for cell in record.decision.cells:
        by_action[cell.action] += cell.rows
    overruled, deferred = _overruled(record), record.policies["audited"].reject_rate.count or 0
    few = [size for size in (*by_action.values(), overruled, deferred) if 0 < size < minimum]
    telling = any(group >= TELLING_SHARE * size for size in few for group in small)
    telling |= bool(overruled and small and record.domain and puts_rows_outside(record.domain, hidden))
    banded = record.domain and record.domain.by_distance  # only a census tells what those would give away
    return Withholding(
        min_group_rows=minimum,
        groups=tuple(GroupName(by=name.by, level=name.level) for key, name in names.items() if key in hidden),
        shortages=("outcomes",) if any(0 < known[key] < minimum <= rows[key] for key in rows) else (),
        periods=tuple(_periods(record, minimum)),
        sides=any(0 < size < minimum for side in sides for size in (side.rows, _known(side))),
        actions=tuple(action for action, size in by_action.items() if 0 < size < minimum),
        policies=tuple(_without_the_last_steps(record)) if telling else (),
        parts=(*(("comparisons", "rates") if telling else ()), *(("distances",) if banded else ())),
    )


def _known(figures: Figures) -> int:
    """Subjects are not counted in a record, but the effective number of rows falls towards theirs."""
    return min(figures.cost.n, math.ceil(figures.cost.effective_n or figures.cost.n))


def _overruled(record: Record) -> int:
    domain = record.domain
    return _known(domain.outside) if domain and domain.outside != domain.outside_as_usual else 0


def _without_the_last_steps(record: Record) -> Iterator[str]:
    """Yield the policies that may be the audited one, but for its deferring or its action outside the domain."""
    own, costs = {record.decision.rule, "bayes"}, {step.cost.value for step in record.waterfall[1:]}
    costs |= {figures.cost.value for name, figures in record.policies.items() if name in own}
    for name, figures in record.policies.items():
        if figures.cost.value in costs and figures.difference and figures.difference.value:
            yield name


def _periods(record: Record, minimum: int) -> Iterator[str | None]:
    if (trend := record.trend) is None:
        return

    def keyed(sizes: Mapping[str | None, int]) -> dict[Key, int]:
        return {frozenset({(PERIOD, start)}): size for start, size in sizes.items()}

    rows: dict[str | None, int] = {period.start: period.rows for period in trend.periods}
    known: dict[str | None, int] = {period.start: _known(period) for period in trend.periods}
    rows[None] = trend.undated_rows
    known[None] = record.policies["audited"].cost.n - sum(period.cost.n for period in trend.periods)
    hidden: Collection[Key] = groups_to_withhold(keyed(rows), minimum, groups_to_withhold(keyed(known), minimum))
    yield from (start for key in hidden for _, start in key)


def _nests(groups: Sequence[Group]) -> Iterator[Nest]:
    """Yield each group whose sums are just those of some groups by another column, as a region's are its sites'."""
    by_column = defaultdict(list)
    for group in groups:
        if len(group.by) == 1:
            by_column[group.by].append(group)
    for wholes, parts in permutations(by_column.values(), 2):
        if len(wholes) > len(parts):
            continue
        sums = np.array([*map(_sums, parts)])
        by_rows = defaultdict(list)
        subsets = chain.from_iterable(combinations(range(len(parts)), size) for size in range(1, len(parts)))
        for subset in islice(subsets, MOST_SUMS):
            by_rows[sum(parts[index].rows for index in subset)].append(list(subset))
        for whole in wholes:
            fitting = (own for own in by_rows[whole.rows] if np.allclose(sums[own].sum(axis=0), _sums(whole), 1e-9))
            yield from ((whole.key, [parts[index].key for index in own]) for own in fitting)


def _sums(group: Group) -> list[float]:
    rates = (group.error_rate, group.reject_rate, group.action_rate, group.recall, group.false_positive_rate)
    counts = [count or 0 for rate in rates if rate for count in (rate.count, rate.n)]
    return [group.rows, group.cost.n, group.total_cost or 0, *counts]
