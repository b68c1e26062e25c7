"""What can be done, and what it costs. Any single cost may be a column's name."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import Discriminator, Field, Tag, model_validator

from decision_lib.core.labels import label_key
from decision_lib.core.value import Keys
from decision_lib.spec.caps import Cap, CountOfRows, caps_on
from decision_lib.spec.fields import Chance, Cost, Finite, Share, Text, Texts, one_of
from decision_lib.spec.limits import MAX_CAPS, MAX_CLASSES

_CAPS = frozenset({"max_action_rate", "capacity"})


class _Decision(Keys):
    @property
    def caps(self) -> tuple[Cap, ...]:
        return ()

    @property
    def target(self) -> tuple[str, float] | None:
        """The side and the value beyond which an amount counts as the event, where the decision defines that."""
        return None

    @property
    def effective_actions(self) -> tuple[str, ...]:
        """The actions that usually keep an outcome from being seen, where the kind of decision tells."""
        return ()

    @property
    def prices_prevention(self) -> bool:
        """Whether the costs say what share of events acting prevents."""
        return False

    @property
    def priced_outcomes(self) -> tuple[str, ...] | None:
        """The outcomes by name, where costs are given for each."""
        return None

    @property
    def terms(self) -> dict[str, object]:
        """All that prices an action. What is left out is 0."""
        return {key: getattr(self, key) or 0 for key in type(self).model_fields.keys() - _CAPS}

    @property
    def limit_columns(self) -> tuple[str, ...]:
        """Those that hold each row's own limits on an amount."""
        return ()

    @property
    def cost_columns(self) -> tuple[str, ...]:
        """The `limit_columns` are among them."""
        return tuple(dict.fromkeys(cost for cost in self._costs() if isinstance(cost, str)))

    def _costs(self) -> Iterable[object]:
        return (getattr(self, key) for key in type(self).model_fields if key not in {"kind", *_CAPS})


class ThresholdDecision(_Decision):
    """Act, or leave."""

    kind: Literal["threshold"]
    false_positive: Cost | None = None
    """The cost of acting where there is no event."""
    false_negative: Cost | None = None
    """The cost of leaving an event."""
    true_positive: Cost | None = None
    """The cost of acting on an event. Default 0."""
    true_negative: Cost | None = None
    """The cost of leaving where there is no event. Default 0."""
    action_cost: Cost | None = None
    """What acting costs, event or not. With `event_cost`, it replaces the four costs above."""
    event_cost: Cost | None = None
    """What an event costs."""
    effectiveness: Cost | None = None
    """The share of events that acting prevents. Default 1."""
    max_action_rate: Share | None = None
    """The most that may be acted on, as a share of the rows."""
    capacity: CountOfRows | None = None
    """The same as a count: `20 per day`, `per week` or `per month`; or a budget, `40`."""

    @property
    def caps(self) -> tuple[Cap, ...]:
        return caps_on("act", self.max_action_rate, self.capacity)

    @property
    def effective_actions(self) -> tuple[str, ...]:
        return ("act",)

    @property
    def prices_prevention(self) -> bool:
        return self.action_cost is not None

    @model_validator(mode="after")
    def _one_way_to_price(self) -> Self:
        one_of(self, "max_action_rate", "capacity", required=False)
        by_cell = (self.false_positive, self.false_negative, self.true_positive, self.true_negative)
        by_action = (self.action_cost, self.event_cost, self.effectiveness)
        given, other = (by_cell, by_action) if self.action_cost is None else (by_action, by_cell)
        if None in given[:2] or any(cost is not None for cost in other):
            raise ValueError("give `false_positive` and `false_negative`, or else `action_cost` and `event_cost`")
        if isinstance(self.effectiveness, float) and not 0 <= self.effectiveness <= 1:
            raise ValueError("`effectiveness` is a share from 0 to 1: write 0.3, not 30")
        return self


