"""Totals that are known: the Gaussian integral, the moments of exp(-c*x), the exponential and geometric series."""

from collections.abc import Iterator
from functools import partial

from rvc_verify.kernel.evaluation import body_at, evaluate
from rvc_verify.kernel.functions import NONNEGATIVE, NULL, POSITIVE, apply, log
from rvc_verify.kernel.substitution import derivative
from rvc_verify.kernel.values import ONE, ZERO, Value, constant
from rvc_verify.language import parse_term
from rvc_verify.prover.algebra.polynomials import exp, linear
from rvc_verify.prover.richer import rules
from rvc_verify.prover.richer.analysis import tactics
from rvc_verify.prover.richer.analysis.primitives import (
    antiderivative,
    exponential_split,
    parts,
    polynomial_in,
    term_ratio,
    varies,
)
from rvc_verify.prover.richer.analysis.ranges import (
    EXACT,
    Estimate,
    Estimator,
    Place,
    is_positive,
    known_totals,
    seeming_sign,
    seems,
    tidied,
    value_at,
)
from rvc_verify.prover.richer.analysis.tactics import add_up, combine, establish, settle
from rvc_verify.prover.richer.closing import at_hand
from rvc_verify.prover.richer.totals import binder, same_range
from rvc_verify.prover.state import Proof

BELL = evaluate(parse_term("Integral(exp(-x**2), (x, 0, oo))"), {})
BELL_AREA = evaluate(parse_term("sqrt(pi)/2"), {})
MOMENT = "exponential-moment"
EXPONENTIAL_SERIES = parse_term("Sum(x**k/factorial(k), (k, 0, oo))")


def substitute(proof: Proof, old: Value, new: Value, scale: Value, offset: Value) -> None:
    """Put scale*index + offset for the index of a defined total."""
    (source,), (target,) = old.atoms, new.atoms
    weight = ONE if scale == -ONE else scale

    def agrees(inner: Proof, index: Value) -> None:
        image = tactics.defined_body(inner, source, scale * index + offset)
        settle(inner, tactics.defined_body(inner, target, index) - image * weight, NULL)

    proof.admit(old, scale, offset)
    tactics.prepare(proof, target)
    settle(proof, weight, POSITIVE)
    rules.substitution(proof, source, target, scale, offset, agrees)


def bell_shape(place: Place) -> tuple[Value, Value, Value, Value] | None:
    """(P, c, m, d) if the body is P(x)*exp(d - c*(x - m)**2), with a polynomial P and c > 0."""
    factor, exponent = exponential_split(place.body, place.x)
    found = polynomial_in(exponent, place.x)
    if found is None or len(found) != 3 or not polynomial_in(factor, place.x):
        return None
    centre = -found[1] / found[2] / 2
    return (factor, -found[2], centre, place.at(exponent, centre)) if is_positive(place.outer, -found[2]) else None


def gaussian(place: Place, estimator: Estimator) -> Iterator[Estimate]:
    """From its centre, by a substitution. From elsewhere, what lies before the centre stays as an integral.

    Example: Integral(x**2*exp(-x**2/(2*v)), (x, 0, oo)) == v*sqrt(2*pi*v)/2 if v > 0
    """
    if place.atom.op != "Integral to oo" or (shape := bell_shape(place)) is None:
        return
    (factor, rate, centre, peak), x = shape, place.x.value
    if centre != place.low:
        yield from off_centre(place, centre, estimator)
        return
    scale = apply("sqrt", rate)
    body = place.at(factor, x / scale + centre) * exp(peak) / scale * exp(-(x**2))
    standard = binder(place.atom.op, body, (ZERO,), x)
    if (rate, centre, peak) == (ONE, ZERO, ZERO):
        yield from standard_moment(place, estimator)
        return
    for estimate in estimator(standard, EXACT):

        def run(proof: Proof, estimate: Estimate = estimate) -> None:
            proof.admit(scale)
            proof.say("Substitute {} for the variable.", (x - centre) * scale)
            gap = establish(proof, standard, estimate, EXACT)
            substitute(proof, standard, place.atom.value, scale, -scale * centre)
            add_up(proof, gap, standard - place.atom.value)

        yield Estimate(estimate.value, run)


