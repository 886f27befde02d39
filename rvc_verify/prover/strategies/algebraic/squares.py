"""Complete the square in one atom: a*x**2 + b*x + c >= 0 if a > 0 and b**2 <= 4*a*c."""

from collections.abc import Iterator
from functools import partial

from rvc_verify.kernel.functions import NONNEGATIVE, POSITIVE
from rvc_verify.kernel.values import ONE, ZERO, Value
from rvc_verify.prover.algebra.polynomials import coefficients, content, open_atoms, size, vanishes
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import THREE_WAYS, Move, Proof

MAX_TERMS = 150  # of a goal, for its discriminant to be formed


def complete(proof: Proof, goal: Fact, a: Value, root: Value, rest: Value) -> None:
    if not proof.attempt(lambda inner: inner.show(a, POSITIVE)):
        proof.show(a, NONNEGATIVE)
        return proof.cases(goal, a, THREE_WAYS)
    if vanishes(rest):
        proof.say("The difference of the sides is a multiple of the square of {}.", root / content(root))
    else:
        proof.say("Take out the square of {}; it remains to show {}.", root / content(root), (rest, goal[1]))
    proof.reduce_to(rest, goal[1])
    proof.arith([root**2, ONE / (a * 4)], [rest, ONE / (a * 4)])


def moves(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Take a square out of a goal that is quadratic in a power of an atom.

    Example: x**2 + x*y + y**2 >= 0
    """
    value, seen, found = goal[0], proof.around(goal[0]), []
    for atom in open_atoms(value) if len(value.num) <= MAX_TERMS else []:
        parts = coefficients(value, atom)
        half = len(parts) // 2
        if len(parts) % 2 and all(part == ZERO for k, part in enumerate(parts) if k % half):
            c, b, a = parts[::half]
            rest = a * c * 4 - b**2
            if b != ZERO and seen.allows(a, NONNEGATIVE) and seen.allows(rest, NONNEGATIVE):
                root = a * atom.value**half * 2 + b
                found.append((size(rest), partial(complete, goal=goal, a=a, root=root, rest=rest)))
    for _, run in sorted(found, key=lambda pair: pair[0]):
        yield Move(0, run)
