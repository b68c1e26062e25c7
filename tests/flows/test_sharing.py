from datetime import datetime

import fsspec
import pytest
import sqlalchemy
from prefect.blocks.notifications import CustomWebhookNotificationBlock, MattermostWebhook
from sqlalchemy.pool import NullPool

from decision_flows.audit import NotDelivered, audit_flow
from decision_tasks.archive.runs import Run
from tests.listeners import mail_server, webhook
from tests.prefect_server import logs, task_runs
from tests.servers import PASSWORD
from tests.small_audit import FAILING_GATE, PASSING_GATE, left_in, pumps, run_directly, spoil, write_audit

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("prefect_api")]

SECRET = "s3cret-t0ken"


@pytest.fixture
def mailbox(monkeypatch):
    with mail_server(monkeypatch) as mailbox:
        yield mailbox


def start(spec):
    return audit_flow(str(spec), str(spec.parent / "out"), return_state=True)


def save_block(hook):
    fields = {"subject": "{{subject}}", "body": "{{body}}"}
    block = CustomWebhookNotificationBlock(
        name="audits", url=hook.url + "/{{token}}", json_data=fields, secrets={"token": SECRET}
    )
    block.save("audits", overwrite=True)
    return "custom-webhook/audits"


def test_a_run_is_published_then_mailed_with_its_report_and_posted(tmp_path, mailbox):
    mailbox.refusals = 1
    with webhook() as hook:
        notify = [{"email": ["a@example.org", "b@example.org"]}, {"block": save_block(hook)}]
        state = start(write_audit(tmp_path, gates=FAILING_GATE, review={"publish": "site", "notify": notify}))
    run, (message,), (post,) = Run.at(state.result()), mailbox.messages, hook.posts
    published = tmp_path / "site" / "pumps" / run.run_id / "report.html"

    assert state.name == "GateFailed"
    assert message["Subject"] == post["subject"] == "Audit of pumps: a gate failed"
    assert mailbox.recipients == [["a@example.org", "b@example.org"]]
    assert (
        next(message.iter_attachments()).get_payload(decode=True) == run.report.read_bytes() == published.read_bytes()
    )
    assert f"Report: {published}" in post["body"] and "The limit on “Cost” is broken." in post["body"]


def test_each_channel_hears_only_what_it_asked_for(tmp_path, mailbox):
    reasons = ("every_run", "change", "failed_gate", "broken_run")
    review = {"notify": [{"email": f"{reason}@example.org", "when": reason} for reason in reasons]}

    def told(spec):
        mailbox.recipients.clear()
        start(spec)
        return {address.partition("@")[0] for (address,) in mailbox.recipients}

    spec = write_audit(tmp_path, gates=PASSING_GATE, review=review)
    assert told(spec) == {"every_run", "change"}
    assert told(spec) == {"every_run"}

    spec = write_audit(tmp_path, gates=FAILING_GATE, review=review)
    run_directly(spec, tmp_path / "out")  # It tells nobody, so it must not use up the change.
    assert told(spec) == {"every_run", "change", "failed_gate"}

    spoil(tmp_path / "test" / "00.csv", "Jane Roe")
    assert told(spec) == {"every_run", "broken_run"}
    assert mailbox.messages[-1]["Subject"] == "Audit of pumps: the run broke"
    assert "Jane" not in mailbox.messages[-1].get_content()

    assert told(write_audit(tmp_path, gates=FAILING_GATE, review=review)) == {"every_run", "change", "failed_gate"}


