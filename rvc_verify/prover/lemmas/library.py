"""The statements that any proof may use: the axioms, and the general lemmas that are proved from them."""

import tomllib
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from rvc_verify.kernel.certificate import PROOFS, axioms
from rvc_verify.language import Statement
from rvc_verify.language.hints import Hint, parse_hint
from rvc_verify.prover.lemmas.shelf import Shelf


@dataclass(frozen=True)
class Lemma:
    """A claim that hints may use, with the certificate of its proof; or with None, if it is cited."""

    statement: Statement
    certificate: Mapping[str, Any] | None  # JSON
    defines: bool = False  # it is a definition of symbols, and the certificate shows that it can be met
    interpretation: Mapping[str, str] = field(default_factory=dict)  # which meets the definitions behind it
    stands_alone: bool = False  # it is known to rest on no citation, though its proof may be elsewhere


@cache
def general_lemmas() -> dict[str, tuple[Statement, list[Hint]]]:
    tables = tomllib.loads((PROOFS / "lemmas.toml").read_text(encoding="utf-8"))["claim"]
    return {
        name: (
            Statement.parse(table["show"], table.get("assume", []), table.get("integers", [])),
            [parse_hint(hint) for hint in table.get("proof", [])],
        )
        for name, table in tables.items()
    }


def library(before: str | None = None) -> dict[str, Statement]:
    """All of them, or those that precede one lemma."""
    found = dict(axioms())
    for name, (statement, _) in general_lemmas().items():
        if name == before:
            break
        found[name] = statement
    return found


def citable() -> Mapping[str, Statement]:
    """The same, and the lemmas about richer statements, whose files are read only if an id is looked for there."""
    return ChainMap(library(), Shelf())  # type: ignore[arg-type]
