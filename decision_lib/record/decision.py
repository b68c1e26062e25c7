"""The part of the record about the rule: what it is, what it saves, and how that depends on the costs."""

from collections.abc import Sized
from typing import Literal

from decision_lib.core.value import Value
from decision_lib.record.figures import Estimate, GroupName, Number, PolicyFigures
from decision_lib.record.sentences import Sentence
from decision_lib.spec.caps import Cap, Per


def are_tiers(actions: Sized, outcomes: Sized) -> bool:
    """Whether there are several degrees of acting on one risk. A middle one is "wrong" whatever happens."""
    return len(actions) > len(outcomes) == 2


class RawCut(Value):
    """The rule in the model's own scale: take `action` when `column` compares so with `value`."""

    column: str
    comparison: Literal["above", "at_least", "below", "at_most"]
    value: float
    """Exact. A rounded copy decides a few rows differently."""
    action: str


class Band(Value):
    """The raw predictions above `low`, up to and including `high`, get `action`. A null end is open."""

    action: str
    low: float | None
    high: float | None


class Capacity(Value):
    """A cap on an action or on reviews: a share of the rows, or a count of them."""

    on: Literal["actions", "reviews"]
    action: str | None = None
    max_rate: float | None
    capacity: int | None = None
    per: Per | None = None
    """Null for a budget, and for a share."""
    periods: int | None = None
    full_periods: int | None = None
    most_used: int | None = None
    """Of a count: the periods that have rows, those in which a row was turned away, and the most taken in any."""
    shared: bool = False
    """Those three count the half of the table that was fitted on, too."""
    binding: bool
    rate: Estimate
    """The share of all test rows that used the capacity."""
    cost: Estimate
    """The audited cost minus the cost without the cap."""

    @property
    def stated(self) -> Cap:
        return Cap(self.action, self.max_rate, self.capacity, self.per)


class Cell(Value):
    """One cell of the action-by-outcome table. Rows not answered have the action `abstain` or `measure`."""

    action: str
    outcome: str
    rows: int
    cost: float
    cost_share: Number


class YieldForecast(Value):
    """What to expect from the unlabelled rows that the policy acts on."""

    rows: int
    tried: int
    expected_found: float
    low: float
    high: float
    expected_gain: float


class RankedRow(Value):
    """A candidate that a budget is spent on."""

    id: str | None = None
    file: str
    row: int
    action: str
    chance: Number = None
    expected_gain: Number = None
    """Against the cheapest action that has no cap."""


class DecisionSummary(Value):
    kind: Literal["threshold", "matrix", "go_no_go", "quantity"]
    rule: Literal["bayes", "tuned", "current", "parity"]
    actions: tuple[str, ...]
    """For two actions, the passive one first. Empty for `quantity`."""
    outcomes: tuple[str, ...]
    """For two outcomes, the negative first. Empty for `quantity`."""
    outcome_column: str | None = None
    costs_in_words: tuple[Sentence, ...]
    rule_in_words: tuple[Sentence, ...]
    """The rule's sentence, then one each for its capacity, abstention and domain action, with the spec's names."""
    raw_cut: RawCut | None = None
    bands: tuple[Band, ...] | None = None
    """In rising order, where the action depends on the raw prediction alone."""
    stated_as_bands: bool = False
    """The rule's sentence has a band for deferring, where `raw_cut` leaves the deferring out."""
    quantile: Number = None
    """`quantity` at fixed costs: the level provided."""
    margin: Number = None
    """`quantity`: the one margin of `fixed_margin`."""
    capacities: tuple[Capacity, ...] = ()
    cells: tuple[Cell, ...] = ()
    forecast: YieldForecast | None = None
    candidates: tuple[RankedRow, ...] = ()
    """Under a budget: the best of the rows without an outcome that it is spent on, in order."""
    left_out: dict[str, Sentence] = {}
    """The comparison policies that could not be computed, and why."""

    @property
    def has_tiers(self) -> bool:
        return are_tiers(self.actions, self.outcomes)


