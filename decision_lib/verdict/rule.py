"""Which sentences describe a rule, and a whole policy."""

from collections.abc import Collection
from typing import TypeAlias

import numpy as np

from decision_lib.core.said import joined, tr
from decision_lib.methods.problems import Problem
from decision_lib.policy import Policy
from decision_lib.policy.abstention import Abstention
from decision_lib.policy.contents import caps_of, problem_of
from decision_lib.policy.cuts import cap_binds, raw_cut, stated_bands, threshold_of
from decision_lib.policy.rationing import DEFER
from decision_lib.policy.rules import Bayes, Constant, Cut, FromColumn, Margin, Naive, Rule, Thresholds
from decision_lib.spec.caps import counted
from decision_lib.spec.columns import Prediction
from decision_lib.text import rules as said
from decision_lib.text.actions import domain_action
from decision_lib.text.kinds import decision_text
from decision_lib.text.words import Words

Nearest: TypeAlias = Collection[float]  # the audited predictions next to each cut, which the words must tell apart


def describe_rule(rule: Rule, problem: Problem, prediction: Prediction, nearest: Nearest, words: Words) -> str:
    kind = decision_text(problem.decision, problem.classes, words)
    match rule:
        case Bayes():
            return kind.bayes(problem.critical_chance)
        case Naive():
            return kind.naive()
        case Cut() if np.isinf(rule.value):
            return words.say(said.ONE_ACTION, action=problem.actions[int(rule.acts_on(0))])
        case Cut():
            value, nearest = _stated(rule, nearest)
            return said.cut(problem.actions[1], _cut_on(prediction), rule.comparison, value, nearest, words)
        case Thresholds():
            return said.thresholds(problem.actions, rule.scale, rule.common, [own.column for own in rule.by], words)
        case Constant() if problem.amounts:
            return words.say(said.ONE_AMOUNT, amount=rule.action)
        case Constant():
            return words.say(said.ONE_ACTION, action=problem.actions[int(rule.action)])
        case Margin():
            return words.say(said.MARGIN_ADDED if rule.margin >= 0 else said.MARGIN_TAKEN, margin=abs(rule.margin))
        case FromColumn():
            return words.say(said.FROM_COLUMN, column=rule.column)


def _cut_on(prediction: Prediction) -> str:
    name = prediction.point_name
    return name if name in prediction.columns else tr(name)


def _stated(cut: Cut, nearest: Nearest) -> tuple[float, Nearest]:
    """Return a cut as it was typed; or in full, where following that to the last bit would move an audited row."""
    rows = np.array(list(nearest))
    if (cut.acts_on(rows) == cut.replace(typed=False).acts_on(rows)).all():
        return cut.value, nearest
    return cut.edge, (cut.edge, *np.nextafter(cut.edge, [-np.inf, np.inf]).tolist())


def describe_policy(policy: Policy, nearest: Nearest, words: Words) -> tuple[str, ...]:
    sentences, caps = _rule_within_capacity(policy, nearest, words), caps_of(policy)
    on_actions = [_cap(policy, option, words) for option in caps if option != DEFER]
    if counted(caps.values()):  # no cut allows for them, so the first sentence would mislead alone
        sentences[0] = joined(sentences[0], *on_actions)
    else:
        sentences += on_actions
    if policy.abstention:
        sentences.append(_abstention(policy, policy.abstention, words))
    if DEFER in caps:
        sentences.append(_cap(policy, DEFER, words))
    if any(cap.per for cap in caps.values()):
        sentences.append(words.say(said.CALENDAR, zone=policy.timezone))
    if policy.domain and policy.domain_action.kind != "flag":
        sentences.append(words.say(said.OUTSIDE_DOMAIN, action=domain_action(policy.domain_action, words)))
    if policy.holdout:
        actions = [problem_of(policy).actions[action] for action in policy.holdout.actions]
        sentences.append(said.holdout(policy.holdout.settings, actions, words))
    return tuple(sentences)


def _cap(policy: Policy, option: int, words: Words) -> str:
    caps, binds = caps_of(policy), cap_binds(policy, option)
    sentence = said.CAPS["ranked" if counted(caps.values()) else "binds" if binds else "unreached"]
    return words.say(
        sentence, action="abstain" if option == DEFER else problem_of(policy).actions[option], cap=caps[option]
    )


def _rule_within_capacity(policy: Policy, nearest: Nearest, words: Words) -> list[str]:
    bands, cut = stated_bands(policy) or (), raw_cut(policy)
    if cut and all(band.action != "abstain" for band in bands):
        if isinstance(policy.rule, Cut) and policy.min_priority is None:
            return [describe_rule(policy.rule, problem_of(policy), policy.prediction, nearest, words)]
        return [said.cut(cut.action, _cut_on(policy.prediction), cut.comparison, cut.value, nearest, words)]
    if len(bands) > 1:
        return [said.bands(bands, _cut_on(policy.prediction), nearest, words)]
    if bands:
        return [words.say(said.ONE_ACTION, action=bands[0].action)]
    sentence = describe_rule(policy.rule, problem_of(policy), policy.prediction, nearest, words)
    by_costs, calibrated = isinstance(policy.rule, Bayes), policy.calibration.pooled.method != "none"
    if policy.min_priority is not None:
        if by_costs and (threshold := threshold_of(policy)) is not None:
            sentence = decision_text(policy.decision, policy.classes, words).bayes(threshold)
        elif policy.prediction.form != "score" or calibrated:
            sentence = joined(sentence, words.say(said.WITH_LEAST_SAVING, saving=policy.min_priority))
    recalibrated = by_costs and (calibrated or policy.calibration.groups)
    return [sentence, words.say(said.RECALIBRATED)] if recalibrated else [sentence]


def _abstention(policy: Policy, abstention: Abstention, words: Words) -> str:
    settings = abstention.settings
    if abstention.max_doubt is None:
        by_fee = said.DEFER_BY_FEE_WITHIN_CAP if settings.max_rate else said.DEFER_BY_FEE
        sentence = by_fee if abstention.fee_alone else said.DEFER_BY_COST
        return words.say(sentence, fee=settings.cost, cap=settings.max_rate)
    key, aim = ("coverage", settings.coverage) if settings.coverage else ("max_error_rate", settings.max_error_rate)
    if not (settings.coverage or (abstention.guarantee and abstention.guarantee.coverage)):
        return words.say(said.DEFER_ALL, aim=aim)
    if abstention.by:
        return words.say(said.DEFER_BY_GROUP[key], by=settings.by, aim=aim)
    if np.isinf(abstention.max_doubt):
        return words.say(said.DEFER_NONE)
    cut = said.DEFER_BY_SPREAD if problem_of(policy).amounts else said.DEFER_BY_CHANCE
    return joined(words.say(cut, cut=abstention.max_doubt), words.say(said.DEFERRAL_AIMS[key], aim=aim))
