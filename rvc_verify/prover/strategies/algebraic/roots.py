"""Move a square root to one side and square both."""

from collections.abc import Iterator
from functools import partial

from rvc_verify.kernel.functions import NONNEGATIVE, POSITIVE
from rvc_verify.kernel.values import Value
from rvc_verify.prover.algebra.monotone import squares_agree
from rvc_verify.prover.algebra.polynomials import (
    coefficients,
    coordinates,
    deep_atoms,
    odd_factors,
    open_atoms,
    size,
    without_squared_roots,
)
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import WEAK, Move, Proof, split

MAX_TERMS = 60  # of a goal, for its sides to be squared
MAX_SHOWN = 12  # terms of the result, in the readable proof


def square(proof: Proof, goal: Fact, large: Value, small: Value) -> None:
    """large - small >= 0 if large >= 0 and its square is the greater, whatever the sign of small."""
    proof.show(large, NONNEGATIVE)
    squares = large**2 - small**2
    if len(squares.num) > MAX_SHOWN or without_squared_roots(squares).closed:
        proof.say("Square both sides of {}.", goal, again="Square both sides.")
    else:
        words = "Square both sides of {}: it is enough that {}."
        proof.say(words, goal, (squares, goal[1]), again="Square both sides: it is enough that {}.")
    proof.reduce_to(squares, goal[1])

    def denied(inner: Proof) -> None:
        inner.arith([small - large], [large])
        squares_agree(inner, large, small)

    proof.suppose(small - large, NONNEGATIVE if goal[1] == POSITIVE else POSITIVE, denied)


def moves(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Square both sides, with one root by itself on one of them.

    Example: x + y <= sqrt(2*x**2 + 2*y**2 + 1)
    """
    value, seen = goal[0], proof.around(goal[0])
    roots = open_atoms(value, "sqrt") or [atom for atom in value.atoms if atom.op == "sqrt" and value.closed]
    outer = [atom for atom in roots if not any(atom in deep_atoms(other.args[0]) for other in roots)]
    splits = []
    # Calculus copes better with the root of a polynomial than with the square of a log or an exponential.
    plain = not any(open_atoms(atom.args[0], "log|", "exp") for atom in roots)
    cost = int(bool(open_atoms(value, "log|", "exp")) and (plain or len(coordinates(value)) == 1))
    for atom in sorted(outer, key=lambda atom: -size(atom.value)) if len(value.num) <= MAX_TERMS else []:
        rest = coefficients(value, atom)[0]
        for large, small in ((rest, rest - value), (value - rest, -rest)):
            if seen.allows(large, NONNEGATIVE) and seen.allows(large**2 - small**2, goal[1]):
                yield Move(cost, partial(square, goal=goal, large=large, small=small))
                break
        else:
            changing = [f for side in (rest, value - rest) for f in odd_factors(side) if not seen.direction(f)]
            splits += sorted(changing, key=size)[:1]
    for factor in dict.fromkeys(splits):
        yield split(goal, factor, WEAK, 1 if len(outer) > 1 else cost)
