"""Applying a policy to new rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import pandas as pd
import pyarrow as pa

from decision_lib.core.errors import InputError
from decision_lib.methods.domain import Flags
from decision_lib.policy.claims import claims_of
from decision_lib.policy.contents import PolicyContents, caps_of, problem_of
from decision_lib.policy.options import are_bare_dates
from decision_lib.policy.output import (
    OutputColumn,
    as_frame,
    as_table,
    decision_columns,
    for_all_rows,
    identity_columns,
    marking,
    unchecked_domain,
)
from decision_lib.policy.queue import Queue, Rationing
from decision_lib.policy.screening import absent_feature, screened, to_read
from decision_lib.policy.steps import apply_policy, flags_of, rule_inputs
from decision_lib.rows.wanted import named, union
from decision_lib.spec.caps import Cap, counted
from decision_lib.tables import Table
from decision_lib.tables.batch import Batch, Wanted
from decision_lib.tables.codes import read_frame_with_codes, with_codes

Batches: TypeAlias = Callable[[], Iterable[Batch]]


def decide_frame(policy: PolicyContents, frame: pd.DataFrame, drift_alarm: bool, top: int | None) -> pd.DataFrame:
    wanted, as_stored = to_read(policy), policy.fitted_on.as_stored
    batch = read_frame_with_codes(frame, wanted, policy.missing, policy.date_formats, as_stored=as_stored)
    rationing = _rationing([(policy, lambda: [batch])], drift_alarm, top)
    return as_frame(_decide(policy, batch, drift_alarm, rationing), frame.index)


def decide_table(policy: PolicyContents, table: Table, drift_alarm: bool, top: int | None) -> Iterator[pa.Table]:
    [decisions] = decide_together([(policy, table)], drift_alarm, top)
    if (first := next(decisions, None)) is None:
        raise table.no_rows()
    yield first
    yield from decisions


def decide_together(
    shares: Sequence[tuple[PolicyContents, Table]], drift_alarm: bool, top: int | None
) -> list[Iterator[pa.Table]]:
    """Return each policy's decisions on its own rows. A cap on a count is for all of them together."""

    def decided(policy: PolicyContents, batches: Batches) -> Iterator[pa.Table]:
        for batch in batches():
            yield as_table(identity_columns(policy.columns.id, batch) | _decide(policy, batch, drift_alarm, rationing))

    readers = [(policy, _reader(policy, table)) for policy, table in shares]
    rationing = _rationing(readers, drift_alarm, top)
    return [decided(*each) for each in readers]


def _reader(policy: PolicyContents, table: Table) -> Batches:
    table, ids = with_codes(table, policy.missing, policy.date_formats), named(policy.columns.id)
    wanted = union(to_read(policy), Wanted(identifiers=ids, optional=frozenset(() if policy.holdout else ids)))
    return partial(table.batches, replace(wanted, lenient=True))


def _decide(
    policy: PolicyContents, batch: Batch, drift_alarm: bool, rationing: Rationing | None
) -> dict[str, OutputColumn]:
    rows, decided, faults = screened(policy, batch)
    steps = apply_policy(policy, rule_inputs(policy, rows), _flags(policy, rows), rationing, drift_alarm=drift_alarm)
    columns = for_all_rows(decision_columns(policy, steps, drift_alarm=drift_alarm), decided)
    if absent := absent_feature(policy, batch):
        columns |= unchecked_domain(len(batch), absent)
    return marking(columns, faults)


def _flags(policy: PolicyContents, batch: Batch) -> Flags | None:
    return None if absent_feature(policy, batch) else flags_of(policy, batch)


def _rationing(
    readers: Sequence[tuple[PolicyContents, Batches]], drift_alarm: bool, top: int | None
) -> Rationing | None:
    """Rank the whole table, where a cap counts rows. `top` takes the place of the policy's own cap on actions."""
    (first, first_batches), *_ = readers
    caps, *others = (caps_of(policy) | ({} if top is None else {1: _budget(policy, top)}) for policy, _ in readers)
    if not any(counted(own.values()) for own in (caps, *others)):
        return None
    if any(own != caps for own in others):
        raise InputError(
            "The policies of these model versions have different caps, so their rows cannot share one.\n"
            "Decide each version's rows apart."
        )
    zone = first.timezone if any(cap.per for cap in caps.values()) else "UTC"
    if zone != "UTC" and all(are_bare_dates(batch.times[str(first.columns.time)]) for batch in first_batches()):
        zone = "UTC"
    queue = Queue(caps, zone)
    for policy, batch in ((policy, batch) for policy, batches in readers for batch in batches()):
        if len(rows := screened(policy, batch).rows):
            inputs, flags = rule_inputs(policy, rows), _flags(policy, rows)
            queue.add(claims_of(policy, caps, inputs, flags, drift_alarm=drift_alarm, zone=zone))
    rationing = queue.result()
    if top is not None and rationing.usage and rationing.usage[1].most > top:
        raise InputError(f"The policy's holdout alone acts on more rows than `top` allows ({top:,}).\nRaise `top`.")
    return rationing


def _budget(policy: PolicyContents, top: int) -> Cap:
    if not (problem := problem_of(policy)).two_way:
        mend = " Give each action's as `capacity` in the spec." * bool(problem.discrete)
        raise InputError(f"`top` is a budget for one action, which a `{policy.decision.kind}` decision lacks.{mend}")
    if top < 0:
        raise InputError(f"`top` is a number of rows, not {top}.")
    return Cap(problem.actions[1], count_of_rows=top)
