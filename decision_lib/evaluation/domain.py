"""How the policy fares inside the applicability domain, outside it, and by distance."""

from functools import partial

import numpy as np

from decision_lib.evaluation.batch import BatchEvaluation, Topic
from decision_lib.evaluation.distance_bands import band_codes, bands_in, share_measured
from decision_lib.methods.problems.capabilities import Rate
from decision_lib.record.domain import DomainSummary, FeatureExtent, FlagCount
from decision_lib.record.figures import Figures
from decision_lib.stats.accumulator import Totals
from decision_lib.stats.breakdown import Breakdown
from decision_lib.stats.group_means import under
from decision_lib.stats.measure import Measured
from decision_lib.tables.groups import GroupCodes

SIDES = ("inside", "outside")


def sides_of(batch: BatchEvaluation) -> GroupCodes | None:
    return GroupCodes(flags.outside.astype(np.intp), SIDES) if (flags := batch.steps.flags) else None


class DomainSides(Topic[DomainSummary | None]):
    def start(self) -> None:
        self._overall, self._by_side, self._by_distance = Breakdown(), Breakdown(), Breakdown()
        self._flags, self._below = Totals[tuple[str, str | None]](), Totals[tuple[str, str | None]]()
        self._unmeasured = Totals[str]()  # a fold can be too small for distances where the whole table is not

    def add(self, batch: BatchEvaluation) -> None:
        if (flags := batch.steps.flags) is None or (sides := sides_of(batch)) is None:
            return
        problem, forecast = batch.inputs.problem, batch.inputs.forecast
        measures = under("audited", batch.figures(batch.audited)) | batch.yardstick
        measures |= under("as usual", as_usual := batch.figures(batch.steps.with_abstention))
        if forecast.is_distribution:
            expected, unlikely = batch.steps.by_rule.expected, partial(problem.confidently_wrong, forecast)
            wrong = Rate(lambda outcome: expected(lambda own: unlikely(own.action, outcome)))
            measures["confident_and_wrong"] = batch.outcomes.rate(wrong)
        self._by_side.add(Measured(batch.rows, measures, sides, batch.periods))
        self._overall.add(batch.measured(batch.flagged))
        self._flags.merge(flags.counts())
        self._below.merge(flags.below_a_range().counts())
        if bands := band_codes(batch):
            charted = {name: as_usual[name] for name in ("cost", "error_rate")}
            self._by_distance.add(Measured(batch.rows, charted, bands, batch.periods))
        else:
            self._unmeasured.merge({"rows": len(batch.rows)})

    def result(self) -> DomainSummary | None:
        """The verdict adds the words."""
        if (domain := self.plan.policy.domain) is None:
            return None
        table = self._by_side.result().of(SIDES)
        yardstick = table.means.get("yardstick")
        inside, outside = (Figures(**fields) for fields in table.under("audited").figures(yardstick))
        flags = sorted(self._flags.items(), key=lambda item: (-item[1], item[0]))
        extents = {feature.name: feature for feature in domain.extents()}
        distances = None if self._unmeasured else domain.distances
        return DomainSummary(
            statement=(),
            learned_from=domain.learned_from,
            learned_rows=domain.learned_rows,
            features=tuple(extents.values()),
            flag_rate=self._overall.result().estimates("flag_rate")[0],
            chance_rate=domain.chance_rate if domain.learned_rows else None,
            flags=tuple(self._counted(rule, extents[str(feature)], int(rows)) for (rule, feature), rows in flags),
            inside=inside,
            outside=outside,
            outside_as_usual=Figures(**table.under("as usual").figures(yardstick)[1]),
            by_distance=bands_in(self._by_distance.result(), distances) if distances else (),
            share_by_distance=share_measured(self.overview.rows),
            confident_and_wrong=table.of(["outside"]).estimate("confident_and_wrong"),
            action="",
            on_drift="",
        )

    def _counted(self, rule: str, feature: FeatureExtent, rows: int) -> FlagCount:
        count, below = FlagCount(rule=rule, feature=feature.name, rows=rows), int(self._below[rule, feature.name])
        has_sides = rule == "declared_range" or (rule == "learned_range" and feature.seen)
        return count.replace(below=below, above=rows - below) if has_sides else count
