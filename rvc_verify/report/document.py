"""report.json: all that the report shows, and nothing that differs from one run or machine to the next."""

import shlex
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import cast

from rvc_verify.claims.certificates import file_name
from rvc_verify.claims.definitions import examples
from rvc_verify.claims.dependencies import BUNDLED
from rvc_verify.claims.loader import read_section
from rvc_verify.claims.model import Claim, Note, Section
from rvc_verify.claims.runner import FALSE, Outcome, Runner, exit_status
from rvc_verify.claims.scope import Scope
from rvc_verify.decide.api import citable
from rvc_verify.decide.result import Result
from rvc_verify.errors import InputError
from rvc_verify.evidence.sides import sides_near
from rvc_verify.kernel import PROOFS, Rejected
from rvc_verify.kernel.certificate import AXIOM_FILES, axioms
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.language import (
    QUANTITIES,
    App,
    Binder,
    Comparison,
    Term,
    chain_text,
    children,
    map_children,
    text,
)
from rvc_verify.report import schema, words
from rvc_verify.report.causes import causes
from rvc_verify.verdict import Verdict

MAX_PLOTS = 40  # of two sides; findings come first


def certificate_path(name: str) -> str:
    return f"certificates/{file_name(name)}"


def command_for(paths: Sequence[str]) -> str:
    """Paths as seen from the current folder; of one that lies elsewhere, only the name."""
    shown = []
    for path in (Path(path).resolve() for path in paths):
        relative = path.relative_to(Path.cwd()).as_posix() if path.is_relative_to(Path.cwd()) else path.name
        shown.append("./" * relative.startswith("-") + relative)
    return shlex.join(["rvc-verify", "verify", *shown])


class Shortener:
    """Puts the author's defined names back into formulas that the prover wrote out in full."""

    def __init__(self, scope: Scope, uses: Iterable[Term], proved: bool) -> None:
        self.scope, self.proved = scope, proved
        expanded = {use: full for use in uses if isinstance(full := scope.expand(use), App | Binder)}
        self.short = {self.key(full): use for use, full in expanded.items() if children(full)}

    def key(self, term: App | Binder) -> object:
        """The prover rearranges the inside of a root or a sum, but not its normal form.

        That is computed only for a claim with a proof, since then it is known not to take long.
        """
        if self.proved and term.op in ("sqrt", "Sum"):
            with suppress(Rejected):
                return evaluate(term, {})
        return term

    def term(self, term: Term) -> Term:
        if not isinstance(term, App | Binder) or not self.short:
            return term
        return self.short.get(self.key(term)) or map_children(term, self.term)

    def __call__(self, source: str) -> str:
        try:
            links = self.scope.chain(source)
        except InputError:  # a lone term, or a symbol that only a lemma declares
            return source
        return chain_text([Comparison(self.term(link.left), link.op, self.term(link.right)) for link in links])


def result_entry(result: Result, fold: Shortener) -> schema.Decided:
    found = cast(schema.Decided, replace(result, certificate=None, links=[]).to_json())
    sides = found["sides"]
    if found["stuck"]:
        found["stuck"].pop("fault", None)  # a traceback holds the paths of one machine
    return {
        "verdict": str(result.verdict),
        "witness": result.witness,
        "rests_on": result.rests_on,
        "under": [name for name in result.under if name not in result.rests_on],
        "uses": result.uses,
        "sides": sides and {**sides, "link": fold(sides["link"])},
        "stuck": found["stuck"],
        "constant_values": result.constants,
        "proof": [{**step, "formulas": [*map(fold, step["formulas"])]} for step in found["proof"]],
        "advice": [
            {**tip, "claim": fold(tip["claim"]), "assume": [*map(fold, tip["assume"])]} for tip in found["advice"]
        ],
    }


