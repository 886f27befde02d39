"""Witnesses that defeat every constant: points whose values are terms in the constants, such as n = exp(C + 1).

Each variable is a plain number, a number that outgrows the constants on some scale, the inverse of one, or lies at a
bound that the assumptions give it. The simplest choices come first, and each is tried at a few values of the constants.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, reduce
from itertools import combinations, islice, product

from flint import ctx, fmpq

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.reader import head
from rvc_verify.kernel.spelling import term_of
from rvc_verify.language import (
    NEGATE,
    App,
    Comparison,
    Statement,
    Term,
    Var,
    free_names,
    map_children,
    number,
    operations,
    parse_term,
    substitute,
    text,
)
from rvc_verify.language.operators import COORDINATES
from rvc_verify.language.terms import family_name
from rvc_verify.language.witnesses import parted
from rvc_verify.numeric.evaluator import Compiled, Compiler, NoValue, Number, TooLarge, Undecided, Undefined
from rvc_verify.numeric.inverses import solve
from rvc_verify.numeric.numerals import as_term

Texts = dict[str, str]
MAX_GROUPS = 11
PRECISION = 512
MAX_COST = 14
MAX_BOUNDS = 2  # solutions taken from one assumption
# The first is the value at which choices are made; it is large, since most points fail for small constants anyway.
TRIAL_VALUES = (fmpq(30), fmpq(1), fmpq(1, 30), fmpq(3), fmpq(1, 3), fmpq(300), fmpq(1, 10**9), fmpq(10**9))
# Each with its cost. K is at least 1, and above every constant or every constant's inverse.
PLAIN = {"1": 0, "2": 1, "1/2": 1, "0": 1, "3": 2, "-1": 2, "1/10": 3, "10": 3}
LARGE = {"K": 2, "K + 1": 3, "K**2": 3, "4*K": 3, "4*K**2": 4, "exp(K)": 4, "exp(4*K)": 5, "exp(4*K**2)": 6}
LARGE |= {"K**4": 5, "exp(exp(4*K))": 8}
AROUND = {"x": 0, "1/x": 0, "-x": 2, "1 - 1/x": 1, "1 + 1/x": 2, "-1/x": 3}
AT_BOUND = {"x": 0, "x + 1": 1, "2*x": 2, "x/2": 2}
BOUND_COST = 1


@dataclass(frozen=True)
class Choice:
    cost: int
    term: Term  # in the constants, and in the variables that were chosen before
    value: Compiled


def scales(constants: Sequence[str]) -> list[tuple[Term, fmpq]]:
    """What K may be, with the value of the constants at which it is large."""

    def one_more(terms: list[Term]) -> Term:
        return reduce(lambda a, b: App("+", (a, b)), [*terms, number(1)])

    variables: list[Term] = [Var(name) for name in constants]
    inverses: list[Term] = [App("/", (number(1), variable)) for variable in variables]
    found = [(one_more(variables), TRIAL_VALUES[0]), (one_more(inverses), 1 / TRIAL_VALUES[0])]
    return found + [(one_more(variables + inverses), TRIAL_VALUES[0])] * (len(constants) > 1)


def tidied(term: Term) -> Term:
    """With each part in the kernel's normal form where that is shorter, and with exp(-x) for 1/exp(x)."""
    match term := map_children(term, tidied):
        case App("/", (top, App("exp", (x,)))):
            inverse = App("exp", (tidied(App(NEGATE, (x,))),))
            term = inverse if top == number(1) else App("*", (top, inverse))
    with suppress(Rejected):
        return min(term, term_of(evaluate(term, {})), key=lambda form: len(text(form)))
    return term


