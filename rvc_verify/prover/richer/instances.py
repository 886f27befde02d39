"""Instances of the general hypotheses, at the places that the goal and the other facts speak of."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice, product

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import Signs, gap
from rvc_verify.kernel.rules.dependence import COINS
from rvc_verify.kernel.rules.quantifiers import depends_on_outcome
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value, variable
from rvc_verify.language import General, Independent, Var
from rvc_verify.prover.algebra.polynomials import coordinates, size
from rvc_verify.prover.richer import closing, rules
from rvc_verify.prover.richer.closing import atoms_of
from rvc_verify.prover.richer.matching import TRIGGERS, WEAK_TRIGGERS, extensions, filled, head, unknowns
from rvc_verify.prover.richer.state import aside, richer
from rvc_verify.prover.state import Proof, Prover, Stuck

MAX_PLACEMENTS = 40  # of one formula, in one round
MAX_ROUNDS = 3
MAX_SIZE = 12  # of a fact about other things that may help with an instance's condition
MAX_AGE = 1  # of an atom whose instances may bring in further atoms


@lru_cache(maxsize=2000)
def shape_of(formula: General) -> tuple[list[Atom], list[Value], list[Atom]]:
    """A formula's unknowns, its links as values in those, and the atoms by which it is recognised."""
    point = {c.variable.name: variable(f"?{c.variable.name}", c.variable.sort) for c in formula.clauses}
    if isinstance(formula.body, Independent):
        sides, links = [evaluate(member, point) for member in formula.body.members], []
    else:
        sides = [evaluate(side, point) for link in formula.body for side in (link.left, link.right)]
        links = [gap(left, right) for left, right in zip(sides[::2], sides[1::2], strict=True)]
    guards = [evaluate(s, point) for c in formula.clauses for link in c.conditions for s in (link.left, link.right)]
    atoms = [atom for atom in atoms_of(sides + guards) if unknowns(atom.value)]
    patterns = [atom for atom in atoms if atom.op in TRIGGERS]
    covered = {unknown for pattern in patterns for unknown in unknowns(pattern.value)}
    patterns += [atom for atom in atoms if atom.op in WEAK_TRIGGERS and not covered >= set(unknowns(atom.value))]
    return [value.atoms[0] for value in point.values()], links, patterns


def placements(proof: Proof, formula: General, atoms: Sequence[Atom]) -> Iterator[list[Value]]:
    """Values for the clauses, with which the formula speaks of some of the atoms."""
    heads = {head(pattern) for pattern in shape_of(formula)[2]}
    vectors = tuple(atom.value for atom in atoms if atom.sort.vector)
    if any(arg.vector for pattern in shape_of(formula)[2] if pattern.op == "family" for arg in pattern.args):
        # An argument that nothing fixes is a point at which some function is taken, and never a gradient.
        points = dict.fromkeys(arg for atom in atoms if atom.op == "family" for arg in atom.args if arg.vector)
        named = [vector for vector in vectors if not any(arg.vector for arg in vector.atoms[0].args)]
        vectors = tuple(points | dict.fromkeys(named if len(points) < 2 else ()))
    return iter(placed(formula, tuple(atom for atom in atoms if head(atom) in heads), vectors))


@lru_cache(maxsize=5000)
def placed(formula: General, atoms: tuple[Atom, ...], vectors: tuple[Value, ...]) -> list[list[Value]]:
    wanted, links, patterns = shape_of(formula)
    if links and not any(map(unknowns, links)) and not any(clause.limits for clause in formula.clauses):
        return [[ZERO if name.sort.vector else ONE for name in wanted]]  # it says the same wherever it is taken
    found: dict[tuple[Value, ...], None] = {}
    for point in extensions(patterns, atoms, {}):
        if point or not patterns:  # a vector that nothing has fixed may be any at hand
            choices = [[point[name]] if name in point else vectors if name.sort.vector else [] for name in wanted]
            found |= dict.fromkeys(islice(product(*choices), MAX_PLACEMENTS))
    return [list(values) for values in islice(found, MAX_PLACEMENTS)]


def meet_clauses(proof: Proof, formula: General, values: Sequence[Value], by: Prover = aside) -> None:
    point: dict[str, Value] = {}
    for clause, value in zip(formula.clauses, values, strict=True):
        if clause.whole and not proof.holds(value, None):
            raise Stuck
        proof.admit(value)
        for link in clause.bounds(Var("?")):
            by(proof, *proof.read_link(link, point | {"?": value}, by))
        point[clause.variable.name] = value
        for link in clause.conditions:
            by(proof, *proof.read_link(link, point, by))


