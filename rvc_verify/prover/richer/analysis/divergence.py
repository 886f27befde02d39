"""Contradicts that a series or an integral of plain numbers is defined: a term has no value, or the total is
at least that of c/x or of c/(x*log(x)), which passes every bound."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from flint import arb, fmpq

from rvc_verify.kernel import Rejected, balls
from rvc_verify.kernel.evaluation import body_at
from rvc_verify.kernel.functions import NONNEGATIVE, NULL, POSITIVE, Condition, domain, log
from rvc_verify.kernel.rules import totals
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value, constant
from rvc_verify.prover.algebra.polynomials import exp, roots
from rvc_verify.prover.richer import rules
from rvc_verify.prover.richer.analysis import potentials, tactics
from rvc_verify.prover.richer.analysis.potentials import Potential
from rvc_verify.prover.richer.analysis.primitives import varies
from rvc_verify.prover.richer.analysis.ranges import (
    Place,
    known_totals,
    new_variable,
    place_in,
    sampled,
    value_at,
)
from rvc_verify.prover.richer.analysis.vanishing import Horizon
from rvc_verify.prover.state import Proof, Stuck, Tactic

OFFSETS = (0, 1, 2, 3, 10, 100, 10**4, 10**8)  # from the start, of the terms that are looked at for a value
SHARES = (fmpq(1, 2), fmpq(1, 16), fmpq(1, 2**20))  # likewise of a finite range, from either end
STARTS = (2, 8, 128, 8192)  # how far out the comparison starts, as a distance or its inverse
FAR = (10**6, 10**9)  # a ratio to the minorant that falls between these two places is taken to tend to 0
STEADY = 0.97


def contradict(proof: Proof) -> None:
    for atom in (atom for atom in known_totals(proof) if atom.closed):
        if atom.op == "Integral" and balls.sign(atom.args[1] - atom.args[0]) == -1:
            rules.reverse(proof, atom)
            atom = totals.rebound(atom, atom.op, atom.args[1], atom.args[0]).atoms[0]
        place = place_in(proof, atom)
        for way in chain(gaps(place), infinities(place)):
            if proof.attempt(way) and proof.context.absurd:
                return
    raise Stuck


def conditions(place: Place) -> list[Condition]:
    """Some of what the body needs, as it is written."""
    found: list[Condition] = []

    def note(op: str, args: tuple[Value, ...], detail: Any, guarded: bool) -> None:
        found.extend(domain(op, args)[0] if len(domain(op, args)) == 1 else [])

    body_at(place.atom, place.x.value, note)
    return [(value, signs) for value, signs in found if signs is not None and varies(value, place.x)]


def gaps(place: Place) -> Iterator[Tactic]:
    """Places in the range at which the body seems to have no value."""
    low, high = place.low, place.high
    if high is None:
        grid = [low + offset for offset in OFFSETS]
    else:
        grid = [point for share in SHARES for point in (low + (high - low) * share, high - (high - low) * share)]

    def run(proof: Proof, index: Value, value: Value) -> None:
        proof.admit(index)
        rules.term(proof, place.atom, index)
        if not proof.context.absurd:  # a tie that Arb cannot settle
            tactics.settle(proof, place.at(value, index), NULL)
        proof.say("The body has no value at {}.", index)

    for value, signs in conditions(place):
        for index in (*roots(value, place.x), *grid):
            is_inside = all(balls.sign(gap) in allowed for gap, allowed in totals.bounds(place.atom, index))
            if is_inside and (index.whole is not None or not place.is_sum) and signs is not None:
                there = value_at(value, place.x, index)
                if there is not None and (balls.sign(there) or 0) not in signs:
                    yield partial(run, index=index, value=value)
                    break


def infinities(place: Place) -> Iterator[Tactic]:
    x = place.x
    for end in place.singular_ends:
        point = place.low if end < 0 else place.high
        if place.is_sum and point is not None:
            continue
        y = x.value if point is None else ONE / (point - x.value) * end  # grows towards the end
        slope = ONE if point is None else y**2
        for depth, shape in enumerate((slope / y, slope / y / log(y))):
            with suppress(Rejected):
                places = [potentials.approach(place.atom, end, constant(far))[0] for far in FAR]
                near, far = (sampled(place.outer, place.at(place.body / shape, index))[0] for index in places)
                if near is not None and far is not None and abs(far) > abs(near) * STEADY:
                    growth = log(log(y)) if depth else log(y)
                    yield from comparisons(place, end, shape * (1 if far > 0 else -1), growth, depth)
                    break


def comparisons(place: Place, end: int, shape: Value, growth: Value, depth: int) -> Iterator[Tactic]:
    """The body is at least a multiple of the shape, or at most if that is negative, from somewhere on."""
    for start in STARTS:
        middle = potentials.approach(place.atom, end, constant(start))[0]
        if not place.contains(middle):
            continue
        part = tactics.halves(place.atom, middle)[end > 0]
        inner = place_in(place.outer, part.atoms[0])
        ratios = [ratio for ratio in sampled(inner.inner, place.body / shape) if ratio is not None]
        if ratios and all(ratio > 0 for ratio in ratios):
            least = min(arb(1), *(ratio.mid() for ratio in ratios))
            c = constant(2) ** (int(least.log_base(2).mid().floor().unique_fmpz()) - 1)
            potential = Potential(place.x, growth * c * end, is_exact=False, end=end)
            yield partial(overtake, place=place, middle=middle, potential=potential, c=c, depth=depth)


def by_tangents(proof: Proof, k: Value, atom: Atom, c: Value, depth: int) -> None:
    """A step of log(k) is at most 1/k, and so one of log(log(k)) is at most 1/(k*log(k)). The term is c times that."""
    margin, shape = ZERO, ONE
    for old, new in ((k, k + 1), (log(k), log(k + 1)))[: depth + 1]:
        for value in (old, new):
            tactics.settle(proof, value, POSITIVE)
        proof.use("log-tangent", a=new / old)
        tangent = new / old - 1 - log(new / old)
        proof.arith([tangent], [margin, ONE / old])
        margin, shape = tangent + margin / old, shape / old
    tactics.settle(proof, body_at(atom, k) - c * shape, NONNEGATIVE)
    proof.arith([body_at(atom, k) - c * shape], [c, margin])


def overtake(proof: Proof, place: Place, middle: Value, potential: Potential, c: Value, depth: int) -> None:
    """The part beyond the middle is at least c*log(y), or c*log(log(y)), less a constant, for every large y."""
    part = tactics.cut(proof, place.atom, middle)[potential.end > 0]
    inner = place_in(proof, part.atoms[0])
    if inner.sign < 0:
        part, negative = inner.total(-inner.body), part
        tactics.combine(proof, part.atoms[0], [(-ONE, negative)])
    atom = part.atoms[0]
    potential = replace(potential, step=partial(by_tangents, atom=atom, c=c, depth=depth))
    proof.admit(potential.rise(atom))
    height = proof.define("height", (part - potential.rise(atom)) / c)
    y = new_variable(proof, "y")
    horizon = Horizon(proof, y, [ZERO, ONE, potentials.approach(atom, potential.end, y.value)[1]])
    horizon.beyond(log(y.value), exp(height) if depth else height)
    horizon.name(whole=place.is_sum)
    if depth:
        tactics.add_up(proof, log(y.value) - exp(height), exp(height))
        proof.use("log-increasing", a=exp(height), b=log(y.value))
    grown = log(log(y.value)) if depth else log(y.value)
    facts = potentials.stop_short(proof, atom, potential, y.value)
    tactics.add_up(proof, (grown - height) * c, height * c - part + potential.rise(atom), *facts)
    proof.say("It diverges, by comparison with a harmonic total: {}.", place.atom.value)
