"""Differentiate. A function that grows away from a point where it is >= 0 is >= 0; a concave one is least at an end.

The goal is first divided by a factor that leaves a log or an exponential by itself, so that the derivative loses it.
"""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple

from flint import fmpq

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.functions import ANY, NONNEGATIVE, NULL, POSITIVE, Signs
from rvc_verify.kernel.rules import scalars
from rvc_verify.kernel.substitution import derivative, replace
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value, constant, factored, variable
from rvc_verify.prover.algebra.envelopes import known_bounds
from rvc_verify.prover.algebra.polynomials import (
    by_key,
    coefficients,
    coordinates,
    deep_atoms,
    depends,
    exact,
    inner_coordinates,
    odd_factors,
    open_atoms,
    roots,
    simplest,
    size,
)
from rvc_verify.prover.samples import Fact, Samples, ball_at
from rvc_verify.prover.state import THREE_WAYS, WEAK, Move, Proof, split
from rvc_verify.prover.steps import MeanValue, Step

SMOOTH = ("var", "exp", "log|", "sqrt")
# Sizes: of a goal that is differentiated, of its derivative, and of one that is solved or differentiated again.
MAX_SIZE, MAX_SLOPE_SIZE, SMALL_SLOPE_SIZE = 400, 1200, 150
MAX_ZERO_SIZE, MAX_STATIONARY_SIZE = 40, 60
MAX_PARTNERS = 6  # other variables that one is set equal to, in looking for zeros
MAX_FORMS = 2  # whose stationary points are compared with the bounds
# The search for a rational minimum.
MAX_MAGNITUDE, ZOOMS, PARTS, VANISHING = 10**6, 14, 6, 1e-50
SIGN_WORDS = {
    (1, POSITIVE): "positive",
    (1, NONNEGATIVE): "not negative",
    (-1, POSITIVE): "negative",
    (-1, NONNEGATIVE): "not positive",
}


def smooth_variables(value: Value) -> list[Atom]:
    rough = {name for atom in deep_atoms(value) if atom.op not in SMOOTH for name in atom.names}
    return [atom for atom in by_key(coordinates(value)) if atom.op == "var" and atom.detail not in rough]


def moving_part(value: Value, x: Atom) -> Value:
    part = ONE
    for factor, k in factored(value)[1]:
        part *= factor**k if depends(factor, x) else ONE
    return part


@lru_cache(maxsize=2000)
def divisors(value: Value, x: Atom) -> tuple[Value, ...]:
    found = [ONE]
    carriers = [atom for atom in value.atoms if atom == x or x in inner_coordinates(atom)]
    for atom in carriers if len(carriers) > 1 else []:
        parts = coefficients(value, atom)
        found.append(parts[-1])
        if atom.op != "log|":
            found += [parts[-1] * atom.value ** (len(parts) - 1), atom.value, atom.value ** (len(parts) - 1)]
        if atom.op in ("exp", "sqrt") and parts[0] != ZERO:
            found.append(parts[0])
    return tuple(dict.fromkeys(moving_part(divisor, x) for divisor in found if divisor != value))


class Difficulty(NamedTuple):
    """Falls as the derivatives get closer to a polynomial."""

    transcendentals: int
    functions: int
    degree: int
    size: int


def difficulty(value: Value, x: Atom) -> Difficulty:
    core = [f for f in odd_factors(value) if depends(f, x) and (f.atom is None or f.atom.op == "log|")]
    atoms = {atom for factor in core for atom in deep_atoms(factor) if x in inner_coordinates(atom)}
    degrees = sum(len(coefficients(f, atom)) - 1 for f in core for atom in f.atoms if depends(atom.value, x))
    return Difficulty(sum(atom.op != "sqrt" for atom in atoms), len(atoms), degrees, sum(map(size, core)))


def height(value: Value) -> int:
    return max((atom.height for atom in open_atoms(value)), default=0)


