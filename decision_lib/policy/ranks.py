"""A cap on a count in SQL: a window function does what the `Queue` does."""

from typing import Any

import numpy as np

from decision_lib.core.arrays import Mask
from decision_lib.formulas import operations as op
from decision_lib.formulas.building import build
from decision_lib.formulas.operations import Operation
from decision_lib.formulas.terms import NoFormula
from decision_lib.formulas.traced import each
from decision_lib.methods.domain import Flags
from decision_lib.policy.claims import claims_of
from decision_lib.policy.contents import caps_of
from decision_lib.policy.queue import Rationing
from decision_lib.policy.rationing import Bars, Bids, Options, bids_for
from decision_lib.policy.tracing import AnyRow
from decision_lib.spec.caps import Per, counted

_DAY = 86_400e6  # microseconds


class _ByRank(Bars):
    has_room: Mask

    def admit(self, bids: Bids, options: Options) -> Mask:
        return bids.wanting & self.has_room


def ranked_in_the_table(row: AnyRow, flags: Flags | None, undecided: Mask, *, has_zones: bool) -> Rationing | None:
    """A row has room if it fits together with all those that are ahead of it, or tied with it."""
    if not counted((caps := caps_of(row.policy)).values()):
        return None
    (option, cap), *others = caps.items()
    if others:
        raise NoFormula("its caps compete for the same rows, and are settled by an auction of many rounds")
    options, [size], [forced], _ = claims_of(row.policy, {option: cap._replace(per=None)}, row.inputs, flags)
    bids = bids_for(option, options, options.gains, options.chosen)
    period = _period(row, cap.per, has_zones) if cap.per else 0
    taken = _window(op.TOTAL_SO_FAR, np.where(undecided | ~bids.wanting, 0, size), period, *bids[1:])
    if (forced > 0).any():
        taken = taken + _window(op.TOTAL, np.where(undecided, 0, forced), period)
    bars = _ByRank(option, None, np.zeros(1, np.int64), *np.zeros((3, 1)))
    bars.has_room = taken <= cap.count_of_rows
    return Rationing((bars,), strict=True)


def _period(row: AnyRow, per: Per, has_zones: bool) -> Any:
    time, zone = row.batch.times[str(row.policy.columns.time)], np.array([row.policy.timezone], object)
    if row.policy.timezone != "UTC":
        if not has_zones:
            raise NoFormula(f"its capacity goes by the calendar of {row.policy.timezone}, and SQLite has no time zones")
        after_midnight = np.where(np.floor(time / _DAY) * _DAY < time, 1, 0)
        zone = np.where(_window(op.TOTAL, after_midnight, 0) > 0, zone, "UTC")  # bare dates stay as they are
    return each(lambda *arguments: build(op.PERIOD, *arguments, table=per), time, zone)


def _window(operation: Operation, *arguments: Any) -> Any:
    return each(lambda *own: build(operation, *own), *arguments)
