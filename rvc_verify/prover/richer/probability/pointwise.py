"""The pointwise step: a goal, less multiples of the hypotheses, holds at each outcome, and so on average."""

from collections.abc import Iterator, Sequence
from functools import partial

from rvc_verify.kernel.binders import CONDITIONAL_MEAN, FINITE
from rvc_verify.kernel.evaluation import body_at
from rvc_verify.kernel.functions import NONNEGATIVE, NONZERO, NULL, POSITIVE, Signs
from rvc_verify.kernel.rules.dependence import conditions_of
from rvc_verify.kernel.spelling import term_of
from rvc_verify.kernel.spelling import total as added
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value
from rvc_verify.kernel.vectors import times
from rvc_verify.language import App, Comparison, Term, number
from rvc_verify.prover.algebra.polynomials import by_key, coefficients, coordinates, linear, size
from rvc_verify.prover.richer import rules, totals
from rvc_verify.prover.richer.probability.averages import equate
from rvc_verify.prover.richer.probability.binders import summed, swap
from rvc_verify.prover.richer.probability.finite import finite, tower
from rvc_verify.prover.richer.probability.independence import families
from rvc_verify.prover.richer.probability.linearity import at_hand
from rvc_verify.prover.richer.probability.moments import (
    Given,
    Pair,
    body,
    combined,
    is_fixed,
    is_mean,
    mean,
    means,
    normal,
    only,
    pointwise_value,
    sources,
    term_under,
)
from rvc_verify.prover.richer.state import richer
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import WEAK, Move, Proof, Stuck
from rvc_verify.prover.steps import RELATION_NAMES

MAX_HYPOTHESES = 8  # that may get a multiplier
MAX_CHOICES = 8  # of multipliers
Multiples = tuple[tuple[Value, Fact], ...]


def conditions(value: Value) -> Given | None:
    """Those of the expectations to be opened: conditional ones if the value is random, and else plain ones."""
    found = [conditions_of(atom) for atom in means(value) if atom.random == value.random]
    return found[0] if found else None


def opened(value: Value, given: Given) -> list[Pair]:
    """The value as a combination of expectations and 1. One that is squared stays in a coefficient."""
    pairs, rest = [], value
    for atom in sorted(means(value), key=lambda atom: (-atom.height, -size(body(atom)))):
        if conditions_of(atom) != given or atom in rest.denominator.atoms:
            continue
        c = totals.coefficient_of(rest, atom) if atom.sort.vector else (*coefficients(rest, atom), ZERO)[1]
        if c != ZERO and atom not in c.atoms:
            pairs.append((c, atom.value))
            rest -= times(c, atom.value)
    return [*pairs, (rest, ONE)] if pairs and all(is_fixed(c, given) for c in (rest, *(c for c, _ in pairs))) else []


def usable(proof: Proof, goal: Value, given: Given) -> list[Fact]:
    """The hypotheses with an expectation to open, less those that only state what holds at each outcome."""
    near, found = set(at_hand(proof, goal)), []
    for value, signs in proof.hypotheses:
        pairs = opened(value, given) if signs != NONZERO and near.intersection(means(value)) else []
        is_idle = (value.random, ("pointwise", value.monic[1])) in richer(proof).done
        if pairs and not is_idle and normal(pointwise_value(pairs), given):
            found.append((value, signs))
    return found[:MAX_HYPOTHESES]


def choices(goal: Value, facts: Sequence[Fact], given: Given) -> Iterator[Multiples]:
    """Multipliers that cancel something which the pointwise goal could not do with."""

    def inside(value: Value) -> Value:
        return pointwise_value(opened(value, given))

    def within(value: Value) -> frozenset[Atom]:
        return frozenset(a for _, total in opened(value, given) for a in body(total).all_atoms())

    # Parameters, such as delta, that stand in no body: the hypotheses that hold one share it.
    rest, taken = goal, list[tuple[Value, Fact]]()
    for parameter in by_key(coordinates(goal)) + by_key(a for fact in facts for a in coordinates(fact[0])):
        used = [fact for _, fact in taken]
        holding = [fact for fact in facts if fact not in used and parameter in coordinates(fact[0])]
        if is_mean(parameter) or not holding or any(parameter in within(v) for v in (goal, *(v for v, _ in holding))):
            continue
        lines = [linear(value, parameter) for value in (rest, *(value for value, _ in holding))]
        slopes = [line[0] for line in lines if line]
        if len(slopes) == len(lines) and sum(slopes[1:], ZERO) != ZERO:
            share = slopes[0] / sum(slopes[1:], ZERO)
            taken += [(share, fact) for fact in holding]
            rest -= share * sum((value for value, _ in holding), ZERO)
    yield tuple(taken)
    if not opened(goal, given):
        return
    # Monomials that a hypothesis shares with the goal, the largest first.
    for start, chosen in dict.fromkeys([(rest, tuple(taken)), (goal, ())]):
        remainder, multiples = inside(start) if opened(start, given) else start, list(chosen)
        for fact in sorted(facts, key=lambda fact: -size(inside(fact[0]))):
            own, other = normal(inside(fact[0]), given), normal(remainder, given)
            leading = max(own, key=size)
            if leading != ONE and leading in other and all(fact != used for _, used in multiples):
                multiples.append((other[leading] / own[leading], fact))
                remainder -= multiples[-1][0] * inside(fact[0])
        yield tuple(multiples)
    yield ()
    # What stands outside the expectations, as in Markov's inequality.
    outside = opened(goal, given)[-1][0]
    for fact in facts:
        if (own_outside := opened(fact[0], given)[-1][0]) != ZERO:
            yield ((outside / own_outside, fact),)
    # Events count once each, as in the union bound.
    weights = [(opened(fact[0], given)[0][0], fact) for fact in facts if fact[1] != NULL]
    scale = opened(goal, given)[0][0].rational
    if scale is not None and all(c.rational is not None for c, _ in weights):
        yield tuple((ONE * abs(scale / c.rational), fact) for c, fact in weights)


