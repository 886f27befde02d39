"""The richer statements as text: how they are read, printed and refused."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rvc_verify.errors import InputError
from rvc_verify.language import Lambda, Statement, Symbol, misreading, parse_formulas, parse_term, substitute, text

DECLARED = {"integers": ["n", "T", "K"], "vectors": ["x", "y", "u", "g"], "random": ["X", "Y"], "functions": ["f", "g"]}


def stated(claim, *assume, **declared):
    return Statement.parse(claim, assume, **(DECLARED | declared))


@pytest.mark.parametrize(
    "source",
    [
        "0 <= a[t, i + 1] <= 1 for t in 1..T for i in 1..t if not (i == 2 or t > 3)",
        "f(u) >= f(x) + dot(g(x), u - x) for all u, s if norm(u) <= s and s < 1 for t in 0..oo",
        "independent(X[i, h] for i in 1..n) for h in 1..K",
        "independent(X + Y, X - Y)",
        "E[X*Y | Y, abs(X)] <= Var[X] + P[X > 0 and (Y < 1 or not X == Y)]",
        "Integral(exp(-s**2), (s, -oo, oo)) > Prod(Min(a[i], (i, 1, j)), (j, 1, n)) + indicator(n > 0)",
    ],
)
def test_a_formula_prints_as_it_was_written(source):
    assert [text(formula) for formula in parse_formulas(source, functions="fg")] == [source]
    statement = stated("n > 0", source)
    assert Statement.from_json(statement.to_json()) == statement


def filled(shapes, *parts):
    """Each shape with its holes filled, every part in brackets so that the reading is in no doubt."""
    return st.builds(str.format, st.sampled_from(shapes), *(part.map("({})".format) for part in parts))


events = st.deferred(
    lambda: (
        filled(["{} > {}", "{} == {}", "{0} <= {1} < 2"], numbers, numbers)
        | filled(["not {}"], events)
        | filled(["{} and {}", "{} or {}"], events, events)
    )
)
numbers = st.deferred(
    lambda: (
        st.sampled_from(["X", "-X", "Y", "-1", "1/2", "n", "a[n]"])
        | filled(["-{}", "E[{}]", "Var[{}]", "exp({})", "Sum({}, (i, -n, n))", "Integral({}, (s, -oo, oo))"], numbers)
        | filled(["{} - {}", "{}*{}", "{}/{}", "{}**{}", "E[{} | {}]"], numbers, numbers)
        | filled(["P[{}]", "indicator({})"], events)
    )
)


@given(events)
def test_a_printed_event_is_read_back_as_the_same_event(event):
    """A certificate holds its claim as text, so otherwise it would certify another claim."""
    term = parse_term(f"P[{event}]")
    assert parse_term(text(term)) == term


def test_a_denial_of_a_negative_term_is_bracketed_or_refused():
    assert text(parse_term("P[not (-X > 0)]")) == "P[not (-X > 0)]"
    assert "bracket what it denies" in misreading(Statement.parse("x >= 0", ["not -x > 0"]))


def test_released_names_are_still_variables():
    statement = Statement.parse("E + P + Var + Max + norm + dot + in + all + for + not + tanh + if >= and")
    assert statement.is_scalar and len(statement.names) == 13


def test_a_symbol_hides_a_new_built_in():
    statement = Statement.parse("norm(z) + tanh(z, z) >= 0", symbols={"norm": Symbol(1), "tanh": Symbol(2)})
    assert statement.is_scalar and set(statement.symbols) == {"norm", "tanh"}


def test_each_relation_up_to_a_constant_has_its_own():
    statement = Statement.parse("a <~ b <= c ≲ C", ["a >~ 1"])
    assert statement.to_json()["claim"] == "a <= C'*b <= C'*c <= C''*(C'*C)"
    assert statement.to_json()["assume"] == ["a >= C'''*1"]
    assert statement.constants == {"C'", "C''", "C'''"}


def test_a_claim_over_a_range_is_a_claim_about_any_index_of_it():
    assert stated("a[t] > 0 for t in 1..T if t != 2") == stated("a[t] > 0", "t >= 1", "t <= T", "t != 2", integers="tT")


def test_a_substitution_captures_no_variable():
    term = substitute(parse_term("Sum(a[i]*c, (i, 1, i))"), {"a[]": Lambda(("t",), parse_term("t + i"))})
    assert text(term) == "Sum((i' + i)*c, (i', 1, i))"
    (formula,) = parse_formulas("a[t] > c for t in 1..t for s in 1..t")
    assert text(formula.substitute({"c": parse_term("t + s")})) == "a[t'] > t + s for t' in 1..t for s' in 1..t'"


def test_a_term_knows_its_place():
    source = "1 + log(a[t + 1])*2"
    product = parse_term(source).args[1]
    assert [source[slice(*part.span)] for part in (product, *product.args)] == ["log(a[t + 1])*2", "log(a[t + 1])", "2"]


@pytest.mark.parametrize(
    ("claim", "column", "mend"),
    [
        ("norm(x + 1) > 0", 6, "a vector and a number cannot be added"),
        ("1 + x*y > 0", 5, r"dot\(x, y\)"),
        ("x**2 >= 0", 1, r"norm\(x\)\*\*2"),
        ("abs(x) >= 0", 1, r"write norm\(x\)"),
        ("x <= y", 1, "vectors have no order"),
        ("2*norm(z) > 0", 8, "list each vector under `vectors`"),
        ("1 + h(z) > 0", 5, "list it under `functions` .* if it is one"),
        ("E(X) > 0", 1, "square brackets"),
        ("P[X] > 0", 3, "an event is needed"),
        ("E[X > 0] > 0", 3, r"indicator\(X > 0\)"),
        ("P[X > 0 | Y] > 0", 9, r"E\[indicator\(A\) \| Y\]"),
        ("Max(a[i], (i, 1, oo)) > 0", 1, "finite limits"),
        ("Max(a, b) > 0", 6, r"max\(a, b\)"),
        ("Sum(X, (X, 1, n)) > 0", 1, "give the index another name"),
        ("Integral(X*s, (s, 0, 1)) > 0", 10, "only inside E"),
        ("|z| > 0", 1, r"abs\(x\)"),
    ],
)
def test_a_sort_error_has_its_place_and_its_mend(claim, column, mend):
    with pytest.raises(InputError, match=f"claim, column {column}: .*{mend}"):
        stated(claim)


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        ("a[1] > a[1, 2]", "number of arguments"),
        ("f(x) > f(z)", "takes a vector elsewhere"),
        ("norm((1, 2)) > 0", "any dimension"),
        ("z > 0 for all z", "leave out 'for all z'"),
        ("independent(X, Y)", "is an assumption"),
    ],
)
def test_a_statement_that_cannot_be_meant_is_refused(claim, reason):
    with pytest.raises(InputError, match=reason):
        stated(claim)


@pytest.mark.parametrize(
    ("claim", "assume", "mend"),
    [
        ("Sum(a_i, (i, 1, n))**2 >= n*Sum(a_i**2, (i, 1, n))", [], "write a[i]"),
        ("Sum(Sum(w_ij, (j, 1, n)), (i, 1, n)) > 0", [], "write w[i, j]"),
        ("Sum(Sum(loss_t_i, (i, 1, n)), (t, 1, T)) > 0", [], "write loss[t, i]"),
        ("Sum(z_tp1 - t, (t, 1, T)) > 0", [], "write z[t + 1]"),
        ("Prod(η_t, (t, 1, T)) > 0", [], "write η[t]"),
        ("Sum(bi, (i, 1, n)) > 0", [], "write b[i]"),
        ("Sum(w_t[i], (t, 1, T)) > 0", [], "w_t would be read"),
        ("n > 0", ["a_t >= 0 for t in 1..T"], "write a[t]"),
        ("Sum(2**(-i), (i, 1, inf)) < 1", [], "infinity is oo"),
        ("Sum(2**(-i), (i, -Infinity, 0)) < 1", [], "infinity is oo"),
        ("Sum(2**(-i), (i, 1, oo + 1)) < 1", [], "infinity is oo"),
        ("z < oo", [], "only be a limit"),
        ("pi*(1 - pi) <= 1/100", ["pi > 0"], "pi is the number"),
        ("e*n >= n", ["0 < e**2 < n"], "e is the number"),
        ("E[Z**2] <= E[Z]**2", [], "list each random variable"),
        ("E[X | Z] > 0", [], "nothing in Z"),
        ("E[X] > 0", ["independent(X, Z)"], "Z in independent(X, Z) is not random"),
        ("a[z] > 0", [], "list z under `integers`"),
        ("Sum(a[K], (K, 1, T)) > 0", ["a[K] > 0"], "add 'for K in 1..T'"),
        ("a[n/2] > 0", [], "floor(...) or ceil(...)"),
    ],
)
def test_a_likely_misreading_comes_with_its_mend(claim, assume, mend):
    assert mend in misreading(stated(claim, *assume))


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("Sum(z_max*m + w_min + c_in + d_1, (m, 1, n)) > a_m", []),
        ("Sum(Sum(i*m*w_min*z_in, (i, 1, n)), (m, 1, n)) > 0", []),
        ("Sum(i*xi*pi, (i, 1, n)) > a_i", ["n >= e"]),
        ("Sum(2**(-i), (i, 1, oo)) <= inf", ["1 < 2 <= inf"]),
        ("Sum(p[i]*a[i], (i, 1, n)) <= c", ["Sum(p[i], (i, 1, n)) == 1"]),
        ("E[X - E[X]] == a[floor(z) + K[2]]", []),
    ],
)
def test_ordinary_names_stay_ordinary(claim, assume):
    assert misreading(stated(claim, *assume)) is None


@pytest.mark.parametrize(("claim", "mend"), [("P[X > 0 | Y] <= 1", "indicator"), ("Var[X | Y] >= 0", r"\*\*2 \| Y")])
def test_a_conditional_probability_or_variance_is_refused_with_its_own_mend(claim, mend):
    with pytest.raises(InputError, match=mend):
        stated(claim)
