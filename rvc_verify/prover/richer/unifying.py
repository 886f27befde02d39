"""Finds terms for a lemma's sequences, functions and variables, so that one of its terms becomes a given value.

A term is taken apart from the outside: to make a[i]**2 a value, make a[i] its root. These are only guesses, which the
proof that follows has to bear out.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import product
from operator import mul

from flint import fmpq

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.binders import CONDITIONAL_MEAN, MEAN, as_mean, is_mean, parts_of
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import apply, log
from rvc_verify.kernel.rules.dependence import conditions_of
from rvc_verify.kernel.rules.totals import limits
from rvc_verify.kernel.spelling import term_of
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value, constant, factored, variable
from rvc_verify.language import (
    NEGATE,
    App,
    Binder,
    Sort,
    Term,
    Var,
    free_names,
    is_random,
    is_vector,
    map_children,
    operations,
    substitute,
)
from rvc_verify.language.terms import Substitution, is_family
from rvc_verify.prover.algebra.polynomials import linear, monomials
from rvc_verify.prover.richer.totals import TOTALS, body, fingerprint, lambda_of, placeholder, ratio

MAX_PARTS = 4  # factors or terms that are shared out between two unknowns
Pairs = Sequence[tuple[Term, Value]]


def as_pattern(term: Term, bound: frozenset[str] = frozenset()) -> Term:
    """With ? before each free variable and family."""
    match term:
        case Var(name) if name not in bound:
            return replace(term, name=f"?{name}")
        case Binder(op, inside, index, low, high):
            return Binder(
                op, as_pattern(inside, bound | {index}), index, as_pattern(low, bound), as_pattern(high, bound)
            )
        case App(op) if is_family(op):
            term = replace(term, op=f"?{op}")
    return map_children(term, lambda part: as_pattern(part, bound))


def is_open(term: Term) -> bool:
    return any(name.startswith("?") for name in (*free_names(term), *operations(term)))


def indices_in(names: Sequence[str] | frozenset[str]) -> set[str]:
    return {name for name in names if name.startswith("§")}


def may_be(pattern: Term, value: Value) -> bool:
    """Whether a pattern can vary as the value does."""
    fits_sort = is_vector(pattern) == value.vector or value == ZERO
    return (
        fits_sort and indices_in(value.names) <= set(free_names(pattern)) and (is_random(pattern) or not value.random)
    )


def unify_all(pairs: Pairs, known: Substitution) -> Iterator[Substitution]:
    if not pairs:
        yield known
        return
    for found in unify(*pairs[0], known):
        yield from unify_all(pairs[1:], found)


def unify(pattern: Term, value: Value, known: Substitution) -> Iterator[Substitution]:
    pattern = substitute(pattern, known)
    with suppress(Rejected):
        if not may_be(pattern, value):
            return
        if not is_open(pattern):
            yield from [known] * (fingerprint(evaluate(pattern, {})) == fingerprint(value))
        elif isinstance(pattern, Var):
            yield {**known, pattern.name: term_of(value)}
        elif isinstance(pattern, App) and pattern.op.startswith("?"):
            yield from family(pattern, value, known)
        else:
            for pairs in ways(pattern, value):
                yield from unify_all(pairs, known)


def family(pattern: App, value: Value, known: Substitution) -> Iterator[Substitution]:
    """a[i] is any value as a function of the index; f(term) must be a call, and its other arguments stay fixed."""
    if all(isinstance(arg, Var) and indices_in([arg.name]) for arg in pattern.args):
        yield {**known, pattern.op: lambda_of(value, *(evaluate(arg, {}) for arg in pattern.args))}
    elif (atom := value.monic[1].atom) and atom.op == "family" and atom.detail.op[-2:] == pattern.op[-2:]:
        fixed = atom.args[: len(atom.args) - len(pattern.args)]
        if len(atom.args) >= len(pattern.args) and not any(indices_in(arg.names) for arg in fixed):
            slots = [variable(f"§{k}", Sort(is_vector(arg))) for k, arg in enumerate(pattern.args)]
            function = lambda_of(Atom("family", (*fixed, *slots), atom.detail).value * value.monic[0], *slots)
            pairs = list(zip(pattern.args, atom.args[len(fixed) :], strict=True))
            yield from unify_all(pairs, {**known, pattern.op: function})


def ways(pattern: Term, value: Value) -> Iterator[Pairs]:
    """Values for the parts of a term, with which the term is the value."""
    if isinstance(pattern, Binder) or is_mean(pattern):
        yield from binder_ways(pattern, value)
        return
    assert isinstance(pattern, App)
    atom = value.atom
    match pattern.op, pattern.args:
        case op, (x,) if op == NEGATE:
            yield [(x, -value)]
        case "+" | "-", (x, y):
            sign = 1 if pattern.op == "+" else -1
            if not is_open(x):
                yield [(y, (value - evaluate(x, {})) * sign)]
            elif not is_open(y):
                yield [(x, value - evaluate(y, {}) * sign)]
            else:
                terms = [term / value.denominator for term in monomials(value)]
                for own in shares(x, y, terms):
                    yield [(x, sum(own, ZERO)), (y, (value - sum(own, ZERO)) * sign)]
        case "*" | "/", (x, y):
            sign = 1 if pattern.op == "*" else -1
            if not is_open(x):
                yield from ([(y, part**sign)] for part in quotients(value, evaluate(x, {}), sign < 0))
            elif not is_open(y):
                yield from ([(x, part)] for part in quotients(value, evaluate(y, {}) ** sign, sign < 0))
            else:
                scale, factors = factored(value)
                for own in shares(x, y, [p**k for p, k in factors] + [constant(scale)] * (scale != 1)):
                    yield [(x, reduce(mul, own, ONE)), (y, (value / reduce(mul, own, ONE)) ** sign)]
        case "**", (App("norm", (x,)), y) if atom and atom.op == "dot" and atom.args[0] == atom.args[1]:
            yield [(x, atom.args[0]), (y, constant(2))]
        case "**", (x, y) if not is_open(y) and (k := evaluate(y, {}).whole):
            yield from ([(x, found)] for found in roots_of(value, k))
        case "**", (x, y) if not is_open(y) and value.atoms and all(part.op == "**" for part in value.atoms):
            if factored(value)[0] == 1 and all(p.atom for p, _ in factored(value)[1]):  # as 1/2**i has the base 1/2
                yield from ways(App("log", (x,)), exponent_of(value) / evaluate(y, {}))
        case "exp", (x,) if all(p.atom and p.atom.op in ("exp", "**") for p, _ in factored(value)[1]):
            yield from [[(x, exponent_of(value))]] * (factored(value)[0] == 1)
        case "log", (x,) if value.atoms and all(part.op == "log|" for part in value.atoms):
            powers = {part.args[0]: (linear(value, part) or (ONE / 2,))[0].whole for part in value.atoms}
            if all(powers.values()) and log(found := reduce(mul, (p ** (k or 0) for p, k in powers.items()))) == value:
                yield [(x, found)]
        case "norm", (x,) if atom and atom.op == "sqrt":
            if (square := atom.args[0].atom) and square.op == "dot" and square.args[0] == square.args[1]:
                yield [(x, square.args[0])]
        case "indicator", (App(op, (x, y)),) if op in ("<", "<=", ">", ">="):
            step = (value if op in "<>" else ONE - value).atom
            if step and step.op == "step":
                yield [(App("-", (x, y) if op in (">", "<=") else (y, x)), step.args[0])]
        case op, args if atom and atom.op == "family" and op == atom.detail.op:
            yield list(zip(args, atom.args, strict=False))
        case op, args if atom and op in (atom.op, atom.op == "symbol" and atom.detail) and len(args) == len(atom.args):
            yield list(zip(args, atom.args, strict=True))
            yield from [list(zip(args, atom.args[::-1], strict=True))] * (op == "dot")


def quotients(value: Value, factor: Value, freely: bool) -> Iterator[Value]:
    """The other factor, unless it would have to divide by an entry that the value does not."""
    found = fingerprint(value) / fingerprint(factor)
    divisors = {atom for atom in found.denominator.all_atoms() if atom.op == "family"}
    if freely or divisors <= set(value.denominator.all_atoms()):
        yield found


def exponent_of(value: Value) -> Value:
    total = ZERO
    for factor, k in factored(value)[1]:
        args = factor.atoms[0].args
        total += (args[1] * log(args[0]) if args[1:] else args[0]) * k
    return total


def shares(x: Term, y: Term, parts: Sequence[Value]) -> Iterator[list[Value]]:
    """Which of some parts go to x and not to y. A part that does not vary goes to the one that cannot."""
    choices = []
    for part in parts:
        is_fixed = not indices_in(part.names) and not part.random
        takers = [
            side
            for side in (x, y)
            if (is_random(side) or not part.random) and indices_in(part.names) <= set(free_names(side))
        ]
        if is_fixed:
            takers = sorted(takers, key=lambda side: (is_random(side), len(indices_in(free_names(side)))))[:1]
        choices.append([side is x for side in takers])
    if sum(len(choice) > 1 for choice in choices) <= MAX_PARTS:
        picks = sorted(product(*choices), key=lambda pick: abs(2 * sum(pick) - len(pick)))
        yield from ([part for part, is_own in zip(parts, pick, strict=True) if is_own] for pick in picks)


def roots_of(value: Value, k: int) -> Iterator[Value]:
    scale, factors = factored(value)
    if k > 0 and scale > 0 and all(power % k == 0 for _, power in factors):
        exact = apply("**", constant(scale), constant(fmpq(1, k)))
        root = reduce(mul, (p ** (power // k) for p, power in factors), exact)
        yield from dict.fromkeys([root, -root, apply("abs", root)] if k % 2 == 0 else [root])


def binder_ways(pattern: Term, value: Value) -> Iterator[Pairs]:
    if isinstance(pattern, Binder):
        sign, op, ends, inside = parts_of(pattern)[0]
        name = pattern.index
    else:
        assert isinstance(pattern, App)
        sign, (inside, *conditions), name = 1, as_mean(pattern), ""
        op, ends = CONDITIONAL_MEAN if conditions else MEAN, tuple(conditions)
    for atom in value.atoms:
        scale = value * sign / atom.value
        if atom.op != op or atom in scale.atoms or (scale != ONE and op not in TOTALS):
            continue
        own = (*limits(atom), *conditions_of(atom))
        index = placeholder(value, *(variable(name) for name in indices_in(free_names(pattern))))
        if len(own) == len(ends):
            opened = substitute(inside, {name: term_of(index)})
            yield [*zip(ends, own, strict=True), (opened, body(atom, index) * scale)]


def is_among(own: Value, values: Sequence[Value]) -> bool:
    """Whether a value seems to be one of some others; a sum, up to a factor."""
    for value in values:
        if {atom.op for atom in value.atoms} == {atom.op for atom in own.atoms} and (found := ratio(own, value)):
            is_total = any(atom.op in TOTALS for atom in own.atoms)
            if found.closed or (is_total and not any(atom.op in TOTALS for atom in found.atoms)):
                return True
    return False
