"""Uses of a defined name that, written out, would no longer mean its value at the argument."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rvc_verify.claims.scope import Scope
from rvc_verify.language import App, Statement, Term, free_names, is_random, subterms, text
from rvc_verify.language.operators import EXPECTATIONS


def averaged_parameters(scope: Scope, name: str, statement: Statement) -> Iterator[str]:
    """Those that stand in an expectation over something else. In cov(a, b), a and b are all that is random."""
    definition = scope.definitions[name]
    declarations = replace(statement.declarations, random=statement.random - set(definition.parameters))
    body = declarations.marked(scope.expand(definition.body, definition.parameters))
    for part in subterms(body):
        if isinstance(part, App) and part.op in EXPECTATIONS and is_random(part.args[0]):
            yield from (parameter for parameter in definition.parameters if parameter in free_names(part))


def capture(scope: Scope, written: Iterable[Term], statement: Statement) -> str | None:
    """The complaint, if there is a use such as F[X] of F[t] = P[X <= t], which would be P[X <= X]."""
    for use, name in scope.uses_in(written).items():
        arguments = zip(scope.definitions[name].parameters, getattr(use, "args", ()), strict=True)
        for parameter, argument in arguments:
            value = statement.declarations.marked(scope.expand(argument))
            if is_random(value) and parameter in averaged_parameters(scope, name, statement):
                return (
                    f"{text(use)} would be {text(scope.expand(use))}, in which {text(argument)} is averaged over: "
                    "write that out if it is meant, or else list the name under `functions` and assume its values"
                )
    return None