def forms(proof: Proof, value: Value, x: Atom) -> list[tuple[Value, Value]]:
    """Positive divisors, each with the derivative of the quotient; the simplest derivative first."""
    proof.search.check_time()
    seen, found = proof.around(value), []
    for divisor in divisors(value, x) if size(value) <= MAX_SIZE else ():
        sign = seen.direction(divisor)
        if sign and seen.allows(divisor * sign, POSITIVE):
            slope = derivative(value / (divisor * sign), x.detail)
            if size(slope) <= MAX_SLOPE_SIZE:
                found.append((divisor * sign, slope))
    return sorted(found, key=lambda form: difficulty(form[1], x))


def value_at(value: Value, x: Atom, point: Value) -> Value | None:
    try:
        return replace(value, x, point)
    except Rejected:
        return None


def vanishes(seen: Samples, value: Value | None) -> bool:
    return value is not None and seen.defines(value) and seen.allows(value, NULL)


def zeros(proof: Proof, value: Value, x: Atom) -> list[Value]:
    """Where the value vanishes, among the points at which one of its parts does, and the minima of its samples."""

    def find() -> list[Value]:
        functions = [atom for atom in deep_atoms(value) if atom.op in SMOOTH and atom.args]
        parts = [atom.value if atom.op == "log|" else atom.args[0] for atom in functions]
        parts += [coefficients(value, atom)[-1] for atom in value.atoms if atom != x]
        found = [root for part in parts if depends(part, x) for root in roots(part, x)]
        found += [bound.value for bound in known_bounds(proof, x)]
        found += [ZERO, ONE, *(other.value for other in by_key(coordinates(value) - {x})[:MAX_PARTNERS])]
        seen = proof.around(value)
        if proof.related(frozenset([x]))[0] == coordinates(value) == {x}:
            found += minima(seen, value, x)
        return [a for a in dict.fromkeys(found) if size(a) < MAX_ZERO_SIZE and vanishes(seen, value_at(value, x, a))]

    return proof.search.recall(("zeros", proof.hypotheses, value, x), find)


def minima(seen: Samples, value: Value, x: Atom) -> Iterator[Value]:
    """Simple rationals near the dips in the samples, found by trisection."""
    pairs = [(exact(p[x.key]), y) for p, y in zip(seen.points, seen.values(value), strict=True) if y is not None]
    for (low, before), (_, middle), (high, after) in zip(pairs, pairs[1:], pairs[2:], strict=False):
        if middle < before and not middle > after and low < high and abs(high) + abs(low) < MAX_MAGNITUDE:
            for _ in range(ZOOMS):
                guess = simplest(low, high)
                if (y := ball_at(value, {x: guess})) is not None and abs(y) < VANISHING:
                    yield constant(guess)
                    break
                points = [low + (high - low) * fmpq(k, PARTS) for k in range(PARTS + 1)]
                ys: list[Any] = [ball_at(value, {x: point}) for point in points[1:-1]]
                if None in ys:
                    break
                best = min(range(len(ys)), key=lambda k: ys[k].mid())
                low, high = points[best], points[best + 2]


def mean_value(proof: Proof, function: Value, x: Atom, low: Value, high: Value) -> tuple[Value, Value]:
    """Introduce the point of the mean value theorem; give it, and the derivative there."""
    name = proof.fresh(x.detail)
    point = variable(name)
    moved = replace(function, x, point)
    closed: list[Step] = []
    interior: list[Step] = []

    def between(inner: Proof, signs: Signs) -> None:
        inner.add(point - low, signs)
        inner.add(high - point, signs)

    def continuous(inner: Proof) -> None:
        between(inner, NONNEGATIVE)
        inner.admit(moved)

    def smooth(inner: Proof) -> None:
        between(inner, POSITIVE)
        for atom in deep_atoms(moved):
            if atom.op == "sqrt" and name in atom.names:
                inner.show(atom.args[0], POSITIVE)
        proof.hypotheses, proof.solved = inner.hypotheses, inner.solved

    subproofs = proof.subproof(closed, continuous), proof.subproof(interior, smooth)
    proof.context = scalars.mean_value(proof.context, name, moved, low, high, *subproofs)
    proof.steps.append(MeanValue(name, moved, (low, high), closed, interior))
    return point, derivative(moved, name)


