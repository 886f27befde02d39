"""What a reader sees of definitions: never a proved claim, and never a bare `proved` for a claim under one."""

import json
import re

import pytest

from rvc_verify.claims import dependencies
from rvc_verify.claims.loader import load
from rvc_verify.claims.testing import claim_tests
from rvc_verify.cli import main
from rvc_verify.report.export import markdown_note
from rvc_verify.report.html import graph, page
from rvc_verify.report.terminal import selected, summary
from rvc_verify.report.words import claims_by_id

SYMBOLS = """
[symbol.g]
arguments = ['x']
meaning = 'a gap'
[symbol.top]
meaning = 'the supremum of the gaps'
"""
SUPREMUM = """
[definition.sup]
show = 'g(x) <= top'
least_over = 'x'
"""
PAPER = f"""{SYMBOLS}
[claim.plain]
show = 'x**2 >= 0'
{SUPREMUM}
[claim.two]
show = 'g(1) + g(2) <= 2*top'
proof = ['use sup with x = 1', 'use sup with x = 2']
[claim.elsewhere]
assume = 'g(1) >= 1'
show = 'top >= 1'
proof = 'use sup with x = 1'
[claim.wrong]
show = 'y + z <= 2*t'
[claim.mended]
assume = ['y == g(1)', 'z == g(2)', 't == top']
show = 'y + z <= 2*t'
proof = 'use two'
repairs = 'wrong'
"""
UNMET = SYMBOLS + "[definition.positive]\nshow = 'top > 0'\n[claim.weak]\nshow = 'top >= 0'\nproof = 'use positive'\n"


def verify(folder, source, *words):
    (folder / "paper.toml").write_text(source, encoding="utf-8")
    status = main(["verify", str(folder / "paper.toml"), "--out", str(folder), *words])
    return status, json.loads((folder / "report.json").read_text("utf-8")), (folder / "index.html").read_text("utf-8")


def card(html, name):
    return html.partition(f'id="claim-{name}"')[2].partition("</article>")[0]


def dead_links(html):
    return set(re.findall('href="#([^"]+)"', html)) - set(re.findall(' id="([^"]+)"', html))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("definitions")


@pytest.fixture(scope="module")
def paper(folder):
    status, report, html = verify(folder, PAPER)
    assert status == 0
    return report, html


def test_a_definition_is_not_among_the_claims(paper, folder):
    report, html = paper
    assert {c["id"]: (c["verdict"], c["under"], c["rests_on"]) for c in report["claims"]} == {
        "plain": ("proved", [], []),
        "two": ("proved", ["sup"], []),
        "elsewhere": ("conditional", [], ["sup"]),
        "wrong": ("refuted", [], []),
        "mended": ("proved", ["sup"], []),
    }
    assert report["sources"][0]["sections"][0]["items"][:4] == ["plain", "sup", "sup.least", "two"]
    for entry, name in zip(report["definitions"], ["sup", "sup.least"], strict=True):
        assert (entry["id"], entry["verdict"], entry["examples"]) == (name, "definition", {"g(x)": "0", "top": "0"})
        assert main(["replay", str(folder / entry["certificate"])]) == 0
        assert "proved" not in card(html, name) and "Met by" in card(html, name)


def test_every_form_says_that_a_proof_is_under_definitions(paper):
    report, html = paper
    assert "proved under definitions" in card(
        html, "two"
    ) and 'Under</dt>\n<dd>The definition <a href="#claim-sup">' in card(html, "two")
    assert "under definitions" not in card(html, "plain")
    assert "proved under definitions" in html.partition('id="finding-wrong"')[2].partition("</article>")[0]
    assert re.search('The definition <a href="#claim-sup">sup</a>, taken on trust', card(html, "elsewhere"))
    assert '<a href="#claim-sup" class="definition">' in html and "✓ proved under definitions</text>" in html
    assert not dead_links(html)
    text = summary(report)
    assert "definition  sup: g(x) <= top\n" in text and "proved      two, under the definition sup\n" in text
    assert text.endswith("3 proved (2 under definitions), 1 conditional, 1 refuted; 2 definitions")
    assert re.match(r"PROVED UNDER DEFINITIONS two\n.*\n  under +sup$", selected(report, ["two"]))
    assert "A repair (proved under the definition sup)" in markdown_note(report)


