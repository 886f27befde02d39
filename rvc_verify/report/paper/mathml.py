"""An author's LaTeX as MathML. The converter escapes nothing, so only known elements and plain text are let through."""

import html
from functools import lru_cache
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup, escape

from rvc_verify.latex.source.tokens import words

FUNCTIONS = ("ln", "log", "exp")  # browsers set no space after them
MAX_LENGTH = 4000
ELEMENTS = frozenset(
    words("""mrow mi mn mo mtext mspace msub msup msubsup mfrac msqrt mroot mover munder munderover mtable mtr
    mtd mstyle""")
)
ATTRIBUTES = frozenset(words("stretchy fence form accent linethickness movablelimits lspace rspace width"))


def safe(element: Element) -> str:
    opening, closing = around(element.tag, element.text or "", *element.items())
    return opening + "".join(map(safe, element)) + closing


@lru_cache(maxsize=5000)
def around(tag: str, content: str, *pairs: tuple[str, str]) -> tuple[str, str]:
    """What stands before and after an element's children. A document has few different elements."""
    tag = tag if tag in ELEMENTS else "mrow"
    kept = [(key, value) for key, value in pairs if key in ATTRIBUTES or (key, value) == ("mathvariant", "normal")]
    attributes = "".join(f' {key}="{escape(value)}"' for key, value in kept)
    text = escape(html.unescape(content))
    if text in FUNCTIONS:
        return f"<mrow><{tag}{attributes}>{text}", f'</{tag}><mspace width="0.15em"></mspace></mrow>'
    return f"<{tag}{attributes}>{text}", f"</{tag}>"


@lru_cache(maxsize=5000)
def typeset(latex: str) -> Markup:
    """What cannot be set is shown as it was typed."""
    try:
        if len(latex) <= MAX_LENGTH:
            return Markup(f'<math displaystyle="true">{safe(convert_to_element(latex))}</math>')
    except Exception:  # the converter has no one class of error
        pass
    return Markup("<code>{}</code>").format(latex)


def with_formulas(words: str) -> Markup:
    """Words with the author's LaTeX between $ signs. It may use their macros, so it is not set."""
    return Markup().join(
        Markup("<code>{}</code>").format(part) if i % 2 else part for i, part in enumerate(words.split("$"))
    )
