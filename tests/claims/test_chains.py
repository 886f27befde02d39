"""Claims that use one another: long chains, and earlier claims found unasked."""

import json

import pytest

from rvc_verify.claims import certificates
from rvc_verify.claims.loader import load
from rvc_verify.claims.runner import Runner
from rvc_verify.cli import main

SYMBOLS = "".join(f"[symbol.{name}]\narguments = ['x']\nmeaning = 'a function'\n" for name in "fgh")


def run(folder, source, names=None):
    (folder / "paper.toml").write_text(SYMBOLS + source, encoding="utf-8")
    runner = Runner(load([folder / "paper.toml"]))
    runner.run(names or runner.collection.claims)
    return {name: outcome.result for name, outcome in runner.outcomes.items()}


@pytest.fixture
def chain(tmp_path, monkeypatch):
    """The results of ten claims, each from the one before, with their certificates saved."""
    monkeypatch.setattr(certificates, "MAX_LEMMAS", 2)
    source = "[claim.c0]\nshow = 'f(x) <= 0'\ncite = 'a book'\n"
    source += "".join(f"[claim.c{k}]\nshow = 'f(x) <= {k}'\nproof = 'use c{k - 1}'\n" for k in range(1, 11))
    results = run(tmp_path, source)
    for name, result in results.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(result.certificate), encoding="utf-8")
    return results


def replay(capsys, path):
    return main(["replay", str(path), "--json"]), json.loads(capsys.readouterr().out)


def test_certificates_stay_small_and_replay_through_their_siblings(chain, tmp_path, capsys):
    assert max(len(chain[f"c{k}"].certificate["lemmas"]) for k in range(1, 11)) == 3
    assert (chain["c10"].verdict, chain["c10"].rests_on, chain["c10"].uses) == ("conditional", ["c0"], ["c9"])
    status, answer = replay(capsys, tmp_path / "c10.json")
    assert (status, answer["verdict"], answer["rests_on"]) == (0, "conditional", ["c0"])
    (tmp_path / "c6.json").unlink()
    assert replay(capsys, tmp_path / "c10.json")[1]["rests_on"] == ["c6"]


@pytest.mark.parametrize(
    ("other", "change", "message"),
    [("c5", {}, "another statement"), ("c6", {"steps": []}, "c6.json"), ("c6", {"see": {"c3": "c9.json"}}, "itself")],
)
def test_a_sibling_must_prove_the_very_lemma(chain, tmp_path, capsys, other, change, message):
    (tmp_path / "c6.json").write_text(json.dumps(chain[other].certificate | change), encoding="utf-8")
    status, answer = replay(capsys, tmp_path / "c10.json")
    assert status == 1
    assert message in answer["rejected"]


EARLIER = """
[claim.fg]
show = 'f(x) <= g(x)'
cite = 'a book'
[claim.gh]
show = 'g(y) <= 2*h(y)'
cite = 'a book'
[claim.other]
show = 'x**2 >= 0'
[claim.goal]
show = 'f(3*t) <= 2*h(3*t) + 1'
[claim.outright]
show = 'f(x) <= f(x) + g(x)**2'
[claim.early]
show = 'h(x) <= 5'
[claim.late]
show = 'h(x) <= 4'
cite = 'a book'
"""


def test_a_claim_finds_the_earlier_claims_that_it_needs(tmp_path):
    results = run(tmp_path, EARLIER, ["goal", "outright", "early"])
    assert (results["goal"].verdict, results["goal"].rests_on) == ("conditional", ["fg", "gh"])
    assert (results["outright"].verdict, results["early"].verdict) == ("proved", "unknown")
    assert not {"other", "late"} & set(results)


def test_an_earlier_claim_that_uses_this_one_is_not_used(tmp_path):
    results = run(tmp_path, "[claim.a]\nshow = 'f(x) <= 1'\nproof = 'use b'\n[claim.b]\nshow = 'f(x) <= 1'\n")
    assert [result.verdict for result in results.values()] == ["unknown", "unknown"]


def test_a_proof_names_a_claim_by_its_own_id_although_the_library_has_that_too(tmp_path):
    source = "[claim.markov]\nshow = 'f(x) <= 0'\ncite = 'a book'\n"
    source += "[claim.next]\nshow = 'f(x) <= 1'\nproof = 'use markov'\n"
    result = run(tmp_path, source)["next"]
    assert [lemma["id"] for lemma in result.certificate["lemmas"]] == ["markov.own"]
    assert (result.proof[0]["words"], result.proof[0]["use"]) == ("By markov: {}.", "markov")
