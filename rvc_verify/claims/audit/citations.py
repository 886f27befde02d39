"""Searches citations for contradictions: alone, with one another, and with a claim. These jobs run in a worker."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice
from math import inf

from rvc_verify.claims.audit.hypotheses import Forced, forced
from rvc_verify.claims.audit.instances import (
    FALSEHOOD,
    Instance,
    Point,
    clash,
    instance,
    is_plain,
    is_vacuous,
    points,
    region,
    spread,
    unknowns,
    vacuity,
)
from rvc_verify.claims.audit.objections import at_point
from rvc_verify.claims.certificates import Use
from rvc_verify.decide.api import Lemma
from rvc_verify.decide.result import Result
from rvc_verify.decide.schedule import Attempt, tried
from rvc_verify.decide.trees import fold, matching, rewritten, sides
from rvc_verify.kernel import Rejected
from rvc_verify.language import (
    App,
    Binder,
    Comparison,
    Statement,
    Term,
    Var,
    children,
    free_names,
    number,
    parse_term,
    substitute,
    subterms,
    text,
    with_children,
)
from rvc_verify.language.hints import Hint
from rvc_verify.language.terms import is_total
from rvc_verify.prover.hint_runner import Script
from rvc_verify.prover.state import Exhausted
from rvc_verify.refuter import Refuter
from rvc_verify.verdict import Verdict

VACUITY_WORK, ASSUMPTION_WORK = 100, 60  # the prover's
VACUITY_DEPTH = 3
MAX_CROSSINGS = 8  # pairs of bounds that the refuter is set on, for one citation
CLAIM_POINTS = 3


@dataclass(frozen=True)
class Clash:
    """Links that cannot all hold, each with the id of the statement that it is an instance of."""

    links: list[tuple[str, str]]

    @classmethod
    def among(cls, instances: Sequence[Instance], source: str | None = None) -> "Clash | None":
        needed = clash(instances, source)
        return cls([(one.source, text(one.links[0])) for one in needed]) if needed else None


@dataclass(frozen=True)
class Examined:
    """What was found against one citation; the search stops at the first fault."""

    vacuous: Result | None = None
    undefined: str = ""  # where and why
    clash: Clash | None = None
    forced: Forced | None = None


def skeleton(term: Term, statement: Statement) -> Term:
    """A term about numbers alone that is undefined only where this one is, whatever the symbols mean."""
    if is_plain(term):
        return number(0) if isinstance(term, Var) and term.name in statement.classes else term
    parts = [skeleton(part, statement) for part in children(term)]
    match term:
        case App("/", (_, divisor)) if is_plain(divisor):
            return App("/", (parts[0], divisor))
        case Binder(low=first, high=last):
            return with_children(term, tuple(parts)) if is_plain(first, last) else number(0)
    return reduce(lambda total, part: App("+", (total, part)), parts, number(0))


def undefined(statement: Statement) -> str:
    """An assumption about a symbol may restrict its variables in ways unknown, so the terms with those are spared."""
    spared: set[str] = set()
    for _ in statement.assume:
        for link in statement.assume:
            names = free_names(*sides(link))
            if not is_plain(*sides(link)) or spared.intersection(names):
                spared.update(names)
    numbers = region(statement)
    for side in dict.fromkeys(skeleton(side, statement) for side in sides(*statement.show)):
        if spared.isdisjoint(free_names(side)) and not all(map(is_total, subterms(side))):
            defined = replace(numbers, show=(Comparison(App("abs", (side,)), ">", number(-1)),))
            found = Attempt(defined, inf).refute(0)
            if found and found.verdict is Verdict.UNDEFINED and found.sides:
                point = {name: parse_term(value) for name, value in (found.witness or {}).items()}
                return f"{at_point(point)} ({found.sides['undefined']})"
    return ""


def linear_bounds(statement: Statement) -> Iterator[tuple[App, Term, Term, bool]]:
    """Each link with one unknown u, read as a*u + b >= 0: the u, a and b, and whether it is strict.

    That is only a guess where the link is not linear in u, but it serves only to choose points.
    """
    for link in statement.show if all(is_plain(*sides(link)) for link in statement.assume) else ():
        found = unknowns([link], statement.symbols)
        orders = {"<": [-1], ">": [1], "=": [1, -1], "!": []}[link.op[0]]
        for order in orders if len(found) == 1 else ():
            slack = App("-", sides(link)[::order])
            b, a_and_b = (rewritten(slack, {found[0]: number(value)}.get) for value in (0, 1))  # type: ignore[arg-type]
            if is_plain(b):
                yield found[0], slope(slack, found[0]) or fold(App("-", (a_and_b, b))), fold(b), "=" not in link.op


def slope(term: Term, unknown: App) -> Term | None:
    """The coefficient of an unknown, where sums and products alone lead to it."""
    if term == unknown:
        return number(1)
    if not unknowns([Comparison(term, "==", term)], [unknown.op]):
        return number(0)
    if not isinstance(term, App) or term.op not in ("+", "-", "*", "/"):
        return None
    slopes = [slope(part, unknown) for part in term.args]
    if None in slopes:
        return None
    if term.op in ("*", "/"):
        slopes = [part if rate == number(0) else rate for part, rate in zip(term.args, slopes, strict=True)]
    return fold(App(term.op, tuple(filter(None, slopes))))


def crossings(statement: Statement, others: Sequence[Statement]) -> Iterator[Statement]:
    """Statements about numbers alone that fail where a lower bound on an unknown passes an upper one."""
    numbers = region(statement)
    for unknown, a, b, strict in linear_bounds(statement):
        if a == number(0):  # the unknown cancels
            yield replace(numbers, show=(Comparison(b, ">" if strict else ">=", number(0)),))
        for other in others:
            for pattern, *bound, also_strict in linear_bounds(other):
                if (values := matching(pattern, unknown, other.names)) is None:
                    continue
                own = {name: Var(name + "'") for name in other.names if name not in values}
                c, d = (substitute(part, values | own) for part in bound)
                opposed = Comparison(fold(App("*", (a, c))), "<", number(0))
                gap = App("+", (App("*", (App("abs", (c,)), b)), App("*", (App("abs", (a,)), d))))
                assume = (*numbers.assume, opposed, *(link.substitute(values | own) for link in other.assume))
                whole = [(values | own)[name] for name in other.integers]
                integers = numbers.integers | {term.name for term in whole if isinstance(term, Var)}
                show = Comparison(fold(gap), ">" if strict or also_strict else ">=", number(0))
                if not is_vacuous(Statement((FALSEHOOD,), (opposed,))):
                    yield Statement((show,), assume, integers)


def telling_points(statement: Statement, others: Sequence[Statement]) -> Iterator[Point]:
    simple = points(region(statement))
    yield from simple
    for crossing in islice(crossings(statement, others), MAX_CROSSINGS if simple else 0):
        for point in islice(Refuter(crossing).candidates(0, inf), 2):
            yield {**simple[0], **point}


def first_clash(name: str, statement: Statement, citations: Mapping[str, Statement]) -> Clash | None:
    for point in telling_points(statement, list(citations.values())):
        seed = instance(name, statement, point)
        # The other bound's own variables were given a prime.
        near = {**point, **{key[:-1]: value for key, value in point.items() if key not in statement.names}}
        while seed and (found := Clash.among(spread([seed], citations, near), name)):
            sources = {source for source, _ in found.links}
            if name in sources:
                return found
            # Those are at fault without this one, and are told so in their turn.
            citations = {key: other for key, other in citations.items() if key not in sources}
    return None


def examine(name: str, statement: Statement, peers: Mapping[str, Statement]) -> Examined:
    """`peers` are other citations about the same symbols."""
    is_met = statement.is_scalar and is_plain(*sides(*statement.assume)) and bool(points(region(statement)))
    if not is_met and (result := vacuity(statement, VACUITY_WORK, VACUITY_DEPTH)):
        return Examined(vacuous=result)
    if not statement.symbols or not statement.is_scalar:
        return Examined()
    if where := undefined(statement):
        return Examined(undefined=where)
    # Where instances cannot be made, the citation is tried as it stands.
    if (not is_met or statement.classes) and is_vacuous(replace(statement, assume=statement.assume + statement.show)):
        return Examined(clash=Clash([(name, text(link)) for link in statement.show]))
    scalar = {key: peer for key, peer in peers.items() if peer.is_scalar}
    return Examined(clash=first_clash(name, statement, {name: statement, **scalar}), forced=forced(statement))


def against_assumptions(statement: Statement, lemmas: Mapping[str, Statement], uses: Sequence[Use]) -> list[str]:
    """The lemmas that contradict the assumptions: those of the proof, and those about the assumptions' unknowns."""
    hints = [Hint("use", key, values=tuple(values.items())) for key, values in uses]
    for unknown in unknowns(statement.assume, statement.symbols):
        for key, lemma in lemmas.items():
            matches = (matching(pattern, unknown, lemma.names) for pattern in unknowns(lemma.show, [unknown.op]))
            hints += [Hint("use", key, values=tuple(values.items())) for values in matches if values is not None]
    absurd = replace(statement, show=(FALSEHOOD,))
    trusted = {key: Lemma(lemma, None) for key, lemma in lemmas.items()}
    attempt = Attempt(absurd, inf, lemmas=trusted)
    attempt.search.allowance = ASSUMPTION_WORK
    script = Script(absurd, list(dict.fromkeys(hints)))
    with suppress(Exhausted, Rejected):
        if hints and (proof := tried(lambda: script.run(attempt.search, 1))):
            return attempt.judged("proof", proof).rests_on
    return []


def in_proof(name: str, statement: Statement, lemmas: Mapping[str, Statement], uses: Sequence[Use]) -> Clash | None:
    """At a few of the claim's points, can its conclusion and the instances that its proof used all hold?"""
    for point in points(region(statement))[:CLAIM_POINTS]:
        found = [
            instance(key, lemmas[key], {x: fold(substitute(values[x], point)) for x in values}) for key, values in uses
        ]
        if clashing := Clash.among([one for one in (*found, instance(name, statement, point)) if one]):
            return clashing
    return None
