"""The formulas of a document as chains of links, each read in the light of how the document uses its letters."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, pairwise

from rvc_verify.latex.displays import Chain, Display, cut
from rvc_verify.latex.formulas.groups import nest
from rvc_verify.latex.formulas.nodes import Node, build
from rvc_verify.latex.formulas.parser import Reading
from rvc_verify.latex.formulas.tidy import Tidier, Unreadable
from rvc_verify.latex.formulas.usage import Usage
from rvc_verify.latex.formulas.vocabulary import COMPARISONS, UP_TO_CONSTANT
from rvc_verify.latex.source.document import Document, Formula
from rvc_verify.latex.source.tokens import Token

SIGNS = COMPARISONS | UP_TO_CONSTANT
MAX_DOUBTS = 5


@dataclass(eq=False)
class Passage:
    """A formula, cut into chains."""

    formula: Formula
    number: int  # among the document's formulas
    usage: Usage
    binary_logs: bool
    fault: Unreadable | None = None  # if it could not even be cut

    @cached_property
    def display(self) -> Display:
        try:
            return cut(self.formula.tokens, self.formula.opening.text)
        except Unreadable as fault:
            self.fault = fault
            return Display([], [], [])

    def reading(self, flipped: frozenset[str] = frozenset()) -> Reading:
        return Reading(self.usage, flipped, self.binary_logs)

    @cached_property
    def links(self) -> list[list["Link"]]:
        found = []
        for chain in self.display.chains:
            pairs = pairwise(Side(self, tokens) for tokens in chain.sides)
            found.append([Link(self, chain, i, ends) for i, ends in enumerate(pairs)])
        return found


@dataclass(eq=False)
class Side:
    """It is read once for the two links that share it, and again only where one of its own doubts is flipped."""

    passage: Passage
    tokens: list[Token]

    @cached_property
    def usual(self) -> tuple[Node, list[str]]:
        reading = self.passage.reading()
        return reading.read(nest(self.tokens)), reading.doubts

    def read(self, flipped: frozenset[str]) -> Node:
        node, doubts = self.usual
        return node if flipped.isdisjoint(doubts) else self.passage.reading(flipped).read(nest(self.tokens))


@dataclass(eq=False)
class Link:
    """One relation sign with its two sides."""

    passage: Passage
    chain: Chain
    position: int
    ends: tuple[Side, Side]
    fault: Unreadable | None = field(default=None, init=False)

    @property
    def sign(self) -> Token:
        return self.chain.signs[self.position]

    @property
    def sides(self) -> list[list[Token]]:
        return self.chain.sides[self.position : self.position + 2]

    def read(self, flipped: frozenset[str]) -> Node:
        if self.sign.text not in SIGNS:
            raise Unreadable(self.sign, f"{self.sign.text} is not a comparison of numbers")
        return build(SIGNS[self.sign.text], *(side.read(flipped) for side in self.ends))

    @cached_property
    def usual(self) -> tuple[Node | None, list[str]]:
        """The likeliest reading, and the doubts about it."""
        try:
            return self.read(frozenset()), list(dict.fromkeys(doubt for side in self.ends for doubt in side.usual[1]))
        except Unreadable as fault:
            self.fault = fault
            return None, []

    @property
    def node(self) -> Node | None:
        return self.usual[0]

    def readings(self) -> list[tuple[Node, frozenset[str]]]:
        """The usual one first, then those with one or two doubts settled the other way."""
        node, doubts = self.usual
        found = {node: frozenset[str]()} if node else {}
        for flipped in (frozenset(chosen) for count in (1, 2) for chosen in combinations(doubts[:MAX_DOUBTS], count)):
            with suppress(Unreadable):
                found.setdefault(self.read(flipped), flipped)
        return list(found.items())


def carry_on(passage: Passage, before: Passage | None) -> None:
    """A display that starts with a relation goes on from the display before it."""
    if before and before.formula.is_display and before.display.chains and passage.display.chains:
        first, last = passage.display.chains[0], before.display.chains[-1].sides[-1]
        if not first.sides[0] and last and last[0].source is passage.formula.opening.source:
            first.sides[0] = last


def passages_of(document: Document) -> list[Passage]:
    whole, sections = Usage(), dict[int, Usage]()
    passages: list[Passage] = []
    learnt: dict[tuple[str, ...], Usage] = {}  # most formulas in the text are repeats
    for number, formula in enumerate(document.formulas):
        section = sections.setdefault(formula.section, Usage(whole))
        passages.append(passage := Passage(formula, number, Usage(section), document.binary_logs))
        if formula.is_display:
            carry_on(passage, passages[-2] if number else None)
            for chain in passage.display.chains:
                learn(passage.usage, chain.sides, chain.signs)
        elif len(formula.tokens) > 2:
            if (texts := tuple(token.text for token in formula.tokens)) not in learnt:
                learnt[texts] = Usage()
                with suppress(Unreadable):
                    learn(learnt[texts], [Tidier().tidy(formula.tokens)], [])
            passage.usage = replace(learnt[texts], wider=section)
        section.add(passage.usage)
        section.matrices |= passage.usage.matrices
        whole.add(passage.usage)
    return passages


def learn(usage: Usage, sides: list[list[Token]], signs: list[Token]) -> None:
    with suppress(Unreadable):
        items = nest(sides[0])
        for sign, side in zip(signs, sides[1:], strict=True):
            items += [sign, *nest(side)]
        usage.learn(items)
