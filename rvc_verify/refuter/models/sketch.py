"""A model of one shape, with an unknown for each of its numbers."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from rvc_verify.kernel import classes
from rvc_verify.kernel.values import Value
from rvc_verify.language import App, Clause, Comparison, Var, free_names
from rvc_verify.language.terms import family_name
from rvc_verify.numeric.unrolled.graph import Graph, Node
from rvc_verify.numeric.unrolled.outcomes import Draw, Unsupported
from rvc_verify.numeric.unrolled.terms import Condition, Parts, Unroller
from rvc_verify.refuter.models import templates
from rvc_verify.refuter.models.shapes import Layout, Shape
from rvc_verify.refuter.models.survey import Survey, name_of

Index = tuple[int, ...]
Entry = tuple[str, Index]  # a variable has no index, and a sequence goes by its `op`
LARGE_CONSTANT = 1000  # stands in for an unnamed constant; the kernel then checks the witness for all of them
LOOSE_RANGE = 3  # an index that is itself unknown runs at least from 0 to here


@dataclass(frozen=True)
class Unknown:
    """One number to find. Its `kin` are those that a simple model would make equal, such as a sequence's entries."""

    kin: Hashable
    place: Hashable  # among its kin; the two name the same number in models of different sizes
    whole: bool = False
    low: float = -math.inf
    high: float = math.inf
    above: bool = False  # strictly above `low`
    under: bool = False  # strictly under `high`
    choices: tuple[float, ...] = ()  # if only these will do
    solvable: bool = True  # whether an equation may be solved for it

    def admits(self, x: float) -> bool:
        inside = (x > self.low if self.above else x >= self.low) and (x < self.high if self.under else x <= self.high)
        return inside and (not self.whole or x == round(x)) and (not self.choices or x in self.choices)


