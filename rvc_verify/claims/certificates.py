"""Keeps certificates small however long a chain of claims is, and reads what they used.

A certificate holds the proofs of all its lemmas, so a chain of n claims would cost n**2. Once one holds more than
MAX_LEMMAS, the claims that use it give only its statement, which the kernel reports as unproved, and name under `see`
the file that proves it. `replay` follows those names.
"""

import posixpath
from collections.abc import Iterator, Mapping

from rvc_verify.claims.dependencies import BUNDLED, Task
from rvc_verify.decide.api import Lemma
from rvc_verify.decide.certify import Json
from rvc_verify.decide.result import Result
from rvc_verify.language import Term
from rvc_verify.verdict import Verdict

MAX_LEMMAS = 40
Use = tuple[str, Mapping[str, Term]]  # a lemma's id, and the values of its variables


def as_lemma(task: Task, result: Result, tasks: Mapping[str, Task]) -> Lemma:
    claim, certificate = task.claim, result.certificate
    # The task knows only the definitions that its hints lead to. The proof may have found others unasked.
    terms = dict((certificate or {}).get("interpretation", {}))
    for name in (task.name, *result.under, *result.rests_on):
        terms |= tasks[name].interpretation
    is_held = certificate is not None and (claim.defines or len(certificate["lemmas"]) <= MAX_LEMMAS)
    is_proved = result.verdict is Verdict.PROVED
    return Lemma(claim.statement, certificate if is_held else None, claim.defines, terms, is_proved)


def file_name(name: str) -> str:
    """Of a claim's certificate, within the folder of certificates."""
    return f"{name.replace(BUNDLED, 'bundled/')}.json"


def referring(certificate: Json, name: str, proved_elsewhere: Mapping[str, str]) -> Json:
    """`proved_elsewhere` gives, for the id of a lemma, the name of its claim."""
    folder = posixpath.dirname("/" + file_name(name))
    files = {key: posixpath.relpath("/" + file_name(other), folder) for key, other in proved_elsewhere.items()}
    return {**certificate, "see": files} if files else certificate


def use_steps(data: object) -> Iterator[tuple[str, Mapping[str, str]]]:
    """Each id that some steps use, at any depth, with the values as they are spelt."""
    match data:
        case {"rule": "use", "id": str(key), "with": dict(values), **rest}:
            yield key, values
            yield from use_steps(rest.get("premises"))
        case dict():
            yield from use_steps(list(data.values()))
        case list() | tuple():
            for part in data:
                yield from use_steps(part)
