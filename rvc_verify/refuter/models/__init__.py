"""Looks for small models of a richer statement: ones that meet its assumptions, and ones that also break it.

A shape fixes the sizes, the dimension, the layout of the laws and a formula for each function (`definitions`,
`survey`, `shapes`, `templates`). What is left are unknown numbers (`sketch`), for some of which the equations are
solved (`system`). The others are searched for (`solving`). The kernel checks the result (`writing`).
"""

import time
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from rvc_verify.kernel import Rejected
from rvc_verify.language import Statement
from rvc_verify.numeric.unrolled.graph import Graph
from rvc_verify.numeric.unrolled.outcomes import Unsupported
from rvc_verify.numeric.unrolled.tape import Floats
from rvc_verify.refuter import Summary
from rvc_verify.refuter.models.definitions import Definitions
from rvc_verify.refuter.models.shapes import PLAIN_TURNS, SIZE_TRIES, Shape, Shapes
from rvc_verify.refuter.models.sketch import Sketch
from rvc_verify.refuter.models.solving.climbing import Climbers
from rvc_verify.refuter.models.solving.exact import cost
from rvc_verify.refuter.models.solving.newton import Newton, radii
from rvc_verify.refuter.models.solving.problem import Problem, Spent
from rvc_verify.refuter.models.solving.rounding import PLAIN, Rounder, simplest, total_cost
from rvc_verify.refuter.models.survey import Survey
from rvc_verify.refuter.models.system import Infeasible, System
from rvc_verify.refuter.models.writing import Writer, completed
from rvc_verify.refuter.totals import has_totals

__all__ = ["ModelSearch", "completed", "has_small_models"]

Witness = dict[str, str]


@dataclass(frozen=True)
class Found:
    """A point that succeeds in floats."""

    problem: Problem
    point: Floats
    is_telling: bool  # it violates a link, and not through a size of 0 or less

    @property
    def shape(self) -> Shape:
        return self.problem.system.sketch.shape

    @property
    def numbers(self) -> dict[tuple[Hashable, Hashable], float]:
        return {(unknown.kin, unknown.place): x for unknown, x in zip(self.problem.unknowns, self.point, strict=True)}


@dataclass(frozen=True, order=True)
class Effort:
    """A unit of work is about a microsecond."""

    total: int  # up to and including this effort
    building: int  # at most, for the system of one shape
    climbing: int  # for one shape
    stepping: int  # at most, for Newton's steps in one shape
    steps: int


EFFORTS = (
    Effort(70_000, 15_000, 3_500, 0, 0),
    Effort(600_000, 60_000, 7_000, 50_000, 8),
    Effort(2_200_000, 300_000, 15_000, 250_000, 16),
)
SHARES = (4, 2, 1.5)  # of the work, for the tiers of sizes
TELLING_WORK = 250_000  # to look for a violation once a term is undefined, or for sizes that are not 0
SHRINKING_WORK, ROUNDING_WORK, WRITING_WORK = 250_000, 400_000, 300_000
RESTARTS, RESTART_ROUNDS = 6, 12  # of the climbers, to do better than a point that rounds badly
CHECK_WORK = 20_000  # what the kernel's refusal of a candidate is taken to have cost
SHAPE_WORK = 400
CLIMBERS, FEW_CLIMBERS = 192, 32
STARTS = (24, 12, 6, 3, 2)  # of Newton's steps: the most that the work allows
MAX_TRIES = 4  # points of one shape
MAX_POLISHED = 3  # counterexamples; the later ones are there only because the kernel refused these
MAX_PROBLEMS = 50


def has_small_models(statement: Statement) -> bool:
    """Whether this is the search for the statement's counterexamples. Plain numbers have refuters that reach further,
    also under integrals and series, and the kernel takes no witness for declared symbols."""
    has_objects = bool(statement.families or statement.vectors or statement.random)
    return not (statement.is_scalar or statement.symbols) and (has_objects or not has_totals(statement))


