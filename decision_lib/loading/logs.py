"""Where a spec's `logged` finds the actions that were taken."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from decision_lib.core.errors import InputError
from decision_lib.core.prose import listed
from decision_lib.methods.forecasts.reading import for_prediction, has_prediction, read_forecast
from decision_lib.methods.problems import Problem
from decision_lib.policy import Policy
from decision_lib.policy.contents import wanted_to_decide
from decision_lib.policy.rules import Cut, FromColumn, current_rule
from decision_lib.policy.steps import steps_of
from decision_lib.rows.logged import ActionColumn, LogReader, PastActions, Taken
from decision_lib.spec import Spec
from decision_lib.spec.caps import Cap, counted
from decision_lib.spec.columns import Prediction
from decision_lib.spec.data import Source
from decision_lib.spec.domain import DomainAction
from decision_lib.tables import Batch, Table, Wanted
from decision_lib.tables.rows import Rows

_NAME_THE_COLUMN = "Name the column of the actions that were taken as `logged.column`."


@dataclass(frozen=True)
class ByCut:
    cut: Cut
    prediction: Prediction

    @property
    def wanted(self) -> Wanted:
        return for_prediction(self.prediction)

    def taken(self, problem: Problem, batch: Batch) -> Taken:
        predicted, action = has_prediction(self.prediction, batch), np.full(len(batch), np.nan)
        action[predicted] = self.cut.acts_on(
            read_forecast(self.prediction, problem.classes, batch.take(predicted)).point
        )
        return Taken(action)


@dataclass(frozen=True)
class ByPolicy:
    policy: Policy

    @property
    def wanted(self) -> Wanted:
        return wanted_to_decide(self.policy)

    def taken(self, problem: Problem, batch: Batch) -> Taken:
        predicted = has_prediction(self.policy.prediction, batch)
        steps = steps_of(self.policy, batch.take(predicted))
        action, chance = np.full(len(batch), np.nan), np.ones(len(batch))
        action[predicted] = steps.drawn.action
        if steps.holdout:
            chance[predicted] = steps.holdout.chance_seen(steps.final)
        return Taken(action, chance)


def effective_actions(spec: Spec, problem: Problem) -> tuple[int, ...]:
    """Return the actions that hide or prevent outcomes."""
    actions = [problem.action_named(name) for name in spec.effective_actions]
    if None in actions:
        name = spec.effective_actions[actions.index(None)]
        raise InputError(f'logged.after: "{name}" is not an action. The actions are {listed(problem.actions, 20)}.')
    if len(set(actions)) == len(problem.actions):
        raise InputError("logged.after: it lists every action, so no outcome could ever be seen.")
    if spec.logged and spec.logged.effect == "prevents" and actions != [1]:
        raise InputError("logged.after: only acting prevents events. For outcomes seen only on acting, write `hides`.")
    return tuple(sorted({int(action or 0) for action in actions}))


def log_reader(spec: Spec, problem: Problem, source: Source, policy: Policy | None) -> LogReader | None:
    if not (spec.logged and spec.logged.corrects):
        return None
    if source.untouched or not spec.logged.acts:
        return LogReader(spec.logged, problem, None, applies=not source.untouched)
    log = LogReader(spec.logged, problem, _past_actions(spec, policy), effective_actions(spec, problem))
    if column := log.drawn_column:
        _check_nothing_follows_the_draw(column, spec, policy)
    return log


def _check_nothing_follows_the_draw(column: str, spec: Spec, policy: Policy | None) -> None:
    """A later step would depend on the very lots that chose the rows to judge it by."""
    steps: list[tuple[tuple[Cap, ...], object, tuple[DomainAction, ...], object]] = []
    if spec.rule == "current" and spec.current and spec.current.column == column:
        steps.append((spec.decision.caps, spec.abstain, spec.domain.action, spec.holdout))
    if policy and isinstance(policy.rule, FromColumn) and policy.rule.column == column:
        steps.append((policy.decision.caps, policy.abstention, (policy.domain_action,), policy.holdout))
    for caps, abstain, outside, holdout in steps:
        overrules = any(action.kind != "flag" for action in outside)
        keys = {**{cap.key: cap for cap in caps}, "abstain": abstain, "domain.action": overrules, "holdout": holdout}
        if key := next((key for key, used in keys.items() if used), None):
            raise InputError(
                f'rule: `{key}` cannot be priced on top of the actions in "{column}", which lots have changed.\n'
                "Remove it. Or name the actions from before the draw as `current.column`, and those that were taken as "
                "`logged.column`."
            )


def _past_actions(spec: Spec, policy: Policy | None) -> PastActions:
    logged, current = spec.logged, spec.current
    if logged and logged.column and (logged.means or not current or logged.column != current.column):
        return ActionColumn(logged.column, logged.means, "logged")
    if current and current.column:
        return ActionColumn(current.column, current.means, "current")
    if current and isinstance(cut := current_rule(current), Cut):
        return ByCut(cut, spec.prediction)
    if policy is None:
        raise InputError(
            f"logged: there is neither `current` nor a policy in force to say what was done.\n{_NAME_THE_COLUMN}"
        )
    if policy.abstention or policy.domain_action.kind in ("abstain", "measure"):
        raise InputError(
            f"logged: the policy in force defers rows, and cannot say what was done with them.\n{_NAME_THE_COLUMN}"
        )
    if counted(policy.decision.caps):
        raise InputError(
            f"logged: the policy in force has a `capacity`, so what it did depended on the other rows of each table.\n"
            f"{_NAME_THE_COLUMN}"
        )
    return ByPolicy(policy)


def check_decided_by_policy(log: LogReader | None, spec: Spec, table: Table, batches: Iterable[Rows]) -> None:
    """Refuse to take the policy in force for what was done to rows that are older than it."""
    if not (log and isinstance(log.past, ByPolicy)):
        return
    fitted_on, time = log.past.policy.fitted_on, spec.columns.time
    same = {(each.sha256, each.filter) for each in fitted_on.inputs} & {(i.sha256, i.filter) for i in table.inputs}
    last = fitted_on.last_time
    if same or (time and last and any((rows.batch.times[time] <= np.datetime64(last)).any() for rows in batches)):
        raise InputError(
            f"{table.name}: the policy in force was fitted on rows as recent as these, so it did not decide them.\n"
            f"{_NAME_THE_COLUMN} If none were taken, write `untouched: true` under `data.validation`."
        )
