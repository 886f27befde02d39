"""What `api` has a worker process do, so that a time limit can be enforced on anything, Arb and FLINT included."""

import time
from collections.abc import Iterator, Mapping, Sequence

from rvc_verify.decide.result import Result
from rvc_verify.decide.schedule import Attempt, answers
from rvc_verify.language import Statement
from rvc_verify.language.hints import parse_hint
from rvc_verify.prover.lemmas.library import Lemma
from rvc_verify.prover.wording.vocabulary import Abbreviation


def search(
    statement: Statement,
    timeout: float,
    digits: int,
    hints: Sequence[str],
    lemmas: Mapping[str, Lemma],
    proving: bool,
    advising: bool,
    brief: bool = False,
    abbreviations: tuple[Abbreviation, ...] = (),
) -> Iterator[Result]:
    known = [*(lemma.statement for lemma in lemmas.values()), statement]
    symbols = {name: symbol for other in known for name, symbol in other.symbols.items()}
    parsed = [parse_hint(hint, symbols, statement.functions) for hint in hints]
    attempt = Attempt(statement, time.monotonic() + timeout, parsed, lemmas, digits, brief, abbreviations)
    yield from answers(attempt, proving, advising)


def witness(statement: Statement, timeout: float, digits: int, point: Mapping[str, str]) -> Result:
    attempt = Attempt(statement, time.monotonic() + timeout, digits=digits)
    return attempt.at(point) or attempt.unknown(proving=False)
