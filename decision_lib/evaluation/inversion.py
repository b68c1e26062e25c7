"""Whether the model is worse than chance, once weights and subjects are allowed for."""

from functools import partial

import numpy as np
from scipy import special

from decision_lib.evaluation.batch import BatchEvaluation, Topic
from decision_lib.stats.breakdown import Breakdown
from decision_lib.stats.measure import Measure

SIGNIFICANCE = 0.005


class Inversion(Topic[bool]):
    """The first pass takes rows for independent and alike. Where they are not, a t test over the units must agree."""

    def start(self) -> None:
        self._overall = Breakdown()

    def add(self, batch: BatchEvaluation) -> None:
        agreement, rows, outcomes = self.overview.scores["raw"].inverted, batch.rows, batch.outcomes
        if agreement and not (rows.weight is None and rows.subjects is None):
            values = outcomes.value(partial(agreement, batch.inputs.raw))
            measure = Measure.amount(values, outcomes.informative, -np.inf, np.inf)
            self._overall.add(batch.measured({"agreement": measure}))

    def result(self) -> bool:
        if not self._overall:
            return bool(self.overview.scores["raw"].inverted)
        agreement = self._overall.result().means["agreement"]
        freedom = np.maximum(agreement.basis.effective_n - 1, 1)
        error = agreement.standard_error * np.sqrt((freedom + 1) / freedom)
        return bool((agreement.value < special.stdtrit(freedom, SIGNIFICANCE) * error).item())
