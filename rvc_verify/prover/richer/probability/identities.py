"""Equal values for an expectation, from conditioning, independence, or the law of a variable. Each `by_` function
proves its equation and gives the other side, or raises Stuck."""

from collections.abc import Iterator
from functools import partial

from rvc_verify.kernel.binders import CONDITIONAL_MEAN
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import NONZERO, NULL, gap, log
from rvc_verify.kernel.rules.dependence import conditions_of
from rvc_verify.kernel.rules.quantifiers import depends_on_outcome
from rvc_verify.kernel.substitution import replace
from rvc_verify.kernel.values import ONE, Atom, Value
from rvc_verify.language import General, Independent, operations
from rvc_verify.language.operators import CONDITIONAL
from rvc_verify.prover.algebra.polynomials import by_key, size
from rvc_verify.prover.richer import closing, lemmas, rules, totals
from rvc_verify.prover.richer.instances import saturate
from rvc_verify.prover.richer.probability import domination
from rvc_verify.prover.richer.probability.averages import by_lemma, conclusion, equate
from rvc_verify.prover.richer.probability.finite import by_independence, finite, tower
from rvc_verify.prover.richer.probability.independence import has_independent_terms, point_of, show_independent
from rvc_verify.prover.richer.probability.indicators import steps
from rvc_verify.prover.richer.probability.moments import (
    body,
    combined,
    exponent_of,
    factors_of,
    fixed_part,
    is_fixed,
    is_mean,
    mean,
    means,
    only,
    parts,
    sources,
    spanned,
    summand,
    term_within,
)
from rvc_verify.prover.richer.probability.places import (
    at_outcome,
    patterns,
    placings,
    same_laws,
)
from rvc_verify.prover.richer.probability.ranges import range_of, two_values
from rvc_verify.prover.richer.rewriting import chain
from rvc_verify.prover.state import Proof, Stuck

MAX_TWO_VALUED = 4  # random variables of an expectation that is taken at each of their values


def almost_sure(proof: Proof) -> list[General]:
    return [*(General((link,)) for link in proof.context.sure), *filter(depends_on_outcome, proof.context.general)]


def by_equation(proof: Proof, atom: Atom) -> Value:
    """An equation that holds almost surely takes out a multiple of its highest monomial."""
    links = [link for formula in almost_sure(proof) for link in formula.body]  # type: ignore[union-attr]
    if not any(link.op == "==" and CONDITIONAL not in operations(link.left, link.right) for link in links):
        raise Stuck
    value, outcome = body(atom), at_outcome(proof)
    saturate(outcome, value)
    for equation, signs in outcome.hypotheses:
        if (
            signs == NULL
            and equation.random
            and not any(is_mean(part) and part.random for part in equation.all_atoms())
        ):
            terms = parts(equation)
            highest = max(terms, key=lambda monomial: (size(monomial), monomial.key))
            if terms[highest].rational is not None and value.den.is_one() and (value / highest).den.is_one():
                lower = value - value / highest * equation / terms[highest]
                pairs = [(ONE, finite(proof, lower, given=conditions_of(atom)))] if lower.random else [(lower, ONE)]
                return equate(proof, atom, pairs)
    raise Stuck


def conditional_means(proof: Proof, atom: Atom) -> Iterator[tuple[Atom, Value]]:
    """E[U | Y] and W, for the hypotheses E[U | Y] == W about the random variables of an expectation."""
    for formula in almost_sure(proof):
        for values in placings(formula, [atom.value]) if formula.clauses else [[]]:
            for link in formula.body if not isinstance(formula.body, Independent) else ():
                own, other = (evaluate(side, point_of(formula, values)) for side in (link.left, link.right))
                if link.op == "==" and own.atom and own.atom.op == CONDITIONAL_MEAN and not means(other):
                    yield own.atom, other


def by_condition(proof: Proof, atom: Atom) -> Value:
    """If E[U | Y] == W, then E[U·h(Y)] is E[W·h(Y)]."""
    for inner, other in conditional_means(proof, atom) if not atom.random else ():
        given = conditions_of(inner)
        if is_fixed(body(atom), given) or not (pairs := spanned(body(atom), (inner,), given)):
            continue
        simpler = combined((c, other if total == inner.value else total) for c, total in pairs)
        new, nested = mean(simpler), mean(finite(proof, body(atom), given=given))
        tower(proof, only(nested), atom.value)
        if simpler.random and new.atom not in proof.context.defined:
            proof.admit(*only(new).args)
            domination.combination(proof, only(new), [(ONE, nested)])
        result = equate(proof, only(nested), [(ONE, new)] if simpler.random else [(new, ONE)])
        chain(proof, atom.value, nested, result)
        proof.say(f"Condition on {', '.join(['{}'] * len(given))}: {{}}.", *given, (atom.value, "==", result))
        return result
    raise Stuck


