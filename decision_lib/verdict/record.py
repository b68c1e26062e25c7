"""Putting the record together: the evidence, the words for it, the gates' results and the findings."""

from decision_lib.core.said import joined, tr
from decision_lib.core.threads import at_once
from decision_lib.evaluation import Evidence, Overview
from decision_lib.evaluation.blind_spots import BlindSpotEvidence
from decision_lib.fitting import Plan
from decision_lib.fitting.parity import PARITY_POLICIES
from decision_lib.loading import Loaded
from decision_lib.policy.contents import caps_of, problem_of
from decision_lib.policy.cuts import exact_bands, raw_cut, stated_bands, threshold_of
from decision_lib.policy.rules import Margin
from decision_lib.record import Record, with_contrasts
from decision_lib.record.contrasts import any_differ, contrasted_challengers
from decision_lib.record.decision import Challenger, DecisionSummary, Selective
from decision_lib.record.feedback import Feedback
from decision_lib.record.figures import Estimate, PolicyFigures
from decision_lib.record.parity import Parity
from decision_lib.record.provenance import RowCounts
from decision_lib.record.verdict import GateResult, Proposal
from decision_lib.redaction import withholding_for
from decision_lib.rows.versions import has_version
from decision_lib.spec.caps import counted
from decision_lib.text import rules as said
from decision_lib.text.blind_spots import mending_lines
from decision_lib.text.drift import with_summaries
from decision_lib.text.kinds import decision_text
from decision_lib.text.translating import with_phrases
from decision_lib.text.words import Words
from decision_lib.verdict.conclusion import Obstacles, conclude, for_other_costs, of_other_version, overspent_budget
from decision_lib.verdict.domain import described
from decision_lib.verdict.feedback import effectiveness_differs, feedback_of, without_outcome_drift
from decision_lib.verdict.findings import FindingContext, find_all
from decision_lib.verdict.gates import judge_gates
from decision_lib.verdict.provenance import RunContext, provenance_of, row_counts
from decision_lib.verdict.rule import describe_policy, describe_rule
from decision_lib.verdict.running import OwnReview


def judge(
    loaded: Loaded, plan: Plan, overview: Overview, evidence: Evidence, context: RunContext
) -> tuple[Record, OwnReview]:
    """Return the record, and what this review adds to the others of its policy."""
    spec, words, outcomes = plan.spec, Words.of_spec(plan.spec), evidence.unlabelled.summary
    kind = decision_text(spec.decision, plan.problem.classes, words)
    varies, ratio_of = kind.ratio(plan.problem.ratio.outcome)
    rows = row_counts(loaded, plan, overview, evidence.account)
    feedback, provenance = at_once(
        lambda: feedback_of(loaded, plan, overview, evidence),
        lambda: provenance_of(loaded, plan, overview, evidence.account, context.as_of),  # hashes the files
    )
    obstacles = _obstacles(loaded, plan, evidence, rows, feedback, context)
    if in_doubt := obstacles.changed_outcomes:
        evidence = without_outcome_drift(evidence)
    gates = judge_gates(evidence.gates["audited"], words, outcomes_in_doubt=in_doubt)
    rule, (fees, fee_break_even) = describe_policy(plan.policy, evidence.nearest, words), evidence.fees
    verdict, reasons = conclude(gates, obstacles)
    trend = evidence.trend
    review = OwnReview.of(loaded, plan, evidence, obstacles, context.as_of)
    spots, search = BlindSpotEvidence() if in_doubt or obstacles.revealing_costs else evidence.blind_spots
    decision = _decision(plan, evidence, kind.costs(), rule, words)
    record = Record(
        name=spec.name,
        verdict=verdict,
        verdict_reasons=reasons,
        findings=(),
        about=spec.about,
        report=spec.report,
        provenance=provenance,
        rows=rows,
        decision=decision,
        policies=_policies(plan, overview, evidence, rule, words),
        waterfall=evidence.waterfall,
        challengers=contrasted_challengers(_challengers(plan, evidence)),
        sensitivity=evidence.sensitivity.replace(
            varies=varies, ratio_of=ratio_of, fees=fees, fee_break_even=fee_break_even
        ),
        curve=evidence.curve,
        calibration=evidence.calibration.replace(checked=kind.promise()),
        selective=_selective(plan, evidence, words),
        groups=evidence.groups,
        blind_spots=tuple(spot.replace(mend=mending_lines([spot], search.settings)) for spot in spots)
        if search
        else (),
        search=search,
        domain=evidence.domain and described(evidence.domain, spec, plan.policy, decision.has_tiers, words),
        drift=evidence.drift and with_summaries(evidence.drift),
        outcomes=outcomes if outcomes.estimated_cost is None else outcomes.replace(assumption=tr(said.ESTIMATED_COST)),
        feedback=feedback,
        trend=trend and trend.replace(within_chance=not any_differ([period.cost for period in trend.periods])),
        gates=gates,
        parity=None if in_doubt else _parity(evidence, words),
        proposal=None if in_doubt or obstacles.revealing_costs else _proposal(plan, evidence, obstacles, words),
        summary_error=overview.summary_error,
    )
    record = with_contrasts(review.in_context(record, context))
    findings = find_all(FindingContext(record, loaded, plan, overview, evidence, obstacles, words))
    withholding = evidence.overlaps and withholding_for(record, evidence.overlaps)
    return with_phrases(record.replace(findings=findings, withholding=withholding)), review


