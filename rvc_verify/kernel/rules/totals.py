"""The rules for binders. A sum, a series, an integral and an expectation are all *totals*: each is linear and keeps
order, so one rule serves them all.

A series is the limit of its partial sums. An integral is Lebesgue's, of an integrand that is defined strictly between
the limits. An expectation is defined if its body is, almost surely, and is integrable.
"""

from collections.abc import Sequence
from dataclasses import replace as with_fields

from rvc_verify.kernel.binders import CONDITIONAL_MEAN, FINITE, INTEGRALS, LIMITS, MEANS
from rvc_verify.kernel.context import Context, plus
from rvc_verify.kernel.evaluation import body_at
from rvc_verify.kernel.functions import NONNEGATIVE, NULL, POSITIVE, apply, gap
from rvc_verify.kernel.rules.dependence import conditions_of, require_measurable
from rvc_verify.kernel.rules.scalars import Subproof, along, as_atom
from rvc_verify.kernel.values import ONE, ZERO, Atom, Rejected, Value, variable
from rvc_verify.kernel.vectors import times

Pairs = Sequence[Sequence[Value]]  # each a coefficient and a total


def as_binder(value: Value, *kinds: str) -> Atom:
    atom = as_atom(value)
    if atom.op not in (kinds or LIMITS):
        raise Rejected(f"expected a single {' or '.join(kinds or LIMITS)}")
    return atom


def limits(atom: Atom) -> tuple[Value, ...]:
    return atom.args[: LIMITS[atom.op]]


def rebound(atom: Atom, op: str, *ends: Value) -> Value:
    """The same body over another range."""
    return apply(op, *ends, *atom.args[LIMITS[atom.op] :], detail=atom.detail)


def range_of(atom: Atom) -> tuple[object, ...]:
    return (atom.op, *limits(atom), *conditions_of(atom))


def bounds(atom: Atom, index: Value) -> list[tuple[Value, frozenset[int]]]:
    """The facts that put an index in the range."""
    low, *high = limits(atom)
    signs = POSITIVE if atom.op in INTEGRALS else NONNEGATIVE
    return [(index - low, signs), *((end - index, signs) for end in high)]


def prepare(context: Context, atom: Atom) -> None:
    """Check all that a binder needs in order to be defined, but for its body."""
    if not atom.names <= context.names:
        raise Rejected(f"{min(atom.names - context.names)} is not a variable here")
    if atom not in context.defined:
        context.admit_any(*atom.args)
        context.demand(atom.op, limits(atom), None)
    if atom.op == "Integral":  # `reverse` turns the others round
        context.require(atom.args[1] - atom.args[0], NONNEGATIVE)


def learn_body(context: Context, atom: Atom, index: Value) -> tuple[Context, Value]:
    """Unchecked: the body of a defined binder is defined throughout its range."""
    return context.learn_terms(lambda demand: body_at(atom, index, demand))


def inside(context: Context, atom: Atom, name: str, known: Sequence[Atom] = ()) -> tuple[Context, Value]:
    """An arbitrary place in a binder's range: a new index, or another outcome. `known` may have the same range."""
    index = ZERO
    if atom.op in MEANS:
        inner = context.at_another_outcome()
    else:
        inner, index = context.with_name(name, atom.op not in INTEGRALS), variable(name)
        for fact in bounds(atom, index):
            inner = inner.learn(*fact)
    for other in known:
        if other in context.defined:
            inner = learn_body(inner, other, index)[0]
    return inner, index


def body_within(context: Context, inner: Context, atom: Atom, index: Value) -> Value:
    """The body at an arbitrary place, checked to be defined there unless the binder is known to be."""
    return body_at(atom, index) if atom in context.defined else body_at(atom, index, inner.demand)


def admit_coefficients(context: Context, inner: Context, coefficients: Sequence[Value], atom: Atom) -> None:
    """They may be taken out of the total. For an expectation, that needs them to be functions of what is given."""
    context.admit_any(*coefficients)
    if atom.op in MEANS:
        require_measurable(coefficients, conditions_of(atom))
        inner.admit_any(*coefficients)


