"""The formulas that are tried for functions, and for sequences too long for a table. Their coefficients are unknown."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.spelling import term_of
from rvc_verify.kernel.values import Value
from rvc_verify.language import NEGATE, App, Declarations, Num, Term, free_names, map_children, number, substitute
from rvc_verify.language.operators import COORDINATES

NIL, UNIT = number(0), number(1)

# In a template, x is a number and u a vector that it takes; w and z are unknown vectors, and all else unknown numbers.
NUMBER, VECTOR, VECTOR_COEFFICIENTS = "x", "u", ("w", "z")
EXPONENT, EXPONENTS = "p", (1.0, -1.0, -0.5, 0.5, 2.0, -2.0)


@dataclass(frozen=True)
class Template:
    formula: str
    gradient: str | None = None  # or a subgradient


CONSTANT = Template("c", "0")
OF_NUMBER = (
    Template("a*x + c", "a"),
    Template("a*x**2", "2*a*x"),
    Template("a*(x - b)**2 + c", "2*a*(x - b)"),
    Template("a*indicator(x > b) + c"),
    Template("a*abs(x - b) + c", "a*(indicator(x > b) - indicator(x < b))"),
    Template("a/(1 + x**2) + c", "-2*a*x/(1 + x**2)**2"),
    Template("a*exp(b*x) + c", "a*b*exp(b*x)"),
    Template("a/(1 + exp(b*x)) + c", "-a*b*exp(b*x)/(1 + exp(b*x))**2"),
    Template("max(a, min(b, k*x))"),
    Template("a*indicator(x > b) + k*indicator(x >= d) + c"),
)
OF_VECTOR = (
    Template("dot(w, u) + c", "w"),
    Template("a*norm(u)**2", "2*a*u"),
    Template("a*norm(u - w)**2 + c", "2*a*(u - w)"),
    Template("a*dot(z, u)**2 + b*norm(u)**2 + c", "2*a*dot(z, u)*z + 2*b*u"),
    Template("a*abs(dot(w, u)) + c", "a*(indicator(dot(w, u) > 0) - indicator(dot(w, u) < 0))*w"),
    Template("a*norm(u - w) + c"),
    Template("a*indicator(dot(w, u) > b) + c"),
    Template("a/(1 + norm(u)**2) + c"),
)
OF_INDEX = (CONSTANT, Template("c*x**p"), Template("c*a**x"), Template("a*x + c"))
# Those with vectors as their values.
CONSTANT_VECTOR = Template("w")
VECTOR_OF_NUMBER = (Template("x*w + z"), Template("indicator(x > b)*w + z"))
VECTOR_OF_VECTOR = (
    Template("a*u + w"),
    Template("a*u + dot(w, u)*z"),
    Template("a*u + dot(w, u)*z - dot(z, u)*w"),
    Template("a*u/max(1, b*norm(u))"),
)
VECTOR_OF_INDEX = (CONSTANT_VECTOR, Template("x**p*w"), Template("a**x*w"))


def choices(takes_vector: bool, gives_vector: bool, is_sequence: bool) -> tuple[Template, ...]:
    """The likeliest first."""
    if is_sequence:
        return VECTOR_OF_INDEX if gives_vector else OF_INDEX
    if gives_vector:
        return VECTOR_OF_VECTOR if takes_vector else VECTOR_OF_NUMBER
    return OF_VECTOR if takes_vector else OF_NUMBER


@lru_cache(maxsize=100)
def parsed(formula: str) -> Term:
    return Declarations(vectors=frozenset((VECTOR, *VECTOR_COEFFICIENTS))).term(formula)


def filled(formula: str, given: Mapping[str, Term]) -> Term:
    """A coefficient that is not given is 0."""
    term = parsed(formula)
    return tidied(substitute(term, {**dict.fromkeys(free_names(term), NIL), **given}))


def plain_term(value: Value) -> Term:
    """-1/2, and not -(1/2)."""
    q = value.rational
    return App("/", (number(int(q.p)), number(int(q.q)))) if q is not None and q.q > 1 else term_of(value)


def is_nil(term: Term) -> bool:
    return term == NIL or (isinstance(term, App) and term.op == COORDINATES and all(arg == NIL for arg in term.args))


def unsigned(term: Term) -> Term | None:
    """The term without a leading minus, if it has one."""
    match term:
        case App(op, (inner,)) if op == NEGATE:
            return inner
        case App("*" | "/" as op, (first, second)) if (plain := unsigned(first)) is not None:
            return tidied(App(op, (plain, second)))
    return None


def tidied(term: Term) -> Term:
    """Without the terms that are 0 and the factors that are 1."""
    term = map_children(term, tidied)
    match term:
        case App("*" | "dot", args) if any(map(is_nil, args)):
            return NIL
        case App("/" | "**", (first, second)) if is_nil(first) and (term.op == "/" or isinstance(second, Num)):
            return NIL if second != NIL else UNIT
        case App("+" | "-", (first, second)) if is_nil(second):
            return first
        case App("+" | "-" as op, (first, second)) if is_nil(first):
            return second if op == "+" else tidied(App(NEGATE, (second,)))
        case App("+" | "-" as op, (first, second)) if (inner := unsigned(second)) is not None:
            return App("-" if op == "+" else "+", (first, inner))
        case App("+", (first, second)) if (inner := unsigned(first)) is not None:
            return App("-", (second, inner))
        case App("*" | "/" | "**", (first, second)) if second == UNIT or (first, term.op) == (UNIT, "**"):
            return first
        case App("*", (first, App(op, (inner,)))) if op == NEGATE:
            return tidied(App(NEGATE, (App("*", (first, inner)),)))
        case App(op, (App(inner_op, (inner,)),)) if op == inner_op == NEGATE:
            return inner
        case App("*" | "/", args) if all(map(is_rational, args)) and args[1] != NIL:
            return plain_term(evaluate(term, {}))
        case App("*", (first, second)) if first in (UNIT, number(-1)):
            return second if first == UNIT else App(NEGATE, (second,))
        case App("*", (App("/", (top, Num() as bottom)), second)) if is_rational(top):
            return App("/", (tidied(App("*", (top, second))), bottom))
        case App(op, (inner,)) if op in (NEGATE, "abs") and is_nil(inner):
            return NIL
    return term


def is_rational(term: Term) -> bool:
    return isinstance(term, Num) or (
        isinstance(term, App) and term.op in ("/", NEGATE) and all(map(is_rational, term.args))
    )
