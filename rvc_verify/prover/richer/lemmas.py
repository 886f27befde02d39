"""Applies lemmas, with terms for their sequences and random variables; unasked, where their `match` terms fit."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial, reduce
from itertools import islice
from operator import mul
from typing import NamedTuple

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.binders import LIMITS
from rvc_verify.kernel.certificate import SELF
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import gap
from rvc_verify.kernel.rules import quantifiers, statements
from rvc_verify.kernel.spelling import term_of
from rvc_verify.kernel.values import ONE, Atom, Value, factored
from rvc_verify.language import Binder, Comparison, Formula, Independent, Lambda, Statement, Term, substitute, subterms
from rvc_verify.language.terms import Substitution
from rvc_verify.prover.lemmas.shelf import entries
from rvc_verify.prover.richer import closing, rules
from rvc_verify.prover.richer.closing import atoms_of
from rvc_verify.prover.richer.instances import seeds
from rvc_verify.prover.richer.plugins import registered
from rvc_verify.prover.richer.state import richer
from rvc_verify.prover.richer.totals import INDEX, body, fingerprint, like
from rvc_verify.prover.richer.unifying import as_pattern, is_among, is_open, unify
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import Move, Proof, Stuck

Given = Mapping[str, Value | Term | Lambda]
MAX_MATCHES = 24  # of one lemma


class Instance(NamedTuple):
    name: str
    given: Given
    binders: list[Atom]  # of its conclusion


def show_formula(proof: Proof, formula: Formula, points: Sequence[Mapping[str, Value]], quiet: bool = True) -> None:
    """What a `general` step or a premise asks for, at the arbitrary values."""
    links = (formula,) if isinstance(formula, Comparison) else formula.body
    if isinstance(links, Independent):
        for prepare in registered("PREMISES"):
            prepare(proof, formula, points)
        return
    for link in links:
        if not proof.is_contradictory():
            fact = proof.read_link(link, points[0])
            (proof.show if quiet else proof.reduce_to)(*fact)
            proof.add(*fact)


def apply(proof: Proof, name: str, given: Given, quiet: bool = False) -> None:
    """Prove a lemma's assumptions for the given values and terms, and add its conclusion."""
    if name not in proof.search.statements:
        raise Stuck
    statement, plain = proof.search.statements[name], statements.plain_names(proof.search.statements[name])
    spelt = {key: term_of(item) if isinstance(item, Value) else item for key, item in given.items()}
    terms = {key: term for key, term in spelt.items() if key not in plain}
    point = {key: value_of(proof, given[key]) for key in plain}
    statements.require_arguments(proof.context, statement, point, terms)
    at = statements.renamed_point(point, terms)
    for link in statement.assume:
        if not quantifiers.depends_on_outcome(link):
            proof.show(*proof.read_link(statements.specialised_link(link, statement, terms), at))
    links = [statements.specialised_link(link, statement, terms) for link in statement.show]
    for link in () if statements.grants_definedness(statement) else links:
        proof.read_link(link, at)
    rules.use(proof, name, point, terms, show_formula)
    for link, original in zip(links, statement.show, strict=True):
        if name == SELF:
            proof.say("By the induction hypothesis: {}.", original.substitute(spelt))
        elif not quiet:
            proof.say(f"By {name}: {{}}.", original.substitute(spelt), use=name)
        value = gap(evaluate(link.left, at), evaluate(link.right, at))
        proof.add(value, proof.context.sign(value))


def value_of(proof: Proof, item: Value | Term | Lambda) -> Value:
    if isinstance(item, Lambda):
        raise Stuck
    value = item if isinstance(item, Value) else evaluate(item, {})
    proof.admit(value)
    return value


def fitted(patterns: Sequence[Term], atoms: Sequence[Atom], known: Substitution) -> Iterator[Substitution]:
    """Substitutions with which each pattern is one of the atoms."""
    if not patterns:
        yield known
        return
    pattern = substitute(patterns[0], known)
    if not is_open(pattern):
        with suppress(Rejected):
            if is_among(evaluate(pattern, {}), [atom.value for atom in atoms]):
                yield from fitted(patterns[1:], atoms, known)
        return
    for atom in atoms:
        for found in fittings_of(pattern, atom):
            yield from fitted(patterns[1:], [other for other in atoms if other != atom], {**known, **found})


@lru_cache(maxsize=20_000)
def fittings_of(pattern: Term, atom: Atom) -> list[Substitution]:
    """A sum fits up to a factor. A pattern that is not one function or binder must not be fitted to just anything."""
    op, targets = getattr(pattern, "op", ""), [atom.value]
    if op in ("+", "-", "*", "/") or (isinstance(pattern, Binder) and atom.op not in LIMITS):
        return []
    if op == "Min":
        targets = [-atom.value]
    elif op == atom.op == "Sum" and not atom.sort.vector:
        moving = [p**k for p, k in factored(body(atom))[1] if INDEX.names <= p.names]
        core = reduce(mul, moving, ONE)
        targets = [like(atom, core), like(atom, -core)] if moving else []
    for target in targets:
        if found := list(islice(unify(pattern, target, {}), MAX_MATCHES)):
            return found
    return []


