"""The domain's part of the record, with its statement."""

from scipy import special

from decision_lib.core.confidence import LEVEL
from decision_lib.methods.domain import Domain
from decision_lib.methods.domain.flags import TIMES_CHANCE
from decision_lib.policy import Policy
from decision_lib.record.domain import DomainSummary, PricedAction
from decision_lib.spec import Spec
from decision_lib.text.actions import domain_action
from decision_lib.text.domain import (
    fate_outside,
    inputs_and_rules,
    sides_compared,
    validation_covered,
    why_skipped,
    why_unpriced,
)
from decision_lib.text.words import Words

FEW_UNITS = 250


def described(summary: DomainSummary, spec: Spec, policy: Policy, has_tiers: bool, words: Words) -> DomainSummary:
    domain = policy.domain
    assert domain
    skipped = {
        rule: why_skipped(cause, domain.open_ended, domain.chance_units, domain.units_for_distances, words)
        for rule, cause in domain.skipped.items()
    }
    comparison = sides_compared(summary.inside, summary.outside_as_usual, _mostly_by_chance(summary), has_tiers, words)
    summary = summary.replace(skipped_rules=skipped, comparison=comparison)
    statement = (
        *inputs_and_rules(summary, domain.declared, domain.applied, _highest_chance(domain), words),
        validation_covered(spec.domain.validated_on, words),
        comparison,
        fate_outside(policy.domain_action, domain.learned_from if domain.holds_rows else None, words),
    )
    # Version 0.1 priced the actions even on the very rows that the domain was learned from.
    priceable = domain.learned_from != "validation" or domain.declared
    options = tuple(
        PricedAction(
            action=domain_action(each.action, words), cost=each.cost if priceable else None, chosen=each.chosen
        )
        for each in policy.domain_prices
    )
    if options and options[0].cost is None:
        summary = summary.replace(why_unpriced=why_unpriced(words))
    action, on_drift = domain_action(policy.domain_action, words), domain_action(policy.on_drift, words)
    return summary.replace(statement=statement, action=action, actions=options, on_drift=on_drift)


def _highest_chance(domain: Domain) -> float | None:
    """Return Clopper and Pearson's one-sided bound on the chance rate, where that rests on few rows or subjects."""
    units, flagged = domain.chance_units, domain.chance_rate * domain.chance_units
    if not flagged < units < FEW_UNITS:
        return None
    return float(special.betaincinv(flagged + 1, units - flagged, LEVEL))


def _mostly_by_chance(summary: DomainSummary) -> bool:
    """Whether chance may have flagged most of the test rows that lie outside."""
    if not (summary.chance_rate and (outside := summary.outside_as_usual.rows)):
        return False
    declared = sum(flag.rows for flag in summary.flags if flag.rule == "declared_range")
    return declared < outside / 2 and not summary.flag_rate.clearly_above(TIMES_CHANCE * summary.chance_rate)