def _obstacles(
    loaded: Loaded, plan: Plan, evidence: Evidence, rows: RowCounts, feedback: Feedback | None, context: RunContext
) -> Obstacles:
    absent, unlabelled = plan.spec.data.outcomes and plan.spec.data.outcomes.absent, evidence.unlabelled
    return Obstacles(
        overlap=bool(rows.overlap or evidence.account.rows["seen_by_frozen"]),
        selective_outcomes=unlabelled.summary.selective,
        failed_join=absent == "negative" and 0 < rows.listed_outcomes == rows.unmatched_outcomes,
        uneven_split=loaded.partitions[0].split and (unlabelled.summary.selective or unlabelled.differ),
        other_version=of_other_version(plan.spec, plan.policy, evidence.account)
        or not all(has_version(version, context.approved_versions) for version in loaded.left_out),
        other_costs=for_other_costs(plan.spec, plan.policy),
        changed_outcomes=bool(feedback and feedback.outcomes_in_doubt),
        revealing_costs=bool(feedback and feedback.revealing_costs),
        wrong_chances=bool(feedback and feedback.chances_off),
        wrong_effectiveness=effectiveness_differs(feedback),
        overspent_budget=overspent_budget(evidence.capacities, rows) is not None,
    )


def _decision(
    plan: Plan, evidence: Evidence, costs: tuple[str, ...], rule: tuple[str, ...], words: Words
) -> DecisionSummary:
    policy, fitted, margin = plan.policy, plan.fitted, plan.fitted.rules.get("fixed_margin")
    left_out = {name: tr(said.LEFT_OUT[why]) for name, why in fitted.left_out.items()}
    for name, refusal in fitted.refused_challengers.items():
        left_out[f"challenger {name}"] = str(refusal).splitlines()[0].replace("`", "")
    return DecisionSummary(
        kind=plan.spec.decision.kind,
        rule=policy.rule_name,
        actions=plan.problem.actions,
        outcomes=plan.problem.outcomes,
        outcome_column=plan.spec.columns.outcome,
        costs_in_words=(*costs, *said.reviewing(plan.abstain, plan.measure, bool(policy.decision.caps), words)),
        rule_in_words=rule,
        raw_cut=None if counted(caps_of(policy).values()) else raw_cut(policy),
        bands=exact_bands(policy),
        stated_as_bands=any(band.action == "abstain" for band in stated_bands(policy) or ()),
        quantile=problem_of(policy).critical_chance if plan.problem.amounts else None,
        margin=margin.margin if isinstance(margin, Margin) else None,
        capacities=evidence.capacities,
        cells=evidence.cells,
        forecast=evidence.unlabelled.forecast,
        candidates=evidence.candidates,
        left_out=left_out,
    )