def standard_moment(place: Place, estimator: Estimator) -> Iterator[Estimate]:
    """x**n*exp(-x**2) is a derivative plus a multiple of exp(-x**2)."""
    bell = exp(-(place.x.value**2))
    found = antiderivative(place.body, place.x, bell)
    if found is None or found[1] == ZERO or len(parts(place.body, place.x)) > 1:
        return
    slopes, weight = place.total(derivative(found[0], place.x.detail)), found[1]
    for estimate in estimator(slopes, EXACT) if found[0] != ZERO else [None]:

        def run(proof: Proof, estimate: Estimate | None = estimate) -> None:
            proof.use("gaussian-integral")
            facts = [establish(proof, slopes, estimate, EXACT)] if estimate else []
            if place.atom.value != BELL:
                facts.append(-combine(proof, place.atom, [(weight, BELL), *[(ONE, slopes)] * len(facts)]))
            proof.admit(BELL_AREA)
            proof.arith([weight, BELL_AREA - BELL], *([fact] for fact in facts))
            proof.say("By the Gaussian integral: {}.", (BELL, "==", BELL_AREA), use="gaussian-integral")

        yield Estimate(weight * BELL_AREA + (estimate.value if estimate else ZERO), run)


def off_centre(place: Place, centre: Value, estimator: Estimator) -> Iterator[Estimate]:
    atom, low = place.atom, place.low
    before, after = tactics.halves(atom, centre)
    backwards = tactics.halves(after.atoms[0], low)[0]

    def centre_within(proof: Proof) -> None:
        tactics.continuous(proof, before.atoms[0])
        tactics.cut(proof, atom, centre)

    def centre_outside(proof: Proof) -> None:
        tactics.cut(proof, after.atoms[0], low)
        rules.reverse(proof, backwards.atoms[0])
        add_up(proof, backwards + atom.value - after, -backwards - before)

    head = next(estimator(before, EXACT), Estimate(before, lambda proof: None))
    for estimate in estimator(after, EXACT):

        def run(proof: Proof, estimate: Estimate = estimate) -> None:
            gap, fact = establish(proof, after, estimate, EXACT), (atom.value - before - after, NULL)
            if sign := seeming_sign(proof, centre - low):
                (centre_within if sign > 0 else centre_outside)(proof)
            else:
                tactics.by_cases(proof, fact, centre - low, centre_within, centre_outside)
            add_up(proof, gap, -fact[0], establish(proof, before, head, EXACT))

        yield Estimate(head.value + estimate.value, run)


def moment(place: Place) -> Iterator[Estimate]:
    """A whole power that is not a number, by the library's lemma. The others have antiderivatives.

    Example: Integral(t**k*exp(-c*t), (t, 0, oo)) == factorial(k)/c**(k + 1) if c > 0, k >= 0, for whole k
    """
    shape = gamma_shape(place)
    if shape is None or not place.outer.holds(shape[0], None) or MOMENT not in place.outer.search.statements:
        return
    point = dict(zip("kc", shape, strict=True))
    link = place.outer.search.statements[MOMENT].show[0]
    known, value = evaluate(link.left, point), evaluate(link.right, point)

    def run(proof: Proof) -> None:
        settle(proof, point["k"], NONNEGATIVE)
        settle(proof, point["c"], POSITIVE)
        proof.use(MOMENT, **point)
        if known != place.atom.value:
            add_up(proof, value - known, -combine(proof, place.atom, [(ONE, known)]))
        proof.say(f"By {MOMENT}: {{}}.", (place.atom.value, "==", value), use=MOMENT)

    yield Estimate(value, run)


def gamma_shape(place: Place) -> tuple[Value, Value] | None:
    """(p, c) if the total is the integral of x**p*exp(-c*x) from 0 on, with c > 0."""
    x = place.x
    if place.atom.op != "Integral to oo" or place.low != ZERO or place.body == ZERO:
        return None
    power, rest = linear(log(place.body), log(x.value).atoms[0]) or (ZERO, ONE)
    rate = -rest / x.value
    return (power, rate) if not (varies(power, x) or varies(rate, x)) and is_positive(place.outer, rate) else None


