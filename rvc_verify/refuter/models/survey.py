"""What a statement's text says about the models worth trying: its sizes, its gradients, what is independent."""

from collections.abc import Iterator
from functools import cached_property

from rvc_verify.kernel import classes
from rvc_verify.language import (
    App,
    Binder,
    Comparison,
    Formula,
    General,
    Independent,
    Num,
    Statement,
    Term,
    Var,
    children,
    free_names,
    is_random,
    operations,
    subterms,
    terms_of,
)
from rvc_verify.language.formulas import clauses_of, scoped_terms
from rvc_verify.language.operators import CONDITIONAL, PROBABILITY
from rvc_verify.language.sorts import applications
from rvc_verify.language.terms import family_name, is_family, is_infinite


def name_of(term: Term) -> str | None:
    """Of a variable or a declared symbol, or the `op` of a family."""
    if isinstance(term, Var):
        return term.name
    return term.op if isinstance(term, App) and term.sort is not None else None


def names_in(*terms: Term) -> list[str]:
    return list(dict.fromkeys(name for term in terms for part in subterms(term) if (name := name_of(part))))


def links_of(formula: Formula) -> tuple[Comparison, ...]:
    if isinstance(formula, Comparison):
        return (formula,)
    return () if isinstance(formula.body, Independent) else formula.body


