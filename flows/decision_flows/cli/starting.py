"""The commands that lead to a first audit: `init`, `check` and `schema`."""

from __future__ import annotations

import json
import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from decision_flows.cli.output import check_output
from decision_flows.cli.source_flags import DateFormat, DecimalMark, Encoding, HeaderRow, Separator, SheetName
from decision_flows.cli.terminal import Exit, complain, say

if TYPE_CHECKING:
    from decision_lib.wizard.costs import Pricing


def _cost(meaning: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="N", help=meaning)
    return option


def init(
    table: Annotated[str, typer.Argument(metavar="TABLE", help="A file, folder, glob or URL with predictions.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The spec.")] = Path("audit.yaml"),
    force: Annotated[bool, typer.Option("--force", help="Replace the spec if it exists.")] = False,
    outcome: Annotated[str | None, typer.Option(metavar="COLUMN", help="What happened.")] = None,
    prediction: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="What the model said; repeat for each of its columns.")
    ] = None,
    positive: Annotated[str | None, typer.Option(metavar="LABEL", help="The outcome that is the event.")] = None,
    level: Annotated[
        float | None, typer.Option(metavar="SHARE", help="The share of outcomes that an interval is meant to hold.")
    ] = None,
    action_cost: Annotated[str | None, _cost("For an event: the cost of acting.")] = None,
    event_cost: Annotated[str | None, _cost("The cost of the event.")] = None,
    effectiveness: Annotated[str | None, _cost("The share of events that acting prevents.")] = None,
    false_positive: Annotated[str | None, _cost("Or instead: the cost of a false alarm.")] = None,
    false_negative: Annotated[str | None, _cost("The cost of a miss.")] = None,
    error: Annotated[str | None, _cost("For classes: the cost of naming a wrong one.")] = None,
    shortfall: Annotated[str | None, _cost("For a quantity: the cost of a unit too few.")] = None,
    excess: Annotated[str | None, _cost("The cost of a unit too many.")] = None,
    above: Annotated[str | None, _cost("For go or no-go: a hit lies above this.")] = None,
    below: Annotated[str | None, _cost("Or below this.")] = None,
    gain: Annotated[str | None, _cost("What a hit is worth.")] = None,
    cost: Annotated[str | None, _cost("The cost of a try.")] = None,
    effect: Annotated[
        str | None, typer.Option(metavar="WORD", help="What past actions did to the outcomes: none, hides or prevents.")
    ] = None,
    actions: Annotated[str | None, typer.Option(metavar="COLUMN", help="The actions that were taken.")] = None,
    after: Annotated[
        list[str] | None, typer.Option(metavar="LABEL", help="An action that has that effect; repeatable.")
    ] = None,
    encoding: Encoding = None,
    separator: Separator = None,
    decimal: DecimalMark = None,
    date_format: DateFormat = None,
    sheet: SheetName = None,
    header_row: HeaderRow = None,
    skip_rows: Annotated[
        list[int] | None, typer.Option(metavar="N", help="A row to leave out: -1 is the last, 0 none; repeatable.")
    ] = None,
    missing: Annotated[
        list[str] | None, typer.Option(metavar="CELL", help="A cell that means empty; repeatable.")
    ] = None,
) -> None:
    """Write a first spec for a table. It asks for costs, and for the effect of past actions, unless flags give them."""
    from decision_lib.core.errors import InputError
    from decision_lib.spec.data import Source
    from decision_lib.wizard.costs import gather_costs
    from decision_lib.wizard.flags import with_flags
    from decision_lib.wizard.proposal import Corrections, propose

    check_output(output, [Path(table)])
    if output.exists() and not force:
        raise InputError(f"{output} exists already. Give -o another name, or replace it with --force.")
    source = Source(
        path=table,
        encoding=encoding,
        separator=separator,
        decimal=decimal,
        date_format=date_format,
        sheet=sheet,
        header_row=header_row,
        skip_rows=tuple(filter(None, skip_rows)) if skip_rows else None,
        missing=tuple(missing or ()),
    )
    try:
        proposal = propose(source, Corrections(outcome, prediction or (), positive, actions, level))
    except InputError as refusal:
        raise InputError(with_flags(str(refusal))) from None
    say("\n".join(["Guessed from the first rows:", *proposal.summary(), *map(with_flags, proposal.doubts)]))
    flags = {
        "action_cost": action_cost,
        "event_cost": event_cost,
        "effectiveness": effectiveness,
        "false_positive": false_positive,
        "false_negative": false_negative,
        "error": error,
        "shortfall": shortfall,
        "excess": excess,
        "above": above,
        "below": below,
        "gain": gain,
        "cost": cost,
    }
    given = {key: value for key, value in flags.items() if value is not None}
    pricing, costs = gather_costs(proposal.guess.family, given, proposal.headers, _ask)
    logged = proposal.log.declare(pricing, effect, after or (), _ask)
    with output.open("w" if force else "x", encoding="utf-8") as file:
        file.write(proposal.spec(_seen_from(output, table), pricing, costs, logged))
    if logged and logged.note:
        say(logged.note)
    say(_next_step(output, pricing, costs))


def _ask(question: str) -> str | None:
    """Return the answer, or None for an empty line or where nobody is there."""
    complain(question)
    return (sys.stdin.readline() if sys.stdin else "").strip() or None


def _seen_from(spec: Path, table: str) -> str:
    from decision_lib.core.credentials import without_credentials

    if "://" in table or table.startswith("~") or Path(table).is_absolute():
        if without_credentials(table) != table:
            complain("The URL's password and query values are written as ***. Put back those that it needs.")
        return without_credentials(table)
    return Path(os.path.relpath(Path(table).parent.resolve() / Path(table).name, spec.parent.resolve())).as_posix()


def _next_step(spec: Path, pricing: Pricing, costs: dict[str, float | str]) -> str:
    blank = ", ".join(f"`{key}`" for key in pricing.questions if key not in costs)
    first = f"Fill in {blank} under `decision`" if blank else "Read it"
    return f"Wrote {spec}. {first}, and then: {shlex.join(['decision-audit', 'run', str(spec)])}"


def check(spec: Annotated[Path, typer.Argument(metavar="SPEC", help="The audit.yaml to check.")]) -> None:
    """Check a spec and its data without auditing: show how each column is read, and list every problem."""
    from decision_lib.loading.checking import needs_policy
    from decision_lib.spec.cron import ambiguity_of
    from decision_lib.spec.loading import load_spec
    from decision_lib.wizard.checking import check_data, logged_in_words, problems_in_words

    stated = load_spec(spec)
    readings, problems = check_data(stated)
    for reading in readings:
        say(f"{reading}\n")
    if logged := logged_in_words(stated):
        say(f"{logged}\n")
    if doubt := ambiguity_of(stated.review.schedule):
        complain(f"{doubt}\n")
    if problems:
        complain(problems_in_words(problems))
        raise typer.Exit(Exit.BAD_INPUT)
    policy = ["--policy", "POLICY"] if needs_policy(stated) else []
    say(f"No problems found. Audit it with: {shlex.join(['decision-audit', 'run', str(spec), *policy])}")


def schema() -> None:
    """Print the JSON Schema of a spec, for completion in an editor."""
    from decision_lib.spec.schema import json_schema

    print(json.dumps(json_schema(), indent=1))
