"""Sums an inequality over the rounds of an algorithm, or the terms of a sum, having first found the inequality.

Averaged over a range, the facts of one round stay true, a sum is its length times its term, and the change of a
potential such as norm(x[t] - z)**2 telescopes. With those equations added, the goal is one more sum of squares. Its
multipliers say which potential to take, and the squares and facts that mention the index give the inequality.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations_with_replacement, islice

from rvc_verify.kernel.evaluation import body_at, evaluate
from rvc_verify.kernel.functions import NONNEGATIVE, NULL, POSITIVE, Family, Signs, gap
from rvc_verify.kernel.rules import statements
from rvc_verify.kernel.rules.totals import limits
from rvc_verify.kernel.substitution import replace
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value, variable
from rvc_verify.kernel.vectors import components, dot, times
from rvc_verify.language import Independent, Sort, is_vector, subterms, terms_of
from rvc_verify.prover.algebra.forms import form_in, has_vector, is_geometric, is_length, without_squares
from rvc_verify.prover.algebra.polynomials import linear, size
from rvc_verify.prover.richer import closing, instances, lemmas, rules
from rvc_verify.prover.richer.matching import unknowns
from rvc_verify.prover.richer.rewriting import normalise_hypotheses, normalised
from rvc_verify.prover.richer.state import richer
from rvc_verify.prover.richer.totals import INDEX, binder, body, coefficient_of, combination, lambda_of, put, top_totals
from rvc_verify.prover.richer.vectors import gram, norms, rounds
from rvc_verify.prover.richer.vectors.moves import close, current_facts
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import NEGATIVE, Move, Proof, Stuck
from rvc_verify.prover.strategies.algebraic.linear import Premise

MAX_RANGES, MAX_PLANS = 2, 2
TELESCOPING = "potential-telescopes"
SOME_VECTOR = variable("§v", Sort(vector=True))


@dataclass(frozen=True)
class Scheme:
    """What is summed, and the potentials to choose from, as values in INDEX."""

    low: Value
    high: Value
    binders: tuple[Atom, ...]  # over that range
    states: tuple[Value, ...]
    weights: tuple[Atom, ...]  # the sums of plain numbers that are not just terms of the goal
    potentials: tuple[Value, ...]
    # With steps that change, the goal's own sums are taken with the one potential, and the rounds differ in cost.
    regret: tuple[tuple[Value, Atom], ...] = ()

    @property
    def count(self) -> Value:
        return self.high - self.low + 1

    def seeds(self, index: Value) -> list[Value]:
        terms = [body(atom, index) for atom in self.binders]
        return terms + [put(potential, INDEX, at) for potential in self.potentials for at in (index, index + 1)]

    def ends(self) -> list[Value]:
        return [put(potential, INDEX, at) for potential in self.potentials for at in (self.low, self.high + 1)]


@dataclass(frozen=True)
class Round:
    """Σ c·term + potential(t) - potential(t + 1) + cost(t) >= 0, for the pairs (c, sum)."""

    sums: list[tuple[Value, Atom]]
    potential: Value
    cost: Value

    def times(self, factor: Value) -> "Round":
        return Round([(c * factor, atom) for c, atom in self.sums], self.potential * factor, self.cost * factor)

    def total(self, scheme: Scheme) -> Value:
        """The sum over the range, but for the cost."""
        drop = put(self.potential, INDEX, scheme.low) - put(self.potential, INDEX, scheme.high + 1)
        return sum((times(c, atom.value) for c, atom in self.sums), drop)

    def at(self, index: Value) -> Value:
        terms = sum((times(c, body(atom, index)) for c, atom in self.sums), put(self.cost, INDEX, index))
        return terms + put(self.potential, INDEX, index) - put(self.potential, INDEX, index + 1)


def fixed_vectors(atoms: Sequence[Atom], states: Sequence[Value]) -> list[Value]:
    inner = [arg for atom in atoms if atom.op == "dot" for arg in atom.args]
    return [v for v in dict.fromkeys(inner) if not any(rounds.is_state(part, states) for part in v.all_atoms())]


def averages(inner: Proof, scheme: Scheme, index: Value) -> dict[Value, Round]:
    """The equations that hold on average, each with its share in the inequality of one round."""
    shares = [Round([], potential, ZERO) for potential in scheme.potentials]
    others = [v for v in fixed_vectors(closing.at_hand(inner, *scheme.seeds(index)), ()) if not index.names <= v.names]
    for atom in (atom for atom in scheme.binders if atom.op == "Sum"):
        factors = [ONE]
        if atom.sort.vector:
            factors = list(dict.fromkeys([atom.value, *others]))
        elif atom in scheme.weights:
            near = [fact for fact, _ in current_facts(inner) if index.names <= fact.names]
            factors = [a.value for a in dict.fromkeys(a for fact in near for a in fact.atoms) if has_vector(a)]
            factors = [c for c in factors if not index.names <= c.names]
        shares += [Round([(c, atom)], ZERO, ZERO) for c in factors]
    found: dict[Value, Round] = {}
    for share in [Round(list(scheme.regret), scheme.potentials[0], ZERO)] if scheme.regret else shares:
        equation = share.total(scheme) - scheme.count * share.at(index)
        inner.admit(equation)
        found[normalised(inner, equation)] = share
    return found


def disguised(value: Value, scheme: Scheme) -> Value:
    """With each sum of plain numbers made to look as if it had vectors, so that it is not taken for a parameter."""
    for k, atom in enumerate(scheme.binders):
        if not has_vector(atom) and atom not in scheme.weights:
            value = replace(value, atom, Atom("family", (SOME_VECTOR,), Family(f"sum {k}()", Sort())).value)
    return value


def candidates(proof: Proof, goal: Fact, scheme: Scheme) -> Iterator[Round]:
    """Nothing that is done here is kept."""
    name = proof.fresh("i")
    index, inner = variable(name), proof.fork(context=proof.context.with_name(name, True))
    for side in (index - scheme.low, scheme.high - index):
        inner.context = inner.context.learn(side, NONNEGATIVE)
        inner.add(side, NONNEGATIVE)
    rounds.enter(inner, index, [goal[0], *scheme.seeds(index)], scheme.binders)
    shares, value = averages(inner, scheme, index), normalised(inner, goal[0])
    wanted = set(closing.atoms_of([value, *shares]))

    def is_wanted(fact: Fact) -> bool:
        return wanted.issuperset(atom for atom in fact[0].all_atoms() if rounds.is_state(atom, scheme.states))

    facts = [(disguised(fact[0], scheme), fact[1]) for fact in current_facts(inner) if is_wanted(fact)]
    shares = {disguised(equation, scheme): share for equation, share in shares.items()}
    inner.hypotheses = tuple(facts)
    premises = norms.first_premises(inner, value, facts) + [Premise(equation, NULL) for equation in shares]
    if any(map(is_length, value.atoms)):
        premises += norms.further_premises(inner, value, [*facts, *((equation, NULL) for equation in shares)])
    target = disguised(value, scheme), goal[1]
    for plan in islice(gram.plans(inner, target, premises, index.names, bool(scheme.regret)), MAX_PLANS):
        used = [(weight, shares[p.value]) for weight, p in plan.multiples if p.value in shares]
        sums = [(weight * c, atom) for weight, share in used for c, atom in share.sums]
        potential = sum((weight * share.potential for weight, share in used), ZERO)
        parts = [weight * p.value for weight, p in plan.multiples if p.value not in shares and name in p.value.names]
        parts += [weight * times(root, root) for weight, root in plan.squares if name in root.names]
        if used and not any(name in weight.names for weight, _ in used):
            inner.admit(bare := Round(sums, potential, ZERO).at(index))
            cost = dataclasses.replace(plan.parameters, spellings=()).reduced(
                without_squares(sum(parts, ZERO) / scheme.count - normalised(inner, bare))
            )
            if SOME_VECTOR.names.isdisjoint(cost.names):
                step = Round(sums, potential, put(cost, index, INDEX))
                is_plain = any(c.rational is not None for c, _ in sums)
                yield step if is_plain else min(step, step.times(scheme.count), key=lambda each: size(each.at(INDEX)))


def close_plainly(proof: Proof, value: Value, signs: Signs) -> None:
    new = normalised(proof, value)
    if not proof.holds(new, signs):
        close(proof, (new, signs))
    proof.transfer(new, value)


def sum_up(proof: Proof, scheme: Scheme, step: Round) -> Value:
    """Prove the inequality of a round, and give its sum over the range, which is then known not to be negative."""
    is_even = not INDEX.names <= step.cost.names
    potential = step.potential - step.cost * INDEX if is_even else step.potential
    pairs = [[c, atom.value] for c, atom in step.sums]
    pairs += [] if is_even else [[ONE, binder("Sum", step.cost, (scheme.low, scheme.high))]]
    drop = put(potential, INDEX, scheme.low) - put(potential, INDEX, scheme.high + 1)
    total = sum((times(c, each) for c, each in pairs), drop)
    shown: list[Fact] = []

    def one_round(inner: Proof, index: Value) -> None:
        inner.admit(value := step.at(index))
        for _, each in pairs:
            body_at(each.atoms[0], index, inner.demand)
        shown.append((value, NONNEGATIVE))
        rounds.enter(inner, index, [value], scheme.binders)
        close_plainly(inner, value, NONNEGATIVE)

    def run(inner: Proof) -> None:
        terms, point = {"p[]": lambda_of(potential)}, {"m": scheme.low, "n": scheme.high}
        lemmas.apply(inner, TELESCOPING, terms | point, quiet=True)
        statement = inner.search.statements[TELESCOPING]
        link = statements.specialised_link(statement.show[0], statement, terms)
        telescope = evaluate(link.left, statements.renamed_point(point, terms))
        pairs.append([ONE, telescope])
        rules.termwise(inner, pairs, one_round)
        rules.tell(inner, "For each index of the range, {}.", *shown)
        inner.arith([total - drop + telescope], [drop - telescope])

    proof.admit(*([step.cost] if is_even else []), total, *(part for pair in pairs for part in pair))
    proof.lemma(total, NONNEGATIVE, run)
    proof.say("Summed from {} to {}, this gives {}.", scheme.low, scheme.high, (total, NONNEGATIVE))
    return total


def summed(proof: Proof, goal: Fact, scheme: Scheme) -> None:
    proof.admit(*(ends := scheme.ends()))
    rounds.at_ends(proof, ends)

    def finish(inner: Proof, step: Round) -> None:
        inner.add(sum_up(inner, scheme, step), NONNEGATIVE)
        if not scheme.regret:
            normalise_hypotheses(inner)
            close_plainly(inner, *goal)

    with gram.undisturbed(proof.search):
        if not any(proof.attempt(partial(finish, step=step)) for step in candidates(proof, goal, scheme)):
            raise Stuck


def bound_costs(proof: Proof, goal: Fact) -> None:
    """What is left of the goal, after the summed inequality, is about a sum of plain numbers and nothing else."""
    total = proof.hypotheses[-1][0]
    regret = next(atom for atom in total.atoms if atom.op == "Sum" and has_vector(atom))
    ours, theirs = (coefficient_of(value, regret) for value in (goal[0], total))
    rest = goal[0] - total * ours / theirs
    costs = form_in(rest, filter(has_vector, rest.atoms)).get(ONE, ZERO)

    def by_numbers(inner: Proof) -> None:
        inner.hypotheses = tuple(fact for fact in inner.hypotheses if not is_geometric(fact[0]))
        inner.context = dataclasses.replace(inner.context, general=())
        inner.reduce_to(costs, goal[1])

    proof.admit(costs)
    proof.say("It remains to show that {}.", (costs, goal[1]))
    proof.lemma(costs, goal[1], by_numbers)
    proof.add(costs, goal[1])
    close_plainly(proof, *goal)


def follow(proof: Proof, goal: Fact, scheme: Scheme) -> None:
    richer(proof).is_new("potential")
    if closing.is_plain(proof, scheme.high - scheme.low, NONNEGATIVE):
        budget, proof.budget = proof.budget, 1  # it ends the same whatever the budget
        proof.once((goal, scheme), partial(summed, goal=goal, scheme=scheme))
        proof.budget = budget
        return bound_costs(proof, goal) if scheme.regret else None

    def either(case: Proof) -> None:
        is_empty = case.holds(scheme.high - scheme.low, NEGATIVE)
        case.reduce_to(*goal) if is_empty else follow(case, goal, scheme)

    proof.cases(goal, scheme.high - scheme.low, [NONNEGATIVE, NEGATIVE], either)


def ranges(atoms: Sequence[Atom], updates: Sequence[rounds.Recurrence]) -> list[tuple[Value, ...]]:
    """Those of the sums and maxima; and from the start of a recurrence to an entry at hand, or to its end."""
    found = [limits(atom) for atom in atoms if atom.op in ("Sum", "Max") and (updates or has_vector(atom))]
    for update in updates:
        low, high = update.ends
        for state in update.states if low is not None else ():
            line = linear(state.atoms[0].args[0], INDEX.atoms[0])  # a running sum has none
            entries = [a.args[0] for a in atoms if rounds.is_state(a, [state]) and not a.args[0].closed]
            found += [(low, entry - line[1] - 1) for entry in entries[:1] if line and low is not None]
        found += [(low, high)] if low is not None and high is not None else []
    return [ends for ends in dict.fromkeys(found) if (ends[1] - ends[0]).rational is None][:MAX_RANGES]


def calls(proof: Proof, states: Sequence[Value]) -> Iterator[Value]:
    """The functions of one vector, to numbers, at the states."""
    for formula in rounds.hypotheses(proof):
        for atom in instances.shape_of(formula)[2]:
            is_call = atom.op == "family" and not atom.sort.vector and len(atom.args) == 1 and atom.args[0].vector
            if is_call and unknowns(atom.value):
                yield from (Atom("family", (state,), atom.detail).value for state in states if state.vector)


def step_sizes(proof: Proof, updates: Sequence[rounds.Recurrence]) -> Iterator[Value]:
    """The coefficients in the updates that are formulas in the round, as values in INDEX."""
    formulas = {}
    for formula in rounds.hypotheses(proof):
        (index, *_), links, _ = instances.shape_of(formula)
        for entry in rounds.entries(formula):
            line = linear(put(links[0], index.value, INDEX), entry.atoms[0]) if len(formula.clauses) == 1 else None
            if line and not isinstance(formula.body, Independent) and formula.body[0].op == "==":
                formulas[entry] = -line[1] / line[0]
    for update in rounds.updates_of(updates):
        point = {update.clauses[0].variable.name: INDEX}
        for term in filter(is_vector, (part for side in terms_of(update) for part in subterms(side))):
            for c, _ in components(evaluate(term, point)):
                rate = formulas.get(c.monic[1], c.monic[1]) * abs(c.monic[0])
                if INDEX.names <= rate.names and all(atom.op != "family" for atom in rate.all_atoms()):
                    yield rate


def schemes(proof: Proof, goal: Value) -> Iterator[Scheme]:
    updates = list(rounds.recurrences(proof))
    states = tuple(dict.fromkeys(state for update in updates for state in update.states))
    maxima = [atom.value for atom in proof.solved if atom.op == "Max"]
    atoms = closing.at_hand(proof, goal, *(atom.value for atom in proof.solved))
    vectors = [state for state in states if state.vector]
    named = [v for formula in rounds.hypotheses(proof) for link in instances.shape_of(formula)[1] for v in link.atoms]
    fixed = [v for v in fixed_vectors([*atoms, *named], states) if not unknowns(v) and not v.atoms[0].args]
    fixed += [v for atom in goal.all_atoms() if atom.op in ("Sum", "family") for v in atom.args if v.vector and v.atom]
    fixed = [v for v in dict.fromkeys(fixed) if not v.atoms[0].args]
    squares = [dot(x, y) for x, y in combinations_with_replacement(vectors, 2)]
    squares += [dot(x, z) for x in vectors for z in fixed]
    plain = [*dict.fromkeys(calls(proof, states)), *(state for state in states if not state.vector)]
    for low, high in ranges(closing.atoms_of([*maxima, goal]) if updates else atoms, updates):
        binders = tuple(atom for atom in atoms if atom.op in ("Sum", "Max") and limits(atom) == (low, high))
        terms = [a for a in binders if (line := linear(goal, a)) and not is_geometric(line[0])]
        weights = tuple(a for a in binders if a.op == "Sum" and not has_vector(a) and a not in terms)
        scheme = partial(Scheme, low, high, binders, states, weights)
        regret = combination(goal, [atom for atom in binders if atom.op == "Sum" and has_vector(atom)])[0]
        for rate in islice(step_sizes(proof, updates), 1) if regret and fixed else ():
            weight = norms.magnitude(proof, regret[0][0]) / (put(rate, INDEX, INDEX - 1) * 2)
            yield scheme((weight * gap(vectors[0], fixed[0]),), tuple(regret))
        yield scheme((*squares, *plain))
        if plain and not binders:  # for the last iterate
            yield scheme((*squares, *(each * (INDEX - low) for each in plain)))


def follow_any(proof: Proof, goal: Fact, found: Sequence[Scheme]) -> None:
    if not any(proof.attempt(partial(follow, goal=goal, scheme=scheme)) for scheme in found):
        raise Stuck


def spans_rounds(proof: Proof, goal: Value) -> bool:
    """Not so for a geometric rate, which is for induction; nor at an arbitrary index, which is one round already."""
    if any(atom.op in ("**", "exp", "Prod") for atom in goal.atoms) and not top_totals(goal):
        return False
    attained = [new.names for old, new in proof.solved.items() if old.op == "Max"]
    return goal.names <= richer(proof).reserved.union(*attained)


def moves(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Example: norm(Sum(x[i], (i, 1, n)))**2 <= n*Sum(norm(x[i])**2, (i, 1, n)) if n >= 1"""
    is_possible = goal[1] in (POSITIVE, NONNEGATIVE) and TELESCOPING in proof.search.statements
    if is_possible and spans_rounds(proof, goal[0]) and richer(proof).is_new("potential"):
        yield Move(int(not is_geometric(goal[0])), lambda inner: follow_any(inner, goal, list(schemes(inner, goal[0]))))
