"""Typesetting must keep the meaning: the tree of marks is read back as a reader would, and evaluated."""

from fractions import Fraction
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rvc_verify.language import NEGATE, OPERATORS, App, Num, Symbol, Var, operations, parse_term, text
from rvc_verify.numeric.evaluator import NoValue, evaluate
from rvc_verify.report.math.marks import Typesetter
from rvc_verify.report.math.typeset import formula, latex_formula, latex_text, plain_formula

PLAIN = Typesetter({}, {})
POINT = {"x": Fraction(3, 7), "y": Fraction(-5, 2)}
leaves = st.sampled_from([Var("x"), Var("y"), Num(Fraction(2)), Num(Fraction(3))])
terms = st.recursive(
    leaves,
    lambda inner: (
        st.builds(App, st.sampled_from(["+", "-", "*", "/", "**"]), st.tuples(inner, inner))
        | st.builds(App, st.sampled_from([NEGATE, "abs"]), st.tuples(inner))
    ),
    max_leaves=8,
)


def flattened(mark):
    return [piece for part in mark.parts for piece in flattened(part)] if mark.kind == "row" else [mark]


def read(*marks):
    """What stands side by side is multiplied, and binds more tightly than a slash."""
    words, product = [], []
    for mark in [piece for whole in marks for piece in flattened(whole)] + [None]:
        if mark is None or mark.kind in ("sign", "operator"):
            words += [f"({'*'.join(product)})"] * bool(product)
            words.append({"−": "-", "⋅": "*"}.get(mark.text, mark.text) if mark else "")
            product = []
        elif mark.kind in ("fraction", "^"):
            product.append(
                "(({}){}({}))".format(read(mark.parts[0]), "**" if mark.kind == "^" else "/", read(mark.parts[1]))
            )
        elif mark.kind == "brackets":
            product.append(f"{'abs' * (mark.text == '||')}({read(*mark.parts)})")
        elif mark.kind != "gap":
            assert not (product and mark.kind == "number"), "digits would run together"
            product.append(mark.text)
    return "".join(words)


@settings(max_examples=600)
@given(terms, st.booleans())
def test_a_typeset_term_has_the_same_value(term, small):
    try:
        expected = evaluate(term, POINT)
    except NoValue:
        return
    found = evaluate(parse_term(read(*Typesetter({}, {}, small=small).pieces(text(term)))), POINT)
    assert found == expected or found.overlaps(expected)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("2*3", r"2 \cdot 3"),
        ("2*(1/2)", r"2 \cdot \frac{1}{2}"),
        ("(x**2)**3", "(x^{2})^{3}"),
        ("(-1)**n", "(-1)^{n}"),
        ("a - (b - c)", "a - (b - c)"),
        ("log(2/delta) >= 1e-400", r"\ln(2/\delta) \geq 10^{-400}"),
        ("Sum(i + 1, (i, 0, n))*x", r"\left(\sum_{i=0}^{n}(i + 1)\right)x"),
        ("factorial(n - 1) != x_max'", r"(n - 1)! \ne x_{\max}'"),
        ("lambda1 + my_long_name", r"\lambda_{1} + \mathrm{my\_long\_name}"),
    ],
)
def test_latex(source, expected):
    assert latex_formula(PLAIN, source) == expected


@pytest.mark.parametrize(
    ("notation", "source", "expected"),
    [
        ("N(#1, S)", "f(a + b)", "N(a + b,S)"),
        ("#1^2", "f(a + b)", "(a + b)^{2}"),
        ("#1 - 1", "2*f(a)", "2(a - 1)"),
        (r"\hat\epsilon", "f(a)", r"\hat{\epsilon}(a)"),
        (r"\mathbb{E}[R_{#1} \mid S]", "f(n + 1)", r"\mathbb{E}[R_{n + 1}\mid S]"),
    ],
)
def test_the_authors_notation(notation, source, expected):
    assert latex_formula(Typesetter({"f": Symbol(1)}, {"f": notation}), source) == expected


def test_markup_in_a_notation_stays_text():
    setter = Typesetter({}, {"x": r"\text{<script>&</script>} \mathbb{<b>}"})
    tree = ElementTree.fromstring(formula(setter, "x + 1"))
    assert all(element.tag.startswith(("m", "span")) for element in tree.iter())
    assert "<script>&</script>" in "".join(tree.itertext())


def test_prose_needs_no_unicode_in_latex():
    assert latex_text("δ ≥ e⁻⁷, xᵢ, f̂, √n").isascii()


def test_latex_commands_in_a_title_stay_text():
    assert latex_text(r"\input{a} 5% $x_1$") == r"\textbackslash{}input\{a\} 5\% \$x\_1\$"


