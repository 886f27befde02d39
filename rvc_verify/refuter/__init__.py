"""Looks for points at which a statement fails, and for points that meet its assumptions. The kernel checks both.

Each variable is placed relative to landmarks that are solved from the statement (`landmarks`, `placements`), so the
search is the same however the variables are shifted or scaled. Draws, scans and descents (`descent`) lower the slack,
which `probe` measures; where it nears 0, the point is refined and recognised (`polish`); a failure is then simplified
(`shrink`). `schedule` sets the order.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from math import inf
from typing import TypedDict

from flint import ctx, fmpq

from rvc_verify.language import Statement, Term, text
from rvc_verify.numeric.evaluator import NoValue, Number, Point, decimal
from rvc_verify.numeric.numerals import spell
from rvc_verify.refuter.descent import NEAR
from rvc_verify.refuter.landmarks import Landmarks
from rvc_verify.refuter.placements import SHORT_BITS
from rvc_verify.refuter.schedule import Examples, Failures

BUDGETS = (20_000, 400_000, 1_900_000)  # all the work up to and including each effort
GLANCE_BUDGET, GLANCE_STEP = 1500, 50
EXAMPLE_BUDGET = 1_000_000
LINE_SHARE = 0.4  # of the later budgets, which is enough to scan a single real variable
DRAWS_PER_SAMPLE = 3
SHOWN_DIGITS = 12


class Slack(TypedDict):
    """The least gap between the sides that was seen, and where."""

    value: str
    at: dict[str, str]


class Summary(TypedDict):
    """The refuter's part of `Result.stuck`."""

    searched: str
    slack: Slack | None


class Refuter:
    """For statements without classes or declared symbols. Budgets count work, so results repeat; a deadline, on the
    clock of time.monotonic, only cuts the search short."""

    def __init__(self, statement: Statement) -> None:
        self.statement, self.landmarks = statement, Landmarks(statement)

    @cached_property
    def failures(self) -> Failures:
        return Failures(self.statement, self.landmarks)

    def candidates(self, effort: int, deadline: float) -> Iterator[dict[str, Term]]:
        """Simple points that seem to meet the assumptions and to violate a link or make a term undefined.
        Efforts 0, 1 and 2 each continue where the last call ended."""
        on_a_line = len(self.statement.names) == 1 and not self.statement.integers
        share = LINE_SHARE if effort and on_a_line else 1
        return self.failures.run(share * BUDGETS[effort], deadline)

    def obvious(self, deadline: float, hasty: bool = False) -> Iterator[dict[str, Term]]:
        """The candidates among the first few points; if `hasty`, only until one meets the assumptions. Effort 0 goes
        on from there."""
        for budget in range(GLANCE_STEP, GLANCE_BUDGET + 1, GLANCE_STEP):
            yield from self.failures.run(budget, deadline)
            if hasty and self.failures.inside:
                return

    def passed(self) -> Iterator[dict[str, Term]]:
        """The points with short rational values at which the search for a failure has found the assumptions met."""
        for placement in self.failures.inside:
            point: dict[str, Number] = {}
            with suppress(NoValue), ctx.workprec(self.failures.probe.bits(placement)):
                for name, place in placement.items():
                    point[name] = place.value(point, name in self.statement.integers)
            if len(point) == len(placement) and all(map(is_short, point.values())):
                yield {name: spell(point[name]) for name in self.statement.names}

    def examples(self, deadline: float) -> Iterator[dict[str, Term]]:
        """Simple points that seem to meet the assumptions."""
        return Examples(self.statement, self.landmarks).run(EXAMPLE_BUDGET, deadline)

    def sample(self, count: int) -> list[Point]:
        """At most so many random points that meet the assumptions, as numbers."""
        search, points = Examples(self.statement, self.landmarks), list[Point]()
        probe = search.probe
        probe.limit = inf
        with ctx.workprec(probe.precision):
            for _ in range(DRAWS_PER_SAMPLE * count):
                with suppress(NoValue):
                    point = probe.values(search.mover.draw(self.landmarks.all, NEAR))
                    if probe.meets(point, probe.assume):
                        points.append(point)
                if len(points) == count:
                    break
        return points

    def summary(self) -> Summary:
        probe = self.failures.probe
        searched = (
            f"Tried {probe.tried:,} points, at and around the boundaries and the zeros of subterms and on scales from "
            f"tiny to huge; {probe.met:,} met the assumptions."
        )
        if not self.statement.names:
            searched = "Evaluated the statement, which has no variables."
        if probe.tightest is None:
            return {"searched": searched, "slack": None}
        slack, point = probe.tightest
        at = {name: shown(point[name]) for name in self.statement.names}
        return {"searched": searched, "slack": {"value": decimal(slack), "at": at}}


def is_short(value: Number) -> bool:
    return type(value) is fmpq and value.height_bits() < SHORT_BITS


def shown(value: Number) -> str:
    return text(spell(value)) if is_short(value) else decimal(value, SHOWN_DIGITS)
