"""The short campaign for richer statements, and evidence that its evaluator is right and its checks can fail."""

import math
from collections import Counter
from random import Random

import pytest

from benchmarks import generate_richer, richer, soundness_richer
from benchmarks.cases import Case
from benchmarks.oracle import Undefined
from benchmarks.richer_oracle import models
from benchmarks.richer_oracle.evaluation import tree
from benchmarks.richer_oracle.totals import Infinite
from rvc_verify.decide.schedule import Attempt
from rvc_verify.kernel.rules import totals

SIGN = {"of": ["X"], "rows": [["1", "1/2"], ["-1", "1/2"]]}
FALSEHOOD = Case("", "0 > 1").statement().show[0]


def case(claim, *assume):
    return generate_richer.declared(Case("", claim, assume))


def value(source, *laws):
    return models.built(case("0 < 1"), models.Sketch({}, laws), {}).value(tree(source), {})


@pytest.fixture
def unhurried(monkeypatch):
    """Only the counted work limits the search, so that the machine's speed does not matter."""
    monkeypatch.setattr(soundness_richer, "REFUTER_SECONDS", 600)
    monkeypatch.setattr(soundness_richer, "PROVER_SECONDS", 600)


@pytest.mark.parametrize("kind", generate_richer.KINDS)
def test_no_verdict_is_contradicted(kind, unhurried):
    # Where no small model meets an endless hypothesis, the search for one takes seconds.
    cases = {seed: str(generate_richer.statement(kind, seed)) for seed in range(20)}
    seeds = [seed for seed, text in cases.items() if "for all" not in text and "oo" not in text]
    records = [soundness_richer.trial(kind, seed) for seed in seeds]
    assert [fault for record in records for fault in record["faults"]] == []
    total = sum((Counter(record["tally"]) for record in records), Counter())
    assert total["proved"] >= 3 and total["refuted"] >= 2 and total["models sampled"] > 20


def test_the_campaign_catches_a_kernel_that_believes_anything_of_a_sum(monkeypatch, unhurried):
    (result,) = soundness_richer.verdicts(case("Sum(a[i], (i, 1, n)) >= 0", "a[i] >= 0 for i in 1..n"), [])
    monkeypatch.setattr(totals, "termwise", lambda context, *rest: context.learn_link(FALSEHOOD, {}))
    random = Random(0)
    mutants = (generate_richer.mutant(result.certificate, random) for _ in range(60))
    assert any("but not at" in (soundness_richer.check_mutant(data, random, Counter()) or "") for data in mutants)


def test_a_crash_in_the_search_fails_the_campaign_even_if_the_search_got_over_it(monkeypatch):
    monkeypatch.setattr(Attempt, "prove", lambda attempt, *limits: attempt.faults.append("a traceback"))
    assert any("a traceback" in fault for fault in soundness_richer.trial("richer", 0)["faults"])


@pytest.mark.parametrize(
    ("statement", "verdict", "point", "laws"),
    [
        (case("Sum(a[i], (i, 1, n)) > 0", "a[i] > 0 for i in 1..n"), "proved", {"n": "1", "a[t]": "1"}, []),
        (case("a[n] >= a[0]", "n >= 0", "a[i + 1] >= a[i] for i in 1..n"), "proved", {"n": "0"}, []),
        (case("dot(x, y)**2 == norm(x)**2*norm(y)**2"), "proved", {"x": "(1,)", "y": "(2,)"}, []),
        (case("f(c) >= 0", "f(s) >= 0 for all s if s > 0"), "proved", {"c": "1", "f(s)": "s"}, []),
        (case("Integral(1/s**2, (s, c, 3)) >= 0", "c <= 3"), "proved", {"c": "1"}, []),
        (case("E[X*Y] == E[X]*E[Y]"), "proved", {"Y": "1"}, [SIGN]),
        (case("E[X | Y] == E[X]"), "proved", {"Y": "1"}, [SIGN]),
        (case("X > 0", "P[X == s] == 0 for all s"), "vacuous", {}, []),
        (case("X < 0", "P[X > s] >= 1/s for all s if s >= 1"), "vacuous", {}, []),
        (case("c <~ 1"), "refuted", {"c": "5"}, []),
        (case("f(0) > 1", "f(s) >= 0 for all s"), "refuted", {"f(s)": "s + 1"}, []),
        (case("E[X*Y] == 0", "independent(X, Y)"), "refuted", {"Y": "X"}, [SIGN]),
        (case("0 <= E[X] < 0"), "refuted", {}, [SIGN]),
        (case("E[1/X] == 0"), "undefined", {}, [SIGN]),
    ],
)
def test_a_wrong_verdict_meets_an_objection(statement, verdict, point, laws, monkeypatch):
    monkeypatch.setattr(soundness_richer, "MOVES", 120)
    certificate = {"point": point, "laws": laws, "link": 0}
    assert any(soundness_richer.objection(statement, verdict, certificate, Random(k), Counter()) for k in range(3))


