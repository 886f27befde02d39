"""The HTML report, a function of report.json alone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from markupsafe import Markup

from rvc_verify.report import sentences, words
from rvc_verify.report.html import graph, inline, plots
from rvc_verify.report.html.frame import page, templates
from rvc_verify.report.schema import Claim, ProofStep, Report

ONE_GRAPH = 30  # more claims than this would make one graph a tangle
MOST_CITATIONS = 25  # listed on one card
MOST_DEFINITIONS = 100  # likewise, but folded


@dataclass(frozen=True)
class Chapter:
    id: str
    label: str  # in the table of contents
    title: str
    body: Markup


@dataclass(frozen=True)
class Supplement:
    """What the caller adds to the page: chapters before the list of claims, and a last sentence for some notes."""

    chapters: list[Chapter] = field(default_factory=list)
    after_note: Mapping[str, Markup] = field(default_factory=dict)


def link_to(item: words.Item) -> Markup:
    return Markup('<a href="#claim-{}">{}</a>').format(item["id"], inline.heading(item))


def proof_step(step: ProofStep, claim: Claim, entries: Mapping[str, words.Item]) -> Markup:
    first, *rest = step["words"].split("{}")
    opening = inline.prose(first)
    if (used := step.get("use")) and used in claim["uses"] and used in entries:
        before, _, after = first.rpartition(used)
        opening = inline.prose(before) + link_to(entries[used]) + inline.prose(after)
    pairs = zip(step["formulas"], rest, strict=False)
    return opening + Markup().join(inline.math(source, claim) + inline.prose(after) for source, after in pairs)


def render(report: Report, supplement: Supplement | None = None) -> str:
    claims = words.claims_by_id(report)
    steps: dict[str | None, list[Claim]] = {}
    for claim in report["claims"]:
        steps.setdefault(claim["step_of"], []).append(claim)

    def filters(names: Iterable[str]) -> str:
        """The CSS classes of the filters under which some of these items show."""
        verdicts = {claims[name]["verdict"] if name in claims else "notes" for name in names}
        kinds = {"definitions" if verdict in words.DEFINITIONS else verdict for verdict in verdicts}
        return " ".join(f"is-{kind}" for kind in sorted(kinds))

    body = (
        templates()
        .get_template("report.html")
        .render(
            report=report,
            supplement=supplement or Supplement(),
            entries=words.by_id(report),
            claims=claims,
            papers=words.papers(report),
            steps=steps,
            cause_numbers={name: n for n, cause in enumerate(report["causes"], 1) for name in cause["claims"]},
            connected=any(name in claims for c in report["claims"] for name in (*c["uses"], *c["repairs"])),
            long=len(report["claims"]) > ONE_GRAPH,
            most_citations=MOST_CITATIONS,
            most_definitions=MOST_DEFINITIONS,
            definitions=report.get("definitions", []),
            own_definitions=words.own_definitions(report),
            filters=filters,
            proof_step=proof_step,
            words=words,
            sentences=sentences,
            plots=plots,
            graph=graph,
            heading=inline.heading,
            math=inline.math,
            prose=inline.prose,
            remark=inline.remark,
            say=inline.say,
            values=inline.values,
        )
    )
    return page(report["title"], Markup(body), "A machine check of the mathematics")
