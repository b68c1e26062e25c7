"""The stages of an audit, in order. Each is a plain function, and whatever passes between them can be pickled."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path
from typing import NamedTuple, ParamSpec, Protocol, TypeVar

import pandas as pd

from decision_lib.core.threads import one_blas_thread
from decision_lib.evaluation import (
    Evidence,
    JudgedRows,
    Overview,
    evaluate_partition,
    needs_ranking,
    rank_partition,
    survey_partition,
)
from decision_lib.fitting import Plan, choose_rule, recalibrate
from decision_lib.loading import Loaded, RowPartition, load
from decision_lib.methods.running.days import ReviewDays
from decision_lib.policy import Policy
from decision_lib.record import Record
from decision_lib.spec import Spec
from decision_lib.stats.accumulator import Part
from decision_lib.verdict import OwnReview, RunContext, judge

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

log = logging.getLogger(__name__)


class Call(Protocol):
    """Calls one stage: here and now, or as a Prefect task."""

    def __call__(
        self, stage: Callable[Arguments, Result], /, *arguments: Arguments.args, **named: Arguments.kwargs
    ) -> Result: ...


class Spread(Protocol):
    """Does the work on each partition, wherever it can, and yields the results in the order given."""

    def __call__(self, work: Iterable[tuple[RowPartition, partial[Result]]]) -> Iterator[Result]: ...


def directly(stage: Callable[Arguments, Result], /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
    return stage(*arguments, **named)


def in_turn(work: Iterable[tuple[RowPartition, partial[Result]]]) -> Iterator[Result]:
    return (do() for _, do in work)


class RunContents(NamedTuple):
    """What a run's folder holds, beside the decisions."""

    spec: Spec
    record: Record
    policy: Policy
    proposal: Policy | None
    review: OwnReview


class Audited(NamedTuple):
    loaded: Loaded
    plan: Plan
    record: Record
    review: OwnReview
    judged: JudgedRows | None

    @property
    def days(self) -> ReviewDays:
        return self.review.days

    @property
    def contents(self) -> RunContents:
        # The record withholds a refit that was fitted on changed outcomes.
        proposal = self.plan.proposal if self.record.proposal else None
        return RunContents(self.loaded.stated_spec, self.record, self.plan.policy, proposal, self.review)


@one_blas_thread()
def run_stages(
    spec: Spec,
    context: RunContext,
    *,
    scratch: Path,
    part: Callable[[int], Path],
    policy: Policy | None = None,
    frames: Mapping[str, pd.DataFrame] | None = None,
    call: Call = directly,
    spread: Spread | None = None,
    keep_rows: bool = False,
) -> Audited:
    """Audit, and write each partition's decisions to `part(number)`. `policy` is one to be audited frozen.

    `keep_rows` holds what the policy did with each test row in memory, to be paired with another audit's.
    """
    log.info("Loading %s", spec.name)
    loaded = call(load, spec, as_of=context.as_of, policy=policy, scratch=scratch, frames=frames)
    log.info("Recalibrating")
    recalibrated = call(recalibrate, loaded)
    log.info("Choosing the rule")
    plan = replace(call(choose_rule, loaded, recalibrated), keeps_rows=keep_rows)
    log.info("Evaluating")
    if spread:  # each partition is a task, in place of one for all
        overview, evidence = evaluate(loaded, plan, part, spread)
    else:
        overview, evidence = call(evaluate, loaded, plan, part)
    return Audited(loaded, plan, *call(judge, loaded, plan, overview, evidence, context), evidence.judged)


def evaluate(
    loaded: Loaded, plan: Plan, part: Callable[[int], Path], spread: Spread = in_turn
) -> tuple[Overview, Evidence]:
    """Make the two passes over the test rows; under caps, a third between them."""
    partitions = loaded.partitions
    overview = merged(spread((own, partial(survey_partition, plan, own)) for own in partitions)).result()
    if not overview.rows:
        raise loaded.nothing_to_judge(overview.no_prediction)
    if needs_ranking(plan):
        overview = merged(spread((own, partial(rank_partition, plan, overview, own)) for own in partitions)).result()
    work = ((own, partial(evaluate_partition, plan, overview, own, part(n))) for n, own in enumerate(partitions))
    return overview, merged(spread(work)).result()


def merged(sums: Iterable[Part]) -> Part:
    """Merge as they come, so that memory stays flat; and in order, so that the result is the same anywhere."""
    return reduce(lambda so_far, more: so_far.merge(more), sums)
