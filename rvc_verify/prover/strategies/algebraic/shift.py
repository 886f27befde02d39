"""Expand the goal in the distance of one atom from a bound. If every coefficient is >= 0, so is the goal.

For a goal that is linear in the atom, this is putting the bound in its place. Between two bounds the expansion is
Bernstein's.
"""

from collections.abc import Iterator
from functools import partial

from rvc_verify.kernel.functions import NONNEGATIVE, POSITIVE
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value, variable
from rvc_verify.prover.algebra.envelopes import Envelope, envelopes, known_bounds
from rvc_verify.prover.algebra.polynomials import coefficients, horner, open_atoms, size, vanishes
from rvc_verify.prover.hypotheses import Bound, bounds
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import THREE_WAYS, Move, Proof, Stuck

T = variable("#t")
MAX_SIZE, MAX_DEGREE = 3000, 24  # of a coefficient, and of the goal in the atom
PLAIN_SIZE = 6  # a smaller coefficient is left out of the readable proof
MAX_PRODUCTS = 30_000  # of terms, in expanding
MAX_TANGENT_TERMS = 40


def expansion(value: Value, ends: tuple[Bound | Envelope, ...]) -> tuple[Value, ...]:
    parts = coefficients(value, ends[0].atom)
    if len(parts) == 2:
        at_ends = tuple(parts[0] + parts[1] * end.value for end in ends)
        return at_ends if len(ends) == 2 else (*at_ends, parts[1] * ends[0].side)
    if len(ends) == 1:
        return coefficients(horner(parts, ends[0].value + T * ends[0].side), T.atoms[0])
    low, high = (end.value for end in ends)
    total = sum((part * (low + high * T) ** k * (T + 1) ** (len(parts) - 1 - k) for k, part in enumerate(parts)), ZERO)
    found = coefficients(total, T.atoms[0])
    return found + (ZERO,) * (len(parts) - len(found))


def relation(proof: Proof, end: Bound | Envelope) -> str:
    strict = ">" if end.side > 0 else "<"
    return strict if proof.holds(end.gap, POSITIVE) else f"{strict}="


def expand(proof: Proof, goal: Fact, ends: tuple[Bound | Envelope, ...], parts: tuple[Value, ...]) -> None:
    for end in ends:
        end.establish(proof)
    proof.admit(*parts)
    near, far = ends[0].gap, ends[-1].gap
    scale, degree = ONE, len(parts) - 1
    if len(ends) == 2:
        proof.arith([near], [far])
        if not proof.attempt(lambda inner: inner.show(near + far, POSITIVE), 0):
            return proof.cases(goal, near + far, THREE_WAYS)
        scale /= (near + far) ** degree
    products = [[part, scale, *[near] * k] for k, part in enumerate(parts)]
    if len(ends) == 2:
        products = [product + [far] * (degree - k) for k, product in enumerate(products)]
    facts = [(end.atom.value, relation(proof, end), end.value) for end in ends]
    if degree == 1 and len(ends) == 1 and (parts[0].closed or vanishes(parts[0])):
        proof.say("This follows from {}.", *facts)
    elif degree == 1 and len(ends) == 1:
        signs = NONNEGATIVE if proof.holds(near, POSITIVE) else goal[1]
        proof.say("Since {}, it is enough that {}.", *facts, (parts[0], signs))
    elif degree == 1:
        words = "This is linear in {}, so it is enough to check it at {} and at {}."
        proof.say(words, ends[0].atom.value, ends[0].value, ends[1].value)
    elif len(ends) == 1:
        proof.say("Since {}, write it in powers of {}: no coefficient is negative.", *facts, near)
    else:
        proof.say("Since {} and {}, write it in powers of {} and {}: no coefficient is negative.", *facts, near, far)
    main = max(parts, key=size) if degree > 1 or len(ends) == 2 else parts[0]
    is_plain = size(main) <= PLAIN_SIZE or proof.holds(main, NONNEGATIVE) or vanishes(main)
    if (degree > 1 or len(ends) == 2) and not is_plain:
        proof.say("The main case is {}." if degree == 1 else "The main coefficient gives {}.", (main, NONNEGATIVE))
    if goal[1] == POSITIVE:
        strict = [part for part, *factors in products if all(proof.holds(factor, POSITIVE) for factor in factors)]
        for part in sorted(parts, key=size):
            if part != main:
                proof.show(part, NONNEGATIVE)
        show = {
            part: partial(Proof.reduce_to if part == main else Proof.show, value=part, signs=POSITIVE) for part in parts
        }
        if not any(proof.attempt(show[part]) for part in sorted(strict, key=size) if part != ZERO):
            if len(ends) == 1:
                raise Stuck
            show[parts[0]](proof)
            show[parts[-1]](proof)
            proof.reduce_to(main, NONNEGATIVE)
            return proof.suppose(-goal[0], NONNEGATIVE, partial(at_either_end, near=near, far=far, products=products))
    for part in sorted(parts, key=size):
        (proof.reduce_to if part == main else proof.show)(part, NONNEGATIVE)
    proof.arith(*(product for product in products if product[0] != ZERO))


