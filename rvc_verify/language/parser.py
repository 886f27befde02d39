"""Text to terms and formulas, by recursive descent. The text is never run and never handed to another library.

Words such as `for`, `and`, `norm` and `E` are special only where nothing else could stand, so each is still a name.
"""

import difflib
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import TypeVar

from rvc_verify.errors import InputError
from rvc_verify.language.formulas import Clause, Comparison, Formula, General, Independent, conjuncts
from rvc_verify.language.operators import (
    AND,
    CONDITIONAL,
    COORDINATES,
    EXPECTATION,
    FUNCTIONS,
    NEGATE,
    NOT,
    OPERATORS,
    OR,
    PROBABILITY,
    RELATIONS,
    TABLE,
    UP_TO_CONSTANT,
    VARIANCE,
    Form,
)
from rvc_verify.language.terms import OO, PLAIN, App, Binder, Num, Symbol, Term, Var, children
from rvc_verify.language.tokens import ParseError, Token, tokens

MAX_LENGTH = 100_000  # characters
MAX_NESTING = 60  # brackets, signs and exponents inside one another
SHORT_DIGITS = 100  # int is quicker than Decimal, but refuses long numbers
MAX_DEPTH = 150  # operations inside one another: a sum of k terms is k deep

NAMED = {operator.name: operator for operator in TABLE if operator.name.isidentifier()} | {"ln": OPERATORS["log"]}
BRACKETED = {"E": EXPECTATION, "Var": VARIANCE, "P": PROBABILITY}
TRIGONOMETRIC = re.compile(r"(a|ar|arc)?(sin|cos|tan|cot)h?")
Node = TypeVar("Node", App, Binder)
Symbols = Mapping[str, Symbol] | None


