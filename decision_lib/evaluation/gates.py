"""Each gate's metric, in each of the gate's groups."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from decision_lib.evaluation.batch import BatchEvaluation, Topic
from decision_lib.policy.steps import DecisionSteps
from decision_lib.record.figures import Estimate, GroupName
from decision_lib.rows.spellings import Spellings
from decision_lib.spec.gates import Gate
from decision_lib.stats.accumulator import Each
from decision_lib.stats.breakdown import Breakdown
from decision_lib.stats.measure import Measure
from decision_lib.stats.units import Distributions, UnitSums
from decision_lib.tables.groups import check_levels, grouping_named

_OF_ANSWERED = ("false_negative_rate", "false_positive_rate")


@dataclass(frozen=True)
class GateEvidence:
    gate: Gate
    overall: Estimate
    groups: Distributions  # one cell, for a gate without `by`
    names: list[GroupName]
    deferred: float | None = None  # the share of the rows that a miss or false alarm rate leaves out


class GateMetrics(Topic[dict[str, list[GateEvidence]]]):
    """For the `audited` policy, and where there are such, for the `proposal` and the parity policies."""

    def start(self) -> None:
        self._overall, self._units = Each[tuple[str, int], Breakdown](), Each[tuple[str, int], UnitSums]()
        self._spellings = Spellings()

    def add(self, batch: BatchEvaluation) -> None:
        spec = self.plan.spec
        self._spellings.merge(batch.spellings)
        policies = {"audited": batch.steps} | ({"proposal": batch.proposed} if batch.proposed else {})
        for name, steps in (policies | batch.parity_policies).items():
            for place, gate in enumerate(spec.gates):
                measure = {str(gate.metric): measure_of(batch, steps, gate.metric)}
                grouping = grouping_named(gate.by, spec.columns)
                left_out = (
                    {"deferred": batch.figures(steps.final)["reject_rate"]} if gate.metric in _OF_ANSWERED else {}
                )
                self._overall.setdefault((name, place), Breakdown()).add(batch.measured(measure | left_out))
                self._units.setdefault((name, place), UnitSums()).add(batch.measured(measure, grouping))

    def merge(self, other: Self) -> Self:
        super().merge(other)
        spec = self.plan.spec
        for (_, place), units in self._units.items():
            check_levels(grouping_named(spec.gates[place].by, spec.columns), len(units))
        return self

    def result(self) -> dict[str, list[GateEvidence]]:
        evidence: dict[str, list[GateEvidence]] = {"audited": [], "proposal": []}
        for (name, place), sums in self._units.items():
            gate, groups = self.plan.spec.gates[place], sums.result()
            names, table = self._spellings.arranged(grouping_named(gate.by, self.plan.spec.columns), groups.table)
            [overall] = self._overall[name, place].result().cells()
            deferred = (overall["deferred"].value or None) if "deferred" in overall else None
            evidence.setdefault(name, []).append(
                GateEvidence(gate, overall[gate.metric], replace(groups, table=table), names, deferred)
            )
        return evidence


def measure_of(batch: BatchEvaluation, steps: DecisionSteps, metric: str) -> Measure:
    if metric == "saving":
        return batch.saving(steps.final, against=batch.policies["current"])
    if metric == "flag_rate":
        nowhere = np.zeros(len(batch.rows), bool)  # a frozen policy may have no domain
        return Measure(steps.flags.outside) if steps.flags else Measure(nowhere, nowhere)
    return batch.figures(steps.final)[metric]
