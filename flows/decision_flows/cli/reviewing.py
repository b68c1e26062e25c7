"""The commands of the review cycle."""

import json as json_format
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from decision_flows.cli.alarms import tell_by_mail
from decision_flows.cli.terminal import complain, say
from decision_lib.core.errors import InputError

if TYPE_CHECKING:
    from decision_tasks.archive.runs import ModelArchive

RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder: OUT/NAME/RUN_ID.")]
By = Annotated[str, typer.Option(metavar="NAME", help="Who decides. The name is recorded as typed, not checked.")]


def approve(
    run: RunFolder,
    by: By,
    reason: Annotated[str, typer.Option(help="Why. Needed where a gate failed.")] = "",
    proposal: Annotated[bool, typer.Option("--proposal", help="Put the run's proposed refit in force.")] = False,
) -> None:
    """Approve a run. A policy that it fitted comes into force."""
    from decision_tasks.approval import signing
    from decision_tasks.archive.runs import Run

    signing.approve(Run.at(run), by=by, reason=reason, proposal=proposal)
    _conclude(run)


def decline(
    run: RunFolder,
    by: By,
    reason: Annotated[str, typer.Option(help="Why.")],
    proposal: Annotated[bool, typer.Option("--proposal", help="Decline the run's proposed refit.")] = False,
) -> None:
    """Decline a run. This withdraws an earlier approval of it."""
    from decision_tasks.approval import signing
    from decision_tasks.archive.runs import Run

    signing.decline(Run.at(run), by=by, reason=reason, proposal=proposal)
    _conclude(run)


def verify(run: RunFolder) -> None:
    """Check that a run's files are as they were written and signed, and that the policy in force is as approved."""
    from decision_tasks.approval.in_force import read_in_force
    from decision_tasks.approval.sign_offs import read_sign_offs
    from decision_tasks.approval.signing import changes_to
    from decision_tasks.approval.standing import describe_sign_off
    from decision_tasks.archive.runs import Run, archive_of

    checked = Run.at(run)
    if changes := changes_to(checked):
        raise InputError(f"{run}: {'; '.join(changes)}. Restore the run from a backup, or audit again.")
    say(f"The files of run {checked.run_id} are unchanged.")
    for line in [describe_sign_off(sign_off) for sign_off in read_sign_offs(checked)] or ["Nobody has signed it."]:
        say(line)
    archive = archive_of(checked)
    if archive.is_named(checked.record().name):  # a run that was copied elsewhere has no policy in force beside it
        read_in_force(archive)


def history(
    name: Annotated[str | None, typer.Argument(help="A model's name or its folder. Default: every model.")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder where runs are kept.")] = Path("audits"),
    json: Annotated[bool, typer.Option("--json", help="Print the runs as one JSON list alone.")] = False,
) -> None:
    """List a model's runs, oldest data first, with their verdicts and sign-offs, and say which policy is in force."""
    from decision_tasks.approval.history import history_lines, history_values
    from decision_tasks.archive.runs import find_archives

    archives = find_archives(out, name)
    if json:
        print(json_format.dumps(history_values(archives), indent=1))
    else:
        say("\n\n".join("\n".join(history_lines(archive)) for archive in archives))


def _conclude(folder: Path) -> None:
    from decision_tasks.approval.sign_offs import read_sign_offs
    from decision_tasks.approval.standing import describe_sign_off, standing_lines
    from decision_tasks.archive.runs import PROPOSAL, Run, archive_of
    from decision_tasks.delivery.index import refresh_index

    run = Run.at(folder)
    sign_off, archive = read_sign_offs(run)[-1], archive_of(run)
    say(describe_sign_off(sign_off))
    if sign_off.decision == "approved" and not sign_off.adopts:
        has_proposal = (run.folder / PROPOSAL).exists()
        hint = " To put its refit in force, add --proposal." if has_proposal else ""
        say(f"This run judged a frozen policy, so approving it adopts no new one.{hint}")
    say("\n".join(standing_lines(archive)))
    refresh_index(archive.out)
    _share(run.folder, archive)


def _share(folder: Path, archive: "ModelArchive") -> None:
    """Show the sign-off where the run was published, and tell of an alarm that it closed.

    A reviewer may have no access there, which undoes nothing.
    """
    from decision_lib.spec.loading import load_spec
    from decision_tasks.archive.runs import SPEC
    from decision_tasks.delivery.errors import DeliveryError
    from decision_tasks.delivery.publishing import publish_index

    try:
        spec = load_spec(folder / SPEC)
        tell_by_mail(spec, archive)
        if spec.review.publish:
            publish_index(archive.out, spec.review.publish)
    except (DeliveryError, InputError) as error:
        complain(f"The sign-off is kept, but the published index shows it only after the next run. {error}")
