"""From the whole record to the copy that may be shared."""

from decision_lib.record.model import Record
from decision_lib.record.withholding import Redaction
from decision_lib.redaction.allowed import only_shown
from decision_lib.redaction.choosing import named_groups
from decision_lib.redaction.inferring import inferred_withholding
from decision_lib.redaction.screen import Screen, puts_rows_outside
from decision_lib.redaction.whole_audit import without_telling_figures
from decision_lib.text.words import Words


def redact(record: Record) -> Record:
    """Withhold the groups of fewer than `report.min_group_rows` people, and the figures that would give one away.

    The copy holds only the fields that `allowed.SHOWN` lists. Without a minimum, the record is returned whole.
    """
    minimum, withholding = record.report.min_group_rows, record.withholding
    if not minimum or record.redaction:
        return record
    if withholding is None or withholding.min_group_rows != minimum:
        withholding = inferred_withholding(record)
    hidden = {group.key for group in withholding.groups}
    if record.domain and puts_rows_outside(record.domain, hidden):
        withholding = withholding.replace(sides=True)
    screen = Screen(withholding, hidden, named_groups(record).keys() - hidden, Words.of_record(record))
    record, parts = without_telling_figures(record, withholding)
    redaction = Redaction(min_group_rows=minimum, groups=len(hidden), shortages=withholding.shortages, parts=parts)
    return only_shown(screen.record(record.replace(redaction=redaction)))
