"""Every axiom of the richer statements holds by brute force, by mpmath, or in sampled models."""

import tomllib
from collections import Counter
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, cycle, product
from random import Random

import mpmath
import pytest

from benchmarks.cases import stated
from benchmarks.richer_oracle import models
from benchmarks.richer_oracle.evaluation import tree
from benchmarks.richer_oracle.totals import DENSITIES
from rvc_verify.kernel import PROOFS, classes
from rvc_verify.kernel.values import constant
from tests.kernel.test_axioms import BRUTE_FORCE, dim

TABLES = tomllib.loads((PROOFS / "axioms-richer.toml").read_text(encoding="utf-8"))["claim"]
AXIOMS = {name: stated({"claim": table["show"], "assume": [], **table}) for name, table in TABLES.items()}
OF_CLASSES = [name for name in AXIOMS if "classes" in TABLES[name]]
COINS = {"of": ["coin(i)"], "rows": [["1", "1/2"], ["-1", "1/2"]]}
CUBES = [list(product([-1, 1], repeat=n)) for n in (1, 2, 3, 4)]
SMALL_CLASSES = [set(F) for cube in CUBES[:3] for size in range(1, 9) for F in combinations(cube, size)]
SMALL_CLASSES += [set(Random(size).sample(CUBES[3], size)) for size in range(1, 17)]


def pattern(F, j, i):
    is_entry = j in range(1, len(F) + 1) and i in range(1, dim(F) + 1)
    return Fraction(sorted(F)[int(j) - 1][int(i) - 1] if is_entry else 1)


def shortened(F):
    return {f[:-1] for f in F} if dim(F) > 1 else F


def twins(F):
    return {f for f in shortened(F) if {(*f, -1), (*f, 1)} <= F} or shortened(F)


def literal(F):
    return classes.literal("{" + ", ".join("".join("01"[sign > 0] for sign in f) for f in F) + "}")


def model_of(name, point=None, *laws):
    return models.built(AXIOMS[name], models.Sketch(point or {}, (COINS, *laws)), {})


@pytest.mark.parametrize("name", OF_CLASSES)
def test_an_axiom_holds_for_every_small_class(name):
    model, outcomes = model_of(name), Counter()
    definitions = BRUTE_FORCE | {"pattern": pattern, "shortened": shortened, "twins": twins}
    model.values |= {f"{op}()": definition for op, definition in definitions.items()}
    sixths = cycle(Fraction(k, 6) for k in range(-7, 10))  # among them each value of R_n, where > and >= differ
    for F in SMALL_CLASSES:
        model.values |= {"F": F, **{variable: next(sixths) for variable in "trij"}}
        outcomes[models.outcome(AXIOMS[name], model)] += 1
    assert outcomes.keys() <= {"holds", "outside"} and outcomes["holds"] > 150


def test_the_operations_of_a_class_agree_with_brute_force():
    for F in SMALL_CLASSES:
        patterns = literal(F).atom.detail
        assert classes.operation("shortened", patterns) == literal(shortened(F))
        assert classes.operation("twins", patterns) == literal(twins(F))
        for j, i in product(range(-1, len(F) + 2), range(-1, dim(F) + 2)):
            assert classes.operation("pattern", patterns, constant(j), constant(i)).whole == pattern(F, j, i)
        assert classes.operation("pattern", patterns, constant(3) / 2, constant(1)).whole == 1


BITS, STEP = 8, Fraction(1, 8)  # the entries that are packed here are the multiples of 1/8 from -16 to below 16


