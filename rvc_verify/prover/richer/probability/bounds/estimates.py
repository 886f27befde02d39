"""Puts a bound for one expectation: by Jensen's inequality, a chord, Cauchy-Schwarz, or a generating function."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations

from rvc_verify.kernel.evaluation import body_at, evaluate
from rvc_verify.kernel.functions import NONNEGATIVE, NONZERO, NULL, apply
from rvc_verify.kernel.rules.dependence import conditions_of
from rvc_verify.kernel.substitution import derivative, replace
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value, variable
from rvc_verify.kernel.vectors import times
from rvc_verify.language import App, Term, number
from rvc_verify.prover.algebra.polynomials import by_key, coordinates, linear
from rvc_verify.prover.richer import closing, totals
from rvc_verify.prover.richer.instances import saturate
from rvc_verify.prover.richer.probability.averages import average, conclusion
from rvc_verify.prover.richer.probability.finite import finite
from rvc_verify.prover.richer.probability.linearity import at_hand, evaluated
from rvc_verify.prover.richer.probability.moments import (
    body,
    combined,
    is_fixed,
    mean,
    mean_of,
    means,
    normal,
    only,
    parts,
    root_of,
    rootless,
    sources,
    spanned,
    term_under,
    term_within,
    with_atom,
)
from rvc_verify.prover.richer.probability.places import at_index, at_outcome, persist, sign_of
from rvc_verify.prover.richer.probability.pointwise import hold_pointwise, sums_of_means
from rvc_verify.prover.richer.probability.ranges import range_of
from rvc_verify.prover.richer.rewriting import normalised
from rvc_verify.prover.richer.state import richer
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import Move, Proof, Strategy, Stuck

ABOVE, BELOW = 1, -1  # where a bound lies
Z = variable("¤")  # stands for the random value of which a body is a function
MAX_SQUARES = 5  # expectations among which Cauchy-Schwarz is tried
SHORT_TURN = 100  # work, beyond that of any move
Estimate = Callable[[Proof], Value]  # gives a bound, which it has made evident
Estimator = Callable[[Proof, Atom, int], Iterator[Estimate]]


def sides(proof: Proof, goal: Value, atom: Atom) -> list[int]:
    """On which sides of an expectation a bound could help."""
    line = linear(goal, atom)
    if line is None and atom in coordinates(goal):
        carriers = [part for part in goal.atoms if atom in coordinates(part.value)]
        inner = linear(carriers[0].args[0], atom) if carriers[0].op in ("log|", "sqrt", "exp") else None
        outer = linear(goal, carriers[0]) if len(carriers) == 1 else None
        line = (inner[0] * outer[0], ZERO) if inner and outer else None
    sign = sign_of(proof, line[0]) if line else 0
    return [-sign] if sign else [ABOVE, BELOW]


def put_bound(proof: Proof, goal: Fact, atom: Atom, bound: Value, side: int) -> None:
    """Finish with an evident bound for an expectation."""
    value, signs = goal
    margin = (bound - atom.value) * side
    proof.context.require(margin, NONNEGATIVE)
    if (line := linear(value, atom)) is None:
        proof.add(margin, NONNEGATIVE)
        return proof.reduce_to(*goal)
    proof.show(line[0] * -side, NONNEGATIVE)
    new = with_atom(value, atom, bound)
    proof.hypotheses = tuple(fact for fact in proof.hypotheses if fact[0].monic[1] != margin.monic[1])
    undo = {"sqrt": by_squaring, "exp": by_exponents}.get(bound.atom.op if bound.atom else "")
    if not (undo and proof.attempt(lambda inner: undo(inner, (new, signs), only(bound)))):
        proof.reduce_to(new, signs)
    proof.arith([new], [line[0] * -side, margin])


def by_squaring(proof: Proof, goal: Fact, root: Atom) -> None:
    """So that the expectation under a root stands alone."""
    if (line := linear(goal[0], root)) is None or not proof.holds(line[0], NONZERO):
        raise Stuck
    margin = rootless((line[1] / line[0]) ** 2) - root.args[0]
    proof.reduce_to(margin, goal[1])
    proof.add(margin, goal[1])
    proof.show(*goal)


def by_exponents(proof: Proof, goal: Fact, power: Atom) -> None:
    """So that a Sum in the exponent stands alone."""
    line = linear(goal[0], power)
    other = (-line[1] / line[0]).atom if line else None
    if other is None or other.op != "exp" or all(atom.op != "Sum" for atom in power.args[0].atoms):
        raise Stuck
    margin = other.args[0] - power.args[0]
    proof.reduce_to(margin, goal[1])
    proof.add(margin, goal[1])
    proof.show(*goal)


def strategy(estimator: Estimator, of_hypotheses: bool = False) -> Strategy:
    """Tries an estimator on each expectation of the goal, or on those of the hypotheses."""

    def run(proof: Proof, goal: Fact, atom: Atom, side: int, estimate: Estimate) -> None:
        richer(proof).is_new((estimator, atom, side), atom.random)
        persist(proof, SHORT_TURN)
        put_bound(proof, goal, atom, estimate(proof), side)

    def moves(proof: Proof, goal: Fact) -> Iterator[Move]:
        if goal[1] in (NULL, NONZERO):
            return
        own = means(goal[0])
        for atom in [atom for atom in at_hand(proof, goal[0]) if atom not in own] if of_hypotheses else own:
            if atom.sort.vector or atom.random != goal[0].random:
                continue
            for side in sides(proof, goal[0], atom):
                if (atom.random, (estimator, atom, side)) not in richer(proof).done:
                    for estimate in estimator(proof, atom, side):
                        yield Move(0, partial(run, goal=goal, atom=atom, side=side, estimate=estimate))

    moves.__doc__ = estimator.__doc__
    return moves


def functions_of(atom: Atom) -> Iterator[tuple[Value, Value]]:
    """The ways to see a body as a smooth function of Z that is not linear, each with what Z stands for."""
    value, given = body(atom), conditions_of(atom)
    moving = [part for part in value.atoms if not is_fixed(part.value, given)]
    found = [(replace(value, leaf, Z), leaf.value) for leaf in coordinates(value) if not is_fixed(leaf.value, given)]
    if len(found) > 1:
        found = []
    if len(moving) == 1 and moving[0].op in ("exp", "log|") and not found:
        found = [(with_atom(value, moving[0], apply(moving[0].op, Z)), moving[0].args[0])]
    if len(moving) == 1 and moving[0].op in ("abs", "sqrt", "exp"):
        found.append((with_atom(value, moving[0], Z), moving[0].value))
    if not found and (root := root_of(atom)) and not root.vector and root != value:
        found = [(value / root**2 * Z**2, root)]
    for function, inner in found:
        is_smooth = all(part.op in ("var", "exp", "log|", "sqrt") for part in function.all_atoms() if "¤" in part.names)
        if is_smooth and is_fixed(function, given) and "¤" in derivative(function, "¤").names:
            yield function, inner


def at(function: Value, place: Value) -> Value:
    return replace(function, Z.atoms[0], place)


def below_line(proof: Proof, atom: Atom, side: int, pairs: list[tuple[Value, Value]], words: str) -> Value:
    """The body lies on one side of a combination of other bodies, and so does its expectation."""
    bound = combined(pairs)
    proof.admit(bound)
    hold_pointwise(proof, [(c * side, total) for c, total in [(-ONE, atom.value), *pairs]], NONNEGATIVE)
    proof.say(words, (atom.value, "<=" if side == ABOVE else ">=", bound))
    return bound


def varying_term(atom: Atom) -> Term | None:
    """X, if an expectation is Var[X]."""
    match term_within(atom):
        case App("**", (App("-", (inner, centre)), two)) if two == number(2) and mean_of(inner) == evaluate(centre, {}):
            return inner
    return None


def jensen(proof: Proof, atom: Atom, side: int) -> Iterator[Estimate]:
    """Jensen's inequality, by the tangent at the mean.

    Example: E[1/X] >= 1/E[X] if X > 0
    """
    given, value = conditions_of(atom), body(atom)

    def tangent(proof: Proof, function: Value, inner: Value) -> Value:
        centre = finite(proof, inner, given=given)
        slope = at(derivative(function, "¤"), centre)
        pairs = [(slope, centre), (at(function, centre) - slope * centre, ONE)]
        return below_line(proof, atom, side, pairs, "So Jensen's inequality gives {}.")

    def by_lemma(proof: Proof, name: str, inner: Value) -> Value:
        small, large = conclusion(proof, name, {"X": inner})
        own, bound = (small, large) if side == ABOVE else (large, small)
        scale = value / body(own)
        average(proof, [(ONE, atom.value), (-scale, own)], NULL)
        proof.show(scale, NONNEGATIVE)
        proof.arith([scale, large - small], [(scale * own - atom.value) * side])
        return scale * bound

    single = next(iter(parts(value))).atom if len(parts(value)) == 1 and not given else None
    match single:
        case Atom(op="sqrt", args=(u,)):
            if side == ABOVE:
                yield partial(by_lemma, name="jensen-root", inner=u)
            elif u.atom and u.atom.op == "dot" and u.atom.args[0] == u.atom.args[1]:
                yield partial(by_lemma, name="norm-of-mean", inner=u.atom.args[0])
            return
        case Atom(op="abs", args=(u,)):
            yield partial(by_lemma, name="mean-below-root-mean-square" if side == ABOVE else "jensen-abs", inner=u)
            return
        case Atom(op="dot", args=(u, v)) if u == v and side == BELOW:
            yield partial(by_lemma, name="jensen-norm-squared", inner=u)
        case Atom(op="family", args=args) if len([arg for arg in args if arg.random]) == 1:
            yield partial(by_hypothesis, atom=atom, call=single, side=side)
    for function, inner in functions_of(atom) if varying_term(atom) is None else ():  # a variance's tangent is 0
        if bends(proof, function, inner) in (0, -side):
            yield partial(tangent, function=function, inner=inner)


def bends(proof: Proof, function: Value, inner: Value) -> int:
    """1 or -1 if a function is evidently convex or concave on the range of its argument."""
    signs = proof.context.at_another_outcome().sign(at(derivative(derivative(function, "¤"), "¤"), inner))
    return 1 if signs <= NONNEGATIVE else 0 if 1 in signs else -1


def by_hypothesis(proof: Proof, atom: Atom, call: Atom, side: int) -> Value:
    """For a function that a hypothesis puts on one side of its tangents."""
    inner = next(arg for arg in call.args if arg.random)
    centre = finite(proof, inner)
    at_centre = apply(call.op, *(centre if arg == inner else arg for arg in call.args), detail=call.detail)
    outcome = at_outcome(proof)
    saturate(outcome, call.value, at_centre)
    for value, _ in outcome.hypotheses:
        line = linear(value, call)
        if not line or line[0].rational is None or line[0].rational * side > 0 or only(at_centre) not in value.atoms:
            continue
        if (pairs := spanned(with_atom(body(atom), call, -line[1] / line[0]), (only(centre),))) is not None:
            return below_line(proof, atom, side, pairs, "So Jensen's inequality gives {}.")
    raise Stuck


def chords(proof: Proof, atom: Atom, side: int) -> Iterator[Estimate]:
    """A convex function of a bounded value lies below its chord.

    Example: E[1/X] <= 3/2 - E[X]/2 if 1 <= X <= 2
    """

    def chord(proof: Proof, function: Value, inner: Value, low: Value, high: Value) -> Value:
        slope = (at(function, high) - at(function, low)) / (high - low)
        pairs = [(slope, finite(proof, inner, given=conditions_of(atom))), (at(function, low) - slope * low, ONE)]
        return below_line(proof, atom, side, pairs, "So the chord gives {}.")

    for function, inner in functions_of(atom):
        low, high = range_of(proof, inner)
        if low and high and low != high and bends(proof, function, inner) in (0, side):
            yield partial(chord, function=function, inner=inner, low=low, high=high)


def above_body(proof: Proof, atom: Atom, side: int, other: Value) -> Value:
    return below_line(proof, atom, side, [(ONE, finite(proof, other, given=conditions_of(atom)))], "So {}.")


def by_facts(proof: Proof, atom: Atom, side: int) -> Iterator[Estimate]:
    """Put for a random value the bound that a hypothesis gives it at each outcome.

    Example: E[f(X)] <= 1 if E[X] == 0, Var[X] <= 1, f(x) <= x + x**2 for all x
    """
    value = body(atom)
    if not proof.context.sure and not proof.context.general:
        return
    outcome = at_outcome(proof)
    outcome.attempt(lambda inner: saturate(inner, value, *(v for v, _ in proof.hypotheses), *calls(proof)), 1)
    if (simpler := normalised(outcome, value)) != value and simpler.random:
        yield partial(above_body, atom=atom, side=side, other=simpler)
    yield from (partial(above_body, atom=atom, side=side, other=other) for other in below_fact(outcome, value, side))
    for leaf in (part for part in value.atoms if part.random and part.op in ("var", "family")):
        slope = linear(value, leaf)
        for fact, signs in outcome.hypotheses:
            line = linear(fact, leaf)
            if not line or line[0].rational is None or not line[1].random or signs == NONZERO:
                continue
            if signs == NULL or (slope and outcome.holds(-slope[0] * line[0] * side, NONNEGATIVE)):
                yield partial(above_body, atom=atom, side=side, other=with_atom(value, leaf, -line[1] / line[0]))


def below_fact(outcome: Proof, value: Value, side: int) -> Iterator[Value]:
    """Bounds on a squared norm, from the facts that compare it or its root with something else that is random."""
    for fact, signs in outcome.hypotheses if side == ABOVE and any(part.op == "dot" for part in value.atoms) else ():
        for root in (part for part in fact.atoms if part.op == "sqrt" and part.args[0] == value):
            if (line := linear(fact, root)) and (line[0].rational or 0) < 0 and line[1].random:
                yield rootless((line[1] / line[0]) ** 2)
        if signs == NONNEGATIVE and (other := fact + value).random and sources(value) - sources(other):
            yield other


def calls(proof: Proof) -> list[Value]:
    """The values of functions that the proof has met, which are the likely places for a hypothesis."""
    return [
        atom.value for atom in by_key(proof.context.defined) if atom.op == "family" and atom.detail.op.endswith("()")
    ]


def term_by_term(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Put in a Sum of expectations the bound that the hypotheses give each term.

    Example: Sum(P[X[k] > 0], (k, 1, n)) <= 1 if n >= 1, P[X[k] > 0] <= 1/2**k for k in 1..n
    """

    def run(inner: Proof, total: Atom, side: int) -> None:
        place, index = at_index(inner, total)
        each = evaluated(place, body_at(total, index), side)
        if means(each) or not index.names <= each.names:  # the strategies for sums see to those
            raise Stuck
        bound = totals.like(total, each, index)
        totals.compare(inner, [[ONE * side, bound], [-ONE * side, total.value]], NONNEGATIVE)
        put_bound(inner, goal, total, bound, side)

    for total in sums_of_means(goal[0]) if goal[1] not in (NULL, NONZERO) else ():
        yield from (Move(0, partial(run, total=total, side=side)) for side in sides(proof, goal[0], total))


