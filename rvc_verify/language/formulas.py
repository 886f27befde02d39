"""What can be assumed: a comparison, or a general hypothesis, which holds for a range of values or is independence."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from rvc_verify.language.operators import AND, EXPECTATION, EXPECTATIONS, RELATIONS, VARIANCE
from rvc_verify.language.terms import (
    OO,
    App,
    Binder,
    Substitution,
    Term,
    Var,
    children,
    free_variables,
    is_infinite,
    number,
    rebinding,
    substitute,
)


@dataclass(frozen=True)
class Comparison:
    left: Term
    op: str  # one of RELATIONS; or of UP_TO_CONSTANT, until a Statement names the constant
    right: Term

    def substitute(self, values: Substitution) -> "Comparison":
        return Comparison(substitute(self.left, values), self.op, substitute(self.right, values))


@dataclass(frozen=True)
class Clause:
    """`for t in low..high if guard`, or without limits `for all t if guard`. Only the guard is in the scope of t."""

    variable: Var
    limits: tuple[Term, ...] = ()
    guard: Term | None = None
    whole: bool = False  # always so, if there are limits
    punctured: bool = field(default=False, compare=False)  # 0 is left out, though the text does not show it

    @property
    def conditions(self) -> tuple[Comparison, ...]:
        return conjuncts(self.guard) if self.guard else ()

    def bounds(self, at: Term) -> tuple[Comparison, ...]:
        """That a term lies between the limits."""
        ends = zip(self.limits, (">=", "<="), strict=False)
        return tuple(Comparison(at, op, limit) for limit, op in ends if not is_infinite(limit))


@dataclass(frozen=True)
class Independent:
    """The members are mutually independent. With a clause, the one member stands for a family."""

    members: tuple[Term, ...]
    clause: Clause | None = None

    def substitute(self, values: Substitution) -> "Independent":
        clause, inner = substitute_clause(self.clause, self.members, values) if self.clause else (None, values)
        return Independent(tuple(substitute(member, inner) for member in self.members), clause)


@dataclass(frozen=True)
class General:
    """A chain, or independence, for all values that the clauses allow. A clause may mention those before it."""

    body: tuple[Comparison, ...] | Independent
    clauses: tuple[Clause, ...] = ()

    def substitute(self, values: Substitution) -> "General":
        clauses = []
        for i, clause in enumerate(self.clauses):
            clause, values = substitute_clause(clause, terms_of(General(self.body, self.clauses[i + 1 :])), values)
            clauses.append(clause)
        if isinstance(self.body, Independent):
            return General(self.body.substitute(values), tuple(clauses))
        return General(tuple(link.substitute(values) for link in self.body), tuple(clauses))


Formula = Comparison | General


def substitute_clause(clause: Clause, scope: Sequence[Term], values: Substitution) -> tuple[Clause, Substitution]:
    variable, inner = rebinding(clause.variable, [*scope, *filter(None, [clause.guard])], values)
    limits = tuple(substitute(limit, values) for limit in clause.limits)
    return Clause(variable, limits, clause.guard and substitute(clause.guard, inner), clause.whole), inner


def conjuncts(event: Term) -> tuple[Comparison, ...]:
    """Comparisons that together say that an event happens."""
    match event:
        case App(op, (left, right)) if op == AND:
            return conjuncts(left) + conjuncts(right)
        case App(op, (left, right)) if op in RELATIONS:
            return (Comparison(left, op, right),)
    return (Comparison(App("indicator", (event,)), "==", number(1)),)


def clauses_of(formula: Formula) -> tuple[Clause, ...]:
    """With the clause of a family of independent members last."""
    if isinstance(formula, Comparison):
        return ()
    inner = formula.body.clause if isinstance(formula.body, Independent) else None
    return (*formula.clauses, inner) if inner else formula.clauses


def scoped_terms(formula: Formula) -> Iterator[tuple[Term, tuple[Clause, ...]]]:
    """Each term of a formula, with the clauses in whose scope it stands."""
    clauses = clauses_of(formula)
    body = (formula,) if isinstance(formula, Comparison) else formula.body
    terms = body.members if isinstance(body, Independent) else [side for c in body for side in (c.left, c.right)]
    yield from ((term, clauses) for term in terms)
    for i, clause in enumerate(clauses):
        yield from ((limit, clauses[:i]) for limit in clause.limits)
        if clause.guard:
            yield clause.guard, (*clauses[:i], replace(clause, guard=None))


def terms_of(*formulas: Formula) -> tuple[Term, ...]:
    return tuple(term for formula in formulas for term, _ in scoped_terms(formula))


def variables_of(*formulas: Formula) -> dict[str, Var]:
    """The free variables, in order of appearance."""
    found: dict[str, Var] = {}
    for formula in formulas:
        for term, clauses in scoped_terms(formula):
            bound = {clause.variable.name for clause in clauses}
            found |= {name: variable for name, variable in free_variables(term).items() if name not in bound}
    return found


def map_terms(formula: Formula, change: Callable[[Term], Term]) -> Formula:
    """For changes that need not know which variables are bound."""

    def link(old: Comparison) -> Comparison:
        return Comparison(change(old.left), old.op, change(old.right))

    def clause(old: Clause) -> Clause:
        return replace(old, limits=tuple(map(change, old.limits)), guard=old.guard and change(old.guard))

    if isinstance(formula, Comparison):
        return link(formula)
    clauses, body = tuple(map(clause, formula.clauses)), formula.body
    if isinstance(body, Independent):
        return General(Independent(tuple(map(change, body.members)), body.clause and clause(body.clause)), clauses)
    return General(tuple(map(link, body)), clauses)


def range_of(binder: Binder) -> Clause:
    """The clause that runs over the same values as a binder's index."""
    index, low, high = Var(binder.index), binder.low, binder.high
    if binder.op != "Integral":
        return Clause(index, (low, high), whole=True)
    if is_infinite(low) and is_infinite(high):
        return Clause(index, punctured=True)  # the integral is that of the two half-lines
    inside = [App("<", ends) for ends in ((low, index), (index, high)) if not any(map(is_infinite, ends))]
    return Clause(index, guard=App(AND, tuple(inside)) if inside[1:] else inside[0])


def written_expectations(*formulas: Formula) -> tuple[General, ...]:
    """Each expectation that is written, as `E[X[i]] == E[X[i]] for i in 1..n`: the statement takes these as finite."""

    def walk(term: Term, clauses: tuple[Clause, ...]) -> Iterator[General]:
        if isinstance(term, Binder):
            yield from walk(term.low, clauses)
            yield from walk(term.high, clauses)
            if term.op == "Integral" and term.index in free_variables(term.low, term.high):
                return  # the guard of its clause could not mention the limit
            if term.low != OO:
                yield from walk(term.body, (*clauses, range_of(term)))
            return
        for part in children(term):
            yield from walk(part, clauses)
        if isinstance(term, App) and term.op in EXPECTATIONS:
            implied = [App(EXPECTATION, term.args)] if term.op == VARIANCE else []
            yield from (General((Comparison(mean, "==", mean),), clauses) for mean in (*implied, term))

    comparisons = [f for f in formulas if isinstance(f, Comparison) or not isinstance(f.body, Independent)]
    found = (general for formula in comparisons for place in scoped_terms(formula) for general in walk(*place))
    return tuple(dict.fromkeys(found))
