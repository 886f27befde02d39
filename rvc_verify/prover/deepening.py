"""The search itself: iterative deepening over the strategies' moves, with every subgoal first tried on samples.

A move's cost, and its rank among those of its strategy, are taken from the budget. So the likeliest proofs come
first, and the order depends on no clock.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

from rvc_verify.kernel import Rejected, balls
from rvc_verify.kernel.context import Context, scaled
from rvc_verify.kernel.functions import ANY, NONNEGATIVE, NONZERO, NULL, POSITIVE, Signs
from rvc_verify.kernel.values import ZERO, Value, factored
from rvc_verify.language import Statement
from rvc_verify.prover import hypotheses
from rvc_verify.prover.algebra.polynomials import (
    FEW_KINKS,
    coordinates,
    deep_atoms,
    exact,
    kink_count,
    monomials,
    open_atoms,
)
from rvc_verify.prover.algebra.simplify import simplify
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import WEAK, Move, Proof, Search, Strategy, Stuck
from rvc_verify.prover.steps import Step
from rvc_verify.prover.strategies import cases, plan
from rvc_verify.prover.strategies.algebraic import linear

MAX_DEPTH = 30  # moves that cost nothing could otherwise go on for ever
MAX_TERMS = 200  # of a polynomial whose terms are looked at one by one


@dataclass
class Goal:
    """What is remembered of one goal under one set of hypotheses."""

    failed: int = -1  # the largest budget that did not suffice
    active: bool = False
    proofs: list[tuple[Context, list[Step]]] = field(default_factory=list)
    found: dict[Strategy, tuple[list[Move], Iterator[Move]]] = field(default_factory=dict)
    spent: set[Move] = field(default_factory=set)

    def moves(self, strategy: Strategy, proof: Proof, goal: Fact) -> Iterator[Move]:
        if strategy not in self.found:
            self.found[strategy] = [], strategy(proof.fork(budget=0), goal)
        known, source = self.found[strategy]
        yield from list(known)
        try:
            for move in source:
                known.append(move)
                yield move
        except Rejected:  # a value grew past the kernel's limits
            return
        except BaseException:
            del self.found[strategy]  # an interrupted generator cannot go on
            raise


def new_search(statements: Mapping[str, Statement], deadline: float) -> Search:
    return Search(statements, show, hypotheses.add, contradict, deadline=deadline)


def show(proof: Proof, value: Value, signs: Signs) -> None:
    """Make a fact evident, or raise Stuck."""
    proof.search.tick()
    if value.closed and (sign := balls.sign(value)) is not None and sign not in signs:
        raise Stuck
    if 1 not in signs and signs != NULL:
        value, signs = -value, scaled(signs, -1)
    if proof.solved and signs != NULL and (terms := plain_terms(proof, (value, POSITIVE if 0 not in signs else signs))):
        return by_terms(proof, value, terms)  # which solving an equation for a variable would only hide
    for equation, relation in proof.related(coordinates(value))[1]:  # no samples can be drawn until it is solved
        if relation == NULL and (found := cases.pieces(proof, equation)):
            return proof.cases((value, signs), *found[0])
    simpler = simplify(proof, value)
    if not proof.holds(simpler, signs):
        for atom in open_atoms(simpler, "log|"):  # so that log|p| is log(p) or log(-p)
            proof.direction(atom.args[0], 0)
        if signs == NULL:
            equal(proof, simpler)
        elif signs == NONZERO:
            nonzero(proof, simpler)
        else:
            compare(proof, (simpler, signs))
    elif simpler != value and simpler == ZERO:
        proof.say("The two sides simplify to the same.")
    elif simpler != value:
        why = "known" if simpler.monic[1] in proof.context.facts else "plain"
        proof.say(f"This simplifies to {{}}, which is {why}.", (simpler, signs), again=f"This is {why}.")
    proof.transfer(simpler, value)


def equal(proof: Proof, value: Value) -> None:
    if not proof.around(value).allows(value, NULL):
        raise Stuck
    if kink_count(value) <= FEW_KINKS and (found := cases.pieces(proof, value)):
        return proof.cases((value, NULL), *found[0])
    for side in (value, -value):
        proof.reduce_to(side, NONNEGATIVE)


def nonzero(proof: Proof, value: Value) -> None:
    factors = factored(value)[1]
    if len(factors) > 1 or (factors and factors[0][1] != 1):
        for factor, _ in factors:
            proof.show(factor, NONZERO)
        return
    seen = proof.around(value)
    if not seen.allows(value, NONZERO):
        raise Stuck
    if (sign := seen.direction(value)) and proof.attempt(lambda inner: inner.reduce_to(value * sign, POSITIVE)):
        return
    if len(found := coordinates(value)) == 1 and proof.holds((n := next(iter(found))).value, None):
        signs = [(exact(point[n.key]), s) for point, s in zip(seen.points, seen.signs(value), strict=True) if s]
        for (low, before), (high, after) in pairwise(signs):
            if before != after and low < high:  # the sign changes between two whole numbers
                return proof.cases((value, NONZERO), n.value - (low + high) / 2, WEAK)

    def vanishing(inner: Proof) -> None:
        inner.add(value, NULL)
        contradict(inner)

    proof.suppose(value, NULL, vanishing)


def contradict(proof: Proof) -> None:
    """Show that no point meets the hypotheses: one of them must fail wherever the others hold."""
    if proof.context.absurd or proof.attempt(partial(linear.refute, goal=None, degree=1)):
        return
    for fact in reversed(proof.hypotheses):
        if not proof.around(fact[0]).empty:
            continue
        value, signs = fact

        def against(inner: Proof, fact: Fact = fact, value: Value = value, signs: Signs = signs) -> None:
            inner.hypotheses = tuple(other for other in inner.hypotheses if other != fact)
            if inner.around(value).empty:
                contradict(inner)
            else:
                inner.say("This cannot happen: the other facts rule out {}.", fact)
                inner.reduce_to(value, ANY - signs)

        if signs != NULL and proof.attempt(against):
            return
        for sign in (1, -1) if signs == NULL else ():
            if proof.attempt(partial(against, signs=ANY - {sign})):
                return
        if proof.fork(hypotheses=tuple(h for h in proof.hypotheses if h != fact)).around(value).empty:
            break  # the others are as contradictory, and have been tried
    if not (proof.budget and proof.attempt(partial(linear.refute, goal=None, degree=2))):
        raise Stuck


def plain_terms(proof: Proof, goal: Fact) -> list[Value]:
    """The terms of a polynomial, if their evident signs give the goal; else none."""
    value, signs = goal
    terms = monomials(value) if value.den.is_one() and len(value.num) <= MAX_TERMS else []
    plain = all(proof.holds(term, NONNEGATIVE) for term in terms) and any(proof.holds(term, signs) for term in terms)
    return terms if plain else []


def by_terms(proof: Proof, value: Value, terms: list[Value]) -> None:
    has_zeros = any(proof.holds(term, NULL) for term in terms)
    proof.say("Here each term of {} vanishes or is positive." if has_zeros else "No term of {} is negative.", value)
    proof.arith(*([term] for term in terms))


def compare(proof: Proof, goal: Fact) -> None:
    """A simplified value is positive, or not negative."""
    value = goal[0]
    if value.closed and len(proof.context.sign(value)) == 1:
        raise Stuck
    if terms := plain_terms(proof, goal):
        return by_terms(proof, value, terms)
    if linear.is_crowded(proof, value) and proof.attempt(partial(linear.refute, goal=goal, degree=1)):
        return None
    hypotheses.focus(proof, coordinates(value))
    if proof.holds(*goal):
        return proof.say("This follows linearly from the assumptions.")
    if any(atom in proof.solved for atom in deep_atoms(value)):  # eliminating revealed an equation
        return show(proof, *goal)
    record = proof.search.recall((proof.hypotheses, goal, proof.context.integers), Goal)
    for context, steps in record.proofs:
        if extends(proof.context, context):
            return proof.conclude(*goal, steps)
    if record.active or record.failed >= proof.budget or not proof.around(value).allows(*goal):
        raise Stuck
    if proof.search.depth > MAX_DEPTH:
        raise Stuck
    record.active, proof.search.depth = True, proof.search.depth + 1
    try:
        for budget in range(record.failed + 1, proof.budget + 1):
            if (found := best_move(proof, goal, record, budget)) is not None:
                record.proofs.append((proof.context, found))
                return proof.conclude(*goal, found)
            record.failed = budget
    finally:
        record.active, proof.search.depth = False, proof.search.depth - 1
    raise Stuck


def try_move(proof: Proof, goal: Fact, record: Goal, move: Move, budget: int) -> list[Step] | None:
    """The steps by which the move closes the goal, if it does."""
    proof.search.tick()
    trial = proof.fork(budget=budget)
    if trial.attempt(move.run) and trial.holds(*goal):
        return trial.steps
    if move.final:
        record.spent.add(move)
    return None


def best_move(proof: Proof, goal: Fact, record: Goal, budget: int) -> list[Step] | None:
    def options() -> Iterator[Callable[[], list[Step] | None]]:
        for least, strategy in plan(proof, goal):
            if least > budget:
                continue
            for rank, move in enumerate(record.moves(strategy, proof, goal), 1):
                left = budget - (rank.bit_length() - 1)  # the second and third move pay 1, the next four 2
                if left < 0:
                    break
                if move.cost <= left and move not in record.spent:
                    yield partial(try_move, proof, goal, record, move, left - move.cost)

    return proof.search.first(options(), (id(record), budget), favour=1)


def extends(context: Context, other: Context) -> bool:
    """Whether steps that the kernel accepts in the other context will do in this one."""
    same_names = context.names == other.names and other.defined <= context.defined
    return same_names and all(context.facts.get(value, ANY) <= signs for value, signs in other.facts.items())
