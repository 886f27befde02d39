"""The page without a browser: its plots, its graphs and its size."""

import json
import re
import sys
import tomllib
from pathlib import Path

import matplotlib
import pytest

from rvc_verify.cli import main
from rvc_verify.decide.api import library
from rvc_verify.report.causes import causes
from rvc_verify.report.document import library_files
from rvc_verify.report.export import latex_note
from rvc_verify.report.folder import read_report
from rvc_verify.report.html import page, plots
from rvc_verify.report.terminal import summary

BUNDLED = Path(__file__).parents[2] / "reports" / "report.json"


def checked(folder, source):
    (folder / "paper.toml").write_text(source, encoding="utf-8")
    main(["verify", str(folder / "paper.toml"), "--out", str(folder)])
    return json.loads((folder / "report.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def bundled():
    """Without its plots, which take long to draw."""
    report = read_report(BUNDLED)
    for claim in report["claims"]:
        claim["plot"] = None
    return report, page.render(report)


def test_a_side_with_steps_is_drawn_as_points_and_matplotlib_is_left_as_it_was(tmp_path, monkeypatch):
    styles, picture = {}, plots.picture

    def spy(figure, description):
        styles[description.split()[3]] = figure.axes[0].lines[0].get_linestyle()
        return picture(figure, description)

    monkeypatch.setattr(plots, "picture", spy)
    monkeypatch.setitem(matplotlib.rcParams, "font.size", 31)
    checked(tmp_path, "[claim.steps]\nshow = 'floor(4*x) >= 3*x'\n[claim.smooth]\nshow = 'x**2 >= x'")
    assert styles == {"steps": "None", "smooth": "-"}
    assert matplotlib.rcParams["font.size"] == 31


@pytest.mark.parametrize(
    ("function", "breaks"),
    [(lambda x: 1 / x, [10]), (lambda x: x / abs(x), [10]), (lambda x: x**3, []), (abs, []), (lambda x: 2**x, [])],
)
def test_a_line_breaks_at_a_jump_or_a_pole_and_nowhere_else(function, breaks):
    assert plots.jumps([function(k + 0.3) for k in range(-10, 10)]) == breaks


def test_a_red_box_leads_to_a_finding(bundled):
    targets = re.findall(r'<a href="#([^"]+)" class="flagged">', bundled[1])
    assert targets
    assert all(target.startswith("finding-") for target in targets)


def test_a_result_rests_on_its_citations_by_name(bundled):
    card = bundled[1].partition('id="claim-theorem1"')[2].partition("</article>")[0]
    rests_on = card.partition("Rests on")[2].partition("</dd>")[0]
    assert "Devroye" in rests_on
    assert "McDiarmid" not in rests_on


def test_no_raw_syntax_is_left_in_the_prose(bundled):
    prose = re.sub("<[^>]*>", " ", re.sub(r"<(style|math|code|pre)\b.*?</\1>", "", bundled[1], flags=re.DOTALL))
    assert re.findall(r".{0,20}(?:R_n|\*\*|\bdelta\b).{0,20}", prose) == []


def test_a_claim_carries_only_the_symbols_that_it_shows(tmp_path):
    symbols = "".join(f"[symbol.p{k}]\nmeaning = 'a number'\nnotation = 'q_{k}'\n" for k in range(50))
    (claim,) = checked(tmp_path, symbols + "[claim.a]\nshow = 'p7**2 >= 0'")["claims"]
    assert (list(claim["symbols"]), claim["notation"]) == (["p7"], {"p7": "q_7"})


def test_the_report_can_find_every_axiom_and_lemma():
    listed = {name for path in library_files() for name in tomllib.loads(path.read_text("utf-8"))["claim"]}
    assert listed >= library().keys()


def test_a_richer_finding_is_typeset_in_every_form(bundled):
    report = bundled[0]
    show, assume = "P[f(norm(x[1])) > X] <~ E[X]", ["independent(X, Y)", "f(u) >= 0 for all u"]
    claim = next(claim for claim in report["claims"] if claim["id"] == "halfspace-growth-printed") | {
        **{"claim": show.replace("<~ ", "<= C*"), "assume": assume, "written": {"show": show, "assume": assume}},
        **{"vectors": ["x"], "random": ["X", "Y"], "functions": ["f"], "constants": ["C"], "integers": []},
        "witness": {"x[1]": "(1, 0)", "f(u)": "u**2", "P[X == 0 and Y == 1]": "1/2", "P[X == 2 and Y == 1]": "1/2"},
        **{"sides": {"link": show, "left": "1", "right": "0"}, "definitions": [], "repaired_by": [], "advice": []},
    }
    source = {"title": "", "reference": "", "sections": [{"title": "", "items": [claim["id"]]}]}
    report = report | {"claims": [claim], "sources": [source], "notes": [], "library": [], "definitions": []}
    report["causes"] = causes(report)
    html, note = page.render(report), latex_note(report)
    assert all("rvc-verify" in code or code == claim["id"] for code in re.findall("<code[^>]*>(.*?)</code>", html))
    assert "$x_{1} = (1,0)$, $f(u) = u^{2}$, where $(X,Y)$ is $(0,1)$ or $(2,1)$ with probability" in note
    assert len(re.findall("<tr>", re.findall('class="law">(.*?)</table>', html, re.S)[0])) == 3
    for shown in (html, note, summary(report)):
        assert all(words in shown for words in ("are random", "is any function", "is vector-valued", "relation hides"))


def test_the_page_of_a_chain_grows_in_proportion(bundled):
    report = bundled[0]
    model = next(claim for claim in report["claims"] if claim["id"] == "error-decomposition")

    def cost(count):
        """The bytes of the page, and the calls made to write it."""
        claims = [model | {"id": f"c{k}", "source": "", "uses": [f"c{k - 1}"] * (k > 0)} for k in range(count)]
        source = {"title": "", "reference": "", "sections": [{"title": "", "items": [c["id"] for c in claims]}]}
        calls = []
        sys.setprofile(lambda _, event, __: event == "call" and calls.append(None))
        try:
            html = page.render(
                report | {"claims": claims, "sources": [source], "causes": [], "notes": [], "library": []}
            )
        finally:
            sys.setprofile(None)
        return len(html), len(calls)

    assert all(large < 2.1 * small for small, large in zip(cost(150), cost(300), strict=True))
