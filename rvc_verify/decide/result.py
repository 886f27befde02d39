"""What the user gets back for one statement. Its parts are plain dictionaries, as they are in JSON."""

from dataclasses import asdict, dataclass, field
from typing import Any, NotRequired, TypedDict

from rvc_verify.verdict import Verdict


class Sides(TypedDict):
    """At a witness: the decimals of the failing link's two sides, or why it is undefined."""

    link: str
    left: NotRequired[str]
    right: NotRequired[str]
    difference: NotRequired[str]  # where the two sides print alike
    undefined: NotRequired[str]


class ProofLine(TypedDict):
    depth: int
    words: str  # with {} for each formula
    formulas: list[str]
    use: NotRequired[str]  # the id of the lemma that the line applies


class Slack(TypedDict):
    value: str
    at: dict[str, str]


class Standstill(TypedDict):
    """Where the search stopped."""

    searched: str
    goal: str | None
    given: list[str]
    failed_hints: list[str]
    slack: Slack | None


def standstill(searched: str) -> Standstill:
    return {"searched": searched, "goal": None, "given": [], "failed_hints": [], "slack": None}


@dataclass(frozen=True)
class Result:
    """The kernel reports `verdict`, `witness`, `constants`, `rests_on`, `under` and `uses`. The rest is commentary."""

    verdict: Verdict
    claim: str
    # Exact values as text in the statement syntax, under keys such as n, a[1], f(u) and P[X == 1].
    witness: dict[str, str] | None = None
    sides: Sides | None = None
    # The unproved claims that the certificate really used, directly or not; and the claims that it used directly.
    rests_on: list[str] = field(default_factory=list)
    uses: list[str] = field(default_factory=list)
    proof: list[ProofLine] = field(default_factory=list)
    # Proved repairs of a refuted claim, each {"words": sentence, "claim": text, "assume": [texts]}.
    advice: list[dict[str, Any]] = field(default_factory=list)
    stuck: Standstill | None = None
    # One for each link of a chain; empty for a single comparison.
    links: list["Result"] = field(default_factory=list)
    certificate: dict[str, Any] | None = None
    constants: dict[str, str] = field(default_factory=dict)  # values that work, if the claim is proved
    under: list[str] = field(default_factory=list)  # the definitions of symbols that the proof used, directly or not
    faults: list[str] = field(default_factory=list)  # tracebacks, if parts of the search crashed; not in the JSON

    def to_json(self) -> dict[str, Any]:
        return asdict(self, dict_factory=lambda items: {key: value for key, value in items if key != "faults"})
