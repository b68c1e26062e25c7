"""Counting later rows against the reference, batch by batch."""

from collections.abc import Iterator

from decision_lib.methods.drift.alarm import DriftTests, weigh_evidence
from decision_lib.methods.drift.inputs import flag_evidence, label_evidence, number_evidence
from decision_lib.methods.drift.levels import LevelCounts
from decision_lib.methods.drift.novelty import NewLevels
from decision_lib.methods.drift.numbers import KnotCounts
from decision_lib.methods.drift.observed import EffectiveUnits, Observed, outcome_worth
from decision_lib.methods.drift.outputs import BandedCounts, outcome_evidence, prediction_evidence
from decision_lib.methods.drift.reference import DriftReference
from decision_lib.record.drift import Drift
from decision_lib.stats.accumulator import Accumulator, Each, Totals
from decision_lib.stats.two_sample import Sizes


class DriftTally(Accumulator[Observed, Drift]):
    """Tests later rows against the reference. A column that either of them lacks is not checked.

    The checks hold values alone; `text.drift.with_summaries` puts them into words.
    """

    def __init__(self, reference: DriftReference) -> None:
        self.settings = reference
        self._units = EffectiveUnits()
        self._numeric = Each({name: KnotCounts(column) for name, column in reference.numeric.items()})
        self._categorical = Each({name: LevelCounts(column) for name, column in reference.categorical.items()})
        self._groups = Each({name: LevelCounts(column) for name, column in reference.groups.items()})
        self._new = Each({name: NewLevels(column) for name, column in reference.novelty.items()})
        self._prediction = BandedCounts(reference.prediction)
        self._outcome = BandedCounts(reference.outcome)
        self._expected_cost = KnotCounts(reference.expected_cost) if reference.expected_cost else None
        self._flags, self._states = Totals[str](), Totals[str]()

    def add(self, observed: Observed) -> None:
        if not len(observed):
            return
        self._units.add(observed)
        for name in self._numeric.keys() & observed.numeric.keys():
            self._numeric[name].add(observed.numeric[name], observed.weight)
        for counts, columns in ((self._categorical, observed.categorical), (self._groups, observed.groups)):
            for name in counts.keys() & columns.keys():
                counts[name].add(columns[name], observed.weight)
        for name in self._new.keys() & (labels := observed.labels).keys():
            self._new[name].add(labels[name], observed.weight)
        self._prediction.add((observed.prediction, observed))
        self._outcome.add((observed.known.outcome, observed.known))
        if observed.by_state is not None:
            self._states.add(expected=observed.by_state)
        if self._expected_cost and observed.expected_cost is not None:
            self._expected_cost.add(observed.expected_cost, observed.weight)
        if observed.outside is not None:
            self._flags.merge({"checked": observed.weight_of(), "outside": observed.weight_of(observed.outside)})

    def result(self) -> Drift:
        return weigh_evidence(self.evidence(), reference_rows=self.settings.rows, rows=self._units.rows)

    def evidence(self) -> list[DriftTests]:
        sizes = Sizes(self.settings.units, self._units.result())
        return list(self._evidence(sizes)) if sizes.after else []

    def _evidence(self, sizes: Sizes) -> Iterator[DriftTests]:
        for name, knots in self._numeric.items():
            if knots.weight:
                yield number_evidence(name, knots, sizes, is_date=name in self.settings.dates)
        for name, counts in self._categorical.items():
            yield from label_evidence(name, "feature", counts, self._new.get(name), sizes)
        for name, counts in self._groups.items():
            yield from label_evidence(name, "group", counts, self._new.get(name), sizes)
        yield from prediction_evidence(self.settings, self._prediction, self._expected_cost, sizes)
        worth = self.settings.outcome_worth, outcome_worth(self._states.get("expected"))
        yield from outcome_evidence(self.settings, self._outcome, self._prediction, sizes, sizes.part(*worth))
        if self.settings.flags and self._flags["checked"]:
            rate = float(self._flags["outside"] / self._flags["checked"])
            yield flag_evidence(self.settings.flags, rate, sizes.after)
