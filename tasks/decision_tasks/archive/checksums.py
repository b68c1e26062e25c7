"""The hashes of a run's files, by which a later change is noticed."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from decision_lib.core.errors import InputError
from decision_lib.core.value import Stored
from decision_lib.record import Record
from decision_tasks.archive.runs import DAYS, DECISIONS, POLICY, PROPOSAL, RECORD, REPORT, SPEC, Run

CHECKSUMS_FILE = "checksums.json"
_RUN_FILES = (RECORD, REPORT, SPEC, POLICY, PROPOSAL, DECISIONS, DAYS)


class Checksums(Stored):
    NOUN: ClassVar[str] = "list of checksums"

    files: dict[str, str]


def seal(folder: Path) -> None:
    """Store the hashes of a run's files, once they are all written."""
    Checksums(files=hash_run_files(folder)).save(folder / CHECKSUMS_FILE)


def sealed_hashes(folder: Path) -> dict[str, str]:
    return Checksums.load(folder / CHECKSUMS_FILE).files


def unchanged_record(run: Run) -> Record:
    """Return a run's record, unless it has changed. A published copy has no hashes to go by."""
    sealed = (run.folder / CHECKSUMS_FILE).exists() and sealed_hashes(run.folder).get(RECORD)
    record = run.record()
    if sealed and sealed != record.sha256:
        raise InputError(f"{run.folder}: {RECORD} was changed. Restore the run from a backup, or audit again.")
    return record


def hash_run_files(folder: Path) -> dict[str, str]:
    """Return the SHA-256 of each of a run's files as it is now. Notes that people leave in the folder do not count."""
    paths = [folder / name for name in _RUN_FILES] + sorted(folder.glob(f"{DECISIONS}/*.parquet"))
    return {path.relative_to(folder).as_posix(): hash_file(path) for path in paths if path.is_file()}


def read_if_unchanged(path: Path, sha256: str) -> bytes | None:
    """Return a file's bytes if they have this hash. Use these: a second reading may find others."""
    content = path.read_bytes() if path.is_file() else None
    return content if content is not None and hashlib.sha256(content).hexdigest() == sha256 else None


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def differences(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """Say how two sets of hashes differ.

    >>> differences({"a": "1", "b": "2", "c": "3"}, {"a": "1", "b": "9", "d": "4"})
    ['b was changed', 'c was removed', 'd was added']
    """
    return [
        f"{name} was {'added' if name not in before else 'removed' if name not in now else 'changed'}"
        for name in sorted({*before, *now})
        if before.get(name) != now.get(name)
    ]
