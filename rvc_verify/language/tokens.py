"""Text to tokens, and the error that points into a text."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from rvc_verify.errors import InputError

MAX_EXPONENT = 10_000  # of a decimal such as 1e400

SPELLINGS = {"≤": "<=", "⩽": "<=", "≥": ">=", "⩾": ">=", "≠": "!=", "≲": "<~", "≳": ">~"}
SPELLINGS |= {"^": "**", "−": "-", "×": "*", "·": "*", "⋅": "*"}
NUMBER = re.compile(r"(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+−]?([0-9]+))?")  # 1..n is a range
OPERATOR = re.compile(r"\*\*|<=|>=|==|!=|<~|>~|\.\.(?!\.)|[-+*/(),<>\[\]|]|[" + re.escape("".join(SPELLINGS)) + "]")
MENDS = {
    "=": "write == for equality, and <= or >= for the other comparisons",
    "!": "write factorial(n) for n!",
    "√": "write sqrt(x)",
    "∞": "write oo",
    "‖": "write norm(x)",
    ".": "a range is written 1..n",
    "\\": "this is not LaTeX: write log(x), sqrt(x), a/b",
    "&": "give each condition by itself, or as a chain a <= b < c",
    "%": "write a percentage as a fraction, 0.05",
    **dict.fromkeys("{}", "use round brackets"),
    **dict.fromkeys("⁰¹²³⁴⁵⁶⁷⁸⁹ⁿ", "write powers as x**2"),
    **dict.fromkeys("ᵢⱼₖₜₙ", "write an entry of a sequence as a[i]"),
}


class ParseError(InputError):
    """Shows the text around the fault with a mark under it."""

    def __init__(self, source: str, position: int, reason: str) -> None:
        self.column, self.reason = position + 1, reason
        start = max(0, position - 60)
        shown = "".join(c if c.isprintable() else " " for c in source[start : position + 40])
        super().__init__(f"column {self.column}: {reason}\n    {shown}\n    {' ' * (position - start)}^")


class Token(NamedTuple):
    kind: str  # "number", "name", "end", or the operator itself
    text: str
    position: int


def is_letter(character: str) -> bool:
    return character == "_" or unicodedata.category(character) in ("Lu", "Ll", "Lt", "Lo")


def tokens(source: str) -> Iterator[Token]:
    position = 0
    while position < len(source):
        character, end = source[position], position + 1
        if character == " ":
            pass
        elif found := NUMBER.match(source, position):
            if found[1] and Decimal(found[1]) > MAX_EXPONENT:
                raise ParseError(source, position, f"a decimal exponent may be at most {MAX_EXPONENT}; write 10**k")
            yield Token("number", found[0], position)
            end = found.end()
        elif found := OPERATOR.match(source, position):
            yield Token(SPELLINGS.get(found[0], found[0]), found[0], position)
            end = found.end()
        elif is_letter(character):
            while end < len(source) and (is_letter(source[end]) or source[end] in "0123456789₀₁₂₃₄₅₆₇₈₉'"):
                end += 1
            yield Token("name", source[position:end], position)
        elif character not in "\t\r\n" and unicodedata.category(character) != "Zs":
            mend = f": {MENDS[character]}" if character in MENDS else ""
            raise ParseError(source, position, f"unexpected {character!r}{mend}")
        position = end
    yield Token("end", "", len(source))