class Parser:
    """`functions` are the names declared as such. Without `infinity`, oo is a name like any other, as it is in
    certificates of version 1."""

    def __init__(self, source: str, symbols: Symbols, functions: Collection[str] = (), infinity: bool = True) -> None:
        if not isinstance(source, str):
            raise InputError(f"expected the text of a formula, not {source!r}")
        if len(source) > MAX_LENGTH:
            raise ParseError(source, MAX_LENGTH, f"a formula may have at most {MAX_LENGTH} characters")
        self.source, self.tokens, self.index, self.nesting = source, list(tokens(source)), 0, 0
        self.symbols, self.functions, self.infinity = symbols or {}, functions, infinity
        self.depths: dict[int, int] = {}

    @property
    def next(self) -> Token:
        return self.tokens[self.index]

    def ahead(self, count: int) -> Token:
        return self.tokens[min(self.index + count, len(self.tokens) - 1)]

    def take(self, *kinds: str) -> Token | None:
        token = self.tokens[self.index]
        if token.kind not in kinds:
            return None
        self.index += 1
        return token

    def take_word(self, word: str) -> Token | None:
        return self.take("name") if self.next.text == word else None

    def error(self, reason: str, token: Token | None = None) -> ParseError:
        return ParseError(self.source, (token or self.next).position, reason)

    def expect(self, kind: str, wanted: str) -> Token:
        if token := self.take(kind):
            return token
        before, found = self.tokens[self.index - 1], self.next
        if found.kind == "|":
            raise self.error("unexpected '|': write abs(x) for |x| and norm(x) for ||x||; only E[X | Y] has a bar")
        if found.kind == "[":
            raise self.error("unexpected '[': use round brackets; square ones follow a name, as in a[t] and E[X]")
        if found.kind in UP_TO_CONSTANT:
            raise self.error(f"{found.text} cannot stand in an event: name the constant")
        if found.text in ("and", "or", "if", "for") and kind != "name":
            raise self.error(f"'{found.text}' cannot stand here: give each condition as an assumption")
        if found.kind in ("name", "number", "(") and before.kind in ("name", "number", ")", "]"):
            raise self.error(f"an operator is missing: write {before.text}*{found.text} for a product")
        raise self.error(f"expected {wanted}, found {repr(found.text) if found.text else 'the end'}")

    def span(self, start: Token) -> tuple[int, int]:
        last = self.tokens[self.index - 1]
        return start.position, last.position + len(last.text)

    def measured(self, node: Node) -> Node:
        depth = self.depths[id(node)] = 1 + max([0] + [self.depths.get(id(part), 0) for part in children(node)])
        if depth > MAX_DEPTH:
            raise self.error(f"more than {MAX_DEPTH} operations inside one another; bracket a long sum into groups")
        return node

    def build(self, start: Token, op: str, *args: Term, declared: bool = False) -> App:
        return self.measured(App(op, args, sort=PLAIN if declared else None, span=self.span(start)))

    def deeper(self) -> None:
        self.nesting += 1
        if self.nesting > MAX_NESTING:
            raise self.error(f"nested more than {MAX_NESTING} deep")

    def several(self, item: Callable[[], Term]) -> list[Term]:
        items = [item()]
        while self.take(","):
            items.append(item())
        return items

    # Events. In brackets either an event or a term may stand; the check of sorts tells them apart.

    def event(self) -> Term:
        start, event = self.next, self.conjunction()
        while self.take_word("or"):
            event = self.build(start, OR, event, self.conjunction())
        return event

    def conjunction(self) -> Term:
        start, event = self.next, self.comparisons()
        while self.take_word("and"):
            event = self.build(start, AND, event, self.comparisons())
        return event

    def at_not(self) -> bool:
        is_name = "not" in self.symbols or self.ahead(1).text == "for"
        return self.next.text == "not" and self.ahead(1).kind in ("name", "number", "(") and not is_name

    def comparisons(self) -> Term:
        start = self.next
        if self.at_not():
            self.take("name")
            self.deeper()
            denied = self.build(start, NOT, self.comparisons())
            self.nesting -= 1
            return denied
        left, event = self.sum(), None
        while relation := self.take(*RELATIONS):
            link = self.build(start, relation.kind, left, self.sum())
            left, event = link.args[1], self.build(start, AND, event, link) if event else link
        return event or left

    # Terms.

    def sum(self) -> Term:
        start, term = self.next, self.product()
        while token := self.take("+", "-"):
            term = self.build(start, token.kind, term, self.product())
        return term

    def product(self) -> Term:
        start, term = self.next, self.signed()
        while token := self.take("*", "/"):
            term = self.build(start, token.kind, term, self.signed())
        return term

    def signed(self) -> Term:
        """As in Python, -x**2 is -(x**2), 2**-x is allowed, and ** groups from the right."""
        self.deeper()
        start = self.next
        if sign := self.take("+", "-"):
            term = self.signed() if sign.kind == "+" else self.build(start, NEGATE, self.signed())
        else:
            term = self.primary()
            if self.take("**"):
                term = self.build(start, "**", term, self.signed())
        self.nesting -= 1
        return term

    def primary(self) -> Term:
        start = self.next
        if self.take("number"):
            spelling = start.text.replace("−", "-")
            is_short = spelling.isdigit() and len(spelling) < SHORT_DIGITS
            return Num(Fraction(int(spelling) if is_short else Decimal(spelling)), spelling, span=self.span(start))
        if self.take("("):
            term = self.event()
            if self.take(","):
                rest = self.several(self.sum) if self.next.kind != ")" else []
                self.expect(")", "')'")
                return self.build(start, COORDINATES, term, *rest)
            self.expect(")", "')'")
            return term
        return self.named(self.expect("name", "a number, a name or '('"))

    def named(self, name: Token) -> Term:
        word, operator = name.text, NAMED.get(name.text)
        is_function = operator is not None and operator.reserved and operator.form is not Form.CONSTANT
        if self.next.kind == "[" and not is_function:
            return self.bracketed(name)
        if word in self.symbols and self.symbols[word].arity:
            return self.build(name, word, *self.arguments(name, self.symbols[word].arity), declared=True)
        if word in self.functions and self.take("("):
            args = self.several(self.sum)
            self.expect(")", "')'")
            return self.build(name, f"{word}()", *args, declared=True)
        is_call = operator is not None and operator.form is not Form.CONSTANT and word not in self.symbols
        if operator and is_call and (operator.reserved or self.next.kind == "("):
            if operator.form is Form.BINDER:
                return self.binder(name)
            return self.build(name, operator.name, *self.arguments(name, operator.arity))
        if self.next.kind == "(":
            raise self.error(f"{word} is not a function: {self.mend_for_call(word)}", name)
        if word in self.symbols or (operator and operator.reserved):
            return self.build(name, word, declared=word in self.symbols)
        return Var(word, span=self.span(name))

    def mend_for_call(self, word: str) -> str:
        if word in BRACKETED or word in ("Pr", "Prob"):
            return f"write {'P' if word.startswith('P') else word}[...] with square brackets"
        if TRIGONOMETRIC.fullmatch(word):
            return "write it with exp or log" if word.endswith("h") else "the language has no trigonometry"
        if word == "independent":
            return "independent(...) is an assumption by itself"
        known = {name.lower(): name for name in (*NAMED, *self.symbols, *self.functions) if name not in ("e", "pi")}
        if len(word) > 2 and (close := difflib.get_close_matches(word.lower(), known, 1, 0.65)):
            return f"did you mean {known[close[0]]}?"
        mend = f"list it under `functions` (--function {word}) if it is one, or write {word}*(...) if it is a factor"
        # The name may also be a function that the language lacks, such as erf.
        return mend + (f" (the built-in functions are {', '.join(FUNCTIONS)})" if len(word) > 2 else "")

    def arguments(self, name: Token, arity: int | None) -> list[Term]:
        if not self.take("("):
            raise self.error(f"{name.text} is a function: write {name.text}(...)", name)
        args = self.several(self.event)
        if len(args) < 2 if arity is None else len(args) != arity:
            raise self.error(f"{name.text} takes {arity or 'at least 2'} argument(s), not {len(args)}", name)
        self.expect(")", "')'")
        return args

    def bracketed(self, name: Token) -> Term:
        self.take("[")
        op = BRACKETED.get(name.text, f"{name.text}[]")
        args = [self.event()] if name.text in BRACKETED else self.several(self.sum)
        if op == EXPECTATION and self.take("|"):
            op, args = CONDITIONAL, args + self.several(self.event)
        if name.text in BRACKETED and self.next.kind == "|":
            mend = "P[A | Y] as E[indicator(A) | Y]" if name.text == "P" else "Var[X | Y] as E[(X - E[X | Y])**2 | Y]"
            raise self.error(f"only E takes a condition: write {mend}")
        if name.text in BRACKETED and self.next.kind == ",":
            raise self.error(f"{name.text}[...] takes one argument: join events by 'and', or give a table another name")
        self.expect("]", "']'")
        return self.build(name, op, *args, declared=name.text not in BRACKETED)

    def binder(self, name: Token) -> Term:
        form = f"the form {name.text}(term, (i, first, last))"
        if not self.take("("):
            raise self.error(f"{name.text} is a function: write {name.text}(...)", name)
        body = self.sum()
        if name.text in ("Max", "Min") and self.next.kind == "," and self.ahead(3).kind != ",":
            raise self.error(f"expected {form}; for a few terms write {name.text.lower()}(a, b)")
        self.expect(",", form)
        self.expect("(", form)
        index = self.bound_name(form)
        self.expect(",", form)
        low = self.limit()
        self.expect(",", form)
        high = self.limit()
        self.expect(")", form)
        self.expect(")", "')'")
        return self.measured(Binder(name.text, body, index.name, low, high, span=self.span(name)))

    def bound_name(self, wanted: str) -> Var:
        name = self.expect("name", wanted)
        if name.text in self.symbols or (name.text in NAMED and NAMED[name.text].reserved):
            raise self.error(f"{name.text} cannot be the index of a sum, or of anything else", name)
        return Var(name.text, span=self.span(name))

    def limit(self) -> Term:
        limit = self.sum()
        if self.infinity and limit == Var("oo"):
            return replace(OO, span=limit.span)
        if self.infinity and limit == App(NEGATE, (Var("oo"),)):
            return App(NEGATE, (OO,), span=limit.span)
        return limit

    # Formulas.

    def chain(self) -> tuple[Comparison, ...]:
        left, links = self.sum(), []
        while relation := self.take(*RELATIONS, *UP_TO_CONSTANT):
            links.append(Comparison(left, relation.kind, self.sum()))
            left = links[-1].right
        if not links and self.next.kind == "end":
            raise self.error(f"expected a comparison: one of {' '.join(RELATIONS)}")
        return tuple(links)

    def links(self) -> tuple[Comparison, ...]:
        """A chain; or an event, as comparisons that say that it happens."""
        start = self.index
        links = () if self.at_not() or self.at_bracketed_event() else self.chain()
        if self.index == start or self.next.text in ("and", "or"):
            self.index = start
            return conjuncts(self.event())
        if not links:
            self.expect("end", "a comparison")
        return links

    def at_bracketed_event(self) -> bool:
        start = self.index
        first = self.primary() if self.next.kind == "(" else None
        self.index = start
        return isinstance(first, App) and first.op in (*RELATIONS, AND, OR, NOT)

    def clauses(self) -> tuple[Clause, ...]:
        form, clauses = "the form 'for t in 1..T' or 'for all x'", []
        while self.take_word("for"):
            if self.ahead(1).text != "in" and self.take_word("all"):
                clauses.append(Clause(self.bound_name(form)))
                while self.take(","):
                    clauses.append(Clause(self.bound_name(form)))
                if self.next.text == "in":
                    raise self.error("a range has no 'all': write 'for t in 1..T'")
                if self.next.kind in RELATIONS:
                    raise self.error("a condition follows 'if': write 'for all x if x > 0'")
            else:
                variable = self.bound_name(form)
                if not self.take_word("in"):
                    raise self.error(f"expected {form}")
                low = self.limit()
                self.expect("..", form)
                clauses.append(Clause(variable, (low, self.limit()), whole=True))
            if self.take_word("if"):
                clauses[-1] = replace(clauses[-1], guard=self.event())
            if len(clauses) > MAX_NESTING:
                raise self.error(f"nested more than {MAX_NESTING} deep")
        return tuple(clauses)

    def independent(self) -> Independent:
        start = self.expect("name", "independent")
        self.take("(")
        members, clauses = self.several(self.sum), self.clauses()
        self.expect(")", "')'")
        if not clauses and len(members) > 1:
            return Independent(tuple(members))
        if len(members) == len(clauses) == 1 and clauses[0].limits and not clauses[0].guard:
            return Independent(tuple(members), clauses[0])
        raise self.error("write independent(X, Y), or independent(X[i] for i in 1..n) with one range", start)

    def formulas(self) -> tuple[Formula, ...]:
        is_own = "independent" in self.symbols or "independent" in self.functions
        if self.next.text == "independent" and self.ahead(1).kind == "(" and not is_own:
            return (General(self.independent(), self.clauses()),)
        links, clauses = self.links(), self.clauses()
        if not clauses:
            return links
        return (General(links, clauses),) if is_chain(links) else tuple(General((link,), clauses) for link in links)


