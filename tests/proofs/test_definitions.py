"""The definitions of the sources' symbols hold in real learning problems.

The kernel shows only that they can be met, by one constant classifier. A definition that said too much would pass that
test, and the theorems would then be about too few problems.
"""

import random
from fractions import Fraction
from itertools import product

import pytest

from rvc_verify.claims.definitions import LEAST
from rvc_verify.claims.loader import bundled
from rvc_verify.evidence.finite.function_classes import CLASSIFIERS, family
from rvc_verify.language import App, Statement
from tests.proofs.problems import Problem

DEFINITIONS = {name: claim for name, claim in bundled().claims.items() if claim.defines}
PROBLEMS = [Problem(CLASSIFIERS[k]) for k in (2, -2, -4)]
LEVELS = [Fraction(k, 12) for k in (-3, 0, 1, 3, 6)]
SIZES, POINTS = (1, 2), 12


def choices(problem, name, statement, n):
    """What a variable of that name stands for."""
    F = problem.classifiers
    uneven = family([[(3 * j + i * j + i) % 7 - 3 for i in problem.points] for j in range(3)], F.masses, F.labels)
    if name in statement.integers:
        return [n] if name == "n" else [1, 2] if name == "T" else range(1, 9 if name == "j" else n + 1)
    kinds = {"G": [F, uneven], "A": [F, uneven], "f": range(1, 9), "i": range(1, n + 1), "c": problem.signs(n)}
    kinds |= dict.fromkeys("xy", problem.points) | dict.fromkeys("uv", problem.samples(n))
    return kinds.get(name, [Fraction(1, 2), Fraction(1, 10)] if name == "alpha" else LEVELS)


def outcomes(statement, paper):
    """Whether it holds, at some of the points that meet its assumptions. A least bound must be attained."""
    chance = random.Random(0)
    for problem, n in product(PROBLEMS, SIZES):
        meanings = getattr(problem, paper)()

        def value(term, point):
            return problem.evaluate(term, meanings, point, {})  # noqa: B023

        def holds(links, point):
            return all(value(App(link.op, (link.left, link.right)), point) for link in links)

        def points(names):
            grids = [choices(problem, name, statement, n) for name in names]  # noqa: B023
            return [dict(zip(names, values, strict=True)) for values in product(*grids)]

        grid = points([name for name in statement.names if name != "b"])
        for point in chance.sample(grid, min(POINTS, len(grid))):
            if not holds(statement.assume, point):
                continue
            for above in statement.general:
                inner = [point | more for more in points([clause.variable.name for clause in above.clauses])]
                allowed = [each for each in inner if holds(above.clauses[-1].conditions, each)]
                point["b"] = max(value(above.body[0].left, each) for each in allowed)
            yield holds(statement.show, point)


@pytest.mark.parametrize("name", DEFINITIONS)
def test_each_definition_holds_for_the_meanings_of_its_symbols(name):
    claim = DEFINITIONS[name]
    assert bool(claim.statement.general) == name.endswith(LEAST)
    assert set(outcomes(claim.statement, claim.path.parent.name)) == {True}


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("deviation-tail", "> t", ">= t"),
        ("ghost-mean", "draw(n + i)", "draw(i)"),
        ("labelled-mean", "sign(Sum(pack(i, coin(i)), (i, 1, n)), i)", "1"),
        ("chosen", "chosen(G, n, u)", "best(G)"),
        ("deviation.least", "risk(G, f)", "risk(G, best(G))"),
        ("excess-tail", "deviation(losses,", "deviation(classifiers,"),
        ("draws-excess-tail", "(k - 1)*n + i", "i"),
    ],
)
def test_the_problems_catch_a_mistyped_definition(name, right, wrong):
    claim = DEFINITIONS[name]
    stated = claim.statement.to_json()
    texts = [text.replace(right, wrong) for text in (stated["claim"], *stated["assume"])]
    assert texts != [stated["claim"], *stated["assume"]]
    symbols = DEFINITIONS["best"].scope.symbols | claim.scope.symbols
    mistyped = Statement.parse(texts[0], texts[1:], stated["integers"], symbols=symbols)
    assert False in outcomes(mistyped, claim.path.parent.name)
