"""Models from the text of a witness, and a random walk among the models that meet some assumptions."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache, partial
from random import Random
from typing import Any

import mpmath
import numpy as np

from benchmarks import oracle
from benchmarks.cases import Case
from benchmarks.oracle import OutOfReach, Undefined
from benchmarks.richer_oracle.arithmetic import ZERO, Vector, apply, coordinates, indicator, is_rough, total
from benchmarks.richer_oracle.evaluation import Model, formula, is_infinite, tree
from benchmarks.richer_oracle.totals import DENSITIES, HEAVY_TAILED, WEIGHTS, Infinite, along, quantiles

CAREFUL = 3000  # bits
KEY = re.compile(r"([^\[(]+)(?:([\[(])(.*)[\])])?")
TINY = re.compile(r"\de-\d")  # as in 1 + 1e-30: rough values cannot tell whether such an assumption is met
CLOSING = {"[": "[]", "(": "()", None: ""}
BUILT_IN = {*oracle.OPERATIONS, "Sum", "Prod", "Max", "Min", "Integral", "E", "Var", "P", "dot", "norm", "indicator"}
BUILT_IN |= {"sinh", "cosh", "tanh", "pi", "e", "oo"}
MAX_PLACES = 6
FEW_TRIALS = [Fraction(x) for x in ("0", "1", "-2", "1/3", "5/2")]
MORE_TRIALS = [Fraction(x) for x in ("-1", "2", "1/2", "-1/2", "1/100", "-1/100", "3/4", "3/2", "7", "-7", "40", "-40")]

NUMBERS = ("0", "1", "1", "2", "3", "-1", "-2", "1/2", "1/2", "1/3", "1/4", "3/4", "1/10", "3/2", "-1/2", "5", "30")
SIZES = ("0", "1", "1", "2", "2", "3", "3", "4", "-1")
RANGES = (NUMBERS, ("0", "1"), ("-1", "1"), ("0", "1/4", "1/2", "3/4", "1"), ("1/10", "1/2", "1", "2", "5"))
RANGES += (("-1", "-1/2", "0", "1/3", "1"), ("0", "0", "1", "3"))
SHARES = (("1",), ("1/2", "1/2"), ("1/2", "1/2"), ("1/4", "3/4"), ("9/10", "1/10"), ("1/2", "1/3", "1/6"))
SEQUENCES = ("{a}", "{a} + {b}*t", "{a}/2**t", "{a}/(1 + t**2)", "{a}*(-1)**t/(1 + abs(t))", "1/(1 + abs(t))")
FUNCTIONS = ("{a}*s + {b}", "{a}*s**2 + {b}*s", "abs(s - {a})", "{a}", "exp(-s**2)", "1/(1 + s**2)", "max(s, {a})")
OF_VECTORS = ("{a}*dot(s, s)/2 + dot(s, {v})", "{a}*norm(s - {v})", "dot(s, {v}) + {a}")
TO_VECTORS = ("{a}*s + {v}", "{v}")
GRADIENT = "D()"  # by custom that of f, and so drawn with it


@dataclass(frozen=True)
class Sketch:
    """A model as text, in the form of a certificate's `point` and `laws`. A law may also be a named `density`."""

    point: Mapping[str, str] = field(default_factory=dict)
    laws: tuple[Mapping[str, Any], ...] = ()

    def without(self, op: str) -> "Sketch":
        """A variable of a law that is left out gets another name, so that the others keep their joint law."""
        point = {key: source for key, source in self.point.items() if parts(key)[0] != op}
        laws = ({**law, "of": [f"_{key}" if parts(key)[0] == op else key for key in law["of"]]} for law in self.laws)
        return Sketch(point, tuple(law for law in laws if not all(key.startswith("_") for key in law["of"])))


@cache
def parts(key: str) -> tuple[str, tuple[str, ...]]:
    """ "a[t, 1]" gives "a[]" and ("t", "1")."""
    found = KEY.fullmatch(key.replace("'", "_").replace(" ", ""))
    assert found, key
    return found[1] + CLOSING[found[2]], tuple(found[3].split(",")) if found[2] else ()


