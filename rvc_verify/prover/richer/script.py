"""Proves a whole richer statement: takes in its assumptions, shows its terms defined, and follows the hints."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

from rvc_verify.errors import InputError
from rvc_verify.kernel.binders import is_mean
from rvc_verify.kernel.certificate import SELF
from rvc_verify.kernel.context import Context
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import ANY, NONNEGATIVE, POSITIVE
from rvc_verify.kernel.reader import function_of, head
from rvc_verify.kernel.rules.quantifiers import depends_on_outcome, opening
from rvc_verify.kernel.spelling import term_of
from rvc_verify.kernel.values import Atom, Value, variable
from rvc_verify.language import (
    NEGATE,
    App,
    Binder,
    Clause,
    Comparison,
    Declarations,
    Formula,
    General,
    Lambda,
    Sort,
    Statement,
    Term,
    Var,
    children,
    free_names,
    substitute,
    text,
)
from rvc_verify.language.formulas import variables_of
from rvc_verify.language.hints import Hint
from rvc_verify.language.operators import AND
from rvc_verify.language.sorts import applications
from rvc_verify.language.terms import OO
from rvc_verify.prover import hint_runner
from rvc_verify.prover.lemmas.matching import matches, opaque
from rvc_verify.prover.lemmas.shelf import Shelf
from rvc_verify.prover.richer import closing, goals, lemmas, rules
from rvc_verify.prover.richer.state import RicherProof
from rvc_verify.prover.richer.sums import induction
from rvc_verify.prover.richer.unifying import as_pattern
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import Proof, Search, Stuck

Terms = dict[str, Term | Lambda]
MAX_READINGS = 3  # of a `use` hint that leaves some names open


def start(statement: Statement, search: Search, budget: int, shelf: Mapping[str, Statement]) -> RicherProof:
    known = search.statements.maps[0] if isinstance(search.statements, ChainMap) else search.statements
    symbols = {name: symbol for other in (*known.values(), statement) for name, symbol in other.symbols.items()}
    search.statements = ChainMap(known, shelf)  # type: ignore[arg-type]
    reserved = frozenset().union(statement.names, *statement.declared_names.values())
    proof = RicherProof(search, opening(statement, symbols), budget=budget, prove=goals.prove, reserved=reserved)
    rules.absorb(proof, Context())
    return proof


@dataclass
class Script(hint_runner.Script):
    shelf: Mapping[str, Statement] = field(default_factory=Shelf)
    declarations: Declarations = field(default_factory=Declarations)  # the claim's, and the symbols of its lemmas

    def run(self, search: Search, budget: int) -> Proof:
        proof = start(self.statement, search, budget, self.shelf)
        self.declarations = replace(self.statement.declarations, symbols=tuple(proof.context.symbols.items()))
        self.follow_all(proof, self.hints, self.statement.show)
        return proof

    def follow_all(self, proof: Proof, hints: Sequence[Hint], links: Sequence[Comparison]) -> None:
        """The hints before the first `cases` come first, since they may be what shows the claim's terms defined."""
        first = next((i for i, hint in enumerate(hints) if hint.kind == "cases"), len(hints))
        spoken = [evaluate(side, {}) for link in links for side in (link.left, link.right)]
        for hint in hints[:first]:
            self.take(proof, hint, spoken)
        for link in links:
            if proof.context.absurd:
                return
            goal = proof.read_link(link, {}, partial(self.condition_after, hints=hints[first:]))
            if proof.holds(*goal):
                proof.say("In normal form this is plain: {}.", link)
            proof.lemma(*goal, partial(self.follow, hints=hints[first:], goal=goal))
            proof.add(*goal)

    def condition_after(self, proof: Proof, value: Value, signs: frozenset[int], hints: Sequence[Hint]) -> None:
        self.remaining = proof.fork(), (value, signs)
        if not proof.attempt(lambda inner: inner.show(value, signs)):
            if not hints:
                raise Stuck
            proof.lemma(value, signs, partial(self.follow, hints=hints, goal=(value, signs)), quiet=True)

    def follow(self, proof: Proof, hints: Sequence[Hint], goal: Fact) -> None:
        for i, hint in enumerate(hints):
            if proof.holds(*goal):
                return
            found: list[Fact] = []
            if hint.kind != "cases":
                self.take(proof, hint, [goal[0]])
            elif proof.attempt(lambda inner: found.append(inner.read_link(self.marked(hint)[0], {}))):  # noqa: B023
                self.worked.add(hint)
                value, signs = found[0]
                rest = partial(self.follow, hints=hints[i + 1 :], goal=goal)
                return proof.cases(goal, value, [signs, ANY - signs], rest)
            else:
                self.failed.add(hint)
        self.remaining = proof.fork(), goal
        uses_itself = any((hint.kind, hint.name) == ("use", SELF) for hint in self.hints)
        if self.induction and not uses_itself:
            ways = induction.ways(proof, goal, variable(self.induction).atoms[0])
            proof.any_of([*ways, lambda inner: inner.reduce_to(*goal)], (goal, proof.hypotheses, proof.budget))
        else:
            proof.reduce_to(*goal)

    def take(self, proof: Proof, hint: Hint, spoken: Sequence[Value]) -> None:
        self.failed.add(hint)  # until it is through, for the time may run out
        way = partial(self.have, hint=hint) if hint.kind == "have" else partial(self.use, hint=hint, spoken=spoken)
        if hint.kind == "induction" or proof.context.absurd or proof.attempt(way):
            self.worked.add(hint)

    def marked(self, hint: Hint) -> tuple[Comparison, ...]:
        return tuple(self.formula(hint.links, ()).body)  # type: ignore[arg-type]

    def formula(self, links: Sequence[Comparison], clauses: Sequence[Clause]) -> General:
        """With the sorts that the claim declares, as the kernel will read it."""
        found = self.declarations.marked_formula(General(tuple(links), tuple(clauses)))
        assert isinstance(found, General)
        try:
            self.declarations.check(found)
        except InputError:
            raise Stuck from None
        return found

    def have(self, proof: Proof, hint: Hint) -> None:
        formula = self.formula(hint.links, hint.clauses)
        if self.is_for_every_outcome(formula) and proof.attempt(partial(self.generalise, formula=formula)):
            return
        if not hint.clauses:
            for link in self.marked(hint):
                fact = proof.read_link(link, {})
                proof.say("We have {}.", link)
                proof.lemma(*fact, lambda inner: inner.reduce_to(*fact), quiet=True)  # noqa: B023
                proof.add(*fact)
            return
        self.generalise(proof, formula)

    def is_for_every_outcome(self, formula: General) -> bool:
        """A fact about the present outcome is forgotten inside an expectation, which is where such a claim needs it."""
        is_plain = not any(map(depends_on_outcome, self.statement.show))
        return is_plain and not formula.clauses and depends_on_outcome(formula)

    def generalise(self, proof: Proof, formula: General) -> None:
        ways = [partial(rules.general, formula=formula, tactic=lemmas.show_formula)]
        if formula.clauses and formula.clauses[0].limits:
            ways.append(partial(induction.generalise, formula=formula))
        proof.any_of(ways, (formula, proof.hypotheses, proof.budget))
        proof.say("We have {}.", formula)  # type: ignore[arg-type]

    def given(self, lemma: Statement, hint: Hint) -> Terms:
        declarations, found = self.declarations, Terms()
        for key, term in hint.values:
            op, parameters = head(key)
            try:
                if op in lemma.families:
                    found[op] = function_of(parameters, text(term), lemma.families[op], declarations)
                else:
                    found[key] = declarations.marked(term)
            except InputError:
                raise Stuck from None
        return found

    def namesakes(self, lemma: Statement, hint: Hint) -> Terms:
        """The claim's own variables and families, for those of the lemma with the same names."""
        own, found = self.statement, Terms()
        for name in {*own.names, *(clause.variable.name for clause in hint.clauses)}.intersection(lemma.names):
            found[name] = own.declarations.variable(name)
        for op in lemma.families.keys() & own.families.keys():
            family = own.families[op]
            slots = [Var(f"t{k + 1}", sort=Sort(vector)) for k, vector in enumerate(family.takes_vector)]
            found[op] = Lambda(tuple(slot.name for slot in slots), App(op, tuple(slots), sort=family.sort))
        return found

    def use(self, proof: Proof, hint: Hint, spoken: Sequence[Value]) -> None:
        lemma = proof.search.statements[hint.name]
        given = self.given(lemma, hint)
        named = self.namesakes(lemma, hint) | given
        shown = General(tuple(link.substitute(named) for link in lemma.show))
        if hint.clauses or (lemmas.is_complete(lemma, named) and self.is_for_every_outcome(shown)):
            return self.use_throughout(proof, hint, named)
        # A claim about the entries at some index is wanted at every index.
        indices = set(free_names(*(arg for call in applications(*lemma.sides) for arg in call.args))) & lemma.integers
        indices -= {*given, *variables_of(*lemma.general)}
        fixed = {name: term for name, term in named.items() if name not in indices}
        if indices and hint.name != SELF and proof.attempt(partial(self.use_throughout, hint=hint, terms=fixed)):
            return
        atoms = closing.at_hand(proof, *spoken)
        for known in (named, given):
            for terms in islice(readings(lemma, known, atoms), MAX_READINGS):
                if proof.attempt(partial(self.use_at, name=hint.name, terms=terms)):
                    return
        if hint.name == SELF:
            raise Stuck
        self.use_throughout(proof, hint, named)

    def use_at(self, proof: Proof, name: str, terms: Terms) -> None:
        if name == SELF:
            smaller = terms.get(self.induction or "")
            if smaller is None or isinstance(smaller, Lambda) or self.induction not in self.statement.integers:
                raise Stuck
            proof.show(proof.read(smaller, {}), NONNEGATIVE)
            proof.show(variable(self.induction) - evaluate(smaller, {}), POSITIVE)
        lemmas.apply(proof, name, terms)

    def use_throughout(self, proof: Proof, hint: Hint, terms: Terms) -> None:
        """The lemma for all values of the hint's clauses and of the variables that it leaves open."""
        lemma = proof.search.statements[hint.name]
        left = [name for name in lemma.names if name not in terms]
        if not lemma.families.keys() <= terms.keys() or (lemma.random | lemma.classes) & set(left):
            raise Stuck
        spare = sorted(self.statement.vectors - set(self.statement.names) - {op[:-2] for op in self.statement.families})
        for name in left:
            if name in lemma.vectors and not spare:
                raise Stuck
            is_free = name not in self.statement.names and not any(
                name in group for group in self.statement.declared_names.values()
            )
            new = spare.pop() if name in lemma.vectors else name if is_free else rules.fresh_names(proof, f"{name}'")[0]
            terms = terms | {name: self.statement.declarations.variable(new)}
        bound = [(terms[name], name in lemma.integers) for name in left]
        clauses = clauses_for(bound, [link.substitute(terms) for link in lemma.assume])  # type: ignore[arg-type]
        formula = self.formula([link.substitute(terms) for link in lemma.show], [*hint.clauses, *clauses])

        def at(inner: Proof, _: Formula, points: Sequence[Mapping[str, Value]]) -> None:
            place = {name: term_of(value) for name, value in points[0].items()}
            self.use_at(inner, hint.name, {key: placed(term, place) for key, term in terms.items()})
            lemmas.show_formula(inner, formula, points)

        rules.general(proof, formula, at)
        proof.say(f"By {hint.name}: {{}}.", formula, use=hint.name)  # type: ignore[arg-type]


