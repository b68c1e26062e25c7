"""The command line. Commands import what they need when they run, which keeps `--help` quick."""

import errno
import os
import sys
from typing import Annotated

import typer

from decision_flows.cli import alarms, auditing, deciding, operating, reporting, reviewing, starting
from decision_flows.cli.terminal import Exit, complain, show_progress, unwinding_on_sigterm
from decision_flows.memory import share_one_heap

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)

COMMANDS = (
    auditing.demo,
    starting.init,
    starting.check,
    auditing.run,
    deciding.decide,
    deciding.export,
    reporting.report,
    reviewing.history,
    reviewing.approve,
    reviewing.decline,
    reviewing.verify,
    alarms.watch,
    alarms.alarm,
    operating.alert,
    operating.serve,
    starting.schema,
)
for command in COMMANDS:
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"decision-audit {version('decision-audit')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", is_eager=True, callback=_print_version)
    ] = False,
) -> None:
    """Audit the decisions made from a model's predictions: what they cost, who pays, and where they hold."""


def main(arguments: list[str] | None = None) -> None:
    # Audits are confidential. Prefect reads both of these when it is imported.
    os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
    os.environ.setdefault("DO_NOT_TRACK", "1")
    share_one_heap()
    try:
        with show_progress(), unwinding_on_sigterm():
            app(arguments, prog_name="decision-audit")
    except Exception as error:
        sys.exit(_explain(error))


def _explain(error: Exception) -> Exit:
    """Give one message for a failure that is not the program's own; only a fault gets a traceback."""
    from decision_lib.core.errors import InputError, TransientReadError

    if isinstance(error, InputError | TransientReadError):
        complain(str(error))
        return Exit.BAD_INPUT
    if isinstance(error, OSError) and error.errno:
        place = f"{error.filename}: " if error.filename else ""
        no_locks = error.errno in (errno.ENOSYS, errno.ENOLCK)
        hint = " Runs must be kept on a file system that has file locks (flock)." if no_locks else ""
        complain(f"{place}{os.strerror(error.errno)}.{hint}")
        return Exit.BROKEN
    raise error
