"""The order of an audit's stages. The flow calls each as a Prefect task; `--direct` just calls it."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, Protocol, TypeVar

from decision_flows.request import Request
from decision_lib.stages import Occasion, choose_rule, judge, recalibrate
from decision_tasks.archive import ModelArchive, Run, run_id_at
from decision_tasks.evaluation import Spread, evaluate
from decision_tasks.stages import archive, load, render
from decision_tasks.staging import staging

Result = TypeVar("Result")

log = logging.getLogger(__name__)


class Call(Protocol):
    def __call__(self, stage: Callable[..., Result], /, *arguments: Any) -> Result: ...


def directly(stage: Callable[..., Result], /, *arguments: Any) -> Result:
    return stage(*arguments)


def conduct(request: Request, call: Call = directly, spread: Spread | None = None) -> Run:
    """Audit, and add the run to the archive. With `spread`, each partition is a task in place of one for all."""
    spec, model, now = request.spec, ModelArchive(request.out.resolve(), request.spec.name), datetime.now(UTC)
    occasion = _occasion(request, model, now)
    with staging(model, run_id_at(now)) as draft:
        log.info("Loading %s", spec.name)
        loaded = call(load, spec, request.policy_path, occasion, draft)
        log.info("Recalibrating")
        recalibrated = call(recalibrate, loaded)
        log.info("Choosing the rule")
        plan = call(choose_rule, loaded, recalibrated)
        log.info("Evaluating")
        work = (plan, loaded.partitions, draft)
        survey, tally = evaluate(*work, spread) if spread else call(evaluate, *work)
        record = call(judge, loaded, plan, survey, tally, occasion)
        log.info("Writing the report")
        call(render, record, draft)
        return call(archive, spec, loaded, plan, record, draft)


def _occasion(request: Request, model: ModelArchive, now: datetime) -> Occasion:
    as_of = request.as_of or now
    as_of = as_of if as_of.tzinfo else as_of.replace(tzinfo=UTC)  # its zone says which month is the last complete one
    command = request.repeating_command(as_of, run_id_at(now))
    return Occasion(
        as_of=as_of, trigger=request.trigger, command=command, run_id=run_id_at(now), history=model.history()
    )
