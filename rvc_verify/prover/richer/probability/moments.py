"""Expectations as values: their bodies, and the monomials of which those are linear combinations.

Nothing here takes a step of a proof. What is *fixed* can be taken out of an expectation: it does not depend on the
outcome, or it is a function of what the expectation is given.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from math import prod

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.binders import MEANS
from rvc_verify.kernel.evaluation import body_at, evaluate
from rvc_verify.kernel.functions import COIN
from rvc_verify.kernel.rules.dependence import conditions_of, require_measurable
from rvc_verify.kernel.spelling import term_of
from rvc_verify.kernel.substitution import compose
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value, factored, ring
from rvc_verify.kernel.vectors import times
from rvc_verify.language import App, Binder, Lambda, Term, number
from rvc_verify.language.operators import CONDITIONAL, EXPECTATION, PROBABILITY
from rvc_verify.prover.algebra.polynomials import ELEMENTARY, exp, size

Given = tuple[Value, ...]  # the conditions of an expectation; a plain one has none
Pair = tuple[Value, Value]  # a coefficient, and an expectation or 1
Parts = dict[Value, Value]  # from each monomial to its fixed coefficient


def is_mean(atom: Atom) -> bool:
    return atom.op in MEANS


@lru_cache(maxsize=20_000)
def body(total: Atom | Value) -> Value:
    """Of an expectation; and 1 is the expectation of 1."""
    atom = total if isinstance(total, Atom) else total.atom
    return ONE if atom is None else body_at(atom, ZERO)


def mean_of(term: Term, given: Given = ()) -> Value:
    return evaluate(App(CONDITIONAL if given else EXPECTATION, (term, *map(term_of, given))), {})


@lru_cache(maxsize=20_000)
def mean(value: Value, given: Given = ()) -> Value:
    return mean_of(term_of(value), given) if value.random else value


def only(value: Value) -> Atom:
    """The atom that a value is."""
    if value.atom is None:
        raise Rejected("expected a single atom")
    return value.atom


def term_within(atom: Atom) -> Term:
    """The body of an expectation as its author wrote it."""
    term = term_of(atom.value)
    assert isinstance(term, App)
    return App("indicator", term.args) if term.op == PROBABILITY else term.args[0]


def term_under(total: Value) -> Term:
    """The same for an expectation or 1, which is its own."""
    return term_within(total.atom) if total.atom else number(1)


def summand(atom: Atom) -> Lambda:
    """The body of a Sum, Prod or Max as its author wrote it, so that a lemma's instance has the very same atom."""
    binder = term_of(Atom("Sum", atom.args, atom.detail).value)
    assert isinstance(binder, Binder)
    return Lambda((binder.index,), binder.body)


def surface(value: Value) -> list[Atom]:
    """The atoms that stand alone or under exp, log, sqrt, abs, a power, a step or an inner product."""
    found: list[Atom] = []
    for atom in value.atoms:
        found.append(atom)
        if atom.op in (*ELEMENTARY, "dot", "step"):
            found += [inner for arg in atom.args for inner in surface(arg)]
    return list(dict.fromkeys(found))


def means(*values: Value) -> list[Atom]:
    return list(dict.fromkeys(atom for value in values for atom in surface(value) if is_mean(atom)))


@lru_cache(maxsize=20_000)
def sources(value: Value) -> frozenset[Atom]:
    """The random variables, entries and binders on which a value, or an expectation in it, is built."""
    found: set[Atom] = set()
    for atom in value.all_atoms():
        if is_mean(atom):
            found |= sources(body(atom)).union(*map(sources, conditions_of(atom)))
        elif atom.sort.random:
            found.add(atom)
    return frozenset(found)


def is_coin(atom: Atom) -> bool:
    return atom.op == "family" and atom.detail == COIN


def is_fixed(value: Value, given: Given = ()) -> bool:
    if not value.random or not given:
        return not value.random
    try:
        require_measurable([value], given)
    except Rejected:
        return False
    return True


@lru_cache(maxsize=20_000)
def parts(value: Value, given: Given = ()) -> Parts:
    """The value as Σ coefficient·monomial. A vector, or a denominator that is not fixed, is part of the monomial."""
    moving = [atom.sort.vector or not is_fixed(atom.value, given) for atom in value.atoms]
    below = prod((p**k for p, k in factored(value.denominator)[1] if not is_fixed(p, given)), start=ONE)
    polynomials = ring(len(value.atoms))
    groups: dict[tuple[int, ...], dict[tuple[int, ...], object]] = {}
    for powers, c in value.num.terms():
        key = tuple(k * moves for k, moves in zip(powers, moving, strict=True))
        groups.setdefault(key, {})[tuple(k - j for k, j in zip(powers, key, strict=True))] = c
    scale = below / value.denominator
    return {
        value.part(polynomials.from_dict({key: 1})) / below: value.part(polynomials.from_dict(group)) * scale
        for key, group in groups.items()
    }


