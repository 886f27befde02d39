"""The report as terminal text, findings first."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence

from rvc_verify.report import changes, sentences, words
from rvc_verify.report.schema import Cause, Claim, Report
from rvc_verify.report.sentences import as_text

MAX_LISTED = 30  # beyond this, the claims that stand are only counted
WIDTH = 100
Lines = Iterator[tuple[str, str]]  # each with its label


def statement_lines(claim: Claim) -> Lines:
    yield "says" if words.is_definition(claim) else "claim", claim["written"]["show"]
    if claim["written"]["assume"]:
        yield "if", "; ".join(claim["written"]["assume"])
    if declared := sentences.declarations(claim):
        yield "where", as_text(sentences.joined(declared, "; "))
    for link in claim["links"]:
        yield link["verdict"], link["claim"] + " (under definitions)" * words.is_proved_under(link)
    if words.is_definition(claim):
        yield "example", as_text(sentences.examples(claim))


def repair_lines(claim: Claim, claims: Mapping[str, Claim]) -> Lines:
    for name in claim["repaired_by"]:
        if name not in claims:
            yield "repair", name
            continue
        yield "repair", f"{name} {as_text(sentences.change(claim, claims[name]))}"
        if changes.change(claim, claims[name]).restated:
            written = claims[name]["written"]
            yield "", written["show"] + f" if {'; '.join(written['assume'])}" * bool(written["assume"])
    for tip in claim["advice"] if not claim["repaired_by"] else []:
        yield "advice", tip["words"]


def trouble_lines(claim: Claim, claims: Mapping[str, Claim]) -> Lines:
    if claim["witness"]:
        yield "witness", as_text(sentences.point(claim["witness"], claim))
    if claim["sides"]:
        yield "there", as_text(sentences.sides(claim["sides"], claim))
    yield from repair_lines(claim, claims)
    if stuck := words.stuck(claim):
        yield "searched", stuck["searched"]
        if goal := stuck.get("goal"):
            yield "to show", goal
        yield from (("failed hint", hint) for hint in stuck.get("failed_hints") or [])
    if claim["unusable"]:
        yield "not used", f"{', '.join(claim['unusable'])}: only a claim that stands can be used"
    for warning in sentences.warnings(claim):
        yield "warning", as_text(warning)


def support_lines(claim: Claim) -> Lines:
    if constants := claim.get("constant_values"):
        yield "proved with", as_text(sentences.point(constants, claim))
    if claim["cite"]:
        yield "citation", claim["cite"]
    if claim["rests_on"]:
        yield "rests on", ", ".join(claim["rests_on"])
    for number, line in enumerate(textwrap.wrap(", ".join(claim.get("under", [])), WIDTH, break_on_hyphens=False)):
        yield "" if number else "under", line
    for derivation in claim["derivations"]:
        if "failure" in derivation:
            yield "not derived", derivation["failure"]
        name = derivation["variable"] if derivation["kind"] == "solve" else "limit"
        for value in derivation["values"]:
            yield "derived", "; ".join([f"{name} = {value['value']}", *words.derivation_remarks(derivation, value)])
    for evidence in claim["evidence"]:
        yield "evidence", f"{evidence['scope']}: {evidence['summary']}"


def claim_text(claim: Claim, claims: Mapping[str, Claim] | None = None, brief: bool = False) -> str:
    """Given the other `claims`, it says what each repair changes."""
    kind = f" ({words.FINDINGS[claim['finding']['kind']]})" if claim["finding"] else ""
    title = f"{words.verdict(claim).upper()} {claim['id']}{': ' + claim['source'] if claim['source'] else ''}{kind}"
    lines = [*statement_lines(claim), *trouble_lines(claim, claims or {})]
    lines += support_lines(claim) if not brief or claim["contradicted"] else []
    return "\n".join([title, *(f"  {label:<12}{line}" for label, line in lines)])


def cause_text(number: int, cause: Cause, claims: Mapping[str, Claim], papers: Mapping[str, str]) -> str:
    """`papers` is empty where there is only one."""
    places = "; ".join(words.papers_of(cause, papers))
    title = f"== {number}. {words.cause_label(cause).capitalize()}{f' ({places})' if places else ''} =="
    sentence = textwrap.fill(cause["sentence"], WIDTH, break_long_words=False, break_on_hyphens=False)
    shown = [claim_text(claims[name], claims, brief=True) for name in cause["claims"]]
    return "\n\n".join([f"{title}\n{sentence}", *shown])


def standing_line(claim: Claim) -> str:
    """A definition is given in full, since the verdicts under it are worth what it says."""
    line = f"{claim['verdict']:<12}{claim['id']}"
    if words.is_definition(claim):
        written = claim["written"]
        return f"{line}: {written['show']}" + f" if {'; '.join(written['assume'])}" * bool(written["assume"])
    if claim["rests_on"]:
        line += f", resting on {', '.join(claim['rests_on'])}"
    if under := claim.get("under"):
        line += f", under {words.definitions_named(under)}"
    return line


def selected(report: Report, names: Sequence[str]) -> str:
    """These claims in full, and any definition that failed on the way to them."""
    claims = words.claims_by_id(report)
    shown: list[Claim] = [d for d in words.own_definitions(report) if d["id"] in names or not d["settled"]]
    shown += [claim for claim in report["claims"] if claim["id"] in names]
    return "\n\n".join(claim_text(claim, claims) for claim in shown)


def summary(report: Report, more: Sequence[str] = ()) -> str:
    """`more` are blocks of text to put before the closing counts."""
    claims = words.claims_by_id(report)
    papers = words.papers(report) if report["sources"][1:] else {}
    blocks = [cause_text(number, cause, claims, papers) for number, cause in enumerate(report["causes"], 1)]
    if unsettled := words.unsettled(report):
        blocks += ["== Not settled =="] * bool(blocks)
        blocks += [claim_text(claim, claims, brief=True) for claim in unsettled]
    blocks += [claim_text(claim, claims, brief=True) for claim in words.cautioned(report)]
    definitions = words.own_definitions(report)
    if 0 < len(met := [definition for definition in definitions if definition["settled"]]) <= MAX_LISTED:
        blocks.append("\n".join(map(standing_line, met)))
    standing = [claim for claim in report["claims"] if claim["settled"] and not claim["finding"]]
    if 0 < len(standing) <= MAX_LISTED:
        blocks.append("\n".join(map(standing_line, standing)))
    counts = words.verdicts_counted(report["claims"])
    if definitions:
        counts += "; " * bool(counts) + words.counted(len(definitions), "definition")
    return "\n\n".join([*blocks, *more, f"{words.overview(report)}\n{counts}"])
