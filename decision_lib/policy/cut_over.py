"""Deciding a table in which several versions of the model have scored rows, each by its own policy."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from decision_lib.core.errors import InputError
from decision_lib.policy.contents import PolicyContents
from decision_lib.policy.deciding import decide_table, decide_together
from decision_lib.rows.versions import check_versions, has_version, of_version, rows_by_version
from decision_lib.tables import Table, Wanted


def decide_by_version(
    policies: Sequence[PolicyContents], table: Table, drift_alarm: bool, top: int | None
) -> Iterator[pa.Table]:
    """Yield the decisions in the table's order. A column that only some of the policies give is empty for the rest."""
    column, origins = str(policies[0].columns.model_version), {}
    for batch in table.batches(Wanted(labels=(column,))):
        check_versions(batch, column, [str(policy.model_version) for policy in policies])
        origins[batch.origin] = True
    versions = rows_by_version(table, column)
    needed = [policy for policy in policies if has_version(policy.model_version, versions)] or policies[:1]
    if len(needed) == 1:
        yield from decide_table(needed[0], _as_read_by(needed[0], table), drift_alarm, top)
        return
    if len({policy.decision.kind for policy in needed}) > 1:
        raise InputError(f"{table.name}: its model versions make different kinds of decision. Decide each one's apart.")
    shares = [  # the first also gets the rows without a version, to set them aside
        (own, of_version(_as_read_by(own, table), column, str(own.model_version), or_empty=own is needed[0]))
        for own in needed
    ]
    decisions = [part for own in decide_together(shares, drift_alarm, top) for part in own]
    whole = pa.concat_tables(decisions, promote_options="permissive").unify_dictionaries()
    file = pc.index_in(whole["file"].cast(pa.string()), pa.array(list(origins)))
    yield whole.take(np.lexsort((whole["row"], file)))


def _as_read_by(policy: PolicyContents, table: Table) -> Table:
    as_stored = policy.fitted_on.as_stored
    return replace(table, partitions=tuple(replace(part, as_stored=as_stored) for part in table.partitions))
