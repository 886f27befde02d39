"""The readable proof: the few main steps of what the search did, as mathematics."""

from collections.abc import Iterator, Sequence
from typing import NotRequired, TypedDict

from rvc_verify.kernel.context import Context, scaled
from rvc_verify.kernel.functions import RELATIONS
from rvc_verify.kernel.values import Value
from rvc_verify.language import Comparison, General, Statement, Term, chain_text, text
from rvc_verify.prover.steps import RELATION_NAMES, Applied, Formula, Note, Step, Suppose
from rvc_verify.prover.wording.definitions import with_names
from rvc_verify.prover.wording.formulas import applied, comparison
from rvc_verify.prover.wording.indices import with_indices
from rvc_verify.prover.wording.values import Writer, is_ceiling
from rvc_verify.prover.wording.vocabulary import Abbreviation, Vocabulary, vocabulary

MAX_LINES, MAX_WIDTH = 24, 260


class Line(TypedDict):
    """A line of `Result.proof`: `words` has {} for each of the formulas."""

    depth: int
    words: str
    formulas: list[str]
    use: NotRequired[str]  # the id of the lemma that the line applies


Abbreviations = tuple[Abbreviation, ...]


def written(
    formula: Formula, context: Context, statement: Statement | None = None, abbreviations: Abbreviations = ()
) -> str:
    """With the statement, roots, powers, logs and sums are written as they are there, and its definitions by name."""
    return shown(writer_in(context, vocabulary(statement, abbreviations)), formula)


def writer_in(context: Context, words: Vocabulary) -> Writer:
    return Writer(context, words.without(context.names))


def shown(writer: Writer, formula: Formula) -> str:
    def named(term: Term) -> Term:
        return with_indices(with_names(term, writer.vocabulary), writer.vocabulary)

    def named_chain(links: Sequence[Comparison]) -> tuple[Comparison, ...]:
        return tuple(Comparison(named(link.left), link.op, named(link.right)) for link in links)

    if isinstance(formula, Value):
        return text(named(writer.term(formula)))
    if isinstance(formula, Applied | tuple | Comparison):
        return chain_text(named_chain(as_chain(writer, formula)))
    if isinstance(formula, General):
        return text(General(named_chain(formula.body), formula.clauses) if isinstance(formula.body, tuple) else formula)
    return text(named(formula))


def as_chain(writer: Writer, formula: Formula) -> list[Comparison]:
    match formula:
        case Applied():
            return applied(writer, formula)
        case (Value() as left, str(relation), Value() as right):
            if left.atom is not None and is_ceiling(left.atom):
                left, relation, right = -left, RELATION_NAMES[scaled(RELATIONS[relation], -1)], -right
            return [Comparison(writer.term(left), relation, writer.term(right))]
        case (Value() as value, frozenset() as signs):
            return [comparison(writer, value, signs)]
    assert isinstance(formula, Comparison)
    return [formula]


def as_instance(formula: Formula) -> Formula:
    """A lemma with terms put in is not the author's text, so its arithmetic may be done."""
    return Applied((formula,), {}) if isinstance(formula, Comparison) else formula


def says_nothing(found: Line) -> bool:
    """Whether it applies a lemma where that reads a == a."""
    sides = found["formulas"][0].split(" == ") if "use" in found and found["formulas"] else []
    return len(sides) == 2 and sides[0] == sides[1]


def line(note: Note, depth: int, known: Vocabulary, before: Sequence[Line]) -> Line:
    writer = writer_in(note.context, known)
    formulas = [shown(writer, formula if note.use is None else as_instance(formula)) for formula in note.formulas]
    words = note.words
    if note.again and before and before[-1]["formulas"][-1:] == formulas[:1]:
        words, formulas = note.again, formulas[1:]
    if any(len(formula) > MAX_WIDTH for formula in formulas):
        words = words.format(*("{}" if len(formula) <= MAX_WIDTH else "(a long formula)" for formula in formulas))
    found = Line(depth=depth, words=words, formulas=[formula for formula in formulas if len(formula) <= MAX_WIDTH])
    if note.use is not None:
        found["use"] = note.use
    return found


def notes(steps: Sequence[Step], depth: int) -> Iterator[tuple[int, Note]]:
    for step in steps:
        match step:
            case Note():
                yield depth, step
                yield from notes(step.within, depth + 1)
            case Suppose(heading=Note() as heading):
                yield depth, heading
                within = list(notes(step.steps, depth + 1))
                yield from within or [(depth + 1, Note("Immediate.", (), heading.context))]
            case Suppose(quiet=False):
                yield from notes(step.steps, depth)


def explain(steps: Sequence[Step], abbreviations: Abbreviations = ()) -> list[Line]:
    """The deepest cases are left out until the rest is short."""
    every = kept = list(notes(steps, 0))
    while len(kept) > MAX_LINES and (deepest := max(depth for depth, _ in kept)):
        kept = [(depth, note) for depth, note in kept if depth < deepest]
    statement = next((note.statement for _, note in every if note.statement is not None), None)
    known, lines = vocabulary(statement, abbreviations), list[Line]()
    for depth, note in kept:
        found = line(note, depth, known, lines)
        if [found] != lines[-1:] and not says_nothing(found):  # none twice in a row
            lines.append(found)
    if len(kept) < len(every):
        lines.append(Line(depth=0, words="The certificate holds the steps within the cases.", formulas=[]))
    return lines
