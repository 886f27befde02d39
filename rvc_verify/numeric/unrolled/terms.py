"""Writes out the terms and formulas of a statement as nodes. What the names stand for is left to a subclass."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import product, zip_longest

import numpy as np

from rvc_verify.kernel import classes
from rvc_verify.kernel.spelling import fraction
from rvc_verify.kernel.values import Value
from rvc_verify.language import (
    NEGATE,
    App,
    Binder,
    Clause,
    Comparison,
    Formula,
    Independent,
    Num,
    Term,
    Var,
    definition,
)
from rvc_verify.language.operators import (
    AND,
    CONDITIONAL,
    COORDINATES,
    EXPECTATION,
    NOT,
    OR,
    PROBABILITY,
    RELATIONS,
    VARIANCE,
)
from rvc_verify.language.terms import is_family, is_infinite, operations
from rvc_verify.numeric.unrolled.graph import Graph, Node, exact_number
from rvc_verify.numeric.unrolled.outcomes import Chance, Draw, Unsupported

Parts = tuple[Node, ...]  # a vector's coordinates, of which those left out are 0; a number has one
Scope = Mapping[str, Parts]
MAX_TERMS = 2000
MAX_CASES = 300  # a longer range of a hypothesis is only tried here and there
SERIES_TERMS, INTEGRAL_POINTS = 40, 12
ROUGHNESS = Fraction(1, 500)  # the relative error that is allowed to a series or an integral


@dataclass(frozen=True)
class Condition:
    """That `node relation 0`, wherever the guard is 1. The relation is >, >=, == or !=."""

    node: Node
    relation: str
    guard: Node


@cache
def quadrature() -> list[tuple[Fraction, Fraction]]:
    """Gauss's points in (0, 1), with their weights."""
    points, weights = np.polynomial.legendre.leggauss(INTEGRAL_POINTS)
    return [(Fraction((x + 1) / 2), Fraction(w / 2)) for x, w in zip(points, weights, strict=True)]


