"""Reads claim files. Every mistake in one is reported with the file and the claim, before anything is checked."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

from rvc_verify.claims.captures import capture
from rvc_verify.claims.definitions import LEAST, as_met, least_bound, with_examples
from rvc_verify.claims.fields import Table, at, suggestion
from rvc_verify.claims.model import (
    EVIDENCE_KINDS,
    FINDING_KINDS,
    NOTE_KINDS,
    WEIGHTS,
    Claim,
    Collection,
    IfFalse,
    Limit,
    Note,
    Section,
    Solve,
    Source,
)
from rvc_verify.claims.scope import Definition, Scope
from rvc_verify.claims.statements import SETTING_KEYS, read_statement
from rvc_verify.errors import InputError
from rvc_verify.kernel import PROOFS
from rvc_verify.language import Comparison, Statement, Var, check_name, free_names, misreading
from rvc_verify.language.sorts import KEYS

MAX_BYTES = 5_000_000
DEFINITIONS = PROOFS / "definitions.toml"
BUNDLED_PAPERS = ("report", "lecture")  # folders of proofs/, whose claims any file may use
FILE_KEYS = (
    "title",
    "paper",
    "reference",
    "include",
    "define",
    "notation",
    "symbol",
    "setting",
    "definition",
    "claim",
    "note",
    *KEYS,
)
CLAIM_KEYS = (
    *("show", *SETTING_KEYS, "setting", "source", "says", "proof", "cite"),
    *("repairs", "step_of", "if_false", "derive", "evidence"),
)
DEFINITION_KEYS = ("show", *SETTING_KEYS, "setting", "source", "says", "proof", "least_over", "evidence")
LIBRARY_KEYS = ("match", "always")  # tell the prover when to apply a lemma of the library
FINDING_KEYS = ("kind", "matters", "transcription", "headline", "weight", "cause", "within")
NOTE_KEYS = ("kind", "source", "says", "see", "observation", "transcription")
ID = re.compile(r"\w[\w.-]{0,79}")
USE = re.compile(r"\s*use\s+(\S+)")
HEADER = re.compile(r"""^[ \t]*\[\s*(claim|definition|note)\s*\.\s*(?:([\w-]+)|'([^']*)'|"([^"]*)")""", re.MULTILINE)


def read_toml(path: Path) -> tuple[Table, str]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"a claim file may have at most {MAX_BYTES:,} bytes")
    try:
        source = path.read_text(encoding="utf-8-sig")
        return Table(tomllib.loads(source, parse_float=Decimal), FILE_KEYS), source
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise InputError("its tables or lists are nested too deeply") from None
    except InputError:
        raise
    except ValueError as error:
        line = re.search(r"at line (\d+)", str(error))
        shown = "".join(source.split("\n")[int(line[1]) - 1 : int(line[1])]).strip()[:200] if line else ""
        mend = "; text with a backslash goes in 'single quotes'" if "\\" in shown else ""
        mend += "; use straight quotes" if set(shown) & set("‘’“”") else ""
        raise InputError(f"not valid TOML: {error}{mend}\n    {shown!r}" if shown else f"not TOML: {error}") from None


def read_scope(path: Path, table: Table, known: dict[Path, Scope], trail: tuple[Path, ...] = ()) -> Scope:
    scope, trail = Scope(), (*trail, path.resolve())
    for name in table.texts("include"):
        other = (DEFINITIONS if name == "bundled" else path.parent / name).resolve()
        with at(f"include {name}"):
            if other in trail:
                raise InputError("the files include one another")
            if not other.is_file():
                raise InputError("there is no such file")
            if other not in known:
                known[other] = read_scope(other, read_toml(other)[0], known, trail)
            scope = scope.including(known[other])
    scope = scope.declaring(table.table("symbol")).with_functions(table.texts("functions"))
    with at("define"):
        scope = scope.defining(Table(table.data.get("define", {})))
    return with_examples(scope, table.table("symbol")).noting(table.table("notation"))


