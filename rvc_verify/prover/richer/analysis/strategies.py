"""Strategies for a goal with a series or an integral. The docstring of each ends with a goal that it closes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations, islice, product

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.binders import INTEGRALS
from rvc_verify.kernel.evaluation import body_at
from rvc_verify.kernel.functions import NONNEGATIVE, NONZERO, NULL, POSITIVE
from rvc_verify.kernel.rules import totals
from rvc_verify.kernel.spelling import term_of
from rvc_verify.kernel.substitution import replace
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value
from rvc_verify.numeric.quadrature import estimate_of
from rvc_verify.prover.algebra.polynomials import coordinates, exp, linear, roots
from rvc_verify.prover.richer import closing, rules
from rvc_verify.prover.richer.analysis import cells, potentials, standard, tactics
from rvc_verify.prover.richer.analysis.estimates import Planner
from rvc_verify.prover.richer.analysis.primitives import varies
from rvc_verify.prover.richer.analysis.ranges import (
    EXACT,
    KINDS,
    UPPER,
    Estimate,
    new_variable,
    place_in,
    seeming_sign,
    seems,
    tidied,
    unknowns,
)
from rvc_verify.prover.richer.analysis.tactics import RELATION, add_up, establish, settle
from rvc_verify.prover.richer.state import oriented
from rvc_verify.prover.richer.totals import fingerprint
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import WEAK, Move, Proof, Tactic, split

MAX_TOTALS = 6  # in one goal
MAX_ESTIMATES = 24  # of one total
MAX_MOVES = 4
QUADRATURE_ROOM = 100  # times its error, by which a goal must fail to be given up
Choice = tuple[Atom, int, Estimate]


def planned(tactic: Tactic) -> Move:
    return Move(0, partial(tactics.patiently, tactic=tactic))


def totals_in(value: Value, kinds: Sequence[str] = KINDS) -> list[Atom]:
    """Those that stand in no other binder."""
    found = [
        inner
        for atom in value.atoms
        for inner in ([atom] if atom.op in totals.LIMITS else [a for arg in atom.args for a in totals_in(arg, kinds)])
    ]
    return [atom for atom in dict.fromkeys(found) if atom.op in kinds and not atom.sort.vector]


def needed_side(proof: Proof, goal: Fact, atom: Atom) -> int:
    """The side from which an estimate of a total makes the goal stronger."""
    if goal[1] not in (POSITIVE, NONNEGATIVE):
        return EXACT
    value = goal[0]
    for other in totals_in(value, (*KINDS, atom.op)):  # most totals that stand under a function are positive
        value = replace(value, other, exp(new_variable(proof, f"{other.key}").value))
    z = new_variable(proof, atom.key)
    return -seeming_sign(proof, replace(value, z, z.value + 1) - value)


def substituted(value: Value, choices: Sequence[Choice]) -> Value:
    for atom, _, estimate in choices:
        value = replace(value, atom, estimate.value)
    return value


def conclude(proof: Proof, goal: Fact, choices: Sequence[Choice], is_screened: bool) -> None:
    """Put the estimates for the totals, one at a time, and prove what is left."""
    value, signs = goal
    if not choices:
        proof.admit(value)
        if is_screened and not any(atom.op in closing.UNKNOWNS for atom in coordinates(value)):
            return proof.lemma(value, signs, partial(closing.scalar, value=value, signs=signs))
        return proof.reduce_to(value, signs)
    (atom, side, estimate), later = choices[0], choices[1:]
    gap, new = establish(proof, atom.value, estimate, side), replace(value, atom, estimate.value)
    if new != value:
        proof.say("So {}.", (atom.value, RELATION[side], estimate.value))
    if proof.holds(gap, NULL):
        proof.rewrite(value, atom, estimate.value)
    elif line := linear(value, atom):
        settle(proof, -line[0] * side, NONNEGATIVE)
        proof.arith([-line[0] * side, gap])
    else:  # under a name, since the scalar prover would try to enclose a total of plain numbers
        named = proof.define("total", atom.value)
        proof.transfer(gap, tactics.excess(named, estimate.value, side))
        proof.add(tactics.excess(named, estimate.value, side), NONNEGATIVE)
        if proof.attempt(partial(tactics.nonnegative, total=atom.value)):
            proof.transfer(atom.value, named)
            proof.add(named, NONNEGATIVE)
        new = proof.rewrite(value, atom, named)
    conclude(proof, (new, signs), later, is_screened)
    proof.transfer(new, value)


def candidates(proof: Proof, goal: Fact, atom: Atom, side: int) -> Iterator[Estimate]:
    """Its estimates, and the bound that the goal claims, once those that are exact have failed."""
    found = islice(Planner(proof)(atom.value, side), MAX_ESTIMATES)
    yield from islice(found, 2)
    line = linear(goal[0], atom)
    if side != EXACT and line and not totals_in(line[1]) and seems(proof, totals.limits(atom)[-1] - atom.args[0]):
        yield from potentials.by_claimed_bound(place_in(proof, atom), -line[1] / line[0], side)
    yield from found


def is_plainly_false(goal: Fact) -> bool:
    """By quadrature, for a goal about plain numbers."""
    found = estimate_of(term_of(goal[0])) if goal[0].closed else None
    return (
        found is not None and abs(found[0]) > QUADRATURE_ROOM * found[1] and (1 if found[0] > 0 else -1) not in goal[1]
    )


def by_estimates(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Put an exact value or a bound for each total, if the goal still seems to hold.

    Example: Integral(exp(-x**2/2), (x, a, oo)) <= exp(-a**2/2)/a if a > 0
    """
    value, signs = goal
    atoms = totals_in(value)
    for atom in (atom for atom in value.all_atoms() if atom.op == "abs" and totals_in(atom.args[0])):
        if {1, -1} <= proof.context.sign(atom.args[0]):
            yield split(goal, atom.args[0], WEAK, 0)
            return
    if not 0 < len(atoms) <= MAX_TOTALS or is_plainly_false(goal):
        return
    sides = [needed_side(proof, goal, atom) for atom in atoms]
    sources = [candidates(proof, goal, atom, side) for atom, side in zip(atoms, sides, strict=True)]
    found: list[list[Estimate]] = [[] for _ in atoms]
    tried, offered = set[Value](), 0
    for _ in range(MAX_ESTIMATES):
        for known, source in zip(found, sources, strict=True):
            known += islice(source, 1)
        present = [
            [(atom, side, e) for e in known[-MAX_MOVES:]] for atom, side, known in zip(atoms, sides, found, strict=True)
        ]
        for choices in product(*filter(None, present)):
            with suppress(Rejected):
                new = substituted(value, choices)
                is_new = new not in tried
                tried.add(new)
                if is_new and new != value and seems(proof, new, signs):
                    yield planned(partial(conclude, goal=goal, choices=choices, is_screened=True))
                    if (offered := offered + 1) == MAX_MOVES:
                        return


