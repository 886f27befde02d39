"""Resolves the ids that claims name, and writes out the definitions in their hints."""

import re
from collections.abc import Collection as Names
from collections.abc import Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from rvc_verify.claims.definitions import examples, joined
from rvc_verify.claims.fields import at
from rvc_verify.claims.loader import USE, bundled, unknown_id
from rvc_verify.claims.model import Claim, Collection
from rvc_verify.claims.scope import Scope
from rvc_verify.decide.api import citable
from rvc_verify.errors import InputError
from rvc_verify.kernel import PROOFS
from rvc_verify.language import text
from rvc_verify.language.hints import parse_hint
from rvc_verify.language.parser import tokens

BUNDLED = "bundled:"  # names a bundled claim whose id the user's file has taken for its own
NAME = re.compile(r"(?<![\w'])(?<![^.]\.)[^\W\d][\w']*(?![\w']|\s*=(?!=))")  # but not the left of `with x = ...`
ASSIGNED = re.compile(r"\s*=(?!=)")


@dataclass(frozen=True)
class Task:
    name: str  # in the report: the claim's id, after BUNDLED where that is needed
    key: str  # in certificates, where an id may mean only one thing
    claim: Claim
    borrowed: bool  # bundled, and checked only because the user's claims need it
    hints: tuple[tuple[str, str | None], ...]  # each with the name of the task that it uses
    repaired: bool  # some claim says that it repairs this one, so no repair need be sought
    interpretation: Mapping[str, str]  # the examples of the symbols in the definitions that it needs, directly or not
    brief: bool = False  # the search stops after its first turn

    @property
    def needs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for _, name in self.hints if name))


def after_brackets(source: str, start: int) -> int:
    depth, end = 0, start
    for token in tokens(source[start:]):
        depth += (token.kind in ("(", "[")) - (token.kind in (")", "]"))
        end = start + token.position + len(token.text)
        if depth == 0:
            break
    return end


def written_out(source: str, scope: Scope) -> str:
    """Replace each defined name in the formulas of a hint, whatever the words around them."""
    pieces, position = [], 0
    while found := NAME.search(source, position):
        start, end = found.span()
        is_entry = source[end:].lstrip().startswith("[")
        definition = scope.definitions.get(found[0] + "[]" * is_entry)
        if definition and definition.parameters:
            end = after_brackets(source, end)
        replacement = source[start:end]
        if definition and not ASSIGNED.match(source, end):
            replacement = f"({text(scope.expand(scope.term(replacement)))})"
        pieces += [source[position:start], replacement]
        position = end
    return "".join(pieces) + source[position:]


def prepared(hint: str, scope: Scope, key: str | None) -> str:
    """The hint as the prover takes it. `key` replaces the id after `use`."""
    found = USE.match(hint) or re.match(r"\s*\S*", hint)
    assert found
    opening = f"use {key}" if key else found[0]
    return str(parse_hint(opening + written_out(hint[found.end() :], scope), scope.symbols, scope.functions))


def resolve(name: str, own: Mapping[str, Claim], borrowing: bool = False) -> Claim | None:
    """The claim that an id means, or None for an axiom or general lemma. Bundled claims see only one another."""
    if not borrowing and name in own:
        return own[name]
    name = name.removeprefix(BUNDLED)
    if name in citable():
        return None
    if name not in bundled().claims:
        raise unknown_id(name, [*own, *citable(), *bundled().claims])
    claim = bundled().claims[name]
    return own[name] if name in own and own[name].path.samefile(claim.path) else claim


def check_references(collection: Collection) -> None:
    own = collection.claims

    def referred(name: str, path: Path) -> Claim | None:
        """Papers share ids such as lemma2, so a user's file must say when it means the bundled one."""
        if name not in own and not name.startswith(BUNDLED) and not path.resolve().is_relative_to(PROOFS):
            raise unknown_id(name, own)
        return resolve(name, own)

    for claim in own.values():
        for key, names in (("repairs", claim.repairs), ("step_of", [claim.step_of] if claim.step_of else [])):
            with at(f"{claim.place}: {key}"):
                for name in names:
                    if (other := referred(name, claim.path)) is claim:
                        raise InputError("it names the claim itself")
                    refuse_definition(other)
        with at(f"{claim.place}: if_false: cause"):
            if claim.if_false.cause == claim.id:
                raise InputError("it names the claim itself")
            if claim.if_false.cause and claim.if_false.cause not in own:
                raise unknown_id(claim.if_false.cause, own)
            refuse_definition(own.get(claim.if_false.cause))
    for note in collection.notes.values():
        with at(f"{note.path}: note {note.id}: see"):
            for name in note.see:
                referred(name, note.path)
    refuse_cycle({claim: [own[claim.step_of]] if claim.step_of in own else [] for claim in own.values()}, "step_of")


