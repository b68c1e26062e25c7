"""Sending the report, the redacted record and the index to a folder or an fsspec URL."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

from decision_lib.core.errors import InputError
from decision_lib.core.extras import how_to_install
from decision_lib.record import Record
from decision_lib.redaction import redact
from decision_tasks.archive.breakages import breakages_in
from decision_tasks.archive.files import write_whole
from decision_tasks.archive.locks import lock_on
from decision_tasks.archive.runs import RECORD, REPORT, RUN_ID, SPEC, ModelArchive, Run
from decision_tasks.delivery.errors import DeliveryError
from decision_tasks.delivery.index import INDEX, ModelRuns, index_page, refresh_index

log = logging.getLogger(__name__)


def publish(run: Run, url: str) -> None:
    """Send the record after the report: the index lists a run once its record is there."""
    model = run.folder.parent
    with _reaching(url) as destination:
        destination.check_apart_from(model.parent)
        destination.write(f"{model.name}/{run.run_id}/{REPORT}", run.report.read_bytes())
        destination.write(f"{model.name}/{run.run_id}/{RECORD}", redact(run.record()).content)
    publish_index(model.parent, url)


def publish_index(out: Path, url: str) -> None:
    """Rebuild the index at a destination from the records that are there, and the sign-offs in `out`."""
    with lock_on(out / ".publishing.lock"), _reaching(url) as destination:
        destination.check_apart_from(out)
        broken: dict[str, list[str]] = {name: [] for name, last in breakages_in(out).items() if last.publish == url}
        models = [
            ModelRuns(ModelArchive(out, name), run_ids, partial(destination.record, name))
            for name, run_ids in (broken | destination.runs()).items()
        ]
        destination.write(INDEX, index_page(models).encode())


def refresh_indexes(out: Path, url: str | None) -> None:
    """Show a change that is no run. It matters more than its display, so a failure here is only logged."""
    try:
        refresh_index(out)
        if url:
            publish_index(out, url)
    except (DeliveryError, InputError, OSError) as error:
        log.warning("The index is out of date until the next run. %s", error)


@dataclass(frozen=True)
class _Destination:
    files: Any  # an fsspec file system
    root: str

    @classmethod
    def at(cls, url: str) -> Self:
        from fsspec.core import url_to_fs

        try:
            files, root = url_to_fs(url)
        except (ImportError, ValueError) as error:
            mend = f" {how_to_install('s3')}" if url.startswith("s3") else ""
            raise InputError(f"review.publish: cannot use {url} ({error}).{mend}") from None
        files.invalidate_cache()
        return cls(files, root.rstrip("/"))

    @property
    def is_local(self) -> bool:
        return "file" in self.files.protocol

    def check_apart_from(self, out: Path) -> None:
        """Publishing into an archive would put redacted records over signed ones."""
        root = Path(self.root).resolve()
        if self.is_local and (root.is_relative_to(out.resolve()) or any(root.glob(f"*/*/{SPEC}"))):
            raise InputError(f"review.publish: {self.root} is where runs are kept. Publish to a folder of its own.")

    def write(self, name: str, content: bytes) -> None:
        path = f"{self.root}/{name}"
        if self.is_local:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            write_whole(Path(path), content)
            return
        if self.files.async_impl:  # An object store: it has no folders, and a browser needs the type.
            self.files.pipe_file(path, content, **self._content_type(name))
            return
        self.files.makedirs(path.rpartition("/")[0], exist_ok=True)
        self.files.pipe_file(path, content)

    def _content_type(self, name: str) -> dict[str, Any]:
        """Each store's client has a keyword of its own for it."""
        kind = "text/html; charset=utf-8" if name.endswith(".html") else "application/json"
        if "abfs" in self.files.protocol:
            from azure.storage.blob import ContentSettings

            return {"content_settings": ContentSettings(content_type=kind)}
        if "gcs" in self.files.protocol:
            return {"content_type": kind}
        return {"ContentType": kind} if "s3" in self.files.protocol else {}

    def runs(self) -> dict[str, list[str]]:
        """Return the ids of the runs that are there whole, by model."""
        paths = {tuple(path.split("/")[-3:]) for path in self.files.find(self.root, maxdepth=3)}
        runs: dict[str, list[str]] = {}
        for name, run_id, _ in sorted(path for path in paths if len(path) == 3 and path[2] == RECORD):
            if RUN_ID.fullmatch(run_id) and (name, run_id, REPORT) in paths:
                runs.setdefault(name, []).append(run_id)
        return runs

    def record(self, name: str, run_id: str) -> Record:
        path = f"{self.root}/{name}/{run_id}/{RECORD}"
        return Record.from_json(self.files.cat_file(path), path)


@contextmanager
def _reaching(url: str) -> Iterator[_Destination]:
    try:
        yield _Destination.at(url)
    except InputError:
        raise
    except Exception as error:  # Each file system has errors of its own, and their text may quote a signed request.
        raise DeliveryError(f"Could not publish to {url} ({type(error).__name__}).") from None
