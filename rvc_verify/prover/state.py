"""A proof under construction: the kernel's context, the hypotheses that the search works from, and the steps so far.

Each method that records a step runs the kernel's rule too, but the kernel checks the certificate afresh.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import lru_cache, partial
from typing import Any

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.certificate import SELF
from rvc_verify.kernel.context import Context
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import ANY, NONNEGATIVE, NONZERO, NULL, POSITIVE, RELATIONS, Signs, domain
from rvc_verify.kernel.rules import scalars, statements, totals
from rvc_verify.kernel.substitution import replace as substituted
from rvc_verify.kernel.values import ONE, Atom, Value, factored, variable
from rvc_verify.language import Comparison, Statement, Term
from rvc_verify.prover.algebra.polynomials import coordinates
from rvc_verify.prover.effort import Effort
from rvc_verify.prover.effort import Exhausted as Exhausted
from rvc_verify.prover.samples import Fact, Samples, samples
from rvc_verify.prover.steps import Arith, Define, Formula, Note, Rewrite, Step, Suppose, Termwise, Use

Tactic = Callable[["Proof"], object]
Prover = Callable[["Proof", Value, Signs], None]
TACTIC_PATIENCE = 180  # work in a first turn; a whole tactic has several moves to make
STRICTNESS_WORK = 75  # less than a turn, so that it is spent only once


class Stuck(Exception):
    """This way of proving the goal did not work."""


@dataclass(frozen=True)
class Move:
    """One way to go on. `cost` is taken from the budget; a `final` move ends the same whatever the budget."""

    cost: int
    run: Tactic
    final: bool = False


@dataclass
class Search(Effort):
    """What one search shares across its branches. The three procedures are filled in by `deepening.new_search`."""

    statements: Mapping[str, Statement]
    show: Prover
    add: Prover
    contradict: Tactic
    depth: int = 0


@lru_cache(maxsize=1000)
def fingerprint(context: Context) -> Hashable:
    """Equal for two contexts only if they are alike. Parts that are slow to compare must be the very same objects."""
    parts = (getattr(context, part.name) for part in fields(context) if part.name != "facts")
    others = tuple(part if isinstance(part, frozenset) else id(part) for part in parts)
    return frozenset(context.facts.items()), others


@dataclass
class Proof:
    search: Search
    context: Context
    # Each is evident in the context, and says that a simplified polynomial is > 0, >= 0, == 0 or != 0.
    hypotheses: tuple[Fact, ...] = ()
    solved: Mapping[Atom, Value] = field(default_factory=dict)  # atoms that an equation has eliminated
    budget: int = 0
    steps: list[Step] = field(default_factory=list)

    def fork(self, **changes: Any) -> "Proof":
        forked = object.__new__(type(self))  # several times faster than dataclasses.replace
        vars(forked).update(vars(self), steps=[], **changes)
        return forked

    def attempt(self, tactic: Tactic, budget: int | None = None) -> bool:
        """Run a tactic, and keep what it did only if it succeeds."""
        trial = self.fork(budget=self.budget if budget is None else min(budget, self.budget))
        try:
            tactic(trial)
        except (Stuck, Rejected):
            return False
        self.adopt(trial)
        return True

    def once(self, key: Hashable, tactic: Tactic) -> None:
        """Run a tactic, or repeat at no cost what it did when it was last run from this very state."""

        def run() -> tuple[Context, Proof | None]:  # the first context is kept so that the ids of its parts stay taken
            trial = self.fork()
            return self.context, trial if trial.attempt(tactic) else None

        state = fingerprint(self.context), self.hypotheses, tuple(self.solved.items()), self.budget
        _, after = self.search.recall((key, type(self).__name__, state), run)
        if after is None:
            raise Stuck
        self.adopt(after)

    def adopt(self, trial: "Proof") -> None:
        self.context, self.hypotheses, self.solved = trial.context, trial.hypotheses, trial.solved
        self.steps += trial.steps

    def any_of(self, tactics: Iterable[Tactic], key: Hashable) -> None:
        """Let tactics take turns until one succeeds. The key names this choice, should it come up again."""
        options = (partial(lambda tactic: self.attempt(tactic) or None, tactic) for tactic in tactics)
        if not self.search.first(options, key, TACTIC_PATIENCE, favour=1):
            raise Stuck

    def holds(self, value: Value, signs: Signs | None) -> bool:
        return self.context.holds(value, signs)

    def fresh(self, name: str) -> str:
        while name in self.context.names or name in self.context.symbols:
            name += "'"
        return name

    def say(self, words: str, *formulas: Formula, use: str | None = None, again: str | None = None) -> None:
        """A line of the readable proof."""
        statement = self.search.statements.get(SELF)
        self.steps.append(Note(words, formulas, self.context, use, statement=statement, again=again))

    def related(self, atoms: frozenset[Atom]) -> tuple[frozenset[Atom], tuple[Fact, ...]]:
        """The coordinates and hypotheses that are linked to some coordinates through hypotheses."""
        while True:
            facts = tuple(fact for fact in self.hypotheses if not atoms.isdisjoint(coordinates(fact[0])))
            reached = atoms.union(*(coordinates(value) for value, _ in facts))
            if reached == atoms:
                return atoms, facts
            atoms = reached

    def around(self, *values: Value) -> Samples:
        atoms, facts = self.related(frozenset().union(*map(coordinates, values)))
        return samples(facts, atoms, frozenset(atom for atom in atoms if self.context.is_whole(atom.value)))

    # The kernel's rules.

    def arith(self, *products: list[Value]) -> None:
        for factor in (factor for factors in products for factor in factors if factor.rational is None):
            if not factor.den.is_one() and self.context.sign(factor) >= NONZERO:  # 1/x has the sign of x
                inverse = factor**-1
                if inverse.den.is_one() and len(self.context.sign(inverse)) == 1:
                    self.arith([inverse, factor**2])
        self.context = scalars.arith(self.context, products)
        self.steps.append(Arith(products))

    def use(self, name: str, /, **point: Value) -> None:
        self.context = statements.use(self.context, self.search.statements[name], point)
        self.steps.append(Use(name, point))

    def rewrite(self, value: Value, old: Atom, new: Value) -> Value:
        self.context = scalars.rewrite(self.context, value, old.value, new)
        self.steps.append(Rewrite(value, old.value, new))
        return substituted(value, old, new)

    def define(self, name: str, value: Value) -> Value:
        name = self.fresh(name)
        self.context = scalars.define(self.context, name, value)
        self.steps.append(Define(name, value))
        return variable(name)

    def subproof(self, steps: list[Step], tactic: Tactic) -> scalars.Subproof:
        """A tactic in the shape that the kernel's rules take; its steps go to `steps`."""

        def run(context: Context) -> Context:
            inner = self.fork(context=context)
            tactic(inner)
            steps.extend(inner.steps)
            return inner.context

        return run

    def suppose(self, value: Value, signs: Signs, tactic: Tactic = lambda proof: None) -> None:
        """Rule out some signs of a value; the tactic finds the contradiction."""
        if self.context.sign(value) & signs:
            steps: list[Step] = []
            self.context = scalars.suppose(self.context, value, signs, self.subproof(steps, tactic))
            self.steps.append(Suppose(value, signs, steps))

    def conclude(self, value: Value, signs: Signs, steps: list[Step], quiet: bool = False) -> None:
        """Take a fact that the steps make evident. Their other facts and their names stay out of sight.

        The kernel admits the value before it reads the steps, so what they show of its domain does not count.
        """
        self.make_admissible(value)
        self.steps.append(Suppose(value, ANY - signs, steps, quiet))
        self.context = self.context.learn(value, signs)

    def make_admissible(self, value: Value) -> None:
        try:
            self.context.admit(value)
        except Rejected:
            self.admit(value)

    # Derived rules.

    def lemma(self, value: Value, signs: Signs, tactic: Tactic, quiet: bool = False) -> None:
        if not self.holds(value, signs):
            inner = self.fork()
            tactic(inner)
            inner.context.require(value, signs)
            self.conclude(value, signs, inner.steps, quiet)

    def show(self, value: Value, signs: Signs) -> None:
        """Search for a proof of a side condition."""
        self.lemma(value, signs, partial(Proof.search_for, value=value, signs=signs), quiet=True)

    def reduce_to(self, value: Value, signs: Signs) -> None:
        """Search for a proof of a main subgoal: one that the readable proof follows."""
        self.lemma(value, signs, partial(Proof.search_for, value=value, signs=signs))

    def search_for(self, value: Value, signs: Signs) -> None:
        self.once(("show", value, signs), lambda inner: self.search.show(inner, value, signs))

    def add(self, value: Value, signs: Signs) -> None:
        """Work from a fact that is evident."""
        self.once(("add", value, signs), lambda inner: self.search.add(inner, value, signs))

    def direction(self, value: Value, budget: int = 1) -> int:
        """1 or -1 once the value is proved never negative or never positive, strictly if that is as easy; else 0."""
        known = self.context.sign(value)
        if len(known) > 1 and not value.closed and (sign := self.around(value).direction(value)):
            weakly = partial(Proof.show, value=value * sign, signs=NONNEGATIVE)
            for tactic in (partial(show_if_easy, value=value * sign), weakly):
                if self.attempt(tactic, budget):
                    return sign
        if known <= NONNEGATIVE:
            return 1
        return 0 if 1 in known else -1

    def transfer(self, known: Value, equal: Value) -> None:
        """Give a value the signs of one that is known to equal it."""
        if known != equal:
            self.arith([known], [equal - known])

    def cases(self, goal: Fact, value: Value, parts: list[Signs], tactic: Tactic | None = None) -> None:
        """Prove the goal for each part of the signs of a value."""
        self.make_admissible(value)
        rest = self.fork()
        steps: list[Step] = []
        parts = [part for part in parts if part & self.context.sign(value)]
        for part in parts:
            branch = rest.fork(context=rest.context.learn(value, part))
            heading = None
            if not branch.holds(*goal):
                if len(parts) > 1:
                    heading = Note("Case {}:", [(value, part)], branch.context)
                branch.add(value, part)
                if not branch.holds(*goal) and not branch.is_contradictory(value):
                    (tactic or (lambda inner: inner.reduce_to(*goal)))(branch)
            branch.context.require(*goal)
            branch.steps.append(Arith([[goal[0]]]))  # meets the goal's negation
            steps.append(Suppose(value, part, branch.steps, heading=heading))
            rest.context = rest.context.learn(value, ANY - part)
        steps.append(Arith([[value]]))
        self.conclude(*goal, steps)

    def is_contradictory(self, *near: Value) -> bool:
        """Where no point is found to meet the hypotheses about some values, try to show that there is none."""
        return self.around(*near).empty and self.attempt(self.search.contradict)

    def demand(
        self, op: str, args: tuple[Value, ...], detail: Any = "", guarded: bool = False, *, by: Prover = show
    ) -> None:
        """Prove that an operation is defined; `by(proof, value, signs)` proves each condition."""
        if self.attempt(lambda inner: inner.context.demand(op, args, detail)):
            return

        def meet(conditions: list[tuple[Value, Signs | None]], inner: Proof) -> None:
            for value, signs in conditions:
                inner.admit(value)  # log(sqrt(n)) is log|n|/2, and nothing has yet shown that n != 0
                if signs is None:
                    inner.context.require(value, signs)
                else:
                    by(inner, value, signs)

        if not any(self.attempt(partial(meet, conditions)) for conditions in domain(op, args)):
            raise Stuck
        if op == "Sum" and detail is not None:

            def terms(inner: Proof, index: Value) -> None:
                detail.at(index, list(args[2:]), lambda *operation: inner.demand(*operation, by=by))

            self.termwise([(ONE, Atom(op, args, detail))], terms)

    def termwise(self, sums: list[tuple[Value, Atom]], tactic: Callable[["Proof", Value], None]) -> None:
        name, (first, last) = self.fresh("i"), sums[0][1].args[:2]
        steps: list[Step] = []

        def inside(inner: Proof) -> None:
            inner.add(variable(name) - first, NONNEGATIVE)
            inner.add(last - variable(name), NONNEGATIVE)
            tactic(inner, variable(name))

        products = [[coefficient, atom.value] for coefficient, atom in sums]
        self.context = totals.termwise(self.context, name, products, self.subproof(steps, inside))
        self.steps.append(Termwise(name, products, steps))

    def admit(self, *values: Value) -> None:
        """Prove that values are defined."""
        for value in values:
            if not value.names <= self.context.names:
                raise Stuck
            for atom in value.atoms:
                if atom not in self.context.defined:
                    self.admit(*atom.args)
                    self.demand(atom.op, atom.args, atom.detail)
            for factor, _ in factored(value.denominator)[1]:
                if not self.holds(factor, NONZERO):
                    self.direction(factor, self.budget)
                    self.show(factor, NONZERO)
            self.context = self.context.learn_defined(value)

    def read(self, term: Term, point: Mapping[str, Value], by: Prover = show) -> Value:
        """Prove that a term is defined as it is written."""
        value = evaluate(term, point, lambda *operation: self.demand(*operation, by=by))
        self.admit(value)
        return value

    def read_link(self, link: Comparison, point: Mapping[str, Value], by: Prover = show) -> Fact:
        """Prove both sides defined, and give the comparison as a condition on their difference."""
        return self.read(link.left, point, by) - self.read(link.right, point, by), RELATIONS[link.op]


NEGATIVE = ANY - NONNEGATIVE
# The two ways to split on the sign of a value.
WEAK = [NONNEGATIVE, NEGATIVE]
THREE_WAYS = [POSITIVE, NEGATIVE, NULL]


def show_if_easy(proof: Proof, value: Value) -> None:
    """Positive. That may be true and hard to show, and yet not be needed."""

    def briefly(inner: Proof) -> None:
        show = partial(Proof.show, value=value, signs=POSITIVE)
        if not inner.search.within(STRICTNESS_WORK, partial(inner.attempt, show)):
            raise Stuck

    proof.once(("strictly", value), briefly)


def using(name: str, /, **point: Value) -> Tactic:
    return lambda proof: proof.use(name, **point)


def split(goal: Fact, value: Value, parts: list[Signs], cost: int) -> Move:
    return Move(cost, lambda proof: proof.cases(goal, value, parts))


Strategy = Callable[[Proof, Fact], Iterator[Move]]
