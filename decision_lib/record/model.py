"""The whole record: `audit.json`."""

from typing import Any, ClassVar, Literal

from pydantic import Field

from decision_lib.core.value import Stored, Value
from decision_lib.record.alarm import OpenAlarm
from decision_lib.record.blind_spots import BlindSpot, SliceSearch
from decision_lib.record.calibration import CalibrationSummary
from decision_lib.record.contrasts import contrasted_groups, contrasted_points
from decision_lib.record.decision import Challenger, CurvePoint, DecisionSummary, Selective, Sensitivity, Step
from decision_lib.record.domain import DomainSummary
from decision_lib.record.drift import Drift
from decision_lib.record.feedback import Feedback
from decision_lib.record.figures import Estimate, Group, Number, Period, PolicyFigures
from decision_lib.record.parity import Parity
from decision_lib.record.phrases import Phrase
from decision_lib.record.provenance import PastRun, Provenance, RowCounts
from decision_lib.record.running import Running
from decision_lib.record.sentences import Sentence
from decision_lib.record.verdict import Finding, GateResult, Proposal, Verdict
from decision_lib.record.withholding import Redaction, Withholding
from decision_lib.spec.model import About, ReportSettings


class MissingOutcomes(Value):
    """How many outcomes are known, and what the predictions say of the rest."""

    known: Estimate
    known_by_action: dict[str, Estimate] = {}
    selective: bool = False
    """The labelled rows differ materially from the rest, so figures on them may mislead."""
    estimated_cost: Number = None
    """Per row, over all test rows, from the recalibrated predictions alone."""
    assumption: Sentence = ""


class Trend(Value):
    period: Literal["day", "week", "month", "quarter", "year"]
    periods: tuple[Period, ...]
    undated_rows: int = 0
    within_chance: bool = False
    """The periods' costs differ by no more than so many would by chance."""


class Record(Stored):
    """Everything an audit found. The page, the summary and the exit status only display it."""

    NOUN: ClassVar[str] = "record"
    NEWEST_FORMAT: ClassVar[int] = 2

    format: int = 2
    name: str
    verdict: Verdict
    verdict_reasons: tuple[Sentence, ...]
    """They name no group."""
    findings: tuple[Finding, ...]
    about: About
    report: ReportSettings
    provenance: Provenance
    rows: RowCounts
    decision: DecisionSummary
    policies: dict[str, PolicyFigures]
    waterfall: tuple[Step, ...] = ()
    challengers: tuple[Challenger, ...] = ()
    sensitivity: Sensitivity | None = None
    curve: tuple[CurvePoint, ...] = ()
    calibration: CalibrationSummary
    selective: Selective | None = None
    groups: tuple[Group, ...] = ()
    blind_spots: tuple[BlindSpot, ...] = ()
    """Most at stake first."""
    search: SliceSearch | None = None
    """Null where there was no search for them."""
    domain: DomainSummary | None = None
    drift: Drift | None = None
    outcomes: MissingOutcomes
    feedback: Feedback | None = None
    """Null where the spec has neither `logged` nor `holdout`, and nothing is suspected."""
    trend: Trend | None = None
    gates: tuple[GateResult, ...] = ()
    parity: Parity | None = None
    proposal: Proposal | None = None
    summary_error: float = 0.0
    """The most that curves and rank statistics can be off, where predictions were merged into fine bins."""
    history: tuple[PastRun, ...] = ()
    """The model's runs up to this one's `as_of`, oldest data first."""
    running: Running | None = None
    """This review and the earlier ones of its policy, added up. Null in a first run."""
    alarm: OpenAlarm | None = None
    withholding: Withholding | None = Field(default=None, exclude_if=lambda value: value is None)
    """Under `report.min_group_rows`, from format 2 on. A shared copy has `redaction` in its place."""
    redaction: Redaction | None = None
    phrases: dict[str, Phrase] = {}
    """By each English sentence above, its message and its values. Without them, a record is shown only in English."""

    @classmethod
    def migrated(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Format 1 has no contrasts, and compares the domain's sides in the last paragraph but one.

        Its drift checks keep their summaries and gain no values, but for the mark that redaction needs on a mix.
        """
        if fields["format"] > 1:
            return fields
        record = with_contrasts(cls.model_validate(fields))
        domain = record.domain and record.domain.replace(comparison="".join(record.domain.statement[-2:-1]))
        drift = record.drift and record.drift.with_each(
            lambda check: check.replace(measure="mix") if check.summary.startswith("The mix of levels") else check
        )
        return dict(record.replace(format=2, domain=domain, drift=drift))

    @property
    def has_bounded_costs(self) -> bool:
        """Whether some policy's cost has only bounds."""
        return any(figures.cost.bounds_only for figures in self.policies.values())

    def as_past_run(self) -> PastRun:
        audited = self.policies["audited"]
        return PastRun(
            run_id=self.provenance.run_id or "",
            time=self.provenance.time,
            as_of=self.provenance.as_of,
            last_day=self.provenance.last_day,
            verdict=self.verdict,
            rows=self.rows.test,
            cost=audited.cost,
            error_rate=audited.error_rate,
            reject_rate=audited.reject_rate,
            flag_rate=self.domain.flag_rate if self.domain else None,
            threshold=audited.threshold,
            calibration=self.calibration.method,
            alarm=bool(self.drift and self.drift.alarm),
            findings=tuple(dict.fromkeys(finding.code for finding in self.findings)),
            spec_sha256=self.provenance.spec_sha256,
            policy_sha256=self.provenance.policy_sha256,
            cost_basis=self.provenance.cost_basis,
            cost_in_doubt=bool(self.feedback and (self.feedback.outcomes_in_doubt or self.feedback.revealing_costs)),
            frozen_policy=self.provenance.frozen_policy,
            model_versions=self.provenance.model_versions,
        )


def with_contrasts(record: Record) -> Record:
    """Mark the groups and the reliability points that stand out by more than chance."""
    calibration, audited = record.calibration, record.policies.get("audited")
    if reliability := calibration.reliability:
        raw = contrasted_points(reliability.raw, reliability.raw_ties)
        calibrated = raw if reliability.calibrated == reliability.raw else contrasted_points(reliability.calibrated)
        calibration = calibration.replace(reliability=reliability.replace(raw=raw, calibrated=calibrated))
    groups = contrasted_groups(record.groups, audited.cost) if audited else record.groups
    return record.replace(groups=groups, calibration=calibration)
