"""Take the logarithm of both sides, or undo it."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from rvc_verify.kernel.functions import POSITIVE, log
from rvc_verify.kernel.values import ZERO, Atom, Value
from rvc_verify.prover.algebra.monotone import as_logs, exponentiated, logs_agree
from rvc_verify.prover.algebra.polynomials import (
    coefficients,
    coordinates,
    exp,
    monomials,
    odd_factors,
    open_atoms,
    open_terms,
    size,
)
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import THREE_WAYS, Move, Proof, split
from rvc_verify.prover.steps import RELATION_NAMES

MAX_TERMS = 12  # of a goal, for it to be parted by the signs of its terms
LEAST_DEGREE = 3  # of a product without an exponential, for its log to be worth taking


def compare_logs(proof: Proof, goal: Fact, large: Value, small: Value) -> None:
    proof.show(large, POSITIVE)
    proof.show(small, POSITIVE)
    logs = log(large) - log(small)
    proof.admit(logs)
    proof.say("Take logarithms: it is enough that {}.", (logs, goal[1]))
    proof.reduce_to(logs, goal[1])
    logs_agree(proof, large, small)


def sides(value: Value) -> Iterator[tuple[Value, int]]:
    """Ways to part the value in two, with a cost: one power of an exponential against the rest, or by sign."""
    exponentials = open_atoms(value, "exp")
    for atom in sorted(exponentials, key=lambda atom: -size(atom.value)):
        parts = coefficients(value, atom)
        clean = sum(part != ZERO for part in parts) == 2
        yield parts[0], 0 if clean else 1
        yield parts[-1] * atom.value ** (len(parts) - 1), 0 if clean else 1
    terms = monomials(value) if len(value.num) <= MAX_TERMS else []
    for sign in (1, -1):
        chosen = [term for term in terms if term.monic[0] * sign > 0]
        if len(chosen) == 1 and (open_atoms(chosen[0], "exp") or sum(max(open_terms(chosen[0]))) >= LEAST_DEGREE):
            yield chosen[0], 1


def of_products(proof: Proof, goal: Fact) -> Iterator[Move]:
    """One product against another: logs leave no exponential.

    Example: x*exp(-x) <= 1/e if x > 0
    """
    value = goal[0]
    exponentials = open_atoms(value, "exp")
    if exponentials and (len(open_terms(value)) == 2 or is_one_power_against_rest(value, exponentials)):
        yield from islice(take_logs(proof, goal), 1)


def is_one_power_against_rest(value: Value, exponentials: list[Atom]) -> bool:
    """Whether all the exponentials are powers with varying bases, and stand in one term."""
    powers = all(open_atoms(atom.args[0], "log|") and open_atoms(atom.args[0], "var") for atom in exponentials)
    places = [value.atoms.index(atom) for atom in exponentials]
    return powers and len(exponentials) > 1 and sum(any(m[i] for i in places) for m in value.num.monoms()) == 1


def take_logs(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Part the goal into two positive sides, and compare their logs.

    Example: exp(x - x**2) <= 1 + x if x >= 0
    """
    value, seen, tried = goal[0], proof.around(goal[0]), set()
    for part, cost in sides(value):
        if part in tried or part in (ZERO, value):
            continue
        tried |= {part, value - part}
        changing = [f for side in (part, value - part) for f in odd_factors(side) if not is_signed(proof, goal, f)]
        if changing:
            yield split(goal, min(changing, key=size), THREE_WAYS, cost)
        for large, small in ((part, part - value), (value - part, -part)) if not changing else ():
            if seen.allows(large, POSITIVE) and seen.allows(small, POSITIVE):
                yield Move(cost, partial(compare_logs, goal=goal, large=large, small=small))


def is_signed(proof: Proof, goal: Fact, value: Value) -> bool:
    seen = proof.around(goal[0])
    return len(proof.context.sign(value)) == 1 or seen.allows(value, POSITIVE) or seen.allows(-value, POSITIVE)


def exponentiate(proof: Proof, goal: Fact) -> Iterator[Move]:
    """A sum of logs is compared as the product that it stands for.

    Example: log(x**2 + 1) >= log(2*x) if x > 0
    """
    value, signs = goal
    if (found := as_logs(value)) is None:
        return
    scale, powers, rest = found
    sign = proof.around(value).direction(scale)

    def run(inner: Proof) -> None:
        inner.show(scale * sign, POSITIVE)
        a, b = exponentiated(inner, powers, rest)
        if sign < 0:
            a, b = b, a
        is_plain = (a - b).closed and signs in RELATION_NAMES  # n + 1 >= n says more than 1 >= 0
        inner.say("Exponentiate: it is enough that {}.", (a, RELATION_NAMES[signs], b) if is_plain else (a - b, signs))
        inner.reduce_to(a - b, signs)
        logs_agree(inner, a, b)
        inner.arith([scale * sign, log(a) - log(b)])

    assumed = any(open_atoms(fact, "exp") and coordinates(fact) >= coordinates(rest) for fact, _ in proof.hypotheses)
    at_hand = len(powers) == 1 and any(exp(side).atom in powers[0][0].atoms for side in (rest, -rest))
    if sign and at_hand:  # as in x <= log(exp(x) + exp(y))
        yield Move(0, run)
    elif sign and (assumed or not any(coordinates(p) & coordinates(rest) for p, _ in powers)):
        cost = 1 if assumed else 2  # for a new exponential, of which the hypotheses may know
        yield Move(0 if rest.closed else cost, run)
