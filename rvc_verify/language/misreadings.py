"""Statements that can be read, but almost surely do not mean what is read. A verdict on one would mislead.

Nothing here concerns the kernel: a stored certificate of such a statement still replays.
"""

import re
from collections.abc import Collection, Iterator

from rvc_verify.errors import InputError
from rvc_verify.language.formulas import (
    Comparison,
    General,
    Independent,
    range_of,
    scoped_terms,
    terms_of,
    variables_of,
)
from rvc_verify.language.operators import CONDITIONAL, CONSTANTS, EXPECTATIONS, NEGATE, OPERATORS
from rvc_verify.language.printer import text
from rvc_verify.language.sorts import applications
from rvc_verify.language.statement import Statement, all_names
from rvc_verify.language.terms import (
    App,
    Binder,
    Num,
    Term,
    Var,
    children,
    family_name,
    free_names,
    is_random,
    operations,
    operator_of,
    subterms,
)

INFINITIES = {"oo", "inf", "infty", "infinity", "infinite", "zoo"}
OFFSET = re.compile(r"(?P<sign>p|m|plus|minus|_plus_?|_minus_?)?(?P<size>[0-9]+)|'+")  # a_ip1, a_t1, a_t_minus_1
SHORT_WORDS = {"in", "at", "on", "to", "up", "lo", "hi", "is", "it", "of", "id", "ub", "lb", "kl", "tv", "tr", "st"}
ALWAYS_WHOLE = {"floor", "ceil", "binomial", "indicator", "dim", "size", "vcdim", "pattern"}
KEEP_WHOLE = {"+", "-", "*", "**", NEGATE, "abs", "min", "max", "factorial"}


def misreading(statement: Statement) -> str | None:
    """What is probably misread, with the mend; None if nothing is."""
    return next(complaints(statement), None)


def complaints(statement: Statement) -> Iterator[str]:
    for formula in statement.formulas:
        for term, clauses in scoped_terms(formula):
            for limit in (limit for clause in clauses for limit in clause.limits):
                yield from infinite_limit(limit)
            indices = {clause.variable.name: clause.whole for clause in clauses}
            yield from within(term, indices, statement)
    if "oo" in statement.names:
        yield "oo is infinity, which may only be a limit of a Sum or an Integral; give a variable another name"
    if "not" in statement.names and (not statement.is_scalar or any(map(begins_as_denial, statement.formulas))):
        yield "'not' before a sign would be read as a variable: bracket what it denies, as in not (-1 <= X)"
    for link in statement.assume:
        yield from constant_as_variable(link)
        yield from missing_range(link, statement)
    for formula in statement.general:
        yield from idle_hypothesis(formula)
        yield from interval_as_range(formula)
    if reads_back_changed(statement):
        yield "in a certificate it would be read as another statement: rename what is called 'not' or 'oo'"


def reads_back_changed(statement: Statement) -> bool:
    """The kernel judges the text. With a function called not, the link not(x) < 1 is there the denial of x < 1."""
    if all_names(*statement.formulas).isdisjoint(("not", "oo")):
        return False
    try:
        return Statement.from_json(statement.to_json()) != statement
    except InputError:
        return True


def begins_as_denial(formula: Comparison | General) -> bool:
    return text(formula).startswith("not - ")


def within(term: Term, indices: dict[str, bool], statement: Statement) -> Iterator[str]:
    """`indices` are the variables that are bound here, with whether each is whole."""
    if isinstance(term, Binder):
        for limit in (term.low, term.high):
            yield from infinite_limit(limit)
            yield from within(limit, indices, statement)
        if term.index not in free_names(term.body):
            for name in free_names(term.body):
                if name[1:] == term.index and name[0].isalpha() and name not in indices:
                    yield constant_for_entry(name, name[0], [term.index])
        yield from within(term.body, indices | {term.index: range_of(term).whole}, statement)
        return
    for part in children(term):
        yield from within(part, indices, statement)
    match term:
        case Var(name) if name not in indices:
            yield from index_as_subscript(name, indices, statement.integers)
        case App(op, ()) if op in statement.symbols:
            yield from index_as_subscript(op, indices, statement.integers)
        case App(op, args) if op.endswith("[]"):
            yield from index_as_subscript(family_name(op), indices.keys() - free_names(*args), statement.integers)
            whole = {*statement.integers - indices.keys(), *(name for name in indices if indices[name])}
            yield from (real_index(term, arg, whole) for arg in args if not is_whole(arg, whole, statement))
        case App(op, args) if op in EXPECTATIONS:
            for arg in args if op == CONDITIONAL else args[:1]:
                if not has_random(arg):
                    yield f"nothing in {text(arg)} of {text(term)} is random: list each random variable under `random`"


def has_random(term: Term) -> bool:
    return any(map(is_random, subterms(term)))


def infinite_limit(limit: Term) -> Iterator[str]:
    for name in free_names(limit):
        if name.lower() in INFINITIES:
            yield f"{name} in the limit {text(limit)} would be read as a variable: infinity is oo or -oo, by itself"