def by_tower(proof: Proof, atom: Atom) -> Value:
    nested, given = only(body(atom)), conditions_of(atom)
    if nested.op != CONDITIONAL_MEAN or not all(is_fixed(condition, conditions_of(nested)) for condition in given):
        raise Stuck
    plain = finite(proof, body(nested), given=given)
    tower(proof, atom, plain)
    proof.say("By the tower rule, {}.", (atom.value, "==", plain))
    return plain


def by_product(proof: Proof, atom: Atom) -> Value:
    if given := conditions_of(atom):
        show_independent(proof, [body(atom), given[0]])
        own, new = conclusion(proof, "conditioning-on-independent", {"X": term_within(atom), "Y": given[0]})
        proof.context.require(gap(own, atom.value), NULL)
        return new
    new = by_independence(proof, atom, ())
    proof.say("By independence, {}.", (atom.value, "==", new))
    return new


def independent_sum(proof: Proof, value: Value, kind: str = "Sum") -> Atom:
    binder = only(value)
    if binder.op != kind or binder.args[0] != ONE or not has_independent_terms(proof, binder):
        raise Stuck
    return binder


def speaks_of_pairs(proof: Proof) -> bool:
    """Whether a hypothesis says that any two terms are independent, or gives the mean of their product."""
    for formula in proof.context.general:
        if len(formula.clauses) == 2 and all(clause.whole for clause in formula.clauses):
            if isinstance(formula.body, Independent):
                return formula.body.clause is None
            if any(len(sources(atom.value)) == 2 for atom in patterns(formula)):
                return True
    return False


def squared(atom: Atom) -> Value:
    """u, for a plain expectation of u**2 or of norm(u)**2."""
    match factors_of(body(atom)) if not conditions_of(atom) else ():
        case [(total, 2)]:
            return total
        case [(Value(atom=Atom(op="dot", args=(total, other))), 1)] if total == other:
            return total
    raise Stuck


def by_variance(proof: Proof, atom: Atom) -> Value:
    """The second moment of a Sum whose terms are independent, or uncorrelated."""
    total = squared(atom)
    name = "variance-of-vector-sum" if total.vector else "variance-of-sum"
    if speaks_of_pairs(proof) and not total.vector and only(total).op == "Sum" and only(total).args[0] == ONE:
        binder, name = only(total), "variance-of-uncorrelated-sum"
    else:
        binder = independent_sum(proof, total)
    variance, spread = conclusion(proof, name, {"X[]": summand(binder), "n": binder.args[1]})
    unit = (variance - spread).monic[1]
    proof.hypotheses = tuple(fact for fact in proof.hypotheses if fact[0].monic[1] != unit)  # or it is expanded in turn
    pairs = spanned(body(atom), (only(finite(proof, total)), only(variance)))
    if pairs is None:
        raise Stuck
    middle = equate(proof, atom, pairs)
    new = proof.rewrite(middle, only(variance), spread)
    chain(proof, atom.value, middle, new)
    return new


def powers(proof: Proof, binder: Atom) -> list[Atom]:
    """The powers that the proof has met with as many factors as a binder has terms."""
    return by_key(part for part in proof.context.defined if part.op == "**" and part.args[1] == binder.args[1])


def expects_product(proof: Proof, binder: Atom) -> bool:
    return any(part.op == "Prod" for part in proof.context.defined) or bool(powers(proof, binder))


def by_maximum(proof: Proof, atom: Atom) -> Value:
    """The chance that a Max of independent terms passes a level, or does not."""
    step = only(body(atom).atoms[0].value) if len(body(atom).atoms) == 1 and not atom.random else None
    if step is None or step.op != "step":
        raise Stuck
    level = fixed_part(step.args[0])
    is_strict = (step.args[0] - level).atom is None  # the step is that of level - Max
    binder = independent_sum(proof, (step.args[0] - level) * (-1 if is_strict else 1), "Max")
    if not expects_product(proof, binder):
        raise Stuck
    given: lemmas.Given = {"X[]": summand(binder), "n": binder.args[1], "t": level if is_strict else -level}
    own, product = conclusion(proof, "maximum-distribution" + "-strict" * is_strict, given)
    if own == atom.value:
        return product
    middle = equate(proof, atom, spanned(body(atom), (only(own),)) or [])
    new = proof.rewrite(middle, only(own), product)
    chain(proof, atom.value, middle, new)
    return new


