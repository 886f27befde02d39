"""A sketch with its numbers, as the text that the kernel reads: keys such as n, a[1], f(u) and P[X == 1]."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.spelling import spelt
from rvc_verify.kernel.values import ZERO, Value
from rvc_verify.language import (
    App,
    Sort,
    Statement,
    Term,
    Var,
    number,
    text,
)
from rvc_verify.language.operators import AND, COORDINATES
from rvc_verify.language.terms import family_name, is_family, unused_name
from rvc_verify.language.witnesses import parted
from rvc_verify.numeric.unrolled.graph import Node, below, exact_number, exact_values
from rvc_verify.refuter.models import templates
from rvc_verify.refuter.models.shapes import Layout
from rvc_verify.refuter.models.sketch import Entry, Index
from rvc_verify.refuter.models.solving.climbing import pool
from rvc_verify.refuter.models.solving.exact import exact_point
from rvc_verify.refuter.models.system import System
from rvc_verify.refuter.models.templates import NIL, UNIT, plain_term, tidied

MANY_ENTRIES = 6
VALUE_WORK = 20


def completed(statement: Statement, witness: Mapping[str, str]) -> dict[str, str]:
    """With a plain value for each variable that the witness leaves out."""
    drawn = {column for table in parted(witness)[1] for column in table.columns}
    plain = {name: "{0}" if name in statement.classes else "1" for name in statement.names}
    plain |= {name: "0" for name in plain if name in statement.vectors}
    plain |= {name: "{0}" if symbol.sort == "class" else "1" for name, symbol in statement.symbols.items()}
    return {name: value for name, value in plain.items() if name not in drawn | statement.constants} | dict(witness)


@dataclass(frozen=True)
class Column:
    """Of a law. Its name is the statement's own, or else a new one, which stands for a single number."""

    name: str
    index: Index
    leaves: Sequence[Node]
    is_own: bool
    is_vector: bool

    def coordinates(self) -> Iterator[Value]:
        """The leaves' values, as the kernel has them before it draws."""
        sort = Sort(self.is_vector, random=True)
        term: Term = App(f"{self.name}[]", tuple(map(number, self.index)), sort=sort)
        term = term if self.index else Var(self.name, sort=sort)
        for k in range(len(self.leaves)):
            yield evaluate(App("dot", (term, App(COORDINATES, (*[NIL] * k, UNIT)))) if self.is_vector else term, {})


