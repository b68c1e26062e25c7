"""Evaluating partitions on a Dask cluster, each as a Prefect task."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING, Any, TypeVar

from decision_flows.deployments import SCHEDULER_VARIABLE
from decision_lib.core.errors import InputError
from decision_lib.core.extras import how_to_install
from decision_lib.loading import RowPartition
from decision_lib.pipeline import Spread
from decision_tasks.prefect_tasks import as_task, result_of

if TYPE_CHECKING:
    from prefect_dask.task_runners import DaskTaskRunner, PrefectDaskFuture

Result = TypeVar("Result")

CONNECT_SECONDS = 10.0
NO_WORKER_SECONDS = 60.0
LOOK_SECONDS = 2.0


@contextmanager
def dask_cluster(address: str, out: Path) -> Iterator[Spread]:
    """Connect before any row is read, so that a wrong address costs no time."""
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ImportError:
        raise InputError(f"A Dask scheduler needs an extra. {how_to_install('dask')}") from None
    with DaskTaskRunner(address=address, client_kwargs={"timeout": CONNECT_SECONDS}) as runner:
        client = _connect(runner, address)
        _wait_for_worker(client)
        _check_version(client)
        _check_shared(client, out.resolve())
        yield partial(_spread, runner)


def _connect(runner: "DaskTaskRunner", address: str) -> Any:
    try:
        return runner.client
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {address}. Check --scheduler or {SCHEDULER_VARIABLE}; "
            "an address looks like tcp://HOST:8786."
        ) from None


def _wait_for_worker(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=NO_WORKER_SECONDS)
    except TimeoutError:
        address = client.scheduler.address
        raise InputError(f"The Dask scheduler at {address} has no workers. Start one: dask worker {address}") from None


def _check_version(client: Any) -> None:
    """A worker with other code would add other sums, or die as it unpacks its work. The scheduler unpacks it too."""
    ours = version("decision-audit")
    on_scheduler = None
    with suppress(PackageNotFoundError):
        on_scheduler = client.run_on_scheduler(version, "decision-audit")
    on_workers = client.run(version, "decision-audit", on_error="return")
    found = {f"worker {worker}": theirs for worker, theirs in on_workers.items()}
    for process, theirs in (found | {f"scheduler {client.scheduler.address}": on_scheduler}).items():
        if theirs != ours:
            raise InputError(
                f"The Dask {process} needs this version, decision-audit=={ours}. The scheduler and every worker do.\n"
                f"{how_to_install('dask')}"
            )


def _check_shared(client: Any, out: Path) -> None:
    shared = next(folder for folder in (out, *out.parents) if folder.is_dir())
    with NamedTemporaryFile(dir=shared, prefix=".probe-") as probe:
        blind = [worker for worker, seen in client.run(os.path.exists, probe.name).items() if not seen]
    if blind:
        raise InputError(
            f"The Dask worker {blind[0]} cannot see {out}, where it must write its decisions. "
            "Give --out a folder that every worker has under the same path."
        )


def _spread(runner: "DaskTaskRunner", work: Iterable[tuple[RowPartition, partial[Result]]]) -> Iterator[Result]:
    """Yield results in order. Only so many are under way as keep the workers busy, so that none pile up."""

    def call(work: Callable[[], Result]) -> Result:
        """Prefect and Dask each take a task's arguments apart in search of futures, but neither opens a partial."""
        return work()

    client: Any = runner.client
    under_way: deque[tuple[str, PrefectDaskFuture[Result]]] = deque()
    try:
        for partition, own in work:
            call.__name__ = own.func.__name__
            under_way.append((partition.name, runner.submit(as_task(call), {"work": own})))
            while len(under_way) > 2 * max(1, sum(client.nthreads().values())):
                yield _result(client, *under_way.popleft())
        while under_way:
            yield _result(client, *under_way.popleft())
    except Exception:
        with suppress(InputError):
            for _, unfinished in under_way:  # Dask cannot stop them, and they would write into a draft being removed.
                _wait_for(client, unfinished)
        raise


def _wait_for(client: Any, future: "PrefectDaskFuture[Any]") -> None:
    """Left to itself, Dask would wait for ever once its last worker has gone."""
    on_cluster: Any = future.wrapped_future
    while not on_cluster.done():
        try:
            on_cluster.exception(timeout=LOOK_SECONDS)
        except TimeoutError:
            _wait_for_worker(client)


def _result(client: Any, partition: str, future: "PrefectDaskFuture[Result]") -> Result:
    from distributed import KilledWorker

    _wait_for(client, future)
    try:
        result: Result = result_of(future.wrapped_future.result())
    except KilledWorker:
        raise InputError(
            f"{partition}: every Dask worker that took this partition died. Check the file and the workers' memory."
        ) from None
    except Exception as error:
        error.add_note(f"This happened on the partition {partition}.")
        raise
    return result