def variances(proof: Proof, atom: Atom, side: int) -> Iterator[Estimate]:
    """A variance is at most a quarter of the squared range, and at most the second moment about any point: 0, or for
    a function of one variable its value at the mean.

    Example: Var[X] <= 1/4 if 0 <= X <= 1
    """

    def by_lemma(proof: Proof, name: str, given: dict) -> Value:
        return conclusion(proof, name, given)[1]

    def about_mean(proof: Proof, inner: Term, source: Atom) -> Value:
        centre = replace(evaluate(inner, {}), source, finite(proof, source.value))
        return by_lemma(proof, "variance-below-any-centre", {"X": inner, "c": centre})

    if side != ABOVE or atom.random or (inner := varying_term(atom)) is None:
        return
    value = evaluate(inner, {})
    low, high = range_of(proof, value)
    if low and high and not means(low, high):
        yield partial(by_lemma, name="popoviciu", given={"X": inner, "a": low, "b": high})
    if value.atom and len(arguments := sources(value) - {value.atom}) == 1:
        yield partial(about_mean, inner=inner, source=next(iter(arguments)))
    if all(part.op != "Sum" for part in sources(atom.value)):
        yield partial(by_lemma, name="variance-below-second-moment", given={"X": inner})


def cauchy_schwarz(proof: Proof, goal: Fact) -> Iterator[Move]:
    """If Z**2 <= X·Y at each outcome, then E[Z]**2 <= E[X]·E[Y].

    Example: E[X]**2 <= E[X**2]*P[X > 0] if X >= 0
    """

    def run(inner: Proof, x: Value, y: Value, z: Value) -> None:
        richer(inner).is_new("Cauchy-Schwarz")
        conclusion(inner, "cauchy-schwarz-mixed", {"X": term_under(x), "Y": term_under(y), "Z": term_under(z)})
        inner.reduce_to(*goal)

    if goal[0].random or goal[1] in (NULL, NONZERO) or (False, "Cauchy-Schwarz") in richer(proof).done:
        return
    linked = [goal[0], *(value for value, _ in closing.linked(proof.hypotheses, coordinates(goal[0])))]
    if all(body(atom).atoms and body(atom).atoms[0].op == "step" for atom in means(*linked)):
        return  # probabilities alone are compared outcome by outcome
    found = [atom.value for atom in at_hand(proof, goal[0]) if not atom.random and not atom.sort.vector]
    found = [*found[:MAX_SQUARES], ONE]
    later = []
    for x, y in combinations(
        [total for total in found if proof.holds(total, NONNEGATIVE) or (total.atom and body(total).atom)], 2
    ):
        roots = [root_of(total.atom) if total.atom else ONE for total in (x, y)]
        exact = [z for z in found if z not in (x, y) and normal(body(z) ** 2) == normal(body(x) * body(y))]
        yield from (Move(0, partial(run, x=x, y=y, z=z)) for z in exact)
        if not exact and roots[0] and roots[1] and roots[0].vector == roots[1].vector:
            others = [z for z in found if z not in (x, y, ONE) and sources(z) & (sources(x) | sources(y))]
            later += [(x, y, z) for z in (mean(times(roots[0], roots[1])), *others)]
    yield from (Move(0, partial(run, x=x, y=y, z=z)) for x, y, z in later)
