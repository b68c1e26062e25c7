"""Where the model fails, in slices that nobody asked about."""

from decision_lib.core.said import tr
from decision_lib.record import Record
from decision_lib.record.blind_spots import BlindSpot, SliceSearch
from decision_lib.text.blind_spots import mending_lines, slice_in_words
from decision_lib.text.words import capital
from decision_reports import table
from decision_reports.blocks import Block, Fold, Listing, Paragraph, Section, aside, caution, folded, paired, present
from decision_reports.charts.axis import Axis
from decision_reports.charts.plot import Plot, Point, Series, estimates, heights
from decision_reports.table import TableBlock, TableCell
from decision_reports.words import PageWords, sentence


def section(record: Record, words: PageWords) -> Section | None:
    search, spots = record.search, record.blind_spots
    if search is None:
        return None
    title, method = tr("Blind spots"), [_searched(search, words), _could_be_missed(search, words)]
    withheld = _withheld(search, words)
    if not (search.confirming_rows and search.validation_rows + search.test_rows):
        return Section("blind-spots", title, [words.say("Too few outcomes are known to search for blind spots.")])
    if not spots:
        none = words.say("No slice of the {rows} was found in which deciding otherwise would clearly be cheaper.")
        return Section(
            "blind-spots",
            title,
            [withheld or none, method[1]],
            [Fold(tr("How it was searched"), [Paragraph(method[0])])],
        )
    one = "Deciding otherwise would save {saving:per_row} where {where}."
    many = "Deciding otherwise would be cheaper in {n} slices. Most is at stake where {where}: {saving:per_row}."
    lead = words.say(
        many if spots[1:] else one, n=len(spots), saving=spots[0].saving, where=slice_in_words(spots[0].where, words)
    )
    blocks = [
        caution(withheld) if withheld else None,
        _table(record, words),
        paired(*(_chart(n, spot, words) for n, spot in enumerate(spots, 1))),
        folded(tr("For the analyst: the lines of the spec that mend this"), *_mend(record, search, words)),
        aside(" ".join(method)),
    ]
    return Section("blind-spots", title, [lead], present(blocks))


def _withheld(search: SliceSearch, words: PageWords) -> str:
    one = "One blind spot was found, and this copy withholds it to protect a small group."
    many = "{n} blind spots were found that this copy withholds, to protect small groups."
    return words.say(many if search.withheld > 1 else one, n=search.withheld) if search.withheld else ""


def _searched(search: SliceSearch, words: PageWords) -> str:
    text = (
        "The search combined up to three conditions on {columns:list.8}. It saw {seen:rows}, and what it found had to "
        "hold on {others:,} others. It cannot single out {rows} by an empty cell."
    )
    columns, seen = list(map(words.quoted, search.columns)), search.validation_rows + search.test_rows
    return words.say(text, columns=columns, seen=seen, others=search.confirming_rows)


def _could_be_missed(search: SliceSearch, words: PageWords) -> str:
    faults = [fault for fault in search.least_faults if fault.odds]
    if not search.least_faults:
        return words.say("With so many outcomes, it cannot be said how large a fault could have been missed.")
    if not faults:
        return words.say("With so few {rows}, even a large fault could have been missed.")
    text = (
        "In a slice with {share:percent} of the {rows}, it could have missed odds of up to about {odds:number.2} times "
        "those predicted, and in a smaller slice more."
    )
    return words.say(text, **dict(faults[-2:][0]))


def _table(record: Record, words: PageWords) -> TableBlock:
    spots = record.blind_spots
    names = (
        TableCell(
            words.say("{n}. {where:capital}", n=n, where=slice_in_words(spot.where, words)),
            [words.say("The rates are of “{outcome:name}”.", outcome=spot.outcome)] if spot.outcome else [],
        )
        for n, spot in enumerate(spots, 1)
    )
    columns = [
        table.texts(tr("Slice"), names),
        table.counts(capital(words.rows), (spot.rows for spot in spots)),
        table.numbers(
            tr("Predicted"), (spot.predicted for spot in spots), rate=True, note=tr("after any recalibration")
        ),
        table.rates(tr("Seen"), (spot.observed for spot in spots)),
        table.amounts(tr("Saving"), (spot.saving for spot in spots), words.each),
    ]
    checked = "" if all(spot.outcome for spot in spots) else sentence(capital(record.calibration.checked))
    return TableBlock("blind-spots-slices", words.say("Most at stake first"), columns, checked)


def _chart(n: int, spot: BlindSpot, words: PageWords) -> Plot:
    points = estimates((part.predicted or 0, part.observed) for part in spot.thirds or [spot])
    seen = Series(tr("Seen"), "main", points, "dots")
    x, y = (
        Axis.linear(title, [0, *heights(seen), *(point.x for point in points)], rate=True, steps=4)
        for title in (tr("Predicted"), tr("Seen"))
    )
    diagonal = Series(tr("As predicted"), "guide", [Point(x.low, x.low), Point(x.high, x.high)])
    text = "On average {predicted:share} was predicted, and {observed:rate} seen. Sound predictions lie on the line."
    reading = words.say(text, predicted=spot.predicted, observed=spot.observed)
    return Plot(f"blind-spot-{n}", words.say("Slice {n}: predicted against seen", n=n), reading, x, y, [diagonal, seen])


def _mend(record: Record, search: SliceSearch, words: PageWords) -> list[Block]:
    how = [words.say("Put these into the spec, and keep its other keys.")]
    if record.provenance.frozen_policy:
        how.append(words.say("The policy under review stays as it is; the mend reaches it as a proposed refit."))
    if record.provenance.frozen_policy and any(spot.found_in == "test" for spot in record.blind_spots):
        how.append(words.say("The fault showed in the audited {rows}, so the validation {rows} must be as recent."))
    return [Paragraph(" ".join(how)), Listing(mending_lines(record.blind_spots, search.settings))]
