"""The integral test: each term of a sum is compared with the integral over a cell, from edge(k) to edge(k + 1).

The integral from one end of the range up to edge(k) is then a potential for the sum. The terms may be those of an
unknown monotone function, and the edges may fall, as the scales of a chaining bound do.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.evaluation import body_at
from rvc_verify.kernel.functions import NONNEGATIVE, POSITIVE
from rvc_verify.kernel.rules import totals
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value
from rvc_verify.prover.algebra.polynomials import linear
from rvc_verify.prover.richer import rules
from rvc_verify.prover.richer.analysis import tactics
from rvc_verify.prover.richer.analysis.primitives import at, varies
from rvc_verify.prover.richer.analysis.ranges import (
    UPPER,
    Estimate,
    Estimator,
    Place,
    is_elementary,
    new_variable,
    seems,
)
from rvc_verify.prover.richer.analysis.tactics import add_up, cut, establish, settle
from rvc_verify.prover.richer.totals import binder
from rvc_verify.prover.state import Proof


@dataclass(frozen=True)
class Cells:
    """The edges are a function of k, and lie in the range of a defined integral. `way` is -1 if they fall."""

    integral: Atom
    k: Atom
    edges: Value
    way: int = 1

    def edge(self, index: Value) -> Value:
        return at(self.edges, self.k, index)

    def covered(self, index: Value) -> Value:
        return tactics.halves(self.integral, self.edge(index))[self.way < 0]

    def part(self, proof: Proof, whole: Value, index: Value) -> tuple[Value, Value]:
        """What is covered up to an edge, and the rest."""
        if whole == self.covered(index):
            return whole, ZERO
        one, other = cut(proof, whole.atoms[0], self.edge(index))[:: self.way]
        return one, other

    def compare(self, proof: Proof, index: Value, total: Atom, side: int) -> None:
        """One term is on a side of the integral over its cell, since it is so at each point, times the width."""
        width = (self.edge(index + 1) - self.edge(index)) * self.way
        tactics.unclutter(proof, term := body_at(total, index))
        settle(proof, width, POSITIVE)
        larger, _ = self.part(proof, self.integral.value, index + 1)
        smaller, cell = self.part(proof, larger, index)
        ones = binder("Integral", ONE, totals.limits(cell.atoms[0]))
        tactics.fundamental(proof, ones.atoms[0], self.k.value, self.k)
        gap = tactics.compare(proof, [(ONE * side, cell), (-term / width * side, ones)], NONNEGATIVE)
        proof.arith([gap], [term / width * side, ones - width], [(larger - smaller - cell) * side])

    def bound(self, proof: Proof, total: Atom, side: int) -> Value:
        """Bound a finite Sum from a side by the integral over its cells. Gives the excess."""
        first, last = totals.limits(total)
        for index in (first, last + 1):
            proof.admit(self.edge(index))
            self.part(proof, self.integral.value, index)
        step = partial(self.compare, total=total, side=side)
        rise = tactics.telescope(proof, total, self.covered(self.k.value), self.k, side, step)
        return tactics.excess(total.value, rise, side)


def layouts(proof: Proof, total: Atom, integral: Atom) -> Iterator[Cells]:
    """Cells for a finite Sum that seem to lie in the range: unit cells, or those whose last edge is a limit."""
    k, (first, last), (low, *high) = new_variable(proof, "k"), totals.limits(total), totals.limits(integral)
    counters = [atom for atom in last.atoms if atom.op == "var" and (linear(last, atom) or [ZERO])[0] == ONE]
    found = [Cells(integral, k, k.value + shift) for shift in (0, -1)]
    with suppress(Rejected):
        for way, limit in zip((-1, 1), (low, *high), strict=False):
            found += [
                Cells(integral, k, at(limit, n, k.value - 1 - last + n.value), way)
                for n in counters
                if varies(limit, n)
            ]
        for cells in dict.fromkeys(found):
            start, stop = (cells.edge(first), cells.edge(last + 1))[:: cells.way]
            if all(seems(proof, gap) for gap in (start - low, *(end - stop for end in high))):
                yield cells


def by_integral(place: Place, estimator: Estimator) -> Iterator[Estimate]:
    """A series of falling terms is at most the integral from one step earlier.

    Example: Sum(exp(-k**2/(2*v)), (k, 1, oo)) <= sqrt(pi*v/2) if v > 0
    """
    atom, x = place.atom, place.x
    if atom.op != "Sum to oo" or place.sign != 1 or any(part.op == "factorial" for part in place.body.all_atoms()):
        return
    with suppress(Rejected):
        if is_elementary(place.body, x) and not place.seems(place.at(place.body, x.value - 1) - place.body):
            return
        integral = binder("Integral to oo", place.body, (place.low - 1,), x.value)
        for estimate in estimator(integral, UPPER):

            def run(proof: Proof, estimate: Estimate = estimate) -> None:
                gap = establish(proof, integral, estimate, UPPER)
                below_integral(proof, atom, integral)
                add_up(proof, gap, integral - atom.value)

            yield Estimate(estimate.value, run)


def below_integral(proof: Proof, atom: Atom, integral: Value) -> None:
    """For a defined integral that starts one step before a series."""

    def terms(inner: Proof, index: Value) -> None:
        settle(inner, tactics.defined_body(inner, atom, index), NONNEGATIVE)

    def partial_sum(inner: Proof, total: Value) -> None:
        k = new_variable(inner, "k")
        gap = Cells(integral.atoms[0], k, k.value - 1).bound(inner, total.atoms[0], UPPER)
        head, rest = tactics.halves(integral.atoms[0], total.atoms[0].args[1])
        tactics.nonnegative(inner, rest)
        add_up(inner, gap, integral - head - rest, rest)

    tactics.prepare(proof, atom)
    rules.exhaust(proof, atom, integral, terms, partial_sum)
    proof.say("By the integral test: {}.", (atom.value, "<=", integral))
