"""Shows finite the expectation of a function of a Sum, a Prod or a Max, from those of its terms."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace as with_fields
from functools import partial

from rvc_verify.kernel.evaluation import body_at, evaluate
from rvc_verify.kernel.functions import NONNEGATIVE
from rvc_verify.kernel.rules.totals import magnitude, rebound
from rvc_verify.kernel.spelling import term_of
from rvc_verify.kernel.substitution import replace
from rvc_verify.kernel.values import ONE, Atom, Value, variable
from rvc_verify.language import Binder, Clause, Comparison, Formula, General, Var
from rvc_verify.language.terms import is_infinite
from rvc_verify.prover.algebra.polynomials import by_key
from rvc_verify.prover.richer import rules
from rvc_verify.prover.richer.closing import is_plain
from rvc_verify.prover.richer.instances import meet_clauses
from rvc_verify.prover.richer.probability import domination
from rvc_verify.prover.richer.probability.moments import (
    Given,
    body,
    mean,
    only,
    sources,
)
from rvc_verify.prover.richer.probability.places import enter
from rvc_verify.prover.richer.state import richer
from rvc_verify.prover.state import Proof, Stuck


def summed(binder: Atom, term: Callable[[Value], Value], first: Value | None = None) -> Value:
    """The Sum, over the range of a binder, of a function of the index."""
    index = "k"
    while index in term(variable("@")).names | binder.names:
        index += "'"
    limits = term_of(first or binder.args[0]), term_of(binder.args[1])
    return evaluate(Binder("Sum", term_of(term(variable(index))), index, *limits), {})


def swap(proof: Proof, binder: Atom, given: Given = ()) -> tuple[Value, Value]:
    """The expectation of a Sum and the Sum of the expectations, shown to be finite and equal."""
    outside, inside = mean(binder.value, given), summed(binder, lambda k: mean(body_at(binder, k), given))
    proof.admit(inside, *only(outside).args)
    rules.swap(proof, only(inside), only(outside), lambda inner, _: enter(inner, only(outside)))
    return outside, inside


def by_terms(proof: Proof, atom: Atom, binder: Atom) -> None:
    """A multiple of a Sum, whose terms are finite."""
    rest = body(atom) / binder.value
    total = swap(proof, binder if rest == ONE else only(summed(binder, lambda k: rest * body_at(binder, k))))[0]
    if total != atom.value:
        domination.combination(proof, atom, [(ONE, total)])


def by_all_terms(proof: Proof, atom: Atom, binder: Atom) -> None:
    """A function of a Max is that function of one of its terms, so it is at most the Sum over all of them."""

    def size(k: Value) -> Value:
        value = replace(body(atom), binder, body_at(binder, k))
        return value if proof.holds(value, NONNEGATIVE) else magnitude(value)

    def attained(inner: Proof) -> None:
        before, k = inner.context, rules.attain(inner, binder)
        rules.absorb(inner, before)
        domination.above_term(inner, only(body(total)), k)
        at_term = inner.rewrite(body(atom), binder, body_at(binder, k))
        for side in (1, -1):
            if size(k) != at_term:
                domination.below_magnitude(inner, at_term * side)
            inner.arith([body(total) - size(k)], [size(k) - at_term * side], [(at_term - body(atom)) * side])

    total = swap(proof, only(summed(binder, size)))[0]
    domination.dominated(proof, atom, [], [(ONE, total)], attained)


def from_start(proof: Proof, whole: Atom, each: rules.AtIndex) -> Value:
    """The last term of a Sum of expectations is finite, if the first is and `each` shows the later ones to be.

    Whether the last is the first cannot be settled by cases, since no case passes on that something is defined.
    """
    first, last = whole.args[:2]
    proof.show(last - first, NONNEGATIVE)
    proof.admit(body_at(whole, first, proof.demand))
    rules.termwise(proof, [(ONE, rebound(whole, "Sum", first + 1, last))], each)
    rules.split(proof, whole, first)
    rules.term(proof, whole, last)
    return body_at(whole, last)


def by_first_index(proof: Proof, atom: Atom) -> None:
    """A recurrence writes E[X[t + 1]], and its start is written apart. So E[X[k]] is finite from the start on."""
    places = {arg for source in sources(atom.value) if source.op == "family" for arg in source.args}
    indices = by_key(arg.atom for arg in places if arg.atom and arg.atom.op == "var" and proof.holds(arg, None))
    lows = [
        formula.clauses[0].limits[0]
        for formula in proof.context.written
        if formula.clauses and formula.clauses[0].limits
    ]
    starts = [low for low in dict.fromkeys(evaluate(term, {}) for term in lows if not is_infinite(term)) if low.closed]
    if len(indices) != 1 or not starts or not richer(proof).is_new("first index"):
        raise Stuck
    for first in (starts[0], starts[0] - 1):
        whole = only(
            evaluate(
                Binder("Sum", term_of(atom.value), indices[0].detail, term_of(first), term_of(indices[0].value)), {}
            )
        )
        if is_plain(proof, indices[0].value - first, NONNEGATIVE) and proof.attempt(
            partial(from_start, whole=whole, each=lambda inner, j: body_at(whole, j, inner.demand))  # noqa: B023
        ):
            richer(proof).done -= {(False, "first index")}
            return
    raise Stuck


def by_induction(proof: Proof, atom: Atom, binder: Atom, show: Callable[[Proof, Value], Value]) -> None:
    """A function of a Sum or a Prod, one term after another. `show` shows the expectation of a value finite."""
    first, last = binder.args[:2]
    end = proof.fresh("last")
    total = term_of(mean(replace(body(atom), binder, rebound(binder, binder.op, first, variable(end)))))
    clause = Clause(Var(end), (term_of(first), term_of(last)), whole=True)

    def recall(proof: Proof, k: Value) -> Value:
        """The expectation up to k, which may be just before the range."""
        shown = proof.context.general[-1]

        def each(inner: Proof, j: Value) -> None:
            meet_clauses(inner, shown, [j])
            rules.instance(inner, shown, [j])

        return from_start(proof, only(evaluate(Binder("Sum", total, end, term_of(first - 1), term_of(k)), {})), each)

    def one_more(proof: Proof, _: Formula, points: Sequence[Mapping[str, Value]]) -> None:
        k = points[0][end]
        recall(proof, k - 1)
        target, long = only(evaluate(total, points[0])), only(rebound(binder, binder.op, first, k))
        head, term = rebound(binder, binder.op, first, k - 1), body_at(binder, k)
        parted = head * term if binder.op == "Prod" else head + term

        def peel(inner: Proof) -> None:
            inner.show(k - first, NONNEGATIVE)
            rules.split(inner, long, k - 1)
            inner.rewrite(body(target), long, parted)

        longer = show(proof, replace(body(target), long, parted))
        proof.admit(*target.args)
        domination.combination(proof, target, [(ONE, longer)], peel)

    rules.general(proof, General((Comparison(total, "==", total),), (clause,)), one_more, induction=True)
    found = recall(proof, last)
    proof.context = with_fields(proof.context, general=proof.context.general[:-1])  # it says nothing else
    if atom not in proof.context.defined:
        domination.combination(proof, atom, [(ONE, found)])
