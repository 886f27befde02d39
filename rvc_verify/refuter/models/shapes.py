"""The shape of a model is all of it but its numbers. Small shapes come first, and then ever larger ones at random."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from fractions import Fraction
from itertools import product, takewhile
from typing import TypeVar

from rvc_verify.kernel import Rejected, balls, classes
from rvc_verify.kernel.evaluation import evaluate
from rvc_verify.kernel.functions import RELATIONS
from rvc_verify.kernel.values import Value
from rvc_verify.language import Comparison, Term, operations, subterms
from rvc_verify.numeric.unrolled.graph import Rational, exact_number
from rvc_verify.numeric.unrolled.terms import MAX_CASES
from rvc_verify.refuter.models import templates
from rvc_verify.refuter.models.survey import Survey, names_in
from rvc_verify.refuter.models.templates import Template

T = TypeVar("T")
SIZES = (-1, 0, 1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 48, 64, 100)
LARGE_SIZES = (200, 500, 1000, 10**4, 10**5, 10**6)
FAR_SIZES = SIZES[-2:]  # at which a tiny level of confidence is tried
FRACTIONS = (Fraction(3, 2), Fraction(1, 2), Fraction(1, 10))  # for a size that is not declared an integer
SIZE_TRIES = 60
LONG = 10  # from this size on, a sequence may get a formula
TIERS = ((0, 3), (3, 9), (9, 100))  # the rungs of its ladder that the largest size may be on
DRAWS = (5, 2, 2)  # for each tier
PLAIN_TURNS = 2  # the first shapes are the plainest
# A shape's *reach* says how far down each list of options it may choose. One is drawn from its tier's.
REACHES = ((0.3, 0.3, 0.6), (0.3, 1.0), (0.3, 1.0))
SMALL_REACH = 0.1  # for the sizes other than the largest; now and then, once more for each tier
ROWS, JOINT_ROWS, ENTANGLED_ROWS = (2, 2, 2, 3), (2, 2, 3, 3, 4, 6), (4, 4, 4, 8)
# How often a shape has each trait, of those that it can have.
FORMULAS, SAME_TEMPLATE, CONSTANT, UNIFORM, EVEN, COARSE = 0.5, 0.5, 0.1, 0.3, 0.25, 0.5
TIGHT = (0.5, 0.8, 0.8)  # for each tier
CERTAIN = {True: 0.05, False: 0.4}  # the random variables are constants; by whether the claim is to be broken


class Layout(Enum):
    JOINT = "one table for all the random variables"
    SEPARATE = "a law for each index, and for each member of an independence"
    COPIES = "the same, with one law for all the indices"


@dataclass(frozen=True)
class Shape:
    sizes: tuple[tuple[str, Rational], ...] = ()
    classes: tuple[tuple[str, str], ...] = ()
    dimension: int = 1
    rows: int = 1  # of each law
    even: bool = False  # its rows are equally likely
    layout: Layout = Layout.JOINT
    formulas: tuple[tuple[str, Template], ...] = ()  # for the families that are not plain tables
    uniform: bool = False  # a function is the same for every index
    tight: bool = False  # an inequality between entries of a sequence is solved for the later one
    coarse: bool = False  # what is conditioned on is the same on rows 1 and 2, on rows 3 and 4, ...
    tiny: bool = False  # a level of confidence is exponentially small in the largest size, as the far tails are

    @property
    def longest(self) -> int:
        return max((int(size) for _, size in self.sizes), default=1)

    def resized(self, name: str, size: Rational) -> "Shape":
        return replace(self, sizes=tuple((dict(self.sizes) | {name: size}).items()))


def small_classes() -> Iterator[str]:
    """Thresholds, whole cubes, antipodal pairs and single points, from the smallest up."""
    for n in (1, 2, 3, 4, 6, 8, 10, 12, 16, 20):
        thresholds = ["1" * k + "0" * (n - k) for k in range(n + 1)]
        cube = ["".join(bits).ljust(n, "0") for bits in product("01", repeat=min(n, 6))]
        for patterns in (thresholds, cube, thresholds[::n], thresholds[:1]):
            yield "{" + ", ".join(patterns) + "}"


def rank(size: Rational) -> float:
    """Small whole sizes come first. One of 0 or less makes a poor counterexample, so it comes after some others."""
    if size <= 0:
        return 3.5 - 3.5 * float(size) if size >= -1 else -50.0 * size
    return float(size) + 2 * (size.denominator - 1)


def bulk(shape: Shape) -> float:
    return math.prod(rank(size) + 1 for _, size in shape.sizes) * (shape.dimension + 1) * (abs(shape.rows - 2) + 2)


def floor_of(term: Term) -> int | None:
    try:
        return balls.floor(evaluate(term, {}))
    except Rejected:
        return None


class Shapes:
    def __init__(self, survey: Survey) -> None:
        self.survey, self.random = survey, random.Random(0)
        self.classes = list(dict.fromkeys(small_classes())) if survey.classes else []
        known = {*survey.sizes, *survey.classes}
        # The assumptions that sizes and classes settle by themselves.
        self.links = [link for link in survey.statement.assume if set(names_in(link.left, link.right)) <= known]
        self.links = [link for link in self.links if not operations(link.left, link.right) & {"Sum", "Integral"}]
        self.turn = 0
        self.allowed: dict[Shape, bool] = {}
        self.visits = Counter[tuple[Shape | None, Hashable]]()
        self.ladders = {name: self.ladder(name) for name in survey.sizes}
        # Empty ranges are a common oversight, and cost next to nothing to try.
        self.edges = [(name, k) for k in (0, -1) for name in survey.sizes if k in self.ladders[name]]
        # A bound with a wrong rate may fail only far out in the tail, so each effort looks there once.
        far = [(name, k) for k in FAR_SIZES for name in survey.sizes if survey.levels and k in self.ladders[name]]
        self.far_tails = defaultdict[Hashable, list[tuple[str, int]]](far.copy)

    def ladder(self, name: str) -> list[Rational]:
        """The values for one size: some fixed ones, and those next to the numbers that it is compared with."""
        statement, values = self.survey.statement, list[Rational](SIZES + LARGE_SIZES)
        for link in (link for link in statement.assume if name in names_in(link.left, link.right)):
            closed = [part for side in (link.left, link.right) for part in subterms(side) if not names_in(part)]
            floors = [k for k in map(floor_of, closed) if k is not None]
            values += [k + step for k in floors for step in (0, 1)] + [-k - 1 for k in floors if k]
        if name not in self.survey.integers:
            values += FRACTIONS

        own = [link for link in self.links if names_in(link.left, link.right) == [name]]
        allowed = [
            v for v in sorted(set(values), key=rank) if all(holds(link, {name: exact_number(v)}) for link in own)
        ]
        usual = [value for value in allowed if value <= SIZES[-1]]
        return usual if usual[2:] and self.survey.breaking else allowed

    def among(self, options: Sequence[T], reach: float) -> T:
        """`reach`, from 0 to 1, says how far down the list the choice may be."""
        return options[min(int(self.random.random() * (1 + reach * len(options))), len(options) - 1)]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def sized(self, tier: int, turn: int) -> Shape | None:
        """Sizes and classes that meet their own assumptions. One size is in the tier, and most others are small."""
        if not all(self.ladders.values()):
            return None
        first, end = TIERS[tier]
        for attempt in range(SIZE_TRIES):
            wider, large = attempt / SIZE_TRIES, self.random.choice([*self.ladders] or [""])
            sizes = {}
            for name, ladder in self.ladders.items():
                if turn < PLAIN_TURNS and not attempt:
                    sizes[name] = ladder[min(turn, len(ladder) - 1)]
                elif name == large and not self.chance(wider):
                    sizes[name] = self.random.choice(ladder[first:end] or ladder)
                else:
                    reach = SMALL_REACH * self.random.choice((1, 1, 1 + tier))
                    sizes[name] = self.among(ladder, max(wider, reach))
            chosen = {name: self.among(self.classes, max(wider, tier / len(TIERS))) for name in self.survey.classes}
            if self.is_allowed(shape := Shape(tuple(sizes.items()), tuple(chosen.items()))):
                return shape
        return None

    def is_allowed(self, shape: Shape) -> bool:
        if shape not in self.allowed:
            point = {name: exact_number(value) for name, value in shape.sizes}
            point |= {name: classes.literal(source) for name, source in shape.classes}
            point |= {f"{name}()": value for name, value in point.items()}
            self.allowed[shape] = all(holds(link, point) for link in self.links)
        return self.allowed[shape]

    def may_have_formula(self, op: str) -> bool:
        """Of a sequence that a table could list."""
        is_computed = op in self.survey.computed and self.survey.breaking
        sort = self.survey.families[op].sort  # the kernel would not see that a formula's values are whole
        return not (is_computed or (sort.random and self.survey.breaking) or sort.whole)

    def template(self, op: str, reach: float, chosen: Iterable[Template]) -> Template:
        """Functions that a statement compares are often alike."""
        survey, family, is_sequence = self.survey, self.survey.families[op], op.endswith("[]")
        is_constant = self.chance(CONSTANT) if reach else not survey.breaking
        if is_constant or (is_sequence and family.sort.whole):
            return templates.CONSTANT_VECTOR if family.sort.vector else templates.CONSTANT
        options = list(templates.choices(any(family.takes_vector), family.sort.vector, is_sequence))
        if op in survey.gradients.values():  # it is convex or smooth, so the square comes before the linear function
            options = [option for option in (options[1], options[0], *options[2:]) if option.gradient]
        alike = (template for template in chosen if template in options and self.chance(SAME_TEMPLATE))
        return next(alike, None) or self.among(options, 1.0 if is_sequence and survey.breaking else reach)

    def formulas(self, reach: float, longest: int) -> tuple[tuple[str, Template], ...]:
        survey, found = self.survey, dict[str, Template]()
        is_long = longest > MAX_CASES or (longest >= LONG and self.chance(FORMULAS))
        for op, family in survey.families.items():
            is_listable = op.endswith("[]") and len(survey.index_places[op]) == len(family.takes_vector)
            if op not in survey.gradients and (not is_listable or (is_long and self.may_have_formula(op))):
                found[op] = self.template(op, reach, found.values())
        # A gradient goes by the template of its function, whichever it is given.
        return tuple((found | dict.fromkeys(survey.gradients, templates.CONSTANT)).items())

    def layouts(self, longest: int) -> list[Layout]:
        """The likeliest first."""
        survey = self.survey
        if survey.has_random_sequences and longest >= LONG:
            return [Layout.COPIES]
        if survey.independences:
            last = Layout.JOINT if survey.may_be_entangled else Layout.COPIES
            return [Layout.COPIES, Layout.SEPARATE, last] if survey.has_random_sequences else [Layout.SEPARATE, last]
        return [Layout.JOINT, *Layout] if survey.has_random_sequences else [Layout.JOINT]

    def with_laws(self, shape: Shape, reach: float, longest: int) -> Shape:
        survey = self.survey
        is_certain = self.chance(CERTAIN[survey.breaking]) if reach else not survey.breaking
        have_formulas = [op for op, _ in shape.formulas if op.endswith("[]") and survey.families[op].sort.random]
        if not survey.is_random or is_certain or (have_formulas and not survey.breaking):
            return shape
        layout, is_even = self.among(self.layouts(longest), 2 * reach), not reach or self.chance(EVEN)
        if layout is not Layout.JOINT:
            rows = self.among(ROWS, reach if longest < LONG else 0)
        elif survey.independences:
            rows, is_even = self.among(ENTANGLED_ROWS, 1 / longest if longest > 0 else 0), True
        else:
            rows = self.among(JOINT_ROWS, reach)
        coarse = bool(survey.conditioned_on) and layout is Layout.JOINT and self.chance(COARSE)
        return replace(shape, rows=rows, even=is_even, layout=layout, coarse=coarse)

    def next(self, tier: int, effort: Hashable) -> Shape | None:
        """The smallest of a few draws that has least often had this effort. None if they found no sizes."""
        turn, self.turn = self.turn, self.turn + 1
        if turn >= PLAIN_TURNS and self.edges and (plain := self.drawn(0, 0)):
            name, value = self.edges.pop(0)
            return plain.resized(name, value)
        if tier == len(TIERS) - 1 and self.far_tails[effort] and (plain := self.sized(0, 0)):
            far = plain.resized(*self.far_tails[effort].pop(0))
            return replace(self.furnished(far, tier, reach=0.0), tiny=True)
        draws = (self.drawn(tier, turn) for _ in range(DRAWS[tier] if turn >= PLAIN_TURNS else 1))
        shape = min(
            filter(None, takewhile(bool, draws)),
            key=lambda shape: (self.visits[shape, effort], bulk(shape)),
            default=None,
        )
        self.visits[shape, effort] += 1
        return shape

    def drawn(self, tier: int, turn: int) -> Shape | None:
        if (shape := self.sized(tier, turn)) is None:
            return None
        return self.furnished(shape, tier, 0.0 if turn < PLAIN_TURNS else self.random.choice(REACHES[tier]))

    def furnished(self, shape: Shape, tier: int, reach: float) -> Shape:
        """With all that a shape has besides its sizes and classes."""
        longest = shape.longest
        dimensions = (1, 2, 2, 3, max(2, longest - 1), max(2, longest), 4) if longest < LONG else (1, 1, 1, 2)
        shape = replace(
            shape,
            dimension=self.among(dimensions, reach) if self.survey.has_vectors else 1,
            formulas=self.formulas(reach, longest),
            uniform=self.survey.has_indexed_functions and (not reach or self.chance(UNIFORM)),
            tight=self.survey.has_recurrences and reach > 0 and self.chance(TIGHT[tier]),
        )
        return self.with_laws(shape, reach, longest)

    def smaller(self, shape: Shape) -> Iterator[Shape]:
        """Those that are simpler in one respect."""
        if shape.tiny:
            yield replace(shape, tiny=False)
        tabled = [op for op in self.survey.families if op not in dict(shape.formulas) and self.may_have_formula(op)]
        for op in tabled if any(size >= LONG for _, size in shape.sizes) else ():
            options = templates.choices(False, self.survey.families[op].sort.vector, True)
            yield from (replace(shape, formulas=(*shape.formulas, (op, template))) for template in options[:3])
        if shape.rows > 1 and not shape.coarse:
            yield replace(shape, rows=shape.rows // 2 if shape.even else shape.rows - 1)
        for name, value in shape.sizes:
            for less in dict.fromkeys((value // 2, 3 * value // 4, value - 1)):
                if 1 <= less < value:
                    yield shape.resized(name, less)
        if shape.rows > 1 and not shape.even:
            yield replace(shape, even=True)
        if shape.dimension > 2:
            yield replace(shape, dimension=shape.dimension - 1)


def holds(link: Comparison, point: dict[str, Value]) -> bool:
    """False only where the link plainly fails."""
    try:
        return balls.sign(evaluate(link.left, point) - evaluate(link.right, point)) in (None, *RELATIONS[link.op])
    except Rejected:
        return False
