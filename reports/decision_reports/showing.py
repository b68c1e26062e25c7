"""The one way from a record to what is shown of it: in its language, and redacted."""

from collections.abc import Iterator
from contextlib import contextmanager

from decision_lib.core.language import speaking
from decision_lib.record import Record
from decision_lib.redaction import redact
from decision_lib.text.translating import translated
from decision_reports.words import PageWords


@contextmanager
def showing(record: Record, language: str | None = None) -> Iterator[tuple[Record, PageWords]]:
    """Within this, all is written in that language, or else the record's own.

    A record without phrases has only English sentences, and English around them reads better than a mixture.
    """
    with speaking((language or record.report.language) if record.phrases else None):
        shown = redact(translated(record))
        yield shown, PageWords.of(shown)
