"""Random formulas and points, and their true values by Fractions and mpmath, read with Python's own parser."""

from contextlib import contextmanager
from fractions import Fraction

import mpmath
from hypothesis import reject
from hypothesis import strategies as st

from benchmarks import oracle
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.spelling import spelt
from rvc_verify.language import parse_term

BITS = 600
ARITHMETIC = ["({} + {})", "({} - {})", "({}*{})", "({}/{})", "(-{})", "({})**2", "({})**-1", "({})**3"]
SMOOTH = [*ARITHMETIC, "sqrt({})", "exp({})", "log({})", "log2({})"]
ROUGH = ["abs({})", "floor({})", "ceil({})", "min({}, {})", "max({}, {}, 1)", "({})**({})", "({})**(2/3)"]
COUNTING = ["factorial({})", "binomial({}, {})", "binomial(n, {})", "binomial(n + 2, n)"]
SUMS = ["Sum({}, (x, 1, n))", "Sum({}, (y, n, n + 1))", "Sum({}, (n, 0, n))", "Sum(Sum({}, (y, 1, x)), (x, 0, n))"]
NUMBERS = ["0", "1", "2", "3", "4", "0.5", "0.75", "12", "pi", "e"]


def formulas(forms=(*SMOOTH, *ROUGH, *COUNTING, *SUMS), names="xyn", size=6):
    def grow(parts):
        return st.sampled_from(forms).flatmap(
            lambda form: st.tuples(*[parts] * form.count("{}")).map(lambda args: form.format(*args))
        )

    return grow(st.recursive(st.sampled_from([*names * 4, *NUMBERS]), grow, max_leaves=size))


wholes = st.integers(-2, 5).map(Fraction)
reals = wholes | st.fractions(-3, 5, max_denominator=12)
points = st.fixed_dictionaries({"x": reals, "y": reals, "n": wholes})


@contextmanager
def precisely():
    with mpmath.workprec(BITS):
        try:
            yield
        except oracle.OutOfReach:
            reject()


def truth(source, point):
    """The true value of a text or of a kernel's value; None where it is undefined."""
    source = source if isinstance(source, str) else spelt(source).replace("'", "_")
    with precisely():
        try:
            result = oracle.value(oracle.tree(source), point)
        except oracle.Undefined:
            return None
        if result and abs(mpmath.mag(oracle.real(result))) > BITS // 4:  # beside such a number a tie says nothing
            reject()
        return result


def true_sign(source, point):
    return None if (result := truth(source, point)) is None else oracle.sign(result)


def agree(a, b):
    with precisely():
        return b is not None and abs(oracle.real(a) - oracle.real(b)) <= 1e-60 * (1 + abs(oracle.real(a)))


def value(source):
    return evaluate(parse_term(source), {})


def values(point):
    return {name: value(str(number)) for name, number in point.items()}
