"""Terms exactly as the author wrote them: nothing is simplified, so no domain condition is ever lost."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from operator import is_
from typing import Literal

from rvc_verify.language.operators import (
    CHANCE,
    CONDITIONAL,
    EXPECTATIONS,
    INFINITY,
    NEGATE,
    OPERATORS,
    Operator,
)

Span = tuple[int, int]  # where a term starts and ends in the text that it was read from
SMALL = 256  # the terms for whole numbers below this are made once


@dataclass(frozen=True)
class Sort:
    """What the declarations say of a name. A whole variable is known as one from its context, and not from here."""

    vector: bool = False
    random: bool = False
    whole: bool = False

    def __str__(self) -> str:
        return "v" * self.vector + "r" * self.random + "w" * self.whole


PLAIN = Sort()


@dataclass(frozen=True)
class Num:
    """A nonnegative rational; `spelling` keeps 0.5 from printing as 1/2."""

    value: Fraction
    spelling: str = field(default="", compare=False)
    span: Span | None = field(default=None, compare=False, repr=False, kw_only=True)

    def __hash__(self) -> int:
        return hash(self.value.as_integer_ratio())  # a Fraction's own hash takes a modular inverse


@dataclass(frozen=True)
class Var:
    name: str
    sort: Sort = field(default=PLAIN, kw_only=True)
    span: Span | None = field(default=None, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class App:
    """`op` is an operator of the table, a declared symbol, or a *family*: "a[]" for a sequence, "f()" for a function.

    A symbol or a family has a `sort` and an operator has none, so a symbol can hide an operator of the same name.
    """

    op: str
    args: tuple["Term", ...] = ()
    sort: Sort | None = field(default=None, kw_only=True)
    span: Span | None = field(default=None, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Binder:
    """Sum, Prod, Max, Min or Integral. The index is bound in the body, and not in the limits."""

    op: str
    body: "Term"
    index: str
    low: "Term"
    high: "Term"
    span: Span | None = field(default=None, compare=False, repr=False, kw_only=True)


Term = Num | Var | App | Binder
OO = App(INFINITY)


@dataclass(frozen=True)
class Lambda:
    """What may be put for a sequence or a function."""

    parameters: tuple[str, ...]
    body: Term


Substitution = Mapping[str, Term | Lambda]  # from the name of a variable, or the `op` of a family


@dataclass(frozen=True)
class Symbol:
    """A total function of real arguments that a claim file declares; only cited facts say anything about it."""

    arity: int
    sort: Literal["real", "integer", "class"] = "real"


def is_family(op: str) -> bool:
    return op.endswith(("[]", "()"))


def family_name(op: str) -> str:
    return op[:-2] if is_family(op) else op


def operator_of(term: Term) -> Operator | None:
    """None for a number, a variable, a symbol or a family."""
    is_built_in = isinstance(term, Binder) or (isinstance(term, App) and term.sort is None)
    return OPERATORS.get(term.op) if is_built_in and isinstance(term, App | Binder) else None


def is_infinite(limit: Term) -> bool:
    return limit in (OO, App(NEGATE, (OO,)))


@lru_cache(maxsize=SMALL)
def small_number(value: int) -> Num:
    return Num(Fraction(value))


def number(value: Fraction | int) -> Term:
    """The term for any rational, in the shape that the parser gives its printed form."""
    if value < 0:
        return App(NEGATE, (number(-value),))
    if isinstance(value, int) and value < SMALL:
        return small_number(value)
    top, bottom = Num(Fraction(value.numerator)), Num(Fraction(value.denominator))
    return top if value.denominator == 1 else App("/", (top, bottom))


def children(term: Term) -> tuple[Term, ...]:
    """Those of a binder are its body and its two limits."""
    if isinstance(term, Binder):
        return term.body, term.low, term.high
    return term.args if isinstance(term, App) else ()


def with_children(term: Term, parts: Sequence[Term]) -> Term:
    if isinstance(term, Binder):
        return Binder(term.op, parts[0], term.index, parts[1], parts[2], span=term.span)
    return App(term.op, tuple(parts), sort=term.sort, span=term.span) if isinstance(term, App) else term


def map_children(term: Term, change: Callable[[Term], Term]) -> Term:
    """For changes that need not know which variables are bound."""
    old = children(term)
    new = [change(part) for part in old]
    return term if all(map(is_, old, new)) else with_children(term, new)


def subterms(term: Term) -> Iterator[Term]:
    """Each term comes before its parts, and those from left to right."""
    pending = [term]
    while pending:
        yield (part := pending.pop())
        pending += children(part)[::-1]


def operations(*terms: Term) -> set[str]:
    return {part.op for term in terms for part in subterms(term) if isinstance(part, App | Binder)}


def free_variables(*terms: Term) -> dict[str, Var]:
    """The variables outside the scope of a binder over them, in order of appearance."""
    found: dict[str, Var] = {}
    for term in terms:
        if isinstance(term, App):
            found |= free_variables(*term.args)
        elif isinstance(term, Var):
            found[term.name] = term
        elif isinstance(term, Binder):
            found |= {name: variable for name, variable in free_variables(term.body).items() if name != term.index}
            found |= free_variables(term.low, term.high)
    return found


def free_names(*terms: Term) -> tuple[str, ...]:
    return tuple(free_variables(*terms))


def is_random(term: Term) -> bool:
    """Whether the value depends on the outcome. E, Var and P do not; a conditional expectation does."""
    match term:
        case Var(sort=sort):
            return sort.random
        case App(op) if op in EXPECTATIONS:
            return op == CONDITIONAL
        case App(op, sort=None) if op in CHANCE:
            return True
        case App(sort=Sort(random=True)):
            return True
    return any(map(is_random, children(term)))


def unused_name(name: str, taken: Sequence[str] | set[str] | frozenset[str]) -> str:
    while name in taken:
        name += "'"
    return name


def names_brought(terms: Sequence[Term], values: Substitution) -> set[str]:
    """The free variables that the terms have after the substitution, or a few more."""
    names: set[str] = set()
    for key in (*free_names(*terms), *filter(is_family, operations(*terms))):
        match values.get(key, Var(key)):
            case Lambda(parameters, body):
                names |= set(free_names(body)) - set(parameters)
            case term:
                names |= set(free_names(term))
    return names


def rebinding(bound: Var, scope: Sequence[Term], values: Substitution) -> tuple[Var, Substitution]:
    """A bound variable, renamed if it would capture another, and the substitution to make within its scope."""
    taken = names_brought(scope, {**values, bound.name: number(0)})
    renamed = replace(bound, name=unused_name(bound.name, taken))
    return renamed, {**values, bound.name: renamed}


def substitute(term: Term, values: Substitution) -> Term:
    """Replace free variables and families all at once."""
    match term:
        case Var(name) if name in values:
            value = values[name]
            assert not isinstance(value, Lambda)
            return value
        case Binder(op, body, index, low, high):
            renamed, inner = rebinding(Var(index), [body], values)
            limits = substitute(low, values), substitute(high, values)
            return Binder(op, substitute(body, inner), renamed.name, *limits, span=term.span)
        case App(op, args) if is_family(op) and isinstance(function := values.get(op), Lambda):
            return applied(function, [substitute(arg, values) for arg in args])
    return map_children(term, lambda part: substitute(part, values))


def applied(function: Lambda, arguments: Sequence[Term]) -> Term:
    """f(log(x)) is defined only where log(x) is, even if f ignores its argument: a factor of 1 then keeps it."""
    given = dict(zip(function.parameters, arguments, strict=True))
    result = substitute(function.body, given)
    for parameter, argument in given.items():
        if not is_always_read(parameter, function.body) and not all(map(is_total, subterms(argument))):
            result = App("*", (App("indicator", (App("==", (argument, argument)),)), result))
    return result


def is_always_read(name: str, term: Term) -> bool:
    """The body of a binder is not read when its range is empty."""
    if isinstance(term, Var):
        return term.name == name
    parts = (term.low, term.high) if isinstance(term, Binder) else children(term)
    return any(is_always_read(name, part) for part in parts)


def is_total(term: Term) -> bool:
    """Whether it is plainly defined wherever its parts are."""
    return isinstance(term, Num | Var) or term.op in ("+", "-", "*", NEGATE, "pack", "unpack") or is_family(term.op)