def termwise(context: Context, name: str, products: Pairs, proof: Subproof) -> Context:
    """For pairs (c, total) over one range: Σ c·total has a sign that Σ c·body has at an arbitrary place, or is 0 if the
    range may be empty. Among expectations, 1 is the total of 1.

    A binder with finitely many terms, or an expectation that is taken to be finite, is defined once its body is. Any
    other must be known to be defined. Of a Prod or Max, nothing else is learnt.
    """
    atoms = [as_binder(total) for _, total in products if total != ONE]
    if len(set(map(range_of, atoms))) != 1 or (len(atoms) < len(products) and atoms[0].op not in MEANS):
        raise Rejected("the totals must have the same limits")
    first, coefficients = atoms[0], [c for c, _ in products]
    for atom in atoms:
        prepare(context, atom)
        if atom.op not in FINITE and atom not in context.finite:
            context.admit_any(atom.value)
    inner, index = inside(context, first, name, atoms)
    inner = proof(inner)
    admit_coefficients(context, inner, coefficients, first)
    bodies = {atom.value: body_within(context, inner, atom, index) for atom in atoms} | {ONE: ONE}
    context = with_fields(context, defined=context.defined | set(atoms))
    if first.op in ("Prod", "Max"):
        return context
    terms = sum((times(c, bodies[total]) for c, total in products), ZERO)
    total = sum((times(c, total) for c, total in products), ZERO)
    if terms.vector or total.vector:  # all that can be said of a vector is whether it is 0
        terms, total = gap(terms, ZERO), gap(total, ZERO)
        if not inner.holds(terms, NULL):
            return context
    if first.op == CONDITIONAL_MEAN:
        context.require_fixed(frozenset().union(*(value.names for pair in products for value in pair)))
    signs = plus(inner.sign(terms), inner.sign(terms))
    is_inhabited = LIMITS[first.op] < 2 or context.holds(*bounds(first, first.args[1])[0])
    return context.learn_defined(total).learn(total, signs if is_inhabited else signs | NULL)


def term(context: Context, value: Value, index: Value) -> Context:
    """The body of a defined binder is defined at any place in its range, and a Max is at least that term."""
    context.admit_any(value)
    atom = as_binder(value)
    if atom.op in MEANS:
        context.require_fixed(atom.names)
        return learn_body(context, atom, ZERO)[0]
    context.admit(index)
    for condition in [*bounds(atom, index), *[(index, None)] * (atom.op not in INTEGRALS)]:
        context.require(*condition)
    context, body = learn_body(context, atom, index)
    return context.learn(value - body, NONNEGATIVE) if atom.op == "Max" else context


def attain(context: Context, name: str, value: Value) -> Context:
    """A Max equals one of its terms. The new name is the index of that term."""
    context.admit(value)
    atom = as_binder(value, "Max")
    context, index = inside(context, atom, name)
    context, body = learn_body(context, atom, index)
    return context.learn(value - body, NULL)


def split_sum(context: Context, value: Value, middle: Value) -> Context:
    """A total is that up to `middle` plus that after it, and a Prod likewise. It is defined if and only if both parts
    are, and an integrand is at the middle."""
    atom = as_binder(value, "Sum", "Prod", "Sum to oo", *INTEGRALS)
    prepare(context, atom)
    context.admit(middle)
    (low, *high), stride = limits(atom), int(atom.op not in INTEGRALS)
    if stride:
        context.require(middle, None)
    for difference in (middle - low + stride, *(end - middle for end in high)):
        context.require(difference, NONNEGATIVE)
    head, rest = (
        rebound(atom, atom.op.removesuffix(" to oo"), low, middle),
        rebound(atom, atom.op, middle + stride, *high),
    )
    if atom not in context.defined:
        for part, ends in ((head, (low, middle)), (rest, (middle + stride, *high))):
            admit_part(context, atom, part, ends)
        if not stride:
            body_at(atom, middle, context.demand)
    whole = head * rest if atom.op == "Prod" else head + rest
    return context.learn_defined(value).learn_defined(head).learn_defined(rest).learn(gap(value, whole), NULL)


def admit_part(context: Context, atom: Atom, part: Value, ends: tuple[Value, ...]) -> None:
    """A part that the normal form has written out no longer shows whether its terms are defined, so they are read."""
    context.admit_any(part)
    count = atom.detail.count(*ends) if ends[1:] and atom.op not in INTEGRALS else None
    for k in range(count or 0):
        body_at(atom, ends[0] + k, context.demand)


