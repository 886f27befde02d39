"""Shows an expectation finite: it is written, or a combination of finite ones, or its monomials are finite.

A monomial is finite if it is bounded, dominated, a product of independent factors, a sum, or a conditioning.
"""

from collections.abc import Iterator
from functools import partial
from itertools import combinations_with_replacement
from math import factorial

from rvc_verify.kernel.binders import LIMITS
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import NONNEGATIVE
from rvc_verify.kernel.rules.dependence import conditions_of
from rvc_verify.kernel.rules.totals import magnitude
from rvc_verify.kernel.substitution import replace
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value
from rvc_verify.kernel.vectors import times
from rvc_verify.language import General, Independent
from rvc_verify.prover.algebra.polynomials import exp
from rvc_verify.prover.richer import lemmas, rules
from rvc_verify.prover.richer.instances import meet_clauses, readily
from rvc_verify.prover.richer.probability import domination
from rvc_verify.prover.richer.probability.binders import by_all_terms, by_first_index, by_induction, by_terms
from rvc_verify.prover.richer.probability.independence import independent_factors
from rvc_verify.prover.richer.probability.indicators import at_most_one
from rvc_verify.prover.richer.probability.moments import (
    Given,
    body,
    factors_of,
    is_coin,
    is_mean,
    linked,
    mean,
    moment,
    normal,
    only,
    parts,
    root_of,
    simplest_first,
    spanned,
    surface,
)
from rvc_verify.prover.richer.probability.places import enter, placings, sign_facts
from rvc_verify.prover.richer.probability.ranges import dominating, range_of
from rvc_verify.prover.richer.state import richer
from rvc_verify.prover.state import Proof, Stuck, Tactic

MAX_MONOMIALS = 24  # of a body whose monomials are shown finite one by one
MAX_ORDER = 4  # the highest moment that is compared with exponentials
MAX_NESTING = 9
Trail = tuple[Value, ...]  # the bodies that wait for this one


def define(proof: Proof, atom: Atom) -> None:
    if not is_mean(atom):
        raise Stuck
    key = ("not finite", atom, proof.hypotheses, proof.context.defined, proof.budget)
    if key in proof.search.goals or not richer(proof).is_new(("defining", atom)):  # or else it waits for itself
        raise Stuck
    if not any(map(proof.attempt, [partial(show_finite, atom=atom, trail=()), partial(by_first_index, atom=atom)])):
        proof.search.goals[key] = True
        raise Stuck
    richer(proof).done -= {(False, ("defining", atom))}


def finite(proof: Proof, value: Value, trail: Trail = (), given: Given = ()) -> Value:
    """The expectation of a value, shown finite."""
    total = mean(value, given)
    if value.random:
        show_finite(proof, only(total), trail)
    else:
        proof.admit(total)
    return total


def show_finite(proof: Proof, atom: Atom, trail: Trail) -> None:
    if atom in proof.context.defined:
        return
    proof.search.tick()
    proof.admit(*atom.args)
    value = body(atom)
    if not value.random:
        return domination.combination(proof, atom, [(value, ONE)])
    recall_written(proof, atom.value, exactly=True)
    if atom in proof.context.defined:
        return
    if conditions_of(atom):
        return domination.combination(proof, atom, [(ONE, finite(proof, value, trail))])
    if value in trail or len(trail) > MAX_NESTING:
        raise Stuck
    trail, is_bounded = (*trail, value), all(part.op == "step" or not part.random for part in value.atoms)
    if not is_bounded:
        recall_written(proof, atom.value)
    if proof.attempt(partial(by_combination, atom=atom)):
        return
    if atom.value == mean(value) and list(normal(value).items()) == [(value, ONE)] and moment(value)[0] == ONE:
        if any(proof.attempt(way) for way in ways(proof, atom, trail)):
            return
    else:
        for monomial in list(normal(value))[:MAX_MONOMIALS]:
            is_respelt = moment(monomial)[1] == value and atom.value != mean(value)
            proof.attempt(partial(finite, value=moment(monomial)[1], trail=trail[:-1] if is_respelt else trail))
        if proof.attempt(partial(by_combination, atom=atom)):
            return
    by_squares(proof, atom, trail)


