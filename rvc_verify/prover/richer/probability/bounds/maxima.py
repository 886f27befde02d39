"""Bounds on the mean of a Max, from the moments or the generating functions of its terms."""

from collections.abc import Iterator
from functools import partial

from rvc_verify.kernel.evaluation import body_at
from rvc_verify.kernel.functions import NONNEGATIVE, log
from rvc_verify.kernel.rules.totals import limits
from rvc_verify.kernel.substitution import replace
from rvc_verify.kernel.values import ONE, Atom, Value, variable
from rvc_verify.prover.algebra.polynomials import linear
from rvc_verify.prover.richer import totals
from rvc_verify.prover.richer.lemmas import Given
from rvc_verify.prover.richer.probability.averages import conclusion, scaled_bound
from rvc_verify.prover.richer.probability.binders import summed
from rvc_verify.prover.richer.probability.bounds.estimates import ABOVE, BELOW, Estimate, above_body, put_bound
from rvc_verify.prover.richer.probability.bounds.exponential import bounds_generating_function, quadratic
from rvc_verify.prover.richer.probability.linearity import evaluated
from rvc_verify.prover.richer.probability.moments import (
    body,
    exponent_of,
    exponents,
    mean,
    means,
    only,
    parts,
    rootless,
    share_between,
    summand,
    surface,
    term_within,
)
from rvc_verify.prover.richer.probability.places import at_index, persist, recall_hypotheses
from rvc_verify.prover.richer.probability.ranges import range_of
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import Move, Proof, Stuck


def moment_lemma(moment: Atom, term: Value) -> tuple[str, Value, dict[str, Value]] | None:
    """The lemma by which a moment of its terms bounds a Max, with what it takes for Y and for its rate or power."""
    if not (found := exponent_of(moment)):
        a = share_between(exponents(body(moment)), {}, exponents(term))
        return None if a is None else ("maximum-from-moments", body(moment), {"a": a})
    for name, unit in (("maximum-from-exponential", term), ("maximum-from-square-exponential", rootless(term**2))):
        if found[0] == ONE and not (rate := rootless(found[1]) / unit).random:
            return name, found[1], {"s": rate}
    return None


def attained(proof: Proof, binder: Atom) -> Iterator[Value]:
    """The indices at which the proof knows another Max over the same range, which is not random, to be attained.

    Example: E[Max(a[j] + X*b[j], (j, 1, N))] >= Max(a[j], (j, 1, N)) if N >= 1, E[X] == 0
    """
    for largest, term in proof.solved.items():
        if largest.op == "Max" and not largest.random and limits(largest) == limits(binder):
            yield from map(variable, sorted(term.names - largest.names))


def of_maximum(proof: Proof, atom: Atom, side: int) -> Iterator[Estimate]:
    """A Max is bounded by the generating function or a moment of its terms, or by the root of its own second moment.
    A function of it is at most the Sum over its terms. From below, it is at least its first term, or the one
    at which a Max that is not random is attained.

    Example: E[Max(abs(X[i]), (i, 1, n))] <= sqrt(n) if n >= 1, E[X[i]**2] <= 1 for i in 1..n
    """

    def by_moment(proof: Proof, binder: Atom) -> Value:
        inner, j = at_index(proof, binder)
        term = body_at(binder, j)
        recall_hypotheses(inner, mean(term))
        for moment in means(*(fact for fact, _ in inner.hypotheses)):
            if found := moment_lemma(moment, term):
                name, y, numbers = found
                numbers["b"] = evaluated(inner, moment.value, ABOVE, expanding=False)
                if not any(j.names <= number.names for number in numbers.values()):
                    given: Given = {"X[]": summand(binder), "Y[]": totals.lambda_of(y, j), "N": binder.args[1]}
                    return conclusion(proof, name, {**given, **numbers})[1]
        raise Stuck

    def by_square(proof: Proof) -> Value:
        return conclusion(proof, "mean-below-root", {"X": term_within(atom)})[1]

    def by_sum(proof: Proof, binder: Atom) -> Value:
        return above_body(proof, atom, side, summed(binder, lambda k: replace(value, binder, body_at(binder, k))))

    def by_generating_function(proof: Proof, binder: Atom) -> Value:
        inner, j = at_index(proof, binder)
        term, given = body_at(binder, j), {"N": binder.args[1]}
        if term.atom and term.atom.op == "abs":
            name, term = "subgaussian-maximum-abs", term.atom.args[0]
            given["v"] = quadratic(inner, term)[1]
        else:
            name = "subgaussian-maximum-shifted"
            given["m"], given["v"] = quadratic(inner, term)
        if any(j.names <= number.names for number in given.values()):
            raise Stuck
        persist(proof)
        return conclusion(proof, name, {"X[]": totals.lambda_of(term, j), **given})[1]

    value = body(atom)
    for binder in [part for part in surface(value) if part.op == "Max" and part.random][:1]:
        line = linear(value, binder)
        if line and proof.holds(line[0] * side * BELOW, NONNEGATIVE):
            for index in (*attained(proof, binder), binder.args[0]):
                yield partial(above_body, atom=atom, side=side, other=replace(value, binder, body_at(binder, index)))
        elif side == ABOVE:
            if value == binder.value:
                if binder.args[0] == ONE and not binder.args[1].random:
                    way = by_generating_function if bounds_generating_function(proof) else by_moment
                    yield partial(way, binder=binder)
                yield by_square
            yield partial(by_sum, binder=binder)


