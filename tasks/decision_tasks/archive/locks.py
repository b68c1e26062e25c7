"""Locks that die with their process."""

from pathlib import Path

from filelock import BaseFileLock, FileLock


def lock_on(path: Path, *, shared_in_process: bool = False) -> BaseFileLock:
    """Without `flock`, acquiring fails. The library's fallback is a marker file, which outlives a killed process."""
    return FileLock(path, is_singleton=shared_in_process, fallback_to_soft=False)
