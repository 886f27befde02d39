import json
import re
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from functools import cache
from html.parser import HTMLParser
from pathlib import Path

import pytest
from sklearn.datasets import load_breast_cancer

from rvc_verify import bounds
from rvc_verify.bounds import formulas
from rvc_verify.cli import main
from rvc_verify.report.bound import summary
from rvc_verify.report.bound.plot import by_rows

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
PUMPS = f"{EXAMPLES / 'pumps.csv'}"


@pytest.fixture
def bound(capsys):
    def bound(*words, status=0):
        assert main(["bound", *map(str, words)]) == status
        return capsys.readouterr()

    return bound


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_the_breast_cancer_table_as_a_european_spreadsheet_saves_it(bound, tmp_path):
    data, path = load_breast_cancer(as_frame=True), tmp_path / "wdbc.csv"
    frame = data.data.assign(Diagnosis=data.target_names[data.target])
    path.write_text("Wisconsin;;\n\n" + frame.to_csv(sep=";", decimal=","), encoding="utf-8-sig", newline="\r\n")
    output = bound(path, "--label", "diagnosis", "--class", "stumps", "--json")
    answer = json.loads(output.out)
    assert (answer["n"], answer["errors"]) == (569, 44) and 363 / 2276 <= answer["guarantee"] <= 0.16
    assert answer["classifier"]["labels"] == ["benign", "malignant"]
    assert {"devroye", "rademacher", "theorem4", "hypergeometric"} <= set(answer["bounds"])
    assert "above the table" in output.err and "names of the rows" in output.err


def test_the_least_n_reaches_the_target(bound):
    answer = json.loads(bound("--vc", 10, "--target", 0.05, "--json").out)
    before = json.loads(bound("--vc", 10, "--n", answer["n"] - 1, "--json").out)
    assert answer["guarantee"] <= 0.05 < before["guarantee"]
    assert answer["least_n"]["hypergeometric"] == answer["n"] < answer["least_n"]["devroye"]


def test_the_text_rounds_up_and_marks_what_says_nothing(bound):
    assert "true error <= 0.06290 with confidence 0.95" in bound("--n", 285, "--models", 200, "--errors", 5).out
    assert "confidence 1 - 1e-30" in bound("--n", 285, "--vc", 2, "--delta", "1e-30").out
    text = bound("--n", 5, "--vc", 9).out
    assert "true error <= 1 with confidence 0.95 (vacuous" in text and "needs d <= n" in text


@pytest.mark.parametrize(
    ("words", "caption"),
    [
        (["--n", 1, "--vc", 3], "number of rows"),
        (["--target", 0.1, "--models", 20], "number of rows"),
        ([PUMPS, "--label", "failed", "--class", "stumps", "--ignore", "months"], "number of rows"),
        ([EXAMPLES / "predictions.csv", "--label", "y", "--class", "models"], "number of rows"),
        ([EXAMPLES / "traffic.csv", "--label", "traffic", "--class", "intervals"], "number of splits"),
        (
            [PUMPS, "--label", "failed", "--class", "intervals", "--feature", "months", "--max-splits", 10**6],
            "number of splits",
        ),
    ],
)
def test_the_page_shows_what_the_terminal_does(bound, tmp_path, words, caption):
    text = bound(*words, "--out", tmp_path / "new").out
    page, answer = Page(tmp_path / "new" / "index.html"), json.loads((tmp_path / "new" / "bound.json").read_text())
    (guarantee,) = [line.split("<= ")[1] for line in text.splitlines() if line.startswith("Guarantee")]
    assert guarantee in page.text and answer["you_must_ensure"] in page.text and caption in page.text
    assert {"svg", "table"} <= page.tags
    assert not answer["classifier"] or answer["classifier"]["rule"] in page.text


def test_a_single_model_gets_a_short_answer(bound, tmp_path):
    (tmp_path / "t.csv").write_text("y,net\n" + "".join(f"{i % 7},{i % 7 if i > 2 else 6}\n" for i in range(100)))
    for words in (["--n", 100, "--models", 1, "--errors", 3], [tmp_path / "t.csv", "--label=y", "--class=models"]):
        text = bound(*words).out
        assert "true error <= 0.07572" in text and "Theorem" not in text and len(text.splitlines()) <= 8


def test_the_page_names_the_data_and_says_what_the_number_means(bound, tmp_path):
    text = bound(PUMPS, "--label", "FAILED", "--class", "stumps", "--delta", 0.01, "--out", tmp_path).out
    page, value = Page(tmp_path / "index.html").text, float(re.search(r"<= (\S+) with", text)[1])
    assert "'failed' in pumps.csv" in page and str(EXAMPLES) not in page
    assert float(re.search(r"at most (\S+)% of new cases", page)[1]) == pytest.approx(100 * value)
    assert "false is at most 1%" in page


def test_the_page_for_a_target_leads_with_the_rows(tmp_path):
    result = bounds.least_n(0.05, vc=10)
    page = Page(result.write(tmp_path)).text
    assert page.index(f"You need {result.n:,} rows") < page.index("Guarantee")


