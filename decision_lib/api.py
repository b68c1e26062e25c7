"""An audit in one call."""

from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import pandas as pd
import pyarrow.parquet as pq

from decision_lib.policy import Policy
from decision_lib.record import Record
from decision_lib.spec import Spec
from decision_lib.spec.loading import load_spec
from decision_lib.stages import (
    Occasion,
    Survey,
    Tally,
    choose_rule,
    evaluate_partition,
    judge,
    load,
    recalibrate,
    survey_partition,
)


class AuditResult(NamedTuple):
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
    """Audit without Prefect, and store nothing.

    A frame takes the place of the spec's source of that name; `table` is one table, to be split. `policy` is audited
    frozen instead of fitting one. Bad input raises `InputError`.
    """
    given = {"validation": validation, "test": test, "training": training, "table": table}
    frames = {role: frame for role, frame in given.items() if frame is not None}
    frozen = Policy.load(policy) if isinstance(policy, str | Path) else policy
    occasion = Occasion()
    with TemporaryDirectory() as folder:
        loaded = load(load_spec(spec), as_of=occasion.as_of, policy=frozen, scratch=Path(folder), frames=frames)
        plan = choose_rule(loaded, recalibrate(loaded))
        survey = reduce(Survey.merge, (survey_partition(plan, partition) for partition in loaded.partitions))
        parts = {Path(folder, f"decisions-{n}.parquet"): partition for n, partition in enumerate(loaded.partitions)}
        tally = reduce(Tally.merge, (evaluate_partition(plan, survey, own, part) for part, own in parts.items()))
        record = judge(loaded, plan, survey, tally, occasion)
        loaded.check_unchanged()
        return AuditResult(record, plan.policy, pq.read_table(list(parts)).to_pandas())
