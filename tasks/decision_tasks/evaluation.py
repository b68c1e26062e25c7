"""The two passes over the test partitions, in this process or spread over many."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import Any, Protocol, TypeVar

from decision_lib.stages import Part, Plan, Survey, Tally, evaluate_partition, survey_partition
from decision_tasks.staging import Draft

Result = TypeVar("Result")


class Spread(Protocol):
    """Calls a function once for each set of keyword arguments, and yields the results in that order."""

    def __call__(self, function: Callable[..., Result], calls: Iterable[dict[str, Any]]) -> Iterator[Result]: ...


def in_turn(function: Callable[..., Result], calls: Iterable[dict[str, Any]]) -> Iterator[Result]:
    return (function(**arguments) for arguments in calls)


def evaluate(plan: Plan, partitions: Sequence[Part], draft: Draft, spread: Spread = in_turn) -> tuple[Survey, Tally]:
    """Merge results as they come, so that memory stays flat; and in order, so that sums are the same anywhere."""
    surveys = spread(survey_partition, ({"plan": plan, "partition": partition} for partition in partitions))
    survey = reduce(lambda merged, one: merged.merge(one), surveys)
    calls = (
        {"plan": plan, "survey": survey, "partition": partition, "part": draft.part(number)}
        for number, partition in enumerate(partitions)
    )
    return survey, reduce(lambda merged, one: merged.merge(one), spread(evaluate_partition, calls))
