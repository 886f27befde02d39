"""Evidence from small finite distributions, on which every probability and mean is an exact rational number.

The claim's own statement is evaluated. There is no sampling error, so one violation shows that the claim is false for
the meanings given here. It is no refutation, for the kernel does not know those meanings.
"""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from flint import ctx, fmpq

from rvc_verify.errors import InputError
from rvc_verify.evidence.finite import failures as bounds
from rvc_verify.evidence.finite import geometry
from rvc_verify.evidence.finite.function_classes import CLASSIFIERS, FAMILIES, UNIT, Family, widest
from rvc_verify.evidence.finite.laws import STATISTICS, chain_failure, law, restrictions
from rvc_verify.evidence.records import Evidence
from rvc_verify.evidence.trials import Case, Reading, Trial, anywhere, named_meanings, tally
from rvc_verify.language import App, Statement, Term, Var, children, free_names, operations, subterms, text
from rvc_verify.numeric.evaluator import Compiler, NoValue, Number, sqrt, whole

SIZES = (1, 2, 3, 4, 5, 8, 20)
MAX_WHOLE = 1000
# A frequency jumps at tenths and quarters, so a bound on its tail is tightest just below them.
REALS = tuple(fmpq(hundredths, 100) for hundredths in (0, 1, 4, 9, 14, 19, 24, 29, 39, 49, 70, 90, 100, 200))
INTEGERS = tuple(map(fmpq, range(6)))
POINTS = 700  # for one claim, shared among the problems and sample sizes
Value = Number | Family  # of a variable


@dataclass(frozen=True)
class Meaning:
    """`takes` has a letter for each argument: G a class, n a sample size, k a whole number, x a real one.

    A symbol may leave out a leading G, and then a leading n. They are the problem's classifiers and sample size.
    """

    takes: str
    value: Callable[..., Any]
    kind: Literal["class", "count", "mean", "tail"] = "count"
    unseen: Callable[..., Number] | None = None  # for a mean or a tail, all that it could be before it is computed

    @property
    def arities(self) -> range:
        return range(len(self.takes.removeprefix("G").removeprefix("n")), len(self.takes) + 1)


def _item(items: Sequence[Any], number: int) -> Any:
    if not 1 <= number <= len(items):
        raise NoValue
    return items[number - 1]


def _probability(ceiling: fmpq, *thresholds: Number) -> Number:
    return fmpq(0) if all(t >= ceiling for t in thresholds) else anywhere(0, 1)


def _statistic(stem: str) -> dict[str, Meaning]:
    ceiling = STATISTICS[stem].ceiling
    return {
        f"{stem}_mean": Meaning(
            "Gn", lambda G, n: law(stem, G, n).mean, "mean", lambda G, n: anywhere(-ceiling(G), ceiling(G))
        ),
        f"{stem}_tail": Meaning(
            "Gnx", lambda G, n, t: law(stem, G, n).tail(t), "tail", lambda G, n, t: _probability(ceiling(G), t)
        ),
    }


def _hardest(functions: Family, n: int) -> Family:
    return max((found for found, _ in restrictions(functions, n)), key=lambda found: found.sign_average)


def _best_trace(score: Callable[..., Any], functions: Family, n: int, *more: Number) -> int:
    scores = [score(found, *more) for found, _ in restrictions(functions, n)]
    return 1 + scores.index(max(scores))


def _failure(takes: str, value: Callable[..., fmpq]) -> Meaning:
    return Meaning(takes, value, "tail", lambda *_: anywhere(0, 1))


