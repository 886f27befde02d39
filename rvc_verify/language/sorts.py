"""Declarations, and the check that every operator gets arguments of the sorts that it takes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

from rvc_verify.errors import InputError
from rvc_verify.language.formulas import Clause, Comparison, Formula, General, Independent, map_terms, scoped_terms
from rvc_verify.language.operators import (
    CLASS,
    CONDITIONAL,
    EVENT,
    NEGATE,
    NUMBER,
    OPERATORS,
    UP_TO_CONSTANT,
    VECTOR,
    Kind,
    Operator,
)
from rvc_verify.language.parser import parse_formulas, parse_term
from rvc_verify.language.printer import text
from rvc_verify.language.terms import (
    OO,
    PLAIN,
    App,
    Binder,
    Num,
    Sort,
    Symbol,
    Term,
    Var,
    children,
    family_name,
    is_family,
    is_infinite,
    is_random,
    map_children,
    operator_of,
    subterms,
)

Kinds = frozenset[Kind]  # the numeral 0 is both a number and a vector; all else has one kind
A_NUMBER, A_VECTOR = frozenset([NUMBER]), frozenset([VECTOR])
KEYS = ("integers", "classes", "vectors", "random", "functions", "constants")


class SortError(InputError):
    """`term` is the part at fault; its span gives the place."""

    def __init__(self, term: Term, reason: str) -> None:
        super().__init__(reason)
        self.term = term


@dataclass(frozen=True)
class Declarations:
    integers: frozenset[str] = frozenset()
    classes: frozenset[str] = frozenset()
    vectors: frozenset[str] = frozenset()
    random: frozenset[str] = frozenset()
    functions: frozenset[str] = frozenset()
    constants: frozenset[str] = frozenset()
    symbols: tuple[tuple[str, Symbol], ...] = ()
    infinity: bool = True  # whether oo as a limit is infinity
    signatures: Mapping[str, Symbol] = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "signatures", dict(self.symbols))

    def variable(self, name: str) -> Var:
        return Var(name, sort=Sort(name in self.vectors, name in self.random))

    def marked(self, term: Term) -> Term:
        """The term with the declared sort on each of its names, which is how the kernel needs it."""
        if isinstance(term, Num):
            return term
        if isinstance(term, Var):
            is_plain = term.sort is PLAIN and term.name not in self.vectors and term.name not in self.random
            return term if is_plain else replace(self.variable(term.name), span=term.span)
        if isinstance(term, App) and is_family(term.op):
            name = family_name(term.op)
            term = replace(term, sort=Sort(name in self.vectors, name in self.random, name in self.integers))
        elif isinstance(term, App) and term.op in self.signatures:
            term = replace(term, sort=PLAIN)
        return map_children(term, self.marked)

    def marked_formula(self, formula: Formula) -> Formula:
        def marked_clause(clause: Clause) -> Clause:
            name = clause.variable.name
            variable = replace(self.variable(name), span=clause.variable.span)
            return replace(clause, variable=variable, whole=bool(clause.limits) or name in self.integers)

        formula = map_terms(formula, self.marked)
        if isinstance(formula, Comparison):
            return formula
        body = formula.body
        if isinstance(body, Independent) and body.clause:
            body = Independent(body.members, marked_clause(body.clause))
        return General(body, tuple(map(marked_clause, formula.clauses)))

    def term(self, source: str, *wanted: Kind) -> Term:
        """Read a term that has one of the wanted kinds; by default a number or a vector."""
        term = self.marked(parse_term(source, self.signatures, self.functions, self.infinity))
        self.expect(term, *(wanted or (NUMBER, VECTOR)))
        return term

    def formulas(self, source: str) -> tuple[Formula, ...]:
        found = tuple(map(self.marked_formula, parse_formulas(source, self.signatures, self.functions, self.infinity)))
        for formula in found:
            self.check(formula)
        return found

    def expect(self, term: Term, *wanted: Kind) -> None:
        if (found := self.kinds(term)).isdisjoint(wanted):
            raise mismatch(term, found, wanted[0])

    def kinds(self, term: Term) -> Kinds:
        """Those of a marked term. Raises SortError if it has none."""
        if isinstance(term, Num):
            return A_NUMBER if term.value else A_NUMBER | A_VECTOR
        if isinstance(term, Var):
            return frozenset([CLASS]) if term.name in self.classes else A_VECTOR if term.sort.vector else A_NUMBER
        if isinstance(term, Binder):
            return self.binder_kinds(term)
        if operator := operator_of(term):
            return result_kinds(term, operator, [self.kinds(arg) for arg in term.args])
        if term.sort is None:
            raise SortError(term, f"{term.op} is not declared")
        for arg in term.args:
            self.expect(arg, NUMBER, *[VECTOR] * term.op.endswith("()"))
        if term.op in self.signatures and self.signatures[term.op].sort == "class":
            return frozenset([CLASS])
        return A_VECTOR if term.sort.vector else A_NUMBER

    def binder_kinds(self, binder: Binder) -> Kinds:
        self.check_bound(Var(binder.index, span=binder.span))
        self.expect(binder.low, NUMBER)
        self.expect(binder.high, NUMBER)
        is_unending = is_infinite(binder.low) or is_infinite(binder.high)
        if is_unending and binder.op not in ("Sum", "Integral"):
            raise SortError(binder, f"{binder.op} needs finite limits; only Sum and Integral reach oo")
        if binder.low == OO or (is_infinite(binder.high) and binder.high != OO):
            raise SortError(binder, "the lower limit may be -oo and the upper one oo, but not the other way round")
        if binder.op == "Integral" and is_random(binder.body):
            raise SortError(binder.body, "an integrand may hold a random variable only inside E, Var or P")
        if is_unending:
            self.expect(binder.body, NUMBER)
        return result_kinds(binder, OPERATORS[binder.op], [self.kinds(binder.body)])

    def check_bound(self, variable: Var, may_be_vector: bool = False) -> None:
        others = {"random": self.random, "classes": self.classes, "constants": self.constants}
        for key, names in (others if may_be_vector else others | {"vectors": self.vectors}).items():
            if variable.name in names:
                raise SortError(variable, f"{variable.name} is listed under `{key}`, so give the index another name")

    def check(self, formula: Formula) -> None:
        """The sorts of a marked formula."""
        body = (formula,) if isinstance(formula, Comparison) else formula.body
        if isinstance(body, Independent):
            for member in body.members:
                self.expect(member, NUMBER, VECTOR)
        for link in () if isinstance(body, Independent) else body:
            self.kinds(App(UP_TO_CONSTANT.get(link.op, link.op), (link.left, link.right), span=link.left.span))
        for clause in next(scoped_terms(formula))[1]:
            self.check_bound(clause.variable, may_be_vector=not clause.whole)
            for limit in clause.limits:
                self.expect(limit, NUMBER)
            if clause.limits and (clause.limits[0] == OO or clause.limits[1] == App(NEGATE, (OO,))):
                raise SortError(clause.variable, "a range may start at -oo and end at oo, but not the other way round")
            if clause.guard:
                self.expect(clause.guard, EVENT)


def result_kinds(term: App | Binder, operator: Operator, arguments: list[Kinds]) -> Kinds:
    if term.op == CONDITIONAL:  # each condition is checked by itself, as they may be of different kinds
        results = [matching_kinds(term, operator, [arguments[0], given]) for given in arguments[1:]]
        return results[0]
    return matching_kinds(term, operator, arguments)


def matching_kinds(term: App | Binder, operator: Operator, arguments: list[Kinds]) -> Kinds:
    taken, result = operator.signatures[0]
    if len(taken) == len(arguments) and all(map(frozenset.__contains__, arguments, taken)):  # as nearly always
        return frozenset([result])

    def padded(taken: tuple[Kind, ...]) -> tuple[Kind, ...]:
        return taken + taken[-1:] * (len(arguments) - len(taken)) * operator.variadic

    signatures = [(padded(taken), result) for taken, result in operator.signatures]
    if len(signatures[0][0]) != len(arguments):
        raise SortError(term, f"{operator.written} takes {len(signatures[0][0])} argument(s)")
    fitting = [result for taken, result in signatures if all(map(frozenset.__contains__, arguments, taken))]
    if fitting:
        # 0*x is a number and 0*v a vector: a term is never both, as the numeral is.
        return frozenset(fitting[:1])
    for i, found in enumerate(arguments):
        if found.isdisjoint(taken[i] for taken, _ in signatures) and not (found == A_VECTOR and term.op in FOR_VECTORS):
            raise mismatch(children(term)[i], found, signatures[0][0][i])
    raise SortError(term, f"{text(term)}: {FOR_VECTORS[term.op]}")


NOT_ALIKE = "a vector and a number cannot be {}: is a name missing from `vectors`, or norm(...) around the vector?"
FOR_VECTORS = {
    **dict.fromkeys("+-", NOT_ALIKE.format("added")),
    **dict.fromkeys(("==", "!="), NOT_ALIKE.format("compared")),
    **dict.fromkeys(("<", "<=", ">", ">="), "vectors have no order: compare numbers, such as norm(x) or dot(x, y)"),
    "*": "two vectors have no product: write dot(x, y) for the inner product",
    "/": "cannot divide by a vector",
    "**": "a vector has no powers: write norm(x)**2 for its squared length",
    "abs": "abs takes a number: write norm(x) for the length of a vector",
}


def mismatch(term: Term, found: Kinds, wanted: Kind) -> SortError:
    shown = text(term)
    if CLASS in found:
        return SortError(term, f"{shown} is a class, not a number: write size({shown}), say")
    if wanted == CLASS:
        return SortError(term, f"{shown} stands where a class is needed: list it under `classes` in a claim file")
    if EVENT in found:
        return SortError(term, f"{shown} is an event, not a {wanted}: write indicator({shown}) for 1 or 0")
    if wanted == EVENT:
        return SortError(term, f"{shown} stands where an event is needed, such as X >= t")
    if wanted == VECTOR:
        return SortError(term, f"{shown} is a number where a vector is needed: list each vector under `vectors`")
    return SortError(term, f"{shown} is a vector where a number is needed")


@lru_cache(maxsize=20_000)
def is_vector(term: Term) -> bool:
    """Of a marked term whose sorts are right."""
    if isinstance(term, Var | App) and term.sort is not None:
        return term.sort.vector
    operator = operator_of(term)
    if operator is None or all(result != VECTOR for _, result in operator.signatures):
        return False
    if all(result == VECTOR for _, result in operator.signatures):
        return True
    return any(map(is_vector, children(term)[: 1 if operator.name == CONDITIONAL else None]))


@dataclass(frozen=True)
class Family:
    """How a statement uses a sequence or a function."""

    takes_vector: tuple[bool, ...]  # for each argument
    sort: Sort


def applications(*terms: Term) -> Iterator[App]:
    return (part for term in terms for part in subterms(term) if isinstance(part, App) and is_family(part.op))


def families(*terms: Term) -> dict[str, Family]:
    """By `op`. Each must be used in one way throughout."""
    seen: dict[str, list[App]] = {}
    for use in applications(*terms):
        seen.setdefault(use.op, []).append(use)
    found = {}
    for op, uses in seen.items():
        for use in uses:
            if len(use.args) != len(uses[0].args):
                raise SortError(use, f"{text(use)} and {text(uses[0])} differ in their number of arguments")
        takes_vector = tuple(any(map(is_vector, column)) for column in zip(*(use.args for use in uses), strict=True))
        for use in uses:
            for arg, vector in zip(use.args, takes_vector, strict=True):
                if vector and not is_vector(arg) and not (isinstance(arg, Num) and arg.value == 0):
                    reason = f"{family_name(op)} takes a vector elsewhere, but {text(arg)} is a number"
                    raise SortError(arg, f"{reason}: list each vector under `vectors`, those after `for all` too")
        found[op] = Family(takes_vector, uses[0].sort or PLAIN)
    return found
