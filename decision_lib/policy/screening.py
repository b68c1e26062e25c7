"""Which new rows a policy can decide. A bad row is set aside with its reason, and stops no other."""

from dataclasses import replace
from typing import NamedTuple

from decision_lib.core.arrays import Mask
from decision_lib.core.errors import InputError
from decision_lib.methods.forecasts.reading import check_prediction, has_prediction
from decision_lib.policy.contents import (
    PolicyContents,
    caps_of,
    needed_to_decide,
    own_costs,
    problem_of,
    wanted_to_decide,
)
from decision_lib.policy.options import check_times_given
from decision_lib.rows.reader import check_costs_given
from decision_lib.rows.versions import check_versions
from decision_lib.tables.bad_rows import BadRows
from decision_lib.tables.batch import Batch, Wanted


class Screened(NamedTuple):
    rows: Batch  # those that can be decided
    decided: Mask  # which of all the rows they are
    faults: dict[str, Mask]  # by reason


def to_read(policy: PolicyContents) -> Wanted:
    wanted = wanted_to_decide(policy)
    return replace(wanted, optional=frozenset(wanted.names).difference(needed_to_decide(policy).names), lenient=True)


def absent_feature(policy: PolicyContents, batch: Batch) -> str | None:
    """Return a feature that the rows lack, and without which the domain cannot be checked."""
    present = {*batch.numbers, *batch.labels, *batch.times}
    features = policy.columns.features if policy.domain else ()
    return next((feature.column for feature in features if feature.column not in present), None)


def screened(policy: PolicyContents, batch: Batch) -> Screened:
    found, decided, faults = list(batch.faults), has_prediction(policy.prediction, batch), dict[str, Mask]()
    while True:
        for bad in found:
            if bad.casts_doubt_on(len(batch)):
                raise InputError(f"{bad}\nSo many such rows leave the others in doubt, and none was decided.")
            rows = bad.among(batch.position)
            decided, faults[bad.reason] = decided & ~rows, rows | faults.get(bad.reason, False)
        left = batch if decided.all() else batch.take(decided)
        try:
            check_rows(policy, left)
        except BadRows as more:
            found = [more]
        else:
            return Screened(left, decided, faults)


def check_rows(policy: PolicyContents, batch: Batch) -> None:
    if (column := policy.columns.model_version) and policy.model_version:
        check_versions(batch, column, [policy.model_version])
        if batch.finds(empty := batch.labels[column].empty):
            raise batch.refusal(empty, column, "the model version is empty", fault="empty")
    check_prediction(policy.prediction, batch, policy.classes)
    check_costs_given(own_costs(policy), policy, batch)
    problem_of(policy).check_rows(batch)
    if any(cap.per for cap in caps_of(policy).values()):
        check_times_given(batch, str(policy.columns.time))
