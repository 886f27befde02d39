"""`bound` reads its labels from the claim files without running the prover. Here the prover runs."""

from dataclasses import replace

import pytest

from rvc_verify import bounds
from rvc_verify.bounds.methods import METHODS
from rvc_verify.claims.loader import bundled
from rvc_verify.claims.runner import Runner


@pytest.fixture(scope="module")
def outcomes():
    claims = {name: replace(claim, evidence=(), derive=()) for name, claim in bundled().claims.items()}
    runner = Runner(replace(bundled(), claims=claims), timeout=60)
    runner.run(method.claim for method in METHODS)
    return runner.outcomes


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
def test_the_label_is_the_real_verdict(outcomes, method):
    shown = bounds.from_numbers(100, models=4).to_json()["methods"][method.name]
    result = outcomes[shown["claim"]].result
    if shown["standing"] == "cited":
        assert (result.verdict, list(shown["citations"])) == ("cited", [method.claim])
    else:
        assert result.verdict == {"derived": "conditional", "proved here": "proved"}[shown["standing"]]
        assert set(result.rests_on) == set(shown["citations"])
        assert set(result.under) <= set(shown["under"]) and bool(result.under) == bool(shown["under"])
