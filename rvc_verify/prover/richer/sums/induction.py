"""Induction on a whole variable of the goal, which also sums a telescoping inequality."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.binders import FINITE, LIMITS, MEANS
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import NONNEGATIVE, NONZERO, NULL, POSITIVE
from rvc_verify.kernel.spelling import term_of
from rvc_verify.kernel.values import ONE, Atom, Value, factored, variable
from rvc_verify.language import Clause, Comparison, Formula, General, Independent, Var, number
from rvc_verify.prover.algebra.polynomials import linear
from rvc_verify.prover.richer import closing, instances, rules
from rvc_verify.prover.richer.state import richer
from rvc_verify.prover.richer.sums.alignment import MAX_PEELED, split
from rvc_verify.prover.richer.sums.potentials import entries, potentials
from rvc_verify.prover.richer.totals import body, placeholder, put
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import NEGATIVE, Move, Proof, Stuck, Tactic
from rvc_verify.prover.steps import RELATION_NAMES

MAX_STARTS = 2
FIRST_WAYS = 2  # of the starts and potentials for one variable, those that make up its first move


def peel(proof: Proof, value: Value, n: Value) -> None:
    """Write out the last term of each sum and product that grows with n."""
    for atom in value.all_atoms():
        if atom.op in ("Sum", "Prod") and n.atom in atom.args[1].atoms and atom not in proof.solved:
            growth = (atom.args[1] - put(atom.args[1], n, n - 1)).whole
            if growth is not None and 0 < growth <= MAX_PEELED:
                proof.attempt(partial(split, atom=atom, middle=atom.args[1] - growth))


def generalise(proof: Proof, formula: General) -> None:
    """Prove a formula by induction on its first clause."""

    def cases(inner: Proof, _: Formula, points: Sequence[Mapping[str, Value]]) -> None:
        assert isinstance(formula.body, tuple)
        values = [points[0][clause.variable.name] for clause in formula.clauses]
        earlier, steps = inner.context.general[-1], values[0] - evaluate(formula.clauses[0].limits[0], {})
        richer(inner).is_new(("induction", values[0].atom))
        richer(inner).is_new("induction")

        def step(case: Proof, goal: Fact) -> None:
            if case.holds(steps, NONZERO):
                peel(case, goal[0], values[0])
                case.attempt(partial(instances.instantiate, formula=earlier, values=[values[0] - 1, *values[1:]]))
            case.reduce_to(*goal)

        for link in formula.body:
            goal = inner.read_link(link, points[0])
            inner.cases(goal, steps, [NULL, POSITIVE], partial(step, goal=goal))
            inner.add(*goal)

    rules.general(proof, formula, cases, induction=True)


def induct(proof: Proof, goal: Fact, n: Atom, start: Value, claim: Value) -> None:
    """`claim` is what is proved for each value of n from the start on, and gives the goal."""
    if not closing.is_plain(proof, n.value - start, NONNEGATIVE):
        again = partial(induct, goal=goal, n=n, start=start, claim=claim)
        richer(proof).is_new(("induction", n))
        return proof.cases(
            goal,
            n.value - start,
            [NEGATIVE, NONNEGATIVE],
            lambda case: again(case) if case.holds(n.value - start, NONNEGATIVE) else case.reduce_to(*goal),
        )
    richer(proof).is_new(("induction", n))
    name = rules.fresh_names(proof, "t")[0]
    link = Comparison(term_of(put(claim, n.value, variable(name))), RELATION_NAMES[goal[1]], number(0))
    formula = General((link,), (Clause(Var(name), (term_of(start), term_of(n.value)), whole=True),))
    generalise(proof, formula)
    reached = proof.steps[-1].names[0]  # type: ignore[attr-defined]
    stated = put(claim, n.value, reached), goal[1]
    rules.tell(proof, "By induction on {} from {} to {}: {}.", reached, start, n.value, stated)
    instances.instantiate(proof, formula, [n.value])
    proof.context = replace(proof.context, general=proof.context.general[:-1])  # its other instances would distract
    proof.reduce_to(*goal)


def starts(proof: Proof, value: Value, n: Atom) -> list[Value]:
    """Where a sum is empty, or a recurrence begins, or the variable is least."""
    empty, least, first = [], [], []
    for atom in value.all_atoms():
        if atom.op in FINITE and (parts := linear(atom.args[1], n)) and parts[0] == ONE:
            empty.append(atom.args[0] - parts[1] - (atom.op != "Max"))
    for fact, signs in proof.hypotheses:
        if signs == NONNEGATIVE and proof.holds(fact, None) and (parts := linear(fact, n)) and parts[0] == ONE:
            least.append(-parts[1])
    empty.sort(key=lambda start: -(start.whole or 0))
    least.sort(key=lambda start: (start.closed, -(start.whole or 0)))
    for formula in recurrences(proof):
        with suppress(Rejected):
            first.append(evaluate(formula.clauses[0].limits[0], {}))
    is_near = bool(least and empty) and (least[0] - empty[0]).whole in (0, 1)
    found = [*least[:1], *empty] if is_near else [*empty, *(start + 1 for start in empty[:1]), *least[:1], *first]
    if not empty and least and least[0].closed and (least[0].whole or 0) <= 2:
        found = [*least[:1], *first]
    return [start for start in dict.fromkeys(found) if n not in start.all_atoms()][:MAX_STARTS]


def repeated(formula: General) -> set[str]:
    """The sequences of which a hypothesis relates two entries, or an entry and a sum."""
    patterns = instances.shape_of(formula)[2]
    averaged = [part for atom in patterns if atom.op in MEANS for part in body(atom).all_atoms()]
    names = [str(atom.detail) for atom in dict.fromkeys([*patterns, *averaged]) if atom.op == "family"]
    has_sum = any(atom.op in FINITE for atom in patterns)
    return {name for name in names if name.endswith("[]") and (has_sum or names.count(name) > 1)}


def recurrences(proof: Proof) -> Iterator[General]:
    for formula in proof.context.general:
        is_ranged = formula.clauses and formula.clauses[0].limits and not isinstance(formula.body, Independent)
        if is_ranged and repeated(formula):
            yield formula


def cleared(proof: Proof, value: Value, n: Atom) -> Value:
    """Without the positive denominators that depend on the variable, so that the claim can be read at the start."""
    for factor, k in factored(value.denominator)[1]:
        if n in factor.all_atoms() and (proof.holds(factor, POSITIVE) or closing.is_plain(proof, factor, POSITIVE)):
            value *= factor**k
    return value


def ways(proof: Proof, goal: Fact, n: Atom) -> Iterator[Tactic]:
    claim = cleared(proof.fork(), goal[0], n)
    found = starts(proof, claim, n)
    spares = potentials(proof, claim, n) if goal[1] == NONNEGATIVE else []
    stronger = [(start, claim - spare) for spare in spares for start in found[:1]]
    plain = [(start, claim) for start in found]
    is_spent = all(set(entries(value)) <= set(entries(claim)) for _, value in stronger[:1])  # it has its potential
    for start, value in (
        [*plain[:1], *stronger, *plain[1:]] if is_spent else [stronger[0], *plain[:1], *stronger[1:], *plain[1:]]
    ):
        yield partial(induct, goal=goal, n=n, start=start, claim=value)


def counters(proof: Proof, value: Value) -> list[Atom]:
    """The whole variables that end a sum or a product, and those that index a sequence with a recurrence."""
    atoms, recurring = value.all_atoms(), set().union(*map(repeated, recurrences(proof)))
    places = [atom.args[1] for atom in atoms if atom.op in FINITE]
    for atom in atoms:
        inside = body(atom, placeholder(atom.value)).all_atoms() if atom.op in LIMITS else (atom,)
        places += [arg for part in inside if part.op == "family" and str(part.detail) in recurring for arg in part.args]
    found = [atom for place in places for atom in place.atoms if atom.op == "var" and proof.holds(atom.value, None)]
    return [n for n in dict.fromkeys(found) if not n.random and (False, ("induction", n)) not in richer(proof).done]


def is_likely(proof: Proof, value: Value, n: Atom) -> bool:
    """Whether the terms depend on one another or on n, so that comparing them one by one has little hope."""
    for atom in value.all_atoms():
        index = placeholder(atom.value)
        parts = body(atom, index).all_atoms() if atom.op in (*FINITE, *MEANS) else (atom,)
        places = [(str(part.detail), arg) for part in parts if part.op == "family" for arg in part.args]
        if n.detail in richer(proof).reserved and any(n in arg.atoms for _, arg in places):
            return True
        if atom.op in ("Sum", "Prod") and n in atom.args[1].atoms:
            inside = [part for part in parts if index.names <= part.names]
            has_neighbours = any((name, arg + 1) in places for name, arg in places if index.names <= arg.names)
            runs = any(index.names <= end.names for part in inside if part.op in FINITE for end in part.args[:2])
            decays = any(n in part.args[1].atoms for part in inside if part.op == "**")
            if atom.op == "Prod" or has_neighbours or runs or decays:
                return True
    return False


def offered(proof: Proof, goal: Fact, likely: bool) -> Iterator[Tactic]:
    variables = [n for n in counters(proof, goal[0]) if goal[1] != NONZERO and is_likely(proof, goal[0], n) == likely]
    options = [list(ways(proof, goal, n)) for n in variables]
    for part in (slice(FIRST_WAYS), slice(FIRST_WAYS, None)):
        yield from (partial(in_order, tactics=each[part]) for each in options if each[part])


def in_order(proof: Proof, tactics: Sequence[Tactic]) -> None:
    if not any(map(proof.attempt, tactics)):
        raise Stuck


def likely_moves(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Induction, where the goal has a product, a running sum, neighbouring entries or a last entry.

    Example: a[T] <= a[0]/2**T if T >= 0, a[t + 1] <= a[t]/2 for t in 0..T - 1
    """
    extra = richer(proof).handicap(goal[0]) if not any(recurrences(proof)) else 0
    is_nested = richer(proof).is_within("induction") or richer(proof).is_within("terms")
    yield from (Move(int(is_nested) + extra, tactic) for tactic in offered(proof, goal, likely=True))


def moves(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Induction, on any other variable.

    Example: Sum(a[t], (t, 1, T)) <= 2 - 2/2**T if T >= 0, a[t] <= 2/2**t for t in 1..T
    """
    yield from (Move(1, tactic) for tactic in offered(proof, goal, likely=False))
