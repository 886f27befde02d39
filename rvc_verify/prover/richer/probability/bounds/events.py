"""Parts an event into simple ones, each a value that passes a threshold; the union bound puts them together."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, product

from rvc_verify.kernel.binders import MEAN
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import ANY, NONNEGATIVE, NONZERO, NULL, POSITIVE, apply
from rvc_verify.kernel.spelling import term_of
from rvc_verify.kernel.substitution import compose
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value, factored
from rvc_verify.language import App, Binder, Term, map_children, subterms
from rvc_verify.prover.algebra.polynomials import linear
from rvc_verify.prover.richer import rules
from rvc_verify.prover.richer.probability.averages import average, equate
from rvc_verify.prover.richer.probability.bounds.estimates import ABOVE, Estimate, put_bound
from rvc_verify.prover.richer.probability.finite import finite
from rvc_verify.prover.richer.probability.independence import families, show_independent
from rvc_verify.prover.richer.probability.linearity import tasks
from rvc_verify.prover.richer.probability.moments import (
    body,
    fixed_part,
    mean,
    mean_of,
    means,
    only,
    parts,
    sources,
    square_root,
    term_within,
)
from rvc_verify.prover.richer.probability.places import enter, persist, sign_of
from rvc_verify.prover.richer.rewriting import solve
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import WEAK, Move, Proof

MAX_STEPS = 4  # of an event whose truth table is made
FEW_TERMS = 6  # a Sum of more is better not written out
# Gives probabilities whose sum is at least that of an event, and a bound on their sum that it has made evident.
Way = Callable[[Proof], tuple[list[Value], Value]]


@dataclass(frozen=True)
class Event:
    """value >= threshold, or value > threshold. The value has no fixed part, and the threshold is fixed."""

    value: Value
    threshold: Value
    is_strict: bool

    @property
    def chance(self) -> Value:
        sides = term_of(self.value), term_of(self.threshold)
        return mean_of(App("indicator", (App(">" if self.is_strict else ">=", sides),)))

    @property
    def atom(self) -> Atom | None:
        """The one atom that the value is, or is the negative of."""
        return self.value.atom or (-self.value).atom


def event_of(proof: Proof, margin: Value, is_strict: bool) -> Event:
    """That a margin is positive, or not negative; a single random term gets the coefficient 1 or -1."""
    terms = [c for monomial, c in parts(margin).items() if monomial != ONE]
    if len(terms) == 1 and (sign := sign_of(proof, terms[0])) and proof.holds(terms[0], NONZERO):
        margin /= terms[0] * sign
    return Event(margin - fixed_part(margin), -fixed_part(margin), is_strict)


def covers(proof: Proof, indicator: Value) -> Iterator[list[Event]]:
    """Lists of simple events, one of which happens whenever an indicator is 1."""
    steps = indicator.atoms
    if not 0 < len(steps) <= MAX_STEPS or any(atom.op != "step" or not atom.random for atom in steps):
        return
    table = {
        row: compose(indicator, [ONE * bit for bit in row]).whole or 0 for row in product((0, 1), repeat=len(steps))
    }
    if any(entry > 1 for entry in table.values()):
        table = {row: entry for row, entry in table.items() if entry <= 1}  # steps that exclude one another
    rows = [row for row, entry in table.items() if entry > 0]

    def event(i: int, bit: int) -> Event:
        return event_of(proof, steps[i].args[0] * (1 if bit else -1), bool(bit))

    common = [(i, bit) for i in range(len(steps)) for bit in (0, 1) if all(row[i] == bit for row in rows)]
    yield from ([event(*literal)] for literal in common)
    harmless = [row for row, entry in table.items() if entry <= 0]
    if not common and len(harmless) == 1:
        yield [event(i, 1 - bit) for i, bit in enumerate(harmless[0])]


def unlikely(proof: Proof, goal: Fact) -> Iterator[tuple[Atom, int, list[Event], Value]]:
    """Each probability that the goal needs to be small (1) or large (-1), events that cover what must be unlikely,
    and the probability that they may have."""
    for atom in means(goal[0]) if goal[1] in (POSITIVE, NONNEGATIVE) and not goal[0].random else ():
        line = linear(goal[0], atom)
        if line and all(part.op == "step" for part in body(atom).atoms) and (sign := sign_of(proof, line[0])):
            edge = -line[1] / line[0]
            for events in covers(proof, body(atom) if sign < 0 else ONE - body(atom)):
                yield atom, -sign, events, edge if sign < 0 else ONE - edge


def finish(proof: Proof, goal: Fact, atom: Atom, side: int, way: Way) -> None:
    chances, bound = way(proof)
    total = sum(chances, ZERO)
    if total != atom.value:
        pairs = [(ONE, chance) for chance in chances] + [(-ONE * side, atom.value)] + [(-ONE, ONE)] * (side < 0)
        average(proof, pairs, NONNEGATIVE)
        proof.arith([bound - total], [total - (atom.value if side > 0 else ONE - atom.value)])
    put_bound(proof, goal, atom, bound if side > 0 else ONE - bound, side)


def halves(proof: Proof, event: Event) -> list[Event]:
    """The two sides of abs(u) >= t, or of u**2 >= t."""
    if (root := square_root(event.value)) and root.atom and root.atom.op in ("var", "family"):
        level = apply("sqrt", event.threshold)
        return [event_of(proof, root * side - level, event.is_strict) for side in (1, -1)]
    if event.value.atom and event.value.atom.op == "abs":
        inner = event.value.atom.args[0]
        return [event_of(proof, inner * side - event.threshold, event.is_strict) for side in (1, -1)]
    return [event]


def unions(proof: Proof, goal: Fact) -> Iterator[Move]:
    """The union bound over the alternatives of an event, such as the two sides of an abs. They get equal shares.

    Example: P[abs(X) >= t] <= 2*exp(-t**2/2) if t >= 0, E[exp(s*X)] <= exp(s**2/2) for all s
    """

    def shared(inner: Proof, events: list[Event], allowed: Value) -> tuple[list[Value], Value]:
        persist(inner)
        share, chances = allowed / len(events), [event.chance for event in events]
        inner.say(
            "By the union bound, it is enough that each of " + " and ".join(["{}"] * len(events)) + " is at most {}.",
            *chances,
            share,
        )
        for chance in chances:
            inner.admit(chance, share)
            inner.reduce_to(share - chance, NONNEGATIVE)
        inner.arith(*([share - chance] for chance in chances))
        return chances, allowed

    def apart(inner: Proof, events: list[Event], allowed: Value) -> tuple[list[Value], Value]:
        chances = [event.chance for event in events]
        inner.say("Use the union bound.")
        return chances, sum(chances, ZERO)

    for atom, side, cover, allowed in unlikely(proof, goal):
        events = [half for event in cover for half in halves(proof, event)]
        for way in (shared, apart) if len(events) > 1 else ():
            run = partial(way, events=events, allowed=allowed)
            yield Move(int(way is apart), partial(finish, goal=goal, atom=atom, side=side, way=run))


def regimes(proof: Proof, goal: Fact) -> Iterator[Move]:
    """A bound such as exp(-min(t**2, t)) is two bounds, each for its own range of t.

    Example: P[X >= t] <= exp(-min(t**2, t)/2) if t >= 0, E[exp(s*X)] <= exp(s**2/2) for all s if abs(s) <= 1
    """
    for _, _, _, allowed in islice(unlikely(proof, goal), 1):
        kinks = [
            atom for power in allowed.atoms if power.op == "exp" for atom in power.args[0].atoms if atom.op == "abs"
        ]
        for kink in kinks[:1]:
            unsigned = [factor for factor, _ in factored(kink.args[0])[1] if proof.context.sign(factor) == ANY]
            if len(unsigned) == 1:
                yield Move(0, partial(Proof.cases, goal=goal, value=unsigned[0], parts=WEAK))


def with_likely_event(proof: Proof, atom: Atom, side: int) -> Iterator[Estimate]:
    """P[A] <= P[A and B]/c, if B is independent of A and has at least the probability c. This brings in a ghost sample.

    Example: P[X > 2] <= 2*P[X - Y > 1] if independent(X, Y), P[Y <= 1] >= 1/2
    """

    def estimate(proof: Proof, chance: Atom, slope: Value, rest: Value) -> Value:
        is_large = proof.holds(slope, POSITIVE)  # or else the complement is
        event, least = (body(chance), -rest / slope) if is_large else (ONE - body(chance), rest / slope + 1)
        proof.show(least, POSITIVE)
        both = finite(proof, body(atom) * event)
        show_independent(proof, [body(atom), body(chance)])
        product = only(mean(body(atom) * body(chance)))
        rules.product(proof, product, atom.value, chance.value, lambda inner: enter(inner, product))
        if not is_large:
            equate(proof, only(both), [(ONE, atom.value), (-ONE, product.value)])
        proof.say("By independence, {}.", (product.value, "==", atom.value * chance.value))
        proof.add(product.value - atom.value * chance.value, NULL)
        proof.show(both / least - atom.value, NONNEGATIVE)
        return both / least

    if side != ABOVE or not is_chance(atom) or not any(families(proof, [body(atom)])):
        return
    for fact, signs in proof.hypotheses:
        match means(fact):
            case [chance] if is_chance(chance) and sources(chance.value).isdisjoint(sources(atom.value)):
                line = linear(fact, chance)
                if line and signs != NONZERO and ("pointwise", fact.monic[1]) not in tasks(proof):
                    yield partial(estimate, chance=chance, slope=line[0], rest=line[1])


def is_chance(atom: Atom) -> bool:
    return atom.op == MEAN and all(part.op == "step" for part in body(atom).atoms)


def named_length(proof: Proof, atom: Atom) -> Value | None:
    """Name the number of terms of a long independent Sum, which the kernel writes out if its limits are numerals.

    Example: P[Sum(coin(i), (i, 1, 32)) >= 8] <= exp(-1)
    """
    if atom.op != MEAN or len(sources(atom.value)) <= FEW_TERMS or not any(families(proof, [body(atom)])):
        return None
    ends = [part.high for part in subterms(term_within(atom)) if isinstance(part, Binder)]
    end = next((end for end in ends if (evaluate(end, {}).whole or 0) > FEW_TERMS), None)
    if end is None:
        return None

    def renamed(term: Term) -> Term:
        term = map_children(term, renamed)
        return replace(term, high=term_of(n)) if isinstance(term, Binder) and term.high == end else term

    last = evaluate(end, {})
    n = proof.define("n", last)
    proof.hypotheses += ((n - last, NONNEGATIVE), (last - n, NONNEGATIVE))  # an equation would be solved
    general = mean_of(renamed(term_within(atom)))
    proof.admit(general)
    proof.rewrite(general, only(n), last)
    solve(proof, atom, general)
    return general
