"""Expands an expectation into moments, by linearity and by the `identities`."""

from collections.abc import Iterator, Sequence
from math import prod

from rvc_verify.kernel.evaluation import body_at
from rvc_verify.kernel.functions import NONZERO, NULL, POSITIVE, gap
from rvc_verify.kernel.rules.dependence import conditions_of
from rvc_verify.kernel.rules.totals import limits, rebound
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value, factored
from rvc_verify.kernel.vectors import times
from rvc_verify.prover.algebra.polynomials import coordinates, linear
from rvc_verify.prover.richer import closing, totals
from rvc_verify.prover.richer.probability import identities
from rvc_verify.prover.richer.probability.averages import by_lemma, equate
from rvc_verify.prover.richer.probability.binders import swap
from rvc_verify.prover.richer.probability.finite import finite
from rvc_verify.prover.richer.probability.identities import speaks_of_pairs, squared
from rvc_verify.prover.richer.probability.moments import (
    body,
    combined,
    is_mean,
    linked,
    mean,
    means,
    moment,
    normal,
    only,
    rootless,
    simplest_first,
    spanned,
    summand,
    with_atom,
)
from rvc_verify.prover.richer.probability.places import (
    at_index,
    recall_hypotheses,
    sign_of,
)
from rvc_verify.prover.richer.probability.ranges import range_of
from rvc_verify.prover.richer.rewriting import chain, normalised
from rvc_verify.prover.richer.state import richer
from rvc_verify.prover.richer.sums.summing import is_centred, multiplied_out
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import Move, Proof, Stuck

MAX_EXPANSIONS = 30  # of one value
MAX_MOMENTS = 24  # of one expectation


def at_hand(proof: Proof, goal: Value) -> list[Atom]:
    """The expectations of the goal, and those of the hypotheses that have to do with it."""
    own = [atom for atom in goal.all_atoms() if is_mean(atom)]
    facts = closing.linked(proof.hypotheses, coordinates(goal))
    own += means(*(value for value, _ in facts))
    others = means(*(value for value, _ in proof.hypotheses))
    return list(dict.fromkeys([*own, *(atom for seed in own for atom in linked(seed.value, others))]))


# Expanding an expectation into moments.


def expansion(proof: Proof, atom: Atom) -> Value:
    """An equal value in simpler expectations, or the atom itself."""
    found: list[Value] = []
    if richer(proof).is_new(("expansion", atom), atom.random):
        for way in WAYS:
            if proof.attempt(lambda inner: found.append(way(inner, atom))):  # noqa: B023
                richer(proof).done -= {(atom.random, ("expansion", atom))}
                return found[-1]
    return atom.value


def by_linearity(proof: Proof, atom: Atom) -> Value:
    given = conditions_of(atom)
    if len(body(atom).atoms) == 1 and body(atom).atoms[0].op == "step":  # one event, or its complement
        raise Stuck
    terms = [(c, *moment(monomial, given)) for monomial, c in normal(body(atom), given).items()]
    if len(terms) > MAX_MOMENTS or combined((c * unit, mean(m, given)) for c, unit, m in terms) == atom.value:
        raise Stuck
    new = equate(proof, atom, [(c * unit, finite(proof, m, given=given)) for c, unit, m in terms])
    if len(terms) > 1:
        proof.say("By linearity, {}.", (atom.value, "==", new))
    return new


def by_multiplying_out(proof: Proof, atom: Atom) -> Value:
    """For a Sum of terms that are centred at their own average, as in the sample variance.

    Example: E[Sum((X[i] - Sum(X[j], (j, 1, n))/n)**2, (i, 1, n))] == n - 1 if n >= 1, E[X[i]] == m for i in 1..n,
        Var[X[i]] == 1 for i in 1..n, independent(X[i] for i in 1..n)
    """
    binder = only(body(atom))
    if not is_centred(binder) or binder in (new := multiplied_out(binder)).atoms:
        raise Stuck
    return equate(proof, atom, [(ONE, finite(proof, new, given=conditions_of(atom)))])


def by_swap(proof: Proof, atom: Atom) -> Value:
    binder = only(body(atom))
    if binder.op != "Sum":
        raise Stuck
    outside, inside = swap(proof, binder, conditions_of(atom))
    proof.context.require(gap(outside, atom.value), NULL)
    proof.say("By linearity, {}.", (outside, "==", inside))
    each, index = at_index(proof, only(inside))
    closed = total_over(binder, evaluated(each, body_at(only(inside), index)), index)
    if mentions_means(closed) or not proof.attempt(lambda inner: inner.reduce_to(gap(inside, closed), NULL)):
        return inside
    chain(proof, outside, inside, closed)
    return closed


def mentions_means(value: Value) -> bool:
    """Whether a Sum of expectations is left in a value."""
    sums = [atom for atom in value.all_atoms() if atom.op == "Sum"]
    return any(is_mean(part) for atom in sums for part in body_at(atom, atom.args[0]).all_atoms())


def by_pairs(proof: Proof, atom: Atom) -> Value:
    """The second moment of a Sum, any two of whose terms have the same mixed moment."""
    total = squared(atom)
    binder = only(total)
    if binder.op != "Sum" or binder.args[0] != ONE or not speaks_of_pairs(proof):
        raise Stuck
    first, i = at_index(proof, binder)
    both, j = at_index(first, only(rebound(binder, "Sum", i + 1, binder.args[1])))
    mixed = evaluated(both, mean(times(body_at(binder, i), body_at(binder, j))))
    if mixed.names & (i.names | j.names):
        raise Stuck
    name = "second-moment-of-vector-sum" if total.vector else "second-moment-of-sum"
    return by_lemma(proof, atom, name, {"X[]": summand(binder), "n": binder.args[1], "c": mixed})