class Writer:
    """Raises Rejected where a value has no exact form, or too long a one."""

    def __init__(self, system: System, numbers: Mapping[Node, float]) -> None:
        self.system, self.sketch, self.statement = system, system.sketch, system.sketch.statement
        sketch = self.sketch
        # A random variable that cancelled everywhere has no law yet, and its law brings new unknowns.
        sketch.chance.sources([leaf for leaf in sketch.owners if leaf not in system.solved])
        plain = {leaf: (*pool(unknown), 0.0)[0] for leaf, unknown in sketch.unknowns.items()}
        equations = [c.node for c in system.conditions if c.relation == "==" and system.guardless(c)]
        self.leaves = exact_point(plain | dict(numbers), equations)
        # A line is drawn in the plane, unless a `for all` would then have more to cover.
        self.dimension = (
            sketch.shape.dimension if sketch.survey.has_arbitrary_vectors else max(sketch.shape.dimension, 2)
        )
        self.taken = {*self.statement.names, *map(family_name, self.statement.families), *self.statement.symbols}

    def values(self, nodes: Sequence[Node]) -> list[Value]:
        resolved = self.system.nodes_resolved(list(nodes))
        self.system.graph.spend(VALUE_WORK * len(below(resolved)))
        return exact_values(resolved, self.leaves)

    def term(self, values: Sequence[Value], is_vector: bool) -> Term:
        terms = list(map(plain_term, values))
        return App(COORDINATES, (*terms, *[NIL] * (self.dimension - len(terms)))) if is_vector else terms[0]

    def spelling(self, key: str, values: Sequence[Value]) -> str:
        return text(self.term(values, family_name(key) in self.statement.vectors))

    def parameters(self, op: str) -> list[str]:
        """The statement's own letters, where a call has only letters."""
        family = self.statement.families[op]
        for call in self.sketch.survey.calls:
            names = [arg.name for arg in call.args if isinstance(arg, Var) and arg.name not in self.statement.names]
            if call.op == op and len(set(names)) == len(call.args):
                return names
        names = []
        for is_vector in family.takes_vector:
            letters = "tijk" if op.endswith("[]") else "uvw" if is_vector else "xyz"
            names.append(
                unused_name(next((c for c in letters if c not in names), "x"), {*names, *self.statement.constants})
            )
        return names

    def formula(self, op: str) -> dict[str, str]:
        sketch, names, family = self.sketch, self.parameters(op), self.statement.families[op]
        owner, bodies = sketch.survey.gradients.get(op, op), dict[Index, Term]()
        for place, formula in sketch.pieces(op) if len(sketch.tabled_places(op)) < len(names) else ():
            argument = Var(names[place])
            for (key, index, at), coefficients in sketch.coefficients.items():
                if (key, at) == (owner, place):
                    given = {
                        name: self.term(self.values(parts), name in templates.VECTOR_COEFFICIENTS)
                        for name, parts in coefficients.items()
                    }
                    given |= {templates.NUMBER: argument, templates.VECTOR: argument}
                    bodies[index] = tidied(App("+", (bodies.get(index, NIL), templates.filled(formula, given))))
        for (key, index), parts in sketch.entries.items():
            if key == op:
                bodies[index] = self.term(self.values(parts), family.sort.vector)
        body = next(iter(bodies.values()), NIL)
        if len(set(bodies.values())) > 1:
            body = NIL
            for index, piece in sorted(bodies.items()):
                places = zip(sketch.tabled_places(op), index, strict=True)
                tests: list[Term] = [App("==", (Var(names[place]), number(k))) for place, k in places]
                here = App("indicator", (reduce(lambda a, b: App(AND, (a, b)), tests),))
                body = tidied(App("+", (body, App("*", (here, piece)))))
        return {f"{op[:-1]}{', '.join(names)}{op[-1]}": text(body)}

    def drawn(self) -> dict[Entry, list[Node]]:
        """The random leaves that were not solved for. Those that are always 0 and may never be read are left out."""
        sketch, found = self.sketch, dict[Entry, list[Node]]()
        for leaf, (entry, _) in sketch.owners.items():
            if leaf.leaves & sketch.chance.mask and leaf not in self.system.solved:
                found.setdefault(entry, []).append(leaf)
        for entry, leaves in list(found.items()):
            cells = [cell for leaf in leaves for cell in sketch.chance.draws[leaf].values]
            if entry in sketch.unsure and set(self.values(cells)) == {ZERO}:
                self.leaves |= dict.fromkeys(found.pop(entry), ZERO)
        keys = [key for key, _ in found]
        return dict(sorted(found.items(), key=lambda item: (keys.index(item[0][0]), item[0][1])))

    def columns(self) -> Iterator[Column]:
        """The kernel takes no sequence that has both laws and formulas, and draws at no unknown index. Such a sequence
        is written in terms of new random variables."""
        drawn = self.drawn()
        mixed = {entry[0] for entry, parts in self.sketch.entries.items() if list(parts) != drawn.get(entry)}
        for (key, index), leaves in drawn.items():
            name = family_name(key)
            if key not in mixed | self.sketch.survey.randomly_indexed:
                yield Column(name, index, leaves, True, name in self.statement.vectors)
                continue
            for leaf in leaves:
                suffix = (
                    str(self.sketch.owners[leaf][1] + 1)
                    if self.sketch.shape.dimension > 1 and name in self.statement.vectors
                    else ""
                )
                yield Column(unused_name(f"{name}_drawn{suffix}", self.taken), index, [leaf], False, False)

    def laws(self, columns: Sequence[Column]) -> dict[str, str]:
        sketch, tables = self.sketch, dict[Hashable, dict[str, list[str]]]()
        for column in columns:
            draws, indices = [sketch.chance.draws[leaf] for leaf in column.leaves], list(map(str, column.index))
            if sketch.shape.layout is Layout.COPIES:
                indices = ["i", "j", *(f"k{n}" for n in range(len(indices)))][: len(indices)]
            table = tables.setdefault(draws[0].law, {})
            if (heading := written(column.name, indices)) not in table:
                rows = zip(*(self.values(draw.values) for draw in draws), strict=True)
                table[heading] = [text(self.term(row, column.is_vector)) for row in rows]
        found: dict[str, Value] = {}
        for law, table in tables.items():
            for row, probability in enumerate(self.values(sketch.laws[law])):
                event = " and ".join(f"{heading} == {cells[row]}" for heading, cells in table.items())
                found[f"P[{event}]"] = found.get(f"P[{event}]", ZERO) + probability
        return {key: spelt(probability) for key, probability in found.items()}

    def witness(self) -> dict[str, str]:
        sketch, statement, columns = self.sketch, self.statement, list(self.columns())
        for column in columns:
            self.leaves |= zip(column.leaves, column.coordinates(), strict=True)
        with_laws = {column.name for column in columns if column.is_own}
        tables: dict[str, dict[Index, str]] = {}
        for (key, index), parts in sketch.entries.items():
            if family_name(key) not in with_laws and not key.endswith("()"):
                tables.setdefault(key, {})[index] = self.spelling(key, self.values(parts))
        found = {name: spelt(exact_number(value)) for name, value in sketch.sizes.items()} | dict(sketch.shape.classes)
        found |= {key: table[()] for key, table in tables.items() if not is_family(key)}
        found = {name: found[name] for name in (*statement.names, *statement.symbols) if name in found}
        for op in sketch.survey.families:
            found |= self.formula(op) if op in sketch.formulas else self.sequence(op, tables.get(op, {}))
        return completed(statement, found | self.laws(columns))

    def sequence(self, op: str, table: Mapping[Index, str]) -> dict[str, str]:
        """A value that most entries have is written once, as a formula."""
        name, counts = family_name(op), Counter(table.values())
        usual = [value for value, count in counts.most_common(1) if count >= max(MANY_ENTRIES, len(table) / 2)]
        is_nil = {value: value.strip("(0, )") == "" for value in counts}
        kept = [index for index in sorted(table) if (op, index) not in self.sketch.unsure or not is_nil[table[index]]]
        entries = {written(name, list(map(str, index))): table[index] for index in kept if table[index] not in usual}
        return entries | {written(name, self.parameters(op)): value for value in usual}


def written(name: str, indices: Sequence[str]) -> str:
    return f"{name}[{', '.join(indices)}]" if indices else name
