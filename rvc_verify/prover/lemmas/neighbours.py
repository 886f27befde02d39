"""Factorials and binomial coefficients whose arguments are a few steps apart differ by a rational factor."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations, permutations
from math import prod

from rvc_verify.kernel.functions import NONNEGATIVE, NULL, POSITIVE, apply
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value
from rvc_verify.prover.algebra.polynomials import open_atoms
from rvc_verify.prover.algebra.simplify import simplify
from rvc_verify.prover.lemmas.matching import instantiate
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import WEAK, Proof, Stuck, Tactic

MAX_STEPS = 6
MAX_PAIRS = 3  # of coefficients in one row


def steps_between(low: Value, high: Value) -> int | None:
    steps = (high - low).whole
    return steps if steps is not None and abs(steps) <= MAX_STEPS else None


def quotient(x: Value, steps: int) -> Value:
    """factorial(x + steps)/factorial(x)"""
    if steps < 0:
        return ONE / quotient(x + steps, -steps)
    return prod((x + i for i in range(1, steps + 1)), start=ONE)


def unfold_factorial(proof: Proof, x: Value, steps: int) -> None:
    """Have the factorials from x to x + steps rewritten as multiples of the lowest."""
    lowest = x + min(steps, 0)
    for a in (lowest + i for i in range(abs(steps))):
        proof.show(a + 1, POSITIVE)
        proof.show(a + 2, POSITIVE)
        proof.use("factorial-step", a=a)
        if (higher := apply("factorial", a + 1).atom) is not None and higher not in proof.solved:
            proof.solved = {**proof.solved, higher: (a + 1) * apply("factorial", a)}


def unfold_binomial(proof: Proof, atom: Atom) -> None:
    n, k = atom.args
    for gap in (n, k, n - k):
        proof.show(gap, NONNEGATIVE)
        proof.show(gap + 1, POSITIVE)
        proof.use("factorial-positive", a=gap)
    proof.use("binomial-factorials", n=n, k=k)
    top, left, right = (apply("factorial", x) for x in (n, k, n - k))
    proof.solved = {**proof.solved, atom: top / (left * right)}


def by_unfolding(proof: Proof, gap: Value, binomials: list[Atom], factorials: list[tuple[Value, int]]) -> None:
    proof.solved = {}
    for atom in binomials:
        unfold_binomial(proof, atom)
    for x, steps in factorials:
        unfold_factorial(proof, x, steps)
    if simplify(proof, gap) != ZERO:
        raise Stuck


def relate(proof: Proof, known: Atom, other: Atom) -> None:
    """Add the equation between two factorials, or two coefficients inside the triangle."""
    if known.op == "factorial":
        arguments = [(known.args[0], other.args[0], 1)]
    else:
        (n, k), (m, j) = known.args, other.args
        arguments = [(n, m, 1), (k, j, -1), (n - k, m - j, -1)]
    factorials, ratio = [], ONE
    for low, high, power in arguments:
        if (steps := steps_between(low, high)) is None:
            raise Stuck
        factorials.append((low, steps))
        ratio *= quotient(low, steps) ** power
    gap = other.value - ratio * known.value
    proof.admit(gap)
    binomials = [known, other] if known.op == "binomial" else []
    proof.lemma(gap, NULL, partial(by_unfolding, gap=gap, binomials=binomials, factorials=factorials), quiet=True)
    proof.say("By cancelling factorials, {}.", (other.value, "==", ratio * known.value))
    proof.add(gap, NULL)


def relate_all(proof: Proof, atoms: list[Atom]) -> bool:
    """Relate each atom to one of those before it, if it can be; whether any was."""
    related = False
    for place, other in enumerate(atoms):
        related |= any(proof.attempt(partial(relate, known=known, other=other), 1) for known in atoms[:place])
    return related


def ascending(atoms: list[Atom], op: str) -> list[Atom]:
    """The atoms of a kind, each after the neighbours that are below it."""
    alike = [atom for atom in atoms if atom.op == op and not atom.closed]

    def below(atom: Atom) -> int:
        return sum((steps_between(other.args[0], atom.args[0]) or 0) > 0 for other in alike)

    return sorted(alike, key=below)


def relate_factorials(proof: Proof, atoms: list[Atom]) -> None:
    relate_all(proof, [atom for atom in ascending(atoms, "factorial") if atom not in proof.solved])


def relate_binomials(proof: Proof, atoms: list[Atom]) -> bool:
    return relate_all(proof, ascending(atoms, "binomial"))


def along_rows(goal: Fact, finish: Tactic) -> Iterator[Tactic]:
    """Of two coefficients in one row, that nearer the middle is the greater."""
    coefficients = open_atoms(goal[0], "binomial")
    pairs = [(a, b) for a, b in combinations(coefficients, 2) if a.args[0] == b.args[0]]
    for a, b in pairs[:MAX_PAIRS]:
        for outer, inner in ((a, b), (b, a)):
            (n, j), k = outer.args, inner.args[1]
            compare = partial(compare_in_row, point={"n": n, "j": j, "k": k}, finish=finish)
            yield partial(Proof.cases, goal=goal, value=k - j, parts=WEAK, tactic=compare)


def along_columns(goal: Fact, finish: Tactic) -> Iterator[Tactic]:
    """Of two coefficients in one column, the lower is the greater."""
    pairs = [(a, b) for a, b in permutations(open_atoms(goal[0], "binomial"), 2) if a.args[1] == b.args[1]]
    for upper, lower in pairs[: 2 * MAX_PAIRS]:
        (n, k), m = upper.args, lower.args[0]
        if steps_between(n, m) is None:  # else the ratio says more
            yield partial(compare_in_column, point={"n": n, "m": m, "k": k}, finish=finish)


def compare_in_column(proof: Proof, point: dict[str, Value], finish: Tactic) -> None:
    if "binomial-column" not in proof.search.statements:
        raise Stuck
    instantiate(proof, "binomial-column", point)
    finish(proof)


def compare_in_row(proof: Proof, point: dict[str, Value], finish: Tactic) -> None:
    name = "binomial-rising" if proof.holds(point["k"] - point["j"], NONNEGATIVE) else "binomial-falling"
    if name not in proof.search.statements:
        raise Stuck
    instantiate(proof, name, point)
    finish(proof)
