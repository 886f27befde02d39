"""A learning problem on a few points, in which each symbol of the two sources has the meaning given to it in words.

The means and tails that the sources name come from the exact evidence, which was written without the definitions.
"""

import operator
from fractions import Fraction
from functools import cache
from itertools import pairwise, product
from math import comb, prod

from flint import fmpq

from rvc_verify.evidence.finite.function_classes import UNIT
from rvc_verify.evidence.finite.meanings import MEANINGS
from rvc_verify.language import NEGATE, App, Binder, Num, Var
from rvc_verify.language.operators import AND, EXPECTATION, OR, PROBABILITY

OPERATIONS = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, NEGATE: operator.neg, "**": operator.pow},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne},
    **{"/": Fraction, "abs": abs, "max": max, "min": min, "indicator": int, AND: min, OR: max},
}


class Packed(tuple):
    """A packed sequence, as its pairs of an index and an entry."""

    def __add__(self, other):
        return Packed(sorted((*self, *other)))

    def __radd__(self, zero):
        return self


def packed(entries):
    return Packed(enumerate(entries, 1))


def entries(u, n):
    return [dict(u)[i] for i in range(1, int(n) + 1)]


class Root:
    """A square root, of which a formula takes only the square or the sign."""

    def __init__(self, square):
        self.square = square

    def __pow__(self, two):
        return self.square ** (two // 2)

    def __ge__(self, zero):
        return self.square >= zero


class Undrawn(Exception):
    """An outcome does not yet say what this coin or draw is."""


def rational(x):
    return Fraction(int(x.p), int(x.q)) if isinstance(x, fmpq) else x


def from_evidence(name, *fixed):
    letters = MEANINGS[name].takes[len(fixed) :]
    convert = {"G": lambda G: G, "n": int, "k": int, "x": lambda x: fmpq(x.numerator, x.denominator)}
    return lambda *args: rational(
        MEANINGS[name].value(*fixed, *(convert[letter](x) for letter, x in zip(letters, args, strict=True)))
    )


class Problem:
    """A class is a Family, a member is the number of its row, and a point that of a column."""

    def __init__(self, classifiers):
        self.classifiers = classifiers
        self.chances = [Fraction(mass, sum(classifiers.masses)) for mass in classifiers.masses]
        self.points = range(len(self.chances))

    def samples(self, n):
        return [packed(points) for points in product(self.points, repeat=int(n))]

    def signs(self, n):
        return [packed(signs) for signs in product((-1, 1), repeat=int(n))]

    def value(self, G, f, x):
        """The loss or the excess loss of f has the name f, although a Family would sort its rows again."""
        if G is self.classifiers.losses:
            return Fraction(self.value(self.classifiers, f, x) != self.classifiers.labels[x])
        if isinstance(G, tuple):
            return self.value(G[0], f, x) - self.value(G[0], self.best(G[0]), x)
        return Fraction(G.rows[int(f - 1) % len(G.rows)][x], UNIT)

    def members(self, G):
        return range(1, len((self.classifiers if G is self.classifiers.losses else G).rows) + 1)

    def risk(self, G, f):
        return sum(p * self.value(G, f, x) for x, p in enumerate(self.chances))

    def mean(self, G, f, n, u, c=None):
        weights = [1 if x > 0 else -1 for x in entries(c, n)] if c else [1] * int(n)
        return sum(w * self.value(G, f, x) for w, x in zip(weights, entries(u, n), strict=True)) / Fraction(n)

    def best(self, G):
        return min(self.members(G), key=lambda f: self.risk(G, f))

    def chosen(self, G, n, u):
        return min(self.members(G), key=lambda f: (self.mean(G, f, n, u), -self.risk(G, f)))

    @cache  # noqa: B019
    def deviation(self, G, n, u):
        return max(self.risk(G, f) - self.mean(G, f, n, u) for f in self.members(G))

    @cache  # noqa: B019
    def correlation(self, G, n, u, c):
        return max(self.mean(G, f, n, u, c) for f in self.members(G))

    @cache  # noqa: B019
    def signed_ghost(self, G, n, u, v, c=None):
        return max(self.mean(G, f, n, v, c) - self.mean(G, f, n, u, c) for f in self.members(G))

    def on(self, G, n, u):
        return G.on(entries(u, n))

    def vector(self, G, n, u, f):
        return tuple(int(UNIT * self.value(G, f, x)) for x in entries(u, n))

    def shift(self, n, statistic):
        """The most by which exchanging the last point changes it; the points are exchangeable."""
        values = [statistic(u) for u in self.samples(n)]
        blocks = [values[start:end] for start, end in pairwise(range(0, len(values) + 1, len(self.points)))]
        return max(max(block) - min(block) for block in blocks)

    def leads(self, n):
        for u, others in product(self.samples(n), self.signs(n - 1)):
            sums = {UNIT: [], -UNIT: []}
            for *first, last in self.on(self.classifiers, n, u).rows:
                sums[last].append(Fraction(sum(map(operator.mul, first, entries(others, n - 1))), UNIT))
            yield max(sums[UNIT]) - max(sums[-UNIT]) if all(sums.values()) else 2

    def binomial_limit(self, n, alpha, k):
        """Only how it compares with the true errors matters, so the largest of those that is below it will do."""
        risks = [0, *(self.risk(self.classifiers.losses, f) for f in self.members(self.classifiers))]
        terms = [[comb(int(n), i) * p**i * (1 - p) ** int(n - i) for i in range(int(k) + 1)] for p in risks]
        return max(p for p, each in zip(risks, terms, strict=True) if sum(each) >= alpha)

    def shared(self):
        F = self.classifiers

        def on(n, u):
            return self.on(F, n, u)

        return {
            **{name: getattr(self, name) for name in ("value", "risk", "deviation", "correlation")},
            "peak": from_evidence("peak"),
            "width": from_evidence("width"),
            "members": lambda G: len(self.members(G)),
            "numbered": lambda G, f: (f - 1) % len(self.members(G)) + 1,
            "classifiers": lambda: F,
            "losses": lambda: F.losses,
            "label": lambda x: F.labels[x],
            "sign": lambda c, i: 1 if dict(c)[i] > 0 else -1,
            "mean_correlation": lambda G, n, u: rational(self.on(G, n, u).sign_average),
            "patterns_on": on,
            "row": lambda n, u, f: on(n, u).rows.index(self.vector(F, n, u, f)) + 1,
            "owner": lambda n, u, j: next(
                f for f in self.members(F) if self.vector(F, n, u, f) == on(n, u).rows[int(j) - 1]
            ),
            "vc": from_evidence("vc", F),
            "dim": from_evidence("length"),
            "size": from_evidence("members"),
            "vcdim": from_evidence("vc"),
            "rademacher": from_evidence("sign_average"),
            "tail": from_evidence("sign_tail"),
            "pattern": from_evidence("entry"),
        }

    def lecture(self):
        F = self.classifiers

        def hard_sample(G, n):
            return max(self.samples(n), key=lambda u: self.on(G, n, u).sign_average)

        def vectors(G, n):
            """Each with its first member, in the order of these."""
            found = {}
            for f in self.members(G):
                found.setdefault(self.vector(G, n, hard_sample(G, n), f), f)
            return found

        def traces(n):
            return list(dict.fromkeys(self.on(F, n, u).rows for u in self.samples(n)))

        def place(n, u):
            return traces(n).index(self.on(F, n, u).rows) + 1

        def listed(n, s):
            return next(u for u in self.samples(n) if place(n, u) == s)

        def widest_sample(n):
            return max(self.samples(n), key=lambda u: len(self.on(F, n, u).rows))

        stems = ("rademacher", "deviation", "averaged_ghost", "ghost", "signed_ghost", "split", "labelled", "regret")
        tails = ("deviation", "regret", "optimism", "bad_luck")
        named = [*(f"{stem}_mean" for stem in stems), *(f"{stem}_tail" for stem in tails)]
        return self.shared() | {
            **{name: from_evidence(name) for name in (*named, "chain_failure", "length", "entry", "sign_average")},
            **{"best": self.best, "chosen": self.chosen, "centred": lambda G: (G,)},
            **{"averaged_ghost": self.deviation, "ghost_deviation": self.signed_ghost},
            "signed_ghost": self.signed_ghost,
            "radius": lambda A: Root(rational(A.mean_square)),
            "hard_sample": hard_sample,
            "hardest": lambda G, n: type(G)(tuple(vectors(G, n)), (1,) * int(n), ()),
            "vector_of": lambda G, n, f: list(vectors(G, n)).index(self.vector(G, n, hard_sample(G, n), f)) + 1,
            "first_with": lambda G, n, j: list(vectors(G, n).values())[int(j) - 1],
            **{"traces": lambda n: len(traces(n)), "place": place, "listed": listed, "widest_sample": widest_sample},
            "trace": lambda n, s: self.on(F, n, listed(n, s)),
            "chance": lambda n, s: sum(
                prod(self.chances[x] for x in entries(u, n)) for u in self.samples(n) if place(n, u) == s
            ),
            "widest": lambda n: self.on(F, n, widest_sample(n)),
        }

    def report(self):
        F, shared = self.classifiers, self.shared()

        def labelled_sample(n, s):
            return self.samples(n)[int(s) % len(self.samples(n))]

        def restriction(n, s):
            return self.on(F, n, labelled_sample(n, s))

        def label(n, score):
            return max(range(len(self.samples(n))), key=lambda s: score(restriction(n, s)))

        tails = ("gap", "rademacher", "conditional_rademacher", "excess", "conditional_excess", "draws_excess")
        named = [*(f"{stem}_tail" for stem in tails), "gap_mean", "rademacher_mean", "growth"]
        return shared | {
            **{name: from_evidence(name, F) for name in (*named, "single_failure", "binomial_failure")},
            **{"labelled_sample": labelled_sample, "restriction": restriction, "binomial_limit": self.binomial_limit},
            "s_max": lambda n: label(n, shared["size"]),
            "s_mean": lambda n: label(n, shared["rademacher"]),
            "s_tail": lambda n, t: label(n, lambda patterns: shared["tail"](patterns, t)),
            "gap_shift": lambda n: self.shift(n, lambda u: self.deviation(F.losses, n, u)),
            "average_shift": lambda n: self.shift(n, lambda u: shared["mean_correlation"](F, n, u)),
            "lead_high": lambda n: min(self.leads(n), key=abs),  # the gain falls as the lead moves away from 0
            "lead_low": lambda n: max(self.leads(n), key=abs),
            "models": lambda: len(F.rows),
        }

    def evaluate(self, term, meanings, point, outcome):
        def value(part, at=point):
            return self.evaluate(part, meanings, at, outcome)

        match term:
            case Num(number):
                return number
            case Var(name):
                return point[name]
            case Binder(op, body, index, low, high):
                terms = [value(body, {**point, index: i}) for i in range(int(value(low)), int(value(high)) + 1)]
                return {"Sum": sum, "Max": max}[op](terms)
            case App(op, (body,)) if op in (EXPECTATION, PROBABILITY):
                return self.expectation(body, meanings, point, {})
        args = [value(arg) for arg in term.args]
        match term.op, args:
            case "pack", [i, x]:
                return Packed([(i, x)])
            case "unpack", [u, i]:
                return dict(u)[i]
            case "coin" | "draw", [i]:
                if (term.op, i) not in outcome:
                    raise Undrawn(term.op, i)
                return outcome[term.op, i]
        return (meanings.get(term.op) or OPERATIONS[term.op])(*args)

    def expectation(self, body, meanings, point, outcome):
        """Each coin and draw is gone through when the body first asks for it."""
        try:
            return self.evaluate(body, meanings, point, outcome)
        except Undrawn as missing:
            key = missing.args
        law = {-1: Fraction(1, 2), 1: Fraction(1, 2)} if key[0] == "coin" else dict(enumerate(self.chances))
        return sum(p * self.expectation(body, meanings, point, {**outcome, key: x}) for x, p in law.items())
