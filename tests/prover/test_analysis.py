"""Integrals and infinite series: what is proved, refuted and found to diverge. The kernel judges each result."""

import inspect
import pkgutil
import re
from importlib import import_module
from math import inf

import mpmath
import pytest

from rvc_verify import Verdict
from rvc_verify.decide.schedule import Attempt
from rvc_verify.kernel import replay
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.spelling import term_of
from rvc_verify.kernel.substitution import derivative, replace
from rvc_verify.kernel.values import variable
from rvc_verify.language import Statement, parse_term
from rvc_verify.language.hints import parse_hint
from rvc_verify.numeric.crosscheck import precise
from rvc_verify.numeric.quadrature import estimate_of
from rvc_verify.prover.richer import analysis
from rvc_verify.prover.richer.analysis.primitives import antiderivative, antidifference

WORK = 6000
X = variable("x").atom


def attempt(written):
    """From "claim if one, another, for whole n k". A comma within brackets or after `for all` parts nothing."""
    written, _, integers = written.partition(", for whole ")
    claim, _, assumptions = written.partition(" if ")
    parts, depth = [""], 0
    for piece in re.split(r"(, )", assumptions):
        if piece == ", " and not depth and "for all" not in parts[-1]:
            parts.append("")
        else:
            parts[-1] += piece
            depth += piece.count("(") - piece.count(")")
    functions = ["f"] * ("f(" in written)
    return Attempt(Statement.parse(claim, list(filter(None, parts)), integers.split(), functions=functions), inf)


def examples():
    for found in pkgutil.iter_modules(analysis.__path__, f"{analysis.__name__}."):
        for name, function in inspect.getmembers(import_module(found.name), inspect.isfunction):
            example = (inspect.getdoc(function) or "").partition("Example: ")[2]
            if function.__module__ == found.name and example and " gives " not in example:
                yield pytest.param(example, id=name)


TRUE = [
    "Integral(log(1/x), (x, 0, 1)) == 1",  # a limit at a finite end
    "Integral(1/x, (x, b, a)) == log(a/b) if 0 < a <= b",  # reversed limits, which may be equal
    "Integral(exp(s*x - x**2/2), (x, -oo, oo)) == sqrt(2*pi)*exp(s**2/2)",
    "Integral(min(1, c*exp(-t)), (t, 0, oo)) == 1 + log(c) if c >= 1",
    "Integral(sqrt(d*log(1 + 2/x)), (x, 0, 1)) <= 3*sqrt(d)/2 if d >= 1",
    "Integral(exp(-t**2/(v + t)), (t, 0, oo)) <= 2*sqrt(v) + 2 if v > 0",
    "Integral(Integral(x*y, (y, 0, x)), (x, 0, 1)) == 1/8",
    "Sum(g**t, (t, 0, oo)) == 1/(1 - g) if 0 <= g < 1",  # the base may be 0
    "Sum(1/t**2, (t, 1, oo)) <= 1.65",
    "Sum(t**(-a), (t, 1, oo)) <= a/(a - 1) if a > 1",
    "Sum(f(k), (k, 1, n)) <= Integral(f(x), (x, 0, n)) if n >= 1, f(v) <= f(u) for all u, v if u <= v, for whole n",
    "Integral(f(t), (t, 0, oo)) <= 2 if 0 <= f(u) <= 2*exp(-u) for all u",
]


@pytest.mark.parametrize("written", [*examples(), *TRUE])
def test_a_true_statement_is_proved(written):
    result = attempt(written).prove(WORK, inf)
    assert result is not None
    assert replay(result.certificate).verdict == Verdict.PROVED


@pytest.mark.parametrize(
    ("written", "verdict"),
    [
        ("Sum(3**(-i), (i, 1, oo)) < 1/2", Verdict.REFUTED),  # a tie, which needs the exact value
        ("Sum(exp(-c*t), (t, 0, oo)) <= 1/c if c > 0", Verdict.REFUTED),
        ("Integral(exp(-x**2/2), (x, a, oo)) <= exp(-a**2/2) if a >= 0", Verdict.REFUTED),
        ("Integral(exp(-x**2), (x, 0, s)) >= y if s > 0, y == s/2", Verdict.REFUTED),
        ("Sum(1/(2*k + 1), (k, 0, oo)) >= 1", Verdict.UNDEFINED),
        ("Sum(1/(k - 3)**2, (k, 1, oo)) >= 1", Verdict.UNDEFINED),
        ("Sum(1/k**2, (k, a, oo)) >= 0 if a >= 1", Verdict.UNDEFINED),  # a need not be whole
        ("Integral(1/(x**2 - 2), (x, 0, 2)) <= 5", Verdict.UNDEFINED),  # the pole is irrational
        ("Integral(1/s**2, (s, 0, oo)) == 1", Verdict.UNDEFINED),  # at the finite end of a half-line
        ("Integral(log(x)/x, (x, 0, 1)) <= 0", Verdict.UNDEFINED),
        ("Integral(exp(-c*t), (t, 0, oo)) == 1/c if c != 0", Verdict.UNDEFINED),
    ],
)
def test_a_false_statement_has_a_witness(written, verdict):
    search = attempt(written)
    result = search.refute(0) or search.refute(1)
    assert result is not None
    assert replay(result.certificate).verdict == verdict


