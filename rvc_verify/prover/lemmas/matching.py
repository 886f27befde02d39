"""Finds the instances of the library's statements that speak of the atoms at hand."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import permutations, product
from typing import NamedTuple

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.certificate import SELF, axioms
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.substitution import replace
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value, variable
from rvc_verify.language import Comparison, Statement
from rvc_verify.prover.algebra.polynomials import deep_atoms, is_coordinate, linear
from rvc_verify.prover.lemmas.library import library
from rvc_verify.prover.samples import Fact
from rvc_verify.prover.state import Proof, Prover
from rvc_verify.prover.steps import Applied

Point = dict[str, Value]
CLOSED_FORM = "closed-form-"  # begins the id of a lemma that the search has found and proved for one claim
MAX_INSTANCES = 12  # of one statement
# Other modules apply these where they are needed. Matching them blindly would only cost time.
BY_NAME_ONLY = {
    *("power-positive-base", "power-zero-base", "power-negative-base"),
    *("factorial-step", "binomial-rising", "binomial-falling", "binomial-column"),
}
# A statement with an opaque atom under a log is passed over, but for these sharp estimates, which are tried last.
IN_LOGS = ("binomial-stirling-lower", "binomial-stirling-upper")
# At a whole argument it only doubles the work: the plain bounds and the value at 0 do as well.
FOR_REALS = "factorial-gamma-bounds"


class Use(IntEnum):
    """When an instance is added: always, or one at a time in this order."""

    ALWAYS = 0
    ESTIMATE = 1  # it bounds an atom by powers
    GUESS = 2  # likewise, with a guessed parameter
    OPENING = 3  # it brings in new opaque atoms


def opaque(*values: Value) -> list[Atom]:
    return list(dict.fromkeys(atom for value in values for atom in deep_atoms(value) if is_opaque(atom)))


def is_opaque(atom: Atom) -> bool:
    """A power counts too while the sign of its base is open."""
    return not atom.args[1].closed if atom.op == "**" else is_coordinate(atom) and atom.op != "var"


def at_hand(proof: Proof, goal: Value) -> list[Atom]:
    """The goal's opaque atoms, and those of the hypotheses; an equation may have eliminated some."""
    return opaque(
        goal, *(value for value, _ in proof.hypotheses), *(atom.value for atom in proof.solved), *proof.solved.values()
    )


@lru_cache(maxsize=2000)
def patterns(statement: Statement) -> list[Atom]:
    """The opaque atoms of a conclusion, with ? before each variable."""
    point = {name: variable(f"?{name}") for name in statement.names}
    return opaque(*(evaluate(side, point) for link in statement.show for side in (link.left, link.right)))


@lru_cache(maxsize=2000)
def is_buried(statement: Statement) -> bool:
    """Whether an opaque atom stands under a log, where the strategies could not use it as a bound."""
    values = [evaluate(side, {}) for link in statement.show for side in (link.left, link.right)]
    return any(opaque(atom.args[0]) for value in values for atom in value.atoms if atom.op == "log|")


def filled(value: Value, point: Mapping[str, Value]) -> Value:
    for name in sorted(value.names):
        if name.startswith("?") and name[1:] in point:
            value = replace(value, variable(name).atoms[0], point[name[1:]])
    return value


def unknowns(value: Value) -> list[str]:
    return sorted(name for name in value.names if name.startswith("?"))


def match(pattern: Atom, atom: Atom, point: Point) -> Point | None:
    """Extend a point so that the pattern becomes the atom, solving for one unknown at a time."""
    if (pattern.op, pattern.detail, len(pattern.args)) != (atom.op, atom.detail, len(atom.args)):
        return None
    found = solved_match(pattern, atom, tuple(point.items()))
    return None if found is None else dict(found)


@lru_cache(maxsize=20_000)
def solved_match(pattern: Atom, atom: Atom, given: tuple[tuple[str, Value], ...]) -> Point | None:
    point, pairs = dict(given), list(zip(pattern.args, atom.args, strict=True))
    for _ in pairs:
        for shape, target in pairs:
            gap = filled(shape, point) - target
            if len(names := unknowns(gap)) == 1 and (parts := linear(gap, variable(names[0]).atoms[0])):
                point[names[0][1:]] = -parts[1] / parts[0]
    return point if all(filled(shape, point) == target for shape, target in pairs) else None


def matches(statement: Statement, atoms: list[Atom], given: Point | None = None) -> Iterator[Point]:
    """Values for all the variables, under which some of the statement's opaque atoms are among the given ones."""
    point = given or {}
    if set(point) == set(statement.names):
        yield point
        return
    for pattern in patterns(statement):
        for atom in atoms if any(name[1:] not in point for name in pattern.names) else []:
            try:
                larger = match(pattern, atom, point)
            except Rejected:
                continue
            if larger is not None:
                yield from matches(statement, atoms, larger)


