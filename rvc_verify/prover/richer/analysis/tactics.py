"""Small derived rules for series and integrals: comparing, cutting and combining them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress

from rvc_verify.kernel.binders import INTEGRALS
from rvc_verify.kernel.context import Context
from rvc_verify.kernel.evaluation import body_at
from rvc_verify.kernel.functions import ANY, NONNEGATIVE, NULL, POSITIVE, Signs, apply
from rvc_verify.kernel.rules import quantifiers, scalars, statements, totals
from rvc_verify.kernel.spelling import term_of
from rvc_verify.kernel.substitution import derivative
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value, variable
from rvc_verify.language import Binder, Formula, General, Lambda
from rvc_verify.prover.hypotheses import below_absolute
from rvc_verify.prover.richer import closing, rules
from rvc_verify.prover.richer.analysis.primitives import at, varies
from rvc_verify.prover.richer.analysis.ranges import EXACT, Estimate
from rvc_verify.prover.richer.rules import AtIndex
from rvc_verify.prover.richer.totals import lambda_of
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import Proof, Tactic
from rvc_verify.prover.steps import Step, Termwise

Pairs = Sequence[tuple[Value, Value]]  # each a coefficient and a total
PLAN_WORK = 400
RELATION = {1: "<=", 0: "==", -1: ">="}  # of a total to its estimate from a side


@dataclass(frozen=True)
class Either(Step):
    rule = "either"
    value: Value
    pivot: Value
    signs: Signs = field(metadata={"key": "relation"})
    first: Sequence[Step]
    second: Sequence[Step]


@dataclass(frozen=True)
class Continuous(Step):
    rule = "continuous"
    name: str
    value: Value
    steps: Sequence[Step]


def either(proof: Proof, value: Value, pivot: Value, signs: Signs, first: Tactic, second: Tactic) -> None:
    """Show a value defined, by cases."""
    proof.admit(pivot)
    steps: tuple[list[Step], list[Step]] = [], []

    def case(tactic: Tactic, inner: Proof) -> None:
        if not inner.is_contradictory():
            tactic(inner)
            inner.admit(value)

    subproofs = [
        rules.subproof(proof, *pair) for pair in zip(steps, (partial(case, first), partial(case, second)), strict=True)
    ]
    proof.context = scalars.either(proof.context, value, pivot, signs, *subproofs)
    proof.steps.append(Either(value, pivot, signs, *steps))


def prepare(proof: Proof, atom: Atom) -> None:
    """All that the kernel asks of a total before it looks at the body."""
    if atom not in proof.context.defined:
        proof.admit(*atom.args)
    if atom.op == "Integral":
        settle(proof, atom.args[1] - atom.args[0], NONNEGATIVE)


def defined_body(inner: Proof, atom: Atom, index: Value) -> Value:
    body = body_at(atom, index) if atom in inner.context.defined else body_at(atom, index, inner.demand)
    inner.admit(body)
    return body


def continuous(proof: Proof, atom: Atom) -> None:
    def bases(inner: Proof, index: Value) -> None:
        for part in body_at(atom, index, inner.demand).all_atoms():
            if part.op == "**" and varies(part.args[1], index.atoms[0]):
                inner.show(part.args[0], POSITIVE)

    if atom not in proof.context.defined:
        prepare(proof, atom)
        name, steps = proof.fresh("x"), list[Step]()
        proof.context = totals.continuous(
            proof.context, name, atom.value, rules.within(proof, atom, name, steps, bases)
        )
        proof.steps.append(Continuous(name, atom.value, steps))


def settle(proof: Proof, value: Value, signs: Signs) -> None:
    """Prove a side condition. One about plain numbers goes straight to the scalar prover."""
    proof.admit(value)
    if proof.holds(value, signs):
        return
    if jump := next((atom for atom in value.all_atoms() if atom.op == "step" and not atom.random), None):
        proof.cases(
            (value, signs), jump.args[0], [POSITIVE, ANY - POSITIVE], partial(at_level, goal=(value, signs), jump=jump)
        )
    elif any(atom.op in closing.UNKNOWNS for atom in value.all_atoms()):
        proof.show(value, signs)
    elif not closing.is_plain(proof, value, signs):
        proof.lemma(value, signs, partial(closing.scalar, value=value, signs=signs), quiet=True)


def at_level(proof: Proof, goal: Fact, jump: Atom) -> None:
    """Go on with 1 or 0 for an indicator whose event is decided, unless that case cannot happen."""
    is_on = proof.holds(jump.args[0], POSITIVE)
    if is_on:
        proof.use("indicator-true", a=jump.args[0])
    simpler = proof.rewrite(goal[0], jump, ONE if is_on else ZERO)
    if not proof.attempt(partial(settle, value=simpler, signs=goal[1])):
        closing.scalar(proof, jump.args[0], ANY - proof.context.sign(jump.args[0]))
    proof.transfer(simpler, goal[0])


def signs_of(side: int) -> Signs:
    return NULL if side == EXACT else NONNEGATIVE


def excess(total: Value, estimate: Value, side: int) -> Value:
    """What an estimate from a side says is not negative, or is 0."""
    return (estimate - total) * (side or 1)


def remembered(proof: Proof, tactic: Tactic, key: Hashable) -> None:
    """Run a tactic, or take over what it did in the same state. A long move is started again at each of its turns."""
    start, count = proof.context, len(proof.steps)
    state = key, proof.hypotheses, tuple(proof.solved), start.names, start.integers, start.general, start.defined
    earlier = proof.search.recall(("analysis", *state), list[tuple[Context, Proof]])
    for context, result in earlier:
        if context.facts == start.facts and context.finite == start.finite and context.independent == start.independent:
            proof.context, proof.hypotheses, proof.solved = result.context, result.hypotheses, result.solved
            proof.steps += result.steps
            return
    tactic(proof)
    earlier.append((start, replace(proof, steps=proof.steps[count:])))


def patiently(proof: Proof, tactic: Tactic) -> None:
    """A plan that the samples have approved is long but seldom fails, so its turn is longer than a guess's."""
    allowance = proof.search.allowance
    proof.search.allowance += PLAN_WORK
    try:
        tactic(proof)
    finally:
        proof.search.allowance = allowance


