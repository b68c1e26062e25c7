"""Taking small groups, and what would give them away, out of the fields that may be shown."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from decision_lib.record.alarm import OpenAlarm
from decision_lib.record.decision import Certificate, Selective
from decision_lib.record.domain import DomainSummary
from decision_lib.record.drift import Drift, DriftCheck
from decision_lib.record.figures import Estimate, Figures, Group, GroupName, Undefined
from decision_lib.record.model import Record, Redaction, Trend
from decision_lib.record.running import Running
from decision_lib.record.verdict import Finding, GateResult
from decision_lib.redaction.allowed import only_shown
from decision_lib.redaction.suppression import Key, groups_to_withhold
from decision_lib.text.redaction import withheld_comparison, withheld_finding, withheld_gate_reason, withheld_mix
from decision_lib.text.words import Words

WITHHELD = Estimate(reason=Undefined.WITHHELD)

_ABOUT_THE_SIDES = ("worse_outside_domain", "confident_and_wrong")
_Named = TypeVar("_Named", bound=GroupName)


def redact(record: Record) -> Record:
    """Withhold the groups under `report.min_group_rows`, and enough others that subtraction reveals none.

    The copy holds only the fields that `allowed.SHOWN` lists. Without a minimum, the record is returned whole.
    """
    minimum = record.report.min_group_rows
    if not minimum or record.redaction:
        return record
    gates = record.gates + (record.proposal.gates if record.proposal else ())
    rows = {_key(check): check.rows for gate in gates for check in gate.groups}
    rows |= {_key(group): group.rows for group in record.groups}
    hidden = groups_to_withhold(rows, minimum)
    return only_shown(_Screen(minimum, hidden, rows.keys() - hidden, Words(record.report.names)).record(record))


def _key(group: GroupName) -> Key:
    return frozenset(zip(group.by, group.level, strict=True))


def _level(column: str, level: str | None) -> Key:
    return frozenset({(column, level)})


@dataclass(frozen=True)
class _Screen:
    """Each method returns one part of the record without what is hidden."""

    minimum: int
    hidden: Collection[Key]
    shown: Collection[Key]
    words: Words

    def record(self, record: Record) -> Record:
        gates, proposal, calibration = self.gates(record.gates), record.proposal, record.calibration
        reasons = {old.reason: new.reason for old, new in zip(record.gates, gates, strict=True) if old != new}
        findings = record.findings
        if record.domain and self.hides_sides(record.domain):
            findings = tuple(finding for finding in findings if finding.code not in _ABOUT_THE_SIDES)
        return record.replace(
            redaction=Redaction(min_group_rows=self.minimum, groups=len(self.hidden)),
            verdict_reasons=tuple(_reworded(reason, reasons) for reason in record.verdict_reasons),
            findings=tuple(self.finding(finding, reasons) for finding in findings),
            groups=self.groups(record.groups),
            gates=gates,
            proposal=proposal and proposal.replace(gates=self.gates(proposal.gates)),
            # A calibrator per group lists the groups of the validation rows, and counts the rows of the thin ones.
            calibration=calibration.replace(parameters={}, pooled_rows=None) if calibration.by else calibration,
            selective=record.selective and self.selective(record.selective),
            domain=record.domain and self.domain(record.domain),
            drift=record.drift and self.drift(record.drift),
            alarm=record.alarm and self.alarm(record.alarm),
            trend=record.trend and self.trend(record.trend),
            running=record.running and self.running(record.running),
        )

    def visible(self, groups: Iterable[_Named]) -> tuple[_Named, ...]:
        return tuple(group for group in groups if _key(group) in self.shown)

    def groups(self, groups: tuple[Group, ...]) -> tuple[Group, ...]:
        """A rate relative to the highest group's gives that group's rate away, so it goes where that group does."""
        kept = self.visible(groups)
        anchored = {group.by for group in kept if group.relative_action_rate and group.relative_action_rate.value == 1}
        unanchored = {group.by for group in groups if _key(group) in self.hidden} - anchored
        return tuple(
            group.replace(relative_action_rate=WITHHELD)
            if group.relative_action_rate and group.by in unanchored
            else group
            for group in kept
        )

    def finding(self, finding: Finding, reasons: Mapping[str, str]) -> Finding:
        if self.visible(finding.groups) == finding.groups:
            return finding.replace(message=_reworded(finding.message, reasons))
        return withheld_finding(finding, self.words)

    def gates(self, gates: tuple[GateResult, ...]) -> tuple[GateResult, ...]:
        return tuple(self.gate(gate) if self.hides_part_of(gate.by) else gate for gate in gates)

    def hides_part_of(self, by: tuple[str, ...]) -> bool:
        return any({column for column, _ in key} == set(by) for key in self.hidden)

    def gate(self, gate: GateResult) -> GateResult:
        """The status stands. A gap, a bound or the rows needed may be a withheld group's own, so they go."""
        return gate.replace(
            reason=withheld_gate_reason(gate, self.words),
            estimate=WITHHELD if gate.compare else gate.estimate,
            bound=None,
            more_rows=None,
            groups=self.visible(gate.groups),
        )

    def running(self, running: Running) -> Running:
        return running.replace(gates=tuple(gate.replace(groups=self.visible(gate.groups)) for gate in running.gates))

    def selective(self, selective: Selective) -> Selective:
        return selective.replace(
            table=tuple(row.replace(groups=self.visible(row.groups)) for row in selective.table),
            guarantee=selective.guarantee and self.guarantee(selective.guarantee),
        )

    def guarantee(self, guarantee: Certificate) -> Certificate:
        """Its groups are of validation rows, and have sizes of their own."""
        hidden = groups_to_withhold({_key(group): group.rows for group in guarantee.groups}, self.minimum, self.hidden)
        return guarantee.replace(groups=tuple(group for group in guarantee.groups if _key(group) not in hidden))

    def hides_sides(self, domain: DomainSummary) -> bool:
        """Where a group's column puts rows outside, the outside less the groups shown may be a withheld one."""
        columns = {column for key in self.hidden for column, _ in key}
        by_group = any(
            flag.feature in columns and flag.rule not in ("mahalanobis", "nearest_neighbour") for flag in domain.flags
        )
        return by_group or any(0 < side.rows < self.minimum for side in (domain.inside, domain.outside))

    def domain(self, domain: DomainSummary) -> DomainSummary:
        """Inside and outside add up to the total, so neither is shown without the other. Their sizes stay."""
        if not self.hides_sides(domain):
            return domain
        withheld = withheld_comparison(self.words)
        statement = tuple(withheld if each == domain.comparison else each for each in domain.statement)
        domain = domain.replace(statement=statement, comparison=withheld)
        inside, outside = (
            Figures(rows=side.rows, cost=WITHHELD, error_rate=WITHHELD, reject_rate=WITHHELD)
            for side in (domain.inside, domain.outside)
        )
        return domain.replace(inside=inside, outside=outside, outside_as_usual=outside, confident_and_wrong=None)

    def alarm(self, alarm: OpenAlarm) -> OpenAlarm:
        if alarm.recent is None or alarm.recent.drift.rows < self.minimum:
            return alarm.replace(recent=None)
        return alarm.replace(recent=alarm.recent.replace(drift=self.drift(alarm.recent.drift)))

    def drift(self, drift: Drift) -> Drift:
        return drift.with_each(lambda check: self.mix(self.shifts(check, drift)))

    def mix(self, check: DriftCheck) -> DriftCheck:
        """The share of new levels may be one withheld group's. The summary goes, with the values that only it gives."""
        if check.measure != "mix" or not self.hides_part_of((check.name,)):
            return check
        return check.replace(summary=withheld_mix(self.words), large=False, cost_from_nothing=False)

    def shifts(self, check: DriftCheck, drift: Drift) -> DriftCheck:
        """Drop the levels that are small on either side, then more until the unlisted rest is not small either."""

        def small(before: float, after: float) -> bool:
            return any(0 < round(rows) < self.minimum for rows in (before * drift.reference_rows, after * drift.rows))

        allowed = [shift for shift in check.shifts if _level(check.name, shift.level) not in self.hidden]
        kept = [shift for shift in allowed if not small(shift.before, shift.after)]
        if kept and any(small(shift.before, shift.after) for shift in allowed):
            kept.remove(min(kept, key=lambda shift: shift.after))
        while kept and small(1 - sum(shift.before for shift in kept), 1 - sum(shift.after for shift in kept)):
            kept.pop()
        return check.replace(shifts=tuple(kept))

    def trend(self, trend: Trend) -> Trend:
        undated = _level("period", None)
        rows = {_level("period", period.start): period.rows for period in trend.periods}
        hidden = groups_to_withhold(rows | ({undated: trend.undated_rows} if trend.undated_rows else {}), self.minimum)
        return trend.replace(
            periods=tuple(p for p in trend.periods if _level("period", p.start) not in hidden),
            undated_rows=0 if undated in hidden else trend.undated_rows,
        )


def _reworded(text: str, replacements: Mapping[str, str]) -> str:
    """Replace a text that quotes a gate's reason with the reason that may be shown."""
    return next((new for old, new in replacements.items() if old and old in text), text)
