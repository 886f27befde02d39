"""Where general hypotheses apply to some expectations, and scratch proofs at an arbitrary outcome or index.

An expectation's atom is its body as written, so hypotheses are matched by the random variables in their bodies.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice, product

from rvc_verify.kernel import Rejected
from rvc_verify.kernel.context import Context
from rvc_verify.kernel.evaluation import body_at, evaluate
from rvc_verify.kernel.functions import NONNEGATIVE, NULL, POSITIVE
from rvc_verify.kernel.rules import totals
from rvc_verify.kernel.rules.quantifiers import depends_on_outcome
from rvc_verify.kernel.values import ONE, ZERO, Atom, Value, factored, variable
from rvc_verify.language import General, Independent
from rvc_verify.prover.algebra.polynomials import by_key, coordinates, linear
from rvc_verify.prover.lemmas.matching import filled, match, unknowns
from rvc_verify.prover.richer import closing, rules
from rvc_verify.prover.richer.instances import instantiate, readily
from rvc_verify.prover.richer.probability.moments import body, is_coin, is_mean, mean, means, normal, parts, sources
from rvc_verify.prover.richer.state import richer
from rvc_verify.prover.state import Proof, Stuck

MAX_PLACINGS = 8  # of one hypothesis
LONG_TURN = 400  # units of work
Point = dict[str, Value]


def scratch(proof: Proof, context: Context, another_outcome: bool) -> Proof:
    """A proof in an inner context, for guessing: its steps are thrown away."""
    found: list[Proof] = []
    rules.subproof(proof, [], found.append, another_outcome)(context)
    if not found:
        raise Stuck
    return found[0]


def at_outcome(proof: Proof) -> Proof:
    return scratch(proof, proof.context.at_another_outcome(), True)


def at_index(proof: Proof, atom: Atom) -> tuple[Proof, Value]:
    context, index = totals.inside(proof.context, atom, proof.fresh("k"), [atom])
    return scratch(proof, context, False), index


def persist(proof: Proof, work: int = LONG_TURN) -> None:
    """Lengthen this move's turn. One that applies a large lemma seldom fails late, and is costly to start again."""
    proof.search.allowance += work


def sign_of(proof: Proof, value: Value) -> int:
    """1 or -1 once a coefficient is quickly shown never negative or never positive, strictly if it can be; else 0."""
    for signs in (POSITIVE, NONNEGATIVE):
        for sign in (1, -1):
            if proof.holds(value * sign, signs) and (signs == POSITIVE or value.closed):
                return sign
    if len(factors := factored(value)[1]) > 1 or not value.den.is_one():
        for factor, _ in factors:
            sign_of(proof, factor)
    elif not value.closed:
        is_simple = value.num.total_degree() == 1 and coordinates(value) == set(value.atoms)
        for signs, sign in product((POSITIVE, NONNEGATIVE), (1, -1)):
            hard = partial(closing.scalar, value=value * sign, signs=signs)
            if closing.is_plain(proof, value * sign, signs) or (not is_simple and proof.attempt(hard, 0)):
                break
    return next((sign for sign in (1, -1) if proof.holds(value * sign, NONNEGATIVE)), 0)


def enter(inner: Proof, atom: Atom) -> Value:
    """At an arbitrary outcome, show the body of an expectation defined."""
    value = body_at(atom, ZERO, inner.demand)
    inner.admit(value)
    return value


@lru_cache(maxsize=2000)
def patterns(formula: General) -> list[Atom]:
    """The expectations of a formula, with ? before the name of each variable of a clause."""
    if isinstance(formula.body, Independent):
        return []
    point = {c.variable.name: variable(f"?{c.variable.name}", c.variable.sort) for c in formula.clauses}
    try:
        return means(*(evaluate(side, point) for link in formula.body for side in (link.left, link.right)))
    except Rejected:
        return []


def by_entries(shapes: Sequence[Atom], targets: Sequence[Atom], point: Point) -> Iterator[Point]:
    """The ways to make random entries, such as X[?i], into those at hand."""
    if not shapes:
        yield point
        return
    is_open = bool(unknowns(filled(shapes[0].value, point)))
    found = [larger for target in targets if is_open and (larger := match(shapes[0], target, point))]
    for larger in found or [point]:
        yield from by_entries(shapes[1:], targets, larger)


def solved(equation: Value, point: Point) -> Iterator[Point]:
    if len(names := unknowns(equation)) == 1 and (line := linear(equation, variable(names[0]).atoms[0])):
        yield point | {names[0][1:]: -line[1] / line[0]}


