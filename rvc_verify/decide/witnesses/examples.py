"""A point that meets the assumptions, without which no proof counts."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice, product

from rvc_verify.decide.certify import Json
from rvc_verify.decide.witnesses.checking import Checker, Point, attempted
from rvc_verify.kernel import Rejected, balls, classes
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import RELATIONS
from rvc_verify.kernel.interpretation import Interpretation
from rvc_verify.kernel.spelling import term_of
from rvc_verify.language import (
    QUANTITIES,
    App,
    Comparison,
    Statement,
    Term,
    Var,
    map_children,
    operations,
    parse_term,
    text,
)
from rvc_verify.refuter import Refuter
from rvc_verify.refuter.models import ModelSearch, completed, has_small_models
from rvc_verify.refuter.models.shapes import small_classes
from rvc_verify.refuter.totals import TotalsSearch, has_totals

MAX_CLASSES, POINTS_PER_CLASS = 200, 6


def scalar_examples(statement: Statement, deadline: float) -> Iterator[Point]:
    """Points that may meet the assumptions. Each declared symbol is tried as a constant, each class as a small one."""
    of_classes = [*statement.classes, *(name for name, symbol in statement.symbols.items() if symbol.sort == "class")]
    numeric = [name for name in (*statement.names, *statement.symbols) if name not in of_classes]
    integers = statement.integers | {name for name, symbol in statement.symbols.items() if symbol.sort == "integer"}
    small = dict.fromkeys(small_classes() if of_classes else ())
    for chosen in islice(product(small, repeat=len(of_classes)), MAX_CLASSES):
        fixed = dict(zip(sorted(of_classes), chosen, strict=True))

        def scalar(term: Term) -> Term:
            match term:
                case App(op, (Var(name) | App(name),)) if op in QUANTITIES:
                    return term_of(evaluate(App(op, (Var(name),)), {name: classes.literal(fixed[name])}))  # noqa: B023
                case App(op) if op in statement.symbols:
                    return Var(op)
            return map_children(term, scalar)

        links = [Comparison(scalar(link.left), link.op, scalar(link.right)) for link in statement.assume]
        links = [link for link in links if operations(link.left, link.right).isdisjoint(QUANTITIES)]
        every = Comparison(App("max", (*map(Var, numeric), App("pi"), App("pi"))), "!=", App("pi"))
        simple = Statement((every,), tuple(links), integers) if of_classes or statement.symbols else statement
        if simple is statement or all(closed_link_holds(link) for link in links):
            for point in islice(Refuter(simple).examples(deadline), POINTS_PER_CLASS):
                yield {name: text(term) for name, term in point.items()} | fixed


def closed_link_holds(link: Comparison) -> bool:
    """False only for a comparison without variables that is plainly false."""
    try:
        value = evaluate(link.left, {}) - evaluate(link.right, {})
    except Rejected:
        return False
    return not value.closed or balls.sign(value) in (None, *RELATIONS[link.op])


def number_examples(statement: Statement, deadline: float) -> Iterator[Point]:
    """For the assumptions that are about plain numbers, by the scalar refuter, which reaches much further."""
    links = tuple(
        link for link in statement.assume if replace(statement, show=(link,), assume=(), general=()).is_scalar
    )
    if links:
        yield from islice(scalar_examples(replace(statement, show=links[:1], assume=links, general=()), deadline), 1)


def examples(statement: Statement, deadline: float) -> Iterator[Point]:
    if statement.is_scalar:
        yield from scalar_examples(statement, deadline)
        return
    if not has_small_models(statement) and has_totals(statement) and not statement.symbols:
        yield from TotalsSearch(statement).examples()
    search = ModelSearch(statement, breaking=False)
    yield from search.candidates(0, deadline)
    for point in number_examples(statement, deadline):
        yield completed(statement, point)
        numbers = [name for name in point if name in statement.names and name not in statement.classes]
        pins = tuple(Comparison(Var(name), "==", parse_term(point[name])) for name in numbers)
        yield from ModelSearch(replace(statement, assume=statement.assume + pins), breaking=False).candidates(
            0, deadline
        )
    yield from search.candidates(1, deadline)
    yield from search.candidates(2, deadline)


def example(statement: Statement, deadline: float, likely: Iterable[Point] = ()) -> Json | None:
    """The part of a certificate that shows that the assumptions can be met. It may have `lemmas` of its own.

    The `likely` points are tried before any search.
    """
    for point in chain(likely, examples(statement, deadline)):
        if parts := attempted(Checker(statement, point, deadline).example):
            return parts
    return None


def interpreted_example(statement: Statement, terms: Mapping[str, str], deadline: float) -> Json | None:
    """The same, with terms put for some symbols."""
    try:
        found = example(Interpretation.read(terms, statement.symbols).of(statement), deadline)
    except Rejected:
        return None
    return found and found | {"interpretation": dict(sorted(terms.items()))}


def with_example(parts: Json, found: Json) -> Json:
    """Those of a proof, together with an example's."""
    own = {entry["id"] for entry in parts["lemmas"]}
    added = [entry for entry in found.get("lemmas", []) if entry["id"] not in own]
    return parts | found | {"lemmas": [*parts["lemmas"], *added]}
