"""Keeping the page that lists every model of an archive up to date."""

from collections.abc import Callable, Sequence
from pathlib import Path

from decision_lib.core.errors import InputError
from decision_lib.record import Record
from decision_lib.record.provenance import PastRun
from decision_reports.index import ListedModel, ListedRun, render_index
from decision_tasks.approval.in_force import adoption_in_force, current_alarm
from decision_tasks.approval.sign_offs import read_sign_offs
from decision_tasks.archive.breakages import breakages_in, last_breakage
from decision_tasks.archive.checksums import unchanged_record
from decision_tasks.archive.files import write_whole
from decision_tasks.archive.locks import lock_on
from decision_tasks.archive.runs import REPORT, ModelArchive, Run, archives_in, recent_history, run_id_at

INDEX = "index.html"


def refresh_index(out: Path) -> None:
    """Rebuild OUT/index.html. Listing under the lock means that the last to write has seen every run."""
    with lock_on(out / ".index.lock"):
        for abandoned in out.glob(f".{INDEX}.*"):
            abandoned.unlink()
        names = {archive.name for archive in archives_in(out)} | breakages_in(out).keys()
        models = [_list_kept(ModelArchive(out, name)) for name in names]
        write_whole(out / INDEX, render_index(models).encode())


def list_model(archive: ModelArchive, run_ids: Sequence[str], read: Callable[[str], Record]) -> ListedModel:
    """Describe some of a model's runs, wherever their records are; the sign-offs come from the archive."""
    newest, history = recent_history(run_ids, read)
    breakage = last_breakage(archive)
    since = breakage and not (run_ids and run_id_at(breakage.time) < run_ids[-1])
    listed = ListedModel(
        name=archive.name,
        runs=tuple(_list_run(archive, past) for past in history),
        newest=newest,
        newest_unreadable=not history or history[-1].run_id != run_ids[-1],
        broke=(breakage.time, breakage.cause) if breakage and since else None,
    )
    try:
        adoption, alarm = adoption_in_force(archive), current_alarm(archive)
    except InputError:
        return listed.replace(sign_offs_unreadable=True)
    return listed.replace(
        in_force=adoption and adoption.sha256,
        in_force_since=adoption and adoption.sign_off.time,
        alarm_open=alarm is not None,
    )


def _list_kept(archive: ModelArchive) -> ListedModel:
    run_ids = [run.run_id for run in archive.runs()]
    return list_model(archive, run_ids, lambda run_id: unchanged_record(Run(archive.folder / run_id)))


def _list_run(archive: ModelArchive, past: PastRun) -> ListedRun:
    listed = ListedRun(past=past, link=f"{archive.name}/{past.run_id}/{REPORT}")
    try:
        sign_offs = read_sign_offs(Run(archive.folder / past.run_id))
    except InputError:
        return listed.replace(sign_offs_unreadable=True)
    return listed.replace(sign_offs=tuple({sign_off.proposal: sign_off for sign_off in sign_offs}.values()))