def statement_entry(name: str, claim: Claim, commentary: object = ()) -> schema.Stated:
    """What was claimed: as the author wrote it, and as the kernel read it.

    Of the file's symbols and notation it keeps what the claim or the `commentary` on it can show: with all of them on
    every claim, a report would grow as the square of the file.
    """
    scope, statement = claim.scope, claim.statement
    read = cast(schema.Stated, statement.to_json())
    written: schema.Written = {"show": chain_text(claim.show), "assume": claim.assumptions}
    defined = {name: scope.definitions[name] for name in written_uses(claim).values()}
    definitions: list[schema.Definition] = [
        {"name": name, "parameters": list(d.parameters), "body": text(d.body)} for name, d in defined.items()
    ]
    arguments = {name: list(scope.arguments[name]) for name in statement.symbols}
    names = words.NAME.findall(" ".join(texts_in([read, written, definitions, arguments, commentary])))
    shown = sorted({*names, *(QUANTITIES if statement.classes else ())})
    symbols = {name: scope.symbols[name] for name in shown if name in scope.symbols}
    return {
        **read,
        "id": name,
        "source": claim.source,
        "says": claim.says,
        "cite": claim.cite,
        "written": written,
        "definitions": definitions,
        "symbols": {name: (symbol.arity, symbol.sort) for name, symbol in symbols.items()},
        "meanings": {name: scope.meanings[name] for name in statement.symbols},
        "arguments": arguments,
        "notation": {name: scope.notation[name] for name in shown if name in scope.notation},
    }


def texts_in(data: object) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list | tuple):
        for part in data.values() if isinstance(data, dict) else data:
            yield from texts_in(part)


def written_uses(claim: Claim) -> dict[Term, str]:
    return claim.scope.uses_in(claim.written_terms)


def finding_kind(runner: Runner, name: str) -> str:
    """The author's word for it, or else what the other verdicts show."""
    claim = runner.tasks[name].claim
    if claim.if_false.kind:
        return claim.if_false.kind
    if any(runner.tasks[r].claim.statement.show == claim.statement.show for r in runner.repaired_by(name)):
        return "hypothesis"
    parent = runner.outcomes.get(claim.step_of)
    if parent and parent.result.verdict.stands:
        return "step"
    return "hypothesis" if runner.outcomes[name].result.verdict is Verdict.UNDEFINED else "statement"


def finding_entry(runner: Runner, name: str) -> schema.Finding:
    described = runner.tasks[name].claim.if_false
    return {
        "kind": finding_kind(runner, name),
        "matters": described.matters,
        "transcription": described.transcription,
        "headline": described.headline,
        "weight": described.weight,
        "cause": described.cause,
    }


def claim_entry(runner: Runner, name: str, command: str) -> schema.Claim:
    task, outcome = runner.tasks[name], runner.outcomes[name]
    claim, result = task.claim, outcome.result
    fold = Shortener(claim.scope, written_uses(claim), bool(result.proof))
    decided = result_entry(result, fold)
    links: list[schema.Link] = [
        {"claim": text(written), **result_entry(link, fold)}
        for written, link in zip(claim.show, result.links, strict=False)
    ]
    return {
        **statement_entry(name, claim, [decided, links, outcome.derivations]),
        **decided,
        "links": links,
        "evidence": outcome.evidence,
        "hints": list(claim.proof),
        "step_of": claim.step_of or None,
        "repairs": list(claim.repairs),
        "repaired_by": runner.repaired_by(name),
        "finding": finding_entry(runner, name) if result.verdict in FALSE else None,
        "settled": runner.status(name) == 0,
        "unusable": outcome.unusable,
        "indicts": outcome.indicts,
        "contradicted": outcome.contradicted,
        "objections": [cast(schema.Objection, asdict(found)) for found in runner.objections(name)],
        "derivations": outcome.derivations,
        "plot": None,
        "certificate": certificate_path(name) if result.certificate else None,
        "command": f"{command_for([]) if task.borrowed else command} --only {shlex.quote(claim.id)}",
    }


def definition_entry(runner: Runner, name: str, command: str) -> schema.SymbolDefinition:
    """What the kernel proved is that the examples meet it, so a definition never has a claim's verdict."""
    task, is_met = runner.tasks[name], runner.outcomes[name].result.verdict.stands
    return {
        **claim_entry(runner, name, command),
        "verdict": "definition" if is_met else "unmet",
        "examples": examples(task.claim),
        "borrowed": task.borrowed,
    }


def plot_entry(claim: Claim, entry: schema.Claim, outcome: Outcome) -> schema.Plot | None:
    if not claim.statement.is_scalar:  # no one variable could run along the axis
        return None
    result = outcome.result
    tightest = next((found["tightest"] for found in entry["evidence"] if found.get("tightest")), None)
    shown = result.sides["link"] if result.sides else tightest and tightest.get("link")
    index = next((i for i, link in enumerate(claim.statement.show) if text(link) == shown), 0)
    link = claim.statement.show[index]
    point = result.witness or (tightest["at"] if tightest and link.op != "==" else None)
    if not point or not (curve := sides_near(claim.statement, link, point)):
        return None
    near = "witness" if result.witness else "tightest"
    return {**curve, "link": text(claim.show[index]), "near": near}


