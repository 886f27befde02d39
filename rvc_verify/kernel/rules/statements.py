"""The rule that uses an axiom or a lemma, which holds for all values of its variables."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce

from rvc_verify.kernel.binders import is_mean
from rvc_verify.kernel.context import Context
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.rules.dependence import has_compound_members
from rvc_verify.kernel.rules.probability import require_plain_means
from rvc_verify.kernel.rules.quantifiers import (
    Generalisation,
    Point,
    depends_on_outcome,
    require_formula,
    require_link,
    require_members_defined,
    require_sort,
    supposing,
)
from rvc_verify.kernel.values import Rejected, variable
from rvc_verify.language import (
    Comparison,
    Formula,
    Lambda,
    Sort,
    Statement,
    Term,
    Var,
    is_random,
    is_vector,
    number,
    substitute,
    subterms,
)
from rvc_verify.language.sorts import applications
from rvc_verify.language.terms import Substitution, free_variables


@lru_cache(maxsize=2000)
def plain_names(statement: Statement) -> tuple[str, ...]:
    """The variables that get values. The random variables and the families get terms."""
    return tuple(name for name in statement.names if name not in statement.random)


def premises(statement: Statement) -> list[Formula]:
    """The assumptions that need a subproof of their own."""
    return [*filter(depends_on_outcome, statement.assume), *statement.general]


def specialised(formula: Formula, statement: Statement, terms: Substitution) -> Formula:
    """With the terms put in. The other variables are renamed first, as the terms may have variables of their names."""
    if not terms:
        return formula
    renamed = {name: Var(f"?{name}", sort=Sort(name in statement.vectors)) for name in plain_names(statement)}
    return formula.substitute({**renamed, **terms})


def renamed_point(point: Point, terms: Substitution) -> Point:
    return {f"?{name}": value for name, value in point.items()} if terms else point


def is_probabilistic(statement: Statement) -> bool:
    return any(is_random(part) or is_mean(part) for side in statement.sides for part in subterms(side))


def require_arguments(context: Context, statement: Statement, point: Point, terms: Substitution) -> None:
    """Every variable and family of a statement gets something of its sort."""
    wanted = {*statement.families, *statement.random.intersection(statement.names)}
    if set(point) != set(plain_names(statement)) or set(terms) != wanted:
        raise Rejected(
            f"values are needed for exactly {', '.join([*statement.names, *statement.families]) or 'no variable'}"
        )
    if statement.constants:
        raise Rejected("a statement can be used only once its constants have values")
    for name, value in point.items():
        require_sort(context, statement.declarations.variable(name), value, name in statement.integers)
    for key, term in terms.items():
        require_term(context, statement, key, term)
    for call in applications(*statement.sides):
        function = terms[call.op]
        assert isinstance(function, Lambda)
        averaged = free_variables(*filter(is_mean, subterms(function.body)))
        for parameter, argument in zip(function.parameters, call.args, strict=True):
            # Put inside an expectation, a random argument would be averaged over, and no longer be an argument.
            if parameter in averaged and is_random(substitute(argument, terms)):
                raise Rejected("a random term cannot be put for a number inside an expectation")
    if is_probabilistic(statement) and any(value.random for value in point.values()):
        raise Rejected("a statement about random variables cannot be taken at a random term")


def require_term(context: Context, statement: Statement, key: str, term: Term | Lambda) -> None:
    family = statement.families.get(key)
    sort = family.sort if family else Sort(key in statement.vectors, True, key in statement.integers)
    parameters, body = (term.parameters, term.body) if isinstance(term, Lambda) else ((), term)
    takes_vector = family.takes_vector if family else ()
    if (
        isinstance(term, Lambda) != bool(family)
        or len(set(parameters)) != len(takes_vector)
        or len(parameters) != len(takes_vector)
    ):
        raise Rejected(f"{key} takes {len(takes_vector)} argument(s)")
    found = free_variables(body)
    for name, vector in zip(parameters, takes_vector, strict=True):
        if name in found and found[name].sort != Sort(vector):
            raise Rejected(f"the argument {name} of {key} has the wrong sort")
    if not found.keys() - set(parameters) <= context.names:
        raise Rejected(f"the term for {key} mentions an unknown variable")
    if is_vector(body) != sort.vector and body != number(0):
        raise Rejected(f"{key} needs a {'vector' if sort.vector else 'number'}")
    if is_random(body) and not sort.random and is_probabilistic(statement):
        raise Rejected(f"{key} is not random, so it cannot be given a random term")
    if sort.whole:
        unknown = {name: variable(f"@{name}", Sort(v)) for name, v in zip(parameters, takes_vector, strict=True)}
        # 2**K is whole at an outcome with K >= 0, but a random variable must be so at almost every outcome.
        anywhere = context.at_another_outcome() if is_random(body) and is_probabilistic(statement) else context
        anywhere.require(evaluate(body, unknown), None)


def use(
    context: Context,
    statement: Statement,
    point: Point,
    terms: Substitution | None = None,
    shown: Sequence[Generalisation] = (),
) -> Context:
    """An instance of a statement that holds: its variables get values, its families and random variables get terms,
    and its assumptions are facts, or are shown by the subproofs.

    A term need not be defined everywhere: it stands for a function that agrees with it where it is. So each place
    where it is put must be shown defined, and so must each expectation, which the statement takes to be finite.
    """
    terms = terms or {}
    require_arguments(context, statement, point, terms)
    at = renamed_point(point, terms)
    if len(shown) != len(premises(statement)):
        raise Rejected(f"{len(premises(statement))} assumptions need a subproof each")
    for link in statement.assume:
        if not depends_on_outcome(link):
            context = require_link(context, specialised_link(link, statement, terms), at)
    for formula, subproof in zip(premises(statement), shown, strict=True):
        premise = specialised(formula, statement, terms)
        require_formula(context, premise, at, subproof, depends_on_outcome(formula))
        if has_compound_members(formula):
            require_members_defined(context, premise, at)
    if any(map(depends_on_outcome, statement.show)):
        require_plain_means(statement)
        context.require_fixed(frozenset(free_in(terms)).union(*(value.names for value in point.values())))
    if grants_definedness(statement):
        return reduce(lambda known, link: known.learn_link(link, at), statement.show, context)
    links = [specialised_link(link, statement, terms) for link in statement.show]
    if is_probabilistic(statement):  # an early link may hold only because a later one's mean is finite
        for link in links:
            context = context.read(link, at)[0]
    return reduce(lambda known, link: supposing(known, link, at), links, context)


def specialised_link(link: Comparison, statement: Statement, terms: Substitution) -> Comparison:
    found = specialised(link, statement, terms)
    assert isinstance(found, Comparison)
    return found


def free_in(terms: Substitution) -> Iterator[str]:
    for term in terms.values():
        parameters, body = (term.parameters, term.body) if isinstance(term, Lambda) else ((), term)
        yield from free_variables(body).keys() - set(parameters)


@lru_cache(maxsize=2000)
def grants_definedness(statement: Statement) -> bool:
    """A statement says that its terms are defined, which is how a series or an integral is known to converge. The
    terms of a statement about plain numbers are checked all the same, since a citation may be careless."""
    return not (statement.is_scalar or statement.families or is_probabilistic(statement))
