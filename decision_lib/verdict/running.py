"""This review and the earlier ones of its policy, added up: a running test for each gate, and the saving to date."""

import hashlib
import json
from collections.abc import Sequence
from datetime import date, timedelta

from decision_lib.core.value import Value
from decision_lib.evaluation import Evidence
from decision_lib.evaluation.gates import GateEvidence
from decision_lib.fitting import Plan
from decision_lib.loading import Loaded
from decision_lib.loading.sources import source_of
from decision_lib.methods.running.days import Day, DaySeries, Moments, ReviewDays
from decision_lib.methods.running.detector import FEWEST_WEEKS, lasting_breaches
from decision_lib.methods.running.to_date import mean_to_date
from decision_lib.methods.running.weeks import Weeks, monday_of, with_outcomes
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


def add_up_reviews(
    loaded: Loaded, plan: Plan, evidence: Evidence, obstacles: Obstacles, context: RunContext
) -> tuple[Running | None, ReviewDays]:
    """Return what the reviews show together, and what this one leaves for later ones. Figures in doubt add nothing."""
    spec, policy, days = loaded.stated_spec, plan.policy.sha256, evidence.days
    source = source_of(spec, "test" if "test" in loaded.tables else "table")
    # These three bar a pass, but the figures are still those of this policy on these rows.
    doubts = obstacles._replace(other_version=False, other_costs=False, overspent_budget=False)
    gate_keys = [_series_key(policy, spec, source, gate) for gate in spec.gates]
    saving_key = f"to date {_series_key(policy, spec, source, _SAVING)}"
    measured = zip([*gate_keys, saving_key], [*spec.gates, _SAVING], [*days.gates, days.saving], strict=True)
    own = ReviewDays(
        until=(span_of(source.window, context.as_of).end if source.window else in_utc(context.as_of)).date(),
        source=hashlib.sha256(json.dumps([source.path, source.query]).encode()).hexdigest(),
        series={key: sums for key, gate, sums in measured if sums and not doubts.in_the_way_of([gate])},
    )
    if not (context.history and (spec.gates or days.against)):
        return None, own
    if plan.folds or not (plan.frozen or any(past.policy_sha256 == policy for past in context.history)):
        return Running(not_added_up="refitted"), own
    if not (days.saving or any(days.gates)):
        return Running(not_added_up="no_time"), own

    earlier = list(context.earlier_days(policy))
    series = {key: DaySeries.up_to(own, earlier, key) for key in own.series}
    gates = tuple(
        _running_gate(gate, series[key], own.until) if key in series else RunningGate(status="in_doubt")
        for key, gate in zip(gate_keys, evidence.gates["audited"], strict=True)
    )
    weighted = bool(spec.columns.weight or plan.resampled)
    saving = _saving_to_date(series[saving_key], str(days.against), weighted) if saving_key in series else None
    return Running(gates=gates, saving=saving), own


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


def _running_gate(evidence: GateEvidence, series: DaySeries, until: date) -> RunningGate:
    """The week in progress is left out, so that daily reviews take no more looks than weekly ones."""
    gate, whole = evidence.gate, [day for day in series.days if day.date < monday_of(until)]
    days = with_outcomes(whole, series.start) if gate.needs_outcomes else whole
    if len({monday_of(day.date) for day in days}) < FEWEST_WEEKS:
        return RunningGate(**dict(_counted(days, whole)), status="too_early")
    occurring = {key for day in days if days[-1].date - day.date < GONE_AFTER for key in day.groups}
    breaches = [each for each in lasting_breaches(gate, Weeks.of(days)) if {*each.groups} <= occurring]
    # Whether a group may be named is known only of those in this review.
    names = dict(zip(evidence.groups.table.keys, evidence.names, strict=bool(gate.by)))
    named = breaches[:1] if gate.compare else breaches if gate.by else []
    return RunningGate(
        **dict(_counted(days, whole)),
        status="breached" if breaches else "no_breach",
        since=breaches[0].since if breaches else None,
        groups=tuple(names[key] for each in named for key in each.groups if key in names),
    )


def _saving_to_date(series: DaySeries, against: str, weighted: bool) -> SavingToDate | None:
    compared = [day for day in series.days if day.waiting or Moments(*day.sums.unpack()).n.any()]
    days = with_outcomes(compared, series.start)
    if not days or (saving := mean_to_date(Weeks.of(days))).value is None:
        return None
    total = saving.replace(**{end: getattr(saving, end) * saving.n for end in ("value", "low", "high")})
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
