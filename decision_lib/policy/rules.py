"""Rules: the ways to get from a prediction to an action."""

import operator
from typing import Annotated, Literal, NamedTuple, TypeAlias

import numpy as np
from pydantic import Field

from decision_lib.core.arrays import Array, Floats, Mask, as_array
from decision_lib.core.rounding import widened
from decision_lib.core.value import Value
from decision_lib.methods.forecasts.base import Forecast
from decision_lib.methods.problems import Problem
from decision_lib.record.parity import Scale
from decision_lib.rows.actions import read_actions
from decision_lib.spec.columns import GroupBy
from decision_lib.spec.decision import Current
from decision_lib.tables.batch import Batch
from decision_lib.tables.groups import by_group

_COMPARE = {"above": operator.gt, "at_least": operator.ge, "below": operator.lt, "at_most": operator.le}


class RuleInputs(NamedTuple):
    """What a rule may look at."""

    problem: Problem
    raw: Forecast
    forecast: Forecast  # recalibrated
    batch: Batch

    def as_actions(self, values: Floats) -> Array:
        return values if self.problem.amounts else values.astype(np.intp)


class _Rule(Value):
    def covers(self, inputs: RuleInputs) -> Mask | None:
        """Return the rows that the rule has an action for; None is all."""
        return None

    def threshold(self, problem: Problem) -> float | None:
        """Return where it cuts, on the scale that it reads."""
        return None


class Bayes(_Rule):
    """Take the action of least expected cost."""

    kind: Literal["bayes"] = "bayes"
    recalibrated: bool = True

    def actions(self, inputs: RuleInputs) -> Array:
        return inputs.problem.bayes(inputs.forecast if self.recalibrated else inputs.raw)

    def threshold(self, problem: Problem) -> float | None:
        return problem.critical_chance if problem.two_way else None


class Naive(_Rule):
    kind: Literal["naive"] = "naive"

    def actions(self, inputs: RuleInputs) -> Array:
        return inputs.problem.naive(inputs.raw)

    def threshold(self, problem: Problem) -> float | None:
        return problem.two_way.naive_threshold if problem.two_way else None


class Cut(_Rule):
    """Act on one side of a value of the raw prediction."""

    kind: Literal["cut"] = "cut"
    comparison: Literal["above", "at_least", "below", "at_most"]
    value: float
    typed: bool = False
    """A person wrote the value, so a prediction that misses it only in its last bits lies on it."""

    @property
    def edge(self) -> float:
        """The value that predictions are compared with exactly."""
        if not self.typed:
            return self.value
        low, high = widened(self.value, self.value)
        return high if self.comparison in ("above", "at_most") else low

    def actions(self, inputs: RuleInputs) -> Array:
        return self.acts_on(inputs.raw.point).view(np.int8)

    def acts_on(self, prediction: Array | float) -> Mask:
        return as_array(_COMPARE[self.comparison](prediction, self.edge))

    def threshold(self, problem: Problem) -> float | None:
        return self.value


class Thresholds(_Rule):
    """Act above a threshold of the row's group, on the recalibrated forecast."""

    kind: Literal["thresholds"] = "thresholds"
    scale: Scale
    common: float
    by: tuple[GroupBy, ...] = ()
    groups: dict[str, float] = {}
    """By the group's key. A thin or unseen group is not here, and has the `common` one."""

    def score(self, inputs: RuleInputs) -> Floats:
        """Where costs differ by row, a limit on a rate is met most cheaply by the gain for each unit of that rate."""
        two_way = inputs.problem.two_way
        assert two_way
        chance = two_way.chance(inputs.forecast)
        if self.scale == "probability":
            return chance
        per = {"gain": np.ones(1), "gain_per_event": chance, "gain_per_non_event": 1 - chance}[self.scale]
        return as_array(two_way.gain(inputs.forecast) / np.maximum(per, 1e-12))

    def actions(self, inputs: RuleInputs) -> Array:
        cuts = by_group(self.by, inputs.batch, self.groups, self.common)
        return as_array(self.score(inputs) > cuts).view(np.int8)

    def threshold(self, problem: Problem) -> float | None:
        return self.common if self.scale == "probability" and not self.groups else None


class Constant(_Rule):
    kind: Literal["constant"] = "constant"
    action: float

    def actions(self, inputs: RuleInputs) -> Array:
        return inputs.problem.everywhere(self.action, len(inputs.batch))


class Margin(_Rule):
    """Provide the raw mean plus one margin."""

    kind: Literal["margin"] = "margin"
    margin: float

    def actions(self, inputs: RuleInputs) -> Array:
        assert inputs.problem.amounts
        return inputs.problem.amounts.feasible(inputs.raw.point + self.margin)


class FromColumn(_Rule):
    """The actions that were taken: labels, or numbers where the action is an amount."""

    kind: Literal["logged"] = "logged"
    column: str
    means: dict[str, str] = {}

    def actions(self, inputs: RuleInputs) -> Array:
        return inputs.as_actions(np.nan_to_num(read_actions(self.column, self.means, inputs.problem, inputs.batch)))

    def covers(self, inputs: RuleInputs) -> Mask | None:
        given = ~np.isnan(read_actions(self.column, self.means, inputs.problem, inputs.batch))
        return None if given.all() else given


Rule: TypeAlias = Annotated[
    Bayes | Naive | Cut | Thresholds | Constant | Margin | FromColumn, Field(discriminator="kind")
]


def current_rule(current: Current) -> Rule:
    if current.column:
        return FromColumn(column=current.column, means=current.means)
    [(comparison, value)] = current.model_dump(exclude_none=True, exclude={"means"}).items()
    return Cut(comparison=comparison, value=value, typed=True)
