"""Who bears the cost, the errors and the deferrals."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from decision_lib.core.confidence import TAIL
from decision_lib.evaluation.batch import BatchEvaluation, Topic
from decision_lib.evaluation.chances import chance_measures, plausible_rates
from decision_lib.evaluation.variants import Variant
from decision_lib.record.figures import Estimate, Group, GroupCalibration
from decision_lib.rows.spellings import Spellings
from decision_lib.spec.columns import Columns, Grouping
from decision_lib.stats.accumulator import Each
from decision_lib.stats.breakdown import Breakdown
from decision_lib.stats.group_means import GroupMeans, under
from decision_lib.stats.measure import Measure
from decision_lib.stats.relative import relative_rates
from decision_lib.tables.groups import check_levels

MATERIAL_GAP = 0.1  # between predicted and observed, as a share of the nearer end's distance


class Groups(Topic[tuple[Group, ...]]):
    def start(self) -> None:
        self._breakdowns = Each({grouping: Breakdown() for grouping in self.plan.spec.columns.groups})
        self._spellings = Spellings()

    def add(self, batch: BatchEvaluation) -> None:
        if not self._breakdowns:
            return
        self._spellings.merge(batch.spellings)
        audited, current = batch.audited, batch.policies.get("current")
        saving = {"saving": batch.saving(audited, against=current)} if current else {}
        measures = under("figures", batch.figures(audited) | batch.flagged | saving | _outlook(batch))
        measures |= batch.yardstick
        measures |= under("challengers", {name: batch.saving(audited, own) for name, own in batch.challengers.items()})
        if batch.inputs.forecast.is_distribution:
            measures |= chance_measures(*batch.inputs.problem.promise(batch.inputs.forecast), batch.outcomes)
        for grouping, breakdown in self._breakdowns.items():
            tried = grouping in self.plan.fitted.own_calibrators
            own = {"own calibrator": _own_saving(batch, grouping)} if tried else {}
            breakdown.add(batch.measured(measures | own, grouping))

    def merge(self, other: Self) -> Self:
        super().merge(other)
        for grouping, breakdown in self._breakdowns.items():
            check_levels(grouping, len(breakdown))
        return self

    def result(self) -> tuple[Group, ...]:
        return tuple(group for grouping in self._breakdowns for group in self._groups(grouping))

    def _groups(self, grouping: Grouping) -> Iterator[Group]:
        names, table = self._spellings.arranged(grouping, self._breakdowns[grouping].result())
        check_levels(grouping, len(names), int(table.rows.sum()))
        figures = table.under("figures")
        columns = (
            figures.figures(table.means.get("yardstick")),
            relative_rates(rates) if (rates := figures.means.get("action_rate")) else [None] * len(names),
            _calibrations(table, self.plan.spec.columns) if "observed" in table.means else [None] * len(names),
            table.under("challengers").cells(),
        )
        for name, fields, relative, calibration, challengers in zip(names, *columns, strict=True):
            yield Group(
                **dict(name), **fields, relative_action_rate=relative, calibration=calibration, challengers=challengers
            )


def _outlook(batch: BatchEvaluation) -> dict[str, Measure]:
    """Return whose decisions change, and what the forecast says that saves."""
    if not (before := batch.policies.get("current") or batch.policies.get("naive")):
        return {}
    old, new = (batch.figures(own).get("expected_cost") for own in (before, batch.audited))
    saving = {"expected_saving": Measure.mean(old.values - new.values, before.covered)} if old and new else {}
    return batch.changed(before) | saving


def _own_saving(batch: BatchEvaluation, grouping: Grouping) -> Measure:
    """Return what the audited policy would save with a calibrator for each group, on the rows that would have one."""
    steps, own = batch.steps, batch.fitted.own_calibrators.get(grouping)
    if own is None:
        return batch.saving(batch.audited, against=batch.audited).within(np.zeros(len(batch.rows), bool))
    choice = batch.groups(grouping).look_up(own.places, 0)
    inputs = steps.inputs._replace(forecast=own.apply_by(choice, steps.inputs.raw))
    own_choices = batch.applied("audited", Variant.of(batch.fitted.policy, inputs, steps.flags)).final
    return batch.net_ledger.difference(batch.audited, less=own_choices).within(choice > 0)


def _calibrations(table: GroupMeans, columns: Columns) -> list[GroupCalibration]:
    """A group is miscalibrated when that shows despite the number of groups looked at, and is not slight."""
    predicted, observed = table.means["predicted"].value, table.means["observed"]
    tail = TAIL / len(columns.groups) / len(table.keys)
    low, high = plausible_rates(table, tail, columns)
    material = np.abs(observed.value - predicted) > MATERIAL_GAP * np.minimum(predicted, 1 - predicted)
    off = on_average = material & ((predicted < low) | (predicted > high))
    savings: list[Estimate | None] = [None] * len(off)
    if own := table.means.get("own calibrator"):
        savings = [saving if saving.n else None for saving in own.estimates()]
        off = off | (own.bounds(tail)[0] > 0)
    return [
        GroupCalibration(predicted=mean, observed=rate, miscalibrated=wrong, off_on_average=apart, saving=saving)
        for mean, rate, wrong, apart, saving in zip(
            predicted.tolist(), table.estimates("observed"), off.tolist(), on_average.tolist(), savings, strict=True
        )
    ]
