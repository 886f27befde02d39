"""What the project says of Bartlett's lecture: each verdict, what it rests on, and that the citations are tested."""

from fractions import Fraction

import pytest

from rvc_verify.claims.loader import bundled
from rvc_verify.claims.testing import claim_tests
from rvc_verify.evidence.finite.function_classes import FAMILIES
from rvc_verify.evidence.finite.laws import chain_failure, law
from rvc_verify.kernel import PROOFS
from rvc_verify.numeric.evaluator import evaluate, exact

RUNNER = claim_tests().runner
CLAIMS = {name: claim for name, claim in bundled().claims.items() if claim.path.parent == PROOFS / "lecture"}
PROBLEMS = {family.name: family for family in FAMILIES}

PROVED = """
    cosh-bound massart-choice massart-one-vector jensen-tangent zero-one-loss halving-constant sauer-power
    halfspace-first-case halfspace-second-case halfspace-growth halfspace-growth-converse halfspace-order
    lecture-concentration-no-constant excess-chain-no-constants excess-classifiers-no-constant
    sauer massart massart-exponential massart-table
"""
FINDINGS = {
    "lecture-concentration-printed": ("refuted", "lecture-concentration"),
    "excess-chain-printed": ("refuted", "excess-chain"),
    "excess-risk-printed": ("refuted", "excess-risk"),
    "halfspace-growth-printed": ("refuted", "halfspace-growth"),
    "sauer-power-printed": ("undefined", "sauer-power"),
}

DEFINED = """
    symmetrisation lecture-mcdiarmid theorem21 excess-chain excess-risk halving excess-classifiers-halved
    massart-vectors k-bit-class jensen-chain growth-rademacher sauer-growth
"""
TRUST = {
    "threshold-growth": {"threshold-splits"},
    "halfspace-shatters": {"halfspace-count"},
    "halfspace-dimension": {"halfspace-count"},
}


def outcome(name):
    RUNNER.run([name])
    return RUNNER.outcomes[name]


def formula(source, **point):
    scope = CLAIMS["excess-risk-printed"].scope
    return evaluate(scope.expand(scope.term(source)), point)


@pytest.mark.parametrize("name", PROVED.split())
def test_proved_from_the_axioms_alone(name):
    assert (outcome(name).result.verdict, outcome(name).result.under) == ("proved", [])


@pytest.mark.parametrize("name", DEFINED.split())
def test_proved_from_the_definitions_of_the_symbols(name):
    assert outcome(name).result.verdict == "proved"
    assert outcome(name).result.under


@pytest.mark.parametrize("name", TRUST)
def test_the_main_results_rest_on_these_citations(name):
    result = outcome(name).result
    assert (result.verdict, set(result.rests_on)) == ("conditional", TRUST[name])


@pytest.mark.parametrize("name", FINDINGS)
def test_each_finding_has_a_repair_that_stands(name):
    verdict, repair = FINDINGS[name]
    assert outcome(name).result.verdict == verdict
    assert repair in RUNNER.repaired_by(name)


def test_the_findings_are_the_claims_that_say_how_much_they_matter():
    assert {name for name, claim in CLAIMS.items() if claim.if_false.matters} == set(FINDINGS)


@pytest.mark.parametrize("name", [name for name, claim in CLAIMS.items() if claim.cite])
def test_every_citation_passes_a_test_that_it_could_have_failed(name):
    evidence = outcome(name).evidence
    assert outcome(name).result.verdict == "cited"
    assert sum(test["nontrivial"] for test in evidence) >= 10
    assert not any(test["violations"] for test in evidence)


@pytest.mark.parametrize("n", [1, 2, 3, 4, 5, 8])
def test_the_formulas_of_the_counterexamples_describe_their_learning_problems(n):
    coin = PROBLEMS["one classifier, fair labels"].losses
    assert law("rademacher", coin, n).mean == law("deviation", coin, n).mean == 0
    for t in map(exact, (Fraction(0), Fraction(1, 10), Fraction(1, 4), Fraction(1, 2), Fraction(3))):
        assert formula("coin_tail(n, t)", n=n, t=t) == law("deviation", coin, n).tail(t)
        assert formula("2*coin_tail(n, t)", n=n, t=t) == chain_failure(coin, n, t, t)
