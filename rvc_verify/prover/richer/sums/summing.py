"""Exchanges or multiplies out nested sums, and sums the hypotheses that hold at each step."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.evaluation import body_at, evaluate
from rvc_verify.kernel.functions import NONNEGATIVE, POSITIVE, RELATIONS, Signs, apply
from rvc_verify.kernel.rules.totals import limits
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value
from rvc_verify.kernel.vectors import times
from rvc_verify.language import General, Independent
from rvc_verify.language.terms import is_infinite
from rvc_verify.prover.algebra.polynomials import linear
from rvc_verify.prover.richer import closing, instances, rules, totals
from rvc_verify.prover.richer.rewriting import solve
from rvc_verify.prover.richer.state import oriented, richer
from rvc_verify.prover.richer.sums.induction import in_order
from rvc_verify.prover.richer.totals import INDEX, binder, body, combination, like, parted, put, ratio, same_range
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import Move, Proof, Stuck

INNER = totals.placeholder(INDEX)


def by_exchange(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Exchange two sums whose limits do not depend on each other's index.

    Example: Sum(Sum(a[i, j], (j, 1, m)), (i, 1, n)) == Sum(Sum(a[i, j], (i, 1, n)), (j, 1, m))
    """
    others = [limits(atom) for atom in (*closing.at_hand(proof, goal[0]), *proof.solved) if atom.op in ("Sum", "Max")]
    for atom in totals.top_totals(goal[0]):
        inner = [each for each in totals.top_totals(body(atom)) if each.op == atom.op == "Sum"]
        inner = [
            each
            for each in inner
            if INDEX.names <= each.names and not any(INDEX.names <= end.names for end in limits(each))
        ]
        if inner and (False, ("exchanged", atom)) not in richer(proof).done:
            group = [each for each in inner if same_range(each, inner[0])]
            is_likely = limits(inner[0]) in others
            yield Move(int(not is_likely), partial(exchange, goal=goal, atom=atom, group=group))


def exchange(proof: Proof, goal: Fact, atom: Atom, group: Sequence[Atom]) -> None:
    pairs, rest = combination(body(atom), group)
    if any(each in c.all_atoms() for c, _ in pairs for each in group):
        raise Stuck
    term, ends = sum((times(c, body(each, INNER)) for c, each in pairs), ZERO), limits(group[0])
    nested, other = like(atom, binder("Sum", term, ends, INNER)), like(atom, rest) if rest != ZERO else ZERO
    new = binder("Sum", like(atom, term), ends, INNER)
    if nested.atom is None or new.atom is None:
        raise Stuck
    if nested + other != atom.value:
        totals.equate(proof, atom, nested + other)
        solve(proof, atom, nested + other)
    proof.admit(*new.atom.args)
    rules.swap(proof, nested.atom, new.atom, lambda inner, index: body_at(new.atoms[0], index, inner.demand))
    proof.say("Exchange the sums: {}.", (nested, "==", new))
    solve(proof, nested.atom, new)
    richer(proof).is_new(("exchanged", new.atom))
    proof.reduce_to(*goal)


def is_centred(atom: Atom) -> bool:
    """Whether the terms of a Sum share another Sum over the same range, such as their average."""
    if atom.op != "Sum" or atom.sort.vector:
        return False
    return any(same_range(part, atom) and not INDEX.names <= part.names for part in body(atom).atoms)


def multiplied_out(atom: Atom) -> Value:
    return sum((c * like(atom, product) for product, c in parted(body(atom), atom).items()), ZERO)


