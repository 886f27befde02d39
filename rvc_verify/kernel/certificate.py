"""Checks a certificate as a whole, and grants the verdict."""

import hashlib
import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from rvc_verify.errors import InputError
from rvc_verify.kernel.context import Context
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import ANY, POSITIVE, RELATIONS, Condition, domain
from rvc_verify.kernel.interpretation import Interpretation
from rvc_verify.kernel.reader import SELF, Json, Reader, closed_term
from rvc_verify.kernel.rules.quantifiers import opening, require_link
from rvc_verify.kernel.rules.scalars import Subproof
from rvc_verify.kernel.rules.statements import is_probabilistic
from rvc_verify.kernel.shape import LEMMAS, Malformed, check_shape, migrated
from rvc_verify.kernel.spelling import spelt
from rvc_verify.kernel.values import Rejected, Value
from rvc_verify.kernel.witness.finiteness import doubtful_means
from rvc_verify.kernel.witness.models import Model
from rvc_verify.language import Comparison, Statement, Symbol, operations, terms_of, text
from rvc_verify.language.sorts import KEYS
from rvc_verify.verdict import Verdict

FORMAT, VERSION = "rvc_verify certificate", 3
PACKAGE = Path(__file__).resolve().parent.parent
PROOFS = PACKAGE / "proofs" if (PACKAGE / "proofs").is_dir() else PACKAGE.parent / "proofs"  # a wheel, or a clone
AXIOM_FILES = ("axioms.toml", "axioms-richer.toml")
MAX_ACCEPTED = 5000
# From the digest of a statement with its proof to the statements that it follows from. The workers of a run share it.
ACCEPTED: dict[bytes, dict[str, Statement]] = {}
PROOF_KEYS = [key.rstrip("?") for key in LEMMAS[0] if key != "id"]  # all that is read of a statement and its proof


class Undefined(Exception):
    """A term certainly has no value at the witness."""


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    witness: dict[str, str] | None = None
    rests_on: list[str] = field(default_factory=list)  # the unproved lemmas that were used, directly or not
    uses: list[str] = field(default_factory=list)  # the axioms and lemmas that were used directly
    link: str | None = None  # the link that the witness shows up
    reason: str | None = None  # why it is undefined
    constants: dict[str, str] = field(default_factory=dict)  # the values with which a proof goes through
    under: list[str] = field(default_factory=list)  # the definitions of symbols that were used, directly or not


def statement_in(table: Json) -> Statement:
    """That of a table in one of our own claim files."""
    return Statement.parse(table["show"], table.get("assume", []), **{key: table.get(key, []) for key in KEYS})


@lru_cache(maxsize=1)
def axioms() -> dict[str, Statement]:
    files = [tomllib.loads((PROOFS / name).read_text(encoding="utf-8")) for name in AXIOM_FILES]
    return {name: statement_in(table) for file in files for name, table in file["claim"].items()}


@lru_cache(maxsize=MAX_ACCEPTED)
def statement_of(source: str, infinity: bool) -> Statement:
    return Statement.from_json(json.loads(source), infinity)


def stated(data: Json, infinity: bool) -> Statement:
    """The statement of a certificate or of one of its lemmas, with the values that its proof gives the constants."""
    keys = ("claim", "assume", "symbols", *KEYS)
    statement = statement_of(json.dumps({key: data.get(key) for key in keys}), infinity)
    if not statement.constants or data.get("steps") is None or data.get("kind", "proof") != "proof":
        return statement
    values = {name: closed_term(source) for name, source in (data.get("constant_values") or {}).items()}
    if set(values) != statement.constants:
        raise Rejected(f"a proof must give values to exactly {', '.join(sorted(statement.constants))}")
    for term in values.values():
        if operations(term) & statement.symbols.keys():  # in the statement, it would be read as the symbol
            raise Rejected("the value of a constant cannot use a function that a symbol hides")
        Context().require(Context().value_of(term, {}), POSITIVE)
    return statement.with_constants(values)


