"""The commands that audit: `run` and `demo`."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from decision_flows.cli.terminal import Exit, complain, say
from decision_flows.deployments import SCHEDULER_VARIABLE
from decision_flows.imports import quick_imports

if TYPE_CHECKING:
    from decision_flows.running.request import Request
    from decision_tasks.archive.runs import Run

EXAMPLES = Path(__file__).parents[1] / "examples"

Direct = Annotated[bool, typer.Option("--direct", help="Skip Prefect: the same record sooner, shared with nobody.")]
Out = Annotated[str, typer.Option(metavar="DIR", help="The local folder where runs are kept.")]


def moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a time; write 2026-03-01 or 2026-03-01T06:00+01:00.") from None


def run(
    spec: Annotated[Path, typer.Argument(metavar="SPEC", help="The audit.yaml that says what to audit.")],
    direct: Direct = False,
    out: Out = "audits",
    json: Annotated[bool, typer.Option("--json", help="Print audit.json alone on standard output.")] = False,
    policy: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Audit this frozen policy.json instead of fitting one.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 4 when the verdict is inconclusive.")] = False,
    as_of: Annotated[
        datetime | None,
        typer.Option(
            metavar="TIME",
            parser=moment,
            help="Count windows from this ISO date or time, not from now.",
        ),
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help=f"Evaluate on this Dask scheduler. Default: ${SCHEDULER_VARIABLE}."),
    ] = None,
) -> None:
    """Audit a model, and keep the report, the record, the policy and the decisions."""
    with quick_imports():
        from decision_flows.running.request import Request
        from decision_lib.spec.loading import load_spec

    if direct and scheduler:
        raise typer.BadParameter("Dask is reached through Prefect; leave out --direct.", param_hint="--scheduler")
    request = Request(load_spec(spec), spec, _local_folder(out), policy, as_of)
    finished, delivered = (_run_directly(request), True) if direct else _run_as_flow(request, scheduler)
    verdict = _conclude(finished, json)
    if verdict == "fail":
        raise typer.Exit(Exit.GATE_FAILED)
    if verdict == "inconclusive" and strict:
        raise typer.Exit(Exit.INCONCLUSIVE)
    raise typer.Exit(Exit.OK if delivered else Exit.BROKEN)


def demo(
    name: Annotated[str, typer.Argument(metavar="[NAME]", help="hospital, wine or bikes.")] = "hospital",
    direct: Direct = False,
    out: Out = "audits",
    copy: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Copy the example's spec and data here instead of auditing it.")
    ] = None,
    korean: Annotated[bool, typer.Option("--korean", help="Take the spec whose report is in Korean.")] = False,
) -> None:
    """Audit an example that ships with the package, on real data."""
    specs = EXAMPLES.glob("*/audit.ko.yaml" if korean else "*/audit.yaml")
    examples = {spec.parent.name: spec for spec in sorted(specs)}
    if name not in examples:
        raise typer.BadParameter(f"there is no example {name!r}; choose one of {', '.join(examples)}.")
    if copy:
        _copy_example(examples[name], copy)
        return

    with quick_imports():
        from decision_flows.running.request import Request
        from decision_lib.spec.loading import load_spec

    command = f"decision-audit demo {name}" + " --korean" * korean
    request = Request(load_spec(examples[name]), examples[name], _local_folder(out), command=command)
    _conclude(_run_directly(request) if direct else _run_as_flow(request, None)[0], json=False)


def _local_folder(out: str) -> Path:
    if "://" in out:
        raise typer.BadParameter("runs are kept in a local folder; a URL goes in `review.publish`.", param_hint="--out")
    return Path(out).expanduser()


def _run_directly(request: Request) -> Run:
    with quick_imports():
        from decision_flows.running.sequence import conduct

    review = request.spec.review
    flow_only = {
        "`review.publish`": review.publish,
        "`review.notify`": review.notify,
        SCHEDULER_VARIABLE: os.environ.get(SCHEDULER_VARIABLE),
    }
    if unused := [name for name, setting in flow_only.items() if setting]:
        complain(f"Not used with --direct: {', '.join(unused)}.")
    return conduct(request)


def _run_as_flow(request: Request, scheduler: str | None) -> tuple[Run, bool]:
    """Return the run, and whether it reached everyone it was meant for."""
    # Prefect would repeat each refusal with a traceback. Its server still gets the whole log.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    with quick_imports():
        from decision_flows.server.choosing import prefect_server

    policy_path = str(request.policy_path) if request.policy_path else None
    with prefect_server():
        from decision_flows.audit import NotDelivered, audit_flow
        from decision_tasks.archive.runs import Run

        try:
            folder = audit_flow(
                str(request.spec_path),
                str(request.out),
                policy_path,
                request.as_of,
                scheduler=scheduler,
                command=request.command,
            )
        except NotDelivered as error:
            complain(str(error))
            return Run.at(error.folder), False
    return Run.at(folder), True


def _conclude(finished: Run, json: bool) -> str:
    """Print the closing summary, and return the verdict."""
    from decision_reports import summary_lines
    from decision_tasks.archive.runs import RECORD

    record = finished.record()
    here = Path.cwd()
    report = finished.report.relative_to(here) if finished.report.is_relative_to(here) else finished.report
    (complain if json else say)("\n".join([*summary_lines(record), f"Report: {report}"]))
    if json:
        sys.stdout.buffer.write((finished.folder / RECORD).read_bytes())
    return record.verdict


def _copy_example(spec: Path, folder: Path) -> None:
    from decision_lib.core.errors import InputError

    others = (file for file in sorted(spec.parent.iterdir()) if file.is_file() and file.suffix != ".yaml")
    copies = {folder / file.name: file for file in others} | {folder / "audit.yaml": spec}
    if taken := [copy for copy in copies if copy.exists()]:
        raise InputError(f"{taken[0]} exists already. Copy the example into another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot make this folder ({error.strerror}). Choose another.") from None
    for copy, file in copies.items():
        shutil.copyfile(file, copy)
    say(f"Copied the example. Audit it with: {shlex.join(['decision-audit', 'run', str(folder / 'audit.yaml')])}")
