"""Totals (sums, series, integrals and expectations) as linear maps of their bodies."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count

from flint import fmpq

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.binders import INTEGRALS, LIMITS, MEANS
from rvc_verify.kernel.evaluation import body_at, evaluate
from rvc_verify.kernel.functions import NULL, Signs, apply, gap
from rvc_verify.kernel.rules.dependence import conditions_of
from rvc_verify.kernel.rules.totals import limits, range_of, rebound
from rvc_verify.kernel.spelling import term_of
from rvc_verify.kernel.substitution import compose, replace
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value, factored, ring, variable
from rvc_verify.kernel.vectors import times
from rvc_verify.language import App, Binder, Lambda, Var, substitute
from rvc_verify.language.operators import CONDITIONAL, EXPECTATION
from rvc_verify.language.terms import OO, unused_name
from rvc_verify.prover.algebra.polynomials import coefficients, horner, monomials
from rvc_verify.prover.richer import rules
from rvc_verify.prover.state import Proof

TOTALS = ("Sum", "Sum to oo", *INTEGRALS, *MEANS)
INDEX = variable("§")  # stands for the index, in a body that is looked at outside its binder
MAX_SHIFT = 4  # the whole constant in a limit or an exponent that `fingerprint` takes out
Pair = tuple[Value, Atom]  # a coefficient and a total


def placeholder(*values: Value) -> Value:
    """An index that the values do not mention."""
    taken = frozenset().union(*(value.names for value in values))
    return variable(next(name for k in count(1) if (name := "§" * k) not in taken))


@lru_cache(maxsize=20_000)
def body(atom: Atom, index: Value = INDEX) -> Value:
    return body_at(atom, index)


def put(value: Value, old: Value, new: Value) -> Value:
    return replace(value, old.atoms[0], new)


@lru_cache(maxsize=20_000)
def binder(op: str, inside: Value, ends: tuple[Value, ...], index: Value = INDEX) -> Value:
    """The binder of a kind with a body in `index`. The ends of an expectation are its conditions."""
    terms = [term_of(end) for end in ends]
    if op in MEANS:
        return evaluate(App(CONDITIONAL if terms else EXPECTATION, (term_of(inside), *terms)), {})
    low, high = (*terms, OO)[:2]
    return evaluate(Binder(op.removesuffix(" to oo"), term_of(inside), index.atoms[0].detail, low, high), {})


def like(atom: Atom, inside: Value, index: Value = INDEX) -> Value:
    """The binder of the same kind and range, with another body."""
    return binder(atom.op, inside, (*limits(atom), *conditions_of(atom)), index)


def lambda_of(value: Value, *indices: Value) -> Lambda:
    """A value as a function of some placeholders, by default of INDEX."""
    names: dict[str, Var] = {}
    for index in indices or (INDEX,):
        atom = index.atoms[0]
        names[atom.detail] = Var(unused_name("t", {*value.names, *(v.name for v in names.values())}), sort=atom.sort)
    return Lambda(tuple(name.name for name in names.values()), substitute(term_of(value), names))


def varies(value: Value, atom: Atom, index: Value = INDEX) -> bool:
    """Whether a value may not be taken out of a total."""
    if atom.op in MEANS:
        given = {condition.atom for condition in conditions_of(atom)}
        return any(part.random and part not in given for part in value.atoms)
    return index.names <= value.names


def parted(value: Value, atom: Atom, index: Value = INDEX) -> dict[Value, Value]:
    """A body as Σ c·m, by m: each c can be taken out of the total, and each m is a product that varies, or 1."""
    moving = [varies(part.value, atom, index) or part.sort.vector for part in value.atoms]
    below = ONE
    for factor, k in factored(value.denominator)[1]:
        below *= factor**k if varies(factor, atom, index) else ONE
    found: dict[Value, Value] = {}
    for powers, term in zip(value.num.monoms(), monomials(value), strict=True):
        own = tuple(k * is_moving for k, is_moving in zip(powers, moving, strict=True))
        product = value.part(ring(len(value.atoms)).from_dict({own: 1})) / below
        found[product] = found.get(product, ZERO) + term / value.denominator / product
    return found


def combination(value: Value, among: Sequence[Atom] | None = None) -> tuple[list[Pair], Value]:
    """(pairs, rest) with value = Σ c·total + rest. Of a product of totals, the first is taken and the others stay in
    its coefficient. Where the value has dot(v, total), the coefficient is the vector v."""
    pairs, rest = [], value
    for atom in top_totals(value) if among is None else among:
        coefficient = coefficient_of(rest, atom)
        if coefficient != ZERO:
            pairs.append((coefficient, atom))
            rest -= times(coefficient, atom.value)
    return pairs, rest


def top_totals(value: Value) -> list[Atom]:
    inner = [arg.atoms[0] for atom in value.atoms if atom.op == "dot" for arg in atom.args]
    return [atom for atom in dict.fromkeys([*value.atoms, *inner]) if atom.op in TOTALS]


def coefficient_of(value: Value, total: Atom) -> Value:
    top, found = value * value.denominator, ZERO
    for atom in value.atoms:
        if atom == total or (atom.op == "dot" and total.value in atom.args):
            low, *high = coefficients(top, atom)
            other = ONE if atom == total else atom.args[atom.args[0] == total.value]
            top, found = low, found + horner(high, atom.value) * other
    return found / value.denominator


def compare(proof: Proof, pairs: Sequence[Sequence[Value]], signs: Signs) -> None:
    """Give Σ c·total a sign, by proving it of the terms."""

    def pointwise(inner: Proof, index: Value) -> None:
        bodies = [ONE if total == ONE else body_at(total.atoms[0], index, inner.demand) for _, total in pairs]
        terms = sum((times(c, each) for (c, _), each in zip(pairs, bodies, strict=True)), ZERO)
        inner.admit(terms, *(c for c, _ in pairs))
        inner.enter_terms(None if kind in MEANS else index)  # type: ignore[attr-defined]
        goal.append((gap(terms, ZERO), signs))
        inner.reduce_to(*goal[0])

    kind = next(total.atoms[0].op for _, total in pairs if total != ONE)
    goal: list[tuple[Value, Signs]] = []
    proof.admit(*(part for pair in pairs for part in pair))
    rules.termwise(proof, pairs, pointwise)
    place = "At each outcome" if kind in MEANS else "At each point" if kind in INTEGRALS else "Term by term"
    if goal and not goal[0][0].closed:
        rules.tell(proof, f"{place}, {{}}.", goal[0])
    else:
        proof.say(f"{place}, the two sides agree.")
    proof.add(gap(sum((times(c, total) for c, total in pairs), ZERO), ZERO), signs)


def equate(proof: Proof, atom: Atom, new: Value) -> None:
    """Show that a total equals a combination of totals over its range, with a constant if they are expectations."""
    proof.admit(atom.value, new)
    pairs, rest = combination(new, [total for total in top_totals(new) if same_range(total, atom)])
    others = [[-c, total.value] for c, total in pairs] + [[-rest, ONE]] * (rest != ZERO)
    difference = gap(atom.value, new)
    proof.lemma(difference, NULL, lambda inner: compare(inner, [[ONE, atom.value], *others], NULL), quiet=True)


def same_range(one: Atom, other: Atom) -> bool:
    return one.op == other.op and range_of(one) == range_of(other)


# Which binders look equal. This only guides the search, so it takes every power and quotient to be defined.


@lru_cache(maxsize=20_000)
def fingerprint(value: Value) -> Value:
    """The same for many values that are equal: products of exponentials, squares of roots, rearranged bodies."""
    try:
        value = compose(value, [atom_print(atom) for atom in value.atoms]) if value.atoms else value
        for atom in value.atoms:
            if atom.op in ("sqrt", "abs"):
                square = atom.args[0] if atom.op == "sqrt" else atom.args[0] ** 2
                top, bottom = (
                    without_square(part, atom, square) for part in (value * value.denominator, value.denominator)
                )
                value = top / bottom
    except Rejected:
        pass
    return value


def without_square(polynomial: Value, root: Atom, square: Value) -> Value:
    parts = coefficients(polynomial, root)
    return horner(parts[::2], square) + root.value * horner(parts[1::2], square)


def atom_print(atom: Atom) -> Value:
    if atom.op in LIMITS:
        return binder_print(atom)
    args = [fingerprint(arg) for arg in atom.args]
    if atom.op in ("exp", "**"):
        product = ONE
        for scale, unit in exponents(args[-1]):
            product *= apply(atom.op, *args[:-1], unit) ** scale
        return product
    return apply(atom.op, *args, detail=atom.detail) if args else atom.value


def exponents(exponent: Value) -> Iterator[tuple[int, Value]]:
    for term in monomials(exponent):
        scale, unit = (term / exponent.denominator).monic
        yield (int(scale.p), unit / scale.q) if abs(scale.p) <= MAX_SHIFT else (1, unit * scale)


def constant_term(value: Value) -> int:
    number = value.num.to_dict().get((0,) * len(value.atoms), fmpq(0)) if value.den.is_one() else fmpq(0)
    return int(number.p) if number.q == 1 else 0


def binder_print(atom: Atom) -> Value:
    index = placeholder(atom.value)
    extra = constant_term(atom.args[1]) if atom.op in ("Sum", "Prod") and not atom.args[1].closed else 0
    if 0 < abs(extra) <= MAX_SHIFT:  # the upper limit loses its constant
        last, sign = atom.args[1] - extra, 1 if extra > 0 else -1
        result = fingerprint(rebound(atom, atom.op, atom.args[0], last))
        for k in range(1, extra + 1) if extra > 0 else range(extra + 1, 1):
            term = fingerprint(body(atom, last + k))
            result = result + term * sign if atom.op == "Sum" else result * term**sign
        return result
    inside = fingerprint(body(atom, index))
    if atom.op not in TOTALS:
        return like(atom, inside, index)
    return sum((c * like(atom, m, index) for m, c in parted(inside, atom, index).items()), ZERO)


def ratio(one: Value, other: Value) -> Value | None:
    """What seems to be one/other, if that is a number."""
    one, other = fingerprint(one), fingerprint(other)
    found = None if other == ZERO else fingerprint(one / other)
    return None if found is None or found.vector else found


def width(atom: Atom) -> Value | None:
    """The total of 1, where it is finite."""
    if atom.op in MEANS:
        return ONE
    return atom.args[1] - atom.args[0] + int(atom.op == "Sum") if LIMITS[atom.op] == 2 else None
