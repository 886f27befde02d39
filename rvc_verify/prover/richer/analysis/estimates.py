"""Exact values and bounds for a series or an integral, the simplest first.

An upper estimate of a total whose body is never negative also shows that it converges.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from flint import fmpq

from rvc_verify.kernel import Rejected, balls
from rvc_verify.kernel.evaluation import body_at
from rvc_verify.kernel.functions import NONNEGATIVE, NULL, POSITIVE, apply
from rvc_verify.kernel.rules import totals
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value
from rvc_verify.prover.algebra.polynomials import roots
from rvc_verify.prover.richer import rules
from rvc_verify.prover.richer.analysis import cells, potentials, standard, tactics
from rvc_verify.prover.richer.analysis.envelopes import Envelope, envelopes
from rvc_verify.prover.richer.analysis.primitives import at, moving_factors, multiplied, parts, varies
from rvc_verify.prover.richer.analysis.ranges import (
    EXACT,
    KINDS,
    LOWER,
    UPPER,
    Estimate,
    Place,
    is_elementary,
    kinks,
    place_in,
    seeming_sign,
    seems,
    tidied,
)
from rvc_verify.prover.richer.analysis.tactics import RELATION, add_up, establish, settle, signs_of
from rvc_verify.prover.state import Proof

MAX_DEPTH, MAX_ROUGHNESS = 6, 2  # reductions of one total to others; those among them that lose something
MAX_PARTS = 8  # of a body, to be taken one by one
PEELED = (1, 2, 4)  # first terms of a series that are taken by themselves
PEELED_NUMBERS = (1, 2, 4, 8, 32, 256, 4096)  # the same where Arb can add them up; also lengths of a first stretch
SHARES = (fmpq(1, 4), fmpq(1, 64), fmpq(1, 1024))  # of a range, at its singular end, that Arb is spared
PER_PART = 4  # estimates of each part that are combined


@dataclass(frozen=True)
class Planner:
    proof: Proof
    depth: int = 0
    roughness: int = 0
    may_peel: bool = True
    may_trim: bool = True

    def __call__(self, total: Value, side: int) -> Iterator[Estimate]:
        """Each seems sharper somewhere than the one before."""
        atom = total.atom
        if atom is None or atom.op not in KINDS:
            yield Estimate(total, lambda proof: proof.admit(total))
            return
        last = None
        with suppress(Rejected):
            for estimate in replace(self, depth=self.depth + 1).of(atom, side) if self.depth < MAX_DEPTH else ():
                self.proof.search.tick()
                if last is None or not seems(self.proof, (estimate.value - last) * side):
                    last = estimate.value
                    yield estimate
                if side == EXACT:
                    return

    def of(self, atom: Atom, side: int) -> Iterator[Estimate]:
        if atom.op == "Integral" and (order := seeming_sign(self.proof, atom.args[1] - atom.args[0])) != 1:
            yield from self.reversed(atom, side, order)
            return
        place = place_in(self.proof, atom)
        if side == LOWER and place.sign == 1 and self.depth == 1:
            yield Estimate(ZERO, partial(tactics.nonnegative, total=atom.value))
        if side != EXACT and len(kinks(place.body, place.x)) < len(kinks(place.written, place.x)):
            # One branch of a min bounds it everywhere, so there is no need to prove that it is the right one.
            yield from self.by_envelope(place, Envelope(place.body), side)
            return
        yield from potentials.by_primitive(place, side)
        for estimate in by_arb(place):
            yield estimate
            return
        for middle in trimmings(place) if self.may_trim and side != EXACT else ():
            yield from replace(self, may_trim=False, may_peel=False).split(place, middle, side)
        yield from standard.exponential(place)
        yield from standard.moment(place)
        is_known = False
        for estimate in self.exactly(place, side):
            yield estimate
            is_known = True
        if side != EXACT and not (is_known and place.sign != 1):
            yield from self.roughly(place, side)

    def exactly(self, place: Place, side: int) -> Iterator[Estimate]:
        """By reductions that lose nothing."""
        bell = standard.bell_shape(place)
        if bell and (bell[2] == place.low or side == EXACT):
            yield from standard.gaussian(place, self)
        for middle in islice(middles(place), 1):
            yield from self.split(place, middle, side)
            return
        if place.sign == 0:
            yield from standard.geometric(place)
        yield from self.by_terms(place, side)
        if side == EXACT and self.depth == 1:
            yield from standard.by_parts(place, self)
        if place.is_sum and side == EXACT and self.may_peel and not place.opaque(place.body):
            yield from replace(self, may_peel=False).split(place, place.low, side)

    def roughly(self, place: Place, side: int) -> Iterator[Estimate]:
        """The standard tests come first, also after some first terms; then the guesses at a simpler body."""
        rougher = replace(self, roughness=self.roughness + 1, may_peel=False)
        middles = list(stretches(place)) if self.may_peel else []
        yield from potentials.by_ratio(place, side)
        if place.is_sum and side == UPPER:
            yield from cells.by_integral(place, replace(self, may_peel=False))
        if place.is_sum:  # from below, the first terms alone soon stop gaining
            for middle in middles if side == UPPER else middles[: len(PEELED)]:
                yield from replace(rougher, roughness=MAX_ROUGHNESS).split(place, middle, side)
        if self.roughness < MAX_ROUGHNESS:
            if side == UPPER:
                yield from rougher.by_root_mean(place)
            for envelope in envelopes(place, side):
                yield from rougher.by_envelope(place, envelope, side)
            if side == UPPER:
                yield from rougher.extended(place)
        if side == LOWER and place.sign == 1:
            yield Estimate(ZERO, partial(tactics.nonnegative, total=place.atom.value))
        for middle in middles:
            yield from replace(rougher, roughness=max(self.roughness, 1)).split(place, middle, side)

    def together(self, pieces: Sequence[tuple[Value, int]]) -> Iterator[list[Estimate]]:
        """An estimate of each total from its side: the first of each, then the second, and so on."""
        sources = [islice(self(total, side), PER_PART if pieces[1:] else None) for total, side in pieces]
        chosen: list[Estimate] = []
        for source in sources:
            if (first := next(source, None)) is None:
                return
            chosen.append(first)
        while True:
            yield chosen
            before, chosen = chosen, [next(source, old) for source, old in zip(sources, chosen, strict=True)]
            if chosen == before:
                return

    def reversed(self, atom: Atom, side: int, order: int) -> Iterator[Estimate]:
        """Where the order of the limits is open, only an antiderivative serves both cases."""
        low, high = totals.limits(atom)
        other = totals.rebound(atom, "Integral", high, low)

        def turned(proof: Proof, estimate: Estimate) -> None:
            gap = establish(proof, other, estimate, -side)
            rules.reverse(proof, other.atoms[0])
            add_up(proof, gap if side else -gap, (-other - atom.value) * (side or 1))

        if order:
            yield from (Estimate(-found.value, partial(turned, estimate=found)) for found in self(other, -side))
            return
        for forwards, backwards in zip(
            potentials.by_primitive(place_in(self.proof, atom), side),
            potentials.by_primitive(place_in(self.proof, other.atoms[0]), -side),
            strict=False,
        ):
            fact = tactics.excess(atom.value, forwards.value, side), signs_of(side)
            second = partial(turned, estimate=backwards)
            yield Estimate(
                forwards.value,
                partial(tactics.by_cases, fact=fact, pivot=high - low, first=forwards.run, second=second),
            )

    def split(self, place: Place, middle: Value, side: int) -> Iterator[Estimate]:
        atom, pieces = place.atom, tactics.halves(place.atom, middle)

        def run(proof: Proof, chosen: list[Estimate]) -> None:
            proof.admit(middle)
            if side == LOWER:  # then the parts are defined too
                proof.admit(atom.value)
            if atom in proof.context.defined:
                tactics.cut(proof, atom, middle)
            proof.say("Split it: {}.", (atom.value, "==", pieces[0] + pieces[1]))
            gaps = [establish(proof, *pair, side) for pair in zip(pieces, chosen, strict=True)]
            if not proof.holds(atom.value - pieces[0] - pieces[1], NULL):
                tactics.cut(proof, atom, middle)
            add_up(proof, *gaps, (pieces[0] + pieces[1] - atom.value) * (side or 1))

        for chosen in self.together([(piece, side) for piece in pieces]):
            yield Estimate(chosen[0].value + chosen[1].value, partial(run, chosen=chosen))

    def by_terms(self, place: Place, side: int) -> Iterator[Estimate]:
        """Linearity. Each part is turned so that it is not negative, if it can be."""
        for terms in decompositions(place):
            pairs = [(c, place.total(body)) for c, body in terms]
            sides = [side * seeming_sign(self.proof, c) for c, _ in pairs]

            def run(
                proof: Proof, chosen: list[Estimate], pairs: tactics.Pairs = pairs, sides: list[int] = sides
            ) -> None:
                products = []
                for (c, total), estimate, own in zip(pairs, chosen, sides, strict=True):
                    products.append([c * (own or 1) * (side or 1), establish(proof, total, estimate, own)])
                    settle(proof, products[-1][0] if own else ONE, NONNEGATIVE)
                gap = tactics.combine(proof, place.atom, pairs)
                proof.arith([-gap * (side or 1)], *products)

            for chosen in self.together([(total, own) for (_, total), own in zip(pairs, sides, strict=True)]):
                value = sum((c * estimate.value for (c, _), estimate in zip(pairs, chosen, strict=True)), ZERO)
                yield Estimate(value, partial(run, chosen=chosen))

    def by_envelope(self, place: Place, envelope: Envelope, side: int) -> Iterator[Estimate]:
        atom, other = place.atom, place.total(envelope.body)
        for estimate in islice(self(other, side), PER_PART):

            def run(proof: Proof, estimate: Estimate = estimate) -> None:
                gap, first = establish(proof, other, estimate, side), preparation(place, envelope, other, side)
                if atom not in proof.context.defined and place.sign == side == UPPER:
                    tactics.squeeze(proof, atom, ZERO, [(ONE, other)], first)
                add_up(
                    proof,
                    gap,
                    tactics.compare(proof, [(ONE * side, other), (-ONE * side, atom.value)], NONNEGATIVE, first),
                )
                proof.say("By comparison: {}.", (atom.value, RELATION[side], other))

            yield Estimate(estimate.value, run)

    def by_root_mean(self, place: Place) -> Iterator[Estimate]:
        """The mean of a root is at most the root of the mean, which bounds an entropy integral."""
        atom, x = place.atom, place.x
        root = place.body.atom
        if place.high is None or root is None or root.op != "sqrt":
            return
        squares, ones, width = place.total(root.args[0]), place.total(ONE), place.high - place.low

        def run(proof: Proof, estimate: Estimate) -> None:
            gap, mean = establish(proof, squares, estimate, UPPER), apply("sqrt", estimate.value / width)
            for value in (width, estimate.value / width):
                settle(proof, value, POSITIVE)
            proof.admit(mean)
            proof.use("sqrt-square", a=estimate.value / width)
            tactics.fundamental(proof, ones.atoms[0], x.value, x)
            pairs = [(ONE / mean / 2, squares), (mean / 2, ones)]

            def square(inner: Proof, index: Value) -> None:
                body, height = tactics.defined_body(inner, atom, index), place.at(place.body, index)
                settle(inner, body - height, NULL)
                inner.use("sqrt-square", a=place.at(root.args[0], index))
                relation = place.at(root.args[0], index) - height**2
                inner.arith([(height - mean) ** 2, ONE / mean / 2], [relation, ONE / mean / 2], [height - body])

            if atom not in proof.context.defined:
                tactics.squeeze(proof, atom, ZERO, pairs, square)
            total = tactics.compare(proof, [*pairs, (-ONE, atom.value)], NONNEGATIVE, square)
            relation = mean**2 - estimate.value / width
            proof.arith([total], [gap, ONE / mean / 2], [mean / 2, width - ones], [relation, width / mean / 2])
            proof.say("The mean of a root is at most the root of the mean: {}.", (atom.value, "<=", mean * width))

        for estimate in islice(self(squares, UPPER), PER_PART):
            yield Estimate(apply("sqrt", estimate.value / width) * width, partial(run, estimate=estimate))

    def extended(self, place: Place) -> Iterator[Estimate]:
        """A finite sum or integral is at most the unending one, if the body is never negative."""
        atom = place.atom
        if place.high is None or place.sign != 1:
            return
        whole = totals.rebound(atom, f"{atom.op} to oo", place.low)

        def run(proof: Proof, estimate: Estimate) -> None:
            gap = establish(proof, whole, estimate, UPPER)
            rest = tactics.cut(proof, whole.atoms[0], atom.args[1])[1]
            tactics.nonnegative(proof, rest)
            add_up(proof, gap, rest, whole - atom.value - rest)
            proof.say("The rest is not negative, so {}.", (atom.value, "<=", whole))

        if place_in(self.proof, whole.atoms[0]).sign == 1:
            yield from (Estimate(found.value, partial(run, estimate=found)) for found in self(whole, UPPER))


def preparation(place: Place, envelope: Envelope, other: Value, side: int) -> rules.AtIndex | None:
    def first(inner: Proof, index: Value) -> None:
        assert envelope.first is not None
        envelope.first(inner, index, (body_at(other.atoms[0], index) - body_at(place.atom, index)) * side)

    return first if envelope.first else None


def by_arb(place: Place) -> Iterator[Estimate]:
    """An integral of numbers is a number, once its body is in a form that is analytic."""
    atom = place.atom
    if atom.op != "Integral" or not atom.closed or place.singular_ends or next(trimmings(place), None):
        return
    plain = atom.value if place.body == place.written else place.total(place.body)

    def run(proof: Proof) -> None:
        tactics.continuous(proof, plain.atoms[0])
        if plain != atom.value:
            tactics.combine(proof, atom, [(ONE, plain)])
        proof.say("Arb encloses {}.", plain)

    if next(balls.enclosures(plain), None):
        yield Estimate(plain, run)


def middles(place: Place) -> Iterator[Value]:
    """Where an integral must be split: at a kink, between two improper ends, or where its body changes sign."""
    x, body = place.x, place.body
    if place.is_sum:
        return
    pivots = [atom.args[0] for atom in kinks(body, x)]
    if place.singular_ends and place.sign == 0 and is_elementary(body, x) and not pivots:
        pivots = [factor for factor, k in moving_factors(body, x) if k > 0 and k % 2]
    for pivot in pivots:
        yield from (root for root in (tidied(place.outer, root) for root in roots(pivot, x)) if place.contains(root))
    if len(place.singular_ends) == 2:
        yield place.low + 1 if place.high is None else (place.low + place.high) / 2


def stretches(place: Place) -> Iterator[Value]:
    """Where to split off a part that is taken exactly, ever longer."""
    is_numeric = place.atom.closed
    if place.is_sum and place.high is None:
        yield from (place.low + (count - 1) for count in (PEELED_NUMBERS if is_numeric else PEELED))
    elif place.high is None:
        yield from (place.low + length for length in (PEELED_NUMBERS if is_numeric else PEELED[:1]))
    elif is_numeric and not place.is_sum:
        width = place.high - place.low
        for end in place.singular_ends:
            yield from ((place.low + width * share if end < 0 else place.high - width * share) for share in SHARES)


def trimmings(place: Place) -> Iterator[Value]:
    """Near an end at which a root vanishes, since Arb needs a body that is analytic."""
    if place.atom.closed and place.high is not None and not place.singular_ends and not place.is_sum:
        radicands = [atom.args[0] for atom in place.body.all_atoms() if atom.op == "sqrt"]
        for end, other in ((place.low, place.high), (place.high, place.low)):
            if any(place.at(radicand, end) == ZERO for radicand in radicands):
                yield end + (other - end) * SHARES[-1]


def decompositions(place: Place) -> Iterator[list[tuple[Value, Value]]]:
    """Ways to write the body as Σ c·m: with the value of a total within it, a constant factor taken out, or else term
    by term."""
    x, body = place.x, place.body
    if body == ZERO or not varies(body, x):
        return
    for atom in (atom for atom in place.opaque(body) if atom.op in KINDS):
        for estimate in Planner(place.inner)(atom.value, EXACT):
            yield [(ONE, at(body, atom, estimate.value))]
            return

    def turned(terms: Iterable[tuple[Value, Value]]) -> list[tuple[Value, Value]]:
        return [(c * sign, m * sign) for c, m in terms for sign in [seeming_sign(place.inner, m) or 1]]

    moving = multiplied(moving_factors(body, x))
    ((factor, moving),) = turned([(body / moving, moving)])
    if factor != ONE:
        yield [(factor, moving)]
        return
    origin = ZERO if seeming_sign(place.inner, x.value) or place.opaque(body) else place.low
    terms = turned((c, place.at(m, x.value - origin)) for c, m in parts(place.at(body, x.value + origin), x))
    if 1 < len(terms) <= MAX_PARTS:
        yield terms
    elif place.sign == 0 and place.singular_ends == [-1] and place.high is not None:  # as for log(x) across 1
        end = place.at(body, place.high)
        yield turned([(ONE, body - end), (end, ONE)])
