"""The folder where runs are kept: `OUT/NAME/RUN_ID/`."""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from filelock import BaseFileLock

from decision_lib.core.errors import InputError
from decision_lib.record import Record
from decision_lib.record.provenance import PastRun
from decision_tasks.archive.locks import lock_on

REPORT = "report.html"
RECORD = "audit.json"
POLICY = "policy.json"
PROPOSAL = "proposal.json"
DECISIONS = "decisions.parquet"
DAYS = "days.json"
SPEC = "spec.yaml"

HISTORY_LENGTH = 24
RUN_ID = re.compile(r"\d{8}T\d{6}Z-\d{6}")

log = logging.getLogger(__name__)


def run_id_at(moment: datetime) -> str:
    """Return a name that sorts by time, and that every file system allows.

    >>> run_id_at(datetime(2026, 3, 2, 6, 0, 5, 120, tzinfo=UTC))
    '20260302T060005Z-000120'
    """
    return moment.astimezone(UTC).strftime("%Y%m%dT%H%M%SZ-%f")


@dataclass(frozen=True)
class Run:
    """One finished audit. Its files never change."""

    folder: Path

    @classmethod
    def at(cls, path: str | Path) -> Self:
        folder = Path(path)
        if not (folder / RECORD).is_file():
            raise InputError(f"{path}: this is not a run. Give the folder that holds {RECORD}: OUT/NAME/RUN_ID.")
        return cls(folder.resolve())

    @property
    def run_id(self) -> str:
        return self.folder.name

    @property
    def report(self) -> Path:
        return self.folder / REPORT

    def record(self) -> Record:
        return Record.load(self.folder / RECORD)


@dataclass(frozen=True)
class ModelArchive:
    """The runs of one model."""

    out: Path
    name: str

    @property
    def folder(self) -> Path:
        return self.out / self.name

    def runs(self) -> list[Run]:
        """Return the finished runs, oldest first."""
        folders = sorted(record.parent for record in self.folder.glob(f"*/{RECORD}"))
        return [Run(folder) for folder in folders if RUN_ID.fullmatch(folder.name)]

    def history(self) -> tuple[PastRun, ...]:
        run_ids = [run.run_id for run in self.runs()]
        return recent_history(run_ids, lambda run_id: Run(self.folder / run_id).record())[1]

    def lock(self) -> BaseFileLock:
        """Return the model's lock. It dies with its process, and the thread that holds it may take it again."""
        self.folder.mkdir(parents=True, exist_ok=True)
        return lock_on(self.folder.resolve() / ".lock", shared_in_process=True)


def archive_of(run: Run) -> ModelArchive:
    model_folder = run.folder.resolve().parent
    return ModelArchive(model_folder.parent, model_folder.name)


def archives_in(out: Path) -> list[ModelArchive]:
    """Return the models that have a run, by name."""
    archives = [ModelArchive(out, folder.name) for folder in sorted(out.glob("[!.]*")) if folder.is_dir()]
    return [archive for archive in archives if archive.runs()]


def recent_history(run_ids: Sequence[str], read: Callable[[str], Record]) -> tuple[Record | None, tuple[PastRun, ...]]:
    """Return the newest readable record, and the last runs in brief, oldest first.

    A record lists the runs before it, so usually only the newest is read.
    """
    newest: Record | None = None
    known: dict[str, PastRun] = {}
    recent = run_ids[-HISTORY_LENGTH:]
    for run_id in reversed(recent):
        if run_id in known:
            continue
        try:
            record = read(run_id)
        except InputError as error:
            log.warning("An earlier run is left out of the history. %s", error)
            continue
        newest = newest or record
        known |= {past.run_id: past for past in (*record.history, record.as_past_run().replace(run_id=run_id))}
    return newest, tuple(known[run_id] for run_id in recent if run_id in known)
