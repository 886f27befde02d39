"""Every evaluator covers the table of operators, or declines by name. None takes an unknown operator for anything."""

import math
from fractions import Fraction

import mpmath
import pytest

from rvc_verify.kernel import Rejected, balls
from rvc_verify.kernel.context import Context
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import domain
from rvc_verify.kernel.values import ONE
from rvc_verify.language import OPERATORS, App, Binder, Declarations, Kind, Var, number, parse_term, text
from rvc_verify.language.operators import COORDINATES, INFINITY, Form
from rvc_verify.numeric import crosscheck, evaluator
from rvc_verify.numeric.evaluator import Declined

DECLARED = Declarations(classes=frozenset("F"), vectors=frozenset("v"))
SAMPLES = {Kind.NUMBER: number(2), Kind.VECTOR: Var("v"), Kind.CLASS: Var("F"), Kind.EVENT: parse_term("(2 < 3)")}
NUMERIC = {
    "fast": lambda term: float(evaluator.evaluate(term, {"v": 1, "F": 1})),
    "mpmath": lambda term: float(crosscheck.precise(term, {"v": 1, "F": 1})),
}


def sample(operator):
    if operator.form is Form.BINDER:
        return Binder(operator.name, Var("i"), "i", number(1), number(3))
    return DECLARED.marked(App(operator.name, tuple(SAMPLES[kind] for kind in operator.signatures[0][0])))


def is_about_numbers(operator):
    return operator.scalar and Kind.CLASS not in operator.signatures[0][0]


@pytest.mark.parametrize("name", sorted(set(OPERATORS) - {INFINITY}))
def test_an_operator_is_printed_read_back_and_known_to_the_kernel(name):
    term = sample(OPERATORS[name])
    result = OPERATORS[name].signatures[0][1]
    assert DECLARED.term(f"({text(term)})", result) == term
    assert evaluate(term, {}).vector == (name == COORDINATES)


@pytest.mark.parametrize("kind", NUMERIC)
@pytest.mark.parametrize("name", OPERATORS)
def test_a_numeric_evaluator_agrees_with_the_kernel_or_declines_by_name(name, kind):
    term = sample(OPERATORS[name])
    if is_about_numbers(OPERATORS[name]):
        _, ball = next(balls.enclosures(Context().value_of(term, {})))
        assert NUMERIC[kind](term) == pytest.approx(float(ball))
    else:
        with pytest.raises(Declined) as declined:
            NUMERIC[kind](term)
        assert str(declined.value) in (name, "<")  # an event may be declined before what holds it


@pytest.mark.parametrize("name", ["sinh", "cosh", "tanh"])
@pytest.mark.parametrize("x", [Fraction(-7, 2), Fraction(0), Fraction(1, 1000), Fraction(20)])
def test_the_hyperbolic_functions_are_those_of_the_standard_library(name, x):
    term, expected = App(name, (number(x),)), getattr(math, name)(x)
    with mpmath.workdps(30):
        found = [NUMERIC["fast"](term), NUMERIC["mpmath"](term), float(next(balls.enclosures(evaluate(term, {})))[1])]
    assert found == pytest.approx([expected] * 3, rel=1e-12)


def test_the_kernel_refuses_what_it_does_not_know():
    for attempt in (
        lambda: evaluate(App("erf", (number(1),)), {}),
        lambda: evaluate(App("log", (number(1), number(2))), {}),
        lambda: domain("erf", (ONE,)),
    ):
        with pytest.raises(Rejected, match="does not know"):
            attempt()
    with pytest.raises(Rejected, match="not a number"):
        evaluate(App(INFINITY), {})
