"""A statement: there are positive constants such that, whenever the assumptions are met, every term is defined and
each link holds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any, cast

from rvc_verify.errors import InputError
from rvc_verify.language.formulas import (
    Comparison,
    Formula,
    General,
    Independent,
    clauses_of,
    terms_of,
    variables_of,
)
from rvc_verify.language.operators import COORDINATES, UP_TO_CONSTANT
from rvc_verify.language.parser import is_chain, parse_term
from rvc_verify.language.printer import chain_text, text
from rvc_verify.language.sorts import KEYS, Declarations, Family, SortError, applications, families
from rvc_verify.language.terms import (
    App,
    Binder,
    Symbol,
    Term,
    Var,
    family_name,
    is_random,
    operator_of,
    subterms,
    unused_name,
)
from rvc_verify.language.tokens import ParseError

Names = frozenset[str]
# The declarations that may hold the same name.
COMBINING = ({"integers", "random", "functions"}, {"vectors", "random", "functions"})
SINGULAR = {"integers": "an integer", "classes": "a class", "vectors": "a vector", "random": "random"}
SINGULAR |= {"functions": "a function", "constants": "a constant"}


def check_name(name: str, symbols: Mapping[str, Symbol] | None = None) -> None:
    try:
        if parse_term(name, symbols) == Var(name):
            return
    except InputError:
        pass
    raise InputError(f"{name!r} cannot be the name of a variable")


def check_declarations(declared: Mapping[str, Names], symbols: Mapping[str, Symbol]) -> None:
    for name in symbols:
        check_name(name)
    for name in sorted(frozenset().union(*declared.values())):
        check_name(name, symbols)
    for a, b in combinations([key for key in KEYS if key in declared], 2):
        both = declared[a] & declared[b]
        if both and not any({a, b} <= group for group in COMBINING):
            raise InputError(f"{min(both)} is declared both {SINGULAR[a]} and {SINGULAR[b]}")


@dataclass(frozen=True)
class Statement:
    """Its terms carry the declared sorts, whether or not those given to it did."""

    show: tuple[Comparison, ...]  # the links of one chain
    assume: tuple[Comparison, ...] = ()
    integers: Names = frozenset()
    classes: Names = frozenset()
    symbols: Mapping[str, Symbol] = field(default_factory=dict, hash=False)
    general: tuple[General, ...] = ()  # the assumptions with `for`, and independence
    vectors: Names = frozenset()
    random: Names = frozenset()
    functions: Names = frozenset()
    constants: Names = frozenset()

    def __post_init__(self) -> None:
        if not self.show or not is_chain(self.show):
            raise InputError("what is to be shown must be one chain of comparisons; make each part a claim of its own")
        check_declarations(self.declared_names, self.symbols)
        declared = Declarations(**self.declared_names, symbols=tuple(self.symbols.items()))
        for key in ("show", "assume", "general"):
            object.__setattr__(self, key, tuple(map(declared.marked_formula, getattr(self, key))))
        for formula in self.formulas:
            declared.check(formula)
        parts = [part for side in self.sides for part in subterms(side) if isinstance(part, App)]
        for part in parts:
            if part.op == COORDINATES:
                raise SortError(part, "a vector cannot be written in coordinates: its space has any dimension")
        # Declarations that the statement does not use would only hide names from its proof.
        symbols = {part.op for part in parts} & set(self.symbols)
        object.__setattr__(self, "symbols", {name: self.symbols[name] for name in sorted(symbols)})
        quantified = [clause for formula in self.general for clause in formula.clauses if not clause.limits]
        used = {*self.names, *map(family_name, self.families), *(clause.variable.name for clause in quantified)}
        for key in KEYS:
            object.__setattr__(self, key, getattr(self, key) & used)
        object.__setattr__(self, "functions", frozenset(f for f in self.functions if f"{f}()" in self.families))
        if misused := (self.constants | self.classes) & set(map(family_name, self.families)):
            raise InputError(f"{min(misused)} is a constant or a class, so it takes no index")

    @property
    def declared_names(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in KEYS}

    @cached_property
    def declarations(self) -> Declarations:
        return Declarations(**self.declared_names, symbols=tuple(self.symbols.items()))

    @property
    def formulas(self) -> tuple[Formula, ...]:
        return self.assume + self.general + self.show

    @property
    def sides(self) -> tuple[Term, ...]:
        """Every term, those of the general hypotheses included."""
        return terms_of(*self.formulas)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The free variables, classes and constants included, in order of appearance."""
        return tuple(variables_of(*self.formulas))

    @cached_property
    def families(self) -> dict[str, Family]:
        """The sequences, as "a[]", and the functions, as "f()"."""
        return families(*self.sides)

    @cached_property
    def is_scalar(self) -> bool:
        """Whether it is about plain numbers, classes and symbols only, so that a point gives every term a value."""
        operators = [operator_of(part) for side in self.sides for part in subterms(side)]
        is_richer = self.general or self.families or self.vectors or self.random or self.constants
        return not is_richer and all(operator.scalar for operator in operators if operator)

    def with_constants(self, values: Mapping[str, Term]) -> "Statement":
        return replace(
            self,
            show=tuple(link.substitute(values) for link in self.show),
            assume=tuple(link.substitute(values) for link in self.assume),
            general=tuple(formula.substitute(values) for formula in self.general),
        )

    @classmethod
    def of(
        cls,
        claim: Sequence[Formula],
        assume: Sequence[Formula] = (),
        symbols: Mapping[str, Symbol] | None = None,
        **declared: Iterable[str],
    ) -> "Statement":
        """From formulas as they are written: `<~` gets its constant, and a claim's `for` becomes assumptions."""
        names: dict[str, Any] = {key: frozenset(declared.get(key, ())) for key in KEYS}
        taken = {*all_names(*claim, *assume), *(symbols or {}), *(name for group in names.values() for name in group)}
        constants: list[str] = []
        # Once the clauses are assumptions, nothing shows that an index or a range was random.
        declarations = Declarations(**names, symbols=tuple((symbols or {}).items()))
        claim = [declarations.marked_formula(formula) for formula in claim]
        for formula in claim:
            if isinstance(formula, General):
                declarations.check(formula)
        show, ranges, indices = without_clauses(claim, assume)
        show = with_named_constants(show, taken, constants)
        plain, general = list[Comparison](), list[General]()
        for formula in (*assume, *ranges):
            if isinstance(formula, Comparison):
                plain += with_named_constants([formula], taken, constants)
            elif isinstance(formula.body, Independent):
                general.append(formula)
            else:
                general.append(General(with_named_constants(formula.body, taken, constants), formula.clauses))
        if shared := set(indices).intersection(unranged_names(*claim, *assume)) - names["integers"]:
            raise InputError(f"{min(shared)} is the index of the claim and has another use: rename one of them")
        names["integers"] |= set(indices)
        names["constants"] |= set(constants)
        return cls(show, tuple(plain), symbols=symbols or {}, general=tuple(general), **names)

    @classmethod
    def parse(
        cls,
        claim: str,
        assume: Iterable[str] = (),
        integers: Iterable[str] = (),
        classes: Iterable[str] = (),
        symbols: Mapping[str, Symbol] | None = None,
        *,
        infinity: bool = True,
        **declared: Iterable[str],
    ) -> "Statement":
        """`declared` may list the `vectors`, `random`, `functions` and `constants`."""
        names: dict[str, Any] = {
            key: frozenset(group) for key, group in {**declared, "integers": integers, "classes": classes}.items()
        }
        check_declarations(names, symbols or {})
        declarations = Declarations(**names, symbols=tuple((symbols or {}).items()), infinity=infinity)

        def read(place: str, source: str) -> tuple[Formula, ...]:
            try:
                return declarations.formulas(source)
            except SortError as error:
                raise InputError(f"{place}, {ParseError(source, (error.term.span or (0,))[0], str(error))}") from None
            except InputError as error:
                raise InputError(f"{place}, {error}") from None

        assumed = [formula for i, source in enumerate(assume, 1) for formula in read(f"assumption {i}", source)]
        return cls.of(read("claim", claim), assumed, symbols, **names)

    def to_json(self) -> dict[str, Any]:
        """The declarations of richer statements are left out where they are empty."""
        return {
            "claim": chain_text(self.show),
            "assume": [text(formula) for formula in self.assume + self.general],
            **{key: sorted(names) for key, names in self.declared_names.items() if names or key in KEYS[:2]},
            "symbols": {name: [symbol.arity, symbol.sort] for name, symbol in self.symbols.items()},
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any], infinity: bool = True) -> "Statement":
        symbols = {name: Symbol(*signature) for name, signature in data["symbols"].items()}
        declared = {key: data.get(key) or () for key in KEYS}
        return cls.parse(data["claim"], data["assume"], symbols=symbols, infinity=infinity, **declared)


