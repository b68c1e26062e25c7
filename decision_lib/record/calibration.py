"""The part of the record about how well the predictions mean what they say."""

from typing import Any, Literal

from decision_lib.core.value import Value
from decision_lib.record.figures import Estimate, Number
from decision_lib.record.sentences import Sentence


class ReliabilityPoint(Value):
    predicted: float
    observed: Estimate
    off: bool = False
    """The gap is clearly over a tenth of the way from `predicted` to 0 or 1, allowing for all the points."""


class Reliability(Value):
    """Predicted against observed: of the event, of the likeliest class, or of the outcome lying under a quantile."""

    of: Literal["event", "top_class", "quantile"]
    raw: tuple[ReliabilityPoint, ...] = ()
    calibrated: tuple[ReliabilityPoint, ...] = ()
    raw_ties: bool = False
    """Outcomes often equal a raw quantile, as counts do. It then rightly covers more than its level."""


class Histogram(Value):
    """How the predictions spread, by outcome. There is one more edge than counts."""

    of: str
    edges: tuple[float, ...]
    counts: dict[str, tuple[int, ...]]


class Candidate(Value):
    method: str
    loss: Number
    standard_error: Number
    """Of its loss's difference from the best candidate's."""


class CalibrationSummary(Value):
    method: str
    parameters: dict[str, Any] = {}
    raw: dict[str, Number] = {}
    calibrated: dict[str, Number] = {}
    """Scores on the test rows."""
    candidates: tuple[Candidate, ...] = ()
    """What `auto` compared, by cross-validation."""
    compared_by: Literal["log_loss", "pinball_loss"] = "log_loss"
    chosen_on_rows: int | None = None
    """Set where `auto` chose on a sample of the validation rows."""
    by: str | None = None
    pooled_rows: int | None = None
    """With `by`: the test rows of thin or unseen groups, which used the pooled calibrator."""
    checked: Sentence = ""
    """What a group's `calibration` compares, in words."""
    cost_of_miscalibration: Estimate | None = None
    """`raw_bayes`'s cost minus `bayes`'s, paired."""
    reliability: Reliability | None = None
    histogram: Histogram | None = None