def guesses(statement: Statement, atoms: list[Atom]) -> Iterator[Point]:
    """For a statement with one free parameter, as in Chernoff's method: 1, and the ratios of the matched values."""
    for pattern, atom in product(patterns(statement), atoms):
        point = match(pattern, atom, {}) if pattern.op != "**" else None
        if point and len(free := set(statement.names) - set(point)) == 1:
            pairs = permutations([*point.values(), ONE], 2)
            ratios = [a / b for a, b in pairs if b != ZERO and a.rational in (None, 1)]
            yield from (point | dict.fromkeys(free, ratio) for ratio in dict.fromkeys([ONE, *ratios]))


@dataclass(frozen=True)
class Entry:
    """A statement of the library, with what matching needs to know of it."""

    name: str
    statement: Statement
    patterns: list[Atom]

    @cached_property
    def heads(self) -> set[tuple[str, object]]:
        return {(pattern.op, pattern.detail) for pattern in self.patterns}

    @cached_property
    def estimates(self) -> bool:
        has_power = any(pattern.op == "**" for pattern in self.patterns)
        return (has_power or self.name in IN_LOGS) and self.name not in axioms() and self.statement.show[0].op != "=="


@lru_cache(maxsize=1)
def entries() -> list[Entry]:
    scalar = {name: known for name, known in library().items() if known.is_scalar and name not in BY_NAME_ONLY}
    names = [*(name for name, known in scalar.items() if not is_buried(known)), *IN_LOGS]
    return [Entry(name, scalar[name], patterns(scalar[name])) for name in names]


class Instance(NamedTuple):
    name: str
    point: Point
    use: Use


def instances(proof: Proof, atoms: list[Atom]) -> list[Instance]:
    available = (found for found in all_instances(tuple(atoms)) if found.name in proof.search.statements)
    return [found for found in available if not (found.name == FOR_REALS and proof.holds(found.point["a"], None))]


@lru_cache(maxsize=2000)
def all_instances(atoms: tuple[Atom, ...]) -> list[Instance]:
    heads = {(atom.op, atom.detail) for atom in atoms}
    return [found for entry in entries() if entry.heads & heads for found in instances_of(entry, list(atoms))]


def instances_of(entry: Entry, atoms: list[Atom]) -> Iterator[Instance]:
    statement = entry.statement
    points = {tuple(sorted(point.items())): point for point in matches(statement, atoms)}
    guessed = not points and bool(statement.assume)
    for point in list(guesses(statement, atoms) if guessed else points.values())[:MAX_INSTANCES]:
        try:
            mentioned = opaque(*(filled(pattern.value, point) for pattern in entry.patterns))
        except Rejected:
            continue
        harmless = ("dim",) if entry.heads == {("**", "")} else ("dim", "**")
        if any(atom not in atoms and atom.op not in harmless for atom in mentioned):
            if any(atom.op == entry.patterns[0].op for atom in atoms):  # factorials are no reason for a binomial
                yield Instance(entry.name, point, Use.OPENING)
        elif guessed:
            yield Instance(entry.name, point, Use.GUESS)
        else:
            yield Instance(entry.name, point, Use.ESTIMATE if entry.estimates else Use.ALWAYS)


def instantiate(proof: Proof, name: str, point: Point, by: Prover = Proof.show, quiet: bool = False) -> None:
    """Prove a statement's assumptions at a point, and add its conclusions. `by` proves the conditions."""
    for fact in conclusions(proof, name, point, by, quiet):
        proof.add(*fact)


def conclusions(proof: Proof, name: str, point: Point, by: Prover = Proof.show, quiet: bool = False) -> list[Fact]:
    """The same, but the conclusions are only made evident."""
    statement = proof.search.statements[name]
    for variable_name in statement.integers:
        proof.context.require(point[variable_name], None)
    for link in statement.assume:
        by(proof, *proof.read_link(link, point, by))
    facts = [proof.read_link(link, point, by) for link in statement.show]
    proof.use(name, **point)
    instance = Applied(statement.show, point)
    if name == SELF:
        proof.say("By the induction hypothesis, {}.", instance)
    elif name.startswith(CLOSED_FORM):
        proof.say("By a separate induction, {}.", instance)
    elif not quiet or is_rewriting(statement.show[0], point):
        proof.say(f"By {name}: {{}}.", instance, use=name)
    return facts


def is_rewriting(link: Comparison, point: Point) -> bool:
    """Whether it is an equation for an opaque atom, and not for one such as binomial(n, 1), which is plain."""
    return link.op == "==" and bool(opaque(evaluate(link.left, point)))