def refuse_definition(named: Claim | None) -> None:
    if named and named.defines:
        raise InputError(f"{named.id} is a definition, which is neither true nor false; name a claim")


def refuse_cycle(graph: Mapping[Claim, Names[Claim]], key: str) -> None:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        mend = "; a proof by induction says `use this`" if len(cycle) == 2 else ""
        raise InputError(f"{cycle[0].place}: {key} forms a cycle: {' -> '.join(c.id for c in cycle)}{mend}") from None


def refuse_homonyms(uses: Mapping[Claim, Names[Claim]]) -> None:
    """To the kernel one name is one symbol, so a proof would carry facts from one meaning over to the other."""
    origins: dict[Claim, dict[str, Claim]] = {}
    for claim in TopologicalSorter(uses).static_order():
        known = origins[claim] = dict.fromkeys(claim.statement.symbols, claim)
        for name, other in (item for used in uses[claim] for item in origins[used].items()):
            first = known.setdefault(name, other)
            if len({(c.scope.symbols[name], c.scope.meanings[name]) for c in (first, other)}) > 1:
                raise InputError(
                    f"{claim.place}: its proof meets two symbols called {name}, from {first.path} and {other.path}; "
                    "rename one, or declare it once and `include` that file"
                )


def interpretations(uses: Mapping[Claim, Names[Claim]]) -> dict[Claim, dict[str, str]]:
    found: dict[Claim, dict[str, str]] = {}
    for claim in TopologicalSorter(uses).static_order():
        with at(claim.place):
            found[claim] = joined([examples(claim)] if claim.defines else [found[used] for used in uses[claim]])
    return found


def plan(collection: Collection) -> dict[str, Task]:
    """A task for each claim of the collection, in its order, and then for the bundled claims that they need."""
    check_references(collection)
    own = collection.claims
    uses: dict[Claim, dict[str, Claim | None]] = {}
    pending = list(own.values())
    for claim in pending:  # grows on the way
        if claim not in uses:
            with at(f"{claim.place}: proof"):
                uses[claim] = {name: resolve(name, own, own.get(claim.id) is not claim) for name in claim.uses}
            pending += filter(None, uses[claim].values())
    graph = {claim: [other for other in used.values() if other] for claim, used in uses.items()}
    refuse_cycle(graph, "proof")
    refuse_homonyms(graph)
    interpreted = interpretations(graph)

    borrowed = {claim for claim in uses if own.get(claim.id) is not claim}
    names = {claim: BUNDLED + claim.id if claim in borrowed and claim.id in own else claim.id for claim in uses}
    taken, keys = {*citable(), *(claim.id for claim in borrowed)}, {claim: claim.id for claim in uses}
    for claim in own.values():
        while keys[claim] in taken or own.get(keys[claim], claim) is not claim:
            keys[claim] += ".own"
        taken.add(keys[claim])

    tasks, repaired = {}, {name for claim in own.values() for name in claim.repairs}
    for claim, used in uses.items():
        hints = []
        for number, hint in enumerate(claim.proof, 1):
            name = found[1] if (found := USE.match(hint)) else ""
            lemma = used.get(name)
            key = keys[lemma] if lemma else name.removeprefix(BUNDLED)
            with at(f"{claim.place}: hint {number}"):
                hints.append((prepared(hint, claim.scope, key), names[lemma] if lemma else None))
        name = names[claim]
        tasks[name] = Task(
            name, keys[claim], claim, claim in borrowed, tuple(hints), name in repaired, interpreted[claim]
        )
    return tasks