def reverse(context: Context, value: Value) -> Context:
    """By definition, exchanging the limits of a defined integral gives its negative."""
    context.admit(value)
    atom = as_binder(value, "Integral")
    other = rebound(atom, "Integral", atom.args[1], atom.args[0])
    return context.learn_defined(other).learn(value + other, NULL)


def substitution(
    context: Context, name: str, value: Value, new: Value, scale: Value, offset: Value, proof: Subproof
) -> Context:
    """Putting scale*index + offset for the index of a defined binder gives a new one, which is defined and equal.

    For a whole index the scale is 1, or -1 with the limits exchanged, so the terms are the same. An integrand is
    multiplied by the scale, which is positive; or a finite range is reflected likewise. With the scale 1 and no
    offset, this says that equal bodies give equal binders.
    """
    context.admit_any(value)
    context.admit(scale, offset)
    old = as_binder(value, *FINITE, "Sum to oo", *INTEGRALS)
    atom = as_binder(new, old.op)
    prepare(context, atom)
    is_reflection = scale == -ONE and LIMITS[old.op] == 2
    is_stretched = old.op in INTEGRALS and not is_reflection
    if is_stretched:
        context.require(scale, POSITIVE)
    elif scale != ONE and not is_reflection:
        raise Rejected("a whole index can only be shifted, or in a finite range reflected")
    ends = [scale * end + offset for end in limits(atom)]
    for end, limit in zip(ends[::-1] if scale == -ONE else ends, limits(old), strict=True):
        context.require(end - limit, NULL)  # so the offset of a whole index is whole
    inner, index = inside(context, atom, name, [atom])
    inner, body = learn_body(inner, old, scale * index + offset)
    inner = proof(inner)
    inner.require(gap(body_within(context, inner, atom, index), body * (scale if is_stretched else ONE)), NULL)
    return context.learn_defined(new).learn(gap(value, new), NULL)


def swap(context: Context, names: Sequence[str], value: Value, new: Value, proof: Subproof) -> Context:
    """A defined finite Sum of totals is the total of the Sums, which is defined: linearity, once for each term.

    The two names are the indices of the total and of the Sum. The subproof shows the new total's body defined.
    """
    context.admit_any(value)
    old, atom = as_binder(value, "Sum"), as_binder(new, "Sum", "Sum to oo", *INTEGRALS, *MEANS)
    prepare(context, atom)
    if atom.op in MEANS and any(limit.random for limit in limits(old)):
        raise Rejected("a Sum with a random limit cannot be swapped with an expectation")
    if atom.op == CONDITIONAL_MEAN:
        context.require_fixed(value.names | new.names)
    inner, place = inside(context, atom, names[0], [atom])
    index = inside(inner, old, names[1])[1]
    inner_total, inner_sum = as_binder(body_at(old, index), atom.op), as_binder(body_at(atom, place), "Sum")
    if range_of(inner_total) != range_of(atom) or range_of(inner_sum) != range_of(old):
        raise Rejected("the limits must be the same on both sides, and free of the indices")
    if body_at(inner_total, place) != body_at(inner_sum, index):
        raise Rejected("the bodies must be the same on both sides")
    body_within(context, proof(inner), atom, place)
    return context.learn_defined(new).learn(gap(value, new), NULL)


def magnitude(value: Value) -> Value:
    return apply("norm" if value.vector else "abs", value)


def excess(atom: Atom, index: Value, near: Pairs, within: Pairs) -> tuple[Value, Value]:
    """What `converges` compares: the body less the combination that it is near, and the bound on that."""

    def body(total: Value) -> Value:
        return ONE if total == ONE else body_at(as_atom(total), index)

    # A series may converge although that of the magnitudes does not.
    size = (lambda value: value) if atom.op == "Sum to oo" else magnitude
    rest = body_at(atom, index) - sum((times(c, body(total)) for c, total in near), ZERO)
    return rest, sum((c * size(body(total)) for c, total in within), ZERO)


