"""The two ways to a fact about expectations: it holds at each outcome, or it is a lemma of the library."""

from collections.abc import Sequence
from functools import partial

from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import NONNEGATIVE, NULL, Signs, gap
from rvc_verify.kernel.spelling import term_of
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value
from rvc_verify.prover.richer import lemmas, rules
from rvc_verify.prover.richer.probability.indicators import at_most_one, by_cases, steps
from rvc_verify.prover.richer.probability.moments import (
    Pair,
    combined,
    pointwise_value,
)
from rvc_verify.prover.richer.rewriting import chain
from rvc_verify.prover.state import Proof, Stuck


def average(proof: Proof, pairs: Sequence[Pair], signs: Signs) -> None:
    """Quietly give a combination of expectations a sign that it has at each outcome."""
    total = gap(combined(pairs), ZERO)
    proof.admit(*(part for pair in pairs for part in pair))

    def inside(inner: Proof, _: Value) -> None:
        inner.admit(*(c for c, _ in pairs), terms := gap(pointwise_value(pairs), ZERO))
        if len(steps(terms)) == 1 and not inner.holds(terms, signs):
            at_most_one(inner, terms)
        if steps(terms):
            inner.lemma(terms, signs, partial(by_cases, goal=(terms, signs)), quiet=True)
        inner.show(terms, signs)

    if not proof.holds(total, signs):
        rules.termwise(proof, pairs, inside)
    proof.context.require(total, signs)


def equate(proof: Proof, atom: Atom, pairs: Sequence[Pair]) -> Value:
    average(proof, [(ONE, atom.value), *((-c, total) for c, total in pairs)], NULL)
    return combined(pairs)


def scaled_bound(proof: Proof, atom: Atom, scale: Value, own: Value, bound: Value) -> Value:
    """A bound on an expectation whose body is at most `scale` times that of `own`, from a bound on that."""
    average(proof, [(scale, own), (-ONE, atom.value)], NONNEGATIVE)
    proof.arith([scale, bound - own], [scale * own - atom.value])
    return scale * bound


def conclusion(proof: Proof, name: str, given: lemmas.Given) -> tuple[Value, Value]:
    """Apply a lemma of the library, and give the two sides of its conclusion."""
    lemmas.apply(proof, name, given)
    return sides_of(proof, name, given)


def sides_of(proof: Proof, name: str, given: lemmas.Given) -> tuple[Value, Value]:
    if name not in proof.search.statements:
        raise Stuck
    statement = proof.search.statements[name]
    terms = {key: term_of(part) if isinstance(part, Value) else part for key, part in given.items()}
    link = statement.show[0].substitute(terms)
    return evaluate(link.left, {}), evaluate(link.right, {})


def by_lemma(proof: Proof, atom: Atom, name: str, given: lemmas.Given) -> Value:
    """The right side of a lemma whose left side is the expectation, perhaps spelt differently."""
    own, new = conclusion(proof, name, given)
    chain(proof, atom.value, equate(proof, atom, [(ONE, own)]), new)
    return new
