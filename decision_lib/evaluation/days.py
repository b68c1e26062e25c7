"""Each gate's metric, and the saving, by day: what this review adds to those before it."""

from dataclasses import dataclass

from decision_lib.evaluation.batch import BatchEvaluation, Topic
from decision_lib.evaluation.gates import measure_of
from decision_lib.methods.running.days import Day
from decision_lib.methods.running.tally import DaySums
from decision_lib.stats.accumulator import Each
from decision_lib.tables.groups import grouping_named


@dataclass(frozen=True)
class DayEvidence:
    gates: list[tuple[Day, ...]]
    saving: tuple[Day, ...]
    against: str | None  # the rule that the saving is measured against, where the policy is frozen


class Days(Topic[DayEvidence]):
    def start(self) -> None:
        self._sums = Each[int | str, DaySums]()

    @property
    def _against(self) -> str | None:
        if not self.plan.frozen or self.plan.policy.rule_name == "current":
            return None
        return next((name for name in ("current", "naive") if name in self.plan.fitted.rules), None)

    def add(self, batch: BatchEvaluation) -> None:
        spec = self.plan.spec
        if not (time := spec.columns.time) or self.plan.folds:  # cross-fitted rows are judged by other policies
            return
        for place, gate in enumerate(spec.gates):
            measure = {str(gate.metric): measure_of(batch, batch.steps, gate.metric)}
            grouping = grouping_named(gate.by, spec.columns)
            self._sums.setdefault(place, DaySums(time)).add(batch.measured(measure, grouping))
        if self._against:
            saving = batch.saving(batch.audited, against=batch.policies[self._against])
            self._sums.setdefault("saving", DaySums(time)).add(batch.measured({"saving": saving}))

    def result(self) -> DayEvidence:
        days = {name: sums.result() for name, sums in self._sums.items()}
        gates = [days.get(place, ()) for place in range(len(self.plan.spec.gates))]
        return DayEvidence(gates, days.get("saving", ()), self._against)
