"""Terms to a tree of marks in the author's notation, from which both MathML and LaTeX are written.

Beyond the kinds of a notation, a mark may be a fraction, root, binomial, big (`text` holds ∑, ∏, ∫, max or min, and
`parts` its limits), brackets (`text` holds the pair), operator (spaced), phrase (words of English), or gap.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from rvc_verify.errors import InputError
from rvc_verify.language import (
    NEGATE,
    App,
    Binder,
    Clause,
    Comparison,
    Formula,
    Independent,
    Num,
    Symbol,
    Term,
    Var,
    operator_of,
    parse_formulas,
    parse_term,
    substitute,
    text,
)
from rvc_verify.language.notation import GREEK, Mark, parse_notation
from rvc_verify.language.operators import (
    AND,
    CONDITIONAL,
    COORDINATES,
    EXPECTATION,
    INFINITY,
    NOT,
    OR,
    PROBABILITY,
    VARIANCE,
)
from rvc_verify.language.terms import family_name, is_family, is_infinite
from rvc_verify.report.schema import Stated

EITHER, BOTH, RELATION, SUM, BIG, PRODUCT, FRACTION, POWER, ATOM = range(9)  # how tightly a piece holds together
RELATIONS = {"<": "<", "<=": "≤", ">": ">", ">=": "≥", "==": "=", "!=": "≠", "<~": "≲", ">~": "≳"}
FENCES = {"abs": "||", "floor": "⌊⌋", "ceil": "⌈⌉", "norm": "‖‖", "dot": "⟨⟩", COORDINATES: "()"}
BIG_SIGNS = {"Sum": "∑", "Prod": "∏", "Integral": "∫", "Max": "max", "Min": "min"}
# These are followed by square brackets.
HEADS = {
    EXPECTATION: parse_notation(r"\mathbb{E}"),
    CONDITIONAL: parse_notation(r"\mathbb{E}"),
    PROBABILITY: parse_notation(r"\mathbb{P}"),
    VARIANCE: Mark("word", "Var"),
    "indicator": parse_notation(r"\mathbb{1}"),
}
OPENING, CLOSING = "([{", ")]}"
SEPARATORS = set("([{)]},;|∣<>≤≥=≠∈∉")
GAP, DOTS = Mark("gap"), Mark("sign", "…")
SUBSCRIPTS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")


def row(*parts: Mark) -> Mark:
    return Mark("row", parts=parts)


def brackets(inside: Mark, pair: str = "()") -> Mark:
    return Mark("brackets", pair, (inside,))


def phrase(words: str) -> Mark:
    return Mark("phrase", words)


def listed(marks: Sequence[Mark]) -> Mark:
    return row(*[part for mark in marks for part in (Mark("sign", ","), mark)][1:])


def plain_name(name: str) -> Mark:
    """delta is δ, and x1, x_max and x' are what they look like."""
    parts = re.fullmatch(r"([^\W\d_]+)(?:_?([0-9]+)|_([^\W_]+))?('*)", name.translate(SUBSCRIPTS))
    stem, index = (GREEK.get(parts[1], parts[1]), parts[2] or parts[3]) if parts else (name, "")
    if not parts or (index and len(stem) > 1):
        return Mark("word", name)
    mark = Mark("letter" if len(stem) == 1 else "word", stem)
    if index:
        mark = Mark("_", parts=(mark, Mark("number", index) if index.isdigit() else plain_name(index)))
    return row(mark, Mark("sign", "′" * len(parts[4]))) if parts[4] else mark


def first(mark: Mark) -> Mark:
    return first(mark.parts[0]) if mark.kind in ("row", "_", "^") and mark.parts else mark


def last(mark: Mark) -> Mark:
    if mark.kind in ("_", "^"):
        return last(mark.parts[0])
    return last(mark.parts[-1]) if mark.kind == "row" and mark.parts else mark


def grouped(parts: Sequence[Mark]) -> list[Mark]:
    """Pair the brackets of a notation, so that they grow with what they hold."""
    stack: list[list[Mark]] = [[]]
    for part in parts:
        if part.kind == "sign" and part.text in OPENING:
            stack.append([part])
        elif part.kind == "sign" and part.text in CLOSING and len(stack) > 1:
            opening, *inside = stack.pop()
            stack[-1].append(brackets(row(*inside), opening.text + part.text))
        else:
            stack[-1].append(part)
    return [part for level in stack for part in level]


