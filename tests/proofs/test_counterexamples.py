"""Each witness against a probabilistic statement of the sources, worked out again from the sources' definitions."""

from fractions import Fraction
from itertools import product
from math import comb, log, prod, sqrt

from rvc_verify.claims.loader import bundled
from rvc_verify.decide.api import decide
from rvc_verify.language import parse_term
from rvc_verify.language.witnesses import parted
from rvc_verify.numeric.evaluator import evaluate, exact


def witness(name):
    """Its values as text, and the law of one example as pairs of a value and its probability."""
    result = decide(bundled().claims[name].statement, attempt_proof=False, advise=False, timeout=300)
    given, tables = parted(result.witness)
    return given, [(int(value), Fraction(share)) for table in tables for value, share in table.rows]


def parameters(given):
    return int(given["n"]), int(given["d"]), Fraction(given["delta"])


def samples(law, n):
    for rows in product(law, repeat=n):
        yield [value for value, _ in rows], prod(share for _, share in rows)


def penalty1(n, d, delta):
    return sqrt((d * (log(n**2 / d) + 1) + log(4 / delta) + 8) / (2 * n))


def test_theorem1_fails_for_a_finite_class_and_only_because_d_is_large():
    given, law = witness("theorem1-printed")
    n, d, delta = parameters(given)
    losses = [{z: int(given.get(f"loss[{j + 1}, {z}]", 0)) for z, _ in law} for j in range(int(given["N"]))]

    def gap(sample):
        return max(sum(p * loss[z] for z, p in law) - Fraction(sum(loss[z] for z in sample), n) for loss in losses)

    assert len(losses) <= 2**d and d > n**2
    assert sum(p for sample, p in samples(law, n) if gap(sample) > penalty1(n, d, delta)) > delta


def test_the_rademacher_penalty_of_two_constants_passes_sqrt2_times_theorem1s_too_often():
    n, d, delta = parameters(witness("sqrt2-probably")[0])
    beyond = [k for k in range(n + 1) if abs(n - 2 * k) / n > sqrt(2) * penalty1(n, d, delta)]
    assert 1 <= d <= n and Fraction(sum(comb(n, k) for k in beyond), 2**n) > delta


def test_a_costly_mistake_breaks_the_bound_on_the_excess_risk_whatever_the_constant():
    given, law = witness("excess-risk-printed")
    n, delta = int(given["n"]), Fraction(given["delta"])

    def mistakes(f, sample, signs):
        return sum(sign for sign, y in zip(signs, sample, strict=True) if y != f)

    risks = [sum(p for y, p in law if y != f) for f in (0, 1)]
    rademacher = sum(
        p * Fraction(max(mistakes(f, sample, signs) for f in (0, 1)), n * 2**n)
        for sample, p in samples(law, n)
        for signs in product((1, -1), repeat=n)
    )
    for c in (Fraction(1, 100), Fraction(1), Fraction(10**6)):
        cost = float(evaluate(parse_term(given["K"]), {"c": exact(c)}))
        bound = 2 * cost * rademacher + c * sqrt(log(1 / delta) / n)
        bad = [f for f in (0, 1) if cost * (risks[f] - min(risks)) > bound]
        # A tie on the sample is taken to go the right way.
        assert sum(p for sample, p in samples(law, n) if any(2 * sample.count(f) > n for f in bad)) > delta