def add_plots(runner: Runner, entries: Iterable[schema.Claim]) -> None:
    """Findings first."""
    ordered = sorted(entries, key=lambda entry: not entry["finding"])
    plots = ((e, plot_entry(runner.tasks[e["id"]].claim, e, runner.outcomes[e["id"]])) for e in ordered)
    for entry, plot in islice(((entry, plot) for entry, plot in plots if plot), MAX_PLOTS):
        entry["plot"] = plot


def note_entry(note: Note) -> schema.Note:
    return {
        "id": note.id,
        "kind": note.kind,
        "source": note.source,
        "says": note.says,
        "see": list(note.see),
        "observation": note.observation,
        "transcription": note.transcription,
    }


def library_entries(runner: Runner, entries: Iterable[schema.Claim]) -> list[schema.LibraryEntry]:
    """The axioms and general lemmas that the proofs used, directly or not."""
    used = {name.removeprefix(BUNDLED) for entry in entries for name in entry["uses"] if name not in runner.tasks}
    used.update(ids_used([outcome.result.certificate for outcome in runner.outcomes.values()]))
    wanted = {name for name in used if name in citable()}
    found: list[schema.LibraryEntry] = []
    for path in library_files():
        if len(found) == len(wanted):  # the remaining files need not be read
            break
        for claim in read_section(path, {}).items:
            if isinstance(claim, Claim) and claim.id in wanted:
                name = BUNDLED + claim.id if claim.id in runner.tasks else claim.id
                found.append({**statement_entry(name, claim), "kind": "axiom" if claim.id in axioms() else "lemma"})
    return found


def library_files() -> list[Path]:
    """Those that most proofs use come first."""
    scalar, *richer = (PROOFS / name for name in AXIOM_FILES)
    return [scalar, PROOFS / "lemmas.toml", *richer, *sorted(PROOFS.glob("library/*.toml"))]


def ids_used(certificates: object) -> Iterator[str]:
    """A lemma that many certificates hold is read once."""
    pending, read = [certificates], set()
    while pending:
        match pending.pop():
            case {"rule": "use", "id": str(name)}:
                yield name
            case {"id": name, "steps": steps}:
                pending += [steps] * (name not in read)
                read.add(name)
            case dict(step):
                pending += step.values()
            case list(steps):
                pending += steps


def section_entry(section: Section, present: Container[str]) -> schema.Section:
    return {"title": section.title, "items": [item.id for item in section.items if item.id in present]}


def document(
    runner: Runner, paths: Sequence[str], whole: bool = True, *, title: str = "", plot_all: bool = True
) -> schema.Report:
    """With `whole` false, only the claims that were checked appear. With `plot_all` false, only findings get plots."""
    command, collection = command_for(paths), runner.collection
    checked = {name: task for name, task in runner.tasks.items() if name in runner.outcomes}
    entries = {name: claim_entry(runner, name, command) for name, task in checked.items() if not task.claim.defines}
    definitions = [definition_entry(runner, name, command) for name, task in checked.items() if task.claim.defines]
    own_names = [name for name, task in checked.items() if not task.borrowed]
    own = {name: entry for name, entry in entries.items() if not runner.tasks[name].borrowed}
    add_plots(runner, (entry for entry in own.values() if plot_all or entry["finding"]))
    notes = {name: note_entry(note) for name, note in collection.notes.items() if whole}
    present = {*own_names, *notes}
    sources: list[schema.Source] = []
    for source in collection.sources:
        sections = [section_entry(section, present) for section in source.sections]
        if sections := [section for section in sections if section["items"]]:
            sources.append({"title": source.title, "reference": source.reference, "sections": sections})
    report: schema.Report = {
        "format": schema.FORMAT,
        "version": schema.VERSION,
        "title": title or "; ".join(source.title for source in collection.sources),
        "status": exit_status(map(runner.status, own_names)),
        "causes": [],
        "sources": sources,
        "claims": list(own.values()),
        "definitions": definitions,
        "notes": list(notes.values()),
        "borrowed": [entry for name, entry in entries.items() if name not in own],
        "library": library_entries(runner, [*entries.values(), *definitions]),
        "figures": None,
        "experiment": None,
    }
    report["causes"] = causes(report)
    return report
