"""Reading a page as a lay reader would, or as one who has no English."""

import html
import re
from collections import Counter
from datetime import UTC, datetime
from functools import cache

from babel.messages import pofile

from decision_lib import Record
from decision_lib.core.language import CATALOGUES
from decision_lib.record.provenance import SignOff
from decision_lib.record.sentences import with_sentences
from decision_lib.spec import Spec
from decision_reports import render_report, summary_lines

_WORD = re.compile(r"[A-Za-z]{2,}")
_SPOKEN_ATTRIBUTES = r'(?:aria-label|placeholder|data-label|data-says)="([^"]*)"'
_OUR_ENGLISH = ("phrases", "summary", "reason", "of", "counts", "inputs")


@cache
def catalogue(code):
    with (CATALOGUES / f"{code}.po").open("rb") as file:
        return pofile.read_po(file, locale=code)


def forms(message):
    return [message] if isinstance(message, str) else list(message)


def text_of(page):
    """What a reader sees or hears, but for the lines to paste into a spec."""
    page = re.sub(r"<(style|script|pre)\b.*?</\1>", "", page, flags=re.DOTALL)
    spoken = " ".join(re.findall(_SPOKEN_ATTRIBUTES, page))
    return html.unescape(re.sub(r"<[^>]+>", " ", page) + " " + re.sub(r"\{\w+\}", "", spoken))


def _strings(part):
    if isinstance(part, dict):
        return [text for key, own in part.items() if key not in _OUR_ENGLISH for text in _strings(own)]
    return [text for own in part for text in _strings(own)] if isinstance(part, list) else [str(part)]


def english_in(text, *records, given=""):
    """The Latin words that are neither the user's, nor keys and terms that the Korean catalogue itself uses."""
    ours = (
        re.sub(r"(?<!\{)\{[^{}]*\}", "", form)
        for message in catalogue("ko")
        if message.id
        for form in forms(message.string)
    )
    theirs = [given, "UTC SHA"]
    for record in records:
        theirs += _strings(with_sentences(record, lambda text: "").model_dump(mode="json"))
        theirs += [own.name for own in record.provenance.inputs if not own.name.endswith(" frame")]
        theirs += [own.sha256 for own in record.provenance.inputs]
        theirs += [*record.provenance.versions, *_values(record.model_dump(mode="json")["phrases"])]
    known = set(_WORD.findall(" ".join([*ours, *theirs]).lower()))
    return sorted({word for word in _WORD.findall(text) if word.lower() not in known})


def _values(phrases):
    """The users' texts among the phrases' values. One of ours that was kept as plain text is not excused."""
    english = {form for message in catalogue("ko") for form in forms(message.id)}

    def leaves(part):
        if isinstance(part, dict):
            return [text for key, own in part.items() if key not in ("message", "plural") for text in leaves(own)]
        return [text for own in part for text in leaves(own)] if isinstance(part, list) else [str(part)]

    stated = [
        own["values"]["text"] for own in phrases.values() if own["message"].startswith("What the validation covered")
    ]
    words = (text for text in leaves(list(phrases.values())) if text not in english)
    return stated + [text for text in words if not re.search(r"[a-z] [a-z]+ [a-z]", text)]


DECLINED = SignOff(decision="declined", by="심사자", time=datetime(2026, 1, 2, tzinfo=UTC), reason="비용 재확인")


def stored(shown, **report):
    """The record as it is read back, with other settings for its report."""
    again = Record.from_json(shown.to_json(), "audit.json")
    return again.replace(report=again.report.replace(**report))


def decimals(page):
    return Counter(
        re.findall(r"\d[\d,]*\.\d+%?(?!\d)", re.sub(r"<svg.*?</svg>", "", page, flags=re.DOTALL).split("<main>")[1])
    )


def assert_korean(shown):
    korean = stored(shown, language="ko")
    page = render_report(korean, [DECLINED])
    assert '<html lang="ko">' in page
    assert english_in(text_of(page) + " ".join(summary_lines(korean)), shown) == []
    english = render_report(korean, [DECLINED], language="en")
    assert english == render_report(stored(shown), [DECLINED])
    assert {figure.rstrip("%") for figure in decimals(page)} == {figure.rstrip("%") for figure in decimals(english)}


def lay_text(shown):
    """The page without its folded detail."""
    return text_of(re.sub(r"<details\b.*?</details>", "", render_report(shown), flags=re.DOTALL))


def keys_in(shown):
    """The keys of the spec, the flags and the commands that a lay reader would meet."""
    nested = {key for own in Spec.model_json_schema()["$defs"].values() for key in own.get("properties", ())}
    users = set(_strings(shown.model_dump(mode="json", include={"decision", "domain", "report", "drift"})))
    keys = "|".join((nested | Spec.model_fields.keys()) - users - {"fail", "pass"})
    return re.findall(rf"(?<!source )“(?:{keys})(?:\.\w+)*(?:”|: )|--\w+|decision-audit \w+", lay_text(shown))
