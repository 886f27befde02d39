"""Certificates that must earn their verdict, most of them a hair's breadth from a row of test_rejection."""

import json
from pathlib import Path

import pytest

from rvc_verify.kernel import Malformed, Rejected, replay
from rvc_verify.kernel.certificate import VERSION
from rvc_verify.kernel.shape import KINDS, RULES
from tests.kernel.writing import (
    arith,
    cited,
    contradiction,
    define,
    enclose,
    lemma,
    mean_value,
    proof,
    rewrite,
    split_sum,
    suppose,
    termwise,
    use,
    witness,
)


def bisections(depth):
    return [0, *bisections(depth - 1) * 2] if depth else [-1]


ONES = "Sum(1, (i, 1, n))"
HARMONIC = "Sum(1/i, (i, 1, n))"
BACKWARDS = "Sum(1/(n + 1 - i), (i, 1, n))"
PROVED = {
    "0**0": proof("0**0 == 1"),
    "an empty sum of undefined terms": proof("Sum(1/0, (i, 1, 0)) == 0"),
    "a sum that would run backwards": proof("Sum(i, (i, 5, 2)) == 0"),
    "a root of 0": proof("0*x**(1/3) == 0", "x >= 0"),
    "binomials outside 0..n": proof("binomial(3, 4) == 0 == binomial(3, -1)"),
    "a whole power of a negative base": proof("(-2)**-3 == -1/8"),
    "a huge odd power": proof("(-1)**(10**9 + 1) < 0"),
    "a gap below any float": proof("exp(1e-400) > 1 + 1e-400"),
    "cancelling what is not 0": proof("x/x == 1", "x != 0"),
    "the laws of logs": proof("log(x*y) == log(-x) + log(-y)", "x < 0; y < 0", at={"x": "-1", "y": "-1"}),
    "the domain of an assumption": proof("x > 0", "log(x) < 1"),
    "a whole exponent": proof("0*x**n == 0", "n >= 0", integers="n"),
    "a whole exponent of either sign": proof("0*x**n == 0", "x != 0", integers="n"),
    "a base that may be 0": proof("0*x**y == 0", "x >= 0; y >= 0"),
    "whole terms": proof("0*binomial(0, floor(x) + 2**n*factorial(n)) == 0", "n + 1 > 0; n >= 0", integers="n"),
    "a sum of squares": proof("x**2 + y**2 + 1 > 0", "", arith("x**2", "y**2", "1")),
    "a supposition": proof("x <= 1", "x < 0", suppose("x - 1", ">", arith("x - 1", "-x")), at={"x": "-1"}),
    "an axiom": proof("n >= 1", "n > 0", use("integer-gap", n="n"), integers="n"),
    "rewriting": proof("exp(x) == 1", "x == 0", rewrite("exp(x)", "x", "0"), at={"x": "0"}),
    "a whole new name": proof(
        "n >= 1",
        "n > 0",
        define("m", "n"),
        arith("m - n", "n"),
        use("integer-gap", n="m"),
        arith("m - 1", "n - m"),
        integers="n",
    ),
    "the mean value theorem": proof(
        "exp(x) > 1", "x > 0", mean_value("t", "exp(t)", "0", "x"), arith("exp(x) - 1 - x*exp(t)", "x; exp(t)")
    ),
    "a root that is 0 at an end": proof("x > 0", "x > 0", mean_value("t", "sqrt(t)", "0", "x")),
    "cells": proof("exp(x) > 2.7*x", "0 <= x <= 2", enclose("exp(x) - 2.7*x", "x 0 2", cuts=bisections(5))),
    "a sum that is not empty": proof(
        f"{HARMONIC} > 0", "n >= 1", termwise("k", [("1", HARMONIC)], arith("k - 1", "1")), integers="n"
    ),
    "a sum that may be empty": proof(f"{ONES} >= 0", "", termwise("k", [("1", ONES)]), integers="n"),
    "the last term of a sum": proof(
        "Sum(1, (i, 1, n)) == Sum(1, (i, 1, n - 1)) + 1",
        "n >= 1",
        termwise("k", [("1", ONES)]),
        split_sum(ONES, "n - 1"),
        integers="n",
    ),
    "an empty part of a sum": proof(
        "n >= 0", f"n >= 0; {ONES} >= 0", split_sum(ONES, "0"), split_sum(ONES, "n"), integers="n"
    ),
    "the last index": proof(
        f"{BACKWARDS} >= 0", "", termwise("k", [("1", BACKWARDS)], arith("n - k", "1")), integers="n"
    ),
    "a proved lemma": proof(
        "y**2 + 1 > 0", "", use("a", x="y"), lemmas=[lemma("a", "x**2 + 1 > 0", "", arith("x**2", "1"))]
    ),
    "a cited lemma that is not used": proof("1 > 0", lemmas=[cited("a", "0 > 1")]),
    "a class": proof("dim(G) >= 1", "", use("class-dim", F="G"), classes="G"),
    "a symbol that is constant at the point": proof("f(x) > 0", "f(x) > 0", symbols={"f": [1, "real"]}, at={"f": "1"}),
    "a whole symbol that the point leaves open": proof(
        "1 > 0", "0*binomial(1, f(x)) == 0", symbols={"f": [1, "integer"]}
    ),
    "a tie at the point": proof("x**2 >= 2", "x**2 >= 2", at={"x": "sqrt(2)"}, point_steps=[use("sqrt-square", a="2")]),
}
OTHERS = {
    "refuted": [
        witness("n**2 >= 2*n", "n >= 1", at={"n": "1"}, integers="n"),
        witness("x**2 > 0", at={"x": "0"}),
        witness("0 < x < 1", at={"x": "1"}, link=1),
        witness("x**2 != 2", "", use("sqrt-square", a="2"), at={"x": "sqrt(2)"}),
        witness("size(F) <= dim(F)", at={"F": "{00, 01, 11}"}, classes="F"),
        witness("Sum(1/x, (i, 1, n)) > 0", at={"x": "0", "n": "0"}),
    ],
    "undefined": [
        witness("x/x == 1", at={"x": "0"}),
        witness("0*log(x) == 0", at={"x": "-1"}),
        witness("x**y > 0", at={"x": "-1", "y": "pi"}),
        witness("x**y > 0", at={"x": "0", "y": "-1"}),
        witness("factorial(x) > 0", at={"x": "-1"}),
        witness("binomial(n, 1) == n", at={"n": "-1"}),
        witness("Sum(1, (i, 1, n)) >= 0", at={"n": "1/2"}),
        witness("Sum(1/i, (i, -n, n)) == 0", at={"n": "300"}),
    ],
    "vacuous": [
        contradiction("x > 0; x < 0"),
        contradiction("0 < n < 1", use("integer-gap", n="n"), integers="n"),
        contradiction("log(x) > 0; x < 0"),
        contradiction("x > 1/0"),
    ],
}
STORED = {
    path.stem: json.loads(path.read_bytes()) for path in sorted(Path(__file__).parent.glob("certificates/*.json"))
}


