"""The policy as programs use it."""

from collections.abc import Iterable, Iterator
from copy import copy
from typing import Self, cast

import pandas as pd
import pyarrow as pa

from decision_lib.policy.contents import PolicyContents
from decision_lib.policy.cut_over import decide_by_version
from decision_lib.policy.deciding import decide_frame, decide_table
from decision_lib.tables import Table, open_frame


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
        drift_alarm
            Give every row the policy's `on_drift` action.
        top
            Act on at most so many rows, those with most to gain, in place of the policy's own capacity.

        Returns
        -------
        The `action`, `status` and `reason` of each row and its recalibrated prediction, under the frame's index.

        Examples
        --------
        >>> from decision_lib import audit
        >>> costs = {"kind": "threshold", "false_positive": 1, "false_negative": 9}
        >>> spec = {"name": "pumps", "columns": {"outcome": "y"}, "prediction": {"probability": "p"}, "decision": costs}
        >>> policy = audit(spec | {"calibration": "none"}, test=pd.DataFrame({"p": [0.5], "y": [1]})).policy
        >>> policy.decide(pd.DataFrame({"p": [0.05, 0.2]}))["action"].tolist()
        ['leave', 'act']
        """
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
