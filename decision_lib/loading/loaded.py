"""Loading: from a spec to rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from decision_lib.core.errors import InputError
from decision_lib.loading.features import with_features_resolved
from decision_lib.loading.feeds import RowPartition, row_partitions
from decision_lib.loading.implied import never_negative
from decision_lib.loading.logs import check_decided_by_policy, log_reader
from decision_lib.loading.needs import check_decision, check_fittable, check_frozen, wanted_to_compare
from decision_lib.loading.repeats import with_repeats_as_subjects
from decision_lib.loading.sampling import most_rows
from decision_lib.loading.sources import open_tables, read_classes, source_of
from decision_lib.loading.validation import Validation, model_version, read_all, read_share, usable
from decision_lib.methods.problems import Problem, build_problem
from decision_lib.policy import Policy
from decision_lib.policy.contents import wanted_to_decide
from decision_lib.policy.outcomes import KnownOutcomes
from decision_lib.record.provenance import Input
from decision_lib.rows.late import read_late_outcomes
from decision_lib.rows.reader import RowReader
from decision_lib.rows.versions import has_version, of_version, rows_by_version
from decision_lib.rows.wanted import for_features, for_outcome, named, needs_outcome_column, union, wanted_by
from decision_lib.spec import Spec
from decision_lib.tables import Batch, Table, Wanted
from decision_lib.tables.codes import with_codes
from decision_lib.tables.rows import Rows

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Loaded:
    stated_spec: Spec
    spec: Spec  # with what only the rows can tell, such as the features that are categorical
    problem: Problem
    tables: Mapping[str, Table]
    partitions: tuple[RowPartition, ...]
    validation: Validation | None
    training: Batch | None
    model_version: str | None  # that of the rows to fit on
    test_versions: tuple[str, ...]  # those that the judged rows have
    left_out: Mapping[str, int]  # the test rows of other versions than the policy's; of none, under the empty name
    cross_fit: bool
    groups_left_out: int  # by the split of one table, since all their subjects fell on the other side
    frozen: Policy | None
    unmatched: Mapping[str, Mapping[str, Sequence[str]]]  # by role and column, what `where` asks for in vain
    read_as_stored: tuple[str, ...]  # the columns that a frozen policy of version 0.1 has read in its own way

    @property
    def inputs(self) -> tuple[Input, ...]:
        return tuple(each for table in self.tables.values() for each in table.inputs)

    @property
    def validation_rows(self) -> Rows | None:
        return self.validation.rows if self.validation else None

    @property
    def test_table(self) -> Table:
        return self.tables.get("test") or self.tables["table"]

    @property
    def validation_table(self) -> Table | None:
        return self.tables.get("validation") or self.tables.get("table")

    @property
    def refit_lacks_rows(self) -> bool:
        """Whether a refit would be of another model version than some judged rows."""
        version = self.validation.model_version if self.validation else None
        return bool(self.frozen and version) and not all(has_version(version, [own]) for own in self.test_versions)

    def nothing_to_judge(self, no_prediction: int) -> InputError:
        """Return the error that says why there is no test row with a prediction."""
        table, column = self.test_table, self.spec.prediction.columns[0]
        if no_prediction:
            return InputError(f'{table.name}, column "{column}": no test row has a prediction.\nCheck `prediction`.')
        if self.partitions[0].split and self.validation:
            return InputError(f"{table.name}: the split left no row to judge.\nGive more rows, or more subjects.")
        return table.no_rows()

    def check_unchanged(self) -> None:
        for table in self.tables.values():
            table.check_unchanged()


def load(
    spec: Spec,
    *,
    as_of: datetime | None = None,
    policy: Policy | None = None,
    scratch: Path | None = None,
    frames: Mapping[str, pd.DataFrame] | None = None,
) -> Loaded:
    """Open the sources, and read the rows that fitting needs. `policy` is one to be audited frozen."""
    as_of = as_of or datetime.now(UTC)
    as_stored = policy is not None and policy.fitted_on.as_stored
    tables = open_tables(spec, as_of, scratch, frames or {}, as_stored)
    judged = "test" if "test" in tables else "table"
    if policy and (earlier := _earlier_in_its_place(policy, tables[judged])):
        return load(spec, as_of=as_of, policy=earlier, scratch=scratch, frames=frames)
    if policy:  # the rows that it judges are read as it would read them, and the others by their own source
        tables[judged] = with_codes(tables[judged], policy.missing, policy.date_formats)
    stated_spec, spec = spec, with_features_resolved(spec, next(iter(tables.values())), policy)
    outcomes = read_classes(spec, tables, policy.classes if policy else ())
    problem = build_problem(spec.decision, outcomes.classes)
    check_decision(spec, problem)
    if policy:
        check_frozen(spec, problem, policy)
    spec = with_repeats_as_subjects(spec, tables)
    late = read_late_outcomes(spec, tables["outcomes"], outcomes, as_of) if "outcomes" in tables else None

    def parts(role: str, wanted: Wanted) -> list[RowPartition]:
        source = source_of(spec, role)
        wanted = union(wanted, for_outcome(spec, needed=needs_outcome_column(spec, role, tables)))
        reader = RowReader(spec, wanted, outcomes, source.missing, late, log=log_reader(spec, problem, source, policy))
        return row_partitions(tables[role], reader, source.prevalence)

    wanted = union(wanted_by(spec), _wanted_by_frozen(policy))
    cross_fit, groups_left_out, most = False, 0, most_rows(spec, problem)
    if "table" in tables:
        test = fitted = parts("table", wanted)
        batches, cross_fit, groups_left_out = read_share(spec, test, False if policy else spec.data.cross_fit, most)
        test = [replace(part, shares_table=True, split=not cross_fit) for part in test]
    else:
        test, fitted = (
            parts("test", wanted),
            parts("validation", _wanted_to_fit(spec, policy)) if "validation" in tables else [],
        )
        batches = read_all(fitted, most)
    fitted_table = tables.get("validation") or tables.get("table")
    if fitted_table and not batches and not policy:
        raise fitted_table.no_rows()
    if fitted_table and batches:
        check_decided_by_policy(fitted[0].reader.log, spec, fitted_table, batches)
    shared = {part.partition.identity for part in fitted} & {part.partition.identity for part in test}
    shares_a_file = "validation" in tables and bool(shared)
    validation = usable(spec, problem, batches, shares_a_file=shares_a_file) if batches else None
    outcome_count = int(KnownOutcomes(validation.rows).seen.sum()) if validation else 0
    if outcome_count or not policy:
        check_fittable(spec, fitted_table.name if fitted_table else None, outcome_count)
    version = validation.model_version if validation else model_version(spec, (r for p in test for r in p.rows()))
    validation = validation if outcome_count else None
    column, own = spec.columns.model_version, policy.model_version if policy else version
    versions, left_out = dict(rows_by_version(tables[judged], column) if column else {}), {}
    if column and own and len(versions.keys() - {""}) > 1 and has_version(own, versions):
        left_out = {name: n for name, n in versions.items() if not has_version(name, [own])}
        tables[judged] = of_version(tables[judged], column, own)
        test = [replace(part, shares_table=test[0].shares_table, split=test[0].split) for part in parts(judged, wanted)]
    spec = never_negative(spec, problem, validation, test)
    return Loaded(
        stated_spec=stated_spec,
        spec=spec,
        problem=build_problem(spec.decision, outcomes.classes),
        tables=tables,
        partitions=tuple(test),
        validation=validation,
        training=_read_training(spec, tables.get("training")),
        model_version=version,
        test_versions=tuple(name for name in versions if name and name not in left_out),
        left_out=left_out,
        cross_fit=cross_fit and outcome_count > 0,
        groups_left_out=groups_left_out,
        frozen=policy,
        unmatched={role: table.unmatched() for role, table in tables.items()},
        read_as_stored=tuple(sorted({name for table in tables.values() for name in table.read_as_stored(wanted)})),
    )


def _earlier_in_its_place(policy: Policy, table: Table) -> Policy | None:
    """Just after a cut-over, the rows that have outcomes are still those that an earlier version's policy decided."""
    versions = list(rows_by_version(table, str(policy.columns.model_version)) if policy.earlier else ())
    judged = next((own for own in (policy, *policy.earlier) if has_version(own.model_version, versions)), policy)
    return None if judged is policy else judged


def _wanted_to_fit(spec: Spec, policy: Policy | None) -> Wanted:
    """Today's logged actions are only compared with, so validation rows need not have them."""
    wanted = wanted_by(spec)
    needed = wanted_by(spec.replace(logged=None, current=spec.current if spec.rule == "current" else None))
    needed = union(needed, wanted_to_compare(spec, policy))
    spare = frozenset(wanted.labels) - frozenset(needed.names)
    return union(needed, Wanted(labels=tuple(sorted(spare)), optional=spare))


def _wanted_by_frozen(policy: Policy | None) -> Wanted:
    if policy is None:
        return Wanted()
    return union(wanted_to_decide(policy), Wanted(numbers=named(policy.domain_action.measure)))


def _read_training(spec: Spec, table: Table | None) -> Batch | None:
    if table is None:
        return None
    subject = named(spec.columns.subject)
    wanted = union(for_features(spec.columns.features), Wanted(identifiers=subject, optional=frozenset(subject)))
    if not (batches := list(table.batches(wanted))):
        raise table.no_rows()
    return Batch.concatenate(batches)
