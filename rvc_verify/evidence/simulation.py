"""Evidence for claims about uniform deviations, from problems where the worst classifier is known exactly.

The claim's own statement is evaluated, with its symbols standing for frequencies and means over many samples.
Those are estimates. So a case counts as a violation only if the claim fails for every value within their margins.
"""

import math
import random
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

import numpy as np
from flint import arb, ctx, fmpq

from rvc_verify.erm.deviations import PROBLEMS, RUNS, STATISTICS, NotExact, Problem, Samples
from rvc_verify.errors import InputError
from rvc_verify.evidence.records import Evidence
from rvc_verify.evidence.trials import Case, Reading, Trial, anywhere, named_meanings, tally, tightest_case
from rvc_verify.language import QUANTITIES, Statement, operations
from rvc_verify.numeric.evaluator import NoValue, Number, whole

SIZES = (1, 2, 10, 100, 1000, 10_000)
MAX_SIZE = 10**6
REALS = tuple(fmpq(hundredths, 100) for hundredths in (1, 2, 5, 10, 20, 50, 90))
INTEGERS = (fmpq(1), fmpq(2), fmpq(5))
MAX_POINTS = 100  # for each problem and sample size
SURPRISE = math.log(1e9)  # an estimate misses its margin with probability about 1e-9
ROUNDING = 1e-12  # a statistic that equals a threshold must not exceed it by a float's error

# The arguments that each meaning takes, not counting the sample size, which a statistic may take first.
ARITIES = {"n": 0, "vc": 0, "growth": 1} | {
    f"{stem}_{kind}": arity for stem in STATISTICS for kind, arity in (("tail", 1), ("mean", 0))
}


@lru_cache(maxsize=1024)
def _sorted_values(problem: Problem, n: int) -> dict[str, np.ndarray]:
    """Every statistic at once: they are small and cheap, while the samples are neither."""
    samples, found = Samples(problem, n), {}
    for stem, statistic in STATISTICS.items():
        try:
            found[stem] = np.sort(statistic(samples))
        except NotExact:
            continue
    return found


@lru_cache(maxsize=1024)
def _mean_and_margin(problem: Problem, n: int, stem: str) -> tuple[float, float]:
    values = _sorted_values(problem, n)[stem]
    # The last term allows for a value too rare to have been drawn.
    return float(values.mean()), math.sqrt(2 * SURPRISE * values.var() / RUNS) + SURPRISE / RUNS


@lru_cache(maxsize=RUNS + 1)
def least_probability(hits: int) -> float:
    """The least p that so many hits do not rule out, by Chernoff's bound with the relative entropy."""
    low, high, seen = 0.0, hits / RUNS, hits / RUNS
    for _ in range(50 if hits else 0):
        p = (low + high) / 2
        entropy = sum(a * math.log(a / b) for a, b in ((seen, p), (1 - seen, 1 - p)) if a)
        low, high = (p, high) if RUNS * entropy > SURPRISE else (low, p)
    return low