RICH = Typesetter({}, {}, functions=["f"])
EXAMPLES = {
    "a[t + 1]**2 - loss[t, i]*f(x, y)": r"a_{t + 1}^{2} - \mathrm{loss}_{t,i}\,f(x,y)",
    "Prod(1 + a[i], (i, 1, n))*x": r"\left(\prod_{i=1}^{n}(1 + a_{i})\right)x",
    "Max(a[i], (i, 1, n)) - Min(a[i], (i, 1, n))": r"\max_{1 \leq i \leq n}a_{i} - \min_{1 \leq i \leq n}a_{i}",
    "Integral(exp(-x), (x, -oo, oo))": r"\int_{-\infty}^{\infty}\exp(-x)\,\mathrm{d}x",
    "Sum(1/k, (k, 1, oo))": r"\sum_{k=1}^{\infty}\frac{1}{k}",
    "dot(x, y) + norm((1, 2))**2": r"\langle x,y\rangle + \| (1,2)\| ^{2}",
    "E[X | Y, Z] + E[X]**2 + Var[X]": r"\mathbb{E}[X\mid Y,Z] + {\mathbb{E}[X]}^{2} + \mathrm{Var}[X]",
    "P[0 < X <= 1 or Y == 0 and Z != 0]": r"\mathbb{P}[0 < X \leq 1\;\text{or}\;(Y = 0\;\text{and}\;Z \ne 0)]",
    "indicator(not x > 0 and y >= 0)": r"\mathbf{1}[\text{not}\;(x > 0)\;\text{and}\;y \geq 0]",
    "sqrt(abs(floor(x) + ceil(pi)))": r"\sqrt{|\lfloor x\rfloor + \lceil \pi \rceil |}",
    "Sum(pack(i, a[i]), (i, 1, n))": "(a_{i})_{i=1}^{n}",
    "unpack(s, i + 1)**2": "s_{i + 1}^{2}",
    "binomial(n, k)*factorial(k) + log(e) + log2(x)": r"\binom{n}{k}\,k! + \ln(e) + \log_{2}(x)",
}
# These are set as their names, with the arguments in brackets.
BY_NAME = "min max sinh cosh tanh dim size vcdim rademacher cover tail pattern shortened twins coin draw singleton"
ASSUMPTIONS = {
    "a <~ b >~ c": r"a \lesssim b \gtrsim c",
    "0 <= a[t] <= 1 for t in 1..T if t != s": r"0 \leq a_{t} \leq 1\;\text{for}\;t = 1,\dots,T\;\text{with}\;t \ne s",
    "f(y) <= f(x) for all x, y if x <= y": r"f(y) \leq f(x)\;\text{for all}\;x,y\;\text{with}\;x \leq y",
    "a[k] > 0 for k in 0..oo": r"a_{k} > 0\;\text{for}\;k = 0,\dots",
    "independent(X, Y)": r"X,Y\;\text{independent}",
    "independent(X[i] for i in 1..n)": r"X_{1},\dots,X_{n}\;\text{independent}",
}


@pytest.mark.parametrize(("source", "expected"), (EXAMPLES | ASSUMPTIONS).items())
def test_richer_statements(source, expected):
    assert latex_formula(RICH, source) == expected
    assert ElementTree.fromstring(formula(RICH, source)).tag in ("math", "span")


def test_the_examples_cover_the_table_of_operators():
    shown = operations(*(parse_term(source, functions=["f"]) for source in EXAMPLES))
    assert set(OPERATORS) - shown == set(BY_NAME.split())
    for name in BY_NAME.split():
        call = f"{name}({','.join('x' * (OPERATORS[name].arity or 2))})"
        assert plain_formula(RICH, call.replace(",", ", ")) == call


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Sum(a[i]**2/n, (i, 1, n)) <~ sqrt(delta)", "∑_(i=1)^n ((a_i^2)/n) ≲ √(δ)"),
        ("P[norm(x) > t] <= E[dot(x, y)]", "ℙ[‖x‖ > t] ≤ 𝔼[⟨x,y⟩]"),
    ],
)
def test_plain_text(source, expected):
    assert plain_formula(RICH, source) == expected


def test_a_files_own_symbol_hides_a_built_in():
    assert latex_formula(Typesetter({"norm": Symbol(1)}, {}), "norm(x)") == r"\mathrm{norm}(x)"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("unpack(unpack(s, j), 1)", "(s_{j})_{1}"),
        ("unpack(Sum(pack(i, draw(i)), (i, 1, n)), j)", r"((\mathrm{draw}(i))_{i=1}^{n})_{j}"),
        ("Sum(pack(j, a[i]), (i, 1, n))", r"\sum_{i=1}^{n}\mathrm{pack}(j,a_{i})"),
    ],
)
def test_packed_sequences_within_others_stay_unambiguous(source, expected):
    assert latex_formula(PLAIN, source) == expected


def test_a_symbol_that_hides_pack_is_no_tuple():
    setter = Typesetter({"pack": Symbol(2), "unpack": Symbol(2)}, {})
    assert plain_formula(setter, "unpack(Sum(pack(i, x), (i, 1, n)), 1)") == "unpack(∑_(i=1)^n pack(i,x),1)"