def digit(i, k):
    """The worth of digit k of entry i. Cantor's pairing gives each its own place, and every other place stays empty."""
    rank = int(2 * i if i >= 0 else -2 * i - 1)
    return Fraction(1, 4 ** ((rank + k) * (rank + k + 1) // 2 + k + 1))


def pack(i, x):
    code = int(x / STEP) + 2 ** (BITS - 1)
    return sum(digit(i, k) for k in range(BITS) if code >> k & 1)


def unpack(s, i):
    return (sum((s // digit(i, k) % 2) << k for k in range(BITS)) - 2 ** (BITS - 1)) * STEP


def packings():
    random = Random(0)
    for m, n, j in product(range(-2, 3), repeat=3):
        entries = {f"a[{i}]": str(random.randrange(-128, 128) * STEP) for i in range(-2, 4)}
        yield {"m": str(m), "n": str(n), "j": str(j), **entries}, []


def pairs_of_laws():
    """Each pair of variables with the values 0, 1 and 2 on three equally likely outcomes, X in increasing order."""
    for xs, ys in product(combinations_with_replacement("012", 3), product("012", repeat=3)):
        rows = [[x, y, "1/3"] for x, y in zip(xs, ys, strict=True)]
        yield {"g(s)": "4**s"}, [{"of": ["X", "Y"], "rows": rows}]


def joint_laws():
    """Each law of two bits with the weights 1, 2 and 4; and h is the mean over Y, or else over X."""
    for weights, side in product(product((1, 2, 4), repeat=4), (0, 1)):
        shares = {bits: Fraction(w, sum(weights)) for bits, w in zip(product((0, 1), repeat=2), weights, strict=True)}
        mean = sum(bits[side] * share for bits, share in shares.items())
        rows = [[str(x), str(y), str(share)] for (x, y), share in shares.items()]
        yield {"g(s, r)": "s*r + 2*r", "h(s)": f"(s + 2)*({mean})"}, [{"of": ["X", "Y"], "rows": rows}]


def draws():
    """The middles of 12 equal cells: at the ends of the cells, their distribution function is the uniform one."""
    grid = {"of": ["draw(i)"], "rows": [[f"{2 * k + 1}/24", "1/12"] for k in range(12)]}
    return (({"i": str(i), "t": f"{k}/12"}, [grid]) for i, k in product((-1, 0, 2), range(-3, 16)))


def singletons():
    return (({"n": str(n), "j": str(j), "i": str(i)}, []) for n, j, i in product(range(-1, 5), range(3), range(6)))


BUILT_IN = BRUTE_FORCE | {"pattern": pattern, "pack": pack, "unpack": unpack}
BUILT_IN |= {"singleton": lambda n: {(1,) * max(int(n), 1)}}
# For each axiom its models, and wrong variants of it as pairs of old and new text.
BY_HAND = {
    "unpack-packed": (packings, [("m <= j <= n", "m <= j"), ("m <= j <= n", "j <= n"), ("pack(i,", "pack(i**2,")]),
    "expectation-law": (pairs_of_laws, [("P[X <= t] == P[Y <= t] for all t", "E[X] == E[Y]"), ("t] ==", "t] <=")]),
    "expectation-iterated": (joint_laws, [("independent(X, Y)", "0 <= 0"), ("g(x, Y)", "g(x, X)"), ("h(X)", "h(Y)")]),
    "draw-uniform": (draws, [("max(t, 0)", "t"), (", 1)", ", 2)"), ("<= t", ">= t")]),
    "class-singleton-dim": (singletons, [("n >= 1", "n >= 0"), ("== n", "== 1")]),
    "class-singleton-pattern": (singletons, [("size(", "dim("), ("== pattern", "== -pattern")]),
}


def outcomes_by_hand(name, old="", new=""):
    table = TABLES[name]
    claim, *assume = (source.replace(old, new) for source in (table["show"], *table.get("assume", [])))
    case = stated({**table, "claim": claim, "assume": assume})
    for point, laws in BY_HAND[name][0]():
        model = models.built(case, models.Sketch(point, tuple(laws)), {})
        model.values |= {f"{op}()": definition for op, definition in BUILT_IN.items()}
        yield models.outcome(case, model)


@pytest.mark.parametrize("name", BY_HAND)
def test_an_axiom_holds_in_explicit_models_that_refute_its_wrong_variants(name):
    outcomes = Counter(outcomes_by_hand(name))
    assert outcomes.keys() <= {"holds", "outside"} and outcomes["holds"] >= 20
    assert [change for change in BY_HAND[name][1] if "refuted" not in outcomes_by_hand(name, *change)] == []


OF_BUILT_INS = ["unpack-packed", "draw-uniform", "class-singleton-dim", "class-singleton-pattern"]


@pytest.mark.parametrize("name", [name for name in AXIOMS if name not in OF_CLASSES + OF_BUILT_INS])
def test_an_axiom_holds_in_sampled_models(name):
    case = AXIOMS[name]
    if name.startswith("coin"):
        found = [models.outcome(case, model_of(name, {"i": str(i)})) for i in range(-2, 3)]
    elif name == "expectation-layers":  # finite laws; a density under an integral is too much for the evaluator
        laws = [{"of": ["X"], "rows": [[str(k), "1/4"], ["1/2", "1/4"], ["3", "1/2"]]} for k in range(5)]
        found = [models.outcome(case, model_of(name, {}, law)) for law in laws]
    else:
        found = [outcome for _, outcome in models.Walk(case, Random(0), {}).visits(None, 150)]
    assert set(found) == {"holds"}


@pytest.mark.parametrize(
    ("density", "tail", "breaks"),
    [
        ("uniform", lambda t: max(1 - t, 0), [0, 1]),
        ("exponential", lambda t: mpmath.exp(-t), [0, mpmath.inf]),
        ("Pareto 3", lambda t: min(1, t**-3), [0, 1, mpmath.inf]),
    ],
)
def test_the_mean_under_a_density_is_the_area_under_its_tail(density, tail, breaks):
    assert density in DENSITIES
    model = model_of("expectation-layers", {}, {"of": ["X"], "density": density})
    assert model.value(tree("E[X]"), {}) == pytest.approx(float(mpmath.quad(tail, breaks)), rel=1e-9)


def test_the_series_and_the_integral_agree_with_mpmath_to_many_digits():
    """Each side is read from the axiom's own text."""

    def parts(name):
        left, right = tree(AXIOMS[name].claim).left, tree(AXIOMS[name].claim).comparators[0]
        return model_of(name), left.args[0], right

    with mpmath.workdps(40):
        model, term, closed = parts("exp-series")
        for x in map(Fraction, ("-7", "-1/3", "0", "1", "5")):
            partial = sum(model.value(term, {"x": x, "k": Fraction(k)}) for k in range(120))
            assert abs(mpmath.mpf(partial.numerator) / partial.denominator / model.value(closed, {"x": x}) - 1) < 1e-30
        model, integrand, closed = parts("gaussian-integral")
        area = mpmath.quad(lambda x: model.value(integrand, {"x": x}) * mpmath.mpf(1), [0, 2, 5, 12])
        assert abs(area - model.value(closed, {})) < 1e-30
