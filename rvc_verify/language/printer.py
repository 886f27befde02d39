"""Terms to text, in the author's own order, with the fewest brackets that parse back to the same term."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from rvc_verify.language.formulas import Clause, Comparison, General, Independent
from rvc_verify.language.operators import AND, CONDITIONAL, NEGATE, NOT, OR, RELATIONS, Form
from rvc_verify.language.terms import App, Binder, Num, Term, Var, family_name, is_family, operator_of

EITHER, BOTH, DENIAL, RELATION, SUM, PRODUCT, SIGN, POWER, ATOM = range(-4, 5)
LEVELS = {"+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT, NEGATE: SIGN, "**": POWER}
LEVELS |= {OR: EITHER, AND: BOTH, NOT: DENIAL, **dict.fromkeys(RELATIONS, RELATION)}


def text(term: Term | Comparison | General, level: int = EITHER) -> str:
    """The text of a term, bracketed if it binds less tightly than `level`."""
    own = LEVELS.get(term.op, ATOM) if isinstance(term, App) else ATOM
    match term:
        case General(body, clauses):
            shown = independent_text(body) if isinstance(body, Independent) else chain_text(body)
            shown += clauses_text(clauses)
        case Comparison(left, op, right):
            shown = f"{text(left)} {op} {text(right)}"
        case Num(value, spelling) if spelling or value.denominator == 1:
            shown = spelling or str(Decimal(value.numerator))  # str(int) refuses long numbers
        case Num(value):
            shown, own = f"{Decimal(value.numerator)}/{Decimal(value.denominator)}", PRODUCT
        case Var(name):
            shown = name
        case Binder(op, body, index, low, high):
            shown = f"{op}({text(body)}, ({index}, {text(low)}, {text(high)}))"
        case App():
            shown = application_text(term, own)
    return shown if own >= level else f"({shown})"


def application_text(term: App, own: int) -> str:
    op, args, operator = term.op, term.args, operator_of(term)
    if is_family(op):
        return f"{family_name(op)}{op[-2]}{listed(args)}{op[-1]}"
    if operator is None or operator.form is Form.CALL:
        return f"{op}({listed(args)})" if args else op
    match operator.form:
        case Form.INFIX if op == "**":
            return f"{text(args[0], ATOM)}**{text(args[1], POWER)}"
        case Form.INFIX:
            sign = operator.written if own == PRODUCT else f" {operator.written} "
            return text(args[0], own) + sign + text(args[1], own + 1)
        case Form.PREFIX if op == NOT and text(args[0], own).startswith("-"):
            return f"not ({text(args[0])})"  # in `not - x`, not is a variable
        case Form.PREFIX:
            return operator.written + text(args[0], own)
        case Form.BRACKETS if op == CONDITIONAL:
            return f"E[{text(args[0])} | {listed(args[1:])}]"
        case Form.BRACKETS:
            return f"{operator.written}[{text(args[0])}]"
        case Form.LITERAL:
            return f"({listed(args)})" if args[1:] else f"({text(args[0])},)"
    return operator.written


def listed(terms: Iterable[Term]) -> str:
    return ", ".join(map(text, terms))


def independent_text(body: Independent) -> str:
    return f"independent({listed(body.members)}{clauses_text([body.clause] if body.clause else [])})"


def clauses_text(clauses: Sequence[Clause]) -> str:
    shown, is_open = "", False  # is_open: the last clause is a `for all` that can take another name
    for clause in clauses:
        name = clause.variable.name
        if clause.limits:
            shown += f" for {name} in {text(clause.limits[0])}..{text(clause.limits[1])}"
        else:
            shown += f", {name}" if is_open else f" for all {name}"
        shown += f" if {text(clause.guard)}" if clause.guard else ""
        is_open = not clause.limits and not clause.guard
    return shown


def chain_text(links: Sequence[Comparison]) -> str:
    return text(links[0].left) + "".join(f" {link.op} {text(link.right)}" for link in links)