def instantiate(proof: Proof, formula: General, values: Sequence[Value], by: Prover = aside) -> None:
    meet_clauses(proof, formula, values, by)
    before = proof.context
    rules.instance(proof, formula, values)
    rules.absorb(proof, before)
    for link in links_at(formula, values):
        proof.add(link, proof.context.sign(link))


def links_at(formula: General, values: Sequence[Value]) -> list[Value]:
    wanted, links, _ = shape_of(formula)
    return [filled(link, dict(zip(wanted, values, strict=True))) for link in links]


def readily(proof: Proof, value: Value, signs: Signs) -> None:
    """A condition that needs no instance of its own."""
    if closing.is_plain(proof, value, signs):
        return
    is_linear = value.den.is_one() and value.num.total_degree() <= 1 and coordinates(value) == set(value.atoms)
    if value.closed or (is_linear and proof.holds(value, None)):
        raise Stuck
    facts = [
        fact
        for fact in closing.relevant(proof, value)
        if size(fact[0]) <= MAX_SIZE or coordinates(fact[0]) <= coordinates(value)
    ]
    proof.lemma(value, signs, partial(closing.scalar, value=value, signs=signs, facts=facts), quiet=True)


def seeds(proof: Proof, values: Sequence[Value]) -> list[Atom]:
    """The atoms at hand; for a side condition, only those that are linked to it."""
    if proof.budget or not richer(proof).is_within("side condition"):
        return closing.at_hand(proof, *values)
    own = {atom for value in values for atom in coordinates(value) if atom.args or not proof.holds(atom.value, None)}
    return atoms_of([*values, *(value for value, _ in proof.hypotheses if not own.isdisjoint(coordinates(value)))])


def saturate(proof: Proof, *values: Value) -> None:
    """Add the instances that speak of the atoms at hand, and then those that speak of the atoms they bring in."""
    state = richer(proof)
    state.ages = {**state.ages, **dict.fromkeys(atoms_of(values), 0)}
    for _ in range(MAX_ROUNDS):
        before, atoms = proof.hypotheses, seeds(proof, values)
        for formula in proof.context.general:
            if formula != COINS and not isinstance(formula.body, Independent):
                with suppress(Rejected):
                    for place in placements(proof, formula, atoms):
                        take(proof, formula, place, set(atoms))
        if proof.hypotheses == before or proof.context.absurd:
            return


def take(proof: Proof, formula: General, place: list[Value], present: set[Atom]) -> None:
    state = richer(proof)
    random = is_about_outcome(formula) or any(value.random for value in place)
    task = random, (formula, *place)
    if task in state.done or proof.context.absurd:
        return
    with suppress(Rejected):
        links = links_at(formula, place)
        mentioned = [atom for atom in atoms_of(links) if atom.op in TRIGGERS]
        wanted, _, patterns = shape_of(formula)
        triggers = atoms_of(filled(pattern.value, dict(zip(wanted, place, strict=True))) for pattern in patterns)
        ages = [state.ages.get(atom, 0) for atom in triggers if atom in present and atom.op in TRIGGERS]
        age = max([min(ages, default=0), *(state.ages.get(atom, 0) for atom in atoms_of(place))])
        new = [atom for atom in mentioned if atom not in present and atom not in state.ages]
        if new and age > MAX_AGE - (not proof.budget):
            return
        # As with f(u + v) <= f(u) + f(v), each new call would be the start of many more.
        breeds = any(atom.op == "family" and any(len(arg.num) > 1 for arg in atom.args) for atom in new)
        if breeds and max(ages, default=0) and not any(clause.limits for clause in formula.clauses):
            return
        proof.search.tick()
        if proof.attempt(partial(instantiate, formula=formula, values=place, by=readily), 0):
            state.done |= {task}
            state.ages = {**state.ages, **dict.fromkeys(new, age + 1)}


def name_instance(proof: Proof, value: Value) -> None:
    """If a goal is just an instance of a `for all` that has been taken, the readable proof says at which values."""
    for formula in proof.context.general:
        if isinstance(formula.body, Independent) or any(clause.whole for clause in formula.clauses):
            continue
        for place in placements(proof, formula, seeds(proof, [value])):
            with suppress(Rejected):
                if any(link != ZERO and link.monic[1] == value.monic[1] for link in links_at(formula, place)):
                    settings = ", ".join(f"{clause.variable.name} = {{}}" for clause in formula.clauses)
                    return proof.say(f"This is the hypothesis at {settings}.", *place)


is_about_outcome = lru_cache(maxsize=2000)(depends_on_outcome)
