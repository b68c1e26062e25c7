"""The limits that an audit must meet."""

from typing import Literal, Self, TypeAlias

from pydantic import Field, model_validator

from decision_lib.core.value import Keys
from decision_lib.spec.fields import Finite, Texts, one_of

Metric: TypeAlias = Literal[
    "cost", "saving", "error_rate", "reject_rate", "action_rate", "false_positive_rate", "false_negative_rate",
    "recall", "precision", "shortfall_rate", "flag_rate",
]  # fmt: skip


class Gate(Keys):
    metric: Metric
    max: Finite | None = None
    """The metric must be at most this."""
    min: Finite | None = None
    """The metric must be at least this."""
    by: Texts = ()
    """Hold the limit in each group of this column, or of this intersection."""
    min_rows: int = Field(default=0, ge=0)
    """Smaller groups are pooled for passing, and can still fail by themselves."""
    compare: Literal["gap", "ratio"] | None = None
    """Limit the highest group minus the lowest (`gap`, with `max`), or the lowest over the highest (`ratio`, `min`)."""
    aim: float | None = Field(default=None, ge=0, le=1, exclude_if=lambda aim: aim is None)
    """With `compare`: a stricter limit for the `parity` rule to be fitted to, so that it passes with room to spare."""

    @property
    def limit(self) -> float:
        return float(getattr(self, str(one_of(self, "max", "min"))))

    @property
    def of_a_rate(self) -> bool:
        return self.metric not in ("cost", "saving")

    @property
    def asks_for_parity(self) -> bool:
        """Whether it compares a rate that a threshold sets."""
        return bool(self.compare) and self.of_a_rate and self.metric not in ("reject_rate", "flag_rate")

    @property
    def needs_outcomes(self) -> bool:
        return self.metric not in ("reject_rate", "action_rate", "flag_rate")

    @model_validator(mode="after")
    def _meaningful(self) -> Self:
        limit = self.limit
        if (self.compare or self.min_rows) and not self.by:
            raise ValueError("`compare` and `min_rows` need `by`")
        if self.compare == "gap" and (self.max is None or limit < 0):
            raise ValueError("a gap is the highest group minus the lowest, and takes a `max` of 0 or more")
        if self.compare == "ratio" and (self.min is None or not 0 < limit <= 1):
            raise ValueError("a ratio is the lowest group over the highest, and takes a `min` between 0 and 1")
        if self.aim is not None and (not self.compare or (self.aim - limit) * (1 if self.max is None else -1) < 0):
            raise ValueError("`aim` goes with `compare`, and is at least as strict as the limit")
        if self.of_a_rate and not 0 <= limit <= 1:
            raise ValueError("a rate lies between 0 and 1: write 0.05, not 5")
        return self