class Survey:
    """Of the assumptions, and of the claim too if it is to be broken."""

    def __init__(self, statement: Statement, breaking: bool) -> None:
        self.statement, self.breaking = statement, breaking
        self.assumptions: tuple[Formula, ...] = statement.assume + statement.general
        self.formulas = statement.formulas if breaking else self.assumptions
        self.parts = [part for term in terms_of(*self.formulas) for part in subterms(term)]
        self.calls = list(applications(*terms_of(*self.formulas)))
        self.families = {op: family for op, family in statement.families.items() if op in {c.op for c in self.calls}}
        present = names_in(*terms_of(*self.formulas))
        self.has_vectors = any(family_name(name) in statement.vectors for name in present)
        self.is_random = any(family_name(name) in statement.random for name in present)
        sorts = {name: symbol.sort for name, symbol in statement.symbols.items()}
        self.classes = sorted(statement.classes | {name for name in sorts if sorts[name] == "class"})
        self.integers = statement.integers | {name for name in sorts if sorts[name] == "integer"}
        plain = [name for name in (*statement.names, *sorts) if name not in statement.random | statement.vectors]
        self.numbers = [name for name in plain if name not in self.classes and name not in statement.constants]

    @cached_property
    def sizes(self) -> list[str]:
        """The variables that must have values before the terms can be written out."""
        places = [limit for formula in self.formulas for clause in clauses_of(formula) for limit in clause.limits]
        for part in self.parts:
            if isinstance(part, Binder) and part.op != "Integral":
                places += [part.low, part.high]
            elif isinstance(part, App) and (part.op.endswith("[]") or part.op in classes.OPERATIONS):
                places += part.args
        places += [call.args[k] for call in self.calls for k in self.index_places[call.op]]
        return [name for name in names_in(*places) if name in self.numbers]

    @cached_property
    def levels(self) -> list[str]:
        """The real variables, such as delta, that the claim compares with a probability and that stand under a log."""
        pairs = [(link.left, link.right) for link in self.statement.show] if self.breaking else []
        compared = {name_of(a) for pair in pairs for a, b in (pair, pair[::-1]) if PROBABILITY in operations(b)}
        logs = [part for part in self.parts if isinstance(part, App) and part.op in ("log", "log2")]
        reals = set(self.numbers) - self.integers - set(self.sizes)
        return [name for name in names_in(*logs) if name in compared & reals]

    def scoped_calls(self) -> Iterator[tuple[App, set[str], set[str]]]:
        """Each with the names that run through a finite range there, and those that run through an infinite one."""

        def walk(term: Term, finite: set[str], endless: set[str]) -> Iterator[tuple[App, set[str], set[str]]]:
            if isinstance(term, App) and is_family(term.op):
                yield term, finite, endless
            if isinstance(term, Binder):
                is_endless = term.op == "Integral" or is_infinite(term.low) or is_infinite(term.high)
                finite, endless = (finite, endless | {term.index}) if is_endless else (finite | {term.index}, endless)
            for part in children(term):
                yield from walk(part, finite, endless)

        for term, clauses in (pair for formula in self.formulas for pair in scoped_terms(formula)):
            finite = {c.variable.name for c in clauses if c.limits and not any(map(is_infinite, c.limits))}
            yield from walk(term, finite, {c.variable.name for c in clauses} - finite)

    @cached_property
    def index_places(self) -> dict[str, tuple[int, ...]]:
        """For each family, the arguments that take only a few whole values, so that a table can list them."""
        places = {op: set(range(len(family.takes_vector))) for op, family in self.families.items()}
        for call, finite, endless in self.scoped_calls():
            for k, arg in enumerate(call.args):
                if call.op.endswith("[]"):
                    is_index = endless.isdisjoint(free_names(arg))
                else:
                    whole = (finite | self.integers) - endless - self.statement.random
                    is_index = not self.families[call.op].takes_vector[k] and is_count(arg, whole)
                if not is_index:
                    places[call.op].discard(k)
        return {op: tuple(sorted(found)) for op, found in places.items()}

    @cached_property
    def gradients(self) -> dict[str, str]:
        """From g to f, where a hypothesis has f and a product such as dot(g(u), v - u)."""
        found: dict[str, str] = {}
        for formula in self.statement.general:
            parts = [part for term in terms_of(formula) for part in subterms(term) if isinstance(part, App)]
            quantified = {clause.variable.name for clause in formula.clauses if not clause.limits}
            products = [part.args for part in parts if part.op in ("dot", "*")]
            factors = [a for pair in products for a, b in (pair, pair[::-1]) if quantified & set(free_names(b))]
            slopes = [name for factor in factors for name in names_in(factor) if name.endswith("()")]
            for g in slopes:
                for f in (part.op for part in parts if part.op.endswith("()") and part.op not in slopes):
                    slope, function = self.families[g], self.families[f]
                    fits = slope.takes_vector == function.takes_vector and slope.sort.vector == any(slope.takes_vector)
                    if fits and not function.sort.vector:
                        found.setdefault(g, f)
        return {g: f for g, f in found.items() if f not in found}

    @cached_property
    def independences(self) -> list[Independent]:
        return [formula.body for formula in self.statement.general if isinstance(formula.body, Independent)]

    @cached_property
    def blocks(self) -> dict[str, int]:
        """Numbers the random names, so that the members of an independence differ. Any other name has the number 0."""
        found: dict[str, int] = {}
        for independence in (listed for listed in self.independences if listed.members[1:]):
            for member in independence.members:
                names = [name for name in names_in(member) if family_name(name) in self.statement.random]
                block = len(found)
                found |= {name: block for name in names if name not in found}
        return found

    @cached_property
    def members(self) -> set[str]:
        return set(names_in(*(member for independence in self.independences for member in independence.members)))

    @cached_property
    def conditioned_on(self) -> set[str]:
        conditionals = [part for part in self.parts if isinstance(part, App) and part.op == CONDITIONAL]
        return set(names_in(*(given for part in conditionals for given in part.args[1:])))

    @cached_property
    def randomly_indexed(self) -> set[str]:
        """The families with a random index, or under a sum with a random limit."""
        binders = [part for part in self.parts if isinstance(part, Binder)]
        summed = [
            call for part in binders if is_random(part.low) or is_random(part.high) for call in applications(part)
        ]
        return {call.op for call in self.calls if any(map(is_random, call.args))} | {call.op for call in summed}

    @cached_property
    def computed(self) -> set[str]:
        """The names that stand alone on the left of an equation."""
        links = [link for formula in self.assumptions for link in links_of(formula)]
        return {name for link in links if link.op == "==" and (name := name_of(link.left))}

    @cached_property
    def has_recurrences(self) -> bool:
        """Whether an inequality that is assumed has two entries of one sequence."""
        for link in (link for formula in self.assumptions for link in links_of(formula) if link.op[0] in "<>"):
            ops = [call.op for call in set(applications(link.left, link.right)) if call.op.endswith("[]")]
            if len(set(ops)) < len(ops):
                return True
        return False

    @cached_property
    def has_indexed_functions(self) -> bool:
        return any(op.endswith("()") and places for op, places in self.index_places.items())

    @cached_property
    def may_be_entangled(self) -> bool:
        """Whether a joint table can do more than a law for each member of an independence."""
        present = {name for name in names_in(*self.parts) if family_name(name) in self.statement.random}
        is_mutual = len(self.independences) == 1 and not any(
            formula.clauses for formula in self.statement.general if formula.body in self.independences
        )
        return not is_mutual or not present <= self.members | self.computed

    @cached_property
    def has_random_sequences(self) -> bool:
        return any(is_random(call) and call.op.endswith("[]") for call in self.calls)

    @cached_property
    def has_arbitrary_vectors(self) -> bool:
        generals: tuple[General, ...] = self.statement.general
        return any(clause.variable.sort.vector for formula in generals for clause in formula.clauses)


def is_count(term: Term, whole: set[str] | frozenset[str]) -> bool:
    match term:
        case Num(value):
            return value.denominator == 1
        case Var(name):
            return name in whole
        case App("+" | "-" | "*", args):
            return all(is_count(arg, whole) for arg in args)
    return False