WAYS = (
    by_linearity,
    identities.by_equation,
    by_multiplying_out,
    by_swap,
    identities.by_tower,
    identities.by_product,
    identities.by_condition,
    identities.by_variance,
    by_pairs,
    identities.by_product_of_terms,
    identities.by_maximum,
    identities.by_two_values,
    identities.by_law,
    identities.by_values,
)


def expanded(proof: Proof, value: Value) -> Value:
    """A value that the proof then knows to be equal, in expectations that cannot be expanded."""
    current = value
    for _ in range(MAX_EXPANSIONS):
        for atom in sorted(means(current), key=lambda atom: -atom.height):
            if (image := expansion(proof, atom)) != atom.value:
                new = proof.rewrite(current, atom, image)
                break
        else:
            break
        if current != value:
            chain(proof, value, current, new)
        current = new
    return current


def expand_hypotheses(proof: Proof, atoms: Sequence[Atom]) -> None:
    for fact in proof.hypotheses:
        if not set(means(fact[0])).isdisjoint(atoms) and (new := expanded(proof, fact[0])) != fact[0]:
            proof.transfer(fact[0], new)
            proof.hypotheses = tuple(other for other in proof.hypotheses if other != fact)
            proof.add(new, fact[1])


def with_known_means(proof: Proof, value: Value) -> Value:
    """An equal value, with numbers for the expectations that an equation settles."""
    current = value
    for fact, signs in proof.hypotheses:
        atom = fact.atoms[0]
        if (
            signs == NULL
            and len(fact.atoms) == 1
            and is_mean(atom)
            and atom in current.atoms
            and (line := linear(fact, atom))
        ):
            new = proof.rewrite(current, atom, -line[1] / line[0])
            chain(proof, value, current, new)
            current = new
    return current


def expand(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Write the goal and the hypotheses in moments, with independent factors parted and sums swapped.

    Example: Var[X + Y] == Var[X] + Var[Y] if independent(X, Y)
    """

    def run(inner: Proof) -> None:
        before = inner.hypotheses
        new = expanded(inner, goal[0])
        if not inner.holds(new, goal[1]):
            recall_hypotheses(inner, *(atom.value for atom in means(new)))
            expand_hypotheses(inner, at_hand(inner, new) + atoms)
            if new == goal[0] and inner.hypotheses == before:
                raise Stuck
            plainer = with_known_means(inner, new)
            inner.reduce_to(plainer, goal[1])
            inner.transfer(plainer, new)
        inner.transfer(new, goal[0])

    atoms = at_hand(proof, goal[0])
    if atoms and (not goal[0].random or any(atom.random for atom in means(goal[0]))):
        yield Move(0, run)


# Guesses at the value of a Sum of expectations.


def evaluated(inner: Proof, value: Value, side: int = 0, expanding: bool = True) -> Value:
    """What the hypotheses make of a value's expectations: the same value, or one that is larger if `side` is 1."""
    inner.admit(value)
    recall_hypotheses(inner, *(atom.value for atom in means(value)))
    if expanding:
        value = expanded(inner, value)
        recall_hypotheses(inner, *(atom.value for atom in means(value)))
        expand_hypotheses(inner, at_hand(inner, value))
    value = normalised(inner, value)
    for atom in reversed(simplest_first(means(value))):
        if not atom.sort.vector and atom in value.atoms:
            slope = linear(value, atom) if side else None
            wanted = side * sign_of(inner, slope[0]) if slope else 0
            value = with_atom(value, atom, stand_in(inner, atom, wanted))
    return rootless(value)


def stand_in(inner: Proof, atom: Atom, side: int) -> Value:
    """A value in simpler expectations that a hypothesis makes equal to one, or puts on one side of it."""
    for value, signs in sorted(inner.hypotheses, key=lambda fact: fact[1] != NULL):
        leading = simplest_first(means(value))[-1:]
        pairs = spanned(body(atom), leading) if leading and not leading[0].sort.vector else None
        line = linear(value, leading[0]) if pairs else None
        if not pairs or not line or line[0].rational is None or ("pointwise", value.monic[1]) in tasks(inner):
            continue
        slope = sum((c for c, total in pairs if total != ONE), ZERO)
        if signs == NULL or (signs != NONZERO and inner.holds(-line[0] * slope * side, POSITIVE)):
            return with_atom(combined(pairs), leading[0], -line[1] / line[0])
    low, high = range_of(inner, body(atom))
    return low if low is not None and low == high else atom.value


def tasks(proof: Proof) -> set[object]:
    return {task for _, task in richer(proof).done}


def from_one(binder: Atom) -> Atom:
    """The same terms, numbered from 1 as the library has them."""
    first, last = limits(binder)
    index = totals.placeholder(binder.value)
    return (
        binder
        if first == ONE
        else only(totals.binder(binder.op, body_at(binder, index + first - 1), (ONE, last - first + 1), index))
    )


def total_over(binder: Atom, each: Value, index: Value) -> Value:
    """The Sum of a value over the range of a binder, with what does not vary taken out."""
    plain, count = Atom("Sum", binder.args, binder.detail), binder.args[1] - binder.args[0] + 1

    def total(part: Value) -> Value:
        return totals.binder("Sum", part, limits(plain), index) if index.names <= part.names else part * count

    terms = totals.parted(each, plain, index)
    if len(terms) > 1 and any(k > 1 and index.names <= factor.names for factor, k in factored(each)[1]):
        square = prod((factor**k for factor, k in factored(each)[1] if index.names <= factor.names), start=ONE)
        terms = {square: each / square}  # multiplied out, it would no longer show its sign
    return sum((c * total(part) for part, c in terms.items()), ZERO)
