"""Compact tables: a row for each setting, and in each cell a bare figure."""

from collections.abc import Sequence
from itertools import groupby

from benchmarks.simulations.claim import Claim
from benchmarks.simulations.exceptions import excuse_for, reasons_for

NOT_MEASURED = "–"


def grids(claims: Sequence[Claim]) -> str:
    """Return a table for each run of settings that begin with the same subject, and then the exceptions."""
    rows = [list(row) for _, row in groupby(claims, lambda claim: claim.setting)]
    tables = [_grid(list(alike)) for _, alike in groupby(rows, lambda row: row[0].subject)]
    return "\n\n".join([*tables, reasons_for(claims)]).strip()


def _grid(rows: list[list[Claim]]) -> str:
    subjects = list(dict.fromkeys(claim.subject for row in sorted(rows, key=len, reverse=True) for claim in row))
    lines = [["Setting", *subjects], ["---"] * (1 + len(subjects))]
    for row in rows:
        cells = {claim.subject: _cell(claim) for claim in row}
        lines.append([row[0].setting, *(cells.get(subject, NOT_MEASURED) for subject in subjects)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(claim: Claim) -> str:
    figure = format(claim.measured, {"%": ".1%", "×": ".2f", "": ",.0f"}[claim.unit])
    if claim.met:
        return figure
    if excuse_for(claim):
        return f"**{figure}** ‡"
    return f"{figure} †" if claim.holds else f"**{figure}, short**"
