"""Run the product on simulations with known truth, and print the tables of docs/validity.md.

Run it from the project's root, as `python -m benchmarks.validity`.
"""

import argparse
import re
import sys
import time
from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

if not __package__:  # run as a file
    sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.simulations.claim import Claim
from benchmarks.simulations.effort import Effort
from benchmarks.simulations.exceptions import excuse_for, reasons_for
from benchmarks.simulations.grid import grids
from decision_lib.core.threads import one_blas_thread

PARTS = (
    "intervals",
    "certification",
    "gates",
    "running",
    "drift",
    "watch",
    "slices",
    "domain",
    "novelty",
    "wide",
    "regret",
    "amounts",
    "feedback",
)
BY_SETTING = ("intervals", "gates")  # their settings can be chosen, and have many figures each
PAGE = Path(__file__).parents[1] / "docs" / "validity.md"


def claims_of(part: str, quick: bool, **choices: Any) -> list[Claim]:
    """`choices` are the rest of an `Effort`."""
    simulation = import_module(f"benchmarks.simulations.{part}")
    with one_blas_thread():
        return list(simulation.claims(Effort(quick, **choices) if part in BY_SETTING else quick))


def tables(claims: Sequence[Claim]) -> str:
    """Return a table for each subject. Subjects that were measured in the same settings share one."""
    by_subject: dict[str, list[Claim]] = {}
    for claim in claims:
        by_subject.setdefault(claim.subject, []).append(claim)
    by_settings: dict[tuple[str, ...], list[list[Claim]]] = {}
    for column in by_subject.values():
        by_settings.setdefault(tuple(claim.setting for claim in column), []).append(column)
    return "\n\n".join([*map(_table, by_settings.values()), reasons_for(claims)]).strip()


def _table(columns: list[list[Claim]]) -> str:
    lines = [
        ["Setting", *(column[0].subject for column in columns)],
        ["---"] * (1 + len(columns)),
        *([row[0].setting, *map(_cell, row)] for row in zip(*columns, strict=True)),
    ]
    return "\n".join(map(_line, lines))


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(claim: Claim) -> str:
    digits, scale = 2 if claim.high - claim.low < 0.005 else 1, 100 if claim.unit == "%" else 1
    measured, low, high = (
        f"{scale * x:z.{digits}f}".replace("-", "−") for x in (claim.measured, claim.low, claim.high)
    )
    measured += claim.unit
    figure = measured + ("" if claim.met else " †") if claim.holds else f"**{measured}, short**"
    if not claim.met and excuse_for(claim):
        figure = f"**{measured}** ‡"
    return f"{figure} ({low} to {high}; {claim.runs:,} runs)"


def with_tables(page: str, part: str, text: str) -> str:
    """Return the page with new text between the part's two marks."""
    start, end = f"<!-- {part} -->", f"<!-- end of {part} -->"
    page, found = re.subn(f"{start}.*{end}", lambda _: f"{start}\n\n{text}\n\n{end}", page, flags=re.DOTALL)
    if not found:
        raise SystemExit(f"{PAGE.name} lacks {start} or {end}.")
    return page


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="fewer settings and runs, as in the tests")
    mode.add_argument("--write", action="store_true", help="also replace the tables in docs/validity.md")
    parser.add_argument("--settings", nargs="+", default=(), help="of intervals and gates: those so named, in part")
    parser.add_argument("--runs", type=int, help="of intervals and gates: the audits for each setting")
    parser.add_argument("--processes", type=int, default=1, help="of intervals and gates: the settings run at once")
    options = parser.parse_args(arguments)
    if options.write and (options.settings or options.runs):
        parser.error("--write is for the full run that the page describes, so it cannot go with --settings or --runs")
    choices = {"naming": options.settings, "chosen_runs": options.runs, "processes": options.processes}
    for part in options.only:
        if options.settings and part not in BY_SETTING:
            continue
        start = time.perf_counter()
        claims = claims_of(part, options.quick, **choices)
        text = grids(claims) if part in BY_SETTING else tables(claims)
        print(f"## {part}, in {time.perf_counter() - start:.0f} s\n\n{text or 'No setting is so named.'}\n", flush=True)
        if options.write:
            PAGE.write_text(with_tables(PAGE.read_text("utf-8"), part, text), "utf-8")


if __name__ == "__main__":
    main()
