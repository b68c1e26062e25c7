"""Each catalogue has every message, with the same placeholders, figures and keys."""

import re
from datetime import date

import pytest
from babel.messages import Catalog, pofile

from decision_lib import InputError, Record
from decision_lib.core import language
from decision_lib.core.language import languages, speaking
from decision_lib.core.said import FORMATS, parts_of, tr
from decision_lib.text.dates import day
from decision_reports import render_report
from scripts.messages import all_messages
from tests.reports.reading import catalogue, forms, text_of
from tests.reports.records import audited, record

TRANSLATED = languages()[1:]
# What a language's grammar may add or do without.
FREE_NAMES, FREE_FORMATS = {"row", "rows"}, {"capital", "lower", ",", "rows", ""}


def placeholders(text):
    found = {(name, *(way for way in ways if way not in FREE_FORMATS)) for _, name, ways in parts_of(text) if name}
    return {each for each in found if each[0] not in FREE_NAMES and "noun" not in each}


def needs_words(text):
    """Only `Words.say` knows the rows' names and the named formats, so a message for `tr` must not gain any."""
    parts = [(name, way.partition(".")[0]) for _, name, ways in parts_of(text) for way in ways if name]
    return any(name in FREE_NAMES or (way.isalpha() and way not in FORMATS) for name, way in parts)


def fixed(text):
    """The figures, and the keys and commands in quotes."""
    literal = "\0".join(literal for literal, _, _ in parts_of(text))
    return {*re.findall(r"\d+(?:\.\d+)?%?", literal), *re.findall(r"“(?!likely)([a-z-][^”\0]*)”", literal)}


def mismatches(messages):
    return [
        (message.id, form)
        for message in messages
        if message.id
        for form in forms(message.string)
        for english in forms(message.id)[-1:]
        if not form
        or message.fuzzy
        or placeholders(form) != placeholders(english)
        or fixed(english) - fixed(form)
        or needs_words(form) > needs_words(english)
    ]


@pytest.mark.parametrize("code", TRANSLATED)
def test_no_message_is_missing_or_left_over(code):
    found, held = ({tuple(forms(each.id)) for each in own if each.id} for own in (all_messages(), catalogue(code)))
    assert found - held == held - found == set(), "run `make messages`"


@pytest.mark.parametrize("code", TRANSLATED)
def test_every_message_is_translated_and_matches(code):
    assert mismatches(catalogue(code)) == []


@pytest.mark.parametrize(
    "wrong",
    [
        "",
        "{n:rows} 중",
        "{n:rows} {share:number} “where” 50%",
        "{n:rows} {share:percent} “어디” 50%",
        "{n:rows} {share:percent} “where” 5%",
    ],
)
def test_a_mismatch_is_noticed(wrong):
    own, english = Catalog(), "Of {n:rows}, {share:percent} under “where”, or 50%."
    own.add(english, "{n:,}건 중 “where”의 {share:percent} 또는 50%")
    assert mismatches(own) == []
    own[english].string = wrong
    assert mismatches(own) == [(english, wrong)]


def test_korean_has_no_english_sentence_and_uses_the_fields_terms():
    terms = {"calibrat": "보정", "defer": "보류", "domain": "적용 범위", "expected cost": "기대 비용", "coverage": "률"}
    for message in filter(lambda message: message.id, catalogue("ko")):
        english, korean = (re.sub(r"\{[^{}]*\}|“[^”]*”", " ", forms(own)[0]) for own in (message.id, message.string))
        assert not re.search(r"[A-Za-z]+ [A-Za-z]+ [A-Za-z]+", korean), korean
        assert [term for word, term in terms.items() if word in english.lower() and term not in korean] == [], korean


def test_korean_has_its_own_particles_dates_and_large_numbers():
    with speaking("ko"):
        assert day(date(2026, 1, 5)) == "2026년 1월 5일" and language.spoken().compact(2_500_000) == "250만"
        assert [tr("{x}을(를)", x=x) for x in ("입원", "재고", "{x}을(를)")] == ["입원을", "재고를", "{x}을(를)을"]
    assert day(date(2026, 1, 5)) == "2026-01-05"


@pytest.fixture
def german(tmp_path, monkeypatch):
    """A catalogue that marks each message, and has one that the code no longer says."""
    own = Catalog(locale="de", fuzzy=False)
    for message in filter(lambda message: message.id, all_messages()):
        marked = [f"«{form}»" for form in forms(message.id)]
        own.add(message.id, marked if message.pluralizable else marked[0])
    own.obsolete["Once {x:number}."] = Catalog().add("Once {x:number}.", "Einst {x:number}.")
    with (tmp_path / "de.po").open("wb") as file:
        pofile.write_po(file, own)
    monkeypatch.setattr(language, "CATALOGUES", tmp_path)
    yield "de"
    language._language.cache_clear()


def test_a_third_language_is_one_file_and_has_its_own_separators(german):
    shown = record("hospital")
    english, other = (text_of(render_report(shown, language=code)) for code in ("en", german))
    assert "«Pass»" in other and "«5.381 person-years»" in other and "0,5174" in other

    def numerals(text):
        return re.findall(
            r"\d[\d.,]*[.,]\d+(?![kM\d])",
            text.partition("For the analyst")[0] + text.partition("Limits behind")[2].partition("About this")[0],
        )

    swapped = {numeral.translate(str.maketrans(".,", ",.")) for numeral in numerals(english)}
    assert set(numerals(other)) == swapped


def test_a_sentence_that_the_code_no_longer_says_is_still_translated(german):
    stored = record("quantity").model_dump(mode="json")
    stored["decision"]["rule_in_words"] = ["Once 1.5.", "Never {x.real} known."]
    stored["phrases"]["Once 1.5."] = {"message": "Once {x:number}.", "values": {"x": 1.5}}
    stored["phrases"]["Never {x.real} known."] = {"message": "Never {x.real} known.", "values": {"x": 1}}
    page = render_report(Record.model_validate(stored), language=german)
    assert "Einst 1,5." in page and "Never {x.real} known." in page


def test_an_unknown_language_is_refused_with_the_choices():
    with pytest.raises(InputError, match=r"report\.language.*\n?.*Choose from: en, ko"):
        audited("quantity", report={"language": "kr"})
