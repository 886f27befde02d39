"""Proves a whole statement: takes in its assumptions, shows its terms defined, and follows the author's hints."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from rvc_verify.kernel.certificate import SELF
from rvc_verify.kernel.context import Context
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import ANY, NONNEGATIVE, POSITIVE, RELATIONS, Signs
from rvc_verify.kernel.rules.quantifiers import opening
from rvc_verify.kernel.substitution import replace
from rvc_verify.kernel.values import Atom, Value, factored, variable
from rvc_verify.language import (
    NEGATE,
    App,
    Binder,
    Comparison,
    Statement,
    Term,
    Var,
    children,
    free_names,
    number,
    subterms,
)
from rvc_verify.language.hints import Hint
from rvc_verify.prover.algebra.homogeneous import homogenisations
from rvc_verify.prover.algebra.polynomials import coefficients, size
from rvc_verify.prover.lemmas.instances import establish, with_facts
from rvc_verify.prover.lemmas.matching import at_hand, instantiate, matches
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import Proof, Search, Stuck, Tactic
from rvc_verify.prover.strategies.analytic.logs import compare_logs
from rvc_verify.prover.strategies.analytic.substitution import T, change

# Sides that are products expand to many terms. From so many, their logs are compared too; from so many, first.
LONG_GOAL, VERY_LONG_GOAL = 13, 100
INEQUALITIES = [RELATIONS[relation] for relation in ("<", "<=", ">", ">=")]
ARITHMETIC = ("+", "-", "*", "/", NEGATE)
MAX_STANDARDISED = 8  # variables; each change rewrites the whole statement
TERM_BITS = 2  # what a term adds to the bulk of a statement, besides the bits of its coefficient


def assumed(statement: Statement, search: Search) -> Context:
    """The same object each time, so that `Proof.once` knows it again."""

    def find() -> Context:
        known = (*search.statements.values(), statement)
        return opening(statement, {name: symbol for other in known for name, symbol in other.symbols.items()})

    return search.recall(("assumed", statement), find)


def start(statement: Statement, search: Search, budget: int) -> Proof:
    proof = Proof(search, assumed(statement, search), budget=budget)
    facts = [value for value in proof.context.facts if not value.closed]
    for value in sorted(facts, key=lambda value: (max(atom.height for atom in value.atoms), size(value))):
        proof.add(value, proof.context.sign(value))
    return proof


def standardise(proof: Proof, statement: Statement) -> None:
    """Where a variable keeps occurring as a*x + b, make that the variable."""
    counts = Counter(part for side in statement.sides for part in subterms(side))
    for name in statement.names if len(statement.names) <= MAX_STANDARDISED else ():
        x = variable(name).atoms[0]
        parts = {part: evaluate(part, {}) for side in statement.sides for part in affine_parts(side, name)}
        if not parts or x in proof.solved or name in statement.classes:
            continue
        always = [value for part, value in parts.items() if counts[part] == counts[Var(name)]]
        if always and counts[Var(name)] > 1:
            best = always[0]
        elif Var(name) not in parts:
            best = min(dict.fromkeys([x.value, *parts.values()]), key=partial(bulk, statement, x))
        else:
            continue
        keeps_whole = name not in statement.integers or (proof.holds(best, None) and abs(best.monic[0]) == 1)
        if best != x.value and keeps_whole:
            proof.attempt(partial(change, x=x, part=best))


def bulk(statement: Statement, x: Atom, part: Value) -> int:
    """The size of the statement's coefficients once a part is named."""
    b, a = coefficients(part, x)
    values = [replace(evaluate(side, {}), x, (T - b) / a) for side in statement.sides]
    values += [arg for value in values for atom in value.all_atoms() for arg in atom.args]
    return sum(c.height_bits() + TERM_BITS for value in values for c in value.num.coeffs() + value.den.coeffs())