@dataclass
class Library:
    """The statements that the steps of a certificate may use, with the citations and definitions behind each."""

    symbols: dict[str, Symbol]
    infinity: bool  # in version 1, oo is a variable
    available: dict[str, Statement] = field(default_factory=lambda: dict(axioms()))
    trust: dict[str, set[str]] = field(default_factory=dict)
    definitions: set[str] = field(default_factory=set)  # those that hold under the interpretation
    interpretation: Interpretation | None = None

    def rests_on(self, uses: set[str]) -> set[str]:
        return set().union(*(self.trust.get(name, ()) for name in uses))

    def reader(self, statement: Statement, data: Json, own: Mapping[str, Statement]) -> Reader:
        return Reader.of(statement, data, {**self.available, **own}, self.symbols, self.infinity)

    def check_proof(self, statement: Statement, data: Json) -> set[str]:
        reader = self.reader(statement, data, {SELF: statement})
        context = reader.proof(data["steps"])(opening(statement, self.symbols))
        for link in statement.show if not context.absurd else ():
            context = require_link(context, link, {})
        return reader.uses

    def check_once(self, statement: Statement, data: Json) -> set[str]:
        """A proof that was accepted before is not run again, provided that its ids and names mean what they did."""
        source = json.dumps([data.get("kind", "proof"), *map(data.get, PROOF_KEYS)], ensure_ascii=False)
        formulas = source.replace('"value":', "")  # the key of most steps is a likely name for a symbol too
        symbols = [item for item in sorted(self.symbols.items()) if item[0] in formulas]
        key = hashlib.sha256(f"{source}{self.infinity}{symbols}".encode(errors="surrogatepass")).digest()
        # What is proved of a definition depends on the interpretation, and its text hides which names are built in.
        own = {SELF: statement} if data.get("definition") else {}
        used = ACCEPTED.get(key)
        if used is None or any(own.get(name, self.available.get(name)) != lemma for name, lemma in used.items()):
            used = own | {name: self.available[name] for name in self.check_proof(statement, data)}
            if len(ACCEPTED) >= MAX_ACCEPTED:
                ACCEPTED.clear()
            ACCEPTED[key] = used
        return set(used) - {SELF}

    def check_definition(self, name: str, definition: Statement, entry: Json) -> None:
        """Its steps prove it under the interpretation. Without them, or without one, it is as good as a citation."""
        if stated({**entry, "steps": None}, self.infinity).constants:  # its own steps would choose their values
            raise Rejected("a definition cannot have unnamed constants")
        if self.interpretation is None or entry.get("steps") is None:
            return
        if unproved := self.rests_on(self.check_once(self.interpretation.of_definition(definition), entry)):
            raise Rejected(f"that it can be met rests on {min(unproved)}, which is not proved")
        self.definitions.add(name)

    def add(self, entries: list[Json], interpretation: Mapping[str, str] | None = None) -> None:
        lemmas = [(entry["id"], stated(entry, self.infinity), entry) for entry in entries]
        for _, lemma, _ in lemmas:
            if any(self.symbols.setdefault(name, symbol) != symbol for name, symbol in lemma.symbols.items()):
                raise Rejected("a symbol is declared in two ways")
        # A lemma hides an axiom with its id, so that a new axiom cannot spoil a stored certificate.
        if len({SELF, *(name for name, _, _ in lemmas)}) <= len(lemmas):
            raise Rejected(f"each lemma needs an id of its own, other than {SELF}")
        if interpretation is not None:
            self.interpretation = Interpretation.read(interpretation, self.symbols)
        for name, lemma, entry in lemmas:
            trust = {name}
            try:
                if entry.get("definition"):
                    self.check_definition(name, lemma, entry)
                elif entry.get("steps") is not None:
                    trust = self.rests_on(self.check_once(lemma, entry))
            except Rejected as error:
                raise Rejected(f"lemma {name}: {error}") from None
            self.available[name], self.trust[name] = lemma, trust

    def point_reader(self) -> Reader:
        """What is said of a point rests on no citation or definition."""
        proved = {name: statement for name, statement in self.available.items() if not self.trust.get(name)}
        return Reader.for_point(proved | axioms(), self.infinity)


def check_point(statement: Statement, data: Json, library: Library) -> tuple[Context, Model]:
    """Check that a point meets the assumptions. If the constants have no values, it does so whatever they are."""
    reader = library.point_reader()
    context = reader.proof(data["point_steps"])(Model.opening(statement, library.symbols))
    model = Model.read(statement, data["point"], data.get("laws") or [], context, library.infinity)
    model.require_finite_means()
    proofs = iter(data.get("point_proofs") or [])
    for case in model.cases(context):
        case.check(reader.proof(next(proofs, []))(case.context) if case.is_general else case.context)
    return context, model


def complaint(op: str, args: tuple[Value, ...], failed: Condition) -> str:
    if op in ("/", "**"):
        return "division by zero" if op == "/" else f"{spelt(args[0])} has no power {spelt(args[1])}"
    if op == "Max" and failed[1] is not None:
        return "a Max or Min has no terms"
    if failed[1] is None:
        return f"{op} needs a whole number, not {spelt(failed[0])}: should a variable be declared an integer?"
    return f"{op} is not defined at {spelt(args[0])}"


