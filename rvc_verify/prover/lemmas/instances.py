"""Facts about the atoms that the strategies cannot look into: sums, binomials, factorials, floors, quantities.

They come from matching the library's statements against the atoms at hand, and from comparing sums term by term.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain

from rvc_verify.kernel.certificate import axioms
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import NONNEGATIVE, NONZERO, NULL, POSITIVE, RELATIONS, Signs, apply, log
from rvc_verify.kernel.rules import totals
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value, variable
from rvc_verify.language import Num
from rvc_verify.prover.algebra.limits import whole_range
from rvc_verify.prover.algebra.monotone import logs_agree
from rvc_verify.prover.algebra.polynomials import coordinates, deep_atoms, is_coordinate, linear, open_atoms
from rvc_verify.prover.algebra.simplify import simplify
from rvc_verify.prover.lemmas import neighbours
from rvc_verify.prover.lemmas.matching import Instance, Use, at_hand, conclusions, instances, instantiate, opaque
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import THREE_WAYS, WEAK, Proof, Stuck, Tactic
from rvc_verify.prover.steps import SplitSum

MAX_VALUES = 64  # of a whole variable, to go through one by one
MAX_PEELED = 8  # terms that are split off a sum, to make it as short as another


def align_sums(proof: Proof, atoms: list[Atom]) -> None:
    """Split each sum where the shortest with the same start ends, so that they can be compared."""
    sums = [atom for atom in atoms if atom.op == "Sum"]
    for long in sums:
        extras = []
        for short in sums:
            extra = long.args[1] - short.args[1]
            alike = long.detail == short.detail and long.args[2:] == short.args[2:]
            if long.args[0] == short.args[0] and (alike if extra.whole is None else 0 < extra.whole <= MAX_PEELED):
                extras.append(extra)
        for extra in sorted(dict.fromkeys(extras), key=lambda extra: -(extra.whole or 0)):
            if proof.attempt(partial(split_sum, atom=long, middle=long.args[1] - extra), 1):
                break


def split_sum(proof: Proof, atom: Atom, middle: Value) -> None:
    first, last, *holes = atom.args
    proof.show(last - middle, NONNEGATIVE)
    proof.show(middle - first + 1, NONNEGATIVE)
    proof.context = totals.split_sum(proof.context, atom.value, middle)
    proof.steps.append(SplitSum(atom.value, middle))
    head, rest = (apply("Sum", *ends, *holes, detail=atom.detail) for ends in ((first, middle), (middle + 1, last)))
    proof.say("Split the sum: {}.", (atom.value, "==", head + rest))
    proof.add(atom.value - head - rest, NULL)


def has_sum(value: Value) -> bool:
    return any(atom.op == "Sum" for atom in deep_atoms(value))


def compare_terms(proof: Proof, sums: list[tuple[Value, Atom]], signs: Signs) -> None:
    def one_term(inner: Proof, index: Value) -> None:
        inner.hypotheses = tuple(fact for fact in inner.hypotheses if not has_sum(fact[0]))
        inner.solved = {old: new for old, new in inner.solved.items() if not (has_sum(old.value) or has_sum(new))}
        if not inner.is_contradictory(index):
            terms = sum((c * atom.detail.at(index, list(atom.args[2:]), inner.demand) for c, atom in sums), ZERO)
            inner.admit(terms)
            establish(inner, terms, signs)

    total = sum((coefficient * atom.value for coefficient, atom in sums), ZERO)
    proof.termwise(sums, one_term)
    proof.say("Term by term, {}.", (total, proof.context.sign(total) or signs))
    proof.add(total, signs)


def termwise_facts(proof: Proof, goal: Value, signs: Signs, solved_too: bool) -> None:
    groups: dict[tuple[Value, ...], list[tuple[Value, Atom]]] = {}
    for atom in goal.atoms:
        if atom.op == "Sum" and (parts := linear(goal, atom)) and not any(a.op == "Sum" for a in parts[0].atoms):
            groups.setdefault(atom.args[:2], []).append((parts[0] * (1 if 1 in signs else -1), atom))
    for group in groups.values():
        wanted = NULL if signs == NULL else NONNEGATIVE
        if len(group) > 1 and proof.attempt(partial(compare_terms, sums=group, signs=wanted)) and len(groups) == 1:
            return
    for atom in at_hand(proof, goal):
        if atom.op == "Sum" and (solved_too or atom not in proof.solved):
            bound_by_sign(proof, atom)


def bound_by_sign(proof: Proof, atom: Atom) -> None:
    """A sum has the sign of its terms. That they all vanish is only looked into if it could matter."""
    ways = [(ONE, NULL), (ONE, NONNEGATIVE), (-ONE, NONNEGATIVE)]
    for side, wanted in ways[1:] if atom in proof.solved else ways:
        compare = partial(compare_terms, sums=[(side, atom)], signs=wanted)
        if proof.holds(atom.value * side, wanted) or proof.attempt(compare, 0):
            return


def close(proof: Proof, goal: Value) -> None:
    """Add what is known of the atoms at hand, without bringing in others."""
    proof.once(("close", goal), partial(add_plain_facts, goal=goal))


def add_plain_facts(proof: Proof, goal: Value) -> None:
    align_sums(proof, at_hand(proof, simplify(proof, goal)))
    neighbours.relate_factorials(proof, at_hand(proof, simplify(proof, goal)))
    for name, point, use in instances(proof, at_hand(proof, simplify(proof, goal))):
        if use == Use.ALWAYS:
            is_plain = name in axioms() or isinstance(proof.search.statements[name].show[0].right, Num)
            proof.attempt(partial(instantiate, name=name, point=point, quiet=is_plain), 1)


def halvings(proof: Proof, goal: Value, signs: Signs) -> Iterator[Tactic]:
    """A whole variable with few values is taken through them all, at which the opaque atoms become numbers."""
    for name in sorted({name for atom in opaque(goal) for name in atom.names} & proof.context.integers):
        values = whole_range(proof, variable(name), MAX_VALUES)
        if len(values) > 1:
            middle = variable(name) - values[len(values) // 2]
            again = partial(establish, value=goal, signs=signs)
            yield partial(Proof.cases, goal=(goal, signs), value=middle, parts=WEAK, tactic=again)


def edges(proof: Proof, goal: Value, signs: Signs) -> Iterator[Tactic]:
    """Lemmas hold inside Pascal's triangle, say, or for a positive factorial. On the edge an atom is plainer."""
    gaps = []
    for atom in opaque(goal):
        if atom.op == "binomial":
            n, k = atom.args
            gaps += [n - k, k]
        elif atom.op == "factorial":
            gaps.append(atom.args[0])
        elif atom.op == "Sum":  # it may be empty, or a ratio in it may be 0
            first, last, *holes = atom.args
            gaps += [last - first + 1, *(hole for hole in holes if proof.context.sign(hole) == NONNEGATIVE)]
    for gap in gaps:
        if not proof.holds(gap, NONZERO) and not proof.around(gap).allows(gap, POSITIVE) and not is_fixed(proof, gap):
            again = partial(establish, value=goal, signs=signs)
            yield partial(Proof.cases, goal=(goal, signs), value=gap, parts=THREE_WAYS, tactic=again)
            return


