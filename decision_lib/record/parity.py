"""What it would cost to meet the gates on a gap or a ratio."""

from typing import Literal, TypeAlias

from decision_lib.core.value import Value
from decision_lib.record.figures import Estimate, GroupName, Number
from decision_lib.record.verdict import GateResult
from decision_lib.spec.gates import Gate

# The recalibrated probability; or, where costs differ by row, the expected gain, perhaps over the chance of an outcome.
Scale: TypeAlias = Literal["probability", "gain", "gain_per_event", "gain_per_non_event"]


class BeforeAndAfter(Value):
    before: Estimate
    after: Estimate


class ParityGroup(GroupName):
    rows: int
    own_threshold: bool
    """False for a group that was too small to fit, or unseen. It has the common one."""
    threshold: float
    extra_cost: Estimate
    """Per row of the group."""
    rates: dict[str, BeforeAndAfter]
    """The share acted on, and each gate's rate."""


class PricedRule(Value):
    price: Estimate
    """Its cost per row less that of the same policy with the cost-based threshold for all, paired."""
    gates: tuple[GateResult, ...] = ()
    """All of the spec's, without their groups."""


class SingleThreshold(PricedRule):
    threshold: float


class PriceAtLimit(Value):
    allowed: float
    price: Estimate


class Parity(Value):
    by: tuple[str, ...]
    scale: Scale
    common_threshold: float
    by_group: PricedRule | None
    groups: tuple[ParityGroup, ...] = ()
    single: SingleThreshold | None = None
    """Null, like `by_group`, where no such rule meets the gates on the validation rows."""
    varied: Gate | None = None
    free_spread: Number = None
    curve: tuple[PriceAtLimit, ...] = ()
    """The price at other limits of the gate that is `varied`. Without any, its gap or ratio is `free_spread`."""
    conflict: tuple[Gate, ...] = ()
    """Gates that no thresholds meet together, or only some that make next to no use of the model."""
