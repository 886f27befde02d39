"""The facts about expectations that are added to every goal which has any."""

from collections.abc import Sequence
from functools import partial

from rvc_verify.kernel.binders import CONDITIONAL_MEAN
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import ANY, NONNEGATIVE, NONZERO, NULL, POSITIVE, Signs, gap
from rvc_verify.kernel.rules.dependence import conditions_of
from rvc_verify.kernel.rules.quantifiers import depends_on_outcome
from rvc_verify.kernel.rules.totals import limits
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value, variable
from rvc_verify.language import App, General, Independent
from rvc_verify.language.terms import is_infinite
from rvc_verify.prover.algebra.polynomials import linear
from rvc_verify.prover.richer import lemmas, rules
from rvc_verify.prover.richer.instances import instantiate, links_at
from rvc_verify.prover.richer.probability import domination
from rvc_verify.prover.richer.probability.averages import average, equate
from rvc_verify.prover.richer.probability.finite import finite, tower
from rvc_verify.prover.richer.probability.independence import point_of
from rvc_verify.prover.richer.probability.linearity import at_hand
from rvc_verify.prover.richer.probability.moments import (
    Pair,
    body,
    combined,
    is_coin,
    is_mean,
    mean,
    means,
    normal,
    only,
    parts,
    simplest_first,
    spanned,
    term_within,
)
from rvc_verify.prover.richer.probability.places import (
    placings,
    recall_hypotheses,
    sign_facts,
)
from rvc_verify.prover.richer.probability.ranges import range_of
from rvc_verify.prover.richer.state import richer
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import Proof, Stuck


def enrich(proof: Proof, goal: Fact) -> None:
    """Hypotheses about the same random variables, the plain bounds of each expectation, and linear relations."""
    state = richer(proof)
    for atom in goal[0].all_atoms():
        if (is_coin(atom) or atom.op == "pattern") and state.is_new(("sign", atom), atom.random):
            sign_facts(proof, atom)
    for atom in goal[0].all_atoms() if proof.context.written else ():
        if atom.op == "var" and not atom.random and not atom.sort.vector and proof.context.sign(atom.value) == ANY:
            bound_of_sizes(proof, atom)
    if goal[0].random:
        about_outcome(proof, goal[0])
    if not (atoms := at_hand(proof, goal[0])):
        return
    recall_hypotheses(proof, *(atom.value for atom in atoms))
    if not goal[0].random:
        recall_conditionals(proof, atoms)
    atoms = at_hand(proof, goal[0])
    for atom in atoms:
        if not atom.sort.vector and state.is_new(("bounds", atom), atom.random):
            bound(proof, atom)
    for i, atom in enumerate(ordered := simplest_first(atoms)):
        given = conditions_of(atom)
        earlier = tuple(other for other in ordered[:i] if conditions_of(other) == given)
        pairs = spanned(body(atom), earlier, given)
        if pairs is not None and state.is_new(("relation", atom, *pairs), atom.random):
            proof.attempt(partial(relate, atom=atom, pairs=pairs), 0)


def bound_of_sizes(proof: Proof, name: Atom) -> None:
    """A number that bounds a size at each index, as in abs(X[i]) <= c for i in 1..n, is not negative.

    Example: E[Sum(X[i], (i, 1, n))]/n <= sqrt(c)**2 if n >= 1, abs(X[i]) <= c for i in 1..n
    """

    def at_first(inner: Proof, formula: General, values: Sequence[Value]) -> None:
        instantiate(inner, formula, values)
        inner.show(name.value, NONNEGATIVE)

    def is_size(value: Value) -> bool:
        inside = body(value) if value.atom and is_mean(value.atom) else value
        return not value.closed and proof.context.at_another_outcome().holds(inside, NONNEGATIVE)

    for formula in proof.context.general:
        if isinstance(formula.body, Independent) or formula.body[0].op not in ("<=", "<"):
            continue
        starts = [clause.limits[0] for clause in formula.clauses if clause.limits and not is_infinite(clause.limits[0])]
        values = [evaluate(start, {}) for start in starts]
        if len(values) < len(formula.clauses) or not all(value.closed for value in values):
            continue
        small, large = (
            evaluate(side, point_of(formula, values)) for side in (formula.body[0].left, formula.body[0].right)
        )
        if large == name.value and is_size(small) and richer(proof).is_new(("bound of sizes", formula)):
            tactic = partial(at_first, formula=formula, values=values)
            if proof.attempt(partial(Proof.lemma, value=large, signs=NONNEGATIVE, tactic=tactic, quiet=True), 0):
                return proof.add(large, NONNEGATIVE)