def by_parts(place: Place, estimator: Estimator) -> Iterator[Estimate]:
    """The body is a derivative plus a multiple of the body of an integral that is known to converge.

    Example: Integral(t**(p + 1)*exp(-t), (t, 0, oo)) == (p + 1)*I if p > 0, Integral(t**p*exp(-t), (t, 0, oo)) == I
    """
    x = place.x
    for other in known_totals(place.outer) if not place.is_sum and not place.opaque(place.body) else ():
        if other == place.atom or not same_range(other, place.atom) or other not in at_hand(place.outer):
            continue
        found = antiderivative(place.body, x, tidied(place.inner, body_at(other, x.value)))
        if found is None or ZERO in found:
            continue
        slopes, weight = place.total(derivative(found[0], x.detail)), found[1]

        def run(proof: Proof, estimate: Estimate, pairs: tactics.Pairs) -> None:
            add_up(proof, establish(proof, pairs[0][1], estimate, EXACT), -combine(proof, place.atom, pairs))
            proof.say("Integrate by parts.")

        for estimate in estimator(slopes, EXACT):
            pairs = [(ONE, slopes), (weight, other.value)]
            yield Estimate(estimate.value + weight * other.value, partial(run, estimate=estimate, pairs=pairs))


def exponential(place: Place) -> Iterator[Estimate]:
    """Terms whose ratio is x/(k + s + 1), for a whole s, are those of the exponential series.

    Example: Sum(exp(-m)*m**k/factorial(k), (k, 1, oo)) == 1 - exp(-m) if m > 0
    """
    k = place.x
    if not place.is_sum or not any(atom.op == "factorial" for atom in place.body.atoms):
        return
    ratio = term_ratio(place.body, k)
    divisor = polynomial_in(ONE / ratio, k)
    if divisor is None or len(divisor) != 2 or (shift := (divisor[0] / divisor[1] - 1).whole) is None:
        return
    base, first = tidied(place.outer, ONE / divisor[1]), place.low + shift
    weight = value_at(place.body, k, constant(-shift))
    if weight is None or not seems(place.outer, first):
        return
    whole = evaluate(EXPONENTIAL_SERIES, {"x": base})
    head, rest = tactics.halves(whole.atoms[0], first - 1)
    shifted = place.total(apply("**", base, k.value + shift) / apply("factorial", k.value + shift)) if shift else rest

    def run(proof: Proof) -> None:
        proof.admit(base)
        proof.use("exp-series", x=base)
        facts = [exp(base) - whole]
        if rest != whole:
            tactics.cut(proof, whole.atoms[0], first - 1)
            facts.append(whole - head - rest)
        if shift:
            substitute(proof, rest, shifted, ONE, constant(shift))
            facts.append(rest - shifted)
        gap = ZERO if shifted == place.atom.value else combine(proof, place.atom, [(weight, shifted)])
        proof.arith([-gap], *([weight, fact] for fact in facts))
        proof.say("By the exponential series: {}.", (place.atom.value, "==", value), use="exp-series")

    yield Estimate(value := weight * (exp(base) - head), run)


def geometric(place: Place) -> Iterator[Estimate]:
    """A series that converges, and whose ratio r is constant, is its first term plus r times itself.

    Example: Sum(r**k, (k, 0, oo)) == 1/(1 - r) if -1 < r < 1
    """
    atom, k = place.atom, place.x
    if not place.is_sum or place.opaque(place.body) or varies(ratio := term_ratio(place.body, k), k):
        return
    ratio = tidied(place.outer, ratio)
    if not is_positive(place.outer, -(ratio**2) + 1):
        return
    first, rest = tactics.halves(atom, place.low)
    shifted = place.total(place.at(place.written, k.value + 1))

    def run(proof: Proof) -> None:
        proof.admit(atom.value, ratio)
        settle(proof, -ratio + 1, POSITIVE)
        tactics.cut(proof, atom, place.low)
        substitute(proof, rest, shifted, ONE, ONE)
        gap = tactics.compare(proof, [(ONE, shifted), (-ratio, atom.value)], NULL)
        facts = (atom.value - first - rest, rest - shifted, gap)
        proof.arith(*([fact, ONE / (-ratio + 1)] for fact in facts))
        proof.say("The series is geometric: {}.", (atom.value, "==", first / (-ratio + 1)))

    yield Estimate(first / (-ratio + 1), run)
