"""A model's saving, cost and nearest limit, in a few words each."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from decision_lib.core.said import tr
from decision_lib.record import Record
from decision_lib.record.figures import Estimate, Undefined
from decision_lib.record.provenance import PastRun
from decision_lib.record.verdict import GateResult
from decision_lib.text.gates import measured
from decision_reports.changes import comparable
from decision_reports.comparing import baseline, is_todays_rule, leaning, magnitude, point, sign
from decision_reports.evidence import doubt
from decision_reports.sections.gates import RESULTS
from decision_reports.table import TableCell
from decision_reports.words import PageWords

# The trend is drawn in a box of this size, in CSS pixels.
WIDTH, HEIGHT, MARGIN = 120, 24, 3


def saving(record: Record, words: PageWords) -> TableCell:
    if doubt(record, words):
        return TableCell(words.say("In doubt"), [words.say("The report says why.")])
    if is_todays_rule(record):
        return TableCell(words.say("This is today's rule"))
    if (compared := baseline(record)) is None:
        withheld = any(other.cost.reason == Undefined.WITHHELD for other in record.policies.values())
        return TableCell(words.say("Withheld" if withheld else "Not measured"))
    other, _, estimate = compared
    loses, size = magnitude(estimate)
    text = "Loses {size:per_row}" if loses else "Saves {size:per_row}"
    against = "against {other:policy}" if sign(estimate) else "against {other:policy}; it could be chance"
    if estimate.bounds_only:
        against = "against {other:policy}; bounds only"
        text = text if sign(estimate) else "May save or lose: {size:per_row}"
    elif not estimate.value:
        text, against = "No saving", "against {other:policy}"
    # Bounds are ranked by the saving that is certain, since their value is only the forecast's.
    order = estimate.low if estimate.bounds_only else leaning(estimate)
    return TableCell(words.say(text, size=size), [words.say(against, other=other)], order)


def saving_to_date(record: Record, *, of_another_run: bool) -> str:
    if not (to_date := record.running and record.running.saving):
        return ""
    (loses, size), words = magnitude(to_date.saving), PageWords.of(record)
    saved, lost = (
        "Saving to date: {size:per_row} against {other:policy}",
        "Loss to date: {size:per_row} against {other:policy}",
    )
    if of_another_run:
        saved = "Saving to date of the policy in force: {size:per_row} against {other:policy}"
        lost = "Loss to date of the policy in force: {size:per_row} against {other:policy}"
    return words.say(lost if loses else saved, size=size, other=to_date.against)


def nearest_limit(record: Record, words: PageWords) -> TableCell:
    """Of the limits with the worst result, take the one with the least room."""
    if not record.gates:
        return TableCell("")
    statuses = list(RESULTS)

    def nearness(gate: GateResult) -> float:
        """Room lies within 2 of zero, so the result comes first."""
        return 5 * statuses.index(gate.status) + _room(gate, _measured(gate))

    gate = min(record.gates, key=nearness)
    estimate, told = _measured(gate), "{result}: {figure}"
    if estimate is None:
        told = "{result}"
    elif gate.needs_outcomes and doubt(record, words):
        told = "{result}: the figure is in doubt"
    elif gate.compare == "gap":
        told = "{result}: {figure} apart"
    elif gate.by and not gate.compare:
        told = "{result}: {figure} in one group"  # a smaller one, or one that is withheld, may seem worse
    figure = estimate and measured(gate, estimate, words)
    return TableCell(
        words.limit(gate), [words.say(told, result=tr(RESULTS[gate.status]), figure=figure)], nearness(gate)
    )


def _measured(gate: GateResult) -> Estimate | None:
    """Return the figure behind a gate's result, unless that is undefined or withheld."""
    estimates = [gate.estimate]
    if gate.by and not gate.compare:
        deciding = (check for check in gate.groups if check.status == gate.status)
        estimates = [check.estimate for check in deciding if gate.status == "fail" or not check.pooled]
    return min((own for own in estimates if own.value is not None), key=lambda own: _room(gate, own), default=None)


def _room(gate: GateResult, estimate: Estimate | None) -> float:
    """Return how far inside its limit a figure lies, as a share of the larger of the two. Bounds go by the worse."""
    if estimate is None:
        return 0
    side, worse_end = (-1, estimate.low) if gate.max is None else (1, estimate.high)
    if (figure := worse_end if estimate.bounds_only else estimate.value) is None:
        return 0
    return side * (gate.limit - figure) / (max(abs(gate.limit), abs(figure)) or math.inf)


class Sparkline(NamedTuple):
    costs: list[float]
    points: list[tuple[float, float]]


def trend(runs: Sequence[PastRun]) -> Sparkline | None:
    """Return a point per run that compares with the latest. The scale spans the intervals, so noise looks flat."""
    drawn = [run for run in comparable(runs) if point(run.cost) is not None]
    if len(drawn) < 2 or drawn[-1] is not runs[-1]:
        return None
    costs = [run.cost.value or 0 for run in drawn]
    ends = [end for run in drawn for end in (run.cost.low, run.cost.high) if end is not None]
    low, high = min(costs + ends), max(costs + ends)
    heights = [(cost - low) / (high - low) if high > low else 0.5 for cost in costs]
    return Sparkline(
        costs, [(_place(n / (len(costs) - 1), WIDTH), _place(1 - y, HEIGHT)) for n, y in enumerate(heights)]
    )


def _place(share: float, length: int) -> float:
    return round(MARGIN + share * (length - 2 * MARGIN), 1)
