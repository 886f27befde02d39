"""The language's functions on values: their domains, and the identities that are built in.

The atom log(p) stands for log|p|, with p a prime or an irreducible polynomial. So the laws of logarithms hold in the
normal form with no condition on signs, and every multiplicative identity can be proved by taking logs.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any

from flint import fmpq, fmpz

from rvc_verify.kernel import balls, classes, vectors
from rvc_verify.kernel.binders import (
    CONDITIONAL_MEAN,
    MEAN,
)
from rvc_verify.kernel.values import ONE, ZERO, Atom, Rejected, Value, constant, factored, remembered
from rvc_verify.language import NEGATE, Sort
from rvc_verify.language.operators import AND, COORDINATES, NOT, OR
from rvc_verify.language.terms import PLAIN

Signs = frozenset[int]
RELATIONS: dict[str, Signs] = {
    relation: frozenset(signs)
    for relation, signs in {"<": [-1], "<=": [-1, 0], "==": [0], ">=": [0, 1], ">": [1], "!=": [-1, 1]}.items()
}
POSITIVE, NONNEGATIVE, NULL, NONZERO = (RELATIONS[relation] for relation in (">", ">=", "==", "!="))
ANY = NULL | NONZERO
Condition = tuple[Value, Signs | None]  # None: the value is a whole number

# Beyond these sizes a power, factorial, binomial or sum stays an atom.
MAX_BITS, MAX_DEGREE, MAX_MONOMIALS, MAX_TERMS, MAX_ATOMS = 500_000, 600, 1500, 20_000, 60
MAX_ENTRIES = 200  # terms of a sum over a sequence or a function
MAX_OPERANDS = 6  # of a Prod or Max whose terms are not plain numbers
EVEN_POWERS = (2, 4, 6, 8)
FIELD = ("+", "-", "*", "/")

EVERYWHERE_DEFINED = {
    *("+", "-", "*", NEGATE, "pi", "e", "exp", "abs", "floor", "ceil", "min", "max", "step", "indicator", AND, OR, NOT),
    *("var", "symbol", "family", "class", "axis", "dot", "norm", COORDINATES, MEAN, CONDITIONAL_MEAN),
    *("Integral", "Integral to oo", "coin", "draw", "pack", "unpack", "singleton", *RELATIONS, *classes.OPERATIONS),
}


@dataclass(frozen=True)
class Family:
    """The detail of an entry of a sequence, or of a call of a function."""

    op: str
    sort: Sort
    is_open = True

    def __str__(self) -> str:
        return self.op


COIN, DRAW = Family("coin", Sort(random=True, whole=True)), Family("draw", Sort(random=True))
# Of these only the axioms say anything, so each is an atom like the call of an unknown function.
OPAQUE = {"coin": COIN, "draw": DRAW} | {op: Family(op, PLAIN) for op in ("pack", "unpack", "singleton")}


def domain(op: str, args: tuple[Value, ...]) -> list[list[Condition]]:
    """The operation is defined exactly when all the conditions of one alternative hold (and a binder's body is)."""
    match op, args:
        case ("/", (_, x)) | ("log|", (x,)):
            return [[(x, NONZERO)]]
        case "log" | "log2", (x,):
            return [[(x, POSITIVE)]]
        case "sqrt", (x,):
            return [[(x, NONNEGATIVE)]]
        case "factorial", (x,):
            return [[(x + 1, POSITIVE)]]
        case "binomial", (n, k):
            return [[(n, None), (k, None), (n, NONNEGATIVE)]]
        case "Sum" | "Prod", (first, last, *_):
            return [[(first, None), (last, None)]]
        case "Max", (first, last, *_):
            return [[(first, None), (last, None), (last - first, NONNEGATIVE)]]
        case "Sum to oo", (first, *_):
            return [[(first, None)]]
        case "**", (x, y) if y.whole is not None:
            return [[(x, NONZERO)] if y.whole < 0 else []]
        case "**", (x, y) if y.rational is not None:
            return [[(x, POSITIVE if y.rational < 0 else NONNEGATIVE)]]
        case "**", (x, y):
            return [
                [(y, None), (y, NONNEGATIVE)],
                [(x, POSITIVE)],
                [(x, NONNEGATIVE), (y, NONNEGATIVE)],
                [(y, None), (x, NONZERO)],
            ]
    if op not in EVERYWHERE_DEFINED:
        raise Rejected(f"the kernel does not know the operation {op}")
    return [[]]


@remembered
def function_of(x: Value, op: str) -> Value:
    """The atom op(x), as a value."""
    return Atom(op, (x,)).value


def log_of_whole(n: int) -> Value:
    total = ZERO
    for prime in (2, 3, 5, 7, 11, 13):
        while n % prime == 0:
            k = 1
            while n % prime ** (2 * k) == 0:
                k *= 2
            n, total = n // prime**k, total + Atom("log|", (constant(prime),)).value * k
    for factor, k in fmpz(n).factor() if n < 2**64 else [(n, 1)]:
        total += Atom("log|", (constant(factor),)).value * int(k)
    return total


@lru_cache(maxsize=20_000)
def log(x: Value) -> Value:
    """log|x|."""
    scale, factors = factored(x)
    if scale == 0:
        raise Rejected("the logarithm of zero")
    total = log_of_whole(abs(int(scale.p))) - log_of_whole(int(scale.q))
    for factor, k in factors:
        match factor.atom:
            case Atom(op="exp", args=(inner,)):
                total += inner * k
            case Atom(op="sqrt", args=(inner,)):
                total += log(inner) * fmpq(k, 2)
            case Atom(op="abs", args=(inner,)):
                total += log(inner) * k
            case _:
                total += Atom("log|", (factor,)).value * k
    return total


def expandable(x: Value, k: int) -> bool:
    k = abs(k)
    for p in (x.num, x.den):
        bits = max((c.height_bits() for c in p.coeffs()), default=0) + len(p) - 1
        if k * bits > MAX_BITS or k * p.total_degree() > MAX_DEGREE:
            return False
        count = min(math.comb(k + len(p), k), math.prod(int(k * d + 1) for d in p.degrees()))
        if k > 2 and len(p) > 1 and count > MAX_MONOMIALS:
            return False
    return True


@remembered
def power(x: Value, y: Value) -> Value:
    if x == ONE or y == ZERO:
        return ONE
    if y.whole is not None and expandable(x, y.whole):
        return x**y.whole
    if x.rational is not None and y.rational is not None and x.rational >= 0 and 1 < y.rational.q <= 64:
        root = fmpq(x.rational.p.root(int(y.rational.q)), x.rational.q.root(int(y.rational.q)))
        if root ** int(y.rational.q) == x.rational:
            return power(constant(root), constant(y.rational.p))
    if x == ZERO and balls.sign(y) == 1:
        return ZERO
    if x.closed and x == apply("exp", ONE):
        return apply("exp", y)
    return Atom("sqrt", (x,)).value if y.rational == fmpq(1, 2) else Atom("**", (x, y)).value


def binomial(n: Value, k: Value) -> Value:
    for j in sorted(j for j in (k.whole, (n - k).whole) if j is not None):
        if j < 0:
            return ZERO
        if n.whole is not None and j * n.whole.bit_length() <= MAX_BITS:
            return constant(math.comb(n.whole, j))
        if j <= 8:  # the falling product is 0 for whole 0 <= n < j, as it should be
            return reduce(lambda product, i: product * (n - i) / (i + 1), range(j), ONE)
    return Atom("binomial", (n, k)).value


def added(terms: Sequence[Value]) -> Value | None:
    """None for numbers with many different roots or logs that do not cancel: Arb encloses their sum as an atom."""
    total, closed = ZERO, all(term.closed for term in terms)
    for term in terms:
        total += term
        if closed and (len(total.atoms) > MAX_ATOMS or len(total.num) > MAX_MONOMIALS):
            return None
    return total


@remembered
def absolute(x: Value) -> Value:
    sign = balls.sign(x)
    return x * sign if sign is not None else function_of(x.monic[1], "abs") * abs(x.monic[0])


def step(x: Value) -> Value:
    """1 where x > 0, and 0 elsewhere. Every indicator is a polynomial in these."""
    if (sign := balls.sign(x)) is not None:
        return constant(int(sign > 0))
    return Atom("step", (x / abs(x.monic[0]),)).value


def gap(x: Value, y: Value) -> Value:
    """A number that is 0 just where the two are equal: their difference, or for vectors its squared length."""
    difference = x - y
    return vectors.dot(difference, difference) if difference.vector else difference


def indicator(x: Value, signs: Signs) -> Value:
    """1 where x has one of the signs."""
    above, below = step(x), step(-x)
    return sum(({1: above, -1: below, 0: ONE - above - below}[sign] for sign in signs), ZERO)


def combined(op: str, terms: Sequence[Value], always: bool = False) -> Value | None:
    """The Sum, Prod or Max of some terms; None if it is better left an atom."""
    if op == "Sum":
        return added(terms)
    if not (always or len(terms) <= MAX_OPERANDS or all(term.closed for term in terms)):
        return None
    if op == "Prod":
        return reduce(Value.__mul__, terms, ONE)
    return apply("max", *terms) if terms else None


def apply(op: str, *args: Value, detail: Any = "") -> Value:
    """The value of an operation, wherever it is defined."""
    match op, args:
        case "+", (x, y):
            return x + y
        case "-", (x, y):
            return x - y
        case "*", (x, y):
            return x * y
        case "/", (x, y):
            return x / y
        case "**", (x, y):
            return power(x, y)
        case "sqrt", (x,):
            return power(x, constant(fmpq(1, 2)))
        case "log" | "log|", (x,):
            return log(x)
        case "log2", (x,):
            return log(x) / log(constant(2))
        case "e", ():
            return apply("exp", ONE)
        case "exp", (x,):
            return ONE if x == ZERO else function_of(x, op)
        case "abs", (x,):
            return absolute(x)
        case "max" | "min", _:
            return reduce(lambda x, y: (x + y + apply("abs", x - y) * (1 if op == "max" else -1)) / 2, args)
        case "floor", (x,) if (whole := balls.floor(x)) is not None:
            return constant(whole)
        case "ceil", (x,):
            return -apply("floor", -x)
        case "factorial", (x,) if x.whole is not None and 0 <= x.whole <= MAX_TERMS:
            return constant(fmpz.fac_ui(x.whole))
        case "binomial", (n, k):
            return binomial(n, k)
        case "Sum" | "Prod" | "Max", _ if (terms := detail.terms(args)) is not None:
            return combined(op, terms) or Atom(op, args, detail).value
        case "Integral", (low, high, *_) if low == high:
            return ZERO
        case "dot", (x, y):
            return vectors.dot(x, y)
        case "norm", (x,):
            return apply("sqrt", vectors.dot(x, x))
        case "step", (x,):
            return step(x)
        case "indicator", (x,):  # the value of an event is its indicator already
            return x
        case _ if op in OPAQUE:
            return Atom("family", args, OPAQUE[op]).value
        case _, (x, y) if op in RELATIONS:
            return indicator(gap(x, y), RELATIONS[op])
        case _, (x, y) if op in (AND, OR):
            return x * y if op == AND else x + y - x * y
        case _, (x,) if op in (NEGATE, NOT):
            return -x if op == NEGATE else ONE - x
        case _ if op == COORDINATES:
            return vectors.with_coordinates(args)
        case _ if op in (MEAN, CONDITIONAL_MEAN) and any(arg.random for arg in args):
            raise Rejected("a random term cannot be put for a number inside an expectation")
        case _, (Value(atom=Atom(op="class", detail=patterns)), *rest) if op in classes.OPERATIONS:
            return classes.operation(op, patterns, *rest) or Atom(op, args).value
        case "dim" | "size" | "vcdim", (Value(atom=Atom(detail=Family(op="singleton"), args=(n,))),):
            if n.whole is not None and n.whole >= 1:
                return {"dim": n, "size": ONE, "vcdim": ZERO}[op]
    return Atom(op, args, detail).value