def about_outcome(proof: Proof, goal: Value) -> None:
    """A Sum is at least its term where a Max is attained; what is never negative and has no positive mean is 0."""
    state = richer(proof)
    for total in (atom for atom in goal.atoms if atom.op == "Sum" and atom.random):
        for largest in [atom for atom in proof.solved if atom.op == "Max" and limits(atom) == limits(total)]:
            for index in map(variable, sorted(proof.solved[largest].names - largest.names)):
                if state.is_new(("term", total, index), random=True):
                    proof.attempt(partial(domination.above_term, total=total, index=index), 0)
    for atom in means(*(value for value, _ in proof.hypotheses)):
        is_small = not atom.sort.vector and not atom.random and proof.holds(-atom.value, NONNEGATIVE)
        if is_small and state.is_new(("null", atom), random=True):
            proof.attempt(partial(vanish, atom=atom), 0)


def recall_conditionals(proof: Proof, atoms: Sequence[Atom]) -> None:
    """A general hypothesis about E[U | Y] says the same on average of E[U], if the goal has that.

    What this brings in is not taken further, or a recurrence would be unrolled for ever.
    """
    state = richer(proof)
    wanted = [atom for atom in atoms if not atom.random and not state.ages.get(atom)]
    for formula in filter(depends_on_outcome, proof.context.general):
        for values in placings(formula, [atom.value for atom in wanted]):
            for link in links_at(formula, values):
                inner = [atom for atom in link.atoms if atom.op == CONDITIONAL_MEAN]
                is_wanted = len(inner) == 1 and any(normal(body(atom)) == normal(body(inner[0])) for atom in wanted)
                if is_wanted and state.is_new(("averaged", link)):
                    proof.attempt(partial(averaged, formula=formula, values=values, link=link, atom=inner[0]), 1)


def averaged(proof: Proof, formula: General, values: Sequence[Value], link: Value, atom: Atom) -> None:
    line = linear(link, atom)
    if line is None or line[0].random:
        raise Stuck
    proof.admit(atom.value)
    nested, plain = mean(atom.value), finite(proof, body(atom))
    tower(proof, only(nested), plain)
    rest = [(c, finite(proof, monomial) if monomial != ONE else ONE) for monomial, c in parts(line[1]).items()]
    pairs = [(line[0], nested), *rest]
    rules.termwise(proof, pairs, lambda inner, _: instantiate(inner, formula, values))
    proof.arith([combined(pairs)], [line[0], plain - nested])
    proof.add(combined([(line[0], plain), *rest]), NULL)
    richer(proof).ages = {**{total.atoms[0]: 1 for _, total in rest if total.atom}, **richer(proof).ages}


def relate(proof: Proof, atom: Atom, pairs: Sequence[Pair]) -> None:
    if not proof.holds(gap(atom.value, combined(pairs)), NULL):
        new = equate(proof, atom, pairs)
        proof.say("By linearity, {}.", (atom.value, "==", new))
        proof.add(gap(atom.value, new), NULL)


def vanish(proof: Proof, atom: Atom) -> None:
    """What is never negative and has no positive mean is 0."""
    if not proof.context.at_another_outcome().holds(body(atom), NONNEGATIVE):
        low = range_of(proof, body(atom))[0]
        if low is None or not proof.holds(low, NONNEGATIVE):
            raise Stuck
    average(proof, [(ONE, atom.value)], NONNEGATIVE)
    lemmas.apply(proof, "expectation-null", {"X": term_within(atom)})


def bound(proof: Proof, atom: Atom) -> None:
    """A probability lies between 0 and 1, and a mean between the ends of the range."""
    below = {part for inner in body(atom).all_atoms() for arg in inner.args for part in arg.denominator.atoms}
    for divisor in (arg for arg in atom.args if arg.atom in below and proof.context.sign(arg) >= NONZERO):
        if proof.direction(divisor):  # such as a sample size that is only said to be large enough
            proof.add(divisor, proof.context.sign(divisor))
    value, ends = body(atom), list[tuple[Value, int, Signs]]()
    signs = proof.context.at_another_outcome().sign(value)
    if isinstance(within := term_within(atom), App) and within.op == "indicator":
        ends = [(ZERO, 1, NONNEGATIVE), (ONE, -1, NONNEGATIVE)]
    elif value.atom and value.atom.op in ("var", "family"):
        found = zip(range_of(proof, value), (1, -1), strict=True)
        ends = [(end, side, NONNEGATIVE) for end, side in found if end is not None]
    elif signs <= NONNEGATIVE:
        ends = [(ZERO, 1, POSITIVE if signs == POSITIVE else NONNEGATIVE)]
    for end, side, signs in ends:
        pairs = [(ONE * side, atom.value), (-end * side, ONE)]
        if proof.attempt(partial(average, pairs=pairs, signs=signs), 0):
            richer(proof).is_new(("pointwise", combined(pairs).monic[1]), atom.random)
            proof.add(combined(pairs), signs)
