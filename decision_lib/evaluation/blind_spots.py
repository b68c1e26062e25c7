"""Which leads on blind spots hold up on rows that their search did not see."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from decision_lib.core.arrays import Mask
from decision_lib.core.confidence import TAIL
from decision_lib.evaluation.batch import BatchEvaluation, Topic
from decision_lib.evaluation.first_pass import searches_of
from decision_lib.evaluation.variants import Variant
from decision_lib.fitting.leads import Lead, Search, searched_features, signal
from decision_lib.methods.calibration.recalibration import Recalibration
from decision_lib.methods.problems.capabilities import Rate
from decision_lib.methods.slices.reach import SHARES
from decision_lib.policy.choices import Choices, Status
from decision_lib.policy.rules import Bayes, Thresholds
from decision_lib.policy.steps import Overruled
from decision_lib.record.blind_spots import BlindSpot, LeastFault, SeenRate, SliceSearch
from decision_lib.spec import Spec
from decision_lib.stats.accumulator import Each, Totals
from decision_lib.stats.breakdown import Breakdown
from decision_lib.stats.group_means import GroupMeans
from decision_lib.stats.measure import Measure
from decision_lib.tables.groups import GroupCodes

_INSIDE = "inside"
_SAVINGS = ("saving", "saving of its own")


class BlindSpotEvidence(NamedTuple):
    spots: tuple[BlindSpot, ...] = ()
    search: SliceSearch | None = None


class BlindSpots(Topic[BlindSpotEvidence]):
    def start(self) -> None:
        self._whole, self._thirds, self._rows = Each[str, Breakdown](), Each[str, Breakdown](), Totals[str]()

    @property
    def _searches(self) -> dict[str, Search]:
        return searches_of(self.plan, self.overview)

    def add(self, batch: BatchEvaluation) -> None:
        for role, search in self._searches.items():
            self._rows.merge({role: np.sum(batch.rows.settled & ~batch.outcomes.blind & ~batch.searched[role])})
            for lead in search.leads:
                inside, confirming = batch.leads[lead.group.name]
                self._rows.merge({lead.group.name: inside.sum()})
                self._try(lead, search.common, batch, confirming)

    def _try(self, lead: Lead, common: Recalibration, batch: BatchEvaluation, inside: Mask) -> None:
        if batch.rows.portion is None:  # under `prevalence`, an interval rests on the rows of other cells too
            if not inside.any():
                return
            batch, inside = batch.narrowed(inside), inside[inside]
        inputs, outcomes, as_it_is = batch.inputs, batch.outcomes, batch.steps.with_domain
        for_all, mended = (_deciding_by(calibration, batch) for calibration in (common, lead.calibration))
        if isinstance(batch.fitted.policy.rule, Thresholds):  # or giving up parity would count as a saving
            as_it_is = for_all
        savings = (batch.net_ledger.difference(other, less=mended) for other in (as_it_is, for_all))
        common_forecast = common.apply(inputs.raw, inputs.batch)
        forecast = inputs.forecast if inputs.forecast.is_distribution else common_forecast
        chance, happened = signal(inputs.problem, forecast, lead.state)
        rates = {
            "predicted": Measure.mean(chance, outcomes.informative),
            "observed": outcomes.rate(Rate(happened), outcomes.informative),
        }
        third = np.searchsorted(lead.thirds, signal(inputs.problem, common_forecast, lead.state)[0])
        for sums, measures, cells in (
            (self._whole, rates | dict(zip(_SAVINGS, savings, strict=True)), GroupCodes(inside * 1, ("", _INSIDE))),
            (self._thirds, rates, GroupCodes(inside * (third + 1), ("", "1", "2", "3"))),
        ):
            sums.setdefault(lead.group.name, Breakdown()).add(batch.measured(measures)._replace(groups=cells))

    def result(self) -> BlindSpotEvidence:
        if not self._searches:
            return BlindSpotEvidence()
        leads = {lead.group.name: (lead, role) for role, search in self._searches.items() for lead in search.leads}
        tables = {name: self._whole[name].result().of([_INSIDE]) for name in leads if name in self._whole}
        spots = [self._spot(*leads[name], tables[name]) for name in _confirmed(tables)]
        spots.sort(key=lambda spot: -spot.rows * (spot.saving.value or 0))
        return BlindSpotEvidence(tuple(spots), self._search(len(tables)))

    def _spot(self, lead: Lead, role: str, table: GroupMeans) -> BlindSpot:
        thirds = self._thirds[lead.group.name].result()
        [whole] = _rates(table)
        return BlindSpot(
            **dict(whole),
            name=lead.group.name,
            where=lead.where,
            rows=int(self._rows[lead.group.name]),
            saving=table.estimates("saving")[0],
            outcome=None if lead.state is None else self.plan.problem.outcomes[lead.state],
            thirds=tuple(_rates(thirds.of(list(filter(None, thirds.keys))))),
            found_in="test" if role == "test" else "validation",
        )

    def _search(self, tested: int) -> SliceSearch:
        """The last search is that of the newest rows, so its reach is the one that counts."""
        *_, (role, last) = self._searches.items()
        searched, confirming = {role: own.rows for role, own in self._searches.items()}, int(self._rows[role])
        return SliceSearch(
            columns=tuple(feature.column for feature in searched_features(self.plan.spec)),
            validation_rows=searched.get("validation", 0),
            test_rows=searched.get("test", 0),
            confirming_rows=confirming,
            tested=tested,
            least_faults=tuple(
                LeastFault(share=s, odds=last.reach.least_odds(s, confirming)) for s in SHARES if last.reach
            ),
            settings=_settings(self.plan.spec),
        )


def _deciding_by(calibration: Recalibration, batch: BatchEvaluation) -> Choices:
    """Return the audited choices with the cheapest actions under another calibrator, within the same caps.

    The same rows are deferred or overruled. A share that is deferred need not be the cheapest one, so to move it could
    pay even where the forecast is right.
    """
    policy, steps, inputs = batch.fitted.policy.replace(rule=Bayes()), batch.steps, batch.inputs
    inputs = inputs._replace(forecast=calibration.apply(inputs.raw, inputs.batch))
    action = batch.applied("audited", Variant.of(policy, inputs, steps.flags)).within_capacity.action
    overruled, as_it_is = Overruled.of(policy, len(action), steps.flags, False), steps.with_domain
    by_the_rule = (as_it_is.statuses == Status.ANSWERED) & ~(overruled.rows & (overruled.by.kind != "flag"))
    return Choices(np.where(by_the_rule, action, as_it_is.action), as_it_is.status)


def _confirmed(tables: Mapping[str, GroupMeans]) -> Iterator[str]:
    """Holm's procedure, by bounds: each lead that is confirmed leaves its share of the risk to the others."""
    left = dict(tables)
    while passing := [name for name, table in left.items() if _saves(table, TAIL / len(left))]:
        yield from passing
        left = {name: table for name, table in left.items() if name not in passing}


def _saves(table: GroupMeans, tail: float) -> bool:
    return all(table.means[name].bounds(tail)[0][0] > 0 for name in _SAVINGS)


def _rates(table: GroupMeans) -> Sequence[SeenRate]:
    pairs = zip(table.means["predicted"].value.tolist(), table.estimates("observed"), strict=True)
    return [SeenRate(predicted=predicted, observed=observed) for predicted, observed in pairs]


def _settings(spec: Spec) -> dict[str, object]:
    groups = spec.columns.model_dump(mode="json", exclude_defaults=True).get("groups", [])
    return {"groups": groups, **spec.calibration.model_dump(mode="json"), "rule": spec.rule}
