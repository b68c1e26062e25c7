"""The part of the record about where the model may be trusted."""

from decision_lib.core.value import Value
from decision_lib.record.figures import Estimate, Figures, Number
from decision_lib.record.sentences import Sentence


class FeatureExtent(Value):
    """What the domain holds of one feature."""

    name: str
    low: Number = None
    high: Number = None
    """The limits of the learned range, its margin included."""
    seen: tuple[Number, Number] | None = None
    """The lowest and highest value in the rows learned from."""
    declared: tuple[Number, Number] | None = None
    categories: int | None = None
    """How many were seen, for a categorical feature."""
    may_be_missing: bool = False
    date: bool = False
    """Its numbers here are days since 1970."""

    @property
    def margins(self) -> tuple[float, float]:
        """How far the limits lie below and above the values seen. It is negative where a wild value was left out."""
        least, most = self.seen or (None, None)
        if least is None or most is None or self.low is None or self.high is None:
            return 0, 0
        return least - self.low, self.high - most


class FlagCount(Value):
    """The test rows that one rule flagged for one feature."""

    rule: str
    feature: str | None
    rows: int
    below: int | None = None
    above: int | None = None
    """For a range: those of the rows under its lower limit, and those over its upper one. Limits include the margin."""


class DistanceBand(Value):
    """The test rows on one side of the domain at a like distance from the nearest reference row, decided as usual."""

    outside: bool
    low: float
    high: Number
    """In multiples of the distance at which a row is flagged; null for no end. Other rules flag nearer rows too."""
    rows: int
    cost: Estimate
    error_rate: Estimate


class PricedAction(Value):
    action: Sentence
    cost: Number
    """Per validation row outside the domain; null where too few lay outside, other than by chance."""
    chosen: bool


class DomainSummary(Value):
    statement: tuple[Sentence, ...]
    """The domain statement, a paragraph each."""
    comparison: Sentence = ""
    """The paragraph of `statement` that compares the rows inside with those outside."""
    learned_from: str | None
    """`training` or `validation`; null where there are declared ranges only."""
    learned_rows: int
    features: tuple[FeatureExtent, ...]
    skipped_rules: dict[str, Sentence] = {}
    """The rules that did not run, and why."""
    flag_rate: Estimate
    chance_rate: Number
    """The share of rows from inside the domain that would be flagged all the same."""
    flags: tuple[FlagCount, ...]
    inside: Figures
    outside: Figures
    """Of the audited policy, its domain action included."""
    outside_as_usual: Figures
    """Of the same rows, decided as if they lay inside."""
    by_distance: tuple[DistanceBand, ...] = ()
    """The bands that have rows, from the nearest. None where the distances did not run."""
    share_by_distance: float = 1
    """The share of the rows inside that was drawn at random for those bands."""
    confident_and_wrong: Estimate | None = None
    """Among the labelled rows outside: those where the rule erred at a confidence of 90% or more."""
    action: Sentence
    actions: tuple[PricedAction, ...] = ()
    why_unpriced: Sentence = ""
    """Says that the cheapest of `actions` is not known, where they have no costs."""
    on_drift: Sentence
