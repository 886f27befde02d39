"""Turns a point that the search found into one that a person can check."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

from flint import arb, ctx, fmpq

from rvc_verify.language import App, Binder, Term, free_names, substitute, subterms
from rvc_verify.numeric.evaluator import NoValue, Number, evaluate
from rvc_verify.numeric.inverses import tidy
from rvc_verify.numeric.numerals import complexity, convergents, decade, roundings, scientific, spell
from rvc_verify.refuter.landmarks import ORIGIN, Anchor, Anchors
from rvc_verify.refuter.placements import SHORT_BITS, Place, Placement, arranged, constant, detached, followers
from rvc_verify.refuter.probe import Found, Probe, Status, Stop

WHOLE = [fmpq(k) for k in (*range(11), -1, -2, -3, -4, -5, -10, 12, 15, 20, 30, 50, 100, -100, 1000)]
FRACTIONS = [
    fmpq(sign * p, q)
    for p, q in ((1, 2), (1, 3), (2, 3), (3, 2), (1, 4), (3, 4), (1, 5), (1, 10), (9, 10), (1, 100), (1, 1000))
    for sign in (1, -1)
]
DIGITS = (1, 2, 3, 4, 5, 6, 8, 10, 13, 17, 22, 30, 45, 65, 100, 200, 500, 1500)
EXACT_DECADES = 2400
MAX_COMPLEXITY = 3000  # in digits; Python refuses to read much longer integers
STEP_DIGITS = 40  # of a ball; exact for the far powers of ten that are kept as balls
FAR_PRECISION = 256  # bits, for such a power
EXACT_PRECISION = 1024  # extra bits, to see whether a landmark is a rational
MAX_CONVERGENT_BITS = 60
ROUNDS = 4  # through all the variables
OPTIONS_WORK = 300
# Costs are in digits, as `complexity` counts them.
PLAIN_COST, PLAIN_COST_PER_VARIABLE = 2, 1.2
INEXACT_COST = 100  # so that any exact value is preferred to a ball
PLUS_COST = 1.5
FEW_DIGITS = 20
LONG_TERM = 8  # a longer term may be mostly one of its parts
ROUNDING = 1e-9
NEARLY = 1000  # a part stands for a value if they agree to one part in so many
# Powers of ten: the mildest that is tempered, the relative accuracy of the bisection, the largest left unrounded.
EXTREME_DECADES, DECADE_ACCURACY, ROUND_DECADES = 4, 2000, 10_000


def decimal_value(digits: int, exponent: int) -> Number:
    if abs(exponent) <= EXACT_DECADES:
        return digits * fmpq(10) ** exponent
    with ctx.workprec(FAR_PRECISION + exponent.bit_length()):
        return (digits * arb(10) ** exponent).mid()


def step_term(t: Number) -> Term:
    return spell(t) if type(t) is fmpq else scientific(*roundings(t, STEP_DIGITS)[0])


@lru_cache(maxsize=4096)
def rational_cost(q: fmpq) -> float:
    return complexity(spell(q))


def step_cost(t: Number) -> float:
    return rational_cost(t) if type(t) is fmpq else complexity(step_term(t))


@lru_cache(maxsize=2)
def simple_options(integer: bool) -> list[tuple[float, Place]]:
    return [(rational_cost(q), constant(q)) for q in (WHOLE if integer else WHOLE + FRACTIONS)]


def neighbours(x: Number, most: float) -> Iterator[Number]:
    """Numbers near x with few digits."""
    for digits in DIGITS:
        if digits > most + 1:
            break
        yield from (decimal_value(*rounded) for rounded in roundings(x, digits))
    yield from convergents(x, min(MAX_CONVERGENT_BITS, int(2 * most) + 2))


@dataclass(frozen=True, order=True)
class Shrunk:
    tie: bool
    cost: float
    terms: dict[str, Term] = field(compare=False)

    @property
    def plain(self) -> bool:
        """Whether it is too simple to be worth improving."""
        return self.cost <= PLAIN_COST + PLAIN_COST_PER_VARIABLE * len(self.terms)


class Shrinker:
    """Changes one variable at a time, for as long as the point stays what was wanted, and as surely."""

    def __init__(self, probe: Probe, anchors: Anchors, found: Found, failing: bool) -> None:
        self.probe, self.anchors, self.failing = probe, anchors, failing
        self.placement, self.status = found.placement, found.status
        self.best: Shrunk | None = None

    def shrunk(self) -> Shrunk | None:
        with suppress(Stop, NoValue):
            self.settle()
            # A variable that follows a landmark leaves the others room to become simpler.
            for name in list(self.placement):
                for anchor in self.anchors[name]:
                    if anchor.names and not (self.best and self.best.plain):
                        start = arranged(detached(self.placement, name, self.values(self.placement)), name)
                        if self.accept(arranged({**start, name: Place(anchor)}, name)):
                            self.settle()
        with suppress(NoValue):
            self.record()
        return self.best

    def settle(self) -> None:
        for _ in range(ROUNDS):
            before = self.placement
            for name in list(self.placement):
                self.simplify(name)
            self.record()
            if self.placement == before:
                return

    def record(self) -> None:
        terms = self.terms(self.placement)
        shrunk = Shrunk(self.status != Status.SURE, sum(map(complexity, terms.values())), terms)
        if shrunk.cost < MAX_COMPLEXITY and (self.best is None or shrunk < self.best):
            self.best = shrunk

    def values(self, placement: Placement) -> dict[str, Number]:
        point: dict[str, Number] = {}
        with ctx.workprec(self.probe.bits(placement)):
            for name, place in placement.items():
                point[name] = place.value(point, name in self.probe.integers)
        return point

    def terms(self, placement: Placement) -> dict[str, Term]:
        terms: dict[str, Term] = {}
        for name, value in self.values(placement).items():
            terms[name] = self.term(name, placement[name], value, terms)
        return terms

    def term(self, name: str, place: Place, value: Number, terms: dict[str, Term]) -> Term:
        if type(value) is fmpq and (value.height_bits() < SHORT_BITS or (place.base is ORIGIN and not place.to)):
            return spell(value)
        if place.base is ORIGIN and not place.to:
            return step_term(place.t)
        base, step = substitute(place.base.term, terms), step_term(place.t)
        if place.to:
            step = App("*", (step, App("-", (substitute(place.to.term, terms), base))))
        term = tidy(App("+", (base, step)))
        if name in self.probe.integers:
            start = evaluate(base, precision=self.probe.precision + EXACT_PRECISION)
            if type(start) is not fmpq or type(value) is not fmpq:
                return step_term(value)
            term = tidy(App("+", (base, spell(value - start))))
        return min(spell(value), term, key=complexity) if type(value) is fmpq else term

    def accept(self, *trials: Placement) -> bool:
        for trial in trials:
            if (status := self.probe.status(trial, self.failing)) >= self.status:
                self.placement, self.status = trial, status
                return True
        return False

    def simplify(self, name: str) -> None:
        self.placement = arranged(self.placement, name)
        self.temper(name, self.placement[name])
        self.temper(name, constant(self.values(self.placement)[name]))
        values, terms, place = self.values(self.placement), self.terms(self.placement), self.placement[name]
        starts = [self.placement]
        if followers(self.placement, name):
            starts.append(detached(self.placement, name, values))
        current = complexity(terms[name]) + (INEXACT_COST if type(place.t) is arb else 0)
        for cost, option in sorted(self.options(name, values[name], terms, current), key=lambda pair: pair[0]):
            if cost >= current - ROUNDING or self.accept(*({**start, name: option} for start in starts)):
                return

    def options(self, name: str, value: Number, terms: dict[str, Term], most: float) -> Iterator[tuple[float, Place]]:
        integer, place = name in self.probe.integers, self.placement[name]
        most = min(most, FEW_DIGITS + self.probe.bits(self.placement) / 3)  # a digit is about three bits
        self.probe.spend(OPTIONS_WORK)
        yield from simple_options(integer)
        for q in neighbours(value, most):
            if not integer or (q.q == 1 if type(q) is fmpq else abs(q) > 1):
                yield step_cost(q), constant(q)
        for anchor in self.anchors[name]:
            if not anchor.names and not integer:
                yield complexity(anchor.term), Place(anchor)
        if type(value) is arb and not integer and most > LONG_TERM:
            closed = (part for part in subterms(terms[name]) if isinstance(part, App | Binder) and not free_names(part))
            for term in dict.fromkeys(closed):
                with suppress(NoValue):
                    if abs(evaluate(term) - value) < abs(value) / NEARLY:
                        yield complexity(term), Place(Anchor.of(term))
        if place.base is ORIGIN and not place.to:
            return
        # A step from the same landmark, for the point that must stay beside it.
        base = Anchor.of(tidy(substitute(place.base.term, terms)))
        with ctx.workprec(self.probe.bits(self.placement)):
            offset = value - base.value({})
        plain = Place(place.base)
        for t in [fmpq(0), *neighbours(offset, min(most, FEW_DIGITS))]:
            yield complexity(base.term) + (step_cost(t) + PLUS_COST if t != 0 else 0), plain._replace(t=t)

    def temper(self, name: str, place: Place) -> None:
        """Replaces an extreme step by the mildest power of ten that will do, found by bisection."""
        if place.t == 0 or abs(far := decade(place.t)) < EXTREME_DECADES or (name in self.probe.integers and far < 0):
            return

        def accepted(exponent: int) -> bool:
            t = decimal_value(1 if place.t > 0 else -1, exponent)
            return self.accept({**self.placement, name: place._replace(t=t)})

        if far > 0:
            far += 1  # the next power of ten beyond the step
        if not accepted(far):
            return
        near = 0
        while abs(far - near) > max(1, abs(far) // DECADE_ACCURACY):
            middle = (near + far) // 2
            near, far = (near, middle) if accepted(middle) else (middle, far)
        if abs(far) > ROUND_DECADES:  # a round exponent reads better than the least one
            for leading, zeros in (*roundings(fmpq(far), 2), *roundings(fmpq(far), 3)):
                if accepted(leading * 10**zeros):
                    return
