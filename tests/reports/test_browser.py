"""The page in headless Chromium, with the network off."""

import shutil
import subprocess
from contextlib import contextmanager
from datetime import timedelta

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

from decision_reports import render_report
from decision_reports.index import ListedAlarm
from decision_reports.words import PageWords, capital
from tests.reports.listed import APPROVED, NOW, index_of, listed
from tests.reports.reading import stored
from tests.reports.records import EXAMPLES, HOSTILE, KOREAN, audited, frame, hostile, logged, record, with_figures

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
PHONE, A4_TEXT = {"width": 360, "height": 740}, {"width": 680, "height": 1000}
LOGS = ("releases", "prevents by lot", "undeclared")

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (CHROMIUM and shutil.which("pdftotext")), reason="needs chromium and pdftotext"),
]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def opened(browser, tmp_path):
    """Open a page, or that of a record, and hold it to no request but its own and no message on the console."""

    @contextmanager
    def open_page(shown, **options):
        path = tmp_path / "report.html"
        path.write_text(shown if isinstance(shown, str) else render_report(shown), encoding="utf-8")
        events = []
        with browser.new_context(offline=True, **options) as context:
            page = context.new_page()
            page.on("request", lambda request: events.append(request.url))
            page.on("console", lambda message: events.append(message.text))
            page.on("pageerror", lambda error: events.append(error.message))
            page.goto(path.as_uri())
            yield page
        assert events == [path.as_uri()]

    return open_page


def example_or_log(name):
    return logged(name) if name in LOGS else record(name)


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")


def column(page, table, title):
    headers = page.locator(f"#{table} thead th").all_text_contents()
    index = next(index for index, header in enumerate(headers) if header.startswith(title))
    return page.locator(f"#{table} tbody tr > :nth-child({index + 1})").all_text_contents()


def assert_shows(text, *figures):
    """The text's numbers are these figures, to the digits shown."""
    words = [word for word in text.split() if word != "to"]
    for word, figure in zip(words[: len(figures)], figures, strict=True):
        digits = word.replace("−", "-").replace(",", "").rstrip("%")
        last = (
            10.0 ** -len(digits.partition(".")[2]) if "." in digits else 10.0 ** (len(digits) - len(digits.rstrip("0")))
        )
        assert float(digits) == pytest.approx(figure * (100 if "%" in word else 1), abs=0.5001 * last)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_figures_are_the_records(opened, name):
    shown = record(name)
    other = shown.policies.get("current") or shown.policies["naive"]
    groups = sorted((g for g in shown.groups if g.by == shown.groups[0].by), key=lambda group: -group.cost.value)
    with opened(shown) as page:
        assert page.inner_text("#verdict").lower() == shown.verdict
        assert_shows(page.inner_text("#key-cost b"), shown.policies["audited"].cost.value)
        assert_shows(page.inner_text("#key-saving b"), abs(other.difference.value))
        by_name = {capital(PageWords.of(shown).policy(key)): policy for key, policy in shown.policies.items()}
        names = page.eval_on_selector_all("#policies tbody th", "all => all.map(th => th.firstChild.data.trim())")
        assert len(names) >= 5
        for text, cost in zip(column(page, "policies", "Cost"), (by_name[name].cost for name in names), strict=True):
            assert_shows(text, cost.value, *(cost.low, cost.high) * (cost.low < cost.high))
        assert page.locator("#groups-0 tbody th").all_text_contents() == [group.level[0] for group in groups]
        for text, group in zip(column(page, "groups-0", "Cost"), groups, strict=True):
            assert_shows(text, group.cost.value, group.cost.low, group.cost.high)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_slider_and_sorting_work(opened, name):
    shown = record(name)
    with opened(shown) as page:
        assert "as stated" in page.inner_text(".slider output")
        for key, row in (("Home", shown.sensitivity.table[0]), ("End", shown.sensitivity.table[-1])):
            page.press(".slider input", key)
            saving = row.savings["current" if "current" in shown.policies else "naive"]
            label, figure = (page.locator(f".readout {tag}:visible").first.inner_text() for tag in ("dt", "dd"))
            assert label.startswith("Saving" if saving > 0 else "Loss") and figure.endswith(shown.about.cost_unit)
            assert_shows(figure, abs(saving))
            assert_shows(page.inner_text(".slider output"), row.factor * shown.sensitivity.stated_cost)
        assert page.get_by_role("slider", name=f"Suppose {shown.sensitivity.varies} is").count() == 1

        sizes = sorted(group.rows for group in shown.groups if group.by == shown.groups[0].by)
        for expected in (sizes[::-1], sizes):
            page.click("#groups-0 thead th:nth-child(2) button")
            assert page.locator("#groups-0 td:nth-child(2)").all_text_contents() == [f"{n:,}" for n in expected]


