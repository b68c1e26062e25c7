from datetime import UTC, datetime

import httpx
import pytest

from decision_flows.audit import audit_flow
from decision_lib import InputError, audit
from decision_lib.core.errors import TransientReadError
from decision_lib.core.names import as_key
from decision_lib.evaluation import evaluate_partition
from decision_lib.record.provenance import Trigger
from decision_lib.tables import EmptyWindow
from decision_reports import summary_markdown
from decision_tasks.archive.runs import Run
from tests.prefect_server import logs, task_runs
from tests.small_audit import FAILING_GATE, PASSING_GATE, left_in, pumps, run_directly, spoil, timeless, write_audit

pytestmark = pytest.mark.slow

STAGES = ["load", "recalibrate", "choose-rule", "evaluate", "judge", "render", "archive"]


def start(spec, **settings):
    return audit_flow(str(spec), str(spec.parent / "out"), return_state=True, **settings)


def test_the_flow_records_a_task_per_stage_and_gives_the_record_of_the_other_two_ways(tmp_path, prefect_api):
    spec = write_audit(tmp_path, partitions=3, name="Pumps_2", gates=PASSING_GATE)
    state = start(spec)
    record = Run.at(state.result()).record()

    assert (
        timeless(record) == timeless(run_directly(spec, tmp_path / "direct").record()) == timeless(audit(spec).record)
    )
    assert (state.type, state.name) == ("COMPLETED", "Passed")
    assert [run.name.rpartition("-")[0] for run in task_runs(prefect_api, state, len(STAGES))] == STAGES
    artifact = httpx.get(f"{prefect_api.api_url}artifacts/audit-pumps-2/latest").json()
    assert artifact["data"] == summary_markdown(record)


def test_a_failed_gate_completes_under_its_own_name_and_returns_the_run(tmp_path, prefect_api):
    spec, trigger = write_audit(tmp_path, name="고객-이탈", gates=FAILING_GATE), Trigger(kind="alert", alert_id="a-1")
    record = Run.at(audit_flow(str(spec), str(tmp_path / "out"), trigger=trigger)).record()
    state = prefect_api.read_flow_runs(sort="START_TIME_DESC", limit=1)[0].state

    assert (record.verdict, record.provenance.trigger) == ("fail", trigger)
    assert (state.type, state.name) == ("COMPLETED", "GateFailed")
    artifact = httpx.get(f"{prefect_api.api_url}artifacts/audit-{as_key('고객-이탈')}/latest").json()
    assert artifact["data"] == summary_markdown(record) and artifact["description"].endswith("고객-이탈")


def test_bad_input_is_not_retried_and_its_cell_stays_out_of_the_state(tmp_path, prefect_api):
    spec = write_audit(tmp_path)
    spoil(tmp_path / "validation.csv", "Jane Roe")
    state = start(spec)

    assert (state.type, state.name) == ("FAILED", "BadInput")
    assert "Jane Roe" not in state.message and "Jane Roe" in logs(prefect_api, state)
    assert [run.run_count for run in task_runs(prefect_api, state, 1)] == [1]
    assert left_in(tmp_path / "out") == []
    with pytest.raises(InputError, match="row 6"):
        state.result()


def test_an_empty_window_is_no_pass(tmp_path, prefect_api):
    data = {"validation": "validation.csv", "test": {"path": "test", "window": {"last": "7 days"}}}
    spec = write_audit(tmp_path, data=data, columns={"outcome": "failed", "time": "day"}, gates=PASSING_GATE)
    for table in ("validation.csv", "test/00.csv"):
        pumps(300, 1).assign(day="2026-01-10").to_csv(tmp_path / table, index=False)
    state = start(spec, as_of=datetime(2026, 3, 1, tzinfo=UTC))

    assert (state.type, state.name) == ("FAILED", "EmptyWindow")
    assert isinstance(state.result(raise_on_failure=False), EmptyWindow)
    assert left_in(tmp_path / "out") == []


@pytest.mark.parametrize(
    ("error", "failures", "name", "tries"),
    [
        (TransientReadError, 2, "Completed", 3),
        (TransientReadError, 9, "Failed", 4),
        (ZeroDivisionError, 1, "Failed", 1),
    ],
)
def test_only_a_transient_read_error_is_retried(tmp_path, prefect_api, monkeypatch, error, failures, name, tries):
    calls = []

    def stumbling(plan, survey, partition, part):
        if partition.name.endswith("01.csv"):
            calls.append(part)
            if len(calls) <= failures:
                raise error
        return evaluate_partition(plan, survey, partition, part)

    monkeypatch.setattr("decision_lib.pipeline.evaluate_partition", stumbling)
    state = start(write_audit(tmp_path, partitions=2))

    assert (state.name, len(calls)) == (name, tries)
    if state.is_completed():
        assert Run.at(state.result()).record().rows.test == 600