def index_as_subscript(name: str, indices: Collection[str], integers: Collection[str]) -> Iterator[str]:
    base, _, subscript = name.partition("_")
    parts = subscript.split("_")
    if not base or not subscript:
        return
    for index in indices:
        offset = OFFSET.fullmatch(subscript.removeprefix(index)) if subscript.startswith(index) else None
        if offset and offset["sign"]:
            sign = "+" if "p" in offset["sign"] else "-"
            yield constant_for_entry(name, base, [f"{index} {sign} {offset['size']}"])
        elif offset or index in parts:
            entry = [part for part in parts if part in indices or part in integers or part.isdigit()] or [index]
            yield constant_for_entry(name, "_".join([base, *(part for part in parts if part not in entry)]), entry)
    # Letters run together, as in a_ij. Longer subscripts are words, as in x_max.
    bound = [letter in indices for letter in subscript]
    is_pair = len(subscript) == 2 and subscript not in SHORT_WORDS and set(subscript) <= {*indices, *integers}
    if (all(bound) and len(subscript) <= 3 and subscript not in ("min", "max")) or (is_pair and any(bound)):
        yield constant_for_entry(name, base, list(subscript))


def constant_for_entry(name: str, base: str, indices: list[str]) -> str:
    return (
        f"{name} would be read as one number, the same for every value of the index: "
        f"write {base}[{', '.join(indices)}] for an entry of a sequence, or rename it if it is one number"
    )


def is_whole(term: Term, whole: set[str], statement: Statement) -> bool:
    match term:
        case Num(value):
            return value.denominator == 1
        case Var(name):
            return name in whole
        case Binder(op, body, index):
            return op != "Integral" and is_whole(body, whole | {index}, statement)
    if operator_of(term) is None:
        symbol = statement.symbols.get(term.op)
        return symbol.sort == "integer" if symbol else family_name(term.op) in statement.integers
    return term.op in ALWAYS_WHOLE or (term.op in KEEP_WHOLE and all(is_whole(x, whole, statement) for x in term.args))


def real_index(entry: App, index: Term, whole: set[str]) -> str:
    families = [family_name(op) for op in sorted(operations(index)) if op not in OPERATORS]
    reals = [name for name in (*free_names(index), *families) if name not in whole]
    mend = "write floor(...) or ceil(...), whichever is meant"
    if reals:
        mend = f"add 'for {reals[0]} in 1..n' if it is every index, and list {reals[0]} under `integers` if it is one"
    return f"the index {text(index)} of {text(entry)} need not be whole: {mend}; or make it a function of a real number"


def constant_as_variable(link: Comparison) -> Iterator[str]:
    used = operations(link.left, link.right)
    if not variables_of(link) and used <= OPERATORS.keys():
        for name in sorted(used.intersection(CONSTANTS)):
            other = "π or p" if name == "pi" else "eps"
            yield (
                f"the assumption {text(link)} has no variable in it, as {name} is the number {DIGITS[name]}: "
                f"give your variable another name, such as {other}, or leave the assumption out"
            )


def missing_range(link: Comparison, statement: Statement) -> Iterator[str]:
    """As in `a[t] >= 0` beside a claim about Sum(a[t], (t, 1, T)): the assumption is about one entry."""
    entries = [call for call in applications(link.left, link.right) if call.op.endswith("[]")]
    elsewhere = variables_of(*(other for other in statement.formulas if other != link))
    for binder in (part for term in terms_of(*statement.show) for part in subterms(term) if isinstance(part, Binder)):
        name = binder.index
        indexed = free_names(*(entry for entry in entries if entry.op in operations(binder.body)))
        if name in indexed and name in variables_of(link) and name not in elsewhere:
            clause = f"for {name} in {text(binder.low)}..{text(binder.high)}"
            yield f"{text(link)} is about a single {name}: add '{clause}' if it holds for each, or else rename {name}"


DIGITS = {"e": "2.718…", "pi": "3.141…"}


def interval_as_range(formula: General) -> Iterator[str]:
    """As in `f(x) >= 0 for x in 0..1`, which speaks of two points only."""
    ranged = [clause for clause in formula.clauses if clause.limits and not free_names(*clause.limits)]
    calls = list(applications(*terms_of(formula)))
    in_functions = free_names(*(call for call in calls if call.op.endswith("()")))
    in_sequences = free_names(*(call for call in calls if call.op.endswith("[]")))
    for clause in ranged:
        name, (low, high) = clause.variable.name, map(text, clause.limits)
        if name in in_functions and name not in in_sequences and high == "1":
            yield f"{low}..{high} is whole numbers only: for an interval write 'for all {name} if {low} <= {name} <= 1'"


def idle_hypothesis(formula: General) -> Iterator[str]:
    if isinstance(formula.body, Independent):
        for member in formula.body.members:
            if not is_random(member):
                yield f"{text(member)} in {text(formula)} is not random: list each random variable under `random`"
