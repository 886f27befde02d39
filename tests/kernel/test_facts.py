"""Whatever a rule derives from facts that hold at a point holds there too, by mpmath."""

from fractions import Fraction
from functools import reduce

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from benchmarks import oracle
from rvc_verify.kernel import Rejected
from rvc_verify.kernel.certificate import axioms
from rvc_verify.kernel.context import Context
from rvc_verify.kernel.functions import RELATIONS
from rvc_verify.kernel.rules import scalars, statements, totals
from rvc_verify.kernel.values import variable
from rvc_verify.language import parse_chain, parse_term
from tests.kernel.formulas import SMOOTH, formulas, points, precisely, true_sign, truth, value

many = settings(max_examples=80)
small = formulas(size=2) | st.sampled_from("xyn")


def knowing(point, *sources, weakly=False):
    """A context that assumes the true sign of each text that is defined at the point."""
    signs = [(source, sign) for source in sources if (sign := true_sign(source, point)) is not None]
    relations = {-1: "<", 0: "==", 1: ">"} if not weakly else {-1: "<=", 0: ">=", 1: "!="}
    links = [parse_chain(f"{source} {relations[sign]} 0")[0] for source, sign in signs]
    return attempt(
        lambda: reduce(lambda known, link: known.learn_link(link, {}), links, Context(frozenset("xyn"), frozenset("n")))
    )


def attempt(run):
    """A rejected example is discarded, and Hypothesis fails a test whose examples are all discarded."""
    try:
        return run()
    except Rejected:
        assume(False)


def check(context, point):
    assert not context.absurd
    for atom in context.defined:
        assert truth(atom.value, point) is not None, atom.key
    for fact, signs in context.facts.items():
        assert true_sign(fact, point) in signs, fact.key


def nothing(context):
    return context


@many
@given(points, st.lists(formulas(size=4), min_size=1, max_size=3), st.booleans(), small, st.data())
def test_assumptions_and_what_is_evident_from_them(point, sources, weakly, other, data):
    context = knowing(point, *sources, "x", "y", "n", weakly=weakly)
    check(context, point)
    form = data.draw(st.sampled_from(["{}*{}", "{}/{}", "{1}", "({})**({})", "sqrt({})*abs({})"]))
    source = form.format(data.draw(st.sampled_from(sources)), other)
    found = attempt(lambda: context.value_of(parse_term(source), {}))
    assert true_sign(source, point) in context.sign(found)
    with precisely():
        assert not context.is_whole(found) or oracle.whole(truth(source, point)) is not None


@many
@given(points, st.lists(st.lists(small, min_size=1, max_size=2), min_size=1, max_size=3), st.booleans())
def test_arith(point, products, weakly):
    context = knowing(point, *(source for factors in products for source in factors), weakly=weakly)
    check(attempt(lambda: scalars.arith(context, [list(map(value, factors)) for factors in products])), point)


@many
@given(points, small, small, st.sampled_from(sorted(RELATIONS)), st.sampled_from(["1", "-1"]))
def test_suppose(point, a, b, relation, sign):
    def proof(inner):
        return scalars.arith(inner, [[value(a) - value(b)], [value(sign), value(a)], [value(b)]])

    context, difference = knowing(point, a, b), attempt(lambda: value(a) - value(b))
    assume(context.sign(difference) & RELATIONS[relation])  # so the subproof has work to do
    after = attempt(lambda: scalars.suppose(context, difference, RELATIONS[relation], proof))
    assert not after.sign(difference) & RELATIONS[relation]
    check(after, point)


@many
@given(
    points,
    st.sampled_from([name for name, axiom in axioms().items() if axiom.is_scalar and not axiom.classes]),
    small,
    small,
)
def test_use(point, name, a, b):
    context, axiom = knowing(point, a, b, f"{a} - {b}", f"{a} + 1"), axioms()[name]
    check(
        attempt(lambda: statements.use(context, axiom, dict(zip(axiom.names, map(value, (a, b)), strict=False)))),
        point,
    )


@many
@given(points, formulas(size=4), st.sampled_from("xyn"), st.sampled_from(["0", "x", "y", "n", "-2*x"]))
def test_rewrite(point, source, name, part):
    new = f"{part} + ({point[name] - truth(part, point)})"
    context = knowing(point, source, f"{name} - ({new})")
    check(attempt(lambda: scalars.rewrite(context, value(source), variable(name), value(new))), point)


@given(points, formulas(size=3))
def test_define(point, source):
    context = attempt(lambda: scalars.define(knowing(point, source), "t", value(source)))
    assume((number := truth(value(source), point)) is not None)
    check(context, point | {"t": number})
    with precisely():
        assert "t" not in context.integers or oracle.whole(number) is not None


@many
@given(points, formulas(SMOOTH, "tty", size=3), st.sampled_from([("0", "x"), ("x", "0"), ("x", "y"), ("1", "2")]))
def test_mean_value(point, source, ends):
    """The new equation's two sides cross, or agree, somewhere inside."""
    low, high = ends

    def positive(inner):
        return scalars.arith(inner, [[value(f"t - {low}")], [value(low)]])

    context = knowing(point, "x", "y", "x - y")
    after = attempt(lambda: scalars.mean_value(context, "t", value(source), value(low), value(high), positive, nothing))
    a, b = truth(low, point), truth(high, point)
    inside = [point | {"t": a + (b - a) * Fraction(k, 4096)} for k in (1, *range(256, 4096, 256), 4095)]
    for fact, signs in after.facts.items():
        found = {true_sign(fact, place) for place in inside}
        assert None not in found and (found <= signs or (signs == {0} and {-1, 1} <= found)), fact.key


@many
@given(points, formulas(SMOOTH, "xy", size=3), st.sampled_from([Fraction(1, 50), Fraction(1, 2)]), st.booleans())
def test_enclose(point, source, width, halved):
    ends = {name: (point[name] - width, point[name]) for name in "xy"}
    context = knowing(point, source, *(f"{name} - ({end})" for name in ends for end in ends[name]))
    box = [(variable(name).atom, *(value(str(end)).rational for end in ends[name])) for name in ends]
    check(attempt(lambda: scalars.enclose(context, value(source), box, [1, -1, -1] if halved else [-1])), point)


@many
@given(points, formulas(names="iixn", size=2), st.sampled_from(["1", "-2", "x"]), st.sampled_from("01"), st.booleans())
def test_termwise(point, summand, coefficient, first, knows_length):
    def bounded(inner):
        return scalars.arith(inner, [[value(f"k - {first}")], [value(first)]])

    context = knowing(point, "x", *[f"n - {first}"] * knows_length)
    products = attempt(lambda: [[value(coefficient), value(f"Sum({summand}, (i, {first}, n))")]])
    check(attempt(lambda: totals.termwise(context, "k", products, bounded)), point)


@many
@given(
    points,
    formulas(names="iixn", size=2) | formulas(names="ijx", size=2).map("Sum(j*{}, (j, 1, i - 1))".format),
    st.sampled_from(["n - 1", "n - 2", "0", "1", "floor(x)"]),
)
def test_split_sum(point, summand, middle):
    source = f"Sum({summand}, (i, 1, n))"
    context = knowing(point, source, middle, f"n - ({middle})")
    check(attempt(lambda: totals.split_sum(context, value(source), value(middle))), point)
