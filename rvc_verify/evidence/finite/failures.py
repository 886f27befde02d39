"""How often the bounds on a true error fail, exactly, and two classes of patterns counted without their formulas."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise, product
from math import comb

import numpy as np
from flint import fmpq, fmpz_poly

from rvc_verify.evidence.finite.function_classes import MAX_SIGNS, UNIT, Family, family
from rvc_verify.evidence.finite.laws import Samples, all_samples, law, restrictions
from rvc_verify.numeric.evaluator import Number, TooLarge, sign


def sign_tail(vectors: Family, t: Number) -> fmpq:
    """The probability that the largest correlation with fair signs exceeds t."""
    return fmpq(sum(count for value, count in vectors.correlations if sign(value - t) > 0), len(vectors.best_sums))


def draws_excess_tail(classifiers: Family, n: int, draws: int, t: Number) -> fmpq:
    return sum((p for value, p in _draws_excess(classifiers, n, draws) if sign(value - t) > 0), fmpq(0))


@lru_cache(maxsize=256)
def _draws_excess(classifiers: Family, n: int, draws: int) -> list[tuple[fmpq, fmpq]]:
    """The law of the gap less the mean of some draws of R_n. A draw whose best pattern errs k times gives 1 - 2k/n."""
    gaps, found = law("gap", classifiers, n), dict[int, fmpq]()  # by numerators, since an fmpq is slow to hash
    for gap, (patterns, chance) in zip(gaps.outcomes.tolist(), restrictions(classifiers, n), strict=True):
        errors = fmpz_poly(np.bincount((n - patterns.best_sums // UNIT) // 2).tolist()) ** draws
        for k, ways in enumerate(errors.coeffs()):
            value = (gap - gaps.scale) * n * draws + 2 * k * gaps.scale
            found[value] = found.get(value, 0) + chance * ways
    return [(fmpq(value, gaps.scale * n * draws), weight / 2 ** (n * draws)) for value, weight in found.items()]


@lru_cache(maxsize=256)
def _errors(classifiers: Family, n: int) -> tuple[Samples, np.ndarray, np.ndarray]:
    samples, losses = all_samples(classifiers, n, False, False), classifiers.losses.table
    return samples, samples.means(losses) * n // samples.scale, samples.true(losses)


def _failure(classifiers: Family, n: int, fails: Callable[[int, fmpq], bool], among: Sequence[int] = ()) -> fmpq:
    """The probability that some classifier, with k errors and true error p, has fails(k, p)."""
    samples, errors, true = _errors(classifiers, n)
    failed = np.zeros(len(errors), bool)
    for j in among or range(len(true)):
        failed |= np.array([fails(k, fmpq(int(true[j]), samples.scale)) for k in range(n + 1)])[errors[:, j]]
    return fmpq(int(samples.weights[failed].sum()), samples.total)


@lru_cache(maxsize=4096)
def _at_most(n: int, k: int, errors: int, out_of: int) -> fmpq:
    return fmpq(sum(comb(n, i) * errors**i * (out_of - errors) ** (n - i) for i in range(k + 1)), out_of**n)


def binomial_failure(classifiers: Family, n: int, level: Number, among: Sequence[int] = ()) -> fmpq:
    return _failure(classifiers, n, lambda k, p: sign(_at_most(n, k, int(p.p), int(p.q)) - level) < 0, among)


def single_failure(classifiers: Family, n: int, level: Number) -> fmpq:
    return max(binomial_failure(classifiers, n, level, [j]) for j in range(len(classifiers.losses.rows)))


def hypergeometric_failure(classifiers: Family, n: int, m: int, level: Number) -> fmpq:
    def unlikely(k: int, marked: int) -> bool:
        ways = sum(comb(marked, i) * comb(n + m - marked, n - i) for i in range(k + 1))
        return sign(fmpq(ways, comb(n + m, n)) - level) <= 0

    least = [next((marked for marked in range(n + m + 1) if unlikely(k, marked)), n + m + 1) for k in range(n)]
    return _failure(classifiers, n, lambda k, p: k < n and p * m > max(1, least[k] - 1 - k))


def singletons(n: int) -> Family:
    return family(([UNIT if i == j else -UNIT for i in range(n)] for j in range(n + 1)), [1] * n, [1] * n)


def interval_patterns(n: int, splits: int) -> int:
    if n > MAX_SIGNS:
        raise TooLarge
    return sum(sum(a != b for a, b in pairwise(signs)) <= splits for signs in product((-1, 1), repeat=n))
