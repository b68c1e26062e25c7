"""What the audited policy did with each test row, kept so that two audits can be paired row by row."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from decision_lib.core.arrays import Array, Hashes, Ints
from decision_lib.core.hashing import hash_identifiers, hash_text, mix
from decision_lib.evaluation.batch import BatchEvaluation, Topic
from decision_lib.methods.problems import Problem
from decision_lib.policy.choices import Choices, Lottery, Status
from decision_lib.policy.ledger import Ledger
from decision_lib.policy.outcomes import KnownOutcomes
from decision_lib.policy.reviewer import Reviewer
from decision_lib.rows.wanted import for_drift, for_identity, named, union
from decision_lib.spec.columns import Columns
from decision_lib.spec.decision import Abstain
from decision_lib.stats.accumulator import Collected
from decision_lib.stats.measure import RowPeriods
from decision_lib.tables import Batch
from decision_lib.tables.rows import Rows


@dataclass(frozen=True)
class JudgedRows:
    """Of its columns, a row keeps only the costs and fees. Its position counts on from file to file."""

    rows: Rows
    choices: Choices
    periods: RowPeriods | None
    digests: dict[tuple[str, str], int]  # by column and how it was read: equal if it has the same cells at each place
    problem: Problem
    abstain: Abstain | None
    measure: float | str | None

    @property
    def ledger(self) -> Ledger:
        """It keeps no forecast, so it cannot price the rows that `logged` corrects."""
        batch, reviewers = self.rows.batch, {}
        problem = self.problem.on(batch)
        if self.abstain:
            reviewers[Status.ABSTAINED] = Reviewer.on(batch, problem, self.abstain.cost, self.abstain.accuracy)
        if self.measure is not None:
            reviewers[Status.MEASURED] = Reviewer.on(batch, problem, self.measure)
        return Ledger(problem, KnownOutcomes(self.rows), reviewers)

    def take(self, order: Ints) -> JudgedRows:
        periods = self.periods and self.periods._replace(codes=self.periods.codes[order])
        choices = _rearranged(lambda column: column[order], self.choices)
        return replace(self, rows=self.rows.take(order), choices=choices, periods=periods)


_ROWS_IN_A_FILE = 2**40  # at most


class KeptRows(Topic[JudgedRows | None]):
    def start(self) -> None:
        self._batches = Collected[JudgedRows]()

    def add(self, batch: BatchEvaluation) -> None:
        if not (plan := self.plan).keeps_rows:
            return
        cells = batch.rows.batch
        priced = (*plan.problem.cost_columns, *named(plan.abstain and plan.abstain.cost, plan.measure))
        costs = Batch(cells.origin, cells.position, numbers={name: cells.numbers[name] for name in priced})
        places = mix(cells.position, hash_text("place"))
        digests = {key: int(mix(own, places).sum()) for key, own in _hashed(cells, plan.spec.columns)}
        rows = replace(batch.rows, batch=costs)
        self._batches.append(
            JudgedRows(rows, batch.audited, batch.periods, digests, plan.problem, plan.abstain, plan.measure)
        )

    def result(self) -> JudgedRows | None:
        if not (batches := self._batches):
            return None
        first, files = batches[0], list(dict.fromkeys(each.rows.batch.origin for each in batches))
        rows = Rows.concatenate([each.rows for each in batches])
        starts = [files.index(each.rows.batch.origin) * _ROWS_IN_A_FILE for each in batches]
        position = rows.batch.position + np.repeat(starts, [len(each.rows) for each in batches])
        codes = [each.periods.codes for each in batches if each.periods]
        return replace(
            first,
            rows=replace(rows, batch=replace(rows.batch, position=position)),
            choices=_rearranged(lambda *columns: np.concatenate(columns), *(each.choices for each in batches)),
            periods=first.periods and first.periods._replace(codes=np.concatenate(codes)),
            digests={key: sum(each.digests[key] for each in batches) % 2**64 for key in first.digests},
        )


def _rearranged(change: Callable[..., Array], *parts: Choices) -> Choices:
    """Return the choices whose every column is a function of the parts' own."""
    lottery = None
    if any(part.lottery for part in parts):
        lotteries = (part.lottery or Lottery(part.action, np.zeros(len(part.action))) for part in parts)
        lottery = Lottery(*map(change, *lotteries))
    status = None if all(part.status is None for part in parts) else change(*(part.statuses for part in parts))
    return Choices(change(*(part.action for part in parts)), status, lottery=lottery)


def _hashed(batch: Batch, columns: Columns) -> Iterator[tuple[tuple[str, str], Hashes]]:
    """Yield the cells that say which case a row is, whatever the model."""
    wanted = union(for_drift(columns), for_identity(columns))
    for name in wanted.numbers:
        yield (name, "number"), np.nan_to_num(batch.numbers[name] + 0.0, nan=np.inf).view(np.uint64)
    for name in wanted.labels:
        labels = batch.labels[name]
        yield (name, "label"), np.array([*map(hash_text, labels.keys), 0], np.uint64)[labels.codes]
    for name in wanted.times:
        yield (name, "time"), batch.times[name].view(np.uint64)
    for name in wanted.identifiers:
        yield (name, "identifier"), hash_identifiers(batch.identifiers[name])
