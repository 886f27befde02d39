"""Bounds on generating functions. The library has the mathematics."""

from collections.abc import Iterator
from functools import partial

from rvc_verify.kernel.evaluation import body_at
from rvc_verify.kernel.functions import NONNEGATIVE, NONZERO, NULL, RELATIONS, log
from rvc_verify.kernel.rules.dependence import conditions_of
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value, variable
from rvc_verify.language import Independent, Lambda
from rvc_verify.prover.algebra.polynomials import coefficients, exp, linear
from rvc_verify.prover.richer import totals
from rvc_verify.prover.richer.instances import links_at
from rvc_verify.prover.richer.probability.averages import conclusion, scaled_bound
from rvc_verify.prover.richer.probability.bounds.estimates import ABOVE, Estimate
from rvc_verify.prover.richer.probability.identities import powers
from rvc_verify.prover.richer.probability.independence import has_independent_terms
from rvc_verify.prover.richer.probability.linearity import evaluated, total_over
from rvc_verify.prover.richer.probability.moments import (
    body,
    exponent_of,
    mean,
    means,
    only,
    parts,
    rootless,
    square_root,
    summand,
    term_within,
)
from rvc_verify.prover.richer.probability.places import at_index, patterns, persist, placings, recall_hypotheses
from rvc_verify.prover.richer.probability.ranges import range_of
from rvc_verify.prover.richer.state import oriented
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import Proof, Stuck


def bound_in(proof: Proof, fact: Fact, exponent: Value) -> Value | None:
    """The log of what a fact gives as a bound for E[exp(exponent)]."""
    value, signs = fact
    for atom in means(value) if signs != NONZERO else ():
        found, line = exponent_of(atom), linear(value, atom)
        if not found or not line or (shift := exponent - found[1]).random or line[1] == ZERO:
            continue
        if signs == NULL or proof.holds(-line[0], NONNEGATIVE):
            return log(-line[1] / line[0] / found[0]) + shift
    return None


def stated_bound(proof: Proof, exponent: Value) -> Value | None:
    recall_hypotheses(proof, mean(exp(exponent)))
    return next((found for fact in proof.hypotheses if (found := bound_in(proof, fact, exponent)) is not None), None)


def at_any_rate(proof: Proof, term: Value, heeding_guards: bool = True) -> tuple[Value, Value]:
    """A new variable s, and the bound that a hypothesis gives log E[exp(s·term)] for all s, or else for some."""
    rate = variable(name := proof.fresh("s"))
    inner = proof.fork(context=proof.context.with_name(name, False))
    found = stated_bound(inner, rate * term)
    for formula in proof.context.general if not heeding_guards else ():
        for values in placings(formula, [mean(exp(rate * term))]):
            assert not isinstance(formula.body, Independent)
            fact = oriented(links_at(formula, values)[0], RELATIONS[formula.body[0].op])
            found = bound_in(inner, fact, rate * term) if found is None else found
    if found is None or (heeding_guards and name in found.denominator.names):
        raise Stuck
    return rate, found


def quadratic(proof: Proof, term: Value) -> tuple[Value, Value]:
    """(m, v) such that a hypothesis bounds log E[exp(s·term)] by m·s + v·s**2/2 for all s."""
    rate, found = at_any_rate(proof, term)
    _, m, v = (*coefficients(found, rate.atoms[0]), ZERO, ZERO)[:3]
    if found != m * rate + v * rate**2 or rate.names <= m.names | v.names:
        raise Stuck
    return m, v * 2


def bounds_generating_function(proof: Proof) -> bool:
    formulas = [formula for formula in proof.context.general if not all(clause.whole for clause in formula.clauses)]
    return any(exponent_of(atom) for formula in formulas for atom in patterns(formula))


def centres(proof: Proof, atom: Atom, side: int) -> Iterator[Estimate]:
    """The mean of a sub-Gaussian value is the slope of the bound at 0, and its second moment at most the curvature.

    Example: E[X] <= 0 if E[exp(s*X)] <= exp(s**2/2) for all s
    """

    def by_lemma(proof: Proof) -> Value:
        m, v = quadratic(proof, body(atom))
        return conclusion(proof, "subgaussian-mean", {"X": term_within(atom), "m": m, "v": v})[1]

    def of_square(proof: Proof, root: Value) -> Value:
        own, bound = conclusion(proof, "subgaussian-second-moment", {"X": root, "v": quadratic(proof, root)[1]})
        return scaled_bound(proof, atom, body(atom) / root**2, own, bound)

    if atom.random or not bounds_generating_function(proof) or any(part.op == "exp" for part in body(atom).atoms):
        return
    if (root := square_root(body(atom))) is None:
        yield from [by_lemma] * all(part.op in ("var", "family") for part in body(atom).atoms)
    elif side == ABOVE and all(part.op != "step" for part in root.atoms):
        yield partial(of_square, root=root)


