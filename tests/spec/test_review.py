import pytest

from decision_lib.core.errors import InputError
from decision_lib.spec.loading import dump_spec, load_spec

SPEC = """
name: pumps
data: scores.csv
columns: {outcome: failed}
prediction: {probability: p_fail}
decision: {kind: threshold, false_positive: 1, false_negative: 20}
review: """


def load(folder, review):
    (folder / "audit.yaml").write_text(SPEC + review)
    return load_spec(folder / "audit.yaml")


def test_one_channel_address_or_reason_needs_no_list_and_is_stored(tmp_path):
    spec = load(tmp_path, "{notify: {email: a@example.org, when: change}}")
    (tmp_path / "stored.yaml").write_text(dump_spec(spec))

    assert [(channel.email, channel.when) for channel in spec.review.notify] == [(("a@example.org",), ("change",))]
    assert load_spec(tmp_path / "stored.yaml") == spec


@pytest.mark.parametrize(
    ("review", "words"),
    [
        ("{schedule: weekly}", "not a cron expression"),
        ('{schedule: "@reboot"}', "the nicknames are @hourly"),
        ('{schedule: "0 6 * * MON *"}', "6 fields, so the first is read as seconds"),
        ('{schedule: "0 0 6 * * 1 2026"}', "7 fields. Write five"),
        ("{timezone: Berlin}", "not a time zone"),
        ("{notify: [{when: change}]}", "give one of `email`, `block`"),
        ("{notify: [{email: []}]}", "at least one address"),
        ('{notify: [{email: "a@example.org, b@example.org"}]}', "not one e-mail address"),
        ('{notify: [{email: "a@example.org\\nBcc: b@example.org"}]}', "not one e-mail address"),
        ("{notify: [{email: a@example.org, when: sometimes}]}", "failed_gate"),
        ('{notify: [{block: "https://chat.example.org/hooks/hunter2"}]}', "TYPE/NAME"),
        ('{notify: ["https://chat.example.org/hooks/hunter2"]}', "`email` or `block`"),
        ('{publish: "sftp://me:hunter2@files.example.org/audits"}', "no password"),
        ('{publish: "az://audits?sig=hunter2"}', "no query"),
    ],
)
def test_a_wrong_setting_is_refused_without_repeating_a_secret(tmp_path, review, words):
    with pytest.raises(InputError, match=words) as refusal:
        load(tmp_path, review)
    assert "hunter2" not in str(refusal.value)
