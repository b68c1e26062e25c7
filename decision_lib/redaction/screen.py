"""Taking small groups, and what would give them away, out of the fields that may be shown."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar, cast

from decision_lib.core.census import Key
from decision_lib.record.alarm import OpenAlarm
from decision_lib.record.blind_spots import BlindSpot, SliceSearch
from decision_lib.record.decision import Certificate, Selective
from decision_lib.record.domain import DomainSummary
from decision_lib.record.drift import Drift, DriftCheck
from decision_lib.record.figures import WITHHELD, Estimate, Figures, Group, GroupName
from decision_lib.record.model import Record, Trend
from decision_lib.record.parity import Parity
from decision_lib.record.running import Running
from decision_lib.record.verdict import Finding, GateResult
from decision_lib.record.withholding import Withholding
from decision_lib.redaction.suppression import groups_to_withhold
from decision_lib.redaction.whole_audit import RATES
from decision_lib.text.blind_spots import mending_lines
from decision_lib.text.redaction import withheld_comparison, withheld_finding, withheld_gate_reason, withheld_mix
from decision_lib.text.words import Words

_ABOUT_THE_SIDES = ("worse_outside_domain", "confident_and_wrong")
# By part or policy: the findings that quote its figures.
_QUOTING = {
    "rates": "guarantee_broken service_level_missed group_error_rate group_false_negative_rate "
    "group_false_positive_rate",
    "comparisons": "abstention_costs_more capacity_binds fragile_cost_ratio miscalibrated recalibration_hurts",
    "reliability": "decides_on_miscalibrated",
    "logged": "effectiveness_differs",
    "current": "worse_than_current group_worse_off",
    "bayes": "cheaper_rule challenger_better",
    "challenger": "challenger_better",
    "proposal": "refit_saves challenger_better",
}
_Named = TypeVar("_Named", bound=GroupName)


def puts_rows_outside(domain: DomainSummary, hidden: Collection[Key]) -> bool:
    """Where a group's column puts rows outside, the outside less the groups shown may be a withheld one."""
    columns = {column for key in hidden for column, _ in key}
    return any(
        flag.feature in columns for flag in domain.flags if flag.rule not in ("mahalanobis", "nearest_neighbour")
    )


