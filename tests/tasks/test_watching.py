from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

from decision_lib.core.errors import InputError
from decision_tasks.approval.alarms import save_alarm
from decision_tasks.approval.alerts import Alert
from decision_tasks.approval.in_force import current_alarm
from decision_tasks.approval.signing import approve
from decision_tasks.review.reaudits import take_alert
from decision_tasks.review.watching import watch
from tests.pumps import Pumps, an_hour_before, pump_rows

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def approved(tmp_path_factory):
    pumps = Pumps(tmp_path_factory.mktemp("approved")).create()
    approve(pumps.audit(), by="reviewer-a")
    return pumps


@pytest.fixture
def pumps(approved, tmp_path):
    return approved.copied_to(tmp_path)


def look(pumps):
    sent = []
    return watch(pumps.spec, pumps.archive, sent.append).seen, sent


def take(pumps, alert_id, as_of=None):
    return take_alert(pumps.spec, pumps.archive, Alert(pumps.name, alert_id), as_of or datetime.now(UTC))


def test_a_model_with_no_approved_policy_is_not_watched(tmp_path):
    assert look(Pumps(tmp_path).create()) == ("no policy in force", [])


def test_drift_opens_one_alarm_and_its_end_clears_it(pumps):
    assert look(pumps) == ("no drift", [])
    pumps.heat_up()
    sighting, [alert] = look(pumps)
    assert sighting == "drift" and "temperature" in alert.note and "pressure" not in alert.note
    pumps.heat_up(seed=4)
    assert look(pumps) == ("drift", [])
    assert current_alarm(pumps.archive).alert_id == alert.alert_id
    pumps.write("test.csv", pump_rows(5))
    assert look(pumps) == ("no drift", []) and current_alarm(pumps.archive) is None


def test_the_watch_sees_rows_inside_the_lag_and_an_empty_window_clears_nothing(tmp_path):
    pumps = Pumps(tmp_path).create(window={"last": "7 days", "lag": "10 days"})
    approve(pumps.audit(), by="reviewer-a")
    newest = pump_rows(3, heat=5, days_ago=(0.1, 5)).assign(failed=None)
    pumps.write("test.csv", pd.concat([pump_rows(2), newest]))
    assert look(pumps)[0] == "drift"
    pumps.write("test.csv", pump_rows(2))
    assert look(pumps) == ("no rows", []) and current_alarm(pumps.archive)


def test_an_alert_that_the_server_refused_is_sent_at_the_next_look(pumps):
    def refuse(alert):
        raise ConnectionError

    pumps.heat_up()
    with pytest.raises(ConnectionError):
        watch(pumps.spec, pumps.archive, refuse)
    assert [alert.alert_id for alert in look(pumps)[1]] == [current_alarm(pumps.archive).alert_id]


def test_an_alarm_is_sent_again_each_hour_until_a_reaudit_finishes(pumps):
    def let_an_hour_pass():
        alarm = current_alarm(pumps.archive)
        save_alarm(pumps.archive, alarm.replace(announced=an_hour_before(alarm.announced)))

    pumps.heat_up()
    [alert] = look(pumps)[1]
    let_an_hour_pass()
    assert look(pumps)[1] == [alert]
    pumps.review(kind="alert", alert_id=alert.alert_id)
    let_an_hour_pass()
    assert look(pumps)[1] == []


def test_a_changed_policy_stops_the_watch_and_the_reaudit(pumps):
    pumps.in_force.write_text("{}")
    for step in (look, lambda pumps: take(pumps, "a")):
        with pytest.raises(InputError, match="does not match"):
            step(pumps)


def test_only_a_finished_reaudit_answers_an_alarm(pumps):
    pumps.review()
    assert take(pumps, "a") is None
    assert take(pumps, "a") is None
    run = pumps.review(kind="alert", alert_id="a")
    pumps.heat_up()
    assert take(pumps, "b") == f"The alarm is still open, and run {run.run_id} answered it."


def test_after_an_alarm_has_cleared_an_alert_is_audited_only_if_something_is_new(pumps):
    def take_afresh(alert_id):
        pumps.archive.folder.joinpath("alarm.json").unlink(missing_ok=True)
        return take(pumps, alert_id)

    run = pumps.review(kind="alert", alert_id="a")
    assert take_afresh("b") == f"Run {run.run_id} audited the same spec, policy and rows."
    spec = pumps.spec_path.read_text()
    pumps.spec_path.write_text(spec.replace("false_negative: 5", "false_negative: 6"))
    assert take_afresh("b") is None
    pumps.spec_path.write_text(spec)
    pumps.heat_up()
    assert take_afresh("b") is None
    assert take_afresh("a") == f"Run {run.run_id} answered this alert."
    assert current_alarm(pumps.archive) is None


def test_the_same_rows_are_audited_again_under_a_new_policy(pumps):
    pumps.heat_up()
    approve(pumps.review(kind="alert", alert_id="a"), by="reviewer-a", proposal=True)
    assert take(pumps, "b") is None


def test_a_window_that_has_moved_is_audited_again_only_if_it_holds_other_rows(tmp_path):
    pumps, now = Pumps(tmp_path).create(window={"last": "25 days"}), datetime.now(UTC)  # the rows are 8 to 20 days old
    pumps.audit(as_of=now, kind="alert", alert_id="a")
    assert "the same spec, policy and rows" in take(pumps, "b", now + timedelta(days=4))
    assert take(pumps, "b", now + timedelta(days=6)) is None


def test_the_same_files_are_audited_again_once_more_outcomes_are_ripe(tmp_path):
    outcomes = {"path": "faults.csv", "absent": "negative", "after": "5 days"}
    data = {"validation": "validation.csv", "test": "test.csv", "outcomes": outcomes}
    pumps = Pumps(tmp_path).create(data=data, columns={"outcome": "failed", "time": "time", "id": "id"})
    rows = pump_rows(2).assign(id=range(1500))
    pumps.write("validation.csv", pump_rows(1, days_ago=(100, 200)).assign(id=range(2000, 3500)))
    pumps.write("test.csv", rows.drop(columns="failed").assign(failed=None))
    pumps.write("faults.csv", rows.loc[rows["failed"] == 1, ["id"]])
    now = datetime.now(UTC)
    assert pumps.audit(as_of=now - timedelta(days=10), kind="alert", alert_id="a").record().rows.too_young
    assert take(pumps, "b", now) is None
    pumps.audit(as_of=now, kind="alert", alert_id="b")
    assert "the same spec, policy and rows" in take(pumps, "c", now + timedelta(days=1))


def test_an_alert_holds_a_name_and_plain_short_text():
    alert = Alert.checked("pump-faults", None, "two\nlines\x1b" + "x" * 5000)
    assert alert.alert_id and alert.note.startswith("two lines x") and len(alert.note) == 1000
    with pytest.raises(InputError, match="is not a model's name"):
        Alert.checked("specs/pumps.yaml", "a", "")
    with pytest.raises(InputError, match="the limit is 200"):
        Alert.checked("pump-faults", "a" * 201, "")


def test_the_index_follows_the_alarm(pumps):
    for heat, is_open in ((5, True), (0, False)):
        pumps.write("test.csv", pump_rows(2, heat=heat))
        look(pumps)
        assert ("A drift alarm is open" in (pumps.archive.out / "index.html").read_text()) == is_open
