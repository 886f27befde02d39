"""The value of a term, and the bodies of binders, which are terms that wait for their index."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from flint import fmpq

from rvc_verify.kernel import vectors
from rvc_verify.kernel.binders import (
    CONDITIONAL_MEAN,
    FINITE,
    LIMITS,
    MEAN,
    Shape,
    abstracted,
    as_mean,
    is_mean,
    parts_of,
)
from rvc_verify.kernel.functions import EVEN_POWERS, FIELD, MAX_ENTRIES, MAX_TERMS, Family, apply, combined, power
from rvc_verify.kernel.values import ZERO, Atom, Rejected, Value, constant, variable
from rvc_verify.language import OPERATORS, App, Binder, Num, Term, Var, definition, is_random
from rvc_verify.language.operators import INFINITY
from rvc_verify.language.terms import PLAIN, is_family

# Called for each operation before it is applied. The flag is set for a part of a binder's body that is free of the
# index: a proof must show such a part defined, but a sum, should it be empty, is defined even if the part is not.
# A binder calls it twice: with its limits and the detail None, and then whole, unless it was written out.
Demand = Callable[[str, tuple[Value, ...], Any, bool], None]
# In a witness, the mean of a value under the witness's distribution, given some others.
Mean = Callable[[Value, Sequence[Value]], Value]


def trust(op: str, args: tuple[Value, ...], detail: Any, guarded: bool) -> None:
    """Makes no demand: for text that only spells a value, whose definedness is checked by itself."""


class Body(Shape):
    """The detail of a binder's atom, whose arguments are its limits and then what goes into the holes."""

    def at(self, index: Value, holes: Sequence[Value], demand: Demand = trust) -> Value:
        """The body at an index. An expectation has none, and takes any."""
        point = {"@0": index} | {f"#{i}": hole for i, hole in enumerate(holes)}
        for condition in self.given:
            evaluate(condition, point, demand)
        return evaluate(self.pattern, point, demand)

    def conditions(self, holes: Sequence[Value]) -> tuple[Value, ...]:
        """What a conditional expectation is given."""
        return tuple(evaluate(term, {f"#{i}": hole for i, hole in enumerate(holes)}) for term in self.given)

    def count(self, first: Value, last: Value) -> int | None:
        """The number of terms, if they are few enough to write out."""
        count = (last - first + 1).whole
        return max(count, 0) if count is not None and count <= (MAX_ENTRIES if self.has_family else MAX_TERMS) else None

    @lru_cache(maxsize=256)  # noqa: B019
    def terms(self, args: tuple[Value, ...]) -> tuple[Value, ...] | None:
        """Those of the Sum, Prod or Max with these limits and holes, if they can be written out."""
        first, last, *holes = args
        count = self.count(first, last)
        return None if count is None else tuple(self.at(first + i, holes) for i in range(count))


@lru_cache(maxsize=20_000)
def body_of(op: str, terms: tuple[Term, ...], index: str | None) -> tuple[Body, tuple[Term, ...]]:
    patterns, holes = abstracted(terms, index)
    return Body(patterns[0], patterns[1:], op == MEAN), holes


def body_at(atom: Atom, index: Value, demand: Demand = trust) -> Value:
    return atom.detail.at(index, atom.args[LIMITS[atom.op] :], demand)


def evaluate(
    term: Term, point: Mapping[str, Value], demand: Demand = trust, guarded: bool = False, mean: Mean | None = None
) -> Value:
    """The value of a term, with `point` put for its variables, and `point["f()"]` for every call of the symbol f."""

    if isinstance(term, Var):
        return point[term.name] if term.name in point else variable(term.name, term.sort)
    if isinstance(term, Num):
        top, bottom = term.value.as_integer_ratio()
        return constant(top if bottom == 1 else fmpq(top, bottom))
    if isinstance(term, App) and term.op in FIELD and term.sort is None and len(term.args) == 2:  # the commonest case
        left = evaluate(term.args[0], point, demand, guarded, mean)
        right = evaluate(term.args[1], point, demand, guarded, mean)
        demand(term.op, (left, right), "", guarded)
        return apply(term.op, left, right)

    def value(part: Term, at: Mapping[str, Value] = point, is_guarded: bool = guarded) -> Value:
        return evaluate(part, at, demand, is_guarded, mean)

    def bound(op: str, limits: Sequence[Term], terms: tuple[Term, ...], index: str | None) -> Value:
        args = tuple(map(value, limits))
        demand(op, args, None, guarded)
        if op == "Integral" and args[0] == args[1]:
            return ZERO
        body, holes = body_of(op, terms, index)
        count = body.count(*args) if op in FINITE else None
        if mean is not None and any(limit.random for limit in args):
            count = None  # a random index would be averaged over by the expectations in the body
        if count is not None and index is not None:
            each = [value(terms[0], {**point, index: args[0] + i}) for i in range(count)]
            if (total := combined(op, each, always=mean is not None)) is not None:
                return total
        args += tuple(value(hole, point, True) for hole in holes)
        if count is None:  # else each term has met the demand, which is all that is needed
            demand(op, args, body, guarded)
        return apply(op, *args, detail=body)

    match term:
        case Binder():
            parts = parts_of(term)
            return sum((bound(op, limits, (body,), term.index) * sign for sign, op, limits, body in parts), ZERO)
        case App("**", (App("norm", (vector,), sort=None), exponent)) if value(exponent).whole in EVEN_POWERS:
            inner = value(vector)  # so that no root comes in, only to be squared away
            return power(vectors.dot(inner, inner), value(exponent) / 2)
        case App() if is_mean(term):
            terms = as_mean(term)
            if mean is not None:
                return mean(value(terms[0]), [value(condition) for condition in terms[1:]])
            if not any(map(is_random, terms)):
                return [value(part) for part in terms][0]  # noqa: RUF015 (the conditions must be defined too)
            return bound(CONDITIONAL_MEAN if terms[1:] else MEAN, (), terms, None)
    op, args = term.op, tuple(map(value, term.args))
    if is_family(op):
        return Atom("family", args, Family(op, term.sort or PLAIN)).value
    if term.sort is not None:
        return point.get(f"{op}()") or Atom("symbol", args, op).value
    if op not in OPERATORS or not OPERATORS[op].takes(len(args)):
        raise Rejected(f"the kernel does not know the operation {op}")
    if (meaning := definition(op)) is not None:
        return value(meaning, {"x": args[0]})
    if op == INFINITY:
        raise Rejected("oo is not a number")
    demand(op, args, "", guarded)
    return apply(op, *args)
