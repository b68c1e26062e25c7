"""The policy as programs use it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from typing import Any, Self, cast

import pandas as pd
import pyarrow as pa

from decision_lib.core.cached import cached_property
from decision_lib.core.errors import InputError
from decision_lib.core.prose import quoted_list
from decision_lib.policy.contents import PolicyContents, needed_to_decide
from decision_lib.policy.cut_over import decide_by_version
from decision_lib.policy.deciding import decide_frame, decide_table
from decision_lib.policy.one_row import OneRow
from decision_lib.rows.versions import has_version
from decision_lib.tables import Table, open_frame
from decision_lib.tables.cells import spell
from decision_lib.tables.frames import as_pandas


class Policy(PolicyContents):
    """A calibrator, a rule, a capacity, an abstention rule, a domain and a holdout, applied in that order.

    `audit` returns one, `save` writes it as `policy.json`, and `load` reads that.
    """

    _earlier: tuple["Policy", ...] = ()

    def with_earlier(self, policies: Iterable["Policy"]) -> Self:
        """Return it with the policies of other model versions, which then decide their own rows. None is saved."""
        joined = copy(self)
        joined._earlier = tuple(policies)
        return joined

    @property
    def earlier(self) -> tuple["Policy", ...]:
        return self._earlier

    def decide(self, frame: pd.DataFrame, *, drift_alarm: bool = False, top: int | None = None) -> pd.DataFrame:
        """Decide each row.

        Parameters
        ----------
        frame
            The prediction's columns, and any others that the policy reads: costs, groups, features, the id for a
            holdout, the time for a capacity per period. No outcomes. A capacity is filled from these rows alone.
            Features that could only flag may be left out, and `domain_flags` then says "not_checked".
        drift_alarm
            Give every row the policy's `on_drift` action.
        top
            Act on at most so many rows, those with most to gain, in place of the policy's own capacity.

        Returns
        -------
        The `action`, `status` and `reason` of each row and its recalibrated prediction, under the frame's index.
        A row with a bad cell gets no action, and the status `bad_row`.

        Examples
        --------
        >>> from decision_lib import audit
        >>> costs = {"kind": "threshold", "false_positive": 1, "false_negative": 9}
        >>> spec = {"name": "pumps", "columns": {"outcome": "y"}, "prediction": {"probability": "p"}, "decision": costs}
        >>> policy = audit(spec | {"calibration": "none"}, test=pd.DataFrame({"p": [0.5], "y": [1]})).policy
        >>> policy.decide(pd.DataFrame({"p": [0.05, 0.2]}))["action"].tolist()
        ['leave', 'act']
        """
        frame = as_pandas(frame)
        if not (self.earlier and len(frame)):
            return decide_frame(self, frame, drift_alarm, top)
        table = open_frame(frame, role="table", as_stored=self.fitted_on.as_stored)
        decisions = pa.concat_tables(self.decide_table(table, drift_alarm=drift_alarm, top=top)).to_pandas()
        return cast(pd.DataFrame, decisions.drop(columns=["id", "file", "row"], errors="ignore").set_axis(frame.index))

    def decide_table(self, table: Table, *, drift_alarm: bool = False, top: int | None = None) -> Iterator[pa.Table]:
        """Like `decide`, batch by batch."""
        if self.earlier:
            return decide_by_version((self, *self.earlier), table, drift_alarm, top)
        return decide_table(self, table, drift_alarm, top)

    def decide_one(self, row: Mapping[str, Any], *, drift_alarm: bool = False) -> dict[str, Any]:
        """Decide one row, given by column. The result has the keys of a row of `decide`, with None for empty.

        Examples
        --------
        >>> from decision_lib import audit
        >>> costs = {"kind": "threshold", "false_positive": 1, "false_negative": 9}
        >>> spec = {"name": "pumps", "columns": {"outcome": "y"}, "prediction": {"probability": "p"}, "decision": costs}
        >>> policy = audit(spec | {"calibration": "none"}, test=pd.DataFrame({"p": [0.5], "y": [1]})).policy
        >>> policy.decide_one({"p": 0.5})
        {'action': 'act', 'status': 'answered', 'reason': 'rule', 'probability': 0.5, 'expected_gain': 4.0}
        """
        if not hasattr(row, "keys") or getattr(row, "ndim", 1) > 1 or not len(row):
            columns = quoted_list(needed_to_decide(self).names)
            raise InputError(f"`decide_one` takes a dict of one row's cells, with the keys {columns}.")
        row = row if isinstance(row, dict) else dict(row)
        version = spell(row.get(self.columns.model_version or "")) or ""
        owners = (own for own in self.earlier if has_version(own.model_version, [version]))
        return next(owners, self)._one_row(row, drift_alarm)

    @cached_property
    def _one_row(self) -> OneRow:
        return OneRow(self)

    def to_sql(
        self,
        table: str | Sequence[str],
        dialect: str = "sqlite",
        *,
        columns: Sequence[str] | Mapping[str, str] = ("action",),
    ) -> str:
        """Return one SELECT that gives a table's columns, and the action that `decide` would give each row.

        Parameters
        ----------
        table
            Its name, as `TABLE` or `SCHEMA.TABLE`; or the parts of one that has a dot in it.
        dialect
            `sqlite`, `postgres`, `duckdb`, `bigquery` or `snowflake`.
        columns
            Which of the columns of `decide` to add. A mapping gives them other names.

        Raises
        ------
        InputError
            If SQL cannot express the policy. The message says why.
        """
        from decision_lib.policy.export import to_sql  # which keeps sqlglot out of every other call

        return to_sql(self, table, dialect, columns)