@pytest.mark.parametrize("name", EXAMPLES + LOGS + KOREAN)
def test_axe_finds_no_violation(opened, name):
    # Axe's own probes would trip the page's policy, which the other tests hold to.
    with opened(example_or_log(name), bypass_csp=True) as page:
        unfold(page)
        violations = Axe().run(page).response["violations"]
    assert [(v["id"], v["nodes"][0]["html"]) for v in violations] == []


@pytest.mark.parametrize("name", EXAMPLES + LOGS + KOREAN)
def test_it_fits_a_phone_and_a_sheet_of_paper(opened, name):
    with opened(example_or_log(name), viewport=PHONE) as page:
        unfold(page)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        labels = page.eval_on_selector_all("svg text", "all => all.map(text => text.getBoundingClientRect().toJSON())")
        drawn = [box for box in labels if box["width"]]  # a phone hides the middle ticks
        assert drawn and all(box["height"] >= 11 and box["left"] >= 0 for box in drawn)
        page.emulate_media(media="print")
        page.set_viewport_size(A4_TEXT)
        assert page.evaluate("document.documentElement.scrollWidth") == A4_TEXT["width"]


def printed_pages(page):
    pdf = page.pdf(prefer_css_page_size=True)
    text = subprocess.run(
        ["pdftotext", "-layout", "-", "-"], input=pdf, capture_output=True, check=True
    ).stdout.decode()
    return ["".join(sheet.split()) for sheet in text.split("\f")]


@pytest.mark.parametrize("name", EXAMPLES + KOREAN)
def test_the_summary_fills_one_screen_and_one_sheet_with_a_place_to_sign(opened, name):
    shown = example_or_log(name)
    with opened(shown, viewport={"width": 1280, "height": 800}) as page:
        assert page.locator("header").evaluate("header => header.getBoundingClientRect().bottom") < 800
        assert not page.locator("#to-sign").is_visible()
        on_screen = page.locator("h1, #verdict, .rule, .key-figures b, header .findings p").locator("visible=true")
        parts, contents = on_screen.all_inner_texts(), page.locator("nav a").first.inner_text()
        first, second, *_ = printed_pages(page)
    signature = "서명" if name in KOREAN else "Signature"
    assert all("".join(part.split()) in first for part in (*parts, signature, shown.provenance.policy_sha256))
    assert "".join(contents.split()) in second and "".join(contents.split()) not in first


@pytest.mark.parametrize("language", ["en", "ko"])
def test_a_summary_stays_on_one_sheet_as_it_grows(opened, language):
    shown = stored(record("hospital"), language=language)
    for sentences in range(0, 71, 7):
        purpose = (
            "이 모델은 연초에 등록할 가입자를 정합니다. "
            if language == "ko"
            else "The model chooses whom to enrol this year. "
        ) * sentences
        with opened(shown.replace(about=shown.about.replace(purpose=purpose))) as page:
            page.evaluate("document.querySelectorAll('section').forEach(section => section.remove())")
            assert shown.provenance.policy_sha256 in printed_pages(page)[0], sentences


def test_the_hospital_report_is_short(opened):
    with opened(record("hospital")) as page:
        assert len(page.inner_text("body").split()) < 3500


def test_a_long_sortable_table_has_its_headings_on_every_sheet(opened):
    rows = frame(1, 3000).assign(site=[f"ward{n % 90:02}" for n in range(3000)])
    with opened(audited("quantity", rows, columns={"outcome": "y", "groups": ["site"]}, gates=None)) as page:
        sheets = [sheet for sheet in printed_pages(page) if sheet.count("ward") > 8]
    assert len(sheets) > 4 and all("Site" in sheet or "Group" in sheet for sheet in sheets)


def test_on_a_phone_the_first_column_stays_in_view(opened):
    with opened(record("hospital"), viewport=PHONE) as page:
        name = page.locator("#groups-0 tbody th").first
        before = name.bounding_box()["x"]
        assert page.locator(".scroll:has(#groups-0)").evaluate("box => (box.scrollLeft = 999, box.scrollLeft)") > 100
        assert name.bounding_box()["x"] == before


def test_bins_sort_by_their_edges_and_the_caption_drops_the_old_order(opened):
    with opened(record("hospital")) as page:
        caption, rising = page.locator("figure:has(#groups-2) figcaption"), ["< 18", "18 to under 45", "≥ 45"]
        assert caption.inner_text().startswith("Highest cost first.")
        for expected in (rising, rising[::-1]):
            page.click("#groups-2 thead th:first-child button")
            assert page.locator("#groups-2 tbody th").all_text_contents() == expected
        assert caption.inner_text().startswith("The upright line")


def test_it_reads_with_scripts_off(opened):
    with opened(record("hospital"), java_script_enabled=False) as page:
        page.click("#sensitivity summary")
        assert page.locator("#ratios").is_visible()
        assert not page.locator(".slider").is_visible()
        page.click("#groups summary")
        assert page.locator("#groups-0-errors").is_visible()


