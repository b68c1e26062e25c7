"""Models for the index, made from records alone."""

import html
import re
from datetime import UTC, datetime

from decision_lib.record.provenance import SignOff
from decision_reports.index import ListedModel, ListedRun, Row, render_index

NOW = datetime(2026, 6, 1, tzinfo=UTC)
APPROVED = SignOff(decision="approved", by="reviewer-a", time=NOW)


def listed(shown, name="pumps", sign_offs=(APPROVED,), **settings):
    """The sign-offs are those of the latest run."""
    earlier = (ListedRun(past, f"{name}/{n}/report.html") for n, past in enumerate(shown.history))
    runs = (*earlier, ListedRun(shown.as_past_run(), f"{name}/latest/report.html", sign_offs))
    return ListedModel(name, runs, shown, shown.about, **settings)


def index_of(*models):
    return render_index(Row.of(model, NOW) for model in models)


def row_text(model):
    """Of the tags, only a trend's line leaves a trace."""
    row = index_of(model).split("<tbody>")[1].split("</tbody>")[0].replace("<polyline", "polyline<")
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", row)).split())
