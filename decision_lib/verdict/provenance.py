"""What was audited, when and why, and what became of each row."""

import hashlib
import platform
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version

import numpy as np

from decision_lib.core.hashing import is_among
from decision_lib.evaluation import Overview
from decision_lib.evaluation.accounts import Account
from decision_lib.fitting import Plan
from decision_lib.loading import Loaded
from decision_lib.methods.running.days import ReviewDays
from decision_lib.record.alarm import OpenAlarm
from decision_lib.record.provenance import PastRun, Provenance, RowCounts, Trigger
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
    earlier_days: Callable[[str], Iterable[ReviewDays]] = _no_days  # of the runs of a policy, by its hash; oldest first
    approved_versions: tuple[str, ...] = ()  # the model versions that have an approved policy
    alarm: OpenAlarm | None = None  # on the policy that is judged


@cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {package: version(package) for package in _PACKAGES}


def provenance_of(loaded: Loaded, plan: Plan, account: Account, context: RunContext) -> Provenance:
    return Provenance(
        versions=_versions(),
        time=datetime.now(UTC),
        as_of=context.as_of,
        trigger=context.trigger,
        inputs=loaded.inputs,
        spec_sha256=hashlib.sha256(dump_spec(loaded.stated_spec).encode()).hexdigest(),
        policy_sha256=plan.policy.sha256,
        frozen_policy=loaded.frozen is not None,
        model_versions=account.model_versions or tuple(filter(None, [plan.spec.about.model_version])),
        seed=plan.spec.seed,
        command=context.command,
        run_id=context.run_id,
    )


def row_counts(loaded: Loaded, overview: Overview, account: Account) -> RowCounts:
    validation, late = loaded.validation, loaded.partitions[0].reader.late
    labelled = int(validation.rows.settled.sum()) if validation else 0
    listed = late.cases if late else account.cases[:0]
    matched = is_among(listed, account.cases)
    if validation and validation.rows.cases is not None:
        matched |= np.isin(listed, validation.rows.cases)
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
        validation_unlabelled=len(validation.rows) - labelled if validation else 0,
        validation_no_prediction=validation.no_prediction if validation and not loaded.cross_fit else 0,
        validation_other_version=validation.other_version if validation else 0,
        training=len(loaded.training or ()),
        cross_fitted=loaded.cross_fit,
    )
