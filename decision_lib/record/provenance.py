"""The part of the record that says what was audited, when and why."""

from datetime import date, datetime
from typing import Literal

from decision_lib.core.value import Value
from decision_lib.record.figures import Estimate, Number
from decision_lib.record.sentences import Sentence
from decision_lib.record.verdict import Verdict


class Input(Value):
    """One file, frame or query result that was read. It holds no credential."""

    role: str
    name: str
    sha256: str
    bytes: int | None = None
    filter: Sentence | None = None
    """The source's `where` and `window`, in words."""


class Trigger(Value):
    kind: Literal["manual", "schedule", "alert"] = "manual"
    alert_id: str | None = None
    note: str | None = None


class CostBasis(Value):
    """What gives a cost its meaning. Two runs' costs can be compared only where this is the same."""

    costs_sha256: str
    """Of the stated costs and fees."""
    counting_sha256: str
    """Of what says which outcomes count, and for how much."""
    unit: str | None = None


class Dated(Value):
    time: datetime
    as_of: datetime
    """The moment that windows count from."""
    last_day: date | None = None
    """That of the newest audited row, where rows have a time."""

    @property
    def data_time(self) -> datetime:
        """The moment that the run speaks for, which orders a model's runs.

        The newest row's time would not do: a longer lag, or a newly named time column, would hide a run behind older
        ones. An `as_of` in the future would hide those that follow, so it counts only if the rows lie ahead too.
        """
        rows_ahead = self.last_day is not None and self.last_day > self.time.date()
        return self.as_of if rows_ahead else min(self.as_of, self.time)


class Provenance(Dated):
    versions: dict[str, str]
    later_as_of: datetime | None = None
    """For a back-fill: the data's time of the run that was then the model's latest."""
    trigger: Trigger = Trigger()
    inputs: tuple[Input, ...]
    spec_sha256: str
    policy_sha256: str
    cost_basis: CostBasis | None = None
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
    validation_unsampled: int = 0
    """The usable validation rows beyond `validation`: there were too many, so fitting used a weighted sample."""
    training: int = 0
    too_young: int = 0
    """Of the unlabelled rows, those younger than `data.outcomes.after`."""
    overlap: int = 0
    listed_outcomes: int = 0
    unmatched_outcomes: int = 0
    """The ids in `data.outcomes`, and those of them that no validation or test row has."""
    cross_fitted: bool = False
    """The same rows count as validation and test, each judged by a policy fitted without it."""
    weighted: bool = False
    """The audited rows have weights, which shares and costs follow, and counts do not."""

    @property
    def leaves_many_out(self) -> bool:
        """Whether over a tenth of the test rows were of other model versions."""
        return self.other_version > (self.test + self.other_version) / 10


class PastRun(Dated):
    """What later reports show of an earlier run."""

    run_id: str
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
    cost_basis: CostBasis | None = None
    cost_in_doubt: bool = False
    frozen_policy: bool = False
    model_versions: tuple[str, ...] = ()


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
