"""The commands that take a policy to production: `decide` and `export`."""

import glob
import sys
from pathlib import Path
from typing import Annotated

import typer

from decision_flows.cli.output import check_output
from decision_flows.cli.source_flags import DateFormat, DecimalMark, Encoding, HeaderRow, Separator, SheetName
from decision_flows.cli.terminal import complain, say

PolicyFile = Annotated[Path, typer.Argument(metavar="POLICY", help="A run's policy.json, or the policy in force.")]


def decide(
    policy: PolicyFile,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="A .csv or .parquet file.")],
    table: Annotated[
        str | None, typer.Argument(metavar="[TABLE]", help="A file, folder, glob or URL. It needs no outcomes.")
    ] = None,
    query: Annotated[str | None, typer.Option(metavar="SQL", help="A SELECT to read, in place of TABLE.")] = None,
    connection: Annotated[
        str | None, typer.Option(metavar="VARIABLE", help="The environment variable that holds the database's URL.")
    ] = None,
    top: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Act on at most N rows: those with most to gain.")
    ] = None,
    encoding: Encoding = None,
    separator: Separator = None,
    decimal: DecimalMark = None,
    date_format: DateFormat = None,
    sheet: SheetName = None,
    header_row: HeaderRow = None,
    skip_rows: Annotated[
        str | None, typer.Option(metavar="ROWS", help="Rows of units or totals to leave out, as 2,-1; [] for none.")
    ] = None,
    missing: Annotated[
        list[str] | None, typer.Option(metavar="CELL", help="A cell that means empty in a number column; repeatable.")
    ] = None,
) -> None:
    """Apply a policy to new rows, and write one decision for each."""
    from decision_lib.core.errors import InputError
    from decision_lib.spec.data import Source
    from decision_lib.tables import open_source
    from decision_lib.wizard.flags import with_flags
    from decision_tasks.decisions import write_decisions
    from decision_tasks.in_force import load_checked_policy

    if (table is None) == (query is None) or (query is None) != (connection is None):
        raise typer.BadParameter("give either TABLE, or --query and --connection.")
    if connection and not connection.isidentifier():  # without repeating it: it may hold a password
        raise typer.BadParameter("name the variable that holds the URL, not the URL.", param_hint="--connection")
    check_output(output, [policy, *(_local_files(table) if table else ())])
    frozen, alarm = load_checked_policy(policy)
    source = Source(
        path=table,
        query=query,
        connection=connection,
        encoding=encoding,
        separator=separator,
        decimal=decimal,
        date_format=date_format,
        sheet=sheet,
        header_row=header_row,
        skip_rows=None if skip_rows is None else _row_numbers(skip_rows),
        missing=tuple(missing or ()),
    )
    try:
        rows = open_source(source, role="table", as_stored=frozen.fitted_on.as_stored)
        if alarm:
            complain(f"A drift alarm is open for {frozen.name}, so `domain.on_drift` applies to every row.")
        counts = write_decisions(frozen.decide_table(rows, drift_alarm=alarm, top=top), rows, output)
    except InputError as refusal:  # --skip-rows takes the list as the message writes it
        raise InputError(with_flags(str(refusal), but="skip_rows")) from None
    say(f"{counts.in_words()}\nDecisions: {output}")


def export(
    policy: PolicyFile,
    table: Annotated[str, typer.Option(metavar="NAME", help="The table or view to decide.")] = "scores",
    dialect: Annotated[
        str, typer.Option(metavar="NAME", help="sqlite, postgres, duckdb, bigquery or snowflake.")
    ] = "sqlite",
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME[=AS]", help="A column of `decide` to add, by default `action`; repeatable."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="By default, standard output.")
    ] = None,
) -> None:
    """Write a policy as one SELECT."""
    from decision_tasks.archive.files import replacing
    from decision_tasks.in_force import load_checked_policy

    if output:
        check_output(output, [policy])
    frozen, alarm = load_checked_policy(policy)
    columns = {name: new or name for name, _, new in (each.partition("=") for each in column or ["action"])}
    if column and len(columns) < len(column):
        raise typer.BadParameter("a column is named twice.", param_hint="--column")
    sql = frozen.to_sql(table, dialect, columns=columns)
    if alarm:
        complain(f"A drift alarm is open for {frozen.name}. The SQL does not know that, and ignores `domain.on_drift`.")
    if frozen.earlier:
        complain(f"The SQL decides model version {frozen.model_version} alone. Export the others from their own runs.")
    if output is None:
        sys.stdout.write(sql)
        return
    with replacing(output) as draft:
        draft.write_bytes(sql.encode())
    say(f"SQL: {output}")


def _row_numbers(text: str) -> tuple[int, ...]:
    try:
        return tuple(map(int, text.strip("[]").replace(",", " ").split()))
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a list of rows; write 2,-1.", param_hint="--skip-rows") from None


def _local_files(table: str) -> list[Path]:
    pattern = str(Path(table.removeprefix("file://")).expanduser())
    matches = [Path(pattern), *map(Path, glob.glob(pattern, recursive=True))]  # noqa: PTH207, as it may be absolute
    return [file for match in matches for file in (match.rglob("*") if match.is_dir() else [match])]
