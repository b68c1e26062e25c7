"""The commands about drift alarms: `watch` and `alarm`. Neither needs Prefect."""

from __future__ import annotations

import json as json_format
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from decision_flows.cli.auditing import moment
from decision_flows.cli.terminal import Exit, complain, say

if TYPE_CHECKING:
    from decision_lib.spec import Spec
    from decision_tasks.archive.runs import ModelArchive

Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder where runs are kept.")]


def watch(
    spec: Annotated[Path, typer.Argument(metavar="SPEC", help="The model's audit.yaml.")],
    out: Out = Path("audits"),
    as_of: Annotated[
        datetime | None, typer.Option(metavar="TIME", parser=moment, help="Look as at this ISO date or time, not now.")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the result as JSON alone.")] = False,
) -> None:
    """Look once for drift in the newest rows, and open or clear the alarm. Exit with 3 while one is open."""
    from decision_lib.spec.loading import load_spec
    from decision_tasks.approval.standing import alarm_lines
    from decision_tasks.archive.runs import find_archives
    from decision_tasks.review import watching

    loaded = load_spec(spec)
    [archive] = find_archives(out.expanduser().resolve(), loaded.name)
    sighting = watching.watch(loaded, archive, None, as_of and as_of.replace(tzinfo=as_of.tzinfo or UTC))
    tell_by_mail(loaded, archive)
    if json:
        since = sighting.alarm and sighting.alarm.since.isoformat()
        fields = {"name": archive.name, **sighting._asdict(), "alarm": bool(sighting.alarm), "since": since}
        print(json_format.dumps(fields, indent=1))
    else:
        say("\n".join([sighting.note, *(alarm_lines(archive) or ["No alarm is open."])]))
    raise typer.Exit(Exit.GATE_FAILED if sighting.alarm else Exit.OK)


def alarm(
    name: Annotated[str, typer.Argument(help="A model's name or its folder.")],
    out: Out = Path("audits"),
    close: Annotated[bool, typer.Option("--close", help="Close it. Only another drift or alert opens one.")] = False,
    snooze: Annotated[str | None, typer.Option(metavar="LENGTH", help='Suspend it for so long: "7 days".')] = None,
    by: Annotated[str, typer.Option(metavar="NAME", help="Who does so. It is recorded as typed.")] = "",
    reason: Annotated[str, typer.Option(help="Why.")] = "",
) -> None:
    """Show a model's drift alarm, or close or snooze it."""
    from decision_lib.spec.loading import load_spec
    from decision_lib.tables.window import parse_duration
    from decision_tasks.approval.alarms import silence_alarm
    from decision_tasks.approval.in_force import adoption_in_force, last_run_in_force
    from decision_tasks.approval.standing import alarm_lines
    from decision_tasks.archive.runs import SPEC, find_archives
    from decision_tasks.delivery.publishing import refresh_indexes

    if close == (snooze is not None) and (close or by or reason):
        raise typer.BadParameter("give either --close or --snooze.")
    [archive] = find_archives(out.expanduser().resolve(), name)
    if close or snooze is not None:
        adoption, length = adoption_in_force(archive), None if snooze is None else parse_duration(snooze)
        silence_alarm(archive, adoption.sha256 if adoption else "", by, reason, length)
        assert adoption  # or there was no alarm
        spec = load_spec(last_run_in_force(archive, adoption).folder / SPEC)
        refresh_indexes(archive.out, spec.review.publish)
        tell_by_mail(spec, archive)
    say("\n".join(alarm_lines(archive) or ["No alarm is open."]))


def tell_by_mail(spec: Spec, archive: ModelArchive) -> None:
    """A Prefect block can only be reached from a flow, so the deployed watch tells those at its next look."""
    from decision_lib.spec.review import Notify
    from decision_tasks.delivery.alarm_notices import tell_of_alarm
    from decision_tasks.delivery.mail import MailServer
    from decision_tasks.delivery.notices import Notice

    def send(channel: Notify, notice: Notice) -> None:
        MailServer.from_environment().send(notice, channel.email or ())

    for failure in tell_of_alarm(spec, archive, send, [channel for channel in spec.review.notify if channel.email]):
        complain(f"The notice of the alarm did not reach everyone. {failure}")