def check_witness(statement: Statement, data: Json, library: Library) -> Judgement:
    if statement.symbols:
        raise Rejected("a claim about declared symbols has no witness: the kernel does not know what they mean")
    context, model = check_point(statement, data, library)

    def demand(op: str, args: tuple[Value, ...], detail: Any, guarded: bool) -> None:
        failed = [[c for c in conditions if context.fails(*c)] for conditions in domain(op, args)]
        if all(failed) and not guarded:
            raise Undefined(complaint(op, args, failed[0][0]))
        context.demand(op, args, detail)

    if not 0 <= data["link"] < len(statement.show):
        raise Rejected(f"the claim has no link {data['link']}")
    link = statement.show[data["link"]]
    try:
        if data.get("undefined") is not None:
            check_undefined(context, model, link, library.point_reader().proof(data["undefined"]))
        differences = model.differences(model.specialised(link), model.point, demand)
    except Undefined as error:
        model.require_total(context)  # or the fault could lie with the witness's own functions
        return Judgement(Verdict.UNDEFINED, model.description, link=text(link), reason=str(error))
    failing = ANY - RELATIONS[link.op]
    if not any(context.learn_defined(difference).holds(difference, failing) for difference in differences):
        context.require(differences[0], failing)
    return Judgement(Verdict.REFUTED, model.description, link=text(link))


def check_undefined(context: Context, model: Model, link: Comparison, proof: Subproof) -> None:
    """A series or an integral has no value if supposing that it has one leads to a contradiction."""
    if is_probabilistic(model.statement):
        raise Rejected("steps cannot show a term undefined under a distribution")
    link = model.specialised(link)
    for side in (link.left, link.right):
        context = context.learn_terms(partial(evaluate, side, model.point))[0]
    if not proof(context).absurd:
        raise Rejected("that the terms are defined has not been contradicted")
    raise Undefined("a series or an integral does not converge, or one of its terms has no value")


def judge(data: Json, infinity: bool) -> Judgement:
    statement = stated(data, infinity)
    library = Library(dict(statement.symbols), infinity)
    library.add(data.get("lemmas") or [], data.get("interpretation") if data["kind"] == "proof" else None)
    if data["kind"] == "witness":
        return check_witness(statement, data, library)
    if data["kind"] == "proof":
        uses = library.check_once(statement, data)
        # The point and the interpretation together meet the assumptions and the definitions.
        check_point(library.interpretation.of(statement) if library.interpretation else statement, data, library)
        behind = library.rests_on(uses)
        rests_on, under = sorted(behind - library.definitions), sorted(behind & library.definitions)
        verdict = Verdict.CONDITIONAL if rests_on else Verdict.PROVED
        values = {name: data["constant_values"][name] for name in stated({**data, "steps": None}, infinity).constants}
        return Judgement(verdict, None, rests_on, sorted(uses), constants=dict(sorted(values.items())), under=under)
    reader = library.reader(statement, data, {})
    # That the claim writes E[1/draw(1)], which is never finite, is no fault of the assumptions.
    context = opening(statement, library.symbols)
    context = context.changed(written=tuple(one for one in context.written if not doubtful_means(*terms_of(one))))
    if not reader.proof(data["steps"])(context).absurd:
        raise Rejected("the assumptions have not been contradicted")
    if unproved := library.rests_on(reader.uses):  # the fault may lie with the lemma, and not with the assumptions
        raise Rejected(f"the contradiction rests on {min(unproved)}, which is not proved")
    return Judgement(Verdict.VACUOUS, uses=sorted(reader.uses))


def replay(certificate: Any) -> Judgement:
    """The verdict that a certificate earns. Raises Rejected if it earns none, and Malformed if it is not one."""
    if not isinstance(certificate, dict) or certificate.get("format") != FORMAT:
        raise Malformed("not an rvc_verify certificate")
    check_shape(certificate, {"version": int})
    if not 1 <= (version := certificate["version"]) <= VERSION:
        raise Malformed(f"certificate version {version}; this release reads versions 1 to {VERSION}")
    try:
        certificate = migrated(certificate, version)
        check_shape(certificate)
        return judge(certificate, infinity=version > 1)
    except InputError as error:
        raise Malformed(f"malformed certificate: {error}") from None
    except (RecursionError, MemoryError, OverflowError):
        raise Rejected("the certificate is too large or too deeply nested to check") from None