def subgaussian(proof: Proof, goal: Fact) -> Iterator[Move]:
    """The maximum of N sub-Gaussian values. The goal says which variance they would need, and then that is proved.

    Example: E[Max(X[j], (j, 1, N))] <= sqrt(2*log(N)) if N >= 1, abs(X[j]) <= 1 for j in 1..N,
        E[X[j]] == 0 for j in 1..N
    """

    def run(inner: Proof, atom: Atom, scale: Value, name: str, given: Given) -> None:
        persist(inner)
        inner.show(scale, NONNEGATIVE)
        own, bound = conclusion(inner, name, given)
        if own != atom.value:
            scaled_bound(inner, atom, scale, own, bound)
        put_bound(inner, goal, atom, scale * bound, ABOVE)

    for atom in means(goal[0]) if goal[1] == NONNEGATIVE and not goal[0].random else ():
        line, (binder, scale) = linear(goal[0], atom), multiple_of_atom(body(atom))
        if line and binder and binder.op == "Max" and binder.args[0] == ONE and not binder.args[1].random:
            for factor, name, given in maximal_inequalities(proof, binder, -line[1] / line[0] / scale):
                yield Move(0, partial(run, atom=atom, scale=scale * factor, name=name, given=given))


def multiple_of_atom(value: Value) -> tuple[Atom | None, Value]:
    """The one random atom of which a value is a fixed multiple, if there is one, and the factor."""
    match list(parts(value).items()):
        case [(unit, c)]:
            return unit.atom, c
    return None, ONE


def maximal_inequalities(proof: Proof, binder: Atom, allowed: Value) -> Iterator[tuple[Value, str, Given]]:
    """Lemmas that would give a Max the allowed mean, each with the factor that is first taken out of its terms."""
    count, j = binder.args[1], totals.placeholder(binder.value)
    inner, c = multiple_of_atom(body_at(binder, j))
    if log(count).atom and (line := linear(allowed, only(log(count)))):
        given: Given = {"X[]": summand(binder), "N": count, "s": ONE / line[0], "b": line[1] / line[0]}
        yield ONE, "soft-maximum-bound", given
    suffix, terms = "", summand(binder)
    if inner and inner.op == "abs":
        suffix, terms, inner = "-abs", totals.lambda_of(inner.args[0] * c, j), inner.args[0].atom
    variance = rootless(allowed**2) / (log(count * 2 if suffix else count) * 2)
    if inner and inner.op == "Sum" and inner.args[0] == ONE and not j.names <= c.names | inner.args[1].names:
        place, i = at_index(proof, only(totals.put(inner.value, j, ONE)))
        sign, weight = multiple_of_atom(body_at(inner, i))
        is_sign = sign and not j.names <= sign.names and range_of(place, sign.value) == (-ONE, ONE)
        if sign and is_sign and f"massart-bound{suffix}" in proof.search.statements:
            factors: Given = {"X[]": totals.lambda_of(sign.value, i), "a[]": totals.lambda_of(weight, j, i)}
            yield c, f"massart-bound{suffix}", {**factors, "n": inner.args[1], "N": count, "V": variance / c**2}
    yield ONE, f"subgaussian-maximum{suffix}", {"X[]": terms, "N": count, "v": variance}
