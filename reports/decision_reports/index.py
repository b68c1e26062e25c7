"""The index: one static page that lists every model, and links to its reports."""

from collections.abc import Sequence
from datetime import datetime

from decision_lib.core.value import Value
from decision_lib.record import Record
from decision_lib.record.provenance import PastRun, SignOff
from decision_reports.comparing import magnitude, point
from decision_reports.environment import render
from decision_reports.running import breaches
from decision_reports.words import PageWords

# The trend is drawn in a box of this size, in CSS pixels.
WIDTH, HEIGHT, MARGIN = 120, 32, 3
_URGENCY = {"fail": 1, "inconclusive": 2, "pass": 3, "no_gates": 3}


class ListedRun(Value):
    past: PastRun
    link: str
    sign_offs: tuple[SignOff, ...] = ()
    """The latest on the audit, and on its proposal."""
    sign_offs_unreadable: bool = False


class ListedModel(Value):
    name: str
    runs: tuple[ListedRun, ...]
    """Oldest first."""
    newest: Record | None
    """The newest record that could be read. Nothing of its groups is shown, so it needs no redaction."""
    newest_unreadable: bool = False
    sign_offs_unreadable: bool = False
    in_force: str | None = None
    """The hash of that policy."""
    in_force_since: datetime | None = None
    alarm_open: bool = False
    broke: tuple[datetime, str] | None = None
    """When and why a run broke, if none has finished since."""

    @property
    def title(self) -> str:
        return (self.newest and self.newest.about.title) or self.name

    @property
    def unit(self) -> str:
        return PageWords.of(self.newest).each if self.newest else ""

    @property
    def urgency(self) -> int:
        if self.newest_unreadable or self.broke:
            return 0
        return _URGENCY["fail" if self.lasting_breaches else self.runs[-1].past.verdict]

    @property
    def lasting_breaches(self) -> list[str]:
        return breaches(self.newest, PageWords.of(self.newest)) if self.newest else []

    @property
    def saving_to_date(self) -> str:
        if not (self.newest and self.newest.running and (to_date := self.newest.running.saving)):
            return ""
        if self.in_force not in (None, self.newest.provenance.policy_sha256):  # the run was a trial of another
            return ""
        (loses, size), words = magnitude(to_date.saving), PageWords.of(self.newest)
        saving, loss = "Saving to date: {size} against {other:policy}", "Loss to date: {size} against {other:policy}"
        return words.say(loss if loses else saving, size=words.per_row(size), other=to_date.against)

    @property
    def costs(self) -> list[float]:
        return [cost for run in self.runs if (cost := point(run.past.cost)) is not None]

    @property
    def trend(self) -> list[tuple[float, float]]:
        """Return a point per run. The scale spans the intervals, so that noise does not look like a trend."""
        costs = self.costs
        if len(costs) < 2:
            return []
        ends = [end for run in self.runs for end in (run.past.cost.low, run.past.cost.high) if end is not None]
        low, high = min(costs + ends), max(costs + ends)
        heights = [(cost - low) / (high - low) if high > low else 0.5 for cost in costs]
        return [(_place(n / (len(costs) - 1), WIDTH), _place(1 - height, HEIGHT)) for n, height in enumerate(heights)]


def _place(share: float, length: int) -> float:
    return round(MARGIN + share * (length - 2 * MARGIN), 1)


def render_index(models: Sequence[ListedModel]) -> str:
    """Return the page, with the models that need attention first."""
    ordered = sorted(models, key=lambda model: (model.urgency, model.name.casefold()))
    return render("index.html", title="Decision audits", models=ordered, words=PageWords({}), box=(WIDTH, HEIGHT))