class World:
    """The meanings of the symbols, for one problem and sample size."""

    def __init__(self, problem: Problem, n: int) -> None:
        self.problem, self.n = problem, n
        self.label = {"problem": problem.name, "n": str(n)}
        self.reading: Reading = "estimate"
        self.reached: list[tuple[float, float]] = []

    def meaning(self, name: str) -> Callable[..., Number]:
        stem, _, kind = name.rpartition("_")
        if stem:
            return partial(self.tail if kind == "tail" else self.mean, stem)
        if name == "growth":
            return self.growth
        return lambda: self.n if name == "n" else self.problem.vc

    def growth(self, m: Number) -> int:
        if (size := whole(m)) is None or size < 0:
            raise NoValue
        return self.problem.growth(int(min(size, self.problem.masses.shape[1])))

    def size(self, stem: str, n: Number | None = None) -> int:
        """The sample size that is meant, if the statistic is known there."""
        size = self.n if n is None else whole(n)
        if size is None or not 1 <= size <= MAX_SIZE or stem not in _sorted_values(self.problem, int(size)):
            raise NoValue
        return int(size)

    def tail(self, stem: str, *args: Number) -> Number:
        values, t = _sorted_values(self.problem, self.size(stem, *args[:-1]))[stem], arb(args[-1])

        def above(end: arb) -> int:
            return RUNS - bisect_left(values, float(end) + ROUNDING)

        match self.reading:
            case "estimate":
                self.reached.append((float(values[-1]), float(t.mid())))
                return fmpq(above(t.mid()), RUNS)
            case "margin":
                most, fewest = above(t.lower()), above(t.upper())
                return arb(least_probability(fewest)).union(1 - arb(least_probability(RUNS - most)))
            case "anything":  # no error rate exceeds 1, so a penalty that does says nothing
                return fmpq(0) if t >= 1 else anywhere(0, 1)

    def mean(self, stem: str, *args: Number) -> Number:
        mean, margin = _mean_and_margin(self.problem, self.size(stem, *args), stem)
        if self.reading == "anything":
            return anywhere(-1, 1)
        return arb(mean, margin if self.reading == "margin" else 0)


def _meanings(statement: Statement, words: tuple[str, ...]) -> dict[str, str]:
    arities = {name: range(arity, arity + 1 + ("_" in name)) for name, arity in ARITIES.items()}
    meanings = named_meanings("simulation", statement, words, arities)
    used = operations(*statement.sides)
    if used & set(QUANTITIES) or not any("_" in name for name in meanings.values()):
        raise InputError("simulation: the claim must speak of a tail or a mean, and of no class on a cube")
    return meanings


def _points(statement: Statement, world: World) -> Iterator[dict[str, Number]]:
    d = max(1, world.problem.vc)
    special = {"n": (fmpq(world.n),), "d": (fmpq(d), fmpq(2 * d))}
    grids = {name: special.get(name, INTEGERS if name in statement.integers else REALS) for name in statement.names}
    total = math.prod(map(len, grids.values()))
    rng = random.Random(world.n)
    for index in range(total) if total <= MAX_POINTS else sorted({rng.randrange(total) for _ in range(MAX_POINTS)}):
        point = {}
        for name, grid in grids.items():
            index, place = divmod(index, len(grid))
            point[name] = grid[place]
        yield point


def simulation_evidence(statement: Statement, *words: str) -> list[Evidence]:
    """Try the statement on every problem. A word SYMBOL=MEANING explains a symbol that is not named as in ARITIES."""
    meanings = _meanings(statement, words)
    cases: list[Case] = []
    with ctx.workprec(128):
        for world in (World(problem, n) for problem in PROBLEMS for n in SIZES):
            trial = Trial(statement, meanings, world)
            cases += [case for point in _points(statement, world) for case in trial.cases(point)]
    nontrivial = [case for case in cases if case.nontrivial]
    violations = sum(case.violated for case in cases)
    tightest = tightest_case(cases)
    if violations:
        summary = f"It is undefined, or fails by more than sampling error, in {violations:,} of {len(cases):,} cases."
    elif tightest is None:
        summary = f"The simulation is uninformative: none of its {len(cases):,} cases could have failed."
    else:
        summary = f"No violation in {len(nontrivial):,} simulated cases that could have failed, of {len(cases):,}."
        if tightest.closeness[0] > 0:
            summary += " Where the slack is negative, it is within sampling error."
        elif 0 < (reach := max(case.closeness[1] for case in nontrivial)) < 1:
            summary += f" No sample got beyond {math.ceil(100 * reach)}% of its threshold."
    problems = dict.fromkeys(case.at["problem"] for case in cases)
    scope = f"{RUNS:,} samples at each of n = {', '.join(map(str, SIZES))}, with exact true errors, for: "
    scope += "; ".join(problems) or "no problem that meets the assumptions"
    return [tally("simulation", scope, cases, summary)]
