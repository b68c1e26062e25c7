"""The drift watch and its alarm, as an operator meets them."""

import json
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from decision_flows.running.sharing import share, tell_of_breakage
from decision_lib.spec.loading import load_spec
from decision_tasks.approval.in_force import current_alarm
from decision_tasks.delivery.notices import notice_of_run
from tests.daily_logs import ARCHIVE, IN_FORCE, SPEC, Operator, days, on
from tests.listeners import mail_server
from tests.reports import reading
from tests.reports.test_page import assert_whole, text_of

pytestmark = pytest.mark.slow
TODAY = (datetime.now(UTC).date() - date.fromisoformat(on(0))).days
WATCH = {"watch": {"last": "2 days"}}


@pytest.fixture
def operator(command):
    return Operator(command)


def test_days_that_differ_open_no_alarm_and_a_lasting_drift_opens_one(operator):
    log = days(0, 30, day_effect=0.25), days(30, 45, day_effect=0.25, heat=1.5), days(45, 55, day_effect=0.25)
    operator.set_up(*log, review=WATCH)
    operator.approve(7)
    is_open = np.array([operator.alarm(day) for day in range(8, 56)])
    [opened], [closed] = (9 + np.flatnonzero(np.diff(is_open * 1) == step) for step in (1, -1))
    assert 30 < opened <= 32 and closed > 45


def test_a_look_back_closes_nothing(operator):
    operator.set_up(days(0, 10), days(10, 13, heat=1.5), review=WATCH)
    operator.approve(7)
    assert operator.alarm(13) and operator.alarm(8)


def test_down_sampled_rows_are_weighted_back(operator):
    rows = days(0, 10, rows=4000)
    kept = rows[(rows["y"] == 1) | (rows.index % 8 == 0)]
    data = SPEC["data"] | {"test": SPEC["data"]["test"] | {"prevalence": float(rows["y"].mean())}}
    operator.set_up(kept, data=data)
    operator.approve(7)
    assert not operator.alarm(10)
    operator.set_up(kept)
    assert operator.alarm(10), "Without the prevalence, the predictions have drifted."


def test_rows_of_another_version_and_from_before_the_fit_are_not_watched(operator):
    log = days(0, 4, heat=2), days(4, 7), days(4, 7, version="v2", heat=2)
    operator.set_up(*log, validation=days(3, 4, rows=4000))
    operator.approve(7)
    looked = json.loads(operator.command("watch", "audit.yaml", "--json", "--as-of", on(7)).out)
    assert (looked["alarm"], looked["seen"], looked["rows"]) == (False, "no drift", 1500)


def test_an_alarm_is_told_once_when_it_opens_and_once_when_it_closes(operator, monkeypatch):
    notify = [{"email": "a@example.org"}, {"email": "b@example.org", "when": "failed_gate"}]
    review = WATCH | {"notify": notify, "base_url": "https://audits.example.org/"}
    operator.set_up(days(0, 10), days(10, 14, heat=1.5), days(14, 17), review=review)
    operator.approve(7)
    assert operator.alarm(12), "No mail server is set, so the notice waits."
    with mail_server(monkeypatch) as mailbox:
        assert [operator.alarm(day) for day in (13, 14, 16, 17)] == [True, True, False, False]
    opened, closed = mailbox.messages
    assert (opened["Subject"], closed["Subject"]) == ("Drift alarm on pumps: open", "Drift alarm on pumps: closed")
    assert mailbox.recipients == [["a@example.org"]] * 2
    assert "“heat”" in opened.get_content() and "https://audits.example.org/index.html" in opened.get_content()


def test_an_alarm_its_notices_its_report_and_the_index_are_in_the_specs_language(operator, monkeypatch):
    data = SPEC["data"] | {"test": {"path": "log.csv", "window": {"last": "7 days", "lag": "5 days"}}}
    review = WATCH | {"notify": [{"email": "a@example.org", "when": "every_run"}]}
    operator.set_up(
        days(0, 10), days(10, 14, heat=1.5), days(14, 17), data=data, review=review, report={"language": "ko"}
    )
    operator.approve(12)
    with mail_server(monkeypatch) as mailbox:
        assert operator.alarm(14)
        run, index = operator.run(14, "--policy", IN_FORCE), (ARCHIVE.out / "index.html").read_text("utf-8")
        assert not operator.alarm(17)
        spec = load_spec("audit.yaml")
        assert share(run, spec) == []
        tell_of_breakage(spec, ARCHIVE.out, OSError())
    mailed = [f"{each['Subject']} {each.get_body().get_content()}" for each in mailbox.messages]
    assert len(mailed) == 4 and run.record().alarm.recent.drift.alarm
    shown = " ".join([*mailed, *(reading.text_of(page) for page in (index, run.report.read_text("utf-8")))])
    assert reading.english_in(shown, run.record(), given=f"{run.report.resolve()} index.html Agreed reviewer") == []


