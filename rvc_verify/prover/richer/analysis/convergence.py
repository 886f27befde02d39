"""Shows that a series or an integral converges, or that supposing so leads to a contradiction."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.evaluation import body_at
from rvc_verify.kernel.functions import NONNEGATIVE, apply
from rvc_verify.kernel.rules import totals
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value
from rvc_verify.prover.richer import rules
from rvc_verify.prover.richer.analysis import cells, tactics
from rvc_verify.prover.richer.analysis.envelopes import by_branches, envelopes
from rvc_verify.prover.richer.analysis.estimates import Planner, decompositions
from rvc_verify.prover.richer.analysis.primitives import varies, weights
from rvc_verify.prover.richer.analysis.ranges import (
    EXACT,
    KINDS,
    LOWER,
    UPPER,
    Estimate,
    Place,
    is_elementary,
    kinks,
    known_totals,
    place_in,
    seeming_sign,
    seems,
)
from rvc_verify.prover.richer.analysis.tactics import establish, settle
from rvc_verify.prover.richer.totals import same_range
from rvc_verify.prover.state import Proof, Stuck, Tactic

MAX_ESTIMATES = 3  # that are tried for the sake of convergence
MAX_NESTING = 8  # of totals whose convergence waits on another's


def converges(proof: Proof, atom: Atom) -> None:
    if atom.op not in KINDS:
        raise Stuck
    waiting = proof.search.recall("converging", list[object])
    key = atom, proof.hypotheses, proof.context.names, proof.context.general
    failed = proof.search.recall(("diverges", key), lambda: [-1])
    if key in waiting or len(waiting) > MAX_NESTING or failed[0] >= proof.budget:
        raise Stuck
    waiting.append(key)
    try:
        tactics.remembered(proof, partial(by_first_way, atom=atom), atom)
    except Stuck:
        failed[0] = proof.budget if len(waiting) == 1 else failed[0]
        raise
    finally:
        waiting.pop()


def by_first_way(proof: Proof, atom: Atom) -> None:
    options = (partial(shown_by, way=way, atom=atom) for way in ways(proof.fork(), atom))
    proof.any_of(options, ("converges", atom, proof.hypotheses))


def shown_by(proof: Proof, way: Tactic, atom: Atom) -> None:
    tactics.patiently(proof, way)
    proof.context.admit(atom.value)


def ways(proof: Proof, atom: Atom) -> Iterator[Tactic]:
    if atom.op == "Integral" and seeming_sign(proof, atom.args[1] - atom.args[0]) != 1:
        yield partial(in_either_order, atom=atom)
        return
    place, planner = place_in(proof, atom), Planner(proof)
    if atom.op == "Integral" and not place.singular_ends and is_elementary(place.written, place.x):
        yield partial(tactics.continuous, atom=atom)
    with suppress(Rejected):
        yield from by_known_totals(place)
        if place.high is not None and place.opaque(place.body):
            yield partial(between_ends, place=place)
        if place.sign == 1:
            for envelope in by_branches(place) if kinks(place.body, place.x) else ():  # no need to find the kink
                if place.seems(envelope.body - place.body):
                    yield from (estimate.run for estimate in islice(planner.by_envelope(place, envelope, UPPER), 1))
            yield from (estimate.run for estimate in islice(planner(atom.value, UPPER), MAX_ESTIMATES))
            yield from by_other_integrals(place)
            if not place.is_sum:
                yield from (estimate.run for estimate in planner(atom.value, EXACT))
            return
        for terms in decompositions(place):
            yield partial(tactics.combine, atom=atom, pairs=[(c, place.total(body)) for c, body in terms])
        if not place.is_sum:
            yield from (estimate.run for estimate in planner(atom.value, EXACT))
        yield from squeezes(place, planner)
        if place.is_sum and len(proof.search.recall("converging", list)) <= MAX_NESTING // 2:
            yield partial(tactics.cut, atom=atom, middle=place.low)


def in_either_order(proof: Proof, atom: Atom) -> None:
    low, high = totals.limits(atom)
    other = totals.rebound(atom, "Integral", high, low)

    def backwards(inner: Proof) -> None:
        inner.admit(other)
        rules.reverse(inner, other.atoms[0])

    if seeming_sign(proof, high - low):
        return backwards(proof)
    tactics.either(proof, atom.value, high - low, NONNEGATIVE, lambda inner: None, backwards)


def inside_of(atom: Atom) -> tuple[object, ...]:
    """The pattern of the body, and what fills its holes."""
    return atom.detail, *atom.args[len(totals.limits(atom)) :]


def by_known_totals(place: Place) -> Iterator[Tactic]:
    """From totals that are known to converge: as a part of one, a combination of some, or within their sum."""
    atom, x = place.atom, place.x
    for other in known_totals(place.outer):
        if other.op[:3] == atom.op[:3] and inside_of(other) == inside_of(atom):
            yield partial(part_of, atom=atom, whole=other)
    known = [other for other in known_totals(place.outer) if same_range(other, atom) and not varies(other, x)]
    if not place.opaque(place.body):  # a hint may have brought in a majorant
        for other in known if place.sign == 1 else ():
            if place.seems(body_at(other, x.value) - place.written):
                yield partial(tactics.squeeze, atom=atom, lower=ZERO, upper=[(ONE, other.value)])
        return
    if not known:
        return
    if found := weights(place.written, [body_at(other, x.value) for other in known], x):
        pairs = [(c, other.value) for c, other in zip(found, known, strict=True) if c != ZERO]
        yield partial(tactics.combine, atom=atom, pairs=pairs)
    yield partial(within_magnitudes, atom=atom, bound=[(ONE, other.value) for other in known])


def within_magnitudes(proof: Proof, atom: Atom, bound: tactics.Pairs) -> None:
    def between(inner: Proof, index: Value) -> None:
        tactics.defined_body(inner, atom, index)
        body, size = totals.excess(atom, index, [], bound)
        for side in (body, -body):
            settle(inner, size - side, NONNEGATIVE)

    tactics.prepare(proof, atom)
    rules.converges(proof, atom, [], bound, between)


def part_of(proof: Proof, atom: Atom, whole: Atom) -> None:
    """The body is the same, and the range lies within the other, or differs by a part that is finite."""
    low, *high = totals.limits(atom)
    if low != whole.args[0] and seems(proof, whole.args[0] - low):
        tactics.cut(proof, atom, whole.args[0] - int(atom.op == "Sum to oo"))
        return
    if low != whole.args[0]:
        whole = tactics.cut(proof, whole, low - int(atom.op == "Sum to oo"))[1].atoms[0]
    if whole != atom and high:
        tactics.cut(proof, whole, high[0])


def apart(proof: Proof, value: Value) -> None:
    def alone(inner: Proof) -> None:
        tactics.unclutter(inner, value)
        settle(inner, value, NONNEGATIVE)

    proof.lemma(value, NONNEGATIVE, alone, quiet=True)


def between_ends(proof: Proof, place: Place) -> None:
    """A monotone integrand lies between its values at the two ends."""
    atom = place.atom
    ends = [body_at(atom, end, proof.demand) for end in totals.limits(atom)]
    proof.admit(*ends)

    def between(inner: Proof, index: Value) -> None:
        tactics.unclutter(inner, *ends)
        body = tactics.defined_body(inner, atom, index)
        for top, bottom in (ends, ends[::-1]):
            if all(inner.attempt(partial(apart, value=gap)) for gap in (top - body, body - bottom)):
                margins = [tactics.below_magnitude(inner, side) for side in (top, -bottom)]
                tactics.add_up(inner, top - body, margins[0], apply("abs", bottom))
                return tactics.add_up(inner, body - bottom, margins[1], apply("abs", top))
        raise Stuck

    tactics.prepare(proof, atom)
    rules.converges(proof, atom, [], [(apply("abs", ends[0]) + apply("abs", ends[1]), ONE)], between)


def by_other_integrals(place: Place) -> Iterator[Tactic]:
    """The integral test, for an integral that an assumption holds."""

    def run(proof: Proof, integral: Atom) -> None:
        start = integral.args[0] + 1
        if start != place.low:
            series = totals.rebound(place.atom, place.atom.op, start)
            cells.below_integral(proof, series.atoms[0], integral.value)
            return part_of(proof, place.atom, series.atoms[0])
        cells.below_integral(proof, place.atom, integral.value)

    for other in known_totals(place.outer):
        if place.is_sum and other.op == "Integral to oo" and body_at(other, place.x.value) == place.written:
            yield partial(run, integral=other)


def squeezes(place: Place, planner: Planner) -> Iterator[Tactic]:
    """A body of either sign lies between a minorant and a majorant."""

    def run(proof: Proof, lower: tuple[Value, Estimate], upper: tuple[Value, Estimate]) -> None:
        for (total, estimate), side in ((lower, LOWER), (upper, UPPER)):
            establish(proof, total, estimate, side)
        tactics.squeeze(proof, place.atom, lower[0], [(ONE, upper[0])])

    def bounds(side: int) -> Iterator[tuple[Value, Estimate]]:
        for envelope in envelopes(place, side):
            total = place.total(envelope.body)
            if not place.opaque(envelope.body) and (estimate := next(planner(total, side), None)):
                yield total, estimate

    for lower, upper in zip(islice(bounds(LOWER), MAX_ESTIMATES), bounds(UPPER), strict=False):
        yield partial(run, lower=lower, upper=upper)