def test_the_graph_by_results_counts_only_claims(paper):
    report, _ = paper
    drawn = graph.by_result(report["sources"][0]["sections"][0]["items"], claims_by_id(report), {})
    assert "1 of 1 under definitions" in drawn and "claim-sup" not in drawn


def test_many_definitions_are_folded(paper):
    report, _ = paper
    definitions = [report["definitions"][0] | {"id": f"d{k}", "borrowed": True} for k in range(40)]
    claims = [c | {"under": [d["id"] for d in definitions]} if c["id"] == "two" else c for c in report["claims"]]
    report = report | {"claims": claims, "definitions": report["definitions"] + definitions}
    html = page.render(report)
    folded = card(html, "two").partition("<details><summary>40 definitions")[2].partition("</details>")[0]
    assert folded.count("<a ") == 40 and not dead_links(html)
    assert "two, under 40 definitions\n" in summary(report)


def test_the_stored_report_gives_the_same_page(paper, folder, tmp_path):
    assert main(["verify", "--render", str(folder / "report.json"), "--out", str(tmp_path)]) == 0
    assert (tmp_path / "index.html").read_text("utf-8") == paper[1]


@pytest.mark.parametrize("words", [[], ["--only", "weak"], ["--only", "positive"]])
def test_a_definition_that_its_example_breaks_fails_the_run(tmp_path, capsys, words):
    status, report, html = verify(tmp_path, UNMET, *words)
    assert (status, report["definitions"][0]["verdict"], report["causes"]) == (1, "unmet", [])
    assert all(claim["verdict"] == "unknown" for claim in report["claims"])
    for shown in (capsys.readouterr().out, html, markdown_note(report)):
        assert "The definition positive in paper.toml is not known to be possible: with top = 0" in shown


def test_the_certificate_of_a_definition_that_is_gone_is_removed(tmp_path):
    verify(tmp_path, SYMBOLS + SUPREMUM)
    verify(tmp_path, SYMBOLS + "[definition.other]\nshow = 'top <= 1'")
    assert [path.name for path in (tmp_path / "certificates").iterdir()] == ["other.json"]


def test_a_borrowed_definition_is_shown_and_not_counted(tmp_path, monkeypatch):
    (tmp_path / "lent.toml").write_text(SYMBOLS + SUPREMUM, encoding="utf-8")
    lent = load([tmp_path / "lent.toml"])
    monkeypatch.setattr(dependencies, "bundled", lambda: lent)
    source = "include = 'lent.toml'\n[claim.sup]\nshow = 'g(1) <= top'\nproof = 'use bundled:sup with x = 1'"
    status, report, html = verify(tmp_path, source)
    assert (status, report["borrowed"], report["claims"][0]["under"]) == (0, [], ["bundled:sup"])
    assert [(entry["id"], entry["borrowed"]) for entry in report["definitions"]] == [("bundled:sup", True)]
    assert "Bundled definitions that these use" in html and not dead_links(html)
    assert summary(report).endswith("\n1 proved (1 under definitions)")


def test_under_pytest_a_definition_is_a_test_of_its_own(tmp_path):
    (tmp_path / "paper.toml").write_text(UNMET, encoding="utf-8")
    test = claim_tests(tmp_path / "paper.toml")
    assert test.pytestmark[0].kwargs["ids"] == ["definition:positive", "weak"]
    with pytest.raises(pytest.fail.Exception, match="UNMET DEFINITION positive"):
        test("positive")