def ascending(anchor: Value, point: Value, side: int) -> tuple[Value, Value]:
    """The two in order, given that the point is above the anchor (1) or below it (-1)."""
    return (anchor, point) if side > 0 else (point, anchor)


def grow(proof: Proof, goal: Fact, x: Atom, divisor: Value, anchor: Value) -> None:
    function = goal[0] / divisor
    start = replace(function, x, anchor)
    proof.show(divisor, POSITIVE)
    proof.admit(anchor, start)
    wanted = "positive" if goal[1] == POSITIVE else "not negative"
    words = f"It is enough that {{}} is {wanted}. As a function of {{}}, it is least at {{}}, where it is {{}}."
    proof.say(words, function, x.value, anchor, start)
    if not (goal[1] == POSITIVE and proof.attempt(lambda inner: inner.reduce_to(start, POSITIVE))):
        proof.reduce_to(start, NONNEGATIVE)
    growth = NONNEGATIVE if proof.holds(start, goal[1]) else POSITIVE

    def on_one_side(inner: Proof) -> None:
        if inner.holds(gap, NULL):
            return inner.reduce_to(function, goal[1])
        side = 1 if inner.holds(gap, POSITIVE) else -1
        if x in inner.solved:  # a whole number with one value left on this side
            return inner.reduce_to(function, goal[1])
        ends = ascending(anchor, x.value, side)
        point, slope = mean_value(inner, function, x, *ends)
        words = f"The derivative is {SIGN_WORDS[side, growth]} at any {{}} between {{}} and {{}}; that is, {{}}."
        inner.say(words, point, *ends, (slope * side, growth))
        inner.reduce_to(slope * side, growth)
        inner.arith([start], [gap, slope], [function - start - gap * slope])

    def denied(inner: Proof) -> None:
        if growth == NONNEGATIVE:
            not_at(inner, function, x, anchor, start)
        inner.cases((function, goal[1]), gap, THREE_WAYS, on_one_side)

    gap = x.value - anchor
    proof.direction(gap, 0)
    proof.suppose(function, ANY - goal[1], denied)
    proof.arith([function, divisor])


def stationary_points(slope: Value, x: Atom) -> list[Value]:
    return list(roots(slope, x)) if size(slope) < SMALL_SLOPE_SIZE else []


def from_anchor(proof: Proof, goal: Fact) -> Iterator[Move]:
    """The goal grows away from a zero, a bound or a stationary point.

    Example: log(1 + x) >= x - x**2/2 if x >= 0
    """
    value, seen, found = goal[0], proof.around(goal[0]), []
    for x in smooth_variables(value):
        ends = [bound.value for bound in known_bounds(proof, x)]
        for divisor, slope in forms(proof, value, x):
            stationary = [root for root in stationary_points(slope, x) if size(root) < MAX_STATIONARY_SIZE]
            for anchor in dict.fromkeys([*zeros(proof, value, x), *ends, *stationary]):
                if not seen.allows((x.value - anchor) * slope, NONNEGATIVE):
                    continue
                start = value_at(value / divisor, x, anchor)
                if start is None or not seen.allows(start, NONNEGATIVE):
                    continue
                if not (seen.defines(start) and seen.defines(anchor)):
                    continue
                hardness = difficulty(slope, x)
                no_easier = hardness >= difficulty(value, x) and hardness.functions > 0
                more_nested = height(start) > height(value) and anchor not in ends
                cost = int(no_easier) + int(more_nested)
                start_is_open = not vanishes(seen, start) and not start.closed
                move = Move(cost, partial(grow, goal=goal, x=x, divisor=divisor, anchor=anchor))
                found.append(((cost, start_is_open, hardness, size(start)), move))
    for _, move in sorted(found, key=lambda pair: pair[0]):
        yield move


