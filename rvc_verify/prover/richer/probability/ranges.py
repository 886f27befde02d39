"""Guesses at the ends of a random value's range, from what holds almost surely. Whoever uses one must prove it."""

from collections.abc import Iterator

from rvc_verify.kernel.functions import NONNEGATIVE, NONZERO, NULL, apply
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value, factored
from rvc_verify.prover.algebra.polynomials import roots
from rvc_verify.prover.richer.instances import saturate
from rvc_verify.prover.richer.probability.moments import (
    body,
    factors_of,
    fixed_part,
    is_coin,
    is_mean,
    parts,
    rootless,
)
from rvc_verify.prover.richer.probability.places import at_outcome, sign_of
from rvc_verify.prover.state import Proof

End = Value | None  # None is infinite
Range = tuple[End, End]
UNBOUNDED: Range = (None, None)


def range_of(proof: Proof, value: Value) -> Range:
    def find() -> Range:
        inner = at_outcome(proof)
        inner.attempt(lambda proof: saturate(proof, value))
        return ends(inner, value)

    return proof.search.recall(("range", value, proof.hypotheses, proof.context.general), find)


def ends(inner: Proof, value: Value) -> Range:
    if not value.random:
        return value, value
    if value.vector:
        return UNBOUNDED
    low, high = stated(inner, value)
    if low is None or high is None:
        terms = [scaled(inner, of_monomial(inner, monomial), c) for monomial, c in parts(value).items()]
        low, high = low or added([term[0] for term in terms]), high or added([term[1] for term in terms])
    return low, high


def added(terms: list[End]) -> End:
    return None if any(term is None for term in terms) else sum(filter(None, terms), ZERO)


def scaled(inner: Proof, interval: Range, c: Value) -> Range:
    low, high = (end and end * c for end in interval)
    if interval == UNBOUNDED or low == high:
        return low, high
    if sign := sign_of(inner, c):
        return (low, high) if sign > 0 else (high, low)
    if interval[0] is None or interval[1] is None:
        return UNBOUNDED
    middle, radius = (interval[0] + interval[1]) / 2 * c, (interval[1] - interval[0]) / 2 * apply("abs", c)
    return middle - radius, middle + radius


def margins(inner: Proof) -> Iterator[Value]:
    """Values that the facts about this outcome keep from being negative, with abs and squares undone."""
    for value, signs in inner.hypotheses:
        if not value.random or signs == NONZERO:
            continue
        for margin in [value, -value] if signs == NULL else [value]:
            yield margin
            moving = margin - fixed_part(margin)
            scale, factors = factored(moving)
            match factors:
                case [(Value(atom=Atom(op="abs", args=(u,))), 1)] if scale < 0:
                    yield from (fixed_part(margin) / -scale + u * side for side in (1, -1))
                case [(u, 2)] if scale < 0:
                    yield from (positive_root(inner, fixed_part(margin) / -scale) + u * side for side in (1, -1))
        if signs == NULL and len(value.atoms) == 1:  # as for X*(1 - X) == 0
            found = sorted(root.rational for root in roots(value, value.atoms[0], 1) if root.rational is not None)
            if len(found) == value.num.total_degree():
                yield from (value.atoms[0].value - found[0], -value.atoms[0].value + found[-1])


def positive_root(inner: Proof, square: Value) -> Value:
    scale, factors = factored(square)
    if len(factors) == 1 and factors[0][1] == 2 and inner.holds(factors[0][0], NONNEGATIVE):
        return factors[0][0] * apply("sqrt", ONE * scale)
    return apply("sqrt", square)


def stated(inner: Proof, value: Value) -> Range:
    """The ends that one fact gives by itself."""
    found: dict[int, Value] = {}
    moving = value - fixed_part(value)
    for margin in margins(inner):
        ratio = (margin - fixed_part(margin)) / moving
        if ratio != ZERO and not ratio.random and (side := sign_of(inner, ratio)):
            end = value - margin / ratio
            if side not in found or inner.holds((end - found[side]) * side, NONNEGATIVE):
                found[side] = end
    return found.get(1), found.get(-1)


