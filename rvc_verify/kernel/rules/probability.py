"""The rules for independence and for conditioning. Linearity and order are in `totals`."""

from collections.abc import Sequence
from itertools import combinations, product

from rvc_verify.kernel.binders import CONDITIONAL_MEAN, MEAN, MEANS
from rvc_verify.kernel.context import Context
from rvc_verify.kernel.evaluation import body_at
from rvc_verify.kernel.functions import NONNEGATIVE, NONZERO, NULL, POSITIVE, gap
from rvc_verify.kernel.rules.dependence import Block, Members, conditions_of, members_of, require_measurable, support
from rvc_verify.kernel.rules.scalars import Subproof
from rvc_verify.kernel.rules.totals import as_binder, body_within, inside, prepare, range_of
from rvc_verify.kernel.values import ZERO, Rejected, Value
from rvc_verify.kernel.vectors import times
from rvc_verify.language import Binder, Statement, is_random, operations, subterms, terms_of
from rvc_verify.language.formulas import General, variables_of
from rvc_verify.language.operators import CONDITIONAL, EXPECTATION, VARIANCE
from rvc_verify.language.terms import children


def ways_apart(one: Block, other: Block) -> list[tuple[Value, frozenset[int]]]:
    """Facts, any of which shows that two blocks share no member."""
    if one.kind != other.kind:  # a coin is never a draw, so there is nothing to show
        return [(ZERO, NULL)]
    ways = [(other.low - one.high, POSITIVE), (one.low - other.high, POSITIVE)]
    return ways + [(one.low - other.low, NONZERO)] * (one.low == one.high and other.low == other.high)


def require_separate(context: Context, values: Sequence[Value], members: Members) -> None:
    supports = [list(support(value, members)) for value in values]
    for block in (block for blocks in supports for block in blocks):
        context.admit(*block.ends)
        for condition in [*((end, None) for end in block.ends), *((x, NONNEGATIVE) for x in members.margins(block))]:
            context.require(*condition)
    for first, second in combinations(supports, 2):
        for one, other in product(first, second):
            if not any(context.holds(*fact) for fact in ways_apart(one, other)):
                raise Rejected("two terms may depend on the same member of the independent family")


def require_independent(context: Context, values: Sequence[Value], names: frozenset[str]) -> None:
    """Functions of disjoint blocks of one independent family, which may mention `names`, are mutually independent."""
    error = Rejected("no family is known to be independent")
    for family, point in context.independent:
        mentioned = set(variables_of(General(family))) - set(point)
        if not mentioned.union(*(value.names for value in point.values())) <= names:
            continue
        try:
            return require_separate(context, values, members_of(family, point))
        except Rejected as rejected:
            error = rejected
    if not context.absurd and sum(value.random for value in values) > 1:  # a constant is independent of anything
        raise error


def require_plain_means(statement: Statement) -> None:
    """A statement takes the means in Sum(E[X[i]], (i, 1, K)) to be finite wherever any outcome puts K. Reading its
    conclusion at one outcome would not show that."""
    for part in (part for side in terms_of(*statement.show) for part in subterms(side)):
        is_averaging = isinstance(part, Binder) and operations(part.body) & {EXPECTATION, CONDITIONAL, VARIANCE}
        if is_averaging and any(map(is_random, children(part)[1:])):
            raise Rejected("a conclusion about an outcome cannot have expectations over a random range")


def product_rule(context: Context, value: Value, left: Value, right: Value, proof: Subproof) -> Context:
    """If U and V are independent and integrable, so is their product integrable, and E[U·V] = E[U]·E[V].

    The subproof shows that the body of `value` is defined and is that product.
    """
    context.admit_any(left, right)
    atom, *factors = (as_binder(mean, MEAN) for mean in (value, left, right))
    prepare(context, atom)
    bodies = [body_at(factor, ZERO) for factor in factors]
    require_independent(context, bodies, context.names)
    inner = proof(inside(context, atom, "", [atom, *factors])[0])
    inner.require(gap(body_within(context, inner, atom, ZERO), times(*bodies)), NULL)
    return context.learn_defined(value).learn(gap(value, times(left, right)), NULL)


def tower(context: Context, value: Value, plain: Value, proof: Subproof) -> Context:
    """E[E[U | Y] | Z] is defined and equals `plain` = E[U | Z], if Z is a function of Y. There may be no Z.

    The subproof shows that the body of `value` is defined.
    """
    context.admit_any(plain)
    atom, other = as_binder(value, *MEANS), as_binder(plain, *MEANS)
    prepare(context, atom)
    nested = as_binder(body_at(atom, ZERO), CONDITIONAL_MEAN)
    if range_of(atom) != range_of(other) or body_at(nested, ZERO) != body_at(other, ZERO):
        raise Rejected("expected E[E[U | Y] | Z] and E[U | Z]")
    require_measurable(conditions_of(atom), conditions_of(nested))
    if atom.op == CONDITIONAL_MEAN:
        context.require_fixed(value.names | plain.names)
    body_within(context, proof(inside(context, atom, "", [atom, other])[0]), atom, ZERO)
    return context.learn_defined(value).learn(gap(value, plain), NULL)