def anchor_or_bound(proof: Proof, goal: Fact) -> Iterator[Move]:
    """The least value is at a stationary point in some cases, and at a bound in the others.

    Example: x**2 - 2*a*x + b >= 0 if x >= 1, b >= a**2, b >= 2*a
    """
    value, seen, tried = goal[0], proof.around(goal[0]), set()
    for x in smooth_variables(value) if len(coordinates(value)) > 1 else []:
        for _, slope in forms(proof, value, x)[:MAX_FORMS]:
            for root in stationary_points(slope, x):
                if seen.allows((x.value - root) * slope, NONNEGATIVE) and seen.defines(root):
                    for gap in (root - bound.value for bound in known_bounds(proof, x)):
                        if gap not in tried and not seen.direction(gap):
                            tried.add(gap)
                            yield Move(1, partial(admit_and_split, goal=goal, gap=gap))


def admit_and_split(proof: Proof, goal: Fact, gap: Value) -> None:
    proof.admit(gap)
    split(goal, gap, WEAK, 0).run(proof)


def chord(proof: Proof, goal: Fact, x: Atom, divisor: Value, low: Value, high: Value) -> None:
    """Were the function below both ends somewhere, it would fall and then rise, which a concave one cannot."""
    function = goal[0] / divisor
    ends = [replace(function, x, end) for end in (low, high)]
    proof.show(divisor, POSITIVE)
    proof.admit(low, high, *ends)
    proof.say("{} is concave in {}, so it is enough to look at {} and {}.", function, x.value, low, high)
    for end in ends:
        proof.reduce_to(end, goal[1])
    proof.show(x.value - low, NONNEGATIVE)
    proof.show(high - x.value, NONNEGATIVE)

    def denied(inner: Proof) -> None:
        slopes, points = [], []
        for end, start, side in ((low, ends[0], 1), (high, ends[1], -1)):
            not_at(inner, function, x, end, start)
            point, slope = mean_value(inner, function, x, *ascending(end, x.value, side))
            rise = function - start - (x.value - end) * slope
            inverse = ONE / (x.value - end)
            inner.arith([-function, inverse], [start, inverse], [rise, inverse])
            slopes.append(slope)
            points.append(point)
        gap = points[1] - points[0]
        inner.arith([points[1] - x.value], [x.value - points[0]])
        bend = mean_value(inner, derivative(function, x.detail), x, *points)[1]
        inner.reduce_to(-bend, NONNEGATIVE)
        inner.arith([slopes[1]], [-slopes[0]], [gap, -bend], [gap * bend - slopes[1] + slopes[0]])

    proof.suppose(function, ANY - goal[1], denied)
    proof.arith([function, divisor])


def not_at(proof: Proof, function: Value, x: Atom, point: Value, there: Value) -> None:
    """The function has another sign here than at the point, so x is not the point."""

    def same(inner: Proof) -> None:
        inner.rewrite(function, x, point)
        inner.transfer(there, function)

    proof.suppose(x.value - point, NULL, same)


def by_concavity(proof: Proof, goal: Fact) -> Iterator[Move]:
    """The goal is concave in a variable, so it is least at one of its bounds.

    Example: exp(t*x) <= 1 + x*(exp(t) - 1) if 0 <= x <= 1
    """
    value, seen = goal[0], proof.around(goal[0])
    for x in smooth_variables(value):
        ends = known_bounds(proof, x)
        pairs = [(a.value, b.value) for a in ends for b in ends if a.side > 0 > b.side]
        for divisor, slope in forms(proof, value, x) if pairs else []:
            bend = derivative(slope, x.detail) if size(slope) < SMALL_SLOPE_SIZE else ZERO
            if bend != ZERO and seen.allows(-bend, NONNEGATIVE):
                for low, high in pairs:
                    there = [value_at(value / divisor, x, end) for end in (low, high)]
                    if all(end is not None and seen.allows(end, goal[1]) and seen.defines(end) for end in there):
                        cost = int(difficulty(bend, x).functions > 0)
                        yield Move(cost, partial(chord, goal=goal, x=x, divisor=divisor, low=low, high=high))