def test_a_closed_alarm_stays_closed_until_something_else_drifts(operator):
    operator.set_up(days(0, 10), days(10, 15, heat=1), days(15, 18, heat=1, load=1.5), review=WATCH)
    operator.approve(7)
    assert operator.alarm(12) and set(operator.decide()["action"]) == {"measure"}
    assert "--by NAME and --reason" in operator.command("alarm", "pumps", "--close").err
    closing = ("alarm", "pumps", "--close", "--by", "reviewer-b", "--reason", "A new sensor")
    assert "Closed by reviewer-b" in operator.command(*closing).out
    assert not operator.alarm(14) and set(operator.decide()["action"]) == {"act", "leave"}
    assert "A new sensor" in operator.command("history").out and "no alarm is open" in operator.command(*closing).err
    assert operator.alarm(17) and "load" in operator.command("alarm", "pumps").out

    (ARCHIVE.folder / "alarm" / "sign-offs" / "0001.json").unlink()
    assert "this sign-off was removed" in operator.command("alarm", "pumps").err


def test_a_snoozed_alarm_opens_again_in_time(operator):
    operator.set_up(days(TODAY - 12, TODAY - 3), days(TODAY - 3, TODAY + 9, heat=1.5), review=WATCH)
    operator.approve(TODAY - 4)
    assert operator.alarm(TODAY)
    snoozed = operator.command("alarm", "pumps", "--snooze", "7 days", "--by", "b", "--reason", "Being repaired").out
    assert f"Snoozed until {datetime.now(UTC) + timedelta(7):%Y-%m-%d}" in snoozed and current_alarm(ARCHIVE) is None
    assert [operator.alarm(TODAY + day) for day in (7, 8)] == [False, True]


def test_an_audit_leads_with_the_alarm_and_shows_the_rows_that_its_lag_hides(operator):
    data = SPEC["data"] | {"test": {"path": "log.csv", "window": {"last": "7 days", "lag": "5 days"}}}
    newest = days(10, 14, heat=1.5).assign(y=None, p=lambda rows: rows["p"] ** 0.5)
    operator.set_up(days(0, 10), newest, data=data, review=WATCH)
    operator.approve(12)
    assert operator.alarm(14)
    run = operator.run(14, "--policy", IN_FORCE)
    record, recent = run.record(), run.record().alarm.recent
    assert record.verdict == "pass" and not record.drift.alarm
    seen = pd.read_csv("log.csv").tail(1000)
    cut = record.decision.raw_cut.value
    assert (recent.drift.rows, str(recent.first), recent.action_rate) == (1000, on(12), (seen["p"] > cut).mean())

    page = text_of(record)
    assert page.index("A drift alarm is open since 2025-03-15") < page.index("Pass") and "does not show yet" in page
    assert "“heat”" in text_of(record, section="newest")
    assert_whole(record)
    notice = notice_of_run(run, None, address="", publication_failed=False)
    assert notice.subject.startswith("Drift alarm on pumps") and notice.body.startswith("A drift alarm is open")
    assert operator.run(12, "--policy", IN_FORCE).record().alarm is None, "A back-fill is from before it."


def test_a_look_at_another_time_does_not_overrule_the_live_watch(operator):
    log = days(TODAY - 20, TODAY - 10), days(TODAY - 10, TODAY - 6, heat=1.5), days(TODAY - 6, TODAY + 1)
    operator.set_up(*log, days(TODAY + 1, TODAY + 5, heat=1.5), review=WATCH)
    operator.approve(TODAY - 12)
    assert operator.command("watch", "audit.yaml").status == 0
    assert not operator.alarm(TODAY - 7) and operator.alarm(TODAY + 4)
    assert operator.command("watch", "audit.yaml").status == 0


def test_the_index_says_while_the_watch_has_no_rows(operator):
    def unwatched(day):
        operator.alarm(day)
        return "found no new rows" in (ARCHIVE.out / "index.html").read_text()

    operator.set_up(days(0, 10), days(20, 24), review=WATCH)
    operator.approve(7)
    assert [unwatched(day) for day in (9, 15, 22)] == [False, True, False]


def test_neither_a_mistyped_date_nor_a_down_sampled_source_without_outcomes_blinds_the_watch(operator):
    validation = days(-60, -40, rows=200)
    validation.loc[0, "day"] = "2205-01-01"
    test = {"path": "log.csv", "window": {"last": "7 days", "lag": "3 days"}, "prevalence": 0.13}
    log = days(0, 10), days(10, 12).assign(y=None), days(12, 14, heat=2).assign(y=None)
    operator.set_up(*log, validation=validation, data=SPEC["data"] | {"test": test}, review=WATCH)
    operator.approve(10)
    assert [operator.alarm(day) for day in (12, 14)] == [False, True]


def test_a_damaged_alarm_has_a_remedy_and_a_trial_does_not_change_who_is_told(operator, monkeypatch):
    log = days(0, 10), days(10, 14, heat=3)
    operator.set_up(*log, review=WATCH | {"notify": [{"email": "a@example.org"}]})
    operator.approve(7)
    with mail_server(monkeypatch) as mailbox:
        assert operator.alarm(12)
        (ARCHIVE.folder / "alarm.json").write_text("{")
        assert "Or delete it" in operator.decide()
        (ARCHIVE.folder / "alarm.json").unlink()
        assert operator.alarm(13)
        operator.set_up(*log, calibration="isotonic")
        operator.run(13)
        operator.command("alarm", "pumps", "--close", "--by", "reviewer-a", "--reason", "Known")
    assert "the share outside the domain" in mailbox.messages[0].get_content()
    assert mailbox.messages[-1]["Subject"] == "Drift alarm on pumps: closed"