def take_written(proof: Proof, formula: General, values: list[Value]) -> None:
    assert not isinstance(formula.body, Independent)
    point = {clause.variable.name: value for clause, value in zip(formula.clauses, values, strict=True)}
    proof.admit(*values)
    meet_clauses(proof, formula, values, readily)

    def demand(op: str, args: tuple[Value, ...], detail: object, guarded: bool) -> None:
        if guarded or LIMITS.get(op, 1):
            proof.demand(op, args, detail)

    atom = only(evaluate(formula.body[0].left, point, demand))
    proof.admit(*atom.args)
    rules.written(proof, formula, values)
    rules.termwise(proof, [(ONE, atom.value)], lambda inner, _: enter(inner, atom))


def recall_written(proof: Proof, total: Value, exactly: bool = False) -> None:
    """Show finite the written expectations that are about the same random variables, or `exactly` this one."""
    for formula in proof.context.written:
        assert not isinstance(formula.body, Independent)
        rates = [None] if exactly or all(clause.whole for clause in formula.clauses) else [ONE, -ONE]
        for values in (values for rate in rates for values in placings(formula, [total], rate)):
            point = {clause.variable.name: value for clause, value in zip(formula.clauses, values, strict=True)}
            found = evaluate(formula.body[0].left, point)
            if found.atom not in proof.context.defined and (found == total or not exactly):
                proof.attempt(partial(take_written, formula=formula, values=values))


def known(proof: Proof, value: Value) -> tuple[Atom, ...]:
    """The finite expectations that may bear on a value."""
    return simplest_first(linked(value, [atom for atom in proof.context.defined if is_mean(atom)]))


def by_combination(proof: Proof, atom: Atom) -> None:
    if (near := spanned(body(atom), known(proof, body(atom)))) is None:
        raise Stuck
    domination.combination(proof, atom, near)


def ways(proof: Proof, atom: Atom, trail: Trail) -> Iterator[Tactic]:
    """For the expectation of a monomial."""
    monomial = body(atom)
    match monomial.atom:
        case Atom(op="E|") as inner:
            yield lambda proof: tower(proof, atom, finite(proof, body(inner), trail))
        case Atom(op="abs", args=(u,)):
            yield lambda proof: domination.of_magnitude(proof, atom, finite(proof, u, trail))
        case Atom(op="sqrt", args=(u,)):
            yield lambda proof: domination.dominated(proof, atom, [], [(ONE, ONE), (ONE, finite(proof, u, trail))])
            if u.atom and u.atom.op == "dot" and u.atom.args[0] == u.atom.args[1]:
                vector = u.atom.args[0]
                yield lambda proof: domination.of_magnitude(proof, atom, finite(proof, vector, trail))
    if not any(part.op in ("Sum", "Prod", "Max") for part in surface(monomial) if part.random):
        yield partial(by_bounded_factor, atom=atom, trail=trail, kinds=None)
    else:
        yield partial(by_bounded_factor, atom=atom, trail=trail, kinds=("step",))
    yield partial(by_independence, atom=atom, trail=trail)
    if monomial.vector:
        yield lambda proof: domination.dominated(proof, atom, [], [(ONE, finite(proof, magnitude(monomial), trail))])
    yield partial(by_higher_power, atom=atom, trail=trail)
    yield partial(by_halves, atom=atom, trail=trail)
    for binder in (part for part in surface(monomial) if part.random and part.op in ("Sum", "Prod", "Max")):
        if binder.args[0].random or binder.args[1].random:
            continue
        if binder.op == "Max":
            yield partial(by_all_terms, atom=atom, binder=binder)
        elif binder.op == "Sum" and (binder.value, 1) in factors_of(monomial):
            yield partial(by_terms, atom=atom, binder=binder)
        elif (mark := Atom(binder.op, (ZERO, ZERO, *binder.args[2:]), binder.detail).value) not in trail:
            # The mark stands for the binder over any range, so that the step cannot start another induction.
            yield partial(by_induction, atom=atom, binder=binder, show=partial(finite, trail=(*trail, mark)))
    for part in surface(monomial) if not monomial.vector else ():
        if part.op == "abs" and part.random and part not in monomial.atoms:
            yield partial(by_signs, atom=atom, absolute=part, trail=trail)
    if not monomial.vector:
        yield partial(by_comparison, atom=atom, trail=trail)


