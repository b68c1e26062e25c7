"""What the archive tells a new run, and keeping an audit that was made without one."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from decision_lib.core.errors import InputError
from decision_lib.pipeline import RunContents
from decision_lib.spec import Spec
from decision_lib.verdict import RunContext
from decision_tasks.approval.in_force import approved_policies
from decision_tasks.archive.days import earlier_days
from decision_tasks.archive.runs import ModelArchive, Run, run_id_at
from decision_tasks.archive.staging import staging
from decision_tasks.archive.timeline import Timeline
from decision_tasks.review.watching import alarm_on
from decision_tasks.stages import commit, render

log = logging.getLogger(__name__)


def context_in(model: ModelArchive, spec: Spec, as_of: datetime, run_id: str) -> RunContext:
    timeline = Timeline.kept_in(model)
    return RunContext(
        as_of=as_of,
        run_id=run_id,
        history=timeline.up_to(as_of),
        later_as_of=timeline.later_than(as_of),
        earlier_days=partial(earlier_days, model),
        approved_versions=_approved_versions(model) if spec.columns.model_version else (),
    )


def keep(contents: RunContents, decisions: Sequence[bytes], out: Path) -> Run:
    """Add a finished audit to the archive, with its decisions as Parquet files.

    The run is named by the audit's time, so one audit is never two runs in a model's history.
    """
    spec, record, policy, _, review = contents
    model, as_of, run_id = ModelArchive(out, spec.name), record.provenance.as_of, run_id_at(record.provenance.time)
    if (model.folder / run_id).exists():
        return Run.at(model.folder / run_id)
    context = context_in(model, spec, as_of, run_id)
    if record.provenance.frozen_policy:
        context = replace(context, alarm=alarm_on(model, policy, as_of))
    record = review.in_context(record, context)
    with staging(model, run_id) as draft:
        for number, part in enumerate(decisions):
            draft.part(number).write_bytes(part)
        render(record, draft)
        return commit(contents._replace(record=record), draft, len(decisions))


def _approved_versions(model: ModelArchive) -> tuple[str, ...]:
    try:
        return tuple(str(policy.model_version) for policy in approved_policies(model))
    except InputError as error:  # an audit that fits its own policy may be the way out of that
        log.warning("The approved policies are not known. %s", error)
        return ()
