"""The figures of one policy on one set of rows."""

import math
from enum import StrEnum
from statistics import NormalDist
from typing import Annotated, TypeAlias

from pydantic import AfterValidator, Field

from decision_lib.core.census import Key
from decision_lib.core.confidence import TAIL
from decision_lib.core.value import Value
from decision_lib.record.sentences import Sentence

# An undefined or infinite number is null.
Number: TypeAlias = Annotated[float | None, AfterValidator(lambda x: x if x is not None and math.isfinite(x) else None)]


class Undefined(StrEnum):
    """Why an estimate has no value."""

    NO_ROWS = "there are no such rows"
    NOTHING_TO_COMPUTE = "there are no rows to compute it on"
    NO_OUTCOME = "no row has an outcome"
    NO_ANSWERED_OUTCOME = "no answered row has an outcome"
    NONE_ANSWERED = "no row was answered"
    NO_NEGATIVE = "no answered row is known to be negative"
    NO_POSITIVE = "no answered row is known to be positive"
    NO_EVENT = "no row is known to be positive"
    NONE_TRIED = "no row with an outcome was acted on"
    NONE_ACTED_ON = "no group was acted on"
    NO_EVENT_LEFT_ALONE = "no row that was left alone by lot had the event"
    ONE_GROUP = "there are not two groups to compare"
    NO_RATIO = "a ratio needs values above zero"
    WITHHELD = "withheld to protect a small group"


def _unset(value: object) -> bool:
    return value is None or value is False


class Estimate(Value):
    """A value with its two-sided 95% interval. `n` and `count` are unweighted."""

    value: Number = None
    low: Number = None
    high: Number = None
    n: int = 0
    count: int | None = Field(default=None, exclude_if=_unset)
    reason: str | None = Field(default=None, exclude_if=_unset)
    """Why the value is undefined: one of `Undefined`."""
    approximate: bool = Field(default=False, exclude_if=_unset)
    """With weights, clusters, `logged`, or costs that differ by row, the interval has no guarantee."""
    effective_n: float | None = Field(default=None, exclude_if=_unset)
    bounds_only: bool = Field(default=False, exclude_if=_unset)
    """Much of the interval is what rows that nobody could see may have been. The value takes the forecast for them."""
    clustered_by: str | None = Field(default=None, exclude_if=_unset)
    """`day`, `week` or `month`: the figure varies between those more than its rows explain, and is widened for it."""

    @property
    def is_weighted(self) -> bool:
        """Whether this is a rate that its own counts do not give."""
        return self.count is not None and self.value is not None and abs(self.count - self.value * self.n) > 1e-6

    def negated(self) -> "Estimate":
        value, low, high = (None if end is None else 0.0 - end for end in (self.value, self.high, self.low))
        return self.replace(value=value, low=low, high=high)

    def times(self, factor: float) -> "Estimate":
        """The factor is positive."""
        ends = {end: getattr(self, end) for end in ("value", "low", "high")}
        return self.replace(**{end: None if x is None else x * factor for end, x in ends.items()})

    def clearly_above(self, limit: float, among: int = 1) -> bool:
        """Return whether the interval stays above `limit`, allowing for `among` such comparisons.

        The lower arm is stretched as Bonferroni's correction would stretch a normal interval's: by
        z(α / (2 among)) / z(α / 2). An undefined estimate is above nothing.

        Examples
        --------
        >>> estimate = Estimate(value=3, low=1, high=5)
        >>> estimate.clearly_above(0), estimate.clearly_above(0, among=20)
        (True, False)
        """
        if self.value is None or self.low is None:
            return False
        stretch = NormalDist().inv_cdf(TAIL / among) / NormalDist().inv_cdf(TAIL)
        return self.value - stretch * (self.value - self.low) > limit

    def clearly_below(self, limit: float, among: int = 1) -> bool:
        """The mirror image of `clearly_above`."""
        return self.negated().clearly_above(-limit, among)


WITHHELD = Estimate(reason=Undefined.WITHHELD)


class Figures(Value):
    """A figure that the kind of decision lacks is null."""

    rows: int
    cost: Estimate
    total_cost: Number = None
    normalized_cost: Number = None
    error_rate: Estimate
    reject_rate: Estimate
    action_rate: Estimate | None = None
    false_positive_rate: Estimate | None = None
    false_negative_rate: Estimate | None = None
    recall: Estimate | None = None
    precision: Estimate | None = None
    """The events that end up acted on, by the rule or a reviewer: among all events, and among all that is acted on."""
    shortfall_rate: Estimate | None = None
    mean_quantity: Number = None
    service_level: Estimate | None = None
    """`quantity`: the share of outcomes that the quantity met."""
    promised_service_level: Number = None
    """What the recalibrated forecast said that share would be."""
    expected_cost: Number = None
    """Over all rows, from the recalibrated forecast alone. Given, like `changed`, while some wait for an outcome."""


class PolicyFigures(Figures):
    threshold: Number = None
    """On the scale that the policy reads: the recalibrated probability for `bayes`, else the raw prediction."""
    description: Sentence = ""
    difference: Estimate | None = None
    """This policy's cost minus the audited one's, paired by row: positive where the audited policy is cheaper."""
    changed: Estimate | None = None
    """The share of rows that it decides otherwise than the audited policy."""
    actions: dict[str, int] = {}
    """For tiers: how many rows get each action."""
    action_shares: dict[str, Number] = {}
    """The same as shares, which follow the weights."""
    net_benefit: Number = None
    """True positives per row, less false positives weighted by the odds of the cost threshold."""
    tried: int | None = None
    found: int | None = None
    missed: int | None = None
    """Labelled rows acted on; the positives among them; the positives that were answered and not acted on."""
    utility: Number = None
    """`go_no_go`: the total gain less the total cost."""


class GroupName(Value):
    by: tuple[str, ...]
    level: tuple[str | None, ...]
    """Null is an empty cell."""

    @property
    def key(self) -> Key:
        return frozenset(zip(self.by, self.level, strict=True))


class GroupCalibration(Value):
    """What the recalibrated forecast expected against what happened; `calibration.checked` says of what."""

    predicted: Number
    observed: Estimate
    miscalibrated: bool = False
    off_on_average: bool = False
    """Those two differ clearly. A group is also miscalibrated if a calibrator of its own would clearly save."""
    saving: Estimate | None = None
    """What a calibrator of the group's own would save per row, where validation had the rows to fit one."""


class Group(Figures, GroupName):
    """The audited policy in one group."""

    flag_rate: Estimate | None = None
    saving: Estimate | None = None
    """Today's cost minus the audited cost, paired."""
    changed: Estimate | None = None
    expected_saving: Number = None
    """Against today's rule, or else `naive`: the share decided otherwise, and what the forecast says that saves."""
    relative_action_rate: Estimate | None = None
    """The action rate over that of the highest group of the same `by`."""
    calibration: GroupCalibration | None = None
    challengers: dict[str, Estimate] = {}
    """Each challenger's cost minus the audited model's."""
    worse_off: bool = False
    above_average: bool = False
    """Its cost is clearly above its cost under today's rule; and the overall cost. Both allow for all the groups."""


class Period(Figures):
    start: str
    """The period's first day, as YYYY-MM-DD."""
    flag_rate: Estimate | None = None