def unclutter(proof: Proof, *values: Value) -> None:
    """Forget the hypotheses about other calls and totals than those of some values. Each would breed instances."""
    own = set(closing.atoms_of(values))
    kept = [all(a in own or a.op not in closing.UNKNOWNS for a in value.all_atoms()) for value, _ in proof.hypotheses]
    proof.hypotheses = tuple(compress(proof.hypotheses, kept))


def establish(proof: Proof, total: Value, estimate: Estimate, side: int) -> Value:
    """Run an estimate unless it is known already, and give its excess."""
    gap = excess(total, estimate.value, side)
    if not (proof.context.defined.issuperset(total.atoms) and proof.holds(gap, signs_of(side))):
        remembered(proof, estimate.run, (total, estimate.value, side))
        proof.admit(gap)
        proof.context.require(gap, signs_of(side))
    return gap


def add_up(proof: Proof, *facts: Value) -> None:
    proof.arith(*([fact] for fact in facts))


def compare(proof: Proof, pairs: Pairs, signs: Signs, first: AtIndex | None = None) -> Value:
    """Give Σ c·total a sign, place by place. `first` prepares the goal at each place."""
    pairs = [(c, total) for c, total in pairs if total != ZERO]
    total = sum((c * each for c, each in pairs), ZERO)

    def pointwise(inner: Proof, index: Value) -> None:
        terms = sum((c * defined_body(inner, each.atoms[0], index) for c, each in pairs), ZERO)
        if first is not None:
            first(inner, index)
        settle(inner, terms, signs)

    proof.admit(total, *(part for pair in pairs for part in pair))
    if any(each.atom is None or each.atom.op not in totals.LIMITS for _, each in pairs):  # a short sum, written out
        settle(proof, total, signs)
    elif not proof.holds(total, signs):
        prepare(proof, pairs[0][1].atoms[0])
        # With the name that `converges` uses, what it has shown of the bodies is remembered.
        name, steps = proof.fresh("x"), list[Step]()
        inside = rules.within(proof, pairs[0][1].atoms[0], name, steps, pointwise)
        proof.context = totals.termwise(proof.context, name, pairs, inside)
        proof.steps.append(Termwise(name, pairs, steps))
    return total


def nonnegative(proof: Proof, total: Value) -> None:
    compare(proof, [(ONE, total)], NONNEGATIVE)


def combine(proof: Proof, atom: Atom, pairs: Pairs) -> Value:
    """A total is a combination of defined totals, and so is defined. Gives the difference, which is 0."""
    proof.admit(*(part for pair in pairs for part in pair))

    def agrees(inner: Proof, index: Value) -> None:
        defined_body(inner, atom, index)
        settle(inner, totals.excess(atom, index, pairs, [])[0], NULL)

    if atom not in proof.context.defined:
        prepare(proof, atom)
        rules.converges(proof, atom, pairs, [], agrees)
    return compare(proof, [(ONE, atom.value), *((-c, total) for c, total in pairs)], NULL)


