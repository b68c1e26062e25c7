"""Every policy's figures on all test rows."""

from functools import partial

import numpy as np

from decision_lib.core.arrays import Floats
from decision_lib.evaluation.batch import BatchEvaluation, Topic
from decision_lib.methods.problems import Problem
from decision_lib.policy.choices import Choices
from decision_lib.policy.claims import uses
from decision_lib.record.decision import are_tiers
from decision_lib.record.figures import PolicyFigures
from decision_lib.stats.accumulator import Each, Totals
from decision_lib.stats.breakdown import Breakdown
from decision_lib.stats.group_means import GroupMeans, under
from decision_lib.stats.measure import Measure


class PolicySums(Topic[dict[str, PolicyFigures]]):
    """By the policy's name, `proposal`, or `challenger NAME`."""

    def start(self) -> None:
        self._overall, self._actions = Breakdown(), Each[str, Totals[str]]()

    def add(self, batch: BatchEvaluation) -> None:
        measures: dict[str, Measure] = {}
        for name, choices in batch.entrants.items():
            figures = dict(batch.figures(choices))
            if name not in ("audited", "bayes"):  # only these two rest on the recalibrated forecast
                figures.pop("promised_service_level", None)
            if name not in (*batch.policies, *batch.parity):  # the audited model's forecast is no judge of another
                figures.pop("expected_cost", None)
            if name != "audited":
                figures |= {"difference": batch.saving(batch.audited, against=choices)} | batch.changed(choices)
            if are_tiers(actions := self.plan.problem.actions, self.plan.problem.outcomes):
                self._actions.setdefault(name, Totals()).add(**_by_action(actions, choices, batch.rows.weights))
            measures |= under(name, figures)
        self._overall.add(batch.measured(measures))

    def result(self) -> dict[str, PolicyFigures]:
        table, policies = self._overall.result(), {}
        for name in table.headings:
            [fields] = table.under(name).figures(table.under("best_constant").means.get("cost"))
            figures = PolicyFigures(**fields | {"rows": fields["reject_rate"].n} | self._tiers(name))
            policies[name] = _with_yield(figures, table.under(name), self.plan.problem)
        return policies

    def _tiers(self, policy: str) -> dict[str, object]:
        if (sums := self._actions.get(policy)) is None:
            return {}
        actions = self.plan.problem.actions
        shares = dict(zip(actions, sums["weights"] / sums["weight"], strict=True)) if sums["weight"] else {}
        return {"actions": dict(zip(actions, sums["rows"].round(), strict=True)), "action_shares": shares}


def _by_action(actions: tuple[str, ...], choices: Choices, weights: Floats) -> dict[str, Floats]:
    covered = np.ones(len(weights)) * (True if choices.covered is None else choices.covered)
    given = np.stack([choices.expected(partial(uses, option=action)) * covered for action in range(len(actions))])
    return {"rows": given.sum(axis=1), "weights": np.dot(given, weights), "weight": np.dot(covered, weights)}


def _with_yield(figures: PolicyFigures, own: GroupMeans, problem: Problem) -> PolicyFigures:
    """Add what a rule of two actions finds and misses, and its net benefit."""
    alarms, misses = figures.false_positive_rate, figures.false_negative_rate
    if not (problem.two_way and alarms and misses):
        return figures
    if misses.count is not None and alarms.count is not None:  # else the rates are estimated, not counted
        found = misses.n - misses.count
        figures = figures.replace(tried=found + alarms.count, found=found, missed=misses.count)
    if problem.two_way.counts_gains and figures.total_cost is not None:
        figures = figures.replace(utility=0.0 - figures.total_cost)
    known, events, others = (own.means[name].sums for name in ("cost", "false_negative_rate", "false_positive_rate"))
    if (threshold := problem.critical_chance) is None or not known.w or figures.reject_rate.count:
        return figures  # net benefit has no place for abstaining
    benefit = (events.w - events.wx - others.wx * threshold / (1 - threshold)) / known.w
    return figures.replace(net_benefit=benefit.item())
