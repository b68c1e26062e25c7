"""What the decisions did to the evidence: which outcomes could be seen, and how well acting works."""

import numpy as np

from decision_lib.core.arrays import Floats, Mask
from decision_lib.evaluation.batch import BatchEvaluation, Topic
from decision_lib.evaluation.suspicions import event_chance
from decision_lib.methods.feedback.steps import BINS, BINS_IN_A_POINT, FEWEST_IN_A_POINT, risk_bins
from decision_lib.methods.problems.capabilities import Rate
from decision_lib.policy.choices import Choices, Status
from decision_lib.record.feedback import EvidencePoint, Feedback
from decision_lib.record.figures import Estimate, Undefined
from decision_lib.stats.accumulator import Totals
from decision_lib.stats.breakdown import Breakdown
from decision_lib.stats.group_means import GroupMeans
from decision_lib.stats.measure import Measure, Measured
from decision_lib.stats.relative import ratio_bounds
from decision_lib.tables.groups import GroupCodes

SURE = 1e-4  # the tail at which the log itself is called wrong
MATERIAL_MISMATCH = 0.05  # of the rows that should have been seen, or of those that should not


class LoggedRows(Topic[Feedback | None]):
    """Under `logged`. Other topics add the rest of the record's `feedback`."""

    def start(self) -> None:
        self._sums, self._overall = Totals[str](), Breakdown()

    def add(self, batch: BatchEvaluation) -> None:
        rows, outcomes = batch.rows, batch.outcomes
        if rows.chance is None:
            return
        shares = {
            "unseen": rows.chance == 0,
            "assumed": outcomes.thinned,
            "drawn": outcomes.drawn,
            "released": self._released(batch, batch.audited),
            "refit_released": self._released(batch, batch.proposed.final) if batch.proposed else False,
        }
        self._sums.add(weight=rows.weights.sum(), drawn_seen=np.count_nonzero(outcomes.drawn & rows.labelled))
        self._sums.merge({name: np.sum(rows.weights, where=own) for name, own in shares.items()})
        drawn = outcomes.drawn & rows.settled
        measures = {
            "chance": Measure.mean(rows.chance, drawn),
            "mismatch": Measure.amount(rows.labelled - rows.chance, drawn, -1.0, 1.0),
        }
        self._overall.add(batch.measured(measures | (self._arms(batch) if rows.after_acting is not None else {})))

    def _released(self, batch: BatchEvaluation, choices: Choices) -> Mask:
        assert self.plan.log
        left = ~np.isin(choices.action, self.plan.log.after) & (choices.statuses == Status.ANSWERED)
        return np.asarray(left & batch.outcomes.blind & bool(self.plan.log.after))

    def _arms(self, batch: BatchEvaluation) -> dict[str, Measure]:
        outcomes, rows, two_way = batch.outcomes, batch.rows, batch.inputs.problem.two_way
        assert two_way and rows.after_acting is not None
        sure = (outcomes.chance == 0) & rows.settled
        if rows.effectiveness is not None:
            # Each row's effectiveness counts by its events, as it does in the measured one.
            risk = outcomes.weights * (outcomes.chances[1] if batch.inputs.forecast.is_distribution else 1)
            for name, weight in (("stated_drawn", risk * outcomes.drawn), ("stated_sure", outcomes.weights * sure)):
                self._sums.merge({name: [weight.sum(), weight @ rows.effectiveness]})
        return {
            "left": outcomes.rate(Rate(two_way.happened), outcomes.drawn),
            "acted": outcomes.events_after_acting(outcomes.drawn),
            "despite": Measure(rows.after_acting > 0, sure),
        }

    def result(self) -> Feedback | None:
        if not self._overall:
            return None
        table, sums = self._overall.result(), self._sums
        shares = {
            f"{name}_share": sums.ratio(name, "weight") or 0.0
            for name in ("unseen", "assumed", "drawn", "released", "refit_released")
        }
        feedback = Feedback(**shares, drawn_seen=int(sums["drawn_seen"]), chances_off=_mismatch(table))
        if "left" not in table.means:
            return feedback
        measured = _effectiveness(table) if table.means["left"].n[0] else None
        weight, stated = sums.get("stated_drawn" if measured else "stated_sure", np.zeros(2))
        [fewest], _ = table.means["despite"].bounds(SURE)
        return feedback.replace(
            effectiveness=measured,
            stated_effectiveness=round(float(stated / weight), 12) if weight else None,
            most_effectiveness=1 - float(fewest) if not measured and table.means["despite"].n[0] else None,
        )


def _mismatch(table: GroupMeans) -> Estimate | None:
    [chance], gap = table.means["chance"].value, table.means["mismatch"]
    [low], [high] = gap.bounds(SURE)
    material = abs(gap.value[0]) > MATERIAL_MISMATCH * min(chance, 1 - chance)
    return table.estimate("mismatch") if material and (low > 0 or high < 0) else None


def _effectiveness(table: GroupMeans) -> Estimate:
    """Return 1 less the ratio of the two arms' rates of events."""
    acted, left = table.means["acted"], table.means["left"]
    if not left.value[0] > 0:
        return Estimate(n=round(left.n[0]), reason=Undefined.NO_EVENT_LEFT_ALONE)
    ratio, low, high = (
        float(each[0]) for each in ratio_bounds(acted.value, *acted.bounds(), left.value, *left.bounds())
    )
    return Estimate(value=1 - ratio, low=1 - high, high=1 - low, n=round(left.n[0]), approximate=True)


class EvidencePoints(Topic[tuple[EvidencePoint, ...]]):
    """Under `logged`: the rate of events by predicted chance, as recorded and as corrected."""

    def start(self) -> None:
        self._points = Breakdown()

    def add(self, batch: BatchEvaluation) -> None:
        rows, inputs, discrete = batch.rows, batch.inputs, batch.inputs.problem.discrete
        if rows.chance is None or not (discrete and inputs.forecast.is_distribution):
            return

        def happened(outcome: Floats) -> Mask:
            return np.asarray(discrete.state(outcome) != self.overview.scores["raw"].uneventful)

        chance, counted = event_chance(inputs, self.overview, inputs.forecast), batch.outcomes.counted
        recorded = rows.outcome if rows.after_acting is None else np.fmax(rows.outcome, rows.after_acting)
        measures = {
            "predicted": Measure.mean(chance, counted),
            "recorded": Measure.mean(happened(np.nan_to_num(recorded)) * ~np.isnan(recorded) * 1.0, counted),
            "corrected": batch.outcomes.rate(Rate(happened)),
        }
        codes = 2 * (risk_bins(chance) // BINS_IN_A_POINT) + (rows.chance < 1)
        self._points.add(
            Measured(rows, measures, GroupCodes(codes, tuple(map(str, range(2 * BINS // BINS_IN_A_POINT)))))
        )

    def result(self) -> tuple[EvidencePoint, ...]:
        if not self._points:
            return ()
        table = self._points.result()
        cells = sorted(zip(map(int, table.keys), table.cells(), strict=True))
        return tuple(
            EvidencePoint(touched=code % 2 == 1, **cell)
            for code, cell in cells
            if cell["corrected"].n >= FEWEST_IN_A_POINT
        )