def is_entry(indices: Sequence[str]) -> bool:
    return all(index.lstrip("-").isdigit() for index in indices)


@dataclass
class Table:
    """A sequence or a function: some entries, and a rule for the rest."""

    rule: Callable[..., Any] = lambda *indices: ZERO
    entries: dict[tuple[Any, ...], Any] = field(default_factory=dict)
    has_copies: bool = False

    def __call__(self, *indices: Any) -> Any:
        if not any(isinstance(index, np.ndarray) for index in indices):
            return self.entries[indices] if self.entries and indices in self.entries else self.rule(*indices)
        if not (self.entries or self.has_copies):
            return self.rule(*indices)
        if indices[1:] or (self.has_copies and is_rough(indices[0])):
            raise OutOfReach
        if not is_rough(indices[0]):
            return total(apply(ast.Mult, indicator(indices[0], {0}, k), self(k)) for k in set(indices[0].ravel()))
        rest = self.rule(*indices)
        changes = (
            apply(ast.Mult, indicator(indices[0], {0}, k), apply(ast.Sub, x, rest)) for (k,), x in self.entries.items()
        )
        return apply(ast.Add, rest, total(changes))


def built(case: Case, sketch: Sketch, constants: Mapping[str, str]) -> Model:
    model = Model()

    def read(source: str, parameters: Sequence[str] = (), *arguments: Any) -> Any:
        return model.value(tree(source), dict(zip(parameters, arguments, strict=True)))

    def draw(law: Mapping[str, Any], *copy: Any) -> list[Any]:
        if "density" in law:
            return [along(model.space.source(WEIGHTS), quantiles(law["density"]))]
        *columns, shares = ([read(source) for source in column] for column in zip(*law["rows"], strict=True))
        if any(share <= 0 for share in shares) or apply(ast.Sub, total(shares), Fraction(1)) != 0:
            raise Undefined
        axis = model.space.source(np.array(shares, dtype=object))
        return [spread(column, axis) for column in columns]

    def put(key: str, value: Any) -> None:
        op, indices = parts(key)
        if indices:
            model.values.setdefault(op, Table()).entries[tuple(map(Fraction, indices))] = value
        else:
            model.values[op] = value

    model.values |= {name.replace("'", "_"): read(source) for name, source in constants.items()}
    model.values |= {op: Table() for op, arguments in objects(case).items() if arguments}
    for law in sketch.laws:
        if is_entry(parts(law["of"][0])[1]):
            for key, column in zip(law["of"], draw(law), strict=True):
                put(key, column)
            continue
        copies = cache(partial(draw, law))
        for k, key in enumerate(law["of"]):
            table = model.values.setdefault(parts(key)[0], Table())
            table.rule, table.has_copies = lambda *copy, k=k, copies=copies: copies(*copy)[k], True
    for key, source in sketch.point.items():
        op, indices = parts(key)
        if is_entry(indices):
            put(key, read(source))
        else:
            model.values.setdefault(op, Table()).rule = partial(read, source, indices)
    model.trials = partial(trials, case, model, FEW_TRIALS)
    return model


def spread(column: list[Any], axis: int) -> Any:
    if len(column) == 1:
        return column[0]
    if not any(isinstance(x, Vector) for x in column):
        return along(axis, np.array(column, dtype=object))
    rows = [(*coordinates(x), *[ZERO] * 9) for x in column]
    return Vector(
        tuple(spread([row[k] for row in rows], axis) for k in range(max(len(coordinates(x)) for x in column)))
    )


