"""Reads the steps of a certificate, and runs each through its rule."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from rvc_verify.kernel.context import Context
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import NONNEGATIVE, POSITIVE, RELATIONS
from rvc_verify.kernel.rules import probability, quantifiers, scalars, statements, totals
from rvc_verify.kernel.rules.quantifiers import Generalisation
from rvc_verify.kernel.rules.scalars import as_atom, as_rational
from rvc_verify.kernel.values import Rejected, Value, variable
from rvc_verify.language import (
    Comparison,
    Declarations,
    General,
    Kind,
    Lambda,
    Statement,
    Symbol,
    Term,
    check_name,
    free_names,
    is_random,
    operations,
    terms_of,
)
from rvc_verify.language.operators import COORDINATES
from rvc_verify.language.sorts import Family, applications

SELF = "this"  # the claim itself, in a proof by induction
Json = Mapping[str, Any]
HEAD = re.compile(r"([^\[(]+)(?:(\[)(.*)\]|(\()(.*)\))")  # a[t, i] or f(u)


def without_coordinates(*terms: Term) -> None:
    if COORDINATES in operations(*terms):  # they would take for granted that the space has that many dimensions
        raise Rejected("only a witness may write a vector in coordinates")


@lru_cache(maxsize=50_000)
def spelt_value(source: str, declarations: Declarations, is_class: bool) -> Value:
    """A step's text only spells a value, which the rule then admits; log(abs(p)) spells the atom log|p|."""
    term = declarations.term(source, *[Kind.CLASS] * is_class)
    without_coordinates(term)
    return evaluate(term, {})


@lru_cache(maxsize=5000)
def spelt_formula(source: str, declarations: Declarations) -> General:
    """A chain without `for` counts as a general formula with no clauses."""
    found = declarations.formulas(source)
    without_coordinates(*terms_of(*found))
    links = tuple(link for link in found if isinstance(link, Comparison))
    formula = General(links) if links else found[0]
    if not isinstance(formula, General) or (found[1:] and not links):
        raise Rejected("expected one formula")
    if isinstance(formula.body, tuple) and any(link.op not in RELATIONS for link in formula.body):
        raise Rejected("a step must name its constants")
    return formula


def closed_term(source: str) -> Term:
    term = Declarations().term(source, Kind.NUMBER)
    without_coordinates(term)
    if free_names(term) or any(applications(term)) or is_random(term):
        raise Rejected(f"{source} is not a number")
    return term


def head(key: str) -> tuple[str, list[str]]:
    """ "a[t, i]" gives "a[]" and the two indices, and "x" gives itself and none."""
    if not (found := HEAD.fullmatch(key)):
        return key, []
    return found[1] + ("[]" if found[2] else "()"), [part.strip() for part in (found[3] or found[5] or "").split(",")]


def function_of(parameters: Sequence[str], source: str, family: Family, declarations: Declarations) -> Lambda:
    """The parameters hide the variables of the same names."""
    if len(set(parameters)) != len(parameters) or len(parameters) != len(family.takes_vector):
        raise Rejected(f"expected {len(family.takes_vector)} different parameter(s), not {', '.join(parameters)}")
    for name in parameters:
        check_name(name, declarations.signatures)
    own = frozenset(parameters)
    vectors = frozenset(name for name, vector in zip(parameters, family.takes_vector, strict=True) if vector)
    inner = replace(declarations, vectors=declarations.vectors - own | vectors, random=declarations.random - own)
    kind = Kind.VECTOR if family.sort.vector else Kind.NUMBER
    return Lambda(tuple(parameters), replace(inner, classes=declarations.classes - own).term(source, kind))