def squeeze(proof: Proof, atom: Atom, lower: Value, upper: Pairs, first: AtIndex | None = None) -> None:
    """A total is defined if its body lies above that of a defined total, which may be 0, and below a combination of
    others, whose coefficients are not negative."""
    near = [] if lower == ZERO else [(ONE, lower)]
    is_integral = atom.op in INTEGRALS
    within = [*upper, *((ONE if is_integral else -ONE, total) for _, total in near)]

    def between(inner: Proof, index: Value) -> None:
        body, low = defined_body(inner, atom, index), ZERO if lower == ZERO else body_at(lower.atoms[0], index)
        highs = [(c, body_at(total.atoms[0], index)) for c, total in upper]
        room = sum((c * high for c, high in highs), -body)
        if first is not None:
            first(inner, index)
        settle(inner, room, NONNEGATIVE)
        settle(inner, body - low, NONNEGATIVE)
        margins = [[c, below_magnitude(inner, value)] for c, value in (*highs, (ONE, -low)) if is_integral]
        inner.arith([room], *margins)
        inner.arith([room], [(body - low) * 2], *margins)

    prepare(proof, atom)
    rules.converges(proof, atom, near, within, between)


def below_magnitude(proof: Proof, value: Value) -> Value:
    """|value| - value, which is not negative."""
    size = apply("abs", value)
    if not value.closed:
        scale = abs(value.monic[0])
        below_absolute(proof, (size / scale).atoms[0], value / scale)
    return size - value


def halves(atom: Atom, middle: Value) -> tuple[Value, Value]:
    """The total up to the middle, and that after it."""
    low, *high = totals.limits(atom)
    start = middle if atom.op in INTEGRALS else middle + 1
    return totals.rebound(atom, atom.op.removesuffix(" to oo"), low, middle), totals.rebound(
        atom, atom.op, start, *high
    )


def cut(proof: Proof, atom: Atom, middle: Value) -> tuple[Value, Value]:
    """Split a total into its `halves`. If it is not known to be defined, they are shown to be."""
    (low, *high), stride = totals.limits(atom), int(atom.op not in INTEGRALS)
    head, rest = halves(atom, middle)
    prepare(proof, atom)
    for gap in (middle - low + stride, *(end - middle for end in high)):
        settle(proof, gap, NONNEGATIVE)
    if atom not in proof.context.defined:
        for index in [low + k for k in range(atom.detail.count(low, middle) or 0)] if stride else [middle]:
            body_at(atom, index, proof.demand)
        proof.admit(head, rest)
    rules.split(proof, atom, middle)
    return head, rest


def fundamental(proof: Proof, atom: Atom, primitive: Value, x: Atom) -> Value:
    """The fundamental theorem of calculus, for a primitive that is defined at both ends. Gives its rise."""
    name = proof.fresh("x")
    function = at(primitive, x, variable(name))

    def interior(inner: Proof, index: Value) -> None:
        for part in function.all_atoms():
            if part.op == "sqrt" and name in part.names:
                settle(inner, part.args[0], POSITIVE)
        settle(inner, defined_body(inner, atom, index) - derivative(function, name), NULL)

    prepare(proof, atom)
    rules.antiderivative(proof, atom, name, function, lambda inner, _: inner.admit(function), interior)
    return at(primitive, x, atom.args[1]) - at(primitive, x, atom.args[0])


def telescope(proof: Proof, atom: Atom, potential: Value, x: Atom, side: int, step: AtIndex | None = None) -> Value:
    """Bound a finite Sum from a side by the rise of a potential, which is given. `step` prepares the goal that one
    term is so bounded by one step."""
    (first, last), written = totals.limits(atom), term_of(atom.value)
    assert isinstance(written, Binder)
    name = "partial-sums-above" if side > 0 else "partial-sums-below"
    terms = {"a[]": Lambda((written.index,), written.body), "b[]": lambda_of(potential, x.value)}
    point = {"m": first, "n": last}

    def one_step(inner: Proof, formula: Formula, points: Sequence[quantifiers.Point]) -> None:
        assert isinstance(formula, General) and isinstance(formula.body, tuple)
        index = points[0][formula.clauses[0].variable.name]
        rules.term(inner, atom, index)
        if step is not None:
            step(inner, index)
        (link,) = formula.body
        value, signs = inner.read_link(link, points[0])
        settle(inner, value if 1 in signs else -value, NONNEGATIVE)

    proof.admit(atom.value)
    settle(proof, last - first + 1, NONNEGATIVE)
    statement = proof.search.statements[name]
    proof.read_link(
        statements.specialised_link(statement.show[0], statement, terms), statements.renamed_point(point, terms)
    )
    rules.use(proof, name, point, terms, one_step)
    return at(potential, x, last + 1) - at(potential, x, first)


def by_cases(proof: Proof, fact: Fact, pivot: Value, first: Tactic, second: Tactic) -> None:
    """Show a fact and that it is defined, by one tactic where a pivot is >= 0 and by another where it is < 0."""
    if not proof.context.defined.issuperset(fact[0].atoms):
        either(proof, fact[0], pivot, NONNEGATIVE, first, second)
    proof.admit(pivot)
    parts = [NONNEGATIVE, ANY - NONNEGATIVE]
    proof.cases(fact, pivot, parts, lambda inner: (first if inner.holds(pivot, NONNEGATIVE) else second)(inner))