MEANINGS = {name: meaning for stem in STATISTICS for name, meaning in _statistic(stem).items()} | {
    "chain_failure": Meaning("Gnxx", chain_failure, "tail", lambda G, n, s, t: _probability(G.spread, s, t)),
    "n": Meaning("n", lambda n: n),
    "classifiers": Meaning("G", Family.binary, "class"),
    "losses": Meaning("G", lambda G: G.losses, "class"),
    "centred": Meaning("G", lambda G: G.centred, "class"),
    "members": Meaning("G", lambda G: len(G.rows)),
    "width": Meaning("G", lambda G: G.width),
    "peak": Meaning("G", lambda G: G.peak),
    "vc": Meaning("G", lambda G: G.vcdim),
    "growth": Meaning("Gn", lambda G, n: len(widest(G, n).rows)),
    "widest": Meaning("Gn", widest, "class"),
    "hardest": Meaning("Gn", _hardest, "class"),
    "traces": Meaning("Gn", lambda G, n: len(restrictions(G, n))),
    "trace": Meaning("Gnk", lambda G, n, s: _item(restrictions(G.binary(), n), s)[0], "class"),
    "chance": Meaning("Gnk", lambda G, n, s: _item(restrictions(G, n), s)[1]),
    "widest_trace": Meaning("Gn", partial(_best_trace, lambda A: len(A.rows))),
    "hardest_trace": Meaning("Gn", partial(_best_trace, lambda A: A.sign_average)),
    "likeliest_trace": Meaning("Gnx", partial(_best_trace, bounds.sign_tail)),
    "draws_excess_tail": Meaning("Gnnx", bounds.draws_excess_tail, "tail", lambda G, n, T, t: _probability(fmpq(2), t)),
    "single_failure": _failure("Gnx", bounds.single_failure),
    "binomial_failure": _failure("Gnx", bounds.binomial_failure),
    "hypergeometric_failure": _failure("Gnnx", bounds.hypergeometric_failure),
    "singletons": Meaning("n", bounds.singletons, "class"),
    "interval_patterns": Meaning("nk", bounds.interval_patterns),
    "sign_tail": Meaning("Gx", bounds.sign_tail, "tail", lambda A, t: _probability(A.peak, t)),
    "length": Meaning("G", lambda A: len(A.masses)),
    "entry": Meaning("Gkk", lambda A, j, i: fmpq(_item(_item(A.rows, j), i), UNIT)),
    "radius": Meaning("G", lambda A: sqrt(A.mean_square)),
    "sign_average": Meaning("G", lambda A: A.sign_average, "mean", lambda A: anywhere(-A.peak, A.peak)),
    "threshold_splits": Meaning("nk", geometry.threshold_splits),
    "halfspace_growth": Meaning("nk", geometry.halfspace_growth),
    "halfspace_patterns": Meaning("nkx", geometry.halfspace_patterns),
    "lifted_rank": Meaning("nkx", geometry.lifted_rank),
}
QUANTITIES = {"dim": "length", "size": "members", "vcdim": "vc", "rademacher": "sign_average", "tail": "sign_tail"}


def _argument(letter: str, value: Any) -> Any:
    if letter in "Gx":
        return value
    if (found := whole(value)) is None or not (letter == "n") <= (number := int(found)) <= MAX_WHOLE:
        raise NoValue
    return number


class World:
    """The meanings of the symbols. `tested` is the kind of meaning that the claim is about."""

    def __init__(self, tested: str) -> None:
        self.tested = tested
        self.defaults: dict[str, Value] = {}
        self.label: dict[str, str] = {}
        self.reading: Reading = "estimate"
        self.reached: list[tuple[float, float]] = []

    def meaning(self, name: str) -> Callable[..., Number]:
        return partial(self.value, MEANINGS[name])

    def value(self, meaning: Meaning, *args: Any) -> Any:
        for letter in reversed(meaning.takes[: len(meaning.takes) - len(args)]):
            args = (self.defaults[letter], *args)
        values = map(_argument, meaning.takes, args)
        if self.reading != "anything" or meaning.kind != self.tested:
            return meaning.value(*values)
        if meaning.unseen is None:
            raise NoValue
        return meaning.unseen(*values)


def _class_variables(statement: Statement, meanings: Mapping[str, str]) -> list[str]:
    """The variables that stand where a class is needed. No term may be both a class and a number."""
    is_class: dict[str, bool] = {}

    def visit(term: Term, wanted: bool) -> None:
        meaning = MEANINGS[meanings[term.op]] if isinstance(term, App) and term.op in meanings else None
        found = meaning is not None and meaning.kind == "class"
        if isinstance(term, Var):
            found = is_class.setdefault(term.name, wanted)
        if found != wanted:
            raise InputError(f"finite: {text(term)} stands where a {'class' if wanted else 'number'} is needed")
        for place, arg in enumerate(children(term)):
            visit(arg, meaning is not None and meaning.takes[place - len(children(term))] == "G")

    for side in statement.sides:
        visit(side, False)
    return [name for name in statement.names if is_class.get(name)]