def read_derivation(data: Any, scope: Scope, show: tuple[Comparison, ...]) -> Solve | Limit:
    solving = "solve" in Table(data).data
    table = Table(data, ("solve", "equation", "printed") if solving else ("limit", "variable", "to", "printed"))
    variable = table.text("solve" if solving else "variable", required=True)
    check_name(variable, scope.signatures)
    printed = scope.term(table.formula("printed")) if "printed" in table.data else None
    if solving:
        equation = scope.chain(table.text("equation")) if "equation" in table.data else show
        if len(equation) != 1 or equation[0].op != "==":
            raise InputError("`solve` needs one equation, a == b, as `show` or as `equation`")
        terms = [equation[0].left, equation[0].right]
        if printed is None and variable in scope.definitions:
            printed = scope.definitions[variable].body
        derivation: Solve | Limit = Solve(variable, equation[0], printed)
    else:
        terms, to = [scope.term(table.text("limit", required=True))], table.formula("to") or "oo"
        to = re.sub(r"^\+?(-?)(infinity|inf|∞|oo)$", r"\1oo", to)
        derivation = Limit(variable, terms[0], to if to in ("oo", "-oo") else scope.term(to), printed)
    if variable not in free_names(*(scope.expand(term, (variable,)) for term in terms)):
        raise InputError(f"{variable} does not appear in the {'equation' if solving else 'limit'}")
    return derivation


def read_if_false(table: Table, scope: Scope, statement: Statement) -> IfFalse:
    with at("within"):
        within = tuple(scope.expand_link(link) for source in table.texts("within") for link in scope.chain(source))
        narrowed = replace(statement, assume=statement.assume + within, symbols=scope.symbols) if within else statement
        for name in (*narrowed.names, *narrowed.symbols):
            if name not in (*statement.names, *statement.symbols):
                raise InputError(f"{name} appears nowhere in the claim")
    return IfFalse(
        kind=table.choice("kind", FINDING_KINDS, ""),
        matters=table.text("matters"),
        transcription=table.flag("transcription"),
        headline=table.text("headline"),
        weight=table.choice("weight", WEIGHTS, ""),
        cause=table.text("cause"),
        within=within,
    )


def read_claim(name: str, table: Table, file: Table, path: Path, scope: Scope) -> Claim:
    scope, statement, show, assume = read_statement(table, file, scope)
    proof, evidence = table.texts("proof"), table.texts("evidence")
    if proof and "cite" in table.data:
        raise InputError("`cite` stands in place of `proof`: give one of them")
    for request in evidence:
        if request.partition(" ")[0] not in EVIDENCE_KINDS:
            raise InputError(f"evidence: {request!r} must begin with {' or '.join(EVIDENCE_KINDS)}")
    finding = table.table("if_false", FINDING_KEYS)
    with at("if_false"):
        if_false = read_if_false(finding, scope, statement)
    with at("derive"):
        asked = table.data.get("derive", [])
        derive = tuple(read_derivation(data, scope, show) for data in (asked if isinstance(asked, list) else [asked]))
    uses = dict.fromkeys(use[1] for use in map(USE.match, proof) if use and use[1] != "this")
    claim = Claim(
        *(name, path, scope, statement, show, assume),
        source=table.text("source"),
        says=table.text("says"),
        cite=table.text("cite"),
        proof=proof,
        uses=tuple(uses),
        repairs=table.texts("repairs"),
        step_of=table.text("step_of"),
        if_false=if_false,
        derive=derive,
        evidence=evidence,
        misreading=misreading(statement),
    )
    return claim if claim.misreading else replace(claim, misreading=capture(scope, claim.written_terms, statement))


def read_definition(name: str, table: Table, file: Table, path: Path, scope: Scope) -> list[Claim]:
    """A supremum has two halves: it is a bound, and the least one."""
    found = [replace(read_claim(name, table, file, path, scope), defines=True)]
    if not found[0].statement.symbols:
        raise InputError("it mentions no [symbol.NAME]; a name for a formula goes under [define]")
    if found[0].statement.constants:
        raise InputError("a definition cannot have unnamed constants")
    if "least_over" in table.data:
        over = table.texts("least_over")
        with at("least_over"):
            found.append(least_bound(found[0], over))
    for half in found:
        as_met(half)
    return found


def read_note(name: str, table: Table, path: Path) -> Note:
    kind, says = table.choice("kind", NOTE_KINDS, "remark"), table.text("says", required=True)
    source, observation = table.text("source"), table.text("observation")
    return Note(name, path, kind, source, says, table.texts("see"), observation, table.flag("transcription"))


