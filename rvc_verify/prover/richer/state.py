"""A proof of a richer goal. It keeps its hypotheses as they come, and hands the scalar prover only those it needs."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.binders import FINITE, LIMITS
from rvc_verify.kernel.context import scaled
from rvc_verify.kernel.evaluation import Body, body_at
from rvc_verify.kernel.functions import ANY, NONNEGATIVE, NULL, POSITIVE, RELATIONS, Signs, gap
from rvc_verify.kernel.values import ONE, Atom, Value
from rvc_verify.language import Comparison, Term
from rvc_verify.prover.algebra.polynomials import content, linear
from rvc_verify.prover.richer import closing, rewriting, rules
from rvc_verify.prover.richer.plugins import registered
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import Move, Proof, Prover, Strategy, Stuck

SETTLED_COST = 2


def aside(proof: Proof, value: Value, signs: Signs) -> None:
    proof.show(value, signs)


def oriented(value: Value, signs: Signs) -> Fact:
    """The same fact, as one of >, >=, == and !=."""
    return (-value, scaled(signs, -1)) if 1 not in signs and signs != NULL else (value, signs)


@dataclass
class RicherProof(Proof):
    """`solved` holds the atoms that are rewritten wherever they occur: an index that a case has fixed, a Max that is
    attained, a total that is expressed by others."""

    prove: Prover = aside  # the search for a goal; see `goals`
    reserved: frozenset[str] = frozenset()  # declared names, which a new plain variable cannot take
    index: Value | None = None  # the arbitrary index, while the terms of sums are compared
    done: frozenset[tuple[bool, Hashable]] = frozenset()  # see `is_new`
    ages: Mapping[Atom, int] = field(default_factory=dict)  # the number of instances that it took to bring in an atom

    def adopt(self, trial: Proof) -> None:
        super().adopt(trial)
        self.done, self.ages = richer(trial).done, richer(trial).ages

    def is_new(self, task: Hashable, random: bool = False) -> bool:
        """True the first time that a branch meets a task. One about random values is new again at another outcome."""
        if (random, task) in self.done:
            return False
        self.done |= {(random, task)}
        return True

    def forget_outcome(self) -> None:
        self.hypotheses = tuple(fact for fact in self.hypotheses if not fact[0].random)
        self.solved = {old: new for old, new in self.solved.items() if not (old.random or new.random)}
        self.done = frozenset(entry for entry in self.done if not entry[0])

    def fresh(self, name: str) -> str:
        name = super().fresh(name)
        return self.fresh(name + "'") if name in self.reserved else name

    def add(self, value: Value, signs: Signs) -> None:
        signs = self.context.sign(value)
        if value.closed or not signs or signs == ANY:
            return
        value, signs = oriented(value, signs)
        value /= content(value)
        self.hypotheses = tuple(fact for fact in self.hypotheses if fact[0].monic[1] != value.monic[1])
        if signs == POSITIVE and self.holds(value, None):
            self.use("integer-gap", n=value)
            return self.add(value - 1, NONNEGATIVE)
        if signs != NULL or not self.fixes_index(value):
            self.hypotheses += ((value, signs),)

    def fixes_index(self, equation: Value) -> bool:
        """Solve an equation between whole variables, for a local one if there is any."""
        if not self.holds(equation, None) or any(atom.op != "var" or atom in self.solved for atom in equation.atoms):
            return False
        for atom in sorted(equation.atoms, key=lambda atom: atom.detail in self.reserved):
            if (parts := linear(equation, atom)) and parts[0] in (ONE, -ONE):
                rewriting.solve(self, atom, -parts[1] / parts[0])
                return True
        return False

    def show(self, value: Value, signs: Signs) -> None:
        if not closing.is_plain(self, value, signs):
            self.lemma(value, signs, lambda inner: richer(inner).prove_aside(value, signs), quiet=True)
            self.add(value, signs)
            self.is_new(("side condition", value.monic[1]))

    def prove_aside(self, value: Value, signs: Signs) -> None:
        self.is_new("side condition")
        self.index = None
        self.prove(self, value, signs)

    def enter_terms(self, index: Value | None) -> None:
        self.index = index
        self.done = self.done - {(False, "guess")} | {(False, "terms")}

    def handicap(self, value: Value) -> int:
        """The cost of work on a goal's sums. While terms are compared, those free of the index are just numbers."""
        binders = [atom for atom in value.all_atoms() if atom.op in LIMITS]
        is_settled = self.index is not None and not any(self.index.names <= atom.names for atom in binders)
        return SETTLED_COST * is_settled

    def refute(self, fact: Fact) -> None:
        """Contradict one hypothesis from the others."""
        self.hypotheses = tuple(other for other in self.hypotheses if other != fact)
        value, signs = fact
        self.is_new(("refuted", value.monic[1]))
        sides = [(value, POSITIVE), (-value, POSITIVE)] if signs == NULL else [(value, ANY - signs)]
        if not any(self.attempt(partial(RicherProof.reduce_to, value=side, signs=wanted)) for side, wanted in sides):
            raise Stuck

    def is_within(self, kind: Hashable) -> bool:
        """Whether this is part of, say, an "induction", a comparison of "terms" or a "side condition"."""
        return (False, kind) in self.done

    def is_side_condition(self, value: Value) -> bool:
        """Whether a hypothesis was only found on the way, so that it says nothing that the others do not."""
        return (False, ("side condition", value.monic[1])) in self.done

    def reduce_to(self, value: Value, signs: Signs) -> None:
        self.lemma(value, signs, lambda inner: self.prove(inner, value, signs))

    def direction(self, value: Value, budget: int = 1) -> int:
        for sign in sorted((1, -1), key=lambda sign: not closing.is_plain(self, value * sign, NONNEGATIVE)):
            if self.attempt(partial(aside, value=value * sign, signs=NONNEGATIVE), budget):
                self.attempt(partial(aside, value=value * sign, signs=POSITIVE), budget)
                return sign
        return 0

    def is_contradictory(self, *near: Value) -> bool:
        return self.context.absurd or self.attempt(closing.contradict)

    def demand(
        self, op: str, args: tuple[Value, ...], detail: Any = "", guarded: bool = False, *, by: Prover = aside
    ) -> None:
        if op == "**" and not args[1].closed and not self.holds(args[1], None):  # the weaker condition on the base
            all(self.attempt(partial(aside, value=arg, signs=NONNEGATIVE), 0) for arg in args)
        if op == "norm" and not self.holds(gap(args[0], ONE * 0), NONNEGATIVE):  # so that its root is defined
            self.admit(*args)
            self.use("dot-nonnegative", v=args[0])
        if not isinstance(detail, Body):
            return super().demand(op, args, detail, by=by)
        atom = Atom(op, args, detail)
        if atom in self.context.defined or self.context.absurd:
            return
        self.admit(*args)
        super().demand(op, args[: LIMITS[op]], None, by=by)
        if op in FINITE:
            return rules.termwise(self, [[ONE, atom.value]], lambda inner, i: body_at(atom, i, inner.demand))
        for definer in registered("DEFINEDNESS"):
            if self.attempt(lambda inner: definer(inner, atom)) and atom in self.context.defined:  # noqa: B023
                return
        raise Stuck

    def read(self, term: Term, point: Mapping[str, Value], by: Prover = aside) -> Value:
        return super().read(term, point, by)

    def read_link(self, link: Comparison, point: Mapping[str, Value], by: Prover = aside) -> Fact:
        difference = gap(self.read(link.left, point, by), self.read(link.right, point, by))
        self.context = self.context.learn_defined(difference)
        return difference, RELATIONS[link.op]


def richer(proof: Proof) -> RicherProof:
    if not isinstance(proof, RicherProof):
        raise Rejected("the richer strategies need a richer proof")
    return proof


@dataclass(frozen=True)
class AboutSums:
    """A strategy that works on a goal's sums, and so waits for the goal's `handicap`."""

    strategy: Strategy
    follows_guess: bool = False  # once a multiplier has been guessed, few strategies are worth trying

    def __call__(self, proof: Proof, goal: Fact) -> Iterator[Move]:
        return self.strategy(proof, goal)

    def delay(self, proof: Proof, value: Value) -> int:
        return max(
            richer(proof).handicap(value), SETTLED_COST * (richer(proof).is_within("guess") and not self.follows_guess)
        )