def by_arguments(pattern: Value, target: Value, point: Point) -> Iterator[Point]:
    """The rate of an exponential, or the threshold of an event, that gives the one at hand."""
    for shape in (atom for monomial in normal(filled(pattern, point)) for atom in monomial.atoms):
        for atom in (atom for monomial in normal(target) for atom in monomial.atoms):
            if shape.op != atom.op or shape.op not in ("exp", "step"):
                continue
            own, other = parts(shape.args[0]), parts(atom.args[0])
            if own.keys() - {ONE} != other.keys() - {ONE} or not own.keys() - {ONE}:
                continue
            first = next(monomial for monomial in own if monomial != ONE)
            if shape.op == "exp":
                yield from solved(own[first] - other[first], point)
            else:
                yield from solved(own.get(ONE, ZERO) / own[first] - other.get(ONE, ZERO) / other[first], point)


def points(formula: General, pattern: Atom, target: Value, start: Point) -> Iterator[Point]:
    if target.atom and (exact := match(pattern, target.atom, start)) is not None:
        yield exact
    shapes = sorted(by_key(sources(pattern.value)), key=lambda atom: atom.height)
    for point in by_entries(shapes, by_key(sources(target)), start):
        if sources(filled(pattern.value, point)) & sources(target):
            yield point
            yield from by_arguments(
                body(pattern), body(target) if target.atom and is_mean(target.atom) else target, point
            )


def placings(formula: General, targets: Sequence[Value], rate: Value | None = None) -> list[list[Value]]:
    """Values for the clauses at which a formula speaks of the same random variables as the targets.

    `rate` is for a clause `for all s`, if matching does not settle it.
    """
    found: dict[tuple[Value, ...], None] = {}
    for pattern in patterns(formula):
        mentioned = {name[1:] for name in unknowns(pattern.value)}
        for target in targets:
            try:
                candidates = list(islice(points(formula, pattern, target, {}), MAX_PLACINGS))
            except Rejected:
                continue
            for point in candidates:
                values: Point = {}
                for clause in formula.clauses:
                    name = clause.variable.name
                    if name in point:
                        values[name] = point[name]
                    elif clause.limits and name not in mentioned:
                        values[name] = evaluate(clause.limits[0], values)
                    elif rate is not None and not clause.whole and not clause.variable.sort.vector:
                        values[name] = rate
                if len(values) == len(formula.clauses) and not any(value.random for value in values.values()):
                    found[tuple(values.values())] = None
    return [list(values) for values in islice(found, MAX_PLACINGS)]


def recall_hypotheses(proof: Proof, *targets: Value, rate: Value | None = None) -> None:
    """Add what the general hypotheses say of the expectations of the random variables in some values."""
    for formula in proof.context.general:
        for values in placings(formula, targets, rate):
            task = formula, *values
            if not depends_on_outcome(formula) and richer(proof).is_new(task):
                proof.attempt(partial(instantiate, formula=formula, values=values, by=readily), 1)
    for atom in by_key(atom for target in targets for atom in sources(target) if is_coin(atom)):
        if richer(proof).is_new(("fair", atom)):
            proof.attempt(partial(fair, coin=atom))


def same_laws(proof: Proof, source: Atom) -> Iterator[Value]:
    """Each Y for which a hypothesis reads P[source <= t] == P[Y <= t] for all t."""
    for formula in proof.context.general:
        chances = patterns(formula)
        if isinstance(formula.body, Independent) or formula.body[0].op != "==" or len(chances) != 2:
            continue
        is_of_events = all(atom.op == "step" for chance in chances for atom in body(chance).atoms)
        own, other = (by_key(sources(chance.value)) for chance in chances)
        if is_of_events and len(own) == len(other) == 1 and (point := match(own[0], source, {})) is not None:
            image = filled(other[0].value, point)
            if image != source.value and not unknowns(image):
                yield image


def sign_facts(proof: Proof, atom: Atom) -> None:
    """A coin and an entry of a pattern are 1 or -1."""
    if is_coin(atom):
        proof.use("coin-sign", i=atom.args[0])
    elif atom.op == "pattern":
        proof.use("class-pattern", **dict(zip(("F", "j", "i"), atom.args, strict=True)))
    proof.add(atom.value**2 - 1, NULL)
    if "sign-range" in proof.search.statements and proof.holds(atom.value**2 - 1, NULL):
        proof.use("sign-range", a=atom.value)
        for side in (1, -1):
            proof.add(atom.value * side + 1, NONNEGATIVE)


def fair(proof: Proof, coin: Atom) -> None:
    proof.admit(mean(coin.value))
    proof.use("coin-fair", i=coin.args[0])
    proof.add(mean(coin.value), NULL)
