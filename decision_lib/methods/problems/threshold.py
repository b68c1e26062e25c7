"""Act or leave, on the chance of an event."""

import numpy as np

from decision_lib.core.arrays import Array, Floats, Mask, as_array
from decision_lib.core.cached import cached_property
from decision_lib.core.rounding import out_of_bounds
from decision_lib.methods.forecasts.base import Forecast
from decision_lib.methods.forecasts.classes import BinaryForecast
from decision_lib.methods.problems.base import CostRatio
from decision_lib.methods.problems.capabilities import CostMatrix, Prevention
from decision_lib.methods.problems.two_way import TwoWay
from decision_lib.spec.decision import ThresholdDecision
from decision_lib.tables.batch import Batch


class Threshold(TwoWay):
    decision: ThresholdDecision
    actions = ("leave", "act")
    examples = (0.0, 1.0)
    naive_threshold = 0.5

    @property
    def outcomes(self) -> tuple[str, ...]:
        return self.classes

    @cached_property
    def prevention(self) -> Prevention | None:
        d = self.decision
        if d.event_cost is None:
            return None
        prevented = 1.0 if d.effectiveness is None else np.clip(self.price(d.effectiveness), 0, 1)
        return Prevention(prevented, self.price(d.event_cost) * self.factor)

    @cached_property
    def costs(self) -> CostMatrix:
        d = self.decision
        if self.prevention is None:
            stated = (d.true_negative, d.false_negative, d.false_positive, d.true_positive)
            tn, fn, fp, tp = (self.price(cost or 0.0) for cost in stated)
            return CostMatrix(tn, fn * self.factor, fp, tp)
        action, (prevented, event) = self.price(d.action_cost or 0.0), self.prevention
        return CostMatrix(0.0, event, action, action + (1 - prevented) * event)

    def check_rows(self, batch: Batch) -> None:
        if isinstance(column := self.decision.effectiveness, str):
            share = batch.numbers[column]
            if batch.finds(wrong := out_of_bounds(share, 0, 1)):
                complaint = f"{share[wrong][0]:g} is not a share"
                raise batch.refusal(wrong, column, complaint, "Write 0.3, not 30.", fault="out_of_range")

    def chance(self, forecast: Forecast) -> Floats:
        return BinaryForecast.expect(forecast).probability

    def happened(self, outcome: Floats) -> Mask:
        return as_array(outcome > 0)

    def naive(self, forecast: Forecast) -> Array:
        return as_array(self.chance(forecast) > self.naive_threshold).view(np.int8)

    @property
    def ratio(self) -> CostRatio:
        d = self.decision
        if d.action_cost is None:
            return CostRatio.between(d.false_negative, d.false_positive)
        return CostRatio.between(d.event_cost, d.action_cost)