def is_fixed(proof: Proof, value: Value) -> bool:
    return len(proof.context.sign(value)) == 1


def bounds_the_wrong_side(proof: Proof, goal: Fact, instance: Instance) -> bool:
    """Whether an estimate only bounds an atom above where the goal needs it bounded below, or the reverse."""
    value, signs = goal
    link, *others = proof.search.statements[instance.name].show
    atom = evaluate(link.left, instance.point).atom
    if others or atom is None or signs in (NULL, NONZERO):
        return False
    if atom.op == "log|":
        atom = atom.args[0].atom or atom
    parts = linear(value, atom) or linear(value, Atom("log|", (atom.value,)))
    if parts is None:
        return False
    wanted = proof.around(value).direction(parts[0]) * (1 if 1 in signs else -1)
    return -wanted in RELATIONS[link.op] - NULL


def estimate_logs(proof: Proof, goal: Fact, instance: Instance) -> None:
    """Add an estimate. If the goal holds the estimated atom under a log, add the estimate's log."""
    if instance.use != Use.OPENING and bounds_the_wrong_side(proof, goal, instance):
        raise Stuck
    logged = {atom.args[0].atom for atom in deep_atoms(goal[0]) if atom.op == "log|"}
    for value, signs in conclusions(proof, instance.name, instance.point):
        atom = next((atom for atom in value.atoms if atom in logged and is_coordinate(atom) and atom.args), None)
        if atom is None or signs == NULL:
            proof.add(value, signs)
            continue
        simpler = simplify(proof, value)
        proof.transfer(value, simpler)
        weight, rest = linear(simpler, atom) or (ZERO, ZERO)
        if weight.rational is None or weight == ZERO:
            raise Stuck
        bound = -rest / weight
        proof.show(bound, POSITIVE)
        proof.show(atom.value, POSITIVE)
        logs_agree(proof, atom.value, bound)
        proof.add(log(atom.value) - log(bound), signs)