@pytest.mark.parametrize("name", PROVED)
def test_a_proof_is_accepted(name):
    judgement = replay(PROVED[name])
    assert (judgement.verdict, judgement.rests_on, judgement.witness) == ("proved", [], None)


@pytest.mark.parametrize(("verdict", "certificate"), [(v, c) for v, rows in OTHERS.items() for c in rows])
def test_a_witness_or_a_contradiction_is_accepted(verdict, certificate):
    judgement = replay(certificate)
    assert (judgement.verdict, judgement.witness) == (verdict, certificate.get("point"))


@pytest.mark.parametrize(
    ("step", "rests_on", "uses"),
    [
        (use("a"), ["a"], ["a"]),
        (use("c"), ["a"], ["c"]),
        (suppose("x", "<=", use("b")), ["a"], ["b"]),
        (use("log-tangent"), ["log-tangent"], ["log-tangent"]),
    ],
)
def test_trust_follows_what_was_used(step, rests_on, uses):
    lemmas = [cited("a", "0 > 1"), cited("unused", "0 > 1"), cited("log-tangent", "0 > 1")]
    lemmas += [lemma("b", "0 > 1", "", use("a")), lemma("c", "0 > 1", "", use("b"))]
    judgement = replay(proof("x > 0", "", step, lemmas=lemmas))
    assert (judgement.verdict, judgement.rests_on, judgement.uses) == ("conditional", rests_on, uses)


def test_a_lemma_is_judged_alike_whatever_was_replayed_before():
    named = lemma("a", "1 > 0", "", define("t", "1"), arith("t"), use("b"))
    assert replay(proof("1 > 0", "", use("a"), lemmas=[lemma("b", "2 > 0"), named])).verdict == "proved"
    assert replay(proof("1 > 0", "", use("a"), lemmas=[cited("b", "2 > 0"), named])).rests_on == ["b"]
    with pytest.raises(Rejected, match="exactly x"):
        replay(proof("1 > 0", "", use("a"), lemmas=[lemma("b", "x**2 >= 0"), named]))
    with pytest.raises(Malformed, match="cannot be the name"):
        replay(proof("t == t", "", use("a"), lemmas=[lemma("b", "2 > 0"), named], symbols={"t": [0, "real"]}))


def test_a_lemma_with_null_steps_is_cited():
    assert replay(proof("0 > 1", "", use("a"), lemmas=[cited("a", "0 > 1") | {"steps": None}])).rests_on == ["a"]


@pytest.mark.parametrize("name", STORED)
def test_a_stored_certificate_still_replays(name):
    """The files are never written again: every later release must give each the verdict that its name starts with."""
    assert replay(STORED[name]).verdict == name.partition("-")[0]


def test_the_stored_certificates_use_every_rule_and_kind():
    text = json.dumps(list(STORED.values()))
    wanted = [f'"rule": "{rule}"' for rule in RULES] + [f'"kind": "{kind}"' for kind in KINDS] + ['"id": "this"']
    wanted += ['"definition": true', '"interpretation"', *(f'"version": {k + 1}' for k in range(VERSION))]
    assert [part for part in wanted if part not in text] == []