def read_section(path: Path, scopes: dict[Path, Scope]) -> Section:
    with at(str(path)):
        table, source = read_toml(path)
        scope = read_scope(path, table, scopes)
        for name in table.table("setting").data:
            with at("setting"):
                table.table("setting").table(name, SETTING_KEYS)
        items: dict[tuple[str, str], Sequence[Claim | Note]] = {}
        claim_keys = CLAIM_KEYS + LIBRARY_KEYS * path.resolve().is_relative_to(PROOFS)
        for kind, keys in (("definition", DEFINITION_KEYS), ("claim", claim_keys), ("note", NOTE_KEYS)):
            tables = table.data.get(kind, {})
            if not isinstance(tables, dict) or not all(isinstance(data, dict) for data in tables.values()):
                mend = "; names for formulas go under [define]" * (kind == "definition")
                raise InputError(f"each {kind} begins with a line [{kind}.ID], with an id of your choice{mend}")
            for name, data in Table(tables).data.items():
                with at(f"{kind} {name}"):
                    if not ID.fullmatch(name) or name == "this":
                        raise InputError("an id has up to 80 letters, digits, - _ or . and is not `this`")
                    entry = Table(data, keys)
                    if kind == "definition":
                        items[kind, name] = read_definition(name, entry, table, path, scope)
                    elif kind == "claim":
                        items[kind, name] = [read_claim(name, entry, table, path, scope)]
                    else:
                        items[kind, name] = [read_note(name, entry, path)]
        # TOML keeps each kind in a table of its own; only the text knows how they alternate.
        places = {(m[1], m[2] or m[3] or m[4]): m.start() for m in reversed(list(HEADER.finditer(source)))}
        in_order = sorted(items, key=lambda key: places.get(key, len(source)))
        ordered = tuple(item for key in in_order for item in items[key])
        return Section(path, table.text("title"), table.text("paper"), table.text("reference"), ordered)


def natural(path: Path) -> list[list[str]]:
    """section2 comes before section10."""
    return [[part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)] for name in path.parts]


def papers(paths: Iterable[str | Path]) -> Iterator[list[Path]]:
    """The files of each source. A file that is named twice is read once."""
    seen: set[Path] = set()
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(f"{path}: there is no such file or folder")
        files = [path]
        if path.is_dir():
            files = [p for p in path.rglob("*.toml") if not any(n.startswith(".") for n in p.relative_to(path).parts)]
            files = sorted((p for p in files if p.name != "pyproject.toml"), key=lambda p: (p.parent, natural(p)))
            if not files:
                raise InputError(f"{path}: there is no .toml file in this folder")
        fresh = [file for file in files if file.resolve() not in seen]
        seen.update(file.resolve() for file in fresh)
        yield from (list(group) for _, group in groupby(fresh, lambda file: file.parent))


def id_taken(item: Claim | Note, other: Claim | Note) -> InputError:
    words = f"{item.path}: the id {item.id} is already taken, by {other.id} in {other.path}"
    if any(isinstance(one, Claim) and one.defines and one.id.endswith(LEAST) for one in (item, other)):
        words += f"; a definition with `least_over` takes the id ID{LEAST} too"
    return InputError(words)


def load(paths: Iterable[str | Path]) -> Collection:
    scopes: dict[Path, Scope] = {}
    sources, claims, notes = [], {}, {}
    everything: dict[str, Claim | Note] = {}
    for files in papers(paths):
        sections = [read_section(file, scopes) for file in files]
        for item in (item for section in sections for item in section.items):
            # Certificates are files named by id, and some file systems ignore case.
            if (other := everything.setdefault(item.id.casefold(), item)) is not item:
                raise id_taken(item, other)
            if isinstance(item, Claim):
                claims[item.id] = item
            else:
                notes[item.id] = item
        if filled := tuple(section for section in sections if section.items):
            own = filled[0].title or filled[0].path.stem if len(filled) == 1 else files[0].resolve().parent.name
            title = next((section.paper for section in sections if section.paper), own)
            sources.append(Source(title, next((s.reference for s in sections if s.reference), ""), filled))
    return Collection(tuple(sources), claims, notes)


def bundled_folders() -> list[Path]:
    return [PROOFS / name for name in BUNDLED_PAPERS]


@cache
def bundled() -> Collection:
    return load(bundled_folders())


@cache
def bundled_definitions() -> dict[str, Definition]:
    """The shared formulas of the bundled sources, written out."""
    with at(str(DEFINITIONS)):
        scope = read_scope(DEFINITIONS, read_toml(DEFINITIONS)[0], {})
    return {
        name: Definition(definition.parameters, scope.bodies.get(name) or scope.expand(Var(name)))
        for name, definition in scope.definitions.items()
    }


def unknown_id(name: str, known: Iterable[str]) -> InputError:
    return InputError(f"there is no claim {name}{suggestion(name, set(known))}")
