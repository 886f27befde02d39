"""An arbitrary place in the range of a series or an integral, and what the samples say there.

Nothing that is found at a `Place` is proved: it is a scratch pad on which a proof is planned.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from flint import arb, ctx

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.binders import INTEGRALS, LIMITS
from rvc_verify.kernel.evaluation import body_at, evaluate
from rvc_verify.kernel.functions import NONNEGATIVE, POSITIVE, Signs
from rvc_verify.kernel.rules import totals
from rvc_verify.kernel.spelling import term_of
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value, variable
from rvc_verify.language import Binder
from rvc_verify.language.terms import OO
from rvc_verify.prover import samples
from rvc_verify.prover.algebra.polynomials import ELEMENTARY, by_key, coordinates
from rvc_verify.prover.algebra.simplify import simplify
from rvc_verify.prover.richer import closing, instances, rules
from rvc_verify.prover.richer.analysis.primitives import at, varies
from rvc_verify.prover.state import Proof, Stuck, Tactic

UNENDING = ("Sum to oo", "Integral to oo")
KINDS = ("Sum to oo", *INTEGRALS)
COMPUTED = ("factorial", "binomial", "floor", "step")  # unknowns to the scalar prover, but Arb evaluates them
LEAST_SHARE = 1 / 3  # of the samples, at which a value must exist; far out it overflows
UPPER, EXACT, LOWER = 1, 0, -1  # the sides from which a total is estimated
MAX_EXPONENT = 2**60


@dataclass(frozen=True)
class Estimate:
    """The tactic shows a total defined, and at most, equal to or at least the value, as was asked."""

    value: Value
    run: Tactic


Estimator = Callable[[Value, int], Iterator[Estimate]]  # of another total, from a side


def unknowns(value: Value) -> frozenset[Atom]:
    inner = (unknowns(arg) for atom in coordinates(value) if atom.op in COMPUTED for arg in atom.args)
    return frozenset(atom for atom in coordinates(value) if atom.op not in COMPUTED).union(*inner)


def sampled(proof: Proof, value: Value) -> list[arb | None]:
    """The value at points that meet the hypotheses."""
    if value.closed:
        points: list[samples.Point] = [{}]
    else:
        points = proof.around(*(atom.value for atom in unknowns(value))).points
    computed = [atom for atom in value.all_atoms() if atom.op in (*COMPUTED, "**")]
    with ctx.workprec(samples.PRECISION):
        return [samples.at(value, recomputed(point, computed) if computed else point) for point in points]


def recomputed(point: samples.Point, atoms: list[Atom]) -> samples.Point:
    """With true values for some atoms, inner ones first: also for a whole power of a base that is not positive."""
    point = dict(point)
    for atom in atoms:
        point[atom.key] = samples.function_at(atom, point)
        if atom.op == "step" and (sign := samples.sign_of(samples.at(atom.args[0], point))) is not None:
            point[atom.key] = arb(int(sign > 0))
        if point[atom.key] is None and atom.op == "**":
            base, exponent = (samples.at(arg, point) for arg in atom.args)
            if base is not None and exponent is not None and exponent.is_integer() and abs(exponent) < MAX_EXPONENT:
                power = base ** int(exponent.unique_fmpz())
                point[atom.key] = power if power.is_finite() else None
    return point


def seems(proof: Proof, value: Value, signs: Signs = NONNEGATIVE) -> bool:
    found = sampled(proof, value)
    if sum(x is not None for x in found) < LEAST_SHARE * len(found):
        return False
    return all(sign is None or sign in signs for sign in map(samples.sign_of, found))


def seeming_sign(proof: Proof, value: Value) -> int:
    """1 if the value seems never negative, -1 if never positive, else 0."""
    return 1 if seems(proof, value) else -1 if seems(proof, -value) else 0


def tidied(proof: Proof, value: Value) -> Value:
    """What the scalar prover simplifies a value to, taking the samples' word for what an abs or an indicator is."""
    for atom in value.all_atoms():
        if atom.op == "abs" and (sign := seeming_sign(proof, atom.args[0])):
            return tidied(proof, at(value, atom, atom.args[0] * sign))
        if atom.op == "step" and (is_positive(proof, atom.args[0]) or seems(proof, -atom.args[0])):
            return tidied(proof, at(value, atom, ONE if is_positive(proof, atom.args[0]) else ZERO))
    scratch = Proof(proof.search, proof.context.learn_defined(value), budget=1)
    with suppress(Stuck, Rejected):
        for fact in closing.relevant(proof, value):
            scratch.add(*fact)
        simpler = simplify(scratch, value)
        if not any(atom.op == "floor" and atom not in value.all_atoms() for atom in simpler.all_atoms()):
            return simpler  # else a power of a negative base has become a parity, which hides its ratio
    return value


