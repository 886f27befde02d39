"""Writes what the search found as a certificate for the kernel."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import count
from math import inf
from typing import Any

from rvc_verify.decide.result import Result
from rvc_verify.kernel import Rejected, replay
from rvc_verify.kernel.certificate import FORMAT, SELF, VERSION, axioms
from rvc_verify.language import Statement
from rvc_verify.language.parser import MAX_LENGTH
from rvc_verify.prover.deepening import new_search
from rvc_verify.prover.hint_runner import Script
from rvc_verify.prover.lemmas.library import Lemma, general_lemmas, library
from rvc_verify.prover.lemmas.shelf import entries, stored
from rvc_verify.prover.state import Stuck
from rvc_verify.prover.steps import Step, encoded, used_ids, walk

Json = dict[str, Any]


def certificate(statement: Statement, kind: str, **parts: Any) -> Json:
    return {"format": FORMAT, "version": VERSION, **statement.to_json(), "kind": kind, **parts}


def result_of(found: Json, claim: str) -> Result:
    """All that the kernel reports of a proof or a contradiction. Raises Rejected."""
    judgement = replay(found)
    return Result(
        judgement.verdict,
        claim,
        rests_on=judgement.rests_on,
        under=judgement.under,
        uses=judgement.uses,
        constants=judgement.constants,
        certificate=found,
    )


def proof_parts(steps: list[Step], induction: str | None, lemmas: Mapping[str, Lemma]) -> Json:
    """The steps, after every lemma that they need."""
    vectors = sorted({name for step in walk(steps) for name in getattr(step, "local_vectors", ())})
    parts = {"lemmas": lemma_entries(used_ids(steps), lemmas), "induction": induction, "steps": encoded(steps)}
    return parts | {"local_vectors": vectors} if vectors else parts


def interpretation_of(lemmas: Mapping[str, Lemma]) -> dict[str, str]:
    """The examples that meet the definitions behind some lemmas."""
    return dict(sorted(entry for lemma in lemmas.values() for entry in lemma.interpretation.items()))


def is_readable(part: object) -> bool:
    """Whether every formula in a part of a certificate is within the parser's limit of length."""
    if isinstance(part, dict):
        return all(map(is_readable, part.values()))
    if isinstance(part, list):
        return all(map(is_readable, part))
    return not isinstance(part, str) or len(part) <= MAX_LENGTH


def lemma_entries(names: Iterable[str], lemmas: Mapping[str, Lemma]) -> list[Json]:
    """Each lemma comes after those that it needs in turn."""
    found: dict[str, Json] = {}
    for name in dict.fromkeys(names):
        if name in axioms() or name == SELF:
            continue
        lemma = lemmas.get(name) or (general_lemma(name) if name in general_lemmas() else shelved_lemma(name))
        proof = lemma.certificate or {}
        found |= {entry["id"]: entry for entry in proof.get("lemmas", []) if entry["id"] not in found}
        own: Json = {
            key: proof[key] for key in ("induction", "local_vectors", "constant_values", "steps") if key in proof
        }
        own |= {"definition": True} if lemma.defines else {}
        found.setdefault(name, {"id": name, **lemma.statement.to_json(), **own})
    return list(found.values())


@lru_cache(maxsize=1000)
def shelved_lemma(name: str) -> Lemma:
    """A lemma about richer statements, with its stored proof."""
    entry = entries()[name]
    if (proof := stored(entry.path).get(name)) is None:
        raise Rejected(f"the library's lemma {name} has no stored proof")
    return Lemma(entry.statement, proof | {"lemmas": lemma_entries(proof["uses"], {})})


@lru_cache(maxsize=1000)
def general_lemma(name: str) -> Lemma:
    """A lemma of the library, proved when it is first needed."""
    statement, hints = general_lemmas()[name]
    script, search = Script(statement, hints), new_search(library(before=name) | {SELF: statement}, inf)
    for budget in count(1):
        try:
            return Lemma(statement, proof_parts(script.run(search, budget).steps, script.induction, {}))
        except Stuck:
            if budget == 4:
                break
    raise Rejected(f"the library's lemma {name} has no proof")
