"""A witness: numbers, vectors in coordinates, formulas or tables for sequences and functions, and a distribution."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, TypeVar

from rvc_verify.kernel import balls, classes, vectors
from rvc_verify.kernel.binders import FINITE, is_mean
from rvc_verify.kernel.context import Context
from rvc_verify.kernel.evaluation import Body, Demand, evaluate
from rvc_verify.kernel.functions import COIN, DRAW, MAX_TERMS, POSITIVE, RELATIONS, apply, domain, gap
from rvc_verify.kernel.reader import Json, function_of, head
from rvc_verify.kernel.values import ONE, ZERO, Rejected, Value, constant, variable
from rvc_verify.kernel.witness.finiteness import doubtful_means, has_many_values
from rvc_verify.kernel.witness.laws import Distribution, Law, column_key
from rvc_verify.language import (
    App,
    Clause,
    Comparison,
    Declarations,
    General,
    Independent,
    Kind,
    Lambda,
    Sort,
    Statement,
    Symbol,
    Term,
    Var,
    free_names,
    is_random,
    number,
    substitute,
    subterms,
    terms_of,
    text,
)
from rvc_verify.language.operators import AND, COORDINATES
from rvc_verify.language.sorts import applications
from rvc_verify.language.terms import family_name, is_infinite, unused_name

Point = Mapping[str, Value]
AnyFormula = TypeVar("AnyFormula", Comparison, General)
FAIR_COINS = Law(apply("coin", variable("@i")).atoms, ((ONE,), (-ONE,)), (ONE / 2, ONE / 2))


@dataclass(frozen=True)
class Case:
    """One thing to check of a witness: an assumption, with its finite ranges gone through one value at a time."""

    model: "Model"
    context: Context
    body: tuple[Comparison, ...] | Independent
    point: Point
    is_general: bool = False  # the context has new variables, for a `for all`, so the case gets a subproof

    def check(self, context: Context) -> None:
        if context.absurd:
            return
        if isinstance(self.body, Independent):
            return self.model.laws.require_independent(self.members(context.demand))
        for link in self.body:
            for difference in self.model.differences(link, self.point, context.demand):
                context.learn_defined(difference).require(difference, RELATIONS[link.op])

    def members(self, demand: Demand) -> list[Value]:
        assert isinstance(self.body, Independent)
        points: Sequence[Point] = [self.point]
        if clause := self.body.clause:
            if (indices := self.model.indices(clause, self.point, demand)) is None:
                at = {**self.point, clause.variable.name: variable("@member")}
                if any(self.model.value(member, at, demand).random for member in self.body.members):
                    raise Rejected("an independent family of a witness needs a finite range, or constant members")
                return []
            points = [{**self.point, clause.variable.name: index} for index in indices]
        return [self.model.value(member, point, demand) for point in points for member in self.body.members]


@dataclass(frozen=True)
class Model:
    statement: Statement
    point: Point  # the variables; a random one is a value in the variables of the laws
    functions: Mapping[str, Lambda]  # the sequences and functions
    laws: Distribution
    dimension: int
    description: dict[str, str]

    @staticmethod
    def opening(statement: Statement, symbols: Mapping[str, Symbol]) -> Context:
        """A witness may depend on the constants, and must then work for all their positive values."""
        context = Context(statement.constants, symbols=symbols, fixed=statement.constants)
        return reduce(lambda known, name: known.learn(variable(name), POSITIVE), sorted(statement.constants), context)

    @staticmethod
    def read(
        statement: Statement, given: Mapping[str, str], laws: Sequence[Json], context: Context, infinity: bool = True
    ) -> "Model":
        return ModelReader(statement, laws, context, infinity).model(given)

    def specialised(self, formula: AnyFormula) -> AnyFormula:
        return formula.substitute(self.functions) if self.functions else formula

    def at_each_outcome(self, demand: Demand) -> Demand:
        def each(op: str, args: tuple[Value, ...], detail: Any, guarded: bool) -> None:
            if not any(arg.random for arg in args):
                return demand(op, args, detail, guarded)
            for outcome in self.laws.outcomes(args) if domain(op, args) != [[]] or isinstance(detail, Body) else ():
                count = detail.count(*outcome[:2]) if isinstance(detail, Body) and op in FINITE else None
                if count is None:
                    demand(op, outcome, detail, guarded)
                # A sum up to a random limit. A term that is still random need not be defined at every outcome, only
                # at those that reach it, so it may fail a demand but cannot show the sum undefined.
                inner = partial(each_guarded, guarded or bool(count and detail.sort.random))
                for k in range(count or 0):
                    detail.at(outcome[0] + k, outcome[2:], inner)

        def each_guarded(outer: bool, op: str, args: tuple[Value, ...], detail: Any, guarded: bool) -> None:
            each(op, args, detail, guarded or outer)

        return each

    def value(self, term: Term, point: Point, demand: Demand) -> Value:
        mean = None if self.statement.is_scalar else self.laws.mean
        return evaluate(term, point, self.at_each_outcome(demand), mean=mean)

    def differences(self, link: Comparison, point: Point, demand: Demand) -> list[Value]:
        """Those of the two sides, one for each outcome; every outcome has a positive probability."""
        difference = gap(self.value(link.left, point, demand), self.value(link.right, point, demand))
        return [outcome for (outcome,) in self.laws.outcomes([difference])]

    def indices(self, clause: Clause, point: Point, demand: Demand) -> list[Value] | None:
        """The values of a clause's range, if they can be listed."""
        if not clause.limits or any(map(is_infinite, clause.limits)):
            return None
        low, high = (self.value(limit, point, demand) for limit in clause.limits)
        below, last = balls.floor(-low), balls.floor(high)
        if below is None or last is None or last + below >= MAX_TERMS:
            return None
        return [constant(k) for k in range(-below, last + 1)]

    def cases(self, context: Context) -> Iterator[Case]:
        for link in self.statement.assume:
            yield Case(self, context, (self.specialised(link),), self.point)
        for formula in map(self.specialised, self.statement.general):
            yield from self.unrolled(Case(self, context, formula.body, self.point), formula.clauses)

    def unrolled(self, case: Case, clauses: Sequence[Clause]) -> Iterator[Case]:
        if not clauses:
            yield case
            return
        clause, name = clauses[0], clauses[0].variable.name
        if (indices := self.indices(clause, case.point, case.context.demand)) is not None:
            options = [replace(case, point={**case.point, name: index}) for index in indices]
        else:
            options = [self.arbitrary(case, clause)]
        for option in options:
            for link in clause.conditions:
                option = self.supposing(option, link, option.point)
            if not option.context.absurd:
                yield from self.unrolled(option, clauses[1:])

    def arbitrary(self, case: Case, clause: Clause) -> Case:
        """With new variables for a clause: one for a number, and for a vector u the coordinates u_1, u_2, ..."""
        name, context, values = clause.variable.name, case.context, []
        is_vector = clause.variable.sort.vector
        for stem in [f"{name}_{k + 1}" for k in range(self.dimension)] if is_vector else [name]:
            fresh = unused_name(stem, context.names)
            context = context.with_name(fresh, clause.whole)
            values.append(variable(fresh))
        value = vectors.with_coordinates(values) if is_vector else values[0]
        inner = replace(case, context=context, point={**case.point, name: value}, is_general=True)
        for link in clause.bounds(Var("?")):
            inner = self.supposing(inner, link, {**case.point, "?": value})
        return inner

    def supposing(self, case: Case, link: Comparison, point: Point) -> Case:
        """A condition that depends on the outcome is left out, which only asks more of the witness."""
        differences = self.differences(link, point, case.context.demand)
        if differences[1:]:
            return case
        context = case.context.learn_defined(differences[0])
        return replace(case, context=context.learn(differences[0], RELATIONS[link.op]))

    def require_finite_means(self) -> None:
        """Those of the claim. Those of the assumptions are worked out."""
        for mean in doubtful_means(*terms_of(*map(self.specialised, self.statement.show))):
            raise Rejected(f"{text(mean)} is not plainly finite at the point")

    def require_total(self, context: Context) -> None:
        """The formulas of the sequences and functions are defined everywhere, as what they stand for is."""
        for op, function in self.functions.items():
            evaluate(function.body, unknowns(function, self.statement, op), self.at_each_outcome(context.demand))