def trials(
    case: Case, model: Model, numbers: Sequence[Fraction], name: str, places: Sequence[Any] = ()
) -> Sequence[Any]:
    """The model's own values are among them, since those are where a proof would take the hypothesis."""
    own = [*model.values.values(), *places]
    own += [
        x
        for table in own
        if isinstance(table, Table) and len(numbers) > len(FEW_TRIALS)
        for x in table.entries.values()
    ]
    own = [x for x in own if all(isinstance(part, Fraction) for part in coordinates(x))]
    if name not in case.vectors:
        return sorted(
            x for x in {*numbers, *own} if isinstance(x, Fraction) and (name not in case.integers or x.denominator == 1)
        )
    own = [x for x in own if isinstance(x, Vector)]
    size = max([1, *(len(x.coordinates) for x in own)])
    return [
        *own,
        *(Vector(tuple(numbers[k * (j + 1) % len(numbers)] for j in range(size))) for k in range(len(numbers) // 2)),
    ]


@cache
def objects(case: Case) -> dict[str, tuple[bool, ...]]:
    """The variables and families of a statement, each with whether its arguments are vectors."""
    found: dict[str, tuple[bool, ...]] = {}

    def is_vector(node: ast.AST) -> bool:
        match node:
            case ast.Name(name) | ast.Call(ast.Name(name)) | ast.Subscript(ast.Name(name)) if name not in ("E", "Sum"):
                return name in case.vectors
        return any(map(is_vector, ast.iter_child_nodes(node)))

    def walk(node: ast.AST, bound: set[str]) -> None:
        match node:
            case ast.Name(name) if name not in BUILT_IN | bound:
                found[name] = ()
            case ast.Call(ast.Name("Sum" | "Prod" | "Max" | "Min" | "Integral"), [body, ast.Tuple([index, *limits])]):
                walk(body, bound | {index.id})
                walk(ast.Tuple(limits), bound)
            case ast.Call(ast.Name(name), args) | ast.Subscript(ast.Name(name), args):
                args = args if isinstance(args, list) else args.elts if isinstance(args, ast.Tuple) else [args]
                if name not in BUILT_IN:
                    op = name + ("()" if isinstance(node, ast.Call) else "[]")
                    found[op] = max(found.get(op, ()), tuple(map(is_vector, args)))
                walk(ast.Tuple(args), bound)
            case _:
                for child in ast.iter_child_nodes(node):
                    walk(child, bound)

    for parsed in map(formula, (*case.assume, case.claim)):
        every = (*parsed.clauses, *(parsed.family or ()))
        for node in (parsed.body, *(x for clause in every for x in (*clause.limits, clause.guard) if x)):
            walk(node, {clause.name for clause in every})
    return {op: kind for op, kind in found.items() if op not in {name.replace("'", "_") for name in case.constants}}


def has_its_sorts(case: Case, model: Model) -> bool:
    for op in objects(case):
        name, value = op.rstrip("[]()"), model.values[op]
        for x in value.entries.values() if isinstance(value, Table) else [value]:
            if name not in case.random and any(isinstance(part, np.ndarray) for part in coordinates(x)):
                return False
            if name in case.integers and (is_rough(x) or any(k != oracle.floor(k) for k in np.ravel(x))):
                return False
    return True


def outcome(case: Case, model: Model) -> str:
    """One of outside, holds, refuted and undefined; or unreachable, if it cannot be told."""
    inside = False
    try:
        inside = has_its_sorts(case, model) and all(model.holds(source, is_assumed=True) for source in case.assume)
        if not inside:
            return "outside"
        return "holds" if model.holds(case.claim) else "refuted"
    except Undefined:
        return "undefined" if inside else "outside"
    except Infinite:
        return "outside"
    except OutOfReach:
        return "unreachable"


def places_of_claim(case: Case, model: Model) -> list[Any]:
    """The first few points at which the claim takes its functions, such as x - eta*g(x)."""
    model.arguments = []
    with suppress(Undefined, Infinite, OutOfReach):
        if has_its_sorts(case, model):
            model.holds(case.claim)
    places, model.arguments = model.arguments, None
    return places[:MAX_PLACES]


def numbers_of_claim(case: Case, model: Model) -> list[Fraction]:
    """The values of its parts that are plain numbers, such as the rate c/19 in E[exp((c/19)*X)]."""
    found = []
    for node in ast.walk(formula(case.claim).body):
        names = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
        is_plain = all(isinstance(model.values.get(name), Fraction) for name in names)
        is_conditioning = isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr)
        if isinstance(node, ast.Constant | ast.BinOp) and is_plain and not is_conditioning:
            with suppress(Undefined, Infinite, OutOfReach):
                found.append(model.value(node, {}))
    return [number for number in dict.fromkeys(found) if isinstance(number, Fraction)]


def shows(case: Case, sketch: Sketch, constants: Mapping[str, str], bits: int = CAREFUL) -> tuple[str, bool]:
    """The outcome, with each `for all` tried at many values; and whether any value was rough."""
    with mpmath.workprec(bits):
        try:
            model = built(case, sketch, constants)
        except (Undefined, OutOfReach) as error:
            return "outside" if isinstance(error, Undefined) else "unreachable", False
        written = numbers_of_claim(case, model)
        places = places_of_claim(case, built(case, sketch, constants)) if case.functions else []
        model.trials, model.horizon = (
            partial(trials, case, model, FEW_TRIALS + MORE_TRIALS + written, places=places),
            60,
        )
        return outcome(case, model), model.space.error > 0


class Walk:
    """Draws one object of a model afresh at each move, mends what that breaks, and stays if the assumptions are met."""

    def __init__(self, case: Case, random: Random, constants: Mapping[str, str]) -> None:
        self.case, self.random, self.constants, self.objects = case, random, constants, objects(case)
        self.dimension = random.choice((1, 2, 2, 3))

    def constant(self, name: str, pool: Sequence[str] = NUMBERS) -> str:
        if name in self.case.vectors:
            return "(" + "".join(f"{self.random.choice(pool)}, " for _ in range(self.dimension)) + ")"
        return self.random.choice(SIZES if name in self.case.integers else pool)

    def filled(self, *forms: str) -> list[str]:
        a, b, *v = (f"({self.random.choice(NUMBERS)})" for _ in range(2 + self.dimension))
        return [form.format(a=a, b=b, v=f"({', '.join(v)},)") for form in forms]

    def redrawn(self, sketch: Sketch, op: str) -> Sketch:
        random, name, arguments = self.random, op.rstrip("[]()"), self.objects[op]
        sketch, pool = sketch.without(op), random.choice(RANGES)
        parameters = ", ".join("srq"[: len(arguments)] if op.endswith("()") else "tjk"[: len(arguments)])
        key = f"{name}{op[-2]}{parameters}{op[-1]}" if arguments else name
        if name in self.case.random and not op.endswith("()"):
            return self.with_law(sketch, name, key, pool)
        if op.endswith("()"):
            forms = TO_VECTORS if name in self.case.vectors else OF_VECTORS if arguments[0] else FUNCTIONS
            if GRADIENT in self.objects and op in ("f()", GRADIENT):
                f, gradient = self.filled(OF_VECTORS[0], TO_VECTORS[0])
                return replace(
                    sketch, point={**sketch.without("f()").without(GRADIENT).point, "f(s)": f, "D(s)": gradient}
                )
            given = {key: self.filled(random.choice(forms))[0]}
        elif not arguments:
            given = {key: self.constant(name, pool if name in self.case.vectors else NUMBERS)}
        elif name not in self.case.vectors + self.case.integers and random.random() < 0.25:
            given = {key: self.filled(random.choice(SEQUENCES))[0]}
        else:
            places = (
                [str(k) for k in range(6)] if len(arguments) == 1 else [f"{k // 3 + 1}, {k % 3 + 1}" for k in range(9)]
            )
            given = {key: self.constant(name, pool)} | {f"{name}[{k}]": self.constant(name, pool) for k in places}
        return replace(sketch, point={**sketch.point, **given})

    def with_law(self, sketch: Sketch, name: str, key: str, pool: Sequence[str]) -> Sketch:
        """A law of its own, finite or with a density, or a function of a variable that the others may share."""
        random, luck = self.random, self.random.random()
        is_real, shares = name not in self.case.vectors + self.case.integers, random.choice(SHARES)
        if is_real and luck < 0.5:
            law = {"of": [key if key == name or "," in key else f"{name}[1]"], "density": random.choice([*DENSITIES])}
            if key == name and luck < 0.15:
                shared = sketch.without("R")
                form = random.choice(("R", "-R", "abs(R)", "R**2", "min(R, 1)", "indicator(R > 1/2)"))
                laws = (
                    sketch.laws if any("R" in law["of"] for law in sketch.laws) else (*shared.laws, law | {"of": ["R"]})
                )
                return Sketch({**sketch.point, key: form}, laws)
            others = {"of": [key], "rows": [[self.constant(name, pool), share] for share in shares]}
            return replace(sketch, laws=(*sketch.laws, law, *[others] * (law["of"] != [key])))
        if luck < 0.75:
            law = {"of": [key], "rows": [[self.constant(name, pool), share] for share in shares]}
            return replace(sketch, laws=(*sketch.laws, law))
        die = {"of": ["Q"], "rows": [["0", "1/2"], ["1", "1/4"], ["2", "1/8"], ["3", "1/8"]]}
        keys = [key] if key == name or "," in key else [key, *(f"{name}[{k}]" for k in range(4))]
        point = {k: " + ".join(f"indicator(Q == {q})*({self.constant(name, pool)})" for q in range(4)) for k in keys}
        return Sketch({**sketch.point, **point}, (*sketch.without("Q").laws, die))

    def mended(self, sketch: Sketch) -> tuple[Sketch, Model]:
        """Where an assumption fails and one side is a single unknown, that becomes equal to the other side."""
        model, point = built(self.case, sketch, self.constants), dict(sketch.point)
        for parsed in map(formula, self.case.assume):
            is_ranged = all(clause.limits and not any(map(is_infinite, clause.limits)) for clause in parsed.clauses)
            for left, signs, right, scope in model.links(parsed) if parsed.family is None and is_ranged else ():
                sides = model.value(left, scope), model.value(right, scope)
                if 0 in signs and model.compare(sides[0], signs, sides[1]) is False:
                    point |= self.mend(model, left, sides[1], scope) or self.mend(model, right, sides[0], scope)
        return replace(sketch, point=point), model

    def mend(self, model: Model, node: ast.expr, value: Any, scope: Mapping[str, Any]) -> dict[str, str]:
        if not all(isinstance(x, Fraction) for x in coordinates(value)):
            return {}
        source = f"({', '.join(map(str, value.coordinates))},)" if isinstance(value, Vector) else str(value)
        match node:
            case ast.Name(name) if name in self.objects and name not in (*scope, *self.case.random):
                model.values[name] = value
                return {name: source}
            case ast.Subscript(ast.Name(name), index) if f"{name}[]" in self.objects and name not in self.case.random:
                indices = coordinates(model.value(index, scope))
                if all(isinstance(k, Fraction) and k.denominator == 1 for k in indices):
                    model.values[f"{name}[]"].entries[indices] = value
                    return {f"{name}[{', '.join(map(str, indices))}]": source}
        return {}

    def visits(self, start: Sketch | None, moves: int) -> Iterator[tuple[Sketch, str]]:
        """Random variables move most often, since they have the most kinds."""
        choices = [op for op in self.objects for _ in range(1 + 2 * (op.rstrip("[]()") in self.case.random))]
        for _ in range(moves if choices else 1):
            sketch = start or Sketch()
            for op in (
                self.random.choices(choices, k=self.random.choice((1, 1, 2))) if start and choices else self.objects
            ):
                sketch = self.redrawn(sketch, op)
            try:
                with mpmath.workprec(oracle.QUICK):
                    sketch, model = self.mended(sketch)
                    found = outcome(self.case, model)
            except (Undefined, OutOfReach, Infinite, KeyError):  # KeyError: a formula lost the variable that it was of
                continue
            if found not in ("outside", "unreachable"):
                start = sketch
                yield sketch, found


def sample(walk: Walk, start: Sketch | None, moves: int, forbidden: set[str], tally: Counter[str]) -> Sketch | None:
    """A model with a forbidden outcome, if the walk comes upon one."""
    is_fine = any(TINY.search(source) for source in walk.case.assume)
    for sketch, found in walk.visits(start, moves):
        if found in forbidden:
            found, is_doubtful = shows(walk.case, sketch, walk.constants)
            if found in forbidden and not (is_fine and is_doubtful):
                return sketch
            continue
        densities = {law["density"] for law in sketch.laws if "density" in law}
        tally["models sampled"] += 1
        tally["models sampled: with a density"] += bool(densities)
        tally["models sampled: with a heavy tail"] += bool(densities & HEAVY_TAILED)
    return None
