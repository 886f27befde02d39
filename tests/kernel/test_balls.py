"""The contract of the enclosures, against mpmath."""

from fractions import Fraction

import mpmath
import pytest
from flint import arb, ctx, fmpq
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from benchmarks import oracle
from rvc_verify.kernel import balls
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.values import variable
from rvc_verify.language import parse_term
from tests.kernel.formulas import SMOOTH, formulas, points, precisely, reals, truth, value, values

X = variable("x").atom
ANALYTIC = (*SMOOTH, "({})**({})")
ORIGIN = dict.fromkeys("xyn", Fraction(0))


def exact(q):
    return fmpq(q.numerator, q.denominator)


def contains(ball, number):
    middle, radius = (mpmath.ldexp(*map(int, part.man_exp())) for part in (ball.mid(), ball.rad()))
    return abs(middle - number) <= radius + 1e-100 * (1 + abs(number))


@settings(max_examples=150)
@given(formulas(), points)
@example("exp(2**-40) + log(1/4 + 2**-100) + factorial(-7/8)", ORIGIN)
@example("(-pi)**601/pi**601 + abs(sqrt(2)**2 - 2)", ORIGIN)
def test_a_ball_holds_the_true_value(source, point):
    assume((expected := truth(source, point)) is not None)
    closed = evaluate(parse_term(source), values(point))
    with precisely():
        for _, (_, ball) in zip(range(2), balls.enclosures(closed), strict=False):
            assert contains(ball, oracle.real(expected))
        assert balls.sign(closed) in (oracle.sign(expected), None)
        assert balls.floor(closed) in (oracle.floor(expected), None)


@given(formulas(ANALYTIC, "x", size=3), reals)
@example("exp(x)", Fraction(0))
def test_a_taylor_model_longer_than_arbs_default_holds_the_true_value(source, x):
    assume(truth(source, {"x": x}) is not None)
    step = Fraction(1, 2**20)
    assume((expected := truth(source, {"x": x + step})) is not None)
    with ctx.workprec(500):
        try:
            at_x = balls.taylor(value(source), {X: arb(exact(x))}, {X: arb(exact(step))}, 13)
            between = arb(exact(x)).union(arb(exact(x + step)))
            total = sum(at_x) + balls.taylor(value(source), {X: between}, {X: arb(exact(step))}, 14)[13]
        except balls.NoEnclosure:
            assume(False)
    with precisely():
        assert contains(total, oracle.real(expected))
    assert ctx.cap == 10


@settings(max_examples=150)
@given(
    formulas(ANALYTIC, "xy", size=4),
    points,
    st.sampled_from([Fraction(1, 100), Fraction(1, 4), Fraction(2)]),
    st.lists(st.sampled_from([0, 1, 1, 0, Fraction(1, 2), Fraction(1, 3)]), min_size=2, max_size=2),
    st.sampled_from("+-"),
)
def test_no_cell_is_positive_that_holds_a_point_of_value_zero(source, point, width, shares, sign):
    assume((reached := truth(source, point)) is not None)
    with precisely():
        level = Fraction(int(mpmath.ceil(oracle.real(reached) * int(f"{sign}1") * 2**80)), 2**80)
    shifted = value(f"{sign}{source} - ({level})")
    cell = [
        (variable(name).atom, exact(point[name] - share * width), exact(point[name] + (1 - share) * width))
        for name, share in zip(sorted(shifted.names), shares, strict=False)
    ]
    assume(cell)
    assert not balls.positive_on(shifted, cell)


@pytest.mark.parametrize("source", ["log(x)", "sqrt(x)", "x**pi", "factorial(x - 2)", "binomial(x + 9, x*99 - 9)"])
def test_no_function_is_enclosed_on_a_ball_that_may_leave_its_domain(source):
    atom = value(source).atom
    with pytest.raises(balls.NoEnclosure):
        balls.function(atom, [balls.enclose(arg, {X: arb(0, 0.25)}) for arg in atom.args])


@pytest.mark.parametrize("source", ["1/x", "exp(exp(x + 10**9))"])
def test_a_pole_or_an_overflow_is_no_enclosure(source):
    with pytest.raises(balls.NoEnclosure):
        balls.taylor(value(source), {X: arb(0)}, {X: arb(1)}, 3)


def test_a_cell_with_little_slack_is_shown_positive():
    assert balls.positive_on(value("exp(x) - x - 1 + 1e-3"), [(X, fmpq(-1, 50), fmpq(1, 50))])
    assert not balls.positive_on(value("exp(x) - x - 1"), [(X, fmpq(-1, 50), fmpq(1, 50))])


def test_a_series_cut_short_is_no_enclosure(monkeypatch):
    """Arb's limit on the length is shared between threads, so another thread may lower it."""
    enclose = balls.enclose

    def interrupted(*args):
        ctx.cap = 2
        return enclose(*args)

    monkeypatch.setattr(balls, "enclose", interrupted)
    assert not balls.positive_on(value("1/2 - x**2"), [(X, fmpq(-1), fmpq(1))])


def test_a_binomial_too_long_to_write_out_is_enclosed():
    huge = value("binomial(10**6, 10**5)")
    with precisely():
        assert huge.rational is None and contains(next(balls.enclosures(huge))[1], mpmath.binomial(10**6, 10**5))
