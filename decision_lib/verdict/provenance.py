"""What was audited, when and why, and what became of each row."""

import hashlib
import json
import platform
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cache
from importlib.metadata import version

import numpy as np
from pydantic_core import to_jsonable_python

from decision_lib.core.hashing import is_among
from decision_lib.evaluation import Overview
from decision_lib.evaluation.accounts import Account
from decision_lib.fitting import Plan
from decision_lib.loading import Loaded
from decision_lib.methods.running.days import ReviewDays
from decision_lib.record.alarm import OpenAlarm
from decision_lib.record.provenance import CostBasis, PastRun, Provenance, RowCounts, Trigger
from decision_lib.spec import Spec
from decision_lib.spec.loading import dump_spec

_PACKAGES = ("decision-audit", "numpy", "scipy", "pandas", "pyarrow")


def _no_days(policy_sha256: str) -> Iterable[ReviewDays]:
    return ()


@dataclass(frozen=True)
class RunContext:
    """When and why an audit runs, and what came before it."""

    as_of: datetime = field(default_factory=lambda: datetime.now(UTC))
    trigger: Trigger = field(default_factory=Trigger)
    command: str | None = None
    run_id: str | None = None
    history: tuple[PastRun, ...] = ()
    later_as_of: datetime | None = None  # the data's time of the model's latest run, where this one looks back
    earlier_days: Callable[[str], Iterable[ReviewDays]] = _no_days  # of the runs of a policy, by its hash; oldest first
    approved_versions: tuple[str, ...] = ()  # the model versions that have an approved policy
    alarm: OpenAlarm | None = None  # on the policy that is judged


@cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {package: version(package) for package in _PACKAGES}


def provenance_of(loaded: Loaded, plan: Plan, overview: Overview, account: Account, as_of: datetime) -> Provenance:
    return Provenance(
        versions=_versions(),
        time=datetime.now(UTC),
        as_of=as_of,
        last_day=_last_day(overview),
        inputs=loaded.inputs,
        spec_sha256=hashlib.sha256(dump_spec(loaded.stated_spec).encode()).hexdigest(),
        policy_sha256=plan.policy.sha256,
        cost_basis=cost_basis(loaded.stated_spec),
        frozen_policy=loaded.frozen is not None,
        model_versions=account.model_versions or tuple(filter(None, [plan.spec.about.model_version])),
        seed=plan.spec.seed,
    )


def cost_basis(spec: Spec) -> CostBasis:
    fees = {
        "abstain": spec.abstain and (spec.abstain.cost, spec.abstain.accuracy),
        "measure": [action.measure for action in spec.domain.action if action.measure is not None],
    }
    counting = {
        "outcome": spec.columns.outcome,
        "event": spec.prediction.model_dump(include={"positive", "negative"}, exclude_defaults=True),
        "weight": spec.columns.weight,
        "absent": spec.data.outcomes and spec.data.outcomes.model_dump(include={"absent"}, exclude_defaults=True),
        "logged": spec.logged and spec.logged.model_dump(exclude_defaults=True),
    }
    return CostBasis(
        costs_sha256=_hash(spec.decision.terms | fees), counting_sha256=_hash(counting), unit=spec.about.cost_unit
    )


def _hash(settings: Mapping[str, object]) -> str:
    """What is not set is left out, so that a key which a later version adds changes no hash."""
    given = to_jsonable_python({key: value for key, value in settings.items() if value})
    return hashlib.sha256(json.dumps(given, sort_keys=True).encode()).hexdigest()


def _last_day(overview: Overview) -> date | None:
    day = overview.span and overview.span[1].astype("M8[D]").item()
    return day if isinstance(day, date) else None  # NumPy gives a number for a year beyond the calendar


def row_counts(loaded: Loaded, plan: Plan, overview: Overview, account: Account) -> RowCounts:
    validation, late = loaded.validation, loaded.partitions[0].reader.late
    labelled = int(validation.rows.settled.sum()) if validation else 0
    listed = late.cases if late else account.cases[:0]
    matched = is_among(listed, account.cases)
    if validation:
        matched |= is_among(listed, validation.roll.cases)
    return RowCounts(
        test=overview.rows,
        no_prediction=overview.no_prediction,
        other_version=sum(loaded.left_out.values()),
        unlabelled=account.rows["unlabelled"],
        too_young=account.rows["too_young"],
        overlap=account.rows["overlap"],
        listed_outcomes=len(listed),
        unmatched_outcomes=int(np.count_nonzero(~matched)),
        validation=labelled,
        validation_unsampled=validation.roll.settled - labelled if validation else 0,
        validation_unlabelled=validation.roll.rows - validation.roll.settled if validation else 0,
        validation_no_prediction=validation.no_prediction if validation and not loaded.cross_fit else 0,
        validation_other_version=validation.other_version if validation else 0,
        training=len(loaded.training or ()),
        cross_fitted=loaded.cross_fit,
        weighted=plan.weighted,
    )
