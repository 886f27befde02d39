"""Shows values independent: each is a function of its own block of one independent family."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations, product

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.evaluation import body_at
from rvc_verify.kernel.functions import NONNEGATIVE
from rvc_verify.kernel.rules import quantifiers
from rvc_verify.kernel.rules.dependence import Block, members_of, support
from rvc_verify.kernel.rules.probability import ways_apart
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value
from rvc_verify.kernel.vectors import times
from rvc_verify.language import Formula, General, Independent
from rvc_verify.prover.algebra.polynomials import by_key, exp
from rvc_verify.prover.richer import rules
from rvc_verify.prover.richer.instances import meet_clauses
from rvc_verify.prover.richer.probability.moments import factors_of, parts, sources
from rvc_verify.prover.state import Proof, Stuck

MAX_FACTORS = 6  # of a monomial that is parted in two
MAX_INDICES = 4  # that are tried for the clause of `independent(...) for j in ...`


def indices(values: Sequence[Value]) -> list[Value]:
    """Whatever the random entries and binders in some values take as an argument."""
    found = (arg for value in values for atom in by_key(sources(value)) for arg in atom.args)
    return list(dict.fromkeys(arg for arg in found if not arg.random and not arg.vector))[:MAX_INDICES]


def families(proof: Proof, values: Sequence[Value]) -> Iterator[tuple[General, tuple[Value, ...]]]:
    """The instances of hypotheses of independence on whose members alone the values depend."""
    for formula in proof.context.general:
        if not isinstance(formula.body, Independent):
            continue
        for at in product(indices(values), repeat=len(formula.clauses)):
            try:
                blocks(formula, at, values)
            except Rejected:
                continue
            yield formula, at


def point_of(formula: General, at: Sequence[Value]) -> dict[str, Value]:
    return {clause.variable.name: value for clause, value in zip(formula.clauses, at, strict=True)}


def blocks(formula: General, at: Sequence[Value], values: Sequence[Value]) -> list[list[Block]]:
    assert isinstance(formula.body, Independent)
    return [list(support(value, members_of(formula.body, point_of(formula, at)))) for value in values]


def show_apart(proof: Proof, formula: General, at: Sequence[Value], values: Sequence[Value]) -> None:
    assert isinstance(formula.body, Independent)
    supports = blocks(formula, at, values)
    for first, second in combinations(supports, 2):
        for one, other in product(first, second):
            ways = ways_apart(one, other)
            if not any(proof.holds(*way) for way in ways) and not any(
                value.rational is None and proof.attempt(partial(shown, value=value, signs=signs), 0)
                for value, signs in ways
            ):
                raise Stuck
    members = members_of(formula.body, point_of(formula, at))
    for margin in (margin for own in supports for block in own for margin in members.margins(block)):
        proof.show(margin, NONNEGATIVE)
    meet_clauses(proof, formula, at)
    rules.instance(proof, formula, at)


def shown(proof: Proof, value: Value, signs: frozenset[int]) -> None:
    proof.show(value, signs)


def show_independent(proof: Proof, values: Sequence[Value]) -> None:
    for formula, at in families(proof, values):
        if proof.attempt(partial(show_apart, formula=formula, at=at, values=values)):
            return
    if sum(value.random for value in values) > 1:
        raise Stuck


def premise(proof: Proof, formula: Formula, points: Sequence[Mapping[str, Value]]) -> None:
    """A lemma's assumption of independence, for any two members of its family."""
    if not isinstance(formula, General) or not isinstance(formula.body, Independent):
        raise Stuck
    show_independent(proof, quantifiers.members(formula.body, points))


def has_independent_terms(proof: Proof, atom: Atom) -> bool:
    """A quick guess for a Sum or a Prod: its terms are functions of one family that is independent."""
    return atom.sort.random and any(families(proof, [body_at(atom, atom.args[0])]))


def pieces(monomial: Value) -> list[Value]:
    """Factors of a monomial, with exp(u + v) as exp(u) and exp(v), and an inner product as its two vectors."""
    found = []
    has_one_product = sum(k for p, k in factors_of(monomial) if p.vector or (p.atom and p.atom.op == "dot")) == 1
    for factor, k in factors_of(monomial):
        match factor.atom:
            case Atom(op="exp", args=(exponent,)):
                found += [exp(c * term * k) for term, c in parts(exponent).items()]
            case Atom(op="dot", args=(u, v)) if has_one_product and u != v:
                found += [u, v]
            case _:
                found.append(factor**k)
    return found


def joined(factors: Sequence[Value]) -> Value:
    """The product of some pieces, as a monomial."""
    result, exponent = ONE, ZERO
    for factor in factors:
        if factor.atom and factor.atom.op == "exp":
            exponent += factor.atom.args[0]
        else:
            result = times(result, factor)
    return result * exp(exponent)


def independent_factors(proof: Proof, monomial: Value) -> tuple[Value, Value]:
    """Two values, shown to be independent, whose product is the monomial."""
    factors = pieces(monomial)
    if 1 < len(factors) <= MAX_FACTORS and any(families(proof, [monomial])):
        for count in range(1, len(factors) // 2 + 1):
            for chosen in combinations(range(len(factors)), count):
                left = joined([factors[i] for i in chosen])
                right = joined([factor for i, factor in enumerate(factors) if i not in chosen])
                if left.random and right.random and proof.attempt(partial(show_independent, values=[left, right])):
                    return left, right
    raise Stuck
