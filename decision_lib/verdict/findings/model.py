"""Findings about the model's predictions."""

from decision_lib.methods.calibration.choosing import FEWEST_TO_TRUST
from decision_lib.methods.problems import Problem
from decision_lib.record.calibration import ReliabilityPoint
from decision_lib.verdict.findings.context import FindingContext, Findings, finding

SURER = 25  # than a mark on the reliability plot: a fitted calibrator is always a little off


def inverted(audit: FindingContext) -> Findings:
    if audit.evidence.inverted:
        yield finding("inverted_model", "critical")


def too_few_to_calibrate(audit: FindingContext) -> Findings:
    information, spec = audit.plan.recalibrated.information, audit.plan.spec
    if information is not None and information < FEWEST_TO_TRUST and spec.calibration.method != "none":
        counted = "events" if audit.plan.problem.classes else "rows"
        effect = "unchanged" if audit.plan.recalibrated.calibration.pooled.method == "none" else "unsure"
        yield finding("few_events", "warning", f"{counted}_{effect}", n=information, fewest=FEWEST_TO_TRUST)
    if audit.record.calibration.pooled_rows:
        yield finding("pooled_calibrator", "note")  # no count: it may be one small group's size


def lacking_classes(audit: FindingContext) -> Findings:
    recalibrated = audit.plan.recalibrated
    if recalibrated.lacking and audit.plan.spec.calibration.method != "none":
        yield finding("class_not_in_validation", "warning", "at_all", classes=recalibrated.lacking)
    if recalibrated.lacking_in_groups:  # which groups is not said: they may be small
        yield finding("class_not_in_validation", "note", "in_groups", classes=recalibrated.lacking_in_groups)


def miscalibrated(audit: FindingContext) -> Findings:
    calibration = audit.record.calibration
    if (cost := calibration.cost_of_miscalibration) and cost.clearly_above(0):
        yield finding("miscalibrated", "note", cost=cost)
    elif cost and cost.clearly_below(0):
        yield finding("recalibration_hurts", "warning", cost=cost.negated())
    points = calibration.reliability.calibrated if calibration.reliability else ()
    if audit.overview.calibrated.ties:  # a quantile of counts rightly covers more
        points = tuple(point for point in points if (point.observed.value or 0) < point.predicted)
    off = [point for point in points if _far_off(point, len(points), audit.plan.problem)]
    if off and audit.record.decision.rule == "bayes":
        worst = max(off, key=lambda point: abs(point.predicted - (point.observed.value or 0)))
        fitted = "fitted" if audit.loaded.validation and audit.plan.spec.calibration.method != "none" else "unfitted"
        yield finding(
            "decides_on_miscalibrated", "warning", fitted, predicted=worst.predicted, observed=worst.observed.value
        )


def _far_off(point: ReliabilityPoint, among: int, problem: Problem) -> bool:
    """Whether a gap is sure, a quarter of the way to the nearer end, and 2 points or half the way to the threshold."""
    predicted, observed, threshold = point.predicted, point.observed, problem.two_way and problem.critical_chance
    slight = min(0.02, threshold / 2, (1 - threshold) / 2) if threshold else 0.02
    sure = observed.clearly_above(predicted, SURER * among) or observed.clearly_below(predicted, SURER * among)
    gap = abs((observed.value or 0) - predicted)
    return point.off and sure and gap > max(slight, min(predicted, 1 - predicted) / 4)


def odd_forecasts(audit: FindingContext) -> Findings:
    prediction = audit.plan.spec.prediction
    if n := audit.count("beyond_quantiles"):
        levels = prediction.quantile_columns
        yield finding("quantile_beyond_supplied", "warning", lowest=min(levels), highest=max(levels), n=n)
    if n := audit.count("crossed"):
        yield finding("crossed_quantiles", "note", n=n)
    if n := audit.count("zero_sd"):
        yield finding("zero_sd", "note", n=n)
    if prediction.mean and len(prediction.columns) == 1 and not audit.plan.recalibrates:
        yield finding("no_uncertainty", "warning")


def challengers(audit: FindingContext) -> Findings:
    """A challenger's rule is fitted afresh. Where the model's is not, the challenger must beat such a rule too."""
    record, refit = audit.record, None
    if audit.loaded.frozen or record.decision.rule == "current":
        proposed = record.proposal and audit.plan.spec.rule != "current"
        refit = record.proposal.figures if record.proposal and proposed else record.policies.get("bayes")
    by_refit = -(refit.difference.value or 0) if refit and refit.difference else 0
    savings = [(other.name, other.difference.negated()) for other in record.challengers if other.difference]
    if better := [(name, saving) for name, saving in savings if saving.clearly_above(max(by_refit, 0), len(savings))]:
        name, saving = max(better, key=lambda each: each[1].value or 0)
        variant = "with_refit" if by_refit > 0 else "alone"
        values = {"challenger": name, "saving": saving, "by_refit": by_refit, "n": len(savings)}
        yield finding("challenger_better", "warning", variant, "picked" if len(savings) > 1 else "only", **values)


def left_out(audit: FindingContext) -> Findings:
    if audit.record.rows.validation == 0 and not audit.loaded.frozen:
        yield finding("no_validation", "note")


CHECKS = (inverted, too_few_to_calibrate, lacking_classes, miscalibrated, odd_forecasts, challengers, left_out)
