"""Keeping the page that lists every model of an archive up to date.

A model's row is kept, and worked out again only when its files or the time call for that.
"""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import ClassVar, NamedTuple

from decision_lib.core.errors import InputError
from decision_lib.core.language import ENGLISH, speaking, spoken
from decision_lib.core.value import Stored
from decision_lib.record import Record
from decision_reports.index import Row, render_index
from decision_tasks.approval.register import SIGN_OFFS
from decision_tasks.archive.breakages import breakages_in
from decision_tasks.archive.checksums import CHECKSUMS_FILE, unchanged_record
from decision_tasks.archive.files import write_whole
from decision_tasks.archive.locks import lock_on
from decision_tasks.archive.runs import RECORD, SPEC, ModelArchive, Run, archives_in
from decision_tasks.delivery.listing import describe_model

INDEX = "index.html"
_KEPT_ROWS = ".index-rows"


class KeptRow(Stored):
    NOUN: ClassVar[str] = "row of the index"

    fingerprint: str
    row: Row


def refresh_index(out: Path) -> None:
    """Rebuild OUT/index.html. Listing under the lock means that the last to write has seen every run."""
    with lock_on(out / ".index.lock"):
        for abandoned in out.glob(f".{INDEX}.????????"):  # as version 0.1 named its drafts
            abandoned.unlink()
        names = {archive.name for archive in archives_in(out)} | breakages_in(out).keys()
        write_whole(out / INDEX, index_page([_archived(ModelArchive(out, name)) for name in names]).encode())


class ModelRuns(NamedTuple):
    """Some of a model's runs, whose records are in that `place`."""

    archive: ModelArchive
    run_ids: Sequence[str]
    read: Callable[[str], Record]
    place: str = "published"


def index_page(models: Sequence[ModelRuns]) -> str:
    """Return the page, in the language that most of the models' reports are in. English wins a tie."""
    rows = [_row(*model) for model in models]
    languages = Counter(row.language for row in rows)
    with speaking(max(languages, key=lambda code: (languages[code], code == ENGLISH.code, code), default=None)):
        return render_index(rows if spoken() is ENGLISH else [_row(*model) for model in models])


def _row(archive: ModelArchive, run_ids: Sequence[str], read: Callable[[str], Record], place: str) -> Row:
    path, now = archive.out / _KEPT_ROWS / f"{archive.name}.{place}.{spoken().code}.json", datetime.now(UTC)
    fingerprint = _fingerprint(archive, run_ids)  # taken first, so a change during the reading shows next time
    with suppress(InputError):
        kept = KeptRow.load(path)
        if kept.fingerprint == fingerprint and now <= (kept.row.holds_until or now):
            return kept.row
    row = Row.of(describe_model(archive, run_ids, read), now)
    if "unreadable" not in row.needs:  # which may pass
        with suppress(OSError):  # a file that is missing or half written only costs time
            path.parent.mkdir(exist_ok=True)
            path.write_text(KeptRow(fingerprint=fingerprint, row=row).model_dump_json(), encoding="utf-8")
    return row


def _archived(archive: ModelArchive) -> ModelRuns:
    run_ids = [run.run_id for run in archive.runs()]
    return ModelRuns(archive, run_ids, lambda run_id: unchanged_record(Run(archive.folder / run_id)), "archived")


def _fingerprint(archive: ModelArchive, run_ids: Sequence[str]) -> str:
    marks: list[object] = [_version(), *run_ids]
    for path in _files_shown(str(archive.folder)):
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116 (over many thousand files, pathlib takes most of the time)
            marks.append((path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))
    return hashlib.sha256(repr(marks).encode()).hexdigest()


def _files_shown(folder: str) -> Iterator[str]:
    """Yield the files that a row depends on, whether or not they exist."""
    for entry in _entries(folder):
        if entry.is_dir():
            yield from (f"{entry.path}/{name}" for name in (RECORD, CHECKSUMS_FILE, SPEC))
            yield from (sign_off.path for sign_off in _entries(f"{entry.path}/{SIGN_OFFS}"))
        else:
            yield entry.path


def _entries(folder: str) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return sorted((entry for entry in entries if not entry.name.startswith(".")), key=lambda entry: entry.name)
    return []


@cache
def _version() -> str:
    return version("decision-audit")