def placed(term: Term | Lambda, place: Mapping[str, Term]) -> Term | Lambda:
    if not isinstance(term, Lambda):
        return substitute(term, place)
    brought = set(free_names(*place.values()))
    names = tuple(f"{name}_" if name in brought else name for name in term.parameters)
    renamed = {old: Var(new) for old, new in zip(term.parameters, names, strict=True) if old != new}
    outer = {name: value for name, value in place.items() if name not in term.parameters}
    return Lambda(names, substitute(term.body, outer | renamed))


def clauses_for(variables: Sequence[tuple[Var, bool]], links: Sequence[Comparison]) -> Iterator[Clause]:
    """For each variable, whole or not, the assumptions in which it is the last to occur: as limits, or as a guard."""
    for i, (name, is_whole) in enumerate(variables):
        later = {other.name for other, _ in variables[i + 1 :]}
        ends: list[Term] = [App(NEGATE, (OO,)), OO]
        guard: Term | None = None
        for link in links:
            mentioned = set(free_names(link.left, link.right))
            if name.name not in mentioned or mentioned & later:
                continue
            low, high = (link.left, link.right) if link.op == "<=" else (link.right, link.left)
            is_limit = is_whole and link.op in ("<=", ">=")
            if is_limit and high == name and ends[0] == App(NEGATE, (OO,)) and name.name not in free_names(low):
                ends[0] = low
            elif is_limit and low == name and ends[1] == OO and name.name not in free_names(high):
                ends[1] = high
            else:
                event = App(link.op, (link.left, link.right))
                guard = App(AND, (guard, event)) if guard else event
        yield Clause(name, tuple(ends) * is_whole, guard, is_whole)