@dataclass(frozen=True)
class Ways:
    """The ways to a simplified goal once the plain facts about its atoms are known. Each ends by proving it."""

    goal: Value
    signs: Signs

    def choose(self, proof: Proof, ways: Iterable[Tactic]) -> None:
        proof.any_of(ways, (self.goal, proof.hypotheses, proof.budget))

    def finish(self, proof: Proof) -> None:
        if not proof.holds(self.goal, self.signs) and not proof.is_contradictory(self.goal):
            proof.reduce_to(self.goal, self.signs)

    def opened(self, proof: Proof, instance: Instance) -> None:
        estimate_logs(proof, (self.goal, self.signs), instance)
        if instance.use != Use.OPENING:
            return self.finish(proof)
        close(proof, self.goal)
        self.choose(proof, [self.finish, self.by_terms, *self.estimates(proof)])

    def estimates(self, proof: Proof, after_peeling: bool = False) -> list[Tactic]:
        """A sum that has been split is no longer estimated: that was tried on the whole."""
        goal = simplify(proof, self.goal)
        atoms = [atom for atom in at_hand(proof, goal) if atom.op != "Sum" or not after_peeling]
        found = (instance for instance in instances(proof, atoms) if instance.use == Use.ESTIMATE)
        return [partial(self.opened, instance=instance) for instance in found]

    def by_terms(self, proof: Proof, after_peeling: bool = False) -> None:
        before = proof.hypotheses, proof.solved, proof.holds(self.goal, self.signs)
        termwise_facts(proof, simplify(proof, self.goal), self.signs, solved_too=after_peeling)
        if before == (proof.hypotheses, proof.solved, proof.holds(self.goal, self.signs)):
            raise Stuck
        estimates = self.estimates(proof, after_peeling=True) if after_peeling else []
        self.choose(proof, [self.finish, *estimates])

    def peeled(self, proof: Proof, atom: Atom, middle: Value) -> None:
        split_sum(proof, atom, middle)
        close(proof, self.goal)
        self.choose(proof, [self.finish, partial(self.by_terms, after_peeling=True)])

    def by_ratios(self, proof: Proof) -> None:
        if not neighbours.relate_binomials(proof, at_hand(proof, self.goal)):
            raise Stuck
        self.finish(proof)

    def all(self, proof: Proof) -> Iterator[Tactic]:
        goal = self.goal
        yield self.finish
        if any(atom.op == "Sum" for atom in at_hand(proof, goal)):
            yield self.by_terms
        if not proof.budget:
            return
        yield self.by_ratios
        yield from neighbours.along_rows((goal, self.signs), self.finish)
        yield from neighbours.along_columns((goal, self.signs), self.finish)
        skipped = {Use.ALWAYS, Use.GUESS} if len(opaque(goal)) > 1 else {Use.ALWAYS}  # a guess bounds one atom only
        found = [instance for instance in instances(proof, opaque(goal)) if instance.use not in skipped]
        for use in (Use.ESTIMATE, Use.GUESS):
            yield from (partial(self.opened, instance=instance) for instance in found if instance.use == use)
        for atom in open_atoms(goal, "Sum"):  # its last term, or its first, by itself
            for middle in (atom.args[1] - 1, atom.args[0]):
                yield partial(self.peeled, atom=atom, middle=middle)
        openings = [partial(self.opened, instance=instance) for instance in found if instance.use == Use.OPENING]
        splits = edges(proof, goal, self.signs)
        # A recurrence is likely to help only if a hypothesis speaks of other atoms, as in an induction.
        has_others = len(at_hand(proof, goal)) > len(opaque(goal))
        yield from chain(openings, splits) if has_others else chain(splits, openings)


def open_base(proof: Proof, goal: Value) -> Value | None:
    """The base of a power, if its sign is open. In each case the power simplifies, which beats any fact about it."""
    for atom in opaque(goal):
        if atom.op == "**":
            base, exponent = atom.args
            undecided = exponent if base == ZERO else base
            if not is_fixed(proof, undecided):
                return undecided
    return None


def with_facts(proof: Proof, value: Value, signs: Signs) -> None:
    goal = simplify(proof, value)
    halve = next(halvings(proof, goal, signs), None) if proof.budget else None
    if (base := open_base(proof, goal)) is not None:
        proof.cases((goal, signs), base, THREE_WAYS, partial(establish, value=goal, signs=signs))
    elif halve is None or not proof.attempt(halve):
        close(proof, goal)
        ways = Ways(goal, signs)
        ways.choose(proof, ways.all(proof))
    proof.transfer(goal, value)


def establish(proof: Proof, value: Value, signs: Signs) -> None:
    """Prove a fact from the hypotheses; failing that, from what the library says of the opaque atoms besides."""
    if not proof.attempt(lambda inner: inner.reduce_to(value, signs)):
        related = proof.related(coordinates(value))[1]
        if not opaque(value, *(fact for fact, _ in related), *proof.solved.values()):
            raise Stuck
        proof.lemma(value, signs, partial(with_facts, value=value, signs=signs))
