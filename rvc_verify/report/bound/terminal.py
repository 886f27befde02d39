"""An assessment as text."""

import textwrap

from rvc_verify.bounds import Assessment
from rvc_verify.report.bound import summary

WIDTH = 120


def describe(result: Assessment) -> str:
    lines = [f"{name + ':':<12}{value}" for name, value in summary.facts(result)]
    lines += ["", f"Guarantee:  {summary.headline(result)}"]
    lines += [f"Caution:    {caution}." for caution in result.cautions]
    lines += [f"You must ensure that {result.you_must_ensure}."]
    if summary.single(result):
        return "\n".join([*lines, summary.SINGLE_METHOD])
    headings, rows = summary.comparison(result)
    rows = [headings, *rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines += ["", *("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)]
    sources = " ".join(f"[{number}] {cite}." for number, cite in enumerate(summary.citations(result), 1))
    for paragraph in filter(None, (summary.legend(result), sources, summary.definitions(result))):
        lines += ["", *textwrap.wrap(paragraph, WIDTH)]
    return "\n".join(lines)