class Search:
    """Draws the values of a claim's variables, and tries the claim at each."""

    def __init__(self, statement: Statement, meanings: Mapping[str, str]) -> None:
        self.names, self.integers = statement.names, statement.integers
        self.classes = _class_variables(statement, meanings)
        parts = (part for side in statement.sides for part in subterms(side))
        used = [(MEANINGS[meanings[app.op]], app) for app in parts if isinstance(app, App) and app.op in meanings]
        self.left_out = {letter for meaning, app in used for letter in meaning.takes[: -len(app.args) or None]}
        shown = operations(*(side for link in statement.show for side in (link.left, link.right)))
        kinds = {MEANINGS[meanings[op]].kind for op in shown if op in meanings}
        self.world = World(next((kind for kind in ("tail", "mean") if kind in kinds), "count"))
        self.trial = Trial(statement, meanings, self.world)
        compiler = Compiler({symbol: self.world.meaning(name) for symbol, name in meanings.items()})
        # A claim is tightest where an assumption such as width(G) <= b is an equality.
        self.edges = [
            (variable.name, set(free_names(other)), compiler.term(other))
            for link in statement.assume
            for variable, other in ((link.left, link.right), (link.right, link.left))
            if isinstance(variable, Var) and link.op in ("<=", ">=", "==") and isinstance(other, App)
        ]
        self.problems = CLASSIFIERS if "G" in self.left_out else FAMILIES if self.classes else CLASSIFIERS[:1]
        self.sizes = SIZES if "n" in self.left_out or "n" in set(self.names) - set(self.classes) else SIZES[:1]

    def point(self, rng: random.Random, problem: Family, n: int) -> dict[str, Value]:
        point: dict[str, Value] = {"n": fmpq(n)} if "n" in self.names else {}
        point |= {name: rng.choice(FAMILIES) if place else problem for place, name in enumerate(self.classes)}
        self.world.reading = "estimate"
        for name in self.names:
            if name not in point:
                is_whole = name in self.integers
                value = rng.choice(INTEGERS if is_whole else REALS)
                edges = [edge for variable, needs, edge in self.edges if variable == name and needs <= point.keys()]
                if edges and rng.random() < 3 / 4:
                    with suppress(NoValue):
                        edge = rng.choice(edges)(point)
                        value = edge if type(edge) is fmpq and (edge.q == 1 or not is_whole) else value
                point[name] = value
        return point

    def cases(self) -> Iterator[Case]:
        rng, world = random.Random(0), self.world
        draws = POINTS // (len(self.problems) * len(self.sizes)) if set(self.names) - {"n", *self.classes[:1]} else 1
        for problem in self.problems:
            for n in self.sizes:
                world.defaults = {"G": problem, "n": fmpq(n)}
                world.label = {"problem": problem.name} if "G" in self.left_out else {}
                world.label |= {"n": str(n)} if "n" in self.left_out else {}
                points = (self.point(rng, problem, n) for _ in range(draws))
                for point in {tuple(map(str, point.values())): point for point in points}.values():
                    for case in self.trial.cases(point):
                        both_zero = case.values and all(side.contains(0) for side in case.values[:2])
                        yield replace(case, nontrivial=case.violated) if both_zero else case


def _meanings(statement: Statement, words: Sequence[str]) -> dict[str, str]:
    meanings = named_meanings("finite", statement, words, {name: found.arities for name, found in MEANINGS.items()})
    used = operations(*statement.sides)
    if not meanings or statement.classes or "cover" in used:
        raise InputError("finite: the claim must have a declared symbol, and no `classes` or cover")
    return meanings | {quantity: name for quantity, name in QUANTITIES.items() if quantity in used}


def finite_evidence(statement: Statement, *words: str) -> list[Evidence]:
    """Try the statement on every problem. A word SYMBOL=MEANING explains a symbol that is not named as in MEANINGS."""
    search = Search(statement, _meanings(statement, words))
    with ctx.workprec(128):
        cases = list(search.cases())
    violations, nontrivial = sum(case.violated for case in cases), sum(case.nontrivial for case in cases)
    if violations:
        summary = f"It is undefined or false in {violations:,} of {len(cases):,} exact cases."
    elif nontrivial:
        summary = f"No violation in {nontrivial:,} exact cases that could have failed, of {len(cases):,}."
    else:
        summary = f"The exact evaluation is uninformative: none of its {len(cases):,} cases could have failed."
    places = [case.at for case in cases]
    problems = {at[key] for at in places for key in ("problem", *search.classes[:1]) if key in at}
    sizes = [str(n) for n in search.sizes if any(at.get("n") == str(n) for at in places)]
    scope = f"{len(problems)} classes on distributions of at most 6 points" if problems else "Small sets of points"
    scope += f", at n = {', '.join(sizes)}" if sizes else ""
    return [tally("finite", scope, cases, summary)]