def test_failed_deliveries_are_retried_keep_the_audit_and_show_no_secret(tmp_path, mailbox, prefect_api, caplog):
    (tmp_path / "site").write_text("a file where the folder should be")
    with webhook(status=500) as hook:
        port = hook.server_port
        MattermostWebhook(hostname="127.0.0.1", port=port, token=SECRET).save("audits", overwrite=True)
        blocks = [save_block(hook), "mattermost-webhook/audits", "slack-webhook/absent"]
        notify = [*({"block": block} for block in blocks), {"email": "a@example.org", "when": "broken_run"}]
        state = start(write_audit(tmp_path, review={"publish": "site", "notify": notify}))
    error, tasks = state.result(raise_on_failure=False), task_runs(prefect_api, state, 12)

    assert (state.type, state.name, type(error)) == ("FAILED", "NotDelivered", NotDelivered)
    assert all(name in state.message for name in ("Could not publish", *blocks))
    assert [task.run_count for task in tasks[7:]] == [4, 4, 4, 1, 1] and len(hook.posts) == 8
    assert Run.at(error.folder).record().rows.test == 300
    assert "could not be published" in mailbox.messages[0].get_body().get_content()
    shown = [state.message, logs(prefect_api, state), caplog.text, *(task.model_dump_json() for task in tasks)]
    assert not [text for text in shown if SECRET in text]


def test_from_postgres_to_s3_no_password_reaches_a_file_a_log_or_a_notice(
    tmp_path, postgres, s3, mailbox, prefect_api, monkeypatch
):
    monkeypatch.setenv("SCORES_DB", postgres)
    engine = sqlalchemy.create_engine(postgres.replace("postgresql:", "postgresql+psycopg:"), poolclass=NullPool)
    pumps(300, seed=1).to_sql("scores", engine, index=False)
    data = {"validation": "validation.csv", "test": {"query": "select * from scores", "connection": "SCORES_DB"}}
    review = {"publish": s3, "notify": {"email": "a@example.org"}}
    good = start(write_audit(tmp_path, data=data, review=review))
    monkeypatch.setenv("SCORES_DB", postgres.replace(PASSWORD, f"{PASSWORD}-old"))
    refused = start(tmp_path / "audit.yaml")

    assert good.is_completed() and refused.is_failed() and len(mailbox.messages) == 2
    published = fsspec.filesystem("s3").cat(fsspec.filesystem("s3").find(s3))
    assert sorted(name.rpartition("/")[2] for name in published) == ["audit.json", "index.html", "report.html"]
    kept = [path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file()]
    told = [refused.message, logs(prefect_api, good), logs(prefect_api, refused)]
    told += [message.get_body().get_content() for message in mailbox.messages]
    assert not [text for text in [*published.values(), *kept, *map(str.encode, told)] if PASSWORD.encode() in text]


def test_the_command_publishes_as_a_flow_and_says_that_direct_does_not(tmp_path, command):
    spec = write_audit(tmp_path, review={"publish": "site"})
    direct = command("run", spec, "--direct")
    assert "Not used with --direct: `review.publish`." in direct.err and not (tmp_path / "site").exists()

    assert command("run", spec).status == 0
    assert len([name for name in left_in(tmp_path / "site") if name.endswith("report.html")]) == 1


def test_the_command_fails_when_a_notice_cannot_go_out(tmp_path, command, monkeypatch):
    monkeypatch.delenv("DECISION_AUDIT_SMTP_HOST", raising=False)
    status, summary, message = command("run", write_audit(tmp_path, review={"notify": {"email": "a@example.org"}}))

    assert status == 1
    assert "set DECISION_AUDIT_SMTP_HOST" in message and "Report: audits/pumps/" in summary


def test_a_back_fill_is_no_change_and_is_not_remembered_as_told(tmp_path, mailbox):
    review = {"notify": [{"email": f"{reason}@example.org", "when": reason} for reason in ("every_run", "change")]}

    def told(gates, **settings):
        mailbox.recipients.clear()
        audit_flow(str(write_audit(tmp_path, gates=gates, review=review)), str(tmp_path / "out"), **settings)
        return {address.partition("@")[0] for (address,) in mailbox.recipients}

    assert told(FAILING_GATE) == {"every_run", "change"}
    assert told(PASSING_GATE, as_of=datetime(2025, 3, 3)) == {"every_run"}
    assert mailbox.messages[-1]["Subject"] == "Audit of pumps, looking back to 2025-03-03: passed"
    assert told(FAILING_GATE) == {"every_run"}