def tower(proof: Proof, atom: Atom, plain: Value) -> None:
    """E[E[U | Y] | Z] is `plain`, which is E[U | Z]."""
    proof.admit(body(atom), *atom.args)
    rules.tower(proof, atom, plain, lambda inner: enter(inner, atom))


def by_bounded_factor(proof: Proof, atom: Atom, trail: Trail, kinds: tuple[str, ...] | None) -> None:
    monomial = body(atom)
    for factor, k in sorted(factors_of(monomial), key=lambda pair: not (pair[0].atom and pair[0].atom.op == "step")):
        if factor.vector or (kinds and not (factor.atom and factor.atom.op in kinds)):
            continue
        unit = factor ** (1 if k > 0 else -1)
        if found := confined(proof, unit):
            low, high, prepare = found
            rest = finite(proof, monomial / unit, trail)
            return domination.bounded_multiple(proof, atom, unit, low, high, rest, prepare)
    raise Stuck


def confined(proof: Proof, factor: Value) -> tuple[Value, Value, Tactic] | None:
    """Ends between which a factor stays, and a tactic that helps to show it."""
    kind = factor.atom.op if factor.atom else None
    if kind == "step":
        return ZERO, ONE, partial(at_most_one, value=factor)
    if (
        kind == "exp"
        and len(terms := parts(only(factor).args[0])) == 1
        and "exp-between-ends" in proof.search.statements
    ):
        ((x, s),) = terms.items()
        a, b = range_of(proof, x)
        if a is not None and b is not None:
            given = {"x": x, "s": s, "a": a, "b": b}
            return (
                ZERO,
                exp(s * a) + exp(s * b),
                partial(lemmas.apply, name="exp-between-ends", given=given, quiet=True),
            )
    low, high = range_of(proof, factor)
    low = ZERO if kind == "exp" else low
    if low is None or high is None:
        return None
    is_sign = factor.atom is not None and is_coin(factor.atom)
    return low, high, partial(sign_facts, atom=only(factor)) if is_sign else lambda inner: None


def by_independence(proof: Proof, atom: Atom, trail: Trail) -> Value:
    """Gives the product to which the expectation is then known to be equal."""
    left, right = independent_factors(proof, body(atom))
    factors = finite(proof, left, trail), finite(proof, right, trail)
    rules.product(
        proof, atom, *factors, lambda inner: domination.show_equal(inner, enter(inner, atom), times(left, right))
    )
    return times(*factors)


def by_higher_power(proof: Proof, atom: Atom, trail: Trail) -> None:
    """|u|**k is at most 1 + |u|**m for m > k, and u**4 at most 24·(exp(u) + exp(-u))."""
    match factors_of(body(atom)):
        case [(u, k)] if k > 0 and not u.vector:
            pass
        case _:
            raise Stuck
    base = u.atom.args[0] if u.atom and u.atom.op == "abs" else u
    for other in known(proof, u):
        match factors_of(body(other)):
            case [(v, m)] if m > k and v in (base, magnitude(base)):
                size = other.value if m % 2 == 0 or v != base else of_size(proof, other)
                return domination.dominated(proof, atom, [], [(ONE, ONE), (ONE, size)])
    if k > MAX_ORDER or any(spanned(exp(base * side), known(proof, u)) is None for side in (1, -1)):
        raise Stuck
    highest = only(mean(base**MAX_ORDER))
    proof.admit(*highest.args)
    within = [(ONE * factorial(MAX_ORDER), finite(proof, exp(base * side), trail)) for side in (1, -1)]
    fact = partial(lemmas.apply, name="fourth-power-below-exponentials", given={"x": base}, quiet=True)
    domination.dominated(proof, highest, [], within, fact)
    if atom != highest:
        domination.dominated(proof, atom, [], [(ONE, ONE), (ONE, highest.value)])


