"""Whether the outcomes and the costs are what the spec takes them for."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from decision_lib.core.arrays import Array, Floats, Ints
from decision_lib.evaluation.batch import BatchEvaluation, Topic
from decision_lib.evaluation.first_pass import Overview
from decision_lib.fitting import Plan
from decision_lib.loading.logs import ByCut
from decision_lib.methods.feedback.leaks import Costed, Leak
from decision_lib.methods.feedback.steps import Acted, Shortfalls, risk_bins
from decision_lib.methods.forecasts.base import Forecast
from decision_lib.policy.choices import Choices, Status
from decision_lib.policy.contents import wanted_to_decide
from decision_lib.policy.rules import FromColumn, RuleInputs, current_rule
from decision_lib.policy.steps import rule_inputs, steps_of
from decision_lib.record.feedback import ChangedOutcomes, EvidencePoint
from decision_lib.rows.actions import match_actions
from decision_lib.rows.reader import fee_columns
from decision_lib.spec import Spec
from decision_lib.spec.decision import Current
from decision_lib.spec.feedback import Logged, PastRule
from decision_lib.stats.accumulator import Each
from decision_lib.stats.breakdown import Breakdown
from decision_lib.stats.measure import Measure, Measured
from decision_lib.tables.groups import GroupCodes
from decision_lib.tables.rows import Rows

MOST_NAMES = 10  # of actions or of outcomes: beyond that it is a classifier, whose labels act on nothing


@dataclass(frozen=True)
class Suspected:
    changed: ChangedOutcomes | None = None
    revealing_costs: tuple[str, ...] = ()
    points: tuple[EvidencePoint, ...] = ()  # that show the change


def event_chance(inputs: RuleInputs, overview: Overview, forecast: Forecast) -> Floats:
    """Return the chance that something happens: for many classes, that of any but the commonest."""
    assert inputs.problem.discrete
    chances, uneventful = inputs.problem.discrete.chances(forecast), overview.scores["raw"].uneventful
    return np.asarray(chances[1 - uneventful] if len(chances) == 2 else (1 - chances[uneventful]).clip(0, 1))


def past_actions(spec: Spec, inputs: RuleInputs, in_force: Choices | None) -> Iterator[tuple[PastRule, Array]]:
    """Yield what may have been done to the rows, by each account of it; −1 where that does not say."""
    columns: dict[PastRule, Logged | Current | None] = {"column": spec.logged, "current": spec.current}
    for rule, past in columns.items():
        if past and (labels := inputs.batch.labels.get(past.column or "")):
            yield rule, np.nan_to_num(match_actions(labels, past.means, inputs.problem), nan=-1)
    if spec.current and not spec.current.column:
        yield "current", current_rule(spec.current).actions(inputs)
    if in_force:
        yield "policy", np.where(in_force.statuses == Status.ANSWERED, in_force.action, -1)


class Suspicions(Topic[Suspected]):
    def start(self) -> None:
        self._shortfalls, self._leaks = Each[PastRule, Shortfalls](), Each[str, Leak]()
        self._surprise = Breakdown()

    def add(self, batch: BatchEvaluation) -> None:
        self.look_at(batch.rows, batch.inputs, batch.steps.drawn if self.plan.frozen else None)

    def look_at(self, rows: Rows, inputs: RuleInputs, in_force: Choices | None) -> None:
        spec, seen = self.plan.spec, rows.labelled
        problem, discrete = inputs.problem, inputs.problem.discrete
        if not discrete or max(len(problem.actions), len(problem.outcomes)) > MOST_NAMES:
            return
        state = discrete.state(np.where(seen, rows.outcome, 0))
        for column in dict.fromkeys((*spec.decision.cost_columns, *fee_columns(spec))):
            chances = discrete.chances(inputs.forecast)[:, seen] if inputs.forecast.is_distribution else None
            leak = self._leaks.setdefault(column, Leak(len(problem.outcomes)))
            leak.add(Costed(rows.batch.numbers[column][seen], state[seen], chances))
        if not (accounts := self._accounts(inputs, in_force)):
            return
        if spec.logged and spec.logged.acts:
            seen = seen & (rows.chance == 1)
        (risk, expected), event = self._ranking(inputs), state != self.overview.scores["raw"].uneventful
        if rows.subjects is not None:
            surprise = {"surprise": Measure.amount(event - (0.0 if expected is None else expected), seen, -1.0, 1.0)}
            self._surprise.add(Measured(rows, surprise, GroupCodes.whole(len(rows))))
        for rule, action in accounts.items():
            known = rows.weights * (seen & (action >= 0))
            shortfalls = self._shortfalls.setdefault(rule, Shortfalls(self._preventive()))
            shortfalls.add(Acted(risk, action.clip(0).astype(np.intp), event, expected, known))

    def _accounts(self, inputs: RuleInputs, in_force: Choices | None) -> dict[PastRule, Array]:
        """A declared effect leaves two doubts: that another action has one too, and that another rule was in force."""
        spec, log = self.plan.spec, self.plan.log
        if not (log and log.settings.acts):
            return dict(past_actions(spec, inputs, in_force))
        own = log.settings.past_rule(spec.current)
        rules = {own} if len(log.after) + 1 < len(inputs.problem.actions) else set()
        rules |= {"policy"} if in_force and isinstance(log.past, ByCut) else set()
        accounts = past_actions(spec, inputs, in_force) if rules and log.after else ()
        return {rule: action for rule, action in accounts if rule in rules}

    def _ranking(self, inputs: RuleInputs) -> tuple[Ints, Floats | None]:
        """Return the rows' order of risk, and their chances by a forecast that changed outcomes have not bent."""
        raw, forecast = inputs.raw, inputs.forecast
        frozen = (
            event_chance(inputs, self.overview, forecast) if self.plan.frozen and forecast.is_distribution else None
        )
        if not raw.is_distribution:
            return np.searchsorted(self.overview.scores["raw"].cuts, raw.ranking), frozen
        chance = event_chance(
            inputs, self.overview, raw if inputs.problem.classes else forecast
        )  # a mean may have no sd
        return risk_bins(chance), chance if frozen is None else frozen

    def result(self, role: Literal["test", "validation"] = "test") -> Suspected:
        found = [(each, rule) for rule, sums in self._shortfalls.items() for each in sums.result(self._design_effect)]
        revealing = tuple(column for column, leak in self._leaks.items() if leak.result())
        if not found:
            return Suspected(None, revealing)
        worst, rule = max(found, key=lambda each: round(each[0].evidence))
        action = self.plan.problem.actions[worst.action]
        changed = ChangedOutcomes(rule=rule, action=action, role=role, seen=worst.seen, expected=worst.expected)
        return Suspected(changed, revealing, self._shortfalls[rule].points(worst.action))

    @property
    def _design_effect(self) -> float:
        """How much more the outcomes vary than if a subject's rows were independent."""
        if not self._surprise:
            return 1.0
        surprise = self._surprise.result().means["surprise"]
        [subjects], [rows] = (surprise.standard_error * surprise.sums.w) ** 2, surprise.sums.scatter
        return float(max(subjects / rows, 1)) if rows > 0 else 1.0

    def _preventive(self) -> tuple[bool, ...]:
        """Return for each action whether it could prevent events. Doing nothing cannot, nor can trying a candidate."""
        problem = self.plan.problem
        assert problem.discrete
        passive = problem.discrete.best_action(self.overview.scores["raw"].uneventful)
        gains = problem.two_way and problem.two_way.counts_gains
        return tuple(action != passive and not gains for action in range(len(problem.actions)))


def suspected_in_validation(plan: Plan, overview: Overview, rows: Rows) -> Suspected:
    """Look at the rows that were fitted on, which may be changed where the test rows are too few to show it."""
    policy, batch, sums = plan.policy, rows.batch, Suspicions(plan, overview)
    has_columns = set(wanted_to_decide(policy).names) <= {*batch.numbers, *batch.labels, *batch.identifiers}
    if plan.frozen and (isinstance(policy.rule, FromColumn) or not has_columns):  # it need not be able to decide these
        return Suspected()
    deciding = policy if policy.domain_action.kind != "flag" else policy.replace(domain=None)
    in_force = steps_of(deciding, batch).drawn if plan.frozen else None
    sums.look_at(rows, rule_inputs(policy, batch, plan.problem), in_force)
    return sums.result("validation")