def at_either_end(proof: Proof, near: Value, far: Value, products: list[list[Value]]) -> None:
    """One of the two distances is positive, and with it the first term or the last."""
    proof.suppose(near, POSITIVE, lambda inner: inner.arith(*products))
    proof.arith([near + far], [-near])
    proof.arith(*products)


def viable(proof: Proof, goal: Fact, options: list[tuple[Bound | Envelope, ...]]) -> Iterator[Move]:
    value, signs = goal
    seen, atoms = proof.around(value), set(open_atoms(value))
    found: dict[tuple[Value, ...], tuple[tuple[int, int], Move]] = {}
    for ends in options:
        proof.search.check_time()
        degree = len(coefficients(value, ends[0].atom)) - 1
        if degree > MAX_DEGREE and any(end.value != ZERO for end in ends):
            continue
        if degree > 1 and degree * max(len(end.value.num) for end in ends) * len(value.num) > MAX_PRODUCTS:
            continue
        is_tangent = isinstance(ends[0], Envelope) and len(ends[0].value.num) > 1
        if degree > 1 and is_tangent and len(value.num) > MAX_TANGENT_TERMS:
            continue  # a tangent is too crude for this, and dear to expand
        parts = expansion(value, ends)
        if max(map(size, parts)) > MAX_SIZE or not all(seen.allows(part, NONNEGATIVE) for part in parts):
            continue
        strict_at_end = signs == POSITIVE and len(ends) == 1 and ends[0].signs != POSITIVE
        if strict_at_end and (parts[0] == ZERO or not seen.allows(parts[0], POSITIVE)):
            continue
        new = {atom for end in ends for atom in open_atoms(end.value)} - atoms
        cost = int(any(atom.height >= ends[0].atom.height for atom in new))
        if new and degree > 1 and isinstance(ends[0], Envelope):
            cost += 1
        rank = (cost, sum(size(part) for part in parts if not proof.holds(part, NONNEGATIVE)))
        found.setdefault(parts, (rank, Move(cost, partial(expand, goal=goal, ends=ends, parts=parts))))
    for _, move in sorted(found.values(), key=lambda pair: pair[0]):
        yield move


def pairs(ends: list[Bound | Envelope]) -> list[tuple[Bound | Envelope, ...]]:
    return [(low, high) for low in ends for high in ends if low.side > 0 > high.side and low.value != high.value]


def by_hypotheses(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Expand around a bound that the hypotheses give.

    Example: x**3 + y >= 3*x - 2 if x >= 1, y >= 0
    """
    options: list[tuple[Bound | Envelope, ...]] = []
    for atom in open_atoms(goal[0]):
        ends = known_bounds(proof, atom)
        options += [(end,) for end in ends] + pairs(ends)
    return viable(proof, goal, options)


def by_envelopes(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Expand around a tangent or a neighbour of a log, an exponential or a root.

    Example: log(x) <= x + y**2 if x > 0
    """
    options: list[tuple[Bound | Envelope, ...]] = []
    for atom in open_atoms(goal[0], "exp", "log|", "sqrt"):
        ends = useful(proof, goal, atom)
        options += [(end,) for end in ends]
        options += pairs([*bounds(proof, atom), *(end for end in ends if end.value.closed and end.signs != POSITIVE)])
    return viable(proof, goal, options)


def useful(proof: Proof, goal: Fact, atom: Atom) -> list[Envelope]:
    return [
        end
        for end in envelopes(proof, goal[0], atom)
        if goal[1] == POSITIVE or end.signs != POSITIVE or end.value == ZERO
    ]
