"""Values as terms: 2**i for exp(i*log(2)), x for sqrt(x)**2, and a sum of fractions where that is the shorter."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce

from flint import fmpq

from rvc_verify.kernel.context import Context
from rvc_verify.kernel.functions import NONZERO, apply
from rvc_verify.kernel.spelling import as_extreme, atom_term, fraction, term_of, total
from rvc_verify.kernel.substitution import compose
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value, factored, variable
from rvc_verify.language import NEGATE, App, Binder, Term, free_names, number, text
from rvc_verify.prover.algebra.polynomials import (
    coefficients,
    exp,
    linear,
    monomials,
    open_atoms,
    size,
    without_squared_roots,
)
from rvc_verify.prover.wording.definitions import with_names
from rvc_verify.prover.wording.indices import renamed
from rvc_verify.prover.wording.products import exponential, quotient
from rvc_verify.prover.wording.signs import KnownSigns
from rvc_verify.prover.wording.vectors import folded
from rvc_verify.prover.wording.vocabulary import Vocabulary

MAX_TERMS = 40  # a longer polynomial is not shown anyway
STAND_IN = "#"  # begins the name of a variable that stands for a term which the normal form would take apart
MAX_POWER, MAX_BASE_TERMS = 12, 3  # of bases that are multiplied together
MAX_CONSTANT = 12  # characters, of a number under a log

Signed = tuple[bool, Term]  # whether there is a minus before the term


def shortest(*terms: Term) -> Term:
    return min(terms, key=lambda term: len(text(term)))


def multiplied(factors: list[Term]) -> Term:
    factors = [inner for factor in factors for inner in factors_of(factor)]
    return reduce(lambda a, b: App("*", (a, b)), factors) if factors else number(1)


def negated(term: Term) -> Term:
    """-a*b rather than -(a*b)."""
    if isinstance(term, App) and term.op in ("*", "/"):
        return App(term.op, (negated(term.args[0]), term.args[1]))
    return App(NEGATE, (term,))


def added(signed: list[Signed]) -> Term:
    """The terms with a plus come first."""
    if not signed:
        return number(0)
    (negative, first), *rest = sorted(signed, key=lambda pair: pair[0])
    return total([(False, negated(first) if negative else first), *rest])


def is_function(atom: Atom) -> bool:
    return atom.detail.startswith(STAND_IN) if atom.op == "var" else not atom.closed


def count_functions(value: Value) -> int:
    return sum(bool(atom.args) and not atom.closed for atom in value.all_atoms())


def is_ceiling(atom: Atom) -> bool:
    """The normal form holds ceil(x) as -floor(-x)."""
    return atom.op == "floor" and all(c < 0 for c in atom.args[0].num.coeffs())


def is_constant_power(atom: Atom) -> bool:
    return atom.op == "exp" and atom.closed and any(inner.op == "log|" for inner in atom.args[0].atoms)


def multiple_of(part: Value, value: Value) -> tuple[Value, Value] | None:
    """(weight, rest), if value = weight*part + rest is shorter and one of the part's atoms is gone from it."""
    moving = [atom for atom in open_atoms(part) if atom.args] or open_atoms(part)
    if len(part.num) < 2 or not moving or not all(linear(value, atom) for atom in moving):
        return None
    for atom in moving:
        if (own := linear(part, atom)) and (whole := linear(value, atom)):
            weight = whole[0] / own[0]
            rest = value - weight * part
            is_short = len(rest.num) + len(weight.num) < len(value.num) and len(weight.den) <= len(value.den)
            if is_short and atom not in rest.atoms + weight.atoms:
                return weight, rest
    return None


def groups(value: Value) -> list[Value]:
    """The terms of a value, those with the same functions taken together, and those with none if it is a fraction."""
    special = [i for i, atom in enumerate(value.atoms) if is_function(atom)]
    found: dict[object, Value] = {}
    for powers, term in zip(value.num.monoms(), monomials(value), strict=True):
        functions = tuple(powers[i] for i in special)
        key = functions if any(functions) or len(value.den) > 1 else (None, powers)
        found[key] = found.get(key, ZERO) + term
    return [group / value.denominator for group in found.values()]


def with_roots_cancelled(value: Value) -> Value:
    """sqrt(x) for x/sqrt(x)."""
    for factor, k in factored(value)[1]:
        if k == -1 and (atom := factor.atom) and atom.op == "sqrt" and not atom.closed:
            cancelled = value * factor**2 / atom.args[0]
            if cancelled.denominator.monic[1] == (value * factor).denominator.monic[1]:
                value = cancelled
    return value


def factors_of(term: Term) -> list[Term]:
    return [*factors_of(term.args[0]), term.args[1]] if isinstance(term, App) and term.op == "*" else [term]