class Step(Value):
    """One bar of the waterfall: the cost after this change, and what the change saved against the step before.

    Where `current.column` has blanks, every step leaves those rows out.
    """

    step: Literal[
        "current", "naive", "cost_rule", "recalibration", "rule", "capacity", "abstention", "domain", "holdout"
    ]
    cost: Estimate
    saving: Estimate | None = None


class Challenger(PolicyFigures):
    name: str
    calibration: str
    within_chance: bool = False
    """The interval of its difference excludes 0, but among so many challengers one may by chance."""


class SensitivityRow(Value):
    """What holds if the true cost ratio is `ratio`. Every cost here is priced at that ratio."""

    factor: float
    """The ratio over the stated one."""
    ratio: Number
    """Null where costs differ by row."""
    threshold: Number
    """The Bayes threshold, or the quantile to provide."""
    cost: Number
    """Of the Bayes rule for this ratio, under the caps on actions. Null, like the next three, for a bare score."""
    action_rate: Number
    mean_quantity: Number
    changed: Number
    """The share of decisions that differ from the Bayes rule at the stated ratio."""
    policies: dict[str, Number]
    """The cost of `audited`, `current`, `naive` and the rules that need no model, each deciding as it does now."""
    savings: dict[str, Number] = {}
    """What `audited` saves against each of the others, on the rows that both decide."""


class BreakEven(Value):
    """The true ratios at which the audited policy costs less than another; a null end is open."""

    against: str
    ever: bool
    low_factor: Number = None
    high_factor: Number = None
    low_ratio: Number = None
    high_ratio: Number = None


class FeeRow(Value):
    """What holds if a deferral's true fee is `factor` times the stated one."""

    factor: float
    fee: Number
    """Null where it differs by row."""
    audited: Number
    """The cost of the audited policy, deferring as it does now."""
    cost: Number = None
    reject_rate: Number = None
    """Of the same policy, deferring by this fee; null where it defers by a coverage or a certificate."""


class Sensitivity(Value):
    varies: Sentence
    """The cost that is varied, in words."""
    ratio_of: Sentence
    stated_ratio: Number
    stated_cost: Number = None
    """The cost that is varied, unless it differs by row. A factor times this is the cost supposed."""
    table: tuple[SensitivityRow, ...]
    break_even: tuple[BreakEven, ...]
    within_caps: bool = False
    """The retuned rules keep to caps on actions. In format 1 they never did."""
    fees: tuple[FeeRow, ...] = ()
    fee_break_even: BreakEven | None = None
    """The fees at which deferring these rows is cheaper than deciding them. Its ratios are fees."""


class CurvePoint(Value):
    """Acting on the rows whose recalibrated probability, else raw score, is above `threshold`."""

    threshold: float
    cost: Number
    action_rate: Number
    net_benefit: Number = None
    net_benefit_always: Number = None


class GroupRejectRate(GroupName):
    reject_rate: Estimate


class CoverageRow(Value):
    coverage: float
    """Nominal. Tie blocks stay whole, so `achieved` may be higher."""
    achieved: Number
    risk: Estimate
    groups: tuple[GroupRejectRate, ...] = ()


class CoveragePoint(Value):
    coverage: float
    risk: Number


class GroupCertificate(GroupName):
    certified: bool
    rows: int
    coverage: float


class Certificate(Value):
    certified: bool
    """With `by`: in every group."""
    max_error_rate: float
    confidence: float
    rows: int
    """The validation rows set aside for certifying."""
    coverage: float
    """The share of those that the certified cut answers."""
    rows_needed: int | None = None
    """How many answered rows it takes even with no error; per group, with `by`."""
    void: Literal["unequal_weights", "repeated_subjects"] | None = None
    """Why the test behind a certificate does not apply to these rows."""
    reason: Sentence | None = None
    groups: tuple[GroupCertificate, ...] = ()


class Caseload(Value):
    """The rows that low confidence hands to people."""

    rate: Estimate
    per_day: Number = None
    saving: Estimate
    """What abstaining saves per row, against answering every row."""


class Selective(Value):
    risk: Literal["error_rate", "cost"]
    table: tuple[CoverageRow, ...]
    curve: tuple[CoveragePoint, ...]
    area: Number
    guarantee: Certificate | None = None
    caseload: Caseload | None = None