def _policies(
    plan: Plan, overview: Overview, evidence: Evidence, audited: tuple[str, ...], words: Words
) -> dict[str, PolicyFigures]:
    problem = plan.problem
    described = {"audited": (threshold_of(plan.policy), joined(*audited))}
    parity = plan.fitted.parity.by_name if plan.fitted.parity else {}
    for name, rule in {
        **plan.fitted.rules,
        **{name: parity[name] for name in PARITY_POLICIES if name in parity},
    }.items():
        described[name] = (
            rule.threshold(problem),
            describe_rule(rule, problem, plan.spec.prediction, evidence.nearest, words),
        )
    if problem.discrete:
        best = "abstain" if overview.best_constant is None else problem.actions[overview.best_constant]
        described["best_constant"] = None, words.say(said.ONE_ACTION, action=best)
    return {
        name: PolicyFigures(**dict(evidence.policies[name]) | {"threshold": threshold, "description": description})
        for name, (threshold, description) in described.items()
    }


def _challengers(plan: Plan, evidence: Evidence) -> tuple[Challenger, ...]:
    return tuple(
        Challenger(
            **dict(evidence.policies[f"challenger {name}"]) | {"threshold": policy.rule.threshold(plan.problem)},
            name=name,
            calibration=policy.calibration.pooled.method,
        )
        for name, policy in plan.fitted.challengers.items()
    )


def _selective(plan: Plan, evidence: Evidence, words: Words) -> Selective | None:
    """Say why a certificate does not hold. One that did lapses when the rows have drifted."""
    selective, abstention = evidence.selective, plan.policy.abstention
    if not (selective and abstention and (certificate := selective.guarantee)):
        return selective
    if certificate.coverage and evidence.drift and evidence.drift.alarm:
        groups = tuple(group.replace(certified=False) for group in certificate.groups)
        certificate = certificate.replace(certified=False, reason=tr(said.CERTIFICATE_LAPSED), groups=groups)
    elif not (certificate.certified or certificate.reason):
        certificate = certificate.replace(reason=said.why_not_certified(certificate, bool(abstention.by), words))
    return selective.replace(guarantee=certificate)


def _parity(evidence: Evidence, words: Words) -> Parity | None:
    def judged(name: str) -> tuple[GateResult, ...]:
        return tuple(gate.replace(groups=()) for gate in judge_gates(evidence.gates.get(name, ()), words))

    if (parity := evidence.parity) is None:
        return None
    return parity.replace(
        by_group=parity.by_group and parity.by_group.replace(gates=judged("parity")),
        single=parity.single and parity.single.replace(gates=judged("single_threshold")),
    )


def _proposal(plan: Plan, evidence: Evidence, obstacles: Obstacles, words: Words) -> Proposal | None:
    if (refit := plan.proposal) is None:
        return None
    figures = PolicyFigures(**dict(evidence.policies["proposal"]) | {"threshold": threshold_of(refit)})
    gates = judge_gates(evidence.gates["proposal"], words)
    own = obstacles._replace(
        overlap=bool(evidence.account.rows["overlap"]),
        other_version=of_other_version(plan.spec, refit, evidence.account),
        other_costs=False,
    )
    return Proposal(
        figures=figures,
        saving=(figures.difference or Estimate()).negated(),
        calibration=refit.calibration.pooled.method,
        rule_in_words=describe_policy(refit, evidence.nearest, words),
        verdict=conclude(gates, own)[0],
        gates=gates,
    )
