"""The command that renders a stored record again: `report`."""

from pathlib import Path
from typing import Annotated

import typer

from decision_flows.cli.output import check_output
from decision_flows.cli.terminal import complain, say


def report(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder: OUT/NAME/RUN_ID.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: NAME-RUN_ID.html, in this folder.")
    ] = None,
    language: Annotated[str | None, typer.Option(metavar="CODE", help="en or ko. Default: the spec's.")] = None,
) -> None:
    """Render a new copy of a run's report, with the sign-offs so far."""
    from decision_lib.core.errors import InputError
    from decision_reports import render_report
    from decision_tasks.approval.sign_offs import read_sign_offs
    from decision_tasks.archive.checksums import unchanged_record
    from decision_tasks.archive.files import write_whole
    from decision_tasks.archive.runs import Run

    stored = Run.at(run)
    output = output or Path(f"{stored.folder.parent.name}-{stored.run_id}.html")
    if output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{output}: the report is a web page. Give -o a name that ends in .html.")
    check_output(output, [stored.report])
    record = unchanged_record(stored)
    write_whole(output, render_report(record, read_sign_offs(stored), language=language).encode())
    if not record.phrases and (language or record.report.language or "en") != "en":
        complain("This record keeps its sentences only in English, so the copy is in English. A new audit has both.")
    say(f"Report: {output}")
