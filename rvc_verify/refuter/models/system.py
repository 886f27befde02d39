"""What a sketch's unknowns must meet. Equations are solved where they can be, and plain bounds become boxes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import zip_longest

import numpy as np

from rvc_verify.language import Comparison, Formula, is_random, operations, terms_of
from rvc_verify.language.operators import EXPECTATIONS
from rvc_verify.numeric.unrolled.graph import Node, below
from rvc_verify.numeric.unrolled.tape import ABSOLUTE, Tape, as_float
from rvc_verify.numeric.unrolled.terms import Condition
from rvc_verify.refuter.models.sketch import Sketch, Unknown
from rvc_verify.refuter.models.survey import links_of, name_of

ROOTS = (1.0, -1.0, 0.0, 2.0, -2.0, 0.5, -0.5, 3.0, -3.0, 4.0, -4.0)  # tried in an equation with one unknown
GENERIC = (0.37, -1.73, 5.11)  # at which only an identity holds
MAX_TANGENT_POINTS = 4
MAX_PIVOTS = 12  # unknowns that are tried for one equation


class Infeasible(Exception):
    """No model has this shape."""


def is_met(value: float, relation: str) -> bool:
    return {">": value > 0, ">=": value >= 0, "==": value == 0, "!=": value != 0}[relation]


class System:
    """A model meets all of `conditions`. A counterexample also meets one of `goals`, of which the first `violations`
    break a link and the others, if `undefined` allows, leave a term undefined."""

    def __init__(self, sketch: Sketch, undefined: bool) -> None:
        self.sketch, self.graph = sketch, sketch.graph
        self.solved: dict[Node, Node] = {}
        self.conditions: list[Condition] = []
        self.signs: dict[Node, int] = {}
        for formula in sorted(sketch.survey.assumptions, key=self.urgency):
            self.assume(formula)
        self.conditions += self.at_each_outcome(sketch.domain)
        sketch.domain = []
        self.goals, self.violations = list[Condition](), 0
        if sketch.survey.breaking:
            links = [sketch.claimed(link) for link in sketch.statement.show]
            self.goals = self.failures(links)
            self.violations = len(self.goals)
        self.conditions = self.settled([*self.conditions, *self.at_each_outcome(sketch.caps)])
        self.goals += self.failures(sketch.domain) if undefined else []
        if sketch.survey.breaking and not self.goals:
            raise Infeasible

    def urgency(self, formula: Formula) -> int:
        """Random variables are computed from others before any gets a law. Bounds then tell which unknowns are
        positive, and so may be divided by, before the other equations are solved."""
        links = links_of(formula)
        if any(link.op == "==" and self.defines(link) for link in links):
            return 0
        has_means = not operations(*terms_of(formula)).isdisjoint(EXPECTATIONS)
        return 1 + 2 * has_means + any(link.op == "==" for link in links) if links else 5

    def defines(self, link: Comparison) -> bool:
        return any(is_random(side) and name_of(side) for side in (link.left, link.right))

    def assume(self, formula: Formula) -> None:
        sketch = self.sketch
        preferred = {name_of(link.left) for link in links_of(formula)}
        for condition in sketch.conditions(formula):
            for part in self.split(self.resolved(condition)):
                if not self.define_random(part, preferred):
                    for each in self.at_each_outcome([part]):
                        self.add(self.resolved(each), preferred)
                        for slope in self.tangencies(self.resolved(each)):
                            self.flatten(*self.nodes_resolved([slope]))

    def tangencies(self, condition: Condition) -> Iterator[Node]:
        """Where the sides of a `for all` inequality are the same at some point, as f(z) <= f(u) are at u = z, their
        derivatives are the same there too. No search would hit on these equations, so they are given out."""
        graph, node = self.graph, condition.node
        groups = [
            (key, group) for key, group in self.sketch.universals.items() if any(node.leaves & x.leaves for x in group)
        ]
        if len(groups) != 1 or condition.relation != ">=" or condition.guard is not graph.one:
            return
        (_, is_vector, is_whole), leaves = groups[0]
        points = [parts for parts, vector in self.sketch.arguments.items() if vector == is_vector and parts != leaves]
        for point in [*points[: -MAX_TANGENT_POINTS - 1 : -1], ()] if not is_whole else ():
            images = dict(zip_longest(leaves, self.nodes_resolved(list(point)), fillvalue=graph.zero))
            is_fixed = not any(image.leaves & self.sketch.chance.mask for image in images.values())
            if (
                is_fixed
                and all(map(self.is_particular, images.values()))
                and self.vanishes(*graph.substituted([node], images))
            ):
                slopes = (graph.derivative(node, leaf) for leaf in leaves)
                yield from graph.substituted([slope for slope in slopes if slope], images)
                return

    def vanishes(self, node: Node) -> bool:
        """Whether it seems to be 0 whatever the unknowns are."""
        if not node.leaves:
            return node is self.graph.zero
        leaves = self.graph.leaves_in(node.leaves)
        tape = Tape([node], leaves)
        self.graph.spend(4 * tape.work(1))
        return bool(abs(tape(np.sqrt(np.arange(2.0, len(leaves) + 2))[:, None] % 1 + GENERIC[0])[0, 0]) < ABSOLUTE)

    def flatten(self, slope: Node) -> None:
        """Make a derivative 0. Here a coefficient that may vanish is divided by, since other shapes cover that case."""
        for condition in self.split(Condition(slope, "==", self.graph.one)):
            if not self.is_settled(condition) and not self.eliminate(condition.node, set(), is_bold=True):
                self.conditions.append(condition)

    def nodes_resolved(self, nodes: list[Node]) -> list[Node]:
        """With the solutions in place of the unknowns that were solved for."""
        while True:
            mask = 0
            for node in nodes:
                mask |= node.leaves
            images = {leaf: self.solved[leaf] for leaf in self.graph.leaves_in(mask) if leaf in self.solved}
            if not images:
                return nodes
            nodes = self.graph.substituted(nodes, images)

    def resolved(self, condition: Condition) -> Condition:
        node, guard = self.nodes_resolved([condition.node, condition.guard])
        return Condition(node, condition.relation, guard)

    def at_each_outcome(self, conditions: Iterable[Condition]) -> list[Condition]:
        distinct = dict.fromkeys(conditions)
        return [each for condition in distinct for each in self.sketch.at_each_outcome(condition)]

    def split(self, condition: Condition) -> Iterator[Condition]:
        """A norm or a sum of squares is 0 just where its parts are, and a norm that is given is better squared."""
        node = condition.node
        is_null = condition.relation == "==" and self.guardless(condition)
        if is_null and (node.op in ("sqrt", "abs") or (node.op == "prod" and len(node.args) == 1 and node.data[0] > 0)):
            yield from self.split(replace(condition, node=node.args[0]))
        elif is_null and node.op == "sum" and node.data[0] == 0 and self.has_one_sign(node):
            for arg in node.args:
                yield from self.split(replace(condition, node=arg))
        elif (
            condition.relation == "=="
            and node.op == "sum"
            and [arg.op for arg in node.args] == ["sqrt"]
            and node.data[0] * node.data[1][0] < 0
        ):
            square = (Fraction(node.data[0]) / node.data[1][0]) ** 2
            yield replace(condition, node=self.graph.combination([(1, node.args[0].args[0])], -square))
        else:
            yield condition

    def has_one_sign(self, total: Node) -> bool:
        return len({c > 0 for c in total.data[1]}) == 1 and (len(total.args) == 1 or all(map(self.sign, total.args)))

    def guardless(self, condition: Condition) -> bool:
        """Whether it is about the unknowns alone."""
        return condition.guard is self.graph.one and self.is_particular(condition.node)

    def is_particular(self, node: Node) -> bool:
        return not any(node.leaves & leaf.leaves for leaves in self.sketch.universals.values() for leaf in leaves)

    def sign(self, node: Node) -> int:
        """2 if the node is evidently positive, 1 if it is evidently not negative, and else 0."""
        if node not in self.signs:
            for part in below([node]):
                if part not in self.signs:
                    self.signs[part] = self.sign_from_arguments(part)
        return self.signs[node]

    def sign_from_arguments(self, node: Node) -> int:
        signs = [self.signs[arg] for arg in node.args]
        match node.op:
            case "const":
                return (node.data >= 0) + (node.data > 0)
            case "leaf" if unknown := self.sketch.unknowns.get(node):
                return (unknown.low >= 0) + (unknown.low > 0 or (unknown.low == 0 and unknown.above))
            case "sum" if node.data[0] >= 0 and all(signs) and all(c > 0 for c in node.data[1]):
                return 2 if node.data[0] else max(signs)
            case "prod":
                return min(max(sign, k % 2 == 0) for sign, k in zip(signs, node.data, strict=True))
            case "exp" | "pi":
                return 2
            case "sqrt" | "abs":
                return max(signs[0], 1)
            case "**":
                return signs[0]
            case "max":
                return max(signs)
        return int(node.op in ("step", "null"))

    def solve(self, leaf: Node, equation: Node, slope: Node) -> None:
        rest = self.graph.substituted([equation], {leaf: self.graph.zero})[0]
        solution = self.solved[leaf] = self.graph.negated(self.graph.quotient(rest, slope))
        self.signs.clear()
        if unknown := self.sketch.unknowns.get(leaf):
            self.conditions += self.box_of(unknown, solution)

    def box_of(self, unknown: Unknown, node: Node) -> Iterator[Condition]:
        graph = self.graph
        if unknown.whole:
            yield Condition(self.sketch.is_whole(node), ">", graph.one)
        for bound, side, strict in ((unknown.low, 1, unknown.above), (unknown.high, -1, unknown.under)):
            if np.isfinite(bound):
                offset = -side * Fraction(bound).limit_denominator(10**12)
                yield Condition(graph.combination([(side, node)], offset), ">" if strict else ">=", graph.one)

    def pivots(self, node: Node, mask: int, preferred: set[str | None]) -> list[Node]:
        """The leaves to solve for: first the latest entry of what stands alone on the left."""

        def rank(leaf: Node) -> tuple[bool, bool, bool, tuple[int, ...], int]:
            (key, index), _ = self.sketch.owners.get(leaf, (("", ()), 0))
            return key in preferred, bool(key), leaf in node.args, index, leaf.serial

        return sorted(self.graph.leaves_in(node.leaves & mask), key=rank, reverse=True)[:MAX_PIVOTS]

    def define_random(self, condition: Condition, preferred: set[str | None]) -> bool:
        sketch, node = self.sketch, condition.node
        if condition.relation != "==" or not self.guardless(condition):
            return False
        for leaf in self.pivots(node, sketch.chance.mask, preferred):
            entry, _ = sketch.owners[leaf]
            is_bound = entry[0] in sketch.survey.members and node.leaves & sketch.chance.mask != leaf.leaves
            slope = None if is_bound or leaf in sketch.chance.draws else self.graph.slope(node, leaf)
            if slope is not None and slope.rational:
                self.solve(leaf, node, slope)
                sketch.entries[entry] = tuple(self.nodes_resolved(list(sketch.entries[entry])))
                for other, parts in sketch.entries.items():
                    if any(part.leaves & leaf.leaves for part in parts):
                        sketch.entries[other] = tuple(self.nodes_resolved(list(parts)))
                return True
        return False

    def add(self, condition: Condition, preferred: set[str | None]) -> None:
        if self.is_settled(condition):
            return
        if self.guardless(condition):
            if condition.relation == "==" and (
                self.eliminate(condition.node, preferred) or self.restrict(condition.node)
            ):
                return
            if condition.relation[0] == ">" and self.sketch.shape.tight and self.tighten(condition):
                return
        self.conditions.append(condition)

    def is_settled(self, condition: Condition) -> bool:
        """Whether it is evident, or has become a box."""
        node, relation = condition.node, condition.relation
        if condition.guard is self.graph.zero or self.is_evident(condition):
            return True
        if node.rational is not None and condition.guard is self.graph.one:
            raise Infeasible
        return relation[0] == ">" and self.guardless(condition) and self.bound(node, relation == ">")

    def is_evident(self, condition: Condition) -> bool:
        node, relation = condition.node, condition.relation
        if node.rational is not None:
            return is_met(as_float(node.rational), relation)
        return relation != "==" and self.sign(node) >= (1 if relation == ">=" else 2)

    def bound(self, node: Node, strict: bool) -> bool:
        offset, (c, *others) = node.data if node.op == "sum" else (0, (1,))
        part = node.args[0] if node.op == "sum" else node
        is_absolute = part.op == "abs" and c < 0
        leaf = part.args[0] if is_absolute else part
        if others or (unknown := self.sketch.unknowns.get(leaf)) is None:
            return False
        limit = as_float(-Fraction(offset) / c)
        if c < 0 and (limit, not strict) < (unknown.high, not unknown.under):
            unknown = replace(unknown, high=limit, under=strict)
        limit = -limit if is_absolute else limit
        if (c > 0 or is_absolute) and (limit, strict) > (unknown.low, unknown.above):
            unknown = replace(unknown, low=limit, above=strict)
        self.sketch.unknowns[leaf] = unknown
        if unknown.low > unknown.high:
            raise Infeasible
        self.signs.clear()
        return True

    def eliminate(self, equation: Node, preferred: set[str | None], is_bold: bool = False) -> bool:
        """Solve for an unknown whose coefficient cannot vanish: by preference a real one, with a plain coefficient."""
        options = []
        for leaf in self.pivots(equation, -1, preferred):
            unknown = self.sketch.unknowns[leaf]
            slope = self.graph.slope(equation, leaf) if unknown.solvable and not unknown.choices else None
            is_safe = slope is not None and 2 in (self.sign(slope), self.sign(self.graph.negated(slope)))
            if slope is not None and (is_safe or is_bold):
                options.append(((not is_safe, unknown.whole, slope.rational is None), leaf, slope))
                if not any(options[-1][0]):
                    break
        if options:
            _, leaf, slope = min(options, key=lambda option: option[0])
            self.solve(leaf, equation, slope)
        return bool(options)

    def restrict(self, equation: Node) -> bool:
        """An equation in one unknown, such as s**2 == 1, leaves it a few values."""
        leaves = self.graph.leaves_in(equation.leaves)
        if len(leaves) != 1:
            return False
        unknown, tried = self.sketch.unknowns[leaves[0]], ROOTS + GENERIC
        values = Tape([equation], leaves)(np.array([tried]))[0]
        roots = tuple(x for x, value in zip(tried, values, strict=True) if value == 0 and unknown.admits(x))
        if not roots or set(roots) & set(GENERIC):
            return False
        self.sketch.unknowns[leaves[0]] = replace(unknown, choices=roots)
        return True

    def tighten(self, condition: Condition) -> bool:
        """a[t + 1] <= a[t]/2 becomes a[t + 1] == a[t]/2 - slack, so that the extreme sequence has every slack 0."""
        node, owners = condition.node, self.sketch.owners
        leaves = [leaf for leaf in self.pivots(node, -1, set()) if leaf in owners and owners[leaf][0][1]]
        if not leaves:
            return False
        leaf = max(leaves, key=lambda leaf: owners[leaf][0][1])
        (key, index), _ = owners[leaf]
        slope, unknown = self.graph.slope(node, leaf), self.sketch.unknowns[leaf]
        has_others = any(other is not leaf and name == key for other, ((name, _), _) in owners.items())
        if slope is None or not slope.rational or unknown.choices or not has_others:
            return False
        slack = Unknown(("slack", key), index, unknown.whole, low=0, above=condition.relation == ">")
        self.solve(leaf, self.graph.minus(node, self.sketch.unknown(slack)), slope)
        return True

    def all_resolved(self, conditions: list[Condition]) -> list[Condition]:
        nodes = iter(self.nodes_resolved([node for c in conditions for node in (c.node, c.guard)]))
        return list(dict.fromkeys(Condition(next(nodes), c.relation, next(nodes)) for c in conditions))

    def settled(self, conditions: list[Condition]) -> list[Condition]:
        return [condition for condition in self.all_resolved(conditions) if not self.is_settled(condition)]

    def failures(self, conditions: list[Condition]) -> list[Condition]:
        """The ways in which some conditions may fail."""
        assumed = set(self.conditions)
        doubtful = [c for c in self.all_resolved(self.at_each_outcome(conditions)) if c not in assumed]
        return [self.sketch.negation(c) for c in doubtful if c.guard is not self.graph.zero and not self.is_evident(c)]