def reach(inner: Proof, low: Value, high: Value) -> Value:
    """The largest magnitude in a range."""
    side = sign_of(inner, low + high)
    return high if side > 0 else -low if side < 0 else apply("max", -low, high)


def of_monomial(inner: Proof, monomial: Value) -> Range:
    if not monomial.random:
        return monomial, monomial
    low, high = stated(inner, monomial)
    if low is not None and high is not None:
        return low, high
    factors = [powered(inner, of_factor(inner, factor), k) for factor, k in factors_of(monomial)]
    result = factors[0]
    for factor in factors[1:]:
        result = multiplied(inner, result, factor)
    return low or result[0], high or result[1]


def is_nonnegative(inner: Proof, end: End) -> bool:
    return end is not None and sign_of(inner, end) > 0


def multiplied(inner: Proof, one: Range, other: Range) -> Range:
    (a, b), (c, d) = one, other
    if a and c and is_nonnegative(inner, a) and is_nonnegative(inner, c):
        return a * c, b and d and b * d
    if a and b and c and d:
        largest = reach(inner, a, b) * reach(inner, c, d)
        return -largest, largest
    return UNBOUNDED


def powered(inner: Proof, interval: Range, k: int) -> Range:
    low, high = interval
    if k < 0:
        is_positive = low and is_nonnegative(inner, low) and inner.holds(low, NONZERO)
        return (high**k if high else ZERO, low**k) if low and is_positive else UNBOUNDED
    if k % 2 or is_nonnegative(inner, low):
        return low and low**k, high and high**k
    return ZERO, low and high and rootless(reach(inner, low, high) ** k)


def of_factor(inner: Proof, factor: Value) -> Range:
    atom = factor.atom
    if atom is None:
        return ends(inner, factor)
    low, high = stated(inner, factor)
    least, most = of_atom(inner, atom) if low is None or high is None else UNBOUNDED
    return low or least, high or most


def of_atom(inner: Proof, atom: Atom) -> Range:
    if is_coin(atom):
        return -ONE, ONE
    if is_mean(atom):
        return range_of(inner, body(atom))
    match atom.op, atom.args:
        case "step", _:
            return ZERO, ONE
        case "exp" | "sqrt", (u,):
            low, high = ends(inner, u)
            is_usable = low is not None and (atom.op == "exp" or is_nonnegative(inner, low))
            return apply(atom.op, low) if low and is_usable else ZERO, high and apply(atom.op, high)
        case "log|", (u,):
            low, high = ends(inner, u)
            if low and is_nonnegative(inner, low) and inner.holds(low, NONZERO):
                return apply("log", low), high and apply("log", high)
        case "abs", (u,):
            low, high = ends(inner, u)
            return ZERO, low and high and reach(inner, low, high)
        case "dot", (u, v) if u == v:
            longest = stated(inner, apply("norm", u))[1]
            return ZERO, longest and longest**2
    return UNBOUNDED


def two_values(proof: Proof, source: Atom) -> tuple[Value, Value] | None:
    """The roots of a quadratic equation that a random variable meets."""
    if is_coin(source):
        return -ONE, ONE
    if source.op not in ("var", "family") or source.sort.vector:
        return None
    low, high = range_of(proof, source.value)
    if low is None or high is None or not (high - low).rational:
        return None
    inner = at_outcome(proof)
    inner.attempt(lambda proof: saturate(proof, source.value))
    return (low, high) if inner.holds((source.value - low) * (source.value - high), NULL) else None


def dominating(proof: Proof, monomial: Value) -> Iterator[tuple[Value, Value]]:
    """Pairs of values, perhaps random, between which the facts put a monomial. They are equal for an equation."""
    inner = at_outcome(proof)
    inner.attempt(lambda proof: saturate(proof, monomial))
    found: dict[int, list[Value]] = {1: [], -1: []}
    for margin in margins(inner):
        if (c := parts(margin).get(monomial, ZERO)).rational:
            found[1 if c.rational > 0 else -1].append(monomial - margin / c)
    if inner.holds(monomial, NONNEGATIVE):
        found[1].append(ZERO)
    yield from ((low, high) for low in found[1] for high in found[-1] if low.random or high.random)