@dataclass(eq=False)
class Writer:
    context: Context
    vocabulary: Vocabulary
    stand_ins: dict[str, Term] = field(default_factory=dict)
    # Several ways to write a value are tried, and they share most of their parts.
    terms: dict[Value, Term] = field(default_factory=dict)
    products: dict[Value, Signed] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.orient = KnownSigns(self.context)

    def stand_in(self, term: Term) -> Value:
        term = with_names(term, self.vocabulary)
        name = STAND_IN + text(term)
        self.stand_ins[name] = term
        return variable(name)

    def term(self, value: Value) -> Term:
        if value not in self.terms:
            self.terms[value] = self.vocabulary.names.get(value) or self.best_term(value)
        return self.terms[value]

    def best_term(self, value: Value) -> Term:
        if value.rational is not None:
            return added([(bool(value.rational < 0), number(abs(fraction(value.rational))))])
        if len(value.num) + len(value.den) > MAX_TERMS:
            return term_of(value)
        if (extreme := as_extreme(value, self.term)) is not None:
            return extreme
        value = self.reassembled(value)
        if len(value.num) <= 1:
            return self.as_product(value)
        return shortest(self.as_sum(value), self.as_product(value))

    def reassembled(self, value: Value) -> Value:
        """Put stand-ins for each ceil, and for each of the author's sums and logs that the value holds whole."""
        value = folded(without_squared_roots(value), self.term, self.stand_in)
        if any(is_ceiling(atom) or is_constant_power(atom) for atom in value.atoms):
            value = compose(value, [self.image(atom) for atom in value.atoms])
        for parts in (self.vocabulary.names, self.vocabulary.logs):
            while found := [(*split, term) for part, term in parts.items() if (split := multiple_of(part, value))]:
                weight, rest, term = min(found, key=lambda way: len(way[0].num) + len(way[1].num))
                value = rest + weight * self.stand_in(term)
        return self.with_one_log(value)

    def image(self, atom: Atom) -> Value:
        if is_constant_power(atom):
            return exponential(atom.args[0], self.orient)
        return self.ceiling(atom) if is_ceiling(atom) else atom.value

    def with_one_log(self, value: Value) -> Value:
        """log(2*pi) for log(2) + log(pi), and log(10) for the logs of its primes."""
        logs = [atom for atom in value.atoms if atom.op == "log|" and atom.closed and self.orient(atom.args[0]) == 1]
        parts = [linear(value, atom) for atom in logs]
        weights = [part[0].monic for part in parts if part]
        if len(logs) < 2 or len(weights) < len(logs) or len({weight for _, weight in weights}) > 1:
            return value
        unit = reduce(fmpq.gcd, (scale for scale, _ in weights), fmpq(0))
        unit = -unit if all(scale < 0 for scale, _ in weights) else unit
        powers = {atom: int(scale / unit) for atom, (scale, _) in zip(logs, weights, strict=True)}
        if max(map(abs, powers.values())) > MAX_POWER:
            return value
        inner = self.term(reduce(Value.__mul__, (atom.args[0] ** k for atom, k in powers.items())))
        apart = sum((atom.value * k for atom, k in powers.items()), ZERO)
        if len(text(inner)) > MAX_CONSTANT:
            return value
        return value + weights[0][1] * unit * (self.stand_in(App("log", (inner,))) - apart)

    def ceiling(self, atom: Atom) -> Value:
        return -self.stand_in(App("ceil", (self.term(-atom.args[0]),)))

    def as_sum(self, value: Value) -> Term:
        parts = groups(value)
        if len(parts) == 1:
            parts = [term / value.denominator for term in monomials(value)]
        return added([self.signed_product(part) for part in parts])

    def as_product(self, value: Value) -> Term:
        return added([self.signed_product(value)])

    def signed_product(self, value: Value) -> Signed:
        if value not in self.products:
            if named := self.with_a_part(value, self.vocabulary.names):
                self.products[value] = self.signed_product(named)
            else:
                rooted = self.with_a_part(value, self.vocabulary.roots)
                ways = [*([self.signed_product(rooted)] if rooted else []), self.factorised(value)]
                self.products[value] = min(ways, key=lambda way: len(text(way[1])))
        return self.products[value]

    def with_a_part(self, value: Value, parts: Mapping[Value, Term]) -> Value | None:
        """The value as a multiple of the part that absorbs most of it, which must be more than it leaves behind."""
        ways = []
        for part, term in parts.items():
            is_near = not part.closed and part.names <= value.names and count_functions(value)
            for k in (1, -1) if is_near else ():
                rest = quotient(value, part, k, self.orient.strict)
                if count_functions(rest) < count_functions(value) and self.is_defined(rest, value):
                    ways.append((size(rest), rest * self.stand_in(term) ** k))
        return min(ways, key=lambda way: way[0])[1] if ways else None

    def is_defined(self, new: Value, old: Value) -> bool:
        """Whether the new value divides only by what the old one did, or by what is known not to be 0."""
        divisors = {factor for factor, k in factored(old)[1] if k < 0}
        return all(k > 0 or factor in divisors or self.context.holds(factor, NONZERO) for factor, k in factored(new)[1])

    def factorised(self, value: Value) -> Signed:
        """Each factor is turned the way in which it is positive, or else so that it takes up a minus."""
        scale, factors = factored(with_roots_cancelled(value))
        sums = [factor for factor, _ in factors if len(factor.num) > 1]
        turns = {factor: self.orient(factor) or 1 for factor in sums}
        for factor, k in factors:
            if turns.get(factor) == -1 and k % 2:
                scale = -scale
        for factor, k in factors:
            mixed = len({c > 0 for c in factor.num.coeffs()}) > 1
            if scale < 0 and k % 2 and mixed and not self.orient(factor):
                turns[factor], scale = -1, -scale
        powers = [(factor * turns.get(factor, 1), k) for factor, k in factors]
        for i, (factor, k) in enumerate(powers):  # exp(x), and not 1/exp(-x)
            if k < 0 and (atom := factor.atom) and atom.op == "exp" and all(c < 0 for c in atom.args[0].num.coeffs()):
                powers[i] = exp(-atom.args[0]), -k
        top = self.powers(abs(int(scale.p)), [(factor, k) for factor, k in powers if k > 0])
        bottom = self.powers(int(scale.q), [(factor, -k) for factor, k in powers if k < 0])
        return bool(scale < 0), App("/", (multiplied(top), multiplied(bottom))) if bottom else multiplied(top)

    def powers(self, whole: int, factors: list[tuple[Value, int]]) -> list[Term]:
        """The number, plain factors, brackets and functions, in that order, with all the roots under one sign."""

        def place(pair: tuple[Value, int]) -> int:
            atom = pair[0].atom
            if atom is None:
                return 1
            return 2 if atom.args or is_function(atom) else 0

        terms: list[Term] = [] if whole == 1 else [number(whole)]
        radicands = []
        for factor, k in sorted(factors, key=place):
            atom = factor.atom
            if atom is not None and atom.op == "sqrt" and k == 1:
                radicands.append(atom)
            elif atom is not None and atom.op == "exp":
                terms.append(self.exponential(atom.args[0] * k))
            else:
                base = self.as_sum(factor) if atom is None else self.atom(atom)
                terms.append(base if k == 1 else App("**", (base, number(k))))
        roots = [self.atom(atom) for atom in radicands]
        if len(roots) > 1 and all(isinstance(root, App) and root.op == "sqrt" for root in roots):
            together = reduce(Value.__mul__, (atom.args[0] for atom in radicands))
            root = apply("sqrt", together)
            merged = App("sqrt", (self.term(together),)) if root.atoms else self.term(root)
            roots = [shortest(merged, multiplied(roots))]
        return terms + roots

    def atom(self, atom: Atom) -> Term:
        if atom.op == "var" and atom.detail.startswith(STAND_IN):
            return self.stand_ins[atom.detail]
        if name := self.vocabulary.names.get(atom.value):
            return name
        term = atom_term(atom, self.orient.under_log, self.term)
        index = self.vocabulary.indices.get(atom.detail) if atom.args else None
        if isinstance(term, Binder) and index is not None and index not in free_names(term):
            return renamed(term, index)
        return term

    def exponential(self, u: Value) -> Term:
        plain = App("e") if u == ONE else App("exp", (self.term(u),))
        return shortest(*self.as_powers(u), plain) if u.closed else shortest(*(list(self.as_powers(u)) or [plain]))

    def as_powers(self, u: Value) -> Iterator[Term]:
        """exp(u) as a power of one of the author's bases, and as a product of powers of the arguments of its logs."""
        logs = [atom for atom in u.atoms if atom.op == "log|" and atom not in u.denominator.atoms]
        for expanded, base in self.vocabulary.bases.items() if logs else ():
            if expanded.atoms and set(expanded.atoms) <= set(u.atoms):
                exponent = u / expanded
                if set(exponent.atoms).isdisjoint(atom for atom in expanded.atoms if atom.op == "log|"):
                    yield App("**", (base, self.term(exponent)))
        alike: dict[Value, list[tuple[Value, fmpq]]] = {}  # the bases and their weights, for each exponent
        for atom in logs:
            parts = coefficients(u, atom)
            sign = self.orient.under_log(atom.args[0])
            if sign and len(parts) == 2 and not any(other.op == "log|" for other in parts[1].atoms):
                weight, exponent = parts[1].monic
                alike.setdefault(exponent, []).append((atom.args[0] * sign, weight))
                u = parts[0]
        factors = [term for exponent, bases in alike.items() for term in self.of_bases(bases, exponent)]
        if factors:
            yield multiplied([*factors, *([] if u == ZERO else [App("exp", (self.term(u),))])])

    def of_bases(self, bases: list[tuple[Value, fmpq]], exponent: Value) -> list[Term]:
        """(a/b)**x, and not a**x*b**(-x)."""
        unit = reduce(fmpq.gcd, (weight for _, weight in bases), fmpq(0))
        if all(weight < 0 for _, weight in bases):
            unit = -unit
        if any(abs(weight / unit) > MAX_POWER or len(base.num) > MAX_BASE_TERMS for base, weight in bases):
            return [App("**", (self.term(base), self.term(exponent * weight))) for base, weight in bases]
        together = self.term(reduce(Value.__mul__, (base ** int(weight / unit) for base, weight in bases)))
        if exponent * unit == ONE / 2:
            return [App("sqrt", (together,))]
        return [together if exponent * unit == ONE else App("**", (together, self.term(exponent * unit)))]
