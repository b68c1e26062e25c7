"""What rows would take of a policy's caps, once the steps that follow have had their say."""

from collections.abc import Mapping

import numpy as np

from decision_lib.core.arrays import Array, Floats, Mask, as_array
from decision_lib.methods.domain import Flags
from decision_lib.policy.choices import Choices, Status
from decision_lib.policy.contents import PolicyContents
from decision_lib.policy.options import options_of
from decision_lib.policy.queue import Claims
from decision_lib.policy.rationing import DEFER
from decision_lib.policy.rules import RuleInputs
from decision_lib.policy.steps import Overruled, abstaining, as_it_defers, by_the_rule
from decision_lib.spec.caps import Cap, counted


def uses(choices: Choices, option: int) -> Mask:
    if option == DEFER:
        return as_array(choices.statuses == Status.ABSTAINED)
    return as_array((choices.action == option) & (choices.statuses == Status.ANSWERED))


def claims_of(
    policy: PolicyContents,
    caps: Mapping[int, Cap],
    inputs: RuleInputs,
    flags: Flags | None,
    *,
    weight: Floats | None = None,
    candidates: Mask | None = None,
    drift_alarm: bool = False,
    zone: str = "UTC",
) -> Claims:
    """A deferred row takes no action. A budget is for the `candidates` alone.

    Under shares, a default action and a holdout's expected tries take their room first. Where rows are counted, the
    lots as they fall are, and rows with a default action wait in line with the rest.
    """
    policy = as_it_defers(policy)
    rows, strict, problem = len(inputs.batch), counted(caps.values()), inputs.problem
    by_rule, overruled = by_the_rule(policy, inputs), Overruled.of(policy, rows, flags, drift_alarm)
    options = options_of(policy, inputs, by_rule.action, {option: cap.per for option, cap in caps.items()}, zone)
    in_line = np.zeros(rows, bool)
    if strict and (default := overruled.default_among(list(caps), problem)) is not None:
        options, in_line = options.insisting(overruled.rows, default), overruled.rows

    def ends_up(given: Choices, option: int, *, by_lot: bool) -> Array:
        later = given
        if policy.abstention and not policy.abstention.competes:
            later = abstaining(policy, inputs, by_rule, given).with_status(in_line, Status.ANSWERED)
        later = later.overruled(overruled.rows & ~in_line, overruled.by, problem)
        if policy.holdout and by_lot:
            later = policy.holdout.applied(inputs, later)
            later = later.drawn(policy.holdout.lots(inputs.batch)) if strict else later
        return later.expected(lambda own: uses(own, option)) * 1.0

    def claim(option: int, cap: Cap) -> tuple[Array, Array]:
        if option == DEFER:
            got, refused = by_rule.with_status(~in_line, Status.ABSTAINED), by_rule
        else:
            free = min(set(range(len(problem.actions))) - caps.keys())
            got, refused = (Choices(np.full(rows, action)) for action in (option, free))
        forced = ends_up(refused, option, by_lot=True)
        counts = candidates if candidates is not None and cap.share is None and not cap.per else weights
        return counts * np.maximum(ends_up(got, option, by_lot=strict) - forced, 0), counts * forced

    weights = np.ones(rows) if strict or weight is None else weight
    size, forced = zip(*map(claim, caps, caps.values()), strict=True)
    return Claims(options, np.stack(size), np.stack(forced), weights)
