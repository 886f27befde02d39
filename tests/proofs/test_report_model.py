"""The report's citations and theorems all meet one model at once, edge cases included.

Every symbol gets the meaning that its file gives it in words, by listing each ordered sample with each choice of signs.
"""

from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise, product
from math import comb, prod

import pytest
from flint import ctx, fmpq

from rvc_verify.claims.loader import bundled
from rvc_verify.evidence.finite import failures
from rvc_verify.evidence.finite.function_classes import CLASSIFIERS, UNIT
from rvc_verify.kernel import PROOFS
from rvc_verify.language import Statement
from rvc_verify.numeric.evaluator import Compiler, NoValue, Undecided, Undefined, exact, sign

SIZES = (-1, 0, 1, 2, 3, 4)
WHOLE = (-1, 0, 1, 2, 3, 7)
REAL = (fmpq(-1), fmpq(0), fmpq(1, 20), fmpq(1, 3), fmpq(9, 10), fmpq(1), fmpq(9))


def signs(n):
    return list(product((-1, 1), repeat=n))


@cache
def correlations(patterns):
    n = len(patterns[0])
    return [Fraction(max(sum(map(prod, zip(s, p, strict=True))) for p in patterns), n) for s in signs(n)]


def average(values):
    return sum(values) / len(values)


def above(value, level):
    return sign(exact(value) - level) > 0


def tail(patterns, t):
    return average([Fraction(above(value, t)) for value in correlations(patterns)])


def restrict(patterns, places):
    return tuple(sorted({tuple(pattern[place] for place in places) for pattern in patterns}))


def vcdim(patterns):
    places = range(len(patterns[0]))
    subsets = (subset for size in range(len(places) + 1) for subset in combinations(places, size))
    return max(len(subset) for subset in subsets if len(restrict(patterns, subset)) == 2 ** len(subset))


def binomial_cdf(k, n, p):
    return sum(comb(n, i) * p**i * (1 - p) ** (n - i) for i in range(k + 1))


def hypergeometric_limit(k, n, m, alpha):
    def cdf(marked):
        return Fraction(sum(comb(marked, i) * comb(n + m - marked, n - i) for i in range(k + 1)), comb(n + m, n))

    least = next(marked for marked in range(n + m + 1) if not above(cdf(marked), alpha))
    return Fraction(max(1, least - 1 - k), m)


def model(classifiers, points):
    """A point is x, its label and their probability. Outside its domain a meaning raises, and the test fails."""
    true = {f: sum(p for x, y, p in points if f[x] != y) for f in classifiers}

    @cache
    def samples(n):
        """For each: its probability, its patterns, and the errors of each classifier."""
        assert n >= 1
        return [
            (
                prod(p for _, _, p in sample),
                restrict(classifiers, [x for x, _, _ in sample]),
                {f: sum(f[x] != y for x, y, _ in sample) for f in classifiers},
            )
            for sample in product(points, repeat=int(n))
        ]

    @cache
    def law(n, gap, penalty, draws=1):
        """The distribution of gap*(the gap) + penalty*(the mean of some draws of R_n); 0 draws give E[R_n | S]."""
        found = {}
        for p, patterns, errors in samples(n):
            worst = max(true[f] - Fraction(errors[f], int(n)) for f in classifiers)
            totals = {0: p} if draws else {average(correlations(patterns)): p}
            for _ in range(draws):
                before, totals = totals, {}
                for (total, q), value in product(before.items(), correlations(patterns)):
                    totals[total + value / draws] = totals.get(total + value / draws, 0) + q / 2 ** int(n)
            for total, q in totals.items():
                found[gap * worst + penalty * total] = found.get(gap * worst + penalty * total, 0) + q
        return found

    def beyond(distribution, t):
        return sum(p for value, p in distribution.items() if above(value, t))

    def failure(n, fails, among=classifiers):
        return sum(p for p, _, errors in samples(n) if any(fails(errors[f], true[f]) for f in among))

    def binomial_failure(n, alpha, among=classifiers):
        return failure(n, lambda k, p: sign(exact(binomial_cdf(k, int(n), p)) - alpha) < 0, among)

    def label(n, score):
        return max(range(len(samples(n))), key=lambda s: score(samples(n)[s][1]))

    def growth(s):
        assert s >= 1
        xs = range(len(classifiers[0]))
        return max(len(restrict(classifiers, chosen)) for chosen in combinations(xs, min(int(s), len(xs))))

    def gap_on(patterns, errors):
        return max(true[f] - Fraction(errors[f], len(patterns[0])) for f in classifiers)

    def average_on(patterns, _):
        return average(correlations(patterns))

    @cache
    def shift(n, statistic):
        """The most by which exchanging the last example changes it; the examples are exchangeable."""
        values = [statistic(patterns, errors) for _, patterns, errors in samples(n)]
        blocks = [values[start : start + len(points)] for start in range(0, len(values), len(points))]
        return max(max(block) - min(block) for block in blocks)

    @cache
    def leads(n):
        found = set()
        for (_, patterns, _), others in product(samples(n), signs(int(n) - 1)):
            sums = {1: [], -1: []}
            for *first, last in patterns:
                sums[last].append(sum(map(prod, zip(others, first, strict=True))))
            found.add(max(sums[1]) - max(sums[-1]) if all(sums.values()) else 2)
        return found

    return {
        "gap_shift": lambda n: shift(n, gap_on),
        "average_shift": lambda n: shift(n, average_on),
        "lead_high": lambda n: min(leads(n), key=abs),  # the gain falls as the lead moves away from 0
        "lead_low": lambda n: max(leads(n), key=abs),
        "dim": lambda F: len(F[0]),
        "size": len,
        "vcdim": vcdim,
        "rademacher": lambda F: average(correlations(F)),
        "tail": tail,
        "vc": lambda: vcdim(classifiers),
        "models": lambda: len(classifiers),
        "growth": growth,
        "restriction": lambda n, s: samples(n)[int(s) % len(samples(n))][1],
        "s_max": lambda n: label(n, len),
        "s_mean": lambda n: label(n, lambda F: average(correlations(F))),
        "s_tail": lambda n, t: label(n, lambda F: tail(F, t)),
        "gap_mean": lambda n: sum(value * p for value, p in law(n, 1, 0).items()),
        "rademacher_mean": lambda n: sum(value * p for value, p in law(n, 0, 1).items()),
        "gap_tail": lambda n, t: beyond(law(n, 1, 0), t),
        "rademacher_tail": lambda n, t: beyond(law(n, 0, 1), t),
        "conditional_rademacher_tail": lambda n, t: beyond(law(n, 0, 1, 0), t),
        "excess_tail": lambda n, t: beyond(law(n, 1, -1), t),
        "conditional_excess_tail": lambda n, t: beyond(law(n, 1, -1, 0), t),
        "draws_excess_tail": lambda n, T, t: beyond(law(n, 1, -1, int(T)), t),
        "binomial_failure": binomial_failure,
        "single_failure": lambda n, alpha: max(binomial_failure(n, alpha, [f]) for f in classifiers),
        "hypergeometric_failure": lambda n, m, alpha: failure(
            n, lambda k, p: k < n and p > hypergeometric_limit(k, int(n), int(m), alpha)
        ),
        "singletons": lambda n: tuple(s for s in signs(int(n)) if s.count(1) <= 1),
        "patterns": lambda n, k: sum(sum(a != b for a, b in pairwise(s)) <= k for s in signs(int(n))),
    }


