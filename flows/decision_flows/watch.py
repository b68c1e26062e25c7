"""The drift watch: a frequent look at each model's newest rows, which needs no outcomes."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

from prefect import flow, get_run_logger
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import State
from prefect.states import Completed, Failed

from decision_flows.running.sharing import tell_of_any_alarm
from decision_flows.server.alerting import send
from decision_flows.ticking import tick
from decision_lib.core.errors import InputError
from decision_tasks.archive.runs import ModelArchive
from decision_tasks.prefect_tasks import call_as_task
from decision_tasks.review.spec_folder import Model, SpecFolder
from decision_tasks.review.watching import watch

_BROKEN = "not checked"


@flow(name="drift-watch", flow_run_name="watch", persist_result=False)
def watch_flow(folder: str = ".", out: str = "audits") -> State[Any]:
    """Check each model for drift, and send an alert when an alarm opens."""
    return tick(_watch_all, folder, out)


def _watch_all(client: SyncPrefectClient, folder: str, out: Path) -> State[Any]:
    specs = SpecFolder.read(folder)
    names: dict[str, list[str]] = defaultdict(list)
    for model in specs.models:
        names[_look_at(model, out, client)].append(model.name)
    for problem in specs.problems:
        get_run_logger().error("%s", problem)
    message = " ".join(f"{sighting.capitalize()}: {', '.join(names[sighting])}." for sighting in sorted(names))
    if specs.problems or _BROKEN in names:
        return Failed(message=f"{message} The log says what could not be checked.".strip())
    return Completed(
        name="Drift" if "drift" in names else "EmptyWindow" if "no rows" in names else "Completed", message=message
    )


def _look_at(model: Model, out: Path, client: SyncPrefectClient) -> str:
    try:
        archive = ModelArchive(out, model.name)
        sighting = call_as_task(watch, model.spec, archive, partial(send, client))
        for failure in tell_of_any_alarm(model.spec, archive):
            get_run_logger().warning("%s", failure)
        return sighting.seen
    except Exception as error:  # one model's trouble must not leave the others unwatched
        get_run_logger().error("%s was not checked: %s", model.name, error, exc_info=not isinstance(error, InputError))
        return _BROKEN
