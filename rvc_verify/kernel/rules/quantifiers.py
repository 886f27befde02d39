"""The rules for formulas with `for`: taking one at some values, and proving one at arbitrary values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rvc_verify.kernel.binders import FINITE, LIMITS, is_mean
from rvc_verify.kernel.context import Context
from rvc_verify.kernel.evaluation import Body, evaluate
from rvc_verify.kernel.functions import NONZERO, POSITIVE
from rvc_verify.kernel.rules.dependence import COINS, has_compound_members
from rvc_verify.kernel.rules.probability import require_independent
from rvc_verify.kernel.rules.scalars import Subproof, as_atom
from rvc_verify.kernel.rules.totals import termwise
from rvc_verify.kernel.values import ONE, ZERO, Atom, Rejected, Value, variable
from rvc_verify.language import (
    App,
    Clause,
    Comparison,
    Formula,
    General,
    Independent,
    Sort,
    Statement,
    Symbol,
    Term,
    Var,
    is_random,
    number,
    subterms,
    terms_of,
)
from rvc_verify.language.formulas import clauses_of, variables_of, written_expectations
from rvc_verify.language.terms import is_infinite

Point = Mapping[str, Value]


@dataclass(frozen=True)
class Generalisation:
    """The proof of a formula at arbitrary values: a new variable for each clause, and the steps. An independent
    family takes two more variables, for any two of its members."""

    names: Sequence[Value] = ()
    proof: Subproof = lambda context: context


def depends_on_outcome(formula: Formula) -> bool:
    """So that it holds almost surely. Independence is a matter of the distribution only."""
    is_independence = isinstance(formula, General) and isinstance(formula.body, Independent)
    return not is_independence and any(map(is_random, terms_of(formula)))


def opening(statement: Statement, symbols: Mapping[str, Symbol]) -> Context:
    """What is known at the start of a proof. Constants that still have no value are any positive numbers."""
    names = frozenset(statement.names)
    context = Context(names, statement.integers & names, symbols, fixed=names, general=(*statement.general, COINS))
    sure = tuple(filter(depends_on_outcome, statement.assume))
    context = replace(context, sure=sure, written=written_expectations(*statement.formulas))
    for name in sorted(statement.constants):
        context = context.learn(variable(name), POSITIVE)
    for link in statement.assume:
        context = context.learn_link(link, {})
    return context


def require_link(context: Context, link: Comparison, point: Point) -> Context:
    context, value, signs = context.read(link, point)
    context.require(value, signs)
    return context


def require_sort(context: Context, name: Var, value: Value, whole: bool) -> None:
    context.admit_any(value)
    if value.vector != name.sort.vector and value != ZERO:
        raise Rejected(f"{name.name} needs a {'vector' if name.sort.vector else 'number'}")
    if whole:
        context.require(value, None)


def placed(context: Context, formula: General, values: Sequence[Value]) -> Point:
    """Check that values meet the clauses of a formula."""
    if len(values) != len(formula.clauses):
        raise Rejected(f"{len(formula.clauses)} values are needed, one for each clause")
    point: dict[str, Value] = {}
    for clause, value in zip(formula.clauses, values, strict=True):
        require_sort(context, clause.variable, value, clause.whole)
        for link in clause.bounds(Var("?")):
            require_link(context, link, point | {"?": value})
        point[clause.variable.name] = value
        for link in clause.conditions:
            require_link(context, link, point)
    # Any two numbers are independent, which says nothing of two random terms.
    if isinstance(formula.body, Independent) or any(map(is_random, terms_of(formula))):
        reals = [value for clause, value in zip(formula.clauses, values, strict=True) if not clause.whole]
        if any(value.random for value in (values if isinstance(formula.body, Independent) else reals)):
            raise Rejected("a formula about random variables cannot be taken at a random term")
        if depends_on_outcome(formula):
            context.require_fixed(frozenset(variables_of(formula)).union(*(value.names for value in reals)))
    return point


def instance(context: Context, formula: General, values: Sequence[Value]) -> Context:
    """A general hypothesis holds at any values that meet its clauses, and its terms are defined there."""
    if formula not in context.general:
        raise Rejected("that is not a hypothesis")
    point = placed(context, formula, values)
    if isinstance(formula.body, Independent):
        require_plain_range(formula)
        return replace(context, independent=(*context.independent, (formula.body, point)))
    for link in formula.body:
        context = context.learn_link(link, point)
    return context


def require_plain_range(formula: General) -> None:
    assert isinstance(formula.body, Independent)
    clauses = (*formula.clauses, *filter(None, [formula.body.clause]))
    if any(is_random(term) for clause in clauses for term in (*clause.limits, *filter(None, [clause.guard]))):
        raise Rejected("the range of an independent family cannot be random")


def written(context: Context, formula: General, values: Sequence[Value]) -> Context:
    """An expectation that the statement writes is finite, by the statement's meaning, wherever its body is defined."""
    if formula not in context.written:
        raise Rejected("the statement does not write that expectation")
    assert not isinstance(formula.body, Independent)
    asked: list[Atom] = []

    def demand(op: str, args: tuple[Value, ...], detail: Any, guarded: bool) -> None:
        if guarded or not isinstance(detail, Body) or LIMITS[op]:
            context.demand(op, args, detail)
        else:  # the expectation itself: all within it that is evaluated is a hole, and so is guarded
            asked.append(Atom(op, args, detail))

    evaluate(formula.body[0].left, placed(context, formula, values), demand)
    for clause, value in zip(context.written[context.written.index(formula)].clauses, values, strict=True):
        if clause.punctured:
            context.require(value, NONZERO)
    return replace(context, finite=context.finite | set(asked))