@dataclass
class Reader:
    """Runs the steps of one proof, and notes which statements they use."""

    available: Mapping[str, Statement]
    declarations: Declarations
    induction: str | None = None
    uses: set[str] = field(default_factory=set)

    @classmethod
    def of(
        cls,
        statement: Statement,
        data: Json,
        available: Mapping[str, Statement],
        symbols: Mapping[str, Symbol],
        infinity: bool,
    ) -> "Reader":
        local = frozenset(data.get("local_vectors") or ())
        if local & {*statement.names, *statement.random, *(op[:-2] for op in statement.families)}:
            raise Rejected("a local vector needs a name of its own")
        changes: dict[str, Any] = {"symbols": tuple(symbols.items()), "infinity": infinity}
        declarations = replace(statement.declarations, vectors=statement.vectors | local, **changes)
        return cls(available, declarations, data.get("induction"))

    @classmethod
    def for_point(cls, available: Mapping[str, Statement], infinity: bool) -> "Reader":
        return cls(available, Declarations(infinity=infinity))

    def value(self, source: str, is_class: bool = False) -> Value:
        return spelt_value(source, self.declarations, is_class)

    def values(self, sources: Sequence[str]) -> list[Value]:
        return [self.value(source) for source in sources]

    def name(self, name: str) -> str:
        """Of a new variable that is a plain number."""
        check_name(name, self.declarations.signatures)
        if name in self.declarations.classes or self.value(name) != variable(name):
            raise Rejected(f"the name {name} is already in use")
        return name

    def proof(self, steps: list[Json]) -> scalars.Subproof:
        def run(context: Context) -> Context:
            for number, step in enumerate(steps, 1):
                try:
                    context = context if context.absurd else self.step(context, step)
                except Rejected as error:
                    raise Rejected(f"step {number} ({step['rule']}): {error}") from None
            return context

        return run

    def generalisation(self, data: Json) -> Generalisation:
        return Generalisation(self.values(data["names"]), self.proof(data["steps"]))

    def step(self, context: Context, step: Json) -> Context:
        value, values, proof = self.value, self.values, self.proof
        match step:
            case {"rule": "suppose", "value": x, "relation": relation, "steps": steps}:
                return scalars.suppose(context, value(x), RELATIONS[relation], proof(steps))
            case {"rule": "either", "value": x, "pivot": pivot, "relation": relation}:
                subproofs = proof(step["first"]), proof(step["second"])
                return scalars.either(context, value(x), value(pivot), RELATIONS[relation], *subproofs)
            case {"rule": "arith", "products": products}:
                return scalars.arith(context, list(map(values, products)))
            case {"rule": "rewrite", "value": x, "old": old, "new": new}:
                return scalars.rewrite(context, value(x), value(old), value(new))
            case {"rule": "define", "name": name, "value": x}:
                return scalars.define(context, self.name(name), value(x))
            case {"rule": "mean_value", "name": name, "value": x, "between": [low, high]}:
                subproofs = proof(step["closed"]), proof(step["interior"])
                return scalars.mean_value(context, self.name(name), value(x), value(low), value(high), *subproofs)
            case {"rule": "enclose", "value": x, "box": sides, "cuts": cuts}:
                box = [(as_atom(value(a)), as_rational(value(lo)), as_rational(value(hi))) for a, lo, hi in sides]
                return scalars.enclose(context, value(x), box, cuts)
            case {"rule": "use", "id": name, "with": given}:
                return self.use(context, name, given, list(map(self.generalisation, step.get("premises") or ())))
            case {"rule": "instance", "formula": formula, "at": at}:
                return quantifiers.instance(context, spelt_formula(formula, self.declarations), values(at))
            case {"rule": "written", "formula": formula, "at": at}:
                return quantifiers.written(context, spelt_formula(formula, self.declarations), values(at))
            case {"rule": "general", "formula": source, "induction": induction}:
                formula = spelt_formula(source, self.declarations)
                return quantifiers.general(context, formula, self.generalisation(step), induction)
        return self.binder_step(context, step)

    def binder_step(self, context: Context, step: Json) -> Context:
        value, proof = self.value, self.proof

        def pairs(key: str) -> list[list[Value]]:
            return list(map(self.values, step[key]))

        match step:
            case {"rule": "termwise", "name": name, "steps": steps}:
                return totals.termwise(context, self.name(name), pairs("products"), proof(steps))
            case {"rule": "term", "value": x, "index": index}:
                return totals.term(context, value(x), value(index))
            case {"rule": "attain", "name": name, "value": x}:
                return totals.attain(context, self.name(name), value(x))
            case {"rule": "split_sum", "value": x, "middle": middle}:
                return totals.split_sum(context, value(x), value(middle))
            case {"rule": "reverse", "value": x}:
                return totals.reverse(context, value(x))
            case {"rule": "substitution", "name": name, "value": x, "new": new, "scale": scale, "offset": offset}:
                parts = value(x), value(new), value(scale), value(offset)
                return totals.substitution(context, self.name(name), *parts, proof(step["steps"]))
            case {"rule": "swap", "names": names, "value": x, "new": new, "steps": steps}:
                return totals.swap(context, list(map(self.name, names)), value(x), value(new), proof(steps))
            case {"rule": "converges", "name": name, "value": x, "steps": steps}:
                return totals.converges(
                    context, self.name(name), value(x), pairs("near"), pairs("within"), proof(steps)
                )
            case {"rule": "exhaust", "names": names, "value": x, "bound": bound}:
                subproofs = proof(step["terms"]), proof(step["parts"])
                return totals.exhaust(context, list(map(self.name, names)), value(x), value(bound), *subproofs)
            case {"rule": "antiderivative", "name": name, "value": x, "primitive": primitive}:
                subproofs = proof(step["closed"]), proof(step["interior"])
                return totals.antiderivative(context, self.name(name), value(x), value(primitive), *subproofs)
            case {"rule": "continuous", "name": name, "value": x, "steps": steps}:
                return totals.continuous(context, self.name(name), value(x), proof(steps))
            case {"rule": "product", "value": x, "left": left, "right": right, "steps": steps}:
                return probability.product_rule(context, value(x), value(left), value(right), proof(steps))
            case {"rule": "tower", "value": x, "plain": plain, "steps": steps}:
                return probability.tower(context, value(x), value(plain), proof(steps))
        raise AssertionError("check_shape admits no other step")

    def use(self, context: Context, name: str, given: Mapping[str, str], shown: list[Generalisation]) -> Context:
        """Strong induction: a claim may use itself where the whole variable named for it is smaller, and >= 0."""
        if name not in self.available:
            raise Rejected(f"{name} is not an axiom or an earlier lemma")
        statement = self.available[name]
        point, terms = dict[str, Value](), dict[str, Term | Lambda]()
        for key, source in given.items():
            op, parameters = head(key)
            if op in statement.families:
                function = terms[op] = function_of(parameters, source, statement.families[op], self.declarations)
                without_coordinates(function.body)
            elif key in statement.random:
                term = terms[key] = self.declarations.term(source)
                without_coordinates(term)
            else:
                point[key] = self.value(source, key in statement.classes)
        after = statements.use(context, statement, point, terms, shown)
        if name == SELF:
            if self.induction not in statement.integers or self.induction not in point:
                raise Rejected("induction needs a whole variable of the claim")
            context.require(point[self.induction], NONNEGATIVE)
            context.require(variable(self.induction) - point[self.induction], POSITIVE)
        else:
            self.uses.add(name)
        return after
