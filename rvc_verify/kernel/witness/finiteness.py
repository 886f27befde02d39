"""That the expectations which a claim writes are finite at a point.

A statement speaks only of the distributions for which they are. Under a point's own laws every term has finitely many
values. But no point chooses the law of a draw, and E[1/draw(1)] is finite for none. A series of coins or of
copies is as good as a draw, and so is a series or an integral of a draw's indicators.
"""

from rvc_verify.kernel.binders import is_mean
from rvc_verify.language import NEGATE, OPERATORS, App, Binder, Num, Term, is_random, subterms
from rvc_verify.language.operators import CHANCE, CONDITIONAL, COORDINATES, PROBABILITY
from rvc_verify.language.terms import children, is_family, is_infinite

KEEP_BOUNDS = {*"+-*", NEGATE, COORDINATES, "abs", "min", "max", "floor", "ceil", "exp", "sqrt", "dot", "norm"}


def is_random_call(term: Term) -> bool:
    """A coin, a draw, or an entry of a random sequence or function."""
    return isinstance(term, App) and (term.sort.random if term.sort else term.op in CHANCE)


def has_many_values(term: Term) -> bool:
    """Whether it may have infinitely many at a point, where a symbol that is left is constant."""
    if isinstance(term, Binder) and is_random(term.body):
        is_endless = term.op == "Integral" or is_infinite(term.low) or is_infinite(term.high)
        if is_endless and any(map(is_random_call, subterms(term.body))):
            return True
    if isinstance(term, App):
        is_symbol = term.sort is not None and not is_family(term.op)
        if is_symbol or term.op == "indicator" or (is_mean(term) and term.op != CONDITIONAL):
            return False
        if term.op == "draw":
            return True
    return any(map(has_many_values, children(term)))


def is_bounded(term: Term) -> bool:
    """Plainly so, over the outcomes at which it is defined."""
    if not has_many_values(term):
        return True
    match term:
        case Binder(op, body, _, low, high) if op != "Integral":
            return is_bounded(body) and not any(is_infinite(end) or has_many_values(end) for end in (low, high))
        case App("draw"):
            return True
        case App("/", (top, bottom)):
            return is_bounded(top) and not has_many_values(bottom)
        case App("**", (base, Num())):
            return is_bounded(base)
        case App(op, args) if op in OPERATORS:
            return is_bounded(args[0]) if op == CONDITIONAL else op in KEEP_BOUNDS and all(map(is_bounded, args))
    return False


def doubtful_means(*terms: Term) -> list[Term]:
    """The expectations in some terms that may be infinite although the point's laws are finite."""
    parts = (part for term in terms for part in subterms(term) if isinstance(part, App))
    return [part for part in parts if is_mean(part) and part.op != PROBABILITY and not is_bounded(part.args[0])]
