"""Findings about the rule, its costs and its limits."""

from decision_lib.methods.problems import build_problem
from decision_lib.verdict.conclusion import overspent_budget
from decision_lib.verdict.findings.context import FindingContext, Findings, finding

FRAGILE_FACTOR = 1.5


def gates(audit: FindingContext) -> Findings:
    for gate in audit.record.gates:
        if gate.status == "fail":
            yield finding("gate_failed", "critical", reason=gate.reason)


def costs(audit: FindingContext) -> Findings:
    problem = audit.plan.problem
    if problem.discrete and (action := problem.discrete.always_best):
        yield finding("one_action_always_best", "critical", action=action)
    elif problem.two_way and not problem.cost_columns and problem.two_way.costs.benefit < 0:
        yield finding("reversed_costs", "critical")
    if audit.obstacles.other_costs:
        yield finding("other_costs", "warning")


def rivals(audit: FindingContext) -> Findings:
    policies = audit.record.policies
    constant, current, bayes = (
        policies[name].difference if name in policies else None for name in ("best_constant", "current", "bayes")
    )
    if constant and constant.bounds_only and not constant.clearly_below(0):
        constant = None  # no number of such rows could tell, and `unseen_outcomes` says so
    if constant and constant.value is not None and not constant.clearly_above(0) and _constant_is_an_option(audit):
        yield finding(
            "no_better_than_constant",
            "critical" if constant.clearly_below(0) else "warning",
            "unproven" if constant.value > 0 else "no_better",
            description=policies["best_constant"].description,
        )
    holdout = audit.record.feedback and audit.record.feedback.holdout
    price = max(holdout.price.value or 0, 0) if holdout else 0  # paid on purpose, and reported by itself
    if current and current.clearly_below(-price):
        yield finding("worse_than_current", "critical", cost=current.negated())
    if bayes and bayes.clearly_below(-price) and audit.record.decision.rule == "current":
        yield finding("cheaper_rule", "warning", saving=bayes.negated())


def _constant_is_an_option(audit: FindingContext) -> bool:
    """A cap rules out doing that for all, and costs that leave no choice have a finding of their own."""
    if not (discrete := audit.plan.problem.discrete):
        return True
    best = audit.overview.best_constant
    action = None if best is None else audit.plan.problem.actions[best]
    return not discrete.always_best and all(cap.action != action for cap in audit.record.decision.capacities)


def coverage(audit: FindingContext) -> Findings:
    abstention, selective = audit.plan.policy.abstention, audit.record.selective
    if not (abstention and (aim := abstention.settings.coverage) and selective and selective.caseload):
        return
    deferred, overruled = selective.caseload.rate, audit.audited.reject_rate
    if deferred.clearly_above(1.05 - aim) or overruled.clearly_below(0.95 - aim):
        yield finding("coverage_missed", "warning", aim=1 - aim, deferred=deferred.value)


def other_settings(audit: FindingContext) -> Findings:
    spec, policy = audit.plan.spec, audit.plan.policy
    differing = {
        **{cap.key: set(spec.decision.caps) != set(policy.decision.caps) for cap in spec.decision.caps},
        "review.timezone": any(cap.per for cap in spec.caps) and spec.review.timezone != policy.timezone,
        "abstain": spec.abstain and spec.abstain != (policy.abstention and policy.abstention.settings),
        "holdout": spec.holdout and spec.holdout != (policy.holdout and policy.holdout.settings),
        "domain.ranges": spec.domain.ranges and spec.domain.ranges != (policy.domain and policy.domain.declared),
        "domain.action": policy.domain_action not in spec.domain.action and spec.domain.action[0].kind != "flag",
    }
    if audit.loaded.frozen and (keys := [key for key, differs in differing.items() if differs]):
        yield finding("other_settings", "warning", keys=keys)


def fragile_ratio(audit: FindingContext) -> Findings:
    if not (sensitivity := audit.record.sensitivity):
        return
    for even in sensitivity.break_even:
        factor, saving = even.low_factor or even.high_factor, audit.record.policies[even.against].difference
        saves = even.against == "current" and saving and saving.clearly_above(0)
        if saves and factor and max(factor, 1 / factor) < FRAGILE_FACTOR:
            way, percent = "lower" if factor < 1 else "higher", 100 * abs(factor - 1)
            even_at = sensitivity.stated_cost and sensitivity.stated_cost * factor
            values = {"varies": sensitivity.varies, "percent": percent, "even": even_at}
            yield finding("fragile_cost_ratio", "warning", f"{way}, in money" if even_at else way, **values)


def promises(audit: FindingContext) -> Findings:
    delivered, promised = audit.audited.service_level, audit.audited.promised_service_level
    if delivered and promised is not None and delivered.clearly_below(promised - 0.01):
        yield finding("service_level_missed", "warning", delivered=delivered, promised=promised)
    outside = "overruled" if audit.plan.policy.domain_action.kind in ("default", "abstain") else "as_usual"
    for cap in audit.record.decision.capacities:
        values = {"action": cap.action or "abstain", "cap": cap.stated}
        if cap.max_rate and cap.rate.clearly_above(cap.max_rate * 1.1):
            yield finding("capacity_exceeded", "warning", "share", outside, **values, needed=cap.rate.value)
        if cap.capacity and (cap.most_used or 0) > cap.capacity:
            yield finding("capacity_exceeded", "warning", "count", "forced", **values, needed=cap.most_used)
        if cap.binding and cap.cost.clearly_above(0):
            yield finding("capacity_binds", "note", **values, cost=cap.cost)


def implied_limits(audit: FindingContext) -> Findings:
    stated = audit.loaded.stated_spec.decision
    open_below = (amounts := build_problem(stated, audit.plan.problem.classes).amounts) and amounts.floored()
    if open_below and open_below == audit.plan.policy.decision and (n := audit.count("below_zero")):
        yield finding("below_the_floor", "warning", n=n)
    rows = audit.record.rows
    if cap := overspent_budget(audit.record.decision.capacities, rows):
        values = {"action": cap.action or "abstain", "cap": cap.stated, "share": cap.rate.value}
        yield finding("budget_for_few", "critical", n=rows.unlabelled, **values)


def certificate(audit: FindingContext) -> Findings:
    selective, error = audit.record.selective, audit.audited.error_rate
    if selective and selective.caseload and (saving := selective.caseload.saving).clearly_below(0):
        yield finding("abstention_costs_more", "note", cost=saving.negated())
    if not (selective and (promise := selective.guarantee)):
        return
    limit = promise.max_error_rate
    if not promise.certified:
        yield finding("not_certified", "warning", limit=limit, reason=promise.reason)
    if promise.coverage and error.clearly_above(limit):
        yield finding("guarantee_broken", "critical", limit=limit, error_rate=error.value)
    elif promise.certified and not promise.groups and audit.record.groups:
        yield finding("guarantee_overall_only", "note", limit=limit)


def outlook(audit: FindingContext) -> Findings:
    if n := audit.count("deferred_by_fee"):
        yield finding("defers_by_fee_alone", "warning", "proposed" if audit.record.proposal else "refit", n=n)
    if (proposal := audit.record.proposal) and proposal.saving.clearly_above(0):
        yield finding("refit_saves", "warning", saving=proposal.saving)


CHECKS = (gates, costs, rivals, fragile_ratio, promises, implied_limits, coverage, other_settings, certificate, outlook)
