"""The search for a richer goal: gather the facts about its atoms, then deepen over the subjects' strategies."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from math import inf

from rvc_verify.kernel.functions import ANY, NONNEGATIVE, NONZERO, NULL, POSITIVE, Signs
from rvc_verify.kernel.values import Value
from rvc_verify.prover.deepening import Goal, extends, try_move
from rvc_verify.prover.richer import closing, lemmas
from rvc_verify.prover.richer.instances import name_instance, saturate
from rvc_verify.prover.richer.plugins import registered
from rvc_verify.prover.richer.rewriting import normalise_hypotheses, normalised
from rvc_verify.prover.richer.state import AboutSums, oriented, richer
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import Exhausted, Move, Proof, Search, Strategy, Stuck
from rvc_verify.prover.steps import Step

MAX_DEPTH = 24  # shared with the scalar prover's goals
PATIENCE = 400.0  # units of work in a move's first turn
PATIENCE_GROWTH = 3  # from one turn to the next
Option = Callable[[], list[Step] | None]
MAX_PASSES = 4  # of gathering facts, since each kind may bring in atoms for another


def prove(proof: Proof, value: Value, signs: Signs) -> None:
    """Make a fact about a defined value evident, or raise Stuck."""
    proof.search.tick()
    value, signs = oriented(value, signs)
    if proof.holds(value, signs):
        return
    is_denied = proof.holds(value, ANY - signs) and not richer(proof).is_within(("refuted", value.monic[1]))
    if is_denied and not proof.is_contradictory():  # as for a hint that is meant for another case
        raise Stuck
    if proof.search.depth > MAX_DEPTH:
        raise Stuck
    proof.search.depth += 1
    try:
        prepare(proof, (value, signs), MAX_PASSES)
    finally:
        proof.search.depth -= 1


def prepare(proof: Proof, goal: Fact, passes: int) -> None:
    value, signs = goal
    new = normalised(proof, value)
    normalise_hypotheses(proof)
    if not proof.holds(new, signs) and not proof.attempt(partial(closing.linear, value=new, signs=signs)):
        before = proof.hypotheses, proof.solved
        if passes:
            saturate(proof, new)
            if not new.closed and proof.holds(new, signs):
                name_instance(proof, new)
            for enricher in (*registered("FACTS"), lemmas.standing_facts):
                if not proof.context.absurd:
                    proof.attempt(lambda inner: enricher(inner, (new, signs)))  # noqa: B023
        if before != (proof.hypotheses, proof.solved):
            prepare(proof, (new, signs), passes - 1)
        elif not proof.holds(new, signs) and not proof.is_contradictory():
            deepen(proof, (new, signs))
    if not proof.context.absurd:
        proof.transfer(new, value)


def deepen(proof: Proof, goal: Fact) -> None:
    context = proof.context
    key = "richer", proof.hypotheses, tuple(proof.solved), goal, context.general, context.names, context.integers
    record = proof.search.recall(key, Goal)
    for earlier, steps in record.proofs:
        if (
            extends(context, earlier)
            and earlier.finite <= context.finite
            and earlier.independent == context.independent
        ):
            return proof.conclude(*goal, steps)
    if record.active:
        raise Stuck
    record.active = True
    try:
        for budget in range(record.failed + 1, proof.budget + 1):
            if (found := in_turns(proof.search, options(proof, goal, record, budget))) is not None:
                record.proofs.append((context, found))
                return proof.conclude(*goal, found)
            record.failed = budget
    finally:
        record.active = False
    raise Stuck


def in_turns(search: Search, ways: Iterable[Option]) -> list[Step] | None:
    """As `Search.first`, but with longer turns: a richer move takes long to get back to where it was cut short."""
    patience, allowance = PATIENCE, search.allowance
    while True:
        waiting = []
        for way in ways:
            search.allowance = min(allowance, search.work + patience)
            try:
                if (found := way()) is not None:
                    return found
            except Exhausted:
                search.check_time()
                if search.work > allowance:
                    raise
                waiting.append(way)
            finally:
                search.allowance = allowance
        if not waiting:
            return None
        ways, patience = waiting, patience * PATIENCE_GROWTH if waiting[1:] else inf


def options(proof: Proof, goal: Fact, record: Goal, budget: int) -> Iterator[Option]:
    for least, strategy in plan():
        own = budget - (strategy.delay(proof, goal[0]) if isinstance(strategy, AboutSums) else 0)
        for rank, move in enumerate(record.moves(strategy, proof, goal), 1) if least <= own else ():
            left = own - (rank.bit_length() - 1)  # as in the scalar prover, later moves pay more
            if left < 0:
                break
            if move.cost <= left and move not in record.spent:
                yield partial(try_move, proof, goal, record, move, left - move.cost)


def plan() -> list[tuple[int, Strategy]]:
    cheap = [entry for entry in registered("STRATEGIES") if not entry[0]]
    dear = [entry for entry in registered("STRATEGIES") if entry[0] > 0]
    first = [entry for entry in registered("STRATEGIES") if entry[0] < 0]  # quicker than the scalar prover
    return [*first, (0, by_numbers), *cheap, (1, AboutSums(lemmas.moves)), *dear, (0, by_sides)]


def by_numbers(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Leave it to the scalar prover.

    Example: a[1]*a[2] > 0 if a[t] > 1 for t in 1..2
    """
    yield Move(0, partial(closing.scalar, value=goal[0], signs=goal[1]))


def by_sides(proof: Proof, goal: Fact) -> Iterator[Move]:
    """An equation is two inequalities, and either of two strict ones shows that two values differ.

    Example: Max(a[i] + 1, (i, 1, n)) == Max(a[i], (i, 1, n)) + 1 if n >= 1
    """
    value, signs = goal
    if signs == NULL:
        sides = [side for side in (value, -value) if not proof.holds(side, NONNEGATIVE)]
        yield Move(int(len(sides) > 1), partial(show_all, sides=sides))
    elif signs == NONZERO:
        yield Move(0, lambda inner: inner.reduce_to(value, POSITIVE))
        yield Move(0, lambda inner: inner.reduce_to(-value, POSITIVE))


def show_all(proof: Proof, sides: list[Value]) -> None:
    for side in sides:
        proof.reduce_to(side, NONNEGATIVE)
