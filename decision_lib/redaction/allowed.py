"""The fields that a shared record may show. Any other falls to its default.

List a new field in `SHOWN` if it can give no small group away, or once `screen.py` or `whole_audit.py` takes out of
it what could. Otherwise list it in `NEVER_SHOWN`. Each class lists the fields that it declares, and not those that it
inherits.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from operator import is_
from typing import TypeVar, cast

from decision_lib.core.value import Value
from decision_lib.record import (
    alarm,
    blind_spots,
    calibration,
    decision,
    domain,
    drift,
    feedback,
    figures,
    model,
    parity,
    phrases,
    provenance,
    running,
    verdict,
    withholding,
)
from decision_lib.spec.gates import Gate
from decision_lib.spec.model import About, ReportSettings

_Part = TypeVar("_Part")
_PLAIN = frozenset({type(None), bool, int, float, str})

SHOWN: dict[type[Value], str] = {
    model.MissingOutcomes: "known known_by_action selective estimated_cost assumption",
    model.Trend: "period periods undated_rows within_chance",
    withholding.Redaction: "min_group_rows groups shortages parts",
    model.Record: """format name verdict verdict_reasons findings about report provenance rows decision policies
        waterfall challengers sensitivity curve calibration selective groups domain drift outcomes feedback trend gates
        proposal summary_error history running alarm redaction blind_spots search parity""",
    figures.Estimate: "value low high n count reason approximate effective_n bounds_only clustered_by",
    figures.Figures: """rows cost total_cost normalized_cost error_rate reject_rate action_rate false_positive_rate
        false_negative_rate recall precision shortfall_rate mean_quantity service_level promised_service_level
        expected_cost""",
    figures.PolicyFigures: """threshold description difference changed actions action_shares net_benefit tried found
        missed utility""",
    figures.GroupName: "by level",
    figures.GroupCalibration: "predicted observed miscalibrated off_on_average saving",
    figures.Group: """flag_rate saving changed expected_saving relative_action_rate calibration challengers worse_off
        above_average""",
    figures.Period: "start flag_rate",
    decision.RawCut: "column comparison value action",
    decision.Band: "action low high",
    decision.Capacity: "on action max_rate capacity per periods full_periods most_used shared binding rate cost",
    decision.Cell: "action outcome rows cost cost_share",
    decision.YieldForecast: "rows tried expected_found low high expected_gain",
    decision.DecisionSummary: """kind rule actions outcomes outcome_column costs_in_words rule_in_words raw_cut
        bands stated_as_bands quantile margin capacities cells forecast left_out""",
    decision.Step: "step cost saving",
    decision.Challenger: "name calibration within_chance",
    decision.SensitivityRow: "factor ratio threshold cost action_rate mean_quantity changed policies savings",
    decision.BreakEven: "against ever low_factor high_factor low_ratio high_ratio",
    decision.FeeRow: "factor fee audited cost reject_rate",
    decision.Sensitivity: "varies ratio_of stated_ratio stated_cost table break_even within_caps fees fee_break_even",
    decision.CurvePoint: "threshold cost action_rate net_benefit net_benefit_always",
    decision.GroupRejectRate: "reject_rate",
    decision.CoverageRow: "coverage achieved risk groups",
    decision.CoveragePoint: "coverage risk",
    decision.GroupCertificate: "certified rows coverage",
    decision.Certificate: "certified max_error_rate confidence rows coverage rows_needed void reason groups",
    decision.Caseload: "rate per_day saving",
    decision.Selective: "risk table curve area guarantee caseload",
    calibration.ReliabilityPoint: "predicted observed off",
    calibration.Reliability: "of raw calibrated raw_ties",
    calibration.Histogram: "of edges counts",
    calibration.Candidate: "method loss standard_error",
    calibration.CalibrationSummary: """method parameters raw calibrated candidates chosen_on_rows by pooled_rows checked
        compared_by cost_of_miscalibration reliability histogram""",
    domain.FeatureExtent: "name low high seen declared categories may_be_missing date",
    domain.FlagCount: "rule feature rows below above",
    domain.DistanceBand: "outside low high rows cost error_rate",
    domain.PricedAction: "action cost chosen",
    domain.DomainSummary: """statement comparison learned_from learned_rows features skipped_rules flag_rate chance_rate
        flags inside outside outside_as_usual by_distance share_by_distance confident_and_wrong action actions
        why_unpriced on_drift""",
    drift.LevelShift: "level before after",
    drift.DriftCheck: """name kind drifted large distance p_value measure before after implied_rate_change cost_change
        cost_from_nothing shifts summary""",
    drift.Drift: "alarm causes features groups prediction outcome flag_rate reference_rows rows",
    feedback.ChangedOutcomes: "rule action role seen expected",
    feedback.EvidencePoint: "touched predicted recorded corrected",
    feedback.HoldoutCost: "share held price expected_price",
    feedback.HoldoutOption: "share price rows",
    feedback.Feedback: """effect rule after unseen_share assumed_share drawn_share drawn_seen chances_off released_share
        refit_released_share effectiveness stated_effectiveness most_effectiveness changed revealing_costs points
        holdout options""",
    verdict.Finding: "code severity message advice mend groups",
    verdict.GroupCheck: "rows status estimate pooled",
    verdict.GateResult: "status reason estimate bound more_rows groups uncovered_groups deferred",
    verdict.Proposal: "figures saving calibration rule_in_words verdict gates",
    blind_spots.Extent: "min max",
    blind_spots.SeenRate: "predicted observed",
    blind_spots.BlindSpot: "name where rows saving outcome thirds found_in mend",
    blind_spots.LeastFault: "share odds",
    blind_spots.SliceSearch: "columns validation_rows test_rows confirming_rows tested least_faults settings withheld",
    parity.BeforeAndAfter: "before after",
    parity.ParityGroup: "rows own_threshold threshold extra_cost rates",
    parity.PricedRule: "price gates",
    parity.SingleThreshold: "threshold",
    parity.PriceAtLimit: "allowed price",
    parity.Parity: "by scale common_threshold by_group groups single varied free_spread curve conflict",
    provenance.Input: "role name sha256 bytes filter",
    provenance.Trigger: "kind alert_id note",
    provenance.CostBasis: "costs_sha256 counting_sha256 unit",
    provenance.Dated: "time as_of last_day",
    provenance.Provenance: """versions later_as_of trigger inputs spec_sha256 policy_sha256 cost_basis frozen_policy
        model_versions seed command run_id""",
    provenance.RowCounts: """validation test unlabelled no_prediction other_version validation_unlabelled
        validation_no_prediction validation_other_version training too_young overlap listed_outcomes
        unmatched_outcomes cross_fitted validation_unsampled weighted""",
    provenance.PastRun: """run_id verdict rows cost error_rate reject_rate flag_rate threshold calibration alarm
        findings spec_sha256 policy_sha256 cost_basis cost_in_doubt frozen_policy model_versions""",
    alarm.OpenAlarm: "opened note recent",
    alarm.RecentRows: "first last drift action_rate reject_rate flag_rate expected_cost",
    running.Counted: "rows first last unlabelled waiting",
    running.RunningGate: "status since groups",
    running.SavingToDate: "against saving total",
    running.Running: "gates saving not_added_up",
    Gate: "metric max min by min_rows compare aim",
    About: "title purpose owner model_version cost_unit costs_set_by current_rule",
    ReportSettings: "min_group_rows names language",
}
NEVER_SHOWN: dict[type[Value], str] = {
    model.Record: "withholding phrases",  # one names the groups; the other has exact values that sentences round
    phrases.Phrase: "message plural values",
    withholding.Withholding: "min_group_rows groups shortages periods sides actions policies blind_spots parts",
    decision.DecisionSummary: "candidates",  # each is a group of one
    decision.RankedRow: "id file row action chance expected_gain",
    drift.DriftCheck: "new_levels",  # exact, it would give a small level away by subtraction; `summary` rounds it
}


def only_shown(part: _Part) -> _Part:
    """Return a part of a record in which every field that `SHOWN` does not list, at any depth, has its default.

    What has nothing to withhold is returned itself, since copying the parts of 1,000 groups would be slow.
    """
    if type(part) in _PLAIN:
        return part
    if isinstance(part, tuple | list):
        items = type(part)(map(only_shown, part))
        return part if all(map(is_, items, part)) else cast(_Part, items)
    if isinstance(part, dict):
        changed = _changed(part.items())
        return cast(_Part, part | changed) if changed else part
    if isinstance(part, Value):
        shown, defaults = _shown_and_defaults(type(part))
        changes = _changed((name, getattr(part, name)) for name in shown) | defaults
        return part.replace(**changes) if changes else part
    return part


def fields_listed(kind: type[Value], listing: Mapping[type[Value], str]) -> set[str]:
    return {name for base in kind.__mro__ for name in listing.get(base, "").split()}


def _changed(parts: Iterable[tuple[str, object]]) -> dict[str, object]:
    return {name: new for name, old in parts if (new := only_shown(old)) is not old}


@cache
def _shown_and_defaults(kind: type[Value]) -> tuple[set[str], dict[str, object]]:
    shown = fields_listed(kind, SHOWN)
    others = {name: field for name, field in kind.model_fields.items() if name not in shown}
    if required := [name for name, field in others.items() if field.is_required()]:
        raise TypeError(f"{kind.__name__}.{required[0]} may not be shown, and has no default to take its place.")
    return shown, {name: field.get_default(call_default_factory=True) for name, field in others.items()}
