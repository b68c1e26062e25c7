"""Which of many figures stand out by more than chance."""

import math
from collections.abc import Sequence

from decision_lib.record.calibration import ReliabilityPoint
from decision_lib.record.decision import Challenger
from decision_lib.record.figures import Estimate, Group


def contrasted_groups(groups: tuple[Group, ...], overall_cost: Estimate) -> tuple[Group, ...]:
    average = (overall_cost.high if overall_cost.bounds_only else overall_cost.value) or 0
    return tuple(
        group.replace(
            worse_off=group.saving is not None and group.saving.clearly_below(0, among=len(groups)),
            above_average=group.cost.clearly_above(average, among=len(groups)),
        )
        for group in groups
    )


def contrasted_points(points: tuple[ReliabilityPoint, ...], ties: bool = False) -> tuple[ReliabilityPoint, ...]:
    """With `ties`, more than predicted is no fault."""

    def off(predicted: float, observed: Estimate) -> bool:
        slack, among = min(predicted, 1 - predicted) / 10, len(points)
        too_many = not ties and observed.clearly_above(predicted + slack, among)
        return too_many or observed.clearly_below(predicted - slack, among)

    return tuple(point.replace(off=off(point.predicted, point.observed)) for point in points)


def contrasted_challengers(challengers: Sequence[Challenger]) -> tuple[Challenger, ...]:
    def clear(challenger: Challenger, among: int) -> bool:
        difference = challenger.difference or Estimate()
        return difference.clearly_above(0, among) or difference.clearly_below(0, among)

    return tuple(
        each.replace(within_chance=clear(each, 1) and not clear(each, len(challengers))) for each in challengers
    )


def any_differ(estimates: Sequence[Estimate]) -> bool:
    """Whether one of some independent estimates is clearly above another, allowing for the number of pairs.

    >>> low, high = Estimate(value=2, low=1, high=3), Estimate(value=4.2, low=3.2, high=5.2)
    >>> any_differ([low, high]), any_differ([low] * 50 + [high])
    (True, False)
    """
    known = [(e.value, e.low, e.high) for e in estimates if not (e.value is None or e.low is None or e.high is None)]
    if len(known) < 2:
        return False
    top, floor, _ = max(known, key=lambda each: each[1])
    gaps = ((top - value, math.hypot(top - floor, high - value)) for value, _, high in known)
    return any(Estimate(value=gap, low=gap - arm).clearly_above(0, math.comb(len(known), 2)) for gap, arm in gaps)
