"""Goals that are not linear in their expectations: Hölder's inequality, roots of means, and tangent planes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.functions import NONNEGATIVE, NONZERO, NULL, apply
from rvc_verify.kernel.substitution import derivative, replace
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value
from rvc_verify.prover.algebra.polynomials import by_key, linear
from rvc_verify.prover.richer.probability.averages import conclusion, equate
from rvc_verify.prover.richer.probability.bounds.estimates import MAX_SQUARES, Estimate, Z, above_body, at
from rvc_verify.prover.richer.probability.finite import finite
from rvc_verify.prover.richer.probability.independence import families
from rvc_verify.prover.richer.probability.linearity import at_hand
from rvc_verify.prover.richer.probability.moments import (
    Pair,
    body,
    combined,
    exponents,
    means,
    only,
    pointwise_value,
    share_between,
    sources,
    term_under,
)
from rvc_verify.prover.richer.probability.places import persist
from rvc_verify.prover.richer.probability.pointwise import conditions, hold_pointwise, opened, usable
from rvc_verify.prover.richer.state import richer
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import Move, Proof, Stuck


def holder(proof: Proof, goal: Fact) -> Iterator[Move]:
    """If Z is at most X**a·Y**(1 - a) at each outcome, the same holds of their means. The exponents show what a is.

    Example: E[X**2]**3 <= E[abs(X)]**2*E[X**4]
    """

    def run(inner: Proof, x: Value, y: Value, z: Value, a: Value) -> None:
        richer(inner).is_new("Hölder")
        persist(inner)
        inner.admit(a)
        if y == ONE:
            conclusion(inner, "mean-below-power", {"X": term_under(x), "Z": term_under(z), "a": a})
        else:
            conclusion(inner, "holder-mixed", {"X": term_under(x), "Y": term_under(y), "Z": term_under(z), "a": a})
        inner.reduce_to(*goal)

    if goal[0].random or goal[1] in (NULL, NONZERO) or (False, "Hölder") in richer(proof).done:
        return
    found = [atom.value for atom in at_hand(proof, goal[0]) if not atom.random and not atom.sort.vector]
    found = found[:MAX_SQUARES]
    for x, y in combinations([*found, ONE], 2):
        for z in (z for z in found if z not in (x, y)):
            a = share_between(*(exponents(body(total)) for total in (x, y, z)))
            if a is not None and a != ONE / 2 and not any(proof.holds(end, NONNEGATIVE) for end in (-a, a - 1)):
                yield Move(0, partial(run, x=x, y=y, z=z, a=a))


def roots(proof: Proof, goal: Fact) -> Iterator[Move]:
    """The root of a mean is at least the mean of the root, which can be compared with others at each outcome.

    Example: E[max(X, Y)] <= sqrt(E[X**2] + E[Y**2])
    """

    def run(inner: Proof, root: Atom, c: Value, pairs: Sequence[Pair]) -> None:
        richer(inner).is_new(("root", root))
        inner.show(c, NONNEGATIVE)
        square = pointwise_value(pairs)
        total, smaller = finite(inner, square), finite(inner, apply("sqrt", square))
        equate(inner, only(total), pairs)
        larger = conclusion(inner, "jensen-root", {"X": square})[1]
        if larger != root.value:
            inner.rewrite(larger, only(total), root.args[0])
        inner.arith([larger - smaller], [root.value - larger])
        new = goal[0] - c * (root.value - smaller)
        inner.reduce_to(new, goal[1])
        inner.arith([new], [c, root.value - smaller])

    if goal[0].random or goal[1] in (NULL, NONZERO):
        return
    for root in (atom for atom in goal[0].atoms if atom.op == "sqrt"):
        line, pairs = linear(goal[0], root), opened(root.args[0], ())
        if not line or not pairs or means(line[0]) or proof.holds(-line[0], NONNEGATIVE):
            continue
        is_linear = bool(others := opened(line[1], ())) and not means(*(c for c, _ in others))
        if is_linear and sources(line[1]) & sources(root.value) and (False, ("root", root)) not in richer(proof).done:
            yield Move(0, partial(run, root=root, c=line[0], pairs=pairs))


def slope_in(value: Value, source: Atom) -> Value:
    """The derivative in a random variable, as a function of Z. An absolute value gets its sign."""
    function = replace(value, source, Z)
    for kink in (atom for atom in function.atoms if atom.op == "abs" and Z.names <= atom.names):
        if (line := linear(function, kink)) and not Z.names <= line[0].names:
            sign = apply("step", kink.args[0]) - apply("step", -kink.args[0])
            return line[0] * sign * derivative(kink.args[0], "¤") + derivative(line[1], "¤")
    return derivative(function, "¤")


def partial_jensen(proof: Proof, atom: Atom, side: int) -> Iterator[Estimate]:
    """Jensen's inequality in one of several independent variables, by the tangent at its mean.

    Example: E[exp(s*X)] <= E[exp(s*(X - Y))] if independent(X, Y), E[Y] == 0
    """

    def tangent(proof: Proof, source: Atom, slope: Value) -> Value:
        centre = finite(proof, source.value)
        line = replace(value, source, centre) + at(slope, centre) * (source.value - centre)
        return above_body(proof, atom, side, line)

    value = body(atom)
    if atom.random or len(sources(value)) != 2 or not any(families(proof, [value])):
        return
    for source in by_key(sources(value)):
        with suppress(Rejected):
            if source.op in ("var", "family") and Z.names <= (slope := slope_in(value, source)).names:
                yield partial(tangent, source=source, slope=slope)


def tangent_of(value: Value, totals: Sequence[Atom]) -> list[Pair]:
    """The value again, as its tangent plane at the expectations. The last pair is the constant term."""
    pairs = [(at(derivative(replace(value, total, Z), "¤"), total.value), total.value) for total in totals]
    return [*pairs, (value - combined(pairs), ONE)]


def tangent_plane(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Put for the goal its tangent plane at the means, and prove that at each outcome. A hypothesis such as
    E[W] == 1 may take over the constant term.

    Example: E[X*log(X)] <= log(E[X**2]) if X > 0, E[X] == 1
    """

    def run(inner: Proof, pairs: Sequence[Pair], c: Value, fact: Fact) -> None:
        inner.admit(c)
        if fact[1] != NULL:
            inner.show(c, NONNEGATIVE)
        pairs = [*pairs, *((-c * own, total) for own, total in opened(fact[0], given))]
        hold_pointwise(inner, pairs, goal[1])
        inner.arith([combined(pairs)], [c, fact[0]])

    found = conditions(goal[0])
    totals = [atom for atom in means(goal[0]) if atom.random == goal[0].random]
    is_bent = any(atom not in goal[0].atoms or atom in goal[0].denominator.atoms for atom in totals)
    if found is None or not is_bent or goal[1] in (NULL, NONZERO) or any(atom.sort.vector for atom in totals):
        return
    given = found
    with suppress(Rejected, Stuck):
        plane = tangent_of(goal[0], totals)
        yield Move(0, partial(run, pairs=plane, c=ZERO, fact=(ZERO, NULL)))
        for fact in usable(proof, goal[0], given):
            if ZERO not in (plane[-1][0], outside := opened(fact[0], given)[-1][0]):
                yield Move(0, partial(run, pairs=plane, c=plane[-1][0] / outside, fact=fact))