def arbitrary(context: Context, clause: Clause, name: Value, point: Point) -> tuple[Context, Point]:
    """Bring in a new variable, of which nothing is known but what the clause asks."""
    atom = as_atom(name, "var")
    if atom.sort != Sort(vector=clause.variable.sort.vector):
        raise Rejected(f"{atom.detail} does not have the sort of {clause.variable.name}")
    context = context.with_name(atom.detail, clause.whole)
    return context, {**point, clause.variable.name: name}


def entered(
    context: Context, formula: Formula, names: Sequence[Value], point: Point, anywhere: bool
) -> tuple[Context, list[Point]]:
    """The context of arbitrary values that meet a formula's clauses, at another outcome if `anywhere`; and the point,
    or for an independent family the points of two of its members, the first before the second."""
    clauses = list(formula.clauses) if isinstance(formula, General) else []
    family = formula.body.clause if isinstance(formula, General) and isinstance(formula.body, Independent) else None
    if len(names) != len(clauses) + 2 * bool(family):
        raise Rejected("a new variable is needed for each clause")
    scopes = []  # each clause with its variable, and the points without and with that
    for clause, name in zip(clauses, names, strict=False):
        context, inner = arbitrary(context, clause, name, point)
        scopes.append((clause, name, point, inner))
        point = inner
    points = [point]
    if family:
        points = []
        for name in names[-2:]:
            context, inner = arbitrary(context, family, name, point)
            scopes.append((family, name, point, inner))
            points.append(inner)
        context = context.learn(names[-1] - names[-2], POSITIVE)
    if anywhere:
        context = context.at_another_outcome()
    for clause, name, outer, inner in scopes:
        # Each is read before it is supposed: a term that is put for a function may be undefined where the function,
        # which is defined everywhere, meets the clause.
        for link in clause.bounds(Var("?")):
            context = supposing(context, link, {**outer, "?": name})
        if clause.guard and any(map(is_mean, subterms(clause.guard))):
            context.value_of(clause.guard, inner)  # a lemma takes these means as finite even where the guard fails
        for link in clause.conditions:
            context = supposing(with_plain_sums(context, (link.left, link.right), inner), link, inner)
    return context, points


def with_plain_sums(context: Context, terms: Sequence[Term], point: Point) -> Context:
    """No step can come before a guard is read. So `termwise` is applied to its sums here, with no steps."""

    def demand(op: str, args: tuple[Value, ...], detail: Any, guarded: bool) -> None:
        nonlocal context
        if op in FINITE and isinstance(detail, Body) and (atom := Atom(op, args, detail)) not in context.defined:
            context = termwise(context, "@guard", [(ONE, atom.value)], lambda inner: inner)

    for term in terms:
        evaluate(term, point, demand)
    return context


def supposing(context: Context, link: Comparison, point: Point) -> Context:
    context, value, signs = context.read(link, point)
    return context.learn(value, signs)


def members(family: Independent, points: Sequence[Point]) -> list[Value]:
    return [evaluate(member, point) for point in points for member in family.members]


def require_formula(context: Context, formula: Formula, point: Point, shown: Generalisation, anywhere: bool) -> None:
    """What holds at arbitrary values holds at all."""
    inner, points = entered(context, formula, shown.names, point, anywhere)
    finish(inner, formula, points, shown)


def finish(start: Context, formula: Formula, points: Sequence[Point], shown: Generalisation) -> None:
    body = (formula,) if isinstance(formula, Comparison) else formula.body
    context = shown.proof(start)
    if isinstance(formula, General) and isinstance(body, Independent):
        require_plain_range(formula)
    if context.absurd:
        return
    if isinstance(body, Independent):
        # Blocks that are disjoint in pairs are all disjoint, provided that one family serves for every pair.
        pair = frozenset().union(*(name.names for name in shown.names[-2:] if body.clause))
        return require_independent(context, members(body, points), start.names - pair)
    for link in body:
        context = require_link(context, link, points[0])


def earlier(formula: General, name: Value) -> General:
    """The induction hypothesis: the formula for the values of its first clause that are below the named one."""
    first = formula.clauses[0] if formula.clauses else Clause(Var(""))
    if not first.limits or is_infinite(first.limits[0]) or any(map(is_random, first.limits)):
        raise Rejected("induction needs a first clause with a range that starts somewhere, and is not random")
    before = App("-", (Var(as_atom(name, "var").detail), number(1)))
    return General(formula.body, (replace(first, limits=(first.limits[0], before)), *formula.clauses[1:]))


def general(context: Context, formula: General, shown: Generalisation, induction: bool) -> Context:
    """A formula that is proved at arbitrary values becomes a hypothesis; by strong induction, if that is asked."""
    if not variables_of(formula).keys() <= context.names:
        raise Rejected("the formula mentions an unknown variable")
    inner, points = entered(context, formula, shown.names, {}, depends_on_outcome(formula))
    if induction:
        inner = replace(inner, general=(*inner.general, earlier(formula, shown.names[0] if shown.names else ZERO)))
    finish(inner, formula, points, shown)
    if has_compound_members(formula):
        require_members_defined(context, formula, {})
    return replace(context, general=(*context.general, formula))


def require_members_defined(context: Context, formula: Formula, point: Point) -> None:
    """A member's value at arbitrary names says nothing of the places where it is undefined.

    With 1/c for f(c), the member (1 - c*f(c))*X has the value 0. Yet at c = 0 it is X, whatever f(0) is.
    """
    assert isinstance(formula, General) and isinstance(formula.body, Independent)
    clauses = clauses_of(formula)
    names = [variable(f"@clause{k}", Sort(clause.variable.sort.vector)) for k, clause in enumerate(clauses)]
    inner, (at,) = entered(context, General((), clauses), names, point, anywhere=True)
    for member in formula.body.members:
        with_plain_sums(inner, [member], at).value_of(member, at)