class GrowingPoints:
    """For a statement about plain numbers, but for its constants."""

    def __init__(self, statement: Statement) -> None:
        self.statement, self.compiler = statement, Compiler(max_terms=200)
        self.constants = sorted(statement.constants)
        variables = [name for name in statement.names if name not in statement.constants]
        self.variables = sorted(variables, key=self.dependence)
        self.tests = {link: self.compiler.comparison(link) for link in statement.assume + statement.show}
        self.work = 0
        self.found = self.search()

    def dependence(self, name: str) -> int:
        """A variable that stands alone on one side of an assumption comes after those on the other side."""
        sides = [(link.left, link.right) for link in self.statement.assume]
        others = [b for pair in sides for a, b in (pair, pair[::-1]) if a == Var(name)]
        return max((len(free_names(other)) for other in others), default=0)

    def assumptions_at(self, position: int) -> list[Comparison]:
        """Those that can be tested once this variable has a value, and not before."""
        known = {*self.constants, *self.variables[: position + 1]}
        names = {link: set(free_names(link.left, link.right)) for link in self.statement.assume}
        return [link for link in names if names[link] <= known and self.variables[position] in names[link]]

    def choices(self, position: int, scale: Term) -> list[Choice]:
        name, costs = self.variables[position], {parse_term(source): cost for source, cost in PLAIN.items()}
        for (large, size), (around, extra) in product(LARGE.items(), AROUND.items()):
            far = substitute(parse_term(large), {"K": scale})
            costs.setdefault(substitute(parse_term(around), {"x": far}), size + extra)
        for link in self.assumptions_at(position):
            bounds = map(as_term, islice(solve(App("-", (link.left, link.right)), name), MAX_BOUNDS))
            for bound, (form, extra) in product(filter(free_names, bounds), AT_BOUND.items()):
                costs.setdefault(substitute(parse_term(form), {"x": bound}), BOUND_COST + extra)
            if link.op == "==" and Var(name) in (link.left, link.right):
                costs = {link.right if link.left == Var(name) else link.left: 0}
                break
        if name in self.statement.integers:
            costs = {App("ceil", (term,)) if free_names(term) else term: cost for term, cost in costs.items()}
            costs = {term: cost for term, cost in costs.items() if not (isinstance(term, App) and term.op == "/")}
        return sorted(
            (Choice(cost, term, self.compiler.term(term)) for term, cost in costs.items()), key=lambda c: c.cost
        )

    def meets(self, links: Sequence[Comparison], point: dict[str, Number]) -> bool:
        for link in links:
            self.work += 1
            try:
                if not self.tests[link](point):
                    return False
            except Undecided:  # a point on a boundary, most likely
                if link.op not in ("<=", ">=", "=="):
                    return False
        return True

    def fails(self, link: Comparison, point: dict[str, Number]) -> bool:
        try:
            return not self.meets([link], point)
        except Undefined:
            return True

    def works_throughout(self, chosen: Sequence[Choice], link: Comparison) -> bool:
        for values in islice(product(TRIAL_VALUES, repeat=len(self.constants)), len(TRIAL_VALUES) ** 2):
            point = dict(zip(self.constants, values, strict=True))
            with suppress(TooLarge):
                for name, choice in zip(self.variables, chosen, strict=True):
                    point[name] = choice.value(point)
                if not (self.meets(self.statement.assume, point) and self.fails(link, point)):
                    return False
        return True

    def extend(
        self, options: Sequence[list[Choice]], chosen: list[Choice], point: dict[str, Number], cost: int
    ) -> Iterator[list[Choice] | None]:
        """The choices that cost exactly so much more and seem to work; and None after each trial, for a pause."""
        position = len(chosen)
        if position == len(options):
            works = False
            with ctx.workprec(PRECISION), suppress(NoValue):
                failing = [link for link in self.statement.show if self.fails(link, point)]
                works = any(self.works_throughout(chosen, link) for link in failing)
            yield chosen if works else None
            return
        links, is_last = self.assumptions_at(position), position + 1 == len(options)
        for choice in options[position]:
            if choice.cost > cost or (is_last and choice.cost < cost):
                continue
            larger = None
            with ctx.workprec(PRECISION), suppress(NoValue):
                trial = {**point, self.variables[position]: choice.value(point)}
                larger = trial if self.meets(links, trial) else None
            yield from self.extend(options, [*chosen, choice], larger, cost - choice.cost) if larger else [None]

    def search(self) -> Iterator[dict[str, Term] | None]:
        positions = range(len(self.variables))
        tables = [
            ([self.choices(position, scale) for position in positions], dict.fromkeys(self.constants, value))
            for scale, value in scales(self.constants)
        ]
        for cost, (options, start) in product(range(MAX_COST + 1 if self.variables else 1), tables):
            for chosen in self.extend(options, [], start, cost):
                terms: dict[str, Term] = {}
                for name, choice in zip(self.variables, chosen or (), strict=False):
                    terms[name] = tidied(substitute(choice.term, terms))
                yield None if chosen is None else terms

    def candidates(self, work: int) -> Iterator[dict[str, Term]]:
        """Goes on from where the last call ended, until so many comparisons have been made in all."""
        for found in self.found:
            if found is not None:
                yield found
            if self.work > work:
                return


# How a number x of a richer witness may move with K.
SCALINGS = ("({x})*K", "({x})/K", "({x})*K**2", "({x})/K**2", "exp(-1/K**2)")


def scaled_points(statement: Statement, witness: Mapping[str, str]) -> Iterator[Callable[[Mapping[str, str]], Texts]]:
    """Witnesses of the same shape, in which the values of one name, or of all, are scaled by a large K. Each is given
    as a function of the constants' texts."""
    given, tables = parted(witness)

    def name_of(key: str) -> str:
        return family_name(head(key)[0])

    def scaled(group: set[str], scaling: str, sign: str, constants: Mapping[str, str]) -> Texts:
        size = " + ".join(sign + constant for constant in constants.values())

        def moved(key: str, source: str) -> str:
            if name_of(key) not in group or source == "0":
                return source
            term = substitute(parse_term(scaling.format(x=source)), {"K": parse_term(f"4*({size} + 1)")})
            return text(term if COORDINATES in operations(term) else tidied(term))

        point = {key: moved(key, source) for key, source in given.items()}
        for table in tables:
            for *values, probability in table.rows:
                cells = (f"{key} == {moved(key, x)}" for key, x in zip(table.columns, values, strict=True))
                point[f"P[{' and '.join(cells)}]"] = probability
        return point

    keys = [*given, *(column for table in tables for column in table.columns)]
    fixed = statement.integers | statement.classes | statement.functions
    names = [name for name in dict.fromkeys(map(name_of, keys)) if name not in fixed]
    groups = (
        [{name} for name in names] + [set(pair) for pair in combinations(names, 2)] + [set(names)] * (len(names) > 2)
    )
    for sign, scaling, group in product(("", "1/"), SCALINGS, groups[:MAX_GROUPS]):
        yield partial(scaled, group, scaling, sign)
