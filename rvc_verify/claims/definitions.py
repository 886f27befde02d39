"""Definitions of symbols: the second half of a supremum, and the examples by which definitions can be met."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce

from rvc_verify.claims.fields import Table, at
from rvc_verify.claims.model import Claim
from rvc_verify.claims.scope import Scope
from rvc_verify.claims.statements import Assumption
from rvc_verify.decide.result import Result
from rvc_verify.errors import InputError
from rvc_verify.kernel import Rejected
from rvc_verify.kernel.interpretation import Interpretation, function_for
from rvc_verify.language import (
    App,
    Clause,
    Comparison,
    General,
    Statement,
    Term,
    Var,
    free_names,
    is_random,
    operations,
    parse_term,
    text,
)
from rvc_verify.language.formulas import variables_of
from rvc_verify.language.operators import AND
from rvc_verify.language.statement import all_names
from rvc_verify.language.terms import unused_name
from rvc_verify.verdict import Verdict

LEAST = ".least"  # after the id of a definition: its bound is the least one


def least_bound(claim: Claim, over: Sequence[str]) -> Claim:
    """From `term <= top`: whatever is above the term, for all values of the variables `over`, is above `top`."""
    statement, scope = claim.statement, claim.scope
    if not over or len(set(over)) < len(over) or any("," in name for name in over):
        raise InputError("list each variable of the supremum once, as in ['f', 'x']")
    if len(claim.show) != 1 or claim.show[0].op != "<=":
        raise InputError("`show` must be one comparison, term <= supremum")
    if statement.general:
        raise InputError("no assumption may have `for` or `independent`")
    term, top = claim.show[0].left, claim.show[0].right
    if operations(scope.expand(top)).isdisjoint(statement.symbols):
        raise InputError("the right of `show` must have the symbol that stands for the supremum")
    if is_random(statement.show[0].left) or is_random(statement.show[0].right):
        raise InputError("`show` must not be random: define the supremum for a number, and put the random term there")
    for name in over:
        if name in statement.classes or f"{name}[]" in statement.families or name in statement.functions:
            raise InputError(f"a supremum runs over numbers or vectors, and {name} is neither")
        if name not in free_names(scope.expand(term)) or name in free_names(scope.expand(top)):
            raise InputError(f"{name} must appear on the left of `show`, and not on the right")
    links = [link for chain in claim.assume if isinstance(chain, tuple) for link in chain]
    limiting = [link for link in links if not variables_of(scope.expand_link(link)).keys().isdisjoint(over)]
    events: list[Term] = [App(link.op, (link.left, link.right)) for link in limiting]
    guard = reduce(lambda a, b: App(AND, (a, b)), events) if events else None
    clauses = (*(Clause(Var(name)) for name in over[:-1]), Clause(Var(over[-1]), guard=guard))
    bound = Var(unused_name("b", {*all_names(*statement.formulas), *scope.definitions, *scope.symbols}))
    above, show = General((Comparison(term, "<=", bound),), clauses), Comparison(top, "<=", bound)
    others = [link for link in links if link not in limiting]
    assumed = [*map(scope.expand_formula, others), scope.expand_formula(above)]
    least = Statement.of([scope.expand_link(show)], assumed, scope.symbols, **statement.declared_names)
    written: tuple[Assumption, ...] = (*((link,) for link in others), above)
    second = replace(claim, id=claim.id + LEAST, statement=least, show=(show,), assume=written, evidence=())
    return replace(second, source=claim.source and f"{claim.source} (least bound)", says="No smaller bound will do.")


def with_examples(scope: Scope, tables: Table) -> Scope:
    """Reads the `example` of each [symbol.NAME], once all the names of the file are known."""
    found = dict(scope.examples)
    for name in tables.data:
        if "example" in (table := tables.table(name)).data:
            with at(f"symbol {name}"):
                source = table.formula("example")
                with at("example"):
                    found[name] = read_example(scope, name, source)
    return replace(scope, examples=found)


def read_example(scope: Scope, name: str, source: str) -> Term:
    symbol, parameters = scope.symbols[name], scope.arguments[name]
    if len(set(parameters)) < len(parameters):
        raise InputError("`arguments` repeats a name")
    visible = {word: signature for word, signature in scope.signatures.items() if word not in parameters}
    term = scope.expand(parse_term(source, visible, scope.functions), parameters)
    if others := operations(term) & scope.symbols.keys():
        raise InputError(f"it cannot use the symbol {min(others)}; write out a term in the arguments alone")
    if loose := [word for word in free_names(term) if word not in parameters]:
        mend = f"name its {symbol.arity} argument(s) with `arguments = [...]`" * (len(parameters) < symbol.arity)
        raise InputError(f"{loose[0]} is not an argument of {name}; {mend or 'it may have no other variable'}")
    if is_random(term):
        raise InputError("it cannot be random: a symbol has one value for each choice of its arguments")
    try:
        function_for(symbol, list(parameters_of(scope, name)), text(term))
    except Rejected as error:
        raise InputError(str(error)) from None
    return term


def parameters_of(scope: Scope, name: str) -> tuple[str, ...]:
    """A symbol's arguments, or x1, x2, ... if they do not each have a name."""
    named, arity = scope.arguments[name], scope.symbols[name].arity
    return named if len(set(named)) == arity else tuple(f"x{k + 1}" for k in range(arity))


def examples(claim: Claim) -> dict[str, str]:
    """Those of a definition's symbols, as a certificate has them. Where a file gives none, the simplest is tried."""
    scope, found = claim.scope, {}
    for name, symbol in claim.statement.symbols.items():
        parameters = parameters_of(scope, name)
        simplest = "singleton(1)" if symbol.sort == "class" else "0"
        example = text(scope.examples[name]) if name in scope.examples else simplest
        found[f"{name}({', '.join(parameters)})" if parameters else name] = example
    return found


def as_met(claim: Claim) -> Statement:
    """What shows that a definition can be met: its statement, with the examples put for the symbols."""
    try:
        return Interpretation.read(examples(claim), claim.statement.symbols).of_definition(claim.statement)
    except Rejected as error:
        raise InputError(str(error).replace("interpretation", "example")) from None


def why_unmet(claim: Claim, found: Result) -> str:
    """`found` is the result for the definition with its examples put in, which was not proved outright."""
    tried = ", ".join(f"{head} = {term}" for head, term in examples(claim).items())
    if found.verdict.stands:
        outcome = f"was proved only from {', '.join([*found.rests_on, *found.under])}"
    elif found.verdict is Verdict.UNKNOWN:
        outcome = "was not proved"
    else:
        point = ", ".join(f"{name} = {value}" for name, value in (found.witness or {}).items())
        outcome = f"is {found.verdict}" + f" at {point}" * bool(point)
    hints = ", or hints under `proof`" * (found.verdict is Verdict.UNKNOWN)
    return (
        f"The definition {claim.id} in {claim.path.name} is not known to be possible: with {tried} it {outcome}. "
        f"Give its symbols an `example` that meets it{hints}."
    )


def joined(interpretations: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """One proof has one example for each symbol."""
    found: dict[str, tuple[str, str]] = {}
    for entry in (entry for interpretation in interpretations for entry in interpretation.items()):
        name = entry[0].partition("(")[0]
        if found.setdefault(name, entry) != entry:
            raise InputError(f"its proof meets two examples of {name}; declare it once and `include` that file")
    return dict(sorted(found.values()))
