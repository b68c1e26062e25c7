"""A shared record holds only the fields that someone has listed."""

from typing import get_args

import pytest

from decision_lib import Record
from decision_lib.core.value import Value
from decision_lib.record.figures import Estimate
from decision_lib.redaction import redact
from decision_lib.redaction.allowed import NEVER_SHOWN, SHOWN, fields_listed, only_shown
from tests.redaction.test_redaction import SECRET, full


class NotedEstimate(Estimate):
    note: str = ""


class NotedRecord(Record):
    note: str = ""


def classes_in(annotation, within=None):
    if isinstance(annotation, type) and issubclass(annotation, Value) and annotation is not within:
        return {annotation}.union(
            *(classes_in(field.annotation, annotation) for field in annotation.model_fields.values())
        )
    return set().union(*(classes_in(each, within) for each in get_args(annotation)))


@pytest.mark.parametrize("kind", sorted(classes_in(Record), key=str), ids=lambda kind: kind.__name__)
def test_someone_has_decided_on_every_field(kind):
    shown, never = fields_listed(kind, SHOWN), fields_listed(kind, NEVER_SHOWN)
    undecided = sorted(kind.model_fields.keys() - shown - never)
    assert not undecided, (
        f"May a shared record show {undecided} of {kind.__name__}? In decision_lib/redaction/allowed.py, list each in "
        "SHOWN if it can give no small group away, and otherwise in NEVER_SHOWN."
    )
    assert not shown & never, "These are listed both ways."
    assert not (shown | never) - kind.model_fields.keys(), "These are listed, and are no fields."


def test_a_field_that_nobody_listed_is_withheld_at_any_depth():
    whole, noted = full("threshold"), NotedEstimate(value=3, note=SECRET)
    groups = tuple(group.replace(cost=noted, challengers={"v2": noted}) for group in whole.groups)
    shared = redact(NotedRecord(**dict(whole.replace(groups=groups)), note=SECRET))
    group = shared.groups[0]
    assert shared.note == ""
    assert group.cost == group.challengers["v2"] == NotedEstimate(value=3)


def test_an_unlisted_field_without_a_default_stops_the_copy():
    class Parity(Value):
        worst: str

    with pytest.raises(TypeError, match=r"Parity\.worst may not be shown"):
        only_shown((Parity(worst=SECRET),))
