"""Hidden drafts that clear up after killed processes. A draft is locked before it is made, so one that can be locked
has no owner.
"""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from decision_tasks.archive.locks import lock_on

_LOCK = ".lock"


@contextmanager
def own_draft(folder: Path, prefix: str, *, kind: str) -> Iterator[Path]:
    """Yield a path for a file or a folder, and remove what is left of it however the block ends.

    Drafts whose names match the glob `kind`, and whose owners are dead, are removed first.
    """
    draft = folder / f"{prefix}{secrets.token_hex(8)}"
    lock = lock_on(_lock_file(draft))
    try:
        with suppress(OSError):  # Where nothing can be locked, nothing is taken for abandoned either.
            lock.acquire()
        for other in {path.with_name(path.name.removesuffix(_LOCK)) for path in folder.glob(kind)} - {draft}:
            with suppress(OSError), lock_on(_lock_file(other)).acquire(blocking=False):
                _remove(other)
        yield draft
    finally:
        _remove(draft)
        lock.release()


def _lock_file(draft: Path) -> Path:
    return draft.with_name(draft.name + _LOCK)


def _remove(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    for path in (draft, _lock_file(draft)):
        with suppress(OSError):
            path.unlink()