def is_chain(links: tuple[Comparison, ...]) -> bool:
    return all(before.right == after.left for before, after in pairwise(links))


def parse_term(source: str, symbols: Symbols = None, functions: Collection[str] = (), infinity: bool = True) -> Term:
    parser = Parser(source, symbols, functions, infinity)
    term = parser.sum()
    parser.expect("end", "an operator or the end")
    return term


def parse_chain(source: str, symbols: Symbols = None, functions: Collection[str] = ()) -> tuple[Comparison, ...]:
    """`a <= b < c` gives the links `a <= b` and `b < c`."""
    parser = Parser(source, symbols, functions)
    links = parser.chain()
    parser.expect("end", "an operator or the end")
    return links


def parse_formulas(
    source: str, symbols: Symbols = None, functions: Collection[str] = (), infinity: bool = True
) -> tuple[Formula, ...]:
    """The text of a claim or an assumption: its comparisons, or the general hypothesis that it is."""
    parser = Parser(source, symbols, functions, infinity)
    formulas = parser.formulas()
    parser.expect("end", "an operator or the end")
    return formulas


@lru_cache(maxsize=256)
def definition(op: str) -> Term | None:
    """What an operator is in terms of others, with x for its argument."""
    return parse_term(OPERATORS[op].definition) if op in OPERATORS and OPERATORS[op].definition else None
