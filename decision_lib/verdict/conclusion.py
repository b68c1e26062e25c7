"""From the gates to the verdict, and what keeps an audit from passing whatever its gates say."""

from collections.abc import Sequence
from typing import NamedTuple

from decision_lib.core.labels import label_key
from decision_lib.core.said import tr
from decision_lib.evaluation.accounts import Account
from decision_lib.policy import Policy
from decision_lib.record.decision import Capacity
from decision_lib.record.provenance import RowCounts
from decision_lib.record.verdict import GateResult, Verdict
from decision_lib.spec import Spec
from decision_lib.spec.gates import Gate
from decision_lib.text.gates import NO_GATES, OBSTACLES

STRAY_SHARE = 0.1
_OF_OUTCOMES = ("selective_outcomes", "wrong_chances", "wrong_effectiveness")


class Obstacles(NamedTuple):
    overlap: bool
    selective_outcomes: bool
    failed_join: bool
    uneven_split: bool
    other_version: bool
    other_costs: bool
    changed_outcomes: bool
    revealing_costs: bool
    wrong_chances: bool
    wrong_effectiveness: bool
    overspent_budget: bool

    def in_the_way_of(self, gates: Sequence[Gate]) -> list[str]:
        """Some matter only to the gates that need outcomes, and one only to the others."""
        needs_outcomes = {gate.needs_outcomes for gate in gates}
        matters = dict.fromkeys(_OF_OUTCOMES, True in needs_outcomes) | {"uneven_split": False in needs_outcomes}
        return [name for name, holds in self._asdict().items() if holds and matters.get(name, True)]


def conclude(gates: Sequence[GateResult], obstacles: Obstacles) -> tuple[Verdict, tuple[str, ...]]:
    if not gates:
        return "no_gates", (tr(NO_GATES),)
    failed, open_, passed = ([g.reason for g in gates if g.status == s] for s in ("fail", "inconclusive", "pass"))
    blocked = [tr(OBSTACLES[name]) for name in obstacles.in_the_way_of(gates)]
    if failed:
        return "fail", (*failed, *blocked)
    return ("inconclusive", (*blocked, *open_)) if blocked or open_ else ("pass", tuple(passed))


def of_other_version(spec: Spec, policy: Policy, account: Account) -> bool:
    if policy.model_version is None:
        return False
    versions = account.model_versions or filter(None, [spec.about.model_version])
    return bool(account.rows["no_version"]) or any(label_key(v) != label_key(policy.model_version) for v in versions)


def overspent_budget(caps: Sequence[Capacity], rows: RowCounts) -> Capacity | None:
    """Return a budget that went to a few stray rows without an outcome, so that the others were judged beyond it."""
    for cap in (cap for cap in caps if cap.capacity and not cap.per and rows.unlabelled):
        judged = (cap.rate.value or 0) * rows.test - (cap.most_used or 0)
        if judged > (cap.capacity or 0) and (not cap.binding or rows.unlabelled < STRAY_SHARE * rows.test):
            return cap
    return None


def for_other_costs(spec: Spec, policy: Policy) -> bool:
    reviews = (spec.abstain, policy.abstention and policy.abstention.settings)
    fees = [(settings.cost, settings.accuracy) for settings in reviews if settings]
    measures = {action.measure for action in spec.domain.action} - {None}
    other_measure = bool(measures) and policy.domain_action.measure not in {None, *measures}
    return spec.decision.terms != policy.decision.terms or fees[:1] != fees[-1:] or other_measure
