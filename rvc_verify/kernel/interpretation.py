"""A term for each of some symbols, under which their definitions hold.

A definition is an assumption about symbols that many claims share. Like any assumption it must be shown to be
satisfiable, or everything would follow from it. One interpretation does that for all the definitions of a proof.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from rvc_verify.kernel.binders import is_mean
from rvc_verify.kernel.context import Context
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.reader import head, without_coordinates
from rvc_verify.kernel.values import Rejected
from rvc_verify.language import (
    App,
    Declarations,
    Formula,
    Kind,
    Lambda,
    Statement,
    Symbol,
    Term,
    check_name,
    free_names,
    is_random,
    map_children,
    map_terms,
    operations,
    subterms,
    terms_of,
)
from rvc_verify.language.operators import PROBABILITY
from rvc_verify.language.sorts import applications
from rvc_verify.language.terms import applied


def function_for(symbol: Symbol, parameters: list[str], source: str) -> Lambda:
    """A function of the symbol's arguments alone, with values of its sort."""
    if len(parameters) != symbol.arity or len(set(parameters)) != symbol.arity:
        raise Rejected(f"it takes {symbol.arity} different argument(s)")
    for name in parameters:
        check_name(name)
    body = Declarations().term(source, Kind.CLASS if symbol.sort == "class" else Kind.NUMBER)
    without_coordinates(body)
    if not set(free_names(body)) <= set(parameters) or any(applications(body)) or is_random(body):
        raise Rejected("its value must depend on its arguments alone")
    # A statement takes the expectations that it writes to be finite. Only a probability surely is.
    if any(isinstance(part, App) and is_mean(part) and part.op != PROBABILITY for part in subterms(body)):
        raise Rejected("its value may hold P, but not E or Var")
    if symbol.sort == "integer" and not Context().is_whole(evaluate(body, {})):
        raise Rejected("its value must plainly be whole")
    return Lambda(tuple(parameters), body)


@dataclass(frozen=True)
class Interpretation:
    functions: Mapping[str, Lambda]

    @staticmethod
    def read(given: Mapping[str, str], symbols: Mapping[str, Symbol]) -> "Interpretation":
        """From entries such as "f(x, y)": "x + y". Those for other symbols than these are passed over."""
        functions: dict[str, Lambda] = {}
        for key, source in given.items():
            op, parameters = head(key)
            name = op.removesuffix("()")
            if name in functions:
                raise Rejected(f"{name} is interpreted twice")
            if name in symbols:
                try:
                    functions[name] = function_for(symbols[name], parameters, source)
                except Rejected as error:
                    raise Rejected(f"the interpretation of {name}: {error}") from None
        return Interpretation(functions)

    def of_term(self, term: Term) -> Term:
        term = map_children(term, self.of_term)
        if not (isinstance(term, App) and term.sort is not None and term.op in self.functions):
            return term
        function = self.functions[term.op]
        averaged = free_names(*filter(is_mean, subterms(function.body)))
        if any(name in averaged and is_random(arg) for name, arg in zip(function.parameters, term.args, strict=True)):
            raise Rejected("a random term cannot be put for a number inside an expectation")
        return applied(function, term.args)

    def of_formula(self, formula: Formula) -> Formula:
        return map_terms(formula, self.of_term)

    def of(self, statement: Statement) -> Statement:
        """The statement with the terms put for its symbols."""
        own = {name: self.functions[name] for name in statement.symbols if name in self.functions}
        if not own:
            return statement
        others = {name: symbol for name, symbol in statement.symbols.items() if name not in own}
        if hidden := operations(*(function.body for function in own.values())) & others.keys():
            raise Rejected(f"an interpretation cannot use {min(hidden)}, which a symbol hides")
        parts = {key: tuple(map(self.of_formula, getattr(statement, key))) for key in ("show", "assume", "general")}
        return replace(statement, symbols=others, **parts)  # type: ignore[arg-type]

    def of_definition(self, definition: Statement) -> Statement:
        """What must be proved of a definition.

        A term stands for a symbol, which is defined everywhere. Where the term has no value, an assumption about it
        would not be met although the symbol might meet it. So there it must plainly have a value everywhere.
        """
        if missing := definition.symbols.keys() - self.functions.keys():
            raise Rejected(f"{min(missing)} has no interpretation")
        assumed = operations(*terms_of(*definition.assume, *definition.general))
        for name in sorted(assumed & definition.symbols.keys()):
            function = self.functions[name]
            try:
                Context(frozenset(function.parameters)).value_of(function.body, {})
            except Rejected as error:
                raise Rejected(
                    f"{name} is in an assumption, so its interpretation needs a value everywhere: {error}"
                ) from None
        return self.of(definition)
