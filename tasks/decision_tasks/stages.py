"""The stages that an archived run adds to those of the library."""

import logging

from decision_lib.pipeline import Audited, RunContents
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
    audited.loaded.check_unchanged()
    return commit(audited.contents, draft, len(audited.loaded.partitions))


def commit(contents: RunContents, draft: Draft, partitions: int) -> Run:
    """Complete a draft that has its report and its decisions, and add it to the archive."""
    spec, record, policy, proposal, review = contents
    record.save(draft.folder / RECORD)
    policy.save(draft.folder / POLICY)
    if proposal:
        proposal.save(draft.folder / PROPOSAL)
    if review.days.series:
        review.days.save(draft.folder / DAYS)
    (draft.folder / SPEC).write_bytes(dump_spec(spec).encode())
    draft.gather_decisions(partitions)
    seal(draft.folder)
    run = draft.commit()
    try:
        refresh_index(draft.root.parent)
    except OSError as error:
        log.warning("The run is kept, but the index still lacks it: %s", error)
    return run