def all_names(*formulas: Formula) -> set[str]:
    """Free or bound, of variables and of families."""
    names = {clause.variable.name for formula in formulas for clause in clauses_of(formula)}
    for part in (part for term in terms_of(*formulas) for part in subterms(term)):
        match part:
            case Var(name) | Binder(index=name) | App(name):
                names.add(family_name(name))
    return names


def unranged_names(*formulas: Formula) -> set[str]:
    """Those of the families and after `for all`, whose meaning changes when the name is listed under `integers`."""
    names = {clause.variable.name for formula in formulas for clause in clauses_of(formula) if not clause.limits}
    return names | {family_name(call.op) for call in applications(*terms_of(*formulas))}


def with_named_constants(links: Sequence[Comparison], taken: set[str], constants: list[str]) -> tuple[Comparison, ...]:
    """`a <~ b <= c` becomes `a <= C*b <= C*c`, which says the same and is still a chain. Adds C to `constants`."""
    factors: list[Term] = []

    def scaled(term: Term) -> Term:
        for factor in factors:
            term = App("*", (factor, term))
        return term

    named = []
    for link in links:
        left = scaled(link.left)
        if link.op in UP_TO_CONSTANT:
            constants.append(unused_name("C", {*taken, *constants}))
            factors.append(Var(constants[-1]))
        named.append(Comparison(left, UP_TO_CONSTANT.get(link.op, link.op), scaled(link.right)))
    return tuple(named)


def without_clauses(
    claim: Sequence[Formula], assume: Sequence[Formula]
) -> tuple[Sequence[Comparison], list[Comparison], list[str]]:
    """A claim `for t in 1..T` is the claim for any whole t in that range: its links, the range, and the index."""
    if all(isinstance(formula, Comparison) for formula in claim):
        return cast(Sequence[Comparison], claim), [], []
    general = claim[0]
    if claim[1:] or not isinstance(general, General) or isinstance(general.body, Independent):
        raise InputError("what is to be shown must be one chain of comparisons; independent(...) is an assumption")
    ranges, indices = list[Comparison](), list[str]()
    for clause in general.clauses:
        name = clause.variable.name
        if not clause.limits:
            raise InputError(f"a claim holds for all values of its variables: leave out 'for all {name}'")
        if name in variables_of(general, *assume) or name in indices:
            raise InputError(f"{name} is the index of the claim's range and also a variable: rename one of them")
        if any(map(is_random, (*clause.limits, *filter(None, [clause.guard])))):  # it would be assumed almost surely
            raise InputError(f"the claim's range of {name} cannot be random: write 'not condition or claim' inside P")
        ranges += clause.bounds(clause.variable) + clause.conditions
        indices.append(name)
    return general.body, ranges, indices