def by_product_of_terms(proof: Proof, atom: Atom) -> Value:
    if conditions_of(atom):
        raise Stuck
    if (found := exponent_of(atom)) and len(terms := parts(found[1])) == 1:
        ((total, rate),) = terms.items()
        binder, name, more = independent_sum(proof, total), "generating-function-of-sum", {"s": rate}
        is_cumulant = log(atom.value).atom in proof.context.defined
        if not (is_cumulant or expects_product(proof, binder)):  # a bound will serve better
            raise Stuck
    else:
        binder, name, more = independent_sum(proof, body(atom), "Prod"), "mean-of-product", {}
    return by_lemma(proof, atom, name, {"X[]": summand(binder), "n": binder.args[1], **more})


def by_two_values(proof: Proof, atom: Atom) -> Value:
    """A function of a variable with two values, such as a sign, is the line through those two points."""

    def at_either(inner: Proof, source: Atom, ends: tuple[Value, Value], difference: Value) -> None:
        for end in ends:
            if inner.attempt(lambda trial: trial.show(source.value - end, NULL), 0):  # noqa: B023
                return inner.transfer(inner.rewrite(difference, source, end), difference)
        raise Stuck

    def inside(inner: Proof, source: Atom, ends: tuple[Value, Value], line: Value) -> None:
        inner.admit(difference := body(atom) - line)
        inner.show((source.value - ends[0]) * (source.value - ends[1]), NULL)
        either = partial(at_either, source=source, ends=ends, difference=difference)
        inner.cases((difference, NULL), source.value - ends[0], [NULL, NONZERO], either)

    value = body(atom)
    buried = by_key(sources(value).intersection(closing.atoms_of(arg for part in value.atoms for arg in part.args)))
    for source in buried if not atom.random and not value.vector and len(sources(value)) <= MAX_TWO_VALUED else ():
        if ends := two_values(proof, source):
            low, high = (replace(value, source, end) for end in ends)
            line = low + (high - low) * (source.value - ends[0]) / (ends[1] - ends[0])
            new = finite(proof, line)
            pairs = [(ONE, atom.value), (-ONE, new) if line.random else (-new, ONE)]
            rules.termwise(proof, pairs, lambda inner, _: inside(inner, source, ends, line))  # noqa: B023
            proof.say("Since {} is {} or {}, {}.", source.value, *ends, (atom.value, "==", new))
            return new
    raise Stuck


def by_law(proof: Proof, atom: Atom) -> Value:
    """A function of X has the mean of that function of Y, if P[X <= t] == P[Y <= t] for all t."""
    if atom.random or len(sources(atom.value)) != 1:
        raise Stuck
    (source,) = sources(atom.value)
    for other in same_laws(proof, source):
        slot = totals.placeholder(atom.value)
        function = replace(body(atom), source, slot)
        given: lemmas.Given = {"X": source.value, "Y": other, "g()": totals.lambda_of(function, slot)}
        if not function.random and not function.vector:
            return by_lemma(proof, atom, "expectation-law", given)
    raise Stuck


def by_values(proof: Proof, atom: Atom) -> Value:
    """The mean of a function of a random index, where the hypotheses give the probability of each value."""
    index = next(iter(sources(atom.value))) if len(sources(atom.value)) == 1 and not atom.random else None
    if index is None or atom.sort.vector or not proof.holds(index.value, None):
        raise Stuck
    stated = [chance for formula in proof.context.general for chance in patterns(formula)]
    if not any(sources(chance.value) == {index} and len(steps(body(chance))) == 2 for chance in stated):
        raise Stuck
    low, high = range_of(proof, index.value)
    if low != ONE or high is None or all(part.op == "step" or not part.random for part in body(atom).atoms):
        raise Stuck
    slot = totals.placeholder(atom.value)
    entries = totals.lambda_of(replace(body(atom), index, slot), slot)
    return by_lemma(proof, atom, "mean-by-values", {"X": index.value, "N": high, "a[]": entries})
