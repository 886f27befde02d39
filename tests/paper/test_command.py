"""The command, its files and its cache, on the manual's sample paper."""

import json
import os
import shutil
from pathlib import Path

import pytest

from rvc_verify.cli import main
from rvc_verify.workers import pool
from tests.report import browsers

SAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "descent.tex"
MARKUP = r"""
\[ \text{{<img src="missing.png"> <b class="injected">x</b>}} = 2(a + b) = 2a + b + 0 \cdot \operatorname{{<b>}} \]
\[ \href{{javascript:alert(1)}}{{x}} + \style{{color:red}}{{y}} < \class{{injected}}{{z}} \]
\[ {} = 1 \]
""".format(" + ".join(f"x_{{{i}}}" for i in range(50)))


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    shutil.copy(SAMPLE, folder)
    (folder / "markup.tex").write_text(MARKUP)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert main(["check", "descent.tex", "markup.tex"]) == 1
    return folder


@pytest.fixture
def copy(checked, tmp_path, monkeypatch):
    shutil.copytree(checked, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def examined(monkeypatch):
    """The steps that go to a worker to be examined afresh."""
    typed, call = [], pool.call

    def noting(job, problem, **limits):
        typed.extend([problem.typed] if job.endswith(":examine") else [])
        return call(job, problem, **limits)

    monkeypatch.setattr(pool, "call", noting)
    return typed


def statuses(capsys):
    main(["check", "descent.tex", "--json"])
    return [(step["line"], step["status"]) for step in json.loads(capsys.readouterr().out)["steps"]]


def test_the_sample_has_two_slips(copy, capsys):
    expected = [
        (15, "holds"),
        (16, "holds"),
        (26, "suspect"),
        (38, "holds"),
        (38, "holds"),
        (42, "suspect"),
    ]
    # Line 25 is at the edge of the prover's reach.
    assert [found for found in statuses(capsys) if found[0] != 25] == expected
    assert main(["check", "descent.tex"]) == 1
    printed = capsys.readouterr().out
    assert "descent.tex:26: suspect: a factor $2$ is missing" in printed
    assert "7 steps: 2 suspect" in printed and "not checked" in printed
    assert "descent.tex:42" in Path("checked/note.md").read_text(encoding="utf-8")


def test_after_an_edit_only_its_step_is_examined(copy, examined, capsys):
    text = Path("descent.tex").read_text()
    Path("descent.tex").write_text("\n" + text.replace(r"- \ln(1/\delta)", r"+ \ln(1/\delta)"))
    assert statuses(capsys)[-1] == (43, "holds")
    assert len(examined) == 1


def test_a_verdict_in_the_cache_needs_its_certificate(copy, examined, capsys):
    cache = json.loads(Path("checked/cache.json").read_text(encoding="utf-8"))
    proof = next(found["certificate"] for found in cache["findings"].values() if found["status"] == "holds")
    for found in cache["findings"].values():
        if found["status"] == "suspect":
            found |= {"status": "holds", "certificate": proof}
    Path("checked/cache.json").write_text(json.dumps(cache))
    assert [line for line, status in statuses(capsys) if status == "suspect"] == [26, 42]
    assert len(examined) == 2


def test_verify_accepts_the_claim_file(copy):
    assert main(["verify", "checked/steps.toml", "--out", "report"]) == 1
    verdicts = {claim["id"]: claim["verdict"] for claim in json.loads(Path("report/report.json").read_text())["claims"]}
    assert verdicts["descent-16"] == "proved"
    assert "refuted" in verdicts.values()


def test_exit_statuses(copy, capsys):
    Path("right.md").write_text("$$a + a = 2a$$")
    assert main(["check", "right.md"]) == 0
    assert main(["check", "lost.tex"]) == 2
    Path("checked/steps.toml").write_text("title = 'refined by its author'")
    assert main(["check", "right.md"]) == 2
    assert "refined" in Path("checked/steps.toml").read_text()


@pytest.mark.skipif(not browsers.CHROMIUM and not os.environ.get("CI"), reason="needs chromium on the PATH")
def test_the_page_in_a_browser(checked, tmp_path):
    with browsers.chromium(tmp_path) as browser:
        for width in (1100, 360):
            browser.open(checked / "checked" / "index.html", width)
            assert browser.value("document.documentElement.scrollWidth") <= width
        assert browser.value("document.querySelector('article h3').innerText").startswith("descent.tex:26")
        assert browser.value("document.querySelector('article mfrac').getBoundingClientRect().height") > 20
        assert (
            browser.value("document.querySelectorAll('.injected, img, script, math [href], math [style]').length") == 0
        )
        browser.click("a[href='#open']")
        assert browser.value("scrollY") > 0
        assert browser.trouble == []


def test_a_step_that_a_fault_of_ours_stopped_is_a_warning_and_not_just_open(tmp_path, monkeypatch, capsys):
    def crash(*_, **__):
        raise pool.Crashed("Traceback\nKeyError: 'n'")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pool, "call", crash)
    Path("one.tex").write_text(r"\[ 2(a + b) = 2a + b \]")
    main(["check", "one.tex"])
    assert "one.tex:1: warning: A fault in rvc_verify stopped this step: KeyError" in capsys.readouterr().out
