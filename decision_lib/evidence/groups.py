"""Who bears the cost, the errors and the deferrals."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from decision_lib.evidence.scene import Scene
from decision_lib.intervals.means import Means
from decision_lib.policy.model import rule_on
from decision_lib.record.figures import Estimate, Group, GroupCalibration
from decision_lib.rows.groups import check_levels
from decision_lib.rows.spellings import Spellings
from decision_lib.spec.columns import Grouping
from decision_lib.tally.accumulator import Accumulator
from decision_lib.tally.breakdown import Breakdown
from decision_lib.tally.measure import Measure
from decision_lib.tally.table import Table, under

MATERIAL_GAP = 0.1  # between predicted and observed, as a share of the nearer end's distance


class Groups(Accumulator):
    def __init__(self) -> None:
        self._breakdowns: dict[Grouping, Breakdown] = defaultdict(Breakdown)

    def add(self, scene: Scene) -> None:
        if not scene.plan.spec.columns.groups:
            return
        audited, current = scene.audited, scene.policies.get("current")
        saving = {"saving": scene.saving(audited, against=current)} if current else {}
        measures = under("figures", scene.figures(audited) | scene.flagged | saving) | scene.yardstick
        measures |= under("challengers", {name: scene.saving(audited, own) for name, own in scene.challengers.items()})
        if scene.at.forecast.is_distribution:
            chance, happened = scene.at.problem.check(scene.at.forecast, scene.rows.filled_outcome)
            labelled = scene.ledger.labelled
            measures |= {"predicted": Measure.mean(chance, labelled), "observed": Measure(happened, labelled)}
        for grouping in scene.plan.spec.columns.groups:
            own = (
                {"own calibrator": _own_saving(scene, grouping)}
                if grouping in scene.plan.contest.own_calibrators
                else {}
            )
            self._breakdowns[grouping].add(scene.cells(grouping), measures | own, scene.rows)
            check_levels(grouping, len(self._breakdowns[grouping]))

    def result(self, spellings: Spellings) -> tuple[Group, ...]:
        return tuple(group for grouping in self._breakdowns for group in self._groups(grouping, spellings))

    def _groups(self, grouping: Grouping, spellings: Spellings) -> Iterator[Group]:
        keys = spellings.in_order(grouping, self._breakdowns[grouping].keys)
        table = self._breakdowns[grouping].result(keys)
        check_levels(grouping, len(keys), int(table.rows.sum()))
        figures = table.under("figures")
        columns = (
            table.keys,
            figures.figures(table.means.get("yardstick")),
            relative_rates(rates) if (rates := figures.means.get("action_rate")) else [None] * len(keys),
            _calibrations(table) if "observed" in table.means else [None] * len(keys),
            table.under("challengers").cells(),
        )
        for key, fields, relative, calibration, challengers in zip(*columns, strict=True):
            name = spellings.name(grouping, key)
            yield Group(
                **name, **fields, relative_action_rate=relative, calibration=calibration, challengers=challengers
            )


def _own_saving(scene: Scene, grouping: Grouping) -> Measure:
    """Return what the audited policy would save with a calibrator for each group, on the rows that would have one."""
    ruling, own = scene.ruling, scene.contest.own_calibrators.get(grouping)
    if own is None:
        return Measure.amount(np.zeros(len(scene.rows)), np.zeros(len(scene.rows), bool), 0.0, 0.0)
    choice = own.choice(scene.cells(grouping))
    at = ruling.at._replace(forecast=own.apply_by(choice, ruling.at.raw))
    cost = scene.ledger.cost(rule_on(scene.contest.policy, at, ruling.flags).final)
    saving = scene.ledger.difference(scene.cost(scene.audited), cost)
    return saving.within(choice > 0)


def _calibrations(table: Table) -> list[GroupCalibration]:
    """A group is miscalibrated when that shows despite the number of groups looked at, and is not slight."""
    predicted, observed, tail = table.means["predicted"].value, table.means["observed"], 0.025 / len(table.keys)
    low, high = observed.bounds(tail)
    material = np.abs(observed.value - predicted) > MATERIAL_GAP * np.minimum(predicted, 1 - predicted)
    off = material & ((predicted < low) | (predicted > high))
    savings: list[Estimate | None] = [None] * len(off)
    if own := table.means.get("own calibrator"):
        savings = [saving if saving.n else None for saving in own.estimates()]
        off |= own.bounds(tail)[0] > 0
    return [
        GroupCalibration(predicted=mean, observed=rate, miscalibrated=wrong, saving=saving)
        for mean, rate, wrong, saving in zip(
            predicted.tolist(), table.column("observed"), off.tolist(), savings, strict=True
        )
    ]


def relative_rates(rates: Means) -> list[Estimate]:
    """Return each rate over the highest. The two rates' intervals are joined on the log scale (Zou and Donner 2008)."""
    value, (low, high) = rates.value, rates.bounds()
    if not np.nan_to_num(value).any():
        return [Estimate(n=round(n), reason="no group was acted on") for n in rates.n]
    top = int(np.lexsort((rates.n, np.nan_to_num(value)))[-1])
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = value / value[top]
        lower = ratio / np.exp(np.hypot(np.log(value / low), np.log(high[top] / value[top])))
        upper = ratio * np.exp(np.hypot(np.log(high / value), np.log(value[top] / low[top])))
        lower, upper = np.where(value > 0, lower, 0), np.where(value > 0, upper, high / low[top])
    lower[top] = upper[top] = 1
    return [
        Estimate(value=share, low=least, high=most, n=round(n), count=round(count), approximate=True)
        if np.isfinite(share)
        else Estimate(n=round(n), reason="no row was answered")
        for share, least, most, n, count in zip(ratio, lower, upper, rates.n, rates.count, strict=True)
    ]
