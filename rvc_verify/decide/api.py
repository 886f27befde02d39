"""The search as the rest of the program sees it: statements in, results out, within a time limit."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rvc_verify.decide.certify import Json
from rvc_verify.decide.result import Result, standstill
from rvc_verify.errors import InputError, SearchFault
from rvc_verify.kernel.reader import head
from rvc_verify.language import Statement, chain_text, check_name, misreading
from rvc_verify.language.hints import parse_hint
from rvc_verify.language.statement import SINGULAR, all_names
from rvc_verify.language.terms import family_name
from rvc_verify.prover.lemmas.library import Lemma, citable, library
from rvc_verify.prover.wording.vocabulary import Abbreviation
from rvc_verify.verdict import Verdict
from rvc_verify.workers import pool

__all__ = ["Abbreviation", "Lemma", "check_stored", "check_witness", "citable", "decide", "library", "prove"]

MAX_DIGITS, MAX_TIMEOUT = 100_000, 10**6


def check_timeout(timeout: float) -> None:
    if not isinstance(timeout, int | float) or not 0 < timeout <= MAX_TIMEOUT:
        raise InputError(f"the timeout must be a number of seconds above 0 and at most {MAX_TIMEOUT}, not {timeout!r}")


def submit(job: str, statement: Statement, timeout: float, digits: int, *arguments: object) -> Result:
    """The last result of a function of `jobs`. A verdict is not lost if the search for advice then goes wrong."""
    check_timeout(timeout)
    if not isinstance(digits, int) or not 1 <= digits <= MAX_DIGITS:
        raise InputError(f"digits must be a whole number from 1 to {MAX_DIGITS}, not {digits!r}")
    results: list[Result] = []
    function = f"rvc_verify.decide.jobs:{job}"
    try:
        for result in pool.stream(function, statement, timeout, digits, *arguments, timeout=timeout):
            results.append(result)
    except pool.Stopped as error:
        if not results:
            return unfinished(statement, pool.sentence(error))
    except pool.Crashed as error:
        if not results:
            raise
        results[-1].faults.append(str(error))
    for fault in dict.fromkeys(results[-1].faults):
        warnings.warn(f"part of the search was stopped by a fault in rvc_verify:\n{fault}", SearchFault, stacklevel=2)
    return results[-1]


def unfinished(statement: Statement, searched: str) -> Result:
    """Unknown, for the reason that this sentence gives."""
    stuck = standstill(searched)
    links = [Result(Verdict.UNKNOWN, chain_text([link]), stuck=stuck) for link in statement.show]
    return Result(Verdict.UNKNOWN, chain_text(statement.show), stuck=stuck, links=links if len(links) > 1 else [])


def decide(
    statement: Statement,
    *,
    hints: Sequence[str] = (),
    lemmas: Mapping[str, Lemma] | None = None,
    timeout: float = 5,
    digits: int = 15,
    attempt_proof: bool = True,
    advise: bool = True,
    brief: bool = False,
    abbreviations: Sequence[Abbreviation] = (),
) -> Result:
    """`lemmas` are the claims, besides the library's, that the hints may use. A `brief` search stops after its first
    turn. The proof and the remaining goal are worded with the `abbreviations`. Safe to call from several threads."""
    lemmas = lemmas or {}
    available = library() | {name: lemma.statement for name, lemma in lemmas.items()} | {"this": statement}
    symbols = {name: symbol for known in available.values() for name, symbol in known.symbols.items()}
    for source in hints:
        hint = parse_hint(source, symbols, statement.functions)
        if hint.kind == "induction" and hint.name not in statement.integers:
            raise InputError(f"hint {source!r}: {hint.name} is not one of the claim's integer variables")
        if hint.kind == "use" and hint.name not in available:
            if hint.name not in citable():
                raise InputError(f"hint {source!r}: there is no axiom or claim {hint.name}")
            available[hint.name] = citable()[hint.name]
        for name, _ in hint.values:
            used = available[hint.name]
            if head(name)[0] not in (names := (*used.names, *used.families)):
                raise InputError(f"hint {source!r}: {hint.name} has no variable {name}; it has {', '.join(names)}")
    options = attempt_proof, advise, brief, tuple(abbreviations)
    return submit("search", statement, timeout, digits, list(hints), dict(lemmas), *options)


def check_witness(statement: Statement, witness: Mapping[str, str], *, timeout: float = 20, digits: int = 15) -> Result:
    """Refuted or undefined if the kernel accepts the point; unknown otherwise."""
    return submit("witness", statement, timeout, digits, dict(witness))


def check_stored(statement: Statement, proof: Json, lemmas: Mapping[str, Lemma], timeout: float) -> Result:
    """The kernel's verdict on a stored proof that uses these lemmas; unknown if it is rejected."""
    return submit("restored", statement, timeout, 1, proof, dict(lemmas))


def prove(
    claim: str,
    assume: Iterable[str] = (),
    integers: Iterable[str] = (),
    timeout: float = 5,
    *,
    vectors: Iterable[str] = (),
    random: Iterable[str] = (),
    functions: Iterable[str] = (),
    constants: Iterable[str] = (),
    hints: Iterable[str] = (),
    digits: int = 15,
    advise: bool = True,
) -> Result:
    """Prove or refute a comparison, for all values that meet the assumptions.

    >>> prove("n**2 >= 2*n", assume=["n >= 1"], integers=["n"]).witness
    {'n': '1'}

    Raises InputError, a ValueError, for text that is not a statement, or that almost surely does not mean what it
    says. `advise=False` skips the search for a repair.
    """
    names = {"integers": integers, "vectors": vectors, "random": random, "functions": functions, "constants": constants}
    statement = checked_statement(claim, listed(assume), {key: listed(group) for key, group in names.items()})
    return decide(statement, hints=listed(hints), timeout=timeout, digits=digits, advise=advise)


def listed(items: Iterable[str]) -> list[str]:
    return [items] if isinstance(items, str) else list(items or ())


def checked_statement(claim: str, assume: Sequence[str], declared: Mapping[str, Any]) -> Statement:
    for name in (name for group in declared.values() for name in group):
        check_name(name)
    statement = Statement.parse(claim, assume, **declared)
    if complaint := misreading(statement):
        raise InputError(complaint)
    for key, group in declared.items():  # a name that is declared and not used is usually a typing mistake
        if unused := sorted(set(group) - all_names(*statement.formulas)):
            used = ", ".join([*statement.names, *map(family_name, statement.families)]) or "none"
            raise InputError(f"{unused[0]} is declared {SINGULAR[key]}, but the variables are: {used}")
    if uncalled := sorted(set(declared.get("functions", ())) - statement.functions):
        raise InputError(f"{uncalled[0]} is declared a function, but is never called as {uncalled[0]}(...)")
    return statement
