"""The outputs that are plain text: the terminal's lines, the JSON and the referee's note."""

import re
from dataclasses import asdict
from typing import Any

from rvc_verify.paper.steps import Checked, Counterexample, Status, Step

FORMAT, VERSION = "rvc_verify check", 1
SHOWN_VALUES, SHOWN_LATEX = 12, 300
CLOSING = (
    "Each counterexample was checked in exact or interval arithmetic, for the step as a program read it. "
    "The text may give a reason that the program missed."
)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def summary(checked: Checked) -> str:
    count = {status: len(checked.having(status)) for status in Status}
    unchecked = count[Status.OPEN] + count[Status.UNREAD]
    if not checked.steps:
        return "No displayed step was found, so nothing was checked."
    return (
        f"{counted(len(checked.steps), 'step')}: {count[Status.SUSPECT]:,} suspect, {count[Status.HOLDS]:,} proved, "
        f"{counted(count[Status.DEFINITION], 'definition')}, and {unchecked:,} not checked "
        f"({count[Status.OPEN]:,} open, {count[Status.UNREAD]:,} unread)."
    )


def printable(text: str) -> str:
    """A document's text must not steer the terminal."""
    return "".join(character if character.isprintable() or character == "\n" else "?" for character in text)


def difference(example: Counterexample) -> str:
    return f", and the left minus the right is {example.difference}" if example.difference else ""


def point(example: Counterexample, mark: str = "") -> str:
    values = [f"{mark}{name} = {value}{mark}" for name, value in example.values.items()]
    where = f"at {', '.join(values[:SHOWN_VALUES])}{', ...' * (len(values) > SHOWN_VALUES)}: " if values else ""
    return f"{where}the left side is {example.left} and the right side {example.right}{difference(example)}"


def headline(step: Step) -> str:
    return step.mend.words if step.mend else "this step has a counterexample"


def standing(step: Step) -> str:
    assert step.mend
    return "with this edit the step is proved" if step.mend.proved else "with this edit it passes every numerical test"


def terminal(checked: Checked) -> str:
    lines = [f"{warning.replace(': ', ': warning: ', 1)}" for warning in checked.warnings]
    for step in checked.having(Status.SUSPECT):
        assert step.counterexample
        lines.append(f"{step.file}:{step.line}: suspect: {headline(step)}")
        lines.append(f"    {step.latex[:SHOWN_LATEX]}{' ...' * (len(step.latex) > SHOWN_LATEX)}")
        lines.append(f"    {point(step.counterexample)}")
        lines += [f"    given {h.claim} ({h.origin.kind}, line {h.origin.line})" for h in step.given]
        lines += [f"    {standing(step)}"] if step.mend else []
    return printable("\n".join([*lines, summary(checked)]))


def as_json(checked: Checked) -> dict[str, Any]:
    def entry(step: Step) -> dict[str, Any]:
        return {
            **{key: getattr(step, key) for key in ("file", "line", "latex", "status", "reason", "claim")},
            "assume": [hypothesis.claim for hypothesis in step.hypotheses],
            "origins": [asdict(hypothesis.origin) for hypothesis in step.hypotheses],
            **step.declared,
            "legend": step.legend,
            "counterexample": step.counterexample and asdict(step.counterexample),
            "edit": step.mend and asdict(step.mend),
            "set_aside": [asdict(origin) for origin in step.set_aside],
        }

    counts = {status: len(checked.having(status)) for status in Status}
    head = {"format": FORMAT, "version": VERSION, "documents": checked.documents, "counts": counts}
    return head | {"warnings": checked.warnings, "steps": [entry(step) for step in checked.steps]}


def code(text: str) -> str:
    """Markdown that shows the text as it is, whatever it holds."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{' ' * (len(fence) > 1)}{' '.join(text.split())}{' ' * (len(fence) > 1)}{fence}"


def with_code(words: str) -> str:
    return "".join(code(part) if i % 2 else part for i, part in enumerate(words.split("$")))


def referee_note(checked: Checked) -> str:
    names = ", ".join(map(code, checked.documents[:5])) + " and others" * (len(checked.documents) > 5)
    lines = [
        f"# Steps to look at in {names}",
        "",
    ]
    lines += [f"{summary(checked)} A step that was not checked may be right or wrong.", ""]
    for number, step in enumerate(checked.having(Status.SUSPECT), 1):
        assert step.counterexample
        values = ", ".join(code(f"{name} = {value}") for name, value in step.counterexample.values.items())
        sides = f"the left side is {step.counterexample.left} and the right side is {step.counterexample.right}"
        sides += difference(step.counterexample)
        lines += [
            f"## {number}. {code(f'{step.file}:{step.line}')}",
            "",
            f"The step {code(step.latex)} does not seem to hold as printed.",
        ]
        lines.append(f"At {values}, {sides}." if values else f"{sides.capitalize()}.")
        if given := step.given:
            lines.append(f"These values meet {', '.join(f'{code(h.claim)} (line {h.origin.line})' for h in given)}.")
        if step.mend:
            lines.append(f"It looks like a slip: {with_code(step.mend.words)}; {standing(step)}.")
        lines.append("")
    return "\n".join([*lines, CLOSING if checked.having(Status.SUSPECT) else "No step was found suspect.", ""])
