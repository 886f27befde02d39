"""Indicators: each is a polynomial in steps, which are 1 or 0 as their arguments are positive or not."""

from collections.abc import Iterator
from functools import partial

from rvc_verify.kernel.functions import ANY, POSITIVE, apply
from rvc_verify.kernel.substitution import replace
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value
from rvc_verify.prover.algebra.polynomials import coordinates, linear
from rvc_verify.prover.richer import closing, lemmas, totals
from rvc_verify.prover.richer.probability.moments import summand, surface
from rvc_verify.prover.richer.rewriting import normalise_hypotheses, normalised, solve
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import Move, Proof

NOT_POSITIVE = ANY - POSITIVE


def settled(proof: Proof, atom: Atom) -> Value | None:
    """A step whose argument has a known sign."""
    if atom.op != "step":
        return None
    if proof.holds(atom.args[0], POSITIVE):
        proof.use("indicator-true", a=atom.args[0])
        return ONE
    return ZERO if proof.holds(atom.args[0], NOT_POSITIVE) else None


def steps(value: Value) -> list[Atom]:
    """Inner ones first, as they decide what the outer ones are."""
    return sorted((atom for atom in surface(value) if atom.op == "step"), key=lambda atom: atom.height)


def at_most_one(proof: Proof, value: Value) -> None:
    """The library's bound on each step, which is shorter than going through its cases."""
    for atom in steps(value) if "indicator-at-most-one" in proof.search.statements else ():
        proof.use("indicator-at-most-one", a=atom.args[0])


def by_cases(proof: Proof, goal: Fact) -> None:
    value, signs = goal
    new = normalised(proof, value)
    if proof.holds(new, signs):
        pass
    elif found := steps(new):
        split(proof, (new, signs), found)
    else:
        proof.reduce_to(new, signs)
    if not proof.context.absurd:
        proof.transfer(new, value)


def split(proof: Proof, goal: Fact, found: list[Atom]) -> None:
    """A case in which the goal is plainly false is ruled out as a goal of its own."""
    for atom in found:
        for image, other in ((ONE, NOT_POSITIVE), (ZERO, POSITIVE)):
            if proof.context.fails(replace(goal[0], atom, image), goal[1]):
                if not proof.is_contradictory():
                    proof.reduce_to(atom.args[0], other)
                    proof.add(atom.args[0], other)
                    by_cases(proof, goal)
                return
    proof.cases(goal, found[0].args[0], [POSITIVE, NOT_POSITIVE], partial(by_cases, goal=goal))


def in_goal(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Take each event of the goal to happen, or not to.

    Example: indicator(x + y > 2) <= indicator(x > 1) + indicator(y > 1)
    """
    if steps(goal[0]):
        yield Move(0, partial(by_cases, goal=goal))


def picked(total: Atom) -> Value | None:
    """j, if the terms of a Sum have the factor indicator(index == j)."""
    term = totals.body(total)
    for atom in steps(term):
        line = linear(atom.args[0], totals.INDEX.atoms[0])
        if line and line[0] == ONE and (opposite := apply("step", -atom.args[0]).atom):
            sides = ((atom, opposite), (opposite, atom))
            if all(replace(replace(term, one, ONE), other, ZERO) == ZERO for one, other in sides):
                return -line[1]
    return None


def single_term(proof: Proof, goal: Fact) -> Iterator[Move]:
    """A Sum in which an indicator picks one term is that term.

    Example: Sum(indicator(i == N)*a[i], (i, 1, n)) == a[N] if 1 <= N <= n
    """

    def run(inner: Proof, total: Atom, j: Value) -> None:
        given: lemmas.Given = {"a[]": summand(total), "m": total.args[0], "n": total.args[1], "j": j}
        lemmas.apply(inner, "sum-single-term", given)
        solve(inner, total, totals.body(total, j))
        inner.reduce_to(*goal)

    for total in goal[0].all_atoms():
        if total.op == "Sum" and not total.sort.vector and (j := picked(total)) is not None:
            yield Move(0, partial(run, total=total, j=j))
            return


def in_hypotheses(proof: Proof, goal: Fact) -> Iterator[Move]:
    """The same for an event of a hypothesis.

    Example: z <= 1 if z == indicator(x > 0)
    """
    facts = closing.linked(proof.hypotheses, coordinates(goal[0])) if not steps(goal[0]) else []
    for atom in [atom for value, _ in facts for atom in steps(value)][:1]:
        yield Move(0, partial(Proof.cases, goal=goal, value=atom.args[0], parts=[POSITIVE, NOT_POSITIVE]))


def open_steps(proof: Proof, goal: Value) -> list[Atom]:
    """Those of the hypotheses that are made of steps alone, and share a name with the goal."""
    events = [value for value, _ in proof.hypotheses if all(atom.op == "step" for atom in value.atoms)]
    return [atom for value in events if value.names & goal.names for atom in steps(value)]


def through_events(proof: Proof, goal: Fact) -> None:
    proof.search.tick()
    normalise_hypotheses(proof)
    if proof.holds(*goal):
        return
    found = [atom for atom in open_steps(proof, goal[0]) if settled(proof.fork(), atom) is None]
    if found:
        proof.cases(goal, found[0].args[0], [POSITIVE, NOT_POSITIVE], partial(through_events, goal=goal))
    else:
        proof.reduce_to(*goal)


def assumed_events(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Go through the cases of an assumption with `or` or `not`, which is an equation in steps.

    Example: x >= 0 if x > 1 or x == 0
    """
    if open_steps(proof, goal[0]):
        yield Move(0, partial(through_events, goal=goal))
