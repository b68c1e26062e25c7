"""Findings about who pays. Each names its worst group, and counts the others."""

from typing import cast

from decision_lib.record.figures import Estimate, Figures, Group, GroupCalibration, GroupName
from decision_lib.spec.columns import INSIDE
from decision_lib.text.blind_spots import slice_in_words
from decision_lib.verdict.findings.context import FindingContext, Findings, finding

MATERIAL_RATIO = 1.5
MATERIAL_SAVING = 0.01  # of the whole cost


def _name(group: Group) -> GroupName:
    return GroupName(by=group.by, level=group.level)


def worse_off(audit: FindingContext) -> Findings:
    if losses := [(g, g.saving.negated()) for g in audit.record.groups if g.saving and g.worse_off]:
        worst, loss = max(losses, key=lambda each: each[1].low or 0)
        yield finding("group_worse_off", "warning", group=_name(worst), cost=loss, other_groups=len(losses) - 1)


def miscalibrated(audit: FindingContext) -> Findings:
    off = [(g, g.calibration) for g in audit.record.groups if g.calibration and g.calibration.miscalibrated]
    if not off:
        return
    paying = [(g, own) for g, own in off if own.saving and own.saving.clearly_above(0)]
    worst, own = max(paying or off, key=lambda each: _harm(each[1]))
    priced = own.saving and own.saving.value is not None
    yield finding(
        "group_miscalibrated",
        "warning" if paying else "note",
        "in_part" if not own.off_on_average else "unpriced" if not priced else "gain" if paying else "no_clear_gain",
        "recalibrate" if paying else "watch",
        group=_name(worst),
        column=worst.by[0],
        predicted=own.predicted,
        observed=own.observed,
        saving=own.saving,
        other_groups=len(off) - 1,
    )


def _harm(own: GroupCalibration) -> float:
    if own.saving and own.saving.clearly_above(0):
        return own.saving.low or 0
    return abs((own.observed.value or 0) - (own.predicted or 0))


def abstention(audit: FindingContext) -> Findings:
    groups, overall = audit.record.groups, audit.audited
    share = overall.reject_rate.value or 0

    def of_the_rest(group: Group) -> float:
        return (share * overall.rows - (group.reject_rate.value or 0) * group.rows) / max(overall.rows - group.rows, 1)

    burdened = [
        group
        for group in groups
        if share and group.rows < overall.rows
        and group.reject_rate.clearly_above(max(of_the_rest(group), 0), among=len(groups))
        and (group.reject_rate.value or 0) >= MATERIAL_RATIO * of_the_rest(group)
    ]  # fmt: skip
    if burdened:
        worst = max(burdened, key=lambda group: group.reject_rate.low or 0)
        yield finding(
            "abstention_concentrated",
            "warning",
            group=_name(worst),
            rate=worst.reject_rate,
            overall=overall.reject_rate,
        )


def error_rates(audit: FindingContext) -> Findings:
    """The misses are counted among all events, so that deferring more of one group does not look like missing more."""
    groups, metrics = audit.record.groups, ("false_negative_rate", "false_positive_rate")
    for metric in metrics if audit.audited.action_rate else () if audit.record.decision.has_tiers else ("error_rate",):
        overall = _rate(audit.audited, metric)
        high = [group for group in groups if _is_high(_rate(group, metric), overall, len(groups))]
        if high:
            worst = max(high, key=lambda group: _rate(group, metric).low or 0)
            yield finding(
                f"group_{metric}",
                "note",
                "deferring" if audit.audited.reject_rate.value else "answering",
                group=_name(worst),
                metric=metric,
                rate=_rate(worst, metric),
                overall=overall.value,
                deferred=worst.reject_rate.value,
            )


def _is_high(own: Estimate, overall: Estimate, among: int) -> bool:
    """A large group pulls the overall rate towards its own, so it is also held against the rest."""
    if not (overall.value and own.value and own.clearly_above(overall.value, among)):
        return False
    of_the_rest = (overall.value * overall.n - own.value * own.n) / max(overall.n - own.n, 1)
    return own.clearly_above(1.25 * overall.value, among) or own.clearly_above(MATERIAL_RATIO * of_the_rest, among)


def _rate(figures: Figures, metric: str) -> Estimate:
    if metric != "false_negative_rate" or figures.recall is None:
        return cast(Estimate, getattr(figures, metric))
    missed = figures.recall.negated()
    value, low, high = (None if end is None else 1 + end for end in (missed.value, missed.low, missed.high))
    return missed.replace(value=value, low=low, high=high)


def blind_spots(audit: FindingContext) -> Findings:
    if spots := audit.record.blind_spots:
        at_stake = sum(spot.rows * (spot.saving.value or 0) for spot in spots) / audit.audited.rows
        yield finding(
            "blind_spot",
            "warning" if at_stake >= MATERIAL_SAVING * abs(audit.audited.cost.value or 0) else "note",
            "several" if spots[1:] else "one",
            where=slice_in_words(spots[0].where, audit.words),
            n=spots[0].rows,
            saving=spots[0].saving,
            slices=len(spots),
        )


def parity(audit: FindingContext) -> Findings:
    if (own := audit.record.parity) and own.conflict:
        limits = [
            audit.words.say("{metric:metric:lower} by {by:grouping}", metric=g.metric, by=g.by) for g in own.conflict
        ]
        variant = ("several" if limits[1:] else "one") + (", trivially" if own.by_group else "")
        yield finding("conflicting_gates", "warning", variant, limits=limits)
    if own and audit.record.decision.rule == "parity":
        yield finding("decides_by_group", "note", by=own.by)


def empty(audit: FindingContext) -> Findings:
    filled = {
        by for group in audit.record.groups for by, level in zip(group.by, group.level, strict=True) if level == INSIDE
    }
    for name in sorted({group.name for group in audit.plan.spec.columns.named_groups} - filled):
        yield finding("empty_group", "warning", name=name)


def left_out(audit: FindingContext) -> Findings:
    if n := audit.loaded.groups_left_out:
        yield finding("groups_left_out", "warning", "frozen" if audit.plan.frozen else "fitted", n=n)


CHECKS = (parity, empty, left_out, worse_off, blind_spots, miscalibrated, abstention, error_rates)
