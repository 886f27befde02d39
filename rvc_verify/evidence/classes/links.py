"""One comparison of a claim at one point: does it hold, how narrowly, and would it hold for any class at all?"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import islice, product
from typing import NamedTuple

from flint import arb, fmpq

from rvc_verify.evidence.classes.cases import Point, distance
from rvc_verify.kernel.functions import RELATIONS
from rvc_verify.language import NEGATE, App, Binder, Comparison, Term, Var, map_children, operations
from rvc_verify.numeric.evaluator import Compiler, NoValue, Number, Undecided, Undefined, sign

# The ends of each trivial range; the tiny value stands in for an end at which a logarithm or root has no value.
_TINY = fmpq(1, 2**64)
_SHARE = fmpq(1), fmpq(0), _TINY
RANGES = {"rademacher": (fmpq(1), fmpq(-1), _TINY), "cover": _SHARE, "tail": _SHARE}
_MAX_CORNERS = 81
_MONOTONE = {"+", "-", "*", NEGATE, "sqrt", "exp", "log", "log2", "floor", "ceil", "min", "max"}


class Status(Enum):
    """In the order in which one link's status overrules another's."""

    TRIVIAL = auto()
    HOLDS = auto()
    OPEN = auto()  # out of the evaluator's reach, or on both sides within an envelope
    FAILS = auto()
    UNDEFINED = auto()


class Outcome(NamedTuple):
    status: Status
    left: Number = None
    right: Number = None
    slack: Number = None
    margin: float = float("inf")  # the slack as a share of the two sides, so that small values do not look tight


class Link:
    """The comparison with a slot for each of its quantities that has a trivial range."""

    def __init__(self, comparison: Comparison, compiler: Compiler) -> None:
        self.comparison, self.signs = comparison, RELATIONS[comparison.op]
        self._slots: dict[App, str] = {}
        self._summed: set[App] = set()  # those inside a sum, which have no one value
        sides = comparison.left, comparison.right
        slotted = [self._with_slots(side, False) for side in sides]
        self._real = [compiler.term(side) for side in sides]
        self._slotted = [compiler.term(side) for side in slotted]
        self._varies = [side != plain for side, plain in zip(slotted, sides, strict=True)]
        self._quantities = [
            (term.op, [] if term in self._summed else [compiler.term(arg) for arg in term.args]) for term in self._slots
        ]

    @property
    def is_monotone(self) -> bool:
        """Whether it is enough to try the ends of the range of each quantity: each stands once, and never turns."""
        found = [term for side in (self.comparison.left, self.comparison.right) for term in _monotone_in(side)]
        return self.comparison.op not in ("==", "!=") and None not in found and len(set(found)) == len(found)

    def judge(self, point: Point) -> Outcome:
        try:
            ranges, outcomes = self._outcomes(point)
        except Undefined:
            return Outcome(Status.UNDEFINED, margin=-float("inf"))
        except NoValue:
            return Outcome(Status.OPEN)
        outcome = outcomes[0]
        if len(outcomes) > 1:
            if any(other.status != outcome.status for other in outcomes):
                return Outcome(Status.OPEN)
            outcome = (max if outcome.status is Status.FAILS else min)(outcomes, key=lambda other: other.margin)
        if outcome.status is Status.HOLDS and ranges and self._holds_throughout(point, ranges, outcome):
            return Outcome(Status.TRIVIAL, margin=outcome.margin)
        return outcome

    def _outcomes(self, point: Point) -> tuple[list[Sequence[fmpq]], list[Outcome]]:
        """The trivial range of each slot, and the outcome for a class or at each corner of an envelope."""
        ranges: list[Sequence[fmpq]] = []
        values: list[list[fmpq]] = []
        for op, arguments in self._quantities:
            ranges.append(RANGES[op])
            if not arguments:
                continue
            member, *level = [argument(point) for argument in arguments]
            ends = [member] if member.floor is None else [member, member.floor]
            if level:
                k = distance(op, member, level[0])
                values.append([end.within(k) for end in ends])
                if not 0 <= k < member.source.dim:  # |R_n| <= 1 alone fixes the value
                    ranges[-1] = values[-1][:1]
            else:
                values.append([end.rademacher for end in ends])
        if self._summed:
            return ranges, [self._compare(*(side(point) for side in self._real))]
        left, right = self._slotted
        corners = ({**point, **dict(zip(self._slots.values(), corner, strict=True))} for corner in product(*values))
        try:
            return ranges, [self._compare(left(corner), right(corner)) for corner in corners]
        except Undefined:
            if any(len(ends) > 1 for ends in values):  # no class need lie at the corner of an envelope
                raise Undecided from None
            raise

    def _compare(self, left: Number, right: Number) -> Outcome:
        difference = left - right
        try:
            side = sign(difference)
        except Undecided:  # inexact values that agree to the working precision never count against a claim
            if 0 not in self.signs or not abs(difference) < (1 + abs(left)) * _TINY:
                raise
            side, difference = 0, fmpq(0)
        holds = side in self.signs
        slack = abs(difference) if holds else -abs(difference)
        margin = float(arb(slack) / (abs(left) + abs(right))) if side else 0.0
        return Outcome(Status.HOLDS if holds else Status.FAILS, left, right, slack, margin)

    def _holds_throughout(self, point: Point, ranges: list[Sequence[fmpq]], outcome: Outcome) -> bool:
        if self.signs == RELATIONS["!="] and any(len(ends) > 1 for ends in ranges):
            return False  # the ends say nothing of the values between them
        corner = dict(point)
        for values in islice(product(*ranges), _MAX_CORNERS):
            corner.update(zip(self._slots.values(), values, strict=True))
            try:
                left = self._slotted[0](corner) if self._varies[0] else outcome.left
                right = self._slotted[1](corner) if self._varies[1] else outcome.right
                if sign(left - right) not in self.signs:
                    return False
            except NoValue:
                continue
        return True

    def _with_slots(self, term: Term, in_sum: bool) -> Term:
        match term:
            case App(op) if op in RANGES:
                if in_sum:
                    self._summed.add(term)
                return Var(self._slots.setdefault(term, f"#{len(self._slots)}"))
            case Binder(op, summand, index, low, high):
                inner = self._with_slots(summand, True)
                return Binder(op, inner, index, self._with_slots(low, in_sum), self._with_slots(high, in_sum))
        return map_children(term, lambda part: self._with_slots(part, in_sum))


def has_ranges(*terms: Term) -> bool:
    return not operations(*terms).isdisjoint(RANGES)


def _monotone_in(term: Term) -> Iterator[App | None]:
    """Each quantity with a range, or None for one in which the term may not be monotone."""
    if isinstance(term, Binder) and has_ranges(term):
        yield None
    if not isinstance(term, App) or not has_ranges(term):
        return
    if term.op in RANGES:
        yield None if has_ranges(*term.args) else term
    elif term.op in _MONOTONE:
        for arg in term.args:
            yield from _monotone_in(arg)
    else:
        # A numerator is safe, and so is a power of a quantity itself, which is never negative.
        first, *rest = term.args
        safe = term.op == "/" or (term.op == "**" and isinstance(first, App) and first.op in RANGES)
        yield from _monotone_in(first) if safe and not has_ranges(*rest) else [None]
