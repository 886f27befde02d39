"""What `api` has a worker process do, so that a time limit can be enforced on anything, Arb and FLINT included."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from rvc_verify.decide.certify import Json, certificate, interpretation_of, lemma_entries, result_of
from rvc_verify.decide.result import Result
from rvc_verify.decide.schedule import Attempt, answers
from rvc_verify.kernel import Rejected
from rvc_verify.language import Statement, chain_text, text
from rvc_verify.language.hints import parse_hint
from rvc_verify.prover.lemmas.library import Lemma
from rvc_verify.prover.wording.vocabulary import Abbreviation
from rvc_verify.verdict import Verdict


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


def restored(statement: Statement, timeout: float, digits: int, proof: Json, lemmas: Mapping[str, Lemma]) -> Result:
    """The kernel's verdict on a stored proof; unknown if it is rejected, or if one of its lemmas does not stand."""
    claim, terms = chain_text(statement.show), interpretation_of(lemmas)
    try:
        parts = {"lemmas": lemma_entries(proof["uses"], lemmas), **proof["certificate"]}
        found = certificate(statement, "proof", **parts) | ({"interpretation": terms} if terms else {})
        whole = result_of(found, claim)
    except (Rejected, KeyError):
        return Result(Verdict.UNKNOWN, claim)
    own, *of_links = proof["words"]
    pairs = zip(statement.show, of_links, strict=False)
    links = [replace(whole, claim=text(link), proof=words, certificate=None) for link, words in pairs]
    return replace(whole, proof=own, links=links)
