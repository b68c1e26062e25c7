"""A drift alert: a model's name, an id and a note, and nothing that could steer a run."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self
from uuid import uuid4

from decision_lib.core.errors import InputError
from decision_lib.core.names import composed, is_name
from decision_lib.record.provenance import Trigger

EVENT = "decision-audit.drift"
RESOURCE_PREFIX = "decision-audit.model."
LONGEST_ID = 200
LONGEST_NOTE = 1000


@dataclass(frozen=True)
class Alert:
    name: str
    alert_id: str
    note: str = ""

    @classmethod
    def checked(cls, name: str, alert_id: str | None, note: str) -> Self:
        """Take an alert from outside. A long note is cut, since that is no reason to lose the alert."""
        if not is_name(name := composed(name)):
            raise InputError(f"{name[:100]!r} is not a model's name. Give the `name` from its spec.")
        alert_id, note = one_line(alert_id or "") or str(uuid4()), one_line(note)
        if len(alert_id) > LONGEST_ID:
            raise InputError(f"The alert's id has {len(alert_id):,} characters, and the limit is {LONGEST_ID}.")
        return cls(name, alert_id, note if len(note) <= LONGEST_NOTE else note[: LONGEST_NOTE - 1] + "…")

    def as_trigger(self) -> Trigger:
        return Trigger(kind="alert", alert_id=self.alert_id, note=self.note or None)

    def as_event(self) -> dict[str, Any]:
        # The server ignores an event whose id it has seen, even if that one's re-audit broke; so each gets a new id.
        return {
            "id": str(uuid4()),
            "occurred": datetime.now(UTC).isoformat(),
            "event": EVENT,
            "resource": {"prefect.resource.id": RESOURCE_PREFIX + self.name},
            "payload": {"id": self.alert_id, "note": self.note},
        }


def one_line(text: str) -> str:
    r"""Return text that is safe in a terminal, a log or a mail's subject.

    >>> one_line("first\r\nsecond\x1b[2J ")
    'first second [2J'
    """
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
