"""Hypotheses that spell out a function or a sequence, such as `p[k] == 2**(-k) for k in 1..oo`. No template would fit
them, so the search goes on with their right sides written in, and the formulas are made from its result."""

from collections.abc import Mapping
from dataclasses import replace

from rvc_verify.kernel.evaluation import trust
from rvc_verify.kernel.spelling import spelt
from rvc_verify.kernel.values import variable
from rvc_verify.kernel.witness.models import Model
from rvc_verify.language import App, General, Lambda, Statement, Var, operations, substitute
from rvc_verify.language.terms import is_family, is_infinite
from rvc_verify.language.witnesses import parted


def definition_in(formula: General) -> tuple[App, Lambda] | None:
    """The left side, and what it stands for. A finite range is better served by a table."""
    is_finite = all(clause.limits and not any(map(is_infinite, clause.limits)) for clause in formula.clauses)
    if is_finite or not isinstance(formula.body, tuple) or [link.op for link in formula.body] != ["=="]:
        return None
    call, body = formula.body[0].left, formula.body[0].right
    if not isinstance(call, App) or not is_family(call.op) or call.op in operations(body):
        return None
    names = tuple(arg.name for arg in call.args if isinstance(arg, Var))
    is_general = len(names) == len(call.args) and sorted(names) == sorted(c.variable.name for c in formula.clauses)
    return (call, Lambda(names, body)) if is_general and call.sort and not call.sort.whole else None


class Definitions:
    """`statement` is the given one without the families that it defines."""

    def __init__(self, statement: Statement) -> None:
        self.statement, self.steps = statement, list[tuple[App, Lambda, Statement]]()
        while found := next(filter(None, map(definition_in, self.statement.general)), None):
            old, values = self.statement, {found[0].op: found[1]}
            self.statement = replace(
                old,
                show=tuple(link.substitute(values) for link in old.show),
                assume=tuple(link.substitute(values) for link in old.assume),
                general=tuple(formula.substitute(values) for formula in old.general),
            )
            self.steps.append((*found, self.statement))

    def restored(self, witness: Mapping[str, str]) -> dict[str, str]:
        """Raises Rejected if the kernel cannot read the witness."""
        whole = dict(witness)
        for call, function, rest in reversed(self.steps):
            given, tables = parted(whole)
            model = Model.read(rest, given, [table.to_json() for table in tables], Model.opening(rest, rest.symbols))
            parameters = {arg.name: variable(arg.name, arg.sort) for arg in call.args if isinstance(arg, Var)}
            value = model.value(substitute(function.body, model.functions), {**model.point, **parameters}, trust)
            whole[f"{call.op[:-1]}{', '.join(function.parameters)}{call.op[-1]}"] = spelt(value)
        return whole
