"""A policy as bands of the raw prediction, or as one cut, where it is that."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from scipy import special

from decision_lib.core.arrays import Floats
from decision_lib.methods.problems import Problem
from decision_lib.methods.problems.two_way import cost_threshold
from decision_lib.policy.choices import Choices
from decision_lib.policy.contents import PolicyContents, acts_on_domain, caps_of, problem_of
from decision_lib.policy.fitted_rows import FittedOn
from decision_lib.policy.output import action_labels
from decision_lib.policy.rationing import DEFER
from decision_lib.policy.rules import Bayes, Cut, FromColumn, Thresholds
from decision_lib.policy.steps import apply_policy, rule_inputs
from decision_lib.record.decision import Band, RawCut
from decision_lib.spec.caps import counted
from decision_lib.tables import Batch

# Where to look first. A calibrator of format 1 may treat an exact 0 or 1 unlike the values next to it.
_CHANCES = np.array([0, 5e-324, *special.expit(np.linspace(-12, 12, 97)), np.nextafter(1, 0), 1])
_SIZES = np.geomspace(1e-3, 1e15, 73)
_NUMBERS = np.concatenate([-_SIZES[::-1], [0], _SIZES])


def threshold_of(policy: PolicyContents) -> float | None:
    """Return the rule's threshold, raised by a cap on actions that binds."""
    problem = problem_of(policy)
    threshold = policy.rule.threshold(problem)
    if policy.min_priority is None or threshold is None:
        return threshold
    if isinstance(policy.rule, Bayes) and _is_capped_against_deferring(policy):
        return None
    if isinstance(policy.rule, Bayes):
        return threshold_to_save(policy.min_priority, problem)
    return cut.value if (cut := raw_cut(policy)) else None


def _is_capped_against_deferring(policy: PolicyContents) -> bool:
    """A cutoff is then on what an action saves over deferring too, and means something else once that is taken away."""
    on_actions = any(cutoff.option != DEFER for cutoff in policy.cutoffs)
    return bool(on_actions and policy.abstention and policy.abstention.competes)


def cap_binds(policy: PolicyContents, option: int) -> bool:
    """Of a cap on a share. Thresholds by group keep to it without a cutoff."""
    if isinstance(policy.rule, Thresholds) and option != DEFER:
        return policy.rule.common > (problem_of(policy).critical_chance or 0)
    return any(cutoff.option == option for cutoff in policy.cutoffs)


def threshold_to_save(saving: float, problem: Problem) -> float:
    assert problem.two_way
    costs = problem.two_way.costs
    return cost_threshold(float(costs.waste) + saving, float(costs.benefit) - saving)


def raw_cut(policy: PolicyContents) -> RawCut | None:
    """Return the one cut on the raw prediction that acts as the rule and its cap on a share do, if there is one."""
    problem, column = problem_of(policy), policy.prediction.point_name
    if isinstance(policy.rule, Cut) and policy.min_priority is None:
        usable = np.isfinite(policy.rule.value) and (policy.prediction.mean or not policy.prediction.quantile_columns)
        cut = RawCut(
            column=column, comparison=policy.rule.comparison, value=policy.rule.edge, action=problem.actions[1]
        )
        return cut if usable else None
    answering = policy if _is_capped_against_deferring(policy) else policy.replace(abstention=None)
    bands = bands_of(answering) if problem.two_way and policy.classes else None
    if not bands or sorted(band.action for band in bands) != sorted(problem.actions):
        return None
    rising = bands[1].action == problem.actions[1]
    comparison = "above" if rising else "at_most"
    return RawCut(column=column, comparison=comparison, value=bands[0].high, action=problem.actions[1])


def exact_bands(policy: PolicyContents) -> tuple[Band, ...] | None:
    """Return the bands of a policy whose action depends on nothing else."""
    overruled = policy.holdout or acts_on_domain(policy)
    return None if overruled or counted(caps_of(policy).values()) else bands_of(policy)


def stated_bands(policy: PolicyContents) -> tuple[Band, ...] | None:
    """Return the bands to state a policy by. They leave out the deferring where that depends on more."""
    if policy.abstention and (counted(caps_of(policy).values()) or not _reads_one_number(policy)):
        if _is_capped_against_deferring(policy):
            return None
        policy = policy.replace(abstention=None)
    return bands_of(policy) if policy.classes else None


def bands_of(policy: PolicyContents) -> tuple[Band, ...] | None:
    """Return the bands of the rule, its caps on shares and its abstention, found by asking the policy itself.

    Each action is cheapest on one stretch of the chance, and a calibrator keeps the order. So halving each gap across
    which the decision changes, until no float is left in it, finds every edge.
    """
    if not _reads_one_number(policy):
        return None
    bare = policy.replace(prediction=policy.prediction.as_one_column, domain=None, drift=None, fitted_on=FittedOn())
    return _search(_Searched(bare.model_dump_json(), bare))


@dataclass(frozen=True)
class _Searched:
    """A policy that is known by its text. The record asks for the same bands several times."""

    text: str
    policy: PolicyContents = field(compare=False)


@lru_cache(maxsize=8)
def _search(searched: _Searched) -> tuple[Band, ...]:
    policy = searched.policy
    values = _CHANCES if policy.prediction.form == "probability" else _NUMBERS
    while True:
        choices = _decided(policy, values)
        changes = np.flatnonzero(np.diff(choices.action) | np.diff(choices.statuses))
        if len(finer := np.union1d(values, _halfway(values[changes], values[changes + 1]))) == len(values):
            break
        values = finer
    labels = action_labels(problem_of(policy).actions, choices)
    last = np.flatnonzero(np.diff(labels.codes))
    edges, codes = [None, *values[last].tolist(), None], labels.codes[[*last, -1]]
    return tuple(Band(action=labels.levels[code], low=edges[k], high=edges[k + 1]) for k, code in enumerate(codes))


def _reads_one_number(policy: PolicyContents) -> bool:
    problem, prediction, abstention = problem_of(policy), policy.prediction, policy.abstention
    one_number = prediction.form in ("probability", "logit", "score") or prediction.columns == (prediction.mean,)
    by_row = problem.cost_columns or policy.calibration.groups or isinstance(policy.rule, FromColumn | Thresholds)
    defers_by_row = abstention and (abstention.by or isinstance(abstention.settings.cost, str))
    return bool(problem.discrete and one_number and not by_row and not defers_by_row)


def _halfway(low: Floats, high: Floats) -> Floats:
    """Halve the number of floats between ends on one side of 0, which takes 64 steps at most."""
    places = np.abs(low).view(np.int64), np.abs(high).view(np.int64)
    return np.copysign((places[0] + (places[1] - places[0]) // 2).view(np.float64), low + high)


def _decided(policy: PolicyContents, values: Floats) -> Choices:
    rows = Batch("", np.arange(len(values)), numbers={policy.prediction.point_name: values})
    return apply_policy(policy, rule_inputs(policy, rows), None).with_abstention
