"""The report in Chromium and Firefox: a hostile paper with every verdict, and the committed bundled report."""

import json
import os
import shutil
from pathlib import Path

import pytest

from rvc_verify.cli import main
from tests.report import browsers

ROOT = Path(__file__).parents[2]
MARKUP = '<img src="missing.png"><b class="injected">$\\bad$</b></title>'
PAPER = f"""
title = '{MARKUP}'
reference = '{MARKUP}'
[notation]
x = '\\text{{<b class="injected">}}'
[symbol.p]
meaning = '{MARKUP}'
[note.remark]
kind = 'slip'
says = '{MARKUP}'
[claim.cited]
source = '{MARKUP}'
show = 'p <= 1'
cite = '{MARKUP}'
[claim.conditional]
says = '{MARKUP}'
show = 'p <= 2'
proof = 'use cited'
[claim.unknown]
show = 'p >= 0'
[claim.refuted]
source = '{MARKUP}'
show = '0 <= x**2 <= x'
if_false = {{ matters = '{MARKUP}' }}
[claim.proved]
repairs = 'refuted'
assume = '0 <= x <= 1'
show = '0 <= x**2 <= x'
[claim.long]
assume = '0 <= x <= 1'
show = 'x**2 <= x + sqrt({" + ".join(f"x**{k}" for k in range(1, 30))})'
[claim.undefined]
show = 'log(y) <= y'
[claim.vacuous]
assume = 'y**2 < 0'
show = 'y > 1'
"""

LUMINANCE = "(c => c.match(/[0-9.]+/g).slice(0, 3).reduce((a, b) => a + +b, 0) / 765)"


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    if not getattr(browsers, request.param.upper()) and not os.environ.get("CI"):
        pytest.skip(f"needs {request.param} on the PATH, and its driver")
    with getattr(browsers, request.param)(tmp_path_factory.mktemp("profile")) as opened:
        yield opened
        assert opened.trouble == []


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile")
    (folder / "paper.toml").write_text(PAPER, encoding="utf-8")
    assert main(["verify", str(folder / "paper.toml"), "--out", str(folder), "--timeout", "4"]) == 1
    return folder


@pytest.fixture(scope="module")
def bundled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundled")
    shutil.copy(ROOT / "reports" / "report.json", folder)
    assert main(["verify", "--render", str(folder / "report.json")]) == 0
    return folder


@pytest.fixture(params=["hostile", "bundled"])
def folder(request):
    return request.getfixturevalue(request.param)


only_bundled = pytest.mark.parametrize("folder", ["bundled"], indirect=True)
only_hostile = pytest.mark.parametrize("folder", ["hostile"], indirect=True)


@pytest.fixture
def page(browser, folder):
    browser.open(folder / "index.html")
    return browser


@pytest.fixture
def report(folder):
    return json.loads((folder / "report.json").read_text())


def each(page, selector, expression):
    return page.value(f'[...document.querySelectorAll("{selector}")].map(it => {expression})')


def visible(page, selector=".item"):
    return [name for name in each(page, selector, "it.checkVisibility() && it.id.slice(6)") if name is not False]


def top(page, selector):
    return page.value(f'document.querySelector("{selector}").getBoundingClientRect().top')


def test_each_filter_shows_exactly_its_verdict_whatever_link_was_followed(page, report):
    for verdict in sorted({claim["verdict"] for claim in report["claims"]}):
        page.value("location.hash = '#claim-' + " + json.dumps(report["claims"][0]["id"]))
        page.click(f".filters .{verdict}")
        assert visible(page) == [claim["id"] for claim in report["claims"] if claim["verdict"] == verdict]
    page.click(".filters .notes")
    assert visible(page) == [note["id"] for note in report["notes"]]
    page.click(".finding a[href^='#claim-']")  # to a claim that the filter hides
    assert len(visible(page, ":target")) == 1
    assert len(visible(page)) == sum(len(report[kind]) for kind in ("claims", "definitions", "notes"))