class MatrixDecision(_Decision):
    """One of several actions."""

    kind: Literal["matrix"]
    costs: dict[Text, dict[Text, Cost]] | None = Field(default=None, max_length=MAX_CLASSES)
    """Action to outcome to cost."""
    error: Cost | None = None
    """The one cost of naming any wrong class."""
    max_action_rate: dict[Text, Share] = Field(default={}, max_length=MAX_CAPS)
    """Action to the most that may get it, as a share of the rows."""
    capacity: dict[Text, CountOfRows] = Field(default={}, max_length=MAX_CAPS)
    """The same as a count: `20 per day`, `per week` or `per month`; or a budget, `40`."""

    @property
    def caps(self) -> tuple[Cap, ...]:
        shares, counts = self.max_action_rate, self.capacity
        return tuple(cap for name in shares | counts for cap in caps_on(name, shares.get(name), counts.get(name)))

    @property
    def priced_outcomes(self) -> tuple[str, ...]:
        return tuple(next(iter(self.costs.values()))) if self.costs else ()

    def by_class(self, classes: Sequence[str]) -> dict[str, list[float | str]]:
        """Return each action's costs in the order of the classes, which are matched by name."""
        if self.costs is None:
            return {action: [0.0 if action == name else self.error or 0.0 for name in classes] for action in classes}
        keyed = {action: {label_key(name): cost for name, cost in row.items()} for action, row in self.costs.items()}
        return {action: [row[label_key(name)] for name in classes] for action, row in keyed.items()}

    def _costs(self) -> Iterable[object]:
        return self.error, *(cost for row in (self.costs or {}).values() for cost in row.values())

    @model_validator(mode="after")
    def _one_way_to_price(self) -> Self:
        one_of(self, "costs", "error")
        if self.costs is not None and len(self.costs) < 2:
            raise ValueError("`costs` needs at least two actions")
        capped = [label_key(name) for name in (*self.max_action_rate, *self.capacity)]
        if len(set(capped)) < len(capped):
            raise ValueError("an action has two caps; keep one")
        return self


class GoNoGoDecision(_Decision):
    """Try a candidate, or not. A go costs `cost`, less `gain` on a hit."""

    kind: Literal["go_no_go"]
    above: Finite | None = None
    """A hit is an outcome strictly above this."""
    below: Finite | None = None
    """A hit is an outcome strictly below this."""
    gain: Cost
    """What a hit is worth."""
    cost: Cost
    """What a try costs."""
    max_action_rate: Share | None = None
    """The most that may be acted on, as a share of the rows."""
    capacity: CountOfRows | None = None
    """The same as a count: `20 per day`, `per week` or `per month`; or a budget, `40`."""

    @property
    def caps(self) -> tuple[Cap, ...]:
        return caps_on("go", self.max_action_rate, self.capacity)

    @property
    def effective_actions(self) -> tuple[str, ...]:
        return ("no_go",)

    @property
    def target(self) -> tuple[str, float]:
        side = str(one_of(self, "above", "below"))
        return side, getattr(self, side)

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        one_of(self, "above", "below")
        one_of(self, "max_action_rate", "capacity", required=False)
        return self


class QuantityDecision(_Decision):
    """Provide an amount. Costs are per unit."""

    kind: Literal["quantity"]
    shortfall: Cost
    """The cost of each unit too few."""
    excess: Cost
    """The cost of each unit too many."""
    min: Cost | None = None
    """The least that may be provided, or a column. Default: 0, where no outcome is negative."""
    max: Cost | None = None
    """The most that may be provided, or a column."""
    step: Cost | None = None
    """Quantities are multiples of this, or of a column."""

    @property
    def limit_columns(self) -> tuple[str, ...]:
        return tuple(limit for limit in (self.max, self.min, self.step) if isinstance(limit, str))

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if any(isinstance(cost, float) and cost <= 0 for cost in (self.shortfall, self.excess)):
            raise ValueError("`shortfall` and `excess` must be above 0, or the best quantity is infinite")
        if isinstance(self.step, float) and self.step <= 0:
            raise ValueError("`step` must be above 0")
        if isinstance(self.min, float) and isinstance(self.max, float) and self.min > self.max:
            raise ValueError("`min` is above `max`")
        return self


