"""The findings as a note to paste into a review, in Markdown or LaTeX."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from rvc_verify.report import prose, sentences, words
from rvc_verify.report.math.marks import Typesetter
from rvc_verify.report.math.typeset import latex_formula, latex_text
from rvc_verify.report.schema import Cause, Claim, Report, Stated
from rvc_verify.report.sentences import Formula, Piece, Sentence, Value

# A reader of Markdown may look for tags, links, code and emphasis before it looks for mathematics.
INERT = {"<": r"\lt ", ">": r"\gt ", "*": r"\ast ", "`": "'", "](": "]{}(", r"\$": r"\textdollar ", r"\&": r"\&{}"}


@dataclass(frozen=True)
class Dialect:
    escape: Callable[[str], str]  # of text
    guard: Callable[[str], str]  # of a formula in LaTeX
    display: str
    section: str
    item: str

    def text(self, sentence: str) -> str:
        return self.escape(prose.in_unicode(sentence))

    def inline(self, source: str, claim: Stated) -> str:
        return f"${self.guard(latex_formula(replace(Typesetter.of(claim), inline=True), source))}$"

    def displayed(self, source: str, claim: Stated) -> str:
        return self.display.format(self.guard(latex_formula(Typesetter.of(claim), source)))

    def piece(self, piece: Piece) -> str:
        match piece:
            case Formula(source, claim):
                return self.inline(source, claim)
            case Value(name, value, claim) if Typesetter.of(claim).pieces(f"{name} == {value}"):
                return self.inline(f"{name} == {value}", claim)
            case Value(name, value, claim):
                return f"{self.inline(name, claim)} = {self.text(words.abridged(value))}"
        return self.text(str(piece))

    def say(self, sentence: Sentence) -> str:
        return "".join(map(self.piece, sentence))


def markdown_text(sentence: str) -> str:
    escaped = re.sub(r"([\\`*_\[\]#|~$])", r"\\\1", sentence)
    escaped = re.sub(r"^( *\d*)([-+=]|(?<=\d)[.)](?= ))", r"\1\\\2", escaped)  # else it opens a list or underlines
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def markdown_formula(latex: str) -> str:
    return re.sub("|".join(map(re.escape, INERT)), lambda found: INERT[found[0]], latex).replace("  ", " ").strip()


MARKDOWN = Dialect(markdown_text, markdown_formula, "\n\n$$\n{}\n$$\n\n", "## {}\n\n{}\n", "### {}\n\n{}\n")
LATEX = Dialect(latex_text, str, "\n\\[\n{}\n\\]\n", "\\subsection*{{{}}}\n{}\n", "\\paragraph{{{}}}\n{}\n")


def stated(dialect: Dialect, claim: Stated, show: str, assume: list[str]) -> str:
    given = "; ".join(dialect.inline(chain, claim) for chain in assume)
    return (f" for {given}," if assume else "") + dialect.displayed(show, claim)


def legend(dialect: Dialect, claim: Stated, known: set[str]) -> str:
    """Explains each name that the paragraph has not explained yet."""
    parts = [dialect.inline(f"{words.head(d)} == {d['body']}", claim) for d in claim["definitions"]]
    parts += map(dialect.say, sentences.declarations(claim))
    for name, meaning in claim["meanings"].items():
        parts.append(f"{dialect.inline(words.symbol_head(claim, name), claim)} is {dialect.text(meaning)}")
    fresh = [part for part in parts if part not in known]
    known.update(fresh)
    return f"Here {'; '.join(fresh)}. " if fresh else ""


def standing(repair: Claim, claims: Mapping[str, Claim]) -> str:
    if repair["cite"]:
        return f"cited: {repair['cite']}"
    citations = dict.fromkeys(claims[name]["cite"] or f"the definition {name}" for name in repair["rests_on"])
    proved = f"proved under {words.definitions_named(under)}" if (under := repair.get("under")) else "proved"
    return f"{proved}, given: {'; '.join(citations)}" if citations else proved


def finding_text(dialect: Dialect, claim: Claim, claims: Mapping[str, Claim]) -> Iterator[str]:
    finding, known = claim["finding"], set[str]()
    assert finding
    yield dialect.text(claim["says"]) + " " * bool(claim["says"])
    yield "The claim is that" + stated(dialect, claim, claim["written"]["show"], claim["written"]["assume"])
    yield legend(dialect, claim, known)
    sides = claim["sides"]
    subject: Sentence = ["The link ", Formula(sides["link"], claim)] if claim["links"] and sides else ["This"]
    yield dialect.say([*subject, " ", *sentences.failure(claim, claim), ". "])
    for repair in (claims[name] for name in claim["repaired_by"]):
        yield "\n\n" + dialect.say([f"A repair ({standing(repair, claims)}) ", *sentences.change(claim, repair)])
        if repair["claim"] == claim["claim"]:
            yield ". "
        else:
            yield ":" + stated(dialect, repair, repair["written"]["show"], repair["written"]["assume"])
        yield legend(dialect, repair, known)
    for tip in claim["advice"][:1] if not claim["repaired_by"] else []:
        yield "\n\nA repair (proved) is that" + stated(dialect, claim, tip["claim"], tip["assume"])
    for warning in sentences.warnings(claim):
        yield "\n\n" + dialect.say(warning)
    remarks = [finding["matters"], words.TRANSCRIPTION if finding["transcription"] else ""]
    yield "\n\n" + dialect.text(" ".join(filter(None, remarks)))


def cause_text(
    dialect: Dialect, number: int, cause: Cause, claims: Mapping[str, Claim], papers: Mapping[str, str]
) -> Iterator[str]:
    """`papers` is empty where there is only one."""
    title = f"{number}. {words.cause_label(cause).capitalize()}"
    yield dialect.section.format(title, dialect.say(sentences.headline(claims[cause["claims"][0]], claims)))
    for name in cause["claims"]:
        place = words.heading(claims[name]) + (f" ({papers[name]})" if papers else "")
        body = re.sub(r" *\n\n+", "\n\n", "".join(finding_text(dialect, claims[name], claims)))
        yield dialect.item.format(dialect.text(place), body.rstrip())


def paragraphs(dialect: Dialect, report: Report) -> Iterator[str]:
    claims = words.claims_by_id(report)
    papers = words.papers(report) if report["sources"][1:] else {}
    assurance = " Each witness below was checked in exact or interval arithmetic." if report["causes"] else ""
    yield f"{dialect.text(words.overview(report))}{assurance}\n"
    for number, cause in enumerate(report["causes"], 1):
        yield from cause_text(dialect, number, cause, claims, papers)
    if slips := [note for note in report["notes"] if note["kind"] == "slip"]:
        places = {note["id"]: words.heading(note) + (f" ({papers[note['id']]})" if papers else "") for note in slips}
        lines = [dialect.text(f"{places[note['id']]}: {note['says']}") for note in slips]
        lines += ["Some may be the transcription's."] * any(note["transcription"] for note in slips)
        yield dialect.section.format("Slips of notation", "\n\n".join(lines))
    for title, listed in (("Not settled", words.unsettled(report)), ("Cautions", words.cautioned(report))):
        openings = [(f"{words.heading(claim)} ({words.verdict(claim)}). ", claim) for claim in listed]
        if lines := [dialect.say([opening, *sentences.why_open(claim)]) for opening, claim in openings]:
            yield dialect.section.format(title, "\n\n".join(lines))


def markdown_note(report: Report) -> str:
    return "\n".join([f"# Findings: {MARKDOWN.text(report['title'])}\n", *paragraphs(MARKDOWN, report)])


def latex_note(report: Report) -> str:
    opening = "\\documentclass{article}\n\\usepackage[T1]{fontenc}\n\\usepackage{amsmath,amssymb}\n\\begin{document}"
    title = f"\\section*{{Findings: {LATEX.text(report['title'])}}}\n"
    return "\n".join([opening, "\\sloppy", title, *paragraphs(LATEX, report), "\\end{document}\n"])
