"""A model's name in any script, from the spec to everything that is named after it."""

import re
import sqlite3
from email import message_from_bytes
from email.policy import default
from pathlib import Path
from unicodedata import normalize
from urllib.parse import unquote

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from decision_lib.core.errors import InputError
from decision_lib.core.names import as_key, composed, is_name, name_from
from decision_lib.spec.loading import load_spec
from decision_lib.spec.review import Review
from decision_tasks.archive.runs import ModelArchive
from decision_tasks.delivery.mail import _message
from decision_tasks.delivery.notices import Notice, address_of
from decision_tasks.review.spec_folder import SpecFolder
from tests.pumps import Pumps, pump_rows
from tests.small_audit import command  # noqa: F401

LONGEST = "한" * 66 + "-2"


def write_spec(path, name):
    keys = {"name": name, "columns": {"outcome": "y"}, "prediction": {"probability": "p"}}
    path.write_text(yaml.safe_dump(keys | {"decision": {"kind": "threshold", "action_cost": 1, "event_cost": 5}}))
    return path


@pytest.mark.parametrize("name", ["고객-이탈_2", "Prüfung", "हिन्दी", "ภาษาไทย", "נטישה", "解約", LONGEST, "a" * 80])
def test_a_name_is_the_same_composed_or_not(tmp_path, name):
    assert load_spec(write_spec(tmp_path / "a.yaml", normalize("NFD", name))).name == name


@pytest.mark.parametrize(
    "name",
    [
        *("..", "가/나", "가\\나", "가／나", "가.나", "가 나", "-가", "가\n", "\u0301a", "a-\u0301", "🙂", ""),
        *("가\u3164", "\u115f", "a\ufe0f", "a\u034f", "a\u200b", "a\u202e", "a\x1b", "a\x9b"),
        *(LONGEST + "0", "é" * 81),
    ],
    ids=ascii,
)
def test_what_could_leave_a_folder_or_hide_or_not_fit_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="`name`"):
        load_spec(write_spec(tmp_path / "a.yaml", name))


@given(st.text(st.characters(exclude_categories=["Cs"]), max_size=120))
def test_a_proposed_name_is_accepted(text):
    assert not (name := name_from(text)) or is_name(composed(name))


@given(st.from_regex(r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}", fullmatch=True))
def test_a_name_in_ascii_keeps_its_released_key(name):
    assert is_name(name) and as_key(name) == re.sub(r"[^a-z0-9]", "-", name.lower())


def test_other_names_share_no_key():
    names = ["이탈", "연체", "이탈-a", "이탈_a", "이탈-A", "é", "É", "e", "\N{CYRILLIC SMALL LETTER IE}"]
    keys = set(map(as_key, names))
    assert len(keys) == len(names) and all(re.fullmatch("[a-z0-9-]+", key) for key in keys)
    assert not is_name(as_key("이탈")), "or a model of that name would have the same key"


@pytest.mark.parametrize("names", [("이탈", normalize("NFD", "이탈")), ("ΟΔΟΣ", "οδοσ")])
def test_specs_that_could_share_a_folder_clash(tmp_path, names):
    for number, name in enumerate(names):
        write_spec(tmp_path / f"{number}.yaml", name)
    assert "share the name" in SpecFolder.read(tmp_path).problems[0]


def test_a_link_is_escaped_and_a_path_is_not():
    page = "이탈/RUN/report.html"
    link = address_of(Review(base_url="https://example.org/a%20b"), Path("out"), page)
    assert link.isascii() and unquote(link) == f"https://example.org/a b/{page}"
    assert address_of(Review(publish="s3://audits"), Path("out"), page) == f"s3://audits/{page}"


@pytest.mark.parametrize("name", ["이탈", LONGEST])
def test_a_mail_carries_the_name_in_ascii(tmp_path, name):
    (report := tmp_path / name / "RUN" / "report.html").parent.mkdir(parents=True)
    report.write_text("report")
    notice = Notice(f"Audit of {name}: passed", f"{name}\n", frozenset(), report=report)
    sent = _message(notice, "a@example.org", ["b@example.org"]).as_bytes()
    read = message_from_bytes(sent, policy=default)
    assert sent.isascii() and (read["Subject"], read.get_body().get_content()) == (notice.subject, notice.body)
    assert next(read.iter_attachments()).get_filename() == f"{name}-RUN.html"


@pytest.mark.slow
def test_every_command_takes_the_longest_name(command, tmp_path):  # noqa: F811
    pumps, typed = Pumps(tmp_path, LONGEST).create(domain={}), normalize("NFD", LONGEST)
    assert command("run", str(pumps.spec_path), "--direct").status == 0
    [run] = pumps.archive.runs()
    assert command("approve", str(run.folder), "--by", "reviewer-a").status == 0
    for arguments in (["history", typed], ["alarm", typed], ["watch", str(pumps.spec_path)]):
        assert command(*arguments).status == 0
    assert LONGEST in command("history", typed).out
    assert command("report", str(run.folder)).status == 0 and Path(f"{LONGEST}-{run.run_id}.html").exists()
    assert LONGEST in Path("audits/index.html").read_text()
    sql, database = command("export", str(pumps.in_force), "--dialect", "sqlite").out, sqlite3.connect(":memory:")
    pump_rows(3, n=10).to_sql("scores", database)
    assert LONGEST in sql and len(database.execute(sql).fetchall()) == 10
    database.close()


@pytest.mark.slow
def test_a_run_is_signed_in_a_folder_that_is_listed_decomposed(command, tmp_path):  # noqa: F811
    pumps = Pumps(tmp_path, "이탈").create()
    pumps.audit()
    listed = ModelArchive(pumps.archive.out, normalize("NFD", pumps.name))
    pumps.archive.folder.rename(listed.folder)
    assert command("approve", str(listed.runs()[0].folder), "--by", "reviewer-a").status == 0
    assert "reviewer-a" in command("history", pumps.name).out
