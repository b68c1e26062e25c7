"""Writing a file so that it appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from decision_tasks.archive.drafts import own_draft

_MARK = ".decision-audit-"  # These drafts lie in users' folders, so nothing of theirs may look like one.


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It takes the place of `path` if the block ends well, and is removed if not."""
    with own_draft(path.parent, f".{path.name[:50]}{_MARK}", kind=f".*{_MARK}{'[0-9a-f]' * 16}*") as draft:
        yield draft
        flush_to_disk(draft)
        draft.replace(path)


def write_whole(path: Path, content: bytes, *, mode: int = 0o666) -> None:
    with replacing(path) as draft:
        draft.touch(mode, exist_ok=False)
        draft.write_bytes(content)


def flush_to_disk(path: Path) -> None:
    """Some file systems report a full disk only now, and a power cut must not leave a name without its content."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())
