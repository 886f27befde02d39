"""Evaluates a claim as written, once its declared symbols have meanings. Simulation and exact evaluation share this."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from flint import arb

from rvc_verify.errors import InputError
from rvc_verify.evidence.records import Evidence, Tightest
from rvc_verify.language import Statement
from rvc_verify.numeric.evaluator import Compiler, NoValue, Number, Point, Undefined, decimal

# What a statistic is taken to be: its estimate, all values within its margin, or all that it could be unseen.
Reading = Literal["estimate", "margin", "anything"]
Test = Callable[[Point], bool]


def anywhere(low: Number, high: Number) -> arb:
    """A ball just inside the range. Rounded outwards, it would make "a probability is at most 1" look able to fail."""
    return arb(arb(low + high) / 2, arb(high - low) * 0.4999999)


class Interpretation(Protocol):
    """The meanings of the symbols, for one problem and sample size."""

    label: dict[str, str]
    reading: Reading
    reached: list[tuple[float, float]]  # the largest value seen and the threshold, of each tail read

    def meaning(self, name: str) -> Callable[..., Number]: ...


@dataclass(frozen=True)
class Case:
    violated: bool
    nontrivial: bool
    closeness: tuple[float, float]  # larger is tighter: by the two sides, and then by how near a threshold was
    at: dict[str, str]
    values: tuple[arb, arb, arb] | None  # the two sides and the slack, unless a side is undefined

    @property
    def shown(self) -> Tightest:
        left, right, slack = map(decimal, self.values) if self.values else ["undefined"] * 3
        return {"at": self.at, "left": left, "right": right, "slack": slack}


class Trial:
    """A statement compiled for one world."""

    def __init__(self, statement: Statement, meanings: Mapping[str, str], world: Interpretation) -> None:
        self.world = world
        compiler = Compiler({symbol: world.meaning(name) for symbol, name in meanings.items()})
        self.assumptions = [compiler.comparison(link) for link in statement.assume]
        self.links = [
            (link.op, compiler.comparison(link), (compiler.term(link.left), compiler.term(link.right)))
            for link in dict.fromkeys(statement.show)
        ]

    def holds(self, test: Test, point: Point, reading: Reading) -> bool | None:
        self.world.reading = reading
        try:
            return test(point)
        except Undefined:
            return False
        except NoValue:
            return None

    def is_violated(self, test: Test, point: Point) -> bool:
        applies = all(self.holds(assumption, point, "margin") for assumption in self.assumptions)
        return applies and self.holds(test, point, "margin") is False

    def cases(self, point: Point) -> Iterator[Case]:
        if not all(self.holds(assumption, point, "estimate") for assumption in self.assumptions):
            return
        for op, test, sides in self.links:
            at = self.world.label | {name: str(value) for name, value in point.items()}
            self.world.reading, self.world.reached = "estimate", []
            try:
                left, right = (arb(side(point)) for side in sides)
            except Undefined:
                violated = self.is_violated(test, point)
                yield Case(violated, violated, (-math.inf, 0), at, None)
                continue
            except NoValue:
                continue
            gap = left - right
            slack = -gap if op[0] == "<" else gap if op[0] == ">" else -abs(gap) if op == "==" else abs(gap)
            scale = abs(left) + abs(right)
            reach, seen, threshold = max(((a / t, a, t) for a, t in self.world.reached if t > 0), default=(0, 0, 0))
            if threshold:
                at |= {"threshold": f"{threshold:.4g}", "largest value seen": f"{seen:.4g}"}
            # The margins hold the estimates, so what has slack at those cannot fail throughout them.
            violated = not slack > 0 and self.is_violated(test, point)
            yield Case(
                violated,
                violated or not self.holds(test, point, "anything"),
                (round(float(-slack / scale), 9) if scale > 0 else 0.0, reach),
                at,
                (left, right, slack),
            )


def named_meanings(
    kind: str, statement: Statement, words: Sequence[str], arities: Mapping[str, range]
) -> dict[str, str]:
    """The meaning of each symbol: the one of its own name, unless a word SYMBOL=MEANING gives another."""
    meanings = {symbol: symbol for symbol in statement.symbols}
    for word in words:
        symbol, equals, name = word.partition("=")
        if not equals or symbol not in meanings:
            raise InputError(f"{kind}: {word!r} must read SYMBOL=MEANING, with a symbol that the claim uses")
        meanings[symbol] = name
    for symbol, name in meanings.items():
        if name not in arities:
            raise InputError(
                f"{kind}: {name!r} has no meaning; write {symbol}=MEANING, with one of {', '.join(arities)}"
            )
        if statement.symbols[symbol].arity not in arities[name]:
            raise InputError(f"{kind}: as {name}, {symbol} needs the arity {' or '.join(map(str, arities[name]))}")
    return meanings


def tightest_case(cases: Sequence[Case]) -> Case | None:
    return max(
        (case for case in cases if case.nontrivial), key=lambda case: (case.violated, case.closeness), default=None
    )


def tally(kind: str, scope: str, cases: Sequence[Case], summary: str) -> Evidence:
    tightest = tightest_case(cases)
    return {
        "kind": kind,
        "scope": scope,
        "cases": len(cases),
        "nontrivial": sum(case.nontrivial for case in cases),
        "violations": sum(case.violated for case in cases),
        "tightest": tightest.shown if tightest else None,
        "summary": summary,
    }
