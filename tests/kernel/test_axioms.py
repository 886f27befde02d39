"""Every axiom is defined and true wherever its assumptions hold, and the quantities of a class are what they claim."""

import tomllib
from fractions import Fraction
from itertools import combinations, product
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import oracle
from rvc_verify.kernel import PROOFS, classes
from rvc_verify.kernel.certificate import axioms
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.spelling import fraction
from rvc_verify.language import parse_term
from tests.kernel.formulas import precisely, reals, values

AXIOMS = tomllib.loads((PROOFS / "axioms.toml").read_text(encoding="utf-8"))["claim"]
GRID = [Fraction(k) for k in range(-3, 6)]
BETWEEN = [Fraction(k, 3) for k in (-4, -2, -1, 1, 2, 7)] + [Fraction(1, 10**9), Fraction(10**6)]
families = st.integers(1, 6).flatmap(lambda n: st.sets(st.tuples(*[st.sampled_from([-1, 1])] * n), min_size=1))


def correlations(F):
    """R_n for each vector of signs, from its definition."""
    n = dim(F)
    return [max(Fraction(sum(map(int.__mul__, signs, f)), n) for f in F) for signs in product([-1, 1], repeat=n)]


def dim(F):
    return len(min(F))


def mean(numbers):
    return Fraction(sum(numbers), len(numbers))


def vcdim(F):
    subsets = (places for size in range(dim(F) + 1) for places in combinations(range(dim(F)), size))
    return max(len(s) for s in subsets if len({tuple(f[i] for i in s) for f in F}) == 2 ** len(s))


def cover(F, r):
    distances = [min(sum(map(int.__ne__, s, f)) for f in F) for s in product([-1, 1], repeat=dim(F))]
    return mean([distance <= r * dim(F) for distance in distances])


BRUTE_FORCE = {
    "dim": lambda F: Fraction(dim(F)),
    "size": lambda F: Fraction(len(F)),
    "vcdim": lambda F: Fraction(vcdim(F)),
    "rademacher": lambda F: mean(correlations(F)),
    "cover": cover,
    "tail": lambda F, t: mean([t < R for R in correlations(F)]),
}


def check(name, point):
    """Whether the point meets the axiom's assumptions. An undefined conclusion raises."""
    with precisely(), patch.dict(oracle.OPERATIONS, BRUTE_FORCE):
        try:
            if not all(oracle.holds(source, point) for source in AXIOMS[name].get("assume", [])):
                return False
        except oracle.Undefined:
            return False
        assert oracle.holds(AXIOMS[name]["show"], point), point
    return True


@pytest.mark.parametrize("name", AXIOMS)
def test_an_axiom_holds_at_every_small_point(name):
    axiom = axioms()[name]
    cube = list(product([-1, 1], repeat=2))
    every_class = [set(F) for size in range(1, 5) for F in combinations(cube, size)]
    ranges = [every_class if x in axiom.classes else GRID + BETWEEN * (x not in axiom.integers) for x in axiom.names]
    assert sum(check(name, dict(zip(axiom.names, point, strict=True))) for point in product(*ranges)) >= 5


@pytest.mark.parametrize("name", AXIOMS)
@given(data=st.data())
def test_an_axiom_holds_at_random_points(name, data):
    axiom = axioms()[name]
    whole, real = st.integers(-40, 80).map(Fraction), st.fractions(-2, 200, max_denominator=10**6) | reals
    ranges = {x: families if x in axiom.classes else whole if x in axiom.integers else real for x in axiom.names}
    check(name, data.draw(st.fixed_dictionaries(ranges)))


@given(families, st.fractions(-2, 2, max_denominator=12))
def test_the_reference_definitions_agree_with_brute_force(F, r):
    written = "{" + ", ".join("".join("01"[bit > 0] for bit in f) for f in F) + "}"
    point = values({"r": r}) | {"F": classes.literal(written)}
    for name, definition in BRUTE_FORCE.items():
        source, expected = (
            (f"{name}(F, r)", definition(F, r)) if name in ("cover", "tail") else (f"{name}(F)", definition(F))
        )
        assert fraction(evaluate(parse_term(source), point).rational) == expected, name
