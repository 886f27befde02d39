"""A claim about numbers, evaluated at a few hundred points that meet its assumptions. Evidence, never proof."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from random import Random

from flint import arb, ctx, fmpq

from rvc_verify.evidence.records import Evidence, Tightest
from rvc_verify.kernel.functions import RELATIONS
from rvc_verify.language import Statement, Var, free_names, text
from rvc_verify.numeric.evaluator import Compiled, Compiler, NoValue, Number, Undecided, Undefined, decimal, floor, sign
from rvc_verify.refuter import Refuter
from rvc_verify.refuter.landmarks import size

CASES, TRIES = 300, 2500
WORK = 300_000  # operations, each term of a sum counting as ten
MAX_TERMS = 400
PRECISION = 256
CLOSE = 10  # a case tests an inequality only if neither side is more than this many times the other
Values = dict[str, Number]


def side_of(gap: Number) -> int:
    """What the precision cannot tell from 0 counts as 0."""
    try:
        return sign(gap)
    except Undecided:
        return 0


class Walk:
    """Fresh points, and where those rarely meet the assumptions, moves of one variable from a point that does."""

    def __init__(self, statement: Statement, random: Random) -> None:
        self.statement, self.random, self.compiler = statement, random, Compiler(max_terms=MAX_TERMS)
        term = self.compiler.term
        self.assume = [(term(link.left), RELATIONS[link.op], term(link.right)) for link in statement.assume]
        self.bounds: dict[str, list[Compiled]] = {name: [] for name in statement.names}
        self.equations = []
        for link in statement.assume:
            for side, other in ((link.left, link.right), (link.right, link.left)):
                if isinstance(side, Var) and side.name not in free_names(other):
                    self.bounds[side.name].append(term(other))
                    if link.op == "==":
                        self.equations.append((side.name, term(other)))
                        break

    def meets(self, point: Values) -> bool:
        try:
            for name, value in self.equations:
                point[name] = value(point)
            whole = all(type(point[name]) is fmpq and point[name].q == 1 for name in self.statement.integers)
            return whole and all(side_of(a(point) - b(point)) in signs for a, signs, b in self.assume)
        except NoValue:
            return False

    def value(self, name: str, point: Values) -> fmpq:
        random, whole = self.random, name in self.statement.integers
        decade = random.choice((0, 0, 0, 1, 1, 2, 3, 5, 8) if whole else (-6, -3, -2, -2, -1, -1, -1, 0, 0, 1, 3, 6))
        step = random.randint(0, 10) * fmpq(10) ** decade * random.choice((1, 1, 1, -1))
        if self.bounds[name] and random.random() < 0.6:
            with suppress(NoValue, KeyError):  # the bound may need a variable that has no value yet
                bound = random.choice(self.bounds[name])(point)
                if type(bound) is not fmpq or bound.height_bits() > 60:
                    bound = floor(bound * 1000 + fmpq(1, 2)) / 1000 if abs(bound) < 10**12 else fmpq(0)
                return (floor(bound) if whole else bound) + step * random.choice((1, -1))
        return step

    def solved(self) -> list[Values]:
        """Where blind draws fail, the refuter can solve the assumptions."""
        refuter = Refuter(self.statement)
        found = [dict(point) for point in refuter.sample(CASES // 5)]
        for terms in islice(refuter.examples(math.inf), 0 if found else 1):
            with suppress(NoValue):
                found.append({name: self.compiler.term(term)({}) for name, term in terms.items()})
        return found

    def points(self, tries: int = TRIES) -> Iterator[Values]:
        """Distinct points that meet the assumptions. Draw them inside `ctx.workprec`."""
        names, seen = self.statement.names, set()
        good: list[Values] = []
        waiting: list[Values] = []
        for attempt in range(tries if names else 1):
            if names and attempt == tries // 5 and len(good) < 10 and not (waiting := self.solved()) and not good:
                return
            moving = good and self.random.random() < 1 - max(0.2, len(good) / attempt)
            point = dict(self.random.choice(good)) if moving else {}
            for name in self.random.sample(names, 1 if moving else len(names)):
                point[name] = self.value(name, point)
            point = waiting.pop() if waiting else point
            if self.meets(point) and (key := tuple(str(point[name]) for name in names)) not in seen:
                seen.add(key)
                good.append(point)
                yield point


def spelt(statement: Statement, point: Values) -> dict[str, str]:
    return {name: str(x) if type(x := point[name]) is fmpq else decimal(x, 12) for name in statement.names}


def closeness(left: Number, right: Number) -> float:
    """The gap as a share of the larger side: 0 for a tie, and infinite if both sides are 0."""
    if side_of(left) == 0 == side_of(right):
        return math.inf
    return float(abs(arb(left - right)) / abs(arb(left)).max(abs(arb(right)))) if side_of(left - right) else 0.0


def sample_evidence(statement: Statement) -> tuple[list[Evidence], list[dict[str, str]]]:
    """The evidence, if any point could be evaluated, and the points that seem to violate the claim, simplest first."""
    walk = Walk(statement, Random(0))
    links = [(link, walk.compiler.term(link.left), walk.compiler.term(link.right)) for link in statement.show]
    against_zero = [i for i, link in enumerate(statement.show) if "0" in (text(link.left), text(link.right))]
    cases, nontrivial, failures = 0, 0, []
    tightest: tuple[tuple[float, int], Tightest] | None = None
    with ctx.workprec(PRECISION):
        for point in walk.points(min(TRIES, WORK // size(*statement.sides))):
            if cases == CASES or 10 * walk.compiler.summed > WORK:
                break
            at = spelt(statement, point)
            try:
                rows = [(link, first(point), second(point)) for link, first, second in links]
                sides = [side_of(a - b) for _, a, b in rows]
                gaps = [closeness(a, b) for _, a, b in rows]
            except Undefined:
                cases += 1
                failures.append(at)
                continue
            except NoValue:
                continue
            cases += 1
            # A tie between inexact values may be a gap too fine for the precision.
            exact = [side != 0 or type(a - b) is fmpq for side, (_, a, b) in zip(sides, rows, strict=True)]
            if any(sure and s not in RELATIONS[row[0].op] for sure, s, row in zip(exact, sides, rows, strict=True)):
                failures.append(at)
                nontrivial += 1
                continue
            # Against 0 there is no ratio to judge by, so the other side's own size stands in.
            for i in against_zero:
                _, a, b = rows[i]
                gaps[i] = float(abs(arb(a - b)) / (1 + abs(arb(a - b))))
            nontrivial += min(gaps) <= 1 - 1 / CLOSE
            for gap, (link, a, b) in zip(gaps, rows, strict=True):
                rank = gap, sum(map(len, at.values()))
                if link.op != "==" and gap < math.inf and (tightest is None or rank < tightest[0]):
                    left, right, slack = decimal(a, 10), decimal(b, 10), decimal(abs(a - b))
                    tightest = rank, {"at": at, "link": text(link), "left": left, "right": right, "slack": slack}
    if not cases or not statement.names:
        return [], failures
    if failures:
        summary = f"Violated in {len(failures)} of {cases} cases."
    elif nontrivial:
        summary = f"No violation in {cases} cases, of which {nontrivial} are non-trivial."
    else:
        summary = f"Uninformative: no violation in {cases} cases, but in none do the two sides come close."
    scope = "points that meet the assumptions, near their boundaries and on many scales"
    evidence: Evidence = {
        "kind": "sampled",
        "scope": scope,
        "cases": cases,
        "nontrivial": nontrivial,
        "summary": summary,
        "violations": len(failures),
        "tightest": tightest[1] if tightest and not failures else None,
    }
    return [evidence], sorted(failures, key=lambda at: sum(map(len, at.values())))
