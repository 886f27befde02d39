"""One round of an algorithm: the sequences that it updates, and the hypotheses at an arbitrary index."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import NONNEGATIVE
from rvc_verify.kernel.rules.dependence import COINS
from rvc_verify.kernel.values import Atom, Value
from rvc_verify.language import General, Independent, Term
from rvc_verify.language.terms import is_infinite
from rvc_verify.prover.richer import closing, instances, rules
from rvc_verify.prover.richer.matching import unknowns
from rvc_verify.prover.richer.rewriting import normalise_hypotheses, normalised, solve
from rvc_verify.prover.richer.totals import INDEX, body, put
from rvc_verify.prover.richer.vectors import points
from rvc_verify.prover.state import Proof

PASSES = 2  # of matching, since the first may bring in gradients for the second


@dataclass(frozen=True)
class Recurrence:
    """The hypotheses over one range, which together lead from some entries to the next."""

    formulas: tuple[General, ...]
    states: tuple[Value, ...]  # those entries, at INDEX
    ends: tuple[Value | None, ...]  # None is infinite


def hypotheses(proof: Proof) -> list[General]:
    return [f for f in proof.context.general if f != COINS and f.clauses and not isinstance(f.body, Independent)]


def entries(formula: General) -> list[Value]:
    """Those that depend on the first index alone, at INDEX."""
    (index, *_), _, patterns = instances.shape_of(formula)
    found = [a for a in patterns if a.op == "family" and a.detail.op.endswith("[]") and unknowns(a.value) == (index,)]
    return [put(atom.value, index.value, INDEX) for atom in found]


def running_sums(formula: General) -> list[Value]:
    """The sums of vectors up to the first index, as in follow-the-regularised-leader, at INDEX."""
    (index, *_), _, patterns = instances.shape_of(formula)
    sums = [atom for atom in patterns if atom.op == "Sum" and atom.sort.vector]
    running = [a for a in sums if not any(map(unknowns, (a.args[0], a.args[1] - index.value, *a.args[2:])))]
    return [put(atom.value, index.value, INDEX) for atom in running]


def advance(proof: Proof, state: Value, index: Value) -> None:
    """Have the next running sum written as this one plus a term."""
    now, then = put(state, INDEX, index), put(state, INDEX, index + 1)
    first, last = now.atoms[0].args[:2]
    proof.admit(now, then)
    proof.show(last - first + 1, NONNEGATIVE)
    rules.split(proof, then.atoms[0], last)
    solve(proof, then.atoms[0], now + body(then.atoms[0], last + 1))


def finite(limit: Term) -> Value | None:
    return None if is_infinite(limit) else evaluate(limit, {})


def recurrences(proof: Proof) -> Iterator[Recurrence]:
    by_range: dict[tuple[Term, ...], list[General]] = {}
    for formula in hypotheses(proof):
        if formula.clauses[0].limits:
            by_range.setdefault(formula.clauses[0].limits, []).append(formula)
    for limits, formulas in by_range.items():
        every = [entry for formula in formulas for entry in entries(formula)]
        states = tuple(dict.fromkeys(x for x in every if put(x, INDEX, INDEX + 1) in every))
        states += tuple(dict.fromkeys(state for formula in formulas for state in running_sums(formula)))
        steps = [f for f in formulas if len({entry.atoms[0].args[0] for entry in entries(f)}) > 1]
        if any(state.vector for state in states):
            yield Recurrence(tuple(steps), states, tuple(map(finite, limits)))


def updates_of(found: Iterable[Recurrence]) -> list[General]:
    return [formula for each in found for formula in each.formulas]


def is_state(atom: Atom, states: Sequence[Value]) -> bool:
    return any((atom.op, atom.detail) == (state.atoms[0].op, state.atoms[0].detail) for state in states)


def at_ends(proof: Proof, ends: Sequence[Value]) -> None:
    """Add the instances at the first and last entries, but not their updates."""
    updates = updates_of(recurrences(proof))
    atoms = closing.atoms_of(normalised(proof, end) for end in ends)
    for formula in hypotheses(proof):
        for place in instances.placements(proof, formula, atoms) if formula not in updates else ():
            if sum(value.vector for value in place) <= 1:
                proof.attempt(partial(instances.instantiate, formula=formula, values=place, by=instances.readily), 0)
    normalise_hypotheses(proof)


def enter(proof: Proof, index: Value, seeds: Sequence[Value], binders: Sequence[Atom]) -> None:
    """Add the instances at an index, and at the points of that round, but none that lead on to other rounds."""
    found = list(recurrences(proof))
    states, updates = [state for each in found for state in each.states], updates_of(found)
    taken: set[tuple[General, tuple[Value, ...]]] = set()

    def take(formula: General, place: list[Value]) -> None:
        if (formula, tuple(place)) not in taken:
            taken.add((formula, tuple(place)))
            proof.search.tick()
            proof.attempt(partial(instances.instantiate, formula=formula, values=place, by=instances.readily), 0)

    def is_near(atom: Atom) -> bool:
        return all(index.names <= part.names for part in atom.value.all_atoms() if is_state(part, states))

    for state in states:
        if state.atoms[0].op == "Sum":
            proof.attempt(partial(advance, state=state, index=index))
    before = proof.context
    for atom in binders:
        if atom.op == "Max":
            proof.attempt(partial(rules.term, atom=atom, index=index))
    rules.absorb(proof, before)
    for formula in hypotheses(proof):
        if len(formula.clauses) == 1 and formula.clauses[0].limits:
            take(formula, [index])
    for _ in range(PASSES):
        normalise_hypotheses(proof)
        atoms = list(filter(is_near, closing.at_hand(proof, *(normalised(proof, seed) for seed in seeds))))
        atoms.sort(key=lambda atom: not index.names <= atom.names)
        for formula in hypotheses(proof):
            for place in instances.placements(proof, formula, atoms):
                is_here = any(index.names <= value.names for value in place)
                if is_here and (formula not in updates or place[0] == index):
                    take(formula, place)
    points.bound_slopes(proof, (index, NONNEGATIVE))
    normalise_hypotheses(proof)
