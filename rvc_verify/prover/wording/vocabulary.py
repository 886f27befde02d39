"""What the normal form has forgotten of how the author wrote: defined names, roots, bases of powers, logs of products,
names of indices."""

from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import log
from rvc_verify.kernel.values import Atom, Value
from rvc_verify.language import NEGATE, App, Binder, Num, Statement, Term, Var, free_names, operations, subterms
from rvc_verify.prover.algebra.polynomials import size
from rvc_verify.prover.wording.products import logarithm

MAX_PARTS = 40  # of each kind
ARITHMETIC = ("+", "-", "*", "/", NEGATE)


@dataclass(frozen=True)
class Abbreviation:
    """A defined name where the claim uses it, as in eps(i), and the same written out. With `parameters`, it is the
    definition itself, and they stand for any terms."""

    short: Term
    full: Term
    parameters: tuple[str, ...] = ()


@dataclass(frozen=True)
class Vocabulary:
    names: dict[Value, Term] = field(default_factory=dict)  # the uses of definitions, by their values; largest first
    functions: list[Abbreviation] = field(default_factory=list)  # the definitions with parameters
    roots: dict[Value, Term] = field(default_factory=dict)  # those that the search takes apart
    bases: dict[Value, Term] = field(default_factory=dict)  # by their logs
    logs: dict[Value, Term] = field(default_factory=dict)  # those that the normal form takes apart
    indices: dict[object, str] = field(default_factory=dict)  # by the body of the binder
    binders: list[Binder] = field(default_factory=list)  # as the author wrote them

    def without(self, variables: Container[str]) -> "Vocabulary":
        """For a place where the proof has variables of its own, which hide abbreviations of the same names."""
        hidden = [value for value, name in self.names.items() if isinstance(name, Var) and name.name in variables]
        return replace(self, names={v: name for v, name in self.names.items() if v not in hidden}) if hidden else self


def is_root_or_power(term: App) -> bool:
    exponent = term.args[1]
    return not (isinstance(exponent, Num) and exponent.value.denominator == 1)


@lru_cache(maxsize=16)
def vocabulary(statement: Statement | None, abbreviations: tuple[Abbreviation, ...] = ()) -> Vocabulary:
    if statement is None:
        return Vocabulary()
    marked = statement.declarations.marked
    known = [Abbreviation(marked(each.short), marked(each.full), each.parameters) for each in abbreviations[:MAX_PARTS]]
    # Nearly any term has the shape of a definition that is plain arithmetic.
    functions = [each for each in known if each.parameters and not operations(each.full) <= {*ARITHMETIC, "**"}]
    found = Vocabulary(names_by_value([each for each in known if not each.parameters]), functions)
    for part in dict.fromkeys(part for side in statement.sides for part in subterms(side)):
        if isinstance(part, Binder) and len(found.binders) < MAX_PARTS:
            found.binders.append(part)
        with suppress(Rejected):  # a part that has no value has no use here either
            match part:
                case App("**", (base, _), sort=None) if is_root_or_power(part) and len(found.bases) < MAX_PARTS:
                    found.bases.setdefault(log(evaluate(base, {})), base)
                case App("sqrt", (App(),), sort=None) if len(found.roots) < MAX_PARTS:
                    if (value := evaluate(part, {})).atom is not None and not value.closed:
                        found.roots.setdefault(value, part)
                case App("log", (App() as argument,), sort=None) if len(found.logs) < MAX_PARTS:
                    for value in (evaluate(part, {}), logarithm(evaluate(argument, {}))):
                        if len(value.num) > 1:
                            found.logs.setdefault(value, part)
                case Binder(index=index) if free_names(part.low, part.high):
                    atoms: tuple[Atom, ...] = evaluate(part, {}).atoms
                    found.indices.update({atom.detail: index for atom in atoms if atom.op.startswith(part.op)})
    return found


def names_by_value(uses: list[Abbreviation]) -> dict[Value, Term]:
    """A name for a rational or for a variable would only hide it."""
    names: dict[Value, Term] = {}
    for use in uses:
        with suppress(Rejected):
            value = evaluate(use.full, {})
            if value.atoms and not (value.atom is not None and value.atom.op == "var"):
                names.setdefault(value, use.short)
    return dict(sorted(names.items(), key=lambda item: -size(item[0])))
