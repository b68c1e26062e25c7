"""Findings about test rows that are unlike those the policy was fitted on."""

import numpy as np

from decision_lib.methods.domain.flags import TIMES_CHANCE
from decision_lib.policy.contents import caps_of
from decision_lib.policy.outcomes import KnownOutcomes
from decision_lib.record.verdict import Severity
from decision_lib.spec.caps import counted
from decision_lib.text.words import level_name
from decision_lib.verdict.findings.context import FindingContext, Findings, finding

WIDE_ODDS_RATIO = 2.0


def model_version(audit: FindingContext) -> Findings:
    version, found = audit.plan.policy.model_version, audit.record.provenance.model_versions
    rows, others = audit.record.rows, [level_name(name or None) for name in sorted(audit.loaded.left_out)]
    left_out = {"n": rows.other_version, "found": others}
    if audit.obstacles.other_version and audit.loaded.left_out:
        yield finding("model_version", "critical", "left_out", "no_refit", version=version, **left_out)
    elif audit.loaded.left_out:
        shared = counted(caps_of(audit.plan.policy).values())
        severity: Severity = "warning" if shared or rows.leaves_many_out else "note"
        yield finding("mixed_versions", severity, "sharing" if shared else "judging", "review_them", **left_out)
    elif version is None and len(audit.loaded.test_versions) > 1:
        yield finding("mixed_versions", "warning", "unversioned", "refit_one", found=audit.loaded.test_versions)
    elif audit.obstacles.other_version:
        seen = "all_missing" if not found else "some_missing" if audit.count("no_version") else "others"
        refit = "refit" if audit.plan.proposal and audit.plan.proposal.model_version != version else "no_refit"
        yield finding("model_version", "critical", seen, refit, version=version, found=found)
    if n := audit.record.rows.validation_other_version:
        yield finding("mixed_versions", "note", "fitting", "none", n=n)
    if audit.loaded.refit_lacks_rows:
        yield finding("refit_of_other_version", "warning", version=audit.loaded.model_version)


def prevalence(audit: FindingContext) -> Findings:
    validation, weights = audit.loaded.validation, audit.evidence.account.state_weights
    if validation is None or len(audit.plan.problem.classes) != 2 or not weights.any():
        return
    if audit.plan.log:  # the rows that were seen may differ between the two; the drift in outcomes allows for that
        return
    _, rows = KnownOutcomes(validation.rows).sample()
    rates = np.array([np.average(rows.outcome, weights=rows.weights), weights[1] / weights.sum()])
    by_unit = (
        rows.weights
        if rows.subjects is None
        else np.bincount(np.unique(rows.subjects, return_inverse=True)[1], rows.weights)
    )
    n = np.array([by_unit.sum() ** 2 / (by_unit @ by_unit), audit.audited.cost.effective_n or audit.audited.cost.n])
    events, others = rates * n + 0.5, (1 - rates) * n + 0.5
    shift, error = abs(np.diff(np.log(events / others))[0]), np.sqrt(np.sum(1 / events + 1 / others))
    if shift > max(np.log(WIDE_ODDS_RATIO), 3 * error):
        yield finding("prevalence_shift", "warning", validation=float(rates[0]), audited=float(rates[1]))


def drift(audit: FindingContext) -> Findings:
    if (found := audit.record.drift) and found.alarm:
        yield finding("drift", "warning", causes=audit.words.causes(found))


def outside_domain(audit: FindingContext) -> Findings:
    domain = audit.record.domain
    if domain is None:
        return
    treated = "as_usual" if audit.plan.policy.domain_action.kind == "flag" else "overruled"
    severity: Severity = "warning" if treated == "as_usual" else "note"
    if domain.flag_rate.clearly_above(max(TIMES_CHANCE * (domain.chance_rate or 0), 0.01)):
        known = "declared" if domain.chance_rate is None else "learned"
        yield finding("outside_domain", "warning", known, treated, share=domain.flag_rate, by_chance=domain.chance_rate)
    outside, inside = domain.outside_as_usual.cost, domain.inside.cost
    if inside.high is not None and outside.clearly_above(inside.high):
        yield finding("worse_outside_domain", severity, treated, outside=outside, inside=inside)
    if (wrong := domain.confident_and_wrong) and wrong.clearly_above(0.1):
        yield finding("confident_and_wrong", severity, treated, n=wrong.count or 0, share=wrong.value)


CHECKS = (model_version, prevalence, drift, outside_domain)