class ModelSearch:
    """Budgets count work, so results repeat; a deadline, on the clock of time.monotonic, only cuts the search short.

    With `breaking`, a model must violate a link or leave a term of the claim undefined. With `polished`, the search
    goes on for a while after its first counterexample, for a smaller or more telling one.
    """

    def __init__(self, statement: Statement, breaking: bool = True, polished: bool = True) -> None:
        self.polished = polished and breaking
        self.definitions = Definitions(statement)
        self.survey = Survey(self.definitions.statement, breaking)
        self.shapes = Shapes(self.survey)
        self.spent = [0.0] * len(SHARES)
        self.is_choosy = False  # only a violation at positive sizes will do
        self.random = np.random.default_rng(0)
        self.work, self.limit, self.deadline = 0, 0, 0.0
        self.problems: dict[tuple[Shape, bool], Problem | None] = {}
        self.seen: list[Witness] = []
        self.searched, self.hits, self.longest = 0, 0, 0

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > self.limit:
            raise Spent
        if work > SHAPE_WORK // 4 and time.monotonic() > self.deadline:
            raise Spent

    def candidates(self, effort: int, deadline: float) -> Iterator[Witness]:
        """Simple models that seem to do. Efforts 0, 1 and 2 each continue where the last call ended."""
        self.deadline = deadline
        while found := self.next_found(EFFORTS[effort], EFFORTS[effort].total):
            before, is_first, self.hits = self.work, not self.hits, self.hits + 1
            better = self.improvements(found, EFFORTS[effort]) if self.polished and self.hits <= MAX_POLISHED else []
            for candidate in (*better, found):
                if (witness := self.written(candidate)) is not None and witness not in self.seen:
                    self.seen.append(witness)
                    self.work = before if is_first else self.work  # there must be some left, should the kernel refuse
                    yield witness
                    self.work += CHECK_WORK

    def improvements(self, found: Found, effort: Effort) -> list[Found]:
        """The best first."""
        telling, effort = None, max(effort, EFFORTS[1])
        if not found.is_telling:
            self.is_choosy = True
            telling = self.next_found(effort, self.work + TELLING_WORK)
        self.is_choosy = (telling or found).is_telling
        smallest = self.smallest(telling or found, effort)
        self.is_choosy = False
        return [better for better in (smallest, telling) if better]

    def written(self, found: Found) -> Witness | None:
        problem = found.problem
        with suppress(Spent, Rejected, Unsupported), np.errstate(all="ignore"):
            self.limit = self.work + ROUNDING_WORK
            point = Rounder(problem).rounded(found.point)
            if self.polished and max(map(cost, point), default=0) > PLAIN:
                point = min([point, *self.simple_points(problem, found)], key=total_cost)
            self.limit = self.work + WRITING_WORK
            if problem.withstands(point):
                numbers = dict(zip(problem.leaves, point.tolist(), strict=True))
                return self.definitions.restored(Writer(problem.system, numbers).witness())
        return None

    def simple_points(self, problem: Problem, found: Found) -> Iterator[Floats]:
        """Now that the shape is known to do, it is worth a longer search among simple numbers."""
        self.limit = self.work + RESTARTS * EFFORTS[2].climbing
        with suppress(Spent):
            for _ in range(RESTARTS):
                points = Climbers(problem, CLIMBERS).climb(RESTART_ROUNDS)[:, :FEW_CLIMBERS]
                if points.shape[1] and problem.withstands(point := simplest(points)):
                    if problem.violates(point[:, None])[0] or not found.is_telling:
                        yield Rounder(problem).rounded(point)
                    return

    def next_found(self, effort: Effort, until: int) -> Found | None:
        while self.work < until and time.monotonic() < self.deadline:
            tier = 0 if self.shapes.turn < PLAIN_TURNS else self.spent.index(min(self.spent))
            before, shape = self.work, self.shapes.next(tier, effort)
            self.work += SHAPE_WORK if shape else SHAPE_WORK * SIZE_TRIES // 4
            found = shape and self.found_in(shape, effort)
            self.spent[tier] += (self.work - before) / SHARES[tier]
            if found:
                return found
        return None

    def smallest(self, found: Found, effort: Effort) -> Found | None:
        """A counterexample of a simpler shape, if one is as easily found."""
        best, end = None, self.work + SHRINKING_WORK
        options = self.shapes.smaller(found.shape)
        while self.work < end and (shape := next(options, None)):
            if smaller := self.found_in(shape, effort, best or found):
                best, options = smaller, self.shapes.smaller(shape)
        return best

    def problem(self, shape: Shape, effort: Effort) -> Problem | None:
        if (key := (shape, self.is_choosy)) not in self.problems:
            if len(self.problems) >= MAX_PROBLEMS:
                self.problems.clear()
            # If no shape has yet been small enough, the assumptions may allow no small one.
            is_cramped = not self.searched and effort.steps > 0
            self.limit = self.work + (effort.total // 2 if is_cramped else effort.building)
            try:
                system = System(Sketch(self.survey, shape, Graph(self.spend)), undefined=not self.is_choosy)
                self.problems[key] = Problem(system, self.spend, self.random)
            except (Infeasible, Unsupported, Rejected):
                self.problems[key] = None
        return self.problems[key]

    def found_in(self, shape: Shape, effort: Effort, near: Found | None = None) -> Found | None:
        is_positive = all(size > 0 for _, size in shape.sizes)
        with suppress(Spent), np.errstate(all="ignore"):
            if (self.is_choosy and not is_positive) or (problem := self.problem(shape, effort)) is None:
                return None
            self.searched += 1
            self.longest = max([self.longest, *(int(size) for _, size in shape.sizes)])
            self.limit = self.work + effort.building + effort.stepping
            for point in filter(problem.withstands, self.solutions(problem, effort, near)):
                return Found(problem, point, is_positive and problem.violates(point[:, None])[0])
        return None

    def solutions(self, problem: Problem, effort: Effort, near: Found | None) -> Iterator[Floats]:
        """Points that succeed in floats. The problem learns from each that it refuses, so the search goes on."""
        count = CLIMBERS if problem.work(CLIMBERS) < effort.climbing // 2 else FEW_CLIMBERS
        climbers = Climbers(problem, count)
        seed = climbers.seed(near.numbers) if near else None
        for _ in range(MAX_TRIES):
            if not (found := climbers.climb(effort.climbing // (problem.work(count) + SHAPE_WORK))).shape[1]:
                break
            yield simplest(found[:, :FEW_CLIMBERS])
        if not effort.steps or not problem.leaves or (near and seed is None):
            return
        size = len(problem.leaves) + 1
        count = next((k for k in STARTS if 2 * effort.steps * problem.work(k * size) < effort.stepping), STARTS[-1])
        points, system = climbers.starts(count), problem.system
        if seed is not None:
            points[:, :1] = seed
        goals = self.random.integers(max(system.violations or len(system.goals), 1), size=count)
        goals[-1] = self.random.integers(max(len(system.goals), 1))
        newton = Newton(problem, goals, np.zeros(points.shape, dtype=bool))
        for attempt in range(MAX_TRIES):
            points, done = newton.run(points, radii(effort.steps)[effort.steps // 2 * bool(attempt) :])
            if not done.any():
                break
            yield points[:, done.argmax()]

    def summary(self) -> Summary:
        if not self.searched:
            return {"searched": "Found no small model in which to look for a counterexample.", "slack": None}
        sizes = f", with sizes up to {self.longest}" if self.longest else ""
        return {"searched": f"Searched for a small counterexample in {self.searched:,} rounds{sizes}.", "slack": None}