class Sketch(Unroller):
    def __init__(self, survey: Survey, shape: Shape, graph: Graph) -> None:
        super().__init__(graph)
        self.survey, self.statement, self.shape = survey, survey.statement, shape
        self.sizes, self.formulas = dict(shape.sizes), dict(shape.formulas)
        self.unknowns: dict[Node, Unknown] = {}
        self.entries: dict[Entry, Parts] = {}
        self.owners: dict[Node, tuple[Entry, int]] = {}  # of the leaves in `entries`, with their coordinates
        self.coefficients: dict[tuple[str, Index, int], dict[str, Parts]] = {}  # by family, index and argument
        self.laws: dict[Hashable, tuple[Node, ...]] = {}  # the probabilities
        self.cells: dict[Hashable, Node] = {}  # the values in their rows
        self.digits: dict[tuple[int, Index], int] = {}
        self.universals: dict[tuple[int, bool, bool], Parts] = {}  # by depth, and whether a vector and whole
        self.arguments: dict[Parts, bool] = {}  # at which a function was called, and whether each is a vector
        self.caps: list[Condition] = []  # keep unknown indices where `possible` said they are
        self.unsure: set[Entry] = set()  # the entries that only an unknown index may point to

    def unknown(self, unknown: Unknown) -> Node:
        leaf = self.graph.leaf()
        self.unknowns[leaf] = unknown
        return leaf

    def width(self, is_vector: bool) -> range:
        return range(self.shape.dimension if is_vector else 1)

    def entry(self, key: str, index: Index = ()) -> Parts:
        if (key, index) not in self.entries:
            name, leaves = family_name(key), []
            for k in self.width(name in self.statement.vectors):
                if name in self.statement.random and self.shape.rows > 1:
                    leaves.append(self.chance.leaf())
                else:
                    leaves.append(self.unknown(Unknown((key, k), index, name in self.survey.integers)))
                self.owners[leaves[-1]] = (key, index), k
            self.entries[key, index] = tuple(leaves)
        return self.entries[key, index]

    def variable(self, term: Var) -> Parts:
        if term.name in self.statement.constants:
            return (self.graph.const(LARGE_CONSTANT),)
        if self.shape.tiny and term.name in self.survey.levels:
            return (self.level(term.name),)
        return (self.graph.const(self.sizes[term.name]),) if term.name in self.sizes else self.entry(term.name)

    def level(self, name: str) -> Node:
        """2**(-k*n), for the largest size n and an unknown k. At k = 1 it is the chance of one outcome of n coins."""
        if (name, ()) not in self.entries:
            graph, rate = self.graph, self.unknown(Unknown(("rate", name), (), low=0, above=True))
            exponent = graph.combination([(-self.shape.longest, rate)])
            self.entries[name, ()] = (graph.power(graph.const(2), exponent),)
        return self.entries[name, ()][0]

    def claimed(self, link: Comparison) -> Condition:
        """A link with a tiny level as one side is measured in units of it, or any gap would be taken for a tie."""
        condition = self.link(link, {})
        for name in map(name_of, (link.left, link.right)) if self.shape.tiny else ():
            if name is not None and name in self.survey.levels:
                return replace(condition, node=self.graph.quotient(condition.node, self.level(name)))
        return condition

    def class_named(self, name: str) -> Value:
        return classes.literal(dict(self.shape.classes)[name])

    def arbitrary(self, clause: Clause, depth: int) -> Parts:
        key = depth, clause.variable.sort.vector, clause.whole
        if key not in self.universals:
            self.universals[key] = tuple(self.graph.leaf() for _ in self.width(clause.variable.sort.vector))
        return self.universals[key]

    def possible(self, node: Node) -> range:
        if node.rational is not None or any(node.leaves & leaves[0].leaves for leaves in self.universals.values()):
            raise Unsupported
        last = int(max([LOOSE_RANGE, *self.sizes.values()]))
        for side, relation in ((self.graph.zero, ">="), (self.graph.const(last), "<=")):
            self.caps.append(self.compared((node,), relation, (side,)))
        return range(last + 1)

    def tabled_places(self, op: str) -> tuple[int, ...]:
        """The arguments by which the family's entries, or the coefficients of its formula, are listed."""
        op = self.survey.gradients.get(op, op)
        places, arity = self.survey.index_places[op], len(self.survey.families[op].takes_vector)
        if op.endswith("[]") and op in self.formulas:
            return () if len(places) == arity else places
        return () if self.shape.uniform and len(places) < arity else places

    def call(self, term: App, args: Sequence[Parts]) -> Parts:
        indices = [args[k][0] for k in self.tabled_places(term.op)]
        is_fixed = all(node.whole is not None for node in indices)

        def at(index: Index) -> Parts:
            if is_fixed:
                self.unsure.discard((term.op, index))
            elif (term.op, index) not in self.entries:
                self.unsure.add((term.op, index))
            return self.value_at(term.op, index, args)

        return self.selected(indices, at)

    def pieces(self, op: str) -> list[tuple[int, str]]:
        """A family's formula is a sum, with a template for each argument that is not tabled."""
        owner, family = self.survey.gradients.get(op, op), self.survey.families[op]
        free = [k for k in range(len(family.takes_vector)) if k not in self.tabled_places(op)]
        if op.endswith("[]"):
            free = free[:1]
        elif self.shape.uniform:
            free = [k for k in free if k not in self.survey.index_places[owner]]
        template, takes_vector = self.formulas[owner], any(family.takes_vector)
        main = [k for k in free if family.takes_vector[k] == takes_vector]
        if owner != op:
            return [(k, template.gradient or "0") for k in main[-1:]]
        others = templates.choices(False, family.sort.vector, False)[0]
        return [(k, (template if k in main else others).formula) for k in free]

    def value_at(self, op: str, index: Index, args: Sequence[Parts]) -> Parts:
        if len(index) == len(args):
            return self.entry(op, index)
        owner, family = self.survey.gradients.get(op, op), self.survey.families[op]
        values: list[Parts] = [(self.graph.zero,)]
        for place, formula in self.pieces(op):
            term, known = templates.parsed(formula), self.coefficients.setdefault((owner, index, place), {})
            for name in free_names(term):
                if name not in known and name not in (templates.NUMBER, templates.VECTOR):
                    choices = templates.EXPONENTS if name == templates.EXPONENT else ()
                    known[name] = tuple(
                        self.unknown(Unknown((owner, place, name, k), index, family.sort.whole, choices=choices))
                        for k in self.width(name in templates.VECTOR_COEFFICIENTS)
                    )
            self.arguments.pop(args[place], None)  # so that the latest come last
            self.arguments[args[place]] = family.takes_vector[place]
            values.append(self.parts(term, {**known, templates.NUMBER: args[place], templates.VECTOR: args[place]}))
        return tuple(map(self.graph.total, self.columns(*values)))

    def first_alike(self, key: str, index: Index, row: int) -> int:
        """In a joint table some rows share a value. The first members of an independence each follow one binary digit
        of the row's number, which makes them independent if the rows are even."""
        shape, survey = self.shape, self.survey
        if shape.layout is Layout.JOINT and shape.even and key in survey.members:
            digit = self.digits.setdefault((survey.blocks.get(key, 0), index), 1 << len(self.digits))
            return row & digit if digit < shape.rows else row
        return row // 2 if shape.coarse and key in survey.conditioned_on else row

    def has_laws(self) -> bool:
        return self.shape.rows > 1

    def law_of(self, leaf: Node) -> Draw:
        graph, shape = self.graph, self.shape
        (key, index), coordinate = self.owners[leaf]
        source: Hashable = () if shape.layout is Layout.JOINT else (self.survey.blocks.get(key, 0), index)
        is_copy = shape.layout is Layout.COPIES and index
        law = (self.survey.blocks.get(key, 0), len(index), "copies") if is_copy else source
        if law not in self.laws and shape.even:
            self.laws[law] = (graph.const(Fraction(1, shape.rows)),) * shape.rows
        elif law not in self.laws:
            weights = [Unknown(("weight", row), law, low=0, above=True, solvable=False) for row in range(shape.rows)]
            leaves = list(map(self.unknown, weights))
            self.laws[law] = tuple(graph.quotient(weight, graph.total(leaves)) for weight in leaves)
        values = []
        for row in range(shape.rows):
            row = self.first_alike(key, index, row)
            cell = key, () if is_copy else index, coordinate, row
            if cell not in self.cells:
                self.cells[cell] = self.unknown(
                    Unknown((key, coordinate, row), cell, family_name(key) in self.survey.integers)
                )
            values.append(self.cells[cell])
        return Draw(source, law, self.laws[law], tuple(values))
