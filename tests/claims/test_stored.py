"""The stored proofs of the bundled claims save the search, and decide nothing."""

import pytest

from rvc_verify.claims import examination
from rvc_verify.claims.certificates import use_steps
from rvc_verify.claims.dependencies import plan
from rvc_verify.claims.loader import bundled, load
from rvc_verify.claims.runner import Runner
from rvc_verify.claims.stored import stored_proof

TASKS = plan(bundled())
PATIENCE = 600


def result_with(monkeypatch, name, proof):
    """With `proof` stored for that claim, and the others as they are."""
    monkeypatch.setattr(examination, "stored_proof", lambda task: proof if task.name == name else stored_proof(task))
    runner = Runner(bundled(), timeout=PATIENCE)
    runner.run([name])
    return runner.outcomes[name].result


def test_a_false_claim_is_not_proved_by_the_stored_proof_of_its_repair(monkeypatch):
    proof = stored_proof(TASKS["lemma2-last-line-mended"])
    assert result_with(monkeypatch, "lemma2-last-line", proof).verdict == "refuted"


@pytest.mark.parametrize("name", ["cosh-bound", "sample-mean-shift"])
def test_a_claim_whose_stored_proof_is_damaged_is_searched(monkeypatch, name):
    proof = stored_proof(TASKS[name])
    found = result_with(monkeypatch, name, proof | {"certificate": proof["certificate"] | {"steps": []}})
    assert found.verdict == "proved"
    assert found.certificate["steps"]


@pytest.mark.parametrize("name", ["ghost-inside", "correlation.least", "chance", "halving-signs"])
def test_the_search_still_follows_the_hints_without_a_stored_proof(monkeypatch, name):
    assert result_with(monkeypatch, name, None).verdict == "proved"


def test_a_proof_beside_a_users_file_is_not_read(tmp_path):
    source = TASKS["cosh-bound"].claim.path
    for path in (*source.parent.glob("0*.toml"), source, source.with_suffix(".json")):
        (tmp_path / path.name).write_bytes(path.read_bytes())
    (tmp_path / "own.toml").write_text(
        "include = ['00-symbols.toml']\n[claim.cosh-bound]\nshow = 'log(cosh(x)) <= x**2/2'"
    )
    (tmp_path / source.with_suffix(".json").name).rename(tmp_path / "own.json")
    assert stored_proof(plan(load([tmp_path / "own.toml"]))["cosh-bound"]) is None


def test_a_use_inside_a_premise_counts_as_a_use():
    inner = {"rule": "use", "id": "cited", "with": {"n": "k"}}
    outer = {"rule": "use", "id": "lemma", "with": {}, "premises": [{"names": ["k"], "steps": [inner]}]}
    assert [key for key, _ in use_steps([outer])] == ["lemma", "cited"]