class Unroller(ABC):
    """The conditions under which the terms so far are defined collect in `domain`."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.chance = graph, Chance(graph, self.law_of)
        self.domain: list[Condition] = []
        self.guard = graph.one
        self.approximations = 0  # the series and integrals so far
        self.coins: dict[Node, Node] = {}

    @abstractmethod
    def variable(self, term: Var) -> Parts:
        """A free variable, or a declared symbol, which stands for a constant."""

    @abstractmethod
    def call(self, term: App, args: Sequence[Parts]) -> Parts:
        """An entry of a sequence, or a value of a function."""

    @abstractmethod
    def has_laws(self) -> bool:
        """If not, the random variables are constants."""

    @abstractmethod
    def law_of(self, leaf: Node) -> Draw: ...

    @abstractmethod
    def class_named(self, name: str) -> Value: ...

    @abstractmethod
    def arbitrary(self, clause: Clause, depth: int) -> Parts:
        """What stands for every value of a clause's variable."""

    @abstractmethod
    def possible(self, node: Node) -> range:
        """The values that a whole number may have, where it is a limit or an index and yet not fixed."""

    def need(self, node: Node, relation: str, guard: Node | None = None) -> None:
        self.domain.append(Condition(node, relation, self.graph.product(self.guard, guard) if guard else self.guard))

    def is_whole(self, node: Node) -> Node:
        return self.graph.function("null", self.graph.minus(node, self.graph.function("floor", node)))

    def number(self, term: Term, scope: Scope) -> Node:
        return self.parts(term, scope)[0]

    def parts(self, term: Term, scope: Scope) -> Parts:
        if isinstance(term, Var):
            return scope.get(term.name) or self.variable(term)
        if isinstance(term, Num):
            return (self.graph.const(term.value),)
        if isinstance(term, Binder):
            return self.binder(term, scope)
        if term.sort is None and term.op in classes.OPERATIONS:
            return (self.quantity(term, scope),)
        args = [self.parts(arg, scope) for arg in term.args]
        if term.sort is not None:
            return self.call(term, args) if is_family(term.op) else self.variable(Var(term.op))
        return self.linear(term.op, args) or (self.scalar(term.op, [arg[0] for arg in args]),)

    def columns(self, *vectors: Parts) -> Iterator[tuple[Node, ...]]:
        return zip_longest(*vectors, fillvalue=self.graph.zero)

    def dot(self, u: Parts, v: Parts) -> Node:
        return self.graph.total(self.graph.product(*pair) for pair in self.columns(u, v))

    def gap(self, u: Parts, v: Parts) -> Node:
        """A difference, or for vectors its squared length."""
        difference = tuple(self.graph.minus(*pair) for pair in self.columns(u, v))
        return self.dot(difference, difference) if difference[1:] else difference[0]

    def linear(self, op: str, args: Sequence[Parts]) -> Parts | None:
        """The operations that take or give vectors."""
        graph = self.graph
        match op, args:
            case "+", _:
                return tuple(map(graph.total, self.columns(*args)))
            case "-", _:
                return tuple(graph.minus(*pair) for pair in self.columns(*args))
            case "*", (u, v):
                return tuple(graph.product(a, b) for a in u for b in v)
            case "/", (u, (b,)):
                self.need(b, "!=")
                return tuple(graph.quotient(a, b) for a in u)
            case "dot", (u, v):
                return (self.dot(u, v),)
            case "norm", (u,):
                return (graph.function("sqrt", self.dot(u, u)) if u[1:] else graph.function("abs", u[0]),)
            case _, (u, v) if op in RELATIONS:
                return (self.indicator(self.compared(u, op, v)),)
            case _, (u,) if op == NEGATE:
                return tuple(map(graph.negated, u))
            case _, (u,) if op in (EXPECTATION, PROBABILITY):
                return tuple(map(self.chance.mean, u))
            case _, (u, *given) if op == CONDITIONAL:
                return tuple(self.chance.conditional_mean(a, [b for v in given for b in v]) for a in u)
            case _ if op == COORDINATES:
                return tuple(arg[0] for arg in args)
        return None

    def scalar(self, op: str, args: Sequence[Node]) -> Node:
        graph = self.graph
        match op, args:
            case "pi", _:
                return graph.node("pi")
            case "e", _:
                return graph.function("exp", graph.one)
            case "**", (x, y):
                if y.whole is None:
                    self.need(x, ">=", None if y.rational is not None else graph.minus(graph.one, self.is_whole(y)))
                if y.rational is None or y.rational < 0:
                    self.need(x, "!=", graph.function("step", graph.negated(y)))
                return graph.power(x, y)
            case "log" | "log2", (x,):
                self.need(x, ">")
                base = graph.function("log", graph.const(2)) if op == "log2" else graph.one
                return graph.quotient(graph.function("log", x), base)
            case "sqrt", (x,):
                self.need(x, ">=")
            case "factorial", (x,):
                self.need(graph.total([x, graph.one]), ">")
            case "binomial", (n, k):
                self.need(n, ">=")
                self.need(graph.product(self.is_whole(n), self.is_whole(k)), ">")
            case "ceil", (x,):
                return graph.negated(graph.function("floor", graph.negated(x)))
            case "max", _:
                return graph.largest(args)
            case "min", _:
                return graph.negated(graph.largest([graph.negated(x) for x in args]))
            case "coin", (x,):
                return self.coin(x)
            case "indicator", (x,):
                return x
            case _, (x,) if op == NOT:
                return graph.minus(graph.one, x)
            case _, (x, y) if op in (AND, OR):
                return graph.product(x, y) if op == AND else graph.minus(graph.total(args), graph.product(x, y))
            case _, (x,) if op == VARIANCE:
                return self.chance.mean(graph.monomial([(graph.minus(x, self.chance.mean(x)), 2)]))
            case _, (x,) if (meaning := definition(op)) is not None:
                return self.number(meaning, {"x": (x,)})
            case _ if op not in ("exp", "abs", "floor"):
                raise Unsupported
        return graph.function(op, *args)

    def class_of(self, term: Term) -> Value:
        if isinstance(term, App) and term.op == "singleton" and term.sort is None:
            raise Unsupported(term.op)
        if isinstance(term, App) and term.sort is None:
            return self.of_class(term.op, term.args[0])
        assert isinstance(term, Var | App)
        return self.class_named(term.name if isinstance(term, Var) else term.op)

    def of_class(self, op: str, patterns: Term, *args: Value) -> Value:
        value = classes.operation(op, self.class_of(patterns).atoms[0].detail, *args)
        if value is None:
            raise Unsupported
        return value

    def quantity(self, term: App, scope: Scope) -> Node:
        numbers = [self.number(arg, scope).rational for arg in term.args[1:]]
        known = [exact_number(q) for q in numbers if q is not None]
        if len(known) < len(numbers):
            raise Unsupported
        return self.graph.const(fraction(self.of_class(term.op, term.args[0], *known).rational))

    def binder(self, term: Binder, scope: Scope) -> Parts:
        graph = self.graph
        self.approximations += term.op == "Integral" or is_infinite(term.low) or is_infinite(term.high)
        if term.op == "Integral":
            return (self.integral(term, scope),)
        outer, terms = self.guard, []
        for index, is_inside in self.indices(term, scope):
            self.guard = outer if is_inside is graph.one else graph.product(outer, is_inside)
            terms.append((self.parts(term.body, {**scope, term.index: (graph.const(index),)}), is_inside))
        self.guard = outer
        if term.op == "Sum":
            kept = [u if inside is graph.one else tuple(graph.product(a, inside) for a in u) for u, inside in terms]
            return tuple(map(graph.total, self.columns((graph.zero,), *kept)))
        if any(is_inside is not graph.one for _, is_inside in terms):
            raise Unsupported
        numbers = [u[0] for u, _ in terms]
        if term.op == "Prod":
            return (graph.product(*numbers),)
        self.need(graph.const(len(numbers)), ">")
        return (self.scalar(term.op.lower(), numbers) if numbers else graph.undefined,)

    def indices(self, term: Binder, scope: Scope) -> list[tuple[int, Node]]:
        """Those that may lie between the limits, each with the indicator that it does. A series is cut short."""
        graph = self.graph
        limits = [None if is_infinite(limit) else self.number(limit, scope) for limit in (term.low, term.high)]
        if any(limit and limit.rational is not None and limit.whole is None for limit in limits):
            self.need(graph.zero, ">")
            return []
        lows, highs = (None if limit is None else self.values_of(limit) for limit in limits)
        first = lows[0] if lows else (highs[0] if highs else 0) - SERIES_TERMS
        last = highs[-1] if highs else (lows[-1] if lows else 0) + SERIES_TERMS
        if last - first >= MAX_TERMS:
            raise Unsupported
        loose = [(limit, op) for limit, op in zip(limits, (">=", "<="), strict=True) if limit and limit.whole is None]
        if not loose:
            return [(k, graph.one) for k in range(first, last + 1)]
        return [
            (k, graph.product(*(self.indicator(self.compared((graph.const(k),), op, (end,))) for end, op in loose)))
            for k in range(first, last + 1)
        ]

    def values_of(self, node: Node) -> range:
        return self.possible(node) if node.whole is None else range(node.whole, node.whole + 1)

    def selected(self, indices: Sequence[Node], at: Callable[[tuple[int, ...]], Parts]) -> Parts:
        """An entry of a table. At indices that are not fixed, it is a sum over all that they may be."""
        graph, options = self.graph, []
        if all(node.whole is not None for node in indices):
            return at(tuple(node.data for node in indices))
        for index in product(*map(self.values_of, indices)):
            gaps = [graph.minus(node, graph.const(k)) for node, k in zip(indices, index, strict=True)]
            is_here = graph.product(*(graph.function("null", gap) for gap in gaps))
            options.append(tuple(graph.product(is_here, part) for part in at(index)))
        return tuple(map(graph.total, self.columns(*options)))

    def coin(self, index: Node) -> Node:
        if index.whole is None:
            raise Unsupported
        if index not in self.coins:
            graph, leaf = self.graph, self.coins.setdefault(index, self.chance.leaf())
            half = graph.const(Fraction(1, 2))
            self.chance.draws[leaf] = Draw(("coin", index), "coin", (half, half), (graph.one, graph.const(-1)))
        return self.coins[index]

    def integral(self, term: Binder, scope: Scope) -> Node:
        """By quadrature. An infinite range is the image of (0, 1) under t/(1 - t)."""
        graph, ends = self.graph, (term.low, term.high)
        limits = [graph.zero if is_infinite(limit) else self.number(limit, scope) for limit in ends]
        points: list[tuple[Node, Node]] = []
        for t, weight in quadrature():
            for limit, side, start in zip(ends, (-1, 1), limits[::-1], strict=True):
                if is_infinite(limit):
                    points.append(
                        (graph.combination([(1, start)], side * t / (1 - t)), graph.const(weight / (1 - t) ** 2))
                    )
            if not any(map(is_infinite, ends)):
                x = graph.combination(zip((1 - t, t), limits, strict=True))
                points.append((x, graph.combination(zip((-weight, weight), limits, strict=True))))
        return graph.total(graph.product(w, self.number(term.body, {**scope, term.index: (x,)})) for x, w in points)

    def compared(self, left: Parts, op: str, right: Parts) -> Condition:
        if op in ("<", "<="):
            left, op, right = right, op.replace("<", ">"), left
        return Condition(self.gap(left, right), op, self.guard)

    def link(self, link: Comparison, scope: Scope) -> Condition:
        """If a side is only approximate, sides that are close count as equal."""
        graph, before = self.graph, self.approximations
        exact = self.compared(self.parts(link.left, scope), link.op, self.parts(link.right, scope))
        if self.approximations == before or exact.relation not in (">=", "=="):
            return exact
        gap = graph.negated(graph.function("abs", exact.node)) if exact.relation == "==" else exact.node
        return Condition(graph.combination([(1, gap), (ROUGHNESS, graph.magnitude(exact.node))]), ">=", exact.guard)

    def indicator(self, condition: Condition) -> Node:
        graph, node, relation = self.graph, condition.node, condition.relation
        if relation in (">", "=="):
            return graph.function("step" if relation == ">" else "null", node)
        opposite = graph.function("step", graph.negated(node)) if relation == ">=" else graph.function("null", node)
        return graph.minus(graph.one, opposite)

    def listed(self, clause: Clause, scope: Scope) -> range | None:
        if not clause.limits or any(map(is_infinite, clause.limits)):
            return None
        low, high = (self.number(limit, scope).rational for limit in clause.limits)
        return None if low is None or high is None else range(math.ceil(low), math.floor(high) + 1)

    def cases(self, clauses: Sequence[Clause], scope: Scope) -> Iterator[Scope]:
        """The values of the clauses' variables. While each is in use, `guard` says whether it counts."""
        if not clauses:
            yield scope
            return
        graph, clause, outer = self.graph, clauses[0], self.guard
        indices, bounds = self.listed(clause, scope), tuple[Comparison, ...]()
        if indices is not None and indices.stop - indices.start <= MAX_CASES:
            values: list[Parts] = [(graph.const(k),) for k in indices]
        else:
            values, bounds = [self.arbitrary(clause, len(scope))], clause.bounds(clause.variable)
        for value in values:
            inner, self.guard = {**scope, clause.variable.name: value}, outer
            for link in (*bounds, *clause.conditions):
                holds = self.indicator(self.link(link, inner))
                if not holds.leaves & self.chance.mask:  # the kernel leaves out a random condition too
                    self.guard = graph.product(self.guard, holds)
            if self.guard is not graph.zero:
                yield from self.cases(clauses[1:], inner)
        self.guard = outer

    def members(self, family: Independent, scope: Scope) -> list[Parts]:
        scopes = [scope]
        if family.clause:
            indices = self.listed(family.clause, scope)
            if indices is None or indices.stop - indices.start > 10 * MAX_TERMS:
                raise Unsupported
            scopes = [{**scope, family.clause.variable.name: (self.graph.const(k),)} for k in indices]
        return [self.parts(member, inner) for inner in scopes for member in family.members]

    def conditions(self, formula: Formula) -> Iterator[Condition]:
        """What an assumption asks, apart from being defined."""
        if isinstance(formula, Comparison):
            yield self.link(formula, {})
            return
        for scope in self.cases(formula.clauses, {}):
            if isinstance(formula.body, Independent):
                is_random = self.has_laws() or "coin" in operations(*formula.body.members)
                gaps = self.chance.dependence(self.members(formula.body, scope)) if is_random else []
                yield from (Condition(gap, "==", self.guard) for gap in gaps)
            else:
                yield from (self.link(link, scope) for link in formula.body)

    def at_each_outcome(self, condition: Condition) -> list[Condition]:
        if not (condition.node.leaves | condition.guard.leaves) & self.chance.mask:
            return [condition]
        outcomes = self.chance.outcomes([condition.node, condition.guard])
        return [Condition(node, condition.relation, guard) for _, (node, guard) in outcomes]

    def negation(self, condition: Condition) -> Condition:
        """With the same guard, which must be 1 for the condition to fail."""
        relation = {">": ">=", ">=": ">", "==": "!=", "!=": "=="}[condition.relation]
        return Condition(self.graph.negated(condition.node), relation, condition.guard)
