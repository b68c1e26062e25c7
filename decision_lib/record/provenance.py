"""The part of the record that says what was audited, when and why."""

from datetime import datetime
from typing import Literal

from decision_lib.core.value import Value
from decision_lib.record.figures import Estimate, Number
from decision_lib.record.verdict import Verdict


class Input(Value):
    """One file, frame or query result that was read. It holds no credential."""

    role: str
    name: str
    sha256: str
    bytes: int | None = None
    filter: str | None = None
    """The source's `where` and `window`, in words."""


class Trigger(Value):
    kind: Literal["manual", "schedule", "alert"] = "manual"
    alert_id: str | None = None
    note: str | None = None


class Provenance(Value):
    versions: dict[str, str]
    time: datetime
    as_of: datetime
    """The moment that windows count from."""
    trigger: Trigger = Trigger()
    inputs: tuple[Input, ...]
    spec_sha256: str
    policy_sha256: str
    frozen_policy: bool = False
    model_versions: tuple[str, ...] = ()
    """Those found in the test rows, else the spec's."""
    seed: int = 0
    command: str | None = None
    """The command that repeats the audit."""
    run_id: str | None = None


class RowCounts(Value):
    validation: int
    """The rows that fitting used."""
    test: int
    """The rows audited."""
    unlabelled: int
    """Of those, the ones with no outcome."""
    no_prediction: int
    other_version: int = 0
    """These two count test rows that were left out."""
    validation_unlabelled: int = 0
    validation_no_prediction: int = 0
    validation_other_version: int = 0
    """These three count validation rows that no calibrator was fitted on."""
    training: int = 0
    too_young: int = 0
    """Of the unlabelled rows, those younger than `data.outcomes.after`."""
    overlap: int = 0
    listed_outcomes: int = 0
    unmatched_outcomes: int = 0
    """The ids in `data.outcomes`, and those of them that no validation or test row has."""
    cross_fitted: bool = False
    """The same rows count as validation and test, each judged by a policy fitted without it."""


class PastRun(Value):
    """What later reports show of an earlier run."""

    run_id: str
    time: datetime
    as_of: datetime
    verdict: Verdict
    rows: int
    cost: Estimate
    error_rate: Estimate
    reject_rate: Estimate
    flag_rate: Estimate | None = None
    threshold: Number = None
    calibration: str = ""
    alarm: bool = False
    findings: tuple[str, ...] = ()
    spec_sha256: str = ""
    policy_sha256: str = ""


class SignOff(Value):
    """A reviewer's decision on a run. It is kept beside the run, not in the record; the name is self-declared."""

    format: int = 1
    decision: Literal["approved", "declined"]
    by: str
    time: datetime
    reason: str = ""
    proposal: bool = False
    """Whether it is about the proposed refit."""
    files: dict[str, str] = {}
    """The SHA-256 of each of the run's files at that moment."""
