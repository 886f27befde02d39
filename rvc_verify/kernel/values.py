"""The normal form: quotients of polynomials, with rational coefficients, in atoms such as x, exp(x) or size(F).

A value is *defined* at a point when its atoms are and its denominator is not 0. Arithmetic only ever cancels
factors, so wherever the operands are defined (and a divisor is not 0) the result is defined and equal to the true one.
An atom is defined when its arguments are and lie in its domain; a sum, when its limits are whole and each term is.
The value of a vector is a combination of vector atoms with numbers as coefficients; 0 is a number and a vector.
"""

import hashlib
from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from typing import Any, Generic, TypeAlias, TypeVar

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from rvc_verify.language.terms import PLAIN, Sort

MAX_WORK = 2_000_000  # pairs of monomials in one product
FEW_PRODUCTS = 4  # so few are likely to have been added up before
SHORT_BITS = 64  # of a number that is worth remembering
MAX_KEY = 1000  # characters; spelt out, the key of a maximum would double with each argument


class Rejected(Exception):
    """The kernel does not accept a step. This says nothing about whether the claim is true."""


T = TypeVar("T")


class cached_property(Generic[T]):
    """As in functools, but without the lock that it takes before Python 3.12, which cost a tenth of a proof's time."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute, self.name = compute, compute.__name__

    def __get__(self, instance: Any, owner: type) -> T:
        value = instance.__dict__[self.name] = self.compute(instance)
        return value


class Atom:
    """An operation that the normal form does not look into. `key` spells it out and is all that identifies it.

    `detail` is the name of a variable, symbol or family, the patterns of a class, or the body of a binder.
    """

    def __init__(self, op: str, args: tuple["Value", ...] = (), detail: Any = "", sort: Sort = PLAIN) -> None:
        self.op, self.args, self.detail = op, args, detail
        self.sort: Sort = getattr(detail, "sort", sort)
        self.key = f"{op}<{detail}>{self.sort}({';'.join([arg.key for arg in args])})"
        if len(self.key) > MAX_KEY:
            self.key = self.key[: MAX_KEY // 4] + hashlib.sha256(self.key.encode()).hexdigest()
        self.height: int = 1 + max((atom.height for arg in args for atom in arg.atoms), default=0)
        self.names: frozenset[str] = frozenset([detail] if op == "var" else []).union(*(arg.names for arg in args))
        self.random: bool = self.sort.random or any(arg.random for arg in args)  # it depends on the outcome
        # Closed atoms are plain numbers: no variable, symbol, sequence or function, not even in the body of a binder.
        is_unknown = op in ("var", "symbol") or getattr(detail, "is_open", False)
        self.closed: bool = not is_unknown and all(arg.closed for arg in args)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Atom) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    @cached_property
    def value(self) -> "Value":
        return Value((self,), ring(1).gen(0), unit(1))


@lru_cache(maxsize=2000)
def ring(count: int) -> fmpq_mpoly_ctx:
    return fmpq_mpoly_ctx.get(("a", count), "lex")


@lru_cache(maxsize=2000)
def unit(count: int) -> fmpq_mpoly:
    """The polynomial 1 in so many atoms."""
    return ring(count).constant(1)


def remembered(operation: Callable[..., "Value"]) -> Callable[..., "Value"]:
    """The same few values are combined again and again. Plain numbers, which may be huge, are not kept."""
    kept = lru_cache(maxsize=20_000, typed=True)(operation)
    return lambda value, *other: (kept if value.atoms else operation)(value, *other)


class Value:
    """`num/den` in lowest terms with `den` monic, over exactly the atoms that occur, in a fixed order."""

    def __init__(self, atoms: tuple[Atom, ...], num: fmpq_mpoly, den: fmpq_mpoly) -> None:
        self.atoms, self.num, self.den = atoms, num, den
        self.rational: fmpq | None = None if atoms else num.leading_coefficient()

    @staticmethod
    def reduced(atoms: tuple[Atom, ...], num: fmpq_mpoly, den: fmpq_mpoly) -> "Value":
        if den.is_zero():
            raise Rejected("division by zero")
        if not den.is_one():
            if not (common := num.gcd(den)).is_one():
                num, den = num / common, den / common
            if (leading := den.leading_coefficient()) != 1:
                num, den = num / leading, den / leading
        if den.is_one() and num.is_constant():
            return constant(num.leading_coefficient())
        degrees = num.degrees() if den.is_one() else tuple(map(max, num.degrees(), den.degrees()))
        if all(degrees):
            return Value(atoms, num, den)
        used = [i for i, degree in enumerate(degrees) if degree]
        smaller, places = ring(len(used)), {old: new for new, old in enumerate(used)}
        den = unit(len(used)) if den.is_one() else den.project_to_context(smaller, places)
        return Value(tuple([atoms[i] for i in used]), num.project_to_context(smaller, places), den)

    @staticmethod
    def of_sum(atoms: tuple[Atom, ...], a: fmpq_mpoly, b: fmpq_mpoly, c: fmpq_mpoly, d: fmpq_mpoly) -> "Value":
        """a/b + c/d, where each of the atoms occurs in one of the two."""
        if b != d:
            return Value.reduced(atoms, a * d + c * b, b * d)
        total = a + c
        if b.is_one() and len(total) == len(a) + len(c):  # no monomial has cancelled
            return Value(atoms, total, b)
        return Value.reduced(atoms, total, b)

    def over(self, atoms: tuple[Atom, ...]) -> tuple[fmpq_mpoly, fmpq_mpoly]:
        """Numerator and denominator in a ring with more atoms."""
        if len(atoms) == len(self.atoms):
            return self.num, self.den
        larger = ring(len(atoms))
        if not self.atoms:
            return larger.constant(self.rational), unit(len(atoms))
        keys = {atom.key: i for i, atom in enumerate(atoms)}
        if self.atom is not None:
            return larger.gen(keys[self.atom.key]), unit(len(atoms))
        places = {i: keys[atom.key] for i, atom in enumerate(self.atoms)}
        den = unit(len(atoms)) if self.den.is_one() else self.den.project_to_context(larger, places)
        return self.num.project_to_context(larger, places), den

    def operand(self, other: "Operand") -> "Value":
        other = other if isinstance(other, Value) else constant(other)
        if (len(self.num) + len(self.den)) * (len(other.num) + len(other.den)) > MAX_WORK:
            raise Rejected("a term is too large to expand")
        return other

    def aligned(self, other: "Value") -> tuple[tuple[Atom, ...], fmpq_mpoly, fmpq_mpoly, fmpq_mpoly, fmpq_mpoly]:
        atoms = ordered(self.atoms + other.atoms)
        return (atoms, *self.over(atoms), *other.over(atoms))

    # Adding a number, or multiplying by one that is not 0, makes no common factor and cancels no atom.

    def shifted(self, number: fmpq) -> "Value":
        if self.rational is not None:
            return constant(self.rational + number)
        return Value(self.atoms, self.num + self.den * number, self.den) if number else self

    def scaled(self, number: fmpq) -> "Value":
        if self.rational is not None:
            return constant(self.rational * number)
        if not number:
            return ZERO
        return self if number == 1 else Value(self.atoms, self.num * number, self.den)

    @remembered
    def __add__(self, other: "Operand") -> "Value":
        other = self.operand(other)
        if other.rational is not None:
            return self.shifted(other.rational)
        if self.rational is not None:
            return other.shifted(self.rational)
        return Value.of_sum(*self.aligned(other))

    @remembered
    def __mul__(self, other: "Operand") -> "Value":
        other = self.operand(other)
        if other.rational is not None:
            return self.scaled(other.rational)
        if self.rational is not None:
            return other.scaled(self.rational)
        atoms, a, b, c, d = self.aligned(other)
        if b.is_one() and d.is_one():  # degrees add up, so every atom stays
            return Value(atoms, a * c, b)
        return Value.reduced(atoms, a * c, b * d)

    @remembered
    def __truediv__(self, other: "Operand") -> "Value":
        other = self.operand(other)
        if other.rational:
            return self.scaled(1 / other.rational)
        atoms, a, b, c, d = self.aligned(other)
        return Value.reduced(atoms, a * d, b * c)

    @remembered
    def __neg__(self) -> "Value":
        return Value(self.atoms, -self.num, self.den)

    @remembered
    def __sub__(self, other: "Operand") -> "Value":
        other = self.operand(other)
        if not (self.atoms and other.atoms):
            return self + -other
        atoms, a, b, c, d = self.aligned(other)
        return Value.of_sum(atoms, a, b, -c, d)

    @remembered
    def __pow__(self, k: int) -> "Value":
        if k > 1:  # powers of coprime polynomials are coprime
            return Value(self.atoms, self.num**k, self.den**k)
        return ONE / self**-k if k < 0 else self if k else ONE

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Value) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    @cached_property
    def key(self) -> str:
        den = "1" if self.den.is_one() else self.den.str()
        return f"[{','.join([atom.key for atom in self.atoms])}]{self.num.str()}|{den}"

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset().union(*(atom.names for atom in self.atoms))

    @cached_property
    def closed(self) -> bool:
        return all(atom.closed for atom in self.atoms)

    @cached_property
    def random(self) -> bool:
        return any(atom.random for atom in self.atoms)

    @cached_property
    def vector(self) -> bool:
        return any(atom.sort.vector for atom in self.atoms)

    @cached_property
    def whole(self) -> int | None:
        return int(self.rational.p) if self.rational is not None and self.rational.q == 1 else None

    @cached_property
    def atom(self) -> Atom | None:
        """The atom that this value is, if it is one."""
        is_atom = len(self.atoms) == 1 and self.den.is_one() and self.num == self.atoms[0].value.num
        return self.atoms[0] if is_atom else None

    @cached_property
    def denominator(self) -> "Value":
        return ONE if self.den.is_one() else self.part(self.den)

    @cached_property
    def monic(self) -> tuple[fmpq, "Value"]:
        """(c, v) with self = c*v, and v the same for all nonzero multiples of self."""
        scale = self.num.leading_coefficient()
        return scale, self.scaled(1 / scale) if scale else self

    def part(self, polynomial: fmpq_mpoly) -> "Value":
        """A polynomial of this value's ring, as a value."""
        return Value.reduced(self.atoms, polynomial, unit(len(self.atoms)))

    def all_atoms(self) -> tuple[Atom, ...]:
        """The atoms at every depth, once each, inner ones first."""
        return self.atoms_within

    @cached_property
    def atoms_within(self) -> tuple[Atom, ...]:
        found: list[Atom] = []
        for atom in self.atoms:
            for arg in atom.args:
                found += arg.atoms_within
            found.append(atom)
        return tuple(dict.fromkeys(found))