def as_chain(event: Term) -> list[Comparison]:
    """The links of an event such as a < b and b < c, or none if it is no chain."""
    match event:
        case App(op, (left, right)) if op in RELATIONS:
            return [Comparison(left, op, right)]
        case App(op, (left, right)) if op == AND:
            before, after = as_chain(left), as_chain(right)
            return before + after if before and after and before[-1].right == after[0].left else []
    return []


@dataclass(frozen=True)
class Typesetter:
    symbols: Mapping[str, Symbol]
    notation: Mapping[str, str]
    functions: Collection[str] = ()  # the names that are declared to be any function
    inline: bool = False  # in running text, where a short fraction is written a/b
    small: bool = False  # in an exponent or a limit, where a fraction is written a/b

    @classmethod
    def of(cls, claim: Stated) -> "Typesetter":
        symbols = {name: Symbol(*signature) for name, signature in claim["symbols"].items()}
        symbols |= {d["name"]: Symbol(len(d["parameters"])) for d in claim["definitions"] if d["parameters"]}
        return cls(symbols, claim["notation"], claim.get("functions", ()))

    def pieces(self, source: str) -> list[Mark] | None:
        """A term, a chain or an assumption, cut where a line may break. None if the text is not a formula."""
        with suppress(InputError):
            return self.summands(parse_term(source, self.symbols, self.functions))
        with suppress(InputError):
            return self.formulas(parse_formulas(source, self.symbols, self.functions))
        return None

    def formulas(self, formulas: Sequence[Formula]) -> list[Mark]:
        pieces: list[Mark] = []
        for before, formula in zip([None, *formulas], formulas, strict=False):
            if isinstance(formula, Comparison) and isinstance(before, Comparison) and before.right == formula.left:
                pieces += self.continued(formula)
                continue
            pieces += [phrase(" and ")] if pieces else []
            if isinstance(formula, Comparison):
                pieces += self.chain([formula])
            else:
                body = formula.body
                pieces += self.independent(body) if isinstance(body, Independent) else self.chain(body)
                pieces += self.clauses(formula.clauses)
        return pieces

    def independent(self, body: Independent) -> list[Mark]:
        if not body.clause:
            return [listed([self.at(member) for member in body.members]), phrase(" independent")]
        return [self.run(body.members[0], body.clause), phrase(" independent")]

    def run(self, member: Term, clause: Clause) -> Mark:
        """The first member, dots and the last, of a range that has them."""
        low, high = (
            [] if is_infinite(limit) else [self.at(substitute(member, {clause.variable.name: limit}))]
            for limit in clause.limits
        )
        return listed([*low, DOTS, *high] if low or high else [DOTS, self.at(member), DOTS])

    def clauses(self, clauses: Sequence[Clause]) -> list[Mark]:
        pieces, is_open = [], False  # is_open: the last clause is a "for all" that can take another name
        for clause in clauses:
            variable = self.at(clause.variable)
            if clause.limits:
                pieces.append(row(phrase(" for "), variable, Mark("operator", "="), self.run(clause.variable, clause)))
            else:
                pieces.append(row(Mark("sign", ",") if is_open else phrase(" for all "), variable))
            if clause.guard:
                pieces.append(row(phrase(" with "), self.at(clause.guard, EITHER)))
            is_open = not clause.limits and not clause.guard
        return pieces

    def chain(self, links: Sequence[Comparison]) -> list[Mark]:
        return [*self.summands(links[0].left), *(piece for link in links for piece in self.continued(link))]

    def continued(self, link: Comparison) -> list[Mark]:
        """A link without its left side."""
        head, *rest = self.summands(link.right)
        return [row(Mark("operator", RELATIONS[link.op]), head), *rest]

    def summands(self, term: Term) -> list[Mark]:
        match term:
            case App("+" | "-" as op, (left, right)):
                mark = self.factor(right, BIG)
                return [*self.summands(left), row(Mark("operator", "+" if op == "+" else "−"), mark)]
        return [self.argument(term) if self.inline else self.at(term)]

    def at(self, term: Term, level: int = SUM) -> Mark:
        mark, own = self.marked(term)
        return mark if own >= level else brackets(mark)

    def script(self, term: Term) -> Mark:
        return replace(self, small=True).at(term)

    def argument(self, term: Term) -> Mark:
        """ln(2/δ) reads better than a stacked fraction."""
        short = isinstance(term, App) and term.op == "/" and not re.search(r"[-+(]", text(term))
        return self.script(term) if short else self.at(term)

    def marked(self, term: Term) -> tuple[Mark, int]:
        match term:
            case Num():
                digits, _, exponent = text(term).lower().partition("e")
                if not exponent:
                    return Mark("number", digits), ATOM
                power = Mark("^", parts=(Mark("number", "10"), Mark("number", str(int(exponent)).replace("-", "−"))))
                scaled = row(Mark("number", digits), Mark("operator", "×"), power)
                return (power, POWER) if digits == "1" else (scaled, PRODUCT)
            case Var(name):
                return self.named(name, ())
            case Binder("Sum", App("pack", (Var(place), entry), sort=None), index) if place == index:
                return self.packed(entry, term), ATOM
            case Binder():
                return self.binder(term), BIG
            case App(op, args) if is_family(op):
                return self.entry(family_name(op), args) if op.endswith("[]") else self.named(family_name(op), args)
            case App(op, args) if op in self.notation or not operator_of(term):
                return self.named(op, args)
            case App(op) if op in (AND, OR, NOT, *RELATIONS):
                return self.event(term)
        return self.operation(term)

    def operation(self, term: App) -> tuple[Mark, int]:
        match term:
            case App("+" | "-", _):
                return row(*self.summands(term)), SUM
            case App(op, (operand,)) if op == NEGATE:
                return row(Mark("sign", "−"), self.factor(operand, PRODUCT)), PRODUCT
            case App("*", (left, right)):
                return self.product(left, right)
            case App("/", (top, bottom)) if self.small:
                return row(self.at(top, PRODUCT), Mark("sign", "/"), self.at(bottom, POWER)), BIG
            case App("/", (top, bottom)):
                return Mark("fraction", parts=(self.at(top), self.at(bottom))), FRACTION
            case App("**", (base, exponent)):
                return Mark("^", parts=(self.at(base, ATOM), self.script(exponent))), POWER
            case App("sqrt", (inside,)):
                return Mark("root", parts=(self.at(inside),)), POWER
            case App("binomial", args):
                return Mark("binomial", parts=tuple(map(self.at, args))), ATOM
            case App("factorial", (inside,)):
                return row(self.at(inside, ATOM), Mark("sign", "!")), POWER
            case App("unpack", (sequence, index)):
                mark = self.at(sequence, ATOM)
                held = brackets(mark) if mark.kind in ("_", "^") else mark
                return Mark("_", parts=(held, self.script(index))), ATOM
            case App(op, args) if op in FENCES:
                return brackets(listed([self.at(arg) for arg in args]), FENCES[op]), ATOM
            case App(op, (inside, *given)) if op in HEADS:
                condition = [Mark("sign", "∣"), listed([self.at(arg, EITHER) for arg in given])] if given else []
                return row(HEADS[op], brackets(row(self.at(inside, EITHER), *condition), "[]")), ATOM
            case App(op) if op == INFINITY:
                return Mark("sign", "∞"), ATOM
        return self.named(term.op, term.args)

    def event(self, term: App) -> tuple[Mark, int]:
        """Nobody need know whether "and" or "not" binds more tightly than "or": brackets say it."""
        if term.op == NOT:
            return row(phrase("not "), brackets(self.at(term.args[0], EITHER))), RELATION
        if links := as_chain(term):
            return row(*replace(self, inline=False).chain(links)), RELATION
        own = BOTH if term.op == AND else EITHER
        left, right = (
            self.at(arg, own if isinstance(arg, App) and arg.op == term.op else RELATION) for arg in term.args
        )
        return row(left, phrase(" and " if term.op == AND else " or "), right), own

    def binder(self, term: Binder) -> Mark:
        index, low, high = (self.script(part) for part in (Var(term.index), term.low, term.high))
        sign, body = BIG_SIGNS[term.op], self.factor(term.body, BIG)
        if term.op == "Integral":
            return row(Mark("big", sign, (low, high)), body, GAP, Mark("word", "d"), index)
        if term.op in ("Max", "Min"):
            below = Mark("operator", "≤")
            return row(Mark("big", sign, (row(low, below, index, below, high),)), body)
        return row(Mark("big", sign, (row(index, Mark("sign", "="), low), high)), body)

    def packed(self, entry: Term, total: Binder) -> Mark:
        """A packed sequence is a tuple, with the range of its index beside it."""
        index, low, high = (self.script(part) for part in (Var(total.index), total.low, total.high))
        ranged = Mark("_", parts=(brackets(self.at(entry)), row(index, Mark("sign", "="), low)))
        return Mark("^", parts=(ranged, high))

    def entry(self, name: str, indices: Sequence[Term]) -> tuple[Mark, int]:
        """Of a sequence or a table. The indices go below, unless the author's notation places them."""
        if name in self.notation and parse_notation(self.notation[name]).arguments:
            return self.named(name, indices)
        return Mark("_", parts=(self.at(Var(name), ATOM), listed([self.script(index) for index in indices]))), ATOM

    def factor(self, term: Term, level: int) -> Mark:
        mark = self.at(term, level)
        return brackets(mark) if first(mark) == Mark("sign", "−") else mark

    def product(self, left: Term, right: Term) -> tuple[Mark, int]:
        is_binder = isinstance(right, Binder)
        a, b = self.at(left, PRODUCT), self.factor(right, BIG if is_binder else PRODUCT)
        # Side by side, 2·3 would read as 23, and 2·½ as two and a half.
        if first(b).kind == "number" or (first(b).kind == "fraction" and last(a).kind in ("number", "fraction")):
            between = [Mark("operator", "⋅")]
        else:
            between = [GAP] if "word" in (last(a).kind, first(b).kind) or b.kind == "row" else []
        return row(a, *between, b), BIG if is_binder else PRODUCT

    def named(self, name: str, args: Sequence[Term]) -> tuple[Mark, int]:
        if name not in self.notation or max(parse_notation(self.notation[name]).arguments, default=0) > len(args):
            mark = Mark("_", parts=(Mark("word", "log"), Mark("number", "2"))) if name == "log2" else None
            mark = mark or plain_name("ln" if name == "log" else name)
            takes_arguments = False
        else:
            template = parse_notation(self.notation[name])
            mark, takes_arguments = self.filled(template, args), bool(template.arguments)
        if args and not takes_arguments:
            return row(mark, brackets(listed([self.argument(arg) for arg in args]))), ATOM
        parts = mark.parts if mark.kind == "row" else (mark,)
        if any(part.kind in ("sign", "operator") and part.text in "+-−/" for part in parts):
            return mark, SUM
        return mark, POWER if parts and parts[-1].kind == "^" else ATOM

    def filled(self, mark: Mark, args: Sequence[Term], alone: bool = True) -> Mark:
        """An argument goes without brackets of its own only where the notation already sets it apart."""
        if mark.kind == "argument":
            arg = args[int(mark.text) - 1]
            return self.argument(arg) if alone else self.at(arg, ATOM)
        if mark.kind in ("_", "^"):
            base, script = mark.parts
            return replace(mark, parts=(self.filled(base, args, False), replace(self, small=True).filled(script, args)))
        if mark.kind != "row":
            return replace(mark, parts=tuple(self.filled(part, args) for part in mark.parts))
        apart = [True, *(part.kind == "sign" and part.text in SEPARATORS for part in mark.parts), True]
        parts = [self.filled(part, args, apart[i] and apart[i + 2]) for i, part in enumerate(mark.parts)]
        for i, part in enumerate(parts):
            if (
                part.kind == "sign"
                and part.text in "-−"
                and (not apart[i] or (i and parts[i - 1].text in set(CLOSING)))
            ):
                parts[i] = Mark("operator", "−")
        return row(*grouped(parts))
