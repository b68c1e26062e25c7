"""Slices of the rows in which deciding otherwise would be cheaper."""

from typing import Literal, TypeAlias

from pydantic import Field, JsonValue

from decision_lib.core.value import Value
from decision_lib.record.figures import Estimate, Number


class Extent(Value):
    """Inclusive limits: numbers, or dates as YYYY-MM-DD."""

    min: float | str | None = Field(default=None, exclude_if=lambda limit: limit is None)
    max: float | str | None = Field(default=None, exclude_if=lambda limit: limit is None)


Where: TypeAlias = dict[str, Extent | tuple[str, ...]]


class SeenRate(Value):
    predicted: Number
    observed: Estimate


class BlindSpot(SeenRate):
    """Its figures are of the test rows that the search did not see."""

    name: str
    """Of the group that `mend` defines."""
    where: Where
    rows: int
    """All the test rows in it."""
    saving: Estimate
    """Per row of the slice, from a calibrator of its own. Under a cap, net of the rows that it would displace."""
    outcome: str | None = None
    """The outcome whose rate was `predicted` and `observed`. Null: they are of what `calibration.checked` says."""
    thirds: tuple[SeenRate, ...] = ()
    """The same by the prediction, from the lowest."""
    found_in: Literal["validation", "test"] = "validation"
    mend: str = ""
    """Lines of a spec, as YAML."""


class LeastFault(Value):
    share: float
    odds: Number
    """The factor on the odds that would be found four times in five, in a slice with this share of the rows."""


class SliceSearch(Value):
    """What was searched for blind spots."""

    columns: tuple[str, ...]
    validation_rows: int
    test_rows: int
    """Those with an outcome that it saw."""
    confirming_rows: int
    tested: int
    least_faults: tuple[LeastFault, ...]
    settings: dict[str, JsonValue]
    """The keys of the spec that a mend builds on: `groups`, `method`, `by` and `rule`.

    Shared, `groups` is null if one of them is named.
    """
    withheld: int = 0
