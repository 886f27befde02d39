"""Points that meet the hypotheses, so that a false subgoal is dropped before any work is spent on it."""

import random
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

from flint import arb, ctx, fmpq, fmpq_mpoly

from rvc_verify.kernel import balls
from rvc_verify.kernel.context import scaled
from rvc_verify.kernel.functions import ANY, NONNEGATIVE, NONZERO, NULL, POSITIVE, Signs
from rvc_verify.kernel.values import Atom, Value
from rvc_verify.prover.algebra.polynomials import by_key, coordinates, depends, linear

Fact = tuple[Value, Signs]
Point = dict[str, arb | None]  # by the atom's key; None where Arb gives no ball
Terms = list[tuple[arb, list[tuple[int, int]]]]  # each coefficient, with the places and powers of its atoms
Compiled = tuple[tuple[Atom, ...], Terms, Terms | None]  # the atoms, numerator and denominator
End: TypeAlias = arb | None  # of an interval; None is infinite

PRECISION = 256
NOTHING = arb(0)
COUNT, TRIES = 48, 250  # points that are wanted, and tries to find them
TRIES_PER_COORDINATE = 4
HEAD_START = 4  # fresh points are drawn while at least half succeed, after so many free tries
MOVED = 3  # coordinates of a good point, to make another
MANY = 8  # coordinates
MAX_SEEN = 2000  # values whose signs are kept
TIE = 1e-30  # a narrower ball around 0 is taken for 0
FAILURES_ALLOWED = 1 / 8  # the share of points at which Arb may fail on a value that exists

# One draw decides where a coordinate goes; each kind of place has the draws up to its number.
ON_DIAGONAL = 0.1
BETWEEN_AT_END, BETWEEN_NEAR_END = 0.3, 0.5
BEYOND_AT_END, BEYOND_NEAR_END, BEYOND_MODERATE = 0.25, 0.4, 0.85
OFF_DIAGONAL = (0, 0.01, -0.01, 0.1, -0.1)
TINY, MODERATE, LARGE, HUGE = (-7, -1), (-1, 1.3), (1, 5), (5, 40)  # distances, as ranges of powers of ten

# The grid for a single coordinate: shares of a bounded interval, and distances along a half-line.
MIDDLE = tuple(k / 32 for k in range(2, 31))
NEAR = (1e-12, 1e-6, 1e-4, 1e-3, 0.004, 0.01, 0.02, 0.04)
FAR = (*NEAR, *(0.06 * 1.22**k for k in range(34)), 70, 100, 200, 500, 1e3, 1e4, 1e6, 1e9, 1e14, 1e25, 1e50)


@lru_cache(maxsize=20_000)
def compiled(value: Value) -> Compiled:
    def terms(p: fmpq_mpoly) -> Terms:
        return [(arb(c), [(i, int(k)) for i, k in enumerate(monomial) if k]) for monomial, c in p.terms()]

    return value.atoms, terms(value.num), None if value.den.is_one() else terms(value.den)


def total(terms: Terms, xs: list[arb]) -> arb:
    result = NOTHING
    for term, powers in terms:
        for i, k in powers:
            term *= xs[i] if k == 1 else xs[i] ** k
        result += term
    return result


def at(value: Value, point: Point) -> arb | None:
    return evaluated(compiled(value), point)


def evaluated(form: Compiled, point: Point) -> arb | None:
    atoms, top, bottom = form
    xs = []
    for atom in atoms:
        if (x := point.get(atom.key)) is None and atom.key not in point:
            x = point[atom.key] = constant_at(atom, ctx.prec) if atom.closed else function_at(atom, point)
        if x is None:
            return None
        xs.append(x)
    result = total(top, xs) if bottom is None else total(top, xs) / total(bottom, xs)
    return result if result.is_finite() else None


@lru_cache(maxsize=20_000)
def constant_at(atom: Atom, precision: int) -> arb | None:
    """The same at every point, and a long sum is costly."""
    with ctx.workprec(precision):
        return function_at(atom, {})


def function_at(atom: Atom, point: Point) -> arb | None:
    args: list[Any] = [at(arg, point) for arg in atom.args]
    for arg in args:
        if arg is None:
            return None
    if atom.op in ("sqrt", "**") and args[0].is_zero() and (atom.op == "sqrt" or args[1] > 0):
        return args[0]
    try:
        result = balls.function(atom, args)
    except balls.NoEnclosure:
        return None
    return result if result.is_finite() else None


def sign_of(x: arb | None) -> int | None:
    if x is None:
        return None
    if x > 0:
        return 1
    if x < 0:
        return -1
    return 0 if x.is_zero() else None


def meets(facts: list[Fact] | tuple[Fact, ...], point: Point) -> bool:
    """A tie that Arb cannot settle passes a weak comparison, since points are put on boundaries on purpose."""
    for value, signs in facts:
        x = at(value, point)
        sign = sign_of(x)
        if sign is None and x is not None and x.rad() < TIE:
            sign = 0
        if sign not in signs:
            return False
    return True


