"""The shape of report.json. docs/report.md says what each key means.

A key is NotRequired if some claims lack it, or if reports that users have stored do.
"""

from collections.abc import Mapping
from typing import Literal, NotRequired, TypedDict

from rvc_verify.evidence.records import Curve, Evidence
from rvc_verify.numeric.derived import Derivation

FORMAT, VERSION = "rvc_verify report", 1
Point = dict[str, str]  # exact values as text, by name
Weight = Literal["major", "minor", "formality"]


class Definition(TypedDict):
    name: str
    parameters: list[str]
    body: str


class Written(TypedDict):
    show: str
    assume: list[str]


class Stated(TypedDict):
    """A statement, as the kernel read it and as its author wrote it."""

    id: str
    source: str
    says: str
    cite: str
    claim: str
    assume: list[str]
    integers: list[str]
    classes: list[str]
    vectors: NotRequired[list[str]]
    random: NotRequired[list[str]]
    functions: NotRequired[list[str]]
    constants: NotRequired[list[str]]
    written: Written
    definitions: list[Definition]
    symbols: dict[str, tuple[int, Literal["real", "integer", "class"]]]  # arity and sort
    meanings: dict[str, str]
    arguments: dict[str, list[str]]
    notation: dict[str, str]


class Sides(TypedDict, total=False):
    """The failing link at the witness: both values, or why one has none."""

    link: str
    left: str
    right: str
    difference: str  # where the digits shown do not tell the sides apart
    undefined: str


class ProofStep(TypedDict):
    depth: int
    words: str  # with {} for each formula
    formulas: list[str]
    use: NotRequired[str | None]  # the id that the words name


class Advice(TypedDict):
    words: str
    claim: str
    assume: list[str]


class Stuck(TypedDict):
    searched: str
    goal: NotRequired[str | None]
    given: NotRequired[list[str]]
    failed_hints: NotRequired[list[str]]
    fault: NotRequired[str]  # never stored


class Decided(TypedDict):
    verdict: str
    witness: Point | None
    sides: Sides | None
    rests_on: list[str]
    under: NotRequired[list[str]]  # the definitions of symbols that the proof takes as given
    uses: list[str]
    stuck: Stuck | None
    proof: list[ProofStep]
    advice: list[Advice]
    constant_values: NotRequired[Point]  # with which the claim was proved


class Link(Decided):
    claim: str


class Plot(Curve):
    link: str
    near: str


class Finding(TypedDict):
    kind: str
    matters: str
    transcription: bool
    headline: NotRequired[str]  # this and the next two are the author's, and empty where none was given
    weight: NotRequired[str]
    cause: NotRequired[str]


class Objection(TypedDict):
    kind: str
    words: str
    claims: list[str]  # those at fault
    fails: bool  # else it is only a caution


class Claim(Stated, Decided):
    links: list[Link]
    evidence: list[Evidence]
    hints: list[str]
    step_of: str | None
    repairs: list[str]
    repaired_by: list[str]
    finding: Finding | None
    settled: bool
    unusable: list[str]
    indicts: list[str]
    contradicted: bool
    objections: NotRequired[list[Objection]]
    derivations: list[Derivation]
    plot: Plot | None
    certificate: str | None
    command: str


class SymbolDefinition(Claim):
    """A [definition.ID]. Its `verdict` is "definition" or "unmet"; its proof and certificate are about its examples."""

    examples: dict[str, str]  # from a symbol with its arguments to a term
    borrowed: bool


class LibraryEntry(Stated):
    kind: str


class Note(TypedDict):
    id: str
    kind: str
    source: str
    says: str
    see: list[str]
    observation: str
    transcription: bool


class Section(TypedDict):
    title: str
    items: list[str]


class Source(TypedDict):
    title: str
    reference: str
    sections: list[Section]


class Cause(TypedDict):
    claims: list[str]  # the one that shows it best comes first
    weight: Weight
    kind: str
    sentence: str


class Report(TypedDict):
    format: str
    version: int
    title: str
    status: int
    causes: list[Cause]  # `folder.read_report` supplies it for a report that was stored without
    sources: list[Source]
    claims: list[Claim]
    definitions: NotRequired[list[SymbolDefinition]]
    notes: list[Note]
    borrowed: list[Claim]
    library: list[LibraryEntry]
    # Only the bundled sources have these, and only they know what is in them.
    figures: Mapping[str, object] | None
    experiment: Mapping[str, object] | None
