"""Classes of functions on a few points, each point with a probability: small enough to list every sample."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations, product

import numpy as np
from flint import fmpq

from rvc_verify.numeric.evaluator import NoValue, TooLarge

UNIT = 4  # values are whole numbers of quarters
MAX_SIGNS = 10  # the longest vectors whose signs are all listed


@dataclass(frozen=True, eq=False)
class Family:
    """A row for each function and a column for each point. The rows are also a finite set of vectors."""

    rows: tuple[tuple[int, ...], ...]
    masses: tuple[int, ...]
    labels: tuple[int, ...]
    name: str = ""

    def __str__(self) -> str:
        return self.name

    @cached_property
    def table(self) -> np.ndarray:
        return np.array(self.rows, np.int64)

    @cached_property
    def is_binary(self) -> bool:
        return bool((abs(self.table) == UNIT).all())

    @cached_property
    def width(self) -> fmpq:
        return fmpq(max(max(row) - min(row) for row in self.rows), UNIT)

    @cached_property
    def spread(self) -> fmpq:
        return fmpq(int(np.ptp(self.table)), UNIT)

    @cached_property
    def peak(self) -> fmpq:
        return fmpq(int(abs(self.table).max()), UNIT)

    @cached_property
    def mean_square(self) -> fmpq:
        return fmpq(int((self.table**2).sum(axis=1).max()), UNIT**2 * len(self.masses))

    @cached_property
    def best_sums(self) -> np.ndarray:
        """For each choice of signs, its largest inner product with a row."""
        if (n := len(self.masses)) > MAX_SIGNS:
            raise TooLarge
        return (_signs(n) @ self.table.T).max(axis=1)

    @cached_property
    def correlations(self) -> list[tuple[fmpq, int]]:
        """Each value of the largest correlation, with the number of choices of signs that give it."""
        counts = Counter(self.best_sums.tolist())
        return [(fmpq(total, UNIT * len(self.masses)), count) for total, count in sorted(counts.items())]

    @cached_property
    def sign_average(self) -> fmpq:
        return fmpq(int(self.best_sums.sum()), UNIT * len(self.masses) * len(self.best_sums))

    @cached_property
    def losses(self) -> "Family":
        wrong = UNIT * (self.binary().table != UNIT * np.array(self.labels))
        return family(wrong.tolist(), self.masses, self.labels, f"0-1 losses of {self.name}")

    @cached_property
    def best(self) -> int:
        return int((self.table @ self.masses).argmin())

    @cached_property
    def centred(self) -> "Family":
        return family((self.table - self.table[self.best]).tolist(), self.masses, self.labels)

    @cached_property
    def vcdim(self) -> int:
        return next(n for n in range(len(self.rows)) if len(widest(self, n + 1).rows) < 2 ** (n + 1))

    def binary(self) -> "Family":
        if not self.is_binary:
            raise NoValue
        return self

    def on(self, sample: Sequence[int]) -> "Family":
        """The restriction to a list of points, which may repeat."""
        rows = ([row[point] for point in sample] for row in self.rows)
        return family(rows, [1] * len(sample), [self.labels[point] for point in sample])


def family(rows: Iterable[Sequence[int]], masses: Sequence[int], labels: Sequence[int], name: str = "") -> Family:
    return Family(tuple(sorted(set(map(tuple, rows)))), tuple(masses), tuple(labels), name)


@lru_cache(maxsize=32)
def _signs(n: int) -> np.ndarray:
    return np.array(list(product((-1, 1), repeat=n)))


@lru_cache(maxsize=1024)
def widest(classifiers: Family, n: int) -> Family:
    """A repeated column adds no pattern, so only sets of distinct ones are tried, and then filled up."""
    points = {column: point for point, column in enumerate(zip(*classifiers.binary().rows, strict=True))}.values()
    samples = (chosen + chosen[:1] * (n - len(chosen)) for chosen in combinations(points, min(n, len(points))))
    return max(map(classifiers.on, samples), key=lambda restriction: len(restriction.rows))


def _classifiers(name: str, patterns: Iterable[Sequence[int]], points: Sequence[tuple[int, int, int]]) -> Family:
    """Patterns are over x, with values 0 and 1. A point is x, its label and their mass."""
    xs, labels, masses = zip(*points, strict=True)
    return family(([UNIT * (2 * pattern[x] - 1) for x in xs] for pattern in patterns), masses, labels, name)


def _alternating(count: int) -> list[tuple[int, int, int]]:
    return [(x, (-1) ** x, 1 + x % 2) for x in range(count)]


def _random_classifiers(seed: int) -> Family:
    rng = random.Random(seed)
    chosen = sorted(rng.sample(list(product(range(3), (-1, 1))), 3 + seed % 2))
    patterns = rng.sample(list(product((0, 1), repeat=3)), 3 + seed % 4)
    return _classifiers(f"random classifiers {seed}", patterns, [(x, y, rng.randint(1, 4)) for x, y in chosen])


def _random_functions(seed: int) -> Family:
    rng, count = random.Random(seed), 2 + seed % 3
    rows = [[rng.randint(-UNIT, UNIT) for _ in range(count)] for _ in range(2 + seed % 4)]
    return family(rows, [rng.randint(1, 4) for _ in range(count)], [1] * count, f"random functions {seed}")


def _intervals(count: int) -> list[list[int]]:
    return [[int(a <= x < b) for x in range(count)] for a in range(count) for b in range(a, count + 1)]


CLASSIFIERS = (
    _classifiers("one classifier, fair labels", [[1]], [(0, 1, 1), (0, -1, 1)]),
    _classifiers("two constants, fair labels", [[0], [1]], [(0, 1, 1), (0, -1, 1)]),
    _classifiers("two constants, labels 3 to 1", [[0], [1]], [(0, 1, 3), (0, -1, 1)]),
    _classifiers("all labellings of 2 points", product((0, 1), repeat=2), _alternating(2)),
    _classifiers("all labellings of 4 points", product((0, 1), repeat=4), _alternating(4)),
    _classifiers("thresholds on 4 points", ([int(x < k) for x in range(4)] for k in range(5)), _alternating(4)),
    _classifiers("intervals on 5 points", _intervals(5), _alternating(5)),
    _classifiers("singletons on 6 points", ([int(x == k) for x in range(6)] for k in range(7)), _alternating(6)),
    *map(_random_classifiers, range(1, 7)),
)
FAMILIES = (
    *CLASSIFIERS,
    *(classifiers.losses for classifiers in CLASSIFIERS[:3] + CLASSIFIERS[-3:]),
    family([[-UNIT, UNIT]], (1, 1), (1, 1), "one fair sign"),
    family([[-UNIT, UNIT]], (1, 9), (1, 1), "one sign, 9 to 1"),
    family([[-UNIT, UNIT], [UNIT, -UNIT]], (1, 1), (1, 1), "a fair sign and its negative"),
    *map(_random_functions, range(1, 8)),
)
