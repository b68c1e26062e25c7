"""Whether a spec can be carried out with the rows, or the frozen policy, at hand."""

import numpy as np

from decision_lib.core.errors import InputError
from decision_lib.core.labels import label_key
from decision_lib.core.prose import listed
from decision_lib.loading.logs import effective_actions
from decision_lib.methods.problems import Problem
from decision_lib.policy import Policy
from decision_lib.policy.contents import problem_of, wanted_to_decide
from decision_lib.policy.rules import Bayes
from decision_lib.rows.wanted import for_features, for_groups, union
from decision_lib.spec import Spec
from decision_lib.spec.caps import counted
from decision_lib.spec.decision import Accuracy
from decision_lib.spec.feedback import Holdout
from decision_lib.tables import Wanted


def check_decision(spec: Spec, problem: Problem) -> None:
    problem.check_costs()
    for action in (*spec.domain.action, spec.domain.on_drift):
        if action.default is not None and problem.action_named(action.default) is None:
            amount = "Give a quantity that `min`, `max` and `step` allow."
            choices = f"The actions are {listed(problem.actions, 20)}." if problem.actions else amount
            raise InputError(f'domain: the default "{action.default}" is not an action. {choices}')
    for key, past in (("current", spec.current), ("logged", spec.logged)):
        if meant := next((name for name in past.means.values() if name not in problem.actions), None) if past else None:
            choices = f"The actions are {listed(problem.actions, 20)}." if problem.actions else "Log the quantities."
            raise InputError(f'{key}.means: "{meant}" is not an action. {choices}')
    _check_caps(problem)
    if spec.abstain:
        _check_accuracy(spec.abstain.accuracy, problem)
    if spec.holdout:
        _check_holdout(spec.holdout, effective_actions(spec, problem), problem)


def _check_caps(problem: Problem) -> None:
    caps = problem.decision.caps
    if cap := next((cap for cap in caps if problem.action_named(str(cap.action)) is None), None):
        choices = listed(problem.actions, 20)
        raise InputError(f'decision.{cap.key}: "{cap.action}" is not an action. The actions are {choices}.')
    if caps and len(caps) == len(problem.actions):
        raise InputError(f"decision.{caps[0].key}: every action has a cap. Leave one open for the rows beyond them.")


def _check_accuracy(accuracy: float | Accuracy, problem: Problem) -> None:
    outcomes = len(problem.outcomes)
    if accuracy != 1 and not problem.discrete:
        raise InputError(
            "abstain.accuracy: an amount has no outcomes to confuse. Count the reviewer's errors in `cost`."
        )
    if isinstance(accuracy, Accuracy) and outcomes > 2:
        raise InputError(f"abstain.accuracy: there are {outcomes} outcomes, not two. Give one share, as in 0.9.")
    if isinstance(accuracy, float) and 0 < accuracy * outcomes <= 1 + 1e-9:
        raise InputError(
            f"abstain.accuracy: {accuracy:g} is no better than chance, which is right once in {outcomes} times.\n"
            "Give the share of the deferred rows whose outcome a reviewer sees rightly, or remove `abstain`."
        )


def _check_holdout(holdout: Holdout, actions: tuple[int, ...], problem: Problem) -> None:
    assert problem.discrete
    for cap in (cap for cap in problem.decision.caps if problem.action_named(str(cap.action)) not in actions):
        if not problem.two_way:
            raise InputError(f'holdout: its rows could get "{cap.action}", which has a cap. List it in `logged.after`.')
        if cap.share and holdout.share >= cap.share:
            raise InputError("holdout.share: trying so many would use up all of `max_action_rate`. Lower the share.")
    if holdout.max_loss and not problem.cost_columns:
        outcomes = np.array(problem.discrete.examples)
        costs = np.array([problem.cost(np.full(len(outcomes), a), outcomes) for a in range(len(problem.actions))])
        least = (np.delete(costs, actions, axis=0)[:, None] - costs[list(actions)]).max(axis=2).min()
        if least > holdout.max_loss:
            raise InputError(
                f"holdout.max_loss: at these costs every row could lose {least:,.12g}, so none would be held out.\n"
                "Raise it; or write `max_expected_loss`, which spares the rows whose risk is highest."
            )