HALF, THIRD = Fraction(1, 2), Fraction(1, 3)
MODELS = [
    model(((1,),), [(0, 1, HALF), (0, -1, HALF)]),
    model(((-1,), (1,)), [(0, 1, Fraction(9, 10)), (0, -1, Fraction(1, 10))]),
    model(tuple(signs(3)), [(x, 1, THIRD) for x in range(3)]),
    model(((-1, -1), (-1, 1), (1, 1)), [(0, 1, HALF), (1, -1, THIRD), (1, 1, HALF - THIRD)]),
]

# The steps about single samples have further symbols, whose definitions test_definitions.py checks.
CLAIMS = {
    name: claim.statement
    for name, claim in bundled().claims.items()
    if claim.path.parent == PROOFS / "report" and claim.statement.is_scalar and not claim.statement.classes
    if claim.statement.symbols and claim.statement.symbols.keys() <= MODELS[0].keys()
}


def outcomes(statement):
    """Whether each link holds, at each point of the grid that meets the assumptions."""
    grids = [
        map(fmpq, SIZES if name == "n" else WHOLE) if name in statement.integers else REAL for name in statement.names
    ]
    points = [dict(zip(statement.names, values, strict=True)) for values in product(*grids)]
    with ctx.workprec(128):
        for meanings in MODELS:
            compiler = Compiler(meanings)
            assume, show = ([*map(compiler.comparison, links)] for links in (statement.assume, statement.show))
            for point in points:
                try:
                    if not all(holds(point) for holds in assume):
                        continue
                except NoValue:
                    continue
                try:
                    yield all(holds(point) for holds in show)
                except Undefined:
                    yield False
                except Undecided:
                    continue


@pytest.mark.parametrize("name", CLAIMS)
def test_each_claim_about_symbols_holds_for_their_meanings(name):
    assert set(outcomes(CLAIMS[name])) == {True}


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("gap_tail(n, gap_mean(n) + t) <= exp(-2*n*t**2)", []),
        ("average_shift(n) <= 1/(2*n)", []),
        ("gap_mean(n) <= rademacher_mean(n)/2", []),
        ("excess_tail(n, a - b) <= gap_tail(n, a) + rademacher_tail(n, b)", []),
        ("rademacher_tail(n, t) <= tail(restriction(n, 0), t)", []),
        ("binomial_failure(n, alpha) <= single_failure(n, alpha)", ["0 < alpha < 1"]),
    ],
)
def test_the_models_catch_a_mistyped_citation(claim, assume):
    symbols = {name: symbol for statement in CLAIMS.values() for name, symbol in statement.symbols.items()}
    assert False in outcomes(Statement.parse(claim, ["n >= 1", *assume], ["n"], symbols=symbols))


@pytest.mark.parametrize("family", [CLASSIFIERS[2], *CLASSIFIERS[-3:]], ids=str)
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("draws_excess_tail", (3, 2, fmpq(-1, 3))),
        ("single_failure", (4, fmpq(1, 2))),
        ("binomial_failure", (4, fmpq(1, 2))),
        ("hypergeometric_failure", (4, 5, fmpq(3, 4))),
    ],
)
def test_the_exact_evidence_agrees_with_the_model(family, name, arguments):
    classifiers = tuple(tuple(value // UNIT for value in row) for row in family.rows)
    chances = [Fraction(mass, sum(family.masses)) for mass in family.masses]
    expected = model(classifiers, list(zip(range(len(chances)), family.labels, chances, strict=True)))[name](*arguments)
    assert 0 < getattr(failures, name)(family, *arguments) == exact(expected)