def landmarks(term: Term) -> Iterator[Term]:
    """The outermost binders, expectations, entries and calls."""
    if isinstance(term, Binder) or is_mean(term) or (isinstance(term, App) and term.sort is not None):
        yield term
    else:
        for part in children(term):
            yield from landmarks(part)


def readings(lemma: Statement, known: Terms, atoms: list[Atom]) -> Iterator[Terms]:
    """Terms for the names that a hint leaves open, with which the lemma speaks of atoms at hand."""
    if lemmas.is_complete(lemma, known):
        yield known
        return
    if lemma.is_scalar:
        point = {name: evaluate(term, {}) for name, term in known.items() if not isinstance(term, Lambda)}
        for values in matches(lemma, opaque(*(atom.value for atom in atoms)), point):
            yield {name: term_of(value) for name, value in values.items()}
        return
    patterns = [as_pattern(part) for link in lemma.show for side in (link.left, link.right) for part in landmarks(side)]

    def extended(rest: Sequence[Term], found: Mapping[str, Term | Lambda]) -> Iterator[Terms]:
        if lemmas.is_complete(lemma, terms := lemmas.unmarked(found)):
            yield terms
        elif rest:
            for larger in lemmas.fitted(rest[:1], atoms, found):
                yield from extended(rest[1:], larger)
            yield from extended(rest[1:], found)

    marked = {f"?{key}": term for key, term in known.items()}
    yield from extended(patterns, marked)
    sums = [pattern for pattern in patterns if isinstance(pattern, Binder)]
    ranges = [replace(pattern, body=App("?body[]", (Var(pattern.index),), sort=Sort())) for pattern in sums[:1]]
    for found in lemmas.fitted(ranges, atoms, marked) if ranges else ():  # only the limits are taken from a sum at hand
        yield from extended([], {key: term for key, term in found.items() if key != "?body[]"})