def log_bound(proof: Proof, exponent: Value) -> Value:
    """A guess at a bound for log E[exp(exponent)]: from a hypothesis, or by Hoeffding's lemma."""
    if not exponent.random:
        return exponent
    if (found := stated_bound(proof, exponent)) is not None:
        return found
    low, high = range_of(proof, exponent)
    if low is None or high is None:
        raise Stuck
    return evaluated(proof, mean(exponent), ABOVE) + rootless((high - low) ** 2) / 8


def multiple(scale: Value, binder: Atom) -> Lambda:
    terms = summand(binder)
    if scale == ONE:
        return terms
    index = totals.placeholder(scale, binder.value)
    return totals.lambda_of(scale * body_at(binder, index), index)


def rescaled(proof: Proof, atom: Atom, own: Value, bound: Value) -> Value:
    """From a bound on the expectation of an exponential, one on another whose exponent differs by a constant."""
    if own == atom.value:
        return bound
    (c, _), (d, _) = exponent_of(atom) or (ONE, ZERO), exponent_of(only(own)) or (ONE, ZERO)
    scale = c / d
    proof.show(scale, NONNEGATIVE)
    return scaled_bound(proof, atom, scale, own, bound)


def generating(proof: Proof, atom: Atom, side: int) -> Iterator[Estimate]:
    """The generating function of a bounded value, or of an independent sum.

    Example: E[exp(s*X)] <= exp(s**2/2) if abs(X) <= 1, E[X] == 0
    """
    if side != ABOVE or (found := exponent_of(atom)) is None:
        return
    exponent = found[1]

    def by_lemma(proof: Proof, name: str, given: dict) -> Value:
        return rescaled(proof, atom, *conclusion(proof, name, given))

    def of_sum(proof: Proof, scale: Value, binder: Atom, is_poisson: bool) -> Value:
        persist(proof)
        inner, index = at_index(proof, binder)
        term = body_at(binder, index)
        if is_poisson and range_of(inner, term) != (ZERO, ONE):
            raise Stuck
        each = (exp(scale) - 1) * evaluated(inner, mean(term)) if is_poisson else log_bound(inner, scale * term)
        given = {"X[]": summand(binder), "s": scale, "b[]": totals.lambda_of(each, index), "n": binder.args[1]}
        return by_lemma(proof, "generating-function-bound", given | {"B": total_over(binder, each, index)})

    if given := conditions_of(atom):
        (unit, scale), *others = parts(exponent).items()
        low, high = range_of(proof, unit)
        if low and high and not others and len(given) == 1:
            ends = {"a": low, "b": high}
            yield partial(
                by_lemma, name="hoeffding-lemma-conditional", given={"X": unit, "Y": given[0], "s": scale, **ends}
            )
        return
    scale, unit = ONE, exponent
    if len(terms := parts(exponent)) == 1:
        ((unit, scale),) = terms.items()
        if unit.atom and unit.atom.op == "Sum" and unit.atom.args[0] == ONE and has_independent_terms(proof, unit.atom):
            terms_of_sum = {"X[]": summand(unit.atom), "s": scale, "n": unit.atom.args[1]}
            for power in powers(proof, unit.atom):
                yield partial(by_lemma, name="generating-function-power", given={**terms_of_sum, "c": power.args[0]})
            seems_poisson = any(part.op == "exp" and part.args[0] == scale for part in proof.context.defined)
            for is_poisson in (seems_poisson, not seems_poisson):
                yield partial(of_sum, scale=scale, binder=unit.atom, is_poisson=is_poisson)
            return
    for name, ends in single_lemmas(proof, unit, scale):
        yield partial(by_lemma, name=name, given={"X": unit, "s": scale, **ends})


def single_lemmas(proof: Proof, unit: Value, scale: Value) -> Iterator[tuple[str, dict[str, Value]]]:
    """The bounds on E[exp(scale·unit)] that the range allows. The terms that the statement writes pick the first."""
    low, high = range_of(proof, unit)
    is_exponential = any(
        part.op == "exp" and not part.random and high and part.args[0] == scale * high for part in proof.context.defined
    )
    if any(root_like(other, unit) for other in means(*(v for v, _ in proof.hypotheses)) + written(proof)):
        top = range_of(proof, unit * scale)[1]
        if high is not None and is_exponential:
            yield "bennett-lemma", {"c": high}
        if top is not None:
            yield "generating-function-" + ("negative" if proof.holds(-top, NONNEGATIVE) else "small"), {}
        if high is not None:
            yield "bernstein-lemma", {"c": high}
    if low is not None and high is not None:
        yield "hoeffding-lemma", {"a": low, "b": high}
    if low is not None and high == ONE:
        yield from (("generating-function-unit", {}), ("generating-function-chord", {}))


def written(proof: Proof) -> list[Atom]:
    return [atom for atom in proof.context.defined if atom.op == "E"]


def root_like(atom: Atom, unit: Value) -> bool:
    """Whether an expectation holds the second moment of a value."""
    return not body(atom).vector and any(
        monomial in parts(body(atom)) for monomial in parts(unit**2) if monomial != ONE
    )
