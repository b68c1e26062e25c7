"""What each row stands to gain from each of a policy's actions, and from deferring."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from decision_lib.core.arrays import Array, Floats, Ints, as_array
from decision_lib.policy.contents import PolicyContents, own_costs
from decision_lib.policy.rationing import DEFER, Options
from decision_lib.policy.reviewer import by_state, over_states
from decision_lib.policy.rules import Bayes, RuleInputs
from decision_lib.spec.caps import Per
from decision_lib.tables.batch import Batch


def options_of(
    policy: PolicyContents, inputs: RuleInputs, action: Array, capped: Mapping[int, Per | None], zone: str
) -> Options:
    """The options are all the actions if one is `capped`, or else just the rule's `action`; and then deferring."""
    rows, discrete, all_actions = len(action), inputs.problem.discrete, bool(capped.keys() - {DEFER})
    actions = [np.full(rows, each) for each in range(len(inputs.problem.actions))] if all_actions else [action]
    shape, like = (len(actions) + 1, rows), inputs.batch.position
    gains, slopes = np.full(shape, -np.inf, like=like), np.zeros(shape, like=like)
    for gain, each in zip(gains, actions, strict=False):
        gain[:] = gain_of(inputs, each)
    leaning: Floats = np.zeros(rows)
    deferring = policy.abstention if policy.abstention and policy.abstention.competes else None
    if deferring:
        gains[-1] = _baseline(inputs) - deferring.expected_cost(inputs)
    if policy.breaks_ties and discrete and len(discrete.examples) == 2:
        size = 1 if all_actions and not inputs.problem.cost_columns else rows
        costs = [by_state(inputs.problem, partial(inputs.problem.cost, each[:size]), size) for each in actions]
        costs += [deferring.reviewer(inputs).cost_by_state()] if deferring else []
        for slope, (without, with_event) in zip(slopes, costs, strict=False):
            slope[:] = without - with_event
        leaning = discrete.leaning(inputs.raw)
    return Options(
        gains,
        slopes,
        leaning,
        chosen=action.astype(np.intp) if all_actions else np.zeros(rows, np.intp),
        by_costs=np.full(rows, isinstance(policy.rule, Bayes)),
        days=_days(inputs.batch, str(policy.columns.time), zone) if any(capped.values()) else np.zeros(rows, np.int64),
        rounds=np.full(rows, policy.breaks_ties and bool(own_costs(policy))),
    )


def gain_of(inputs: RuleInputs, action: Array) -> Floats:
    """Return an action's expected saving against the `_baseline`. A bare score stands in for that of acting."""
    problem, forecast = inputs.problem, inputs.forecast
    if problem.two_way:
        return as_array(action * (problem.two_way.gain(forecast) if forecast.is_distribution else inputs.raw.ranking))
    if problem.discrete:
        return -over_states(problem, forecast, by_state(problem, partial(problem.cost, action), len(action)))
    return -problem.expected_cost(forecast, action)


def _baseline(inputs: RuleInputs) -> Floats | float:
    passive = np.zeros(len(inputs.batch), np.int8)
    return inputs.problem.expected_cost(inputs.forecast, passive) if inputs.problem.two_way else 0.0


def are_bare_dates(times: Array) -> bool:
    """A bare date is read as midnight in UTC. In a zone further west it would count towards the day before."""
    return bool(np.all((times == times.astype("M8[D]")) | np.isnat(times)))


def check_times_given(batch: Batch, column: str) -> None:
    if batch.finds(undated := np.isnat(batch.times[column])):
        mend = "A capacity for each period needs the time of every row. Fill it in, or leave the row out."
        raise batch.refusal(undated, column, "the time is empty", mend, fault="empty")


def _days(batch: Batch, column: str, zone: str) -> Ints:
    check_times_given(batch, column)
    local = pd.DatetimeIndex(batch.times[column], tz="UTC").tz_convert(zone).tz_localize(None)
    return as_array(local.to_numpy().astype("M8[D]").astype(np.int64))
