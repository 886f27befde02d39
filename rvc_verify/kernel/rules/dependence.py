"""Which members of a family of random variables a value is a function of."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

from rvc_verify.kernel.binders import CONDITIONAL_MEAN, LIMITS
from rvc_verify.kernel.evaluation import body_at, evaluate
from rvc_verify.kernel.functions import COIN, DRAW
from rvc_verify.kernel.substitution import replace
from rvc_verify.kernel.values import Atom, Rejected, Value, constant, variable
from rvc_verify.language import App, Declarations, Formula, General, Independent, Term, Var
from rvc_verify.language.formulas import clauses_of
from rvc_verify.language.terms import children, is_family, is_infinite

# Any probability space can be extended by coins and draws, and a statement that does not mention them cannot tell.
# This one hypothesis says that all of them together are independent.
COINS = cast(General, Declarations().formulas("independent(coin(i) for i in -oo..oo)")[0])


class Block(NamedTuple):
    """The members from one place to another. Among the coins and draws, `kind` says which of the two."""

    low: Value
    high: Value
    kind: str = ""

    @property
    def ends(self) -> tuple[Value, Value]:
        return self.low, self.high


def single(place: Value | None, kind: str = "") -> Block | None:
    return None if place is None else Block(place, place, kind)


@dataclass(frozen=True)
class Listed:
    """Members that are given one by one. Their places are 0, 1, ..."""

    members: Sequence[Value]

    def place(self, value: Value) -> Block | None:
        return single(constant(self.members.index(value)) if value in self.members else None)

    def margins(self, block: Block) -> list[Value]:
        return []


@dataclass(frozen=True)
class Indexed:
    """The members X[i] for i in a range. The place of each is its index."""

    family: Independent
    point: Mapping[str, Value]

    def place(self, value: Value) -> Block | None:
        assert self.family.clause
        name = self.family.clause.variable.name
        entries = [atom for atom in value.all_atoms() if atom.op == "family" and atom.sort.random]
        indices = (arg for atom in entries for arg in atom.args if not arg.random and not arg.vector)
        fitting = (i for i in indices if evaluate(self.family.members[0], {**self.point, name: i}) == value)
        return single(next(fitting, None))

    def margins(self, block: Block) -> list[Value]:
        """What is not negative if the block lies in the range."""
        assert self.family.clause
        ends = zip(self.family.clause.limits, block.ends, (1, -1), strict=True)
        return [(end - evaluate(limit, self.point)) * side for limit, end, side in ends if not is_infinite(limit)]


@dataclass(frozen=True)
class BuiltIn:
    """Every coin(i) and every draw(i). The place of each is its index."""

    def place(self, value: Value) -> Block | None:
        atom = value.atom
        if atom is None or atom.detail not in (COIN, DRAW) or atom.args[0].random:
            return None
        return single(atom.args[0], atom.detail.op)

    def margins(self, block: Block) -> list[Value]:
        return []


Members = Listed | Indexed | BuiltIn


def members_of(family: Independent, point: Mapping[str, Value]) -> Members:
    if family == COINS.body:
        return BuiltIn()
    return Indexed(family, point) if family.clause else Listed([evaluate(term, point) for term in family.members])


def has_compound_members(formula: Formula) -> bool:
    """Of an assumption of independence: members other than X and X[i], which stand for themselves."""
    if not (isinstance(formula, General) and isinstance(formula.body, Independent)):
        return False
    indices = {clause.variable for clause in clauses_of(formula)}

    def is_entry(member: Term) -> bool:
        is_call = isinstance(member, App) and is_family(member.op)
        return is_call and len(indices.intersection(children(member))) == len(children(member))

    return not all(isinstance(member, Var) or is_entry(member) for member in formula.body.members)


def conditions_of(atom: Atom) -> tuple[Value, ...]:
    return atom.detail.conditions(atom.args) if atom.op == CONDITIONAL_MEAN else ()


def support(value: Value, members: Members, depth: int = 0) -> Iterator[Block]:
    """Blocks that hold all the members that a value depends on. Raises Rejected if it depends on anything else."""
    if not value.random:
        return
    if (place := members.place(value)) is not None:
        yield place
    elif (atom := value.atom) is None:
        for part in value.atoms:
            yield from support(part.value, members, depth)
    elif atom.op == CONDITIONAL_MEAN:
        for condition in conditions_of(atom):
            yield from support(condition, members, depth)
    elif atom.op in ("Sum", "Prod", "Max") and atom.sort.random:
        yield from swept(atom, members, depth)
    elif atom.sort.random:
        raise Rejected("a term depends on a random variable that is not among those given")
    else:
        for arg in atom.args:
            yield from support(arg, members, depth)


def swept(atom: Atom, members: Members, depth: int) -> Iterator[Block]:
    """The blocks of a binder's body, as its index runs through the range."""
    index, limits = variable(f"@{depth}"), atom.args[: LIMITS[atom.op]]
    if any(limit.random for limit in limits):
        raise Rejected("a random limit hides which members a term depends on")

    def furthest(end: Value, limit: Value) -> Value:
        if index.names <= end.names and index.names <= (end - index).names:
            raise Rejected("an index must be that of the binder plus a constant")
        return replace(end, index.atoms[0], limit)

    for low, high, kind in support(body_at(atom, index), members, depth + 1):
        yield Block(furthest(low, limits[0]), furthest(high, limits[1]), kind)


def require_measurable(values: Sequence[Value], given: Sequence[Value]) -> None:
    """Each value is a function of the given ones: with none given, it does not depend on the outcome."""
    for value in values:
        list(support(value, Listed(given)))