def converges(context: Context, name: str, value: Value, near: Pairs, within: Pairs, proof: Subproof) -> Context:
    """The comparison test. A total is defined if its body is, and differs from a combination `near` of the bodies of
    defined totals by at most a combination `within` of their magnitudes. 1 is such a total if the range has finite
    measure. Integrability does not depend on what an expectation is given."""
    atom = as_binder(value, "Sum to oo", *INTEGRALS, *MEANS)
    prepare(context, atom)
    context.admit_any(*(part for pair in (*near, *within) for part in pair))
    context.admit(*(c for c, _ in within))
    known = [as_binder(total) for _, total in (*near, *within) if total != ONE]
    if atom.op in MEANS:
        require_measurable([c for c, _ in (*near, *within)], ())
    if any(other.op not in MEANS if atom.op in MEANS else range_of(other) != range_of(atom) for other in known):
        raise Rejected("the totals must have the same limits")
    if LIMITS[atom.op] == 1 and len(known) < len(near) + len(within):
        raise Rejected("a constant has no total over an infinite range")
    inner, index = inside(context, atom, name, known)
    inner = proof(inner)
    body_within(context, inner, atom, index)
    rest, bound = excess(atom, index, near, within)
    for size in [magnitude(rest)] if rest.vector else [rest, -rest]:
        inner.require(bound - size, NONNEGATIVE)
    return context.learn_defined(value)


def partial_total(context: Context, atom: Atom, names: Sequence[str]) -> tuple[Context, Value]:
    """A total up to an arbitrary end, and for an integral also from an arbitrary start, inside the range."""
    inner, end = inside(context, atom, names[1])
    if atom.op not in INTEGRALS:
        return inner, rebound(atom, "Sum", atom.args[0], end)
    inner, start = inside(inner, atom, names[0])
    return inner.learn(end - start, POSITIVE), rebound(atom, "Integral", start, end)


def exhaust(
    context: Context, names: Sequence[str], value: Value, bound: Value, terms: Subproof, parts: Subproof
) -> Context:
    """Monotone convergence. If a body is never negative, and every partial total is at most a bound, then the series
    or integral is defined and at most that bound."""
    atom = as_binder(value, "Sum to oo", *INTEGRALS)
    prepare(context, atom)
    context.admit(bound)
    if atom.op == "Integral":  # else there would be no partial total to show that the bound is not negative
        context.require(atom.args[1] - atom.args[0], POSITIVE)
    inner, index = inside(context, atom, names[1], [atom])
    inner = terms(inner)
    inner.require(body_within(context, inner, atom, index), NONNEGATIVE)
    inner, partial = partial_total(context, atom, names)
    inner = parts(inner)
    inner.admit(partial)
    inner.require(bound - partial, NONNEGATIVE)
    return context.learn_defined(value).learn(bound - value, NONNEGATIVE)


def antiderivative(
    context: Context, name: str, value: Value, primitive: Value, closed: Subproof, interior: Subproof
) -> Context:
    """The fundamental theorem of calculus, for a primitive F of the new name that is made of exp, log and sqrt.

    Such an F is monotone on each of finitely many pieces (Wilkie's theorem), so F' is integrable even if unbounded.
    """
    atom = as_binder(value, "Integral")
    prepare(context, atom)
    low, high = limits(atom)  # if they are equal, the integral and the rise of F are both 0
    inner, slope, rise = along(context, name, primitive, low, high, closed, interior)
    inner.require(body_within(context, inner, atom, variable(name)) - slope, NULL)
    return context.learn_defined(value).learn_defined(rise).learn(value - rise, NULL)


def continuous(context: Context, name: str, value: Value, proof: Subproof) -> Context:
    """An integrand that is continuous on the closed range is integrable.

    Quotients, exp, log, sqrt and abs are continuous wherever they are defined, and so is a power whose exponent is
    fixed or whose base is positive. The subproof knows only that the new name lies in the closed range.
    """
    atom = as_binder(value, "Integral")
    prepare(context, atom)
    (low, high), point = limits(atom), variable(name)
    inner = proof(context.with_name(name, False).learn(point - low, NONNEGATIVE).learn(high - point, NONNEGATIVE))
    for part in body_at(atom, point, inner.demand).all_atoms():
        if name not in part.names or part.op in ("var", "exp", "log|", "sqrt", "abs"):
            continue
        if part.op != "**":
            raise Rejected(f"{part.op} is not known to be continuous")
        if name in part.args[1].names:
            inner.require(part.args[0], POSITIVE)
    return context.learn_defined(value)
