"""An audit that is kept. The flow calls each stage as a Prefect task; `--direct` just calls it."""

import logging
from dataclasses import replace
from datetime import UTC, datetime

from decision_flows.running.request import Request
from decision_lib.pipeline import Call, Spread, directly, run_stages
from decision_lib.verdict import RunContext
from decision_tasks.archive.runs import ModelArchive, Run, run_id_at
from decision_tasks.archive.staging import staging
from decision_tasks.in_force import load_checked_policy
from decision_tasks.keeping import context_in
from decision_tasks.review.watching import alarm_to_show
from decision_tasks.stages import archive, render

log = logging.getLogger(__name__)


def conduct(request: Request, call: Call = directly, spread: Spread | None = None) -> Run:
    """Audit, and add the run to the archive."""
    spec, model, now = request.spec, ModelArchive(request.out.resolve(), request.spec.name), datetime.now(UTC)
    context, policy = _context(request, model, now), None
    if request.policy_path:
        policy, _ = load_checked_policy(request.policy_path)
    with staging(model, run_id_at(now)) as draft:
        if policy and (alarm := alarm_to_show(spec, model, policy, context.as_of, draft.scratch)):
            context = replace(context, alarm=alarm)
        audited = run_stages(
            spec, context, scratch=draft.scratch, part=draft.part, policy=policy, call=call, spread=spread
        )
        log.info("Writing the report")
        call(render, audited.record, draft)
        return call(archive, audited, draft)


def _context(request: Request, model: ModelArchive, now: datetime) -> RunContext:
    as_of = request.as_of or now
    as_of = as_of if as_of.tzinfo else as_of.replace(tzinfo=UTC)  # its zone says which month is the last complete one
    command = request.repeating_command(as_of, run_id_at(now))
    return replace(context_in(model, request.spec, as_of, run_id_at(now)), trigger=request.trigger, command=command)