@pytest.mark.parametrize(("n", "errors"), [(20, 3), (569, 44), (7, 6), (3, 3), (50, 0), (10**12, 1)])
def test_the_plot_keeps_the_training_error(n, errors):
    settings = by_rows(bounds.from_numbers(n, vc=10, errors=errors).setting, Fraction(errors, n))
    assert [s.errors / s.n for s in settings.values()] == pytest.approx([errors / n] * len(settings), rel=0.01, abs=0)
    assert len(settings) > 10 or n == 10**12


def test_a_caution_stands_beside_the_guarantee(bound, tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n" + "".join(f"{i**1.5 % 1:.5f},{i % 2}\n" for i in range(30)) * 5)
    words = tmp_path / "t.csv", "--label=y", "--class=stumps"
    assert re.search(r"Guarantee: .*\nCaution: +the rows repeat", bound(*words, "--out", tmp_path).out)
    assert "the rows repeat" in Page(tmp_path / "index.html").text
    assert "the rows repeat" in json.loads(bound(*words, "--json").out)["cautions"][0]


def test_a_bound_that_rests_on_citations_is_not_called_proved(bound):
    methods = json.loads(bound("--n", 100, "--vc", 3, "--json").out)["methods"]
    assert methods["devroye"]["standing"] == "derived"
    assert all((method["standing"] == "proved here") == (not method["citations"]) for method in methods.values())


def test_computing_loads_no_presentation():
    code = "from rvc_verify import bounds; import sys; bounds.from_numbers(9, vc=1).to_json(); print(*sys.modules)"
    assert "rvc_verify.report" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_names_and_labels_stay_text_on_the_page(bound, tmp_path):
    (tmp_path / "t.csv").write_text("<script>$x,y\n1,<blink>\n2,a&b\n")
    bound(tmp_path / "t.csv", "--label", "y", "--class", "intervals", "--max-splits", 1, "--out", tmp_path)
    page = Page(tmp_path / "index.html")
    assert not page.tags & {"script", "blink"} and "'<blink>' if <script>$x <= 1.5, else 'a&b'" in page.text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "give a table"),
        (["--n", 100], "--vc"),
        (["--n", 100, "--vc", 3, "--target", 0.1], "--target does not go with --n"),
        (["--target", 0.1, "--vc", 3, "--errors", 4], "--errors does not go with --target"),
        (["--target", 0.5, "--vc", 3, "--error-rate", 0.5], "below 1 - target"),
        (["--n", 100, "--vc", 3, "--delta", "5%"], "delta must be a number"),
        ([PUMPS, "--label", "failed"], "needs --label COLUMN and --class"),
        ([PUMPS, "--label", "faild", "--class", "stumps"], "did you mean 'failed'"),
        ([PUMPS, "--label", "failed", "--class", "stumps", "--max-splits", 2], "--max-splits does not go"),
        ([PUMPS, "--label", "failed", "--class", "stumps", "--errors", 0], "--errors does not go"),
        (["absent.csv", "--label", "y", "--class", "stumps"], "absent.csv"),
    ],
)
def test_bad_input_exits_with_2(bound, words, message):
    output = bound(*words, "--json", status=2)
    assert message in output.err and not output.out


def test_numbers_need_neither_the_prover_nor_the_engines():
    code = "from rvc_verify.cli import main; import sys; main(['bound', '--n=9', '--vc=1']); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "rvc_verify.bounds" in loaded
    assert not loaded & {"highspy", "sympy", "numba", "pandas", "matplotlib"}


def test_the_marks_in_the_table_point_at_the_citations_in_the_json():
    result = bounds.from_numbers(100, models=4)
    sources, (_, rows) = summary.citations(result), summary.comparison(result)
    for row, method in zip(rows, result.to_json()["methods"].values(), strict=True):
        runs = re.findall(r"(\d+)(?:-(\d+))?", row[2])
        marked = {cite for first, last in runs for cite in sources[int(first) - 1 : int(last or first)]}
        assert row[2].startswith(method["standing"]) and marked == set(method["citations"].values())


@pytest.mark.parametrize("given", ["", "definition"])
def test_bounds_that_rest_on_no_citation(monkeypatch, bound, tmp_path, given):
    """The bundled claims, with each citation taken for a definition, or for a claim that needs nothing."""
    claims = {
        name: replace(claim, cite="", uses=(), defines=bool(given)) if claim.cite or claim.defines else claim
        for name, claim in formulas.bundled().claims.items()
    }
    collection = replace(formulas.bundled(), claims=claims)
    monkeypatch.setattr(formulas, "bundled", lambda: collection)
    monkeypatch.setattr(formulas, "_taken_as_given", cache(formulas._taken_as_given.__wrapped__))
    monkeypatch.setattr("rvc_verify.bounds.methods.theorem", formulas.theorem.__wrapped__)
    printed = bound("--n", 100, "--vc", 3, "--out", tmp_path).out
    for method in json.loads((tmp_path / "bound.json").read_text("utf-8"))["methods"].values():
        assert (method["standing"], method["citations"], bool(method["under"])) == ("proved here", {}, bool(given))
    page = Page(tmp_path / "index.html")
    assert "None of them rests on a citation" in page.text and "ol" not in page.tags
    for shown in (printed, page.text):
        assert "is derived" not in shown and "\n\n\n" not in printed
        assert ("proved here under definitions" in shown) == ("as given the definitions" in shown) == bool(given)