@lru_cache(maxsize=20_000)
def solved_for(value: Value, atom: Atom) -> tuple[bool, tuple[Value, Value] | None]:
    """The value as a*x + b, where x is the coordinate; or, if flagged, its log, as in Stirling's bounds."""
    if atom.op == "var" or atom in value.atoms:
        return False, linear(value, atom)
    parts = linear(value, Atom("log|", (atom.value,)))
    return True, None if parts is None or any(depends(part, atom) for part in parts) else parts


def window(facts: list[Fact], atom: Atom, point: Point) -> tuple[End, End]:
    """The interval that the facts which are linear in a coordinate leave it."""
    low = high = None
    for value, signs in facts:
        logged, parts = solved_for(value, atom) if signs != NONZERO else (False, None)
        a, b = (at(part, point) for part in parts) if parts else (None, None)
        if a is not None and b is not None and (a > 0 or a < 0):
            end = (-b / a).exp() if logged else -b / a
            if (signs == NULL or a > 0) and (low is None or end > low):
                low = end
            if (signs == NULL or a < 0) and (high is None or end < high):
                high = end
    return low, high


def rounded(x: arb) -> arb:
    return (x + 0.5).mid().floor()


def draw(rng: random.Random, low: End, high: End, mode: float) -> arb:
    if low is not None and high is not None:
        if mode < BETWEEN_AT_END:
            share = 0.0
        elif mode < BETWEEN_NEAR_END:
            share = 10 ** rng.uniform(*TINY)
        else:
            share = rng.random()
        return low + (high - low) * share if rng.random() < 0.5 else high - (high - low) * share
    if mode < BEYOND_NEAR_END:
        decades: tuple[float, float] = TINY
    elif mode < BEYOND_MODERATE:
        decades = MODERATE
    else:
        decades = rng.choice((LARGE, HUGE))
    distance = 10 ** rng.uniform(*decades)
    if low is not None:
        return low + (distance if mode > BEYOND_AT_END else 0)
    if high is not None:
        return high - (distance if mode > BEYOND_AT_END else 0)
    return arb(distance * rng.choice((1, -1)))


def grid(low: End, high: End) -> list[arb]:
    """Ascending points of an interval, crowded at its ends."""
    if low is not None and high is not None:
        inner = [low + (high - low) * share for share in (*NEAR, *MIDDLE)]
        return [low, *inner, *(high - (high - low) * share for share in NEAR[::-1]), high]
    if low is not None:
        return [low + d for d in (0, *FAR)]
    if high is not None:
        return [high - d for d in (*FAR[::-1], 0)]
    return [*grid(None, arb(0)), *grid(arb(0), None)[1:]]


class Scatter:
    """Fresh points, one coordinate after another; where those rarely fit, moves of one coordinate from a good one."""

    def __init__(self, facts: tuple[Fact, ...], atoms: list[Atom], whole: frozenset[Atom]) -> None:
        self.rng, self.atoms, self.whole = random.Random(0), atoms, whole
        # Each fact about a coordinate, with all the coordinates that it needs.
        self.own: dict[Atom, list[tuple[Fact, frozenset[Atom]]]] = {atom: [] for atom in atoms}
        for fact in facts:
            for atom in (needs := coordinates(fact[0])):
                self.own[atom].append((fact, needs))
        self.alone: dict[Atom, tuple[End, End]] = {}  # the window that the facts about just one coordinate leave it

    def place(self, atom: Atom, point: Point, known: set[Atom], mode: float | None = None) -> bool:
        """Give one more coordinate a value that meets the facts about those known, which include it."""
        ready, whole = [fact for fact, needs in self.own[atom] if needs <= known], atom in self.whole
        if all(len(needs) == 1 for _, needs in self.own[atom] if needs <= known):
            if atom not in self.alone:
                self.alone[atom] = window(ready, atom, {})
            low, high = self.alone[atom]
        else:
            low, high = window(ready, atom, point)
        if whole:
            low = None if low is None else (low.mid() - TIE).ceil()
            high = None if high is None else (high.mid() + TIE).floor()
        for _ in range(TRIES_PER_COORDINATE):
            kind, mode = self.rng.random() if mode is None else mode, None
            if kind < ON_DIAGONAL and len(known) > 1:  # many inequalities are tight there
                other = self.rng.choice([other for other in self.atoms if other in known and other != atom])
                x = point[other.key] * (1 + self.rng.choice(OFF_DIAGONAL))  # type: ignore[operator]
            else:
                x = draw(self.rng, low, high, kind)
            trial = dict(point) if ready else point  # a failed try must leave no function's value behind
            trial[atom.key] = rounded(x) if whole else x
            if meets(ready, trial):
                point.update(trial)
                return True
        return False

    def along_facts(self, order: list[Atom]) -> list[Atom]:
        """Each coordinate next to those that a fact links it with: in any other order, a long chain rarely fits."""
        reached: dict[Atom, None] = {}
        for first in order:
            queue = [first]
            for atom in queue:  # grows on the way
                if atom not in reached:
                    reached[atom] = None
                    queue += [other for _, needs in self.own[atom] for other in by_key(needs)]
        return list(reached)

    def fresh(self, order: list[Atom], alike: bool) -> Point | None:
        mode = None
        if len(order) > MANY:
            order = self.along_facts(order)
            mode = self.rng.random() if alike else None  # else some coordinate is always huge, and drowns the rest
        point: Point = {}
        known: set[Atom] = set()
        for atom in order:
            known.add(atom)
            if not self.place(atom, point, known, mode):
                return None
        return point

    def moved(self, point: Point, order: list[Atom]) -> Point:
        for atom in order[:MOVED] * 2:
            others = {other.key: point[other.key] for other in self.atoms if other != atom}
            if self.place(atom, others, set(self.atoms)):
                point = others
        return point

    def points(self) -> Iterator[Point]:
        good: list[Point] = []
        for attempt in range(TRIES):
            order = self.rng.sample(self.atoms, len(self.atoms))
            if good and attempt > 2 * len(good) + HEAD_START:
                point: Point | None = self.moved(self.rng.choice(good), order)
            else:
                if attempt % 2:  # opaque atoms are mostly bounded in terms of variables
                    order.sort(key=lambda atom: atom.height)
                point = self.fresh(order, alike=attempt % 3 > 0)
            if point is not None:
                good.append(point)
                yield point
                if len(good) == COUNT:
                    return


