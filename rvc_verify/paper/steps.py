"""What `check` finds out about each step."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class Status(StrEnum):
    SUSPECT = "suspect"
    HOLDS = "holds"
    OPEN = "open"
    DEFINITION = "definition"
    UNREAD = "unread"


@dataclass(frozen=True)
class Origin:
    """Where a hypothesis came from. A convention has no place."""

    kind: str  # such as "the text", "a side note" or "convention: a count is at least 1"
    file: str = ""
    line: int = 0

    def __str__(self) -> str:
        return f"{self.kind}, {self.file}:{self.line}" if self.file else self.kind


@dataclass(frozen=True)
class Hypothesis:
    claim: str
    origin: Origin


@dataclass(frozen=True)
class Counterexample:
    values: dict[str, str]  # from the author's symbols, in LaTeX, to their values
    left: str  # the two sides there, as decimals
    right: str
    difference: str | None = None  # the left minus the right, where their digits do not tell them apart


@dataclass(frozen=True)
class Mend:
    words: str  # with the author's LaTeX between $ signs
    latex: str  # the whole step, mended
    proved: bool  # else it only passed every numerical test
    uses: list[int]  # the step's hypotheses that the mended step needs


@dataclass
class Step:
    file: str
    line: int
    latex: str
    status: Status
    reason: str = ""
    claim: str | None = None
    hypotheses: list[Hypothesis] = field(default_factory=list)
    declared: dict[str, list[str]] = field(default_factory=dict)  # integers, vectors, random and functions
    legend: dict[str, str] = field(default_factory=dict)  # from each name of the claim to its LaTeX
    counterexample: Counterexample | None = None
    mend: Mend | None = None
    set_aside: list[Origin] = field(default_factory=list)  # formulas that could not be met together with nearer ones
    printed: str = ""  # the step in LaTeX without the author's macros
    reading: str = ""  # the same with the brackets that show how it was read

    @property
    def given(self) -> list[Hypothesis]:
        """Of a suspect's hypotheses, those that a reader needs in order to see the slip."""
        chosen = [self.hypotheses[i] for i in self.mend.uses] if self.mend else self.hypotheses
        return [hypothesis for hypothesis in chosen if hypothesis.origin.file]


@dataclass
class Checked:
    documents: list[str]
    steps: list[Step]
    warnings: list[str]
    cache: str = ""  # the text of the cache's file, for the next run

    def having(self, *statuses: Status) -> list[Step]:
        return [step for step in self.steps if step.status in statuses]


@dataclass
class Finding:
    """A hypothesis has the number of its fact among the problem's, or else the words of its convention."""

    status: Status
    reason: str = ""
    claim: str | None = None
    assume: list[tuple[str, int | str]] = field(default_factory=list)
    declared: dict[str, list[str]] = field(default_factory=dict)
    legend: dict[str, str] = field(default_factory=dict)
    counterexample: Counterexample | None = None
    mend: Mend | None = None
    certificate: dict[str, Any] | None = None
    reading: str = ""
    set_aside: list[int] = field(default_factory=list)  # facts that could not be met together with nearer ones
