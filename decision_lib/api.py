"""An audit in one call."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import pandas as pd
import pyarrow.parquet as pq

from decision_lib.pipeline import run_stages
from decision_lib.policy import Policy
from decision_lib.record import Record
from decision_lib.spec import Spec
from decision_lib.spec.loading import load_spec
from decision_lib.verdict import RunContext


class AuditResult(NamedTuple):
    """What an audit found, the policy that it is about, and that policy's decision for each test row."""

    record: Record
    policy: Policy
    decisions: pd.DataFrame


def audit(
    spec: str | Path | Mapping[str, Any] | Spec,
    *,
    validation: pd.DataFrame | None = None,
    test: pd.DataFrame | None = None,
    training: pd.DataFrame | None = None,
    table: pd.DataFrame | None = None,
    policy: str | Path | Policy | None = None,
) -> AuditResult:
    """Audit a model's decisions, without Prefect, and store nothing.

    Parameters
    ----------
    spec
        The path of an `audit.yaml`, or its contents.
    validation, test, training, table
        Each takes the place of the spec's source of that name. `table` is one table, to be split.
    policy
        A policy, or its file, to audit frozen instead of fitting one.

    Returns
    -------
    The record, the audited policy, and its decision for each test row.

    Raises
    ------
    InputError
        If the spec or the rows cannot be used. The message names the place, the value and the mend.

    Examples
    --------
    >>> rows = pd.DataFrame({"p": [0.02, 0.05, 0.3, 0.9], "failed": [0, 1, 0, 1]})
    >>> costs = {"kind": "threshold", "false_positive": 1, "false_negative": 9}
    >>> spec = {"name": "pumps", "columns": {"outcome": "failed"}, "prediction": {"probability": "p"}}
    >>> record, policy, decisions = audit(spec | {"decision": costs, "calibration": "none"}, test=rows)
    >>> decisions["action"].tolist(), record.policies["audited"].cost.value
    (['leave', 'leave', 'act', 'act'], 2.5)
    """
    given = {"validation": validation, "test": test, "training": training, "table": table}
    frames = {role: frame for role, frame in given.items() if frame is not None}
    frozen = Policy.load(policy) if isinstance(policy, str | Path) else policy
    with TemporaryDirectory() as folder:

        def part(number: int) -> Path:
            return Path(folder, f"decisions-{number}.parquet")

        loaded, plan, record, _ = run_stages(
            load_spec(spec), RunContext(), scratch=Path(folder), part=part, policy=frozen, frames=frames
        )
        loaded.check_unchanged()
        decisions = pq.read_table([part(number) for number in range(len(loaded.partitions))])
        return AuditResult(record, plan.policy, decisions.to_pandas())