@only_bundled
def test_a_filter_starts_at_its_first_card_and_the_top_is_one_click_away(page):
    page.value("document.getElementById('claim-sauer').scrollIntoView()")
    page.click(".filters .refuted")
    assert 0 < top(page, ".item.refuted") < 500
    page.click(".to-top")
    assert page.value("scrollY") < 60


@only_bundled
def test_the_focus_never_hides_under_the_filter_bar(page):
    page.value("document.querySelector('#claim-theorem4 summary').focus()")
    for _ in range(30):
        page.shift_tab()
        bar = page.value("document.querySelector('.filters').getBoundingClientRect().bottom")
        assert page.value("document.activeElement.getBoundingClientRect().top") >= bar - 1


def test_every_link_has_one_target_and_verdicts_are_spelt_out(page, report):
    ids, links = each(page, "[id]", "it.id"), each(page, "[href]:not(link)", "it.getAttribute('href')")
    assert len(ids) == len(set(ids))
    assert set(links) <= {f"#{name}" for name in ids}
    assert each(page, "h2", "it.textContent")[0] == "Findings"
    words = [badge.split()[1] for badge in each(page, ".card.item > header .badge", "it.textContent")]
    assert [word for word in words if word != "definition"] == [claim["verdict"] for claim in report["claims"]]
    assert words.count("definition") == len(report["definitions"])


@only_hostile
@pytest.mark.parametrize("dark", [False, True])
def test_a_false_claim_is_red_and_a_proved_one_green(browser, folder, dark):
    browser.open(folder / "index.html", dark=dark)
    for verdict, channel in (("refuted", 0), ("proved", 1)):
        colour = each(browser, f".badge.{verdict}", "getComputedStyle(it).color.match(/[0-9]+/g).map(Number)")[0]
        assert colour[channel] > 40 + sorted(colour)[1]


def test_it_fits_a_dark_phone_and_hides_no_explanation(browser, folder):
    browser.open(folder / "index.html", width=360, dark=True)
    browser.value("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert browser.value("document.documentElement.scrollWidth <= innerWidth && innerWidth < 640")
    assert set(each(browser, ".index p", "it.checkVisibility()")) == {True}
    assert browser.value(f"{LUMINANCE}(getComputedStyle(document.body).backgroundColor)") < 0.2
    assert min(each(browser, "p, a:not(.all), .card .badge", f"{LUMINANCE}(getComputedStyle(it).color)")) > 0.5


@only_hostile
def test_a_printed_page_has_its_proofs_and_owns_up_to_a_filter(page):
    if not isinstance(page, browsers.Chromium):
        pytest.skip("Firefox cannot be switched to the print medium")
    assert visible(page, "ol.proof") == []
    page.page.emulate_media(media="print")
    assert visible(page, "ol.proof")
    assert visible(page, ".notice") == []
    page.page.emulate_media(media="screen")
    page.click(".filters .refuted")
    page.page.emulate_media(media="print")
    page.page.wait_for_selector(".notice.is-refuted")
    (notice,) = filter(None, each(page, ".notice", "it.checkVisibility() && it.textContent"))
    assert "only the 1 refuted" in notice


@only_bundled
def test_mathematics_is_laid_out_and_a_bar_clears_its_letter(page):
    stacked = "it.children[0].getBoundingClientRect().bottom <= it.children[1].getBoundingClientRect().top + 1"
    assert set(each(page, ".finding mfrac", stacked)) == {True}
    clearance = "it.firstChild.getBoundingClientRect().top - it.getBoundingClientRect().top"
    assert min(each(page, ".item > .facts .overline", clearance)) >= 1.5


@only_hostile
def test_markup_stays_text(page):
    assert page.value("document.title") == MARKUP
    assert each(page, "h1, #claim-refuted h4", "it.textContent") == [MARKUP] * 2
    assert each(page, ".injected, img, script", "1") == []