def as_written(pairs: Sequence[Pair], signs: Signs) -> Comparison:
    """The comparison at one outcome, with each body as its author wrote it."""
    sides: dict[bool, list[tuple[bool, Term]]] = {True: [], False: []}
    for c, expectation in pairs:
        is_left = bool(c.monic[0] > 0)
        factor, term = term_of(c if is_left else -c), term_under(expectation)
        if c.vector and expectation.vector:
            term = App("dot", (factor, term))
        elif expectation.atom and isinstance(factor, App) and factor.op == "/" and factor.args[0] == number(1):
            term = App("/", (term, factor.args[1]))
        elif factor != number(1):
            term = App("*", (factor, term)) if expectation.atom else factor
        sides[is_left].append((False, term))
    left, right = (added(sides[side]) if sides[side] else number(0) for side in (True, False))
    return Comparison(left, RELATION_NAMES[signs], right)


def hold_pointwise(proof: Proof, pairs: Sequence[Pair], signs: Signs) -> None:
    def inside(inner: Proof, _: Value) -> None:
        inner.admit(*(c for c, _ in pairs), value := pointwise_value(pairs))
        inner.reduce_to(value, signs)

    pairs = [pair for pair in pairs if pair[0] != ZERO]
    proof.admit(*(part for pair in pairs for part in pair))
    rules.termwise(proof, pairs, inside)
    rules.tell(proof, "At each outcome, {}.", as_written(pairs, signs))
    proof.add(combined(pairs), signs)


def with_multiples(proof: Proof, goal: Fact, multiples: Multiples, given: Given, finer: Given | None) -> None:
    value, signs = goal
    for c, (_, own) in multiples:
        proof.admit(c)
        if own != NULL:
            if signs == NULL:
                raise Stuck
            proof.show(c, NONNEGATIVE)
    rest = value - sum((c * fact for c, (fact, _) in multiples), ZERO)
    if signs == POSITIVE and any(proof.holds(c * fact, POSITIVE) for c, (fact, _) in multiples):
        signs = NONNEGATIVE
    if multiples:
        proof.say(f"Take away multiples of {', '.join(['{}'] * len(multiples))}.", *(fact for _, fact in multiples))
    pairs = opened(rest, given)
    if not pairs:
        if not multiples:
            raise Stuck
        proof.reduce_to(rest, signs)
    elif finer is None:
        hold_pointwise(proof, pairs, signs)
    else:
        by_conditioning(proof, pairs, signs, given, finer)
    proof.arith([rest], *([c, fact] for c, (fact, _) in multiples))


def by_conditioning(proof: Proof, pairs: Sequence[Pair], signs: Signs, given: Given, finer: Given) -> None:
    """A combination has the sign of its conditional expectation."""
    whole = pointwise_value(pairs)
    if not whole.random:
        raise Stuck
    plain, conditional = finite(proof, whole, given=given), finite(proof, whole, given=finer)
    equate(proof, only(plain), pairs)
    nested = mean(conditional, given)
    tower(proof, only(nested), plain)
    proof.say(f"Condition on {', '.join(['{}'] * len(finer))}.", *finer)
    hold_pointwise(proof, [(ONE, nested)], signs)
    proof.arith([nested], [plain - nested], [combined(pairs) - plain])


def distinct(proof: Proof, goal: Fact, given: Given) -> list[Multiples]:
    found: dict[frozenset, Multiples] = {}
    for multiples in choices(goal[0], usable(proof, goal[0], given), given):
        kept = tuple((c, fact) for c, fact in multiples if c != ZERO)
        if all(fact[1] == NULL or not proof.holds(-c, NONNEGATIVE) for c, fact in kept):
            found.setdefault(frozenset(kept), kept)
    return list(found.values())[:MAX_CHOICES]


