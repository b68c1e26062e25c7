"""The report: one HTML file that needs nothing else."""

from collections.abc import Sequence

from decision_lib.record import Record
from decision_lib.record.provenance import SignOff
from decision_lib.record.redaction import redact
from decision_reports.environment import environment
from decision_reports.headline import Headline


def render_report(record: Record, sign_offs: Sequence[SignOff] = ()) -> str:
    """Return the page of the redacted record, with the sign-offs so far."""
    return environment().get_template("report.html").render(headline=Headline.of(redact(record)), sign_offs=sign_offs)
