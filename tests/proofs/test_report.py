"""What the project says of Kääriäinen's report: each verdict, and what the main theorems rest on."""

from fractions import Fraction

import mpmath
import pytest

from rvc_verify.claims.loader import bundled
from rvc_verify.claims.testing import claim_tests
from rvc_verify.kernel import PROOFS
from rvc_verify.numeric.evaluator import holds

RUNNER = claim_tests().runner
CLAIMS = {name: claim for name, claim in bundled().claims.items() if claim.path.parent == PROOFS / "report"}

PROVED = """
    sauer-sum ball-volume lemma2-radius lemma3-radius sqrt2-region sqrt2-region-converse
    theorem4-within-sqrt2 theorem4-beyond-sqrt2 theorem4-tighter theorem4-looser-region theorem4-within-5
    one-point-gain ball-union ball-outside mean-split lemma1-power lemma2 lemma2-second lemma3 sqrt2-mean
    theorem4-fails
"""
REFUTED = """
    lemma1-count-printed lemma1-sum-printed lemma1-power-printed theorem1-printed
    lemma2-last-line lemma2-last-bound lemma3-printed lemma3-sauer-step theorem4-printed theorem4-looser
    sqrt2-always sqrt2-probably sqrt2-theorem2 sqrt2-large-dimension
"""
FINDINGS = dict.fromkeys(REFUTED.split(), "refuted") | {"lemma2-second-printed": "undefined"}

DEFINED = """
    theorem2 theorem2-conditional theorem2-improved theorem2-improved-draws theorem4 theorem4-improved
    gap-symmetrisation mcdiarmid-martingale average-shift lemma3-random-sample binomial-union
"""
TRUST = {"theorem1": {"devroye-inequality"}, "binomial-bound": {"binomial-single"}}


def outcome(name):
    RUNNER.run([name])
    return RUNNER.outcomes[name]


@pytest.mark.parametrize("name", PROVED.split())
def test_proved_from_the_axioms_alone(name):
    assert (outcome(name).result.verdict, outcome(name).result.under) == ("proved", [])


@pytest.mark.parametrize("name", DEFINED.split())
def test_proved_from_the_definitions_of_the_symbols(name):
    assert outcome(name).result.verdict == "proved"
    assert outcome(name).result.under


def test_only_the_theorems_that_mention_the_vc_dimension_take_it_to_be_finite():
    assert "report-vc" in outcome("theorem4").result.under
    assert "report-vc" not in outcome("theorem2").result.under


@pytest.mark.parametrize("name", TRUST)
def test_the_main_theorems_rest_on_these_citations_and_no_others(name):
    result = outcome(name).result
    assert (result.verdict, set(result.rests_on)) == ("conditional", TRUST[name])


@pytest.mark.parametrize("name", FINDINGS)
def test_each_finding_has_a_witness_and_repairs_that_all_stand(name):
    result = outcome(name).result
    assert result.verdict == FINDINGS[name]
    assert set(result.witness) >= set(CLAIMS[name].statement.names)
    assert RUNNER.repaired_by(name) == RUNNER.repairers[name]


@pytest.mark.parametrize("name", ["sqrt2-always", "sqrt2-theorem2", "theorem4-looser", "sqrt2-large-dimension"])
def test_two_bounds_are_compared_where_both_are_below_1(name):
    sides = outcome(name).result.sides
    assert max(float(sides["left"]), float(sides["right"])) < 1


def test_the_findings_are_the_claims_that_say_how_much_they_matter():
    assert {name for name, claim in CLAIMS.items() if claim.if_false.matters} == set(FINDINGS)


@pytest.mark.parametrize(
    ("name", "kind"),
    [("lemma2", "families"), ("lemma3", "families"), *((f"theorem{k}", "simulation") for k in (1, 2, 4))],
)
def test_the_main_theorems_meet_cases_that_could_have_failed(name, kind):
    (found,) = (evidence for evidence in outcome(name).evidence if evidence["kind"] == kind)
    assert found["violations"] == 0
    assert found["nontrivial"] >= 50


@pytest.mark.parametrize(
    ("name", "limits"),
    [
        ("theorem4-beyond-sqrt2", ["sqrt(2)"]),
        ("theorem4-within-5", ["5"]),
        ("lemma3-within-2", ["2"]),
        ("ratio-by-growth", ["2*sqrt(3)/3", "0"]),
    ],
)
def test_the_limits_of_the_ratios_are_derived(name, limits):
    derivations = outcome(name).derivations
    assert [root["value"] for derivation in derivations for root in derivation["values"]] == limits
    assert all(derivation["approach"]["closes_in"] for derivation in derivations)


@pytest.mark.parametrize(
    ("name", "inside", "outside"),
    [
        ("theorem4-within-sqrt2", (46, 46), (45, 45)),
        ("theorem4-within-sqrt2", (6740, 100), (6741, 100)),
        ("theorem4-within-sqrt2-size", (6740, 100), (6741, 100)),
        ("theorem4-tighter", (210, 210), (209, 209)),
    ],
)
def test_the_regions_end_where_their_descriptions_say(name, inside, outside):
    factor = 1 if name == "theorem4-tighter" else mpmath.sqrt(2)
    for (n, d), expected in ((inside, True), (outside, False)):
        first = mpmath.sqrt((d * (mpmath.log(n**2 / d) + 1) + mpmath.log(400) + 8) / (2 * n))
        fourth = mpmath.sqrt(2 * (d * (mpmath.log(n / d) + 1) + mpmath.log(200)) / n)
        fourth += 3 * mpmath.sqrt(mpmath.log(400) / (2 * n))
        point = {"n": n, "d": d, "delta": Fraction(1, 100)}
        assert all(holds(link, point) for link in CLAIMS[name].statement.assume) == expected
        assert (fourth < factor * first) == expected
