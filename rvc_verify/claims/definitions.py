"""Definitions of symbols: the second half of a supremum, and the examples by which definitions can be met."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce

from rvc_verify.claims.model import Claim
from rvc_verify.claims.statements import Assumption
from rvc_verify.errors import InputError
from rvc_verify.kernel import Rejected
from rvc_verify.kernel.interpretation import Interpretation
from rvc_verify.language import App, Clause, Comparison, General, Statement, Term, Var, free_names, text
from rvc_verify.language.formulas import variables_of
from rvc_verify.language.operators import AND
from rvc_verify.language.statement import all_names
from rvc_verify.language.terms import unused_name

LEAST = ".least"  # after the id of a definition: its bound is the least one


def least_bound(claim: Claim, over: Sequence[str]) -> Claim:
    """From `term <= top`: whatever is above the term, for all values of the variables `over`, is above `top`."""
    statement, scope = claim.statement, claim.scope
    if len(claim.show) != 1 or claim.show[0].op != "<=" or statement.general:
        raise InputError("`show` must read term <= supremum, and no assumption may have `for`")
    term, top = claim.show[0].left, claim.show[0].right
    for name in over:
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
    says = "No smaller bound will do."
    return replace(claim, id=claim.id + LEAST, statement=least, show=(show,), assume=written, says=says, evidence=())


def examples(claim: Claim) -> dict[str, str]:
    """Those of a definition's symbols, as a certificate has them. Where a file gives none, the simplest is tried."""
    scope, found = claim.scope, {}
    for name, symbol in claim.statement.symbols.items():
        parameters = scope.arguments[name] or tuple(f"x{k + 1}" for k in range(symbol.arity))
        simplest = "singleton(1)" if symbol.sort == "class" else "0"
        example = text(scope.expand(scope.examples[name], parameters)) if name in scope.examples else simplest
        found[f"{name}({', '.join(parameters)})" if parameters else name] = example
    return found


def as_met(claim: Claim) -> Statement:
    """What shows that a definition can be met: its statement, with the examples put for the symbols."""
    try:
        return Interpretation.read(examples(claim), claim.statement.symbols).of_definition(claim.statement)
    except Rejected as error:
        raise InputError(str(error).replace("interpretation", "example")) from None


def joined(interpretations: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """One proof has one example for each symbol."""
    found: dict[str, tuple[str, str]] = {}
    for entry in (entry for interpretation in interpretations for entry in interpretation.items()):
        name = entry[0].partition("(")[0]
        if found.setdefault(name, entry) != entry:
            raise InputError(f"its proof meets two examples of {name}; declare it once and `include` that file")
    return dict(sorted(found.values()))
