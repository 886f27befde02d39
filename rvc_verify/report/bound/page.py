"""An assessment as one offline page: the answer in plain words, the classifier, the table and the plot."""

import json
import re
from pathlib import Path

from markupsafe import Markup

from rvc_verify.bounds import Assessment
from rvc_verify.outputs import write_files
from rvc_verify.report.bound import summary
from rvc_verify.report.bound.plot import plot
from rvc_verify.report.html.frame import page, table

ANSWER = Markup("""<div class="card"><h2 style="margin: 0 0 .5rem; border: 0">{heading}</h2>{cautions}
<p class="lead">{meaning}</p><p>You must ensure that {ensure}.</p></div>
<ul>{facts}</ul>
""")
COMPARISON = Markup("""<h2>The bounds side by side</h2>{table}<p class="note">{legend}</p>
{plot}
<h2>What the bounds rest on</h2>{grounds}""")


def write(result: Assessment, folder: Path) -> Path:
    write_files(folder, {"bound.json": json.dumps(result.to_json(), indent=2) + "\n", "index.html": render(result)})
    return folder / "index.html"


def render(result: Assessment) -> str:
    title = "How many rows you need" if result.target else "What you may claim"
    subject = result.setting.classifiers.description
    if origin := result.origin:
        subject += f", predicting {origin.label!r}" + (f" in {Path(origin.file).name}" if origin.file else "")
    return page(title, _answer(result) + _methods(result), f"Bounds on the true error, for {subject}")


def _answer(result: Assessment) -> Markup:
    guarantee, facts = _typeset(summary.headline(result)), summary.facts(result)
    heading = f"Guarantee: {guarantee}"
    if result.target:
        heading, facts = f"You need {summary.counted(result.n, 'row')}", [*facts, ("Guarantee", guarantee)]
    warning = Markup('<p class="warning"><strong>Caution:</strong> {}.</p>')
    return ANSWER.format(
        heading=heading,
        cautions=Markup().join(map(warning.format, result.cautions)),
        meaning=summary.meaning(result),
        ensure=result.you_must_ensure,
        facts=Markup().join(_fact(name, value) for name, value in facts),
    )


def _fact(name: str, value: str) -> Markup:
    shown = value if name == "Classifier" else _typeset(value)
    return Markup("<li><strong>{}:</strong> {}</li>").format(_typeset(name), shown)


def _methods(result: Assessment) -> Markup:
    if summary.single(result):
        return Markup("<p>{}</p>{}").format(summary.SINGLE_METHOD, plot(result))
    headings, rows = summary.comparison(result)
    return COMPARISON.format(
        table=table(headings, [[*map(_typeset, row)] for row in rows]),
        legend=_typeset(summary.legend(result)),
        plot=plot(result),
        grounds=_grounds(result),
    )


def _grounds(result: Assessment) -> Markup:
    items = Markup().join(Markup("<li>{}</li>").format(_typeset(cite)) for cite in summary.citations(result))
    cited = Markup("<ol>{}</ol>").format(items) if items else Markup("<p>None of them rests on a citation.</p>")
    under = summary.definitions(result)
    return cited + Markup("<p>{}</p>").format(under) if under else cited


def _typeset(words: str) -> Markup:
    """For our own words only: a user's column may be called delta."""
    signs = {"<=": "≤", ">=": "≥", "delta": "δ", "tau": "τ"}
    signed = re.sub(r"<=|>=|\bdelta\b|\btau\b", lambda found: signs[found[0]], words)
    return Markup("R<sub>n</sub>").join(signed.split("R_n"))
