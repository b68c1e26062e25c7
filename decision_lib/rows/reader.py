"""The boundary: every row is checked here, once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from decision_lib.core.arrays import Floats, Hashes, Mask
from decision_lib.core.hashing import draw, hash_identifiers, hash_text, mix
from decision_lib.core.rounding import out_of_bounds
from decision_lib.methods.forecasts.reading import check_prediction, for_prediction, has_prediction
from decision_lib.methods.problems import build_problem
from decision_lib.rows.actions import read_actions
from decision_lib.rows.late import LateOutcomes
from decision_lib.rows.logged import LogReader
from decision_lib.rows.outcomes import OutcomeReader
from decision_lib.rows.wanted import named, union
from decision_lib.spec import Spec
from decision_lib.spec.columns import Prediction
from decision_lib.spec.decision import Decision
from decision_lib.tables.batch import Batch, Partition, Wanted
from decision_lib.tables.rows import Rows


@dataclass(frozen=True)
class RowReader:
    """Reads one source. It skips the checks and identities whose columns are not wanted."""

    spec: Spec
    wanted: Wanted
    outcomes: OutcomeReader
    missing: tuple[str, ...] = ()
    late: LateOutcomes | None = None
    several_files: bool = False
    class_weights: tuple[float, float] | None = None  # they restore the source's `prevalence`
    class_rows: tuple[int, int] = (0, 0)  # how many it has of each
    log: LogReader | None = None

    @property
    def columns(self) -> Wanted:
        if self.log is None:
            return self.wanted
        wanted = union(self.wanted, self.log.wanted)
        return replace(wanted, optional=wanted.optional - set(self.log.wanted.names))

    def read(self, partition: Partition) -> Iterator[Rows]:
        for batch in partition.batches(self.columns):
            self._check(batch)
            yield self.rows(partition, batch)

    def _check(self, batch: Batch) -> None:
        spec, problem = self.spec, build_problem(self.spec.decision, self.outcomes.classes)
        for prediction in (spec.prediction, *spec.challengers.values()):
            if batch.holds(for_prediction(prediction)):
                check_prediction(prediction, batch, self.outcomes.classes)
        check_costs_given((*problem.cost_columns, *fee_columns(spec)), spec, batch)
        problem.check_rows(batch)
        if spec.columns.weight:
            check_weight(spec.columns.weight, batch)
        for key, past in (("current", spec.current), ("logged", spec.logged)):
            if past and past.column and past.column in set(self.wanted.labels) - self.wanted.optional:
                read_actions(
                    past.column, past.means or (spec.current.means if spec.current else {}), problem, batch, key
                )

    def rows(self, partition: Partition, batch: Batch) -> Rows:
        columns = self.spec.columns
        places = mix(batch.position, hash_text(partition.identity))
        # A row with an empty id or subject stands alone.
        alone = mix(batch.position, hash_text(partition.name if self.several_files else ""))
        cases, subjects = (_identities(batch, column) for column in (columns.id, columns.subject))
        units = _first_known(None if fits_each_subject(self.spec) else subjects, _first_known(cases, alone))
        cases, subjects = (None if ids is None else _first_known(ids, places) for ids in (cases, subjects))
        taken = self.log and self.log.taken(batch)
        outcome, too_young = (
            self.outcomes.read(batch, self.missing, self.log.hidden(taken) if self.log and taken else None),
            None,
        )
        if self.late and cases is not None:
            outcome = self.late.join(cases, outcome)
            outcome[batch.identifiers[str(columns.id)].is_null().to_numpy(zero_copy_only=False)] = np.nan
            if self.late.ripe_until is not None:
                too_young = self.late.too_young(batch.times[str(columns.time)])
                outcome[too_young] = np.nan
        seeded = mix(units, hash_text(f"seed {self.spec.seed}"))
        rows = Rows(batch, outcome, seeded, places, self._weight(batch, outcome), cases, subjects, too_young)
        if self.log and taken:
            return self.log.corrected(rows, taken, has_prediction(self.spec.prediction, batch))
        return replace(rows, portion=_by_class(outcome, 1 / np.array(self.class_rows))) if self.class_weights else rows

    def _weight(self, batch: Batch, outcome: Floats) -> Floats | None:
        weight = batch.numbers[self.spec.columns.weight].clip(min=0) if self.spec.columns.weight else None
        if self.class_weights is None:
            return weight
        return _by_class(outcome, np.array(self.class_weights)) * (1 if weight is None else weight)


def fits_each_subject(spec: Spec) -> bool:
    """What is fitted for each subject is meant for known ones, so their rows must be on both sides of a split."""
    return spec.columns.subject in (spec.calibration.by, spec.abstain and spec.abstain.by)


def _by_class(outcome: Floats, values: Floats) -> Floats:
    """Without its class, nobody knows how many rows a row stands for."""
    return np.select([outcome == 0, outcome == 1], list(values), 0.0)


def fee_columns(spec: Spec) -> tuple[str, ...]:
    return named(spec.abstain and spec.abstain.cost, *(action.measure for action in spec.domain.action))


def check_weight(column: str, batch: Batch) -> None:
    if (wrong := np.isnan(batch.numbers[column]) | out_of_bounds(batch.numbers[column], 0)).any():
        weight = batch.numbers[column][wrong][0]
        complaint = "the weight is empty" if np.isnan(weight) else f"{weight:g} is a negative weight"
        raise batch.refusal(wrong, column, complaint, "Give every row a weight of 0 or more.")


class Deciding(Protocol):
    """A spec, or a policy."""

    @property
    def prediction(self) -> Prediction: ...

    @property
    def decision(self) -> Decision: ...


def check_costs_given(columns: Sequence[str], of: Deciding, batch: Batch) -> None:
    for column in (column for column in columns if column in batch.numbers):
        if batch.finds(empty := np.isnan(batch.numbers[column]) & has_prediction(of.prediction, batch)):
            if column in of.decision.limit_columns:
                mend = "Give every row its `step`, `min` and `max`. For no `max`, give one that is out of reach."
                raise batch.refusal(empty, column, "the limit is empty", mend, fault="empty")
            mend = "Give every row the cost that was known when deciding. For one known only later, give an estimate."
            raise batch.refusal(empty, column, "the cost is empty", mend, fault="empty")


def in_validation_half(rows: Rows) -> Mask:
    """Return which rows of one table are fitted on. The rest, and all that wait for an outcome, are judged."""
    return rows.settled & (draw(rows.units, "split") < 0.5)


def _identities(batch: Batch, column: str | None) -> Hashes | None:
    """Return each row's hash, 0 where the cell is empty."""
    if column is None or column not in batch.identifiers:
        return None
    identifiers = batch.identifiers[column]
    return np.where(identifiers.is_null().to_numpy(zero_copy_only=False), np.uint64(0), hash_identifiers(identifiers))


def _first_known(hashes: Hashes | None, otherwise: Hashes) -> Hashes:
    return otherwise if hashes is None else np.where(hashes == 0, otherwise, hashes)
