"""The names that a claim can see: definitions, declared symbols and the author's notation."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, cast

from rvc_verify.claims.fields import Table, as_formula, as_text, at
from rvc_verify.errors import InputError
from rvc_verify.language import (
    FUNCTIONS,
    QUANTITIES,
    App,
    Binder,
    Comparison,
    Formula,
    Sort,
    Symbol,
    Term,
    Var,
    check_name,
    children,
    free_names,
    map_children,
    map_terms,
    operations,
    parse_chain,
    parse_formulas,
    parse_term,
    substitute,
    subterms,
)
from rvc_verify.language.formulas import clauses_of
from rvc_verify.language.notation import parse_notation
from rvc_verify.language.parser import MAX_DEPTH
from rvc_verify.language.terms import family_name, is_family

MAX_SIZE = 20_000  # operations in a formula once its definitions are written out
MAX_ARITY = 9
HEAD = re.compile(r"([^()\[\]]*)(?:\(([^()]*)\)|\[([^\[\]]*)\])")


@dataclass(frozen=True)
class Definition:
    """With parameters, a function of them alone. Without, an abbreviation whose names are those of the claim.

    One that is named like a sequence, "w[]", is an abbreviation too, for each value of its indices.
    """

    parameters: tuple[str, ...]
    body: Term


@dataclass(frozen=True)
class Scope:
    definitions: Mapping[str, Definition] = field(default_factory=dict)  # as written
    symbols: Mapping[str, Symbol] = field(default_factory=dict)
    meanings: Mapping[str, str] = field(default_factory=dict)
    notation: Mapping[str, str] = field(default_factory=dict)
    bodies: Mapping[str, Term] = field(default_factory=dict)  # of the functions, written out
    arguments: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # as a symbol's meaning calls them
    functions: frozenset[str] = frozenset()  # the arbitrary ones, which the parser must know
    examples: Mapping[str, Term] = field(default_factory=dict)  # written out: values that meet the definitions

    @cached_property
    def signatures(self) -> dict[str, Symbol]:
        """What the parser must know: to it, a defined function is one more symbol."""
        return {**self.symbols, **called({name: d.parameters for name, d in self.definitions.items()})}

    def term(self, source: str) -> Term:
        return parse_term(source, self.signatures, self.functions, "oo" not in self.definitions)

    def formulas(self, source: str) -> tuple[Formula, ...]:
        return parse_formulas(source, self.signatures, self.functions, "oo" not in self.definitions)

    def chain(self, source: str) -> tuple[Comparison, ...]:
        return parse_chain(source, self.signatures, self.functions)

    def expand(self, term: Term, kept: tuple[str, ...] = ()) -> Term:
        """Write out every definition but the abbreviations in `kept`."""
        done: dict[tuple[str, tuple[str, ...]], Term] = {}

        def body(name: str, kept: tuple[str, ...], trail: tuple[str, ...]) -> Term:
            if name in trail:
                raise InputError(f"{name} is defined in terms of itself: {' -> '.join((*trail, name))}")
            if (name, kept) not in done:
                done[name, kept] = within_limits(walk(self.definitions[name].body, kept, (*trail, name)))
            return done[name, kept]

        def walk(term: Term, kept: tuple[str, ...], trail: tuple[str, ...]) -> Term:
            match term:
                case Var(name) if name in self.signatures and name not in kept:  # read before that was declared
                    raise InputError(f"{name} is a variable in a definition, but a symbol or a function here")
                case Var(name) if name in self.definitions and name not in kept:
                    return body(name, kept, trail)
                case Binder(index=index) if index in self.definitions and index not in kept:
                    raise InputError(f"{index} is both a defined name and the index of a sum")
                case App(op, args, sort=Sort()) if op in self.definitions:  # a built-in of that name has no sort
                    parameters = self.definitions[op].parameters
                    if len(args) != len(parameters):
                        raise InputError(
                            f"{family_name(op)} is defined with {len(parameters)} index(es), not {len(args)}"
                        )
                    values = {name: walk(arg, kept, trail) for name, arg in zip(parameters, args, strict=True)}
                    return within_limits(substitute(self.bodies.get(op) or body(op, parameters, trail), values))
            return map_children(term, lambda part: walk(part, kept, trail))

        try:
            return within_limits(walk(term, kept, ()))
        except RecursionError:
            raise InputError("the definitions are nested too deeply") from None

    def uses_in(self, terms: Iterable[Term]) -> dict[Term, str]:
        """Each use of a defined name in these terms, and in the definitions that they lead to."""
        found: dict[Term, str] = {}
        pending: list[tuple[Term, tuple[str, ...]]] = [(term, ()) for term in terms]
        for term, parameters in pending:  # grows on the way
            for part in subterms(term):
                name = part.name if isinstance(part, Var) else part.op if isinstance(part, App) else ""
                if name in self.definitions and name not in parameters and part not in found:
                    found[part] = name
                    pending.append((self.definitions[name].body, self.definitions[name].parameters))
        return found

    def expand_link(self, link: Comparison, kept: tuple[str, ...] = ()) -> Comparison:
        return Comparison(self.expand(link.left, kept), link.op, self.expand(link.right, kept))

    def expand_formula(self, formula: Formula) -> Formula:
        for clause in clauses_of(formula):
            if clause.variable.name in self.definitions:
                raise InputError(f"{clause.variable.name} is both a defined name and the variable after `for`")
        return map_terms(formula, self.expand)

    def with_functions(self, names: Iterable[str]) -> "Scope":
        for name in names:
            check_name(name)
            if name in self.symbols or name in self.definitions:
                raise InputError(f"functions lists {name}, which is a symbol or a defined name")
        return replace(self, functions=self.functions | set(names))

    def including(self, other: "Scope") -> "Scope":
        for name in (*other.definitions, *other.symbols):
            mine = self.definitions.get(name) or self.symbols.get(name)
            reworded = name in self.meanings and self.meanings[name] != other.meanings.get(name)
            if reworded or mine not in (None, other.definitions.get(name) or other.symbols[name]):
                raise InputError(f"{name} is given two meanings")
        parts = ("definitions", "symbols", "meanings", "notation", "bodies", "arguments", "examples")
        merged = {part: {**getattr(self, part), **getattr(other, part)} for part in parts}
        return replace(self, functions=self.functions | other.functions, **merged)

    def declaring(self, tables: Table) -> "Scope":
        symbols, meanings, notation, arguments = {}, {}, {}, {}
        for name, data in tables.data.items():
            with at(f"symbol {name}"):
                check_name(name)
                table = Table(data, ("arity", "arguments", "sort", "meaning", "notation", "example"))
                arguments[name] = table.texts("arguments")
                for argument in arguments[name]:
                    check_name(argument)
                arity = table.data.get("arity", len(arguments[name]))
                if type(arity) is not int or not 0 <= arity <= MAX_ARITY:
                    raise InputError(f"arity is the number of arguments, 0 to {MAX_ARITY}")
                if len(arguments[name]) not in (0, arity):
                    raise InputError(f"arity is {arity}, but `arguments` names {len(arguments[name])}")
                sort = table.choice("sort", ("real", "integer", "class"), "real")
                symbols[name] = Symbol(arity, cast(Literal["real", "integer", "class"], sort))
                meanings[name] = table.text("meaning", required=True)
                if "notation" in table.data:
                    notation[name] = table.data["notation"]
        declared = Scope(symbols=symbols, meanings=meanings, arguments=arguments)
        return self.including(declared).noting(Table(notation))

    def defining(self, table: Table, local: bool = False) -> "Scope":
        """Add definitions. A claim's own (`local`) may replace a file's abbreviation, but no function or symbol."""
        heads: dict[str, tuple[str, ...]] = {}
        for head in table.data:
            found = HEAD.fullmatch(head.strip())
            name = (found[1] if found else head).strip()
            parameters = tuple(word.strip() for word in (found[2] or found[3] or "").split(",")) if found else ()
            with at(head):
                for word in (name, *parameters):
                    check_name(word)
                if len(set(parameters)) < len(parameters):
                    raise InputError("a parameter is repeated")
                name += "[]" if found and found[3] else ""
                taken = self.signatures if local else {**self.symbols, **self.definitions}
                if name in heads or name in taken or name in self.functions:
                    raise InputError(f"{name} is already defined")
            heads[name] = parameters
        signatures = self.signatures | called(heads)
        added, infinity = {}, "oo" not in {*heads, *self.definitions}
        for (name, parameters), source in zip(heads.items(), table.data.values(), strict=True):
            with at(name):
                added[name] = Definition(
                    parameters, parse_term(as_formula(source), signatures, self.functions, infinity)
                )
        bodies = dict(self.bodies)
        scope = replace(self, definitions={**self.definitions, **added}, bodies=bodies)
        for name, definition in added.items():
            with at(name):
                for parameter in definition.parameters:
                    check_name(parameter, signatures)
                body = scope.expand(definition.body, definition.parameters)
                for op in filter(is_family, sorted(operations(body))):
                    if family_name(op) in definition.parameters:
                        raise InputError(f"a parameter is a number or a vector, so {family_name(op)} takes no index")
                if definition.parameters and not is_family(name):
                    if loose := [word for word in free_names(body) if word not in definition.parameters]:
                        raise InputError(f"{loose[0]} is not among its parameters")
                    bodies[name] = body
        return scope

    def noting(self, table: Table) -> "Scope":
        arities = FUNCTIONS | QUANTITIES | {name: symbol.arity for name, symbol in self.signatures.items()}
        notation = dict(self.notation)
        for name, source in table.data.items():
            with at(f"notation of {name}"):
                notation[name] = as_text(source)
                if (most := max(parse_notation(notation[name]).arguments, default=0)) > (
                    arities.get(name) or MAX_ARITY * (name in self.functions)
                ):
                    raise InputError(f"{name} has no argument #{most}")
        return replace(self, notation=notation)


def called(heads: Mapping[str, tuple[str, ...]]) -> dict[str, Symbol]:
    """The definitions that are used with round brackets."""
    return {name: Symbol(len(parameters)) for name, parameters in heads.items() if parameters and not is_family(name)}


def within_limits(term: Term) -> Term:
    pending, size = [(term, 0)], 0
    while pending:
        node, depth = pending.pop()
        size += 1
        if size > MAX_SIZE or depth > MAX_DEPTH:
            raise InputError(f"written out, a formula may have {MAX_SIZE} operations, {MAX_DEPTH} inside one another")
        pending += [(part, depth + 1) for part in children(node)]
    return term
