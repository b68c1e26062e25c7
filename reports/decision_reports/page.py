"""The report: one HTML file that needs nothing else."""

from collections.abc import Sequence

from decision_lib.core.said import joined, tr
from decision_lib.record import Record
from decision_lib.record.provenance import SignOff
from decision_lib.text.dates import moment
from decision_reports.blocks import Section
from decision_reports.dating import data_in_brief
from decision_reports.environment import render
from decision_reports.evidence import doubt
from decision_reports.first_sheet import first_sheet
from decision_reports.headline import Headline
from decision_reports.sections import (
    blind_spots,
    calibration,
    checklist,
    decisions,
    deferral,
    domain,
    drift,
    feedback,
    findings,
    gates,
    groups,
    outcomes,
    parity,
    proposal,
    saving,
    sensitivity,
    signatures,
    trends,
)
from decision_reports.showing import showing
from decision_reports.words import PageWords

_SECTIONS = (
    drift.newest_rows,
    gates.section,
    findings.section,
    trends.history,
    proposal.section,
    feedback.section,
    saving.section,
    decisions.section,
    sensitivity.section,
    groups.section,
    parity.section,
    blind_spots.section,
    calibration.section,
    deferral.section,
    domain.section,
    drift.section,
    outcomes.section,
    trends.periods,
    checklist.about,
)


def render_report(
    record: Record, sign_offs: Sequence[SignOff] = (), *, index: str | None = None, language: str | None = None
) -> str:
    """Return the page of the redacted record, with the sign-offs so far. `index` is the way from it to the index."""
    with showing(record, language) as (record, words):
        signed = [signatures.latest(sign_offs, words)] if sign_offs else []
        screen, costs = first_screen(record, words, signed), joined(*record.decision.costs_in_words)
        return render(
            "report.html",
            **screen,
            title=words.say("{title}: decision audit", title=record.about.title or record.name),
            index=index,
            run_id=record.provenance.run_id,
            policy_sha256=record.provenance.policy_sha256,
            **first_sheet(render("first_screen.html", **screen, index=None), costs),
            in_doubt=bool(doubt(record, words)),
            sections=[*sections_of(record, words), signatures.section(sign_offs, words)],
        )


def first_screen(record: Record, words: PageWords, notices: Sequence[str]) -> dict[str, object]:
    """Return what `first_screen.html` shows of a redacted record."""
    headline = Headline.of(record, words, with_figures=True)
    since = [trends.since_previous(record, words)] if record.history else []
    return {
        "headline": headline,
        "verdict": record.verdict,
        "byline": _byline(record, words),
        "purpose": record.about.purpose,
        "notices": [*headline.notices, *since, *notices],
    }


def sections_of(record: Record, words: PageWords) -> list[Section]:
    return [section for build in _SECTIONS if (section := build(record, words))]


def _byline(record: Record, words: PageWords) -> list[str]:
    version = ", ".join(record.provenance.model_versions) or record.about.model_version
    parts = (
        words.say("{n:rows} audited, with weights" if words.weighted else "{n:rows} audited", n=record.rows.test),
        version and words.say("Model version {version}", version=version),
        record.about.owner,
        record.redaction and record.redaction.groups and tr("Small groups withheld"),
        data_in_brief(record, words),
        moment(record.provenance.time),
    )
    return [str(part) for part in parts if part]
