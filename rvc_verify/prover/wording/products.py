"""Products of roots, powers and exponentials, which the search splits and merges as it likes."""

from collections.abc import Callable
from functools import lru_cache

from flint import fmpq

from rvc_verify.kernel.functions import apply, log
from rvc_verify.kernel.substitution import compose
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value, constant, factored
from rvc_verify.prover.algebra.polynomials import coefficients, exp

Orientation = Callable[[Value], int | None]  # 1 or -1, for a value that is known to be positive or negative
MAX_POWER = 12  # a higher one stays in the exponent


def is_magnitude(atom: Atom | None) -> bool:
    """Whether the atom is never negative, and has a logarithm in simpler terms."""
    if atom is None or atom.op != "**":
        return atom is not None and atom.op in ("sqrt", "exp")
    base, exponent = atom.args
    return (base.rational or 0) > 0 or (exponent.rational is not None and exponent.whole is None)


@lru_cache(maxsize=2000)
def logarithm(value: Value) -> Value:
    """log|value|, with the exponents of powers taken out as the search would."""
    total = log(value)

    def image(atom: Atom) -> Value:
        inner = atom.args[0].atom if atom.op == "log|" else None
        return inner.args[1] * logarithm(inner.args[0]) if inner and inner.op == "**" else atom.value

    return compose(total, [image(atom) for atom in total.atoms]) if total.atoms else total


def parted(value: Value, orient: Orientation) -> tuple[Value, Value]:
    """(s, u) with value = s*exp(u), where u takes up the roots, exponentials and powers."""
    scale, factors = factored(value)
    signed, exponent = constant(scale), ZERO
    for factor, k in factors:
        atom = factor.atom
        if is_magnitude(atom) or (atom is not None and atom.op == "**" and orient(atom.args[0]) == 1):
            exponent += logarithm(factor) * k
        else:
            signed *= factor**k
    return signed, exponent


def weight_in(u: Value, atom: Atom) -> fmpq:
    """The rational multiple of an atom that is a term of u."""
    parts = coefficients(u, atom) if u.den.is_one() else ()
    weight = parts[1] if parts[1:] else ZERO
    for other in weight.atoms:
        weight = coefficients(weight, other)[0]
    return weight.rational or fmpq(0)


def exponential(u: Value, orient: Orientation) -> Value:
    """exp(u), with whole and half powers for its logs of values of known sign."""
    product = ONE
    for atom in (atom for atom in u.atoms if atom.op == "log|"):
        weight = weight_in(u, atom)
        if weight and weight.q <= 2 and abs(weight) <= MAX_POWER and (sign := orient(atom.args[0])):
            base, whole = atom.args[0] * sign, int(abs(weight).floor())
            power = base**whole * (apply("sqrt", base) if weight.q == 2 else ONE)
            product, u = product * power if weight > 0 else product / power, u - atom.value * weight
    return product * exp(u)


def quotient(value: Value, divisor: Value, k: int, orient: Orientation) -> Value:
    """value/divisor**k, however the two have split their roots and exponentials."""
    (top, above), (bottom, below) = parted(value, orient), parted(divisor, orient)
    return top / bottom**k * exponential(above - below * k, orient)