def affine_parts(term: Term, name: str, inside: bool = False) -> Iterator[Term]:
    """The largest subterms that are a*x + b with rational a and b, and their own parts in which b is not 0."""
    if name not in free_names(term) or isinstance(term, Binder):
        return
    plain = all(part.op in ARITHMETIC for part in subterms(term) if isinstance(part, App | Binder))
    if plain and free_names(term) == (name,):
        value = evaluate(term, {})
        if value.den.is_one() and value.num.total_degree() == 1:
            if not inside or len(value.num) > 1:
                yield term
            inside = True
    for arg in term.args if isinstance(term, App) else ():
        yield from affine_parts(arg, name, inside)


@dataclass
class Script:
    statement: Statement
    hints: Sequence[Hint]
    worked: set[Hint] = field(default_factory=set)
    failed: set[Hint] = field(default_factory=set)
    remaining: tuple[Proof, Fact] | None = None  # the goal at which the last attempt stopped

    @property
    def induction(self) -> str | None:
        return next((hint.name for hint in self.hints if hint.kind == "induction"), None)

    def run(self, search: Search, budget: int) -> Proof:
        proof = start(self.statement, search, budget)
        if not self.hints and not proof.context.absurd and self.statement.is_scalar:
            proof.once("standardise", partial(standardise, statement=self.statement))
        for link in self.statement.show:
            left, right = (proof.read(side, {}, self.condition) for side in (link.left, link.right))
            self.goal(proof, left, right, RELATIONS[link.op])
        return proof

    def condition(self, proof: Proof, value: Value, signs: Signs) -> None:
        def either(inner: Proof) -> None:
            if not inner.attempt(partial(establish, value=value, signs=signs)):
                self.follow(inner, self.hints, (value, signs))

        proof.lemma(value, signs, either, quiet=True)

    def goal(self, proof: Proof, left: Value, right: Value, signs: Signs) -> None:
        value = left - right
        if proof.holds(value, signs):
            if left.closed and right.closed:
                return proof.say("Evaluate both sides.")
            return proof.say("With the terms collected, this is plain: {}.", (value, signs))
        ways: list[Tactic] = [partial(self.follow, hints=self.hints, goal=(value, signs))]
        if not self.hints and signs in INEQUALITIES and len(value.num) >= LONG_GOAL and is_product(left, right):
            large, small = (left, right) if 1 in signs else (right, left)
            goal = large - small, NONNEGATIVE if 0 in signs else POSITIVE
            by_logs = partial(compare_logs, goal=goal, large=large, small=small)
            ways = [by_logs, *ways] if len(value.num) >= VERY_LONG_GOAL else [*ways, by_logs]
        if not self.hints and signs in INEQUALITIES:
            ways = [*homogenisations(assumed(self.statement, proof.search), (value, signs)), *ways]
        proof.lemma(
            value, signs, partial(Proof.any_of, tactics=ways, key=(value, proof.budget)) if len(ways) > 1 else ways[0]
        )

    def follow(self, proof: Proof, hints: Sequence[Hint], goal: Fact) -> None:
        """A hint that does not go through is passed over: after `cases`, it may be meant for the other case."""
        for i, hint in enumerate(hints):
            if proof.holds(*goal):
                return
            if hint.kind == "cases":
                found: list[Fact] = []
                if proof.attempt(lambda inner: found.append(inner.read_link(hint.links[0], {}, quietly))):  # noqa: B023
                    self.worked.add(hint)
                    value, signs = found[0]
                    return proof.cases(
                        goal, value, [signs, ANY - signs], partial(self.follow, hints=hints[i + 1 :], goal=goal)
                    )
            self.failed.add(hint)  # until it is through, for the time may run out
            if proof.attempt(partial(self.apply, hint=hint, goal=goal)):
                self.worked.add(hint)
        previous, self.remaining = self.remaining, (proof.fork(), goal)
        establish(proof, *goal)
        self.remaining = previous

    def apply(self, proof: Proof, hint: Hint, goal: Fact) -> None:
        if hint.kind == "induction":
            proof.say("By induction on {}.", variable(hint.name))
        elif hint.kind == "use":
            statement = proof.search.statements[hint.name]
            given = {name: proof.read(term, {}, quietly) for name, term in hint.values}
            own = {name: variable(name) for name in statement.names if name in self.statement.names}
            point = next(matches(statement, at_hand(proof, goal[0]), own | given), None)
            if point is None or any((name in statement.classes) != self.is_class(proof, point[name]) for name in point):
                raise Stuck
            if hint.name == SELF:
                if self.induction not in statement.integers:
                    raise Stuck
                quietly(proof, point[self.induction], NONNEGATIVE)
                quietly(proof, variable(self.induction) - point[self.induction], POSITIVE)
            instantiate(proof, hint.name, point, quietly)
        elif hint.kind == "have":
            for link in hint.links:
                fact = proof.read_link(link, {}, quietly)
                proof.say("We have {}.", link)
                quietly(proof, *fact)
                proof.add(*fact)
        else:
            raise Stuck
        if not proof.context.absurd:
            proof.is_contradictory(*(value for value, _ in proof.hypotheses))

    def is_class(self, proof: Proof, value: Value) -> bool:
        name = value.atom.detail if value.atom is not None and value.atom.op in ("var", "symbol") else ""
        symbol = proof.context.symbols.get(name)
        return name in self.statement.classes or (symbol is not None and symbol.sort == "class")