Decision: TypeAlias = Annotated[
    ThresholdDecision | MatrixDecision | GoNoGoDecision | QuantityDecision, Field(discriminator="kind")
]

CalibrationMethod: TypeAlias = Literal[
    "auto", "none", "platt", "beta", "isotonic", "temperature", "temperature_bias", "dirichlet", "scale", "residual",
    "counts", "remap",
]  # fmt: skip


class Calibration(Keys):
    method: CalibrationMethod = "auto"
    by: Text | Texts | None = None
    """Fit one calibrator for each level of these columns, crossed, and one for each of these named groups."""

    @model_validator(mode="before")
    @classmethod
    def _from_method(cls, value: Any) -> Any:
        return {"method": value} if isinstance(value, str) else value


class Current(Keys):
    """What runs today: a cut on the raw prediction, or a column of logged actions."""

    above: Finite | None = None
    at_least: Finite | None = None
    below: Finite | None = None
    at_most: Finite | None = None
    column: Text | None = None
    """The column of logged actions."""
    means: dict[Text, Text] = {}
    """The action that each of that column's labels stands for, where they are not the actions' names."""

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        one_of(self, "above", "at_least", "below", "at_most", "column")
        if self.means and not self.column:
            raise ValueError("`means` explains the labels of a `column`")
        return self


class Accuracy(Keys):
    """How well a reviewer tells two outcomes apart."""

    sensitivity: Chance
    """The share of the events that are seen for what they are."""
    specificity: Chance
    """The same share of the other rows."""

    @model_validator(mode="after")
    def _better_than_chance(self) -> Self:
        if self.sensitivity + self.specificity <= 1:
            raise ValueError("such a reviewer is no better than chance: the two must add up to more than 1")
        return self


# Told apart by their form, so that a mistake in one is not also blamed for not being the other.
AnyAccuracy: TypeAlias = Annotated[
    Annotated[Accuracy, Tag("Accuracy")] | Annotated[Chance, Tag("share")],
    Discriminator(lambda value: "Accuracy" if isinstance(value, dict | Accuracy) else "share"),
]


class Abstain(Keys):
    """When to hand a row to a person."""

    cost: Cost
    """The fee for one deferral, on top of the action then taken. Alone: abstain wherever that is cheapest."""
    accuracy: AnyAccuracy = 1.0
    """The chance that the reviewer sees the true outcome; or `{sensitivity: …, specificity: …}`."""
    max_rate: Share | None = None
    """The reviewers' capacity, as a share of the rows."""
    capacity: CountOfRows | None = None
    """The same as a count: `50 per day`, `per week` or `per month`; or a budget, `40`."""
    coverage: Chance | None = None
    """Answer this most confident share."""
    max_error_rate: Share | None = None
    """Answer as many rows as possible with this error rate certified."""
    confidence: Share = 0.95
    """How sure the certificate of `max_error_rate` is."""
    by: Text | None = None
    """Meet `coverage` or `max_error_rate` in each level of this column."""

    @property
    def caps(self) -> tuple[Cap, ...]:
        return caps_on(None, self.max_rate, self.capacity)

    @model_validator(mode="after")
    def _one_aim(self) -> Self:
        aim = one_of(self, "max_rate", "capacity", "coverage", "max_error_rate", required=False)
        if self.confidence != 0.95 and aim != "max_error_rate":
            raise ValueError("`confidence` goes with `max_error_rate`")
        if self.by and aim not in ("coverage", "max_error_rate"):
            raise ValueError("`by` goes with `coverage` or `max_error_rate`")
        return self
