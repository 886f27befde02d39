"""The bridge to proofs/: formulas, conditions and citations are read from the claims there, never retyped.

A bound's claim reads `failure(..., parameter) <= delta`. The parameter is its penalty, or the level of its tail.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Literal

import numpy as np
from flint import arb, ctx
from numpy.typing import ArrayLike, NDArray

from rvc_verify.bounds.rounding import PRECISION
from rvc_verify.bounds.tails import binomial_sum
from rvc_verify.claims.loader import bundled, bundled_definitions
from rvc_verify.claims.model import Claim
from rvc_verify.language import App, Binder, Comparison, Num, Term, Var, free_names, map_children, operations, text
from rvc_verify.numeric.evaluator import Compiled, Compiler, exact, holds

CACHED = 512  # claims, or formulas; proofs/ has fewer

Point = Mapping[str, int | Fraction | arb]
Standing = Literal["cited", "derived", "proved here"]


@dataclass(frozen=True)
class Theorem:
    id: str
    parameter: Term
    conditions: tuple[Comparison, ...]
    checked: tuple[Comparison, ...]  # the conditions on numbers; the others describe the class
    cited: bool
    citations: Mapping[str, str]  # by claim id: its own citation, or those that its proof rests on
    under: tuple[str, ...]  # the ids of the definitions of symbols that its proof uses

    @property
    def standing(self) -> Standing:
        """A proof from cited results is only as good as they are, so it is not called ours."""
        return "cited" if self.cited else "derived" if self.citations else "proved here"

    def unmet(self, point: Point) -> str | None:
        return next((text(condition) for condition in self.checked if not holds(condition, point)), None)


@lru_cache(maxsize=CACHED)
def theorem(claim_id: str) -> Theorem:
    claim = bundled().claims[claim_id]
    statement = claim.statement
    match statement.show:
        case (Comparison(App(failure, (*_, parameter)), "<=", Var("delta")),) if failure in statement.symbols:
            checked = tuple(
                link for link in statement.assume if operations(link.left, link.right).isdisjoint(statement.symbols)
            )
            behind = _taken_as_given(claim_id)
            citations = {other.id: other.cite for other in behind if other.cite}
            under = tuple(sorted(other.id for other in behind if other.defines))
            return Theorem(claim_id, parameter, statement.assume, checked, bool(claim.cite), citations, under)
    raise AssertionError(f"claim {claim_id} does not read failure(..., parameter) <= delta")


@lru_cache(maxsize=CACHED)
def _taken_as_given(claim_id: str) -> tuple[Claim, ...]:
    """The citations and definitions at which the hints of a proof end."""
    claims = bundled().claims
    claim = claims[claim_id]
    if claim.cite or claim.defines:
        return (claim,)
    used = (other for other in claim.uses if other in claims and other != claim_id)
    return tuple(dict.fromkeys(given for other in used for given in _taken_as_given(other)))


def _with_fast_sums(term: Term) -> Term:
    """Sums of binomials may have millions of terms, of which only the last few matter."""
    match term:
        case Binder("Sum", App("binomial", (top, Var(i))), index, Num(first), last):
            if i == index and first == 0 and index not in free_names(top):
                return App("binomial_sum", (top, last))
    return map_children(term, _with_fast_sums)


@lru_cache(maxsize=CACHED)
def _compiled(term: Term) -> Compiled:
    return Compiler({"binomial_sum": lambda n, d: binomial_sum(int(n), int(d))}).term(_with_fast_sums(term))


def enclose(term: Term, point: Point) -> arb:
    """A ball that holds the term's value."""
    with ctx.workprec(PRECISION):
        return arb(_compiled(term)({name: exact(value) for name, value in point.items()}))


def defined(name: str, *arguments: int) -> arb:
    """A ball that holds the value of a definition in proofs/definitions.toml."""
    definition = bundled_definitions()[name]
    return enclose(definition.body, dict(zip(definition.parameters, arguments, strict=True)))


def floats(name: str, **arguments: ArrayLike) -> NDArray[np.float64]:
    """A definition over arrays, to the nearest float and with no conditions checked: for plots and experiments."""
    formula = _compiled(bundled_definitions()[name].body)
    columns = np.broadcast_arrays(*(np.asarray(values, float) for values in arguments.values()))
    rows = zip(*(column.ravel().tolist() for column in columns), strict=True)
    with ctx.workprec(PRECISION):
        values = [float(formula(dict(zip(arguments, map(arb, row), strict=True)))) for row in rows]
    return np.reshape(values, columns[0].shape)
