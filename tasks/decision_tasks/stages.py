"""The stages that an archived run adds to those of the library."""

import logging

from decision_lib.pipeline import Audited
from decision_lib.record import Record
from decision_lib.spec.loading import dump_spec
from decision_reports import render_report
from decision_tasks.archive.checksums import seal
from decision_tasks.archive.runs import DAYS, POLICY, PROPOSAL, RECORD, REPORT, SPEC, Run
from decision_tasks.archive.staging import Draft
from decision_tasks.delivery.index import INDEX, refresh_index

log = logging.getLogger(__name__)


def render(record: Record, draft: Draft) -> None:
    (draft.folder / REPORT).write_bytes(render_report(record, index=f"../../{INDEX}").encode())


def archive(audited: Audited, draft: Draft) -> Run:
    loaded, plan, record, days = audited
    loaded.check_unchanged()
    record.save(draft.folder / RECORD)
    plan.policy.save(draft.folder / POLICY)
    if plan.proposal and record.proposal:  # the record withholds one that was fitted on changed outcomes
        plan.proposal.save(draft.folder / PROPOSAL)
    if days.series:
        days.save(draft.folder / DAYS)
    (draft.folder / SPEC).write_bytes(dump_spec(loaded.stated_spec).encode())
    draft.gather_decisions(len(loaded.partitions))
    seal(draft.folder)
    run = draft.commit()
    try:
        refresh_index(draft.root.parent)
    except OSError as error:
        log.warning("The run is kept, but the index still lacks it: %s", error)
    return run
