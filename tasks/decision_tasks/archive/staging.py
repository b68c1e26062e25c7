"""Where a run is put together, out of sight, until one rename adds it to the archive."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from decision_lib.core.errors import InputError
from decision_tasks.archive.drafts import own_draft
from decision_tasks.archive.files import flush_to_disk
from decision_tasks.archive.runs import DECISIONS, ModelArchive, Run

PREFIX = ".staging-"


@dataclass(frozen=True)
class Draft:
    """A run in the making. It lies under OUT, because a rename is atomic only within one file system."""

    root: Path
    destination: Path

    @property
    def folder(self) -> Path:
        # Deeper than a finished run, so that no search for OUT/*/*/audit.json can find it.
        return self.root / "draft" / self.destination.name

    @property
    def scratch(self) -> Path:
        return self.root / "scratch"

    def part(self, number: int) -> Path:
        """Return where one partition's decisions go. The name is fixed, so a second try replaces the first."""
        return self.root / "parts" / f"part-{number:06d}.parquet"

    def gather_decisions(self, partitions: int) -> None:
        """Move the parts in by name, which leaves behind whatever a killed worker half wrote."""
        decisions = self.folder / DECISIONS
        if partitions == 1:
            self.part(0).rename(decisions)
            return
        decisions.mkdir()
        for part in map(self.part, range(partitions)):
            part.rename(decisions / part.name)

    def commit(self) -> Run:
        for path in self.folder.rglob("*"):
            if path.is_file():
                flush_to_disk(path)
        self.destination.parent.mkdir(exist_ok=True)
        return Run(self.folder.rename(self.destination))


@contextmanager
def staging(archive: ModelArchive, run_id: str) -> Iterator[Draft]:
    """Yield an empty draft, and remove what is left of it however the block ends."""
    with own_draft(archive.out, PREFIX, kind=f"{PREFIX}*") as root:
        draft = Draft(root, archive.folder / run_id)
        try:
            for folder in (draft.folder, draft.scratch, draft.part(0).parent):
                folder.mkdir(parents=True)
        except OSError as error:
            raise InputError(
                f"{archive.out}: cannot keep runs here ({error.strerror}). Choose another folder."
            ) from None
        yield draft
