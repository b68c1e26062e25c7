"""What every decision problem is built on."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from decision_lib.core.arrays import Array, Floats, Mask
from decision_lib.core.cached import cached_property
from decision_lib.methods.forecasts.base import ByRow, Forecast
from decision_lib.methods.problems.capabilities import (
    Amounts,
    Checking,
    Choosing,
    Costing,
    Discrete,
    Prevention,
    TwoActions,
)
from decision_lib.spec.decision import Decision
from decision_lib.tables.batch import Batch

TIE = 1e-12  # expected costs this close, relatively, are equal


class CostRatio(NamedTuple):
    """The cost that the sensitivity table varies, over the one that it is set against."""

    value: float | None  # None where costs differ by row
    outcome: str | None = None  # whose costs are varied, where there is a choice
    cost: float | None = None  # the one that is varied, where it is one positive number

    @classmethod
    def between(cls, cost: float | str | None, other: float | str | None, outcome: str | None = None) -> Self:
        if not (isinstance(cost, float) and cost > 0):
            return cls(None, outcome)
        return cls(cost / other if isinstance(other, float) and other > 0 else None, outcome, cost)


@dataclass(frozen=True)
class Problem(Choosing, Costing, Checking):
    """A spec's decision, on some rows."""

    decision: Decision
    classes: tuple[str, ...]
    numbers: Mapping[str, Floats] = field(default_factory=dict)  # the rows' columns, for costs that name one
    factor: float = 1.0  # multiplies the cost that `ratio` is about; every cost is linear in it

    # What it can do beyond choosing, costing and checking

    @property
    def discrete(self) -> Discrete | None:
        return None

    @property
    def two_way(self) -> TwoActions | None:
        return None

    @property
    def amounts(self) -> Amounts | None:
        return None

    @property
    def prevention(self) -> Prevention | None:
        return None

    # What there is to choose from

    @property
    def actions(self) -> tuple[str, ...]:
        return ()

    @property
    def outcomes(self) -> tuple[str, ...]:
        return ()

    @abstractmethod
    def action_named(self, name: str) -> float | None:
        """Return the action that a label stands for, if any."""

    # Its costs

    @abstractmethod
    def check_costs(self) -> None:
        """Refuse stated costs that leave nothing to decide."""

    def check_rows(self, batch: Batch) -> None:
        """Refuse a row whose own costs are impossible."""

    @property
    def critical_chance(self) -> float | None:
        """The probability above which to act, or the quantile to provide, where one holds for all rows."""
        return None

    @property
    @abstractmethod
    def ratio(self) -> CostRatio: ...

    @cached_property
    def cost_columns(self) -> tuple[str, ...]:
        return self.decision.cost_columns

    def everywhere(self, action: float, rows: int) -> Array:
        """Return one action for each row."""
        return np.full(rows, int(action))

    def price(self, cost: float | str) -> ByRow:
        return self.numbers[cost] if isinstance(cost, str) else cost

    def on(self, batch: Batch) -> Self:
        return replace(self, numbers=batch.numbers) if self.cost_columns else self

    def rescaled(self, factor: float) -> Self:
        return replace(self, factor=factor)

    def confidently_wrong(self, forecast: Forecast, action: Array, outcome: Floats) -> Mask:
        return self.error(action, outcome) & (self.doubt(forecast, action) <= 0.1 + TIE)
