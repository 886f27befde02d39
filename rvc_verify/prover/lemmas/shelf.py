"""The lemmas about richer statements, in proofs/library. Each is read only when it is asked for.

Proving them at first use would take too long, so the proofs of NAME.toml are stored in NAME.json. Nothing rests on
that file: a stored proof goes into the certificate that uses it, where the kernel checks it.
"""

import hashlib
import json
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from rvc_verify.kernel.certificate import PROOFS, statement_in
from rvc_verify.language import Statement, Term
from rvc_verify.language.hints import Hint, parse_hint
from rvc_verify.language.sorts import KEYS

FOLDER = PROOFS / "library"
BINDERS = ("Sum", "Prod", "Max", "Integral")
FIRST_FILES = ("sums", "inequalities", "vectors", "analysis")  # the others follow alphabetically


@dataclass
class Entry:
    path: Path
    table: Mapping[str, Any]  # TOML

    @cached_property
    def statement(self) -> Statement:
        return statement_in(self.table)

    @cached_property
    def hints(self) -> list[Hint]:
        return [parse_hint(hint, functions=self.statement.functions) for hint in self.table.get("proof", [])]

    @cached_property
    def matches(self) -> list[list[Term]]:
        """The lemma is applied unasked where all the terms of one of these lists are at hand."""
        return [[self.statement.declarations.term(source) for source in sources] for sources in self.sources]

    @cached_property
    def sources(self) -> list[list[str]]:
        lists = self.table.get("match", [])
        return [lists] if lists and isinstance(lists[0], str) else lists

    @cached_property
    def binders(self) -> list[set[str]]:
        """Those that each list starts a term with, which spares reading most lemmas for most goals."""
        return [{op for op in BINDERS for source in sources if source.startswith(f"{op}(")} for sources in self.sources]

    @property
    def digest(self) -> str:
        """Of what the stored proof was made from."""
        parts = [self.table.get(key) for key in ("show", "assume", "proof", *KEYS)]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def files() -> list[Path]:
    first = [FOLDER / f"{name}.toml" for name in FIRST_FILES]
    return [path for path in first if path.exists()] + sorted(
        set(FOLDER.glob("*.toml")) - set(first), key=lambda p: p.stem
    )


@cache
def entries() -> dict[str, Entry]:
    """In an order in which each is proved from those before it."""
    tables = {path: tomllib.loads(path.read_text(encoding="utf-8")).get("claim", {}) for path in files()}
    return {name: Entry(path, table) for path, claims in tables.items() for name, table in claims.items()}


@cache
def stored(path: Path) -> dict[str, Any]:
    """The proofs of one file's lemmas, as JSON."""
    file = path.with_suffix(".json")
    return json.loads(file.read_text(encoding="utf-8")) if file.exists() else {}


def save(path: Path, proofs: Mapping[str, Any]) -> None:
    """One line for each proof, so that a change to one shows as such."""
    lines = [f"{json.dumps(name)}:{json.dumps(proof, separators=(',', ':'))}" for name, proof in proofs.items()]
    path.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


@dataclass(frozen=True)
class Shelf(Mapping[str, Statement]):
    """The statements by id: all of them, or those that precede one."""

    before: str | None = None

    @cached_property
    def ids(self) -> dict[str, None]:
        names = list(entries())
        return dict.fromkeys(names[: names.index(self.before)] if self.before else names)

    def __contains__(self, name: object) -> bool:
        return name in self.ids

    def __getitem__(self, name: str) -> Statement:
        if name not in self.ids:
            raise KeyError(name)
        return entries()[name].statement

    def __iter__(self) -> Iterator[str]:
        return iter(self.ids)

    def __len__(self) -> int:
        return len(self.ids)