def of_size(proof: Proof, atom: Atom) -> Value:
    """The expectation of the magnitude of a body whose own is finite."""
    size = only(mean(magnitude(body(atom))))
    proof.admit(*size.args)
    domination.of_magnitude(proof, size, atom.value)
    return size.value


def square(value: Value) -> Value:
    return times(value, value)


def by_halves(proof: Proof, atom: Atom, trail: Trail) -> None:
    """A product of two factors whose squares are finite."""
    monomial = body(atom)
    if monomial.atom and monomial.atom.op == "dot" and monomial.atom.args[0] != monomial.atom.args[1]:
        halves = monomial.atom.args
    elif len(factors := factors_of(monomial)) > 1 and not monomial.vector:
        first = factors[0][0] ** factors[0][1]
        halves = first, monomial / first
    else:
        raise Stuck
    one, other = ((half, finite(proof, square(half), trail)) for half in halves)
    domination.product_of_roots(proof, atom, one, other)


def by_squares(proof: Proof, atom: Atom, trail: Trail) -> None:
    """If u**2 and v**2 are finite, so are u and u·v. Those that make up the body are shown finite."""
    value = body(atom)
    roots = {root: None for other in known(proof, value) if (root := root_of(other)) and root.random}
    options: dict[Atom, Tactic] = {}

    def product_rule(proof: Proof, target: Atom, u: Value, v: Value) -> None:
        one, other = ((w, finite(proof, square(w), trail)) for w in (u, v))
        proof.admit(*target.args)
        domination.product_of_roots(proof, target, one, other)

    def itself(proof: Proof, target: Atom, u: Value) -> None:
        proof.admit(*target.args)
        domination.dominated(proof, target, [], [(ONE, ONE), (ONE, finite(proof, square(u), trail))])

    for u in roots:
        options[only(mean(u))] = partial(itself, target=only(mean(u)), u=u)
    for u, v in combinations_with_replacement(roots, 2):
        if u != v and u.vector == v.vector and (target := mean(times(u, v)).atom):
            options[target] = partial(product_rule, target=target, u=u, v=v)
    near = spanned(value, (*known(proof, value), *options)) if options else None
    if near is None:
        raise Stuck
    for _, total in near:
        if total.atom and total.atom not in proof.context.defined:
            options[total.atom](proof)
    if atom not in proof.context.defined:
        domination.combination(proof, atom, near)


def by_signs(proof: Proof, atom: Atom, absolute: Atom, trail: Trail) -> None:
    """A function of abs(u) is that function of u or of -u."""
    cases = [replace(body(atom), absolute, absolute.args[0] * side) for side in (1, -1)]
    sizes = [case if proof.holds(case, NONNEGATIVE) else magnitude(case) for case in cases]
    domination.dominated(proof, atom, [], [(ONE, finite(proof, size, trail)) for size in sizes])


def by_comparison(proof: Proof, atom: Atom, trail: Trail) -> None:
    """What lies almost surely between two finite values is finite."""

    def between(inner: Proof, low: Value, high: Value) -> None:
        near = [(ONE, finite(inner, low, trail))] if low.random else [(low, ONE)]
        if low == high:
            return domination.combination(inner, atom, near)
        domination.dominated(inner, atom, near, [(ONE, finite(inner, high - low, trail))])

    for low, high in dominating(proof, body(atom)):
        if proof.attempt(partial(between, low=low, high=high)):
            return
    raise Stuck
