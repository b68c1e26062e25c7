"""The order of an audit's stages. The flow calls each as a Prefect task; `--direct` just calls it."""

import logging
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Protocol, TypeVar

from decision_lib.record.provenance import Trigger
from decision_lib.spec import Spec
from decision_lib.stages import Occasion, choose_rule, judge, recalibrate
from decision_tasks.archive import ModelArchive, Run, run_id_at
from decision_tasks.evaluation import Spread, evaluate
from decision_tasks.stages import archive, load, render
from decision_tasks.staging import staging

Result = TypeVar("Result")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    """What to audit, where to keep it, and why now."""

    spec: Spec
    spec_path: Path
    out: Path
    policy_path: Path | None = None
    as_of: datetime | None = None
    trigger: Trigger = field(default_factory=Trigger)
    command: str | None = None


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
    command = request.command or _repeating_command(request, as_of)
    return Occasion(
        as_of=as_of, trigger=request.trigger, command=command, run_id=run_id_at(now), history=model.history()
    )


def _repeating_command(request: Request, as_of: datetime) -> str:
    words = ["decision-audit", "run", _as_argument(request.spec_path)]
    if request.policy_path:
        words += ["--policy", _as_argument(request.policy_path)]
    if _depends_on_time(request.spec):
        words += ["--as-of", as_of.isoformat()]
    return shlex.join(words)


def _as_argument(path: Path) -> str:
    return f"./{path}" if str(path).startswith("-") else str(path)


def _depends_on_time(spec: Spec) -> bool:
    data = spec.data
    sources = (data.table, data.training, data.validation, data.test, data.outcomes)
    return any(source and source.window for source in sources) or bool(data.outcomes and data.outcomes.after)