def by_multiplying_out(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Multiply out the terms of the sums, if one of them is centred at its own average.

    Example: Sum((x[i] - Sum(x[j], (j, 1, n))/n)**2, (i, 1, n)) <= Sum((x[i] - c)**2, (i, 1, n)) if n >= 1
    """

    def run(inner: Proof, changes: Sequence[tuple[Atom, Value]]) -> None:
        for atom, new in changes:
            totals.equate(inner, atom, new)
            inner.say("Multiply out the terms: {}.", (atom.value, "==", new))
            solve(inner, atom, new)
        inner.reduce_to(*goal)

    sums = [atom for atom in totals.top_totals(goal[0]) if atom.op == "Sum" and not atom.sort.vector]
    if any(map(is_centred, sums)):
        changes = [(atom, new) for atom in sums if atom not in (new := multiplied_out(atom)).atoms]
        if any(is_centred(atom) for atom, _ in changes):
            yield Move(0, partial(run, changes=changes))


def is_shifted(product: Value, other: Value) -> bool:
    return any(put(product, INDEX, INDEX + k) == other for k in (1, -1))


def summable(proof: Proof, sums: Sequence[Atom]) -> Iterator[tuple[General, Fact, tuple[tuple[Value, ...], ...]]]:
    """The hypotheses with one range, each part of which telescopes or is in a sum at hand; with the ends to take."""
    known = {product for atom in sums for product in parted(body(atom), atom)}
    for formula in proof.context.general:
        if len(formula.clauses) != 1 or not formula.clauses[0].whole or isinstance(formula.body, Independent):
            continue
        own = formula.clauses[0].limits
        ranges = [tuple(evaluate(end, {}) for end in own)] if own and not any(map(is_infinite, own)) else []
        ranges = [*(limits(atom) for atom in sums[:1]), *ranges]
        for link, value in zip(formula.body, instances.links_at(formula, [INDEX]), strict=True):
            if not ranges or link.op == "!=" or (model := binder("Sum", ONE, ranges[-1]).atom) is None:
                continue
            products = [product for product in parted(value, model) if product != ONE]
            moved = [p for p in products if any(is_shifted(p, other) for other in products)]
            rest = [p for p in products if p not in moved and p.names != INDEX.names]
            is_there = all(any(ratio(p, other) == ONE or is_shifted(p, other) for other in known) for p in rest)
            is_sign = len(parted(value, model)) == 1
            if (
                products
                and is_there
                and not is_sign
                and not any(atom.op == "dot" for atom in value.atoms if link.op == "==")
            ):
                yield formula, oriented(value, RELATIONS[link.op]), tuple(dict.fromkeys(ranges))


def sum_up(proof: Proof, formula: General, fact: Fact, ends: tuple[Value, ...]) -> None:
    """Each part gets a sum of its own, so that those which differ by a shift of the index cancel but for their ends."""
    model = binder("Sum", ONE, ends).atom
    if model is None:
        raise Stuck
    pairs = [[c, like(model, product)] for product, c in parted(fact[0], model).items()]
    signs: Signs = NONNEGATIVE if fact[1] == POSITIVE else fact[1]
    proof.admit(*(part for pair in pairs for part in pair))
    rules.termwise(proof, pairs, lambda inner, index: instances.instantiate(inner, formula, [index]))
    total = sum((c * each for c, each in pairs), ZERO)
    proof.say("Sum a hypothesis from {} to {}: {}.", *ends, (total, signs))
    proof.add(total, signs)


def by_summing(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Sum the hypotheses that hold at each step.

    Example: Sum(b[t], (t, 1, T))**2 <= a[1]**2 if T >= 1, a[T + 1] >= 0, 0 <= b[t] <= a[t] - a[t + 1] for t in 1..T
    """

    def run(inner: Proof) -> None:
        before = inner.hypotheses
        for formula, fact, ranges in found:
            any(inner.attempt(partial(sum_up, formula=formula, fact=fact, ends=ends), 0) for ends in ranges)
        if inner.hypotheses == before:
            raise Stuck
        richer(inner).is_new("summed")
        inner.reduce_to(*goal)

    sums = [atom for atom in closing.at_hand(proof, goal[0]) if atom.op == "Sum" and not atom.sort.vector]
    with suppress(Rejected):
        if (False, "summed") not in richer(proof).done and (found := list(summable(proof, sums))):
            yield Move(1, run)


def by_average(proof: Proof, goal: Fact) -> Iterator[Move]:
    """A Min is at most the average of its terms, which a sum of the hypotheses may bound; and likewise for a Max.

    Example: Min(b[t], (t, 1, T)) <= a[1]/T if T >= 1, a[T + 1] >= 0, b[t] <= a[t] - a[t + 1] for t in 1..T
    """

    def run(inner: Proof, largest: Atom, total: Atom) -> None:
        richer(inner).is_new("summed")
        count, top = binder("Sum", ONE, limits(largest)), inner.solved.get(largest, largest.value)
        pairs = [[-c, like(total, product)] for product, c in parted(body(largest), total).items()]
        inner.say("The extreme term is compared with the average.")
        totals.compare(inner, [[top, count], *pairs], NONNEGATIVE)
        for formula, fact, ranges in summable(inner, [total]):
            any(inner.attempt(partial(sum_up, formula=formula, fact=fact, ends=ends), 0) for ends in ranges)
        inner.reduce_to(*goal)

    attained = [atom for atom, top in proof.solved.items() if (top.names - atom.names) & goal[0].names]
    for largest in (*goal[0].atoms, *attained) if (False, "summed") not in richer(proof).done else ():
        if largest.op == "Max":
            with suppress(Rejected):
                if (total := binder("Sum", body(largest), limits(largest)).atom) and any(summable(proof, [total])):
                    yield Move(0, partial(run, largest=largest, total=total))


def extreme_terms(proof: Proof, atom: Atom) -> Iterator[Value]:
    """A sum's body, with its only entry replaced by a bound that holds at every index."""
    inside = [part for part in body(atom).all_atoms() if part.op == "family" and INDEX.names <= part.names]
    for formula in proof.context.general if len(inside) == 1 and not inside[0].sort.vector else ():
        is_ranged = len(formula.clauses) == 1 and formula.clauses[0].whole and not isinstance(formula.body, Independent)
        for link in instances.links_at(formula, [INDEX]) if is_ranged else ():
            for part in (inside[0], *apply("abs", inside[0].value).atoms):
                if (parts := linear(link, part)) and not INDEX.names <= parts[0].names | parts[1].names:
                    bound = -parts[1] / parts[0]
                    ends = [bound, -bound] if part.op == "abs" else [bound]
                    yield from (put(body(atom), inside[0].value, end) for end in ends if end != ZERO)


def by_extremes(proof: Proof, goal: Fact) -> Iterator[Move]:
    """Put its bound for each entry of a sum, which leaves a sum of plain numbers.

    Example: Sum(a[t]/2**t, (t, 1, T)) <= b if T >= 1, 0 <= a[t] <= b for t in 1..T
    """

    def run(inner: Proof, c: Value, atom: Atom, new: Value) -> None:
        totals.compare(inner, [[c, atom.value], [-c, new]], NONNEGATIVE)
        room = c * (atom.value - new)
        inner.hypotheses = tuple(fact for fact in inner.hypotheses if atom not in fact[0].atoms)
        instances.saturate(inner, body(atom, atom.args[0]))  # the first term shows the sign of the bound
        inner.reduce_to(goal[0] - room, goal[1])
        inner.arith([goal[0] - room], [room])

    for c, atom in combination(goal[0])[0] if goal[1] in (POSITIVE, NONNEGATIVE) else ():
        with suppress(Rejected):
            terms = extreme_terms(proof, atom) if atom.op == "Sum" else ()
            found = [like(atom, term) for term in terms if INDEX.names <= term.names]
            if tactics := [partial(run, c=c, atom=atom, new=new) for new in found if new.atom]:
                yield Move(0, partial(in_order, tactics=tactics))
