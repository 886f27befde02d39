"""Sums, products, maxima, integrals and expectations, brought to the few kinds of atom that the kernel has.

The body of such an atom is a pattern: a term whose index is @0 (inner binders have @1, @2, ...), and which has holes
#0, #1, ... for its parts that do not vary. What goes into the holes are arguments of the atom, after its limits.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from rvc_verify.language import (
    NEGATE,
    OPERATORS,
    App,
    Binder,
    Sort,
    Term,
    Var,
    free_names,
    is_random,
    is_vector,
    map_children,
    number,
    operator_of,
    substitute,
    subterms,
    text,
)
from rvc_verify.language.operators import EXPECTATION, EXPECTATIONS, PROBABILITY, VARIANCE
from rvc_verify.language.terms import OO, PLAIN, is_family, is_infinite

MEAN, CONDITIONAL_MEAN = "E", "E|"
# The kinds, each with its number of limits.
LIMITS = {
    "Sum": 2,
    "Prod": 2,
    "Max": 2,
    "Sum to oo": 1,
    "Integral": 2,
    "Integral to oo": 1,
    MEAN: 0,
    CONDITIONAL_MEAN: 0,
}
FINITE = ("Sum", "Prod", "Max")
INTEGRALS = ("Integral", "Integral to oo")
MEANS = (MEAN, CONDITIONAL_MEAN)


@dataclass(frozen=True)
class Shape:
    pattern: Term
    given: tuple[Term, ...] = ()  # the conditions of a conditional expectation
    averages: bool = False  # it is the body of a plain expectation, which does not depend on the outcome

    def __str__(self) -> str:
        return self.key

    def __hash__(self) -> int:
        return hash(self.key)

    @cached_property
    def parts(self) -> list[Term]:
        return [part for term in (self.pattern, *self.given) for part in subterms(term)]

    @cached_property
    def key(self) -> str:
        """The text, and what the text does not show: the sorts of its names, and at which places a name is a
        function, a symbol that hides an operator, or a variable that is spelt like infinity."""
        # What is in a hole shows its own sort, unless it is 0, which is the same as a number and as a vector.
        marks = {f" {x.name}:{x.sort}" for x in self.parts if isinstance(x, Var) and x.sort.random}
        for place, x in enumerate(self.parts):
            if isinstance(x, App) and x.sort is not None and (x.sort != PLAIN or x.op in OPERATORS or "(" in x.op):
                marks.add(f" {place}:{x.op}:{x.sort}")
            elif isinstance(x, Var) and x.name == "oo":
                marks.add(f" {place}:oo")
        return " | ".join(map(text, (self.pattern, *self.given))) + "".join(sorted(marks))

    @cached_property
    def sort(self) -> Sort:
        return Sort(is_vector(self.pattern), not self.averages and (bool(self.given) or is_random(self.pattern)))

    @cached_property
    def has_family(self) -> bool:
        return any(isinstance(part, App) and is_family(part.op) for part in self.parts)

    @cached_property
    def is_open(self) -> bool:
        """Whether the pattern itself mentions something unknown."""
        return any(is_random(part) or (isinstance(part, App) and part.sort is not None) for part in self.parts)


def is_mean(term: Term) -> bool:
    return isinstance(term, App) and term.op in EXPECTATIONS


def as_mean(term: App) -> tuple[Term, ...]:
    """What E, Var or P is the expectation of, and then its conditions."""
    if term.op == PROBABILITY:
        return (App("indicator", term.args),)
    if term.op == VARIANCE:
        return (App("**", (App("-", (term.args[0], App(EXPECTATION, term.args))), number(2))),)
    return term.args


def parts_of(binder: Binder) -> list[tuple[int, str, tuple[Term, ...], Term]]:
    """The signs, kinds, limits and bodies of the atoms that add up to a binder.

    A minimum is minus a maximum. A range from -oo is reflected, and one from -oo to oo is first parted at 0.
    """
    op, body, low, high = binder.op, binder.body, binder.low, binder.high
    if op == "Min":
        return [(-1, "Max", (low, high), App(NEGATE, (body,)))]
    if op not in ("Sum", "Integral") or not (is_infinite(low) or is_infinite(high)):
        return [(1, op, (low, high), body)]  # a limit that is infinite all the same has no value, and is refused
    unending = f"{op} to oo"
    if not is_infinite(low) or low == OO:
        return [(1, unending, (low,), body)] if high == OO else [(1, op, (low, high), body)]
    reflected = substitute(body, {binder.index: App(NEGATE, (Var(binder.index),))})
    if high == OO:
        return [(1, unending, (number(0),), body), (1, unending, (number(int(op == "Sum")),), reflected)]
    return [(1, unending, (App(NEGATE, (high,)),), reflected)]


def abstracted(terms: Sequence[Term], index: str | None) -> tuple[tuple[Term, ...], tuple[Term, ...]]:
    """The patterns of a body and its conditions, and what their holes stand for. An expectation has no index: what
    varies under it is what is random. An event never makes a hole by itself, and neither does oo."""
    holes: list[Term] = []

    def walk(term: Term, bound: dict[str, str], depth: int, averaged: bool) -> Term:
        if isinstance(term, Var) and term.name in bound:
            return Var(bound[term.name])
        operator = operator_of(term)
        is_event = operator is not None and operator.signatures[0][1] == "event"
        varies = not bound.keys().isdisjoint(free_names(term)) or (averaged and is_random(term))
        if not (varies or is_event or is_infinite(term)):
            holes.append(term)
            return Var(f"#{len(holes) - 1}", sort=Sort(vector=is_vector(term)))
        if isinstance(term, Binder):
            body = walk(term.body, bound | {term.index: f"@{depth}"}, depth + 1, averaged)
            low, high = (walk(limit, bound, depth, averaged) for limit in (term.low, term.high))
            return Binder(term.op, body, f"@{depth}", low, high)
        return map_children(term, lambda part: walk(part, bound, depth, averaged or is_mean(term)))

    patterns = tuple(walk(term, {index: "@0"} if index else {}, 1, index is None) for term in terms)
    return patterns, tuple(holes)
