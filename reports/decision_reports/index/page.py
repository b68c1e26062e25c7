"""From the models' rows to the page."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime

from decision_lib.core.said import tr
from decision_reports.environment import render
from decision_reports.index.attention import NEEDS
from decision_reports.index.figures import HEIGHT, WIDTH
from decision_reports.index.row import Row


def render_index(rows: Iterable[Row]) -> str:
    """Return the page, in the language that is being written.

    Models are ranked by their most pressing need, then by the next, and last by name.
    """
    ranked = sorted(rows, key=lambda row: ([need not in row.needs for need in NEEDS], row.name.casefold()))
    counts = Counter(need for row in ranked for need in row.needs)
    return render(
        "index.html",
        title=tr("Decision audits"),
        rows=ranked,
        needs=NEEDS,
        counts={need: counts[need] for need in NEEDS if need in counts},
        owners=sorted({row.owner for row in ranked if row.owner}, key=str.casefold),
        now=datetime.now(UTC),
        stale_from=min((row.holds_until for row in ranked if row.holds_until), default=None),
        box=(WIDTH, HEIGHT),
    )