def kinks(value: Value, x: Atom) -> list[Atom]:
    return [atom for atom in value.all_atoms() if atom.op in ("abs", "step") and varies(atom, x)]


def is_elementary(value: Value, x: Atom) -> bool:
    return all(atom.op in ("var", *ELEMENTARY) for atom in value.all_atoms() if varies(atom, x))


def value_at(value: Value, x: Atom, place: Value) -> Value | None:
    """None where a logarithm or a divisor is plainly 0."""
    with suppress(Rejected):
        return at(value, x, place)
    return None


class Place:
    """`inner` knows that the variable `x` lies in the range, and `body` is the simplified body there."""

    def __init__(self, proof: Proof, atom: Atom) -> None:
        self.outer, self.atom, self.is_sum = proof, atom, atom.op not in INTEGRALS
        self.low, self.high = atom.args[0], atom.args[1] if LIMITS[atom.op] == 2 else None
        context = proof.context
        for limit in totals.limits(atom):
            context = context.learn_defined(limit)
        context, index = totals.inside(context, atom, proof.fresh("x"))
        self.x, self.inner = index.atoms[0], proof.fork(context=context, budget=1)
        rules.absorb(self.inner, proof.context)
        self.written = body_at(atom, index)
        self.inner.context = self.inner.context.learn_defined(self.written)
        if self.opaque(self.written):
            self.inner.attempt(self.learn_of_unknowns)
        self.body = tidied(self.inner, self.written)

    def opaque(self, value: Value) -> list[Atom]:
        """The entries, calls and expectations that depend on x."""
        return [atom for atom in value.all_atoms() if atom in unknowns(value) and atom.args and varies(atom, self.x)]

    def learn_of_unknowns(self, inner: Proof) -> None:
        instances.saturate(inner, self.written)
        for atom in self.opaque(self.written):
            for value in (atom.value, -atom.value + 1) if atom.op == "E" else ():
                inner.attempt(lambda trial: trial.show(value, NONNEGATIVE))  # noqa: B023

    @cached_property
    def sign(self) -> int:
        return seeming_sign(self.inner, self.body)

    @cached_property
    def singular_ends(self) -> list[int]:
        """-1 for the lower end and 1 for the upper, where it is infinite or the body has no value."""
        ends = ((-1, self.low), (1, self.high))
        return [side for side, end in ends if end is None or value_at(self.written, self.x, end) is None]

    def at(self, value: Value, index: Value) -> Value:
        return at(value, self.x, index)

    def seems(self, value: Value, signs: Signs = NONNEGATIVE) -> bool:
        return seems(self.inner, value, signs)

    def total(self, body: Value) -> Value:
        """That of another body, over the same range."""
        term = term_of(body, lambda inside: seeming_sign(self.inner, inside) or None)
        ends = [term_of(end) for end in totals.limits(self.atom)]
        return evaluate(Binder(self.atom.op.removesuffix(" to oo"), term, self.x.detail, *(*ends, OO)[:2]), {})

    def contains(self, point: Value) -> bool:
        """Whether a point seems to lie in the closed range, and not always at an end."""
        gaps = [point - self.low, *([] if self.high is None else [self.high - point])]
        return all(seems(self.outer, gap) and not seems(self.outer, -gap) for gap in gaps)


def place_in(proof: Proof, atom: Atom) -> Place:
    key = ("place", atom, proof.hypotheses, proof.context.names, proof.context.general)
    return proof.search.recall(key, lambda: Place(proof, atom))


def known_totals(proof: Proof) -> list[Atom]:
    """The series and integrals that are known to be defined, in a fixed order."""
    return by_key(atom for atom in proof.context.defined if atom.op in KINDS)


def is_positive(proof: Proof, value: Value) -> bool:
    return seems(proof, value, POSITIVE)


def new_variable(proof: Proof, stem: str) -> Atom:
    return variable(proof.fresh(stem)).atoms[0]