def by_exact_values(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Put in the values that are known, also among the hypotheses, and go on with the totals that are left.

    Example: c == 2 if Integral(c*x, (x, 0, 1)) == 1
    """
    related = [value for value, _ in proof.hypotheses]
    atoms = list(dict.fromkeys(atom for value in (goal[0], *related) for atom in totals_in(value)))[:MAX_TOTALS]
    found = [(atom, EXACT, estimate) for atom in atoms for estimate in Planner(proof)(atom.value, EXACT)]
    found = [(atom, side, estimate) for atom, side, estimate in found if estimate.value != atom.value]
    own = [choice for choice in found if choice[0] in totals_in(goal[0])]
    others = [
        (atom, e)
        for atom, _, e in found
        if atom not in totals_in(goal[0]) and not proof.holds(e.value - atom.value, NULL)
    ]

    def run(inner: Proof) -> None:
        for atom, estimate in others:
            establish(inner, atom.value, estimate, EXACT)
            for value, signs in inner.hypotheses:
                if atom in totals_in(value):
                    inner.hypotheses = tuple(fact for fact in inner.hypotheses if fact[0] != value)
                    inner.transfer(value, new := inner.rewrite(value, atom, estimate.value))
                    inner.add(new, signs)
        conclude(inner, goal, own, is_screened=False)

    left = substituted(goal[0], own)
    if others or (own and any(atom.args for atom in unknowns(left))):
        yield Move(0, run)


def comparisons_of_numbers(proof: Proof) -> Iterator[Fact]:
    """Inequalities with totals of plain numbers, as from a hint. The hypotheses hold no fact without unknowns."""
    for value, signs in proof.context.facts.items():
        if value.closed and totals_in(value) and (fact := oriented(value, signs))[1] in (POSITIVE, NONNEGATIVE):
            yield fact


def through_hypotheses(proof: Proof, goal: Fact) -> Iterator[Move]:
    """An unknown of the goal is replaced by a total that a hypothesis compares it with.

    Example: m <= 1/2 if m <= Integral(exp(-x**2)*x/(1 + x), (x, 0, oo))
    """
    value, signs = goal

    def run(inner: Proof, fact: Fact, weight: Value) -> None:
        if fact[1] != NULL:
            settle(inner, weight, NONNEGATIVE)
        inner.admit(weight)
        inner.hypotheses = tuple(other for other in inner.hypotheses if other != fact)
        inner.reduce_to(value - fact[0] * weight, signs)
        inner.arith([value - fact[0] * weight], [fact[0], weight])

    for fact in (*proof.hypotheses, *(comparisons_of_numbers(proof) if totals_in(value) else ())):
        if (
            fact[1] == NONZERO
            or (signs == NULL and fact[1] != NULL)
            or set(totals_in(fact[0])) <= set(totals_in(value))
        ):
            continue
        for atom in value.atoms:
            if (
                (own := linear(value, atom))
                and (given := linear(fact[0], atom))
                and (not atom.closed or atom.op in KINDS)
            ):
                weight = own[0] / given[0]
                if not totals_in(weight) and (fact[1] == NULL or seems(proof, weight)):
                    yield Move(0, partial(run, fact=fact, weight=weight))


def replaced(proof: Proof, goal: Fact, atom: Atom, new: Value) -> None:
    """Go on with an equal for a total."""
    proof.say("We have {}.", (atom.value, "==", new))
    value = proof.rewrite(goal[0], atom, new)
    proof.reduce_to(value, goal[1])
    proof.transfer(value, goal[0])


def by_order(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Turn round limits that are the wrong way; take cases where their order is open, or where a kink may lie outside.

    Example: Integral(exp(-x**2), (x, a, b)) == -Integral(exp(-x**2), (x, b, a))
    """

    def turn(inner: Proof, atom: Atom) -> None:
        settle(inner, atom.args[0] - atom.args[1], NONNEGATIVE)
        rules.reverse(inner, atom)
        replaced(inner, goal, atom, -totals.rebound(atom, atom.op, atom.args[1], atom.args[0]))

    for atom in totals_in(goal[0], INTEGRALS):
        if atom.op == "Integral" and (order := seeming_sign(proof, atom.args[1] - atom.args[0])) != 1:
            yield Move(0, partial(turn, atom=atom)) if order else split(goal, atom.args[1] - atom.args[0], WEAK, 0)
            return
    for atom in totals_in(goal[0], INTEGRALS):
        place = place_in(proof, atom)
        for part in (part for part in place.body.all_atoms() if part.op == "abs" and varies(part, place.x)):
            for root, end in product(roots(part.args[0], place.x), totals.limits(atom)):
                for pivot in [root - end, *(a.args[0] for a in root.atoms if a.op == "sqrt")]:
                    if not seeming_sign(proof, pivot):
                        yield split(goal, pivot, WEAK, 1)


def by_ranges(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Split a total where another starts or ends, so that they can be compared place by place.

    Example: Integral(exp(-x**4), (x, 0, a)) <= Integral(exp(-x**4), (x, 0, b)) if 0 <= a <= b
    """

    def run(inner: Proof, atom: Atom, middle: Value) -> None:
        head, rest = tactics.cut(inner, atom, middle)
        replaced(inner, goal, atom, head + rest)

    atoms = totals_in(goal[0], (*KINDS, "Sum"))
    known = [atom for value, _ in proof.hypotheses for atom in totals_in(value)]
    for atom, other in product(totals_in(goal[0]), [*atoms, *known]):
        if atom.op[:3] == other.op[:3] and totals.limits(atom) != totals.limits(other):
            stride = int(atom.op not in INTEGRALS)
            for middle in (other.args[0] - stride, *totals.limits(other)[1:]):
                gaps = [middle - atom.args[0] + stride, *(end - middle for end in totals.limits(atom)[1:])]
                if all(seems(proof, gap) and not seems(proof, -gap) for gap in gaps):
                    yield Move(0, partial(run, atom=atom, middle=middle))
                    return


def changes(old: Atom, new: Atom) -> Iterator[tuple[Value, Value]]:
    """Scales and offsets that carry the range of one total to that of another."""
    if old.op == "Integral":
        (a, b), (c, d) = totals.limits(old), totals.limits(new)
        yield (b - a) / (d - c), a - (b - a) / (d - c) * c
        if b - a == d - c:
            yield -ONE, a + d
        return
    yield ONE, old.args[0] - new.args[0]
    holes = [*old.args[1:], *new.args[1:]] if old.op in INTEGRALS else []
    for scale in (scale for hole in holes if hole != ZERO for scale in (hole, ONE / hole)):
        yield scale, old.args[0] - scale * new.args[0]


def by_substitution(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Two totals whose bodies are proportional after a linear change of the variable.

    Example: Integral(sqrt(log(d/x)), (x, 0, d)) == d*Integral(sqrt(log(1/x)), (x, 0, 1)) if d > 0
    """

    def run(inner: Proof, old: Atom, new: Atom, scale: Value, offset: Value, weight: Value) -> None:
        x = new_variable(inner, "x").value
        body = body_at(old, scale * x + offset) * (ONE if scale == -ONE else scale)
        moved = place_in(inner, new).total(replace(body, x.atoms[0], place_in(inner, new).x.value))
        standard.substitute(inner, old.value, moved, scale, offset)
        add_up(inner, old.value - moved, tactics.compare(inner, [(ONE, moved), (-weight, new.value)], NULL))
        replaced(inner, goal, old, new.value * weight)

    known = [atom for value, _ in proof.hypotheses for atom in totals_in(value)]
    pairs = [*combinations(totals_in(goal[0]), 2), *product(totals_in(goal[0]), known)]
    for old, new in (pair for pair in pairs if pair[0].op == pair[1].op and pair[0] != pair[1]):
        place = place_in(proof, new)
        for scale, offset in dict.fromkeys(changes(old, new)):
            with suppress(Rejected):
                if (scale, offset) == (ONE, ZERO) or not (scale == -ONE or seems(proof, scale)):
                    continue
                body = body_at(old, scale * place.x.value + offset) * (ONE if scale == -ONE else scale)
                weight = fingerprint(tidied(place.inner, body / place.written))
                if not varies(weight, place.x):
                    yield Move(0, partial(run, old=old, new=new, scale=scale, offset=offset, weight=weight))
                    break


def by_cells(proof: Proof, goal: Fact) -> Iterator[Move]:
    """The integral test, for a finite sum and an integral on opposite sides.

    Example: Sum(exp(-k**3), (k, 1, n)) <= Integral(exp(-x**3), (x, 0, n)) if n >= 1, for whole n
    """
    value = goal[0]

    def run(inner: Proof, layout: cells.Cells, total: Atom, side: int, peeled: int) -> None:
        head, rest = tactics.cut(inner, total, total.args[0]) if peeled > 0 else (ZERO, total.value)
        if peeled < 0:
            rest, head = tactics.cut(inner, total, total.args[1] - 1)
        gap = layout.bound(inner, rest.atoms[0], side)
        add_up(inner, gap, (head + rest - total.value) * side)
        bound = head + rest + gap * side
        inner.say("Compare each term with the integral over its cell: {}.", (total.value, RELATION[side], bound))
        conclude(inner, goal, [(total, side, Estimate(bound, lambda _: None))], is_screened=False)

    for total, integral in product(totals_in(value, ["Sum"]), totals_in(value, INTEGRALS)):
        side = needed_side(proof, goal, total)
        if not side or needed_side(proof, goal, integral) != -side:
            continue
        first, last = totals.limits(total)
        for peeled in (0, 1, -1):
            rest = totals.rebound(total, "Sum", first + max(peeled, 0), last + min(peeled, 0)).atom
            for layout in cells.layouts(proof, rest, integral) if rest else ():
                yield planned(partial(run, layout=layout, total=total, side=side, peeled=peeled))


def by_series(proof: Proof, goal: Fact) -> Iterator[Move]:
    """A finite sum of terms that are not negative is at most its series, which serves if the bound is the same for
    any number of terms.

    Example: Sum(x**k/factorial(k), (k, 0, n)) <= exp(x) if x >= 0, n >= 0, for whole n
    """
    atoms = totals_in(goal[0], ["Sum"])
    if len(atoms) != 1 or totals_in(goal[0]) or atoms[0].random:
        return
    others = frozenset().union(*(atom.names for atom in goal[0].atoms if atom != atoms[0]))
    if atoms[0].args[1].names <= others or needed_side(proof, goal, atoms[0]) != UPPER:
        return
    with suppress(Rejected):
        for estimate in islice(Planner(proof).extended(place_in(proof, atoms[0])), MAX_ESTIMATES):
            if seems(proof, replace(goal[0], atoms[0], estimate.value), goal[1]):
                yield planned(partial(conclude, goal=goal, choices=[(atoms[0], UPPER, estimate)], is_screened=True))