@pytest.mark.parametrize(
    "written",
    [
        "Integral(1/x**2, (x, -1, 1)) == -2",  # the rise of an antiderivative, across its pole
        "Integral(exp(c*t), (t, 0, oo)) == -1/c if c > 0",
        "Integral(f(x), (x, 0, 1)) >= 0 if f(u) >= 0 for all u",  # it may be infinite
    ],
)
def test_what_may_diverge_is_not_proved(written):
    assert attempt(written).prove(200, inf) is None


@pytest.mark.parametrize(
    ("total", "shown"),
    [("Integral(1/(1 + x**2), (x, 0, 1))", "0.785398163397448"), ("Sum(1/k**2, (k, 1, oo))", "about 1.644934")],
)
def test_a_side_is_shown_to_the_digits_that_are_known(total, shown):
    assert attempt(f"{total} <= 1/2").refute(0).sides["left"] == shown


def test_hints_may_supply_a_majorant():
    series, majorant = "Sum(1/(t*log(t + 1)**2), (t, 1, oo))", "Sum(2/((t + 1)*log(t + 1)**2), (t, 1, oo))"
    search = attempt(f"{series} <= 8")
    search.hints = [parse_hint(f"have {majorant} <= 8"), parse_hint(f"have {series} <= {majorant}")]
    assert replay(search.prove(WORK, inf).certificate).verdict == Verdict.PROVED


def at_a_point(value):
    return precise(term_of(value), {"x": mpmath.mpf(5) / 2, "c": mpmath.mpf(3) / 4})


@pytest.mark.parametrize(
    "body",
    ["x**3*exp(-c*x**2)", "log(x + c)**2", "x*sqrt(1 + x**2)", "1/(x*log(x)**2)", "1/(1 + exp(x))", "exp(-sqrt(x))"],
)
def test_an_antiderivative_has_the_body_as_its_slope(body):
    value = evaluate(parse_term(body), {})
    assert mpmath.almosteq(at_a_point(derivative(antiderivative(value, X)[0], "x")), at_a_point(value), 1e-12)


@pytest.mark.parametrize("body", ["x**2*exp(-c*x)", "1/(x*(x + 2))", "1/(4*x**2 - 1)", "1/sqrt(x) - 1/sqrt(x + 1)"])
def test_an_antidifference_has_the_body_as_its_step(body):
    value = evaluate(parse_term(body), {})
    found = antidifference(value, X, lambda ratio: ratio)
    assert mpmath.almosteq(at_a_point(replace(found, X, X.value + 1) - found), at_a_point(value), 1e-12)


@pytest.mark.parametrize(
    ("term", "value"),
    [
        ("Sum(1/k**2, (k, 1, oo))", mpmath.pi**2 / 6),
        ("Sum(3**k/factorial(k), (k, 0, oo))", mpmath.e**3),
        ("Integral(sqrt(log(1/x)), (x, 0, 1))", mpmath.sqrt(mpmath.pi) / 2),
        ("Integral(1/(1 + x**2), (x, -oo, oo))", mpmath.pi),
        ("Integral(x, (x, 2, 0))", -2),
    ],
)
def test_quadrature_is_within_its_error_of_known_values(term, value):
    middle, error = estimate_of(parse_term(term))
    assert abs(middle - value) <= error < 1e-6


@pytest.mark.parametrize("body", ["exp(-4**j)", "exp(4**j*(-1)**j)", "exp(j*4**j - 5**j)", "exp(4**j)"])
def test_terms_of_astronomical_size_do_not_crash_the_search(body):
    trial = Attempt(Statement.parse(f"Sum({body}, (j, 0, oo)) >= 0"), inf, brief=True)
    assert trial.decide(proving=True).verdict != Verdict.REFUTED
    assert trial.faults == []
