"""The record's account of what the decisions did to the evidence, and what follows where that is in doubt."""

from dataclasses import replace

from decision_lib.evaluation import Evidence, Overview
from decision_lib.evaluation.suspicions import Suspected, suspected_in_validation
from decision_lib.fitting import Plan
from decision_lib.loading import Loaded
from decision_lib.record.feedback import Feedback

MATERIAL_EFFECTIVENESS = 0.05
COMPARISONS = 5  # a review is one of many, so a stated effectiveness is refuted at 1%


def feedback_of(loaded: Loaded, plan: Plan, overview: Overview, evidence: Evidence) -> Feedback | None:
    spec, suspected, holdout = plan.spec, evidence.suspected, plan.policy.holdout
    if loaded.validation and not loaded.cross_fit:
        fitted = suspected_in_validation(plan, overview, loaded.validation.rows.evenly())
        revealing = tuple(dict.fromkeys((*suspected.revealing_costs, *fitted.revealing_costs)))
        declared = spec.logged and spec.logged.acts  # then the fitted rows may be exempt, or of an older rule
        suspected = replace(suspected if suspected.changed or declared else fitted, revealing_costs=revealing)
    if not (spec.logged or holdout or suspected != Suspected()):
        return None
    hiding = plan.log.after if plan.log and plan.log.after else holdout.actions if holdout else ()
    return (evidence.corrections or Feedback()).replace(
        effect=spec.logged and spec.logged.effect,
        rule=spec.logged.past_rule(spec.current) if spec.logged and spec.logged.acts else None,
        after=tuple(plan.problem.actions[action] for action in hiding),
        changed=suspected.changed,
        revealing_costs=suspected.revealing_costs,
        points=suspected.points or evidence.points,
        holdout=evidence.holdout.cost,
        options=() if effectiveness_differs(evidence.corrections) else evidence.holdout.options,  # they rest on it
    )


def effectiveness_differs(feedback: Feedback | None) -> bool:
    if feedback is None or (stated := feedback.stated_effectiveness) is None:
        return False
    if (measured := feedback.effectiveness) is None:
        return feedback.most_effectiveness is not None and feedback.most_effectiveness < stated - MATERIAL_EFFECTIVENESS
    clear = measured.clearly_above(stated, COMPARISONS) or measured.clearly_below(stated, COMPARISONS)
    return clear and abs((measured.value or 0) - stated) > MATERIAL_EFFECTIVENESS


def without_outcome_drift(evidence: Evidence) -> Evidence:
    """Outcomes that actions changed have shifted by that alone."""
    if (drift := evidence.drift) is None:
        return evidence
    others = (*drift.features, *drift.groups, drift.prediction, drift.flag_rate)
    causes = tuple(cause for cause in drift.causes if any(c and c.drifted and c.name == cause for c in others))
    return replace(evidence, drift=drift.replace(outcome=None, causes=causes, alarm=bool(causes)))