Operand: TypeAlias = Value | fmpq | int


def ordered(atoms: tuple[Atom, ...]) -> tuple[Atom, ...]:
    places = {(-atom.height, atom.key): atom for atom in atoms}
    return tuple([places[place] for place in sorted(places)])


def sum_of_products(products: Sequence[Sequence[Value]]) -> Value:
    """Polynomials are multiplied and added in one ring, and only the result is put in normal form."""
    factors = [factor for product in products for factor in product]
    if len(products) <= FEW_PRODUCTS or not all(factor.den.is_one() for factor in factors):
        return sum((reduce(Value.__mul__, product, ONE) for product in products), ZERO)
    atoms = ordered(tuple(atom for factor in factors for atom in factor.atoms))
    polynomials = {factor: factor.over(atoms)[0] for factor in set(factors)}
    total, one = ring(len(atoms)).constant(0), unit(len(atoms))
    for product in products:
        term = one
        for factor in product:
            if len(term) * len(factor.num) > MAX_WORK:
                raise Rejected("a term is too large to expand")
            term = term * polynomials[factor]
        total += term
    return Value.reduced(atoms, total, one)


@lru_cache(maxsize=5000)
def short_constant(top: int, bottom: int) -> Value:
    return Value((), ring(0).constant(fmpq(top, bottom)), unit(0))