@dataclass(frozen=True)
class Screen:
    """Each method returns one part of the record without what is hidden."""

    withholding: Withholding
    hidden: Collection[Key]
    shown: Collection[Key]
    words: Words

    @property
    def minimum(self) -> int:
        return self.withholding.min_group_rows

    def record(self, record: Record) -> Record:
        gates, proposal, calibration = self.gates(record.gates, "audited"), record.proposal, record.calibration
        reasons = {old.reason: new.reason for old, new in zip(record.gates, gates, strict=True) if old != new}
        findings = (each for each in record.findings if not (self.withholding.sides and each.code in _ABOUT_THE_SIDES))
        parts = record.redaction.parts if record.redaction else ()
        lost = (*parts, *(name.split()[0] for name in self.withholding.policies))
        quoting = {code for name in lost for code in _QUOTING.get(name, "").split()}
        if record.selective and record.selective.caseload and record.selective.caseload.saving == WITHHELD:
            quoting.add("abstention_costs_more")
        search = record.search and _without_named_groups(record.search)
        spots = tuple(
            self.blind_spot(own, search) for own in record.blind_spots if search and self.may_show(own, record)
        )
        if hidden_spots := len(record.blind_spots) - len(spots):
            quoting.add("blind_spot")
        return record.replace(
            verdict_reasons=tuple(_reworded(reason, reasons) for reason in record.verdict_reasons),
            findings=tuple(self.finding(finding, reasons, quoting) for finding in findings),
            groups=self.groups(record.groups),
            blind_spots=spots,
            search=search and search.replace(withheld=hidden_spots),
            gates=gates,
            parity=record.parity and self.parity(record.parity),
            proposal=proposal and proposal.replace(gates=self.gates(proposal.gates, "proposal")),
            # A calibrator per group lists the groups of the validation rows, and counts the rows of the thin ones.
            calibration=calibration.replace(parameters={}, pooled_rows=None) if calibration.by else calibration,
            selective=record.selective and self.selective(record.selective),
            domain=record.domain and self.domain(record.domain),
            drift=record.drift and self.drift(record.drift),
            alarm=record.alarm and self.alarm(record.alarm),
            trend=record.trend and self.trend(record.trend),
            running=record.running and self.running(record.running, record.policies["audited"].cost.n),
        )

    def visible(self, groups: Iterable[_Named]) -> tuple[_Named, ...]:
        return tuple(group for group in groups if group.key in self.shown)

    def groups(self, groups: tuple[Group, ...]) -> tuple[Group, ...]:
        """A rate relative to the highest group's gives that group's rate away, so it goes where that group does."""
        kept = self.visible(groups)
        anchored = {group.by for group in kept if group.relative_action_rate and group.relative_action_rate.value == 1}
        unanchored = {group.by for group in groups if group.key in self.hidden} - anchored
        return tuple(
            group.replace(relative_action_rate=WITHHELD)
            if group.relative_action_rate and group.by in unanchored
            else group
            for group in kept
        )

    def few(self, seen: Estimate) -> bool:
        return min(seen.n, seen.effective_n or seen.n) < self.minimum

    def may_show(self, spot: BlindSpot, record: Record) -> bool:
        settled, rest = self.withholding.blind_spots, record.policies["audited"].cost.n - spot.observed.n
        levels = (
            frozenset({(column, level)})
            for column, own in spot.where.items()
            if isinstance(own, tuple)
            for level in own
        )
        small = self.few(spot.observed) or rest < self.minimum
        telling = spot.name in settled or "comparisons" in self.withholding.parts
        return not (small or telling or any(level in self.hidden for level in levels))

    def blind_spot(self, spot: BlindSpot, search: SliceSearch) -> BlindSpot:
        thin = "reliability" in self.withholding.parts or any(self.few(part.observed) for part in spot.thirds)
        return spot.replace(thirds=() if thin else spot.thirds, mend=mending_lines([spot], search.settings))

    def parity(self, parity: Parity) -> Parity | None:
        if "comparisons" in self.withholding.parts:  # as it is when either of its policies is withheld
            return None
        by_group, single = parity.by_group, parity.single
        return parity.replace(
            by_group=by_group and by_group.replace(gates=self.gates(by_group.gates, "parity")),
            single=single and single.replace(gates=self.gates(single.gates, "single_threshold")),
            groups=self.visible(parity.groups),
        )

    def finding(self, finding: Finding, reasons: Mapping[str, str], quoting: Collection[str]) -> Finding:
        if finding.code not in quoting and self.visible(finding.groups) == finding.groups:
            return finding.replace(message=_reworded(finding.message, reasons))
        return withheld_finding(finding, self.words)

    def gates(self, gates: tuple[GateResult, ...], policy: str) -> tuple[GateResult, ...]:
        return tuple(self.gate(gate, policy) for gate in gates)

    def hides_metric(self, gate: GateResult, policy: str) -> bool:
        policies = self.withholding.policies
        if gate.metric in RATES and policy == "audited":
            return "rates" in self.withholding.parts
        return (gate.needs_outcomes and policy in policies) or (gate.metric == "saving" and "current" in policies)

    def hides_part_of(self, by: tuple[str, ...]) -> bool:
        return any({column for column, _ in key} == set(by) for key in self.hidden)

    def gate(self, gate: GateResult, policy: str) -> GateResult:
        """The status stands. A gap, a bound or the rows needed may be a withheld group's own, so they go."""
        if self.hides_metric(gate, policy):
            gate = gate.replace(estimate=WITHHELD, groups=tuple(own.replace(estimate=WITHHELD) for own in gate.groups))
        elif not self.hides_part_of(gate.by):
            return gate
        return gate.replace(
            reason=withheld_gate_reason(gate, self.words),
            estimate=WITHHELD if gate.compare else gate.estimate,
            bound=None,
            more_rows=None,
            groups=self.visible(gate.groups),
        )

    def running(self, running: Running, known: int) -> Running:
        """The saving to date may rest on a few days, or on this audit's rows give or take a few."""
        compared = running.saving.saving.n if running.saving else 0
        few = any(0 < rows < self.minimum for rows in (compared, abs(compared - known)))
        gates = tuple(gate.replace(groups=self.visible(gate.groups)) for gate in running.gates)
        return running.replace(gates=gates, saving=None if few else running.saving)

    def selective(self, selective: Selective) -> Selective:
        return selective.replace(
            table=tuple(row.replace(groups=self.visible(row.groups)) for row in selective.table),
            guarantee=selective.guarantee and self.guarantee(selective.guarantee),
        )

    def guarantee(self, guarantee: Certificate) -> Certificate:
        """Its groups are of validation rows, and have sizes of their own."""
        hidden = groups_to_withhold({group.key: group.rows for group in guarantee.groups}, self.minimum, self.hidden)
        return guarantee.replace(groups=tuple(group for group in guarantee.groups if group.key not in hidden))

    def domain(self, domain: DomainSummary) -> DomainSummary:
        """Inside and outside add up to the total, so neither is shown without the other. Their sizes stay."""
        if self.withholding.sides or "rates" in self.withholding.parts:
            withheld = withheld_comparison(self.words)
            statement = tuple(withheld if each == domain.comparison else each for each in domain.statement)
            domain = domain.replace(statement=statement, comparison=withheld)
        if not self.withholding.sides:
            return domain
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

        allowed = [shift for shift in check.shifts if frozenset({(check.name, shift.level)}) not in self.hidden]
        kept = [shift for shift in allowed if not small(shift.before, shift.after)]
        if kept and any(small(shift.before, shift.after) for shift in allowed):
            kept.remove(min(kept, key=lambda shift: shift.after))
        while kept and small(1 - sum(shift.before for shift in kept), 1 - sum(shift.after for shift in kept)):
            kept.pop()
        return check.replace(shifts=tuple(kept))

    def trend(self, trend: Trend) -> Trend:
        hidden = self.withholding.periods
        return trend.replace(
            periods=tuple(period for period in trend.periods if period.start not in hidden),
            undated_rows=0 if None in hidden else trend.undated_rows,
        )


def _reworded(text: str, replacements: Mapping[str, str]) -> str:
    """Replace a text that quotes a gate's reason with the reason that may be shown."""
    return next((new for old, new in replacements.items() if old and old in text), text)


def _without_named_groups(search: SliceSearch) -> SliceSearch:
    """The spec's groups stay out of the mend if one has a `where`, which may list the ids of its few members."""
    groupings = cast(list[list[dict[str, object]]], search.settings["groups"] or [])
    named = any("where" in group for grouping in groupings for group in grouping)
    return search.replace(settings=search.settings | {"groups": None}) if named else search
