"""Instances of statements at concrete points, and whether some of them cannot hold together.

At a point, R(n) <= 2/sqrt(n) says something about the one unknown R(1). Other statements are instantiated so that they
speak of the same unknowns, and the kernel is shown the contradiction, if the prover finds one.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import islice
from math import inf

from rvc_verify.decide.result import Result
from rvc_verify.decide.schedule import Attempt, tried
from rvc_verify.decide.trees import fold, on_sides, sides
from rvc_verify.kernel import Rejected
from rvc_verify.language import (
    QUANTITIES,
    App,
    Binder,
    Comparison,
    Statement,
    Symbol,
    Term,
    Var,
    children,
    free_names,
    number,
    operator_of,
    substitute,
    subterms,
)
from rvc_verify.numeric.evaluator import NoValue, evaluate, holds, sign, whole
from rvc_verify.prover.hint_runner import contradiction
from rvc_verify.prover.state import Exhausted
from rvc_verify.refuter import Refuter

Point = Mapping[str, Term]

FALSEHOOD = Comparison(number(1), "<=", number(0))
WORK = 40  # the prover's, on one set of instances
FAR = number(10**6)
MAX_POINTS, MAX_INSTANCES, MAX_ROUNDS = 6, 20, 3


@dataclass(frozen=True)
class Instance:
    links: tuple[Comparison, ...]
    source: str = field(compare=False)  # the id of the statement
    symbols: Mapping[str, Symbol] = field(compare=False)


def is_plain(*terms: Term) -> bool:
    """Whether these terms are about numbers alone."""

    def plain(part: Term) -> bool:
        if isinstance(part, App | Binder):
            operator = operator_of(part)
            return operator is not None and operator.scalar and operator.name not in QUANTITIES
        return True

    return all(plain(part) for term in terms for part in subterms(term))


def unknowns(links: Iterable[Comparison], symbols: Collection[str]) -> list[App]:
    """The applications of declared symbols, but for those that change with the index of a sum."""

    def within(term: Term, indices: frozenset[str]) -> Iterator[App]:
        if isinstance(term, Binder):
            yield from within(term.body, indices | {term.index})
            yield from within(term.low, indices)
            yield from within(term.high, indices)
        elif isinstance(term, App):
            if term.op in symbols and indices.isdisjoint(free_names(term)):
                yield term
            for part in term.args:
                yield from within(part, indices)

    return list(dict.fromkeys(found for side in sides(*links) for found in within(side, frozenset())))


@lru_cache(maxsize=1024)
def region(statement: Statement) -> Statement:
    """The variables, with those assumptions that are about numbers alone."""
    names = [Var(name) for name in statement.names if name not in statement.classes]
    mention = Comparison(App("max", (*names, number(0), number(0))), ">=", number(0))
    assume = tuple(link for link in statement.assume if is_plain(*sides(link)))
    return Statement((mention,), assume, statement.integers)


def admits(statement: Statement, point: Point) -> bool:
    """Whether the point certainly meets the assumptions, whatever the symbols mean."""
    try:
        for name in statement.integers:
            if not is_plain(point[name]) or whole(evaluate(point[name])) is None:
                return False
        for link in (on_sides(link.substitute(point), fold) for link in statement.assume):
            trivial = link.left == link.right and link.op in ("<=", ">=", "==")
            if not (holds(link) if is_plain(*sides(link)) else trivial):
                return False
    except NoValue:
        return False
    return True


@lru_cache(maxsize=1024)
def points(numbers: Statement) -> list[Point]:
    """A simple point of a region, then points far from it: bounds that agree at n = 1 may cross later."""
    first = next(Refuter(numbers).examples(inf), None) if numbers.names else {}
    if first is None:
        return []

    def moved(names: Iterable[str], op: str, by: Term) -> Point:
        base = {name: number(1) if first[name] == number(0) and op == "*" else first[name] for name in names}
        return first | {name: fold(App(op, (value, by))) for name, value in base.items()}

    others = [moved(first, "+", number(1)), moved(numbers.integers, "*", FAR)]
    for op, by in ("*", FAR), ("/", FAR), ("+", number(1)), ("*", number(-1)):
        others += [moved([name], op, by) for name in first]
    found: list[Point] = [first]
    for point in others:
        if point not in found and admits(numbers, point):
            found.append(point)
    return found[:MAX_POINTS]


def instance(source: str, statement: Statement, point: Point) -> Instance | None:
    if statement.classes or not statement.is_scalar or not set(statement.names) <= set(point):
        return None
    return instance_at(source, statement, tuple(point[name] for name in statement.names))


@lru_cache(maxsize=4096)
def instance_at(source: str, statement: Statement, values: tuple[Term, ...]) -> Instance | None:
    """Remembered, since neighbouring citations are compared with the same peers at the same simple points."""
    point = dict(zip(statement.names, values, strict=True))
    for link in statement.assume:  # one such as `mean(n) <= m` is met by taking mean(n) for m
        for bound, other in (link.left, link.right), (link.right, link.left):
            if isinstance(bound, Var) and not is_plain(other) and bound.name not in free_names(other):
                point[bound.name] = fold(substitute(other, point))
    if not admits(statement, point):
        return None
    return Instance(tuple(on_sides(link.substitute(point), fold) for link in statement.show), source, statement.symbols)


def solved(pattern: Term, value: Term) -> dict[str, Term]:
    """For an argument such as n, n - 1 or 2*n, the n that gives it this value."""
    inverse = {"+": "-", "-": "+", "*": "/", "/": "*"}
    match pattern:
        case Var(name):
            return {name: value}
        case App(op, (part, constant)) if op in inverse and not free_names(constant):
            return solved(part, fold(App(inverse[op], (value, constant))))
        case App("+" | "*" as op, (constant, part)) if not free_names(constant):
            return solved(part, fold(App(inverse[op], (value, constant))))
    return {}


def about(unknown: App, source: str, statement: Statement, near: Point) -> Iterator[Instance]:
    """Instances of a statement that speak of one unknown. Its other variables are as `near` has them, or simple."""
    simple = points(region(statement))
    for pattern in unknowns(statement.show, [unknown.op]):
        fixed = {name: x for pair in zip(pattern.args, unknown.args, strict=True) for name, x in solved(*pair).items()}
        choices = [{**point, **near, **fixed} for point in simple[:1]] + [{**point, **fixed} for point in simple[:3]]
        distinct = {tuple(point[name] for name in statement.names): point for point in choices}
        found = filter(None, (instance(source, statement, point) for point in distinct.values()))
        yield from islice((one for one in found if unknown in unknowns(one.links, [unknown.op])), 2)


def spread(seeds: Sequence[Instance], statements: Mapping[str, Statement], near: Point) -> list[Instance]:
    """The seeds, what the statements say about their unknowns, what they say about the new unknowns, and so on."""
    found, seen = dict.fromkeys(seeds), set[App]()
    for _ in range(MAX_ROUNDS):
        for unknown in [unknown for one in found for unknown in unknowns(one.links, one.symbols)]:
            for source, statement in statements.items():
                if unknown not in seen and unknown.op in statement.symbols and statement.is_scalar:
                    found |= dict.fromkeys(about(unknown, source, statement, near))
                if len(found) >= MAX_INSTANCES:
                    return list(found)
            seen.add(unknown)
    return list(found)


def vacuity(statement: Statement, work: int = WORK, depth: int = 1) -> Result | None:
    """The verdict vacuous, if the kernel accepts a short proof that nothing meets the assumptions."""
    attempt = Attempt(statement, inf)
    attempt.search.allowance = work
    with suppress(Exhausted, Rejected):
        for budget in range(depth + 1):
            if proof := tried(partial(contradiction, statement, attempt.search, budget)):
                return attempt.judged("contradiction", proof)
    return None


def is_vacuous(statement: Statement) -> bool:
    return vacuity(statement) is not None


def influences(term: Term, symbols: Collection[str], way: int = 1) -> Iterator[tuple[Term, int]]:
    """Each unknown, with 1 if it raises the term without bound, -1 if it lowers it, and 0 if that is not plain."""
    match term:
        case App(op) if op in symbols or op in QUANTITIES:
            yield term, way
        case App("+" | "-" | "-x" as op, args):
            for position, arg in enumerate(args, 1):
                yield from influences(arg, symbols, -way if op != "+" and position == len(args) else way)
        case App("*" | "/" as op, (first, second)):
            yield from influences(first, symbols, way * sign_of(second))
            yield from influences(second, symbols, way * sign_of(first) if op == "*" else 0)
        case _:
            for part in children(term):
                yield from influences(part, symbols, 0)


def sign_of(term: Term) -> int:
    """0 unless it is a number whose sign is certain."""
    with suppress(NoValue):
        return sign(evaluate(term)) if is_plain(term) and not free_names(term) else 0
    return 0


def contested(links: Sequence[Instance], symbols: Collection[str]) -> list[Instance]:
    """Without the links that can be met by moving one unknown a way to which no other link objects.

    That is nearly all of them, which spares the prover most of its work.
    """
    pulls = {}
    for one in links:
        (link,) = one.links
        way = -1 if link.op[0] == "<" else 1
        pulls[one] = list(influences(App("-", sides(link)), symbols, way))
    while True:
        ways: dict[Term, list[int]] = {}
        for one, found in pulls.items():
            for unknown, way in found:  # an equation pulls its unknowns both ways, unless it has one to itself
                ways.setdefault(unknown, []).append(way if one.links[0].op[0] in "<>" else 2 * way)
        free = {unknown for unknown, seen in ways.items() if set(seen) in ({1}, {-1}) or seen in ([2], [-2])}
        kept = {one: found for one, found in pulls.items() if free.isdisjoint(unknown for unknown, _ in found)}
        if len(kept) == len(pulls):
            return list(kept)
        pulls = kept


def clash(instances: Sequence[Instance], source: str | None = None) -> list[Instance]:
    """Some single links that cannot all hold, none of them needless; or none. None is sought without `source`."""

    symbols = {name: symbol for one in instances for name, symbol in one.symbols.items()}

    def impossible(some: Sequence[Instance]) -> bool:
        return is_vacuous(Statement((FALSEHOOD,), tuple(one.links[0] for one in some), symbols=symbols))

    needed = list(dict.fromkeys(replace(one, links=(link,)) for one in instances for link in one.links))
    needed = contested(needed, symbols)
    if not any(source in (None, one.source) for one in needed) or not impossible(needed):
        return []
    for one in reversed(list(needed)):
        if (fewer := [other for other in needed if other != one]) and impossible(fewer):
            needed = fewer
    return needed
