"""The `replay` command."""

import argparse
import json
import re
from dataclasses import asdict, dataclass, replace
from operator import attrgetter
from pathlib import Path
from typing import Any

from rvc_verify.decide.api import check_timeout
from rvc_verify.decide.certify import Json
from rvc_verify.errors import InputError
from rvc_verify.kernel import Judgement, Rejected, replay
from rvc_verify.kernel.reader import head
from rvc_verify.kernel.shape import migrated
from rvc_verify.language import Statement, chain_text, text
from rvc_verify.language.sorts import KEYS
from rvc_verify.language.statement import SINGULAR
from rvc_verify.report import witness
from rvc_verify.verdict import Verdict
from rvc_verify.workers import pool

SIBLING = re.compile(r"(\.\./|bundled/)?\w[\w.-]*\.json")  # as `verify` lays certificates out


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a certificate, from `prove --certificate` or from `verify`")
    parser.add_argument("--timeout", type=float, default=60, metavar="SECONDS", help="for each file; default: 60")
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def judged(certificate: object) -> Judgement | str:
    """The kernel's judgement, or why it rejects the certificate. Runs in a worker."""
    try:
        return replay(certificate)
    except Rejected as error:
        return str(error)


def read(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None


def checked(path: Path, certificate: object, timeout: float) -> Judgement:
    try:
        answer = pool.call(f"{__name__}:judged", certificate, timeout=timeout)
    except (InputError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None
    if isinstance(answer, str):
        raise Rejected(answer)
    return answer


def sibling(path: Path, certificate: Json, key: str) -> Path | None:
    """The file that is said to prove one of a certificate's lemmas."""
    files = certificate.get("see")
    name = files.get(key) if isinstance(files, dict) else None
    return (path.parent / name).resolve() if isinstance(name, str) and SIBLING.fullmatch(name) else None


@dataclass(frozen=True)
class Given:
    """A lemma that a verdict takes as given."""

    id: str
    statement: Statement
    is_definition: bool


def given_in(certificate: Json, names: list[str]) -> list[Given]:
    lemmas = [migrated(lemma, certificate["version"]) for lemma in certificate["lemmas"] if lemma["id"] in names]
    return [Given(lemma["id"], as_read(certificate, lemma), bool(lemma.get("definition"))) for lemma in lemmas]


def interpretation(certificate: Json) -> dict[str, str] | None:
    terms: dict[str, str] | None = migrated(certificate, certificate["version"]).get("interpretation")
    return terms


def shares_interpretation(proof: Json, top: Json) -> bool:
    """Whether the definitions of a sibling's proof hold together with the point of the top certificate.

    The kernel passes over the terms for symbols that a certificate lacks, so it may not have seen that one has two.
    """
    own, shared = interpretation(proof), interpretation(top)
    if own is None or shared is None:
        return False
    symbols = {head(key)[0].removesuffix("()") for key in shared}
    return len(symbols) == len(shared) and own.items() <= shared.items()


def grounds(path: Path, top: Json, judgement: Judgement, timeout: float) -> tuple[list[Given], list[Given]]:
    """The unproved lemmas and the definitions behind a verdict, once the proofs in other files have been checked."""
    unproved: list[Given] = []
    under = given_in(top, judgement.under)
    proved: dict[Path, Statement] = {}
    # The files on the way to the present one, each with the lemmas that it still waits for.
    trail = {path.resolve(): (top, given_in(top, judgement.rests_on))}
    while trail:
        path = next(reversed(trail))
        certificate, lemmas = trail[path]
        if not lemmas:
            del trail[path]
            continue
        lemma = lemmas.pop()
        other = sibling(path, certificate, lemma.id)
        if other is None or not other.is_file():
            unproved += [lemma] if lemma not in unproved else []
            continue
        if other in trail:
            raise Rejected(f"{other.name} rests on itself")
        if other not in proved:
            try:
                verdict = checked(other, proof := read(other), timeout)
            except Rejected as error:
                raise Rejected(f"{other.name}: {error}") from None
            if not verdict.verdict.stands:
                raise Rejected(f"{other.name} is no proof of {lemma.id}")
            proved[other] = as_read(proof, proof)
            trail[other] = proof, given_in(proof, verdict.rests_on)
            if definitions := given_in(proof, verdict.under):
                found = under if shares_interpretation(proof, top) else unproved
                found += [definition for definition in definitions if definition not in found]
        if proved[other] != lemma.statement:
            raise Rejected(f"{other.name} proves another statement than the lemma {lemma.id}")
    under = [definition for definition in under if definition not in unproved]
    return sorted(unproved, key=attrgetter("id")), sorted(under, key=attrgetter("id"))


def run(args: argparse.Namespace) -> int:
    check_timeout(args.timeout)
    certificate = read(args.file)
    given = certificate if isinstance(certificate, dict) else {}
    stated = {key: given.get(key) for key in ("claim", "assume", "integers", "classes", "symbols")}
    stated |= {key: given[key] for key in KEYS if key in given and given.get("version") != 1}
    try:
        judgement = checked(args.file, certificate, args.timeout)
        is_proof = judgement.verdict.stands
        lemmas, under = grounds(args.file, certificate, judgement, args.timeout) if is_proof else ([], [])
    except (Rejected, pool.Stopped) as error:
        outcome = "does not hold" if isinstance(error, Rejected) else "was not checked"
        answer = {"holds": False, **stated, "rejected": str(error)}
        print(json.dumps(answer, indent=1) if args.json else f"the certificate {outcome}: {error}")
        return 1
    verdict = Verdict.PROVED if judgement.verdict is Verdict.CONDITIONAL and not lemmas else judgement.verdict
    judgement = replace(judgement, verdict=verdict, rests_on=[one.id for one in lemmas], under=[d.id for d in under])
    if args.json:
        judged_fields = asdict(judgement)
        judged_fields["constant_values"] = judged_fields.pop("constants")  # as a certificate names them
        print(json.dumps({"holds": True, **stated, **judged_fields}, indent=1))
        return 0
    said = "proved under definitions" if verdict is Verdict.PROVED and under else verdict
    print(f"the certificate holds\n{said}: {stated_in_full(as_read(certificate, certificate))}")
    for name, value in judgement.constants.items():
        print(f"  with {name} = {value}")
    for line in witness.lines(judgement.witness or {}):
        print(f"  {line}")
    for lemma in lemmas:
        why = " (a definition, but not known to hold at the certificate's point)" * lemma.is_definition
        print(f"rests on {lemma.id}, unproved{why}: {stated_in_full(lemma.statement)}")
    for definition in under:
        print(f"under the definition {definition.id}: {stated_in_full(definition.statement)}")
    return 0


def as_read(certificate: Json, part: Json) -> Statement:
    """The statement of a certificate, or of one of its lemmas, as the kernel reads one of that version."""
    return Statement.from_json(migrated(part, certificate["version"]), infinity=certificate["version"] > 1)


def stated_in_full(statement: Statement) -> str:
    """With every declaration, since each one changes what the claim means."""
    assumed = statement.assume + statement.general
    lines = [chain_text(statement.show), *(f"assuming {text(formula)}" for formula in assumed)]
    lines += [f"{name} is {SINGULAR[key]}" for key, names in statement.declared_names.items() for name in sorted(names)]
    lines += [f"{name} is a declared symbol ({symbol.sort})" for name, symbol in statement.symbols.items()]
    return "\n  ".join(lines)