def test_hostile_labels_show_as_typed_and_do_nothing(opened):
    with opened(hostile(), viewport=PHONE, bypass_csp=True) as page:
        unfold(page)
        assert page.inner_text("h1") == HOSTILE
        assert HOSTILE in page.locator("#groups-0 tbody th").all_text_contents()
        assert page.evaluate("[window.hacked, document.images.length, document.scripts.length]") == [None, 0, 1]
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_the_policy_stops_a_script_that_is_not_ours(browser):
    tampered = render_report(record("hospital")).replace("<main>", "<main><script>window.hacked = 1</script>")
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.set_content(tampered)
        assert page.evaluate("window.hacked") is None
        assert page.locator(".slider").is_visible()


def test_a_report_that_left_its_folder_drops_its_link_to_the_index(opened, tmp_path):
    for run_id, links in ((tmp_path.name, 1), ("another", 0)):
        shown = record("quantity").replace(provenance=record("quantity").provenance.replace(run_id=run_id))
        with opened(render_report(shown, index="../../index.html")) as page:
            assert page.get_by_role("link", name="All models").count() == links


def many_models():
    """200 of them. The saving rises with the number, and every fiftieth has an alarm."""

    def model(n):
        shown = with_figures(record("threshold"), "current", difference=(n - 20.5, n - 21, n - 20))
        as_of = shown.provenance.as_of - timedelta(n * 7 % 200)
        shown = shown.replace(
            about=shown.about.replace(owner=("Risk", "Maintenance")[n % 2]),
            provenance=shown.provenance.replace(as_of=as_of),
        )
        return listed(shown, f"m{n}", alarm=None if n % 50 else ListedAlarm(NOW))

    return [*map(model, range(199)), listed(record("threshold"), "broken", broke=(NOW, "The program failed."))]


def names_shown(page):
    return page.eval_on_selector_all("#models tbody tr:visible th", "all => all.map(th => th.dataset.name)")


def test_the_index_sorts_and_filters(opened):
    with opened(index_of(*many_models())) as page:
        ranked = names_shown(page)
        assert ranked[:5] == ["broken", "m0", "m100", "m150", "m50"] and len(ranked) == 200
        by_number = [f"m{n}" for n in range(199)]
        for order, expected in {
            "Model": ["broken", *by_number],
            "Least saving": [*by_number, "broken"],
            "Most saving": [*by_number[::-1], "broken"],
            "Newest data": [*sorted(by_number, key=lambda name: int(name[1:]) * 7 % 200), "broken"],
            "Need of attention": ranked,
        }.items():
            page.select_option("#order", label=order)
            assert names_shown(page) == expected

        page.select_option("#need", "alarm")
        assert names_shown(page) == ranked[1:5]
        page.fill("#find", "M1 risk")
        assert names_shown(page) == ["m100", "m150"] and page.locator("#recent details:visible").count() == 2
        assert page.inner_text("#shown") == "2 of 200 shown: Drift alarm (4), “M1 risk”."
        page.locator(".to-runs:visible").first.click()
        assert page.locator("#runs-m100").is_visible()
        page.select_option("#owner", "Maintenance")
        assert names_shown(page) == []


def test_the_index_is_whole_with_scripts_off(opened):
    with opened(index_of(*many_models()), java_script_enabled=False) as page:
        assert page.locator("#models tbody tr:visible").count() == 200
        assert not page.locator("#controls").is_visible()


def test_the_index_fits_a_phone_and_paper_and_keeps_hostile_text_as_text(opened):
    declined = APPROVED.replace(decision="declined", by=HOSTILE, reason=HOSTILE)
    models = [listed(hostile(), sign_offs=(declined,)), *(listed(example_or_log(n), n[:4]) for n in EXAMPLES + LOGS)]
    with opened(index_of(*models), viewport=PHONE, bypass_csp=True) as page:
        unfold(page)
        assert page.evaluate("[window.hacked, document.images.length, document.scripts.length]") == [None, 0, 1]
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        violations = Axe().run(page).response["violations"]
        assert [v["id"] for v in violations if v["impact"] in ("serious", "critical")] == []
        page.select_option("#owner", HOSTILE)
        assert page.locator("#models th > a:visible").all_inner_texts() == [HOSTILE]
        page.emulate_media(media="print")
        page.set_viewport_size(A4_TEXT)
        assert page.evaluate("document.documentElement.scrollWidth") == A4_TEXT["width"]
        assert not page.locator("#controls").is_visible() and page.locator("#shown").is_visible()


@pytest.mark.parametrize(("days", "is_stale"), [(1, True), (36_500, False)])
def test_an_index_that_nothing_has_rebuilt_says_so(opened, days, is_stale):
    with opened(index_of(listed(record("threshold"), next_review=NOW + timedelta(days)))) as page:
        assert page.locator("#stale").is_visible() == is_stale
