"""What every form of the report says in the same words."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeGuard

from rvc_verify.numeric.derived import DerivedValue
from rvc_verify.report.schema import (
    Cause,
    Claim,
    Decided,
    Definition,
    Derivation,
    LibraryEntry,
    Note,
    Report,
    Source,
    Stated,
    Stuck,
    SymbolDefinition,
    Weight,
)

Item = Claim | Note | LibraryEntry
NAME = re.compile(r"[^\W\d][\w']*")  # in a formula
LONGEST_CLASS = 100  # characters, in the terminal and the exported notes
FEW_DEFINITIONS = 5  # beside a verdict, more than these are counted or folded

# A sign and a word go with each colour.
VERDICTS = {
    "proved": ("✓", "The kernel accepted a proof from the axioms alone."),
    "conditional": ("⇒", "The kernel accepted a proof that rests on the citations named with it."),
    "cited": (
        "◇",
        "Taken from the literature or from a definition, and not proved here; tested wherever it can be evaluated.",
    ),
    "refuted": ("✗", "An exact witness meets the assumptions and violates the statement."),
    "undefined": ("!", "An exact witness meets the assumptions and leaves a term without a value."),
    "vacuous": ("∅", "The assumptions contradict one another."),
    "unknown": ("?", "Neither a proof nor a witness was found."),
}
# A definition of symbols has one of these in place of a verdict.
DEFINITIONS = {
    "definition": ("≡", "Says what symbols mean. It is not proved: the kernel checked only that an example meets it."),
    "unmet": ("!", "A definition that no example is known to meet. No proof may use it."),
}
BADGES = VERDICTS | DEFINITIONS
UNDER = (
    "A claim that is proved under definitions holds for every meaning of its symbols that meets them. "
    "That they say what the source means, and no more, is for the reader to confirm."
)
UNMET_HERE = "taken on trust here, since no point was found that meets both its examples and the assumptions"
# The gravest first.
FINDINGS = {
    "statement": "false statement",
    "hypothesis": "missing hypothesis",
    "step": "wrong step under a true result",
    "slip": "slip of notation",
}
WEIGHTS: dict[Weight, str] = {
    "major": "a stated result or conclusion is wrong",
    "minor": "a slip, a step or a hypothesis that is easily mended",
    "formality": "a reader would supply what is missing",
}
NOTES = {
    "definition": "definition",
    "slip": "slip of notation",
    "opinion": "opinion",
    "literature": "literature",
    "remark": "remark",
    "experiment": "observation",
}
QUANTITIES = {
    "dim(F)": "the sample size n: a class F is a nonempty set of patterns of 0 and 1, each of length n",
    "size(F)": "the number of its patterns",
    "vcdim(F)": "its VC dimension on the sample",
    "rademacher(F)": "the mean of the Rademacher penalty over the random signs, given the sample",
    "tail(F, t)": "the probability that the penalty exceeds t, given the sample",
    "cover(F, r)": "the share of the cube within normalised Hamming distance r of a pattern",
}
TRANSCRIPTION = "The slip may be the transcription's and not the author's."
CONTRADICTED = "A test contradicts this claim, although the kernel cannot repeat that test. See its evidence."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def heading(item: Item | Stated) -> str:
    return item["source"] or item["id"]


def by_id(report: Report) -> dict[str, Item]:
    everything: list[Item] = [*report["library"], *report["notes"], *claims_by_id(report).values()]
    return {item["id"]: item for item in everything}


def claims_by_id(report: Report) -> dict[str, Claim]:
    """With the definitions, which proofs use as they do claims."""
    return {claim["id"]: claim for claim in (*report["claims"], *report["borrowed"], *report.get("definitions", []))}


def is_definition(claim: Claim) -> TypeGuard[SymbolDefinition]:
    return claim["verdict"] in DEFINITIONS


def own_definitions(report: Report) -> list[SymbolDefinition]:
    return [definition for definition in report.get("definitions", []) if not definition["borrowed"]]


def is_proved_under(result: Decided) -> bool:
    return result["verdict"] == "proved" and bool(result.get("under"))


def verdict(result: Decided) -> str:
    """A whole theorem can be stated as a definition, so `proved` never stands alone where one was used."""
    if result["verdict"] == "unmet":
        return "unmet definition"
    return "proved under definitions" if is_proved_under(result) else result["verdict"]


def definitions_named(names: Sequence[str]) -> str:
    if len(names) > FEW_DEFINITIONS:
        return counted(len(names), "definition")
    return f"the definition{'s' * (len(names) > 1)} {', '.join(names)}"


def items(source: Source) -> list[str]:
    return [name for section in source["sections"] for name in section["items"]]


def papers(report: Report) -> dict[str, str]:
    """The title of the paper that each claim or note belongs to."""
    return {name: source["title"] for source in report["sources"] for name in items(source)}


def papers_of(cause: Cause, titles: Mapping[str, str]) -> list[str]:
    return list(dict.fromkeys(titles[name] for name in cause["claims"] if name in titles))


def cause_label(cause: Cause) -> str:
    return f"{cause['weight']}: {FINDINGS[cause['kind']]}"


def open_claims(report: Report) -> list[Claim]:
    """Not settled, and yet no finding: unknown, vacuous, or contradicted by a test."""
    return [claim for claim in report["claims"] if not claim["settled"] and not claim["finding"]]


def unsettled(report: Report) -> list[Claim]:
    """Definitions come first: one that fails leaves open the claims that use it."""
    return [*(entry for entry in own_definitions(report) if not entry["settled"]), *open_claims(report)]


def cautioned(report: Report) -> list[Claim]:
    """They stand, but the reader should know something about them."""
    return [
        claim for claim in report["claims"] if claim["settled"] and not claim["finding"] and claim.get("objections")
    ]


def is_objected_to(claim: Claim) -> bool:
    return any(objection["fails"] for objection in claim.get("objections", []))


def stuck(claim: Claim) -> Stuck | None:
    """Where the search stopped, unless an objection is the reason why there is no verdict."""
    return None if is_objected_to(claim) else claim["stuck"]


def tally(report: Report) -> dict[str, int]:
    counts = Counter(claim["verdict"] for claim in report["claims"])
    return {verdict: counts[verdict] for verdict in VERDICTS if counts[verdict]}


def verdicts_counted(claims: Iterable[Claim]) -> str:
    """Such as: 5 proved (2 under definitions), 1 cited."""
    claims = list(claims)
    counts, under = Counter(claim["verdict"] for claim in claims), sum(map(is_proved_under, claims))
    remarks = {"proved": f" ({under} under definitions)"} if under else {}
    return ", ".join(f"{counts[name]} {name}{remarks.get(name, '')}" for name in VERDICTS if counts[name])


def findings_counted(report: Report) -> str:
    """Causes are counted first: one omission can fell many claims."""
    if not report["causes"]:
        return "None was found false."
    weights = Counter(cause["weight"] for cause in report["causes"])
    nouns = {"formality": "formality" if weights["formality"] == 1 else "formalities"}
    shares = ", ".join(f"{weights[weight]} {nouns.get(weight, weight)}" for weight in WEIGHTS if weights[weight])
    false = [claim for claim in report["claims"] if claim["finding"]]
    repaired = sum(bool(claim["repaired_by"]) for claim in false)
    found = f"{counted(len(report['causes']), 'fault')} found ({shares}), by which {counted(len(false), 'claim')}"
    found += " fails as written" if len(false) == 1 else " fail as written"
    if not repaired:
        return f"{found}."
    if repaired < len(false):
        return f"{found}, {repaired} of them with a repair that stands."
    return f"{found}; {'it' if repaired == 1 else 'each'} has a repair that stands."


def overview(report: Report) -> str:
    parts = [f"{counted(len(report['claims']), 'claim')} examined.", findings_counted(report)]
    if cited := tally(report).get("cited"):
        parts.append(f"{counted(cited, 'claim')} {'is' if cited == 1 else 'are'} cited and not proved here.")
    if under := sum(map(is_proved_under, report["claims"])):
        parts.append(f"{counted(under, 'claim')} {'is' if under == 1 else 'are'} proved under definitions of symbols.")
    if left := open_claims(report):
        objected = sum(map(is_objected_to, left))
        share = "" if objected == len(left) else f"{objected} of them "
        reason = f", {share}because of a fault in a citation or in how a statement is written" if objected else ""
        parts.append(f"{len(left)} {'are' if left[1:] else 'is'} not settled{reason}.")
    if faulty := sum(not definition["settled"] for definition in own_definitions(report)):
        parts.append(f"{counted(faulty, 'definition')} failed {'its' if faulty == 1 else 'their'} check.")
    return " ".join(parts)


def head(definition: Definition) -> str:
    name, parameters = definition["name"], ", ".join(definition["parameters"])
    if name.endswith("[]"):  # of a sequence
        return f"{name[:-1]}{parameters}]"
    return f"{name}({parameters})" if parameters else name


def abridged(value: str) -> str:
    """A class as a witness can have thousands of patterns. Any other value is given in full."""
    if not value.startswith("{") or len(value) <= LONGEST_CLASS:
        return value
    first, *others = value.split(",")
    return f"{first}, ...}} ({len(others) + 1:,} patterns, all in report.json)"


def indictment(citations: Sequence[str]) -> str:
    return f"This false claim follows from {', '.join(citations)}, so a citation there is false as it is stated."


def derivation_remarks(derivation: Derivation, value: DerivedValue) -> list[str]:
    """What the kernel and mpmath make of one derived value."""
    stands, remarks = ("proved", "conditional"), []
    if derivation["kind"] == "solve":
        confirmed = value["verdict"] in stands
        remarks.append(
            "the kernel confirms it" if confirmed else f"as a solution it is {value['verdict']} in the kernel"
        )
        if value["solves"] is not None:
            check = f"mpmath agrees to {derivation['digits']} digits" if value["solves"] else "mpmath disagrees"
            remarks.append(f"{check} at {counted(derivation['points'], 'point')}")
    elif approach := derivation["approach"]:
        remarks.append("mpmath's values close in on it" if approach["closes_in"] else "mpmath does not confirm it")
    if value.get("printed_verdict") in stands:
        remarks.append("proved equal to the printed form")
    elif value["is_printed"] is False or value.get("printed_verdict") == "refuted":
        remarks.append("not the printed form")
    elif value["is_printed"]:
        remarks.append("numerically equal to the printed form")
    return remarks


def symbol_head(claim: Stated, name: str) -> str:
    """A declared symbol with letters for its arguments."""
    letters = claim["arguments"].get(name) or [f"x{i + 1}" for i in range(claim["symbols"][name][0])]
    return head({"name": name, "parameters": letters, "body": ""})
