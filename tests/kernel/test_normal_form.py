"""Wherever a term is defined, its value is defined and is the true one; and the kernel knows where that is."""

import mpmath
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from benchmarks import oracle
from rvc_verify.kernel import Rejected, balls, classes, replay
from rvc_verify.kernel.context import Context
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.spelling import spelt
from rvc_verify.kernel.substitution import derivative, replace
from rvc_verify.kernel.values import ONE, factored, variable
from rvc_verify.language import parse_term
from tests.kernel.formulas import ARITHMETIC, SMOOTH, agree, formulas, points, precisely, truth, value, values
from tests.kernel.writing import witness

many = settings(max_examples=150)


@many
@given(formulas(), points)
def test_a_value_is_defined_and_true_wherever_its_term_is(source, point):
    assume((expected := truth(source, point)) is not None)
    assert agree(expected, truth(evaluate(parse_term(source), values(point)), {}))
    try:
        general = value(source)
    except Rejected:  # 1/0 in a sum that is empty at this point
        assert "Sum" in source
    else:
        assert agree(expected, truth(general, point))


@many
@given(formulas(), formulas(size=2), st.sampled_from("xyn"), points)
def test_replacing_a_variable_is_substitution(source, new, name, point):
    assume((number := truth(new, point)) is not None)
    assume((expected := truth(source, point | {name: number})) is not None)
    try:
        replaced = replace(value(source), variable(name).atom, value(new))
    except Rejected:
        assert "Sum" in source + new
    else:
        assert agree(expected, truth(replaced, point))


@many
@given(formulas(SMOOTH, "xxy"), points)
def test_the_derivative_is_the_limit_of_the_difference_quotient(source, point):
    step = oracle.Fraction(1, 2**130)
    below, middle, above = (truth(source, point | {"x": point["x"] + k * step}) for k in (-1, 0, 1))
    assume(None not in (below, middle, above))
    roots = [atom.args[0] for atom in value(source).all_atoms() if atom.op == "sqrt" and "x" in atom.names]
    assume(all(truth(root, point) > 0 for root in roots))
    slope = truth(derivative(value(source), "x"), point)
    with precisely():
        quotient = (oracle.real(above) - oracle.real(below)) * 2**129
        assert mpmath.almosteq(quotient, oracle.real(slope), 1e-40, 1e-40 * (1 + abs(oracle.real(middle))))


@many
@given(formulas())
def test_a_value_is_read_back_from_its_spelling(source):
    try:
        first = value(source)
    except Rejected:
        assume(False)
    assert value(spelt(first)) == first


@given(formulas(ARITHMETIC), formulas(ARITHMETIC), formulas(ARITHMETIC), points)
@example("(x + 2**70)", "(x - 10**40)/(y + 2**64)", "(x + 2**32)", dict.fromkeys("xyn", oracle.Fraction(1)))
def test_equal_quotients_have_one_form_and_are_the_product_of_their_factors(a, b, c, point):
    assume(truth(f"{a}*{b}/({c})", point) is not None)
    whole = value(f"{a}*({b} + {c})/({c})")
    assert whole == value(f"{a} + {b}/({c})*{a}")
    scale, factors = factored(whole)
    product = ONE * scale
    for factor, k in factors:
        product *= factor**k
    assert product == whole


@many
@given(formulas(), st.sampled_from(["<", "<=", "==", "!=", ">=", ">"]), formulas(size=2), points)
def test_a_witness_gets_the_true_verdict_or_none(left, relation, right, point):
    claim = f"{left} {relation} {right} + 0*x*y*n"
    defined = None not in (truth(left, point), truth(right, point))
    with precisely():
        expected = "undefined" if not defined else None if oracle.holds(claim, point) else "refuted"
    try:
        assert replay(witness(claim, at={name: str(number) for name, number in point.items()})).verdict == expected
    except Rejected:  # a tie may need steps, but rational arithmetic never does
        assert (
            expected is None
            or any(character.isalpha() for character in claim.translate(dict.fromkeys(b"xyn")))
            or "**(" in claim
        )


def test_a_long_sum_of_irrational_numbers_is_one_atom_with_the_true_value():
    source = "Sum((-1)**i*log(i)/sqrt(i), (i, 1, 70))"
    total = value(source)
    assert total.atom.op == "Sum"
    with mpmath.workdps(50):
        near = mpmath.nstr(mpmath.fsum((-1) ** i * mpmath.log(i) / mpmath.sqrt(i) for i in range(1, 71)), 40)
    assert [balls.sign(total - value(f"{near} + {shift}")) for shift in ("-1e-35", "1e-35")] == [1, -1]


@pytest.mark.parametrize("source", ["Sum(sqrt(i), (i, 1, 80))", "Sum(pi/(1 + sqrt(i)), (i, 1, 30))"])
def test_such_an_atom_is_spelt_so_that_it_reads_back(source):
    assert value(source).atom.op == "Sum"
    assert value(spelt(value(source))) == value(source)
    assert replace(value(source.replace("(i, 1,", "(i, n,")), variable("n").atom, ONE) == value(source)


def test_other_sums_are_written_out_so_that_their_terms_cancel():
    for summand, last in (("x*sqrt(i)", 70), ("sqrt(i)", 20)):
        rest = value(f"Sum({summand}, (i, 1, {last})) - Sum({summand}, (i, 2, {last}))")
        assert rest == value(summand.replace("sqrt(i)", "1"))
    assert value("Sum(log(i + 1) - log(i), (i, 1, 400))") == value("log(401)")


@pytest.mark.parametrize("summand", ["sqrt(i - 2)", "sqrt(79 - i)", "sqrt(i) + 0*log(79 - i)"])
def test_a_long_sum_is_defined_only_if_each_of_its_terms_is(summand):
    Context().value_of(parse_term(f"Sum({summand}, (i, 2, 78))"), {})
    with pytest.raises(Rejected):
        Context().value_of(parse_term(f"Sum({summand}, (i, 1, 80))"), {})


def test_a_long_sum_over_a_quantity_of_a_class_is_enclosed():
    # Around one point of the 1-cube, a ball holds half of the cube until its radius is 1.
    total = evaluate(parse_term("Sum(sqrt(i)*cover(F, i/80), (i, 1, 80))"), {"F": classes.literal("{0}")})
    near = mpmath.nstr(mpmath.fsum(map(mpmath.sqrt, range(1, 80))) / 2 + mpmath.sqrt(80), 15)
    assert [balls.sign(total - value(f"{near} + {shift}")) for shift in ("-1e-9", "1e-9")] == [1, -1]


@pytest.mark.parametrize("source", ["Sum(sqrt(i), (i, 1, n))", "Sum(sqrt(i), (i, 1, 30000))"])
def test_a_sum_whose_terms_are_not_listed_has_no_enclosure(source):
    assert balls.sign(value(source)) is None
    with pytest.raises(balls.NoEnclosure):  # a ball around 0 has no sign either
        balls.enclose(value(source), {})
