"""Turns each link of a document into a problem that stands alone, so that it can go to a worker or to the cache."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from rvc_verify.latex.formulas.nodes import Node, latex_of, walk
from rvc_verify.latex.formulas.sorts import Arrays, quantities
from rvc_verify.latex.source.document import Document
from rvc_verify.latex.source.tokens import Token, as_typed, extent, joined
from rvc_verify.paper.context import wording
from rvc_verify.paper.context.comments import Comment, read_comment
from rvc_verify.paper.context.facts import Fact, across
from rvc_verify.paper.context.gathering import Context
from rvc_verify.paper.context.relevance import relevant
from rvc_verify.paper.links import Link, passages_of
from rvc_verify.paper.steps import Status, Step

EXCUSES = ("base", "reach")  # doubts whose other answer can excuse a step, but is too far-fetched to prove it
PRINTED = {"\\lvert": "|", "\\rvert": "|", "\\lVert": "\\|", "\\rVert": "\\|"}


@dataclass(frozen=True)
class Option:
    """One reading of a step, with the facts that bear on it."""

    node: Node
    facts: tuple[Fact, ...]
    may_hold: bool = True


@dataclass(frozen=True)
class Problem:
    options: tuple[Option, ...]  # the usual reading first
    matrices: frozenset[str] = frozenset()
    vectors: frozenset[str] = frozenset()
    random: frozenset[str] = frozenset()
    shortcut: Node | None = None  # from its left side to the right side of the next step
    neighbours: tuple[Node | None, Node | None] = (None, None)  # the steps that share its left and its right side
    is_definition: bool = False
    is_assumed: bool = False
    is_alone: bool = False  # its chain has no other step
    typed: str = ""  # its stretch of the source
    start: int = field(default=0, compare=False)  # of that stretch

    def arrays(self) -> Arrays:
        return Arrays(self.matrices, self.vectors)

    @property
    def facts(self) -> list[Fact]:
        return [fact for option in self.options for fact in option.facts]

    @property
    def key(self) -> str:
        """It changes with all that the verdict depends on, and not with the lines on which things stand."""
        options = [
            (
                option.node.key,
                option.may_hold,
                [(f.node.key, f.origin.kind, f.distance, f.defines) for f in option.facts],
            )
            for option in self.options
        ]
        sorts = [sorted(letters) for letters in (self.matrices, self.vectors, self.random)]
        flags = (
            self.is_definition,
            self.is_assumed,
            self.is_alone,
            [n and n.key for n in (self.shortcut, *self.neighbours)],
        )
        return hashlib.sha256(repr((options, sorts, flags, self.typed)).encode()).hexdigest()[:32]


def is_definition(link: Link) -> bool:
    node = link.node
    if link.sign.text in (":=", "=:"):
        return True
    if node is None or node.op != "==" or link.position:
        return False
    is_name = node.args[0].op in ("name", "opaque") and node.args[0] not in quantities(node.args[1])
    return is_name and (wording.is_defining(link.passage.formula) or link.chain.joint.startswith("where"))


def step_of(link: Link) -> Step:
    left, right = link.sides
    latex = f"{as_typed(left)} {as_typed([link.sign])} {as_typed(right)}"
    if len(as_typed([link.sign])) > 40:  # the sign came from a macro that holds the sides too
        latex = as_typed([*left, link.sign, *right])
    printed = joined(token.spelt(PRINTED.get(token.text, token.text)) for token in (*left, link.sign, *right))
    step = Step(link.sign.source.name, link.sign.line, latex.strip(), Status.OPEN, printed=printed)
    if link.node is None and link.fault:
        where = f" (line {link.fault.token.line})" if link.fault.token else ""
        step.status, step.reason = Status.UNREAD, f"{link.fault}{where}"
    if link.sign.text in (":=", "=:"):
        step.status, step.reason = Status.DEFINITION, ""
    return step


def problems_of(document: Document) -> Iterator[tuple[Step, Problem | None]]:
    passages = passages_of(document)
    context, comments = Context(passages), dict[Token, Comment]()
    for passage in passages:
        formula = passage.formula
        for token in formula.directives:
            if token not in comments:
                comments[token] = read_comment(token, passage, document.expander)
        if not formula.is_display or formula.ignored:
            continue
        if passage.fault:
            opening = formula.opening
            yield (
                Step(
                    opening.source.name, opening.line, as_typed(formula.tokens)[:200], Status.UNREAD, str(passage.fault)
                ),
                None,
            )
        own = [comments[token] for token in formula.directives]
        for links in passage.links:
            for link in links:
                yield step_of(link), problem_of(link, links, context, own) if link.node else None


def option_of(node: Node, flipped: frozenset[str], facts: list[Fact]) -> Option:
    if "base" in flipped:  # the facts were read to the usual base
        facts = [fact for fact in facts if all(part.op not in ("log", "log2") for part in walk(fact.node))]
    return Option(node, tuple(relevant(node, facts)), flipped.isdisjoint(EXCUSES))


def matrices_in(option: Option, letters: frozenset[str]) -> frozenset[str]:
    nodes = option.node, *(fact.node for fact in option.facts if fact.node.op != "whole")
    shown = "".join(map(latex_of, nodes)) if letters else ""
    return frozenset(letter for letter in letters if letter in shown)


def problem_of(link: Link, links: list[Link], context: Context, comments: list[Comment]) -> Problem:
    facts = [*(fact for comment in comments for fact in comment.facts), *context.at(link)]
    defines = is_definition(link)
    readings = link.readings()[: 1 if defines else None]
    options = tuple(option_of(node, flipped, [] if defines else facts) for node, flipped in readings)
    source, start, end = extent([*link.sides[0], link.sign, *link.sides[1]])
    return Problem(
        options,
        typed=source.text[start:end],
        start=start,
        is_definition=defines,
        is_alone=len(links) == 1,
        matrices=matrices_in(options[0], link.passage.usage.all_matrices()),
        vectors=frozenset(letter for comment in comments for letter in comment.vectors),
        random=frozenset(letter for comment in comments for letter in comment.random),
        shortcut=across(links[link.position : link.position + 2]) if links[link.position + 1 :] else None,
        neighbours=(
            links[link.position - 1].node if link.position else None,
            next((n.node for n in links[link.position + 1 :]), None),
        ),
        is_assumed=(link is links[-1] and context.leads_to_contradiction(link.passage))
        or (len(links) == 1 and wording.is_assumed(link.passage.formula))
        or any(chain.joint == "\\iff" for chain in link.passage.display.chains),
    )
