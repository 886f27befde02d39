"""Statements about random variables: what is proved unasked, and what must not be."""

import inspect
import json
import pkgutil
import re
from contextlib import suppress
from importlib import import_module
from math import inf

import pytest

from rvc_verify.decide.certify import proof_parts
from rvc_verify.kernel import Rejected
from rvc_verify.kernel.certificate import SELF, Library
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.language import Statement
from rvc_verify.prover.deepening import new_search
from rvc_verify.prover.lemmas.library import library
from rvc_verify.prover.lemmas.shelf import Shelf
from rvc_verify.prover.richer import probability
from rvc_verify.prover.richer.script import Script, start
from rvc_verify.prover.state import Exhausted, Stuck

SAMPLE = "n >= 1; independent(X[i] for i in 1..n)"
UNIT = f"{SAMPLE}; 0 <= X[i] <= 1 for i in 1..n; E[X[i]] == mu for i in 1..n"
S = "Sum(X[i], (i, 1, n))"
ORTHOGONAL = "E[X[i]*X[j]] == 0 for i in 1..n for j in 1..n if i != j"


def statement(claim, assumptions):
    declared = {"random": [*"XYZRGA"], "integers": ["n", "N", "A"], "vectors": ["G"], "functions": ["f"]}
    return Statement.parse(claim, [part for part in assumptions if part], **declared)


def search_for(claim, work):
    search = new_search(library() | {SELF: claim}, inf)
    search.allowance = work
    return search


def lemmas_of_proof(claim, work=4000):
    """The ids that a proof uses, once the kernel has accepted it; None if the search finds no proof."""
    search, script = search_for(claim, work), Script(claim, [])
    for budget in (1, 2, 3):
        with suppress(Stuck, Rejected, Exhausted):
            steps = script.run(search, budget).steps
            break
    else:
        return None
    parts = json.loads(json.dumps(proof_parts(steps, None, {})))
    kernel = Library({}, infinity=True)
    kernel.add(parts["lemmas"])
    return kernel.check_proof(claim, parts)


def examples():
    for found in pkgutil.walk_packages(probability.__path__, f"{probability.__name__}."):
        for name, function in inspect.getmembers(import_module(found.name), inspect.isfunction):
            if function.__module__ == found.name and "Example: " in (function.__doc__ or ""):
                yield pytest.param(" ".join(function.__doc__.split("Example: ")[1].split()), id=name)


@pytest.mark.parametrize("example", list(examples()))
def test_a_strategy_has_its_example_proved(example):
    claim, _, assumptions = example.partition(" if ")
    outside_brackets = r", (?![^(]*\))"
    assert lemmas_of_proof(statement(claim, re.split(outside_brackets, assumptions))) is not None


@pytest.mark.parametrize(
    ("claim", "assumptions", "lemma"),
    [
        (f"P[abs({S}/n - mu) > t] <= 2*exp(-2*n*t**2)", f"{UNIT}; t > 0", "hoeffding-bound"),
        (f"P[{S} >= 2*n*mu] <= exp(-n*mu/3)", f"{UNIT}; mu > 0", "chernoff-upper"),
        (f"Var[{S}] <= n*v", f"{SAMPLE}; Var[X[i]] <= v for i in 1..n", "variance-of-sum"),
        ("P[X >= t] <= v/(v + t**2)", "E[X] == 0; Var[X] <= v; t > 0", "cantelli"),
        ("E[X | Y] == E[X]", "independent(X, Y)", "conditioning-on-independent"),
        ("X == E[X]", "Var[X] == 0", "expectation-null"),
        ("E[norm(G - E[G])] <= sqrt(E[norm(G)**2])", "", "jensen-root"),
        (
            "E[Max(Sum(coin(i)*a[j, i], (i, 1, n)), (j, 1, N))] <= sqrt(2*n*log(N))",
            "n >= 1; N >= 1; abs(a[j, i]) <= 1 for j in 1..N for i in 1..n",
            "massart-bound",
        ),
        ("E[X**2] <= 1", "E[exp(s*X)] <= exp(s**2/2) for all s", "subgaussian-second-moment"),
        ("E[X]**p <= E[X**p]", "X >= 0; p >= 1", "mean-below-power"),
        ("Var[f(X)] <= Var[X]", "abs(f(x) - f(y)) <= abs(x - y) for all x, y", "variance-below-any-centre"),
        ("E[f(X)] == E[f(Y)]", "P[X <= t] == P[Y <= t] for all t", "expectation-law"),
        ("E[1/p[A]] == n", "1 <= A <= n; p[i] > 0 for i in 1..n; P[A == i] == p[i] for i in 1..n", "mean-by-values"),
        (f"E[{S}**2] == Sum(E[X[i]**2], (i, 1, n))", f"n >= 1; {ORTHOGONAL}", "second-moment-of-sum"),
        ("P[Max(X[i], (i, 1, n)) > t] == 1 - Prod(P[X[i] <= t], (i, 1, n))", SAMPLE, "maximum-distribution"),
        ("E[Max(X[i], (i, 1, n))] <= n**(1/4)", "n >= 1; E[X[i]**4] <= 1 for i in 1..n", "maximum-from-moments"),
        ("P[X >= t] <= exp(t - 1)/t**t", "t > 1; E[exp(s*X)] <= exp(exp(s) - 1) for all s", "exponential-markov"),
    ],
)
def test_the_library_is_applied_unasked(claim, assumptions, lemma):
    assert lemma in lemmas_of_proof(statement(claim, assumptions.split("; ")))