def fixed_part(value: Value, given: Given = ()) -> Value:
    return parts(value, given).get(ONE, ZERO)


def factors_of(monomial: Value) -> tuple[tuple[Value, int], ...]:
    return factored(monomial)[1]


def reduced(monomial: Value, given: Given) -> Value:
    """With one exponential at most, which has no fixed term, and without the squares that are something simpler."""
    result, exponent = constant_of(monomial), ZERO
    for factor, k in factors_of(monomial):
        match factor.atom:
            case Atom(op="exp", args=(inner,)):
                exponent += inner * k
            case Atom(op="step", args=(inner,)) if k > 0:
                is_excluded = any(other.op == "step" and other.args[0] == -inner for other in monomial.atoms)
                result *= ZERO if is_excluded else factor
            case Atom(op="sqrt" | "abs" as op, args=(inner,)) if k > 1:
                result *= (inner if op == "sqrt" else inner**2) ** (k // 2) * factor ** (k % 2)
            case Atom() as atom if is_coin(atom):
                result *= factor ** (k % 2)
            case _:
                result *= factor**k
    shift = fixed_part(exponent, given)
    return result * exp(shift) * exp(exponent - shift)


def constant_of(value: Value) -> Value:
    return ONE * factored(value)[0]


@lru_cache(maxsize=20_000)
def normal(value: Value, given: Given = ()) -> Parts:
    """The parts of a value, such that values which are plainly equal have the same."""
    return parts(sum((c * reduced(monomial, given) for monomial, c in parts(value, given).items()), ZERO), given)


def rootless(value: Value) -> Value:
    """With u for each sqrt(u)**2, and u**2 for each abs(u)**2."""

    def polynomial(part: Value) -> Value:
        total = ZERO
        for powers, c in part.num.terms():
            term = ONE * c
            for atom, k in zip(part.atoms, map(int, powers), strict=True):
                square = {"sqrt": 1, "abs": 2}.get(atom.op)
                term *= atom.args[0] ** (square * (k // 2)) * atom.value ** (k % 2) if square else atom.value**k
            total += term
        return total

    return polynomial(value * value.denominator) / polynomial(value.denominator)


def exponent_of(atom: Atom) -> tuple[Value, Value] | None:
    """(c, u) if the body of an expectation is c·exp(u)."""
    match list(normal(body(atom), conditions_of(atom)).items()):
        case [(Value(atom=Atom(op="exp", args=(exponent,))), scale)]:
            return scale, exponent
    return None


def exponents(value: Value) -> dict[Value, Value]:
    """The size of a value as a product of powers of random bases. Indicators, which any power leaves alone, and
    fixed factors are left out."""
    found: dict[Value, Value] = {}
    for factor, k in factors_of(value):
        match factor.atom:
            case Atom(op="**", args=(base, power)) if not power.random:
                own = {inner: c * power for inner, c in exponents(base).items()}
            case Atom(op="sqrt" | "abs" as op, args=(base,)):
                own = {inner: c / (2 if op == "sqrt" else 1) for inner, c in exponents(base).items()}
            case Atom(op="exp", args=(exponent,)):
                own = {exp(unit): c for unit, c in parts(exponent).items() if unit != ONE}
            case _:
                is_event = all(atom.op == "step" for atom in factor.atoms)
                own = {factor.monic[1]: ONE} if factor.random and not is_event else {}
        found = subtract(found, own, -ONE * k)
    return found


def share_between(one: dict[Value, Value], other: dict[Value, Value], middle: dict[Value, Value]) -> Value | None:
    """a, if the middle exponents are a times the first plus 1 - a times the others."""
    whole, part = subtract(one, other, ONE), subtract(middle, other, ONE)
    shares = {part.get(base, ZERO) / c for base, c in whole.items()}
    return shares.pop() if len(shares) == 1 and part.keys() <= whole.keys() else None


def fixed_vectors(value: Value, given: Given) -> Iterator[Value]:
    for atom in value.atoms:
        if atom.op == "dot" and not is_fixed(atom.value, given):
            yield from (arg for arg in atom.args if is_fixed(arg, given))
        elif atom.sort.vector and is_fixed(atom.value, given):
            yield atom.value


def moment(monomial: Value, given: Given = ()) -> Pair:
    """(u, m) such that the monomial is u times m, or their inner product, with u a fixed vector or 1."""
    vectors = list(fixed_vectors(monomial, given))
    for factor, k in factors_of(monomial) if len(vectors) == 1 else ():
        atom = factor.atom
        if factor == vectors[0]:
            return factor, monomial / factor
        if atom and atom.op == "dot" and vectors[0] in atom.args and k == 1 and not monomial.vector:
            return vectors[0], monomial / factor * (atom.args[0] + atom.args[1] - vectors[0])
    return ONE, monomial


def combined(pairs: Iterable[Pair]) -> Value:
    return sum((times(c, total) for c, total in pairs), ZERO)


def pointwise_value(pairs: Iterable[Pair]) -> Value:
    return sum((times(c, body(total)) for c, total in pairs), ZERO)


def subtract(row: dict, other: dict, factor: Value) -> dict:
    new = {key: row.get(key, ZERO) - other.get(key, ZERO) * factor for key in (*row, *other)}
    return {key: c for key, c in new.items() if c != ZERO}


@lru_cache(maxsize=5000)
def spanned(target: Value, known: tuple[Atom, ...], given: Given = ()) -> list[Pair] | None:
    """The target as a combination, with fixed coefficients, of 1 and the bodies of some expectations."""
    totals = [ONE, *(atom.value for atom in known)]
    vectors = dict.fromkeys(v for value in (target, *map(body, known)) for v in fixed_vectors(value, given))
    columns = [(u, total) for total in totals for u in ([ONE] if total.vector == target.vector else vectors)]
    basis: list[tuple[Value, Parts, dict[Pair, Value]]] = []  # a pivot, a row, and the columns that make the row

    def remainder(row: Parts, recipe: dict[Pair, Value]) -> tuple[Parts, dict[Pair, Value]]:
        for pivot, other, its_recipe in basis:
            if pivot in row:
                factor = row[pivot] / other[pivot]
                row, recipe = subtract(row, other, factor), subtract(recipe, its_recipe, factor)
        return row, recipe

    for column in columns:
        row, recipe = remainder(normal(pointwise_value([column]), given), {column: ONE})
        if row:  # a pivot that is a plain number needs no proof that it is not 0
            basis.append((min(row, key=lambda m: (row[m].rational is None, -size(m))), row, recipe))
    row, recipe = remainder(normal(target, given), {})
    return None if row else [(-c * unit, total) for (unit, total), c in recipe.items()]


def simplest_first(atoms: Iterable[Atom]) -> tuple[Atom, ...]:
    return tuple(sorted(set(atoms), key=lambda atom: (size(body(atom)), atom.height, len(atom.key), atom.key)))


def linked(value: Value, atoms: Sequence[Atom]) -> list[Atom]:
    """The expectations that share a source with a value, directly or through one another."""
    reached = sources(value)
    while True:
        found = [atom for atom in atoms if reached & sources(atom.value)]
        if (more := reached.union(*(sources(atom.value) for atom in found))) == reached:
            return found
        reached = more


def square_root(value: Value) -> Value | None:
    """u if the value is a positive rational times u**2. An indicator is its own square."""
    if len(normal(value)) > 0 and all(atom.op == "step" for atom in value.atoms):
        return value if normal(value**2) == normal(value) else None
    scale, factors = factored(rootless(value))
    root = ONE
    for factor, k in factors:
        if factor.atom and factor.atom.op == "exp":
            root *= exp(factor.atom.args[0] * k / 2)
        elif k % 2 == 0:
            root *= factor ** (k // 2)
        else:
            return None
    return root if scale > 0 else None


def root_of(atom: Atom) -> Value | None:
    """u if an expectation is that of u**2, or of norm(u)**2."""
    match term_of(atom.value):
        case App(args=(App("**", (App("norm", (vector,), sort=None), exponent)), *_)):
            if evaluate(exponent, {}) == ONE * 2:
                return evaluate(vector, {})
    return square_root(body(atom))


def with_atom(value: Value, old: Atom, new: Value) -> Value:
    """As `replace`, but only where the atom stands by itself, and not within other atoms."""
    images = [new if atom == old else atom.value for atom in value.atoms]
    return compose(value, images) if old in value.atoms else value
