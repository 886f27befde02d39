"""Questions about values that the strategies share."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from flint import arb, fmpq

from rvc_verify.kernel import Rejected, balls
from rvc_verify.kernel.functions import apply, log
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value, constant, factored, ring

# The search computes with these; any other atom is an unknown of which only the hypotheses speak.
ELEMENTARY = ("exp", "log|", "sqrt", "abs", "**")

FEW_KINKS = 6  # with more abs atoms, the cases are too many to go through
ROUNDING_BITS = 40  # the relative accuracy to which a constant is rounded outwards
GUARD_BITS = 4  # the room in which a simple fraction is sought; the ball must be twice as many bits finer
MAX_MAGNITUDE = arb(2) ** 4000  # a number beyond this, or below its inverse, has no short fraction
ROOT_DEPTH = 3  # functions that are undone in solving for a variable
MAX_ROOT_TERMS, MAX_LOG_WEIGHT = 60, 3


def exp(x: Value) -> Value:
    return apply("exp", x)


def is_coordinate(atom: Atom) -> bool:
    return not atom.closed and atom.op not in ELEMENTARY


def by_key(atoms: Iterable[Atom]) -> list[Atom]:
    """A fixed order, so that the search repeats whatever the hash seed."""
    return sorted(set(atoms), key=lambda atom: atom.key)


@lru_cache(maxsize=50_000)
def coordinates(value: Value) -> frozenset[Atom]:
    """The unknowns that a value depends on: variables, and opaque atoms such as size(F) or a sum."""
    found = ({atom} if is_coordinate(atom) else inner_coordinates(atom) for atom in value.atoms)
    return frozenset().union(*found)


def inner_coordinates(atom: Atom) -> frozenset[Atom]:
    return frozenset().union(*map(coordinates, atom.args))


def deep_atoms(value: Value) -> tuple[Atom, ...]:
    """The atoms at every depth, inner ones first."""
    return value.all_atoms()


def open_atoms(value: Value, *ops: str) -> list[Atom]:
    """The outermost atoms that are not plain numbers."""
    return [atom for atom in value.atoms if not atom.closed and (not ops or atom.op in ops)]


def kink_count(value: Value) -> int:
    """The number of abs atoms at every depth: a max of n arguments has n - 1."""
    return sum(atom.op == "abs" and not atom.closed for atom in deep_atoms(value))


def open_terms(value: Value) -> set[tuple[int, ...]]:
    """The monomials, less the factors that are plain numbers."""
    moving = [i for i, atom in enumerate(value.atoms) if not atom.closed]
    return {tuple(monomial[i] for i in moving) for monomial in value.num.monoms()}


def numerator(value: Value) -> Value:
    return value if value.den.is_one() else value.part(value.num)


@lru_cache(maxsize=50_000)
def coefficients(value: Value, atom: Atom) -> tuple[Value, ...]:
    """The value as a polynomial in an atom that its denominator lacks, lowest power first."""
    if atom not in value.atoms:
        return (value,)
    i = value.atoms.index(atom)
    groups: list[dict[tuple[int, ...], fmpq]] = [{} for _ in range(value.num.degrees()[i] + 1)]
    for monomial, c in value.num.terms():
        groups[monomial[i]][(*monomial[:i], 0, *monomial[i + 1 :])] = c
    return tuple(Value.reduced(value.atoms, ring(len(value.atoms)).from_dict(group), value.den) for group in groups)


def horner(parts: Iterable[Value], x: Value) -> Value:
    *lower, total = list(parts) or [ZERO]
    for part in reversed(lower):
        total = total * x + part
    return total


def monomials(value: Value) -> list[Value]:
    """The terms of the numerator, with their coefficients."""
    return list(terms_of(value))


@lru_cache(maxsize=5000)
def terms_of(value: Value) -> tuple[Value, ...]:
    if len(value.num) == 1:
        return (numerator(value),)
    return tuple(value.part(ring(len(value.atoms)).term(c, m)) for m, c in value.num.terms())


def without_squared_roots(value: Value) -> Value:
    if all(atom.op != "sqrt" for atom in value.atoms):
        return value
    if not value.den.is_one():
        bottom = without_squared_roots(value.denominator)
        return value if bottom == ZERO else without_squared_roots(numerator(value)) / bottom
    for atom in value.atoms:
        if atom.op == "sqrt" and len(parts := coefficients(value, atom)) > 2 and atom.args[0].den.is_one():
            (radicand,) = atom.args
            value = horner(parts[::2], radicand) + horner(parts[1::2], radicand) * atom.value
    return value


def vanishes(value: Value) -> bool:
    """Whether it would be written as 0."""
    return without_squared_roots(value) == ZERO


def depends(value: Value, atom: Atom) -> bool:
    return atom in (coordinates(value) if is_coordinate(atom) else deep_atoms(value))


@lru_cache(maxsize=50_000)
def linear(value: Value, atom: Atom) -> tuple[Value, Value] | None:
    """(a, b), both free of the atom, with value = a*atom + b."""
    if atom not in value.atoms or atom in value.denominator.atoms:
        return None
    parts = coefficients(value, atom)
    return (parts[1], parts[0]) if len(parts) == 2 and not any(depends(part, atom) for part in parts) else None


def closed_part(value: Value) -> Value:
    """The terms of a polynomial that are plain numbers."""
    for atom in open_atoms(value):
        value = coefficients(value, atom)[0]
    return value


def content(value: Value) -> fmpq:
    """The positive rational that leaves whole, coprime coefficients in the numerator."""
    common = fmpq(0)
    for c in value.num.coeffs():
        common = common.gcd(c)
    return common or fmpq(1)


@lru_cache(maxsize=50_000)
def size(value: Value) -> int:
    inner = sum(2 + sum(map(size, atom.args)) for atom in value.atoms if atom.args)
    return len(value.num) + len(value.den) - 1 + int(value.num.total_degree() + value.den.total_degree()) + inner


def odd_factors(value: Value) -> list[Value]:
    return [factor for factor, k in factored(value)[1] if k % 2 and not factor.closed]


def exact(x: arb) -> fmpq:
    mantissa, exponent = x.mid().man_exp()
    return fmpq(mantissa) * fmpq(2) ** exponent


def simplest(low: fmpq, high: fmpq) -> fmpq:
    """The rational of least denominator in a closed interval."""
    if low <= 0 <= high:
        return fmpq(0)
    if high < 0:
        return -simplest(-high, -low)
    if low.ceil() <= high:
        return fmpq(low.ceil())
    whole = low.floor()
    return whole + 1 / simplest(1 / (high - whole), 1 / (low - whole))


def outward(value: Value, direction: int, bits: int = ROUNDING_BITS) -> fmpq | None:
    """A simple rational just beyond a closed value."""
    if value.rational is not None:
        return value.rational
    for _, ball in balls.enclosures(value):
        if ball.rel_accuracy_bits() > bits + 2 * GUARD_BITS and 1 / MAX_MAGNITUDE < abs(ball) < MAX_MAGNITUDE:
            middle = exact(ball)
            return simplest(*sorted(middle + direction * abs(middle) / 2**k for k in (bits, bits + GUARD_BITS)))
    return None


def roots(value: Value, x: Atom, depth: int = ROOT_DEPTH) -> Iterator[Value]:
    """Closed forms for x at which the value may vanish. Only guesses: some are undefined, or no roots at all."""
    for factor, k in factored(value)[1] if depth else ():
        if k > 0 and depends(factor, x) and len(factor.num) <= MAX_ROOT_TERMS:
            try:
                yield from factor_roots(factor, x, depth - 1)
            except Rejected:
                continue


def factor_roots(factor: Value, x: Atom, depth: int) -> Iterator[Value]:
    carriers = [atom for atom in factor.atoms if atom == x or x in inner_coordinates(atom)]
    if len(carriers) == 1:
        atom = carriers[0]
        for root in polynomial_roots(coefficients(factor, atom)):
            if atom == x:
                yield root
            elif atom.op == "log|":
                yield from roots(atom.args[0] - exp(root), x, depth)
                yield from roots(atom.args[0] + exp(root), x, depth)
            elif atom.op in ("sqrt", "exp") and (root != ZERO or atom.op == "sqrt"):
                yield from roots(atom.args[0] - (root**2 if atom.op == "sqrt" else log(root)), x, depth)
        return
    for atom in carriers:
        parts = coefficients(factor, atom)
        if atom.op == "sqrt" and len(parts) == 2:
            yield from roots(parts[0] ** 2 - parts[1] ** 2 * atom.args[0], x, depth)
            return
        if atom.op == "exp" and sum(part != ZERO for part in parts) == 2:
            yield from roots(log((factor - parts[0]) / parts[0]), x, depth)
            return
    if all(atom.op == "log|" for atom in carriers):  # a sum of logs with rational ratios is the log of a product
        scale = coefficients(factor, carriers[0])[1]
        weights = [(coefficients(factor, atom)[1] / scale).whole or 0 for atom in carriers]
        if all(0 < abs(weight) <= MAX_LOG_WEIGHT for weight in weights):
            product, rest = ONE, factor / scale
            for atom, weight in zip(carriers, weights, strict=True):
                product, rest = product * atom.args[0] ** weight, rest - atom.value * weight
            if not depends(rest, x):
                yield from roots(product - exp(-rest), x, depth)
                yield from roots(product + exp(-rest), x, depth)


def polynomial_roots(parts: tuple[Value, ...]) -> list[Value]:
    if all(part == ZERO for part in parts[1:-1]):
        return [apply("**", -parts[0] / parts[-1], constant(fmpq(1, len(parts) - 1)))]
    if len(parts) == 3:
        c, b, a = parts
        root = apply("sqrt", b**2 - a * c * 4)
        return [(root * sign - b) / (a * 2) for sign in (1, -1)]
    return []