@pytest.mark.parametrize(
    ("claim", "assumptions"),
    [
        ("2*P[Y*X > t] == P[X > t] + P[X < -t]", "Y**2 == 1; E[Y] == 0; independent(X, Y)"),
        ("E[X*Y] == E[Y]*E[Z]", "E[X | Y, Z] == Z; independent(Y, Z)"),
        ("Sum(E[Y[t]], (t, 1, n)) <= E[X[1]] - E[X[n + 1]]", "n >= 1; E[Y[t]] <= E[X[t]] - E[X[t + 1]] for t in 1..n"),
    ],
)
def test_a_sign_a_condition_and_a_telescoping_sum_of_means_are_seen_through(claim, assumptions):
    assert lemmas_of_proof(statement(claim, assumptions.split("; "))) is not None


def test_a_martingale_keeps_its_mean():
    martingale = ["n >= 0", "E[X[t + 1] | X[t]] == X[t] for t in 0..n - 1"]
    assert lemmas_of_proof(statement("E[X[n]] == E[X[0]]", martingale)) is not None


@pytest.mark.parametrize(
    ("claim", "assumptions"),
    [
        ("P[X >= t] <= E[X]/t", "t > 0"),  # X may be negative
        ("E[X*Y] == E[X]*E[Y]", "independent(X, Z); independent(Y, Z)"),
        ("E[X*Y | Y] == X*Y", ""),
        ("E[X**2] <= E[X]**2", "0 <= X <= 1"),
        ("E[X]**p <= E[X**p]", "X >= 0; p > 0"),
        ("E[X*Y] == E[X]*E[Y]", "P[X <= t] == P[Y <= t] for all t"),
        (f"P[{S} >= n*mu + t] <= exp(-3*t**2/n)", f"{UNIT}; t > 0"),
    ],
)
def test_a_false_statement_gets_no_proof(claim, assumptions):
    assert lemmas_of_proof(statement(claim, assumptions.split("; ")), work=250) is None


@pytest.mark.parametrize(
    ("written", "expectation", "is_finite"),
    [
        ("E[X**2] + E[Y**2] >= 0", "E[X*Y - 3*X]", True),
        ("E[X] + E[Y] >= 0", "E[X*Y]", False),
        ("E[X] + E[Y] >= 0; independent(X, Y)", "E[X*Y]", True),
        ("E[(X - c)**2] >= 0", "E[X]", True),
        ("E[X] >= 0", "E[X**2]", False),
        ("E[X + Y] >= 0", "E[X]", False),
        ("E[c*X] >= 0", "E[X]", False),  # c may be 0
        ("E[X] >= 0; abs(Y) <= c", "E[X*exp(c*Y)]", True),
        ("E[exp(X)] >= 0", "E[X]", False),  # the lower tail may be heavy
        ("E[exp(X)] + E[exp(-X)] >= 0", "E[X**2]", True),
        ("0 < X <= 1", "E[1/X]", False),
        ("E[X] >= 0; 0 <= Y <= X", "E[Y]", True),
        ("E[X] >= 0", "E[E[X | Y]]", True),
        ("n >= 1; E[X[i]] >= 0 for i in 1..n", "E[Max(X[i], (i, 1, n))]", True),
        ("n >= 1; E[exp(X[i])] >= 0 for i in 1..n", f"E[exp({S})]", False),
        (f"{SAMPLE}; E[exp(X[i])] >= 0 for i in 1..n", f"E[exp({S})]", True),
    ],
)
def test_an_expectation_that_is_not_written_must_be_shown_finite(written, expectation, is_finite):
    claim = statement("Y + c + n >= Y + c + n", written.split("; "))
    proof = start(claim, search_for(claim, 2000), 1, Shelf())
    value = evaluate(claim.declarations.term(expectation), {})
    assert proof.attempt(lambda inner: inner.admit(value)) == is_finite
