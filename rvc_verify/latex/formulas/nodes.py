"""The tree of a formula, which keeps the author's own symbols and what the language cannot say."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from rvc_verify.latex.formulas.vocabulary import unaccented

LOOSE_SPACE = re.compile(r"(?<!\\) (?=[ })\],^_])")
HOLE = "□"
BINDERS = ("Sum", "Prod", "Max", "Min", "Integral")
SCOPES = (*BINDERS, "for")
RELATIONS = {
    "==": "=",
    "!=": "\\ne",
    "<": "<",
    "<=": "\\le",
    ">": ">",
    ">=": "\\ge",
    "<~": "\\lesssim",
    ">~": "\\gtrsim",
}
QUANTITIES = ("name", "opaque")


@dataclass(eq=False, slots=True)  # never changed, but a frozen one would take three times as long to build
class Node:
    """`op` is one of these.

    number                  `text` is its digits
    name                    a symbol with its indices and arguments; `text` is its LaTeX with a HOLE for each of `args`
    opaque                  LaTeX that is not understood, with a HOLE for each letter; equal only to the same tokens
    + - * / ^ neg, a relation, "and", "or", e, pi, infinity, a function of the language, dot, transpose
    norm, E, Var, P         `text` is the subscript or the condition, with a HOLE for each of args[1:]
    indicator               of an event
    a binder, or "for"      of (body, list of variables, range); a range is "range" of (first, last), or an opaque set
    """

    op: str
    args: tuple["Node", ...] = ()
    text: str = ""
    head: str = ""  # of a name: its letter, which a binder may bind
    span: tuple[int, int] | None = None  # in the source
    key: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self.key = f"{self.op}‹{self.text}›({','.join([arg.key for arg in self.args])})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def with_args(self, *args: "Node") -> "Node":
        return Node(self.op, args, self.text, self.head, self.span)

    @property
    def is_symbol(self) -> bool:
        return self.op == "name" and not self.args


def number(value: int | str) -> Node:
    return Node("number", text=str(value))


def symbol(text: str) -> Node:
    return Node("name", text=text, head=unaccented(text))


def build(op: str, *args: Node) -> Node:
    return Node(op, args)


ZERO, ONE, TWO = number(0), number(1), number(2)


def walk(node: Node) -> Iterator[Node]:
    waiting = [node]
    while waiting:
        yield (part := waiting.pop())
        waiting += reversed(part.args)


def operands(node: Node, *ops: str) -> list[Node]:
    """The terms of a sum, or the factors of a product."""
    return [part for arg in node.args for part in operands(arg, *ops)] if node.op in ops else [node]


def depends_on(node: Node, variable: Node) -> bool:
    """A bound letter is also bound as the head of a name: f in f(x), or x in x_i."""
    if node == variable or (node.op == "name" and node.head == variable.head):
        return True
    if node.op in SCOPES and variable in node.args[1].args:
        return depends_on(node.args[2], variable)
    return any(depends_on(arg, variable) for arg in node.args)


def replaced(node: Node, values: Mapping[Node, Node]) -> Node:
    if node in values:
        return values[node]
    if node.op in SCOPES and (hidden := set(node.args[1].args) & set(values)):
        inner = {old: new for old, new in values.items() if old not in hidden}
        return node.with_args(replaced(node.args[0], inner), node.args[1], replaced(node.args[2], values))
    return node.with_args(*(replaced(arg, values) for arg in node.args)) if node.args else node


def filled(text: str, parts: list[str]) -> str:
    pieces = text.split(HOLE)
    return "".join(piece + part for piece, part in zip(pieces, [*parts, ""], strict=True))


LEVELS = {"+": 1, "-": 1, "neg": 1, "*": 2, **dict.fromkeys((*BINDERS, "opaque"), 1), "/": 3, "^": 3, "transpose": 3}
FORMS = {"sqrt": r"\sqrt{□}", "abs": "|□|", "floor": r"\lfloor □\rfloor ", "ceil": r"\lceil □\rceil ", "e": "e"}
FORMS |= {"binomial": r"\binom{□}{□}", "/": r"\frac{□}{□}", "dot": r"\langle □, □\rangle ", "pi": r"\pi "}
FORMS |= {"infinity": r"\infty ", "log2": r"\log_2(□)", "indicator": r"\mathbb{1}[□]", "range": r"□, \dots, □"}
FORMS |= {"and": r"□ \wedge □", "or": r"□ \vee □", **{op: f"□ {sign} □" for op, sign in RELATIONS.items()}}
SIGNS = {"Sum": "\\sum", "Prod": "\\prod", "Max": "\\max", "Min": "\\min", "Integral": "\\int"}


def latex_of(node: Node, level: int = 0, spell: Callable[[Node], str | None] = lambda node: None) -> str:
    """The tree as LaTeX, with brackets wherever they tell how it was read. `spell` may write a part its own way."""
    if (own := spell(node)) is not None:
        return f"({own})" if LEVELS.get(node.op, 4) < level else own

    def part(i: int, level: int = 0) -> str:
        return latex_of(node.args[i], level, spell)

    def parts(first: int = 0) -> list[str]:
        return [part(i) for i in range(first, len(node.args))]

    match node.op:
        case "number":
            shown = node.text
        case "name" | "opaque":
            shown = filled(node.text, parts()) + " " * (node.text[-1].isalpha() and "\\" in node.text)
        case "+" | "-":
            shown = f"{part(0, 1)} {node.op} {part(1, 2 if node.args[1].op in ('+', '-', 'neg') else 1)}"
        case "neg":
            shown = f"-{part(0, 2)}"
        case "*":
            right = part(1, 2)
            shown = part(0, 2) + (r" \cdot " if right[0] in "0123456789(" else " ") + right
        case "^":
            shown = f"{{{part(0, 4)}}}^{{{part(1)}}}" if "^" in node.args[0].text else f"{part(0, 4)}^{{{part(1)}}}"
        case "transpose" | "factorial":
            shown = part(0, 4) + ("!" if node.op == "factorial" else r"^\top ")
        case "list":
            shown = ", ".join(parts())
        case "norm":
            shown = rf"\|{part(0)}\|" + (f"_{{{filled(node.text, parts(1))}}}" if node.text else "")
        case "E" | "P" | "Var":
            below, _, given = filled(node.text, parts(1)).partition("∣")
            name = r"\operatorname{Var}" if node.op == "Var" else rf"\mathbb{{{node.op}}}"
            shown = name + f"_{{{below}}}" * bool(below) + "[" + part(0) + rf" \mid {given}" * bool(given) + "]"
        case op if op in SCOPES:
            variables, extent = node.args[1:]
            where = latex_of(extent, 0, spell)
            for i, variable in enumerate(variables.args):
                where = where.replace(f"@{i}", latex_of(variable))
            if op == "for":
                shown = rf"{part(0)} \text{{ for }} " + f"{part(1)} = " * (extent.op == "range") + where
            elif extent.op != "range":
                shown = f"{SIGNS[op]}_{{{where}}} {part(0, 2)}"
            else:
                first, last = (latex_of(end, 0, spell) for end in extent.args)
                start, end = ("", rf"\, d{part(1)}") if op == "Integral" else (f"{part(1)} = ", "")
                shown = f"{SIGNS[op]}_{{{start}{first}}}^{{{last}}} {part(0, 2)}{end}"
        case op:
            shown = filled(FORMS[op], parts()) if op in FORMS else f"\\{op}({', '.join(parts())})"
    shown = LOOSE_SPACE.sub("", shown)
    return f"({shown})" if LEVELS.get(node.op, 4) < level else shown
