"""The `replay` command."""

import argparse
import json
import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from rvc_verify.decide.api import check_timeout
from rvc_verify.decide.certify import Json
from rvc_verify.errors import InputError
from rvc_verify.kernel import Judgement, Rejected, replay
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


def assumed(certificate: Json, judgement: Judgement) -> list[Json]:
    return [lemma for lemma in certificate["lemmas"] if lemma["id"] in judgement.rests_on]


def unproved(path: Path, certificate: Json, judgement: Judgement, timeout: float) -> list[Json]:
    """The lemmas that the verdict rests on, once those that are proved in other files have been checked there."""
    found: list[Json] = []
    proved: dict[Path, Statement] = {}
    # The files on the way to the present one, each with the lemmas that it still waits for.
    trail = {path.resolve(): (certificate, assumed(certificate, judgement))}
    while trail:
        path = next(reversed(trail))
        certificate, lemmas = trail[path]
        if not lemmas:
            del trail[path]
            continue
        lemma = lemmas.pop()
        other = sibling(path, certificate, lemma["id"])
        if other is None or not other.is_file():
            found += [lemma] if lemma not in found else []
            continue
        if other in trail:
            raise Rejected(f"{other.name} rests on itself")
        if other not in proved:
            try:
                verdict = checked(other, proof := read(other), timeout)
            except Rejected as error:
                raise Rejected(f"{other.name}: {error}") from None
            if not verdict.verdict.stands:
                raise Rejected(f"{other.name} is no proof of {lemma['id']}")
            proved[other] = as_read(proof, proof)
            trail[other] = proof, assumed(proof, verdict)
        if proved[other] != as_read(certificate, lemma):
            raise Rejected(f"{other.name} proves another statement than the lemma {lemma['id']}")
    return sorted(found, key=lambda lemma: lemma["id"])


def run(args: argparse.Namespace) -> int:
    check_timeout(args.timeout)
    certificate = read(args.file)
    given = certificate if isinstance(certificate, dict) else {}
    stated = {key: given.get(key) for key in ("claim", "assume", "integers", "classes", "symbols")}
    stated |= {key: given[key] for key in KEYS if key in given and given.get("version") != 1}
    try:
        judgement = checked(args.file, certificate, args.timeout)
        lemmas = unproved(args.file, certificate, judgement, args.timeout) if judgement.rests_on else []
    except (Rejected, pool.Stopped) as error:
        outcome = "does not hold" if isinstance(error, Rejected) else "was not checked"
        answer = {"holds": False, **stated, "rejected": str(error)}
        print(json.dumps(answer, indent=1) if args.json else f"the certificate {outcome}: {error}")
        return 1
    verdict = Verdict.PROVED if judgement.verdict is Verdict.CONDITIONAL and not lemmas else judgement.verdict
    judgement = replace(judgement, verdict=verdict, rests_on=[lemma["id"] for lemma in lemmas])
    if args.json:
        judged_fields = asdict(judgement)
        judged_fields["constant_values"] = judged_fields.pop("constants")  # as a certificate names them
        print(json.dumps({"holds": True, **stated, **judged_fields}, indent=1))
        return 0
    print(f"the certificate holds\n{verdict}: {stated_in_full(as_read(certificate, certificate))}")
    for name, value in judgement.constants.items():
        print(f"  with {name} = {value}")
    for line in witness.lines(judgement.witness or {}):
        print(f"  {line}")
    for lemma in lemmas:
        print(f"rests on {lemma['id']}, unproved: {stated_in_full(as_read(certificate, lemma))}")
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
