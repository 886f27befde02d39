"""Text to tokens, each of which remembers where its author typed it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from pylatexenc.latexwalker import LatexWalker, LatexWalkerEndOfStream
from pylatexenc.macrospec import LatexContextDb

PARAGRAPH = "\\par"
DIRECTIVE = "%rvc:"  # the start of the token of a `% rvc:` comment
PLAIN = re.compile(r"[A-Za-z]+|\s+|.", re.DOTALL)
AT_LETTERS = re.compile(r"@[@A-Za-z]*")
VERBATIM = re.compile(r"\s*\{((?:[Vv]erbatim|lstlisting|minted|comment|alltt|filecontents)\*?)\}")
COMMENT = re.compile(r"%+\s*rvc:(.*)")


@dataclass(frozen=True, eq=False)
class Source:
    name: str  # a file, relative to the working folder
    text: str


class Token(NamedTuple):
    """A command, a run of letters, a space or one other character. What a macro supplies has the place of its call."""

    text: str
    source: Source
    line: int
    start: int
    end: int
    depth: int = 0  # of macros inside one another

    @property
    def place(self) -> str:
        return f"{self.source.name}:{self.line}"

    def spelt(self, text: str) -> "Token":
        if text == self.text:
            return self
        return Token(text, self.source, self.line, self.start, self.end, self.depth)


@cache
def no_macros() -> Any:
    """pylatexenc only finds the tokens; what they mean is up to the document."""
    return LatexContextDb()


def tokenize(source: Source, comments: bool = True) -> list[Token]:
    text, tokens = source.text, []
    walker = LatexWalker(text, latex_context=no_macros())
    state = walker.make_parsing_state()
    plain = re.compile(r"[^\\%]+" if comments else r"[^\\]+")  # up to the next command or comment
    position, line = 0, 1
    while position < len(text):
        if stretch := plain.match(text, position):
            for word in PLAIN.findall(stretch[0]):
                start, position, breaks = position, position + len(word), 0
                if word.isspace():
                    breaks = word.count("\n")
                    word = PARAGRAPH if breaks > 1 else " "
                tokens.append(Token(word, source, line, start, position))
                line += breaks
            continue
        try:
            found = walker.get_token(position, environments=False, parsing_state=state)
        except LatexWalkerEndOfStream:
            break
        after = position + found.len
        end = after - len(found.post_space)
        word = text[position:end]
        if found.tok == "comment":
            directive = COMMENT.match(word)
            word = DIRECTIVE + directive[1].strip() if directive else ""
        elif rest := AT_LETTERS.match(text, position + 1 if word == "\\@" else end):
            word, end, after = text[position : rest.end()], rest.end(), rest.end()
        elif (skipped := verbatim_end(text, word, end)) is not None:
            word, after = " ", skipped
        if word:
            tokens.append(Token(word, source, line, position, end))
        line += text.count("\n", position, after)
        position = after
    return tokens


def verbatim_end(text: str, command: str, position: int) -> int | None:
    """Where the text that this command quotes ends, if it quotes any."""
    if command == "\\begin" and (found := VERBATIM.match(text, position)):
        closing = f"\\end{{{found[1]}}}"
        end = text.find(closing, position)
        return len(text) if end < 0 else end + len(closing)
    if command in ("\\verb", "\\lstinline", "\\url") and (mark := text[position : position + 1].strip("[* \n")):
        end = text.find("}" if mark == "{" else mark, position + 1, position + 500)
        return None if end < 0 else end + 1
    return None


def words(text: str) -> list[str]:
    return text.split()


def letters(token: Token) -> list[Token]:
    """A run of letters as single letters, which is how mathematics and macro arguments take it."""
    if len(token.text) == 1 or not token.text.isalpha():
        return [token]
    if token.depth:
        return [token.spelt(letter) for letter in token.text]
    return [Token(c, token.source, token.line, i, i + 1) for i, c in enumerate(token.text, token.start)]


def joined(tokens: Iterable[Token]) -> str:
    """The tokens as LaTeX."""
    return "".join(t.text + " " if t.text[0] == "\\" and t.text[1:].isalpha() else t.text for t in tokens).strip()


def extent(tokens: Sequence[Token]) -> tuple[Source, int, int]:
    source = tokens[0].source
    own = [token for token in tokens if token.source is source]
    return source, min(token.start for token in own), max(token.end for token in own)


def as_typed(tokens: Sequence[Token]) -> str:
    """The stretch of the source that the tokens came from, on one line and without its comments."""
    if not tokens:
        return ""
    source, start, end = extent(tokens)
    return " ".join(re.sub(r"(?<!\\)%.*", "", source.text[start:end]).split())