def candidates(facts: tuple[Fact, ...], atoms: frozenset[Atom], whole: frozenset[Atom]) -> Iterator[Point]:
    if len(atoms) == 1:
        (x,) = atoms
        xs = grid(*window(list(facts), x, {}))
        if whole:
            xs = list({v.mid().man_exp(): v for v in map(rounded, xs)}.values())  # balls cannot be hashed
        found = False
        for v in xs:
            if meets(facts, point := {x.key: v}):
                found = True
                yield point
        if found:
            return
    yield from Scatter(facts, by_key(atoms), whole).points()


class Samples:
    """Points are drawn as they are needed: most false subgoals fail at one of the first few."""

    def __init__(self, facts: tuple[Fact, ...], atoms: frozenset[Atom], whole: frozenset[Atom]) -> None:
        self.seen: dict[Value, list[int | None]] = {}
        self.drawn: list[Point] = []
        self.source = candidates(facts, atoms, whole)

    def since(self, start: int) -> Iterator[Point]:
        """To be run at the samples' precision."""
        yield from self.drawn[start:]
        for point in self.source:
            self.drawn.append(point)
            yield point

    @cached_property
    def points(self) -> list[Point]:
        with ctx.workprec(PRECISION):
            return list(self.since(0))

    @cached_property
    def empty(self) -> bool:
        with ctx.workprec(PRECISION):
            return next(self.since(0), None) is None

    def signs(self, value: Value, stop: Signs = frozenset()) -> list[int | None]:
        """The sign at each point, None where unsettled; the list ends early at a sign in `stop`."""
        if len(self.seen) > MAX_SEEN:
            self.seen.clear()
        seen = self.seen.setdefault(value, [])
        if stop.isdisjoint(seen):
            with ctx.workprec(PRECISION):
                form = compiled(value)
                for point in self.since(len(seen)):
                    seen.append(sign := sign_of(evaluated(form, point)))
                    if sign in stop:
                        break
        return seen

    def allows(self, value: Value, signs: Signs) -> bool:
        if value.rational is not None:
            return balls.sign(value) in signs or self.empty
        if value.num.leading_coefficient() < 0:  # a value and its negative are evaluated once
            value, signs = -value, scaled(signs, -1)
        return (ANY - signs).isdisjoint(self.signs(value, ANY - signs))

    def direction(self, value: Value) -> int:
        """1 if the value seems never negative, -1 if never positive, else 0."""
        if self.allows(value, NONNEGATIVE):
            return 1
        return -1 if self.allows(value, ANY - POSITIVE) else 0

    def values(self, value: Value) -> list[arb | None]:
        with ctx.workprec(PRECISION):
            return [at(value, point) for point in self.points]

    def defines(self, value: Value) -> bool:
        """Whether the value exists at nearly every point; Arb may fail at a few extreme ones."""
        return sum(x is None for x in self.values(value)) <= FAILURES_ALLOWED * len(self.points)


samples = lru_cache(maxsize=600)(Samples)


def ball_at(value: Value, point: dict[Atom, fmpq]) -> arb | None:
    with ctx.workprec(PRECISION):
        return at(value, {atom.key: arb(x) for atom, x in point.items()})


def sign_at(value: Value, point: dict[Atom, fmpq]) -> int | None:
    return sign_of(ball_at(value, point))
