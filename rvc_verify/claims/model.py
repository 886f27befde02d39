"""What a claim file holds. None of it is a verdict."""

from dataclasses import dataclass, field
from pathlib import Path

from rvc_verify.claims.scope import Scope
from rvc_verify.language import Comparison, Formula, General, Statement, Term, chain_text, terms_of, text

FINDING_KINDS = ("slip", "hypothesis", "step", "statement")
WEIGHTS = ("major", "minor", "formality")
NOTE_KINDS = ("definition", "slip", "opinion", "literature", "remark", "experiment")
EVIDENCE_KINDS = ("finite", "simulation")


@dataclass(frozen=True)
class IfFalse:
    """How to describe the claim, should the kernel refute it."""

    kind: str = ""
    matters: str = ""
    transcription: bool = False
    headline: str = ""
    weight: str = ""
    cause: str = ""  # the id of the claim whose fault this one shares
    within: tuple[Comparison, ...] = ()  # where a witness would matter, with definitions written out


@dataclass(frozen=True)
class Solve:
    variable: str
    equation: Comparison  # as written
    printed: Term | None

    @property
    def terms(self) -> list[Term]:
        return [self.equation.left, self.equation.right, *filter(None, [self.printed])]


@dataclass(frozen=True)
class Limit:
    variable: str
    term: Term  # as written
    to: Term | str  # a term, "oo" or "-oo"
    printed: Term | None

    @property
    def terms(self) -> list[Term]:
        return [self.term, *filter(None, [self.printed])]


@dataclass(frozen=True, eq=False)
class Claim:
    id: str
    path: Path
    scope: Scope
    statement: Statement  # every definition written out
    show: tuple[Comparison, ...]  # as written
    assume: tuple[tuple[Comparison, ...] | General, ...]  # as written: a chain, or a general hypothesis
    source: str
    says: str
    cite: str
    proof: tuple[str, ...]  # the hints, as written
    uses: tuple[str, ...]  # the ids that they name
    repairs: tuple[str, ...]
    step_of: str
    if_false: IfFalse
    derive: tuple[Solve | Limit, ...]
    evidence: tuple[str, ...]
    misreading: str | None  # why the statement surely does not mean what is read, with the mend
    defines: bool = False  # it says what its symbols mean, so what is checked is that it can be met

    @property
    def assumptions(self) -> list[str]:
        return [text(entry) if isinstance(entry, General) else chain_text(entry) for entry in self.assume]

    @property
    def written_terms(self) -> tuple[Term, ...]:
        entries = [[entry] if isinstance(entry, General) else list[Formula](entry) for entry in self.assume]
        formulas = [*self.show, *(formula for entry in entries for formula in entry)]
        return (*terms_of(*formulas), *(term for asked in self.derive for term in asked.terms))

    @property
    def place(self) -> str:
        return f"{self.path}: {'definition' if self.defines else 'claim'} {self.id}"


@dataclass(frozen=True)
class Note:
    """An item of the source that is no claim."""

    id: str
    path: Path
    kind: str
    source: str
    says: str
    see: tuple[str, ...]
    observation: str
    transcription: bool


@dataclass(frozen=True)
class Section:
    """One file."""

    path: Path
    title: str
    paper: str
    reference: str
    items: tuple[Claim | Note, ...]


@dataclass(frozen=True)
class Source:
    """One paper: a file, or the files of a folder."""

    title: str
    reference: str
    sections: tuple[Section, ...]


@dataclass(frozen=True)
class Collection:
    sources: tuple[Source, ...]
    claims: dict[str, Claim] = field(default_factory=dict)
    notes: dict[str, Note] = field(default_factory=dict)
