"""The table of decisions: the same for an audit and for production."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from decision_lib.core.arrays import Array, Ints, Mask, looked_up
from decision_lib.policy.choices import Choices, Status
from decision_lib.policy.contents import PolicyContents
from decision_lib.policy.steps import DecisionSteps
from decision_lib.tables.batch import Batch, Labels

OutputColumn: TypeAlias = Array | Labels | pa.Array

STATUSES = tuple(status.name.lower() for status in Status)
REASONS = ("rule", "capacity", "low_confidence", "outside_domain", "drift_alarm", "holdout", "no_prediction")
NOT_CHECKED = "not_checked"


def decision_columns(
    policy: PolicyContents, steps: DecisionSteps, *, drift_alarm: bool = False
) -> dict[str, OutputColumn]:
    inputs, final = steps.inputs, steps.drawn
    columns: dict[str, OutputColumn] = {
        "action": action_column(inputs.problem.actions, final),
        "status": Labels(final.statuses, STATUSES),
        "reason": Labels(_reasons(policy, steps, drift_alarm), REASONS),
        **inputs.forecast.columns(policy.classes),
    }
    if (two_way := inputs.problem.two_way) and inputs.forecast.is_distribution:
        columns |= {"probability": two_way.chance(inputs.forecast), "expected_gain": two_way.gain(inputs.forecast)}
    if steps.holdout:
        columns["chance_seen"] = steps.holdout.chance_seen(steps.final)
    if steps.flags:
        columns |= {"outside_domain": steps.flags.outside, "domain_flags": steps.flags.describe()}
    if drift_alarm:
        columns["drift_alarm"] = np.ones(len(inputs.batch), bool)
    return columns


def action_names(actions: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*(actions or ("provide",)), "abstain", "measure")))


def action_labels(actions: tuple[str, ...], choices: Choices) -> Labels:
    """Return the actions' names, with `abstain` and `measure`. Every quantity is `provide`."""
    names, action = action_names(actions), choices.action if actions else np.zeros(len(choices.action), np.int8)
    if choices.status is None:
        return Labels(action, names)
    unanswered = looked_up(np.array([0, names.index("abstain"), names.index("measure")], np.int16), choices.status)
    return Labels(np.where(choices.status == Status.ANSWERED, action, unanswered), names)


def action_column(actions: tuple[str, ...], choices: Choices) -> OutputColumn:
    """Return the actions' names; or the quantities, empty where not answered."""
    if actions:
        return action_labels(actions, choices)
    return choices.action if choices.answered is None else np.where(choices.answered, choices.action, np.nan)


def _reasons(policy: PolicyContents, steps: DecisionSteps, drift_alarm: bool) -> Ints:
    reasons: Ints = np.zeros(len(steps.inputs.batch), np.int8, like=steps.inputs.batch.position)
    reasons[steps.within_capacity.action != steps.by_rule.action] = REASONS.index("capacity")
    if (status := steps.with_abstention.status) is not None:
        reasons[status == Status.ABSTAINED] = REASONS.index("low_confidence")
    if steps.flags and policy.domain_action.kind != "flag":
        reasons[steps.flags.outside] = REASONS.index("outside_domain")
    if drift_alarm and policy.on_drift.kind != "flag":
        reasons[:] = REASONS.index("drift_alarm")
    if steps.holdout:
        reasons[steps.drawn.action != steps.final.action] = REASONS.index("holdout")
    return reasons


def unchecked_domain(rows: int, absent: str) -> dict[str, OutputColumn]:
    return {"outside_domain": pa.nulls(rows, pa.bool_()), "domain_flags": pa.repeat(f"{NOT_CHECKED}: {absent}", rows)}


def marking(columns: dict[str, OutputColumn], faults: Mapping[str, Mask]) -> dict[str, OutputColumn]:
    """Return the columns with the status and the reason of each bad row; of several reasons, the first."""
    status, reason, rows = columns["status"], columns["reason"], list(faults.values())
    if not (faults and isinstance(status, Labels) and isinstance(reason, Labels)):
        return columns
    return columns | {
        "status": Labels(np.where(np.any(rows, axis=0), Status.BAD_ROW, status.codes), STATUSES),
        "reason": Labels(np.select(rows, len(REASONS) + np.arange(len(rows)), reason.codes), (*REASONS, *faults)),
    }


def for_all_rows(columns: Mapping[str, OutputColumn], predicted: Mask) -> dict[str, OutputColumn]:
    """Make room for the rows that were not decided, as if they had no prediction."""
    if predicted.all():
        return dict(columns)

    def spread(values: Array, empty: float) -> Array:
        whole = np.full(len(predicted), empty, values.dtype)
        whole[predicted] = values
        return whole

    def widened(column: OutputColumn) -> OutputColumn:
        if isinstance(column, Labels):
            empty = column.levels.index("no_prediction") if column.levels in (STATUSES, REASONS) else -1
            return Labels(spread(column.codes, empty), column.levels)
        if isinstance(column, np.ndarray):
            return spread(column, False if column.dtype == bool else np.nan)
        return column.take(pa.array(np.cumsum(predicted) - 1, mask=~predicted))

    return {name: widened(column) for name, column in columns.items()}


def identity_columns(id_name: str | None, batch: Batch) -> dict[str, OutputColumn]:
    """Return what finds each row again: its id, its file, and its number there as a spreadsheet shows it."""
    id_column = {"id": batch.identifiers[id_name]} if id_name and id_name in batch.identifiers else {}
    file = Labels(np.zeros(len(batch), np.int8), (batch.origin,))
    passed_over = 0 if batch.passed_over is None else batch.passed_over
    return {**id_column, "file": file, "row": batch.position + batch.first_row + passed_over}


def as_table(columns: Mapping[str, OutputColumn]) -> pa.Table:
    def converted(column: OutputColumn) -> pa.Array:
        if isinstance(column, Labels):
            codes = pa.array(column.codes.astype(np.int32), mask=column.codes < 0)
            return pa.DictionaryArray.from_arrays(codes, pa.array(column.levels, pa.string()))
        return pa.array(column, from_pandas=True) if isinstance(column, np.ndarray) else column

    return pa.table({name: converted(column) for name, column in columns.items()})


def as_frame(columns: Mapping[str, OutputColumn], index: pd.Index) -> pd.DataFrame:
    def converted(column: OutputColumn) -> Any:
        if isinstance(column, Labels):
            return pd.Categorical.from_codes(column.codes, dtype=_categories(column.levels), validate=False)
        return np.array(column) if isinstance(column, np.ndarray) else column.to_pandas().array

    return pd.DataFrame({name: converted(column) for name, column in columns.items()}, index=index, copy=False)


@lru_cache(maxsize=64)
def _categories(levels: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(list(levels))
