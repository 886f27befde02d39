"""Where the goal has slack on a bounded region, cover the region with cells on which Arb's Taylor models settle it."""

from collections.abc import Iterator
from functools import partial

from flint import fmpq

from rvc_verify.kernel import balls
from rvc_verify.kernel.functions import NONNEGATIVE, POSITIVE
from rvc_verify.kernel.rules import scalars
from rvc_verify.kernel.values import Atom, Value, constant
from rvc_verify.prover.algebra.limits import rational_limits
from rvc_verify.prover.algebra.polynomials import by_key, coordinates
from rvc_verify.prover.samples import Fact, sign_at
from rvc_verify.prover.state import Move, Proof, Stuck
from rvc_verify.prover.steps import Enclose

MAX_COORDINATES = 4
FEW_CELLS, MANY_CELLS = 400, 6000
MAX_HALVINGS_ON_A_LINE, MAX_HALVINGS_PER_SIDE = 200, 12
CHECK = -1  # in the list of cuts: a cell that is not halved


def bounding_box(proof: Proof, value: Value) -> list[tuple[Atom, fmpq, fmpq]] | None:
    box = []
    for atom in by_key(coordinates(value)):
        low, high = rational_limits(proof, atom.value)
        if low is None or high is None or low >= high:
            return None
        box.append((atom, low, high))
    return box


def cover(proof: Proof, value: Value, box: list[tuple[Atom, fmpq, fmpq]], most: int) -> None:
    cells = [(box, 0)]
    cuts: list[int] = []
    deepest = MAX_HALVINGS_ON_A_LINE if len(box) == 1 else MAX_HALVINGS_PER_SIDE * len(box)
    while cells:
        cell, depth = cells.pop()
        proof.search.tick(1 if len(box) > 1 else len(cuts) % 2)  # an interval is half the work of a cell
        if balls.positive_on(value, cell):
            cuts.append(CHECK)
            continue
        centre = {atom: (low + high) / 2 for atom, low, high in cell}
        if len(cuts) > most or depth > deepest or sign_at(value, centre) != 1:
            raise Stuck
        cuts.append(depth % len(box))
        cells += [(half, depth + 1) for half in scalars.halves(cell, cuts[-1])[::-1]]
    for atom, low, high in box:
        proof.show(atom.value - low, NONNEGATIVE)
        proof.show(-atom.value + high, NONNEGATIVE)
    where = f"each of {cuts.count(CHECK)} pieces of the range" if len(cuts) > 1 else "the whole range"
    proof.say(f"Interval arithmetic on {where} shows {{}}.", (value, POSITIVE))
    sides = [(atom.value, constant(low), constant(high)) for atom, low, high in box]
    proof.steps.append(Enclose(value, sides, cuts))
    proof.context = proof.context.learn(value, POSITIVE)


def moves(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Bisect a bounded region, in a first try with few cells and a later one with many.

    Example: exp(x) <= 2*x + 1.1 if 0 <= x <= 1
    """
    value = goal[0]
    box = bounding_box(proof, value) if 0 < len(coordinates(value)) <= MAX_COORDINATES else None
    if not box or not proof.around(value).allows(value, POSITIVE):
        return
    corners: list[dict[Atom, fmpq]] = [{}]
    for atom, low, high in box:
        corners = [corner | {atom: x} for corner in corners for x in (low, (low + high) / 2, high)]
    if all(sign_at(value, corner) == 1 for corner in corners):
        yield Move(0, partial(cover, value=value, box=box, most=FEW_CELLS), final=True)
        yield Move(2, partial(cover, value=value, box=box, most=MANY_CELLS), final=True)