def unmarked(found: Substitution) -> dict[str, Term | Lambda]:
    return {key[1:]: term for key, term in found.items()}


def is_complete(statement: Statement, given: Given) -> bool:
    return set(given) == {*statement.names, *statement.families}


@lru_cache(maxsize=2000)
def patterns_of(name: str) -> list[list[Term]]:
    return [[as_pattern(term) for term in terms] for terms in entries()[name].matches]


@lru_cache(maxsize=5000)
def instances_of(name: str, atoms: tuple[Atom, ...]) -> list[Instance]:
    """One for each conclusion that says something."""
    statement, found = entries()[name].statement, dict[tuple[Value, ...], Instance]()
    for patterns in patterns_of(name):
        for each in islice(fitted(patterns, atoms, {}), MAX_MATCHES):
            if is_complete(statement, given := unmarked(each)):
                with suppress(Rejected):
                    links = [link.substitute(given) for link in statement.show]
                    values = [gap(evaluate(link.left, {}), evaluate(link.right, {})) for link in links]
                    binders = [atom for atom in atoms_of(values) if atom.op in LIMITS]
                    prints = tuple(map(fingerprint, values))
                    is_identity = statement.show[0].op == "=="
                    if is_identity or any(value.rational is None for value in prints):
                        found.setdefault(tuple(values) if is_identity else prints, Instance(name, given, binders))
    return list(found.values())


@lru_cache(maxsize=2000)
def has_binders_only(name: str) -> bool:
    terms = [term for patterns in patterns_of(name) for term in patterns]
    return all(any(isinstance(part, Binder) for part in subterms(term)) for term in terms)


def unasked(proof: Proof, atoms: Sequence[Atom], standing: bool) -> Iterator[Instance]:
    is_random = any(atom.random or atom.op == "E" for atom in atoms)
    if not any(atom.op in LIMITS or atom.op == "dot" or atom.random for atom in atoms):
        return
    ops = {atom.op.removesuffix(" to oo") for atom in atoms}
    compound = tuple(atom for atom in atoms if atom.args or atom.op in LIMITS)
    with_binders = tuple(atom for atom in compound if any(part.op in LIMITS for part in atom.value.all_atoms()))
    for name, entry in entries().items():
        table = entry.table
        if "match" not in table or table.get("always", False) != standing or ("random" in table and not is_random):
            continue
        if any(needed <= ops for needed in entry.binders) and proof.search.statements.get(name) is entry.statement:
            yield from instances_of(name, with_binders if has_binders_only(name) else compound)


def is_new(proof: Proof, name: str, given: Given) -> bool:
    return richer(proof).is_new((name, frozenset(given.items())), random=bool(proof.search.statements[name].random))


def standing_facts(proof: Proof, goal: Fact) -> None:
    """The lemmas marked `always`, which bring in nothing that could distract the search."""
    for name, given, _ in list(unasked(proof, seeds(proof, [goal[0]]), standing=True)):
        if is_new(proof, name, given):
            proof.attempt(partial(apply, name=name, given=given), 0)


def moves(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Apply a lemma of the library. Those that speak most of the goal, and bring in least, come first.

    Example: Sum(a[i]*b[i], (i, 1, n))**2 <= Sum(a[i]**2, (i, 1, n))*Sum(b[i]**2, (i, 1, n))
    """

    def run(inner: Proof, chosen: Sequence[Instance]) -> None:
        applied = [inner.attempt(partial(apply, name=name, given=given)) for name, given, _ in chosen]
        if not any(applied):
            raise Stuck
        for name, given, _ in chosen:
            is_new(inner, name, given)
        inner.reduce_to(*goal)

    def shared(instance: Instance, others: Sequence[Atom]) -> int:
        return sum(is_among(atom.value, [other.value for other in others]) for atom in instance.binders)

    atoms, own = closing.at_hand(proof, goal[0]), goal[0].all_atoms()
    found = [each for each in unasked(proof, atoms, standing=False) if is_new(proof, each.name, each.given)]
    brought = [len(each.binders) - shared(each, atoms) for each in found]
    groups: dict[
        object, tuple[int, list[Instance]]
    ] = {}  # the instances of one lemma that bring in nothing go together
    for place, (each, new) in enumerate(zip(found, brought, strict=True)):
        groups.setdefault(place if new else each.name, (2 * new - shared(each, own), []))[1].append(each)
    for _, chosen in sorted(groups.values(), key=lambda group: group[0]):
        yield Move(1, partial(run, chosen=chosen))