def test_a_density_that_only_nearly_meets_an_assumption_is_no_objection(monkeypatch):
    monkeypatch.setattr(soundness_richer, "MOVES", 120)
    impossible = case("X < 0", "P[X > s] >= (1 + 1e-30)/s for all s if s >= 1")
    assert not soundness_richer.objection(impossible, "vacuous", {}, Random(0), Counter())


def test_a_hypothesis_is_tried_at_the_numbers_of_the_claim():
    sketch = models.Sketch({}, ({"of": ["X"], "rows": [["1/2", "5/8"], ["5", "3/8"]]},))
    assert models.shows(case("P[X > 4] <= 1/4", "P[X > s] <= 1/s for all s if s >= 1"), sketch, {})[0] == "outside"


def test_a_hypothesis_is_tried_at_the_values_of_the_claims_parts():
    sketch = models.Sketch({"c": "1", "X": "abs(R)"}, ({"of": ["R"], "density": "centred uniform"},))
    rate = case("E[exp((c/19)*(X/9))] <= exp((c/19)**2/2)", "E[exp(s*(X/9))] <= exp(s**2/3) for all s")
    assert models.shows(rate, sketch, {})[0] == "outside"


def test_a_tie_of_rough_values_is_no_objection_to_a_witness():
    tally, certificate = Counter(), {"point": {"f(s)": "0"}, "link": 0}
    assert not soundness_richer.objection(
        case("Integral(f(s), (s, 0, 1)) < 0"), "refuted", certificate, Random(0), tally
    )
    assert tally == {"points out of the evaluator's reach": 1}


@pytest.mark.parametrize("kind", generate_richer.KINDS)
def test_the_templates_hold_wherever_they_are_sampled(kind):
    tally = Counter()
    for template in generate_richer.templates(kind):
        assert generate_richer.is_readable(template), template
        if "~" not in template.claim and not template.constants:
            walk = models.Walk(template, Random(0), {})
            assert models.sample(walk, None, 5, {"refuted", "undefined"}, tally) is None, template
    assert tally["models sampled"] > 150 and (kind == "richer" or tally["models sampled: with a heavy tail"] > 20)


@pytest.mark.parametrize(
    ("source", "density", "expected"),
    [
        ("Var[X]", "uniform", 1 / 12),
        ("E[X**4]", "normal", 3),
        ("E[X**2]", "exponential", 2),
        ("E[X]", "Pareto 3/2", 3),
        ("P[X > 1]", "Cauchy", 1 / 4),
        ("E[E[X**2 | indicator(X > 1/2)]*indicator(X > 1/2)]", "uniform", 7 / 24),
        ("Integral(log(s), (s, 1, 0))", "uniform", 1),
        ("Integral(1/(1 + s**2), (s, -oo, oo))", "uniform", math.pi),
        ("Sum(1/k**2, (k, 1, oo))", "uniform", math.pi**2 / 6),
        ("Sum((-1)**k/k, (k, 1, oo))", "uniform", -math.log(2)),
    ],
)
def test_rough_totals_have_their_textbook_values(source, density, expected):
    assert value(source, {"of": ["X"], "density": density}) == pytest.approx(expected, abs=3e-3)


@pytest.mark.parametrize(
    ("source", "density", "error"),
    [
        ("E[X]", "Cauchy", Infinite),
        ("E[X]", "Pareto 1", Infinite),
        ("Var[X]", "Pareto 3/2", Infinite),
        ("E[1/X]", "uniform", Infinite),
        ("Integral(1/s, (s, 1, oo))", "uniform", Undefined),
        ("Sum(1/k, (k, 1, oo))", "uniform", Undefined),
    ],
)
def test_divergence_is_seen(source, density, error):
    with pytest.raises(error):
        value(source, {"of": ["X"], "density": density})


def test_the_benchmark_counts_a_verdict_against_its_label_as_wrong():
    mislabelled = Case("", "a[1]**2 >= a[1]", truth=True)
    assert richer.scored(mislabelled, 60)[0] == "wrong"
    assert richer.scored(Case("", mislabelled.claim, truth=False), 60)[0] == "decided"


def test_a_for_all_is_tried_where_the_claim_takes_its_functions():
    """Here g is no gradient of f, which shows only at a short step against g."""
    smooth = "f(v) <= f(u) + dot(g(u), v - u) + 5/2*norm(v - u)**2 for all u, v"
    claim = "f(x - g(x)/5) <= f(x) - norm(g(x))**2/10"
    case = Case("", claim, (smooth,), vectors=("x", "u", "v", "g"), functions=("f", "g"))
    point = {"f(v)": "0", "x": "(5, 1/4, 1/2)", "g(s)": "(1/2, 1/2, 3)"}
    assert models.shows(case, models.Sketch(point, ()), {})[0] == "outside"