def constant(number: fmpq | int) -> Value:
    if type(number) is int and number.bit_length() < SHORT_BITS:
        return short_constant(number, 1)
    number = fmpq(number)
    if number.height_bits() < SHORT_BITS:
        return short_constant(int(number.p), int(number.q))
    return Value((), ring(0).constant(number), unit(0))


@lru_cache(maxsize=5000)
def variable(name: str, sort: Sort = PLAIN) -> Value:
    return Atom("var", (), name, sort).value


ZERO, ONE = constant(0), constant(1)


@lru_cache(maxsize=50_000)
def factored(value: Value) -> tuple[fmpq, tuple[tuple[Value, int], ...]]:
    """(c, ((p, k), ...)) with value = c * prod(p**k), each p an irreducible polynomial; k < 0 in the denominator."""
    if value.rational is not None:
        return value.rational, ()
    if value.atom is not None:
        return fmpq(1), ((value, 1),)
    scale, monic = value.monic
    if scale != 1:  # all multiples have the same factors
        rest, shared = factored(monic)
        return scale * rest, shared
    (top, above), (bottom, below) = value.num.factor(), value.den.factor()
    factors = [(value.part(p), int(k)) for p, k in above] + [(value.part(p), -int(k)) for p, k in below]
    return top / bottom, tuple(sorted(factors, key=lambda factor: factor[0].key))