def needs_probabilities(spec: Spec) -> str | None:
    """Return the setting that a bare score cannot serve, if there is one."""
    if spec.prediction.form != "score":
        return None
    needs = {
        f"`rule: {spec.rule}`": spec.rule in ("bayes", "parity"),
        "`abstain`": spec.abstain,
        "a cap in a `matrix`": spec.decision.caps and spec.decision.priced_outcomes,
        "`holdout.max_expected_loss`": spec.holdout and spec.holdout.max_expected_loss,
    }
    return next((setting for setting, needed in needs.items() if needed), None)


def needs_fitting(spec: Spec) -> str | None:
    """Return the setting that needs validation rows, if there is one."""
    method, abstain = spec.calibration.method, spec.abstain
    optional = method == "auto" and spec.rule == "current" and not spec.calibration.by and not needs_probabilities(spec)
    needs = {
        f"`calibration: {method}`": method != "none" and not optional,
        f"`rule: {spec.rule}`": spec.rule in ("tuned", "parity"),
        **{f"`{cap.key}`": not counted(spec.caps) for cap in spec.caps},
        **{f"`abstain.{aim}`": getattr(abstain, aim, None) for aim in ("coverage", "max_error_rate")},
    }
    return next((setting for setting, needed in needs.items() if needed), None)


def check_fittable(spec: Spec, validation: str | None, outcomes: int) -> None:
    """`validation` names the table of validation rows, and `outcomes` counts the usable ones."""
    if (setting := needs_probabilities(spec)) and spec.calibration.method == "none":
        raise InputError(
            f"{setting} needs probabilities, and a `score` has none until it is recalibrated.\n"
            "Give validation rows and remove `calibration: none`, or audit today's rule with `rule: current`."
        )
    if outcomes or not (setting := needs_fitting(spec)):
        return
    instead = ", or write `calibration: none` to take the predictions as they are" * ("calibration" in setting)
    if validation:
        raise InputError(
            f"{validation}: no validation row has both a prediction and an outcome, and {setting} is fitted on such "
            f'rows.\nCheck the columns "{spec.prediction.columns[0]}" and "{spec.columns.outcome}"{instead}.'
        )
    raise InputError(
        f"{setting} is fitted on validation rows, and `data` has only `test`.\n"
        f"Add `validation`, or give one table to be split, as in `data: scores.csv`{instead}."
    )


def wanted_to_compare(spec: Spec, policy: Policy | None) -> Wanted:
    """Return what the validation rows need for a frozen policy's sake, whether or not the spec still lists it.

    Challengers are fitted under its domain, and the groups' own calibrators and thresholds on its forecast.
    """
    if policy is None:
        return Wanted()
    parts = []
    if spec.parity_gates:
        parts.append(wanted_to_decide(policy))
    if spec.challengers and policy.domain and policy.domain_action.kind != "flag":
        parts.append(for_features(policy.columns.features))
    if isinstance(policy.rule, Bayes) and any(grouping != policy.calibration.by for grouping in spec.columns.groups):
        by = policy.calibration.by if policy.calibration.groups else ()
        parts += [for_groups(by), Wanted(numbers=problem_of(policy).cost_columns)]
    return union(*parts)


def check_frozen(spec: Spec, problem: Problem, policy: Policy) -> None:
    """Refuse a policy whose actions the spec's costs cannot price."""

    def keys(names: tuple[str, ...]) -> list[str]:
        return list(map(label_key, names))

    binary = spec.prediction.form in ("probability", "logit", "score")  # its negative is named by the data
    agreements = {
        "kind of decision": policy.decision.kind == spec.decision.kind,
        "`prediction`": policy.prediction.replace(negative=()) == spec.prediction.replace(negative=()),
        "classes, or their order": binary or keys(policy.classes) == keys(problem.classes),
        "actions, or their order": keys(problem_of(policy).actions) == keys(problem.actions),
        "target": policy.decision.target == spec.decision.target,
    }
    if differing := next((what for what, agrees in agreements.items() if not agrees), None):
        raise InputError(
            f'The policy of "{policy.name}" and this spec differ in their {differing}.\n'
            "Audit the policy with a spec like its own, or run without it to fit a new one."
        )