def unknowns(function: Lambda, statement: Statement, op: str) -> Point:
    sorts = map(Sort, statement.families[op].takes_vector)
    return {name: variable(f"@{name}", sort) for name, sort in zip(function.parameters, sorts, strict=True)}


def tabulated(default: Lambda, entries: Mapping[tuple[int, ...], Term]) -> Lambda:
    """The sequence with some entries, and with the default's at every other index."""
    parameters = [f"@{k}" for k in range(len(default.parameters))]
    elsewhere = substitute(default.body, dict(zip(default.parameters, map(Var, parameters), strict=True)))

    def is_at(index: tuple[int, ...]) -> Term:
        tests: list[Term] = [App("==", (Var(name), number(k))) for name, k in zip(parameters, index, strict=True)]
        return App("indicator", (reduce(lambda a, b: App(AND, (a, b)), tests),))

    def total(terms: list[Term]) -> Term:  # in halves, to keep the term shallow
        half = len(terms) // 2
        return App("+", (total(terms[:half]), total(terms[half:]))) if half else terms[0]

    changes = [App("*", (is_at(index), App("-", (entry, elsewhere)))) for index, entry in entries.items()]
    return Lambda(tuple(parameters), total([elsewhere, *changes]))


class ModelReader:
    """Reads the `point` and the `laws` of a certificate, and checks that each thing has its declared sort."""

    def __init__(self, statement: Statement, laws: Sequence[Json], context: Context, infinity: bool) -> None:
        self.statement, self.context, self.dimension = statement, context, 1
        self.drawn = {head(key)[0] for law in laws for key in law["of"]}  # variables and families that have laws
        names = frozenset(map(family_name, self.drawn))
        own = {*statement.names, *map(family_name, statement.families)}
        if not names & own <= statement.random:
            raise Rejected(f"{min(names & own - statement.random)} is not random, so it has no law")
        self.declarations = Declarations(
            statement.integers & names, vectors=statement.vectors & names, random=names, infinity=infinity
        )
        self.description: dict[str, str] = {}
        self.laws = Distribution((*map(self.law, laws), FAIR_COINS))
        columns = [column for law in self.laws.laws for column in law.columns]
        copies = [column_key(column) for column in columns if not all(arg.closed for arg in column.args)]
        if len(set(columns)) < len(columns) or len(set(copies)) < len(copies):
            raise Rejected("a random variable has two laws")

    def checked(self, name: str, term: Term, parameters: Sequence[str] = (), may_be_random: bool = True) -> Term:
        """A witness is made of numbers, the constants, and for what is random the variables that have laws."""
        mentioned = {*free_names(term), *(call.op for call in applications(term))} - set(parameters)
        if not mentioned <= self.drawn | self.statement.constants or any(map(is_mean, subterms(term))):
            raise Rejected(f"the value of {name} is not a number")
        if is_random(term) and not (may_be_random and name in self.statement.random):
            raise Rejected(f"the value of {name} cannot be random")
        if has_many_values(term):
            raise Rejected(f"the value of {name} cannot depend on a draw, or on endlessly many coins or copies")
        literals = [part for part in subterms(term) if isinstance(part, App) and part.op == COORDINATES]
        self.dimension = max([self.dimension, *(len(literal.args) for literal in literals)])
        return term

    def term(self, name: str, source: str, may_be_random: bool = True) -> Term:
        kind = Kind.VECTOR if name in self.statement.vectors else Kind.NUMBER
        return self.checked(name, self.declarations.term(source, kind), (), may_be_random)

    def law(self, data: Json) -> Law:
        columns = [evaluate(self.declarations.term(key), {}).atom for key in data["of"]]
        rows, probabilities = [], []
        names = [family_name(head(key)[0]) for key in data["of"]]
        for key, name in zip(data["of"], names, strict=True):  # the entries get the sort of this name
            match self.declarations.term(key):
                case Var(written) | App(written) if family_name(written) == name:
                    continue
            raise Rejected(f"a law is of a variable or an entry, written as X or X[1], and not of {key}")
        for *sources, share in (row for row in data["rows"] if len(row) == len(columns) + 1):
            rows.append(tuple(map(self.entry, names, sources)))
            term = self.checked("a probability", self.declarations.term(share, Kind.NUMBER), (), False)
            probabilities.append(self.context.value_of(term, {}))
            self.context.require(probabilities[-1], POSITIVE)
            event = " and ".join(f"{key} == {source}" for key, source in zip(data["of"], sources, strict=True))
            earlier = self.description.get(f"P[{event}]")
            self.description[f"P[{event}]"] = f"{earlier} + {share}" if earlier else share
        if len(rows) != len(data["rows"]) or sum(probabilities, ZERO) != ONE:
            raise Rejected("each row of a law has its values and a probability, and the probabilities add up to 1")
        atoms = tuple(atom for atom in columns if atom and atom.op in ("var", "family") and atom.sort.random)
        if any(atom.detail in (COIN, DRAW) for atom in atoms):
            raise Rejected("a coin is fair and a draw uniform, so a witness gives them no law")
        is_single = all(arg.whole is not None for atom in atoms for arg in atom.args)
        indices = [arg.atom for arg in atoms[0].args] if atoms else []
        are_names = all(index and index.op == "var" for index in indices) and len(set(indices)) == len(indices)
        if len(atoms) != len(columns) or not (is_single or (are_names and len({atom.args for atom in atoms}) == 1)):
            raise Rejected("a law is of variables and entries such as X[1], or of entries with the same named indices")
        return Law(atoms, tuple(rows), tuple(probabilities))

    def entry(self, name: str, source: str) -> Value:
        value = self.context.value_of(self.term(name, source, may_be_random=False), {})
        if name in self.statement.integers:
            self.context.require(value, None)
        return value

    def require_whole(self, value: Value) -> None:
        context = self.context.changed(integers=frozenset())  # a step may have used the name of a law's variable
        for (outcome,) in [(value,)] if context.is_whole(value) else self.laws.outcomes([value]):
            context.require(outcome, None)

    def function(self, op: str, given: Mapping[str, str]) -> Lambda:
        """A formula, which is 0 unless one is given, and for a sequence any number of single entries besides."""
        name, family = family_name(op), self.statement.families[op]
        formulas, entries = list[Lambda](), dict[tuple[int, ...], Term]()
        for key, source in given.items():
            parameters = head(key)[1]
            if op.endswith("[]") and all(part.removeprefix("-").isdecimal() for part in parameters):
                index = tuple(map(int, parameters))
                if index in entries or len(index) != len(family.takes_vector):
                    raise Rejected(f"{key} is given twice, or has the wrong number of indices")
                entries[index] = self.term(name, source)
            else:
                formulas.append(function_of(parameters, source, family, self.declarations))
                self.checked(name, formulas[-1].body, parameters)
        if formulas[1:]:
            raise Rejected(f"{name} has two formulas")
        zero = Lambda(tuple(f"@{k}" for k in range(len(family.takes_vector))), number(0))
        function = formulas[0] if formulas else zero
        for term in [function.body, *entries.values()] if family.sort.whole else []:
            self.require_whole(evaluate(term, unknowns(function, self.statement, op) if term is function.body else {}))
        return tabulated(function, entries) if entries else function

    def model(self, given: Mapping[str, str]) -> Model:
        statement = self.statement
        wanted = [name for name in statement.names if name not in self.drawn | statement.constants]
        grouped: dict[str, dict[str, str]] = {op: {} for op in statement.families if op not in self.drawn}
        for key, source in given.items():
            grouped.get(head(key)[0], {})[key] = source
        singles = {key: source for key, source in given.items() if head(key)[0] not in grouped}
        if set(singles) - set(statement.symbols) != set(wanted):
            raise Rejected(f"the point must give exactly {', '.join(wanted) or 'no variable'}")
        functions = {op: self.function(op, sources) for op, sources in grouped.items()}
        model, point = Model(statement, {}, functions, self.laws, 0, {**given, **self.description}), {}
        for name, source in singles.items():
            sort = statement.symbols[name].sort if name in statement.symbols else None  # a symbol gets a constant
            if name in statement.classes or sort == "class":
                value = classes.literal(source)
            else:
                value = model.value(self.term(name, source), {}, self.context.demand)
            if name in statement.integers or sort == "integer":
                self.require_whole(value)
            point[f"{name}()" if sort else name] = value
        return replace(model, point=point, dimension=self.dimension)
