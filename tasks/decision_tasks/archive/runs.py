"""The folder where runs are kept: `OUT/NAME/RUN_ID/`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from filelock import BaseFileLock

from decision_lib.core.errors import InputError
from decision_lib.core.names import composed
from decision_lib.record import Record
from decision_tasks.archive.locks import lock_on

REPORT = "report.html"
RECORD = "audit.json"
POLICY = "policy.json"
PROPOSAL = "proposal.json"
DECISIONS = "decisions.parquet"
DAYS = "days.json"
SPEC = "spec.yaml"

RUN_ID = re.compile(r"\d{8}T\d{6}Z-\d{6}")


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

    def is_named(self, name: str) -> bool:
        """Either may be decomposed: a name as it was typed, or as a file system lists it."""
        return composed(name) == composed(self.name)

    def runs(self) -> list[Run]:
        """Return the finished runs in the order they were made. `Timeline` has the order of their data."""
        return sorted(self._runs(), key=lambda run: run.run_id)

    def has_runs(self) -> bool:
        return any(self._runs())

    def _runs(self) -> Iterator[Run]:
        folders = (record.parent for record in self.folder.glob(f"*/{RECORD}"))
        return (Run(folder) for folder in folders if RUN_ID.fullmatch(folder.name))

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
    return [archive for archive in archives if archive.has_runs()]


def find_archives(out: Path, name: str | None) -> list[ModelArchive]:
    """Return the model that a name or a folder stands for; with no name, every model in `out`."""
    every = archives_in(out)
    if found := [archive for archive in every if name is None or archive.is_named(name)]:
        return found
    if name and (folder := Path(name).resolve()).is_dir() and (own := ModelArchive(folder.parent, folder.name)).runs():
        return [own]
    others = f" It holds runs of {', '.join(archive.name for archive in every)}." if every else ""
    raise InputError(f"{out}: no runs{f' of {name}' if name else ''} here.{others} Name another folder with --out.")