def is_product(*sides: Value) -> bool:
    """Whether logs would take the sides apart, and leave a function that was worth taking the log of."""
    factors = [(factor, k) for side in sides for factor, k in factored(side)[1]]
    has_function = any(atom.args for side in sides for atom in side.atoms)
    return has_function and sum(abs(k) for _, k in factors) > len(sides)


def quietly(proof: Proof, value: Value, signs: Signs) -> None:
    proof.lemma(value, signs, partial(establish, value=value, signs=signs), quiet=True)


def inductions(statement: Statement) -> Iterator[list[Hint]]:
    """Hints for an induction on each whole variable that ends a sum, is under a factorial or is in an exponent."""
    places = {"Sum": slice(2, 3), "factorial": slice(0, 1), "binomial": slice(0, 2), "**": slice(1, 2)}
    parts = [part for link in statement.show for side in (link.left, link.right) for part in subterms(side)]
    counted = free_names(
        *(
            arg
            for op, place in places.items()
            for part in parts
            if isinstance(part, App | Binder) and part.op == op
            for arg in children(part)[place]
        )
    )
    # The fewer factorials and coefficients a variable moves, the more of the hypothesis is like the goal.
    moved = Counter(
        name
        for part in parts
        if isinstance(part, App) and part.op in ("factorial", "binomial")
        for name in free_names(part)
    )
    for name in sorted(counted, key=moved.__getitem__):
        if name in statement.integers:
            before = App("-", (Var(name), number(1)))
            needed = [
                link.substitute({name: before})
                for link in statement.assume
                if name in free_names(link.left, link.right)
            ]
            cases = [Hint("cases", links=(link,)) for link in (*needed, Comparison(before, ">=", number(0)))]
            yield [Hint("induction", name), *cases, Hint("use", SELF, values=((name, before),))]


def contradiction(statement: Statement, search: Search, budget: int) -> Proof:
    proof = start(statement, search, budget)
    proof.say("No values meet all the assumptions.")
    values = [value for value, _ in proof.hypotheses]
    settled = proof.context.absurd or proof.is_contradictory(*values)
    if budget and not settled and not proof.attempt(search.contradict):
        for value, signs in proof.hypotheses:  # with the library's facts about opaque atoms
            if proof.attempt(partial(with_facts, value=value, signs=ANY - signs)):
                break
    if not proof.context.absurd:
        raise Stuck
    return proof
