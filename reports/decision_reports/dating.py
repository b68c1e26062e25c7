"""Which time a run's data is of."""

from datetime import date

from decision_lib.record import Record
from decision_lib.text.dates import day, moment
from decision_reports.words import PageWords


def periods_withheld(record: Record) -> bool:
    trend = record.trend
    return bool(
        record.redaction and trend and sum(p.rows for p in trend.periods) + trend.undated_rows < record.rows.test
    )


def last_day(record: Record) -> date | None:
    """The newest row may lie in a period that is withheld."""
    return None if periods_withheld(record) else record.provenance.last_day


def data_in_brief(record: Record, words: PageWords) -> str:
    """Say nothing where the time of the run says it all."""
    as_of = record.provenance.data_time
    if last := last_day(record):
        return words.say("Data as of {as_of:day}, with {rows} up to {last:day}", as_of=as_of, last=last)
    return "" if day(as_of) == day(record.provenance.time) else words.say("Data as of {as_of:day}", as_of=as_of)


def looks_back(record: Record, words: PageWords) -> str:
    if (later := record.provenance.later_as_of) is None:
        return ""
    text = "This run looks back to {as_of}. It is not the model's latest: there is a run as of {later}."
    write = moment if day(later) == day(record.provenance.as_of) else day
    return words.say(text, as_of=write(record.provenance.as_of), later=write(later))
