"""What is known at one place in a proof: the possible signs of some values, all of them defined.

A context stands for the points (values of its names) at which all its facts hold. What is *evident* in it is a fixed
look-up, never a search, and more facts never make less evident.

With random variables, a point includes one outcome. A fact about a random value is about that outcome only, and a name
that a step brings in is a plain number, even if it is chosen by looking at the outcome. A context stands for almost
all of its outcomes.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from rvc_verify.kernel import balls
from rvc_verify.kernel.binders import CONDITIONAL_MEAN, LIMITS
from rvc_verify.kernel.evaluation import Body, Demand, evaluate
from rvc_verify.kernel.functions import (
    ANY,
    NONNEGATIVE,
    NONZERO,
    NULL,
    POSITIVE,
    RELATIONS,
    Condition,
    Signs,
    domain,
    gap,
)
from rvc_verify.kernel.spelling import spelt
from rvc_verify.kernel.values import ZERO, Atom, Rejected, Value, cached_property, factored
from rvc_verify.language import Comparison, General, Independent, Symbol, Term

NEVER: Signs = frozenset()


@lru_cache(maxsize=64)
def times(a: Signs, b: Signs) -> Signs:
    return frozenset(x * y for x in a for y in b)


@lru_cache(maxsize=64)
def plus(a: Signs, b: Signs) -> Signs:
    return frozenset(s for x in a for y in b for s in (ANY if x * y < 0 else [x or y]))


def scaled(signs: Signs, factor: Any) -> Signs:
    return signs if factor > 0 else times(signs, ANY - NONNEGATIVE if factor < 0 else NULL)


def wording(condition: Condition) -> str:
    value, signs = condition
    relation = next((f"{relation} 0" for relation, allowed in RELATIONS.items() if allowed == signs), "is whole")
    return f"{spelt(value)} {relation}"


class Unmet(Rejected):
    """Conditions that are not evident. The search meets many of these and reads few, so the words are made late."""

    def __init__(self, preamble: str, alternatives: list[list[Condition]]) -> None:
        self.preamble, self.alternatives = preamble, alternatives

    def __str__(self) -> str:
        return self.preamble + "; or ".join(", ".join(map(wording, conditions)) for conditions in self.alternatives)


@dataclass(frozen=True, eq=False)
class Context:
    names: frozenset[str] = frozenset()  # every variable that a fact may mention
    integers: frozenset[str] = frozenset()
    symbols: Mapping[str, Symbol] = field(default_factory=dict)
    facts: Mapping[Value, Signs] = field(default_factory=dict)  # keyed on monic values
    defined: frozenset[Atom] = frozenset()
    absurd: bool = False  # no point meets the facts
    general: tuple[General, ...] = ()  # the hypotheses, and what `general` steps have proved
    independent: tuple[tuple[Independent, Mapping[str, Value]], ...] = ()  # instances of those, each with its point
    written: tuple[General, ...] = ()  # the expectations that the statement takes to be finite
    finite: frozenset[Atom] = frozenset()  # instances of those: defined, once their bodies are
    sure: tuple[Comparison, ...] = ()  # the assumptions that hold at almost every outcome
    fixed: frozenset[str] = frozenset()  # the names that were chosen before the outcome

    @cached_property
    def looked_up(self) -> dict[Value, Signs]:
        return {}

    def changed(self, **parts: Any) -> "Context":
        """As dataclasses.replace, which is several times slower."""
        context = object.__new__(Context)
        vars(context).update(vars(self), looked_up={}, **parts)
        return context

    def sign(self, value: Value) -> Signs:
        """The signs that a defined value may have, from what is known of it and of its factors."""
        if self.absurd:
            return NEVER
        if value.rational is not None:  # no fact is kept about a rational
            return scaled(POSITIVE, value.rational)
        if (signs := self.looked_up.get(value)) is None:
            scale, factors = factored(value)
            signs = scaled(POSITIVE, scale)
            for factor, k in factors:
                own = self.direct_sign(factor) & (ANY if k > 0 else NONZERO)
                signs = times(signs, own if k % 2 else frozenset(s * s for s in own))
            signs = self.looked_up[value] = signs & self.direct_sign(value)
        return signs

    def direct_sign(self, value: Value) -> Signs:
        scale, unit = value.monic
        signs = self.facts.get(unit, ANY)
        if unit.closed and (known := balls.sign(unit)) is not None:
            signs &= {known}
        match unit.atom:
            case None:
                pass
            case Atom(op="exp"):
                signs &= POSITIVE
            case Atom(op="sqrt" | "abs", args=(x,)):
                signs &= {s * s for s in self.sign(x)}
            case Atom(op="step", args=(x,)):
                signs &= {int(s > 0) for s in self.sign(x)}
            case Atom(op="dot", args=(u, v)) if u == v:
                signs &= NONNEGATIVE
        return scaled(signs, scale)

    def is_whole(self, value: Value) -> bool:
        def whole(atom: Atom) -> bool:
            match atom.op, atom.args:
                case "var", ():
                    return atom.detail in self.integers
                case "symbol", _:
                    return self.symbols[atom.detail].sort == "integer"
                case "family", _:
                    return atom.sort.whole
                case "factorial", (x,):
                    return self.is_whole(x)
                case "**", (x, y):
                    return self.is_whole(x) and self.is_whole(y) and self.sign(y) <= NONNEGATIVE
            return atom.op in ("floor", "binomial", "step", "dim", "size", "vcdim", "pattern")

        return value.den.is_one() and all(c.q == 1 for c in value.num.coeffs()) and all(map(whole, value.atoms))

    def holds(self, value: Value, signs: Signs | None) -> bool:
        return self.is_whole(value) if signs is None else self.sign(value) <= signs

    def fails(self, value: Value, signs: Signs | None) -> bool:
        if signs is not None:
            return not self.sign(value) & signs
        below = balls.floor(value)
        return below is not None and self.holds(value - below, POSITIVE)

    def require(self, value: Value, signs: Signs | None) -> None:
        if not self.holds(value, signs):
            raise Unmet("it is not known that ", [[(value, signs)]])

    def learn(self, value: Value, signs: Signs) -> "Context":
        """Add a fact, unchecked: for rules, once they have justified it. A nonzero value has nonzero factors."""
        if value.vector:
            raise Rejected("a vector has no sign")
        signs &= self.sign(value)
        if not signs or value.rational is not None:
            return self if signs else self.changed(absurd=True)
        facts = dict(self.facts)
        for part, allowed in [(value, signs), *((p, NONZERO) for p, _ in factored(value)[1] if 0 not in signs)]:
            scale, unit = part.monic
            facts[unit] = facts.get(unit, ANY) & scaled(allowed, scale)
        return self.changed(facts=facts)

    def learn_domain(self, op: str, args: tuple[Value, ...]) -> "Context":
        """Add what follows from an operation being defined."""
        alternatives, context = domain(op, args), self
        for value, signs in alternatives[0] if len(alternatives) == 1 else []:
            context = context if signs is None or context.holds(value, signs) else context.learn(value, signs)
        return context

    def learn_defined(self, value: Value) -> "Context":
        """Add, unchecked, that a value is defined. Of a binder's holes nothing follows: no term may need them."""
        context = self.learn_domain("/", (value, value.denominator))
        for atom in value.atoms:
            if atom not in context.defined:
                for arg in atom.args[: LIMITS.get(atom.op)]:
                    context = context.learn_defined(arg)
                context = context.learn_domain(atom.op, atom.args).changed(defined=context.defined | {atom})
        return context

    def demand(self, op: str, args: tuple[Value, ...], detail: Any = "", guarded: bool = False) -> None:
        """Check that an operation on defined values is defined."""
        alternatives, is_binder = domain(op, args), isinstance(detail, Body)
        if (alternatives == [[]] and not is_binder) or self.absurd or Atom(op, args, detail) in self.defined:
            return
        if is_binder:
            raise Rejected(f"{op} is defined only once the rule `termwise` or another has shown it to be")
        if not any(all(self.holds(*condition) for condition in conditions) for conditions in alternatives):
            raise Unmet(f"{op.rstrip('|')} is not known to be defined: it needs ", alternatives)

    def admit(self, *values: Value) -> None:
        """Check that values are defined numbers, and mention only this context's names."""
        if any(value.vector for value in values):
            raise Rejected("a number is needed, not a vector")
        self.admit_any(*values)

    def admit_any(self, *values: Value) -> None:
        """The same, for numbers or vectors."""
        pending, seen = list(values), set[Atom]()
        while pending:
            value = pending.pop()
            if not value.names <= self.names:
                raise Rejected(f"{min(value.names - self.names)} is not a variable here")
            for atom in value.atoms:
                if atom not in self.defined and atom not in seen:
                    seen.add(atom)
                    pending += atom.args
                    self.demand(atom.op, atom.args, atom.detail)
            self.require(value.denominator, NONZERO)

    def read(self, link: Comparison, point: Mapping[str, Value]) -> tuple["Context", Value, Signs]:
        """Check that both sides, as written, are defined; give the comparison as a condition on their difference."""
        difference = gap(self.value_of(link.left, point), self.value_of(link.right, point))
        return self.learn_defined(difference), difference, RELATIONS[link.op]

    def value_of(self, term: Term, point: Mapping[str, Value]) -> Value:
        return evaluate(term, point, self.demand)

    def with_name(self, name: str, whole: bool) -> "Context":
        if name in self.names:
            raise Rejected(f"the name {name} is already in use")
        return self.changed(names=self.names | {name}, integers=self.integers | ({name} if whole else set()))

    def learn_terms(self, compute: Callable[[Demand], Value]) -> tuple["Context", Value]:
        """Add, unchecked, that what `compute` evaluates is defined as it is written."""
        context = self

        def defined(op: str, args: tuple[Value, ...], detail: Any, guarded: bool) -> None:
            nonlocal context
            if not guarded:  # an empty sum is defined whatever its summand
                context = context.learn_domain(op, args)
                if isinstance(detail, Body):
                    context = context.learn_defined(Atom(op, args, detail).value)

        try:
            value = compute(defined)
        except Rejected:
            if context.absurd:  # as for 1/0, which has no value to go on with
                return context, ZERO
            raise
        return context.learn_defined(value), value

    def learn_link(self, link: Comparison, point: Mapping[str, Value]) -> "Context":
        """Add, unchecked, that a comparison is met. It is met only where its terms are defined."""
        context, difference = self.learn_terms(
            lambda demand: gap(evaluate(link.left, point, demand), evaluate(link.right, point, demand))
        )
        return context.learn(difference, RELATIONS[link.op])

    def at_another_outcome(self) -> "Context":
        """For almost any outcome, drawn afresh: what does not depend on the outcome is kept, and so are the names."""
        facts = {value: signs for value, signs in self.facts.items() if not value.random}
        defined = frozenset(atom for atom in self.defined if not atom.random or atom.op == CONDITIONAL_MEAN)
        context = self.changed(facts=facts, defined=defined, fixed=self.names)
        for link in self.sure:
            context = context.learn_link(link, {})
        return context

    def require_fixed(self, names: frozenset[str]) -> None:
        """Before a fact that holds almost surely is taken at this outcome. Each value of the names may have its own
        exceptional outcomes, so a name must not be chosen by the outcome, unless it has countably many values."""
        if chosen := names - self.fixed - self.integers:
            raise Rejected(f"{min(chosen)} may depend on the outcome")