def moves(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Prove the goal at each outcome, after taking away multiples of the hypotheses.

    Example: E[R] <= eps + B*delta if 0 <= R <= B, eps >= 0, P[R > eps] <= delta
    """
    given = conditions(goal[0])
    if given is not None and goal[1] != NONZERO and opened(goal[0], given) and not sums_of_means(goal[0]):
        for multiples in distinct(proof, goal, given):
            run = partial(with_multiples, goal=goal, multiples=multiples, given=given, finer=None)
            yield Move(0 if multiples else reluctance(proof, opened(goal[0], given)), run)


def through_hypotheses(proof: Proof, goal: Fact) -> Iterator[Move]:
    """The same for a goal about numbers that the hypotheses compare with expectations.

    Example: p <= q if p == P[X > 1], q == P[X > 0]
    """
    if not goal[0].random and not means(goal[0]) and goal[1] != NONZERO:
        for multiples in filter(None, distinct(proof, goal, ())):
            yield Move(0, partial(with_multiples, goal=goal, multiples=multiples, given=(), finer=None))


def by_sign(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Split on the sign of an expression in expectations whose absolute value is in the goal.

    Example: abs(P[X > 0] - P[Y > 0]) <= P[X != Y]
    """
    for atom in goal[0].atoms:
        if atom.op == "abs" and conditions(atom.args[0]) is not None and atom.random == goal[0].random:
            yield Move(0, partial(Proof.cases, goal=goal, value=atom.args[0], parts=WEAK))
            return


def reluctance(proof: Proof, pairs: Sequence[Pair]) -> int:
    """One outcome can hardly show that a probability is small, or that a sum is concentrated."""
    (c, total), (rest, _) = pairs[0], pairs[-1]
    if len(pairs) > 2 or rest in (ZERO, -c):
        return 0
    if any(atom.op in FINITE for atom in sources(total)) and any(families(proof, [body(total)])):
        return 2
    return int(all(atom.op == "step" for atom in body(total).atoms))


def sums_of_means(value: Value) -> list[Atom]:
    return [atom for atom in value.atoms if atom.op == "Sum" and opened(body_at(atom, totals.INDEX), ())]


def conditionings(proof: Proof, goal: Value, given: Given) -> list[Given]:
    """What the conditional expectations at hand are given, where that is more than `given`."""
    values = [goal, *(value for value, _ in proof.hypotheses if sources(value) & sources(goal))]
    values += [body(atom) for atom in means(*values)]
    found = dict.fromkeys(conditions_of(a) for v in values for a in v.all_atoms() if a.op == CONDITIONAL_MEAN)
    return [finer for finer in found if finer != given and all(is_fixed(condition, finer) for condition in given)]


def conditioning(proof: Proof, goal: Fact) -> Iterator[Move]:
    """The same for the conditional expectation, by the tower rule.

    Example: E[X*Y] == 0 if E[X | Y] == 0
    """
    given = conditions(goal[0])
    if given is not None and goal[1] != NONZERO and opened(goal[0], given):
        for finer in conditionings(proof, goal[0], given):
            for multiples in distinct(proof, goal, given):
                yield Move(0, partial(with_multiples, goal=goal, multiples=multiples, given=given, finer=finer))


def gathering(proof: Proof, goal: Fact) -> Iterator[Move]:
    """A Sum of expectations becomes the expectation of a Sum, first of all if it is compared with another such.

    Example: E[Max(X[i]**2, (i, 1, n))] <= Sum(E[X[i]**2], (i, 1, n)) if n >= 1
    """

    def run(inner: Proof) -> None:
        value = goal[0]
        for atom in sums:
            pairs = opened(body_at(atom, totals.INDEX), ())
            inside = summed(atom, lambda k: totals.put(pointwise_value(pairs), totals.INDEX, k))  # noqa: B023
            outside, swapped = swap(inner, only(inside))
            if swapped != atom.value:
                totals.equate(inner, atom, swapped)
                inner.arith([outside - swapped], [swapped - atom.value])
            new = inner.rewrite(value, atom, outside)
            inner.arith([goal[0] - value], [value - new])
            value = new
        options = distinct(inner, (value, goal[1]), ())
        ways = [partial(with_multiples, goal=(value, goal[1]), multiples=m, given=(), finer=None) for m in options]
        inner.any_of(ways, ("gathering", goal, inner.hypotheses))
        inner.transfer(value, goal[0])

    sums = sums_of_means(goal[0])
    has_binder = any(source.op in FINITE for atom in means(goal[0]) for source in sources(atom.value))
    if sums and not goal[0].random and goal[1] != NONZERO:
        yield Move(0 if has_binder and opened(goal[0], ()) else 1, run)
