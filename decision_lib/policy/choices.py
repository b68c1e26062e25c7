"""What a policy does with each row."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from decision_lib.core.arrays import Array, Floats, Ints, Mask, as_array
from decision_lib.methods.problems import Problem
from decision_lib.spec.domain import DomainAction


class Status(IntEnum):
    ANSWERED = 0
    ABSTAINED = 1
    MEASURED = 2
    NO_PREDICTION = 3
    BAD_ROW = 4


class Lottery(NamedTuple):
    """Each row's chance of getting another action instead."""

    instead: Array
    chance: Floats


@dataclass(frozen=True)
class Choices:
    action: Array  # meaningless where the row is not answered
    status: Ints | None = None  # None: every row is answered
    covered: Mask | None = None  # the rows that the policy has anything to say on; None: all
    lottery: Lottery | None = None  # the last step: any change to the choices drops it
    constant: bool = False  # any row at all would be treated alike

    @classmethod
    def deferred(cls, rows: int) -> "Choices":
        return cls(np.zeros(rows, np.intp), np.full(rows, Status.ABSTAINED, np.int8), constant=True)

    @property
    def statuses(self) -> Ints:
        return np.zeros(len(self.action), np.int8) if self.status is None else self.status

    @property
    def answered(self) -> Mask | None:
        return None if self.status is None else self.status == Status.ANSWERED

    @property
    def acted(self) -> Mask:
        """Of two actions: the rows that get the active one."""
        return as_array((self.action == 1) & (self.statuses == Status.ANSWERED))

    def differ(self, other: "Choices") -> Mask:
        other_action = (self.statuses == Status.ANSWERED) & (self.action != other.action)
        return as_array(other_action | (self.statuses != other.statuses))

    def take(self, rows: Ints) -> "Choices":
        status = None if self.status is None else self.status[rows]
        covered = None if self.covered is None else self.covered[rows]
        lottery = self.lottery and Lottery(*(own[rows] for own in self.lottery))
        return Choices(self.action[rows], status, covered, lottery, self.constant)

    def branches(self) -> Iterator[tuple[Floats | float, "Choices"]]:
        """Yield what the lottery can come to, with each row's chance of it."""
        if self.lottery is None:
            yield 1.0, self
            return
        yield 1 - self.lottery.chance, replace(self, lottery=None)
        yield self.lottery.chance, replace(self, action=self.lottery.instead, lottery=None)

    def expected(self, of: Callable[["Choices"], Array]) -> Array:
        """Return the mean of a function of the choices over the lottery.

        A policy is priced by this, never by its draw: that is the draw that decided which outcomes were seen.
        """
        if self.lottery is None:
            return of(self)
        return as_array(sum(chance * of(choices) for chance, choices in self.branches()))

    def drawn(self, lots: Floats | float) -> "Choices":
        """Return the choices that these lots make. Each is uniform from 0 to 1, and 1 never wins."""
        if self.lottery is None:
            return self
        return replace(
            self, action=np.where(lots < self.lottery.chance, self.lottery.instead, self.action), lottery=None
        )

    def with_status(self, rows: Mask, status: Status) -> "Choices":
        return Choices(self.action, np.where(rows, np.int8(status), self.statuses), self.covered)

    def with_action(self, rows: Mask, action: Array) -> "Choices":
        return Choices(np.where(rows, action.astype(self.action.dtype), self.action), self.status, self.covered)

    def overruled(self, rows: Mask, by: DomainAction, problem: Problem) -> "Choices":
        if by.kind == "flag":
            return self
        if by.default is not None:
            default = problem.everywhere(problem.action_named(by.default) or 0, len(rows))
            return self.with_action(rows, default).with_status(rows, Status.ANSWERED)
        return self.with_status(rows, Status.ABSTAINED if by.kind == "abstain" else Status.MEASURED)
