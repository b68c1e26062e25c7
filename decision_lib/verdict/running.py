"""This review and the earlier ones of its policy, added up: a running test for each gate, and the saving to date."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import NamedTuple, Self

from decision_lib.core.value import Value
from decision_lib.evaluation import Evidence
from decision_lib.fitting import Plan
from decision_lib.loading import Loaded
from decision_lib.loading.sources import source_of
from decision_lib.methods.running.days import Day, DaySeries, Moments, ReviewDays
from decision_lib.methods.running.detector import FEWEST_WEEKS, lasting_breaches
from decision_lib.methods.running.to_date import mean_to_date
from decision_lib.methods.running.weeks import Weeks, monday_of, with_outcomes
from decision_lib.record import Record
from decision_lib.record.figures import GroupName
from decision_lib.record.running import Counted, Running, RunningGate, SavingToDate
from decision_lib.spec import Spec
from decision_lib.spec.data import Outcomes, Source
from decision_lib.spec.gates import Gate
from decision_lib.tables.groups import grouping_named
from decision_lib.tables.window import in_utc, span_of
from decision_lib.verdict.conclusion import Obstacles
from decision_lib.verdict.provenance import RunContext

GONE_AFTER = timedelta(weeks=8)  # a group that no longer occurs could never be cleared
_SAVING = Gate(metric="saving", min=0)  # the saving to date rests on all that such a gate does


class GateSeries(NamedTuple):
    key: str
    gate: Gate
    names: dict[str, GroupName]  # by key. Whether a group may be named is known only of those in this review


@dataclass(frozen=True)
class OwnReview:
    """What one review brings to those before it. It holds no rows, so it can join an archive at any later time."""

    days: ReviewDays
    gates: tuple[GateSeries, ...]
    saving_key: str
    against: str | None  # the rule that the saving is measured against
    dated: bool
    weighted: bool

    @classmethod
    def of(cls, loaded: Loaded, plan: Plan, evidence: Evidence, obstacles: Obstacles, as_of: datetime) -> Self:
        """Figures in doubt add nothing."""
        spec, policy, days = loaded.stated_spec, plan.policy.sha256, evidence.days
        source = source_of(spec, "test" if "test" in loaded.tables else "table")
        # These three bar a pass, but the figures are still those of this policy on these rows.
        doubts = obstacles._replace(other_version=False, other_costs=False, overspent_budget=False)
        gate_keys = [_series_key(policy, spec, source, gate) for gate in spec.gates]
        saving_key = f"to date {_series_key(policy, spec, source, _SAVING)}"
        measured = zip([*gate_keys, saving_key], [*spec.gates, _SAVING], [*days.gates, days.saving], strict=True)
        own = ReviewDays(
            until=(span_of(source.window, as_of).end if source.window else in_utc(as_of)).date(),
            source=hashlib.sha256(json.dumps([source.path, source.query]).encode()).hexdigest(),
            series={key: sums for key, gate, sums in measured if sums and not doubts.in_the_way_of([gate])},
        )
        gates = tuple(
            GateSeries(key, seen.gate, dict(zip(seen.groups.table.keys, seen.names, strict=bool(seen.gate.by))))
            for key, seen in zip(gate_keys, evidence.gates["audited"], strict=True)
        )
        return cls(own, gates, saving_key, days.against, bool(days.saving or any(days.gates)), plan.weighted)

    def in_context(self, record: Record, context: RunContext) -> Record:
        """Return its record with all that rests on the archive: the run's name, and the runs before it."""
        provenance = record.provenance.replace(
            later_as_of=context.later_as_of, trigger=context.trigger, command=context.command, run_id=context.run_id
        )
        running = self._added_up(record, context)
        return record.replace(provenance=provenance, history=context.history, running=running, alarm=context.alarm)

    def _added_up(self, record: Record, context: RunContext) -> Running | None:
        if not (context.history and (self.gates or self.against)):
            return None
        policy = record.provenance.policy_sha256
        known = record.provenance.frozen_policy or any(past.policy_sha256 == policy for past in context.history)
        if record.rows.cross_fitted or not known:
            return Running(not_added_up="refitted")
        if not self.dated:
            return Running(not_added_up="no_time")

        earlier = list(context.earlier_days(policy))
        series = {key: DaySeries.up_to(self.days, earlier, key) for key in self.days.series}
        gates = tuple(
            _running_gate(own, series[own.key], self.days.until)
            if own.key in series
            else RunningGate(status="in_doubt")
            for own in self.gates
        )
        if self.saving_key not in series:
            return Running(gates=gates)
        return Running(gates=gates, saving=_saving_to_date(series[self.saving_key], str(self.against), self.weighted))


def _series_key(policy: str, spec: Spec, source: Source, gate: Gate) -> str:
    """Hash all that gives a gate's figure its meaning, so that a change to any of it starts a new series."""
    parts: list[tuple[Value, set[str] | None]] = [
        (spec, {"prediction", "current"} if gate.metric == "saving" else {"prediction"}),
        (spec.columns, {"time", "weight", "subject"}),
        (source, {"where", "prevalence", "untouched"}),
        (gate, {"metric", "max", "min", "by", "compare"}),
        *((group, None) for group in grouping_named(gate.by, spec.columns)),
    ]
    if gate.needs_outcomes:
        parts += [(spec, {"decision", "abstain", "logged"}), (spec.domain, {"action"}), (spec.columns, {"outcome"})]
        parts += [(spec.data.outcomes or Outcomes(), {"absent"})]
    meaning = [part.model_dump(mode="json", include=kept, exclude_defaults=True) for part, kept in parts]
    return hashlib.sha256(json.dumps([policy, meaning], sort_keys=True).encode()).hexdigest()


def _running_gate(own: GateSeries, series: DaySeries, until: date) -> RunningGate:
    """The week in progress is left out, so that daily reviews take no more looks than weekly ones."""
    gate, whole = own.gate, [day for day in series.days if day.date < monday_of(until)]
    days = with_outcomes(whole, series.start) if gate.needs_outcomes else whole
    if len({monday_of(day.date) for day in days}) < FEWEST_WEEKS:
        return RunningGate(**dict(_counted(days, whole)), status="too_early")
    occurring = {key for day in days if days[-1].date - day.date < GONE_AFTER for key in day.groups}
    breaches = [each for each in lasting_breaches(gate, Weeks.of(days)) if {*each.groups} <= occurring]
    named = breaches[:1] if gate.compare else breaches if gate.by else []
    return RunningGate(
        **dict(_counted(days, whole)),
        status="breached" if breaches else "no_breach",
        since=breaches[0].since if breaches else None,
        groups=tuple(own.names[key] for each in named for key in each.groups if key in own.names),
    )


def _saving_to_date(series: DaySeries, against: str, weighted: bool) -> SavingToDate | None:
    compared = [day for day in series.days if day.waiting or Moments(*day.sums.unpack()).n.any()]
    days = with_outcomes(compared, series.start)
    if not days or (saving := mean_to_date(Weeks.of(days))).value is None:
        return None
    total = saving.times(saving.n)
    counted = dict(_counted(days, compared))
    return SavingToDate(
        **counted, against=against, saving=saving, total=None if weighted or saving.bounds_only else total
    )


def _counted(days: Sequence[Day], of: Sequence[Day]) -> Counted:
    rows = sum(day.rows for day in days)
    counted = Counted(
        rows=rows, unlabelled=sum(day.waiting for day in days), waiting=sum(day.rows for day in of) - rows
    )
    return counted.replace(first=days[0].date, last=days[-1].date) if days else counted
