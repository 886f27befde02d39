"""Sentences with formulas in them. The terminal, the page and the notes each set the same sentence in their own way."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from rvc_verify.report import changes, words
from rvc_verify.report.schema import Claim, Decided, Sides, Stated, SymbolDefinition
from rvc_verify.report.witness import Law, View, tupled, view


@dataclass(frozen=True)
class Formula:
    source: str
    claim: Stated  # whose notation it is written in


@dataclass(frozen=True)
class Value:
    """One variable of a witness."""

    name: str
    value: str
    claim: Stated


Piece = str | Formula | Value
Sentence = list[Piece]


def as_text(sentence: Sentence) -> str:
    def written(piece: Piece) -> str:
        if isinstance(piece, Value):
            return f"{piece.name} = {words.abridged(piece.value)}"
        return piece.source if isinstance(piece, Formula) else piece

    return "".join(map(written, sentence))


def joined(phrases: Iterable[Sentence], separator: str = ", ") -> Sentence:
    found: Sentence = []
    for phrase in phrases:
        found += [separator, *phrase] if found else phrase
    return found


def formulas(sources: Sequence[str], claim: Stated) -> Sentence:
    """Such as: a, b and c."""
    phrases: list[Sentence] = [[Formula(source, claim)] for source in sources]
    return joined([joined(phrases[:-1]), *phrases[-1:]], " and ")


def assignments(shown: View, claim: Stated) -> Sentence:
    phrases: list[Sentence] = []
    for name, value in shown.values:
        phrases.append([*["otherwise "] * (name in shown.defaults), Value(name, value, claim)])
    return joined(phrases + [["and all other entries 0"]] * shown.is_sparse)


def distribution(law: Law, claim: Stated) -> Sentence:
    """Such as: X is 1 or -1 with probability 1/2 each."""
    outcomes: list[Sentence] = [[Formula(tupled(outcome), claim)] for outcome in law.outcomes]
    found: Sentence = ["the "] * law.copies + [Formula(law.subject, claim)]
    found += [" are independent copies, each " if law.copies else " is "]
    found += joined([joined(outcomes[:-1]), outcomes[-1]], " or ")
    if len(set(law.probabilities)) == 1:
        return [*found, " with probability ", Formula(law.probabilities[0], claim), " each"]
    return [*found, " with probabilities ", *formulas(law.probabilities, claim)]


def point(values: Mapping[str, str], claim: Stated) -> Sentence:
    shown = view(values)
    laws = joined((distribution(law, claim) for law in shown.laws), "; and independently, ")
    return joined(filter(None, [assignments(shown, claim), laws]), ", where ")


def sides(values: Sides, claim: Stated) -> Sentence:
    if "undefined" in values:
        return [values["undefined"]]
    if "left" not in values:
        return ["the comparison fails"]
    if "difference" in values:
        both: Sentence = ["both sides are about ", Formula(values["left"], claim)]
        return [*both, ", and the left minus the right is ", Formula(values["difference"], claim)]
    left, right = Formula(values["left"], claim), Formula(values["right"], claim)
    return ["the left side is ", left, " and the right side is ", right]


def failure(result: Decided, claim: Stated) -> Sentence:
    """Such as: fails at n = 1: the left side is 1 and the right side is 2."""
    found: Sentence = ["has no value" if result["verdict"] == "undefined" else "fails"]
    if result["witness"]:
        found += [" at " if view(result["witness"]).values else " where ", *point(result["witness"], claim)]
    if result["sides"]:
        found += [": ", *sides(result["sides"], claim)]
    return found


def change(claim: Stated, repair: Stated) -> Sentence:
    """What the repair does, such as: assumes n >= 2 in place of n >= 1."""
    found = changes.change(claim, repair)
    if found.restated:
        return ["puts another statement in its place"]
    phrases: list[Sentence] = [
        ["has ", Formula(new, repair), " in place of ", Formula(old, claim)] for old, new in found.replaced
    ]
    for definition in repair["definitions"]:
        if definition["name"] in found.redefined:
            phrases.append(["redefines ", Formula(f"{words.head(definition)} == {definition['body']}", repair)])
    added, dropped = formulas(found.added, repair), formulas(found.dropped, claim)
    if added and dropped:
        phrases.append(["assumes ", *added, " in place of ", *dropped])
    elif added or dropped:
        phrases.append(["also assumes ", *added] if added else ["does not assume ", *dropped])
    if found.made_whole:
        phrases.append(["takes ", *formulas(found.made_whole, repair), " to be whole"])
    return joined(phrases, ", and ") or ["changes nothing that is written"]


def headline(claim: Claim, claims: Mapping[str, Claim]) -> Sentence:
    """What is wrong, for a reader who has not seen the claim: in the author's words, or else from the witness."""
    finding = claim["finding"]
    assert finding
    if finding.get("headline"):
        return [finding["headline"]]
    link = (claim["links"] and claim["sides"] and claim["sides"]["link"]) or claim["written"]["show"]
    found: Sentence = [f"In {words.heading(claim)}, ", Formula(link, claim), " ", *failure(claim, claim), "."]
    if claim["repaired_by"]:
        found += [" The repair ", *change(claim, claims[claim["repaired_by"][0]]), "."]
    return [*found, f" {finding['matters']}"] if finding["matters"] else found


def examples(definition: SymbolDefinition) -> Sentence:
    return joined(
        [Formula(head, definition), " = ", Formula(term, definition)] for head, term in definition["examples"].items()
    )


def warnings(claim: Claim) -> list[Sentence]:
    """What the verdict alone does not tell."""
    found: list[Sentence] = [[objection["words"]] for objection in claim.get("objections", [])]
    if claim["indicts"]:
        found.append([words.indictment(claim["indicts"])])
    if claim["contradicted"]:
        found.append([words.CONTRADICTED])
    return found


def why_open(claim: Claim) -> Sentence:
    """Of a claim that is neither settled nor false."""
    meaning = words.BADGES[claim["verdict"]][1]
    return joined(warnings(claim), " ") or [f"{meaning} {claim['stuck']['searched']}" if claim["stuck"] else meaning]


def declarations(claim: Stated, scalar: bool = True) -> list[Sentence]:
    """Such as: X and Y are random. Without `scalar`, whole variables and classes are left out."""
    written = " ".join([claim["written"]["show"], *claim["written"]["assume"]])
    constants = claim.get("constants", [])
    hidden = [name for name in constants if name not in words.NAME.findall(written)] if "~" in written else []
    declared = [
        (claim["integers"] if scalar else [], "is whole", "are whole"),
        (claim["classes"] if scalar else [], "is a set of sign patterns", "are sets of sign patterns"),
        (claim.get("random"), "is random", "are random"),
        (claim.get("functions"), "is any function", "are any functions"),
        (claim.get("vectors"), "is vector-valued", "are vector-valued"),
        (
            [name for name in constants if name not in hidden],
            "is some positive constant",
            "are some positive constants",
        ),
        (
            hidden,
            "is the positive constant that the relation hides",
            "are the positive constants that the relations hide",
        ),
    ]
    return [[*formulas(names, claim), f" {many if names[1:] else one}"] for names, one, many in declared if names]
