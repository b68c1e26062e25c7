"""Choosing among the actions that the spec lists for rows outside the domain."""

import numpy as np

from decision_lib.core.arrays import Mask
from decision_lib.methods.domain import Domain
from decision_lib.methods.domain.flags import TIMES_CHANCE
from decision_lib.policy import Policy
from decision_lib.policy.contents import DomainOption
from decision_lib.policy.ledger import Ledger, reviewers_of
from decision_lib.policy.outcomes import KnownOutcomes
from decision_lib.policy.steps import apply_policy, rule_inputs
from decision_lib.spec import Spec
from decision_lib.spec.domain import DomainAction
from decision_lib.stats.two_sample import Sizes, rate_test
from decision_lib.tables.rows import Rows

FEWEST_OUTSIDE_TO_PRICE = 20
SIGNIFICANCE = 0.01


def with_cheapest_domain_action(spec: Spec, policy: Policy, rows: Rows | None) -> Policy:
    """Where the actions cannot be priced, the first is taken."""
    actions = spec.domain.action
    costs = _costs(spec, policy, rows) if rows else {}
    best = min(costs, key=costs.__getitem__, default=actions[0])
    prices = (DomainOption(action=action, cost=costs.get(action), chosen=action is best) for action in actions)
    return policy.replace(domain_action=best, domain_prices=tuple(prices))


def _costs(spec: Spec, policy: Policy, rows: Rows) -> dict[DomainAction, float]:
    assert policy.domain
    outside = rows.take(_unfamiliar(policy.domain, rows) & (KnownOutcomes(rows).weights > 0))
    if np.count_nonzero(KnownOutcomes(outside).seen) < FEWEST_OUTSIDE_TO_PRICE:
        return {}
    return {action: _cost(action, spec, policy, outside) for action in spec.domain.action}


def _unfamiliar(domain: Domain, rows: Rows) -> Mask:
    """Return the rows outside, unless chance flagged most of them: on those the model does as well as anywhere.

    No row is beyond a declared range by chance.
    """
    flags = domain.flags(rows.batch)
    even = rows.even
    share, sizes = float(flags.outside[even].mean()), Sizes(domain.chance_units, len(np.unique(rows.units[even])))
    clear = share > TIMES_CHANCE * domain.chance_rate and rate_test(domain.chance_rate, share, sizes) < SIGNIFICANCE
    return flags.outside if clear else flags.breaking("declared_range")


def _cost(action: DomainAction, spec: Spec, policy: Policy, rows: Rows) -> float:
    inputs = rule_inputs(policy, rows.batch)
    choices = apply_policy(policy, inputs, None).with_domain.overruled(np.ones(len(rows), bool), action, inputs.problem)
    ledger = Ledger(inputs.problem, KnownOutcomes(rows, inputs), reviewers_of(inputs, spec.abstain, action.measure))
    return float(np.average(ledger.cost(choices).values, weights=rows.weights))
